// Package testfile converts a session to a test for `agent-tty check`.
package testfile

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agent-tty/export/redact"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
)

const (
	// timeoutFactor is how much slower than the session a test may run.
	timeoutFactor        = 3
	defaultExpectTimeout = 5 * time.Second
	defaultTestTimeout   = time.Minute
)

// Source is a session whose log is complete.
type Source struct {
	Log      record.Log
	Initial  record.InitialTerminal
	LastSeq  int64
	Manifest *protocol.Manifest
	Masker   *redact.Masker
	// Name is the name of the test, and OutputDirectory the absolute directory of its file.
	Name, OutputDirectory string
}

// Result is a test file, and what its user must do before it can pass.
type Result struct {
	YAML    []byte
	Notices []string
}

// generator replays a session, and writes the steps of each interval between two inputs.
type generator struct {
	Source
	state         *record.State
	recordedSteps []*record.Step // not yet passed by the replay
	chooser       *assertionChooser
	isHidden      bool
	exit          *record.Payload // set if the program ended by itself

	input          *input // starts the current interval; nil before the first input
	startFrame     *screen.Frame
	startTime      time.Time
	lastOutputTime time.Time

	steps         []string
	variables     []string
	commandWords  []string // of the program and of each run, for finding the files that they name
	totalDuration time.Duration
}

// Generate returns a test with the session's inputs, its successful waits, and an assertion after each input that changed the screen.
func Generate(ctx context.Context, source Source) (*Result, error) {
	g := &generator{Source: source, state: record.NewState(source.Initial), chooser: newAssertionChooser(source.Manifest)}
	g.startFrame, g.startTime = g.state.Term.GetFrame(), source.Manifest.CreatedAt.Time
	g.commandWords = slices.Clone(source.Manifest.Command[min(1, len(source.Manifest.Command)):])
	for step, err := range source.Log.ReadSteps() {
		if err != nil {
			return nil, err
		}
		g.recordedSteps = append(g.recordedSteps, step)
	}
	for event, err := range source.Log.ReadEvents(0, source.LastSeq) {
		if err != nil {
			return nil, err
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		g.handleEvent(event)
		g.state.Apply(event)
	}
	g.finishInterval(g.takeWaits(source.LastSeq+1), false)
	g.writeExitAssertion()
	if len(g.steps) == 0 {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "the session has no input and no screen text to assert").
			WithHint("Drive the program first, then export again.")
	}
	return g.buildResult(), nil
}

// handleEvent sees each event before it is applied to the terminal.
func (g *generator) handleEvent(event *record.Event) {
	switch event.Type {
	case record.Output:
		g.chooser.sampleScreen(g.state.Term, event.Time)
		g.lastOutputTime = event.Time
	case record.Hide, record.Show:
		g.isHidden = event.Type == record.Hide
		if g.isHidden && g.input != nil {
			g.input.endsHidden = true
		}
	case record.RunComplete:
		if g.input != nil && event.InputRunSeq != nil && *event.InputRunSeq == g.input.seq {
			g.input.exitCode = event.ExitCode
		}
	case record.Exit:
		// Earlier releases did not set Teardown.
		wasKilledByDestroy := event.ExitSignal != nil && g.Manifest.Status == protocol.StatusDestroyed
		if !event.Teardown && !wasKilledByDestroy {
			g.exit = new(event.Payload)
		}
	case record.InputText, record.InputPaste, record.InputKeys, record.InputMouse, record.InputRun, record.Resize, record.Signal:
		waits := g.takeWaits(event.Seq)
		next := g.readInput(event)
		if len(waits) == 0 && g.input != nil && g.input.appendTypedText(next) {
			return
		}
		g.chooser.notePrompt(g.state.Term, next.verb == "run" || g.input == nil)
		g.finishInterval(waits, next.verb == "run")
		g.input, g.startTime = next, event.Time
	}
}

// takeWaits removes the steps that completed before seq, and returns the waits among them that succeeded.
func (g *generator) takeWaits(seq int64) (waits []*record.Step) {
	for len(g.recordedSteps) > 0 && g.recordedSteps[0].AfterSeq < seq {
		step := g.recordedSteps[0]
		g.recordedSteps = g.recordedSteps[1:]
		if (step.Verb == "wait" || step.Verb == "expect") && step.Status == record.StepCompleted {
			waits = append(waits, step)
		}
	}
	return waits
}

// finishInterval writes the current input, the waits that followed it, and an assertion of the resulting screen.
func (g *generator) finishInterval(waits []*record.Step, isFollowedByRun bool) {
	frame := g.Masker.MaskScreen(g.state.Term)
	before := g.startFrame
	g.startFrame = frame
	duration := max(0, g.lastOutputTime.Sub(g.startTime))
	g.totalDuration += duration
	defer g.chooser.resetInterval()

	submittedText := ""
	if g.input != nil {
		g.writeInput(g.input, duration)
		submittedText = g.input.getSubmittedText()
	}
	if g.isHidden || g.input != nil && (g.input.isHidden || g.input.endsHidden) {
		return
	}
	for _, wait := range waits {
		g.writeWait(wait)
	}
	if g.exit != nil || g.input == nil && isFollowedByRun { // run waits for the prompt by itself
		return
	}
	options := g.chooser.chooseAssertion(before, frame, submittedText)
	if options != nil {
		g.writeStep("expect", appendTimeout(options, duration, defaultExpectTimeout))
	}
}

// appendTimeout adds a timeout option if the default is too short for what took duration in the session.
func appendTimeout(options []option, duration, defaultTimeout time.Duration) []option {
	if timeoutFactor*duration <= defaultTimeout {
		return options
	}
	return append(options, option{"timeout", fmt.Sprint((timeoutFactor * duration).Round(time.Second).Milliseconds())})
}

// sessionSpecificOptions refer to a seq, a hash or a file of the recorded session, or only shape a result.
var sessionSpecificOptions = []string{"afterSeq", "changed", "snapshot", "golden", "styles", "update", "timeout", "maxWait"}

// modifierOptions are not conditions by themselves.
var modifierOptions = []string{"mask", "maskRegion", "noSettle", "any", "failOn", "ignoreCase", "scope"}

func (g *generator) writeWait(step *record.Step) {
	options, isUnmasked := g.convertParams(step, sessionSpecificOptions)
	hasCondition := slices.ContainsFunc(options, func(o option) bool { return !slices.Contains(modifierOptions, o.key) })
	if !isUnmasked || !hasCondition {
		return
	}
	// A single wait may have matched text from before the latest input, which a wait in a script would not count.
	verb, defaultTimeout := "expect", defaultExpectTimeout
	if step.Verb == "wait" && step.Origin.Script != "" {
		verb, defaultTimeout = "wait", defaultTestTimeout
	}
	duration := time.Duration(step.DurationMs) * time.Millisecond
	g.totalDuration += duration
	g.writeStep(verb, appendTimeout(options, duration, defaultTimeout))
}

// convertParams returns a step's options except the omitted ones, and false if one of them holds a secret.
func (g *generator) convertParams(step *record.Step, omitted []string) (options []option, isUnmasked bool) {
	for _, key := range slices.Sorted(maps.Keys(step.Params)) {
		value, texts := formatJSONValue(step.Params[key])
		if slices.Contains(omitted, key) {
			continue
		} else if slices.ContainsFunc(texts, g.hasSecret) || strings.Contains(value, "***") { // the daemon has masked it
			return nil, false
		}
		options = append(options, option{key, value})
	}
	return options, true
}

func (g *generator) hasSecret(text string) bool { return g.Masker.MaskText(text) != text }

func (g *generator) writeExitAssertion() {
	switch {
	case g.exit == nil:
	case g.exit.ExitCode != nil:
		if last := len(g.steps) - 1; last >= 0 && g.steps[last] == formatStep("expect", []option{{"exit", "true"}}) {
			g.steps = g.steps[:last] // the status implies it
		}
		g.writeStep("expect", []option{{"exitCode", fmt.Sprint(*g.exit.ExitCode)}})
	default:
		g.writeStep("expect", []option{{"exit", "true"}})
	}
}

// writeStep omits a repetition of the previous assertion.
func (g *generator) writeStep(verb string, options []option) {
	line := formatStep(verb, options)
	if verb != "expect" || len(g.steps) == 0 || g.steps[len(g.steps)-1] != line {
		g.steps = append(g.steps, line)
	}
}

func (g *generator) buildResult() *Result {
	result := new(Result)
	var document bytes.Buffer
	command, cwd, notices := g.resolveLaunch()
	if len(g.variables) > 0 {
		notices = append(notices, "set "+strings.Join(g.variables,
			", ")+" for check: the session did not store that input, or it is secret")
	}
	if names := slices.Sorted(maps.Keys(g.Manifest.Env)); len(names) > 0 {
		notices = append(notices, "set "+strings.Join(names, ", ")+" under env or for check: the session did not store their values")
	}
	for index, word := range command {
		if g.hasSecret(word) {
			command[index] = g.Masker.MaskText(word)
			notices = append(notices, fmt.Sprintf("replace element %d of command: it holds a masked secret", index))
		}
	}
	for _, notice := range notices {
		notice = g.Masker.MaskText(notice)
		result.Notices = append(result.Notices, notice)
		fmt.Fprintf(&document, "# %s\n", escapeComment(notice))
	}
	fmt.Fprintf(&document, "name: %s\n", formatString(g.Masker.MaskText(g.Name)))
	fmt.Fprintf(&document, "command: %s\n", formatList(command))
	fmt.Fprintf(&document, "sizes: [%dx%d]\n", g.Initial.Cols, g.Initial.Rows)
	if cwd != "" {
		fmt.Fprintf(&document, "cwd: %s\n", formatString(g.Masker.MaskText(cwd)))
	}
	if term := g.Manifest.Term; term != "" && term != "xterm-256color" {
		fmt.Fprintf(&document, "env: {TERM: %s}\n", formatString(term))
	}
	// Each step also costs a little time that no interval includes.
	estimate := g.totalDuration + time.Duration(len(g.steps))*50*time.Millisecond
	for _, timeout := range appendTimeout(nil, estimate, defaultTestTimeout) {
		fmt.Fprintf(&document, "%s: %s\n", timeout.key, timeout.value)
	}
	document.WriteString("steps:\n  - " + strings.Join(g.steps, "\n  - ") + "\n")
	result.YAML = document.Bytes()
	return result
}
