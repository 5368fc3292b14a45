package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// measureCalls times the smallest jobs through each interface.
func (b *bench) measureCalls() {
	s := b.createSession("--", "sh", "-c", "seq 20; exec cat")
	b.captureOutput("wait", s.id, "--text", "20")
	b.compareWithTmuxCall("CLI: snapshot", 300, 1, 1, b.newCallJob("snapshot", s.id, "--format", "text", "--json"))
	b.compareWithTmux("CLI: type", 300, 0, 1, b.newCallJob("type", s.id, "a", "--json"), "tmux send-keys",
		func(t *tmuxServer) { t.runCommand("send-keys", "-t", "idle", "a") })
	b.compareWithTmuxCall("CLI: screenshot, 80x24", 100, 8, 1, b.newCallJob("screenshot", s.id, "--json"))

	const roundTripCount = 20
	steps := b.writeFile("snapshots", []byte(strings.Repeat(`{"snapshot":{"format":"text"}}`+"\n", 1000)))
	b.compareWithTmuxCall("Batch step: snapshot", 10, 0, 1000, b.newCallJob("batch", s.id, "--file", steps, "--json"))
	steps = b.writeFile("snapshots", []byte(strings.Repeat(`{"snapshot":{"format":"text"}}`+"\n", 10_000)))
	b.compareWithTmuxCall("Batch step: snapshot, in a batch of 10,000", 3, 0, 10_000,
		b.newCallJob("batch", s.id, "--file", steps, "--json"))
	request := fmt.Sprintf(`{"id":1,"op":"snapshot","params":{"id":%q,"format":"text"}}`, s.id)
	socket, server, mcp := s.dialSocket(), b.startServer("serve", "--stdio"), b.startMCPServer()
	b.compareWithTmuxCall("Socket: snapshot", 100, 0.1, roundTripCount, socket.newRoundTripJob(roundTripCount, request))
	b.compareWithTmuxCall("serve --stdio: snapshot", 100, 0, roundTripCount, server.newRoundTripJob(roundTripCount, request))
	b.compareWithTmuxCall("MCP: snapshot", 100, 0.5, roundTripCount,
		mcp.newRoundTripJob(roundTripCount, formatToolCall("pty_snapshot", fmt.Sprintf(`{"id":%q}`, s.id))))
	b.compareWithTmuxCall("MCP: screenshot, 80x24", 50, 0, 1,
		mcp.newRoundTripJob(1, formatToolCall("pty_screenshot", fmt.Sprintf(`{"id":%q}`, s.id))))
	server.writer.Close()
	mcp.writer.Close()

	// The text goes directly to the PTY slave, so that no other process is timed.
	terminal := must(os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", s.Child.PID), os.O_WRONLY, 0))
	defer terminal.Close()
	var latencies []time.Duration
	for i := range 200 {
		socket.sendLine(fmt.Sprintf(`{"op":"wait","params":{"text":"wake %d."}}`, i))
		time.Sleep(3 * time.Millisecond) // for the wait to be pending, and the daemon blocked
		startTime := time.Now()
		must(fmt.Fprintf(terminal, "wake %d.\n", i))
		socket.receiveResult()
		latencies = append(latencies, time.Since(startTime))
	}
	b.printRow("A pending wait returns", formatDuration(computeMedian(latencies)), "", "", "1 ms",
		computeMedian(latencies) <= time.Millisecond)
	socket.writer.Close()
}

// measureShell times the jobs that involve bash, and measures its idle daemon.
func (b *bench) measureShell() {
	b.compareWithTmuxCall("Create, to a bash prompt", 40, 12, 1,
		func() { b.newCallJob("wait", b.createSession("--", "bash").id, "--prompt")() })
	b.captureOutput("destroy", "--all")

	s := b.createSession("--", "bash")
	b.captureOutput("run", s.id, "true")
	time.Sleep(time.Second)
	const idleDuration = 3 * time.Second
	countWakeUps := func() int { return sumProcField(s.Daemon.PID, "task/*/status", "voluntary_ctxt_switches:") }
	before := countWakeUps()
	time.Sleep(idleDuration)
	b.printRow("Idle daemon: wake-ups in "+idleDuration.String(), fmt.Sprint(countWakeUps()-before), "", "", "0",
		countWakeUps() == before)
	// Pages of the binary are clean, and shared with every other daemon and call.
	b.printMemory("Idle daemon: private memory", sumProcField(s.Daemon.PID, "smaps_rollup", "Anonymous:"), 5)

	for _, t := range b.peers {
		t.runCommand("new-session", "-d", "-s", "shell", "-x", "80", "-y", "24", "exec bash")
		defer t.runCommand("kill-session", "-t", "shell")
	}
	const peerName = "tmux send-keys, wait-for, capture-pane"
	theirs := func(t *tmuxServer) {
		t.runCommand("send-keys", "-t", "shell", "echo hi; "+t.formatSignalCommand("ran"), "Enter")
		t.runCommand("wait-for", "ran")
		t.runCommand("capture-pane", "-p", "-t", "shell")
	}
	b.compareWithTmux("CLI: run 'echo hi'", 200, 0.4, 1, b.newCallJob("run", s.id, "echo hi", "--json"), peerName, theirs)
	steps := b.writeFile("runs", []byte(strings.Repeat(`{"run":"echo hi"}`+"\n", 100)))
	b.compareWithTmux("Batch step: run 'echo hi'", 30, 0.1, 100, b.newCallJob("batch", s.id, "--file", steps, "--json"),
		peerName, theirs)
	socket, mcp := s.dialSocket(), b.startMCPServer()
	b.compareWithTmux("Socket: run 'echo hi'", 50, 0, 10,
		socket.newRoundTripJob(10, `{"op":"run","params":{"command":"echo hi"}}`), peerName, theirs)
	b.compareWithTmux("MCP: run 'echo hi'", 50, 0, 10,
		mcp.newRoundTripJob(10, formatToolCall("pty_run", fmt.Sprintf(`{"id":%q,"command":"echo hi"}`, s.id))), peerName, theirs)
	socket.writer.Close()
	mcp.writer.Close()

	repl := b.createSession("--", must(exec.LookPath("python3")), "-q")
	if answer := b.captureOutput("ask", repl.id, "6*7"); answer != "42\n" {
		abortOnError(fmt.Errorf("the REPL answered %q", answer))
	}
	b.compareWithTmuxCall("CLI: ask the Python REPL", 100, 10, 1, b.newCallJob("ask", repl.id, "6*7", "--json"))
}

// createSessionWithOutput starts a session that has printed the text.
func (b *bench) createSessionWithOutput(text []byte, flags ...string) liveSession {
	path := b.writeFile("text", append(text, "\x1b[mREADY"...))
	s := b.createSession(append(flags, "--", "sh", "-c", "cat "+path+"; exec cat")...)
	b.captureOutput("wait", s.id, "--text", "READY")
	return s
}

// measureReads times searches and screenshots, at the usual size and at ten times that.
func (b *bench) measureReads() {
	for _, job := range []struct {
		lines  int
		target float64
	}{{50_000, 10}, {500_000, 0}} {
		s := b.createSessionWithOutput(generateText(appendPlainLine, job.lines, 0), "--cols", "120", "--rows", "40",
			"--scrollback", fmt.Sprint(job.lines))
		name := fmt.Sprintf("history --pattern, %d lines", job.lines)
		b.compareWithTmuxCall(name, 30, job.target, 1,
			b.newCallJob("history", s.id, "--pattern", `request \d+ failed|panic:`, "--json"))
		b.compareWithTmuxCall(name+", any case", 30, job.target, 1,
			b.newCallJob("history", s.id, "--pattern", "segfault at", "--ignore-case", "--json"))
		b.compareWithTmuxCall(name+", no fixed text", 10, job.target, 1,
			b.newCallJob("history", s.id, "--pattern", `\b[A-Z]{3}\d{4}\b`, "--json"))
	}
	for _, job := range []struct {
		cols, rows int
		target     float64
	}{{120, 40, 10}, {380, 126, 0}} {
		random := rand.New(rand.NewPCG(3, 4))
		var dense []byte
		for range job.cols * job.rows / 100 {
			dense = appendColouredLine(dense, random)
		}
		s := b.createSessionWithOutput(append(dense, dense...), "--cols", fmt.Sprint(job.cols), "--rows", fmt.Sprint(job.rows))
		b.compareWithTmuxCall(fmt.Sprintf("CLI: screenshot, dense %dx%d", job.cols, job.rows), 40, job.target, 1,
			b.newCallJob("screenshot", s.id, "--out", filepath.Join(b.dir, "dense.png")))
	}
}

// measureManySessions times the calls that read every session, and one that must not.
func (b *bench) measureManySessions() {
	var s liveSession
	for i := range 200 {
		s = b.createSession("--name", fmt.Sprint("s", i), "--", "cat")
	}
	b.captureOutput("wait", s.id, "--input")
	b.compareWithTmuxCall("list, 200 live sessions", 30, 25, 1, b.newCallJob("list", "--json"))
	b.compareWithTmuxCall("health, 200 live sessions", 30, 25, 1, b.newCallJob("health", "--json"))
	b.compareWithTmuxCall("CLI: snapshot by name, among 200", 200, 2, 1,
		b.newCallJob("snapshot", "s100", "--format", "text", "--json"))
}

func (b *bench) measureAttach() {
	var ours, theirs time.Duration
	for _, t := range b.peers {
		a, p, err := measureEchoLatency(b.binary, b.getHomeDirectory(), t.program, t.socket+"-attach")
		abortOnError(err)
		if theirs == 0 || p < theirs {
			ours, theirs = a, p
		}
	}
	b.printRow("Keystroke echo through attach", formatDuration(ours), formatDuration(theirs)+" tmux attach",
		fmt.Sprintf("%.2fx", float64(ours)/float64(theirs)), "1 ms", ours < time.Millisecond)
}
