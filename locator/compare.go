package locator

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// HashText returns the screenHash of a screen's text.
func HashText(text []byte) string {
	sum := xxh3.Hash128(text).Bytes()
	return hex.EncodeToString(sum[:])
}

// HashFrameText returns the screenHash of a frame.
func HashFrameText(frame *screen.Frame) string {
	var text []byte
	for _, row := range frame.Rows {
		text = append(append(text, GetRowText(row)...), '\n')
	}
	return HashText(text[:len(text)-1])
}

// HashFrameStyles returns the styleHash of a frame, which covers its text and visible styles.
// It differs from the screenHash even if no cell has a style.
func HashFrameStyles(frame *screen.Frame) string { return styleHashCache.get(frame, computeStyleHash) }

var styleHashCache frameCache[string]

func computeStyleHash(frame *screen.Frame) string {
	data := make([]byte, 0, 4096)
	for _, row := range frame.Rows {
		var previous cellStyle
		cells := trimInvisibleCells(row.Cells)
		for col := range cells {
			cell := &cells[col]
			// Most cells are ASCII in the style of their neighbour, which is then also their visible style.
			isPlainSpace := cell.Rune == ' ' && previous.Style == screen.Style{}
			isASCII := cell.Rune > ' ' && cell.Rune < utf8.RuneSelf || isPlainSpace
			if isASCII && cell.Extra == emptyCell.Extra && cell.Style == previous.Style && previous.link == "" {
				data = append(data, byte(cell.Rune))
				continue
			}
			if style := getVisibleStyle(*cell); style != previous {
				data, previous = appendStyleKey(data, style), style
			}
			data = appendCellText(data, *cell)
		}
		data = append(data, 0)
	}
	return HashText(data)
}

func appendStyleKey(data []byte, style cellStyle) []byte {
	data = append(data, '\x1b', byte(style.Underline))
	for _, value := range [...]uint32{uint32(style.Fg), uint32(style.Bg), uint32(style.UnderlineColor), uint32(style.Attrs)} {
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return append(append(data, style.link...), '\x1b')
}

var emptyCell = screen.Cell{Width: 1}

func trimInvisibleCells(cells []screen.Cell) []screen.Cell {
	for len(cells) > 0 && (cells[len(cells)-1] == emptyCell || looksEqual(cells[len(cells)-1], emptyCell)) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func looksEqual(a, b screen.Cell) bool {
	return a == b || isBlank(a) && isBlank(b) && getVisibleStyle(a) == getVisibleStyle(b)
}

// findChangedColumns returns the smallest range of columns that covers every visible difference.
func findChangedColumns(before, after *screen.Row) (start, end int) {
	if before == after {
		return 0, 0
	}
	getCell := func(row *screen.Row, col int) screen.Cell {
		if row == nil || col >= len(row.Cells) {
			return emptyCell
		}
		return row.Cells[col]
	}
	end = len(after.Cells)
	if before != nil {
		end = max(end, len(before.Cells))
	}
	for end > 0 && looksEqual(getCell(before, end-1), getCell(after, end-1)) {
		end--
	}
	for start < end && looksEqual(getCell(before, start), getCell(after, start)) {
		start++
	}
	return start, end
}

// DiffFrames returns the rows of after whose text or style differs from before outside the mask.
func DiffFrames(before, after *screen.Frame, mask *Mask) []protocol.ChangedRow {
	getRow := func(frame *screen.Frame, index int) *screen.Row {
		if index >= len(frame.Rows) {
			return nil
		}
		return frame.Rows[index]
	}
	maskedBefore, maskedAfter := mask.Apply(before), mask.Apply(after)
	changed := []protocol.ChangedRow{}
	for index, row := range after.Rows {
		if start, end := findChangedColumns(getRow(maskedBefore, index), maskedAfter.Rows[index]); start == end {
			continue
		}
		start, end := findChangedColumns(getRow(before, index), row)
		spans := AppendRowSpans([]protocol.Span{}, index, row.Cells)
		change := protocol.ChangedRow{Row: index, Text: GetRowText(row), Spans: spans, Col: start, Width: end - start}
		if previous := getRow(before, index); previous != nil && 2*change.Width < len(change.Text) && GetRowText(previous) == change.Text {
			change.RestyledText = GetRowText(&screen.Row{Cells: row.Cells[start:min(end, len(row.Cells))]})
		}
		changed = append(changed, change)
	}
	return changed
}

// minMovedRowCount is the smallest block of rows that counts as scrolled.
const minMovedRowCount = 3

// MarkMovedRows sets MovedFrom in each block of consecutive changed rows that before shows at another position.
func MarkMovedRows(changed []protocol.ChangedRow, before, after *screen.Frame) {
	countMatchingRows := func(block []protocol.ChangedRow, source int) (count int) {
		for count < len(block) && source+count < len(before.Rows) && block[count].Row == block[0].Row+count {
			if start, end := findChangedColumns(before.Rows[source+count], after.Rows[block[count].Row]); start != end {
				break
			}
			count++
		}
		return count
	}
	sourcesByText := map[string][]int{}
	for index, row := range before.Rows {
		if text := GetRowText(row); text != "" {
			sourcesByText[text] = append(sourcesByText[text], index)
		}
	}
	for len(changed) > 0 {
		blockLength := 1
		for _, source := range sourcesByText[changed[0].Text] {
			if count := countMatchingRows(changed, source); count >= minMovedRowCount {
				blockLength = count
				for index := range count {
					changed[index].MovedFrom = new(source + index)
				}
				break
			}
		}
		changed = changed[blockLength:]
	}
}

// FormatGolden returns a frame as a golden file: the size, the rows, and optionally the spans.
func FormatGolden(frame *screen.Frame, withStyles bool) string {
	var rows strings.Builder
	for _, row := range frame.Rows {
		rows.WriteString(GetRowText(row) + "\n")
	}
	golden := strings.TrimRight(fmt.Sprintf("--- screen %dx%d\n%s", frame.Cols, len(frame.Rows), &rows), "\n") + "\n"
	if withStyles {
		golden += "--- styles\n" + FormatSpans(ExtractSpans(frame))
	}
	return golden
}

// NormalizeGolden undoes CRLF conversion and changes to trailing whitespace. It returns "" for a blank text.
func NormalizeGolden(text string) string {
	var normalized strings.Builder
	for line := range strings.Lines(strings.TrimRight(text, " \r\n")) {
		normalized.WriteString(strings.TrimRight(line, " \r\n") + "\n")
	}
	return normalized.String()
}
