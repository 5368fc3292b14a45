package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"agent-tty/export/redact"
	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
)

// finalInputIdleMs is how long a program must stay quiet after a test's last input, so that a crash it causes is seen.
// finalInputTimeoutMs bounds that wait for a program that keeps redrawing.
const (
	finalInputIdleMs    = 150
	finalInputTimeoutMs = 500
)

// testRunner runs the tests of one check. It is safe for concurrent use.
type testRunner struct {
	caller    *operation.Caller
	workspace string
	params    *protocol.CheckParams

	mutex          sync.Mutex
	updatedGoldens []string
	artifactError  error // the first one
}

func (r *testRunner) runTest(ctx context.Context, run testRun, index int) protocol.CheckRun {
	test := run.test
	result := protocol.CheckRun{
		File: test.path, Line: test.line, Name: test.name, Size: run.size.String(), Repetition: run.repetition,
		Status: protocol.CheckNotRun,
	}
	if ctx.Err() != nil {
		return result
	}
	startTime := time.Now()
	directory := filepath.Join(r.workspace, strconv.Itoa(index))
	defer os.RemoveAll(directory) // the workspace's cleanup removes what this cannot
	failure, err := r.runInSession(ctx, run, directory)
	if err != nil && failure == nil {
		failure = newFailure(test.commandLine, protocol.ToError(protocol.WrapError(protocol.CodeStorageWrite, err)))
	}
	result.DurationMs = time.Since(startTime).Milliseconds()
	switch {
	case failure == nil:
		result.Status = protocol.CheckPassed
	case ctx.Err() == nil:
		result.Status, result.Failure = protocol.CheckFailed, failure
	}
	return result
}

func (r *testRunner) runInSession(ctx context.Context, run testRun, directory string) (failure *protocol.CheckFailure, _ error) {
	steps, err := run.test.buildSteps(r.caller, run.size, r.params.Update)
	if err != nil {
		return nil, err
	}
	createParams, err := run.test.prepareRun(directory, run.size)
	if err != nil {
		return nil, err
	}
	var target protocol.Target
	// runSteps has reached its verdict before the destroy, so waiting for the program to settle would only cost time.
	err = runInNewSession(ctx, r.caller, createParams, protocol.DestroyParams{NoSettle: true}, func(created protocol.Target) error {
		target = created
		failure = r.runSteps(ctx, run.test, target, steps)
		return nil
	})
	if target.ID == "" {
		return nil, err
	}
	if failure != nil && r.params.Out != "" && ctx.Err() == nil {
		failure.Artifacts = r.saveArtifacts(ctx, run, target)
	}
	r.caller.DropConnections(target.ID)
	if err == nil { // after a failed teardown, the workspace's cleanup needs the session's files
		_ = home.SessionDir{Home: r.caller.Home, ID: target.ID}.Remove()
	}
	return failure, err
}

// runSteps returns nil if every step completed and the program did not crash.
func (r *testRunner) runSteps(ctx context.Context, test *testCase, target protocol.Target, steps []ParsedStep) *protocol.CheckFailure {
	testCtx, cancel := context.WithTimeout(ctx, operation.Milliseconds(test.timeoutMs))
	defer cancel()
	outcomes := Runner{Caller: r.caller, Target: target, Script: "test", File: test.path}.Run(testCtx, steps)
	r.collectUpdatedGoldens(outcomes)

	var failure *protocol.CheckFailure
	failedIndex := slices.IndexFunc(outcomes, func(outcome StepOutcome) bool { return outcome.Error != nil })
	if failedIndex >= 0 {
		failure = describeFailedStep(test.steps[failedIndex], outcomes[failedIndex])
	} else if _, endsWithInput := steps[len(steps)-1].Params.(protocol.InputParams); endsWithInput {
		r.waitForReaction(ctx, target)
	}
	if ctx.Err() != nil {
		return failure
	}

	var verdict *protocol.Error // a failure of the test that is not that of a step
	if failedIndex >= 0 && outcomes[failedIndex].Status == record.StepInterrupted {
		verdict = protocol.NewError(protocol.CodeWaitTimeout, "the test exceeded its timeout of %d ms", test.timeoutMs).
			WithHint("If the program is only slow, raise the test's timeout key.")
		failure.Code, failure.Message, failure.Hint = verdict.Code, verdict.Message, verdict.Hint
	}
	crash, err := r.findCrash(ctx, target, steps, outcomes)
	switch {
	case failure == nil && err != nil:
		failure = newFailure(test.commandLine, protocol.ToError(err))
	case failure == nil && crash != "":
		verdict = protocol.NewError(protocol.CodeAssertionFailed, "%s", crash).
			WithHint("If that is intended, assert it with `expect: {exitCode: N}`.")
		failure = newFailure(test.commandLine, verdict)
	case failure == nil:
		return nil
	case crash != "":
		failure.Message += "; " + crash
	}
	if verdict != nil {
		r.recordVerdict(ctx, target, test, verdict)
	}
	r.addMaskedScreen(ctx, target, failure)
	return failure
}

// addMaskedScreen sets the failure's screen, and masks secrets in all its text as an export would: CI logs are often public.
func (r *testRunner) addMaskedScreen(ctx context.Context, target protocol.Target, failure *protocol.CheckFailure) {
	masker := redact.NewMasker(redact.Options{})
	frameParams := protocol.FrameParams{Target: target, ReadPosition: protocol.ReadPosition{NoSettle: true}}
	if frame, err := commands.FetchMaskedFrame(ctx, r.caller, frameParams, new(protocol.RedactOptions), nil); err == nil {
		masker, failure.Screen = frame.Masker, formatFrame(frame.Screen)
		terminal := commands.RestoreTerminal(frame.FrameResult)
		// A secret that only the frame reveals, such as one in a box, cannot be masked in a diff.
		if failure.Diff != "" && masker.MaskText(formatFrame(terminal.GetFrame())) != failure.Screen {
			failure.Diff, failure.Actual = "", ""
		}
	}
	for _, text := range []*string{&failure.Step, &failure.Message, &failure.Expected, &failure.Actual, &failure.Output,
		&failure.Screen} {
		*text = masker.MaskText(*text)
	}
	if failure.Diff != "" { // a diff's line prefixes would hide a secret that spans rows from the masker
		failure.Diff = udiff.Unified("golden", "screen", failure.Expected, failure.Actual)
	}
}

func formatFrame(frame *screen.Frame) string {
	rows := make([]string, len(frame.Rows))
	for index, row := range frame.Rows {
		rows[index] = locator.GetRowText(row)
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

func (r *testRunner) collectUpdatedGoldens(outcomes []StepOutcome) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, outcome := range outcomes {
		if wait, ok := outcome.Result.(*protocol.WaitResult); ok && wait.UpdatedGolden != "" {
			r.updatedGoldens = append(r.updatedGoldens, wait.UpdatedGolden)
		}
	}
}

// waitForReaction returns once the program is idle or has exited, or after finalInputTimeoutMs.
func (r *testRunner) waitForReaction(ctx context.Context, target protocol.Target) {
	wait := commands.Wait.NewDefaultParams()
	wait.Target, wait.IdleMs, wait.Timeout = target, new(finalInputIdleMs), finalInputTimeoutMs
	_, _ = commands.Wait.Call(ctx, r.caller, wait) // findCrash reports an unreachable session
}

// findCrash describes an exit of the program that no completed step asserted, or returns "".
func (r *testRunner) findCrash(ctx context.Context, target protocol.Target, steps []ParsedStep, outcomes []StepOutcome) (string, error) {
	manifest, err := commands.FinalStatus.Call(ctx, r.caller, &target)
	if err != nil {
		return "", err
	}
	for index, step := range steps {
		var conditions *protocol.WaitConditions
		switch params := step.Params.(type) {
		case *protocol.WaitParams:
			conditions = &params.WaitConditions
		case *protocol.ExpectParams:
			conditions = &params.WaitConditions
		}
		if conditions != nil && outcomes[index].Status != StatusNotRun && isExitAsserted(conditions, manifest, outcomes[index]) {
			return "", nil
		}
	}
	return describeCrash(manifest), nil
}

// isExitAsserted reports whether a step accounts for how the program ended.
func isExitAsserted(conditions *protocol.WaitConditions, manifest *protocol.Manifest, outcome StepOutcome) bool {
	if conditions.ExitCode != nil && outcome.Error != nil {
		return true // the step's own message has the status
	}
	if manifest.ExitSignal != nil {
		return conditions.Exit && slices.Contains([]string{"SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"}, *manifest.ExitSignal)
	}
	return conditions.ExitCode != nil && manifest.ExitCode != nil && *conditions.ExitCode == *manifest.ExitCode
}

// describeCrash returns "" unless the program ended by a signal or with a non-zero status, before any destroy.
func describeCrash(manifest *protocol.Manifest) string {
	switch {
	case manifest.Status == protocol.StatusFailed:
		return manifest.FailureReason
	case manifest.Status != protocol.StatusExited && manifest.Status != protocol.StatusExiting:
		return ""
	case manifest.ExitSignal != nil:
		return "the program was killed by " + *manifest.ExitSignal
	case manifest.ExitCode != nil && *manifest.ExitCode != 0:
		return fmt.Sprintf("the program exited with status %d", *manifest.ExitCode)
	}
	return ""
}

// recordVerdict adds a failed step to the session, so that its report shows a failure that no step had.
func (r *testRunner) recordVerdict(ctx context.Context, target protocol.Target, test *testCase, verdict *protocol.Error) {
	r.caller.RecordStep(ctx, target, &record.Step{
		Time: protocol.Now(), Verb: "check", BeforeSeq: record.EndSeq, Status: record.StepFailed, Code: verdict.Code,
		Message: verdict.Message,
		Origin:  record.StepOrigin{Script: "test", File: test.path, Line: test.line, Index: len(test.steps), Count: len(test.steps) + 1},
	})
}

// newFailure omits the code's default hint, which is about a single call.
func newFailure(line int, err *protocol.Error) *protocol.CheckFailure {
	failure := &protocol.CheckFailure{Line: line, Code: err.Code, Message: err.Message, Screen: err.Details.Screen,
		Output: err.Details.Output}
	if err.Hint != protocol.NewError(err.Code, "").Hint {
		failure.Hint = err.Hint
	}
	return failure
}

func describeFailedStep(step testStep, outcome StepOutcome) *protocol.CheckFailure {
	failure := newFailure(step.line, outcome.Error)
	failure.Step = step.source
	switch result := outcome.Result.(type) {
	case *protocol.WaitResult:
		failure.Expected, failure.Actual, failure.Diff = result.Expected, result.Actual, result.Diff
	case *protocol.RunResult:
		if result.RunCompletion != nil {
			failure.Output = result.Output
		}
	}
	return failure
}

// saveArtifacts exports the ended session to --out, and returns the paths of the files.
func (r *testRunner) saveArtifacts(ctx context.Context, run testRun, target protocol.Target) (paths []string) {
	stem := filepath.Join(r.params.Out, run.artifactStem+"--"+run.size.String())
	if run.repetition > 0 {
		stem += "--" + strconv.Itoa(run.repetition)
	}
	for _, extension := range []string{".html", ".png", ".cast"} {
		var err error
		if extension == ".png" {
			screenshot := commands.Screenshot.NewDefaultParams()
			screenshot.Target, screenshot.Out = target, stem+extension
			_, err = commands.Screenshot.Call(ctx, r.caller, screenshot)
		} else {
			export := commands.Export.NewDefaultParams()
			export.Target, export.Out = target, stem+extension
			if extension == ".html" {
				export.Title = fmt.Sprintf("%s (%s)", run.test.name, run.size)
			}
			_, err = commands.Export.Call(ctx, r.caller, export)
		}
		if err == nil {
			paths = append(paths, stem+extension)
		} else if !errors.Is(ctx.Err(), context.Canceled) {
			r.mutex.Lock()
			r.artifactError = cmp.Or(r.artifactError, fmt.Errorf("cannot write %s: %w", stem+extension, err))
			r.mutex.Unlock()
		}
	}
	return paths
}
