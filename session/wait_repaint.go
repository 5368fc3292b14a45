package session

import (
	"context"
	"time"

	"agent-tty/locator"
	"agent-tty/screen"
	"agent-tty/session/readiness"
)

// WaitForRepaint returns when the program has drawn the effect of the latest input, ignoring masked cells.
// If before is not nil, it is the screen before that input, and a change is expected.
func WaitForRepaint(ctx context.Context, s *Session, before *screen.Frame, mask *locator.Mask) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return awaitRepaint(ctx, s, before, mask)
}

// awaitRepaint is WaitForRepaint for a caller that holds s.mu.
func awaitRepaint(ctx context.Context, s *Session, before *screen.Frame, mask *locator.Mask) error {
	detector, startTime := readiness.RepaintDetector{HasEffect: before == nil}, time.Now()
	previous := before
	if previous == nil {
		previous = s.state.Term.GetFrame()
	}
	_, err := s.awaitDecision(ctx, time.Time{}, func(o *readiness.Observation) readiness.Decision {
		frame := s.state.Term.GetFrame()
		hasChanged := frame.Cursor.Visible && frame.Cursor != previous.Cursor || len(locator.DiffFrames(previous, frame, mask)) > 0
		previous = frame
		return detector.Decide(o, time.Since(startTime), hasChanged)
	})
	return err
}
