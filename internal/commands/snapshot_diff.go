package commands

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"agent-tty/locator"
	"agent-tty/protocol"
)

const (
	// maxListedSpans is the number of spans above which a diff omits those with a common style.
	maxListedSpans = 12
	// commonStyleRowCount is the number of rows on which a style marks a column or syntax, and not a selection.
	commonStyleRowCount = 3
	maxSpanTextLength   = 24
)

// formatChangedRows returns the plain output of a diff.
func formatChangedRows(r *protocol.SnapshotResult) string {
	var lines []string
	isOmitted, omittedCount := buildSpanFilter(r), 0
	for rows := r.ChangedRows; len(rows) > 0; {
		first, blockLength := rows[0], countBlockRows(rows, isOmitted)
		block, last := rows[:blockLength], rows[blockLength-1]
		rows = rows[blockLength:]
		switch {
		case first.MovedFrom != nil:
			lines = append(lines, fmt.Sprintf("%d-%d moved from %d-%d", first.Row, last.Row, *first.MovedFrom, *last.MovedFrom))
		case blockLength > 1:
			lines = append(lines, fmt.Sprintf("%d-%d|", first.Row, last.Row))
		case first.RestyledText != "":
			lines = append(lines, fmt.Sprintf("%d:%d|%s", first.Row, first.Col, first.RestyledText))
		default:
			lines = append(lines, fmt.Sprintf("%d|%s", first.Row, first.Text))
		}
		for _, row := range block {
			for _, span := range listChangedSpans(row) {
				if isOmitted(span) {
					omittedCount++
				} else {
					lines = append(lines, locator.FormatSpan(abbreviateSpan(span, row)))
				}
			}
		}
	}
	if lines == nil {
		lines = append(lines, "no row changed")
	}
	if omittedCount > 0 {
		lines = append(lines, fmt.Sprintf("%d spans omitted", omittedCount))
	}
	if r.CursorVisible {
		lines = append(lines, fmt.Sprintf("cursor %d:%d", r.CursorRow, r.CursorCol))
	}
	return strings.Join(lines, "\n")
}

// abbreviateSpan shortens a long text that the row's own line has just given in full.
func abbreviateSpan(span protocol.Span, row protocol.ChangedRow) protocol.Span {
	if runes := []rune(span.Text); len(runes) > maxSpanTextLength && row.RestyledText == "" {
		span.Text = strings.TrimRight(string(runes[:maxSpanTextLength]), " ") + "…"
	}
	return span
}

// countBlockRows returns how many rows from the first one moved together, or became blank together.
func countBlockRows(rows []protocol.ChangedRow, isOmitted func(protocol.Span) bool) int {
	isBlank := func(row protocol.ChangedRow) bool {
		isListed := func(span protocol.Span) bool { return !isOmitted(span) }
		return row.Text == "" && row.MovedFrom == nil && !slices.ContainsFunc(listChangedSpans(row), isListed)
	}
	first, count := rows[0], 1
	for ; count < len(rows) && rows[count].Row == first.Row+count; count++ {
		row := rows[count]
		movedTogether := first.MovedFrom != nil && row.MovedFrom != nil && *row.MovedFrom == *first.MovedFrom+count
		if !movedTogether && (!isBlank(first) || !isBlank(row)) {
			break
		}
	}
	return count
}

// listChangedSpans returns the spans that overlap the changed cells of a row that did not just move.
func listChangedSpans(row protocol.ChangedRow) (spans []protocol.Span) {
	for _, span := range row.Spans {
		if row.MovedFrom == nil && span.Col < row.Col+row.Width && row.Col < span.Col+span.Width {
			spans = append(spans, span)
		}
	}
	return spans
}

func buildSpanFilter(r *protocol.SnapshotResult) (isOmitted func(protocol.Span) bool) {
	spanCount, rowsByStyle := 0, map[string][]int{}
	for _, row := range r.ChangedRows {
		for _, span := range listChangedSpans(row) {
			spanCount++
			if rows := rowsByStyle[span.Style]; len(rows) < commonStyleRowCount && !slices.Contains(rows, row.Row) {
				rowsByStyle[span.Style] = append(rows, row.Row)
			}
		}
	}
	isHighlight := map[protocol.Span]bool{}
	for _, span := range r.Highlights {
		isHighlight[span] = true
	}
	return func(span protocol.Span) bool {
		isCommon := len(rowsByStyle[span.Style]) == commonStyleRowCount && !isHighlight[span]
		return spanCount > maxListedSpans && (isCommon || !strings.ContainsFunc(span.Text, isWordRune))
	}
}

// isWordRune is false for the characters of borders, meters and padding.
func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
