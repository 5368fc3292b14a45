package record

import (
	"slices"
	"time"

	"agent-tty/record/echo"
	"agent-tty/screen"
)

// DefaultScrollback is how many lines of history a session keeps.
const DefaultScrollback = 50_000

// InitialTerminal is the terminal before the first event.
type InitialTerminal struct{ Cols, Rows, Scrollback int }

// State is the log folded through the terminal: all that reads and waits need.
// Live and ended sessions get theirs from the same Apply.
type State struct {
	Term *screen.Terminal `json:"-"`
	Seq  int64            `json:"seq"` // the last event, or -1
	Time time.Time        `json:"ts"`
	// DrawnSeq is the last event that could change the screen.
	DrawnSeq int64 `json:"drawnSeq"`
	// Inputs holds the latest inputs, oldest first.
	Inputs []Input `json:"inputs"`
	// Marks gives the seq of the last mark with each label.
	Marks map[string]int64 `json:"marks"`

	Annotations Annotations  `json:"annotations,omitzero"`
	Echoes      echo.Tracker `json:"echoes"`
	// OutputEnd is where the shell's last command stopped printing, if no line has been submitted since.
	OutputEnd screen.TextPosition `json:"outputEnd,omitzero"`
}

// Input is an input event, as far as waits depend on it.
type Input struct {
	Seq       int64 `json:"seq"`
	Submitted bool  `json:"submitted,omitempty"` // it ended a line on the main screen
	// IsBaseline is set for a submitted line, until it completes as a run that its caller awaited.
	IsBaseline bool `json:"detached,omitempty"`
}

const minInputCount = 256

// BracketedPasteOff is what a line editor prints when it has read a line.
const BracketedPasteOff = "\x1b[?2004l"

// NewState returns the state before the first event.
func NewState(start InitialTerminal) *State {
	return &State{Term: screen.New(start.Cols, start.Rows, start.Scrollback), Seq: -1, DrawnSeq: -1}
}

func isValidSize(cols, rows int) bool {
	return min(cols, rows) >= 1 && max(cols, rows) <= screen.MaxSize
}

// Apply updates the state with the next event.
func (s *State) Apply(e *Event) {
	s.Seq, s.Time = e.Seq, e.Time.Round(0)
	s.Term.SetSeq(e.Seq)
	s.Annotations.applyEvent(e, s.Term)
	switch e.Type {
	case Output, Resize, Gap:
		if isValidSize(e.Cols, e.Rows) {
			s.Term.Resize(e.Cols, e.Rows)
			s.Term.SetPixelSize(e.PixelWidth, e.PixelHeight)
		}
		_, _ = s.Term.Write(e.Data)
		s.DrawnSeq = e.Seq
		s.Echoes.HandleOutput(s.Term)
	case InputMouse:
		s.appendInput(Input{Seq: e.Seq})
	case InputText, InputPaste, InputKeys, InputRun:
		isSubmitted := s.Echoes.HandleInput(s.Term, describeInput(s.Term, e))
		s.appendInput(Input{Seq: e.Seq, Submitted: isSubmitted, IsBaseline: isSubmitted})
	case InputShown:
		if e.InputSeq != nil {
			s.Echoes.MarkShown(*e.InputSeq)
		}
	case RunStart:
		s.Echoes.HandleCommandStart(s.Term, e.Line, max(e.Offset, 0))
		s.OutputEnd = screen.TextPosition{}
	case RunComplete, Prompt:
		s.applyCommandEnd(e)
	case Marker:
		if s.Marks == nil {
			s.Marks = map[string]int64{}
		}
		s.Marks[e.Label] = e.Seq
	}
}

func (s *State) appendInput(input Input) {
	if len(s.Inputs) >= 2*minInputCount {
		s.Inputs = slices.Delete(s.Inputs, 0, minInputCount)
	}
	s.Inputs = append(s.Inputs, input)
	if input.Submitted {
		s.OutputEnd = screen.TextPosition{}
	}
}

func (s *State) applyCommandEnd(e *Event) {
	if e.Row != nil {
		s.Echoes.HandleCommandEnd()
		s.OutputEnd = screen.TextPosition{Line: e.Line, Row: *e.Row, Offset: max(e.Offset, 0), IsSet: true}
	}
	if e.InputRunSeq == nil || e.NoWait != nil {
		return
	}
	for index, input := range slices.Backward(s.Inputs) {
		if input.Seq == *e.InputRunSeq {
			s.Inputs[index].IsBaseline = false
			return
		}
	}
}

// FindLastSubmitted returns the latest input that submitted a line. Its Seq is -1 if none is remembered.
func (s *State) FindLastSubmitted() Input {
	for _, input := range slices.Backward(s.Inputs) {
		if input.Submitted {
			return input
		}
	}
	return Input{Seq: -1}
}

// FindInputAt returns the latest input that is not after seq. One that is too old
// to be remembered counts as a submitted line, the stricter case.
func (s *State) FindInputAt(seq int64) Input {
	for _, input := range slices.Backward(s.Inputs) {
		if input.Seq <= seq {
			return input
		}
	}
	return Input{Seq: -1, Submitted: len(s.Inputs) >= minInputCount}
}

// BuildRepaint returns bytes that bring a terminal of this size, in any state, to the present screen and modes.
func (s *State) BuildRepaint() []byte {
	return s.Term.AppendRestore([]byte(repaintPrefix))
}

// repaintPrefix cancels a pending sequence, leaves the alternate screen and resets the modes.
const repaintPrefix = "\x18\x1b[?1049l\x1b[!p"
