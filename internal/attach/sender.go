package attach

import (
	"context"
	"sync"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// maxWriteBytes bounds the duration of one write call during a large paste.
const maxWriteBytes = 64 << 10

// sender queues input and resizes, so that the user can detach while the program is not reading.
type sender struct {
	caller *operation.Caller
	target protocol.InputTarget
	wakeup chan struct{}
	// storesKeys sends one keystroke per call, and lets the session log it.
	storesKeys bool

	mu         sync.Mutex
	keys       []byte // not yet written to the PTY
	cols, rows int    // a pending resize, or zero
}

func newSender(c *operation.Caller, target protocol.Target) *sender {
	return &sender{caller: c, target: protocol.InputTarget{Target: target}, wakeup: make(chan struct{}, 1)}
}

func (s *sender) write(keys []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = append(s.keys, keys...)
	notify(s.wakeup)
}

func (s *sender) resize(cols, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cols, s.rows = cols, rows
	notify(s.wakeup)
}

func (s *sender) hasPendingInput() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.keys) > 0
}

// stop waits up to detachTimeout for sendLoop, which reports to done, to send the queued input.
func (s *sender) stop(done <-chan error) {
	close(s.wakeup)
	select {
	case <-done: //nolint:errcheck // the terminal is detaching, and hasPendingInput reports what was not sent
	case <-time.After(detachTimeout):
	}
}

// sendLoop sends the queue until stop is called.
func (s *sender) sendLoop(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case _, open := <-s.wakeup:
			err := s.flush(ctx)
			// The mirror reports the end of the session.
			hasEnded := protocol.HasCode(err, protocol.CodeSessionNotRunning) || protocol.HasCode(err, protocol.CodeSessionDestroyed)
			if !open || err != nil && !hasEnded {
				return err
			}
		}
	}
}

func (s *sender) flush(ctx context.Context) error {
	for {
		s.mu.Lock()
		keys, cols, rows := s.keys, s.cols, s.rows
		s.cols, s.rows = 0, 0
		s.mu.Unlock()
		if cols > 0 {
			params := &protocol.ResizeParams{InputTarget: s.target, Cols: cols, Rows: rows}
			if _, err := commands.Resize.Call(ctx, s.caller, params); err != nil {
				return err
			}
		}
		if len(keys) == 0 {
			return nil
		}
		var stroke keystroke
		if s.storesKeys {
			stroke = splitKeystroke(keys[:min(len(keys), maxWriteBytes)])
			keys = keys[:stroke.length]
		}
		writtenCount, err := writeKeystroke(ctx, s.caller, s.target.Target, keys, stroke)
		if err != nil {
			return err
		}
		s.mu.Lock()
		s.keys = s.keys[writtenCount:]
		s.mu.Unlock()
	}
}

// WriteUserInput writes a prefix of what a person typed, without pacing it or storing it in the log.
// The caller repeats the call with the remainder, which the program has not read yet.
func WriteUserInput(ctx context.Context, c *operation.Caller, target protocol.Target, input []byte) (writtenCount int, err error) {
	return writeKeystroke(ctx, c, target, input, keystroke{})
}

func writeKeystroke(ctx context.Context, c *operation.Caller, target protocol.Target, input []byte, stroke keystroke) (int, error) {
	input = input[:min(len(input), maxWriteBytes)]
	params := &protocol.WriteParams{
		InputTarget: protocol.InputTarget{Target: target}, Data: protocol.Bytes(input), Raw: true, Immediate: true,
		Recorded: stroke.isText || stroke.keyName != "", Key: stroke.keyName,
	}
	if _, err := commands.Write.Call(ctx, c, params); err != nil {
		protocolErr := protocol.ToError(err)
		if protocolErr.Code != protocol.CodeSessionBusy || protocolErr.Details.BytesWritten == nil {
			return 0, err
		}
		return *protocolErr.Details.BytesWritten, nil
	}
	return len(input), nil
}
