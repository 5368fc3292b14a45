package screen

import (
	"errors"
	"fmt"
)

// MouseAction is the type of a mouse event.
type MouseAction uint8

// The mouse actions. A wheel step is a press.
const (
	MousePress MouseAction = iota
	MouseRelease
	MouseMove
)

// MouseButton is the button that is pressed, released, or held during a move.
type MouseButton uint8

// The mouse buttons.
const (
	MouseLeft MouseButton = iota
	MouseMiddle
	MouseRight
	NoButton
	WheelUp
	WheelDown
)

// MouseEvent is a mouse action on a cell, counted from 0.
type MouseEvent struct {
	Action   MouseAction
	Button   MouseButton
	Row, Col int
	// Modifiers are as xterm adds them to the button: Shift 4, Alt 8, Ctrl 16.
	Modifiers uint8
}

// ErrNoMouse reports that the program has not enabled mouse tracking.
var ErrNoMouse = errors.New("the program has not asked for mouse events")

// AppendMouse appends an event in the selected mouse encoding, or nothing if the tracking mode does not report it.
func (t *Terminal) AppendMouse(dst []byte, e MouseEvent) ([]byte, error) {
	tracking := t.GetModes().Mouse
	switch {
	case tracking == TrackNothing:
		return dst, ErrNoMouse
	case e.Row < 0 || e.Row >= t.rows || e.Col < 0 || e.Col >= t.cols:
		return dst, fmt.Errorf("row %d, column %d is outside the screen, which has rows 0 to %d and columns 0 to %d",
			e.Row, e.Col, t.rows-1, t.cols-1)
	case !e.isReportedBy(tracking):
		return dst, nil
	}
	const motion, wheel, offset = 32, 64, 32
	button, x, y, final := int(e.Button), e.Col+1, e.Row+1, 'M'
	switch {
	case e.Button >= WheelUp:
		button = wheel + int(e.Button-WheelUp)
	case e.Action == MouseMove:
		button += motion
	case e.Action == MouseRelease && t.hasMode(modeMouseSGR|modeMousePixels):
		final = 'm'
	case e.Action == MouseRelease:
		button = int(NoButton)
	}
	if tracking != TrackPresses {
		button += int(e.Modifiers)
	}
	if t.hasMode(modeMousePixels) {
		width, height := t.getPixelSize()
		x, y = (2*x-1)*width/(2*t.cols), (2*y-1)*height/(2*t.rows)
	}
	switch {
	case t.hasMode(modeMouseSGR | modeMousePixels):
		return fmt.Appendf(dst, "\x1b[<%d;%d;%d%c", button, x, y, final), nil
	case t.hasMode(modeMouseURXVT):
		return fmt.Appendf(dst, "\x1b[%d;%d;%dM", offset+button, x, y), nil
	case t.hasMode(modeMouseUTF8):
		return fmt.Appendf(dst, "\x1b[M%c%c%c", offset+button, offset+x, offset+y), nil
	case offset+max(x, y) > 0xff:
		return dst, fmt.Errorf(
			"row %d, column %d exceeds 222, the limit of the program's mouse encoding: resize the terminal to be smaller",
			e.Row, e.Col)
	}
	return append(dst, esc, '[', 'M', byte(offset+button), byte(offset+x), byte(offset+y)), nil
}

func (e MouseEvent) isReportedBy(tracking MouseTracking) bool {
	switch {
	case e.Button >= WheelUp:
		return e.Action == MousePress && tracking >= TrackClicks
	case e.Button == NoButton:
		return e.Action == MouseMove && tracking == TrackMotion
	case e.Action == MouseMove:
		return tracking >= TrackDrags
	}
	return e.Action == MousePress || tracking >= TrackClicks
}
