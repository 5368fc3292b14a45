package render

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/bidi"

	"agent-tty/screen"
)

// isRightToLeftBlock reports whether r is in a range that Unicode reserves for right-to-left scripts.
func isRightToLeftBlock(r rune) bool {
	return r >= 0x590 && r < 0x900 || r >= 0xfb1d && r < 0xfe00 || r >= 0xfe70 && r < 0xfeff ||
		r >= 0x10800 && r < 0x11000 || r >= 0x1e800 && r < 0x1f000
}

// bidiReorderer applies the Unicode bidirectional algorithm to cells. Its fields are reused buffers.
type bidiReorderer struct {
	paragraph      bidi.Paragraph
	text           []rune
	levels         []bidi.Level
	logicalColumns []int // by visual column
}

// reorderRow puts a row's cells in visual order. Each field between column separators is a left-to-right
// paragraph of its own, so that the columns of a table or a directory listing are not swapped.
func (b *bidiReorderer) reorderRow(layout *rowLayout) {
	cells := layout.cells
	for start, end := 0, 0; start < len(cells); start = end + 1 {
		hasRightToLeft := false
		for end = start; end < len(cells) && !isColumnSeparator(cells, end); end++ {
			hasRightToLeft = hasRightToLeft || isRightToLeftBlock(cells[end].Rune)
		}
		if !hasRightToLeft {
			continue
		}
		if layout.visualColumns == nil {
			layout.visualColumns = make([]int, len(cells))
			for col := range cells {
				layout.visualColumns[col] = col
			}
		}
		b.reorderField(cells[start:end])
		for visual, logical := range b.logicalColumns {
			layout.visualColumns[start+logical] = start + visual
		}
	}
}

// isColumnSeparator reports whether cells[col] is a table border or one of two or more blanks.
func isColumnSeparator(cells []screen.Cell, col int) bool {
	if r := cells[col].Rune; r == '|' || r >= 0x2500 && r < 0x25a0 {
		return true
	}
	return cells[col].Width == 1 && isBlank(&cells[col]) && (col+1 == len(cells) || isBlank(&cells[col+1]))
}

func (b *bidiReorderer) reorderField(cells []screen.Cell) {
	b.resolveLevels(cells)
	b.logicalColumns = b.logicalColumns[:0]
	for col := range cells {
		b.logicalColumns = append(b.logicalColumns, col)
		if b.levels[col]%2 == 1 {
			cells[col].Rune = mirrorRune(cells[col].Rune)
		}
	}
	// Rule L2: from the highest level down to 1, reverse each run at that level or above.
	for level := slices.Max(b.levels); level > 0; level-- {
		for start, end := 0, 0; start < len(cells); start = end + 1 {
			for end = start; end < len(cells) && b.levels[end] >= level; {
				end++
			}
			b.reverseCharacters(cells, start, end)
		}
	}
}

// reverseCharacters reverses cells[start:end], keeping the two halves of each wide character in order.
func (b *bidiReorderer) reverseCharacters(cells []screen.Cell, start, end int) {
	slices.Reverse(cells[start:end])
	slices.Reverse(b.logicalColumns[start:end])
	for col := start; col+1 < end; col++ {
		if cells[col].Width == 0 {
			slices.Reverse(cells[col : col+2])
			slices.Reverse(b.logicalColumns[col : col+2])
			col++
		}
	}
}

// resolveLevels sets the embedding level of each cell.
func (b *bidiReorderer) resolveLevels(cells []screen.Cell) {
	const nonspacingMark = '\u0300' // takes the level of the character before it
	b.text, b.levels = b.text[:0], b.levels[:0]
	for _, cell := range cells {
		if cell.Width == 0 {
			b.text = append(b.text, nonspacingMark)
		} else {
			b.text = append(b.text, max(cell.Rune, ' '))
		}
	}
	runs := b.paragraph.Segment(b.text, bidi.LeftToRight)
	for i := range runs.NumRuns() {
		run := runs.Run(i)
		// Runs are split by direction only, so a number at level 2 is merged with following text at level 0.
		levelEnd := run.End
		if run.Level == 2 {
			levelEnd = run.Start + measureNumber(b.text[run.Start:run.End])
		}
		for col := run.Start; col < run.End; col++ {
			if col == levelEnd {
				run.Level = 0
			}
			b.levels = append(b.levels, run.Level)
		}
	}
}

// measureNumber returns the length of the number that starts text, with its separators and unit signs.
func measureNumber(text []rune) (length int) {
	for i, r := range text {
		switch {
		case unicode.In(r, unicode.Number, unicode.Sc) || strings.ContainsRune("#%°‰٪", r):
			length = i + 1
		case i > length || !strings.ContainsRune("+-,./:٫٬", r):
			return length
		}
	}
	return length
}

// mirrorRune returns the mirror image of a bracket or a comparison sign, and any other character unchanged.
func mirrorRune(r rune) rune {
	pairs := [...]rune{'(', ')', '[', ']', '{', '}', '<', '>', '«', '»', '‹', '›', '≤', '≥', '⟨', '⟩', '（', '）', '「', '」'}
	if index := slices.Index(pairs[:], r); index >= 0 {
		return pairs[index^1]
	}
	return r
}
