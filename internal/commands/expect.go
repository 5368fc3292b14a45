package commands

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/session"
)

const (
	updateGoldenVariable = "AGENT_TTY_UPDATE_GOLDEN"
	// goldenStableMs is how long the screen must be unchanged before a golden file is written from it.
	goldenStableMs = 250
)

// Expect asserts conditions on the present screen.
var Expect = &operation.Op[protocol.ExpectParams, protocol.WaitResult]{
	Spec: operation.Spec{
		Name: "expect", BatchVerb: "expect", Group: operation.GroupReading,
		Summary: "Assert that the present screen meets every condition given, or equals a golden file",
		Details: "It takes the conditions of wait, has no baseline, and retries until the timeout. A miss is ASSERTION_FAILED.",
		Example: "agent-tty expect app --text Save --style highlighted",
	},
	Validate:    validateExpect,
	RunInCaller: runExpect,
	FormatText:  formatWait,
	GetFailure:  getExpectFailure,
}

func validateExpect(p *protocol.ExpectParams, _ *operation.Caller) error {
	switch {
	case p.Golden == "" && p.Styles:
		return protocol.NewError(protocol.CodeInvalidInput, "--styles requires --golden").WithHint("To match a style, use --style.")
	case p.Golden == "" && p.Update:
		return protocol.NewError(protocol.CodeInvalidInput, "--update requires --golden")
	case p.Golden == "" && !session.HasWaitCondition(&p.WaitConditions):
		return protocol.NewError(protocol.CodeInvalidInput, "expect requires a condition, such as --text, --exit-code or --golden")
	case p.Golden != "" && p.Any:
		return protocol.NewError(protocol.CodeInvalidInput, "--golden and --any are mutually exclusive")
	}
	return validateConditions(&buildAssertionWait(p).WaitConditions)
}

func buildAssertionWait(p *protocol.ExpectParams) *protocol.WaitParams {
	wait := &protocol.WaitParams{Target: p.Target, WaitConditions: p.WaitConditions, Snapshot: p.Snapshot, Timeout: p.Timeout}
	wait.AfterSeq = cmp.Or(p.AfterSeq, new(int64(-1)))
	wait.Assertion = &protocol.Assertion{RenderGolden: p.Golden != "", WithStyles: p.Styles}
	return wait
}

func runExpect(ctx context.Context, c *operation.Caller, p *protocol.ExpectParams) (*protocol.WaitResult, error) {
	if _, err := c.FindSession(&p.Target); err != nil {
		return nil, err
	}
	wait := buildAssertionWait(p)
	if p.Golden == "" {
		return Wait.Call(ctx, c, wait)
	}
	expected, exists, err := readGolden(p.Golden)
	if err != nil {
		return nil, err
	}
	isUpdateRequested, _ := strconv.ParseBool(os.Getenv(updateGoldenVariable))
	isUpdate := p.Update || isUpdateRequested
	switch {
	case isUpdate:
		// A program that is still starting shows a stable, blank screen.
		others := p.WaitConditions
		others.Region, others.ScreenStableMs = "", nil
		wait.Assertion.RequiresContent = !session.HasWaitCondition(&others)
		wait.ScreenStableMs = cmp.Or(wait.ScreenStableMs, new(goldenStableMs))
	case expected == "":
		// No screen can equal a missing or empty file, so this only reads the screen for the report.
		wait.ScreenStableMs, wait.Timeout = new(0), goldenStableMs
	default:
		wait.Assertion.Golden = expected
	}
	result, err := Wait.Call(ctx, c, wait)
	if err != nil {
		return nil, err
	}
	actual := result.Golden
	result.Golden = ""
	switch {
	case actual == expected:
	case isUpdate && result.Matched:
		result.UpdatedGolden = p.Golden
		return result, writeGolden(p.Golden, actual)
	case isUpdate:
	case !exists:
		result.Matched, result.TimedOut, result.Failure = false, false, protocol.CodeAssertionFailed
		result.Unmet, result.Screen = nil, cmp.Or(result.Screen, actual)
		result.Expected, result.Actual = "the golden file "+p.Golden, missingGoldenDescription
	case expected == "" || slices.Contains(result.Unmet, session.GoldenConditionDescription):
		result.Matched, result.Failure = false, protocol.CodeAssertionFailed
		result.Expected, result.Actual, result.Diff = expected, actual, udiff.Unified(p.Golden, "screen", expected, actual)
	}
	return result, nil
}

const missingGoldenDescription = "the file does not exist"

// readGolden normalizes what editors and checkouts change: the byte order mark, line endings and trailing whitespace.
func readGolden(path string) (text string, exists bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err == nil {
		data, err = home.DecodeText(data)
	}
	if err != nil {
		return "", false, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	return locator.NormalizeGolden(string(data)), true, nil
}

func writeGolden(path, text string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o666)
	}
	return protocol.WrapError(protocol.CodeStorageWrite, err)
}

func getExpectFailure(p *protocol.ExpectParams, r *protocol.WaitResult) *protocol.Error {
	const updateHint = "If the screen is correct, write the file with --update or " + updateGoldenVariable + "=1."
	switch {
	case r.Diff != "":
		others := slices.DeleteFunc(slices.Clone(r.Unmet), func(unmet string) bool { return unmet == session.GoldenConditionDescription })
		message := "the screen differs from the golden file " + p.Golden
		if len(others) > 0 {
			message += "; also unmet: " + strings.Join(others, " and ")
		}
		return protocol.NewError(protocol.CodeAssertionFailed, "%s", message).WithHint(updateHint)
	case r.Actual == missingGoldenDescription:
		return protocol.NewError(protocol.CodeAssertionFailed, "the golden file %s does not exist", p.Golden).WithHint(updateHint)
	}
	return getWaitFailure(r)
}
