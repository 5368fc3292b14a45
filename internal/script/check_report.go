package script

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// The SGR parameters of the coloured report.
const (
	sgrBold  = "1"
	sgrRed   = "31"
	sgrGreen = "32"
	sgrCyan  = "36"
)

// reportWriter escapes the control characters of all text, and adds colour if that is enabled.
type reportWriter struct {
	strings.Builder
	useColor bool
}

func (w *reportWriter) writeLine(sgr, format string, args ...any) {
	line := operation.EscapeControls(fmt.Sprintf(format, args...))
	if w.useColor && sgr != "" {
		line = "\x1b[" + sgr + "m" + line + "\x1b[m"
	}
	w.WriteString(line + "\n")
}

// writeField puts a multi-line value behind a bar, so that no line of it reads as a CI workflow command.
func (w *reportWriter) writeField(label, value string, getSGR func(line string) string) {
	value = strings.TrimRight(value, "\n")
	if value == "" {
		return
	} else if !strings.Contains(value, "\n") && label != "screen" {
		w.writeLine(getSGR(value), "  %-9s %s", label+":", value)
		return
	}
	w.writeLine("", "  %s:", label)
	for line := range strings.SplitSeq(value, "\n") {
		w.writeLine(getSGR(line), "%s", strings.TrimRight("    | "+line, " "))
	}
}

func useSGR(sgr string) func(string) string { return func(string) string { return sgr } }

func getDiffSGR(line string) string {
	switch {
	case strings.HasPrefix(line, "-"):
		return sgrRed
	case strings.HasPrefix(line, "+"):
		return sgrGreen
	case strings.HasPrefix(line, "@@"):
		return sgrCyan
	}
	return ""
}

func (w *reportWriter) writeFailure(failure *protocol.CheckFailure) {
	w.writeField("step", failure.Step, useSGR(""))
	w.writeField("error", fmt.Sprintf("%s: %s", failure.Code, failure.Message), useSGR(sgrBold))
	if failure.Diff != "" {
		w.writeField("diff", failure.Diff, getDiffSGR)
	} else {
		w.writeField("expected", failure.Expected, useSGR(sgrGreen))
		w.writeField("actual", failure.Actual, useSGR(sgrRed))
		w.writeField("output", failure.Output, useSGR(""))
		w.writeField("screen", failure.Screen, useSGR(""))
	}
	w.writeField("hint", failure.Hint, useSGR(""))
	for _, path := range failure.Artifacts {
		w.writeField("saved", path, useSGR(""))
	}
}

func formatRunName(run protocol.CheckRun) string {
	if run.Repetition > 0 {
		return fmt.Sprintf("%s (%s, run %d)", run.Name, run.Size, run.Repetition)
	}
	return fmt.Sprintf("%s (%s)", run.Name, run.Size)
}

// FormatCheck lists each failure and the totals. A repetition that fails like an earlier one takes one line.
func FormatCheck(result *protocol.CheckResult, useColor bool) string {
	w := &reportWriter{useColor: useColor}
	seenFailures := map[string]bool{}
	for _, run := range result.Runs {
		failure := run.Failure
		if failure == nil {
			continue
		}
		w.writeLine(sgrBold+";"+sgrRed, "FAIL %s:%d: %s", run.File, failure.Line, formatRunName(run))
		key := fmt.Sprintln(run.File, run.Line, run.Size, failure.Line, failure.Message, failure.Actual)
		if !seenFailures[key] {
			seenFailures[key] = true
			w.writeFailure(failure)
			w.WriteByte('\n')
		}
	}
	for _, path := range result.UpdatedGoldens {
		w.writeLine("", "updated %s", getRelativePath(path, "."))
	}
	totals, sgr := fmt.Sprintf("%d passed", result.PassedCount), sgrGreen
	if result.FailedCount > 0 {
		totals, sgr = fmt.Sprintf("%d failed, %s", result.FailedCount, totals), sgrRed
	}
	if result.NotRunCount > 0 {
		totals, sgr = fmt.Sprintf("%s, %d not run", totals, result.NotRunCount), sgrRed
	}
	w.writeLine(sgr, "%s in %.1f s", totals, float64(result.DurationMs)/1000)
	return w.String()
}

// getRelativePath returns path relative to directory if it is inside it, and otherwise unchanged.
func getRelativePath(path, directory string) string {
	absolutePath, pathErr := filepath.Abs(path)
	absoluteDirectory, directoryErr := filepath.Abs(directory)
	relativePath, err := filepath.Rel(absoluteDirectory, absolutePath)
	if pathErr != nil || directoryErr != nil || err != nil || !filepath.IsLocal(relativePath) {
		return path
	}
	return relativePath
}

// FormatAnnotations returns a GitHub Actions error command for each failure, or "" outside GitHub Actions.
func FormatAnnotations(result *protocol.CheckResult) string {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return ""
	}
	escapeData := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var annotations strings.Builder
	for _, run := range result.Runs {
		if run.Failure == nil {
			continue
		}
		path := filepath.ToSlash(getRelativePath(run.File, os.Getenv("GITHUB_WORKSPACE")))
		fmt.Fprintf(&annotations, "::error file=%s,line=%d,title=%s::%s\n", escapeProperty.Replace(path), run.Failure.Line,
			escapeProperty.Replace(formatRunName(run)), escapeData.Replace(formatFailure(run.Failure)))
	}
	return operation.EscapeControls(annotations.String())
}

func formatFailure(failure *protocol.CheckFailure) string {
	var w reportWriter
	w.writeFailure(failure)
	return strings.TrimRight(w.String(), "\n")
}
