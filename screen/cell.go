package screen

import (
	"slices"
	"unicode"
)

// A cell contains no pointer, so the garbage collector never scans a grid. From the low bits up: content (21),
// kind (2), pen index (21), and stamp (20), the seq that drew it relative to Terminal.stampBase. Zero is a default
// blank.
type cell uint64

const (
	contentMask cell = 1<<21 - 1
	kindMask    cell = 3 << 21
	penShift         = 23
	penMask     cell = (1<<21 - 1) << penShift
	stampShift       = 44
	maxStamp         = 1<<20 - 1
	stampMask   cell = maxStamp << stampShift
)

// The cell kinds. Zero is a single-width character.
const (
	wideLeading  cell = 1 << 21
	wideTrailing cell = 2 << 21
	wrapPadding  cell = 3 << 21 // the unused last column of a row whose next character was wide
)

// firstCluster is the first content that is an index into the cluster table
// rather than a code point.
const firstCluster = unicode.MaxRune + 1

func (c cell) getContent() rune    { return rune(c & contentMask) }
func (c cell) getKind() cell       { return c & kindMask }
func (c cell) getPenIndex() uint32 { return uint32(c & penMask >> penShift) }
func (c cell) getStamp() int64     { return int64(c >> stampShift) }

func (c cell) replaceContent(r rune) cell { return c&^contentMask | cell(r) }

// isSpace reports whether the cell reads as U+0020.
func (c cell) isSpace() bool { return c&contentMask&^' ' == 0 && c.getKind() != wideTrailing }

type row struct {
	cells         []cell
	usedCount     int   // cells[usedCount:] are zero
	seq           int64 // the latest seq that drew on the row
	isWrapped     bool  // the line continues on the next row
	isDirty       bool  // the content may differ from frameRow
	size          LineSize
	images        []ImageSlice // oldest first; nil if empty. They can extend past the last column after a resize.
	isTranscribed bool         // a Capture has transcribed the row while it was on the screen
	frameRow      *Row
}

// fillRange sets the cells in [lo, hi) to blank, without handling split wide characters.
func (r *row) fillRange(lo, hi int, blank cell) {
	r.isDirty = true
	if blank != 0 {
		for x := lo; x < hi; x++ {
			r.cells[x] = blank
		}
		r.usedCount = max(r.usedCount, hi)
	} else if lo < r.usedCount {
		clear(r.cells[lo:min(hi, r.usedCount)])
		if hi >= r.usedCount {
			r.usedCount = lo
		}
	}
}

func (r *row) resetCells(blank cell) {
	r.fillRange(0, len(r.cells), blank)
	r.seq, r.isWrapped, r.isTranscribed = 0, false, false
	r.size, r.images = SingleSize, nil
}

// splitsWideCharacter reports whether a wide character lies across the left edge of column x.
func (r *row) splitsWideCharacter(x int) bool {
	return x < r.usedCount && r.cells[x].getKind() == wideTrailing
}

// eraseSplitCharacter blanks a wide character that lies across the left edge of column x.
func (r *row) eraseSplitCharacter(x int, blank cell) {
	if r.splitsWideCharacter(x) {
		r.cells[x-1], r.cells[x] = blank, blank
		r.isDirty = true
	}
}

// getTrimmedCells returns the cells up to the last that is not a space.
func (r *row) getTrimmedCells() []cell {
	n := r.usedCount
	for n > 0 && r.cells[n-1].isSpace() {
		n--
	}
	return r.cells[:n]
}

// getLineCells returns the cells that the row adds to its logical line.
func (r *row) getLineCells() []cell {
	if !r.isWrapped {
		return r.getTrimmedCells()
	}
	if last := len(r.cells) - 1; r.cells[last].getKind() == wrapPadding {
		return r.cells[:last]
	}
	return r.cells
}

// A grid is the main or the alternate screen.
type grid struct {
	rows           []*row // a sliding window over rowBuffer, so that scrolling copies nothing
	rowBuffer      []*row
	savedCursor    cursor  // stored by DECSC
	kittyFlagStack []uint8 // the stack of keyboard flags
}

func (g *grid) allocateRows(cols, rows int) {
	cells, backing := make([]cell, cols*rows), make([]row, rows)
	g.rowBuffer = make([]*row, 2*rows)
	g.rows = g.rowBuffer[:rows]
	for y := range backing {
		backing[y].cells = cells[y*cols : (y+1)*cols : (y+1)*cols]
		g.rows[y] = &backing[y]
	}
}

// rotateUp moves the row at top to bottom, and those between up by one.
func (g *grid) rotateUp(top, bottom int) {
	first := g.rows[top]
	if n := len(g.rows); bottom-top+1 == n {
		if cap(g.rows) == n {
			g.rows = g.rowBuffer[:copy(g.rowBuffer, g.rows)]
		}
		g.rows = g.rows[1 : n+1]
	} else {
		copy(g.rows[top:bottom], g.rows[top+1:])
	}
	g.rows[bottom] = first
}

// rotateDown is the reverse of rotateUp.
func (g *grid) rotateDown(top, bottom int) {
	last := g.rows[bottom]
	copy(g.rows[top+1:bottom+1], g.rows[top:])
	g.rows[top] = last
}

// countUsedRows returns the number of rows through the last one that has text or an image.
func (g *grid) countUsedRows() int {
	n := len(g.rows)
	for n > 0 && len(g.rows[n-1].getTrimmedCells()) == 0 && g.rows[n-1].images == nil {
		n--
	}
	return n
}

// hasContent reports whether any row differs from a newly allocated one.
func (g *grid) hasContent() bool {
	return slices.ContainsFunc(g.rows, func(r *row) bool {
		return r.usedCount > 0 || r.seq != 0 || r.isWrapped || r.size != SingleSize || r.images != nil
	})
}

func (g *grid) resetRows(blank cell) {
	for _, r := range g.rows {
		r.resetCells(blank)
	}
}
