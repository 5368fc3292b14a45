package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/readiness"
)

// MouseTarget is a cell, or the first cell of the only match of Locator if that is not nil.
type MouseTarget struct {
	Row, Col int
	Locator  *locator.Locator
}

// MouseGesture is a mouse action.
type MouseGesture struct {
	Action string
	// End is where a drag ends.
	Start, End MouseTarget
	// Modifiers has the bits of screen.MouseEvent.Modifiers.
	Modifiers   uint8
	RepeatCount int
	// Timeout limits the wait for the targets, unless it is zero.
	Timeout time.Duration
}

// mouseState is what earlier gestures mean for the next.
type mouseState struct {
	lastPress     screen.MouseEvent
	lastPressTime time.Time
	isButtonHeld  bool
}

// Mouse waits for the gesture's targets, and performs it.
func (s *Session) Mouse(ctx context.Context, gesture MouseGesture) (*protocol.MouseResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := mouseCall{MouseGesture: gesture, session: s, deadline: computeDeadline(gesture.Timeout)}
	mouse := &s.input.mouse
	var events []screen.MouseEvent
	for {
		if err := call.resolveTargets(ctx); err != nil {
			return nil, err
		}
		events = call.buildEvents(mouse.isButtonHeld)
		// A second click on a cell must not count as a double click. The targets may move during the delay.
		earliest := mouse.lastPressTime.Add(readiness.ClickGap)
		if events[0] != mouse.lastPress || !time.Now().Before(earliest) {
			break
		}
		if err := s.sleepUntil(ctx, earliest); err != nil {
			return nil, err
		}
	}
	strokes, err := call.encodeEvents(events)
	if err != nil {
		return nil, err
	}
	start := call.Start
	event := record.Event{Type: record.InputMouse, Payload: record.Payload{Label: call.Action, Row: &start.Row, Col: &start.Col}}
	sent, err := s.input.send(ctx, &event, InputOptions{}, strokes...)
	if err != nil {
		return nil, err
	}
	if last := events[len(events)-1]; last.Button < screen.NoButton && last.Action != screen.MouseMove {
		mouse.isButtonHeld = last.Action == screen.MousePress
	}
	if events[0].Button < screen.NoButton && events[0].Action == screen.MousePress {
		mouse.lastPress, mouse.lastPressTime = events[0], time.Now()
	}
	return &protocol.MouseResult{InputResult: sent, Row: start.Row, Col: start.Col}, nil
}

// mouseCall is the state of one call to Mouse.
type mouseCall struct {
	MouseGesture
	session  *Session
	deadline time.Time
}

// resolveTargets sets the cells of Start and End.
func (c *mouseCall) resolveTargets(ctx context.Context) error {
	s := c.session
	// The program may be about to draw the target, or to enable mouse reporting.
	if _, err := s.awaitDecision(ctx, time.Time{}, readiness.DecideInput); err != nil {
		return err
	}
	dependsOnScreen := c.Start.Locator != nil || c.End.Locator != nil || s.state.Term.GetModes().Mouse == screen.TrackNothing
	if err := cmp.Or(s.awaitSettled(ctx, !dependsOnScreen), s.requireRunning()); err != nil {
		return err
	}
	if err := cmp.Or(c.Start.checkBounds(s.state.Term.GetSize()), c.End.checkBounds(s.state.Term.GetSize())); err != nil {
		return err
	}
	for c.findMissingTarget() != nil {
		isFound, err := s.mu.await(ctx, c.deadline, func(time.Time) (bool, time.Duration) {
			return s.hasEnded || c.findMissingTarget() == nil, 0
		})
		if err = cmp.Or(err, s.requireRunning()); err != nil {
			return err
		}
		if !isFound {
			const format = "timed out after %d ms waiting for %s; nothing was sent"
			return protocol.NewError(protocol.CodeWaitTimeout, format, c.Timeout.Milliseconds(), c.findMissingTarget().Description).
				WithDetails(s.buildErrorDetails())
		}
		// The rest of the repaint may move the match, or add another.
		if err := awaitRepaint(ctx, s, nil, new(locator.Mask)); err != nil {
			return err
		}
	}
	return cmp.Or(c.selectCell(&c.Start), c.selectCell(&c.End))
}

// findMissingTarget returns a locator that has no match, or nil.
func (c *mouseCall) findMissingTarget() *locator.Locator {
	for _, candidate := range []*locator.Locator{c.Start.Locator, c.End.Locator} {
		if candidate != nil && len(candidate.Find(c.session.state.Term.GetFrame())) == 0 {
			return candidate
		}
	}
	return nil
}

func (t *MouseTarget) checkBounds(cols, rows int) error {
	if t.Locator != nil {
		return t.Locator.CheckBounds(cols, rows)
	}
	if t.Row < rows && t.Col < cols {
		return nil
	}
	const format = "row %d, column %d is outside the screen of %d rows and %d columns"
	return protocol.NewError(protocol.CodeInvalidInput, format, t.Row, t.Col, rows, cols).WithHint("Rows and columns count from 0.")
}

func (c *mouseCall) selectCell(target *MouseTarget) error {
	const maxListedCandidates, maxCandidates = 10, 100
	if target.Locator == nil {
		return nil
	}
	matches := target.Locator.Find(c.session.state.Term.GetFrame())
	if len(matches) == 1 {
		target.Row, target.Col = matches[0].Row, matches[0].Col
		return nil
	}
	var listed []string
	for _, match := range matches[:min(len(matches), maxListedCandidates)] {
		listed = append(listed, locator.FormatSpan(match))
	}
	message := fmt.Sprintf("%s has %d matches: %s", target.Locator.Description, len(matches), strings.Join(listed, "; "))
	failure := protocol.NewError(protocol.CodeAmbiguousMatch, "%s", message).
		WithDetails(protocol.ErrorDetails{SessionID: c.session.Dir.ID, Candidates: matches[:min(len(matches), maxCandidates)]})
	if target == &c.End {
		return failure.WithHint("Nothing was sent. Select one match with --to-nth.")
	}
	return failure
}

func (g *MouseGesture) buildEvents(isButtonHeld bool) []screen.MouseEvent {
	buildEvent := func(action screen.MouseAction, button screen.MouseButton, target MouseTarget) screen.MouseEvent {
		return screen.MouseEvent{Action: action, Button: button, Row: target.Row, Col: target.Col, Modifiers: g.Modifiers}
	}
	buildClick := func(button screen.MouseButton) []screen.MouseEvent {
		return []screen.MouseEvent{buildEvent(screen.MousePress, button, g.Start), buildEvent(screen.MouseRelease, button, g.Start)}
	}
	events := buildClick(screen.MouseLeft)
	switch g.Action {
	case "right-click":
		events = buildClick(screen.MouseRight)
	case "middle-click":
		events = buildClick(screen.MouseMiddle)
	case "double-click":
		events = slices.Repeat(events, 2)
	case "down":
		events = events[:1]
	case "up":
		events = events[1:]
	case "drag":
		events = append(events[:1],
			buildEvent(screen.MouseMove, screen.MouseLeft, g.End), buildEvent(screen.MouseRelease, screen.MouseLeft, g.End))
	case "move":
		button := screen.NoButton
		if isButtonHeld {
			button = screen.MouseLeft
		}
		events = []screen.MouseEvent{buildEvent(screen.MouseMove, button, g.Start)}
	case "scroll-up":
		events = buildClick(screen.WheelUp)[:1]
	case "scroll-down":
		events = buildClick(screen.WheelDown)[:1]
	}
	return slices.Repeat(events, max(g.RepeatCount, 1))
}

func (c *mouseCall) encodeEvents(events []screen.MouseEvent) (strokes []stroke, err error) {
	for _, event := range events {
		data, err := c.session.state.Term.AppendMouse(nil, event)
		switch {
		case errors.Is(err, screen.ErrNoMouse):
			return nil, protocol.NewError(protocol.CodeInvalidInput, "%v", err).
				WithHint("Enable the program's mouse support, or use `send-keys`.").WithDetails(c.session.buildErrorDetails())
		case err != nil:
			return nil, protocol.WrapError(protocol.CodeInvalidInput, err)
		case len(data) > 0:
			strokes = append(strokes, stroke{encode: func(*screen.Terminal) []byte { return data }, kind: readiness.InputKey})
		}
	}
	if len(strokes) == 0 {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "the program's mouse mode does not report the action %q", c.Action).
			WithHint("Try a click.")
	}
	return strokes, nil
}
