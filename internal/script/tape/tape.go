// Package tape runs the tapes of charmbracelet/vhs. It parses a tape, compiles it to the steps of package script,
// runs them in a new session, and exports that session to the tape's outputs.
package tape

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/protocol"
)

// Tape runs or checks a tape.
var Tape = &operation.Op[protocol.TapeParams, protocol.TapeResult]{
	Spec: operation.Spec{
		Name: "tape", Group: operation.GroupArtifacts, Summary: "Run a vhs tape and write its outputs",
		Details: "A syntax error names its line and column, and nothing runs. A setting that cannot be applied gives a notice.",
		Example: "agent-tty tape demo.tape",
	},
	RunInCaller: runTape,
	FormatText:  formatResult,
}

func formatResult(result *protocol.TapeResult) string {
	if result.SessionID == "" {
		return fmt.Sprintf("parsed %d commands", result.CommandCount)
	}
	var paths []string
	for _, output := range result.Outputs {
		paths = append(paths, output.ArtifactPath)
	}
	return strings.Join(paths, "\n")
}

func runTape(ctx context.Context, c *operation.Caller, params *protocol.TapeParams) (*protocol.TapeResult, error) {
	tape, err := parseTape(params.File, c.ReadText)
	if err != nil {
		return nil, err
	}
	caller, err := cloneCaller(ctx, c)
	if err != nil {
		return nil, err
	}
	p, err := compilePlan(caller, params, tape)
	if err != nil {
		return nil, err
	}
	if err := p.validateOutputs(); err != nil {
		return nil, err
	}
	result := &protocol.TapeResult{CommandCount: len(tape), Cols: p.cols, Rows: p.rows, Outputs: []protocol.TapeOutput{}}
	if !params.Check {
		err = p.execute(ctx, result)
	}
	result.Notice = strings.Join(p.notices, "\n")
	return result, err
}

// cloneCaller returns a caller whose profiles a tape can change without affecting concurrent calls.
func cloneCaller(ctx context.Context, c *operation.Caller) (*operation.Caller, error) {
	clone, err := operation.NewCaller(ctx, operation.Settings{Home: string(c.Home), LogLevel: c.LogLevel, Profile: c.ProfileName})
	if err != nil {
		return nil, err
	}
	clone.HasExplicitHome, clone.Progress = c.HasExplicitHome, c.Progress
	clone.Config.Profiles = map[string]home.Profile{}
	maps.Copy(clone.Config.Profiles, c.Config.Profiles)
	return clone, nil
}

// validateOutputs finds an invalid output before the tape runs. With Check, it does not require ffmpeg.
func (p *plan) validateOutputs() error {
	r := recording{plan: p, target: protocol.Target{ID: "tape"}}
	for _, o := range p.outputs {
		if o.format == textFramesFormat || o.format == pngFramesFormat || o.format == "mp4" && p.params.Check {
			o.format = "gif" // validates the picture options
		}
		if err := commands.Export.ValidateParams(p.caller, r.buildExportParams(o)); err != nil && o.position.line > 0 {
			return addPosition(err, o.position)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func addPosition(err error, at position) *protocol.Error {
	located := *protocol.ToError(err)
	located.Message = fmt.Sprintf("%s: %s", at, located.Message)
	return &located
}

// execute runs the steps and writes the outputs. If a step fails, it writes none.
func (p *plan) execute(ctx context.Context, result *protocol.TapeResult) error {
	for _, requirement := range p.requirements {
		if _, err := exec.LookPath(requirement.text); err != nil {
			return requirement.newError("the required program %q is not on PATH", requirement.text).
				WithHint("Nothing was run. Install it, or add its directory to PATH.")
		}
	}
	shell := listShells()[p.shell]
	if _, err := exec.LookPath(shell.argv[0]); err != nil {
		return protocol.NewError(protocol.CodeInvalidInput, "the tape's shell %q is not on PATH", shell.argv[0]).
			WithHint("Nothing was run. Install it, or select another with Set Shell.")
	}
	create := &protocol.CreateParams{Command: shell.argv, Env: slices.Concat(shell.env, p.env), Cols: &p.cols, Rows: &p.rows}
	create.Unset = []string{"ENV"}
	r := &recording{plan: p}
	err := script.RunInNewSession(ctx, p.caller, create, func(target protocol.Target) error {
		r.target, result.SessionID = target, target.ID
		return r.runSteps(ctx, result)
	})
	defer p.caller.DropConnections(result.SessionID)
	if err != nil {
		return err
	}
	tempDirectory, err := os.MkdirTemp("", "agent-tty-tape-")
	if err != nil {
		return protocol.WrapError(protocol.CodeExport, err)
	}
	defer os.RemoveAll(tempDirectory)
	for _, o := range p.outputs {
		notice, err := r.writeOutput(ctx, o, tempDirectory)
		if err != nil {
			return protocol.ToError(err).WithDetails(protocol.ErrorDetails{SessionID: result.SessionID}).
				WithHint("The recording is kept: `agent-tty record export %s --from %s --out FILE`.", result.SessionID, startMark)
		}
		if notice != "" && !slices.Contains(p.notices, notice) {
			p.notices = append(p.notices, notice)
		}
		path, _ := filepath.Abs(o.path) // the file was written, so the working directory exists
		result.Outputs = append(result.Outputs, protocol.TapeOutput{Format: o.format, ArtifactPath: path})
	}
	return nil
}

func (r *recording) runSteps(ctx context.Context, result *protocol.TapeResult) error {
	runner := script.Runner{Caller: r.caller, Target: r.target, Script: "tape", File: r.params.File}
	for index, outcome := range runner.Run(ctx, r.steps) {
		if outcome.Error != nil {
			failure := addPosition(outcome.Error, r.stepPositions[index])
			failure.Details.SessionID = r.target.ID
			return failure.WithHint("No output was written. `agent-tty record export %s --out report.html` shows each step.", r.target.ID)
		}
		switch stepResult := outcome.Result.(type) {
		case *protocol.ScreenshotResult:
			result.Outputs = append(result.Outputs, protocol.TapeOutput{Format: stepResult.Format, ArtifactPath: stepResult.ArtifactPath})
		case *markResult:
			r.hasEnd = stepResult.isLogged // the last step sets endMark
		}
	}
	return nil
}
