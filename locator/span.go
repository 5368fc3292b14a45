package locator

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// ExtractSpans returns the spans of all cells that have a style, in reading order.
func ExtractSpans(frame *screen.Frame) []protocol.Span {
	spans := []protocol.Span{}
	for index, row := range frame.Rows {
		spans = AppendRowSpans(spans, index, row.Cells)
	}
	return spans
}

// AppendRowSpans appends one span for each run of cells with the same non-default style.
// Blank cells on which that style is invisible are trimmed from the ends of a span.
func AppendRowSpans(spans []protocol.Span, row int, cells []screen.Cell) []protocol.Span {
	return appendSpans(spans, row, cells, 0, false)
}

// appendSpans is AppendRowSpans for cells that start at column firstCol.
func appendSpans(spans []protocol.Span, row int, cells []screen.Cell, firstCol int, includeDefault bool) []protocol.Span {
	isInvisible := func(cell screen.Cell) bool { return isBlank(cell) && getVisibleStyle(cell) == cellStyle{} }
	for start := 0; start < len(cells); {
		style := getCellStyle(cells[start])
		if isInvisible(cells[start]) || style == (cellStyle{}) && !includeDefault {
			start++
			continue
		}
		end := start + 1
		for end < len(cells) && getCellStyle(cells[end]) == style {
			end++
		}
		run := cells[start:end]
		for isInvisible(run[len(run)-1]) {
			run = run[:len(run)-1]
		}
		text := string(appendCellText(nil, run...))
		spans = append(spans, protocol.Span{Row: row, Col: firstCol + start, Width: len(run), Text: text, Style: style.String()})
		start = end
	}
	return spans
}

func appendCellText(text []byte, cells ...screen.Cell) []byte {
	for _, cell := range cells {
		switch {
		case cell.Width == 0:
		case cell.Rune == 0:
			text = append(text, ' ')
		default:
			text = append(utf8.AppendRune(text, cell.Rune), cell.GetExtra().Marks...)
		}
	}
	return text
}

// GetRowText returns a row's text without trailing spaces.
func GetRowText(row *screen.Row) string {
	return strings.TrimRight(string(appendCellText(nil, row.Cells...)), " ")
}

// FormatSpan returns a span as one line: ROW:COL+WIDTH STYLE TEXT. The default style is written as "-".
func FormatSpan(span protocol.Span) string {
	style := span.Style
	if style == "" {
		style = "-"
	}
	text := strings.ReplaceAll(strings.TrimSpace(span.Text), "\n", `\n`)
	return strings.TrimSuffix(fmt.Sprintf("%d:%d+%d %s %s", span.Row, span.Col, span.Width, style, text), " ")
}

// FormatSpansCompactly is FormatSpans without the +WIDTH of a span whose text shows its width.
func FormatSpansCompactly(spans []protocol.Span) string {
	var lines strings.Builder
	for _, span := range spans {
		line := FormatSpan(span)
		if len(strings.TrimSpace(span.Text)) == span.Width {
			line = strings.Replace(line, fmt.Sprintf("+%d ", span.Width), " ", 1)
		}
		lines.WriteString(line + "\n")
	}
	return lines.String()
}

// FormatSpans returns one line for each span, each ending in LF.
func FormatSpans(spans []protocol.Span) string {
	var lines strings.Builder
	for _, span := range spans {
		lines.WriteString(FormatSpan(span) + "\n")
	}
	return lines.String()
}
