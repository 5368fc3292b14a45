package redact

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
	"unique"

	"agent-tty/screen"
)

// frameText is a frame's text with the offset at which each row starts.
type frameText struct {
	text      []byte
	rowStarts []int
}

// cellRun is a range of cells in one row.
type cellRun struct{ row, startCol, endCol int }

// appendCellText maps a styled '|', which is an editor's ASCII pane border, to a box-drawing character.
func appendCellText(dst []byte, row *screen.Row, col int) []byte {
	cell := &row.Cells[col]
	switch {
	case cell.Width == 0, cell.Rune == 0 && row.Wrapped && col == len(row.Cells)-1: // a wide character went to the next row
		return dst
	case cell.Rune == '|' && cell.Style != screen.Style{}:
		return append(dst, "│"...)
	}
	return append(utf8.AppendRune(dst, max(cell.Rune, ' ')), cell.GetExtra().Marks...)
}

func (t *frameText) setFrame(frame *screen.Frame, history string, joinsWrappedRows bool) {
	t.text, t.rowStarts = append(t.text[:0], history...), t.rowStarts[:0]
	for _, row := range frame.Rows {
		t.rowStarts = append(t.rowStarts, len(t.text))
		end := len(row.Cells)
		for !row.Wrapped && end > 0 && row.Cells[end-1].Rune <= ' ' {
			end--
		}
		for col := range end {
			t.text = appendCellText(t.text, row, col)
		}
		if !row.Wrapped || !joinsWrappedRows {
			t.text = append(t.text, '\n')
		}
	}
}

// listCellRuns returns the cells under a match. Its part in history has none.
func (t *frameText) listCellRuns(frame *screen.Frame, match []span) (runs []cellRun) {
	var cellText []byte
	for _, part := range match {
		firstRow := max(sort.SearchInts(t.rowStarts, part.start+1)-1, 0)
		for row := firstRow; row < len(frame.Rows) && t.rowStarts[row] < part.end; row++ {
			run, offset := cellRun{row: row, startCol: -1}, t.rowStarts[row]
			for col := 0; col < frame.Cols && offset < part.end; col++ {
				cellText = appendCellText(cellText[:0], frame.Rows[row], col)
				offset += len(cellText)
				if offset > part.start && len(cellText) > 0 {
					if run.startCol < 0 {
						run.startCol = col
					}
					run.endCol = col + int(frame.Rows[row].Cells[col].Width)
				}
			}
			if run.startCol >= 0 {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// findFrameMatches calls onMatch for each secret that has cells in the frame. The spans refer to buffer.text.
func findFrameMatches(findMatches matchFunc, frame *screen.Frame, history string, buffer *frameText, onMatch func([]span, []cellRun)) {
	search := func(joinsWrappedRows bool) {
		buffer.setFrame(frame, history, joinsWrappedRows)
		findMatches(buffer.text, frame.Cols, func(match []span) {
			if runs := buffer.listCellRuns(frame, match); len(runs) > 0 {
				onMatch(match, runs)
			}
		})
	}
	search(true)
	// An editor lets the terminal wrap a line, and then draws its gutter at the start of the next row.
	for row := 1; row < len(frame.Rows); row++ {
		if frame.Rows[row-1].Wrapped && frame.Rows[row].Cells[0].Rune <= ' ' {
			search(false)
			break
		}
	}
}

// frameEditor copies a frame's rows on write, because frames share their rows.
type frameEditor struct {
	screen.Frame
	originalRows []*screen.Row
}

func newFrameEditor(frame *screen.Frame) *frameEditor {
	editor := &frameEditor{*frame, frame.Rows}
	editor.Rows = slices.Clone(frame.Rows)
	return editor
}

func (e *frameEditor) editCell(row, col int) *screen.Cell {
	if e.Rows[row] == e.originalRows[row] {
		clone := *e.Rows[row]
		clone.Cells = slices.Clone(clone.Cells)
		e.Rows[row] = &clone
	}
	return &e.Rows[row].Cells[col]
}

// RemoveInvisibleText returns the frame without its concealed text, its title and the links that IsLinkAllowed refuses.
// It applies MaskImages too.
func (m *Masker) RemoveInvisibleText(frame *screen.Frame) *screen.Frame {
	editor, allowedLink := newFrameEditor(m.MaskImages(frame)), ""
	editor.Title = ""
	for rowIndex, row := range frame.Rows {
		for col := range row.Cells {
			cell := &row.Cells[col]
			switch extra := cell.GetExtra(); {
			case cell.Style.Attrs&screen.Invisible != 0:
				*editor.editCell(rowIndex, col) = screen.Cell{Rune: ' ', Width: 1, Style: cell.Style}
			case extra.Link == "" || extra.Link == allowedLink:
			case m.IsLinkAllowed(extra.Link):
				allowedLink = extra.Link
			default:
				editor.editCell(rowIndex, col).Extra = unique.Make(screen.Extra{Marks: extra.Marks})
			}
		}
	}
	return &editor.Frame
}

// MaskFrame returns the result of RemoveInvisibleText with its secrets masked. history is the text above the first
// row, in which a secret may start; it ends in a newline unless its last line continues on that row.
// At the cursor, the start of a secret is enough, because the rest may not have been typed yet.
func (m *Masker) MaskFrame(frame *screen.Frame, history string) *screen.Frame {
	frame = m.RemoveInvisibleText(frame)
	if !m.IsEnabled() {
		return frame
	}
	editor := newFrameEditor(frame)
	var buffer frameText
	maskMatch := func(match []span, runs []cellRun) {
		m.addSecret(buffer.text, match)
		for _, run := range runs {
			for col := run.startCol; col < min(run.endCol, frame.Cols); col++ {
				cell := editor.editCell(run.row, col)
				*cell = screen.Cell{Rune: maskChar, Width: 1, Style: cell.Style}
			}
		}
	}
	findFrameMatches(m.findMatches, frame, history, &buffer, maskMatch)
	findFrameMatches(m.findUnfinishedMatches, frame, history, &buffer, func(match []span, runs []cellRun) {
		if slices.ContainsFunc(runs, func(run cellRun) bool { return touchesCursor(frame, run) }) {
			maskMatch(match, runs)
		}
	})
	return &editor.Frame
}

// touchesCursor reports whether the cursor is in a run or directly after it. A program that hides
// the cursor draws its own, as an inverse cell or a block.
func touchesCursor(frame *screen.Frame, run cellRun) bool {
	row, cursor := frame.Rows[run.row], frame.Cursor
	if cursor.Visible {
		isAfterFullRow := run.endCol == frame.Cols && cursor.Row == run.row+1 && cursor.Col == 0
		return isAfterFullRow || cursor.Row == run.row && run.startCol <= cursor.Col && cursor.Col <= run.endCol
	}
	first := row.Cells[run.startCol]
	return slices.ContainsFunc(row.Cells[run.startCol:min(run.endCol+1, frame.Cols)], func(cell screen.Cell) bool {
		return (cell.Style.Attrs^first.Style.Attrs)&screen.Inverse != 0 || strings.ContainsRune("█▌▎▏", cell.Rune)
	})
}

// HistoryLines is how many lines of history MaskScreen searches. A 8,192-bit RSA key fits.
const HistoryLines = 110

// MaskScreen returns the result of MaskFrame for a terminal's screen and history.
func (m *Masker) MaskScreen(terminal *screen.Terminal) *screen.Frame {
	frame := terminal.GetFrame()
	if frame.Alt || !m.IsEnabled() {
		return m.MaskFrame(frame, "")
	}
	var history []byte
	topLine, _ := terminal.GetTopLineNumber()
	for line := range terminal.IterateLines(topLine - HistoryLines) {
		if line.Number < topLine {
			history = append(append(history, line.Text...), '\n')
			continue
		}
		for visible := range terminal.IterateScreenLines() { // the first line may start in history
			history = append(history, line.Text[:max(len(line.Text)-len(visible.Text), 0)]...)
			break
		}
		break
	}
	return m.MaskFrame(frame, string(history))
}
