package commands

import (
	"context"

	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/screen"
	"agent-tty/session"
)

// Find lists the matches of a locator.
var Find = &operation.Op[protocol.FindParams, protocol.FindResult]{
	Spec: operation.Spec{
		Name: "find", BatchVerb: "find", Group: operation.GroupReading,
		Summary: "List the spans of the screen that match a text, regex, style or region",
		Details: "Each match is printed as ROW:COL+WIDTH STYLE TEXT. No match is not an error.",
		Example: "agent-tty find app --style highlighted",
	},
	Validate: func(p *protocol.FindParams, _ *operation.Caller) error {
		if p.IsEmpty() {
			return protocol.NewError(protocol.CodeInvalidInput, "find requires --text, --regex, --style or --region")
		}
		_, err := locator.Compile(&p.Locator)
		return err
	},
	RunInSession: findMatches,
	FormatText:   func(r *protocol.FindResult) string { return locator.FormatSpans(r.Matches) },
}

func findMatches(ctx context.Context, s *session.Session, p *protocol.FindParams) (*protocol.FindResult, error) {
	compiled, err := locator.Compile(&p.Locator)
	if err != nil {
		return nil, err
	}
	result := new(protocol.FindResult)
	var frame *screen.Frame
	err = s.Read(ctx, p.ReadPosition, func(view session.View) error {
		frame, result.CapturedAtSeq, result.Notice = view.Term.GetFrame(), view.Seq, view.Notice
		return compiled.CheckBounds(view.Term.GetSize())
	})
	if err != nil {
		return nil, err
	}
	result.Matches = compiled.Find(frame)
	return result, nil
}
