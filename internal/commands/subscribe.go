package commands

import (
	"context"
	"errors"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

// validateSubscribe validates and completes the parameters.
func validateSubscribe(p *protocol.SubscribeParams, _ *operation.Caller) error {
	if p.Sink == nil || p.AfterSeq != nil && *p.AfterSeq < -1 {
		return protocol.NewError(protocol.CodeInvalidInput, "subscribe needs a stream to write to, and an afterSeq of -1 or more")
	}
	// Advancing AfterSeq lets the replay continue where a daemon stopped.
	sink := p.Sink
	p.Sink = func(line []byte) error {
		if seq, ok := record.ParseLineSeq(line); ok {
			p.AfterSeq = &seq
		}
		return sink(line)
	}
	return nil
}

// Subscribe streams events.
var Subscribe = &operation.Op[protocol.SubscribeParams, protocol.SubscribeResult]{
	Spec: operation.Spec{
		Name: "subscribe", Group: operation.GroupReading, Summary: "Stream the session's events as NDJSON, with no gap, until it ends",
		Example: `agent-tty subscribe app | jq -j 'select(.type == "output").payload.data'`,
	},
	Validate: validateSubscribe,
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.SubscribeParams) (*protocol.SubscribeResult, error) {
		oldest := int64(0)
		if p.AfterSeq == nil {
			oldest = s.Log().GetOldestSeq()
			p.AfterSeq = new(oldest - 1)
		}
		err := s.Follow(ctx, *p.AfterSeq, p.ReceiveEvent)
		notice := formatMissingEvents(new(s.GetDaemonStatus(false).Manifest), oldest)
		return toResult(protocol.SubscribeResult{LastSeq: *p.AfterSeq, Notice: notice}, err)
	},
}

var errEventReceived = errors.New("event received")

// WaitForEvent waits for an event after seq. It returns false if the session ended or the subscription failed.
// Reading one event and then fetching the current state has a cost independent of the output volume.
func WaitForEvent(ctx context.Context, c *operation.Caller, target protocol.Target, seq int64) bool {
	params := &protocol.SubscribeParams{Target: target, AfterSeq: &seq, Sink: func([]byte) error { return errEventReceived }}
	_, err := Subscribe.Call(ctx, c, params)
	return errors.Is(err, errEventReceived)
}
