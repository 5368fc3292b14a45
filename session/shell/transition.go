package shell

import "agent-tty/screen"

// Transition lists the consequences of a marker that the session must log.
type Transition struct {
	HasStarted  bool // a command line started
	HasFinished bool // a command line finished, at State.OutputEnd
	FinishedRun *Run // to be completed with Run.Classify
}

// AcceptMarker is the first of two steps for a marker. It returns the withheld output that must be drawn
// before ApplyMarker takes the cursor's position, and whether the marker is to be applied at all.
func (s *State) AcceptMarker(marker Marker) (output []byte, isAccepted bool) {
	instance := s.instances[marker.ShellID]
	if instance == nil {
		return nil, false
	}
	if marker.Kind == MarkerProbe {
		return nil, instance == s.probed && s.filter.isKind(filterProbe)
	}
	if s.Current.isDescendantOf(instance) || s.filter.isKind(filterProbe) { // the shell or relay that we addressed has exited
		return s.releaseAfterExit(), true
	}
	run := s.Run
	isEvaluating := run != nil && run.isEvaluated && !run.HasStarted
	if s.filter.isKind(filterRedraw) && marker.Kind != MarkerLoaded {
		if isEvaluating && marker.Kind == MarkerStarted { // the prompt had no marker, so the redraw includes the eval
			s.filter.withheld = nil
		}
		output = s.endRedraw(marker.Kind == MarkerPrompt)
	}
	if isEvaluating && s.filter == nil && (marker.Kind == MarkerPrompt || marker.Kind == MarkerStarted) {
		s.filter = &echoFilter{kind: filterWrapper, command: run.Text} // the line editor draws the eval next
	}
	if run != nil && !run.acceptMarker(marker) {
		return output, false
	}
	if marker.Kind == MarkerStarted && s.Phase != PhaseRunning {
		output = append(output, s.ReplaceEcho()...)
	}
	return output, true
}

// ApplyMarker moves to the next phase. isCanonical reports the terminal's mode, and is called only if needed.
func (s *State) ApplyMarker(marker Marker, cursor screen.TextPosition, isCanonical func() bool) (transition Transition) {
	instance := s.instances[marker.ShellID]
	if marker.Kind == MarkerProbe {
		return s.applyProbeReply(instance, marker)
	}
	hasExited := s.Current.isDescendantOf(instance)
	s.switchInstance(instance)
	s.HasReportedCwd = marker.Kind == MarkerFinished && marker.Text != ""
	if marker.Text != "" {
		s.Cwd = marker.Text
	}
	switch marker.Kind {
	case MarkerStarted:
		transition.HasStarted = s.Phase != PhaseRunning // bash reports each command of a list
		s.Phase, s.IsLineDirty = PhaseRunning, s.IsLineDirty && !transition.HasStarted
		if transition.HasStarted {
			s.OutputStart = cursor
		}
		if hasExited {
			transition.FinishedRun = s.finishRun(marker, hasExited)
		} else if s.Run != nil {
			s.Run.HasStarted = true
		}
	case MarkerFinished, MarkerPrompt:
		transition.HasFinished = s.applyPrompt(marker, cursor, isCanonical)
		transition.FinishedRun = s.finishRun(marker, hasExited)
	case MarkerContinuation:
		s.Phase, s.HasUnacknowledgedInput = PhaseContinuation, true
		transition.FinishedRun = s.finishRun(marker, hasExited)
	case MarkerRejected:
		s.Phase = PhaseAtPrompt
		transition.FinishedRun = s.finishRun(marker, hasExited)
	}
	return transition
}

func (s *State) applyPrompt(marker Marker, cursor screen.TextPosition, isCanonical func() bool) (hasFinished bool) {
	isFinishMarker := marker.Kind == MarkerFinished
	// A shell without a line editor never redraws its prompt, so it has run a line that was typed ahead.
	ranTypeAhead := isFinishMarker && marker.Method == MethodFile && s.Phase.IsReading() && isCanonical()
	hasFinished = s.Phase == PhaseRunning || s.Phase == PhaseSubmitted || ranTypeAhead ||
		isFinishMarker && s.hasTypedEnter // the line was blank, or had a syntax error
	s.hasTypedEnter = s.hasTypedEnter && !hasFinished
	if hasFinished {
		s.OutputEnd, s.LastStatus = cursor, new(marker.Status)
		isAwaited := s.Run != nil && s.Run.IsAwaited
		s.guard.hasUnseenFailure = marker.Status != 0 && !isAwaited && !s.guard.isInterrupted
	}
	if isFinishMarker || s.Phase == PhasePrompting {
		s.LineStart = cursor
	}
	s.Phase, s.Current.Method, s.IsShellSession = PhasePrompting, marker.Method, true
	if !isFinishMarker {
		s.Current.HasUnmarkedPrompt = false
		s.reachPrompt()
	}
	return hasFinished
}

func (s *State) applyProbeReply(instance *Instance, marker Marker) Transition {
	if dialect := Dialect(marker.Text); dialect == Bash || dialect == Zsh {
		instance.Dialect = dialect
	}
	transition := Transition{FinishedRun: s.FinishRunAsShellStart()}
	s.switchInstance(instance)
	instance.Method, s.probed = MethodInline, nil
	// The filter stays, to hide the next prompt along with the wrapper.
	s.Phase, s.IsShellSession, s.HasUnacknowledgedInput = PhaseAtPrompt, true, false
	return transition
}

// IsProbePending reports whether the latest probe is unanswered.
func (s *State) IsProbePending() bool { return s.probed != nil }

func (s *State) switchInstance(instance *Instance) {
	previous := s.Current
	if instance == previous {
		return
	}
	s.Current, s.typedLine = instance, s.typedLine[:0]
	if previous.isDescendantOf(instance) {
		s.guard.handleShellExit(previous)
		if !s.Phase.IsBetweenCommands() || s.Run != nil {
			return
		}
		s.Phase, s.IsLineDirty = PhaseRunning, false // the outer shell's command, which started the inner one, finishes now
		return
	}
	s.guard = targetGuard{}
	if previous.ID != 0 {
		instance.parent = previous
		// If the new shell dies, input meant for it must not make the outer one load its last command again.
		_ = s.files.WriteFile(previous.getCommandFileName(), "")
	}
}
