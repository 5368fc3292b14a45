package script

import (
	"context"
	"encoding/json"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/record"
)

// LibraryHandler serves the tests that the client libraries run, under the rules of check:
// create defaults to a shell without rc files, and destroy fails if the program crashed.
type LibraryHandler struct{ Caller *operation.Caller }

// HandleRequest implements rpc.Handler.
func (h LibraryHandler) HandleRequest(ctx context.Context, request rpc.Request) (any, *protocol.Error) {
	op := operation.Lookup(request.Op)
	if op != commands.Create && op != commands.Destroy {
		return h.Caller.HandleRequest(ctx, request)
	}
	params, err := operation.DecodeParams(op, request.Params)
	if err == nil {
		err = operation.RejectEmptyOptions(op, request.Params)
	}
	if err != nil {
		return nil, protocol.ToError(err)
	}
	var crash *protocol.Error
	switch params := params.(type) {
	case *protocol.CreateParams:
		params.Owned = true
		if len(params.Command) == 0 && params.Shell == "" {
			command, env := getDefaultCommand()
			params.Command, params.Env = command, append(env, params.Env...)
		}
	case *protocol.DestroyParams:
		crash = h.findUnassertedCrash(ctx, protocol.Target{ID: params.ID})
	}
	result, failure := h.Caller.Perform(ctx, op, params)
	if failure != nil {
		return result, failure
	}
	return result, crash
}

// findUnassertedCrash reports a crash once, and records it as a failed step so that the session's report shows it.
// It returns nil for a session that cannot be read, which destroy then reports.
func (h LibraryHandler) findUnassertedCrash(ctx context.Context, target protocol.Target) *protocol.Error {
	sessionDir, err := h.Caller.FindSession(&target)
	if err != nil {
		return nil
	}
	var steps []ParsedStep
	var outcomes []StepOutcome
	endsWithInput := false
	for step, err := range record.Log(sessionDir.Path()).ReadSteps() {
		if err != nil || step.Verb == commands.Destroy.Name {
			return protocol.ToError(err)
		}
		endsWithInput = isInputVerb(step.Verb)
		if step.Params["exit"] == nil && step.Params["exitCode"] == nil || step.Status != record.StepCompleted {
			continue
		}
		wait := new(protocol.WaitParams)
		_ = json.Unmarshal(protocol.Marshal(step.Params, ""), wait) // the exit conditions always decode
		steps, outcomes = append(steps, ParsedStep{Params: wait}), append(outcomes, StepOutcome{Status: step.Status})
	}
	runner := &testRunner{caller: h.Caller}
	if endsWithInput {
		runner.waitForReaction(ctx, target)
	}
	description, _ := runner.findCrash(ctx, target, steps, outcomes)
	if description == "" {
		return nil
	}
	crash := protocol.NewError(protocol.CodeAssertionFailed, "%s", description).
		WithHint("If that is intended, assert it with expect and exitCode.")
	if snapshot, err := commands.Screen.Call(ctx, h.Caller, &protocol.ScreenParams{Target: target, NoSettle: true}); err == nil {
		crash.Details.Screen = *snapshot.Text
	}
	h.Caller.RecordStep(ctx, target, &record.Step{
		Time: protocol.Now(), Verb: commands.Destroy.Name, BeforeSeq: record.EndSeq,
		Status: record.StepFailed, Code: crash.Code, Message: crash.Message,
	})
	return crash
}

func isInputVerb(verb string) bool {
	for _, op := range operation.List() {
		if spec := op.Describe(); spec.BatchVerb == verb || spec.Name == verb {
			_, isInput := op.NewParams().(protocol.InputParams)
			return isInput
		}
	}
	return false
}
