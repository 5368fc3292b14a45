package mcp

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
)

// formatOutcome returns the text of a tool call, within the size that clients pass on whole.
func formatOutcome(result any, failure *protocol.Error) string {
	limit, header := maxResultBytes, ""
	if failure != nil {
		header = truncateMiddle(formatFailure(failure), maxErrorBytes/4) + "\nhint: " + getHint(failure) + "\n"
		limit = maxErrorBytes - measureEncoded(header)
	}
	var body string
	switch r := result.(type) {
	case nil:
		body = truncateMiddle(formatErrorDetails(failure), limit)
	case *protocol.BatchResult:
		body = formatBatch(r, limit)
	default:
		body = truncateMiddle(formatResult(result), limit)
	}
	return cmp.Or(strings.TrimRight(header+body, "\n"), "[no output]")
}

func formatFailure(failure *protocol.Error) string {
	return string(failure.Code) + ": " + rewriteCommandReferences(failure.Message)
}

func formatErrorDetails(failure *protocol.Error) string {
	return strings.TrimRight(cmp.Or(failure.Details.Screen, failure.Details.Output), "\n")
}

// appendFooter adds the non-empty facts to a body, on a last line in brackets.
func appendFooter(body string, facts ...string) string {
	body = strings.TrimRight(body, "\n")
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	if len(facts) == 0 {
		return body
	}
	return strings.TrimPrefix(body+"\n["+strings.Join(facts, "; ")+"]", "\n")
}

// formatIf formats a fact if the condition holds.
func formatIf(condition bool, format string, args ...any) string {
	if !condition {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func formatExit(code *int, signal *string) string {
	switch {
	case code != nil:
		return fmt.Sprint("exitCode ", *code)
	case signal != nil:
		return "killed by " + *signal
	}
	return ""
}

func formatResult(result any) string {
	switch r := result.(type) {
	case string:
		return r
	case *protocol.SnapshotResult:
		return formatSnapshot(r)
	case *protocol.InputResult:
		return formatInput(r)
	case *protocol.KeysResult:
		return formatInput(&r.InputResult)
	case *protocol.MouseResult:
		return formatInput(&r.InputResult, fmt.Sprintf("mouse at %d:%d", r.Row, r.Col))
	case *protocol.RunResult:
		return formatRun(r)
	case *protocol.AskResult:
		return formatAsk(r)
	case *protocol.WaitResult:
		return formatWait(r)
	case *protocol.ScreenshotResult:
		size := fmt.Sprintf("%dx%d pixels", r.PixelWidth, r.PixelHeight)
		return appendFooter(r.ArtifactPath, size, formatRedactions(r.RedactedCount), formatMissingGlyphs(r.MissingGlyphs), r.Notice)
	case *protocol.ExportResult:
		paths := strings.Join(append([]string{r.ArtifactPath}, r.Files...), "\n")
		return appendFooter(paths, fmt.Sprint(r.Bytes, " bytes"), r.Fitted,
			formatRedactions(r.RedactedCount), formatMissingGlyphs(r.MissingGlyphs), r.Notice)
	}
	for _, op := range operation.List() {
		if reflect.PointerTo(op.GetResultType()) == reflect.TypeOf(result) {
			return op.FormatResult(result)
		}
	}
	return string(protocol.Marshal(result, ""))
}

func formatRedactions(count int) string { return formatIf(count > 0, "redactedCount %d", count) }

func formatMissingGlyphs(glyphs []string) string {
	return formatIf(len(glyphs) > 0, "missing glyphs: %s", strings.Join(glyphs, " "))
}

// formatScreen returns a snapshot's rows, with its highlights unless it lists styles already, and its images.
func formatScreen(r *protocol.SnapshotResult) string {
	text := commands.FormatSnapshot(r)
	if r.ChangedRows != nil {
		return text
	}
	if r.Spans == nil && len(r.Highlights) > 0 {
		text += "\n--- highlights\n" + locator.FormatSpans(r.Highlights)
	}
	text = strings.TrimRight(text, "\n")
	for _, image := range r.Images {
		text += fmt.Sprintf("\n--- image of %dx%d cells at %d:%d", image.Cols, image.Rows, image.Row, image.Col)
	}
	return text + formatIf(r.CursorVisible, "\n--- cursor %d:%d", r.CursorRow, r.CursorCol)
}

// formatAttached returns the snapshot of a result if it has one, and otherwise the fallback.
func formatAttached(snapshot *protocol.SnapshotResult, fallback string) string {
	if snapshot == nil {
		return fallback
	}
	return formatScreen(snapshot)
}

func formatSnapshot(r *protocol.SnapshotResult) string {
	if r.Format == "structured" {
		return string(protocol.Marshal(r, ""))
	}
	return appendFooter(formatScreen(r),
		fmt.Sprint("seq ", r.CapturedAtSeq), fmt.Sprintf("%dx%d", r.Cols, r.Rows), formatIf(r.Title != "", "title %q", r.Title),
		"screenHash "+r.ScreenHash, "styleHash "+r.StyleHash, r.ArtifactPath, r.Notice)
}

func formatInput(r *protocol.InputResult, facts ...string) string {
	facts = append(facts, fmt.Sprint("seq ", r.Seq))
	if r.Snapshot != nil {
		return appendFooter(formatScreen(r.Snapshot), facts...)
	}
	return appendFooter("", append([]string{fmt.Sprintf("sent %d bytes", r.BytesWritten)}, facts...)...)
}

func formatRun(r *protocol.RunResult) string {
	outcome := formatIf(r.Outcome != protocol.OutcomeCompleted, "%s", r.Outcome)
	if r.RunCompletion == nil {
		return appendFooter(formatAttached(r.Snapshot, ""), outcome, fmt.Sprint("seq ", r.Seq))
	}
	body, screen := r.Output, strings.TrimRight(r.Screen, "\n")
	if screen != "" && (body == "" || strings.Contains(screen, strings.TrimSpace(body))) {
		body = screen
	} else if screen != "" {
		body += "\n--- screen\n" + screen
	}
	return appendFooter(formatAttached(r.Snapshot, body), outcome, formatExit(r.ExitCode, r.ExitSignal),
		formatIf(r.Foreground != "", "%s in the foreground", r.Foreground),
		formatIf(r.OutputTruncated, "output truncated; see pty_read"))
}

func formatAsk(r *protocol.AskResult) string {
	body := cmp.Or(strings.TrimRight(r.Screen, "\n"), strings.Trim(r.Answer+"\n"+r.Prompt, "\n"))
	return appendFooter(formatAttached(r.Snapshot, body),
		formatIf(r.Evidence == protocol.EvidenceExit, "the program exited"),
		formatIf(!r.Complete && !r.TimedOut, "the output paused; the reply may be incomplete"))
}

func formatWait(r *protocol.WaitResult) string {
	body := cmp.Or(r.Diff, r.Screen)
	if r.Snapshot != nil && r.Matched {
		body = formatScreen(r.Snapshot)
	}
	if !r.Matched {
		return body
	}
	matched := "matched" + formatIf(r.MatchedText != "", " %q", r.MatchedText)
	if r.Match != nil {
		matched += fmt.Sprintf(" at %d:%d", r.Match.Row, r.Match.Col)
	}
	return appendFooter(body, matched, formatIf(r.Met != "", "met %s", r.Met), formatExit(r.ExitCode, r.ExitSignal),
		formatIf(r.UpdatedGolden != "", "updated %s", r.UpdatedGolden), fmt.Sprint("seq ", r.CapturedAtSeq))
}

func formatBatch(r *protocol.BatchResult, limit int) string {
	var steps []stepText
	for _, step := range r.Steps {
		if step.Status == "not-run" {
			continue
		}
		heading, body := fmt.Sprintf("step %d %s", step.Index, step.Kind), ""
		if step.Error != nil {
			heading, body = heading+" failed: "+formatFailure(step.Error), formatErrorDetails(step.Error)
		}
		if step.Result != nil {
			body = strings.TrimRight(formatResult(step.Result), "\n")
		}
		separator := ": "
		if step.Error != nil || strings.Contains(body, "\n") {
			separator = "\n"
		}
		steps = append(steps, stepText{heading + formatIf(body != "", "%s%s", separator, body), step.Error != nil})
	}
	footer := fmt.Sprintf("\n[%d of %d steps completed; id %s]", r.CompletedCount, len(r.Steps), r.SessionID)
	return joinSteps(steps, limit-measureEncoded(footer)) + footer
}
