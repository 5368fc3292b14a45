package timeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-tty/record"
)

// Verdict is the opening line of a report.
type Verdict struct {
	// Outcome is empty if the range has neither a step with an outcome nor the program's exit.
	Outcome Outcome
	// Headline is a sentence fragment without text from the session, such as "Failed at step 3 of 5".
	Headline string
	// StepIndex is the first failed step or else the first with a warning, or -1.
	StepIndex int
	// Ending says how the program ended. It is empty if it is running or was ended by a teardown.
	Ending string
}

// GetVerdict judges the result of ListSteps.
func (l *StepList) GetVerdict(steps []Step) Verdict {
	findOutcome := func(outcome Outcome) int {
		return slices.IndexFunc(steps, func(step Step) bool { return step.Outcome == outcome })
	}
	ending, exitOutcome := l.describeExit()
	failedIndex, warningIndex := findOutcome(Failed), findOutcome(Warning)
	switch {
	case failedIndex >= 0:
		headline := fmt.Sprintf("Failed at step %d of %d", failedIndex+1, len(steps))
		if count := countSkippedSteps(steps, failedIndex); count > 0 {
			headline += fmt.Sprintf(", with %s not run", formatCount(count, "later step"))
		}
		return Verdict{Failed, headline, failedIndex, ending}
	case exitOutcome == Failed:
		return Verdict{Failed, "Failed: the program " + ending, -1, ending}
	case warningIndex >= 0:
		headline := fmt.Sprintf("Finished with a warning at step %d of %d", warningIndex+1, len(steps))
		return Verdict{Warning, headline, warningIndex, ending}
	case exitOutcome == Warning:
		return Verdict{Warning, "Finished with a warning: the program " + ending, -1, ending}
	case findOutcome(Passed) >= 0 || exitOutcome == Passed:
		return Verdict{Passed, "Passed", -1, ending}
	}
	return Verdict{Headline: "No result was recorded", StepIndex: -1, Ending: ending}
}

// countSkippedSteps returns how many steps of its script a failure left out.
func countSkippedSteps(steps []Step, failedIndex int) int {
	origin := steps[failedIndex].Origin
	for _, later := range steps[failedIndex+1:] {
		if later.Origin.Count == origin.Count && later.Origin.Index > origin.Index {
			return 0
		}
	}
	return origin.Count - origin.Index - 1
}

func (l *StepList) describeExit() (ending string, outcome Outcome) {
	exit := l.exit
	switch {
	case l.HasDaemonFailed && l.To == nil:
		return "ended when its daemon failed", Failed
	case exit == nil || l.isTornDown:
		return "", ""
	case exit.ExitSignal == nil && exit.ExitCode == nil:
		return "", ""
	case exit.ExitSignal == nil:
		ending = fmt.Sprintf("ended with exit %d", *exit.ExitCode)
		if *exit.ExitCode == 0 || l.hasAssertedExitCode(*exit.ExitCode) {
			return ending, Passed
		}
		return ending, Warning
	case *exit.ExitSignal == "SIGHUP": // a teardown in a log that predates Teardown
		return "", ""
	}
	ending = "ended by signal " + EscapeControls(*exit.ExitSignal)
	if *exit.ExitSignal == l.lastSignal || *exit.ExitSignal == "SIGINT" { // the caller sent it
		return ending, ""
	}
	return ending, Failed
}

func (l *StepList) hasAssertedExitCode(code int) bool {
	for _, r := range l.records {
		if r.Status == record.StepCompleted && string(r.Params["exitCode"]) == fmt.Sprint(code) {
			return true
		}
	}
	return false
}

func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// FormatSummary returns one line with a report's size, duration and counts.
func FormatSummary(size Size, duration time.Duration, steps []Step, verdict Verdict) string {
	var commandCount, markCount, failedCount int
	for _, step := range steps {
		switch step.Verb {
		case RunVerb:
			commandCount++
		case MarkVerb:
			markCount++
		}
		if step.Outcome == Failed {
			failedCount++
		}
	}
	parts := []string{fmt.Sprintf("%d×%d", size.Cols, size.Rows), FormatDuration(duration)}
	if len(steps) > commandCount+markCount {
		parts = append(parts, formatCount(len(steps), "step"))
	}
	if commandCount > 0 {
		parts = append(parts, formatCount(commandCount, "command"))
	}
	if failedCount > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failedCount))
	}
	if verdict.Ending != "" {
		parts = append(parts, verdict.Ending)
	}
	return strings.Join(parts, " · ")
}
