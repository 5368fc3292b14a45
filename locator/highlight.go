package locator

import (
	"slices"
	"strings"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// inverseBackground is the background key of all inverse cells. No screen.Color has this value.
const inverseBackground = ^screen.Color(0)

// backgroundRun is a maximal run of cells in one row with the same background key.
type backgroundRun struct {
	row, start, end int
	background      screen.Color
}

func (r backgroundRun) getWidth() int { return r.end - r.start }

// ExtractHighlights returns the spans that are inverse or whose background differs from that around them,
// and the styled text to the right of a visible cursor.
func ExtractHighlights(frame *screen.Frame) []protocol.Span {
	return slices.Clone(highlightCache.get(frame, computeHighlights))
}

var highlightCache frameCache[[]protocol.Span]

func computeHighlights(frame *screen.Frame) []protocol.Span {
	spans := []protocol.Span{}
	for _, run := range findHighlightedRuns(frame) {
		spans = appendSpans(spans, run.row, frame.Rows[run.row].Cells[run.start:run.end], run.start, true)
	}
	return spans
}

// findHighlightedRuns returns disjoint runs in reading order.
func findHighlightedRuns(frame *screen.Frame) []backgroundRun {
	var highlighted []backgroundRun
	for _, component := range groupConnectedRuns(dropDominantBackground(splitBackgroundRuns(frame))) {
		panel, hasPanel := findPanelBackground(component)
		for _, run := range component {
			cells := frame.Rows[run.row].Cells[run.start:run.end]
			hasText := slices.ContainsFunc(cells, func(cell screen.Cell) bool { return !isBlank(cell) })
			if run.background == inverseBackground || hasText && (!hasPanel || run.background != panel) {
				highlighted = append(highlighted, run)
			}
		}
	}
	highlighted = append(highlighted, findStyledRunsAfterCursor(frame, highlighted)...)
	slices.SortFunc(highlighted, func(a, b backgroundRun) int { return (a.row-b.row)*frame.Cols + a.start - b.start })
	return highlighted
}

func splitBackgroundRuns(frame *screen.Frame) []backgroundRun {
	runs := make([]backgroundRun, 0, len(frame.Rows))
	for index, row := range frame.Rows {
		for col := range row.Cells {
			style := &row.Cells[col].Style
			background := style.Bg
			if style.Attrs&screen.Inverse != 0 {
				background = inverseBackground
			}
			if col == 0 || runs[len(runs)-1].background != background {
				runs = append(runs, backgroundRun{row: index, start: col, background: background})
			}
			runs[len(runs)-1].end = col + 1
		}
	}
	return runs
}

// dropDominantBackground removes the runs of the background that covers the most cells.
func dropDominantBackground(runs []backgroundRun) []backgroundRun {
	cellCounts := map[screen.Color]int{}
	dominant := screen.DefaultColor
	for _, run := range runs {
		cellCounts[run.background] += run.getWidth()
		if run.background != inverseBackground && cellCounts[run.background] > cellCounts[dominant] {
			dominant = run.background
		}
	}
	return slices.DeleteFunc(runs, func(run backgroundRun) bool { return run.background == dominant })
}

// groupConnectedRuns partitions runs, given in reading order, into 4-connected components by union-find.
func groupConnectedRuns(runs []backgroundRun) [][]backgroundRun {
	parents := make([]int, len(runs))
	findRoot := func(index int) int {
		for parents[index] != index {
			parents[index] = parents[parents[index]]
			index = parents[index]
		}
		return index
	}
	firstAbove := 0 // the first run that can still touch the current one from above
	for index, run := range runs {
		parents[index] = index
		if index > 0 && runs[index-1].row == run.row && runs[index-1].end == run.start {
			parents[index] = findRoot(index - 1)
		}
		for runs[firstAbove].row < run.row-1 || runs[firstAbove].row == run.row-1 && runs[firstAbove].end <= run.start {
			firstAbove++
		}
		for above := firstAbove; runs[above].row == run.row-1 && runs[above].start < run.end; above++ {
			parents[findRoot(index)] = findRoot(above)
		}
	}
	components := make([][]backgroundRun, len(runs))
	for index, run := range runs {
		root := findRoot(index)
		components[root] = append(components[root], run)
	}
	return slices.DeleteFunc(components, func(component []backgroundRun) bool { return component == nil })
}

// findPanelBackground returns the background of a popup or dialog, which surrounds the component's other runs:
// the one that is widest in the most rows, and in at least two. A component of one colour has none.
func findPanelBackground(component []backgroundRun) (panel screen.Color, ok bool) {
	rowCounts, backgrounds := map[screen.Color]int{}, map[screen.Color]bool{}
	widest := component[0]
	for index, run := range component {
		backgrounds[run.background] = true
		if run.row != widest.row || run.getWidth() > widest.getWidth() {
			widest = run
		}
		if index == len(component)-1 || component[index+1].row != run.row {
			rowCounts[widest.background]++
		}
	}
	maxRowCount := 1
	for background, rowCount := range rowCounts {
		if rowCount > maxRowCount {
			panel, maxRowCount, ok = background, rowCount, true
		} else if rowCount == maxRowCount {
			ok = false
		}
	}
	return panel, ok && len(backgrounds) > 1
}

// findStyledRunsAfterCursor finds inline suggestions, which differ from the typed text only in style.
func findStyledRunsAfterCursor(frame *screen.Frame, excluded []backgroundRun) (runs []backgroundRun) {
	cursor := frame.Cursor
	if !cursor.Visible {
		return nil
	}
	cells := slices.Clone(frame.Rows[cursor.Row].Cells)
	clearCells := func(start, end int) {
		for col := start; col < end; col++ {
			cells[col] = screen.Cell{Width: 1}
		}
	}
	clearCells(0, cursor.Col)
	for _, run := range excluded {
		if run.row == cursor.Row {
			clearCells(run.start, run.end)
		}
	}
	// On a themed screen every cell has a style; the one at the end of the row is the plain one.
	plain := frame.Rows[cursor.Row].Cells[len(cells)-1]
	for _, span := range AppendRowSpans(nil, cursor.Row, cells) {
		isPlain := isBlank(plain) && cells[span.Col].Style == plain.Style
		if !isPlain && strings.TrimSpace(span.Text) != "" {
			runs = append(runs, backgroundRun{row: cursor.Row, start: span.Col, end: span.Col + span.Width})
		}
	}
	return runs
}
