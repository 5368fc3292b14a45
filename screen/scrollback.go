package screen

import "iter"

// IterateScrollback yields the history, wrapped at the present width, and then the
// rows of the main screen down to the last that has text.
func (t *Terminal) IterateScrollback() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		scratch := row{cells: make([]cell, t.cols)}
		yieldLine := func(line packedLine, isOpen bool) bool {
			for _, segment := range t.splitLine(nil, t.unpackLine(line, 0), 0, 0, t.cols) {
				clear(scratch.cells)
				segment.isWrapped = segment.isWrapped || isOpen
				segment.copyToRow(&scratch)
				cells := make([]Cell, t.cols)
				t.exportCells(cells, &scratch)
				if !yield(&Row{Cells: cells, Wrapped: scratch.isWrapped}) {
					return false
				}
			}
			return true
		}
		t.getFrameRow(t.main.rows[0]) // initializes the blank row that exportCells copies from
		yieldClosedLine := func(_ int64, line packedLine, _ int64) bool { return yieldLine(line, false) }
		if !t.history.visitLines(0, anySeq, yieldClosedLine) || t.history.hasOpenLine && !yieldLine(t.history.getOpenLine(), true) {
			return
		}
		for _, r := range t.main.rows[:max(t.main.countUsedRows(), 1)] {
			if !yield(t.getFrameRow(r)) {
				return
			}
		}
	}
}
