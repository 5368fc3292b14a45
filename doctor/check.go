// Package doctor implements the preflight checks of `doctor`, and the self-test,
// which drives a probe program through real PTYs.
package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// ListOperations lists this package's operations.
func ListOperations() []operation.Operation {
	return []operation.Operation{Doctor, Test, TestSpawn, TestKey, TestMouse}
}

// Status is a check's outcome.
type Status string

// The statuses.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip"
)

// Check is the outcome of one check.
type Check struct {
	Name       string `json:"name"`
	Status     Status `json:"status"`
	Message    string `json:"message"`
	Hint       string `json:"hint,omitempty"` // how to fix a failure
	DurationMs int64  `json:"durationMs"`
}

// skipError is the reason that a check cannot run on this system.
type skipError string

func (s skipError) Error() string { return string(s) }

// executeCheck runs and times a check, which returns a description of its result.
func executeCheck(name string, run func() (string, error)) Check {
	startTime := time.Now()
	message, err := run()
	c := Check{Name: name, Status: Pass, Message: message, DurationMs: time.Since(startTime).Milliseconds()}
	if reason, ok := errors.AsType[skipError](err); ok {
		c.Status, c.Message = Skip, string(reason)
	} else if err != nil {
		c.Status, c.Message = Fail, err.Error()
	}
	return c
}

func formatChecks(checks []Check) string {
	var b strings.Builder
	for _, c := range checks {
		message := strings.Join(strings.Fields(c.Message), " ")
		fmt.Fprintf(&b, "%s  %-24s %s\n", strings.ToUpper(string(c.Status)), c.Name, message)
		if c.Hint != "" {
			fmt.Fprintf(&b, "      %-24s %s\n", "", c.Hint)
		}
	}
	return b.String()
}

// summarizeFailures returns an error that lists the failed checks, or nil.
func summarizeFailures(checks []Check) *protocol.Error {
	var names []string
	var hint string
	for _, c := range checks {
		if c.Status == Fail {
			names, hint = append(names, c.Name), cmp.Or(hint, c.Hint)
		}
	}
	if names == nil {
		return nil
	}
	const defaultHint = "Run `agent-tty doctor`; if it passes, run `agent-tty test --keep` and report the sessions that it keeps."
	list := strings.Join(names, ", ")
	return protocol.NewError(protocol.CodeChecksFailed, "%d of %d checks failed: %s", len(names), len(checks), list).
		WithHint("%s", cmp.Or(hint, defaultHint))
}
