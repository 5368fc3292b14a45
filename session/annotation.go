package session

import (
	"cmp"
	"context"

	"agent-tty/record"
)

// GetLastSeq returns the seq of the latest event, or -1.
func (s *Session) GetLastSeq() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Seq
}

// AppendAnnotation logs an event that sends no input, after the program has reacted to the latest input.
func (s *Session) AppendAnnotation(ctx context.Context, event *record.Event, noSettle bool) (seq int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.awaitSettled(ctx, noSettle), s.requireRunning()); err != nil {
		return 0, err
	}
	return s.appendEvent(event), nil
}
