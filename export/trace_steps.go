package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"agent-tty/export/timeline"
	"agent-tty/export/viewer"
	"agent-tty/record"
)

// StepConverter prepares steps for the trace view of the HTML report and the web dashboard.
type StepConverter struct {
	inputSeqs []int64
	lastSeq   int64
}

// AddEvent adds the next event.
func (c *StepConverter) AddEvent(e *record.Event) {
	c.lastSeq = e.Seq
	switch e.Type {
	case record.InputText, record.InputPaste, record.InputKeys, record.InputMouse, record.InputRun, record.Resize, record.Signal:
		c.inputSeqs = append(c.inputSeqs, e.Seq)
	}
}

// ConvertSteps returns one viewer.Step for each step.
func (c *StepConverter) ConvertSteps(steps []timeline.Step) []viewer.Step {
	converted := make([]viewer.Step, len(steps))
	for index, step := range steps {
		converted[index] = convertStep(step)
		limitSeq := c.lastSeq
		if index+1 < len(steps) {
			limitSeq = steps[index+1].AfterSeq
		}
		converted[index].BeforeSeq, converted[index].AfterSeq = c.findScreenSeqs(step, limitSeq)
	}
	return converted
}

// findScreenSeqs returns the seqs of the screens before and after a step. An input step returns before the program
// reacts, so its screens are those just before its first input and just before the next input, up to limitSeq.
func (c *StepConverter) findScreenSeqs(step timeline.Step, limitSeq int64) (beforeSeq, afterSeq int64) {
	firstIndex, _ := slices.BinarySearch(c.inputSeqs, step.BeforeSeq+1)
	nextIndex, _ := slices.BinarySearch(c.inputSeqs, step.AfterSeq+1)
	// Input during a step that only observes came from another caller. A failed step shows the screen at its failure.
	isObserver := step.Verb == "wait" || step.Verb == "expect" || step.Verb == "sleep"
	if firstIndex == nextIndex || isObserver || step.Outcome == timeline.Failed {
		return step.BeforeSeq, step.AfterSeq
	}
	if nextIndex < len(c.inputSeqs) {
		limitSeq = min(limitSeq, c.inputSeqs[nextIndex]-1)
	}
	if step.Verb == timeline.RunVerb && step.Outcome != "" { // its exit status is known, so its output is complete
		limitSeq = step.AfterSeq
	}
	return c.inputSeqs[firstIndex] - 1, max(step.AfterSeq, limitSeq)
}

func convertStep(step timeline.Step) viewer.Step {
	converted := viewer.Step{
		Verb: step.Verb, Text: step.Text, Outcome: string(step.Outcome), Status: step.Status,
		StartMs: step.Start.Milliseconds(), Error: step.Error, Expected: step.Expected, Actual: step.Actual,
	}
	if step.Duration != nil {
		converted.DurationMs = new(step.Duration.Milliseconds())
	}
	if step.Origin.File != "" && step.Origin.Line > 0 {
		converted.Source = fmt.Sprintf("%s:%d", step.Origin.File, step.Origin.Line)
	}
	if step.Match != nil {
		converted.Match = viewer.Span(*step.Match)
	}
	for _, parameter := range step.Parameters {
		converted.Parameters = append(converted.Parameters, viewer.Parameter(parameter))
	}
	if slices.ContainsFunc(step.Parameters, func(parameter timeline.Parameter) bool { return parameter.Name == "golden" }) &&
		strings.Contains(step.Expected, "\n") {
		converted.Diff = udiff.Unified("expected", "actual", step.Expected, step.Actual)
	}
	return converted
}
