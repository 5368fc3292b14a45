package commands

import (
	"cmp"
	"context"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

// validateRun validates and completes the parameters.
func validateRun(p *protocol.RunParams, c *operation.Caller) error {
	switch err := ResolveText(&p.Command, &p.File, "command", c.ReadText); {
	case err != nil:
		return err
	case p.Timeout == 0:
		return protocol.NewError(protocol.CodeInvalidDuration, "--timeout must be greater than 0").WithHint("To leave the command running, use --no-wait.")
	case p.Checked && p.NoWait:
		return protocol.NewError(protocol.CodeInvalidInput, "--check and --no-wait are mutually exclusive, because --check needs the exit status")
	}
	return validateSnapshotOptions(&p.SnapshotOptions)
}

// Run runs a shell command.
var Run = &operation.Op[protocol.RunParams, protocol.RunResult]{
	Spec: operation.Spec{
		Name: "run", BatchVerb: "run", Group: operation.GroupCore, Summary: "Run a command in the session's shell, and return its output and status",
		Details: "The call succeeds once the command completes, whatever its status, unless --check is given.",
		Example: "agent-tty run app 'make test' --check --timeout 300000",
	},
	Validate: validateRun,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.RunParams) (*protocol.RunResult, error) {
		text := cmp.Or(strings.TrimRight(string(p.Command), "\n"), " ")
		return s.Run(ctx, session.Command{
			Text: text, Timeout: operation.Milliseconds(p.Timeout), NoWait: p.NoWait, Wrap: p.Wrap, UntilInput: p.UntilInput,
			MaxOutput: p.MaxOutput, TypingDelay: operation.Milliseconds(p.Delay),
		})
	}),
	FormatText: func(r *protocol.RunResult) string {
		switch {
		case r.Snapshot != nil:
			return FormatSnapshot(r.Snapshot)
		case r.RunCompletion == nil:
			return string(r.Outcome)
		case r.TimedOut, r.Outcome == protocol.OutcomeAwaitingInput, r.Output == "":
			return strings.TrimRight(r.Screen, "\n")
		}
		return r.Output
	},
	GetFailure: func(p *protocol.RunParams, r *protocol.RunResult) *protocol.Error {
		switch {
		case r.RunCompletion == nil:
		case r.TimedOut:
			return protocol.NewError(protocol.CodeWaitTimeout, "the command is still running after %d ms, with %s in the foreground", p.Timeout, r.Foreground).
				WithHint("Continue with `wait --prompt`, answer it with `type` or `send-keys`, or stop it with `send-keys Ctrl+C`.")
		case p.Checked && r.Outcome == protocol.OutcomeAwaitingInput:
			return protocol.NewError(protocol.CodeCommandFailed, "the command has not completed: %s waits for input", r.Foreground)
		case p.Checked && r.ExitCode == nil, (p.Checked || p.NoWait) && r.Outcome == protocol.OutcomeShellExited:
			return protocol.NewError(protocol.CodeCommandFailed, "the shell exited before the command completed")
		case p.Checked && *r.ExitCode != 0:
			return protocol.NewError(protocol.CodeCommandFailed, "the command exited with status %d", *r.ExitCode)
		}
		return nil
	},
}
