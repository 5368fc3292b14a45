package script

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

// Batch runs JSON steps in one session.
var Batch = &operation.Op[protocol.BatchParams, protocol.BatchResult]{
	Spec: operation.Spec{
		Name: "batch", Group: operation.GroupCore,
		Summary: "Run many steps in one call; each wait counts only the output after the previous input",
		Details: `A step is {"VERB": VALUE}, with any options of the verb's command in camelCase. ` +
			"All steps are validated before any input is sent.",
		Example: `agent-tty batch app '[{"run":"htop","noWait":true},{"wait":"PID"},{"sendKeys":["q"]}]'`,
	},
	Validate:    validateBatch,
	RunInCaller: runBatch,
	FormatText:  formatBatch,
	GetFailure:  getBatchFailure,
}

// validateBatch also replaces File with the file's contents.
func validateBatch(p *protocol.BatchParams, c *operation.Caller) error {
	if (p.New || c.Selected != "") && p.Steps == "" && p.File == "" {
		p.ID, p.Steps = "", protocol.Document(p.ID) // the only positional argument is the steps
	}
	if p.ID == "" && !p.New {
		p.ID = c.Selected
	}
	switch {
	case p.New == (p.ID != ""):
		return protocol.NewError(protocol.CodeInvalidInput, "exactly one of a session ID and --new is required")
	case p.Steps != "" && p.File != "":
		return protocol.NewError(protocol.CodeInvalidInput, "the steps argument and --file are mutually exclusive")
	case p.New:
		if err := commands.ValidateCreate(&p.CreateParams, c); err != nil {
			return err
		}
	case !reflect.ValueOf(p.CreateParams).IsZero():
		return protocol.NewError(protocol.CodeInvalidInput, "a command and the options of create require --new")
	}
	if p.File == "" {
		return nil
	}
	text, err := c.ReadText(p.File, 4*session.MaxInput)
	p.Steps, p.SourcePath, p.File = protocol.Document(text), p.File, ""
	return err
}

func runBatch(ctx context.Context, c *operation.Caller, p *protocol.BatchParams) (result *protocol.BatchResult, err error) {
	steps, err := parseBatch(c, p.Steps)
	if err != nil {
		return nil, err
	}
	runSteps := func(target protocol.Target) error {
		if _, err := c.FindSession(&target); err != nil {
			return err
		}
		runner := Runner{Caller: c, Target: target, Script: "batch", File: p.SourcePath, KeepGoing: p.KeepGoing, Force: p.Force}
		result = buildBatchResult(target.ID, steps, runner.Run(ctx, steps))
		return nil
	}
	if p.New {
		err = RunInNewSession(ctx, c, &p.CreateParams, runSteps)
	} else {
		err = runSteps(protocol.Target{ID: p.ID})
	}
	return result, err
}

func buildBatchResult(sessionID string, steps []ParsedStep, outcomes []StepOutcome) *protocol.BatchResult {
	result := &protocol.BatchResult{SessionID: sessionID, Steps: make([]protocol.BatchStepResult, len(steps)), FailedIndices: []int{}}
	for index, outcome := range outcomes {
		stepResult := &result.Steps[index]
		*stepResult = protocol.BatchStepResult{
			Index: index, Kind: steps[index].Op.Describe().BatchVerb, Status: string(outcome.Status),
			DurationMs: outcome.Duration.Milliseconds(), Error: outcome.Error, Result: outcome.Result,
		}
		switch params := steps[index].Params.(type) {
		case *protocol.RunParams:
			stepResult.NoWait = &params.NoWait
		case *protocol.WaitParams:
			if outcome.Status != StatusNotRun {
				stepResult.WaitBaseline = params.AfterSeq
			}
		}
		if run, ok := outcome.Result.(*protocol.RunResult); ok {
			stepResult.RunOutcome = run.Outcome
			if run.RunCompletion != nil && run.Completed {
				stepResult.RunOutcome = protocol.OutcomeCompleted
			}
		}
		switch outcome.Status {
		case record.StepCompleted:
			result.CompletedCount++
		case record.StepFailed:
			result.FailedIndices = append(result.FailedIndices, index)
		}
	}
	return result
}

func formatBatch(r *protocol.BatchResult) string {
	var output strings.Builder
	for _, step := range r.Steps {
		fmt.Fprintf(&output, "[%d] %s: %s", step.Index, step.Kind, step.Status)
		op, result := lookupVerb(step.Kind), step.Result
		if members, isFromServer := result.(map[string]json.RawMessage); isFromServer && op != nil {
			result = reflect.New(op.GetResultType()).Interface()
			_ = json.Unmarshal(protocol.Marshal(members, ""), result) // the server encoded the same type
		}
		if run, ok := result.(*protocol.RunResult); ok && run.RunCompletion != nil && run.ExitCode != nil && *run.ExitCode != 0 {
			fmt.Fprint(&output, " with exit status ", *run.ExitCode)
		}
		text := ""
		if result != nil && op != nil {
			text = strings.TrimRight(op.FormatResult(result), "\n")
		}
		if strings.Contains(text, "\n") {
			output.WriteString("\n" + indentLines(text, "    "))
		} else if text != "" {
			output.WriteString(": " + text)
		}
		output.WriteByte('\n')
	}
	return output.String()
}

func indentLines(text, prefix string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

func getBatchFailure(p *protocol.BatchParams, r *protocol.BatchResult) *protocol.Error {
	for _, step := range r.Steps {
		if step.Error == nil {
			continue
		}
		failure := protocol.PrefixError(step.Error, "step %d (%s)", step.Index, step.Kind)
		if p.KeepGoing {
			failure.Code = protocol.CodeChecksFailed
		}
		return failure
	}
	return nil
}
