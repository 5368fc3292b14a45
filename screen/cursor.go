package screen

import "slices"

type position struct {
	x, y        int
	pendingWrap bool // the cursor is on a character that filled the row
}

// A cursor is the state that DECSC saves.
type cursor struct {
	position
	pen           pen
	isOriginMode  bool     // DECOM
	charsets      [4]uint8 // G0 to G3; 0 is ASCII
	activeCharset uint8    // index into charsets
}

func (t *Terminal) resetMargins() { t.top, t.bottom, t.left, t.right = 0, t.rows-1, 0, t.cols-1 }

func (t *Terminal) hasFullWidthMargins() bool { return t.left == 0 && t.right == t.cols-1 }

func (t *Terminal) isInsideSideMargins() bool { return t.x >= t.left && t.x <= t.right }

func (t *Terminal) isInsideMargins() bool {
	return t.y >= t.top && t.y <= t.bottom && t.isInsideSideMargins()
}

// getRightEdge returns the last column that the cursor can reach going right.
func (t *Terminal) getRightEdge() int {
	if t.x <= t.right {
		return t.right
	}
	return t.cols - 1
}

func (t *Terminal) getLeftEdge() int {
	if t.x >= t.left {
		return t.left
	}
	return 0
}

// getOrigin returns the cell that cursor addresses are relative to.
func (t *Terminal) getOrigin() (x, y int) {
	if t.isOriginMode {
		return t.left, t.top
	}
	return 0, 0
}

// moveCursor moves the cursor to (x, y), clamped to the screen, or to the margins in origin mode.
func (t *Terminal) moveCursor(x, y int) {
	if t.isOriginMode {
		t.position = position{x: clampInt(x, t.left, t.right), y: clampInt(y, t.top, t.bottom)}
	} else {
		t.position = position{x: clampInt(x, 0, t.cols-1), y: clampInt(y, 0, t.rows-1)}
	}
}

// moveCursorVertically moves the cursor down, or up if n is negative, as far as a margin.
func (t *Terminal) moveCursorVertically(n int) {
	y := t.y + n
	if t.y >= t.top {
		y = max(y, t.top)
	}
	if t.y <= t.bottom {
		y = min(y, t.bottom)
	}
	t.moveCursor(t.x, y)
}

func (t *Terminal) applyCarriageReturn() { t.x, t.pendingWrap = t.getLeftEdge(), false }

// moveCursorBack implements BS and CUB. Mode 45 lets it follow a soft wrap
// to the row above, and mode 1045 lets it wrap at every row, and from the top to the bottom.
func (t *Terminal) moveCursorBack(count int) {
	isExtended := t.hasMode(modeAutoWrap) && t.hasMode(modeExtendedReverseWrap)
	isReverse := isExtended || t.hasMode(modeAutoWrap) && t.hasMode(modeReverseWrap)
	if isReverse && t.pendingWrap {
		count--
	}
	x, y, left := t.x, t.y, t.getLeftEdge()
	for isReverse && count > x-left {
		wrapsToBottom := isExtended && y == t.top
		if !wrapsToBottom && (y == 0 || !isExtended && !t.grid.rows[y-1].isWrapped) {
			break
		}
		count -= x - left + 1
		x, y = t.right, y-1
		if wrapsToBottom {
			y = t.bottom
			count %= (t.right - left + 1) * (t.bottom - t.top + 1)
		}
	}
	t.moveCursor(max(x-count, left), y)
}

// getPrintEdge returns the last column that text can use on the cursor's row.
func (t *Terminal) getPrintEdge() int { return t.getRowEdge(t.grid.rows[t.y]) }

// getRowEdge is getPrintEdge for a caller that has the cursor's row.
func (t *Terminal) getRowEdge(r *row) int {
	if r.size != SingleSize {
		return max(0, t.cols/2-1)
	}
	return t.getRightEdge()
}

// setLineSize implements DECDHL, DECSWL and DECDWL. As in xterm, side margins exclude them.
func (t *Terminal) setLineSize(size LineSize) {
	if r := t.grid.rows[t.y]; r.size != size && !t.hasMode(modeSideMargins) {
		r.size, r.isDirty = size, true
		t.moveCursor(min(t.x, t.getPrintEdge()), t.y)
	}
}

func (t *Terminal) applyLineFeed() {
	if r := t.grid.rows[t.y]; r.usedCount == 0 {
		r.seq = t.seq // an empty line counts as drawn by its line feed
	}
	t.applyIndex(false)
}

// applyIndex moves down a row, and scrolls at the bottom margin.
func (t *Terminal) applyIndex(wrapping bool) {
	t.pendingWrap = false
	switch {
	case t.y != t.bottom:
		t.y = min(t.y+1, t.rows-1)
	case t.isInsideSideMargins():
		if !wrapping {
			t.grid.rows[t.y].isWrapped = false
		}
		t.scrollUp(t.top, 1, true)
	}
}

func (t *Terminal) applyReverseIndex() {
	t.pendingWrap = false
	switch {
	case t.y != t.top:
		t.y = max(t.y-1, 0)
	case t.isInsideSideMargins():
		t.scrollDown(t.top, 1)
	}
}

// resizeTabStops resizes tabStops to the column count. New columns get a stop at each multiple of 8.
func (t *Terminal) resizeTabStops() {
	t.tabStops = slices.Grow(t.tabStops[:min(len(t.tabStops), t.cols)], t.cols)
	for x := len(t.tabStops); x < t.cols; x++ {
		t.tabStops = append(t.tabStops, x%8 == 0)
	}
}

func (t *Terminal) hasDefaultTabStops() bool {
	for x, stop := range t.tabStops {
		if stop != (x%8 == 0) {
			return false
		}
	}
	return true
}

func (t *Terminal) moveToNextTabStop(n int) {
	for edge := t.getRightEdge(); n > 0 && t.x < edge; {
		t.x++
		if t.tabStops[t.x] {
			n--
		}
	}
}

func (t *Terminal) moveToPreviousTabStop(n int) {
	t.pendingWrap = false
	for edge, _ := t.getOrigin(); n > 0 && t.x > edge; {
		t.x--
		if t.tabStops[t.x] {
			n--
		}
	}
}

func (t *Terminal) saveCursor() { t.grid.savedCursor = t.cursor }

func (t *Terminal) restoreCursor() {
	link := t.pen.link // a link is not part of the rendition
	t.cursor = t.grid.savedCursor
	t.pen.link = link
	pending := t.pendingWrap
	t.moveCursor(t.x, t.y)
	t.pendingWrap = pending && t.x == t.getPrintEdge()
	t.updateCellTemplate()
}

// setMargins implements DECSTBM and DECSLRM. It sets lo and hi on an axis of size cells.
func (t *Terminal) setMargins(lo, hi *int, size int) {
	first, last := t.csi.getCount(0), t.csi.getParam(1)
	if last == 0 || last > size {
		last = size
	}
	if first < last {
		*lo, *hi = first-1, last-1
		t.moveCursor(t.getOrigin())
	}
}
