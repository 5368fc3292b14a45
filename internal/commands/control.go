package commands

import (
	"cmp"
	"context"
	"fmt"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/render"
	"agent-tty/session"
	"agent-tty/session/platform"
)

// Focus reports a change of focus.
var Focus = &operation.Op[protocol.FocusParams, protocol.InputResult]{
	Spec: operation.Spec{
		Name: "focus", BatchVerb: "focus", Group: operation.GroupInput,
		Summary: "Tell the program that its window gained or lost the focus, if it enabled focus reporting",
	},
	Validate: func(p *protocol.FocusParams, _ *operation.Caller) error {
		return validateSnapshotOptions(&p.SnapshotOptions)
	},
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.FocusParams) (*protocol.InputResult, error) {
		return toResult(s.SetFocus(ctx, p.State == "in"))
	}),
	FormatText: formatInput,
}

func validateResize(p *protocol.ResizeParams, _ *operation.Caller) error {
	if max(p.PixelWidth, p.PixelHeight) > render.MaxSide {
		return protocol.NewError(protocol.CodeInvalidDimensions, "--pixel-width and --pixel-height must be at most %d", render.MaxSide).
			WithHint("Give a smaller size.")
	}
	if p.Cols == 0 || p.Rows == 0 {
		return protocol.NewError(protocol.CodeInvalidDimensions, "resize requires --cols and --rows, each at least 1")
	}
	return cmp.Or(checkSize(p.Cols, p.Rows), validateSnapshotOptions(&p.SnapshotOptions))
}

// Resize changes the size.
var Resize = &operation.Op[protocol.ResizeParams, protocol.ResizeResult]{
	Spec: operation.Spec{
		Name: "resize", BatchVerb: "resize", Group: operation.GroupInput,
		Summary: "Change the terminal's size",
		Example: "agent-tty resize app --cols 120 --rows 40",
	},
	Validate: validateResize,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.ResizeParams) (*protocol.ResizeResult, error) {
		seq, err := s.Resize(ctx, p.Cols, p.Rows, p.PixelWidth, p.PixelHeight)
		return toResult(protocol.ResizeResult{Cols: p.Cols, Rows: p.Rows, Seq: seq}, err)
	}),
	FormatText: func(r *protocol.ResizeResult) string {
		return formatAttached(r.Snapshot, fmt.Sprintf("resized to %dx%d", r.Cols, r.Rows))
	},
}

func validateSignal(p *protocol.SignalParams, _ *operation.Caller) error {
	name, ok := platform.ParseSignal(p.Signal)
	if !ok {
		return protocol.NewError(protocol.CodeInvalidSignal, "%q is not a signal on this system", p.Signal)
	}
	p.Signal = name
	return validateSnapshotOptions(&p.SnapshotOptions)
}

// Signal sends a signal.
var Signal = &operation.Op[protocol.SignalParams, protocol.SignalResult]{
	Spec: operation.Spec{
		Name: "signal", BatchVerb: "signal", Group: operation.GroupInput,
		Summary: "Send a signal to the foreground job",
	},
	Validate: validateSignal,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.SignalParams) (*protocol.SignalResult, error) {
		seq, err := s.SendSignal(ctx, p.Signal)
		return toResult(protocol.SignalResult{Signal: p.Signal, Delivered: true, Seq: seq}, err)
	}),
	FormatText: func(r *protocol.SignalResult) string { return formatAttached(r.Snapshot, "sent "+r.Signal) },
}

func validateMark(p *protocol.MarkParams, _ *operation.Caller) error {
	if len(p.Label) > 1000 {
		return protocol.NewError(protocol.CodeInvalidInput, "the label must be at most 1000 bytes, got %d", len(p.Label))
	}
	return nil
}

// Mark adds a labelled event to the log.
var Mark = &operation.Op[protocol.MarkParams, protocol.MarkResult]{
	Spec: operation.Spec{
		Name: "mark", BatchVerb: "mark", Group: operation.GroupInput,
		Summary: "Label the current seq, for --at-mark, --from, --to and exports",
	},
	Validate: validateMark,
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.MarkParams) (*protocol.MarkResult, error) {
		seq, err := s.AppendAnnotation(ctx, &record.Event{Type: record.Marker, Payload: record.Payload{Label: p.Label}}, p.NoSettle)
		return toResult(protocol.MarkResult{Seq: seq}, err)
	},
	FormatText: func(r *protocol.MarkResult) string { return fmt.Sprint("marked at seq ", r.Seq) },
}
