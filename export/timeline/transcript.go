package timeline

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"sort"
	"strings"

	"agent-tty/record"
	"agent-tty/screen"
)

const showMainScreen = "\x1b[?47l"

// Transcript writes each line of the main screen as it scrolls off or is cleared,
// with soft wraps joined.
type Transcript struct {
	screen            *screen.Terminal
	w                 *bufio.Writer
	lineNumber        int64  // of the latest line
	partialLine       []byte // its start, while it continues on the screen
	pendingBlankLines int    // lines held back until text follows them
	hasWritten        bool
	altScreenText     []byte // the last text on the alternate screen, until there is other text
	// restoredLines holds written lines that a resize moved back onto the screen. They are written again only if they change.
	restoredLines map[int64]string
	replacedLines []string // by a repaint, and not yet written
}

// NewTranscript returns a transcript that writes to w.
func NewTranscript(src Source, w io.Writer) *Transcript {
	t := &Transcript{
		screen: screen.New(src.Cols, src.Rows, screen.MaxSize),
		w:      bufio.NewWriterSize(w, 64<<10), restoredLines: map[int64]string{},
	}
	t.screen.OnEvict = t.addEvictedRow
	return t
}

// ApplyEvent applies output and resizes, and ignores other events.
func (t *Transcript) ApplyEvent(e *record.Event) {
	if cols, rows, isResize := GetNewSize(e); isResize {
		t.applyResize(cols, rows)
	}
	if !IsOutput(e) {
		return
	}
	if !t.hasWritten && bytes.IndexByte(e.Data, '\x1b') >= 0 {
		t.saveAltScreen()
	}
	if e.Type == record.Gap {
		t.applyRepaint(e.Data)
	} else {
		_, _ = t.screen.Write(e.Data)
	}
	t.screen.TakeReplies()
}

// applyRepaint writes the lines that a repaint replaces, except those that it draws again.
func (t *Transcript) applyRepaint(data []byte) {
	t.screen.OnEvict = nil
	_, _ = t.screen.Write([]byte(showMainScreen))
	for i, line := range t.listScreenLines() {
		if i == 0 { // its start may have scrolled off
			line, t.partialLine = string(t.partialLine)+line, nil
		}
		t.replacedLines = append(t.replacedLines, line)
	}
	_, _ = t.screen.Write([]byte(fullReset))
	t.screen.OnEvict = t.addEvictedRow
	clear(t.restoredLines)
	_, _ = t.screen.Write(data)
	if !t.screen.GetModes().AltScreen { // otherwise the next repaint shows what the main screen holds
		t.writeReplacedLines(t.listScreenLines())
	}
}

// writeReplacedLines writes the replaced lines up to those with which the screen starts.
func (t *Transcript) writeReplacedLines(screenLines []string) {
	for lines := t.replacedLines; len(lines) > 0; lines = lines[1:] {
		last := len(lines) - 1
		if last < len(screenLines) && slices.Equal(lines[:last], screenLines[:last]) && strings.HasPrefix(screenLines[last], lines[last]) {
			break
		}
		t.addText(0, []byte(lines[0]), false)
	}
	t.replacedLines = nil
}

// listScreenLines omits trailing blank lines.
func (t *Transcript) listScreenLines() (lines []string) {
	for line := range t.screen.IterateScreenLines() {
		lines = append(lines, string(line.Text))
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// IsAltScreen reports whether the alternate screen is active.
func (t *Transcript) IsAltScreen() bool { return t.screen.GetModes().AltScreen }

// Flush writes the buffered lines.
func (t *Transcript) Flush() error { return t.w.Flush() }

func (t *Transcript) saveAltScreen() bool {
	onAlt := t.screen.GetModes().AltScreen
	if onAlt {
		if text := bytes.TrimRight(t.screen.AppendText(nil), "\n"); len(text) > 0 {
			t.altScreenText = text
		}
	}
	return onAlt
}

func (t *Transcript) addEvictedRow(row screen.EvictedRow) {
	// Blank rows that an editor scrolls off the bottom were never lines.
	if row.Number != 0 && (row.History || len(row.Text) > 0 || row.Number == t.lineNumber+1) {
		t.addText(row.Number, row.Text, row.Wrapped)
	}
}

// applyResize works on logical lines, because reflow changes the rows at which they leave the screen.
func (t *Transcript) applyResize(cols, rows int) {
	previousTop, _ := t.screen.GetTopLineNumber()
	if t.lineNumber == previousTop {
		t.partialLine = t.partialLine[:0]
	}
	t.screen.OnEvict = nil
	t.screen.Resize(cols, rows)
	t.screen.OnEvict = t.addEvictedRow
	top, startsInHistory := t.screen.GetTopLineNumber()
	for line := range t.screen.IterateLines(min(previousTop, top)) {
		if line.Number < previousTop {
			t.restoredLines[line.Number] = string(line.Text)
		}
		if line.Number < top {
			t.addText(line.Number, line.Text, false)
		} else if line.Number == top && startsInHistory {
			t.addText(top, line.Text[:sort.Search(len(line.Text), func(i int) bool {
				row, _ := line.GetPosition(i)
				return row >= 0
			})], true)
		} else if line.Number >= previousTop {
			break
		}
	}
}

func (t *Transcript) addText(lineNumber int64, text []byte, wrapped bool) {
	if len(t.partialLine) > 0 && lineNumber != t.lineNumber {
		t.endLine()
	}
	t.lineNumber, t.partialLine = lineNumber, append(t.partialLine, text...)
	if !wrapped {
		t.endLine()
	}
}

func (t *Transcript) endLine() {
	line := bytes.TrimRight(t.partialLine, " ")
	t.partialLine = t.partialLine[:0]
	if written, ok := t.restoredLines[t.lineNumber]; ok {
		delete(t.restoredLines, t.lineNumber)
		if written == string(line) {
			return
		}
	}
	if len(line) == 0 {
		t.pendingBlankLines++
		return
	}
	t.hasWritten = true
	for ; t.pendingBlankLines > 0; t.pendingBlankLines-- {
		_ = t.w.WriteByte('\n')
	}
	_, _ = t.w.Write(line)
	_ = t.w.WriteByte('\n')
}

// Close writes what is still on the screen, and then on the alternate screen if a
// program has that open, or if that is all there ever was.
func (t *Transcript) Close() error {
	if t.hasWritten {
		t.altScreenText = nil
	}
	onAlt := t.saveAltScreen()
	if onAlt {
		_, _ = t.screen.Write([]byte(showMainScreen))
	}
	t.writeReplacedLines(nil)
	for line := range t.screen.IterateScreenLines() {
		t.addText(line.Number, line.Text, false)
	}
	t.pendingBlankLines = 0
	if onAlt || !t.hasWritten {
		t.addText(0, t.altScreenText, false)
	}
	return t.w.Flush()
}
