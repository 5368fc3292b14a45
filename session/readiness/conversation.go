package readiness

import (
	"strings"
	"time"

	"agent-tty/record/prompt"
	"agent-tty/session/shell"
)

// DecideLine proceeds when a line for any program has a reader. With mayAwaitPrompt, a
// program that may be starting behind a relay also gets time to draw its prompt.
func DecideLine(o *Observation, mayAwaitPrompt bool) Decision {
	if o.HasEnded {
		return fail(SessionEnded)
	}
	if !o.IsAtPrompt() {
		activity := o.GetActivity()
		isRecent := o.SinceInput < ReaderTimeout && (activity.Busy || o.GetSilence() < SlowStartTimeout)
		// The wait is bounded, because a program that polls for input is never seen in a read.
		hasNoReader := !activity.Reading && !activity.WaitStateUnknown
		if isRecent && (hasNoReader || mayAwaitPrompt && !activity.Blocked && o.isPromptExpected()) {
			return o.poll()
		}
	}
	return DecideText(o)
}

// DecideComposerLine is DecideLine for a prompt to an agent CLI. A shell would run that as a command,
// so it fails at one, and is never typed ahead of a job that may leave it to one.
func DecideComposerLine(o *Observation, mayAwaitPrompt bool) Decision {
	decision := DecideLine(o, mayAwaitPrompt)
	switch {
	case decision.Verdict != Proceed:
		return decision
	case o.Shell.Phase.IsBetweenCommands(), o.IsUnhookedShellInForeground() && !o.GetForeground().IsScript:
		return fail(HookedPrompt)
	case o.GetMode().Canonical && !o.GetActivity().Reading:
		return o.poll()
	}
	return decision
}

// isPromptExpected reports whether the terminal looks as it does while a program starts behind a relay.
func (o *Observation) isPromptExpected() bool {
	line, _ := o.Terminal.GetCursorLine()
	isStarting := o.Input.Kind == InputNone || o.Input.Kind == InputLine && o.Echoes.Prompt != ""
	isSetUp := len(line.Text) > 0 || o.Terminal.GetModes().AltScreen || !o.Terminal.GetCursor().Visible
	mayBeRelay := !o.GetMode().Canonical || o.GetActivity().WaitStateUnknown && o.GetMode().Echo
	return isStarting && !isSetUp && o.Shell.Phase != shell.PhaseAtPrompt && mayBeRelay
}

// DecideCommandOrLine is DecidePrompt if a shell holds the terminal, and otherwise DecideLine. A startup
// file's question is no reader for a command, and neither is a silent job that `run` started, such as `cat >file`.
func DecideCommandOrLine(o *Observation, mayAwaitPrompt bool) Decision {
	decision := DecidePrompt(o)
	if decision.Verdict != Wait {
		return decision
	}
	state := o.Shell
	isSilentJob := state.Run != nil && !state.Run.AcceptsLines && o.GetMode().Canonical &&
		(!state.Run.HasStarted || o.Terminal.GetCursorPosition() == state.OutputStart)
	if o.IsDeferred || isSilentJob || state.Phase.IsBetweenCommands() || o.IsUnhookedShellInForeground() && !o.GetForeground().IsScript {
		return o.poll()
	}
	if state.StartupArgs != nil && !o.isShellReplaced() {
		return o.poll()
	}
	decision = DecideLine(o, mayAwaitPrompt)
	if decision.Verdict == Proceed {
		decision.Evidence = ReadsInput
	}
	return decision
}

// Question is a submitted line whose reply is awaited.
type Question struct {
	Seq int64
	// IdleTime of silence ends the reply of a program that reads, or of any program if IsIdleStrict.
	IdleTime     time.Duration
	IsIdleStrict bool
	// HasNextLine is set if the same call has more to send, which a silent program may be waiting for.
	HasNextLine bool
	HasReply    func() bool
}

// DecideReply proceeds when the reply to the question has ended. Only Silence leaves that in doubt.
func DecideReply(o *Observation, question Question) Decision {
	if o.HasEnded {
		return proceed(SessionEnded)
	}
	activity, remaining := o.GetActivity(), question.IdleTime-o.GetSilence()
	switch {
	case o.IsAtPrompt() && activity.Reading:
		return proceed(HookedPrompt)
	case activity.Blocked:
		return proceed(BlockedOnInput)
	case activity.IsIdle() && !question.IsIdleStrict && o.isPromptRepeated(question):
		return proceed(DrawnPrompt)
	case remaining > 0:
		return waitFor(min(remaining, o.GetPollInterval()))
	case question.IsIdleStrict, question.HasNextLine && o.GetSilence() >= SlowStartTimeout:
		return proceed(Silence)
	case !activity.MayBeIdle() || o.HasPendingInput():
	case o.isLineEditorPromptDrawn():
		return proceed(DrawnPrompt)
	case o.mayBeAtPrompt():
		return proceed(Silence)
	}
	return o.poll()
}

// mayBeAtPrompt is false while the prompt is gone: a relay, or a REPL with an event loop, reads while it works.
func (o *Observation) mayBeAtPrompt() bool {
	line, _ := o.Terminal.GetCursorLine()
	isReadVisible := !o.GetActivity().WaitStateUnknown
	hasPrompt := o.isPromptDrawn() || len(line.Text) > 0 && prompt.IsSame(string(line.Text), o.Echoes.Prompt)
	switch {
	case o.Echoes.Prompt == "" && !o.Terminal.GetModes().AltScreen:
		return true
	case !o.Terminal.GetModes().AltScreen:
		if !isReadVisible && o.Shell.Phase != shell.PhaseUnknown && o.Shell.IsImageHooked(o.GetForeground().Image) {
			return true // a shell that sleeps without a child is in a builtin such as read
		}
		return hasPrompt || len(line.Text) > 0 && o.GetActivity().Reading && !o.isRelayed()
	case isReadVisible:
		return true
	}
	return hasPrompt || !o.Terminal.GetCursor().Visible
}

// mayBeComposer is true of a program that may draw its prompt while it works. Unlike a line editor, it keeps bracketed paste on.
func (o *Observation) mayBeComposer() bool {
	modes := o.Terminal.GetModes()
	return modes.AltScreen || modes.BracketedPaste && !o.Input.HasLeftEditor
}

func (o *Observation) isLineEditorPromptDrawn() bool {
	text := o.getTextBeforeCursor()
	return !o.mayBeComposer() && o.isPromptDrawn() && prompt.IsCommandPrompt(text) && strings.HasSuffix(text, " ")
}

// isPromptRepeated reports whether the reply was followed by the prompt at which the question was submitted.
func (o *Observation) isPromptRepeated(question Question) bool {
	if o.Echoes.Prompt == "" || o.mayBeComposer() {
		return false
	}
	line, _ := o.Terminal.GetCursorLine()
	isNewLastLine := line.Number == o.Terminal.GetLastLineNumber() && line.Seq > question.Seq
	return isNewLastLine && prompt.IsSame(string(line.Text), o.Echoes.Prompt) && (o.Input.HasLeftEditor || question.HasReply())
}

// DecideSecret proceeds when a program has turned echo off to ask a question, and is not a shell at its prompt.
func DecideSecret(o *Observation) Decision {
	if o.HasEnded {
		return fail(SessionEnded)
	}
	mode := o.GetMode()
	switch {
	case DecideInput(o).Verdict == Wait || mode.Echo:
	case mode.Canonical:
		return proceed(ReadsInput)
	case o.IsDeferred || o.Shell.Phase.IsBetweenCommands() || o.isUnhookedShellAtPrompt():
	case o.isAskingInRawMode():
		return proceed(ReadsInput)
	}
	return o.poll()
}

// isAskingInRawMode goes by the screen, because echo is always off behind a relay and in a line editor.
func (o *Observation) isAskingInRawMode() bool {
	line, _ := o.Terminal.GetCursorLine()
	modes, text := o.Terminal.GetModes(), o.getTextBeforeCursor()
	isSamePrompt := o.Echoes.Prompt != "" && prompt.IsSame(strings.TrimRight(text, " "), o.Echoes.Prompt)
	if isSamePrompt && o.Input.Kind == InputLine && (modes.BracketedPaste || !prompt.IsQuestion(text)) {
		return false // the REPL that was given the last line is back
	}
	if !o.isRelayed() && !modes.AltScreen {
		return o.GetActivity().Reading
	}
	if o.Input.Kind == InputLine && o.DrawnSeq <= o.Input.Seq || o.Echoes.FindOffset(line) >= 0 {
		return false
	}
	if prompt.IsQuestion(text) {
		return true
	}
	if prompt.IsCommandPrompt(text) && o.Terminal.GetCursor().Visible {
		return o.GetActivity().Blocked
	}
	isDialog := !o.Terminal.GetCursor().Visible || modes.AltScreen && len(line.Text) > 0
	return o.GetSilence() >= QuestionSilence && (isDialog || prompt.IsPrompt(text) && !modes.BracketedPaste)
}

// DecideLineRead proceeds once a submitted line has been read and, if a shell read it, has started.
func DecideLineRead(o *Observation) Decision {
	if o.HasEnded {
		return proceed(SessionEnded)
	}
	isShellStarting := o.Shell.Current.Method.UsesKey() && o.Shell.Phase.IsBetweenCommands() && !o.IsAtPrompt()
	if o.HasPendingInput() || isShellStarting {
		return o.poll()
	}
	return proceed(ReadsInput)
}
