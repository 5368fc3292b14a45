package echo

import (
	"slices"
	"strings"

	"agent-tty/record/prompt"
	"agent-tty/screen"
)

// Input is a logged input event, as far as echoes depend on it.
type Input struct {
	Seq int64
	// Text has "\n" for Enter, and a control character for any other special key.
	Text             string
	IsRun            bool
	IsBracketedPaste bool
	IsSubmitted      bool // the event is flagged as ending a line
	IsSecret         bool // Text was not stored
	IsWithheld       bool // Text may be stored only after MarkShown
	IsCbreak         bool
	HasDriverEcho    bool
}

// HandleInput records the input, and reports whether it submitted a line.
func (tracker *Tracker) HandleInput(terminal *screen.Terminal, input Input) (isSubmitted bool) {
	line, offset := terminal.GetCursorLine()
	// A key such as Ctrl+C may have abandoned the line for a new prompt.
	isAbandoned := tracker.Typing.Edited && line.Number != tracker.Typing.Line && input.Text != "\n"
	if tracker.Typing.Line == 0 && !tracker.Typing.Pasted || input.IsRun || line.Number == 0 || isAbandoned {
		tracker.Prompt = strings.ToValidUTF8(strings.TrimRight(prompt.GetTextBeforeCursor(terminal), " "), "")
		tracker.Typing = entry{Seq: input.Seq, Line: line.Number, Offset: offset, Prompt: tracker.Prompt}
	}
	if terminal.GetModes().AltScreen {
		return tracker.handleAlternateScreenInput(input)
	}
	tracker.Typing.Driver = input.HasDriverEcho
	if !input.HasDriverEcho && !input.IsSecret {
		tracker.EditorPrompt = tracker.Prompt
	}
	if len(tracker.Pending) == 0 {
		tracker.From = min(tracker.Typing.Line, line.Number)
	}
	entries := tracker.splitLines(input, terminal.GetModes().BracketedPaste)
	isSubmitted = strings.HasSuffix(input.Text, "\n") && !input.IsBracketedPaste || input.IsSubmitted
	// The text of secret input is unknown, but the cursor shows whether it was echoed.
	if input.IsSecret && isSubmitted && line.Number == tracker.Typing.Line && offset > tracker.Typing.Offset {
		tracker.markLine(line, min(tracker.Typing.Offset, len(line.Text)))
	}
	if isSubmitted || strings.HasSuffix(input.Text, "\x03") {
		tracker.Typing = entry{}
	}
	if input.IsRun {
		tracker.Run = &entry{Line: entries[0].Line, Offset: entries[0].Offset}
	}
	if len(entries) > 0 {
		tracker.submitEntries(terminal, entries, input.IsCbreak)
	}
	return isSubmitted
}

// HandleCommandEnd forgets the keys that the command consumed. Text that the driver echoed may be typed ahead.
func (tracker *Tracker) HandleCommandEnd() {
	if !tracker.Typing.Driver || tracker.Typing.Text == "" {
		tracker.Typing = entry{}
	}
}

func (tracker *Tracker) handleAlternateScreenInput(input Input) (isSubmitted bool) {
	isSubmitted = input.IsRun || input.IsSubmitted && (!input.IsSecret || input.IsWithheld)
	if isSubmitted {
		tracker.Typing.appendText(input.Text, &input)
		tracker.Latest, tracker.AnyPrompt = []entry{{Text: tracker.Typing.Text, Seq: input.Seq, withheldSeqs: tracker.Typing.withheldSeqs}}, true
	}
	tracker.Typing = entry{}
	return isSubmitted
}

// splitLines appends the input to Typing, and returns the lines that it completed.
func (tracker *Tracker) splitLines(input Input, hasBracketedPaste bool) (entries []entry) {
	// A multi-line ask is sent as a paste, but logged as its text.
	isPasted := input.IsBracketedPaste || input.IsRun || input.IsSubmitted && hasBracketedPaste
	for text := range strings.Lines(input.Text) {
		text, isComplete := strings.CutSuffix(text, "\n")
		tracker.Typing.appendText(text, &input)
		if !isComplete {
			break
		}
		if len(entries) < maxPendingCount {
			entries = append(entries, tracker.Typing)
		}
		tracker.Typing = entry{Seq: input.Seq, Prompt: tracker.Prompt, Driver: input.HasDriverEcho, Pasted: isPasted}
	}
	return entries
}

func (tracker *Tracker) submitEntries(terminal *screen.Terminal, entries []entry, isCbreak bool) {
	const maxLatestCount = 8
	for index := range entries {
		entries[index].Text = strings.TrimRight(entries[index].Text, " ")
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Text == "" && (!e.Edited || e.Line == 0) })
	tracker.Latest = slices.Clone(entries[:min(len(entries), maxLatestCount)])
	// A composer, which enables bracketed paste, may draw the line again after another prompt.
	// So may a line editor behind ssh that had not drawn its prompt yet.
	tracker.AnyPrompt = terminal.GetModes().BracketedPaste
	if tracker.Prompt == "" {
		isLineEditorReady := terminal.GetCursor().Visible && (isCbreak || terminal.GetModes().BracketedPaste)
		tracker.AnyPrompt = !isLineEditorReady
	}
	tracker.Pending = append(tracker.Pending, entries...)
	tracker.Pending = tracker.Pending[max(0, len(tracker.Pending)-maxPendingCount):]
	tracker.findPending(terminal)
}
