package readiness

import (
	"strings"
	"time"
	"unicode/utf8"

	"agent-tty/record/prompt"
	"agent-tty/session/shell"
)

// DecideSettled proceeds once the program has reacted to the latest input.
func DecideSettled(o *Observation) Decision {
	switch {
	case o.HasEnded:
		return proceed(SessionEnded)
	case o.Input.HasSettled || o.SinceInput >= SettleTimeout:
		return proceed(TimeLimit)
	case o.IsAtPrompt():
		return proceed(HookedPrompt)
	}
	activity := o.GetActivity()
	hasDrawn := o.SinceOutput < o.SinceInput && !o.HasOpenUpdate && o.GetSilence() >= SettleSilence
	isEscapeResolved := o.Input.Kind != InputEscape || o.SinceInput >= EscapeGap+SettleSilence
	switch {
	case activity.Blocked:
		return proceed(BlockedOnInput)
	case activity.MayBeIdle() && hasDrawn && isEscapeResolved:
		return proceed(Silence)
	}
	return waitFor(min(o.GetPollInterval(), SettleTimeout-o.SinceInput))
}

// inputTimeouts bounds the wait before more input.
type inputTimeouts struct{ busy, sleeping, setupSilence time.Duration }

func (o *Observation) selectInputTimeouts() inputTimeouts {
	switch {
	case o.Input.Kind == InputNone && o.Shell.StartupArgs != nil:
		return inputTimeouts{StartupBusyTimeout, StartupBusyTimeout, TerminalSetupSilence}
	case o.Input.Kind == InputNone:
		return inputTimeouts{StartupBusyTimeout, StartupSleepTimeout, TerminalSetupSilence}
	case o.Input.Kind == InputLine:
		return inputTimeouts{AfterLineBusyTimeout, AfterLineSleepTimeout, TerminalSetupSilence}
	}
	return inputTimeouts{AfterKeyBusyTimeout, AfterKeySleepTimeout, 0}
}

// DecideInput proceeds once the program has consumed the last input, and any program
// which that started has set up the terminal. It never fails: keys may be typed ahead.
func DecideInput(o *Observation) Decision {
	// floodEventCount is the number of output events after which a program may be waiting for Ctrl+C.
	const floodEventCount = 100
	timeouts := o.selectInputTimeouts()
	isMidLine := timeouts.setupSilence == 0
	switch {
	case o.HasEnded:
		return proceed(SessionEnded)
	case isMidLine && (o.Shell.Phase == shell.PhaseAtPrompt || !o.Input.WasRaw && o.GetMode().Canonical):
		return proceed(ReadsInput)
	case o.SinceInput >= timeouts.busy:
		return proceed(TimeLimit)
	case o.IsAtPrompt():
		return proceed(HookedPrompt)
	}
	activity, silence := o.GetActivity(), o.GetSilence()
	switch {
	case activity.Blocked:
		return proceed(BlockedOnInput)
	case activity.IsIdle() && !isMidLine && o.IdleDuration < TypeAheadCheckDuration && o.GetMode().Echo:
		return waitFor(TypeAheadCheckDuration)
	case activity.Busy:
		if o.SinceInput >= SettleTimeout && o.DrawnSeq-o.Input.Seq > floodEventCount {
			return proceed(TimeLimit)
		}
	case activity.Reading && (silence >= timeouts.setupSilence || o.SinceInput >= TerminalSetupTimeout):
		return proceed(ReadsInput)
	case !activity.Reading && min(2*silence, o.SinceInput) >= timeouts.sleeping, o.SinceInput >= 2*timeouts.sleeping:
		return proceed(TimeLimit)
	}
	return o.poll()
}

// IsStarting reports whether the session's program is new, and has neither read the terminal nor set it up.
func (o *Observation) IsStarting() bool {
	if o.HasEnded || o.Input.Kind != InputNone || o.SinceInput >= SlowStartTimeout {
		return false
	}
	activity, mode := o.GetActivity(), o.GetMode()
	// Where reads are not visible, only a script is expected to start another program.
	mayRead := activity.Reading || activity.WaitStateUnknown && !o.Shell.IsScriptSession
	return !mayRead && mode.Canonical && mode.Echo
}

// DecideText is DecideInput for text, which a starting program would echo twice or discard.
func DecideText(o *Observation) Decision {
	if o.IsStarting() {
		return o.poll()
	}
	return DecideInput(o)
}

// DecideTerminalSetup proceeds unless a program has begun to draw its interface and has yet to set up
// the terminal, as Ink does. The driver would echo a key into that interface, and change Enter to a newline.
func DecideTerminalSetup(o *Observation) Decision {
	if o.HasEnded {
		return proceed(SessionEnded)
	}
	isFirstInput := o.Input.Kind == InputNone || o.Input.Kind == InputLine
	hasInterface := !o.Terminal.GetCursor().Visible || o.Terminal.GetModes().AltScreen
	if isFirstInput && hasInterface && o.GetMode().Canonical && o.GetMode().Echo && !o.GetActivity().Reading {
		return o.poll()
	}
	return proceed(ReadsInput)
}

// DecideInputProcessed proceeds once the program has done the work that the latest input caused, or has had time to.
func DecideInputProcessed(o *Observation) Decision {
	switch {
	case o.HasEnded:
		return proceed(SessionEnded)
	case o.Input.Kind == InputNone || o.SinceInput >= AfterLineBusyTimeout:
		return proceed(TimeLimit)
	case o.IsAtPrompt():
		return proceed(HookedPrompt)
	case o.GetActivity().Busy, o.HasPendingInput() && o.SinceInput < AfterKeySleepTimeout:
		return o.poll()
	}
	return proceed(ReadsInput)
}

// DecideFirstOutput proceeds once a new program has printed or reads, so that idleness can start to count.
func DecideFirstOutput(o *Observation) Decision {
	switch {
	case o.HasEnded:
		return proceed(SessionEnded)
	case o.DrawnSeq >= 0 || o.Input.Kind != InputNone || o.SinceInput >= SlowStartTimeout:
		return proceed(TimeLimit)
	case o.GetActivity().IsIdle():
		return proceed(ReadsInput)
	}
	return o.poll()
}

// DecideInputConsumed proceeds once the program has read all input, and has processed it or had time to.
func DecideInputConsumed(o *Observation) Decision {
	if o.HasEnded {
		return proceed(SessionEnded)
	}
	if !o.HasPendingInput() && (o.SinceInput > SettleTimeout || !o.GetActivity().Busy) {
		return proceed(ReadsInput)
	}
	return o.poll()
}

// SelectGap returns the pause that must separate the latest input from the next.
// With isGapForced, Enter after text gets its gap whatever the program's modes.
func SelectGap(o *Observation, isEnter, isGapForced bool) time.Duration {
	isEnterAfterText := isEnter && o.Input.Kind == InputText
	// Programs that detect pastes by timing also enable bracketed paste.
	mayDetectPaste := isEnterAfterText && o.Terminal.GetModes().BracketedPaste
	switch {
	case o.HasEnded:
		return 0
	case isEnterAfterText && isGapForced:
		return EnterGap
	case o.Input.Kind != InputEscape && !mayDetectPaste:
		return 0
	case o.Shell.Phase.IsReading() || o.GetMode().Canonical || o.IsUnhookedShellInForeground():
		return 0
	case !isEnterAfterText:
		return EscapeGap
	case o.isAtLineEditor():
		return 0
	}
	return EnterGap
}

// isAtLineEditor reports whether the previous line at the same prompt turned bracketed paste
// off, as no composer does. A lone mark such as ">" is the prompt of too many programs to tell.
func (o *Observation) isAtLineEditor() bool {
	isDistinctive := utf8.RuneCountInString(strings.ReplaceAll(o.Echoes.Prompt, " ", "")) > 2
	return o.Input.HasLeftEditor && isDistinctive && prompt.IsSame(o.Echoes.Prompt, o.Input.EditorPrompt)
}

// DecideReading proceeds while the program has consumed all input and would wake for more.
func DecideReading(o *Observation) Decision {
	if o.GetActivity().Reading {
		return proceed(ReadsInput)
	}
	return o.poll()
}
