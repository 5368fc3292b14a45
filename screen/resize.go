package screen

// Resize changes the size, clamped as in New. The main screen's lines are reflowed, and move into or out of the
// history so that no text is lost. The alternate screen is cropped, as its program will redraw it.
func (t *Terminal) Resize(cols, rows int) {
	cols, rows = clampInt(cols, 1, MaxSize), clampInt(rows, 1, MaxSize)
	if cols == t.cols && rows == t.rows {
		return
	}
	t.reflowLines(cols, rows)
	t.cropAltScreen(cols, rows)
	t.cols, t.rows = cols, rows
	for _, p := range [...]*position{&t.position, &t.mainCursor, &t.main.savedCursor.position, &t.alt.savedCursor.position} {
		if p.pendingWrap && p.x != cols-1 {
			p.x, p.pendingWrap = p.x+1, false
		}
		p.x, p.y = clampInt(p.x, 0, cols-1), clampInt(p.y, 0, rows-1)
	}
	t.resetMargins()
	t.resizeTabStops()
	t.blankFrameRow = nil
	t.compactTablesIfLarge()
}

func (t *Terminal) cropAltScreen(cols, rows int) {
	if !t.isAltScreen() && !t.alt.hasContent() {
		t.alt.rows, t.alt.rowBuffer = nil, nil
		return
	}
	old := t.alt.rows
	if t.isAltScreen() {
		droppedCount := max(0, t.y+1-rows) // from the top, so that the cursor's row stays
		old = old[droppedCount:]
		t.y, t.alt.savedCursor.y = t.y-droppedCount, t.alt.savedCursor.y-droppedCount
	}
	t.alt.allocateRows(cols, rows)
	for y, from := range old[:min(len(old), rows)] {
		from.eraseSplitCharacter(cols, 0)
		to := t.alt.rows[y]
		to.usedCount, to.seq = copy(to.cells, from.cells[:from.usedCount]), from.seq
		to.size = from.size
		to.setImages(from.images, getSliceLimit(rows))
		to.isWrapped = from.isWrapped && cols == t.cols && y < rows-1
	}
}

// A rowSegment is the part of a logical line that becomes one row in a reflow.
type rowSegment struct {
	cells         []cell
	seq           int64
	isWrapped     bool
	isFromHistory bool // all its cells were in the history before the reflow
	size          LineSize
	images        []ImageSlice
}

// A cursorAnchor keeps a cursor at the same text offset through a reflow.
type cursorAnchor struct {
	*position
	offset int // in cells, from the start of its line
}

func (t *Terminal) reflowLines(cols, rows int) {
	height := t.countMainRows()
	for y := height; y < t.rows; y++ {
		if t.main.rows[y-1].isWrapped {
			height = y + 1
		}
	}
	cursors := [...]*position{t.getMainPosition(), &t.main.savedCursor.position}
	before := [...]position{*cursors[0], *cursors[1]}
	var segments []rowSegment
	for y := 0; y < height; {
		var line []cell
		var anchors []cursorAnchor
		seq := t.main.rows[y].seq
		if y == 0 && t.history.hasOpenLine {
			var p packedLine
			p, seq = t.history.popLine()
			line = t.unpackLine(p, seq)
		}
		historyCellCount := len(line)
		firstRow := y
		for more := true; more && y < height; y++ {
			r := t.main.rows[y]
			for i, p := range before {
				if p.y == y {
					anchors = append(anchors, cursorAnchor{cursors[i], len(line) + p.x})
				}
			}
			line, seq, more = t.appendForReflow(line, r), max(seq, r.seq), r.isWrapped
		}
		first := len(segments)
		segments = t.splitLine(segments, line, seq, historyCellCount, cols)
		copyRowAttributes(segments[first:], t.main.rows[firstRow:y], historyCellCount, cols)
		for _, a := range anchors {
			segments = a.updatePosition(segments, first, cols, a.position == cursors[0])
		}
	}
	if before[1].y >= height {
		cursors[1].y += len(segments) - height
	}

	// If the screen was full, it is refilled with lines from the history.
	var restoredSegments []rowSegment
	for height == t.rows && len(restoredSegments)+len(segments) < rows && t.history.firstLineNumber < t.history.nextLineNumber {
		p, seq := t.history.popLine()
		line := t.unpackLine(p, seq)
		restoredSegments = append(t.splitLine(nil, line, seq, len(line), cols), restoredSegments...)
	}
	segments = append(restoredSegments, segments...)
	excess := max(0, len(segments)-rows)
	for _, p := range cursors {
		p.y += len(restoredSegments) - excess
	}

	t.main.allocateRows(cols, rows)
	evictedRow := t.main.rows[0]
	for _, segment := range segments[:excess] {
		notify := t.OnEvict
		if segment.isFromHistory {
			notify = nil
		}
		segment.copyToRow(evictedRow)
		t.archiveRow(evictedRow, notify)
		evictedRow.resetCells(0)
	}
	for y, segment := range segments[excess:] {
		segment.copyToRow(t.main.rows[y])
		t.main.rows[y].size = segment.size
		t.main.rows[y].setImages(segment.images, getSliceLimit(rows))
	}
}

// copyRowAttributes gives the size and images of each of a line's rows to the segment that
// has the row's first cell. offset is the number of the line's cells before rows[0].
func copyRowAttributes(segments []rowSegment, rows []*row, offset, cols int) {
	for _, r := range rows {
		segment := &segments[min(offset/cols, len(segments)-1)]
		segment.size, segment.images = max(segment.size, r.size), append(segment.images, r.images...)
		offset += len(r.cells)
	}
}

// appendForReflow appends the cells that a row adds to its line.
func (t *Terminal) appendForReflow(line []cell, r *row) []cell {
	cells := r.cells[:r.usedCount]
	if r.isWrapped {
		cells = r.getLineCells()
	}
	if t.cols == 1 && len(cells) == 1 {
		return t.appendAtNaturalWidth(line, cells[0])
	}
	return append(line, cells...)
}

// splitLine appends the segments of a line whose first historyCellCount cells come from the history.
func (t *Terminal) splitLine(segments []rowSegment, line []cell, seq int64, historyCellCount, cols int) []rowSegment {
	// Trailing blanks keep their colour as far as they fit, but make no new row.
	end := len((&row{cells: line, usedCount: len(line)}).getTrimmedCells())
	for start := 0; ; {
		stop := min(start+cols, len(line))
		if stop < len(line) && line[stop].getKind() == wideTrailing {
			stop--
			if stop == start {
				stop += 2
			}
		}
		segment := rowSegment{cells: line[start:stop], isWrapped: stop < end}
		segment.isFromHistory = historyCellCount > 0 && stop <= historyCellCount
		segment.seq = seq
		if segment.isWrapped || start > 0 {
			segment.seq = t.findLatestSeq(segment.cells, seq)
		}
		segments = append(segments, segment)
		if !segment.isWrapped {
			return segments
		}
		start = stop
	}
}

// findLatestSeq returns the latest seq that drew one of the cells of a line last
// drawn at lineSeq.
func (t *Terminal) findLatestSeq(cells []cell, lineSeq int64) int64 {
	if lineSeq <= t.stampBase {
		return lineSeq
	}
	var seq int64
	for _, c := range cells {
		seq = max(seq, t.getDrawSeq(c))
	}
	return seq
}

// updatePosition sets the anchor's position in its line, segments[first:]. With extend, an anchor past the end of
// a full row gets a new row instead of covering text.
func (a cursorAnchor) updatePosition(segments []rowSegment, first, cols int, extend bool) []rowSegment {
	y, x := first, a.offset
	if a.pendingWrap {
		x++
	}
	for ; segments[y].isWrapped && x >= len(segments[y].cells); y++ {
		x -= len(segments[y].cells)
	}
	if extend && x > cols && y == len(segments)-1 && !a.pendingWrap && len(segments[y].cells) == cols {
		segments[y].isWrapped = true
		segments = append(segments, rowSegment{cells: make([]cell, min(x-cols, cols))})
		x, y = x-cols, y+1
	}
	*a.position = position{x: min(x, cols-1), y: y, pendingWrap: x >= cols}
	return segments
}

func (segment rowSegment) copyToRow(r *row) {
	r.usedCount, r.seq, r.isWrapped = copy(r.cells, segment.cells), segment.seq, segment.isWrapped
	if last := len(r.cells) - 1; r.cells[last].getKind() == wideLeading {
		r.cells[last] &^= kindMask
	} else if r.isWrapped && r.usedCount == last {
		r.cells[last], r.usedCount = wrapPadding, last+1
	}
	// Padding that no longer ends a wrapped row is an ordinary blank.
	for x, c := range segment.cells[:min(len(segment.cells), r.usedCount)] {
		if c.getKind() == wrapPadding {
			r.cells[x] &^= kindMask
		}
	}
}
