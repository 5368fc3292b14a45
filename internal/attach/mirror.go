package attach

import (
	"context"
	"errors"
	"sync"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
)

// maxLag is the event age at which the mirror stops applying events and fetches the current screen.
const maxLag = 250 * time.Millisecond

var errStale = errors.New("mirrored screen is stale")

// mirror is a copy of the session's terminal, updated from its events.
type mirror struct {
	caller  *operation.Caller
	target  protocol.Target
	changed chan struct{}
	seq     int64
	event   record.Event
	// onOutput and onFetch, if set, are called before term changes.
	onOutput func(data []byte)
	onFetch  func(previous *screen.Terminal, repaint []byte)

	mu   sync.Mutex
	term *screen.Terminal
}

func newMirror(c *operation.Caller, target protocol.Target) *mirror {
	return &mirror{caller: c, target: target, changed: make(chan struct{}, 1)}
}

func (m *mirror) fetchScreen(ctx context.Context) error {
	params := &protocol.FrameParams{Target: m.target, ReadPosition: protocol.ReadPosition{NoSettle: true}}
	frame, err := commands.Frame.Call(ctx, m.caller, params)
	if err != nil {
		return err
	}
	if m.onFetch != nil {
		m.onFetch(m.term, frame.Repaint)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.term, m.seq = commands.RestoreTerminal(frame), frame.Seq
	notify(m.changed)
	return nil
}

// followEvents applies the events after the fetched screen, until there are no more.
func (m *mirror) followEvents(ctx context.Context) error {
	for {
		from := m.seq
		params := &protocol.SubscribeParams{Target: m.target, AfterSeq: new(from), Sink: m.applyEvent}
		_, err := commands.Subscribe.Call(ctx, m.caller, params)
		// Log rotation can delete events before a slow subscriber reads them.
		if !errors.Is(err, errStale) && !protocol.HasCode(err, protocol.CodeReplay) {
			return err
		}
		if fetchErr := m.fetchScreen(ctx); fetchErr != nil {
			return fetchErr
		} else if m.seq == from {
			return err
		}
	}
}

func (m *mirror) applyEvent(line []byte) error {
	e := &m.event
	switch err := record.ParseLine(line, e); {
	case err != nil:
		return protocol.WrapError(protocol.CodeProtocol, err)
	// A resize can restore lines from the scrollback, which only the session has.
	case e.Type == record.Resize, e.Type == record.Gap, time.Since(e.Time) > maxLag:
		return errStale
	case e.Type == record.Output:
		if m.onOutput != nil {
			m.onOutput(e.Data)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		_, _ = m.term.Write(e.Data)
		m.term.TakeReplies() // the daemon has already sent them
		notify(m.changed)
	}
	return nil
}
