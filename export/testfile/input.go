package testfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agent-tty/record"
)

const (
	// keystrokeDelayMs keeps text that arrived as separate keystrokes from being read as a paste.
	keystrokeDelayMs  = 10
	defaultRunTimeout = 30 * time.Second
)

// input is one input step of the test.
type input struct {
	seq  int64
	verb string
	// text is the argument of type, paste, run and ask. Other verbs have options.
	text    string
	options []option

	recordedStep   *record.Step // nil for a person's keystrokes, and in sessions of earlier releases
	isUnstored     bool
	isHidden       bool
	endsHidden     bool // a hide followed it before the next input
	endsLine       bool
	keystrokeCount int
	exitCode       *int // of a run that completed before the next input
}

func (g *generator) readInput(event *record.Event) *input {
	in := &input{seq: event.Seq, text: string(event.Data), isUnstored: event.Secret, isHidden: g.isHidden, keystrokeCount: 1}
	if len(g.recordedSteps) > 0 && g.recordedSteps[0].BeforeSeq < event.Seq {
		in.recordedStep = g.recordedSteps[0]
	}
	switch {
	case event.Type == record.InputRun:
		in.verb, in.text, in.endsLine = "run", cmp.Or(in.text, event.Command), true
	case event.Type == record.InputPaste:
		in.verb, in.text = "paste", strings.TrimSuffix(strings.TrimPrefix(in.text, "\x1b[200~"), "\x1b[201~")
	case event.Secret:
		in.verb, in.endsLine = "type", event.Submitted
	case event.Type == record.InputText && event.Submitted:
		in.verb, in.text, in.endsLine = "ask", strings.TrimSuffix(in.text, "\r"), true
	case event.Type == record.InputText:
		in.verb, in.endsLine = "type", strings.HasSuffix(in.text, "\n") || strings.HasSuffix(in.text, "\r")
	case event.Type == record.InputKeys:
		in.verb, in.options = "sendKeys", []option{{"keys", formatList(event.Keys)}}
	case event.Type == record.Resize:
		in.verb, in.options = "resize", []option{{"cols", fmt.Sprint(event.Cols)}, {"rows", fmt.Sprint(event.Rows)}}
	case event.Type == record.Signal:
		in.verb, in.options = "signal", []option{{"signal", formatString(event.Signal)}}
	default:
		g.readMouseInput(in, event)
	}
	return in
}

func (g *generator) readMouseInput(in *input, event *record.Event) {
	if state, isFocus := strings.CutPrefix(event.Label, "focus-"); isFocus {
		in.verb, in.options = "focus", []option{{"state", formatString(state)}}
		return
	}
	in.verb = "mouse"
	// The step has the locator and the end of a drag, which the event lacks.
	if in.recordedStep != nil && in.recordedStep.Verb == "mouse" && !in.isHidden {
		in.options, _ = g.convertParams(in.recordedStep, []string{"snapshot"})
	}
	if in.options == nil && event.Row != nil && event.Col != nil {
		in.options = []option{{"action", formatString(event.Label)}, {"row", fmt.Sprint(*event.Row)}, {"col", fmt.Sprint(*event.Col)}}
	}
}

// appendTypedText merges the next input into this one if both are keystrokes of one line, and reports whether it did.
func (in *input) appendTypedText(next *input) bool {
	isSameKind := in.verb == "type" && next.verb == "type" && in.isUnstored == next.isUnstored && in.isHidden == next.isHidden
	hasEscapeKey := strings.Contains(in.text+next.text, "\x1b")
	if !isSameKind || in.recordedStep != next.recordedStep || in.endsLine || hasEscapeKey {
		return false
	}
	in.text, in.endsLine = in.text+next.text, next.endsLine
	in.keystrokeCount++
	return true
}

// getSubmittedText returns the text if it was submitted as a line, whose echo no assertion can match.
func (in *input) getSubmittedText() string {
	if in.endsLine {
		return in.text
	}
	return ""
}

func (in *input) hasRecordedOption(name string) bool {
	return in.recordedStep != nil && in.recordedStep.Params[name] != nil
}

func (g *generator) writeInput(in *input, duration time.Duration) {
	if !slices.Contains([]string{"type", "paste", "run", "ask"}, in.verb) {
		g.writeStep(in.verb, in.options)
		return
	}
	options := []option{{mainOptionByVerb[in.verb], formatString(in.text)}}
	if in.isUnstored || in.isHidden || g.hasSecret(in.text) {
		g.variables = append(g.variables, fmt.Sprint("TTY_INPUT_", len(g.variables)+1))
		options = []option{{"fromEnv", g.variables[len(g.variables)-1]}}
		if in.verb == "type" && in.endsLine {
			options = append(options, option{"appendNewline", "true"})
		}
	} else if !utf8.ValidString(in.text) {
		g.writeStep("write", []option{{"data", formatString(escapeBytes(in))}})
		return
	} else if in.verb == "run" {
		g.commandWords = append(g.commandWords, strings.Fields(in.text)...)
	}
	for _, name := range []string{"secret", "wrap"} {
		if in.hasRecordedOption(name) {
			options = append(options, option{name, "true"})
		}
	}
	switch {
	case in.keystrokeCount > 1:
		options = append(options, option{"delay", fmt.Sprint(keystrokeDelayMs)})
	case in.verb == "run" && in.exitCode == nil:
		options = append(options, option{"noWait", "true"})
	case in.verb == "run" && *in.exitCode == 0:
		options = appendTimeout(append(options, option{"check", "true"}), duration, defaultRunTimeout)
	case in.verb == "run":
		g.writeStep(in.verb, appendTimeout(options, duration, defaultRunTimeout))
		g.writeStep("expect", []option{{"exitCode", fmt.Sprint(*in.exitCode)}})
		return
	}
	g.writeStep(in.verb, options)
}

// escapeBytes writes input that is not UTF-8 in the notation of the write command.
func escapeBytes(in *input) string {
	var escaped strings.Builder
	for _, b := range []byte(in.text) {
		fmt.Fprintf(&escaped, `\x%02x`, b)
	}
	if in.verb == "run" || in.verb == "ask" {
		escaped.WriteString(`\r`)
	}
	return escaped.String()
}
