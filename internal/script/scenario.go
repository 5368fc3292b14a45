package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

// firstPromptTimeoutMs is how long a scenario waits for the prompt of the shell that it creates.
const firstPromptTimeoutMs = 10_000

// Scenario runs step operations from a file until one fails.
var Scenario = &operation.Op[protocol.ScenarioParams, protocol.ScenarioResult]{
	Spec: operation.Spec{
		Name: "scenario", Group: operation.GroupConversation, Summary: "Run the steps in a file until one fails",
		Details: "Each line is a JSON object with the options of step in snake_case. All steps are validated before any input is sent.",
		Example: `echo '{"send":"make test","expect":"PASS","max_wait":600}' | agent-tty scenario -`,
	},
	Validate:    validateScenario,
	RunInCaller: runScenario,
	FormatText:  formatScenario,
	GetFailure: func(_ *protocol.ScenarioParams, r *protocol.ScenarioResult) *protocol.Error {
		for _, step := range r.Steps {
			if step.Error != nil {
				return protocol.PrefixError(step.Error, "line %d", step.Line).
					WithHint("Inspect the session with `agent-tty screen %s`, and end it with `destroy`.", r.SessionID)
			}
		}
		return nil
	},
}

// validateScenario also replaces File with the file's contents.
func validateScenario(p *protocol.ScenarioParams, c *operation.Caller) error {
	p.Session = cmp.Or(p.Session, c.Selected)
	if p.Session != "" && p.Cwd != "" {
		return protocol.NewError(protocol.CodeInvalidInput, "--cwd and --session are mutually exclusive")
	}
	if p.File == "" {
		return nil
	}
	text, err := c.ReadText(p.File, session.MaxInput)
	p.Steps, p.SourcePath, p.File = protocol.Document(text), p.File, ""
	return err
}

func formatSnakeCase(field operation.Field) string { return strings.ReplaceAll(field.Flag(), "-", "_") }

// parseScenarioStep reads the options of step, which a scenario spells in snake case.
func parseScenarioStep(p *protocol.ScenarioParams, c *operation.Caller, item Item) (ParsedStep, error) {
	if item.JSON.Kind() != '{' {
		return ParsedStep{}, protocol.NewError(protocol.CodeInvalidInput,
			`a step must be an object such as {"send":"make","expect":"done"}, got %.40s`, item.JSON)
	}
	options := Step.Fields()[1:] // all but the session ID
	for _, m := range splitObject(item.JSON) {
		field := operation.FindField(Step, m.key)
		if field == nil || field.Name == "id" {
			var names []string
			for _, option := range options {
				names = append(names, formatSnakeCase(option))
			}
			return ParsedStep{}, protocol.NewError(protocol.CodeInvalidInput, "unknown field %q", m.key).
				WithHint("A step takes: %s.", strings.Join(names, ", "))
		} else if field.Name == "expect" && string(m.value) == `""` {
			return ParsedStep{}, protocol.NewError(protocol.CodeInvalidInput, "field %q is empty, so any output would match", m.key).
				WithHint("Give a value, or omit the field.")
		}
	}
	params := Step.NewDefaultParams()
	params.Mode, params.Force = p.Mode, p.Force
	if decodeError, isInvalid := errors.AsType[*home.DecodeError](home.DecodeStrict(item.JSON, params)); isInvalid {
		// Its line would count from the start of the step, not of the file.
		return ParsedStep{}, protocol.NewError(protocol.CodeInvalidInput, "%s", decodeError.Message)
	}
	step, err := NewStep(c, Step, params, item.Line)
	if err == nil {
		return step, nil
	}
	failure := protocol.ToError(protocol.WrapError(protocol.CodeInvalidInput, err))
	for _, option := range options {
		failure.Message = strings.ReplaceAll(failure.Message, option.Name, formatSnakeCase(option))
	}
	return step, failure
}

func runScenario(ctx context.Context, c *operation.Caller, p *protocol.ScenarioParams) (*protocol.ScenarioResult, error) {
	steps, err := parseItems(p.Steps, func(item Item) (ParsedStep, error) { return parseScenarioStep(p, c, item) })
	if err != nil {
		return nil, err
	} else if len(steps) == 0 {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "the scenario has no steps").
			WithHint(`Give a file with lines such as {"send":"make","expect":"done"}, or - for standard input.`)
	}
	target, err := openScenarioSession(ctx, c, p)
	if err != nil {
		return nil, err
	}
	runner := Runner{Caller: c, Target: target, Script: "scenario", File: p.SourcePath}
	result := buildScenarioResult(target.ID, steps, runner.Run(ctx, steps))
	if p.Session != "" || p.Keep || !result.Passed {
		return result, nil
	}
	// A last line that expects no text may still be running, and destroy would interrupt it.
	if last := steps[len(steps)-1].Params.(*protocol.StepParams); last.Expect == "" || last.Cleanup != nil {
		wait := commands.Wait.NewDefaultParams()
		wait.Target, wait.Input, wait.InferInput, wait.MaxWait = target, true, true, &last.MaxWait
		if ready, err := commands.Wait.Call(ctx, c, wait); err == nil && !ready.Matched {
			return result, nil
		}
	}
	_, err = commands.Destroy.Call(context.WithoutCancel(ctx), c, &protocol.DestroyParams{ID: target.ID})
	result.Kept = false
	return result, err
}

func openScenarioSession(ctx context.Context, c *operation.Caller, p *protocol.ScenarioParams) (protocol.Target, error) {
	target := protocol.Target{ID: p.Session}
	if p.Session != "" {
		_, err := c.FindSession(&target)
		return target, err
	}
	created, err := commands.New.Call(ctx, c, &protocol.NewParams{CreateParams: protocol.CreateParams{Cwd: p.Cwd}})
	if err != nil {
		return target, err
	}
	target.ID = created.SessionID
	// A guard needs the first prompt. If none appears, the first step reports the cause.
	wait := commands.Wait.NewDefaultParams()
	wait.Target, wait.Prompt, wait.Timeout = target, true, firstPromptTimeoutMs
	_, _ = commands.Wait.Call(ctx, c, wait)
	return target, nil
}

func buildScenarioResult(sessionID string, steps []ParsedStep, outcomes []StepOutcome) *protocol.ScenarioResult {
	result := &protocol.ScenarioResult{SessionID: sessionID, Passed: true, Kept: true}
	for index, outcome := range outcomes {
		params := steps[index].Params.(*protocol.StepParams)
		stepResult := protocol.ScenarioStepResult{
			Index: index, Line: steps[index].Line, Status: string(outcome.Status), Error: outcome.Error,
			StepResult: protocol.StepResult{Name: params.Name, Read: params.Read},
		}
		if actual, ok := outcome.Result.(*protocol.StepResult); ok {
			stepResult.StepResult = *actual
		}
		if outcome.Error != nil {
			stepResult.Status, result.Passed = "failed", false // a scenario has no status for an interrupted step
		}
		result.Steps = append(result.Steps, stepResult)
	}
	return result
}

func formatScenario(r *protocol.ScenarioResult) string {
	var output strings.Builder
	for _, step := range r.Steps {
		fmt.Fprintf(&output, "%-9s %s\n", step.Status, cmp.Or(step.Name, fmt.Sprint("line ", step.Line)))
		if step.Error != nil && step.Text != "" {
			output.WriteString(indentLines(step.Text, "    ") + "\n")
		}
	}
	if r.Kept {
		output.WriteString("session " + r.SessionID + " is kept\n")
	}
	return output.String()
}
