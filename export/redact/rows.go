package redact

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"agent-tty/screen"
)

// maxRowBytes bounds the search for the ends of a row, so that a very long line costs linear time.
const maxRowBytes = 4 * screen.MaxSize

// rowBreak is where a program may have wrapped text itself: at the end of a row, or at the
// right border of a box or pane.
type rowBreak struct {
	textEnd    int // after the row's text and its continuation mark
	padding    int // the spaces between textEnd and the border or the end of the row
	isAtBorder bool
	next       int // the first character of the same pane in the next row
	indent     int // the spaces before next
}

// getBorderSize returns the byte length of the vertical border at offset, or 0.
func (s *scanner) getBorderSize(offset int) int {
	switch s.getByte(offset) {
	case '|':
		if s.isPipeBorder || s.getByte(s.skipSpaces(s.findRowStart(offset))) == '|' {
			return 1
		}
	case 0xe2:
		if r, size := utf8.DecodeRune(s.text[offset:]); r == '│' || r == '┃' || r == '║' || r == '┆' || r == '┊' {
			return size
		}
	}
	return 0
}

func (s *scanner) skipSpaces(offset int) int {
	for s.getByte(offset) == ' ' {
		offset++
	}
	return offset
}

func isRowSeparator(b byte) bool { return b == '\n' || b == '\f' }

func (s *scanner) findRowStart(offset int) int {
	for limit := max(offset-maxRowBytes, 0); offset > limit && !isRowSeparator(s.text[offset-1]); {
		offset--
	}
	return offset
}

func (s *scanner) findRowEnd(offset int) int {
	for limit := min(offset+maxRowBytes, len(s.text)); offset < limit && !isRowSeparator(s.text[offset]); {
		offset++
	}
	return offset
}

// advanceColumn returns the column after the character that starts text, and that character's byte length.
func advanceColumn(column int, text []byte) (nextColumn, size int) {
	if text[0] == '\t' {
		return column + 8 - column%8, 1
	}
	r, size := utf8.DecodeRune(text)
	return column + screen.GetRuneWidth(r), size
}

func measureWidth(text []byte) (width int) {
	for size := 0; len(text) > 0; text = text[size:] {
		width, size = advanceColumn(width, text)
	}
	return width
}

// findColumnOffset returns the offset of the first character of text at or after a column.
func findColumnOffset(text []byte, column int) (offset int) {
	for width, size := 0, 0; offset < len(text) && width < column; offset += size {
		width, size = advanceColumn(width, text[offset:])
	}
	return offset
}

func (s *scanner) getColumn(offset int) int {
	return measureWidth(s.text[s.findRowStart(offset):offset])
}

// findPaneStart returns the offset after the nearest border to the left of offset, or the start of the row.
func (s *scanner) findPaneStart(offset int) (start int, hasBorder bool) {
	rowStart := s.findRowStart(offset)
	for i := offset - 1; s.hasBorders && i >= rowStart; i-- {
		if size := s.getBorderSize(i); size > 0 {
			return i + size, true
		}
	}
	return rowStart, false
}

// canEndRow is a quick test that findRowBreak could succeed at offset.
func (s *scanner) canEndRow(offset int) bool {
	b := s.getByte(offset)
	if b == ' ' {
		b = s.getByte(offset + 1)
	}
	return b == ' ' || b == '\n' || b == '\r' || b == '|' || b == '\\' || b == 0xe2
}

// findRowBreak reports whether the text of a row or pane ends at offset, with more text below it.
func (s *scanner) findRowBreak(offset int) (result rowBreak, found bool) {
	result.textEnd = offset
	if s.getByte(offset) == '\\' {
		result.textEnd++
	}
	paneEnd := s.skipSpaces(result.textEnd)
	result.padding, result.isAtBorder = paneEnd-result.textEnd, s.getBorderSize(paneEnd) > 0
	if b := s.getByte(paneEnd); !result.isAtBorder && b != '\n' && b != '\r' {
		return result, false
	}
	rowEnd := s.findRowEnd(paneEnd)
	if s.getByte(rowEnd) != '\n' {
		return result, false
	}
	nextStart := rowEnd + 1
	if s.hasBorders {
		if paneStart, hasBorder := s.findPaneStart(offset); hasBorder {
			nextStart += findColumnOffset(s.text[nextStart:s.findRowEnd(nextStart)], s.getColumn(paneStart)-1)
			borderSize := s.getBorderSize(nextStart)
			if borderSize == 0 {
				return result, false
			}
			nextStart += borderSize
		}
	}
	// less -N repeats the line number on each row of a line.
	if gutter := s.getLineNumberGutter(nextStart); gutter != nil {
		paneStart, _ := s.findPaneStart(offset)
		if ownGutter := s.getLineNumberGutter(paneStart); bytes.Equal(gutter, ownGutter) {
			nextStart += len(gutter)
		} else if len(gutter) == len(ownGutter) {
			return result, false
		}
	}
	result.next = s.skipSpaces(nextStart)
	result.indent = result.next - nextStart
	if mark := "↪"; bytes.HasPrefix(s.text[result.next:], []byte(mark)) {
		result.next = s.skipSpaces(result.next + len(mark))
	}
	return result, s.getByte(result.next) > ' ' && s.getBorderSize(result.next) == 0
}

// getLineNumberGutter returns the right-aligned number and the space that start a pane, or nil.
func (s *scanner) getLineNumberGutter(paneStart int) []byte {
	start := s.skipSpaces(paneStart)
	end := start
	for s.getByte(end)-'0' < 10 {
		end++
	}
	if end == start || s.getByte(end) != ' ' {
		return nil
	}
	return s.text[paneStart : end+1]
}

// isRowFull reports whether text reaches the right edge of its row or pane. A box has about
// as much padding on its right as on its left.
func (s *scanner) isRowFull(b rowBreak) bool {
	const maxPadding = 4
	padding := min(b.indent, maxPadding)
	if b.isAtBorder {
		return b.padding <= padding
	}
	if s.cols == 0 {
		return false
	}
	column := s.getColumn(b.textEnd)
	return (s.cols-column%s.cols)%s.cols <= padding
}

// matchPatterns matches each row, and each chain of full rows as one line.
func (s *scanner) matchPatterns(patterns []*regexp.Regexp) {
	var continuations byteSet // rows and panes that are part of a chain already
	var chain []span
	for rowStart, rowEnd := 0, 0; rowStart < len(s.text); rowStart = rowEnd + 1 {
		rowEnd = len(s.text)
		if length := bytes.IndexAny(s.text[rowStart:], "\n\f"); length >= 0 {
			rowEnd = rowStart + length
		}
		row := span{rowStart, rowStart + len(bytes.TrimRight(s.text[rowStart:rowEnd], " \r"))}
		s.matchChain(patterns, append(chain[:0], row))
		for paneStart := row.start; paneStart < row.end; {
			pane, nextPaneStart := s.findPane(paneStart, row.end)
			if pane.start < pane.end && !continuations.hasOffset(pane.end-1) {
				chain = s.appendChain(chain[:0], pane)
				if len(chain) > 1 {
					continuations.addSpans(chain[1:])
					s.matchChain(patterns, chain)
				}
			}
			paneStart = nextPaneStart
		}
	}
}

// findPane returns the text from start to the next border without trailing spaces, and the offset after that border.
func (s *scanner) findPane(start, rowEnd int) (pane span, nextStart int) {
	end := rowEnd
	for i := start; s.hasBorders && i < rowEnd; i++ {
		if s.getBorderSize(i) > 0 {
			end = i
			break
		}
	}
	return span{start, start + len(bytes.TrimRight(s.text[start:end], " \r"))}, end + s.getBorderSize(end)
}

// appendChain appends pane and the panes below it for as long as each is full.
func (s *scanner) appendChain(chain []span, pane span) []span {
	for {
		textEnd := pane.end
		if s.getByte(textEnd-1) == '\\' {
			textEnd--
		}
		rowBreak, found := s.findRowBreak(textEnd)
		if !found || !s.isRowFull(rowBreak) {
			return append(chain, pane)
		}
		chain = append(chain, span{pane.start, textEnd})
		pane, _ = s.findPane(rowBreak.next, s.findRowEnd(rowBreak.next))
	}
}

func (s *scanner) matchChain(patterns []*regexp.Regexp, chain []span) {
	line := s.joinedRowsText[:0]
	for _, part := range chain {
		line = append(line, s.text[part.start:part.end]...)
	}
	s.joinedRowsText = line
	for _, pattern := range patterns {
		parts, partOffset := chain, 0 // parts[0] starts at line[partOffset]
		for _, bounds := range pattern.FindAllIndex(line, -1) {
			s.match = s.match[:0]
			for start := bounds[0]; start < bounds[1]; {
				partLength := parts[0].end - parts[0].start
				if start >= partOffset+partLength {
					parts, partOffset = parts[1:], partOffset+partLength
					continue
				}
				end := min(bounds[1], partOffset+partLength)
				s.addSpan(parts[0].start+start-partOffset, parts[0].start+end-partOffset)
				start = end
			}
			if len(s.match) > 0 {
				s.onMatch(s.match)
			}
		}
	}
}
