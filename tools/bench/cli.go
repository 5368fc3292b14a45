package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// terminalControl is the optional peer terminal-control, whose program is termctrl.
type terminalControl struct{ program string }

// findTerminalControl returns nil if termctrl is not on PATH.
func (b *bench) findTerminalControl() *terminalControl {
	program, err := exec.LookPath("termctrl")
	if err != nil {
		return nil
	}
	abortOnError(os.Setenv("TERMCTRL_RUNTIME_DIR", filepath.Join(b.dir, "termctrl")))
	return &terminalControl{program}
}

func (p *terminalControl) newCallJob(args ...string) func() {
	return func() { runProgram(p.program, args...) }
}

// measureCLI times single CLI calls to a live session, beside tmux and terminal-control.
func (b *bench) measureCLI() {
	const program, rounds = "seq 20; exec cat", 300
	b.createSession("--name", "app", "--", "sh", "-c", program)
	b.captureOutput("wait", "app", "--text", "20")
	peer := b.findTerminalControl()
	if peer != nil {
		peer.newCallJob("start", "app", "--", "sh", "-c", program)()
		defer peer.newCallJob("stop", "app")()
	}
	for _, job := range []struct {
		name         string
		ours, theirs []string
	}{
		{"snapshot", []string{"snapshot", "app"}, []string{"show", "app"}},
		{"a wait that is met", []string{"wait", "app", "--text", "20"}, []string{"wait", "app", "20"}},
		{"send-keys", []string{"send-keys", "app", "Enter"}, []string{"send", "app", "enter"}},
	} {
		b.compareWithTmuxCall("CLI by name: "+job.name, rounds, 1, 1, b.newCallJob(job.ours...))
		if peer != nil {
			times := measureMedians(rounds, b.newCallJob(job.ours...), peer.newCallJob(job.theirs...))
			b.printRatio("CLI by name: "+job.name, times[0], times[1], "terminal-control", 0.7)
		}
	}
	if peer != nil {
		b.measureWakeLatency(peer)
		b.measureFloodBesideTerminalControl(peer)
	}
}

// measureWakeLatency times a pending wait from the write of its text to the exit of the CLI process.
func (b *bench) measureWakeLatency(peer *terminalControl) {
	openTerminal := func(start func(shellCommand string)) *os.File {
		pathFile := b.writeFile("tty-path", nil)
		start("tty > " + pathFile + "; echo ready; exec cat")
		path := string(must(os.ReadFile(pathFile)))
		return must(os.OpenFile(strings.TrimSpace(path), os.O_WRONLY, 0))
	}
	ourTerminal := openTerminal(func(shellCommand string) {
		b.createSession("--name", "wake", "--", "sh", "-c", shellCommand)
		b.captureOutput("wait", "wake", "--text", "ready")
	})
	defer ourTerminal.Close()
	peerTerminal := openTerminal(func(shellCommand string) {
		peer.newCallJob("start", "wake", "--", "sh", "-c", shellCommand)()
		peer.newCallJob("wait", "wake", "ready")()
	})
	defer peer.newCallJob("stop", "wake")()
	defer peerTerminal.Close()

	var ours, theirs []time.Duration
	for round := range 60 {
		text := fmt.Sprintf("wake %d.", round)
		measureWake := func(terminal *os.File, wait *exec.Cmd) time.Duration {
			abortOnError(wait.Start())
			// The wait must be pending. The delay varies, so that it does not align with a poll interval.
			time.Sleep(20*time.Millisecond + time.Duration(round)*337*time.Microsecond)
			startTime := time.Now()
			must(fmt.Fprintln(terminal, text))
			abortOnError(wait.Wait())
			return time.Since(startTime)
		}
		ours = append(ours, measureWake(ourTerminal, exec.Command(b.binary, "wait", "wake", "--text", text)))
		theirs = append(theirs, measureWake(peerTerminal, exec.Command(peer.program, "wait", "wake", text)))
	}
	b.printRatio("CLI: a pending wait exits", computeMedian(ours), computeMedian(theirs), "terminal-control", 1)
}

func (b *bench) measureFloodBesideTerminalControl(peer *terminalControl) {
	path := b.writeFile("flood", generateText(appendColouredLine, 0, 10_000_000))
	program := []string{"--cols", "120", "--rows", "40", "--", "sh", "-c", "echo ready; read x; cat " + path + "; echo THE END; read x"}
	measureJobs := func(jobs ...func()) time.Duration {
		startTime := time.Now()
		for _, job := range jobs {
			job()
		}
		return time.Since(startTime)
	}
	var ours, theirs []time.Duration
	for round := range 5 {
		name := fmt.Sprint("flood", round)
		b.createSession(append([]string{"--name", name}, program...)...)
		b.captureOutput("wait", name, "--text", "ready")
		ours = append(ours, measureJobs(b.newCallJob("send-keys", name, "Enter"), b.newCallJob("wait", name, "--text", "THE END")))
		b.captureOutput("destroy", name)

		peer.newCallJob(append([]string{"start", name}, program...)...)()
		peer.newCallJob("wait", name, "ready")()
		theirs = append(theirs, measureJobs(peer.newCallJob("send", name, "enter"), peer.newCallJob("wait", name, "THE END")))
		peer.newCallJob("stop", name)()
	}
	b.printRatio("Flood, 10 MB coloured: wall", computeMedian(ours), computeMedian(theirs), "terminal-control", 0)
}
