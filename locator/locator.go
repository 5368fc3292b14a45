package locator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// Query finds the matches of one text or regex, or of a style or region alone. It is not safe for concurrent use.
type Query struct {
	// Pattern is nil if the query has only a style.
	Pattern *Pattern
	// Description names the query in messages, such as `text "Save" with style bold`.
	Description string

	style  *styleFilter
	bounds *region
}

// Locator is a compiled protocol.Locator. It is not safe for concurrent use.
type Locator struct {
	// Queries has one item for each text and regex. It is empty if the options are.
	Queries []*Query
	// Description names the locator in messages.
	Description string

	nth    *int
	bounds *region
}

// Compile validates the options.
func Compile(options *protocol.Locator) (*Locator, error) {
	var template Query
	var err error
	if options.Style != "" {
		template.Description = " with style " + options.Style
		if template.style, err = parseStyleFilter(options.Style); err != nil {
			return nil, err
		}
	}
	if options.Region != "" {
		template.Description += " in region " + options.Region
		if template.bounds, err = parseRegion("region", options.Region); err != nil {
			return nil, err
		}
	}
	l := &Locator{nth: options.Nth, bounds: template.bounds}
	addQuery := func(pattern *Pattern, description string) {
		query := template
		query.Pattern, query.Description = pattern, description+template.Description
		l.Queries = append(l.Queries, &query)
	}
	if slices.Contains(options.Text, "") || slices.Contains(options.Regex, "") {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "a text or regex is empty")
	}
	for _, text := range options.Text {
		pattern, err := CompileLiteral(text, options.IgnoreCase)
		if err != nil {
			return nil, err
		}
		addQuery(pattern, "text "+strconv.Quote(text))
	}
	for _, source := range options.Regex {
		pattern, err := CompilePattern(source, options.IgnoreCase)
		if err != nil {
			return nil, err
		}
		addQuery(pattern, "regex /"+source+"/")
	}
	switch {
	case options.HasPattern():
	case options.Style != "":
		addQuery(nil, "cells")
	case options.Region != "":
		trimmedLine, _ := CompilePattern(`\S.*`, false)
		addQuery(trimmedLine, "text")
	case options.Nth != nil:
		return nil, protocol.NewError(protocol.CodeInvalidInput, "--nth requires --text, --regex, --style or --region")
	}
	var descriptions []string
	for _, query := range l.Queries {
		descriptions = append(descriptions, query.Description)
	}
	l.Description = strings.Join(descriptions, " or ")
	if options.Nth != nil {
		l.Description = fmt.Sprintf("match %d of %s", *options.Nth, l.Description)
	}
	return l, nil
}

// CheckBounds returns an error if the region extends outside a screen of this size.
func (l *Locator) CheckBounds(cols, rows int) error { return l.bounds.checkBounds(cols, rows) }

// Find returns the matches of all queries in reading order, or only the nth.
func (l *Locator) Find(frame *screen.Frame) []protocol.Span {
	matches := []protocol.Span{}
	for _, query := range l.Queries {
		matches = append(matches, query.Find(frame)...)
	}
	slices.SortStableFunc(matches, func(a, b protocol.Span) int { return cmp.Or(a.Row-b.Row, a.Col-b.Col, a.Width-b.Width) })
	return SelectNth(slices.Compact(matches), l.nth)
}

// SelectNth returns all matches if nth is nil, and otherwise that match or none. A negative nth counts from the end.
func SelectNth(matches []protocol.Span, nth *int) []protocol.Span {
	if nth == nil {
		return matches
	}
	index := *nth
	if index < 0 {
		index += len(matches)
	}
	if index < 0 || index >= len(matches) {
		return []protocol.Span{}
	}
	return matches[index : index+1]
}

// Find returns the query's matches in reading order.
func (q *Query) Find(frame *screen.Frame) []protocol.Span {
	s := search{Query: q, frame: frame}
	if q.style != nil && q.style.requiresHighlight {
		s.isHighlighted = make([]bool, frame.Cols*len(frame.Rows))
		for _, run := range findHighlightedRuns(frame) {
			for col := run.start; col < run.end; col++ {
				s.isHighlighted[run.row*frame.Cols+col] = true
			}
		}
	}
	if q.Pattern == nil {
		return s.findStyledRuns()
	}
	matches := s.findPattern(false)
	cursor := frame.Cursor
	if cursor.Col > 0 && isBlank(frame.Rows[cursor.Row].Cells[cursor.Col-1]) {
		if padded := s.findPattern(true); len(padded) > len(matches) {
			return padded
		}
	}
	return matches
}

// DescribeActual says what the frame shows instead of a match: the styles that the text has, or where it is.
func (q *Query) DescribeActual(frame *screen.Frame) string {
	const maxListedMatches = 5
	if q.Pattern == nil {
		return "no match"
	}
	matches := (&Query{Pattern: q.Pattern, bounds: q.bounds}).Find(frame)
	if len(matches) == 0 {
		matches = (&Query{Pattern: q.Pattern}).Find(frame)
	}
	var descriptions []string
	for _, match := range matches[:min(len(matches), maxListedMatches)] {
		style := cmp.Or(match.Style, "default")
		descriptions = append(descriptions, fmt.Sprintf("%q with style %s at row %d, column %d", match.Text, style, match.Row, match.Col))
	}
	return cmp.Or(strings.Join(descriptions, "; "), "no match")
}

// search is a query applied to one frame.
type search struct {
	*Query
	frame         *screen.Frame
	isHighlighted []bool // by cell; nil unless the style requires it
}

func (s *search) acceptsCell(at position, cell screen.Cell) bool {
	return s.style.accepts(getCellStyle(cell)) && (s.isHighlighted == nil || s.isHighlighted[at.row*s.frame.Cols+at.col])
}

func (s *search) hasText(cells cellRange) bool {
	for _, cell := range iterateCells(s.frame, cells, s.bounds) {
		if !isBlank(cell) {
			return true
		}
	}
	return false
}

// acceptsRange tests the style. Programs style the spaces between words inconsistently, so those are exempt.
func (s *search) acceptsRange(cells cellRange) bool {
	if s.style == nil {
		return true
	}
	skipsBlanks := s.hasText(cells)
	for at, cell := range iterateCells(s.frame, cells, s.bounds) {
		if !s.acceptsCell(at, cell) && (!skipsBlanks || !isBlank(cell)) {
			return false
		}
	}
	return true
}

func (s *search) findPattern(padToCursor bool) (matches []protocol.Span) {
	for cells, text := range newFrameText(s.frame, s.bounds, padToCursor).findMatches(s.Pattern, s.acceptsRange) {
		matches = append(matches, s.buildSpan(cells, text))
	}
	return matches
}

// findStyledRuns returns each row's maximal runs of accepted cells.
func (s *search) findStyledRuns() (matches []protocol.Span) {
	for index, row := range s.frame.Rows {
		start, limit := s.bounds.clipRow(index, row.Cells)
		isInvisible := func(col int) bool {
			style := getVisibleStyle(row.Cells[col])
			return isBlank(row.Cells[col]) && (style == cellStyle{} || !s.style.accepts(style))
		}
		for ; start < limit; start++ {
			if !s.acceptsCell(position{index, start}, row.Cells[start]) || isInvisible(start) {
				continue
			}
			end := start + 1
			for end < limit && s.acceptsCell(position{index, end}, row.Cells[end]) {
				end++
			}
			last := end - 1
			for isInvisible(last) {
				last--
			}
			cells := cellRange{position{index, start}, position{index, last}}
			matches = append(matches, s.buildSpan(cells, appendCellText(nil, row.Cells[start:last+1]...)))
			start = end
		}
	}
	return matches
}

// buildSpan gives the span the attributes that all its non-blank cells share.
func (s *search) buildSpan(cells cellRange, text []byte) protocol.Span {
	var shared cellStyle
	isFirst, skipsBlanks := true, s.hasText(cells)
	for _, cell := range iterateCells(s.frame, cells, s.bounds) {
		switch {
		case skipsBlanks && isBlank(cell):
		case isFirst:
			shared, isFirst = getCellStyle(cell), false
		default:
			shared = shared.intersect(getCellStyle(cell))
		}
	}
	width := (cells.last.row-cells.first.row)*s.frame.Cols + cells.last.col - cells.first.col + 1
	return protocol.Span{Row: cells.first.row, Col: cells.first.col, Width: width, Text: string(text), Style: shared.String()}
}
