package echo

import (
	"bytes"
	"slices"
	"strings"

	"agent-tty/record/prompt"
	"agent-tty/screen"
)

// entry is one line of input, and the position at which it was typed or found.
type entry struct {
	Text   string `json:"text,omitempty"`
	Seq    int64  `json:"seq"`
	Line   int64  `json:"line"` // 0 if unknown
	Offset int    `json:"offset"`
	Prompt string `json:"prompt,omitempty"` // the text before that position
	Driver bool   `json:"driver,omitempty"` // the terminal driver echoes it, wherever the cursor is by then
	Pasted bool   `json:"pasted,omitempty"` // a line editor draws it below the previous line
	Broken bool   `json:"broken,omitempty"` // it is the remainder of a line that filled the row above
	Edited bool   `json:"edited,omitempty"` // keys such as Tab or Up made the text unknown
	// withheldSeqs lists the inputs in Text that the program has not been seen to draw.
	withheldSeqs []int64
}

// appendText keeps the text up to the first character that may not be echoed literally.
func (e *entry) appendText(text string, input *Input) {
	if e.Edited {
		return
	}
	if input.IsWithheld {
		e.withheldSeqs = append(slices.Clip(e.withheldSeqs), input.Seq)
	}
	if e.Line == 0 && e.Text == "" {
		text = strings.TrimLeft(text, "\t") // tabs are drawn as blanks
	}
	if index := strings.IndexFunc(text, isControl); index >= 0 {
		text, e.Edited = text[:index], true
	}
	if capacity := maxEntryLength - len(e.Text); len(text) > capacity {
		text, e.Edited = strings.ToValidUTF8(text[:capacity], ""), true
	}
	e.Text += text
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// matchLine returns the offset of the echo in the line, or -1.
func (e *entry) matchLine(line *screen.Line, isFinished bool) int {
	if line.Seq <= e.Seq {
		return -1
	}
	start := 0
	if line.Number == e.Line && e.Line > 0 {
		start = min(e.Offset, len(line.Text))
		isLiteralEcho := e.Text != "" && !e.Edited && bytes.HasPrefix(line.Text[start:], []byte(e.Text))
		if isLiteralEcho || isFinished && e.isEditedIn(line) {
			return start
		}
	}
	if e.Driver && e.Text != "" {
		// Short text occurs anywhere by chance, so its echo must end the line.
		const maxAmbiguousLength = 8
		index := bytes.LastIndex(line.Text[start:], []byte(e.Text))
		endsLine := start+index+len(e.Text) == len(line.Text)
		if index >= 0 && (len(e.Text) > maxAmbiguousLength || e.Edited || endsLine) {
			return start + index
		}
	}
	return max(e.matchAfterPrompt(e.Prompt, line.Text), e.matchAfterAnyPrompt(line.Text))
}

// matchBrokenRow returns the echo's offset and remaining text, if its first part fills the row.
// Many line editors break long lines themselves: Python's with a backslash, IPython's with a margin.
func (e *entry) matchBrokenRow(line *screen.Line, cols int, isFinished bool) (offset int, remainder string) {
	hasPrompt := e.Prompt != "" && bytes.HasPrefix(line.Text, []byte(e.Prompt))
	if !isFinished || line.Seq <= e.Seq || len(line.Text) <= cols/3 || line.Number != e.Line && !hasPrompt {
		return 0, ""
	}
	text := string(line.Text)
	switch {
	case line.Number == e.Line && e.Broken:
		for offset < maxMarginLength && !strings.HasPrefix(e.Text, strings.TrimSuffix(text[min(offset, len(text)-1):], `\`)) {
			offset++
		}
	case line.Number == e.Line:
		offset = e.Offset
	default:
		offset = len(text) - len(strings.TrimLeft(text[len(e.Prompt):], " "))
	}
	drawn := text[min(offset, len(text)):]
	remainder, ok := strings.CutPrefix(e.Text, drawn)
	if !ok {
		remainder, ok = strings.CutPrefix(e.Text, strings.TrimSuffix(drawn, `\`))
	}
	freeCols := cols
	for _, r := range text {
		freeCols -= screen.GetRuneWidth(r)
	}
	for ; freeCols > 0 && strings.HasPrefix(remainder, " "); freeCols-- {
		remainder = remainder[1:]
	}
	if !ok || drawn == "" || freeCols < 0 || freeCols > 1 { // one column stays free if a wide character did not fit
		return 0, ""
	}
	return offset, remainder
}

// matchAfterPrompt returns the echo's offset if text is promptText followed by the echo, or -1.
func (e *entry) matchAfterPrompt(promptText string, text []byte) int {
	if promptText == "" || e.Text == "" || len(text) < len(promptText) || string(text[:len(promptText)]) != promptText {
		return -1
	}
	drawn := bytes.TrimLeft(text[len(promptText):], " ")
	suffix, ok := bytes.CutPrefix(drawn, []byte(e.Text))
	if !ok || len(suffix) > 0 && !e.Edited {
		return -1
	}
	return len(text) - len(drawn)
}

// isEditedIn reports whether the line still has the prompt at which unknown text was typed. A menu does not.
func (e *entry) isEditedIn(line *screen.Line) bool {
	return e.Edited && (e.Prompt != "" || e.Driver) && bytes.HasPrefix(line.Text, []byte(e.Prompt))
}

// matchAfterAnyPrompt returns the echo's offset if text is a prompt followed by the echo, or -1.
func (e *entry) matchAfterAnyPrompt(text []byte) int {
	if e.Text == "" || len(text) <= len(e.Text) {
		return -1
	}
	index := bytes.Index(text, []byte(e.Text))
	if index < 2 || text[index-1] != ' ' && !bytes.HasSuffix(text[:index], []byte("\u00a0")) {
		return -1
	}
	suffix := bytes.TrimRight(text[index+len(e.Text):], " │")
	if len(suffix) > 0 && !e.Edited || !prompt.CanPrecedeEcho(string(text[:index])) {
		return -1
	}
	return index
}

// IsAfterAnyPrompt reports whether line is a prompt followed by input.
func IsAfterAnyPrompt(line, input string) bool {
	return (&entry{Text: input}).matchAfterAnyPrompt([]byte(line)) >= 0
}

// matchPartial returns the offset at which the line ends in an incomplete echo, or -1.
func (e *entry) matchPartial(line *screen.Line) int {
	if line.Seq <= e.Seq {
		return -1
	}
	isAtInputPosition := line.Number == e.Line && e.Offset < len(line.Text)
	if isAtInputPosition && (e.isEditedIn(line) || strings.HasPrefix(e.Text, string(line.Text[e.Offset:]))) {
		return e.Offset
	}
	for offset := max(0, len(line.Text)-len(e.Text)); offset < len(line.Text); offset++ {
		partial := entry{Text: e.Text[:len(line.Text)-offset]}
		if partial.Text != string(line.Text[offset:]) {
			continue
		}
		if e.Driver || partial.matchAfterPrompt(e.Prompt, line.Text) == offset || partial.matchAfterAnyPrompt(line.Text) == offset {
			return offset
		}
	}
	return -1
}
