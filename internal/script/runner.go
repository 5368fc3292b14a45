// Package script runs sequences of steps. Batches, scenarios, test files and tapes are parsed to the same steps.
package script

import (
	"context"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
)

// MaxSteps is the limit of steps in one script.
const MaxSteps = 100_000

// StatusNotRun is the status of the steps that follow a failure or an interruption.
const StatusNotRun record.StepStatus = "not-run"

// placeholderSessionID satisfies validation until the runner sets the target.
const placeholderSessionID = "script"

// ParsedStep is an operation with validated parameters.
type ParsedStep struct {
	Op     operation.Operation
	Params any
	Line   int // in the script, from 1
}

// NewStep validates params, which must embed protocol.Target. The runner sets the target.
func NewStep(c *operation.Caller, op operation.Operation, params any, line int) (ParsedStep, error) {
	params.(protocol.Targeted).GetTarget().ID = placeholderSessionID
	return ParsedStep{Op: op, Params: params, Line: line}, op.ValidateParams(c, params)
}

// StepOutcome is the outcome of one step. A failed step may have a Result too.
type StepOutcome struct {
	Status   record.StepStatus
	Result   any
	Error    *protocol.Error
	Duration time.Duration
}

// Runner runs steps in one session, and records them there.
type Runner struct {
	Caller *operation.Caller
	Target protocol.Target
	// Script is the kind of script, such as "batch", and File is its path, if any.
	Script, File string
	// KeepGoing runs the steps that follow a failure.
	KeepGoing bool
	// Force sets the force option of every input step.
	Force bool
}

// Run returns one outcome for each step. A wait without afterSeq counts only what follows the previous input step.
// Running a step may modify its Params.
func (r Runner) Run(ctx context.Context, steps []ParsedStep) []StepOutcome {
	outcomes := make([]StepOutcome, len(steps))
	var baseline *int64
	isStopped := false
	for index, step := range steps {
		outcome := &outcomes[index]
		if isStopped {
			outcome.Status = StatusNotRun
			continue
		}
		r.completeParams(step.Params, baseline)
		origin := record.StepOrigin{Script: r.Script, File: r.File, Line: step.Line, Index: index, Count: len(steps)}
		startTime := time.Now()
		outcome.Result, outcome.Error = r.Caller.PerformStep(ctx, step.Op, step.Params, &origin)
		outcome.Duration = time.Since(startTime)
		if seq, sentInput := getInputSeq(outcome.Result); sentInput {
			baseline = &seq
		}
		switch {
		case outcome.Error == nil:
			outcome.Status = record.StepCompleted
		case ctx.Err() != nil:
			outcome.Status, isStopped = record.StepInterrupted, true
		default:
			outcome.Status, isStopped = record.StepFailed, !r.KeepGoing
		}
	}
	return outcomes
}

func (r Runner) completeParams(params any, baseline *int64) {
	*params.(protocol.Targeted).GetTarget() = r.Target
	if input, ok := params.(protocol.InputParams); ok && r.Force {
		input.GetInputTarget().Force = true
	}
	if wait, ok := params.(*protocol.WaitParams); ok && wait.AfterSeq == nil {
		wait.AfterSeq = baseline
	}
}

func getInputSeq(result any) (seq int64, sentInput bool) {
	switch result := result.(type) {
	case *protocol.InputResult:
		return result.Seq, true
	case *protocol.KeysResult:
		return result.Seq, true
	case *protocol.MouseResult:
		return result.Seq, true
	case *protocol.AskResult:
		return result.Seq, true
	case *protocol.RunResult:
		return result.Seq, true
	}
	return 0, false
}

// RunInNewSession creates a session, calls run, and destroys the session. The session also ends if this process is killed.
func RunInNewSession(ctx context.Context, c *operation.Caller, params *protocol.CreateParams, run func(protocol.Target) error) error {
	return runInNewSession(ctx, c, params, protocol.DestroyParams{}, run)
}

func runInNewSession(
	ctx context.Context, c *operation.Caller, params *protocol.CreateParams, destroy protocol.DestroyParams,
	run func(protocol.Target) error,
) error {
	params.Owned = true
	created, err := commands.Create.Call(ctx, c, params)
	if err != nil {
		return err
	}
	runErr := run(protocol.Target{ID: created.SessionID})
	destroy.ID = created.SessionID
	_, err = commands.Destroy.Call(context.WithoutCancel(ctx), c, &destroy)
	if runErr != nil {
		return runErr
	}
	return err
}
