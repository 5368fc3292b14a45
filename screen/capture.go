package screen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Capture renders one command's output as text. Soft wraps are joined, and a line that
// is redrawn appears in its final state. Lines that scroll away or are cleared are kept.
type Capture struct {
	terminal      *Terminal
	transcript    transcript // the rows that have left the screen
	altScreenText []byte
	hasLostText   bool
}

// excludedSeq, as a row's seq in a Capture, marks content that is not to be transcribed:
// the row predates the command or has been transcribed already. Drawing on the row overwrites the mark.
const excludedSeq = -1

// NewCapture returns a Capture for a terminal of the given size, with the cursor below a
// one-row command line. Of text longer than maxBytes it keeps half that from each end; 0 means no limit.
func NewCapture(cols, rows, maxBytes int) *Capture {
	c := &Capture{terminal: New(cols, rows, 0), transcript: transcript{maxBytes: max(0, maxBytes)}}
	c.terminal.capture = c
	c.setStartRow(min(1, c.terminal.rows-1))
	return c
}

// StartCapture is NewCapture for a command that starts on t now. The Capture takes
// t's cursor row and margins, so that absolute addresses hit the same lines in both.
func (t *Terminal) StartCapture(maxBytes int) *Capture {
	c := NewCapture(t.cols, t.rows, maxBytes)
	c.setStartRow(t.y)
	c.terminal.top, c.terminal.bottom = t.top, t.bottom
	c.terminal.SetPixelSize(t.pixelWidth, t.pixelHeight)
	c.terminal.modes |= t.modes & modeClusters
	return c
}

func (c *Capture) setStartRow(startRow int) {
	c.terminal.y = startRow
	for y, r := range c.terminal.main.rows {
		r.seq = 0
		if y < startRow {
			r.seq = excludedSeq
		}
	}
}

// Write applies the command's output. It never fails.
func (c *Capture) Write(data []byte) (int, error) {
	defer c.terminal.TakeReplies()
	return c.terminal.Write(data)
}

// Resize follows a resize of the real terminal.
func (c *Capture) Resize(cols, rows int) { c.terminal.Resize(cols, rows) }

// GetText returns the main screen's output so far, without trailing blank lines. If it
// exceeds maxBytes, a line in the middle states how many bytes are omitted.
func (c *Capture) GetText() (text string, isTruncated bool) {
	all := c.transcript
	all.tail = slices.Clone(all.tail) // head is append-only, so it can be shared
	main := &c.terminal.main
	for _, r := range main.rows[:main.countUsedRows()] {
		c.transcribeRow(&all, r)
	}
	text, isTruncated = all.getText()
	return text, isTruncated || c.hasLostText
}

// GetAltScreenText returns the last non-blank alternate screen that the command
// displayed, without leading and trailing blank rows, or "" if there was none.
func (c *Capture) GetAltScreenText() string {
	if c.terminal.isAltScreen() {
		c.saveAltScreen()
	}
	return string(c.altScreenText)
}

func (c *Capture) saveAltScreen() {
	if c.terminal.alt.countUsedRows() > 0 {
		c.altScreenText = bytes.Trim(c.terminal.AppendText(c.altScreenText[:0]), "\n")
	}
}

func (c *Capture) transcribeRow(destination *transcript, r *row) {
	if r.seq != excludedSeq {
		t := c.terminal
		t.scratchBytes = t.appendCells(t.scratchBytes[:0], r.getLineCells())
		destination.appendRow(t.scratchBytes, r.isWrapped)
	}
}

// keepRows transcribes the main screen's rows in [from, to) before they are discarded.
// The rows above them, such as a scroll region's header, were printed earlier and go first, once.
func (c *Capture) keepRows(from, to int) {
	t := c.terminal
	for _, r := range t.main.rows[:from] {
		if !r.isTranscribed && len(r.getTrimmedCells()) > 0 {
			c.transcribeRow(&c.transcript, r)
			r.seq, r.isTranscribed = excludedSeq, true
		}
	}
	for y := from; y < to; y++ {
		// A blank row below the cursor was never a line of output.
		if r := t.main.rows[y]; y <= t.y || y < to-1 && from == 0 || len(r.getTrimmedCells()) > 0 {
			c.transcribeRow(&c.transcript, r)
		}
	}
}

// A transcript stores the head and the tail of a text, within maxBytes.
type transcript struct {
	maxBytes                               int
	head, tail                             []byte
	totalBytes                             int64
	pendingNewlineCount, pendingSpaceCount int  // trailing whitespace, appended only if text follows
	hasOpenLine                            bool // the last row wrapped
}

func (tr *transcript) appendRow(text []byte, wrapped bool) {
	trimmed := text
	tr.hasOpenLine = wrapped
	if wrapped {
		trimmed = trimSpaces(text)
	}
	if len(trimmed) > 0 {
		for ; tr.pendingNewlineCount > 0; tr.pendingNewlineCount-- {
			tr.appendText([]byte{'\n'})
		}
		for ; tr.pendingSpaceCount > 0; tr.pendingSpaceCount-- {
			tr.appendText([]byte{' '})
		}
		tr.appendText(trimmed)
	}
	tr.pendingSpaceCount += len(text) - len(trimmed)
	if !wrapped {
		tr.pendingNewlineCount, tr.pendingSpaceCount = tr.pendingNewlineCount+1, 0
	}
}

func (tr *transcript) appendText(text []byte) {
	tr.totalBytes += int64(len(text))
	n := len(text)
	if tr.maxBytes > 0 {
		n = min(n, tr.maxBytes/2-len(tr.head))
	}
	tr.head, tr.tail = append(tr.head, text[:n]...), append(tr.tail, text[n:]...)
	if keep := tr.maxBytes - len(tr.head); tr.maxBytes > 0 && len(tr.tail)/4 > keep {
		tr.tail = tr.tail[:copy(tr.tail, tr.tail[len(tr.tail)-keep:])]
	}
}

func (tr *transcript) getText() (text string, truncated bool) {
	if tr.maxBytes == 0 || tr.totalBytes <= int64(tr.maxBytes) {
		return string(tr.head) + string(tr.tail), false
	}
	head, tail := string(tr.head), string(tr.tail[len(tr.tail)-(tr.maxBytes-len(tr.head)):])
	for head != "" {
		if r, size := utf8.DecodeLastRuneInString(head); r != utf8.RuneError || size > 1 {
			break
		}
		head = head[:len(head)-1]
	}
	for tail != "" && !utf8.RuneStart(tail[0]) {
		tail = tail[1:]
	}
	missing := tr.totalBytes - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s",
		strings.TrimSuffix(head, "\n"), missing, strings.TrimPrefix(tail, "\n")), true
}

// captureTab implements HT for a Capture. It stores a tab in the first blank cell that it skips, with the tab's
// width in the stamp bits, which a Capture does not otherwise use.
func (t *Terminal) captureTab() {
	r, from := t.grid.rows[t.y], t.x
	if from == t.getRightEdge() && t.hasMode(modeAutoWrap) && (t.pendingWrap || from >= r.usedCount) {
		// A tab in the last column does not move the cursor, so two fields would be concatenated.
		t.putCell('\t'|1<<stampShift, 1)
		return
	}
	t.moveToNextTabStop(1)
	if from >= r.usedCount && t.x > from {
		r.cells[from], r.usedCount = '\t'|cell(t.x-from)<<stampShift, from+1
	}
}

// appendTab appends the tab in cells[0], or a space if its columns were overwritten since, and returns the
// remaining cells.
func appendTab(dst []byte, cells []cell) ([]byte, []cell) {
	span := clampInt(int(cells[0].getStamp()), 1, len(cells))
	if slices.ContainsFunc(cells[1:span], func(c cell) bool { return c != 0 }) {
		return append(dst, ' '), cells[1:]
	}
	return append(dst, '\t'), cells[span:]
}
