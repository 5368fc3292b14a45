//go:build unix

package attach_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/internal/testutil/window"
	"agent-tty/protocol"
)

const recFinished = `status 0\nrestored`

func startRec(t *testing.T, args ...string) *window.Window {
	t.Parallel()
	return window.Open(testutil.NewSandbox(t), 100, 20, append([]string{"rec", "--name", "rec"}, args...)...)
}

func readRecLog(w *window.Window) string {
	sessionID := w.MustRun("inspect", "rec").GetField("session.sessionId")
	return w.ReadFile(filepath.Join(w.Home, "sessions", sessionID, "events.jsonl"))
}

func TestRecUsesTerminalSizeAndAsciinemaPlaysTheCast(t *testing.T) {
	testutil.RequirePrograms(t, "asciinema")
	w := startRec(t, "--out", "out.cast")
	w.WaitForRegex(`^\$`)
	w.MustRun("type", w.ID, "seq 30; stty size\r")
	w.WaitForRegex(`^20 100$`)
	w.MustRun("resize", w.ID, "--cols", "90", "--rows", "15")
	w.MustRun("type", w.ID, "until [ \"$(stty size)\" = '15 90' ]; do :; done; echo re''sized; exit\r")
	w.WaitForRegex(recFinished)
	if cast := w.ReadFile("out.cast"); !strings.Contains(cast, `"width":100,"height":20`) || !strings.Contains(cast, `"90x15"`) {
		t.Errorf("the cast has the wrong size or no resize:\n%s", cast)
	}
	if history := w.MustRun("history", w.ID).Raw; !strings.Contains(history, "earlier text") {
		t.Errorf("the terminal's scrollback lost its earlier contents:\n%s", history)
	}
	if log := readRecLog(w); strings.Contains(log, `"input_text","payload":{"data"`) || strings.Contains(log, `"keys"`) {
		t.Errorf("keystrokes are stored without --keys:\n%s", log)
	}
	asciinema, _ := exec.LookPath("asciinema")
	player := w.CreateSession(asciinema, "play", "--speed", "100", "out.cast")
	w.MustRun("wait", player, "--exit").AssertFields(t, "exitCode", "0")
	w.MustRun("wait", player, "--regex", "^resized$", "--scope", "history")
}

func TestRecAnswersQueriesOnceAndReservesNoKey(t *testing.T) {
	w := startRec(t, "--", "sh", "-c", `stty raw -echo; printf '\033[5nready '; exec cat -vu`)
	w.WaitForRegex("ready")
	w.SendKeys("Ctrl+]", "x")
	w.WaitForRegex(`^ready \^\[\[0n\^\]x$`)
}

func TestRecExportsAndRestoresTerminalAfterSIGTERM(t *testing.T) {
	w := startRec(t, "--out", "out.txt", "--", "bash", "-c", `echo recorded; printf '\e[?1049h'; `+allModes+"echo ready; read")
	w.WaitForRegex("ready")
	w.SendSignal(w.GetPID(), syscall.SIGTERM)
	w.WaitForRegex(recFinished)
	if emulator := w.ReplayInEmulator(); emulator.IsAltScreen() || emulator.CursorHidden() {
		t.Error("the alternate screen is active, or the cursor is hidden")
	}
	if text := w.ReadFile("out.txt"); !strings.Contains(text, "recorded") {
		t.Errorf("out.txt is %q", text)
	}
}

func TestRecShowsOutputOfShortCommand(t *testing.T) {
	w := startRec(t, "--json", "--", "sh", "-c", "echo short; exit 3")
	w.WaitForRegex(recFinished)
	if output := w.ReadOutput(); !strings.Contains(output, "short") || !strings.Contains(output, `"exitCode": 3`) {
		t.Errorf("the terminal received %q", output)
	}
}

func TestRecRejectsInvalidOptionsBeforeRecording(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	for expected, args := range map[string][]string{
		"requires a terminal": {"rec"},
		".xyz":                {"rec", "--out", "demo.xyz"},
		"require --keys":      {"rec", "--out", "demo.gif", "--show-keys"},
	} {
		if message := sandbox.RunExpectingExit(protocol.ExitInvalidInput, args...).Error.Message; !strings.Contains(message, expected) {
			t.Errorf("%q failed with %q, expected %q", args, message, expected)
		}
	}
}

func TestRecKeysStoresKeystrokesButNoPassword(t *testing.T) {
	const script = `printf '\e[?1049hlist\n'; read -rsn1; printf '\e[5Hmoved'; read -rsn3; printf '\e[2J\e[Hform'
read -rs; printf '\e[?1049l'
read -rsp 'Hidden: '; printf '\nMasked> '; while read -rsn1 key && [ "$key" ]; do printf '*'; done; echo; read -rp 'Name: '`
	w := startRec(t, "--keys", "--", "bash", "-c", script)
	for _, step := range []struct{ prompt, input string }{
		{"^list$", "j"}, {"^moved$", "\x1b[B"}, {"^form$", "ÇÈÊË\r"},
		{"^Hidden:", "ÇÈÊË\r"}, {"^Masked>", "ÇÈÊË\r"}, {"^Name:", "ñ\r"},
	} {
		w.WaitForRegex(step.prompt)
		w.MustRun("wait", "rec", "--input")
		if step.prompt == "^moved$" {
			w.MustRun("write", w.ID, step.input)
		} else {
			w.MustRun("type", w.ID, step.input, "--delay", "5")
		}
	}
	w.WaitForRegex(recFinished)
	log := readRecLog(w)
	for _, expected := range []string{`"input_shown","payload":{"data":"j"`, `"keys":["Down"]`, `"input_text","payload":{"data":"ñ"`} {
		if !strings.Contains(log, expected) {
			t.Errorf("the log lacks %s:\n%s", expected, log)
		}
	}
	if strings.ContainsAny(log, "ÇÈÊË") {
		t.Errorf("the log contains a character of the password:\n%s", log)
	}
}

func TestRecReportsStatusOfEachTypedCommand(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"bash", "bash --norc", "zsh -f", "fish"} {
		t.Run(command, func(t *testing.T) {
			argv := strings.Fields(command)
			testutil.RequirePrograms(t, argv[0])
			w := startRec(t, append([]string{"--out", "report.md", "--"}, argv...)...)
			w.WaitForRegex(`[$#%]$`)
			w.MustRun("type", w.ID, "sh -c 'echo failing; exit 7'\r")
			w.WaitForRegex(`^failing\n.*[$#%]$`)
			w.MustRun("type", w.ID, "exit 0\r")
			w.WaitForRegex(recFinished)
			if report := w.ReadFile("report.md"); !regexp.MustCompile(`exit 7'.*\b7\b`).MatchString(report) {
				t.Errorf("the report lacks the command and its status:\n%s", report)
			}
		})
	}
}
