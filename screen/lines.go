package screen

import (
	"iter"
	"math"
)

// Line is a logical line: rows joined where they wrapped. It is valid until the
// next line is produced or the Terminal changes.
type Line struct {
	Number int64  // from 1; 0 on the alternate screen
	Text   []byte // read-only, with trailing spaces trimmed
	Seq    int64  // the latest seq that drew on it
	Row    int    // its first row on the screen, or -1 if it is wholly in history

	terminal         *Terminal
	rows             []*row
	historyByteCount int // the length of the prefix of Text that is in the history
	historySeq       int64
}

const anySeq = math.MinInt64

// IterateLines yields the lines of history and then those of the main screen, down to
// its last text or the cursor, starting at number from.
func (t *Terminal) IterateLines(from int64) iter.Seq[*Line] { return t.iterateLines(from, anySeq) }

// IterateTailStarts yields decreasing line numbers that end with first. A search for the latest matching line
// passes each to IterateLines, and so usually scans only a short tail.
func (t *Terminal) IterateTailStarts(first int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for last, n := t.GetLastLineNumber(), int64(256); last-4*n > first; n *= 16 {
			if !yield(last - n) {
				return
			}
		}
		yield(first)
	}
}

// IterateLinesSince is like IterateLines, but yields only the lines drawn after seq.
func (t *Terminal) IterateLinesSince(seq int64) iter.Seq[*Line] { return t.iterateLines(0, seq) }

func (t *Terminal) iterateLines(from, seq int64) iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		line := &Line{Row: -1, historyByteCount: math.MaxInt}
		more := t.history.visitLines(from, seq, func(number int64, p packedLine, seq int64) bool {
			line.Number, line.Text, line.Seq, line.historySeq = number, p.text, seq, seq
			return yield(line)
		})
		if more {
			t.visitGridLines(&t.main, t.countMainRows(), true, func(l *Line) bool {
				return l.Number < from || l.Seq <= seq || yield(l)
			})
		}
	}
}

// IterateScreenLines yields the lines of the visible screen, blank ones too. A line
// that began in history has only its visible part.
func (t *Terminal) IterateScreenLines() iter.Seq[*Line] {
	return func(yield func(*Line) bool) { t.visitGridLines(t.grid, t.rows, false, yield) }
}

// visitGridLines yields the lines that begin above row height.
func (t *Terminal) visitGridLines(g *grid, height int, includeHistory bool, yield func(*Line) bool) {
	line := new(Line)
	for y, number := 0, t.history.nextLineNumber; y < height; y, number = y+len(line.rows), number+1 {
		t.readLine(line, g, y, number, includeHistory)
		if !yield(line) {
			return
		}
	}
}

// readLine sets l to the line that starts on row y. With includeHistory, it prepends the part that is in the
// history.
func (t *Terminal) readLine(l *Line, g *grid, y int, number int64, includeHistory bool) {
	*l = Line{Text: l.Text[:0], Row: y, terminal: t}
	if g == &t.main {
		l.Number = number
		if includeHistory && y == 0 {
			l.Text = append(l.Text, t.history.getOpenLine().text...)
			l.historyByteCount, l.historySeq, l.Seq = len(l.Text), t.history.openLineSeq, t.history.openLineSeq
		}
	}
	for i, r := range g.rows[y:] {
		l.Text, l.Seq, l.rows = t.appendCells(l.Text, r.getLineCells()), max(l.Seq, r.seq), g.rows[y:y+i+1]
		if !r.isWrapped {
			break
		}
	}
	l.Text = trimSpaces(l.Text)
}

// GetCursorLine returns the whole line under the cursor, and the cursor's byte
// offset in it. Past the end of Text, each blank counts as a byte.
func (t *Terminal) GetCursorLine() (line *Line, offset int) {
	y := t.y
	for y > 0 && t.grid.rows[y-1].isWrapped {
		y--
	}
	line = new(Line)
	t.readLine(line, t.grid, y, t.getLineNumber(y), true)
	for c := range line.iterateCells() {
		if c.row == t.y && c.col == t.x && !t.pendingWrap {
			return line, c.start
		}
		if c.row > t.y || c.row == t.y && c.col > t.x {
			break
		}
		offset = c.end
	}
	return line, offset
}

// A positionedCell is a character of a line, with its screen position and its byte range in Text.
type positionedCell struct {
	cell
	row, col, start, end int
}

// iterateCells yields the line's characters on the screen, trailing blanks too.
func (l *Line) iterateCells() iter.Seq[positionedCell] {
	return func(yield func(positionedCell) bool) {
		var buf [maxClusterBytes]byte
		offset := l.historyByteCount
		for i, r := range l.rows {
			cells := r.cells
			if r.isWrapped {
				cells = r.getLineCells()
			}
			for x, c := range cells {
				size := 1
				if c&(contentMask|kindMask) >= del {
					size = len(l.terminal.appendCell(buf[:0], c))
				}
				if size > 0 && !yield(positionedCell{c, l.Row + i, x, offset, offset + size}) {
					return
				}
				offset += size
			}
		}
	}
}

// IsDrawnSince reports whether any cell of Text[start:end] was drawn after seq. For text in the history, or an
// empty range, it uses the seq of the whole line.
func (l *Line) IsDrawnSince(seq int64, start, end int) bool {
	if l.Seq <= seq || start >= end || seq < 0 {
		return l.Seq > seq
	}
	if start < l.historyByteCount && l.historySeq > seq {
		return true
	}
	for c := range l.iterateCells() {
		if c.start >= end {
			break
		}
		if c.end > start && l.terminal.getDrawSeq(c.cell) > seq {
			return true
		}
	}
	return false
}

// GetPosition returns the cell that shows Text[offset], or -1, -1 if none does.
func (l *Line) GetPosition(offset int) (row, col int) {
	for c := range l.iterateCells() {
		if c.start <= offset && offset < c.end {
			return c.row, c.col
		}
	}
	return -1, -1
}

// GetFirstLineNumber returns the first number that IterateLines yields. Earlier lines have been dropped.
func (t *Terminal) GetFirstLineNumber() int64 { return t.history.firstLineNumber }

// GetTopLineNumber returns the number of the main screen's first line, and whether that begins in history.
func (t *Terminal) GetTopLineNumber() (number int64, startsInHistory bool) {
	return t.history.nextLineNumber, t.history.hasOpenLine
}

// GetLastLineNumber returns the last number that IterateLines yields.
func (t *Terminal) GetLastLineNumber() int64 { return t.getLineNumber(t.countMainRows() - 1) }

// getLineNumber returns the number of the line on row y of the main screen.
func (t *Terminal) getLineNumber(y int) int64 {
	number := t.history.nextLineNumber
	for _, r := range t.main.rows[:y] {
		if !r.isWrapped {
			number++
		}
	}
	return number
}

// getMainPosition returns the main screen's cursor position, even while the alternate screen is active.
func (t *Terminal) getMainPosition() *position {
	if t.isAltScreen() {
		return &t.mainCursor
	}
	return &t.position
}

// countMainRows counts the main screen's rows down to its last text or the cursor.
func (t *Terminal) countMainRows() int { return max(t.main.countUsedRows(), t.getMainPosition().y+1) }

// IterateHistoryRows yields history as rows of the present width, oldest first, with
// trailing spaces trimmed. Each is valid until the next.
func (t *Terminal) IterateHistoryRows() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rows := func(_ int64, line packedLine, _ int64) bool {
			for text := line.text; ; {
				n := t.countRowBytes(text)
				if !yield(trimSpaces(text[:n])) {
					return false
				}
				text = text[n:]
				if len(text) == 0 {
					return true
				}
			}
		}
		if t.history.visitLines(0, anySeq, rows) && t.history.hasOpenLine {
			rows(0, t.history.getOpenLine(), 0)
		}
	}
}

// countRowBytes returns how many bytes of text fit on one row.
func (t *Terminal) countRowBytes(text []byte) int {
	if len(text) <= t.cols {
		return len(text) // no character has fewer bytes than cells
	}
	n := 0
	for x := 0; n < len(text); {
		size, width := measureFirstCell(text[n:], t.hasMode(modeClusters))
		x += width
		if x > t.cols && n > 0 {
			break
		}
		n += size
	}
	return n
}
