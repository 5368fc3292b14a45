package tape

import (
	"context"
	"regexp"
	"strings"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// The scopes of Wait.
const (
	lineScope   = "Line"
	screenScope = "Screen"
)

// minPollInterval limits how often Wait fetches the screen of a program that prints continuously.
const minPollInterval = 5 * time.Millisecond

type waitParams struct {
	protocol.Target
	Regex     string `json:"regex" help:"the RE2 expression"`
	Scope     string `json:"scope" help:"Line or Screen"`
	TimeoutMs int64  `json:"timeoutMs" help:"the timeout in ms"`
}

// waitForMatch is the Wait of vhs. Unlike the wait operation, it matches rows and not logical lines,
// it matches echoed input and older output, and ^ and $ bound the whole scope.
var waitForMatch = &operation.Op[waitParams, struct{}]{
	Spec: operation.Spec{Name: "wait"},
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *waitParams) (*struct{}, error) {
		pattern := regexp.MustCompile(p.Regex) // the parser has compiled it
		waitCtx, cancel := context.WithTimeout(ctx, operation.Milliseconds(p.TimeoutMs))
		defer cancel()
		for {
			frame, err := commands.Frame.Call(ctx, c, &protocol.FrameParams{Target: p.Target})
			if err != nil {
				return nil, err
			}
			terminal := commands.RestoreTerminal(frame)
			screenText := strings.Join(listRowTexts(terminal.GetFrame()), "\n")
			text := screenText
			if p.Scope == lineScope {
				text = strings.Split(screenText, "\n")[terminal.GetCursor().Row]
			}
			code := protocol.CodeWaitTimeout
			switch {
			case pattern.MatchString(text):
				return &struct{}{}, nil
			case frame.Manifest.Status.IsEnded():
				code = protocol.CodeSessionNotRunning
			case waitCtx.Err() == nil:
				commands.WaitForEvent(waitCtx, c, p.Target, frame.Seq)
				time.Sleep(minPollInterval)
				continue
			}
			return nil, newWaitError(code, p).WithDetails(protocol.ErrorDetails{Screen: strings.TrimRight(screenText, "\n")})
		}
	},
}

func newWaitError(code protocol.ErrorCode, p *waitParams) *protocol.Error {
	subject := "the screen"
	if p.Scope == lineScope {
		subject = "the cursor's row"
	}
	if code == protocol.CodeSessionNotRunning {
		return protocol.NewError(code, "the shell exited before %s matched /%s/", subject, p.Regex)
	}
	return protocol.NewError(code, "%s did not match /%s/ within %v", subject, p.Regex, operation.Milliseconds(p.TimeoutMs))
}

// markIfRunning is mark, but succeeds without a result after the shell has exited, because a tape may end with "exit".
var markIfRunning = &operation.Op[protocol.MarkParams, markResult]{
	Spec: operation.Spec{Name: "mark"},
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.MarkParams) (*markResult, error) {
		_, err := commands.Mark.Call(ctx, c, p)
		if protocol.HasCode(err, protocol.CodeSessionNotRunning) {
			return &markResult{}, nil
		}
		return &markResult{isLogged: true}, err
	},
}

type markResult struct{ isLogged bool }
