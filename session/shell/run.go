package shell

import (
	"strings"

	"agent-tty/protocol"
)

// Run is a command that the session delivers to a shell.
type Run struct {
	Text      string
	IsWrapped bool // the caller addressed a shell behind a relay
	IsAwaited bool // a call is waiting for its status
	// AcceptsLines is set if it began a conversation, so that later lines are meant for it.
	AcceptsLines bool

	IsTyped    bool // it was delivered by a wrapper, not by the load key
	IsLoaded   bool // the key binding has read it
	HasStarted bool
	// IsOutputRedirected is set if its output may have bypassed the terminal, or arrived after its end.
	IsOutputRedirected bool

	Outcome  protocol.RunOutcome // empty until it finishes
	ExitCode *int

	usesReadline  bool
	isEvaluated   bool // the key binding passed it to eval
	isGuarded     bool // see addSyntaxGuard
	isParsed      bool
	isInterrupted bool
	endsInPrompt  bool // the prompt was drawn before the marker that finished it
}

const interruptStatus = 130

// acceptMarker reports whether a marker of the run's own shell concerns the run.
func (run *Run) acceptMarker(marker Marker) bool {
	run.IsOutputRedirected = run.IsOutputRedirected || marker.IsOutputRedirected && marker.Kind != MarkerFinished
	run.isParsed = run.isParsed || marker.Kind == MarkerParsed
	if run.HasStarted || marker.Kind == MarkerStarted {
		return true
	}
	isStaleInterrupt := marker.Kind == MarkerFinished && marker.Status == interruptStatus && run.usesReadline && !run.isInterrupted
	if marker.Kind == MarkerLoaded {
		run.IsLoaded, run.isEvaluated = true, marker.Status == 1
	} else if isStaleInterrupt && !hasOnlyComments(run.Text) {
		// Readline may defer an earlier Ctrl+C until the next key, and then drop the line.
		run.IsLoaded = false
	}
	// Prompt markers also come from redrawing the line, and from reading the wrapper's lines.
	return run.IsLoaded && marker.Kind != MarkerPrompt
}

func hasOnlyComments(command string) bool {
	for line := range strings.Lines(command) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// finishRun ends the run in progress, if there is one. hasShellExited is set if the marker came from an outer shell.
func (s *State) finishRun(marker Marker, hasShellExited bool) *Run {
	run := s.Run
	if run == nil {
		return nil
	}
	s.Run = nil
	run.Outcome, run.ExitCode = protocol.OutcomeCompleted, new(marker.Status)
	run.endsInPrompt = marker.Kind == MarkerPrompt || marker.Kind == MarkerContinuation
	switch {
	case hasShellExited && s.guard.lost != nil: // it may have run even if the relay lost its start marker
		run.Outcome = protocol.OutcomeShellExited
	case hasShellExited:
	case marker.Kind == MarkerContinuation || marker.Kind == MarkerRejected:
		run.Outcome, run.ExitCode = protocol.OutcomeIncomplete, nil
	case run.isInterrupted && marker.Status == interruptStatus:
		run.Outcome = protocol.OutcomeInterrupted
	case hasOnlyComments(run.Text): // the status is still that of the previous command
		run.ExitCode = new(0)
	case run.HasStarted && run.isGuarded && !run.isParsed:
		run.Outcome = protocol.OutcomeSyntaxError
	}
	if s.Current.Method == MethodInline && run.HasStarted && !hasShellExited {
		s.Current.hasFunctions = true
	}
	return run
}

// FinishRunAsShellStart ends the run in progress, if there is one, because it brought another shell to its prompt.
func (s *State) FinishRunAsShellStart() *Run {
	run := s.finishRun(Marker{Kind: MarkerPrompt}, false)
	if run != nil {
		run.Outcome = protocol.OutcomeShellStarted
	}
	return run
}

// bashFinishHook is the line of hooks/bash.sh that bash prints after a command's output under set -v.
const bashFinishHook = "{ __att_done && :; } 2>/dev/null"

// Classify completes the outcome of a finished run from the text that it printed, and returns its output.
// For a run that never started, text is the shell's reply to the line.
func (run *Run) Classify(text string) (output string) {
	if !run.HasStarted {
		if run.Outcome == protocol.OutcomeCompleted && text != "" && *run.ExitCode != 0 {
			run.Outcome = protocol.OutcomeSyntaxError
		}
		if run.Outcome == protocol.OutcomeSyntaxError || run.Outcome == protocol.OutcomeShellExited {
			return text
		}
		return ""
	}
	output = strings.TrimSuffix(strings.TrimSuffix(text, "\n"+bashFinishHook), bashFinishHook)
	if run.endsInPrompt {
		output = output[:max(0, strings.LastIndexByte(output, '\n'))]
	}
	return output
}
