package readiness

import (
	"slices"

	"agent-tty/record/prompt"
	"agent-tty/session/shell"
)

func (o *Observation) isHookedShellInForeground() bool {
	return o.Shell.Current.Method == shell.MethodInline || o.Shell.IsImageHooked(o.GetForeground().Image)
}

// IsUnhookedShellInForeground reports whether the foreground program is an interactive shell that has no hooks.
func (o *Observation) IsUnhookedShellInForeground() bool {
	process := o.GetForeground()
	return shell.DetectDialect(process.Args) != "" && !o.Shell.IsImageHooked(process.Image)
}

// isUnhookedShellAtPrompt also requires the terminal to be set up as that shell's prompt sets it up.
func (o *Observation) isUnhookedShellAtPrompt() bool {
	process := o.GetForeground()
	dialect := shell.DetectDialect(process.Args)
	if !o.IsUnhookedShellInForeground() || process.IsScript && dialect != shell.PowerShell {
		return false
	}
	// A startup file may ask a question before the hooks load; only a line editor enables bracketed paste.
	if slices.Equal(process.Args, o.Shell.StartupArgs) && !o.Terminal.GetModes().BracketedPaste {
		return false
	}
	mode := o.GetMode()
	return !mode.Canonical && !mode.Echo || dialect == shell.POSIX || slices.Contains(process.Args, "--noediting")
}

// NeedsPromptConfirmation reports whether the markers leave it open if the shell is reading.
func (o *Observation) NeedsPromptConfirmation() bool {
	state := o.Shell
	mayFinishUnmarked := state.Phase == shell.PhaseSubmitted && state.Run == nil && state.Current.HasUnmarkedPrompt
	return state.Phase == shell.PhasePrompting || state.Phase.IsReading() && state.HasUnacknowledgedInput || mayFinishUnmarked
}

// IsPromptConfirmed reports whether the shell has consumed all input, and we all output,
// so that its hooks have nothing more to report. Its background jobs may be busy.
func (o *Observation) IsPromptConfirmed() bool {
	if o.IsDeferred || !o.NeedsPromptConfirmation() || !o.isShellReading() || !o.isHookedShellInForeground() {
		return false
	}
	switch o.Shell.Phase {
	case shell.PhasePrompting:
		if current := o.Shell.Current; current.Method == shell.MethodInline { // a relay reads while the prompt is in transit
			return o.GetSilence() >= QuestionSilence || current.HasUnmarkedPrompt && o.isPromptDrawn()
		}
		return !o.Shell.Current.Method.UsesKey() || !o.GetMode().Canonical
	case shell.PhaseSubmitted:
		return o.GetSilence() >= PromptSilence && o.isPromptDrawn() && prompt.MayBeCommandPrompt(o.getTextBeforeCursor())
	}
	return true
}

func (o *Observation) isShellReading() bool {
	activity := o.GetActivity()
	if activity.WaitStateUnknown && activity.Busy && o.GetSilence() >= SettleTimeout {
		return !o.HasPendingInput() && !o.GetMode().Canonical
	}
	return activity.Reading
}

// isShellAwaitingLine is true at a prompt, and at a continuation prompt.
func (o *Observation) isShellAwaitingLine() bool {
	return o.Shell.Phase.IsReading() && !o.Shell.HasUnacknowledgedInput || o.IsPromptConfirmed()
}

// IsAtPrompt reports whether a shell with hooks waits for a new command.
func (o *Observation) IsAtPrompt() bool {
	return o.Shell.Phase != shell.PhaseContinuation && o.isShellAwaitingLine()
}

// DecidePrompt proceeds when a shell waits for a line, with HookedPrompt or UnhookedPrompt.
func DecidePrompt(o *Observation) Decision {
	phase, silence := o.Shell.Phase, o.GetSilence()
	switch {
	case o.HasEnded:
		return fail(SessionEnded)
	case phase == shell.PhasePrompting && silence < PromptMarkerTimeout:
		return waitFor(PromptMarkerTimeout)
	case o.isShellAwaitingLine():
		return proceed(HookedPrompt)
	case phase.IsBetweenCommands():
		if o.GetActivity().Reading && o.isUnhookedShellAtPrompt() {
			return proceed(UnhookedPrompt)
		}
		return o.poll()
	case silence >= NewShellSilence && !o.IsDeferred && o.isUnhookedShellAtPrompt():
		if o.GetActivity().Reading {
			return proceed(UnhookedPrompt)
		}
	}
	// A new shell draws its prompt and goes silent, so a busy command costs few inspections.
	return waitFor(min(max(silence/2, NewShellSilence), NewShellMaxInterval))
}

// DecideRun proceeds when a command can be delivered, with the evidence of DecidePrompt or, if
// isWrapped, RelayedPrompt. It waits while a job holds the terminal, and fails if no shell will return.
func DecideRun(o *Observation, isWrapped bool) Decision {
	decision := DecidePrompt(o)
	if decision.Verdict != Wait || o.Shell.Phase == shell.PhasePrompting || o.Shell.IsFiltering() {
		return decision
	}
	next := o.poll()
	switch {
	case o.IsDeferred:
	case isWrapped:
		next = decideRelayedPrompt(o)
	case o.Shell.IsShellSession && o.GetSilence() < SettleTimeout:
		next = waitFor(SettleTimeout - o.GetSilence())
	case o.Shell.IsShellSession:
		next = waitFor(NewShellMaxInterval)
		if o.isShellReplaced() {
			next = fail(NotAShell)
		}
	case DecideInput(o).Verdict == Wait, o.Shell.IsScriptSession && o.IsStarting(), o.IsUnhookedShellInForeground():
	default:
		next = fail(NotAShell)
	}
	next.RetryAfter = SelectSooner(next.RetryAfter, decision.RetryAfter)
	return next
}

// isShellReplaced reports whether the session's shell has given way for good to an
// interactive program: by exec, or because its startup file runs a full-screen one.
func (o *Observation) isShellReplaced() bool {
	process, activity := o.GetForeground(), o.GetActivity()
	if !activity.Reading || shell.DetectDialect(process.Args) != "" || shell.IsScriptInterpreter(process.Args) {
		return false
	}
	isRemoteShell := o.Shell.Current.Method == shell.MethodInline
	return process.IsLeader && !isRemoteShell || o.Shell.StartupArgs != nil && o.Terminal.GetModes().AltScreen
}

// decideRelayedPrompt proceeds only on evidence of a shell, so that no other reader is sent the probe.
func decideRelayedPrompt(o *Observation) Decision {
	activity, mode := o.GetActivity(), o.GetMode()
	if o.Terminal.GetModes().AltScreen || mode.IsPasswordMode() || !activity.MayBeIdle() || o.GetSilence() < PromptSilence {
		return o.poll()
	}
	text := o.getTextBeforeCursor()
	hasPrompt := o.isTypingAtPrompt() || o.isPromptDrawn() && prompt.MayBeCommandPrompt(text)
	// A relay also waits for its peer, so a program that is blocked on the terminal alone is the reader itself.
	isLocalReader := activity.Blocked && o.GetForeground().IsScript
	// A shell that reads from a pipe draws no prompt.
	isPipe := mode.Canonical && text == "" && !activity.Blocked && (activity.Reading || !o.Shell.IsShellSession)
	switch {
	case isLocalReader && hasPrompt:
		return fail(NotAShell)
	case hasPrompt, isPipe && o.Shell.Current.Method != shell.MethodInline:
		return proceed(RelayedPrompt)
	}
	return o.poll()
}

// DecideProbe proceeds when a shell has answered the probe, and fails when another program has.
func DecideProbe(o *Observation) Decision {
	switch {
	case o.HasEnded:
		return fail(SessionEnded)
	case !o.Shell.IsProbePending():
		return proceed(HookedPrompt)
	case !o.Shell.IsFiltering(), o.Shell.HasWithheldLine() && o.GetSilence() >= ProbeSilence:
		return fail(NotAShell)
	}
	return waitFor(max(ProbeSilence-o.GetSilence(), MaxPollInterval))
}

// DecideLoadKey proceeds once the run has started or finished, and fails if the line editor has ignored the key.
func DecideLoadKey(o *Observation, run *shell.Run) Decision {
	if o.HasEnded || o.Shell.Run != run || run.HasStarted {
		return proceed(HookedPrompt)
	}
	if silence := o.GetSilence(); !run.IsLoaded && silence >= LoadKeySilence {
		activity := o.GetActivity()
		if activity.IsIdle() && (!activity.WaitStateUnknown || silence > LoadKeyUnknownSilence) {
			return fail(ReadsInput)
		}
	}
	return waitFor(max(LoadKeySilence, o.GetPollInterval()))
}

// DecideAwaitingInput proceeds when a running command cannot continue without input, as at a pager or a question.
func DecideAwaitingInput(o *Observation) Decision {
	if o.GetSilence() < PromptSilence {
		return waitFor(PromptSilence - o.GetSilence())
	}
	activity := o.GetActivity()
	switch {
	case !activity.IsIdle() || o.IsUnhookedShellInForeground() && !o.GetForeground().IsScript:
	case activity.Blocked:
		return proceed(BlockedOnInput)
	case o.GetSilence() < QuestionSilence:
	case o.Terminal.GetModes().AltScreen, o.isPromptDrawn(), !o.GetMode().Canonical && !o.isRelayed():
		return proceed(ReadsInput)
	}
	return o.poll()
}

// DecideHooksLoaded proceeds once the shell that was sent the hooks is back at its prompt, which ends the filtering.
func DecideHooksLoaded(o *Observation) Decision {
	if !o.Shell.IsFiltering() {
		return proceed(HookedPrompt)
	}
	return DecidePrompt(o)
}

// DecideRunStarted proceeds once a typed wrapper has started or finished its run, and fails if nothing responds to it.
func DecideRunStarted(o *Observation, run *shell.Run) Decision {
	switch {
	case o.HasEnded || o.Shell.Run != run || run.HasStarted:
		return proceed(HookedPrompt)
	case o.GetSilence() >= HiddenLineTimeout:
		return fail(Silence)
	}
	return waitFor(HiddenLineTimeout - o.GetSilence())
}

// DecideRunFinished proceeds once the run has finished, or has brought an UnhookedPrompt.
// With untilInput, it also does when the run waits for input.
func DecideRunFinished(o *Observation, run *shell.Run, untilInput bool) Decision {
	if o.Shell.Run != run {
		return proceed(HookedPrompt)
	}
	decision := DecidePrompt(o)
	if decision.Verdict != Wait || !untilInput || !run.HasStarted {
		return decision
	}
	input := DecideAwaitingInput(o)
	input.RetryAfter = SelectSooner(input.RetryAfter, decision.RetryAfter)
	return input
}

// DecideRunReport proceeds once the shell has reported its directory after a run. The prompt itself may be slow.
func DecideRunReport(o *Observation) Decision {
	if o.Shell.Phase == shell.PhaseRunning || o.Shell.HasReportedCwd && !o.Shell.IsFiltering() {
		return proceed(HookedPrompt)
	}
	return DecidePrompt(o)
}
