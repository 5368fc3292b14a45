package commands

import (
	"context"
	"fmt"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
	"agent-tty/session/platform"
)

// Wait waits for conditions.
var Wait = &operation.Op[protocol.WaitParams, protocol.WaitResult]{
	Spec: operation.Spec{
		Name: "wait", BatchVerb: "wait", Group: operation.GroupCore,
		Summary: "Wait until the screen or the program meets every condition given",
		Details: "With no condition, it waits for 500 ms without output. A submitted command line never satisfies a wait. " +
			"A wait for the output of a command ends at once if that command fails.",
		Example: "agent-tty wait app --text 'Listening on' --fail-on 'panic|Error' --timeout 60000",
	},
	Validate:     validateWait,
	RunInSession: runWait,
	FormatText:   formatWait,
	GetFailure:   func(_ *protocol.WaitParams, r *protocol.WaitResult) *protocol.Error { return getWaitFailure(r) },
}

func validateWait(p *protocol.WaitParams, _ *operation.Caller) error {
	if p.MaxWait != nil {
		p.Timeout, p.MaxWait = (operation.Seconds(*p.MaxWait).Microseconds()+999)/1000, nil
	}
	return validateConditions(&p.WaitConditions)
}

func validateConditions(conditions *protocol.WaitConditions) error {
	if conditions.Input && !conditions.InferInput && !platform.CanObserveReads() {
		return protocol.NewError(protocol.CodeInvalidInput, "--input is unavailable: this system does not report terminal reads").
			WithHint("Wait for the program's prompt with --text and --scope cursor-line, or with --idle-ms.")
	}
	return session.ValidateWaitConditions(conditions)
}

func runWait(ctx context.Context, s *session.Session, p *protocol.WaitParams) (*protocol.WaitResult, error) {
	timeout := operation.Milliseconds(p.Timeout)
	if p.Snapshot == "" {
		return s.Wait(ctx, p.WaitConditions, timeout)
	}
	request, err := beginSnapshot(ctx, s, protocol.SnapshotOptions{Snapshot: p.Snapshot, MaskOptions: p.MaskOptions}, false)
	if err != nil {
		return nil, err
	}
	result, err := s.Wait(ctx, p.WaitConditions, timeout)
	if err != nil {
		return nil, err
	}
	result.Snapshot, err = request.capture(ctx, false)
	return result, err
}

func formatWait(r *protocol.WaitResult) string {
	switch {
	case r.Diff != "":
		return r.Diff
	case !r.Matched:
		return strings.TrimRight(r.Screen, "\n")
	case r.Snapshot == nil:
		return summarizeWait(r)
	case r.Met != "" || r.ExitCode != nil || r.ExitSignal != nil:
		return FormatSnapshot(r.Snapshot) + "\n[" + summarizeWait(r) + "]"
	}
	return FormatSnapshot(r.Snapshot)
}

func summarizeWait(r *protocol.WaitResult) string {
	var facts []string
	if r.UpdatedGolden != "" {
		facts = append(facts, "updated "+r.UpdatedGolden)
	}
	if r.Met != "" {
		facts = append(facts, "met "+r.Met)
	}
	if r.MatchedText != "" {
		facts = append(facts, fmt.Sprintf("matched %q at seq %d", r.MatchedText, r.CapturedAtSeq))
	}
	if r.ExitCode != nil {
		facts = append(facts, fmt.Sprint("exit status ", *r.ExitCode))
	} else if r.ExitSignal != nil {
		facts = append(facts, "killed by "+*r.ExitSignal)
	}
	if facts == nil {
		return fmt.Sprint("met at seq ", r.CapturedAtSeq)
	}
	return strings.Join(facts, "; ")
}

func getWaitFailure(r *protocol.WaitResult) *protocol.Error {
	unmet := strings.Join(r.Unmet, " and ")
	switch {
	case r.Matched:
		return nil
	case r.Failure == protocol.CodeCommandFailed:
		return protocol.NewError(r.Failure, "the command exited with status %d while waiting for %s", *r.ExitCode, unmet).
			WithHint("Its last output is on the screen; `history` has the rest.")
	case r.Failure == protocol.CodeAssertionFailed:
		return protocol.NewError(r.Failure, "expected %s; actual: %s", r.Expected, r.Actual)
	case r.BaselineNote != "":
		const format = "timed out waiting for %s: %s; use `expect` to test the present screen"
		return protocol.NewError(protocol.CodeWaitTimeout, format, unmet, r.BaselineNote).
			WithHint("A wait counts only the output that follows its baseline; `expect` has no baseline.")
	}
	return protocol.NewError(protocol.CodeWaitTimeout, "timed out waiting for %s, with %s in the foreground", unmet, r.Foreground)
}
