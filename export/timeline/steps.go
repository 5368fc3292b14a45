package timeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"agent-tty/record"
	"agent-tty/screen"
)

// Outcome is how a step or a session went. It is empty if that is unknown or does not apply.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Warning is a non-zero exit status that no step treated as a failure, or an interrupted step.
	Warning Outcome = "warning"
)

// The verbs of the steps that the log itself records.
const (
	RunVerb  = "run"
	MarkVerb = "mark"
)

// Step is a step as a report shows it. Its strings are masked and contain no controls but tabs and line feeds.
type Step struct {
	Verb string
	// Text is the command, the label, the input or what was awaited.
	Text       string
	Parameters []Parameter
	Outcome    Outcome
	Status     string // such as "exit 1 in 250 ms"
	// Start is the time since the first event of the range, without hidden time.
	Start    time.Duration
	Duration *time.Duration
	// BeforeSeq and AfterSeq are the last events when the step began and ended.
	BeforeSeq, AfterSeq int64
	// EventSeq is the step's InputRun, RunStart or Marker event, or -1.
	EventSeq                int64
	Error, Expected, Actual string
	Match                   *record.StepMatch
	Origin                  record.StepOrigin
}

// Parameter is an option of a step.
type Parameter struct{ Name, Value string }

// StepList merges the steps in a log's events with the step records beside the log.
// Events and records can be added in any interleaving, and it can be read at any time.
type StepList struct {
	// MaskText, if set, is applied to every string.
	MaskText func(string) string
	// From and To, if set, limit the steps to a range of seqs. Earlier events must still be added.
	From, To *int64
	// HasDaemonFailed is set if the session's status is failed.
	HasDaemonFailed bool

	loggedSteps []loggedStep
	inputs      []loggedInput
	records     []*record.Step
	hiddenSpans []hiddenSpan
	startTime   time.Time
	exit        *record.Payload
	isTornDown  bool
	lastSignal  string // that a caller sent

	tokenizer screen.Tokenizer
	echo      []byte // the text printed since the last command, without spaces
}

// loggedStep is an InputRun, a Marker, or the RunStart of a typed command.
type loggedStep struct {
	seq       int64
	beforeSeq int64
	time      time.Time
	verb      string
	text      string
	isVisible bool // the screen or the shell has shown that text is not a password
	isTyped   bool // at a shell prompt, not sent by run
	endSeq    int64
	duration  *time.Duration
	exitCode  *int
}

func (s *loggedStep) completeWith(e *record.Event) {
	s.isVisible, s.endSeq, s.exitCode, s.duration = true, e.Seq, e.ExitCode, new(e.Time.Sub(s.time))
}

type loggedInput struct {
	seq    int64
	text   string
	isKeys bool
}

type hiddenSpan struct {
	startSeq, endSeq   int64
	startTime, endTime time.Time // endTime is zero until the Show
}

func (l *StepList) isHidden(seq int64) bool {
	index := sort.Search(len(l.hiddenSpans), func(i int) bool { return l.hiddenSpans[i].endSeq > seq })
	return index < len(l.hiddenSpans) && l.hiddenSpans[index].startSeq <= seq
}

// AddRecord adds a line of the session's steps file.
func (l *StepList) AddRecord(step *record.Step) { l.records = append(l.records, step) }

// AddEvent adds the next event, hidden or not.
func (l *StepList) AddEvent(e *record.Event) {
	if e.Type == record.Hide && !l.isHidden(e.Seq) {
		l.hiddenSpans = append(l.hiddenSpans, hiddenSpan{startSeq: e.Seq, endSeq: math.MaxInt64, startTime: e.Time})
	} else if e.Type == record.Show && l.isHidden(e.Seq) {
		last := &l.hiddenSpans[len(l.hiddenSpans)-1]
		last.endSeq, last.endTime = e.Seq, e.Time
	}
	if l.From != nil && e.Seq < *l.From {
		return
	}
	if l.startTime.IsZero() {
		l.startTime = e.Time
	}
	switch e.Type {
	case record.Output:
		l.searchForEcho(e.Data)
	case record.InputText, record.InputPaste, record.InputKeys:
		l.inputs = append(l.inputs, loggedInput{e.Seq, formatInput(e), e.Type == record.InputKeys})
	case record.Marker:
		l.addLoggedStep(e, MarkVerb, e.Label)
	case record.InputRun:
		l.addLoggedStep(e, RunVerb, e.Command)
		l.echo = l.echo[:0]
	case record.RunStart:
		if e.Command != "" {
			l.addLoggedStep(e, RunVerb, e.Command)
		}
		if run := l.getLastRun(); run != nil {
			run.isVisible = true
		}
	case record.Prompt:
		if run := l.getLastRun(); run != nil && run.isTyped && run.duration == nil {
			run.completeWith(e)
		}
	case record.RunComplete:
		if index := l.findLoggedStep(*cmp.Or(e.InputRunSeq, new(int64(-1)))); index >= 0 {
			l.loggedSteps[index].completeWith(e)
		}
	case record.TeardownOutput:
		l.isTornDown = true
	case record.Signal:
		l.lastSignal = e.Signal
	case record.Exit:
		l.exit, l.isTornDown = new(e.Payload), l.isTornDown || e.Teardown
	}
}

func (l *StepList) addLoggedStep(e *record.Event, verb, text string) {
	step := loggedStep{
		seq: e.Seq, beforeSeq: e.Seq - 1, endSeq: e.Seq, time: e.Time, verb: verb, text: text,
		isVisible: verb == MarkVerb, isTyped: e.Type == record.RunStart,
	}
	if step.isTyped && len(l.inputs) > 0 { // it began with the input that submitted it
		step.beforeSeq = l.inputs[len(l.inputs)-1].seq - 1
	}
	if len(l.loggedSteps) > 0 {
		step.beforeSeq = max(step.beforeSeq, l.loggedSteps[len(l.loggedSteps)-1].seq)
	}
	l.loggedSteps = append(l.loggedSteps, step)
}

const unstoredInputText = "(input that was not shown)"

func formatInput(e *record.Event) string {
	switch {
	case e.Secret:
		return unstoredInputText
	case e.Type == record.InputKeys:
		return strings.Join(e.Keys, " ")
	}
	return strings.TrimSuffix(strings.TrimPrefix(string(e.Data), "\x1b[200~"), "\x1b[201~")
}

func (l *StepList) getLastRun() *loggedStep {
	const maxDistance = 16 // marks between a command and its echo
	for i := len(l.loggedSteps) - 1; i >= max(len(l.loggedSteps)-maxDistance, 0); i-- {
		if l.loggedSteps[i].verb == RunVerb {
			return &l.loggedSteps[i]
		}
	}
	return nil
}

// searchForEcho marks the last command as visible once it is printed. Where no shell was reading, it may have been a password.
func (l *StepList) searchForEcho(output []byte) {
	const maxEchoBytes = 16 << 10
	run := l.getLastRun()
	if run == nil || run.isVisible || len(l.echo) > maxEchoBytes {
		return
	}
	for token := range l.tokenizer.Tokenize(output) {
		if token.Kind == screen.TextToken {
			l.echo = append(l.echo, bytes.ReplaceAll(token.Body, []byte(" "), nil)...)
		}
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(l.maskText(run.text)), "\n")
	run.isVisible = bytes.Contains(l.echo, []byte(strings.Join(strings.Fields(firstLine), "")))
}

func (l *StepList) findLoggedStep(seq int64) int {
	index := l.countLoggedSteps(seq - 1)
	if index == len(l.loggedSteps) || l.loggedSteps[index].seq != seq {
		return -1
	}
	return index
}

// countLoggedSteps counts those up to lastSeq.
func (l *StepList) countLoggedSteps(lastSeq int64) int {
	return sort.Search(len(l.loggedSteps), func(i int) bool { return l.loggedSteps[i].seq > lastSeq })
}

func (l *StepList) maskText(text string) string {
	if l.MaskText != nil {
		text = l.MaskText(text)
	}
	return EscapeControls(text)
}

// getElapsed returns the visible time from the first event to a moment.
func (l *StepList) getElapsed(moment time.Time) time.Duration {
	elapsed := moment.Sub(l.startTime)
	for _, hidden := range l.hiddenSpans {
		start := max(hidden.startTime.Sub(l.startTime), 0)
		end := min(cmp.Or(hidden.endTime, moment).Sub(l.startTime), moment.Sub(l.startTime))
		elapsed -= max(end-start, 0)
	}
	if l.startTime.IsZero() {
		return 0
	}
	return max(elapsed, 0)
}

func (l *StepList) isInRange(r *record.Step) bool {
	startsInRange := l.From == nil || r.AfterSeq >= *l.From
	endsInRange := l.To == nil || r.AfterSeq <= *l.To && r.BeforeSeq < *l.To
	return startsInRange && endsInRange
}

// ListSteps returns the steps in the order in which they began. Of the steps in hidden time it
// returns only those that failed, without their text.
func (l *StepList) ListSteps() []Step {
	var steps []Step
	isMerged := make([]bool, len(l.loggedSteps))
	for _, r := range l.records {
		isHidden := l.isHidden(r.BeforeSeq) || r.Verb == "hide" || r.Verb == "show"
		if !l.isInRange(r) || isHidden && r.Status != record.StepFailed {
			continue
		}
		step := Step{Verb: r.Verb, Text: "(hidden)", EventSeq: -1}
		if !isHidden {
			step = l.describeRecord(r)
		}
		for i := l.countLoggedSteps(r.BeforeSeq); !isHidden && i < l.countLoggedSteps(r.AfterSeq); i++ {
			if !isMerged[i] && l.loggedSteps[i].verb == r.Verb {
				isMerged[i] = true
				l.describeLoggedStep(&l.loggedSteps[i], &step)
				break
			}
		}
		l.applyRecordStatus(r, &step)
		steps = append(steps, step)
	}
	for i := range l.loggedSteps {
		if logged := &l.loggedSteps[i]; !isMerged[i] && !l.isHidden(logged.seq) {
			step := Step{Verb: logged.verb, Start: l.getElapsed(logged.time), BeforeSeq: logged.beforeSeq}
			l.describeLoggedStep(logged, &step)
			steps = append(steps, step)
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.BeforeSeq, b.BeforeSeq) })
	return steps
}

func (l *StepList) describeLoggedStep(logged *loggedStep, step *Step) {
	step.EventSeq, step.AfterSeq, step.Duration, step.Text = logged.seq, logged.endSeq, logged.duration, unstoredInputText
	if logged.isVisible && logged.text != "" || logged.verb == MarkVerb {
		step.Text = l.maskText(logged.text)
	}
	switch {
	case logged.verb == MarkVerb:
	case logged.duration == nil:
		step.Status = "no status"
	case logged.exitCode == nil:
		step.Status = "finished in " + FormatDuration(*logged.duration)
	default:
		step.Status, step.Outcome = fmt.Sprintf("exit %d in %s", *logged.exitCode, FormatDuration(*logged.duration)), Passed
		if *logged.exitCode != 0 {
			step.Outcome = Failed
		}
		if *logged.exitCode != 0 && logged.isTyped { // no call depended on its status
			step.Outcome = Warning
		}
	}
}

// describeRecord fills in a step's text and parameters.
func (l *StepList) describeRecord(r *record.Step) Step {
	step := Step{
		Verb: EscapeControls(r.Verb), EventSeq: -1, Match: r.Match,
		Error: l.maskText(r.Message), Expected: l.maskText(r.Expected), Actual: l.maskText(r.Actual),
	}
	var summary []string
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		value := l.maskText(formatParameterValue(r.Params[name]))
		step.Parameters = append(step.Parameters, Parameter{EscapeControls(name), value})
		switch {
		case name == "text" || name == "label":
			summary = slices.Insert(summary, 0, value)
		case strings.HasPrefix(name, "timeout") || name == "afterSeq" || name == "scope":
		case name == "out": // the directory describes the recording machine
			step.Parameters[len(step.Parameters)-1].Value = filepath.Base(value)
			summary = slices.Insert(summary, 0, filepath.Base(value))
		case value == "true":
			summary = append(summary, EscapeControls(name))
		default:
			summary = append(summary, EscapeControls(name)+"="+value)
		}
	}
	step.Text = strings.Join(summary, " ")
	if isInputVerb(r.Verb) {
		step.Text = cmp.Or(l.maskText(l.joinInputs(r.BeforeSeq, r.AfterSeq)), step.Text)
	}
	return step
}

// isInputVerb excludes the steps that only observe, during which another caller may have sent input.
func isInputVerb(verb string) bool {
	return !slices.Contains([]string{"wait", "expect", "sleep", "snapshot", "screenshot", "find", "history", RunVerb}, verb)
}

func formatParameterValue(encoded []byte) string {
	var text string
	if json.Unmarshal(encoded, &text) == nil {
		return text
	}
	var texts []string
	if json.Unmarshal(encoded, &texts) == nil {
		return strings.Join(texts, ", ")
	}
	return string(encoded)
}

func (l *StepList) joinInputs(beforeSeq, afterSeq int64) string {
	var text strings.Builder
	first := sort.Search(len(l.inputs), func(i int) bool { return l.inputs[i].seq > beforeSeq })
	for i := first; i < len(l.inputs) && l.inputs[i].seq <= afterSeq; i++ {
		input := l.inputs[i]
		if i > first && input.text == unstoredInputText && l.inputs[i-1].text == unstoredInputText {
			continue
		}
		if i > first && (input.isKeys || l.inputs[i-1].isKeys) {
			text.WriteByte(' ')
		}
		text.WriteString(input.text)
	}
	return strings.TrimRight(text.String(), "\r\n")
}

func (l *StepList) applyRecordStatus(r *record.Step, step *Step) {
	duration := time.Duration(r.DurationMs) * time.Millisecond
	step.Start, step.Duration = l.getElapsed(r.Time.Time), cmp.Or(step.Duration, &duration)
	step.BeforeSeq, step.AfterSeq, step.Origin = r.BeforeSeq, max(step.AfterSeq, r.AfterSeq), r.Origin
	step.Origin.File = l.maskText(r.Origin.File)
	switch {
	case r.Status == record.StepFailed:
		if step.Outcome != Failed {
			step.Status = fmt.Sprintf("%s after %s", cmp.Or(EscapeControls(string(r.Code)), "failed"), FormatDuration(duration))
		}
		step.Outcome = Failed
	case r.Status == record.StepInterrupted:
		step.Outcome, step.Status = Warning, "interrupted after "+FormatDuration(duration)
	case step.Outcome == Failed && r.Origin.Script != "":
		step.Outcome = Warning // the script accepted the exit status
	case step.EventSeq < 0:
		step.Outcome, step.Status = Passed, FormatDuration(duration)
	}
}

// FormatDuration rounds a duration for a reader.
func FormatDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 0))
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
}

// EscapeControls replaces control characters, other than tabs and line feeds, with their Unicode pictures.
func EscapeControls(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ' && r != '\t' && r != '\n':
			return '␀' + r
		case r >= 0x7f && r < 0xa0:
			return '␡'
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
