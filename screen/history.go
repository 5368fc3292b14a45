package screen

import (
	"bytes"
	"slices"
)

const (
	maxScrollback = 1 << 30
	chunkBytes    = 64 << 10
	// A logical line longer than maxLineBytes is split.
	maxLineBytes = 1 << 20
	// The history's size limit is baseHistoryBytes + maxLineCount*bytesPerLine.
	bytesPerLine     = 512
	baseHistoryBytes = 4 << 20
)

// history stores the logical lines that have scrolled off the main screen. They are independent of the column
// count, so a resize does not rewrap them.
type history struct {
	maxLineCount                    int
	firstLineNumber, nextLineNumber int64 // the stored complete lines are [firstLineNumber, nextLineNumber)
	hasOpenLine                     bool  // line nextLineNumber starts in the history and continues on the screen
	openLineSeq                     int64
	erasedLineLimit                 int64 // lines below this number were displayed and then erased
	chunks                          []*chunk
	archivedBytes                   int      // bytes in all chunks except the last
	freeChunks                      []*chunk // released chunks, kept for reuse
}

// A chunk stores complete lines. In the last chunk, the open line follows them.
type chunk struct {
	packedLine
	lines           []lineEnd
	firstLineNumber int64 // the number of lines[0], which may have been dropped
	seq             int64 // the maximum seq of the lines
}

type lineEnd struct {
	text, runs uint32
	seq        int64
}

func (c *chunk) getSize() int { return c.packedLine.getSize() + 16*len(c.lines) }

func (c *chunk) getNextLineNumber() int64 { return c.firstLineNumber + int64(len(c.lines)) }

// getLineStart returns where line i begins.
func (c *chunk) getLineStart(i int) lineEnd {
	if i == 0 {
		return lineEnd{}
	}
	return c.lines[i-1]
}

// getLine returns line i, or the open line if i is len(c.lines).
func (c *chunk) getLine(i int) packedLine {
	start := c.getLineStart(i)
	if i == len(c.lines) {
		return packedLine{c.text[start.text:], c.runs[start.runs:]}
	}
	end := c.lines[i]
	return packedLine{c.text[start.text:end.text:end.text], c.runs[start.runs:end.runs]}
}

func (h *history) getLastChunk() *chunk { return h.chunks[len(h.chunks)-1] }

// getOpenLine returns the part of line nextLineNumber that has scrolled off.
func (h *history) getOpenLine() packedLine {
	if !h.hasOpenLine {
		return packedLine{}
	}
	c := h.getLastChunk()
	return c.getLine(len(c.lines))
}

// extendOpenLine opens a line if none is open, and returns the chunk to append it to.
func (h *history) extendOpenLine(seq int64) *chunk {
	if !h.hasOpenLine && (len(h.chunks) == 0 || h.getLastChunk().getSize() >= chunkBytes) {
		h.addChunk()
	}
	h.hasOpenLine, h.openLineSeq = true, max(h.openLineSeq, seq)
	return h.getLastChunk()
}

func (h *history) addChunk() {
	var c *chunk
	if n := len(h.freeChunks) - 1; n >= 0 {
		c, h.freeChunks = h.freeChunks[n], h.freeChunks[:n]
	} else {
		c = new(chunk)
	}
	*c = chunk{packedLine: packedLine{c.text[:0], c.runs[:0]}, lines: c.lines[:0], firstLineNumber: h.nextLineNumber}
	if len(h.chunks) > 0 {
		full := h.getLastChunk()
		h.archivedBytes += full.getSize()
		// Preallocating the previous chunk's size avoids repeated growth.
		if c.text == nil {
			estimateCapacity := func(n int) int { return min(n+n/16, chunkBytes) }
			c.text = make([]byte, 0, estimateCapacity(len(full.text))+4096)
			c.runs = make([]byte, 0, estimateCapacity(len(full.runs)))
			c.lines = make([]lineEnd, 0, estimateCapacity(len(full.lines)))
		}
	}
	h.chunks = append(h.chunks, c)
}

// endLine completes the open line, if any, and drops the lines that exceed the limits.
func (h *history) endLine() {
	if !h.hasOpenLine {
		return
	}
	c := h.getLastChunk()
	start, end := int(c.getLineStart(len(c.lines)).text), len(c.text)
	for end > start && c.text[end-1] == ' ' {
		end--
	}
	c.text = c.text[:end]
	c.lines = append(c.lines, lineEnd{uint32(end), uint32(len(c.runs)), h.openLineSeq})
	c.seq = max(c.seq, h.openLineSeq)
	h.hasOpenLine, h.openLineSeq = false, 0
	h.nextLineNumber++
	h.firstLineNumber = max(h.firstLineNumber, h.nextLineNumber-int64(h.maxLineCount))
	if h.chunks[0].getNextLineNumber() <= h.firstLineNumber || h.isOverBudget() {
		h.trimChunks()
	}
}

func (h *history) isOverBudget() bool {
	return h.archivedBytes > baseHistoryBytes+h.maxLineCount*bytesPerLine
}

// trimChunks frees the chunks whose lines are all dropped. If the history still exceeds its size limit, it
// discards the styles of old lines first, and then the lines.
func (h *history) trimChunks() {
	for _, c := range h.chunks[:len(h.chunks)-1] {
		if len(c.runs) > 0 && h.isOverBudget() {
			h.archivedBytes, c.runs = h.archivedBytes-len(c.runs), nil
			for i := range c.lines {
				c.lines[i].runs = 0
			}
		}
	}
	for len(h.chunks) > 1 && (h.chunks[0].getNextLineNumber() <= h.firstLineNumber || h.isOverBudget()) {
		old := h.chunks[0]
		h.chunks = slices.Delete(h.chunks, 0, 1)
		h.firstLineNumber, h.archivedBytes = max(h.firstLineNumber, old.getNextLineNumber()), h.archivedBytes-old.getSize()
		if cap(old.text)+cap(old.runs) <= 2*chunkBytes && len(h.freeChunks) < 4 {
			h.freeChunks = append(h.freeChunks, old)
		}
	}
}

// popLine removes the newest line, open or not. It is valid until the next is added.
func (h *history) popLine() (line packedLine, seq int64) {
	if !h.hasOpenLine {
		for len(h.getLastChunk().lines) == 0 {
			h.chunks = h.chunks[:len(h.chunks)-1]
			h.archivedBytes -= h.getLastChunk().getSize()
		}
		c := h.getLastChunk()
		h.openLineSeq, c.lines = c.lines[len(c.lines)-1].seq, c.lines[:len(c.lines)-1]
		h.nextLineNumber--
	}
	c := h.getLastChunk()
	line, seq = c.getLine(len(c.lines)), h.openLineSeq
	c.text, c.runs = c.text[:len(c.text)-len(line.text)], c.runs[:len(c.runs)-len(line.runs)]
	h.hasOpenLine, h.openLineSeq = false, 0
	return line, seq
}

func (h *history) clearLines() {
	*h = history{
		maxLineCount: h.maxLineCount, erasedLineLimit: h.erasedLineLimit,
		firstLineNumber: h.nextLineNumber, nextLineNumber: h.nextLineNumber,
	}
}

// skipErasedLineNumbers advances a blank screen's line numbers past its erased lines, unless that would leave a
// gap after stored lines.
func (h *history) skipErasedLineNumbers() {
	if h.firstLineNumber == h.nextLineNumber && h.erasedLineLimit > h.nextLineNumber {
		h.nextLineNumber = h.erasedLineLimit
		h.clearLines()
	}
}

// visitLines calls yield for each complete line with a number of at least from and a seq greater than seq. It
// returns false if yield stopped the iteration.
func (h *history) visitLines(from, seq int64, yield func(number int64, line packedLine, seq int64) bool) bool {
	from = max(from, h.firstLineNumber)
	for _, c := range h.chunks {
		if c.seq <= seq || c.getNextLineNumber() <= from {
			continue
		}
		for i := int(max(0, from-c.firstLineNumber)); i < len(c.lines); i++ {
			if c.lines[i].seq > seq && !yield(c.firstLineNumber+int64(i), c.getLine(i), c.lines[i].seq) {
				return false
			}
		}
	}
	return true
}

// archiveRow moves a row that is leaving the top of the main screen into history.
func (t *Terminal) archiveRow(r *row, notify func(EvictedRow)) {
	if t.capture != nil {
		t.capture.transcribeRow(&t.capture.transcript, r)
		return
	}
	h := &t.history
	c := h.extendOpenLine(r.seq)
	before := len(c.text)
	t.packRow(&c.packedLine, r)
	if notify != nil {
		notify(EvictedRow{Number: h.nextLineNumber, Text: c.text[before:], Wrapped: r.isWrapped, Seq: r.seq, History: true})
	}
	if !r.isWrapped || h.getOpenLine().getSize() > maxLineBytes {
		h.endLine()
	}
}

func trimSpaces(text []byte) []byte { return bytes.TrimRight(text, " ") }
