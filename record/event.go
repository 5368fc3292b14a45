// Package record is the event log: it appends, follows and replays a session's
// hasFirstSeq events, and reads asciicast files as the same events.
package record

import (
	"iter"
	"time"

	"agent-tty/protocol"
)

// Type is an event's type field.
type Type string

// The event types. Readers skip types that they do not know.
const (
	Output Type = "output" // Data
	// TeardownOutput is output during teardown. It is stored but not applied, so the final screen is the one before destroy.
	TeardownOutput Type = "teardown_output" // Data
	InputText      Type = "input_text"      // Data, or Secret
	InputPaste     Type = "input_paste"     // Data, with its brackets if it had them, or Secret
	InputKeys      Type = "input_keys"      // Keys, or Secret
	InputShown     Type = "input_shown"     // the content of the Withheld input at InputSeq, which the program has drawn
	InputMouse     Type = "input_mouse"     // Label (the action), Row, Col
	InputRun       Type = "input_run"       // Command, NoWait, Marker; also Data, if the command is not UTF-8
	RunStart       Type = "run_start"       // the command's output follows; its echo began at Line and Offset; Command, if it was typed
	// RunComplete and Prompt give the end of the command's output as Line, Row and Offset.
	RunComplete Type = "run_complete" // Marker, InputRunSeq, ExitCode; NoWait if no call awaited it
	Prompt      Type = "prompt"       // a shell finished a line that no run sent; ExitCode
	Resize      Type = "resize"       // Cols, Rows; PixelWidth and PixelHeight unless they follow the cells
	Marker      Type = "marker"       // Label
	Signal      Type = "signal"       // Signal
	Hide        Type = "hide"         // exports omit the time from here to the next Show
	Show        Type = "show"
	Caption     Type = "caption" // Label; an empty one removes the caption
	Gap         Type = "gap"     // replaces unwritten events from LostFrom; Cols, Rows and Data repaint the screen
	Exit        Type = "exit"    // ExitCode, ExitSignal
)

// Event is one entry of the log.
type Event struct {
	Seq  int64
	Time time.Time
	Type Type
	// Data is terminal output or input. A reader may reuse it for the next event.
	Data []byte
	Payload
}

// Payload holds an event's fields other than Data.
type Payload struct {
	Keys        []string `json:"keys,omitempty"`
	Secret      bool     `json:"secret,omitempty"`    // input whose content was not stored
	Submitted   bool     `json:"submitted,omitempty"` // it was an ask, or secret input that ended a line
	Echo        bool     `json:"echo,omitempty"`      // the terminal driver was echoing input
	Cbreak      bool     `json:"cbreak,omitempty"`    // a local line editor, not a relay, had set up the terminal
	Withheld    bool     `json:"withheld,omitempty"`  // Secret input whose content an InputShown event may supply
	InputSeq    *int64   `json:"inputSeq,omitempty"`
	LostFrom    *int64   `json:"lostFrom,omitempty"`
	Command     string   `json:"command,omitempty"`
	NoWait      *bool    `json:"noWait,omitempty"`
	Marker      string   `json:"marker,omitempty"`
	InputRunSeq *int64   `json:"inputRunSeq,omitempty"`
	Cols        int      `json:"cols,omitempty"`
	Rows        int      `json:"rows,omitempty"`
	PixelWidth  int      `json:"pixelWidth,omitempty"`
	PixelHeight int      `json:"pixelHeight,omitempty"`
	Row         *int     `json:"row,omitempty"`
	Col         *int     `json:"col,omitempty"`
	Line        int64    `json:"line,omitempty"`
	Offset      int      `json:"offset,omitempty"`
	Label       string   `json:"label,omitempty"`
	Signal      string   `json:"signal,omitempty"`
	ExitCode    *int     `json:"exitCode,omitempty"`
	ExitSignal  *string  `json:"exitSignal,omitempty"`
	Teardown    bool     `json:"teardown,omitempty"` // the program exited because the daemon was ending the session
	// IsKeystroke marks a person's Withheld input, which is also shown if the program reacts to it as to a command.
	IsKeystroke bool `json:"-"`
	// Sensitive locates the sensitive values that this event completes.
	Sensitive []protocol.SensitiveValue `json:"sensitive,omitempty"`
}

// Events is a stream of events in order. An error ends it. The event is valid
// until the next one is read.
type Events = iter.Seq2[*Event, error]
