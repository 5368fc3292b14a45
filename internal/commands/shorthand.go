package commands

import (
	"cmp"
	"context"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

func validateNew(p *protocol.NewParams, c *operation.Caller) error {
	p.Cols, p.Rows = cmp.Or(p.Cols, new(120)), cmp.Or(p.Rows, new(40))
	return ValidateCreate(&p.CreateParams, c)
}

// New is Create at 120x40.
var New = &operation.Op[protocol.NewParams, protocol.NewResult]{
	Spec:     operation.Spec{Name: "new", Group: operation.GroupShorthands, Summary: "create at 120x40, with a first command"},
	Validate: validateNew,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.NewParams) (*protocol.NewResult, error) {
		created, err := Create.Call(ctx, c, &p.CreateParams)
		if err != nil {
			return nil, err
		}
		r := &protocol.NewResult{CreateResult: *created}
		if p.Initial != "" {
			run := Run.NewDefaultParams()
			run.ID, run.Command, run.NoWait = created.SessionID, protocol.Bytes(p.Initial), p.NoWait
			if r.Initial, err = Run.Call(ctx, c, run); err != nil {
				// The caller gets no ID, so it cannot destroy the session itself.
				_, _ = Destroy.Call(context.WithoutCancel(ctx), c, &protocol.DestroyParams{ID: created.SessionID})
			}
		}
		return r, err
	},
	FormatText: func(r *protocol.NewResult) string { return r.SessionID },
	GetFailure: func(_ *protocol.NewParams, r *protocol.NewResult) *protocol.Error {
		if r.Initial == nil {
			return nil
		}
		return Run.GetFailure(Run.NewDefaultParams(), r.Initial)
	},
}

// Close is Destroy.
var Close = &operation.Op[protocol.DestroyParams, protocol.DestroyResult]{
	Spec:        operation.Spec{Name: "close", Group: operation.GroupShorthands, IgnoresConfig: true, Summary: "destroy"},
	Validate:    validateDestroy,
	RunInCaller: runDestroy,
	FormatText:  formatDestroy,
}

// Screen is a text Snapshot.
var Screen = &operation.Op[protocol.ScreenParams, protocol.SnapshotResult]{
	Spec: operation.Spec{
		Name: "screen", Aliases: []string{"terminal"}, Group: operation.GroupShorthands,
		Summary: "snapshot --format text",
	},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.ScreenParams) (*protocol.SnapshotResult, error) {
		return takeSnapshot(ctx, s, &protocol.SnapshotParams{
			Format: "text", IncludeScrollback: p.Full, ReadPosition: protocol.ReadPosition{NoSettle: p.NoSettle},
		})
	},
	FormatText: FormatSnapshot,
}

// ExpectScreen waits on the screen.
var ExpectScreen = &operation.Op[protocol.ExpectTextParams, protocol.ExpectTextResult]{
	Spec: operation.Spec{Name: "expect-screen", Group: operation.GroupShorthands, Summary: "wait --text, for 120 s"},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.ExpectTextParams) (*protocol.ExpectTextResult, error) {
		return waitForText(ctx, s, p, protocol.ScopeScreen)
	},
	FormatText: formatTextWait, GetFailure: getTextWaitFailure,
}

// ExpectHistory waits on the history.
var ExpectHistory = &operation.Op[protocol.ExpectTextParams, protocol.ExpectTextResult]{
	Spec: operation.Spec{Name: "expect-history", Group: operation.GroupShorthands, Summary: "wait --text --scope history, for 120 s"},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.ExpectTextParams) (*protocol.ExpectTextResult, error) {
		return waitForText(ctx, s, p, protocol.ScopeHistory)
	},
	FormatText: formatTextWait, GetFailure: getTextWaitFailure,
}

func waitForText(ctx context.Context, s *session.Session, p *protocol.ExpectTextParams, scope protocol.Scope) (*protocol.ExpectTextResult, error) {
	waited, err := s.Wait(ctx, protocol.WaitConditions{Locator: protocol.Locator{Text: []string{p.Text}}, Scope: scope},
		operation.Seconds(p.MaxWait))
	if err != nil {
		return nil, err
	}
	r := &protocol.ExpectTextResult{WaitResult: *waited}
	if !p.Show {
		return r, nil
	}
	return r, s.Read(ctx, protocol.ReadPosition{NoSettle: true}, func(v session.View) error {
		if r.Content = new(string(v.Term.AppendText(nil))); scope == protocol.ScopeHistory {
			var around protocol.HistoryResult
			fillHistory(&around, v.Term, &protocol.HistoryParams{Around: p.Text})
			r.Content = new(formatHistory(&around))
		}
		return nil
	})
}

func formatTextWait(r *protocol.ExpectTextResult) string {
	if r.Content != nil && r.Matched {
		return *r.Content
	}
	return formatWait(&r.WaitResult)
}

func getTextWaitFailure(_ *protocol.ExpectTextParams, r *protocol.ExpectTextResult) *protocol.Error {
	return getWaitFailure(&r.WaitResult)
}
