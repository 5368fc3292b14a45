package session

import (
	"cmp"
	"context"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/readiness"
)

// Resize changes the terminal's size. Pixel sizes of zero follow the cells.
func (s *Session) Resize(ctx context.Context, cols, rows, width, height int) (seq int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A program that is still starting may have read the old size and not yet handle SIGWINCH.
	if err := s.input.awaitReady(ctx); err != nil {
		return 0, err
	}
	if err := s.pty.Resize(cols, rows, cmp.Or(width, 8*cols), cmp.Or(height, 16*rows)); err != nil {
		return 0, err
	}
	if run := s.shell.active; run != nil && run.capture != nil {
		run.capture.Resize(cols, rows)
	}
	s.manifest.Cols, s.manifest.Rows = cols, rows
	s.input.recordInput(s.state.Seq+1, readiness.InputKey)
	s.shell.HasUnacknowledgedInput = true
	size := record.Payload{Cols: cols, Rows: rows, PixelWidth: width, PixelHeight: height}
	seq = s.appendEvent(&record.Event{Type: record.Resize, Payload: size})
	s.saveManifest()
	return seq, nil
}

// SendSignal sends a signal to the foreground job.
func (s *Session) SendSignal(ctx context.Context, name string) (seq int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.input.awaitReady(ctx); err != nil {
		return 0, err
	}
	if err := s.pty.Signal(name); err != nil {
		return 0, protocol.NewError(protocol.CodeInvalidSignal, "cannot send %s to %s: %v", name, s.getForegroundName(), err).
			WithHint("Try `send-keys Ctrl+C`, which also reaches programs of another user.")
	}
	s.input.recordInput(s.state.Seq+1, readiness.InputLine)
	s.shell.HasUnacknowledgedInput = true
	if name == "SIGINT" {
		s.shell.HandleInterrupt()
	}
	return s.appendEvent(&record.Event{Type: record.Signal, Payload: record.Payload{Signal: name}}), nil
}

// SetFocus tells the program that its window gained or lost the focus, if it enabled focus reports.
func (s *Session) SetFocus(ctx context.Context, focused bool) (protocol.InputResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	label := "focus-out"
	if focused {
		label = "focus-in"
	}
	encode := func(t *screen.Terminal) []byte { return t.AppendFocus(nil, focused) }
	event := &record.Event{Type: record.InputMouse, Payload: record.Payload{Label: label}}
	return s.input.send(ctx, event, InputOptions{}, stroke{encode: encode, kind: readiness.InputKey})
}
