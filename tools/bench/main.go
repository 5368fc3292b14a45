// Command bench times agent-tty beside its peers, in one run, and prints a Markdown table. It runs on Linux.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// section is a group of jobs that share their set-up.
type section struct {
	name string
	run  func(*bench)
}

var sections = []section{
	{"calls", (*bench).measureCalls},
	{"cli", (*bench).measureCLI},
	{"suite", (*bench).measureTestSuite},
	{"shell", (*bench).measureShell},
	{"reads", (*bench).measureReads},
	{"model", (*bench).measureModelCost},
	{"waits", (*bench).measureEarlyWaits},
	{"flood", (*bench).measureFlood},
	{"sequences", (*bench).measureExpensiveSequences},
	{"many", (*bench).measureManySessions},
	{"old", (*bench).measureLongLog},
	{"scale", (*bench).measureScaling},
	{"check", (*bench).measureCheck},
	{"batch", (*bench).measureBatchMemory},
	{"attach", (*bench).measureAttach},
	{"pages", (*bench).measurePages},
	{"video", (*bench).measureVideo},
	{"pictures", (*bench).measurePictures},
	{"masking", (*bench).measureMasking},
	{"tape", (*bench).measureTape},
}

// bench is the state of one benchmark run.
type bench struct {
	binary      string
	dir         string
	casts       []string
	peers       []*tmuxServer
	missedCount int
}

func main() {
	binary := flag.String("binary", "bin/agent-tty", "the build to measure")
	peers := flag.String("tmux", "tmux", "the tmux programs to compare with, separated by spaces; the fastest is reported")
	casts := flag.String("cast", "", "recordings to turn into video, separated by spaces")
	only := flag.String("only", "", "the sections to run, separated by spaces")
	flag.Parse()
	var err error
	if flag.Arg(0) == videoChildArg { // encoding runs in a child process, so that its CPU time is measured alone
		err = encodeCastToWebM(flag.Arg(1), flag.Arg(2))
	} else {
		err = runBenchmarks(*binary, strings.Fields(*peers), strings.Fields(*casts), strings.Fields(*only))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// abortError is the panic value that aborts the run when a measurement fails.
type abortError struct{ error }

func must[T any](value T, err error) T {
	abortOnError(err)
	return value
}

func abortOnError(err error) {
	if err != nil {
		panic(abortError{err})
	}
}

func runBenchmarks(binary string, peers, casts, only []string) (err error) {
	defer func() {
		if r := recover(); r != nil {
			f, ok := r.(abortError)
			if !ok {
				panic(r)
			}
			err = f.error
		}
	}()
	b := &bench{dir: must(os.MkdirTemp("", "bench")), casts: casts}
	defer os.RemoveAll(b.dir)
	// Like the peers, we run from an installed copy. A file that the linker wrote
	// occupies smaller page-cache folios, and starts slower.
	b.binary = filepath.Join(b.dir, "agent-tty")
	abortOnError(os.WriteFile(b.binary, must(os.ReadFile(binary)), 0o700))
	// Both sides get the same minimal shell configuration.
	abortOnError(os.WriteFile(filepath.Join(b.dir, ".bashrc"), []byte("PS1='$ '\n"), 0o600))
	environment := map[string]string{
		"HOME": b.dir, "XDG_STATE_HOME": b.dir, "AGENT_TTY_HOME": b.getHomeDirectory(), "LANG": "C.UTF-8", "TMUX": "",
	}
	for name, value := range environment {
		abortOnError(os.Setenv(name, value))
	}
	defer func() { _ = exec.Command(b.binary, "destroy", "--all", "--force").Run() }()
	var versions []string
	for i, program := range peers {
		peer := startTmux(must(exec.LookPath(program)), filepath.Join(b.dir, fmt.Sprint("tmux", i)))
		defer peer.stopServer()
		b.peers, versions = append(b.peers, peer), append(versions, peer.version)
	}
	fmt.Printf("%s, beside %s\n\n", strings.TrimSpace(b.captureOutput("version")), strings.Join(versions, " and "))
	fmt.Print("| Job | agent-tty | Peer | Ratio | Target | |\n|---|---|---|---|---|---|\n")
	for _, s := range sections {
		if len(only) == 0 || slices.Contains(only, s.name) {
			s.run(b)
			b.captureOutput("destroy", "--all", "--force")
			b.captureOutput("gc")
		}
	}
	fmt.Printf("\n%d targets missed\n", b.missedCount)
	return nil
}

func (b *bench) getHomeDirectory() string { return filepath.Join(b.dir, "home") }

// printRow prints a line of the table. A target of "" is none.
func (b *bench) printRow(job, ours, peer, ratio, target string, met bool) {
	verdict := ""
	if target != "" && met {
		verdict = "met"
	} else if target != "" {
		verdict = "MISSED"
		b.missedCount++
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", job, ours, peer, ratio, target, verdict)
}
