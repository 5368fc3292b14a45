package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
)

// measureLongLog times reads of a long log.
func (b *bench) measureLongLog() {
	path := b.writeFile("text", generateText(appendPlainLine, 0, 50<<20))
	s := b.createSession("--cols", "120", "--rows", "40", "--", "sh", "-c",
		"for i in $(seq 20); do cat "+path+"; done; echo READY; read x")
	b.captureOutput("wait", s.id, "--text", "READY")
	b.printMemory("1 GB through a session: peak RSS", sumProcField(s.Daemon.PID, "status", "VmHWM:"), 64)
	b.compareWithTmuxCall("CLI: snapshot of that session, live", 300, 2, 1,
		b.newCallJob("snapshot", s.id, "--format", "text", "--json"))
	var last int
	must(fmt.Sscanf(b.captureOutput("mark", s.id, "end"), "marked at seq %d", &last))
	b.printReplayDuration("screenshot --redact of it", measureMedians(3, b.newCallJob("screenshot", s.id, "--redact", `ghp_\w+`))[0])
	b.captureOutput("destroy", s.id)
	b.compareWithTmuxCall("CLI: snapshot of that session, ended", 20, 20, 1,
		b.newCallJob("snapshot", s.id, "--format", "text", "--json"))
	var snapshot, export time.Duration
	for i := range 25 {
		seq := last * i / 25
		times := measureMedians(1, b.newCallJob("snapshot", s.id, "--at-seq", fmt.Sprint(seq)),
			b.newCallJob("record", "export", s.id, "--format", "asciicast", "--from", fmt.Sprint(seq), "--to", fmt.Sprint(seq+10)))
		snapshot, export = max(snapshot, times[0]), max(export, times[1])
	}
	b.printReplayDuration("snapshot --at-seq in it, worst of 25", snapshot)
	b.printReplayDuration("Export of ten events in it, worst of 25", export)
}

// printReplayDuration prints the duration of a read that replays a part of the log.
func (b *bench) printReplayDuration(job string, duration time.Duration) {
	b.printRow(job, formatDuration(duration), "", "", "0.5 s", duration <= 500*time.Millisecond)
}

// scaleLimit is how much slower a call may be with many sessions, or on a long log: the noise of a median.
const scaleLimit = 1.2

// scalingSession is a bash session named "subject", in a home of its own.
type scalingSession struct {
	*bench
	home home.Home
	id   string
	seq  int // of a recent event
}

func (s *scalingSession) buildArguments(args ...string) []string {
	return append([]string{"--home", string(s.home)}, args...)
}
func (s *scalingSession) runCommand(args ...string) string {
	return s.captureOutput(s.buildArguments(args...)...)
}

// startSession fills the scrollback, so that sessions differ only in what is being compared.
func (s *scalingSession) startSession(text string, times, runs int) {
	s.id = strings.TrimSpace(s.runCommand("create", "--name", "subject", "--", "bash"))
	s.runCommand("batch", s.id, "--file", s.writeFile("runs",
		[]byte(strings.Repeat(`{"run":"echo hi"}`+"\n"+`{"mark":"earlier"}`+"\n", runs))))
	s.runCommand("run", s.id, fmt.Sprintf("for i in $(seq %d); do cat %s; done; clear -x", times, text), "--timeout", "600000")
	s.markRecentSeq()
}

func (s *scalingSession) markRecentSeq() {
	must(fmt.Sscanf(s.runCommand("mark", s.id, "recent"), "marked at seq %d", &s.seq))
}

type scalingCall struct {
	name string
	run  func(*scalingSession)
}

// liveCalls is each kind of call on one session that replays no log.
var liveCalls = []scalingCall{
	{"snapshot", func(s *scalingSession) { s.runCommand("snapshot", s.id) }},
	{"snapshot by name", func(s *scalingSession) { s.runCommand("snapshot", "subject") }},
	{"snapshot by ID prefix", func(s *scalingSession) { s.runCommand("snapshot", s.id[:20]) }},
	{"snapshot of last", func(s *scalingSession) { s.runCommand("snapshot", "last") }},
	{"an unknown name", func(s *scalingSession) { _ = exec.Command(s.binary, s.buildArguments("snapshot", "nobody")...).Run() }},
	{"run", func(s *scalingSession) { s.runCommand("run", s.id, "echo hi") }},
	{"ask", func(s *scalingSession) { s.runCommand("ask", s.id, "echo hi") }},
	{"step", func(s *scalingSession) {
		s.runCommand("step", s.id, "--guard", "hi", "--send", "echo hi", "--expect", "hi")
	}},
	{"scenario", func(s *scalingSession) {
		s.runCommand("scenario", s.writeFile("steps", []byte(`{"send":"echo hi","expect":"hi","read":"history"}`)), "--session", s.id)
	}},
	{"attach", func(s *scalingSession) {
		must(startAttachClient(exec.Command(s.binary, s.buildArguments("attach", s.id)...), "echo hi")).close()
	}},
	{"paste", func(s *scalingSession) { s.runCommand("paste", s.id, " ") }},
	{"write", func(s *scalingSession) { s.runCommand("write", s.id, `\x7f`) }},
	{"signal", func(s *scalingSession) { s.runCommand("signal", s.id, "SIGCONT") }},
	{"resize", func(s *scalingSession) {
		s.runCommand("batch", s.id, `[{"resize":{"cols":90,"rows":24}},{"resize":{"cols":80,"rows":24}}]`)
	}},
	{"type", func(s *scalingSession) { s.runCommand("type", s.id, " ") }},
	{"send-keys", func(s *scalingSession) { s.runCommand("send-keys", s.id, "Backspace") }},
	{"wait --text", func(s *scalingSession) { s.runCommand("wait", s.id, "--text", "hi") }},
	{"wait --after-seq", func(s *scalingSession) { s.runCommand("wait", s.id, "--text", "hi", "--after-seq", fmt.Sprint(s.seq)) }},
	{"expect-history", func(s *scalingSession) { s.runCommand("expect-history", s.id, "hi") }},
	{"wait --input", func(s *scalingSession) { s.runCommand("wait", s.id, "--input") }},
	{"history --tail", func(s *scalingSession) { s.runCommand("history", s.id, "--tail", "80") }},
	{"history --since-seq", func(s *scalingSession) { s.runCommand("history", s.id, "--since-seq", fmt.Sprint(s.seq)) }},
	{"history --around", func(s *scalingSession) { s.runCommand("history", s.id, "--around", "echo hi") }},
	{"answer", func(s *scalingSession) { s.runCommand("answer", s.id, "echo hi") }},
	{"mark", func(s *scalingSession) { s.runCommand("mark", s.id, "now") }},
	{"inspect", func(s *scalingSession) { s.runCommand("inspect", s.id) }},
	{"health ID", func(s *scalingSession) { s.runCommand("health", s.id) }},
	{"ledger", func(s *scalingSession) { s.runCommand("ledger") }},
	{"screenshot", func(s *scalingSession) { s.runCommand("screenshot", s.id) }},
	{"create and destroy", func(s *scalingSession) {
		s.runCommand("destroy", strings.TrimSpace(s.runCommand("create", "--", "cat")))
	}},
}

var endedCalls = []scalingCall{
	{"snapshot, ended", func(s *scalingSession) { s.runCommand("snapshot", s.id) }},
	{"history, ended", func(s *scalingSession) { s.runCommand("history", s.id) }},
	{"inspect, ended", func(s *scalingSession) { s.runCommand("inspect", s.id) }},
	{"subscribe, ended", func(s *scalingSession) { s.runCommand("subscribe", s.id, "--after-seq", fmt.Sprint(s.seq)) }},
	{"destroy, ended", func(s *scalingSession) { s.runCommand("destroy", s.id) }},
}

// measureScaling compares each call in a home with many sessions, and on a long log, with the same call on a single new session.
func (b *bench) measureScaling() {
	sessions := make([]*scalingSession, 3)
	for i := range sessions {
		sessions[i] = &scalingSession{bench: b, home: home.Home(filepath.Join(b.dir, fmt.Sprint("scale", i)))}
		defer sessions[i].runCommand("destroy", "--all", "--force")
	}
	baseline, amongManySessions, withLongLog := sessions[0], sessions[1], sessions[2]
	text := b.writeFile("text", generateText(appendPlainLine, 0, 10<<20))
	baseline.startSession(text, 1, 1)
	withLongLog.startSession(text, 100, 10_000)
	for range 500 {
		amongManySessions.runCommand("create", "--", "cat")
	}
	amongManySessions.startSession(text, 1, 1)
	for i := range 20_000 {
		s := must(amongManySessions.home.CreateSession())
		abortOnError(s.WriteManifest(&protocol.Manifest{Version: home.ManifestVersion, SessionID: s.ID,
			Status: protocol.StatusExited, Cols: 80, Rows: 24, Name: fmt.Sprint("s", i)}))
		s.Retire()
	}
	runProgram("sync") // otherwise writeback from the set-up would be timed
	comparisons := []struct {
		name           string
		job            string
		ours, baseline time.Duration
	}{{name: "beside 500 live and 20,000 ended sessions"}, {name: "after 1 GB and 10,000 runs"}}
	calls := slices.Concat(liveCalls, endedCalls)
	for n, call := range calls {
		if n == len(liveCalls) {
			for _, s := range sessions {
				s.markRecentSeq()
				s.runCommand("destroy", s.id)
			}
		}
		times := measureMedians(100, func() { call.run(baseline) }, func() { call.run(amongManySessions) },
			func() { call.run(withLongLog) })
		fmt.Fprintf(os.Stderr, "%-24s baseline %s, many sessions %s, long log %s\n",
			call.name, formatDuration(times[0]), formatDuration(times[1]), formatDuration(times[2]))
		for i := range comparisons {
			worst := &comparisons[i]
			if times[i+1].Seconds()*worst.baseline.Seconds() >= worst.ours.Seconds()*times[0].Seconds() {
				worst.job, worst.ours, worst.baseline = call.name, times[i+1], times[0]
			}
		}
	}
	for _, worst := range comparisons {
		b.printRatio(fmt.Sprintf("Worst of %d calls %s: %s", len(calls), worst.name, worst.job), worst.ours, worst.baseline,
			"a single new session", scaleLimit)
	}
}
