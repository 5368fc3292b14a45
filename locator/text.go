package locator

import (
	"iter"
	"sort"

	"agent-tty/screen"
)

// position is a cell of a frame.
type position struct{ row, col int }

// cellRange is the cells from first to last in reading order, inclusive.
type cellRange struct{ first, last position }

// textSegment is the cells of one row that contribute to a frameText.
type textSegment struct {
	offset, row, start, end int
}

// frameText is the text of a frame, with soft wraps joined, that maps offsets back to cells.
type frameText struct {
	frame    *screen.Frame
	text     []byte
	segments []textSegment
}

// newFrameText crops the text to the region, if there is one. With padToCursor, the cursor's row keeps
// the blank cells before the cursor, as a prompt such as "$ " ends in one.
func newFrameText(frame *screen.Frame, bounds *region, padToCursor bool) *frameText {
	t := &frameText{frame: frame, text: make([]byte, 0, 2048)}
	for index, row := range frame.Rows {
		start, end := bounds.clipRow(index, row.Cells)
		if start == end {
			continue
		}
		isLastRow := index == len(frame.Rows)-1 || bounds != nil && index == bounds.row+bounds.height-1
		continues := row.Wrapped && end-start == len(row.Cells) && !isLastRow
		if continues && row.Cells[end-1].Rune == 0 && isBlank(row.Cells[end-1]) && frame.Rows[index+1].Cells[0].Width == 2 {
			end-- // padding before a wide character that wrapped
		}
		minEnd := start
		if padToCursor && index == frame.Cursor.Row {
			minEnd = max(start, frame.Cursor.Col)
		}
		for !continues && end > minEnd && isBlank(row.Cells[end-1]) {
			end--
		}
		t.segments = append(t.segments, textSegment{len(t.text), index, start, end})
		t.text = appendCellText(t.text, row.Cells[start:end]...)
		if !continues && !isLastRow {
			t.text = append(t.text, '\n')
		}
	}
	return t
}

// offsetCursor maps ascending offsets to cells in amortized constant time.
type offsetCursor struct {
	*frameText
	segmentIndex, col, offset int
}

// seek returns the cell that shows text[target]. A line break maps to the last cell of its row.
func (c *offsetCursor) seek(target int) position {
	index := sort.Search(len(c.segments), func(i int) bool { return c.segments[i].offset > target }) - 1
	segment := c.segments[index]
	if index != c.segmentIndex || target < c.offset {
		c.segmentIndex, c.col, c.offset = index, segment.start, segment.offset
	}
	cells := c.frame.Rows[segment.row].Cells
	var buffer [32]byte
	for c.col < segment.end {
		size := len(appendCellText(buffer[:0], cells[c.col]))
		if c.offset+size > target {
			return position{segment.row, c.col}
		}
		c.col, c.offset = c.col+1, c.offset+size
	}
	return position{segment.row, max(segment.start, segment.end-1)}
}

// findMatches yields the cells and text of each non-empty match that accept allows. The matches do not overlap.
func (t *frameText) findMatches(pattern *Pattern, accept func(cellRange) bool) iter.Seq2[cellRange, []byte] {
	return func(yield func(cellRange, []byte) bool) {
		cursor := offsetCursor{frameText: t, segmentIndex: -1}
		previousEnd := 0
		for start, end := range pattern.FindAll(t.text) {
			if start == end || start < previousEnd {
				continue
			}
			cells := cellRange{cursor.seek(start), cursor.seek(end - 1)}
			if t.frame.Rows[cells.last.row].Cells[cells.last.col].Width == 2 {
				cells.last.col++
			}
			if accept != nil && !accept(cells) {
				continue
			}
			previousEnd = end
			if !yield(cells, t.text[start:end]) {
				return
			}
		}
	}
}

// iterateCells yields the cells of a range that are inside the region.
func iterateCells(frame *screen.Frame, cells cellRange, bounds *region) iter.Seq2[position, screen.Cell] {
	return func(yield func(position, screen.Cell) bool) {
		for row := cells.first.row; row <= cells.last.row; row++ {
			rowCells := frame.Rows[row].Cells
			start, end := bounds.clipRow(row, rowCells)
			if row == cells.first.row {
				start = cells.first.col
			}
			if row == cells.last.row {
				end = cells.last.col + 1
			}
			for col := start; col < end; col++ {
				if !yield(position{row, col}, rowCells[col]) {
					return
				}
			}
		}
	}
}
