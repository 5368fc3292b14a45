package session

import (
	"fmt"
	"time"

	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

// This file holds what a wait reads of the session's input queue, shell and foreground process.

// selectBaseline sets baseline and floor.
func (w *pendingWait) selectBaseline() {
	w.baseline, w.floor = anySeq, anySeq
	lastLine := w.state.FindLastSubmitted()
	if w.AfterSeq != nil {
		w.baseline = *w.AfterSeq
	} else if lastLine.IsBaseline {
		w.baseline = lastLine.Seq
	}
	if w.baseline != anySeq && (w.state.FindInputAt(w.baseline).Submitted || lastLine.Seq > w.baseline) {
		w.floor = w.baseline
	}
}

func (w *pendingWait) updateSearcher() {
	w.searcher.state, w.searcher.echoStart = w.state, w.session.shell.getEchoStart()
}

// pollShellEcho detects when the shell has finished echoing a submitted line, which no event signals.
func (w *pendingWait) pollShellEcho(now time.Time) {
	if len(w.compiled.locator.Queries)+len(w.failOn) > 0 && w.session.shell.getEchoStart().IsSet {
		w.decide(now, readiness.DecidePrompt)
	}
}

// decide applies a readiness decision, and schedules the recheck that it asks for.
func (w *pendingWait) decide(now time.Time, decide decider) readiness.Decision {
	decision := w.session.decide(now, decide)
	w.scheduleRecheck(decision.RetryAfter)
	return decision
}

// getCompletedRunOutput returns the whole output of the latest awaited run, if that is not older than the floor.
func (w *pendingWait) getCompletedRunOutput() (output string, exists bool) {
	if w.floor == anySeq {
		return "", false
	}
	run := w.session.shell.lastAwaitedRun
	if w.session.log == nil {
		run = replayLastAwaitedRun(w.session.Log(), w.state, w.floor)
	}
	if run == nil || run.seq < w.floor || run.isTruncated {
		return "", false
	}
	return run.output, true
}

// replayLastAwaitedRun captures a run's output again from the log of an ended session, or returns nil.
func replayLastAwaitedRun(log record.Log, state *record.State, floor int64) *activeRun {
	const defaultMaxOutputBytes = 64 << 10
	var run *activeRun
	for _, input := range state.Inputs {
		if input.Seq >= floor && input.Submitted && !input.IsBaseline {
			run = &activeRun{seq: input.Seq}
		}
	}
	if run == nil {
		return nil
	}
	for event, err := range log.ReadEvents(run.seq, state.Seq) {
		switch {
		case err != nil:
			return nil
		case event.Type == record.RunStart && run.capture == nil:
			cols, rows := state.Term.GetSize()
			run.capture = screen.NewCapture(cols, rows, defaultMaxOutputBytes)
		case event.Type == record.Output && run.capture != nil:
			_, _ = run.capture.Write(event.Data)
		case event.Type == record.RunComplete:
			run.collectOutput()
			return run
		}
	}
	return nil
}

func (w *pendingWait) hasEnded() bool { return w.session.hasEnded }

func (w *pendingWait) getLatestInputSeq() int64 { return w.session.input.last.Seq }

func (w *pendingWait) getLatestOutputTime() time.Time { return w.session.output.lastTime }

func (w *pendingWait) getForegroundName() string { return w.session.getForegroundName() }

// isSettled reports whether the program has processed the latest input.
func (w *pendingWait) isSettled() bool {
	if w.NoSettle {
		return true
	}
	if w.cachedSettled == nil {
		w.cachedSettled = new(w.decide(w.evaluatedAt, w.session.decideSettled).Verdict == readiness.Proceed)
	}
	return *w.cachedSettled
}

// hasBeenQuiet reports whether durationMs have passed since both lastChange and the start of the wait,
// which is deferred until a new program has printed or reads.
func (w *pendingWait) hasBeenQuiet(durationMs int, lastChange, now time.Time) bool {
	if w.decide(now, readiness.DecideFirstOutput).Verdict == readiness.Wait {
		w.startedAt = now
		return false
	}
	remaining := time.Duration(durationMs)*time.Millisecond - min(now.Sub(w.startedAt), now.Sub(lastChange))
	w.scheduleRecheck(remaining)
	return w.hasEnded() || remaining <= 0
}

func (w *pendingWait) isAtPrompt(now time.Time) bool {
	evidence := w.decide(now, readiness.DecidePrompt).Evidence
	w.needsShellHooks = evidence == readiness.UnhookedPrompt
	return evidence == readiness.HookedPrompt && w.session.shell.Phase == shell.PhaseAtPrompt
}

func (w *pendingWait) isReadingInput(now time.Time) bool {
	return w.decide(now, readiness.DecideReading).Verdict == readiness.Proceed
}

// getExitStatus returns the status of the program if it has ended, and otherwise of the command before the prompt.
// The status is nil for a program that a signal ended.
func (w *pendingWait) getExitStatus(now time.Time) (status *int, isFinal bool) {
	s := w.session
	switch {
	case w.hasEnded():
		return s.manifest.ExitCode, true
	case s.shell.Phase != shell.PhaseUnknown && w.isAtPrompt(now):
		return s.shell.LastStatus, s.shell.LastStatus != nil
	}
	return nil, false
}

// hasBaselineCommandFailed reports whether the command that the baseline started or answered has ended with a non-zero status.
func (w *pendingWait) hasBaselineCommandFailed(now time.Time) bool {
	s := w.session
	if w.floor == anySeq || w.hasEnded() {
		return false
	}
	hasFailed := s.shell.LastStatus != nil && *s.shell.LastStatus != 0
	return hasFailed && s.shell.finishSeq > w.baseline && w.state.FindLastSubmitted().Seq <= w.baseline && w.isAtPrompt(now)
}

// describeProcess is the actual value for the conditions on a process.
func (w *pendingWait) describeProcess() string {
	status, _ := w.getExitStatus(w.evaluatedAt)
	signal := w.session.manifest.ExitSignal
	switch {
	case status != nil:
		return fmt.Sprint("exit status ", *status)
	case signal != nil:
		return "terminated by " + *signal
	case w.hasEnded():
		return "a session that has ended without an exit status"
	}
	return w.getForegroundName() + " is running"
}
