// Package shell is the shell integration: hook scripts, command delivery, and a state
// machine over the hooks' markers and the caller's input. It uses no PTY, clock or lock.
package shell

import (
	"slices"
	"strconv"

	"agent-tty/screen"
)

// Phase is the innermost shell's position in its read-evaluate loop.
type Phase uint8

// The phases.
const (
	PhaseUnknown      Phase = iota // no hook has reported yet
	PhasePrompting                 // a command has finished, and the prompt is being drawn
	PhaseAtPrompt                  // the shell waits for a command
	PhaseContinuation              // it waits for the rest of a command
	PhaseSubmitted                 // it has been sent a line
	PhaseRunning                   // it has started that line
)

// IsReading reports whether the shell waits for a line.
func (phase Phase) IsReading() bool { return phase == PhaseAtPrompt || phase == PhaseContinuation }

// IsBetweenCommands reports whether the shell holds the terminal itself.
func (phase Phase) IsBetweenCommands() bool { return phase.IsReading() || phase == PhasePrompting }

// Instance is one shell process. Its ID is in every marker, so that a nested
// or remote shell is never confused with the shell that started it.
type Instance struct {
	ID      int
	Dialect Dialect
	Method  Method // empty until it reports
	// HasUnmarkedPrompt is set if its latest prompt came without a marker.
	HasUnmarkedPrompt bool

	parent        *Instance
	hasFunctions  bool // an inline delivery has defined the functions of common.sh
	hasPlainInput bool // it has been sent a line other than a wrapped run
	isWrapped     bool // its latest run was wrapped
	isKeyUnbound  bool // its line editor does not respond to the load key
}

func (instance *Instance) getCommandFileName() string { return "command." + strconv.Itoa(instance.ID) }

func (instance *Instance) isDescendantOf(ancestor *Instance) bool {
	return instance.parent != nil && (instance.parent == ancestor || instance.parent.isDescendantOf(ancestor))
}

// State is what the hooks and the input so far imply about the session's shells.
type State struct {
	// IsShellSession is set if the session's program is, or has been, an interactive shell.
	IsShellSession  bool
	IsScriptSession bool
	// StartupArgs holds the arguments of a shell that was started with hooks, until they first report.
	StartupArgs []string

	Current *Instance // never nil; its ID is 0 until a shell reports
	Phase   Phase
	Cwd     string
	// HasReportedCwd is set if the latest marker finished a command and gave its directory.
	HasReportedCwd bool
	LastStatus     *int
	// HasUnacknowledgedInput is set if there was input that the hooks may not have reported on yet.
	HasUnacknowledgedInput bool
	// IsLineDirty is set if unsubmitted text may be at the prompt.
	IsLineDirty bool
	LineStart   screen.TextPosition // where the echo of the next command line begins
	OutputStart screen.TextPosition // the cursor's position when the last command started
	OutputEnd   screen.TextPosition // the cursor's position when the last command finished
	Run         *Run                // the command in progress, if a run sent it

	files         Files
	nonce         string // in every marker, so that no program's output can forge one
	markerPrefix  []byte
	markerSuffix  []byte // a BEL alone could be part of a directory's name
	instances     map[int]*Instance
	lastID        int
	hookedImages  []string  // process images that have hooks or were offered them; a subshell shares its parent's
	probed        *Instance // awaits the reply to a probe
	filter        *echoFilter
	typedLine     []byte
	hasTypedEnter bool // at the prompt, and the line has neither started nor finished
	guard         targetGuard
}

// NewState returns the state of a session in which no shell has reported.
func NewState(files Files, nonce string) *State {
	return &State{
		Current: new(Instance), files: files, nonce: nonce, instances: map[int]*Instance{},
		markerPrefix: []byte("\x1b]133;att=" + nonce + ";"), markerSuffix: []byte(nonce + "\a"),
	}
}

// maxInstanceCount bounds the shells that are remembered, other than the current one and its ancestors.
const maxInstanceCount = 64

func (s *State) addInstance(dialect Dialect) *Instance {
	s.lastID++
	for id, instance := range s.instances {
		if id <= s.lastID-maxInstanceCount && instance != s.Current && !s.Current.isDescendantOf(instance) {
			delete(s.instances, id)
		}
	}
	s.instances[s.lastID] = &Instance{ID: s.lastID, Dialect: dialect}
	return s.instances[s.lastID]
}

// RememberImage records that a process image has hooks. It ends the startup of the session's shell.
func (s *State) RememberImage(image string) {
	const maxImageCount = 1024
	s.hookedImages = append(s.hookedImages[max(0, len(s.hookedImages)-maxImageCount+1):], image)
	s.StartupArgs = nil
}

// IsImageHooked reports whether a process image has hooks, or was offered them.
func (s *State) IsImageHooked(image string) bool { return slices.Contains(s.hookedImages, image) }

// ConfirmPrompt records that the shell was observed reading, after it had consumed all input.
func (s *State) ConfirmPrompt() {
	if !s.Phase.IsReading() {
		if s.Phase != PhasePrompting { // a typed line finished without a marker
			s.LastStatus, s.OutputEnd = nil, screen.TextPosition{}
		}
		s.Current.HasUnmarkedPrompt = true
		s.reachPrompt()
	}
	s.HasUnacknowledgedInput = false
}

func (s *State) reachPrompt() {
	s.Phase = PhaseAtPrompt
	// The new prompt is dropped along with the line that loaded the hooks: the old one is still on the screen.
	if s.filter.isKind(filterHookLoad) {
		s.filter = nil
	}
}

// HandleInput records bytes that were sent other than by a run. endsInput is set if they leave no text at the prompt.
func (s *State) HandleInput(data []byte, endsInput bool, cursor screen.TextPosition) {
	if s.Phase == PhaseAtPrompt && !s.IsLineDirty {
		s.LineStart = cursor
	}
	s.HasUnacknowledgedInput, s.IsLineDirty = true, !endsInput
	if s.Phase.IsBetweenCommands() {
		s.trackTypedLine(data)
	}
	isCompleteLine := len(data) > 0 && isLineEnd(data[len(data)-1])
	if isCompleteLine && s.Phase.IsReading() && !s.Current.Method.UsesKey() {
		s.Phase = PhaseSubmitted // such a shell does not report when it starts a typed line
	}
	s.hasTypedEnter = s.hasTypedEnter || isCompleteLine && s.Phase.IsReading()
	if slices.Contains(data, interruptKey) {
		s.HandleInterrupt()
	}
}

const interruptKey, endOfFileKey = '\x03', '\x04'

func isLineEnd(c byte) bool { return c == '\r' || c == '\n' }

// trackTypedLine follows the text at the prompt, to tell a requested exit from a lost shell.
func (s *State) trackTypedLine(data []byte) {
	const maxLineLength = 1 << 10
	for _, c := range data {
		switch {
		case isLineEnd(c) && len(s.typedLine) > 0:
			s.Current.hasPlainInput = true
			s.guard = targetGuard{isExitRequested: isExitCommand(string(s.typedLine))}
			s.typedLine = s.typedLine[:0]
		case c == endOfFileKey && len(s.typedLine) == 0:
			s.guard.isExitRequested = true
		case c == interruptKey:
			s.typedLine = s.typedLine[:0]
		case !isLineEnd(c) && len(s.typedLine) < maxLineLength:
			s.typedLine = append(s.typedLine, c)
		}
	}
}

// HandleInterrupt records a Ctrl+C or SIGINT.
func (s *State) HandleInterrupt() {
	s.guard.isInterrupted = true
	if s.Run != nil {
		s.Run.isInterrupted = true
	}
}

// HandleQueryReply records that the terminal answered a query. An unread reply would precede a typed wrapper.
func (s *State) HandleQueryReply() {
	if !s.Current.Method.UsesKey() && s.Phase != PhaseUnknown {
		s.IsLineDirty, s.HasUnacknowledgedInput = true, true
	}
}

// BeginLineClear returns the keys that erase unsubmitted text.
func (s *State) BeginLineClear(isCanonical bool) (keystrokes string) {
	s.IsLineDirty, s.HasUnacknowledgedInput, s.typedLine = false, true, s.typedLine[:0]
	if isCanonical {
		return "\x15\x15" // the first may follow Ctrl+V
	}
	return "\a\x05\x15" // Ctrl+G first dismisses any question of the line editor
}

// BeginLineCancel returns the key that abandons the line, or the incomplete command, at the prompt.
func (s *State) BeginLineCancel() (keystrokes string) {
	s.IsLineDirty, s.HasUnacknowledgedInput, s.typedLine = false, true, s.typedLine[:0]
	if s.Phase == PhaseContinuation {
		s.Phase = PhasePrompting
	}
	return string(interruptKey)
}

// IsEchoingLine reports whether the line editor may still be drawing a submitted line from LineStart.
func (s *State) IsEchoingLine() bool {
	isEditing := s.Current.Method.UsesKey() && s.Phase != PhaseRunning && s.Phase != PhaseUnknown
	return isEditing && (s.HasUnacknowledgedInput || s.Phase == PhaseSubmitted)
}
