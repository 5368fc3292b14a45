// Package window tests interactive commands: it runs one in a session that simulates the
// user's terminal, and replays the command's output in an independent emulator.
package window

import (
	"io"
	"os"
	"strconv"
	"strings"

	"charm.land/cvt"

	"agent-tty/home"
	"agent-tty/internal/testutil"
	"agent-tty/record"
)

// Window is a simulated user terminal.
type Window struct {
	*testutil.Sandbox
	ID         string
	cols, rows int
}

// Open runs agent-tty with the arguments. When that ends, the window shows
// "status N", then "restored" if the termios settings are unchanged.
func Open(sandbox *testutil.Sandbox, cols, rows int, args ...string) *Window {
	sandbox.T.Helper()
	const script = `before=$(stty -g); echo earlier text; sh -c 'echo $$ >pid.$AGENT_TTY_SESSION_ID; exec agent-tty "$@"' sh "$@"
echo "status $?"; [ "$(stty -g)" = "$before" ] && echo restored; exec cat`
	create := []string{"create", "--cols", strconv.Itoa(cols), "--rows", strconv.Itoa(rows), "--", "sh", "-c", script, "sh"}
	return &Window{sandbox, sandbox.MustRun(append(create, args...)...).GetField("sessionId"), cols, rows}
}

// GetPID returns the command's process ID. The command must already have written output.
func (w *Window) GetPID() int {
	pid, _ := strconv.Atoi(strings.TrimSpace(w.ReadFile("pid." + w.ID))) // Signal refuses 0
	return pid
}

// SendSignal sends a signal to a process that the test started.
func (w *Window) SendSignal(pid int, signal os.Signal) {
	w.T.Helper()
	if p, err := os.FindProcess(pid); err != nil || pid <= 0 || p.Signal(signal) != nil {
		w.T.Fatalf("cannot signal process %d", pid)
	}
}

// WaitForRegex waits until the window shows text that matches the expression.
func (w *Window) WaitForRegex(pattern string) {
	w.T.Helper()
	w.MustRun("wait", w.ID, "--regex", pattern, "--timeout", "30000")
}

// SendKeys sends named keys.
func (w *Window) SendKeys(keys ...string) {
	w.T.Helper()
	w.MustRun(append([]string{"send-keys", w.ID}, keys...)...)
}

// ReadOutput returns all that was written to the window.
func (w *Window) ReadOutput() string {
	w.T.Helper()
	return w.readOutputThrough(w.MustRun("snapshot", w.ID))
}

func (w *Window) readOutputThrough(snapshot testutil.Envelope) string {
	w.T.Helper()
	var output []byte
	for line, err := range record.Log(home.SessionDir{Home: home.Home(w.Home), ID: w.ID}.Path()).ReadLines(0, int64(snapshot.GetInt("capturedAtSeq"))) {
		var e record.Event
		if err == nil {
			err = record.ParseLine(line, &e)
		}
		if err != nil {
			w.T.Fatal(err)
		} else if e.Type == record.Output {
			output = append(output, e.Data...)
		}
	}
	return string(output)
}

// ReplayInEmulator returns the window as cvt draws it, which must be as we draw it at the same seq.
func (w *Window) ReplayInEmulator() *cvt.Emulator {
	w.T.Helper()
	e := cvt.NewEmulator(w.cols, w.rows)
	go func() { _, _ = io.Copy(io.Discard, e) }() // its replies
	snapshot := w.MustRun("snapshot", w.ID, "--format", "text")
	_, _ = e.WriteString(w.readOutputThrough(snapshot))
	if actual, expected := GetEmulatorText(e, w.rows), strings.TrimRight(snapshot.GetField("text"), "\n"); actual != expected {
		w.T.Errorf("cvt shows\n%s\nexpected\n%s", actual, expected)
	}
	return e
}

// GetEmulatorText returns an emulator's first rows, in the format of Sandbox.ReadScreen.
func GetEmulatorText(e *cvt.Emulator, rows int) string {
	lines := strings.Split(e.String(), "\n")
	lines = lines[:min(rows, len(lines))]
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
