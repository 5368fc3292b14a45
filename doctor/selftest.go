package doctor

import (
	"context"
	"fmt"
	"slices"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

// Setup holds the options of every self-test.
type Setup struct {
	Loops int    `json:"loops" default:"1" help:"run each check this many times"`
	Cwd   string `json:"cwd,omitempty" help:"the directory to start programs in (default the current one)"`
	Keep  bool   `json:"keep,omitempty" help:"keep the temporary home with the ended sessions, and print its path"`
}

// validateSetup validates p and makes p.Cwd absolute.
func validateSetup(p *Setup, c *operation.Caller) error {
	if p.Loops == 0 {
		return protocol.NewError(protocol.CodeInvalidInput, "--loops must be at least 1, got 0")
	}
	launch := protocol.CreateParams{Cwd: p.Cwd}
	err := commands.ValidateCreate(&launch, c)
	p.Cwd = launch.Cwd
	return err
}

// Report is the outcome of a self-test. A check has passed only if it did in every loop.
type Report struct {
	OK      bool    `json:"ok"`
	Loops   int     `json:"loops"`
	Passed  int     `json:"passed"`
	Failed  int     `json:"failed"`
	Skipped int     `json:"skipped"`
	Checks  []Check `json:"checks"`
	Home    string  `json:"home,omitempty"` // if it was kept
}

func formatReport(r *Report) string {
	text := formatChecks(r.Checks) + fmt.Sprintf("%d passed, %d failed, %d skipped\n", r.Passed, r.Failed, r.Skipped)
	if r.Home != "" {
		text += "the sessions are in " + r.Home
	}
	return text
}

func getReportFailure[P any](_ *P, r *Report) *protocol.Error { return summarizeFailures(r.Checks) }

func (p *Setup) runChecks(ctx context.Context, c *operation.Caller, checks ...check) (*Report, error) {
	b, err := createCheckHome(ctx, c, "", p.Cwd)
	if err != nil {
		return nil, err
	}
	r := &Report{Loops: p.Loops}
	defer func() {
		if r.Home == "" {
			b.remove()
		}
	}()
	for _, current := range checks {
		outcome := executeCheck(current.name, func() (message string, err error) {
			for loop := 1; loop <= p.Loops && err == nil && ctx.Err() == nil; loop++ {
				message, err = b.runCheck(ctx, current)
				if err != nil && p.Loops > 1 {
					err = fmt.Errorf("in loop %d: %w", loop, err)
				}
			}
			return message, err
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		r.Checks = append(r.Checks, outcome)
		switch outcome.Status {
		case Pass:
			r.Passed++
		case Fail:
			r.Failed++
		case Skip:
			r.Skipped++
		}
	}
	r.OK = r.Failed == 0
	if p.Keep {
		r.Home = string(b.caller.Home)
	}
	return r, nil
}

// TestParams chooses the checks of the whole self-test.
type TestParams struct {
	Setup
	ClaudeVersion     bool `json:"claudeVersion,omitempty" help:"also run claude --version on a terminal"`
	ClaudeInteractive bool `json:"claudeInteractive,omitempty" help:"also start claude and wait until it is ready; sends no prompt"`
}

// Test is the whole self-test.
var Test = &operation.Op[TestParams, Report]{
	Spec: operation.Spec{
		Name: "test", Group: operation.GroupTools, Summary: "Test this binary through real terminals, with one line for each check",
		Details: "It drives a small program inside this binary, in a temporary home, and exits 1 if a check fails.",
		Example: "agent-tty test --loops 20",
	},
	Validate: func(p *TestParams, c *operation.Caller) error { return validateSetup(&p.Setup, c) },
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *TestParams) (*Report, error) {
		checks := slices.Concat(listSpawnChecks(), listKeyChecks(), listMouseChecks(), listInputChecks(), listQueryChecks(),
			listReadChecks(), listArtifactChecks(), listExitChecks())
		if p.ClaudeVersion {
			checks = append(checks, check{"claude-version", checkClaudeVersion})
		}
		if p.ClaudeInteractive {
			checks = append(checks, check{"claude-interactive", checkClaudeInteractive})
		}
		return p.runChecks(ctx, c, checks...)
	},
	FormatText: formatReport, GetFailure: getReportFailure[TestParams],
}

// TestSpawn is the part of the self-test about starting programs.
var TestSpawn = &operation.Op[Setup, Report]{
	Spec:     operation.Spec{Name: "test spawn", Group: operation.GroupTools, Summary: "Test only that programs start"},
	Validate: validateSetup,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *Setup) (*Report, error) {
		return p.runChecks(ctx, c, listSpawnChecks()...)
	},
	FormatText: formatReport, GetFailure: getReportFailure[Setup],
}

// TestMouse is the part of the self-test about the mouse.
var TestMouse = &operation.Op[Setup, Report]{
	Spec:     operation.Spec{Name: "test mouse", Group: operation.GroupTools, Summary: "Test only the mouse"},
	Validate: validateSetup,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *Setup) (*Report, error) {
		return p.runChecks(ctx, c, listMouseChecks()...)
	},
	FormatText: formatReport, GetFailure: getReportFailure[Setup],
}

// KeyParams names a key to test.
type KeyParams struct {
	Key string `json:"key" arg:"KEY" help:"a key such as Enter, Down or Ctrl+C"`
	Setup
}

// validateKeyParams also checks that p.Key is a key name.
func validateKeyParams(p *KeyParams, c *operation.Caller) error {
	if _, err := session.ParseKeys([]string{p.Key}); err != nil {
		return err
	}
	return validateSetup(&p.Setup, c)
}

// TestKey tests one key.
var TestKey = &operation.Op[KeyParams, Report]{
	Spec: operation.Spec{
		Name: "test key", Group: operation.GroupTools, Summary: "Show what a program receives for a key, in each keyboard mode",
		Example: "agent-tty test key Shift+Enter",
	},
	Validate: validateKeyParams,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *KeyParams) (*Report, error) {
		return p.runChecks(ctx, c, listChecksForKey(p.Key)...)
	},
	FormatText: formatReport, GetFailure: getReportFailure[KeyParams],
}
