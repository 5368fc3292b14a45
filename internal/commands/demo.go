package commands

import (
	"context"
	"fmt"
	"time"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

const maxCaptionBytes = 1000

// Sleep pauses a script.
var Sleep = &operation.Op[protocol.SleepParams, protocol.SleepResult]{
	Spec: operation.Spec{
		Name: "sleep", BatchVerb: "sleep", Group: operation.GroupArtifacts, IgnoresConfig: true,
		Summary: "Pause for a fixed time, to pace a recording",
		Details: "To synchronize with the program, use wait or expect instead.",
		Example: `agent-tty batch app '[{"run":"ls"},{"sleep":1500}]'`,
	},
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.SleepParams) (*protocol.SleepResult, error) {
		if _, err := c.FindSession(&p.Target); err != nil {
			return nil, err
		}
		select {
		case <-time.After(operation.Milliseconds(p.DurationMs)):
			return &protocol.SleepResult{SleptMs: p.DurationMs}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	},
}

// Hide starts an interval that exports omit.
var Hide = &operation.Op[protocol.VisibilityParams, protocol.MarkResult]{
	Spec: operation.Spec{
		Name: "hide", BatchVerb: "hide", Group: operation.GroupArtifacts, Summary: "Omit what follows from exports, until show",
		Example: `agent-tty batch app '[{"hide":true},{"run":"make; clear"},{"show":true}]'`,
	},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.VisibilityParams) (*protocol.MarkResult, error) {
		return appendAnnotation(ctx, s, record.Hide, "", p.NoSettle)
	},
	FormatText: formatAnnotation,
}

// Show ends the interval that Hide started.
var Show = &operation.Op[protocol.VisibilityParams, protocol.MarkResult]{
	Spec: operation.Spec{
		Name: "show", BatchVerb: "show", Group: operation.GroupArtifacts,
		Summary: "End the interval that hide started",
	},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.VisibilityParams) (*protocol.MarkResult, error) {
		return appendAnnotation(ctx, s, record.Show, "", p.NoSettle)
	},
	FormatText: formatAnnotation,
}

// Caption sets the caption of exports from this point on.
var Caption = &operation.Op[protocol.CaptionParams, protocol.MarkResult]{
	Spec: operation.Spec{
		Name: "caption", BatchVerb: "caption", Group: operation.GroupArtifacts,
		Summary: "Show a caption in videos and reports, until the next one",
		Example: "agent-tty caption app 'Filter the list with /'",
	},
	Validate: func(p *protocol.CaptionParams, _ *operation.Caller) error {
		if len(p.Text) > maxCaptionBytes {
			return protocol.NewError(protocol.CodeInvalidInput, "text must be at most %d bytes, got %d", maxCaptionBytes, len(p.Text))
		}
		return nil
	},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.CaptionParams) (*protocol.MarkResult, error) {
		return appendAnnotation(ctx, s, record.Caption, p.Text, p.NoSettle)
	},
	FormatText: formatAnnotation,
}

func appendAnnotation(
	ctx context.Context, s *session.Session, eventType record.Type, label string, noSettle bool,
) (*protocol.MarkResult, error) {
	seq, err := s.AppendAnnotation(ctx, &record.Event{Type: eventType, Payload: record.Payload{Label: label}}, noSettle)
	if err != nil {
		return nil, err
	}
	return &protocol.MarkResult{Seq: seq}, nil
}

func formatAnnotation(r *protocol.MarkResult) string { return fmt.Sprint("logged at seq ", r.Seq) }
