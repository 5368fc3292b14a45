//go:build conformance && unix

package screen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// recordProgram runs a shell command on a PTY, replies to its queries, and writes each input when the output is
// idle. It returns the data of each read.
func recordProgram(t *testing.T, dir, command string, inputs []string) (reads []string) {
	cmd := exec.Command("sh", "-c", "exec "+command)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=xterm-256color", "LANG=C.UTF-8", "SHELL=/bin/sh"}
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	output := make(chan string)
	go func() {
		defer close(output)
		for buf := make([]byte, 1024); ; {
			n, err := master.Read(buf)
			if err != nil {
				return
			}
			output <- string(buf[:n])
		}
	}()
	defer func() {
		_ = cmd.Process.Kill()
		_ = master.Close()
		for range output {
		}
		_ = cmd.Wait()
	}()
	term := New(80, 24, 0)
	for timeout := 10 * time.Second; ; {
		select {
		case data, ok := <-output:
			if !ok {
				return reads
			}
			reads, timeout = append(reads, data), 150*time.Millisecond
			_, _ = master.Write(writeOutput(term, data).TakeReplies())
		case <-time.After(timeout):
			if len(inputs) == 0 {
				return reads
			}
			_, _ = master.WriteString(inputs[0])
			inputs = inputs[1:]
		}
	}
}

// splitSequences splits output into whole sequences and characters.
func splitSequences(output string) (all []string) {
	for _, token := range SplitTokens([]byte(output)) {
		all = append(all, string(token.Raw))
	}
	return all
}

func writeSampleFile(t *testing.T) (dir string) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "int f%d(void) {\treturn %d; } /* 日本語 é x\u0301 😀 %s*/\n",
			i, i*i, strings.Repeat("漢字 word ", i%13))
	}
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestConformanceOnPrograms(t *testing.T) {
	const editing = ":syntax on\r|:set number cursorline\r|\x06|\x05\x05\x05|\x19|\x04|ohello 世界\x1b|3dd|u|/word\r|:split\r|\x05\x05|\x17j|G|" +
		":set termguicolors\r|:set nowrap\r|20zl|Vkk|\x1b|:qa!\r"
	for _, p := range []struct{ command, inputs string }{
		{"nvim --clean -n a.c", editing},
		{"vim --clean -n a.c", editing},
		{"less a.c", " | |j|j|k|k|b|/word 漢\r|n|G|-S\r|\x1bOC|g|q"},
		{"htop -d 50", "|\x1bOB|t|\x1bOQ|\x1bOB|\x1b[21~|h| |q"},
		{"fzf --height 12 --border --preview 'echo {}' <a.c", "|f1|2|\x1b[A|\x1b[A|\x7f|漢|\r"},
		{"tmux -S tmux.sock -f /dev/null new \\; set destroy-unattached",
			"|cat a.c\r|\x02%|seq 100\r|\x02\"|less a.c\r| |\x02z|\x02z|q|\x02[|\x1b[5~|q|exit\r|exit\r|exit\r"},
	} {
		t.Run(strings.Fields(p.command)[0], func(t *testing.T) {
			reads := recordProgram(t, writeSampleFile(t), p.command, strings.Split(p.inputs, "|"))
			o, term := startOracle(t), New(80, 24, 0)
			o.writeOutput(80, 24, "")
			size := 0
			for i, data := range reads {
				if d := o.writeOutput(0, 0, data).describeDifference(writeOutput(term, data)); d != "" {
					t.Fatalf("after read %d, %q: %s", i, data, d)
				}
				size += len(data)
			}
			t.Logf("%d screens, %d bytes", len(reads), size)
			if size < 2000 {
				t.Fatalf("the program wrote fewer than 2000 bytes: %q", reads)
			}
		})
	}
}

// vttest exercises edge cases, so the tokens that trigger a known difference are omitted. The screens are compared
// at each prompt.
func TestConformanceOnVttest(t *testing.T) {
	for _, menu := range []struct {
		name, choice string
		pages        int
	}{{"movement", "1", 6}, {"screen", "2", 15}, {"editing", "8", 14}} {
		t.Run(menu.name, func(t *testing.T) {
			inputs := strings.SplitAfter(menu.choice+strings.Repeat("\r", 1+menu.pages), "\r")
			output := strings.Join(recordProgram(t, t.TempDir(), "vttest 24x80.80", append([]string{""}, inputs...)), "")
			o, term := startOracle(t), New(80, 24, 0)
			o.writeOutput(80, 24, "")
			page, pages, skipped := "", 0, 0
			for _, token := range splitSequences(output) {
				if isKnownDifference(term, token) {
					skipped++
					continue
				}
				writeOutput(term, token)
				page += token
				if strings.HasSuffix(page, "<RETURN>") {
					if d := o.writeOutput(0, 0, page).describeDifference(term); d != "" {
						t.Fatalf("page %d: %s\n%s", pages, d, getScreenText(term))
					}
					page, pages = "", pages+1
				}
			}
			t.Logf("%d pages, %d sequences omitted", pages, skipped)
			if pages < menu.pages/2 {
				t.Fatalf("vttest displayed too few pages: %q", output)
			}
		})
	}
}
