package session

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

// shellDriver connects the shell state machine to the log and the PTY.
type shellDriver struct {
	*shell.State
	session        *Session
	runQueue       semaphore
	active         *activeRun // corresponds to State.Run
	lastAwaitedRun *activeRun // the latest whose result a call has returned
	// startSeq and finishSeq are the events at which the latest command started and finished.
	startSeq, finishSeq int64
}

// activeRun is a run with what the session collects for its result.
type activeRun struct {
	shell.Run
	seq            int64
	marker         string
	maxOutputBytes int
	capture        *screen.Capture

	output, alternateScreen string
	isTruncated             bool
}

func (run *activeRun) collectOutput() {
	if run.capture != nil {
		run.output, run.isTruncated = run.capture.GetText()
		run.alternateScreen = run.capture.GetAltScreenText()
	}
}

func generateRandomHex() string { return fmt.Sprintf("%016x", rand.Uint64()) }

// scriptDirectory implements shell.Files.
type scriptDirectory string

func (directory scriptDirectory) GetPath(name string) string {
	return filepath.Join(string(directory), name)
}

// WriteFile truncates last, and only to shrink the file: on some file systems a truncation forces a write to disk.
// O_NONBLOCK spares the system calls with which package os would set it.
func (directory scriptDirectory) WriteFile(name, text string) error {
	file, err := os.OpenFile(directory.GetPath(name), os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	if size, err := file.Seek(0, io.SeekEnd); err == nil && size == int64(len(text)) {
		return nil
	}
	return file.Truncate(int64(len(text)))
}

func (d *shellDriver) handleMarker(marker shell.Marker) {
	s := d.session
	output, isAccepted := d.AcceptMarker(marker)
	s.output.draw(output)
	if !isAccepted || s.output.isTearingDown {
		return
	}
	if marker.Kind != shell.MarkerPrompt || !d.Phase.IsBetweenCommands() {
		s.secrets.flushOutput()
		s.output.flushUpdate()
	}
	transition := d.ApplyMarker(marker, s.state.Term.GetCursorPosition(), func() bool { return s.pty.GetMode().Canonical })
	if d.StartupArgs != nil && d.Phase.IsBetweenCommands() {
		process, _ := s.pty.GetForeground()
		d.RememberImage(process.Image)
	}
	var end record.Payload
	if transition.HasFinished {
		end = record.Payload{Line: d.OutputEnd.Line, Row: new(d.OutputEnd.Row), Offset: d.OutputEnd.Offset, ExitCode: d.LastStatus}
		d.finishSeq = s.state.Seq + 1
		s.secrets.filter.EndEcho()
	}
	if transition.FinishedRun != nil {
		d.completeRun(end)
	} else if transition.HasFinished {
		s.appendEvent(&record.Event{Type: record.Prompt, Payload: end})
	}
	if transition.HasStarted {
		if run := d.active; run != nil && run.IsAwaited {
			run.capture = s.state.Term.StartCapture(run.maxOutputBytes)
		}
		d.startSeq = s.state.Seq + 1
		start := record.Payload{Line: d.LineStart.Line, Offset: d.LineStart.Offset}
		if d.active == nil {
			start.Command = readTypedCommand(s.state.Term, start.Line, start.Offset)
		}
		s.appendEvent(&record.Event{Type: record.RunStart, Payload: start})
	}
	s.mu.notify()
}

// readTypedCommand returns the echo of a command line that starts at a position, as the screen shows it.
func readTypedCommand(terminal *screen.Terminal, lineNumber int64, offset int) string {
	const maxCommandBytes = 4096
	var command []byte
	for line := range terminal.IterateLines(lineNumber) {
		if lineNumber == 0 || len(command) > maxCommandBytes {
			break
		}
		command, offset = append(append(command, line.Text[min(max(offset, 0), len(line.Text)):]...), '\n'), 0
	}
	return strings.TrimSpace(string(command))
}

// completeRun logs the end of the active run, which the state machine has finished.
func (d *shellDriver) completeRun(payload record.Payload) {
	s, run := d.session, d.active
	d.active = nil
	run.collectOutput()
	if !run.HasStarted {
		run.output = extractReply(s.state, run.seq, d.OutputEnd)
	}
	run.output, run.capture = run.Classify(run.output), nil
	payload.Marker, payload.InputRunSeq, payload.ExitCode = run.marker, &run.seq, run.ExitCode
	if run.IsAwaited {
		d.lastAwaitedRun = run
	} else {
		payload.NoWait = new(true)
	}
	s.appendEvent(&record.Event{Type: record.RunComplete, Payload: payload})
}

// awaitPrompt waits for a decision. When that is UnhookedPrompt, it loads the hooks and waits again.
func (d *shellDriver) awaitPrompt(ctx context.Context, deadline time.Time, decide decider) (readiness.Decision, error) {
	for {
		decision, err := d.session.awaitDecision(ctx, deadline, decide)
		if err != nil || decision.Evidence != readiness.UnhookedPrompt {
			return decision, err
		}
		if err := d.offerHooks(ctx); err != nil {
			return decision, err
		}
	}
}

// offerHooks loads the hooks into the foreground shell, unless another call has done so.
func (d *shellDriver) offerHooks(ctx context.Context) error {
	s := d.session
	if _, err := s.mu.acquire(ctx, time.Time{}, s.input.semaphore); err != nil {
		return err
	}
	defer s.input.semaphore.release()
	if s.decide(time.Now(), readiness.DecidePrompt).Evidence != readiness.UnhookedPrompt {
		return nil
	}
	return d.loadHooks(ctx)
}

// loadHooks types a hidden line into the foreground shell. It requires the input semaphore.
func (d *shellDriver) loadHooks(ctx context.Context) error {
	s := d.session
	ctx = context.WithoutCancel(ctx)
	if d.FinishRunAsShellStart() != nil {
		d.completeRun(record.Payload{})
	}
	if err := d.clearLine(ctx); err != nil {
		return err
	}
	process, _ := s.pty.GetForeground()
	dialect := shell.DetectDialect(process.Args)
	if dialect == "" { // it has exited meanwhile
		return nil
	}
	keystrokes, err := d.BeginHookLoad(dialect, process.Image)
	if err != nil {
		return err
	}
	defer d.stopFiltering()
	if err := s.input.writeKeystrokes(keystrokes, readiness.InputLine); err != nil {
		return err
	}
	_, err = s.awaitDecision(ctx, computeDeadline(readiness.HiddenLineTimeout), readiness.DecideHooksLoaded)
	return err
}

// stopFiltering draws any output that is still withheld, so that hiding ends with the call that began it.
func (d *shellDriver) stopFiltering() { d.session.output.draw(d.ReleaseOutput()) }

// clearLine erases unsubmitted text, as a person would.
func (d *shellDriver) clearLine(ctx context.Context) error {
	s := d.session
	if !d.IsLineDirty {
		return nil
	}
	s.input.canonicalBytes = 0
	if err := s.input.writeKeystrokes(d.BeginLineClear(s.pty.GetMode().Canonical), readiness.InputKey); err != nil {
		return err
	}
	return s.awaitSettled(ctx, false)
}

// cancelLine presses Ctrl+C at the prompt.
func (d *shellDriver) cancelLine() error {
	return d.session.input.writeKeystrokes(d.BeginLineCancel(), readiness.InputLine)
}

// getEchoStart returns where the line editor is still drawing a submitted line, if it is. Nothing from there on is output.
func (d *shellDriver) getEchoStart() screen.TextPosition {
	if d.IsEchoingLine() && d.session.input.last.Kind == readiness.InputLine && !d.session.hasEnded {
		return d.LineStart
	}
	return screen.TextPosition{}
}
