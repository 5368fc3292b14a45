package screen

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// An ansiWriter appends escape sequences, and tracks the style and link that they leave active.
type ansiWriter struct {
	output []byte
	style  Style
	link   string
}

func (w *ansiWriter) writeString(s string) { w.output = append(w.output, s...) }

func (w *ansiWriter) writeFormat(format string, args ...any) {
	w.output = fmt.Appendf(w.output, format, args...)
}

func (w *ansiWriter) moveCursor(x, y int) { w.writeFormat("\x1b[%d;%dH", y+1, x+1) }

func (w *ansiWriter) setPen(style Style, link string) {
	if style != w.style {
		w.output = append(appendRendition(append(w.output, "\x1b["...), style, ';'), 'm')
	}
	if link != w.link {
		w.writeFormat("\x1b]8;;%s"+stringTerminator, link)
	}
	w.style, w.link = style, link
}

func (w *ansiWriter) writeCells(cells []Cell) {
	for _, c := range cells {
		if c.Width > 0 {
			extra := c.GetExtra()
			w.setPen(c.Style, extra.Link)
			w.output = append(utf8.AppendRune(w.output, max(c.Rune, ' ')), extra.Marks...)
		}
	}
}

// trimBlankCells removes the trailing cells that are blank and have the default style.
func trimBlankCells(cells []Cell) []Cell {
	for n := len(cells); n > 0; n-- {
		if c := cells[n-1]; c != (Cell{Width: 1}) && c != (Cell{Rune: ' ', Width: 1}) {
			return cells[:n]
		}
	}
	return nil
}

// AppendANSI appends the row's styled text, clipped to cols columns. It starts
// from the default pen and ends with it, and does not pad the row.
func (r *Row) AppendANSI(dst []byte, cols int) []byte {
	cells := r.Cells[:clampInt(cols, 0, len(r.Cells))]
	if n := len(cells); n > 0 && cells[n-1].Width == 2 {
		cells = cells[:n-1]
	}
	w := ansiWriter{output: dst}
	w.writeCells(trimBlankCells(cells))
	w.setPen(Style{}, "")
	return w.output
}

// AppendANSI appends the sequences that repaint the visible text and the cursor on a terminal of the same size. It
// ends with the default pen.
func (t *Terminal) AppendANSI(dst []byte) []byte {
	w := ansiWriter{output: append(dst, "\x1b[0m"...)}
	t.paintGrid(&w, t.grid, NoHistory)
	paintLineSizes(&w, t.grid)
	w.moveCursor(t.x, t.y)
	if t.cursorStyle != 0 {
		w.writeFormat("\x1b[%d q", t.cursorStyle)
	}
	w.setMode(true, 25, t.hasMode(modeShowCursor))
	return w.output
}

func (w *ansiWriter) setMode(isPrivate bool, number int, isEnabled bool) {
	prefix, final := "", 'l'
	if isPrivate {
		prefix = "?"
	}
	if isEnabled {
		final = 'h'
	}
	w.writeFormat("\x1b[%s%d%c", prefix, number, final)
}

// NoHistory is a line number greater than every line in the history.
const NoHistory int64 = math.MaxInt64

// paintHistory prints the history from line number from, and scrolls it off the screen. A line that continues on
// the screen is printed whole; the result is the number of screen rows that it covers.
func (t *Terminal) paintHistory(w *ansiWriter, from int64) (paintedRowCount int) {
	h := &t.history
	if max(from, h.firstLineNumber) >= h.nextLineNumber && (!h.hasOpenLine || from > h.nextLineNumber) {
		return 0
	}
	paintLine := func(line packedLine) {
		cells := t.unpackLine(line, 0)
		exported := make([]Cell, len(cells))
		t.exportCells(exported, &row{cells: cells, usedCount: len(cells)})
		w.writeCells(exported)
	}
	w.writeFormat("\x1b[1;%dr", t.rows) // a viewer's terminal may be taller
	h.visitLines(from, anySeq, func(_ int64, line packedLine, _ int64) bool {
		paintLine(line)
		w.setPen(Style{}, "")
		w.writeString("\r\n")
		return true
	})
	paintLine(h.getOpenLine())
	for more := h.hasOpenLine; more && paintedRowCount < t.rows; paintedRowCount++ {
		r := t.main.rows[paintedRowCount]
		cells := t.getFrameRow(r).Cells
		more = r.isWrapped
		if more {
			w.writeCells(cells[:len(r.getLineCells())])
		} else if n := max(1, len(trimBlankCells(cells))); n < t.cols {
			w.writeCells(cells[:n])
			w.setPen(Style{}, "")
			w.writeString("\x1b[K") // a row that scrolls in takes the pen's background
		} else {
			w.writeCells(cells)
		}
	}
	w.setPen(Style{}, "")
	w.writeString(strings.Repeat("\n", t.rows-max(1, paintedRowCount)) + "\x1b[r\x1b[H")
	return paintedRowCount
}

func (t *Terminal) paintGrid(w *ansiWriter, g *grid, historyFrom int64) {
	w.setPen(Style{}, "")
	w.writeString("\x1b[H\x1b[2J")
	t.paintRows(w, g, t.paintHistory(w, historyFrom))
}

// paintLineSizes follows the text, which would wrap early on a double-size row.
func paintLineSizes(w *ansiWriter, g *grid) {
	for y, r := range g.rows {
		if r.size != SingleSize {
			w.moveCursor(0, y)
			w.writeString([...]string{DoubleWidth: "\x1b#6", DoubleHeightTop: "\x1b#3", DoubleHeightBottom: "\x1b#4"}[r.size])
		}
	}
}

// paintRows draws the rows from index from to the bottom. The cursor must be at the home position.
func (t *Terminal) paintRows(w *ansiWriter, g *grid, from int) {
	continued := false
	for y := from; y < t.rows; y++ {
		r := g.rows[y]
		all := t.getFrameRow(r).Cells
		cells, wraps := trimBlankCells(all), r.isWrapped && y < t.rows-1
		if wraps {
			cells = all
		} else if continued && len(cells) == 0 {
			cells = all[:1]
		}
		if !continued && y > 0 && len(cells) > 0 {
			w.moveCursor(0, y)
		}
		continued = wraps
		if wraps && len(r.getLineCells()) < t.cols && g.rows[y+1].cells[0].getKind() == wideLeading {
			// Printing a wide character creates the wrap padding with its background. Some terminals do not wrap that
			// character, so the next row is addressed explicitly.
			w.writeCells(cells[:t.cols-1])
			w.writeCells([]Cell{{Rune: '\u3000', Width: 2, Style: cells[t.cols-1].Style}})
			w.moveCursor(0, y+1)
		} else {
			w.writeCells(cells)
		}
	}
	w.setPen(Style{}, "")
}
