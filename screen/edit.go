package screen

// eraseCells blanks the cells in [lo, hi), and any wide character that the range splits.
func (t *Terminal) eraseCells(r *row, lo, hi int) {
	if lo < hi {
		blank := t.getBlankCell()
		r.eraseSplitCharacter(lo, blank)
		r.eraseSplitCharacter(hi, blank)
		r.fillRange(lo, hi, blank)
		if r.images != nil {
			t.eraseImages(r, lo, hi, false)
		}
	}
}

// eraseUnprotected is eraseCells for DECSED, DECSEL and DECSERA, which skip DECSCA-protected cells.
func (t *Terminal) eraseUnprotected(r *row, lo, hi int) {
	for x := lo; x < hi; x++ {
		if t.pens.getPen(r.cells[x].getPenIndex()).style&protectedBit == 0 {
			t.eraseCells(r, x, x+1)
		}
	}
}

// eraseSpan erases the columns [lo, hi) of row y, and clears the soft wraps that this interrupts.
func (t *Terminal) eraseSpan(y, lo, hi int, isSelective bool) {
	r := t.grid.rows[y]
	if isSelective {
		t.eraseUnprotected(r, lo, hi)
		return
	}
	if hi == t.cols && lo < hi {
		r.isWrapped = false
		if lo == 0 {
			// Line editors force a wrap with a space, which they then erase.
			if isForcedWrap := y == t.y && r.usedCount == 1 && r.cells[0].getContent() == ' '; !isForcedWrap {
				t.endLineAbove(y)
			}
			r.seq = min(r.seq, 0) // keeps excludedSeq
		}
	}
	t.eraseCells(r, lo, hi)
}

// endLineAbove makes row y the start of a logical line.
func (t *Terminal) endLineAbove(y int) {
	if y > 0 {
		t.grid.rows[y-1].isWrapped = false
	} else if !t.isAltScreen() {
		t.history.endLine()
		if t.capture != nil && t.capture.transcript.hasOpenLine {
			t.capture.transcript.appendRow(nil, false)
		}
	}
}

// eraseInLine implements EL and DECSEL.
func (t *Terminal) eraseInLine(eraseMode int, isSelective bool) {
	switch eraseMode {
	case 0:
		// The character under a pending wrap is behind the cursor, and stays.
		if !t.pendingWrap {
			t.eraseSpan(t.y, t.x, t.cols, isSelective)
		}
	case 1:
		t.eraseSpan(t.y, 0, t.x+1, isSelective)
	case 2:
		t.eraseSpan(t.y, 0, t.cols, isSelective)
	}
}

// eraseInDisplay implements ED and DECSED.
func (t *Terminal) eraseInDisplay(eraseMode int, isSelective bool) {
	from, to := 0, t.rows
	switch {
	case eraseMode == 3 && !t.isAltScreen():
		t.eraseHistory()
		return
	case eraseMode > 2:
		return
	case !isSelective && (eraseMode == 2 || eraseMode == 0 && t.position == position{}):
		// Line editors use ED 0 to redraw a prompt, which stays the same line.
		t.eraseScreen()
		if eraseMode == 2 && !t.isAltScreen() {
			t.history.skipErasedLineNumbers()
		}
		return
	case eraseMode == 0:
		from = t.y + 1
	case eraseMode == 1:
		to = t.y
	}
	t.eraseInLine(eraseMode, isSelective)
	for y := from; y < to; y++ {
		t.eraseSpan(y, 0, t.cols, isSelective)
		if !isSelective {
			t.grid.rows[y].size = SingleSize
		}
	}
}

func (t *Terminal) eraseScreen() {
	height := t.evictScreen()
	if height > 0 && !t.isAltScreen() {
		t.history.erasedLineLimit = max(t.history.erasedLineLimit, t.getLineNumber(height-1)+1)
	}
	t.endLineAbove(0)
	t.grid.resetRows(t.getBlankCell())
}

// evictScreen reports the used rows of the active screen before they are erased or hidden.
func (t *Terminal) evictScreen() (rowCount int) {
	if t.capture != nil && t.isAltScreen() {
		t.capture.saveAltScreen()
	}
	rowCount = t.grid.countUsedRows()
	t.evictRows(0, rowCount)
	return rowCount
}

func (t *Terminal) eraseHistory() {
	t.history.clearLines()
	if t.main.countUsedRows() == 0 {
		t.history.skipErasedLineNumbers()
	}
}

// insertCells inserts n blanks at column lo, and discards the cells that move past hi.
func (t *Terminal) insertCells(r *row, lo, hi, n int) {
	n = min(n, hi-lo)
	blank := t.getBlankCell()
	r.eraseSplitCharacter(lo, blank)
	r.eraseSplitCharacter(hi-n, blank)
	r.eraseSplitCharacter(hi, blank)
	copy(r.cells[lo+n:hi], r.cells[lo:])
	if r.usedCount > lo {
		r.usedCount = max(r.usedCount, min(r.usedCount+n, hi))
	}
	r.fillRange(lo, lo+n, blank)
}

// deleteCells deletes n cells at lo, and adds blanks before hi.
func (t *Terminal) deleteCells(r *row, lo, hi, n int) {
	n = min(n, hi-lo)
	blank := t.getBlankCell()
	r.eraseSplitCharacter(lo, blank)
	r.eraseSplitCharacter(lo+n, blank)
	r.eraseSplitCharacter(hi, blank)
	copy(r.cells[lo:], r.cells[lo+n:hi])
	r.fillRange(hi-n, hi, blank)
}

// shiftColumns inserts n columns at x within the margins, or deletes them if n
// is negative.
func (t *Terminal) shiftColumns(x, n int) {
	if !t.isInsideMargins() {
		return
	}
	for _, r := range t.grid.rows[t.top : t.bottom+1] {
		r.isWrapped = false
		if n > 0 {
			t.insertCells(r, x, t.right+1, n)
		} else {
			t.deleteCells(r, x, t.right+1, -n)
		}
	}
}

// scrollUp scrolls the rows from top to the bottom margin up by n. With shouldArchive, rows that leave the top of
// the main screen are added to the history.
func (t *Terminal) scrollUp(top, n int, shouldArchive bool) {
	n = min(n, t.bottom-top+1)
	if !t.hasFullWidthMargins() {
		t.evictRows(top, top+n)
		for y := top; y <= t.bottom; y++ {
			t.moveSpan(y, y+n, y+n <= t.bottom)
		}
		return
	}
	g, blank := t.grid, t.getBlankCell()
	shouldArchive = shouldArchive && top == 0 && g == &t.main
	if !shouldArchive {
		t.evictRows(top, top+n)
		t.endLineAbove(top)
	}
	for ; n > 0; n-- {
		r := g.rows[top]
		if shouldArchive {
			t.archiveRow(r, t.OnEvict)
		}
		r.resetCells(blank)
		g.rotateUp(top, t.bottom)
	}
}

// scrollDown moves the rows from top to the bottom margin down by n.
func (t *Terminal) scrollDown(top, n int) {
	n = min(n, t.bottom-top+1)
	t.evictRows(t.bottom+1-n, t.bottom+1)
	if !t.hasFullWidthMargins() {
		for y := t.bottom; y >= top; y-- {
			t.moveSpan(y, y-n, y-n >= top)
		}
		return
	}
	t.endLineAbove(top)
	for blank := t.getBlankCell(); n > 0; n-- {
		t.grid.rows[t.bottom].resetCells(blank)
		t.grid.rotateDown(top, t.bottom)
	}
	t.grid.rows[t.bottom].isWrapped = false
}

// moveSpan copies the columns between the side margins from row from to row y. If exists is false, it blanks them.
func (t *Terminal) moveSpan(y, from int, exists bool) {
	dst, lo, hi := t.grid.rows[y], t.left, t.right+1
	t.eraseCells(dst, lo, hi)
	t.eraseImages(dst, lo, hi, true)
	dst.isWrapped = false
	if exists {
		src := t.grid.rows[from]
		for _, slice := range src.images {
			t.addImageSlice(dst, slice.clipColumns(lo, hi))
		}
		src.eraseSplitCharacter(lo, t.getBlankCell())
		src.eraseSplitCharacter(hi, t.getBlankCell())
		copy(dst.cells[lo:hi], src.cells[lo:hi])
		dst.usedCount, dst.seq = max(dst.usedCount, min(src.usedCount, hi)), max(dst.seq, src.seq)
	}
}

// evictRows reports the rows in [from, to) that are discarded without entering the history.
func (t *Terminal) evictRows(from, to int) {
	if t.capture != nil && !t.isAltScreen() {
		t.capture.keepRows(from, to)
	}
	if t.OnEvict == nil {
		return
	}
	var number int64
	if !t.isAltScreen() {
		number = t.getLineNumber(from)
	}
	for _, r := range t.grid.rows[from:to] {
		t.scratchBytes = t.appendCells(t.scratchBytes[:0], r.getLineCells())
		t.OnEvict(EvictedRow{Number: number, Text: t.scratchBytes, Wrapped: r.isWrapped, Seq: r.seq})
		if number != 0 && !r.isWrapped {
			number++
		}
	}
}

func (t *Terminal) allocateAltScreen() {
	if t.alt.rows == nil {
		t.alt.allocateRows(t.cols, t.rows)
	}
}

func (t *Terminal) enterAltScreen() {
	if !t.isAltScreen() {
		t.allocateAltScreen()
		t.mainCursor, t.grid = t.position, &t.alt
	}
}

func (t *Terminal) leaveAltScreen(shouldClear bool) {
	if !t.isAltScreen() {
		return
	}
	t.evictScreen()
	if shouldClear {
		t.alt.resetRows(0)
	}
	t.mainCursor, t.grid = position{}, &t.main
}

// drawAlignmentPattern implements DECALN.
func (t *Terminal) drawAlignmentPattern() {
	t.resetMargins()
	t.moveCursor(0, 0)
	t.endLineAbove(0)
	for _, r := range t.grid.rows {
		r.resetCells(t.cellTemplate | 'E')
		r.seq = t.seq
	}
}
