package protocol

import "encoding/json"

// CheckParams holds the parameters of check.
type CheckParams struct {
	Paths  []string `json:"paths,omitempty" arg:"[PATH...]" help:"test files, or directories to search for *.tty.yaml (default .)"`
	Jobs   int      `json:"jobs,omitempty" help:"how many tests run at once (default the number of CPUs)"`
	Filter string   `json:"filter,omitempty" help:"run only tests whose name or file matches this RE2 expression"`
	Repeat int      `json:"repeat" default:"1" help:"run each test this many times"`
	Update bool     `json:"update,omitempty" help:"write the golden files (also AGENT_TTY_UPDATE_GOLDEN=1)"`
	Junit  string   `json:"junit,omitempty" help:"write a JUnit XML report to this file"`
	Out    string   `json:"out,omitempty" help:"write an HTML report, a PNG and a cast for each failure to this directory"`
}

// CheckStatus is the outcome of one run of a test.
type CheckStatus string

// The statuses.
const (
	CheckPassed CheckStatus = "passed"
	CheckFailed CheckStatus = "failed"
	CheckNotRun CheckStatus = "not-run" // check was interrupted before or during the run
)

// CheckResult is the result of check.
type CheckResult struct {
	Passed         bool       `json:"passed"`
	PassedCount    int        `json:"passedCount"`
	FailedCount    int        `json:"failedCount"`
	NotRunCount    int        `json:"notRunCount"`
	DurationMs     int64      `json:"durationMs"`
	Runs           []CheckRun `json:"runs"`
	UpdatedGoldens []string   `json:"updatedGoldens,omitempty"`
	Notice         string     `json:"notice,omitempty"`
}

// CheckRun is one run of a test, at one size.
type CheckRun struct {
	File       string        `json:"file"`
	Line       int           `json:"line"`
	Name       string        `json:"name"`
	Size       string        `json:"size"`
	Repetition int           `json:"repetition,omitempty"` // from 1, with repeat above 1
	Status     CheckStatus   `json:"status"`
	DurationMs int64         `json:"durationMs"`
	Failure    *CheckFailure `json:"failure,omitempty"`
}

// CheckFailure describes why a run failed.
type CheckFailure struct {
	Line      int       `json:"line"`
	Step      string    `json:"step,omitempty"` // its source text
	Code      ErrorCode `json:"code"`
	Message   string    `json:"message"`
	Hint      string    `json:"hint,omitempty"`
	Expected  string    `json:"expected,omitempty"`
	Actual    string    `json:"actual,omitempty"`
	Diff      string    `json:"diff,omitempty"`
	Output    string    `json:"output,omitempty"` // of a run step
	Screen    string    `json:"screen,omitempty"`
	Artifacts []string  `json:"artifacts,omitempty"`
}

// SchemaResult holds the JSON Schema of test files.
type SchemaResult struct {
	Schema json.RawMessage `json:"schema"`
}
