package commands

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/session"
)

// Mouse sends a mouse action.
var Mouse = &operation.Op[protocol.MouseParams, protocol.MouseResult]{
	Spec: operation.Spec{
		Name: "mouse", BatchVerb: "mouse", Group: operation.GroupInput,
		Summary: "Click, drag, move or scroll",
		Details: "It waits for a locator to match. Several matches without --nth are AMBIGUOUS_MATCH, and nothing is sent.",
		Example: "agent-tty mouse app click --text Save --snapshot diff",
	},
	Validate: func(p *protocol.MouseParams, _ *operation.Caller) error {
		_, err := buildGesture(p)
		return cmp.Or(err, validateSnapshotOptions(&p.SnapshotOptions))
	},
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.MouseParams) (*protocol.MouseResult, error) {
		gesture, err := buildGesture(p)
		if err != nil {
			return nil, err
		}
		return s.Mouse(ctx, gesture)
	}),
	FormatText: func(r *protocol.MouseResult) string {
		return formatAttached(r.Snapshot, fmt.Sprintf("row %d, column %d, at seq %d", r.Row, r.Col, r.Seq))
	},
}

func buildGesture(p *protocol.MouseParams) (gesture session.MouseGesture, err error) {
	const maxRepeatCount = 1000
	gesture = session.MouseGesture{Action: p.Action, RepeatCount: *cmp.Or(p.Count, new(1)), Timeout: operation.Milliseconds(p.Timeout)}
	isRepeatable := strings.HasSuffix(p.Action, "click") || strings.HasPrefix(p.Action, "scroll")
	hasEndOption := cmp.Or(p.ToRow, p.ToCol, p.ToNth) != nil || p.ToText != ""
	switch {
	case gesture.RepeatCount < 1 || gesture.RepeatCount > maxRepeatCount:
		return gesture, protocol.NewError(protocol.CodeInvalidInput, "--count must be from 1 to %d, got %d", maxRepeatCount, *p.Count)
	case p.Count != nil && !isRepeatable:
		return gesture, protocol.NewError(protocol.CodeInvalidInput, "--count requires a click or a scroll, got the action %q", p.Action)
	case hasEndOption && p.Action != "drag":
		return gesture, protocol.NewError(protocol.CodeInvalidInput, "--to-row, --to-col, --to-text and --to-nth require the action drag")
	}
	if gesture.Modifiers, err = parseMouseModifiers(p.Modifiers); err != nil {
		return gesture, err
	}
	const startUsage = "give either --row and --col, or a locator (--text, --regex, --style, --region)"
	gesture.Start, err = buildMouseTarget(p.Row, p.Col, &p.Locator, startUsage)
	if err != nil || p.Action != "drag" {
		return gesture, err
	}
	endLocator := protocol.Locator{Nth: p.ToNth, IgnoreCase: p.IgnoreCase}
	if p.ToText != "" {
		endLocator.Text = []string{p.ToText}
	}
	gesture.End, err = buildMouseTarget(p.ToRow, p.ToCol, &endLocator, "a drag requires either --to-row and --to-col, or --to-text")
	return gesture, err
}

func buildMouseTarget(row, col *int, options *protocol.Locator, usage string) (target session.MouseTarget, err error) {
	switch {
	case row != nil && col != nil && options.IsEmpty() && options.Nth == nil:
		target.Row, target.Col = *row, *col
	case row == nil && col == nil && !options.IsEmpty():
		target.Locator, err = locator.Compile(options)
	default:
		err = protocol.NewError(protocol.CodeInvalidInput, "%s", usage)
	}
	return target, err
}

// parseMouseModifiers returns the bits that xterm adds to a button's code.
func parseMouseModifiers(options []string) (bits uint8, err error) {
	for _, option := range options {
		for name := range strings.SplitSeq(strings.ReplaceAll(option, "+", ","), ",") {
			switch strings.ToLower(strings.TrimSpace(name)) {
			case "shift":
				bits |= 4
			case "alt":
				bits |= 8
			case "ctrl", "control":
				bits |= 16
			default:
				return 0, protocol.NewError(protocol.CodeInvalidInput, "--modifiers takes ctrl, alt and shift, got %q", name)
			}
		}
	}
	return bits, nil
}
