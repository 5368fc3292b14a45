package session

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

// Command is a command for the shell.
type Command struct {
	Text       string
	Timeout    time.Duration
	NoWait     bool
	Wrap       bool // the shell is behind a relay such as ssh or docker exec
	UntilInput bool
	MaxOutput  int
	// TypingDelay, if not 0, shows the command being typed before it is delivered.
	TypingDelay time.Duration
}

// runCall is one call to Run.
type runCall struct {
	Command
	session      *Session
	startTime    time.Time
	deadline     time.Time
	acceptsLines bool
}

func newRunCall(s *Session, command Command) *runCall {
	return &runCall{Command: command, session: s, startTime: time.Now(), deadline: computeDeadline(command.Timeout)}
}

// Run gives the shell a command once it is at its prompt.
func (s *Session) Run(ctx context.Context, command Command) (*protocol.RunResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := newRunCall(s, command)
	if err := s.requireRunning(); err != nil {
		return nil, err
	}
	if isAcquired, err := s.mu.acquire(ctx, call.deadline, s.shell.runQueue); !isAcquired {
		return nil, cmp.Or(err, call.newBusyError())
	}
	defer s.shell.runQueue.release()
	run, decision, err := call.submit(ctx, func(o *readiness.Observation) readiness.Decision {
		return readiness.DecideRun(o, call.Wrap)
	})
	switch {
	case err != nil:
		return nil, err
	case run != nil:
		return call.awaitResult(ctx, run)
	case decision.Verdict == readiness.Wait:
		return nil, call.newBusyError()
	case call.NoWait && !call.Wrap:
		strokes := buildLineStrokes(call.Text, s.state.Term.GetModes().BracketedPaste, false)
		result, err := s.input.send(ctx, call.buildEvent(""), InputOptions{}, strokes...)
		return &protocol.RunResult{Accepted: true, Seq: result.Seq, Outcome: protocol.OutcomeTyped}, err
	}
	return nil, call.newNotAShellError()
}

func (call *runCall) buildEvent(marker string) *record.Event {
	event := &record.Event{Type: record.InputRun, Payload: record.Payload{Command: call.Text, NoWait: &call.NoWait, Marker: marker}}
	if !utf8.ValidString(call.Text) {
		event.Data = []byte(call.Text)
	}
	return event
}

// submit delivers the command when decide finds a prompt. Otherwise it returns no run and the decision;
// if that is to proceed, the caller then holds the input semaphore.
func (call *runCall) submit(ctx context.Context, decide decider) (*activeRun, readiness.Decision, error) {
	s := call.session
	for {
		decision, err := s.input.acquireWhen(ctx, call.deadline, decide)
		if err != nil || decision.Verdict != readiness.Proceed {
			return nil, decision, cmp.Or(err, s.requireRunning())
		}
		var run *activeRun
		switch decision.Evidence {
		case readiness.UnhookedPrompt:
			err = s.shell.loadHooks(ctx)
		case readiness.RelayedPrompt, readiness.HookedPrompt:
			// Once begun, a delivery finishes even if its caller has gone.
			run, err = call.deliver(context.WithoutCancel(ctx), decision.Evidence == readiness.RelayedPrompt)
		default:
			return nil, decision, nil
		}
		s.input.semaphore.release()
		if run != nil || err != nil {
			return run, decision, err
		}
	}
}

func (call *runCall) awaitResult(ctx context.Context, run *activeRun) (*protocol.RunResult, error) {
	s := call.session
	defer func() { run.IsAwaited, run.capture = false, nil }()
	if call.NoWait && run.HasStarted {
		return &protocol.RunResult{Accepted: true, Seq: run.seq, Outcome: protocol.OutcomeStarted}, nil
	}
	decision, err := s.shell.awaitPrompt(ctx, call.deadline, func(o *readiness.Observation) readiness.Decision {
		if call.NoWait && run.HasStarted {
			return readiness.Decision{Verdict: readiness.Proceed}
		}
		return readiness.DecideRunFinished(o, &run.Run, call.UntilInput)
	})
	if err == nil && run.Outcome != "" {
		err = call.awaitPromptAfter(ctx, run)
	}
	if err != nil {
		return nil, err
	}
	return call.buildResult(run, decision)
}

// awaitPromptAfter lets the shell report its directory, and returns it to its prompt after an incomplete command.
func (call *runCall) awaitPromptAfter(ctx context.Context, run *activeRun) error {
	s := call.session
	deadline, decide := computeDeadline(readiness.PromptTimeout), readiness.DecideRunReport
	if run.Outcome == protocol.OutcomeIncomplete {
		decide = readiness.DecidePrompt
		decision, err := s.input.acquireWhen(ctx, deadline, decide)
		if decision.Verdict == readiness.Proceed {
			if s.shell.Phase == shell.PhaseContinuation {
				err = s.shell.cancelLine()
			}
			s.input.semaphore.release()
		}
		if err != nil {
			return err
		}
	}
	if s.input.last.Seq == run.seq { // a read that follows lets a slow prompt be drawn
		s.input.recordInput(run.seq, readiness.InputLine)
	}
	_, err := s.shell.awaitPrompt(ctx, deadline, decide)
	return err
}

func (call *runCall) buildResult(run *activeRun, decision readiness.Decision) (*protocol.RunResult, error) {
	s := call.session
	completion := &protocol.RunCompletion{Marker: run.marker, ExitCode: run.ExitCode}
	result := &protocol.RunResult{Accepted: true, Seq: run.seq, Outcome: run.Outcome, RunCompletion: completion}
	run.collectOutput()
	completion.Screen = run.alternateScreen
	// fish reports its last command without a directory, and then exits.
	hasShellExited := s.hasEnded && (run.Outcome == "" || s.shell.Phase == shell.PhasePrompting && !s.shell.HasReportedCwd)
	switch {
	case run.Outcome == protocol.OutcomeIncomplete:
		return nil, call.newIncompleteError(run)
	case call.NoWait && run.HasStarted:
		result.Outcome, result.RunCompletion = protocol.OutcomeStarted, nil
	case hasShellExited:
		result.Outcome, completion.ExitCode, completion.ExitSignal = protocol.OutcomeSessionExited, s.manifest.ExitCode, s.manifest.ExitSignal
	case run.Outcome != "":
		completion.Completed = run.Outcome != protocol.OutcomeShellExited
	case decision.Verdict == readiness.Proceed:
		result.Outcome, completion.Screen, completion.Foreground = protocol.OutcomeAwaitingInput, getScreenText(s.state.Term), s.getForegroundName()
	default:
		result.Outcome, completion.Screen, completion.Foreground = protocol.OutcomeTimedOut, getScreenText(s.state.Term), s.getForegroundName()
		completion.TimedOut = true
	}
	completion.Output, completion.OutputTruncated = run.output, run.isTruncated || run.IsOutputRedirected
	completion.Cwd, completion.DurationMs = s.shell.Cwd, time.Since(call.startTime).Milliseconds()
	return result, nil
}

func (call *runCall) newIncompleteError(run *activeRun) error {
	details := protocol.ErrorDetails{SessionID: call.session.Dir.ID, Outcome: string(protocol.OutcomeIncomplete)}
	hint := "Close the quote, bracket, block or heredoc, and run it again."
	if run != nil && run.HasStarted && strings.Contains(run.Text, "\n") {
		details.Output, hint = run.output, hint+" Omit the complete commands on the lines before it: they have run."
	}
	return protocol.NewError(protocol.CodeInvalidInput, "the command is incomplete").WithHint("%s", hint).WithDetails(details)
}

func (call *runCall) newBusyError() error {
	details := call.session.buildErrorDetails()
	const format = "%s held the terminal for %v, so the command was not sent"
	err := protocol.NewError(protocol.CodeSessionBusy, format, cmp.Or(details.Foreground, "a job"), call.Timeout).WithDetails(details)
	switch {
	case call.session.state.Term.GetModes().AltScreen:
		return err.WithHint("Quit the full-screen program first, with `send-keys`. For a shell inside tmux or screen, use `ask`.")
	case call.Wrap:
		return err
	}
	return err.WithHint("%s If it is a shell behind ssh or docker, add --wrap.", err.Hint)
}

func (call *runCall) newNotAShellError() error {
	details := call.session.buildErrorDetails()
	const format = "%s is in the foreground, and is not a shell at its prompt"
	err := protocol.NewError(protocol.CodeNotAShell, format, details.Foreground).WithDetails(details)
	if call.session.shell.StartupArgs != nil {
		return err.WithHint("The shell's startup file runs it. Use `ask`, or create the session without that file, as in `create -- bash --norc`.")
	}
	return err
}

func (call *runCall) newRefusalError(refusal shell.Refusal) error {
	var cause, hint string
	switch refusal {
	case shell.RefusalShellLost:
		cause, hint = "the shell of the previous command has exited", "Start it again, or continue in the outer shell with `wait --prompt`."
	case shell.RefusalLocalShell:
		cause, hint = "--wrap was given, but the local shell is at its prompt", "Check on the screen why ssh or docker exited, or omit --wrap."
	case shell.RefusalFailedHop:
		cause, hint = "--wrap was given, but the previous command failed, and may have been a connection to another shell",
			"Check the screen. If the shell at the prompt is the intended one, run the command again."
	default:
		cause, hint = "the shell cannot read the hook files, which belong to another user", "Start sh in it, or use `ask`."
	}
	return protocol.NewError(protocol.CodeNotAShell, "%s, so the command was not run", cause).
		WithHint("%s", hint).WithDetails(call.session.buildErrorDetails())
}
