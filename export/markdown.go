package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"agent-tty/export/timeline"
	"agent-tty/record"
	"agent-tty/render"
	"agent-tty/screen"
)

// maxCommandOutputBytes bounds the output that is shown under a command. The transcript has all of it.
const maxCommandOutputBytes = 8 << 10

// markdownReport collects a Markdown export in one pass over the events.
type markdownReport struct {
	*job
	terminal *timeline.Terminal

	outputs      *spool // the commands' outputs, concatenated
	outputBytes  int64
	outputRanges map[int64]spoolRange // by the seq of the InputRun event

	capture       *screen.Capture // of the running command
	runSeq        int64
	runCommand    string
	hasRunStarted bool // the shell has marked where the command's own output starts

	renderer    *render.Renderer
	screenshots []*tempFile
	markNumbers map[int64]int // by the seq of the Marker event
}

type spoolRange struct{ offset, length int64 }

func (j *job) writeMarkdown(destination io.Writer) error {
	transcriptText, err := j.newSpool()
	if err != nil {
		return err
	}
	report := markdownReport{
		job: j, terminal: timeline.NewTerminal(j.src), outputRanges: map[int64]spoolRange{}, markNumbers: map[int64]int{},
	}
	if report.outputs, err = j.newSpool(); err != nil {
		return err
	}
	var backticks backtickCounter
	transcript := timeline.NewTranscript(j.src, io.MultiWriter(transcriptText, &backticks))
	for e, err := range j.readEvents() {
		if err != nil {
			return err
		}
		transcript.ApplyEvent(e)
		if err := report.applyEvent(e); err != nil {
			return err
		}
	}
	report.endCapture()
	steps, verdict, err := j.listSteps()
	if err = cmp.Or(err, transcript.Close(), report.outputs.Flush()); err != nil {
		return err
	}

	w := bufio.NewWriterSize(destination, 64<<10)
	report.writeVerdict(w, steps, verdict)
	for i := range steps {
		if err := report.writeStep(w, &steps[i]); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "<details>\n<summary>Full transcript</summary>\n\n%stext\n", backticks.buildFence(3))
	if err := transcriptText.copyTo(w); err != nil {
		return err
	}
	fmt.Fprintf(w, "%s\n\n</details>\n", backticks.buildFence(3))
	if err := w.Flush(); err != nil {
		return err
	}
	for _, screenshot := range report.screenshots {
		if err := screenshot.commit(); err != nil {
			return err
		}
		j.result.Files = append(j.result.Files, screenshot.path)
	}
	return nil
}

func (m *markdownReport) applyEvent(e *record.Event) error {
	m.terminal.ApplyEvent(e)
	switch {
	case e.Type == record.Marker:
		return m.writeScreenshot(e.Seq)
	case e.Type == record.InputRun, e.Type == record.RunStart && e.Command != "":
		m.endCapture()
		m.runSeq, m.runCommand, m.hasRunStarted = e.Seq, timeline.EscapeControls(e.Command), e.Type == record.RunStart
		m.startCapture()
	case m.capture == nil:
	case e.Type == record.Output:
		_, _ = m.capture.Write(e.Data)
	case e.Type == record.Resize:
		m.capture.Resize(e.Cols, e.Rows)
	case e.Type == record.RunStart && !m.hasRunStarted:
		m.hasRunStarted = true
		m.startCapture()
	case e.Type == record.Hide, e.Type == record.Prompt, e.Type == record.RunComplete &&
		(e.InputRunSeq == nil || *e.InputRunSeq == m.runSeq):
		m.endCapture()
	}
	return nil
}

func (m *markdownReport) startCapture() {
	cols, rows := m.terminal.GetSize()
	m.capture = screen.NewCapture(cols, rows, maxCommandOutputBytes)
}

func (m *markdownReport) endCapture() {
	if m.capture == nil {
		return
	}
	output, _ := m.capture.GetText()
	if !m.hasRunStarted {
		output = strings.TrimPrefix(output, m.runCommand+"\n")
	}
	length, _ := m.outputs.WriteString(strings.TrimRight(output, "\n")) // Flush returns the error
	m.outputRanges[m.runSeq] = spoolRange{m.outputBytes, int64(length)}
	m.outputBytes, m.capture = m.outputBytes+int64(length), nil
}

func (m *markdownReport) getScreenshotPath(markNumber int) string {
	return fmt.Sprintf("%s-mark-%d.png", strings.TrimSuffix(m.path, filepath.Ext(m.path)), markNumber)
}

func (m *markdownReport) writeScreenshot(markSeq int64) error {
	if m.renderer == nil {
		m.renderer = render.New(m.Render)
	}
	m.markNumbers[markSeq] = len(m.screenshots) + 1
	file, err := m.createTempFile(m.getScreenshotPath(m.markNumbers[markSeq]))
	if err != nil {
		return err
	}
	m.screenshots = append(m.screenshots, file)
	err = cmp.Or(m.renderer.WritePNG(file, m.masker.MaskImages(m.terminal.GetFrame())), file.Close())
	m.result.MissingGlyphs, m.result.ImageNotices = m.renderer.GetMissingGlyphs(), m.renderer.GetImageNotices()
	return err
}

// writeVerdict writes the heading, followed by the step that decided the verdict.
func (m *markdownReport) writeVerdict(w io.Writer, steps []timeline.Step, verdict timeline.Verdict) {
	fmt.Fprintf(w, "### %s%s\n\n", getOutcomeSymbol(verdict.Outcome), verdict.Headline)
	if verdict.StepIndex >= 0 {
		step := &steps[verdict.StepIndex]
		fmt.Fprintf(w, "%s\n\n", formatStepLine(step))
		writeStepFailure(w, step)
	}
	fmt.Fprintf(w, "%s · %s\n\n", formatCodeSpan(m.getTitle()), m.formatSummary(steps, verdict))
}

func formatStepLine(step *timeline.Step) string {
	line := formatCodeSpan(step.Verb + " " + step.Text)
	if step.Status != "" {
		line += " · " + step.Status
	}
	if step.Origin.File != "" && step.Outcome == timeline.Failed {
		line += " · " + formatCodeSpan(fmt.Sprintf("%s:%d", filepath.Base(step.Origin.File), step.Origin.Line))
	}
	return line
}

func writeStepFailure(w io.Writer, step *timeline.Step) {
	if step.Error != "" {
		writeCodeBlock(w, "text", step.Error)
	}
	for _, field := range [...]struct{ name, text string }{{"Expected", step.Expected}, {"Actual", step.Actual}} {
		if field.text != "" {
			fmt.Fprintf(w, "%s:\n\n", field.name)
			writeCodeBlock(w, "text", field.text)
		}
	}
}

func (m *markdownReport) writeStep(w io.Writer, step *timeline.Step) error {
	if number, isMark := m.markNumbers[step.EventSeq]; isMark {
		target := strings.ReplaceAll(url.QueryEscape(filepath.Base(m.getScreenshotPath(number))), "+", "%20")
		fmt.Fprintf(w, "**Mark** %s\n\n![The screen at mark %d](%s)\n\n", formatCodeSpan(step.Text), number, target)
		return nil
	}
	outputRange, isCommand := m.outputRanges[step.EventSeq]
	if !isCommand {
		fmt.Fprintf(w, "%s%s\n\n", getOutcomeSymbol(step.Outcome), formatStepLine(step))
		return nil
	}
	output := make([]byte, outputRange.length)
	if _, err := m.outputs.file.ReadAt(output, outputRange.offset); err != nil {
		return err
	}
	command := strings.ReplaceAll(strings.TrimRight(step.Text, "\n"), "\n", "\n> ")
	writeCodeBlock(w, "console", "$ "+command+"\n"+string(output))
	fmt.Fprintf(w, "%s%s\n\n", getOutcomeSymbol(step.Outcome), step.Status)
	return nil
}

func getOutcomeSymbol(outcome timeline.Outcome) string {
	switch outcome {
	case timeline.Passed:
		return "✅ "
	case timeline.Failed:
		return "❌ "
	case timeline.Warning:
		return "⚠️ "
	}
	return ""
}

func writeCodeBlock(w io.Writer, language, text string) {
	fence := buildFenceFor(text, 3)
	fmt.Fprintf(w, "%s%s\n%s\n%s\n\n", fence, language, strings.TrimRight(text, "\n"), fence)
}

// formatCodeSpan makes text inert. Backslash escapes would not: forges also act on @name and #1.
func formatCodeSpan(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	fence := buildFenceFor(text, 1)
	if text == "" || len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func buildFenceFor(text string, minLength int) string {
	var backticks backtickCounter
	_, _ = io.WriteString(&backticks, text)
	return backticks.buildFence(minLength)
}

// backtickCounter measures the longest run of backticks that is written to it.
type backtickCounter struct{ runLength, maxRunLength int }

func (c *backtickCounter) Write(text []byte) (int, error) {
	for _, b := range text {
		c.runLength++
		if b != '`' {
			c.runLength = 0
		}
		c.maxRunLength = max(c.maxRunLength, c.runLength)
	}
	return len(text), nil
}

// buildFence returns a run of backticks that the text cannot close.
func (c *backtickCounter) buildFence(minLength int) string {
	return strings.Repeat("`", max(c.maxRunLength+1, minLength))
}
