package agentcli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record/prompt"
)

// nestingVariables tell an agent CLI that it runs inside another, so that it refuses to start or keeps no transcript.
const nestingVariables = "CLAUDECODE CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SSE_PORT CODEX_THREAD_ID"

func validateStart(p *protocol.AgentStartParams, c *operation.Caller) error {
	if p.ID = cmp.Or(p.ID, c.Selected); p.ID != "" && (p.Cwd+p.Name != "" || p.Env != nil) {
		return protocol.NewError(protocol.CodeInvalidInput, "--cwd, --name and --env apply to a new session, and cannot be combined with an ID")
	} else if strings.TrimSpace(p.Command) == "" {
		return protocol.NewError(protocol.CodeInvalidInput, "the command is empty")
	}
	return nil
}

// ClaudeStart launches an agent CLI.
var ClaudeStart = &operation.Op[protocol.AgentStartParams, protocol.AgentStartResult]{
	Spec: operation.Spec{
		Name: "claude start", Group: operation.GroupConversation, Summary: "Start an agent CLI, wait until it accepts prompts, and print the session's ID",
		Example: "agent-tty claude start --name helper --cwd ~/project --accept",
	},
	Validate:    validateStart,
	RunInCaller: startAgent,
	FormatText:  func(r *protocol.AgentStartResult) string { return r.SessionID },
	GetFailure: func(p *protocol.AgentStartParams, r *protocol.AgentStartResult) *protocol.Error {
		if !r.TimedOut {
			return nil
		}
		return protocol.NewError(protocol.CodeWaitTimeout, "%s was not ready for a prompt after %v s", p.Command, p.MaxWait)
	},
}

func startInNewSession(ctx context.Context, c *operation.Caller, p *protocol.AgentStartParams) error {
	words := strings.Fields(p.Command)
	if strings.ContainsAny(p.Command, "\"'`$&|;<>()*?~#\n") || strings.Contains(words[0], "=") || strings.Contains(p.Command, `\ `) {
		words = []string{"sh", "-c", p.Command}
	}
	created, err := commands.New.Call(ctx, c, &protocol.NewParams{CreateParams: protocol.CreateParams{Command: words, Cwd: p.Cwd, Name: p.Name, Env: p.Env, Unset: strings.Fields(nestingVariables)}})
	if err == nil {
		p.ID = created.SessionID
	} else if strings.HasPrefix(err.Error(), "cannot start "+words[0]) {
		return protocol.ToError(err).WithHint("Install it, or name the agent CLI with --command.")
	}
	return err
}

func startInShell(ctx context.Context, c *operation.Caller, p *protocol.AgentStartParams) error {
	run := commands.Run.NewDefaultParams()
	run.InputTarget, run.Command = protocol.InputTarget{Target: protocol.Target{ID: p.ID}, Force: p.Force}, `echo "$FISH_VERSION"`
	if p.MaxWait > 0 {
		run.Timeout = min(run.Timeout, int(p.MaxWait*1000)+1)
	}
	// Completing this first command also proves that a shell is at its prompt.
	version, err := commands.Run.Call(ctx, c, run)
	if err != nil {
		return err
	}
	run.Command = "unset " + nestingVariables
	if version.Output != "" && version.ExitCode != nil && *version.ExitCode == 0 {
		run.Command = "set -e " + nestingVariables
	}
	if _, err := commands.Run.Call(ctx, c, run); err != nil {
		return err
	}
	p.ID, run.Command, run.NoWait = run.ID, protocol.Bytes(p.Command), true
	_, err = commands.Run.Call(ctx, c, run)
	return err
}

func startAgent(ctx context.Context, c *operation.Caller, p *protocol.AgentStartParams) (*protocol.AgentStartResult, error) {
	deadline, launch := operation.ComputeDeadline(p.MaxWait), startInShell
	if p.ID == "" {
		launch = startInNewSession
	}
	if err := launch(ctx, c, p); err != nil {
		return nil, err
	}
	r, target := &protocol.AgentStartResult{SessionID: p.ID}, protocol.Target{ID: p.ID}
	var readStartTime time.Time // when it was first seen reading, with output on the screen
	done, err := operation.PollUntil(ctx, deadline, func() (bool, error) {
		state, err := Composer.Call(ctx, c, &ComposerParams{Target: target})
		if err != nil {
			return false, err
		}
		r.Screen = strings.TrimRight(state.Screen, "\n")
		if state.HasEnded || state.IsAtPrompt {
			return false, protocol.NewError(protocol.CodeCommandFailed, "%s exited before it accepted a prompt", p.Command).
				WithHint("See why with `agent-tty screen %s`.", p.ID).WithDetails(protocol.ErrorDetails{SessionID: p.ID, Screen: r.Screen})
		} else if !state.IsIdle || state.Reply+state.Lead == "" && !state.Alt && !state.IsBlocked {
			return false, nil
		}
		// A banner may come before a dialog, and an animation may never stop.
		const silenceAfterBox, silenceAfterBanner, animationTimeout = 100 * time.Millisecond, time.Second, 3 * time.Second
		requiredSilence := silenceAfterBanner
		if state.IsBlocked || state.Dialog != nil || prompt.HasPointer(state.Lead) {
			requiredSilence = silenceAfterBox
		}
		readStartTime = cmp.Or(readStartTime, time.Now())
		switch {
		case state.Silence < requiredSilence && time.Since(readStartTime) < animationTimeout:
			return false, nil
		case state.Dialog == nil:
			r.Ready = true
		case state.Dialog.Trust && r.Accepted: // it has yet to act on the answer
			return false, nil
		case state.Dialog.Trust && p.Accept:
			r.Accepted, readStartTime = true, time.Time{}
			_, err := commands.SendKeys.Call(ctx, c, &protocol.KeysParams{InputTarget: protocol.InputTarget{Target: target, Force: p.Force}, Keys: state.Dialog.Yes})
			return false, err
		default:
			r.Notice = dialogNotice
		}
		return true, nil
	})
	r.TimedOut = !done
	return r, err
}
