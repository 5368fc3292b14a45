package session

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"agent-tty/record"
)

// subscriber gets new events from memory while it keeps up.
type subscriber struct {
	lines    []byte
	nextSeq  int64 // the seq after those in lines
	isBehind bool  // it must catch up from the log
	woken    chan struct{}
}

// maxQueuedBytes bounds the memory of one subscriber.
const maxQueuedBytes = 256 << 10

type subscriberList []*subscriber

func (list subscriberList) publish(line []byte, seq int64) {
	for _, sub := range list {
		sub.isBehind = sub.isBehind || len(sub.lines)+len(line) > maxQueuedBytes
		if !sub.isBehind {
			sub.lines, sub.nextSeq = append(sub.lines, line...), seq+1
		}
		select {
		case sub.woken <- struct{}{}:
		default:
		}
	}
}

// Follow passes the log line of every event after afterSeq to send, with no gap,
// until the session ends. However slow send is, the session never waits for it.
func (s *Session) Follow(ctx context.Context, afterSeq int64, send func(line []byte) error) error {
	sub := &subscriber{nextSeq: min(afterSeq, record.EndSeq-1) + 1, isBehind: true, woken: make(chan struct{}, 1)}
	s.mu.Lock()
	s.subscribers = append(s.subscribers, sub)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.subscribers = slices.DeleteFunc(s.subscribers, func(other *subscriber) bool { return other == sub })
	}()
	for {
		s.mu.Lock()
		queued, from, through, hasEnded := sub.lines, sub.nextSeq, s.state.Seq, s.hasEnded
		// A subscriber from a future seq stays behind until the log reaches it.
		sub.lines, sub.nextSeq, sub.isBehind = nil, max(from, through+1), from > through+1
		var gap []byte
		if from <= through && s.log != nil {
			// Events that cannot be written are in neither the queue nor the log.
			var lostFrom int64
			if lostFrom, gap = s.log.GetOpenGap(); gap != nil {
				through = lostFrom - 1
			}
		}
		s.mu.Unlock()
		for line := range bytes.Lines(queued) {
			if err := send(line); err != nil {
				return err
			}
		}
		for line, err := range s.Log().ReadLines(from, through) {
			if err = cmp.Or(ctx.Err(), WrapReplayError(err)); err != nil {
				return err
			}
			if err := send(line); err != nil {
				return err
			}
		}
		if gap != nil {
			if err := send(gap); err != nil {
				return err
			}
		}
		if hasEnded {
			return nil
		}
		select {
		case <-sub.woken:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
