package session

import (
	"context"
	"strings"
	"time"
	"unicode"

	"agent-tty/protocol"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

// deliver sends the command to a shell at its prompt, and returns once the shell has taken it.
// It requires the input semaphore. It returns no run if the prompt must be awaited again.
func (call *runCall) deliver(ctx context.Context, needsProbe bool) (*activeRun, error) {
	s, driver := call.session, &call.session.shell
	defer driver.stopFiltering()
	if needsProbe {
		if shell.IsIncompleteInEveryDialect(call.Text) {
			return nil, call.newIncompleteError(nil)
		}
		if err := call.probeShell(ctx); err != nil {
			return nil, err
		}
	}
	if strings.Contains(call.Text, "\x00") {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "a shell command cannot contain a NUL byte")
	}
	if refusal := driver.CheckTarget(call.Wrap); refusal != shell.NoRefusal {
		return nil, call.newRefusalError(refusal)
	}
	if driver.Current.IsIncomplete(call.Text) {
		return nil, call.newIncompleteError(nil)
	}
	if driver.Phase == shell.PhaseContinuation { // half a command would swallow ours
		return nil, driver.cancelLine()
	}
	if driver.NeedsEmptyLine() || call.TypingDelay > 0 && driver.IsLineDirty {
		return nil, driver.clearLine(ctx)
	}
	run := &activeRun{maxOutputBytes: call.MaxOutput}
	run.Run = shell.Run{Text: call.Text, IsWrapped: call.Wrap, IsAwaited: !call.NoWait, AcceptsLines: call.acceptsLines}
	if !call.NoWait {
		run.marker = "__AT_MARKER_" + generateRandomHex() + generateRandomHex() + "__"
	}
	run.seq = s.state.Seq + 1
	s.input.recordInput(run.seq, readiness.InputLine)
	s.appendEvent(call.buildEvent(run.marker))
	if call.TypingDelay > 0 && !driver.IsFiltering() {
		if err := call.showTyping(ctx); err != nil {
			return nil, err
		}
	}
	return run, call.startRun(ctx, run)
}

// probeShell makes the shell behind a relay identify itself.
func (call *runCall) probeShell(ctx context.Context) error {
	s := call.session
	if err := s.shell.clearLine(ctx); err != nil {
		return err
	}
	if err := s.input.writeKeystrokes(s.shell.BeginProbe(), readiness.InputLine); err != nil {
		return err
	}
	decision, err := s.awaitDecision(ctx, computeDeadline(readiness.HiddenLineTimeout), readiness.DecideProbe)
	if err != nil || decision.Verdict == readiness.Proceed {
		return err
	}
	if err := s.requireRunning(); err != nil {
		return err
	}
	s.shell.stopFiltering()
	// Some line editors keep a line that they rejected.
	if err := s.input.writeKeystrokes("\x15", readiness.InputKey); err != nil {
		return err
	}
	return protocol.NewError(protocol.CodeNotAShell, "no POSIX shell answered at this prompt, so the command was not sent").
		WithHint("Start sh at it, or use `ask`.").WithDetails(s.buildErrorDetails())
}

// showTyping types the command's first line for the screen only: the delivery then replaces it.
func (call *runCall) showTyping(ctx context.Context) error {
	s := call.session
	defer func(start time.Time) { call.deadline = call.deadline.Add(time.Since(start)) }(time.Now())
	for _, r := range call.Text {
		if !unicode.IsPrint(r) {
			break
		}
		s.shell.HandleInput([]byte(string(r)), false, s.state.Term.GetCursorPosition())
		if err := s.input.writeKeystrokes(string(r), readiness.InputText); err != nil {
			return err
		}
		if err := s.sleepUntil(ctx, time.Now().Add(call.TypingDelay)); err != nil {
			return err
		}
	}
	if s.shell.NeedsEmptyLine() {
		return s.shell.clearLine(ctx)
	}
	return nil
}

// startRun sends the keystrokes. If the line editor ignores the load key, as in a plugin's
// own key loop, it cancels the line and tries again, and then falls back to the wrapper.
func (call *runCall) startRun(ctx context.Context, run *activeRun) error {
	s, driver := call.session, &call.session.shell
	for attempt := 0; ; attempt++ {
		keystrokes, err := driver.BeginRun(&run.Run, s.state.Term.GetCursorPosition())
		if err != nil {
			return protocol.WrapError(protocol.CodeStorageWrite, err)
		}
		driver.active = run
		if run.IsTyped {
			return call.typeWrapper(ctx, run, keystrokes)
		}
		if isLoaded, err := call.pressLoadKey(ctx, run); isLoaded || err != nil {
			return err
		}
		driver.WithdrawRun()
		driver.active = nil
		if attempt > 0 && !driver.SwitchToWrapper() {
			return protocol.NewError(protocol.CodeNotAShell, "the shell's line editor ignores the hooks' key binding, so the command was not run").
				WithHint("Start a new shell in it with `type`, or use `ask`.").WithDetails(s.buildErrorDetails())
		}
		current := driver.Current
		if err := driver.cancelLine(); err != nil {
			return err
		}
		decision, err := s.awaitDecision(ctx, computeDeadline(readiness.HiddenLineTimeout), readiness.DecidePrompt)
		if err != nil {
			return err
		} else if decision.Evidence != readiness.HookedPrompt || driver.Current != current {
			return call.newNotAShellError()
		}
	}
}

func (call *runCall) typeWrapper(ctx context.Context, run *activeRun, keystrokes string) error {
	s := call.session
	err := s.input.writeKeystrokes(keystrokes, readiness.InputLine)
	var decision readiness.Decision
	if err == nil {
		decision, err = s.awaitDecision(ctx, time.Time{}, func(o *readiness.Observation) readiness.Decision {
			return readiness.DecideRunStarted(o, &run.Run)
		})
	}
	if decision.Verdict == readiness.Proceed || s.shell.active != run {
		return err
	}
	s.shell.Run, s.shell.active = nil, nil
	s.shell.stopFiltering()
	if err != nil {
		return err
	}
	return protocol.NewError(protocol.CodeWaitTimeout, "the command was sent, but the shell did not start it within %v", readiness.HiddenLineTimeout).
		WithHint("It may still run. Check the screen before you send it again.").WithDetails(s.buildErrorDetails())
}

// pressLoadKey reports whether the line editor took the command. An editor in the
// middle of a key sequence, such as one that began with Escape, consumes the first press.
func (call *runCall) pressLoadKey(ctx context.Context, run *activeRun) (isLoaded bool, err error) {
	s := call.session
	deadline := computeDeadline(readiness.HiddenLineTimeout)
	// Ctrl+G dismisses a question of the editor, such as whether to list all completions.
	for _, keystrokes := range []string{shell.LoadKey, shell.LoadKey, "\a" + shell.LoadKey} {
		if err := s.input.writeKeystrokes(keystrokes, readiness.InputLine); err != nil {
			return false, err
		}
		decision, err := s.awaitDecision(ctx, deadline, func(o *readiness.Observation) readiness.Decision {
			return readiness.DecideLoadKey(o, &run.Run)
		})
		s.output.draw(s.shell.ReleaseRedraw())
		if err != nil || decision.Verdict != readiness.Fail {
			return true, err
		}
	}
	return false, nil
}
