package echo

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agent-tty/screen"
)

// WithheldText is input that was typed with echo off. It may be stored only once the program has drawn it.
type WithheldText struct {
	seq      int64
	parts    []string // its printable runs, without layout
	position screen.TextPosition
	// initialCount is how often the first part was on the screen when it was typed.
	initialCount int
}

// SplitPrintable returns the runs of text between control keys, without layout.
func SplitPrintable(text string) (parts []string) {
	const minAbbreviatedLength = 4
	for _, token := range screen.SplitTokens([]byte(text)) {
		part := StripLayout(string(token.Body))
		if token.Kind != screen.TextToken || part == "" {
			continue
		}
		// The first character may be a command, such as vi's "i". The rest is enough to show that the text is no secret.
		if utf8.RuneCountInString(part) >= minAbbreviatedLength {
			_, size := utf8.DecodeRuneInString(part)
			part = part[size:]
		}
		parts = append(parts, part)
	}
	return parts
}

// NewWithheldText starts to watch for text, which must have a printable part.
func NewWithheldText(terminal *screen.Terminal, seq int64, text string) *WithheldText {
	withheld := &WithheldText{seq: seq, parts: SplitPrintable(text), position: terminal.GetCursorPosition()}
	withheld.initialCount = withheld.countOnScreen(terminal)
	return withheld
}

func (w *WithheldText) countOnScreen(terminal *screen.Terminal) int {
	return strings.Count(StripLayout(string(terminal.AppendText(nil))), w.parts[0])
}

// HasAppeared reports whether the screen has the start of the text more often than when it was typed.
func (w *WithheldText) HasAppeared(terminal *screen.Terminal) bool {
	return w.countOnScreen(terminal) > w.initialCount
}

// IsDrawn reports whether all of the text has been drawn in response to being typed. After Enter, a program
// may print a password by chance, as in "Welcome admin", so only an echo counts then.
func (w *WithheldText) IsDrawn(terminal *screen.Terminal, tracker *Tracker, isSubmitted bool) bool {
	hasEcho := w.hasEcho(terminal, tracker)
	if !hasEcho && (isSubmitted || !w.HasAppeared(terminal)) {
		return false
	}
	lines := terminal.IterateLinesSince(w.seq)
	if terminal.GetModes().AltScreen {
		lines = terminal.IterateScreenLines()
	}
	var text strings.Builder
	for line := range lines {
		if line.Seq <= w.seq {
			continue
		}
		start := 0 // text that replaces a field's default value starts before the cursor
		if hasEcho {
			start = max(0, w.findRowStart(line, tracker))
		}
		text.WriteString(StripLayout(string(line.Text[start:])))
	}
	// A line editor may end a broken row with a backslash, and start the next with a margin.
	remaining := strings.ReplaceAll(text.String(), `\`, "")
	for _, part := range w.parts {
		_, after, found := strings.Cut(remaining, strings.ReplaceAll(part, `\`, ""))
		if !found {
			return false
		}
		remaining = after
	}
	return true
}

// findRowStart returns the offset at which typed text may start in the line, or -1 if it is not an echo.
func (w *WithheldText) findRowStart(line *screen.Line, tracker *Tracker) int {
	if line.Number == w.position.Line && (line.Number > 0 || line.Row == w.position.Row) {
		return min(w.position.Offset, len(line.Text))
	}
	return tracker.FindOffset(line)
}

// hasEcho reports whether the text starts where it was typed, or on a line that the tracker has found.
func (w *WithheldText) hasEcho(terminal *screen.Terminal, tracker *Tracker) bool {
	isEcho := func(line *screen.Line) bool {
		offset := w.findRowStart(line, tracker)
		if line.Seq <= w.seq || offset < 0 {
			return false
		}
		_, firstSize := utf8.DecodeRune(line.Text[offset:])
		drawn, start := StripLayout(string(line.Text[offset:])), w.parts[0][:min(len(w.parts[0]), maxMarginLength/2)]
		index := strings.Index(drawn, start)
		return index >= 0 && index <= firstSize
	}
	for line := range terminal.IterateLines(w.position.Line) {
		if w.position.Line > 0 && isEcho(line) {
			return true
		}
		break
	}
	for line := range terminal.IterateScreenLines() {
		if isEcho(line) {
			return true
		}
	}
	return false
}

// MarkShown records that the text of a withheld input may be stored.
func (tracker *Tracker) MarkShown(seq int64) {
	tracker.updateEntries(func(e *entry) {
		e.withheldSeqs = slices.DeleteFunc(slices.Clone(e.withheldSeqs), func(other int64) bool { return other == seq })
	})
}

// CloneForStorage returns a Tracker without withheld text.
func (tracker *Tracker) CloneForStorage() Tracker {
	clone := *tracker
	clone.Pending, clone.Latest = slices.Clone(tracker.Pending), slices.Clone(tracker.Latest)
	clone.updateEntries(func(e *entry) {
		if len(e.withheldSeqs) > 0 {
			e.Text = ""
		}
	})
	return clone
}

func (tracker *Tracker) updateEntries(update func(*entry)) {
	update(&tracker.Typing)
	for _, entries := range [][]entry{tracker.Pending, tracker.Latest} {
		for index := range entries {
			update(&entries[index])
		}
	}
}
