// Package readiness decides, from one observation of the foreground program, whether a call
// proceeds, waits or fails. Its functions are pure: they use no PTY, clock or lock.
package readiness

import (
	"time"

	"agent-tty/record/echo"
	"agent-tty/record/prompt"
	"agent-tty/screen"
	"agent-tty/session/shell"
)

// TerminalMode is how the terminal driver treats input. A system that cannot tell gives the zero value.
type TerminalMode struct {
	Echo      bool
	Canonical bool
	// OutputProcessing is OPOST. Line editors leave it on; relays such as ssh turn it off.
	OutputProcessing bool
	EOF              byte // in canonical mode, the key that ends a partial line
}

// IsPasswordMode reports whether the terminal is set up as for a password prompt.
func (mode TerminalMode) IsPasswordMode() bool { return mode.Canonical && !mode.Echo }

// Activity is what the foreground process group is doing at one instant.
type Activity struct {
	Busy             bool // one of its threads is runnable
	Reading          bool // it has consumed all input and would wake for more
	Blocked          bool // it is Reading, and nothing but input can wake it
	WaitStateUnknown bool // the system hides what it waits for, so Reading is an inference
}

// IsIdle reports whether the group is reading and has nothing else to do.
func (activity Activity) IsIdle() bool { return activity.Reading && !activity.Busy }

// MayBeIdle is IsIdle, or not busy where the wait state is unknown.
func (activity Activity) MayBeIdle() bool {
	return (activity.Reading || activity.WaitStateUnknown) && !activity.Busy
}

// Process is the foreground program. The zero value means that there is none.
type Process struct {
	Name     string
	Args     []string
	Image    string // changes on exec
	IsScript bool   // it is known not to use job control, as every interactive shell does
	IsLeader bool   // it is the session's own process
}

// Probe inspects the system. Each answer is taken on first use and then kept, because it costs system calls.
type Probe interface {
	GetActivity() Activity
	GetMode() TerminalMode
	GetForeground() Process
	HasPendingInput() bool
}

// InputKind is what an input requires of the input that follows it.
type InputKind uint8

// The input kinds.
const (
	InputText   InputKind = iota
	InputKey              // a key that is not text
	InputEscape           // a lone ESC byte
	InputLine             // a line or a signal, after which another program may be in the foreground
	InputNone             // there has been no input: the program is starting
)

// LastInput describes the latest input, and what has been observed since.
type LastInput struct {
	Kind       InputKind
	Seq        int64
	WasRaw     bool // it was sent in raw mode, which some editors leave briefly after each key
	HasSettled bool // the program has reacted to it
	// HasLeftEditor is set if bracketed paste was turned off after the last line, which was typed at EditorPrompt.
	HasLeftEditor bool
	EditorPrompt  string
}

// Observation is the session at one instant.
type Observation struct {
	Probe
	Terminal *screen.Terminal
	Echoes   *echo.Tracker
	Shell    *shell.State
	Input    LastInput

	HasEnded bool
	// IsDeferred is set while input or output is being processed, when an inspection would be stale.
	IsDeferred    bool
	HasOpenUpdate bool
	DrawnSeq      int64
	SinceInput    time.Duration
	SinceOutput   time.Duration
	IdleDuration  time.Duration // of the unbroken series of idle observations before this one
	// WasReading is set if the program was seen reading after the last input and output.
	WasReading bool
}

// GetSilence returns how long there has been neither input nor output.
func (o *Observation) GetSilence() time.Duration { return min(o.SinceInput, o.SinceOutput) }

// GetPollInterval grows with the silence.
func (o *Observation) GetPollInterval() time.Duration {
	return min(max(o.GetSilence()/4, MinPollInterval), MaxPollInterval)
}

func (o *Observation) getTextBeforeCursor() string { return prompt.GetTextBeforeCursor(o.Terminal) }

// GetActivity adds an inference where reads are not visible: a terminal that
// is set up for input, or that shows a prompt, is evidence. Silence is not.
func (o *Observation) GetActivity() Activity {
	if o.IsDeferred || o.HasEnded {
		return Activity{Busy: true}
	}
	activity := o.Probe.GetActivity()
	if activity.WaitStateUnknown && !activity.Reading && !activity.Busy && !o.HasPendingInput() {
		mode, modes := o.GetMode(), o.Terminal.GetModes()
		// Raw mode alone is how a relay, and ConPTY, always look.
		isInteractive := mode.OutputProcessing || modes.AltScreen || modes.BracketedPaste || !o.Terminal.GetCursor().Visible
		isSetUp := mode.IsPasswordMode() || !mode.Canonical && isInteractive
		isInShell := o.Shell.Phase.IsBetweenCommands() && o.isHookedShellInForeground()
		activity.Reading = isSetUp || isInShell || o.isTypingAtPrompt() || o.GetSilence() >= PromptSilence && o.isPromptDrawn()
	}
	return activity
}

// isPromptDrawn reports whether a prompt, and not the echo of our input, precedes the cursor.
func (o *Observation) isPromptDrawn() bool {
	line, _ := o.Terminal.GetCursorLine()
	return o.Echoes.FindOffset(line) < 0 && prompt.IsPrompt(o.getTextBeforeCursor())
}

// isTypingAtPrompt reports whether unsubmitted text follows a command prompt.
func (o *Observation) isTypingAtPrompt() bool {
	return o.Input.Kind == InputText && prompt.IsCommandPrompt(o.Echoes.Prompt)
}

// isRelayed reports whether the reader may be on another terminal, as behind ssh or tmux. A relay always reads.
func (o *Observation) isRelayed() bool {
	mode := o.GetMode()
	return !mode.Canonical && !mode.OutputProcessing && !o.GetActivity().Blocked
}

// IsReading is also true of a program that wakes on a timer, and of a full-screen one whose reads are not visible.
func (o *Observation) IsReading() bool {
	activity := o.GetActivity()
	return activity.Reading || activity.MayBeIdle() && o.Terminal.GetModes().AltScreen || !o.HasEnded && o.WasReading
}
