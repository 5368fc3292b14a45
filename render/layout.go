package render

import (
	"slices"
	"strings"
	"unique"

	"agent-tty/screen"
)

// rowLayout is a row as it is displayed. For most rows, only cells is set, to the row's own slice.
type rowLayout struct {
	cells         []screen.Cell // in visual order
	shapedGlyphs  []*glyph      // by visual column; a non-nil entry replaces the cell's own glyph
	visualColumns []int         // by logical column; nil if the order is unchanged
}

type rowLayoutKey struct {
	row           *screen.Row
	isVisualOrder bool
}

const (
	zeroWidthJoiner = "\u200d"

	// maxRowLayoutCount is more than the rows of a usual screen.
	maxRowLayoutCount = 256
)

func isRegionalIndicator(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }
func isSkinToneModifier(r rune) bool  { return r >= 0x1f3fb && r <= 0x1f3ff }

// isComplexScript reports whether r is in a block of a script that is shaped or written right to left.
func isComplexScript(r rune) bool {
	return r >= 0x590 && r < 0x10a0 || r >= 0x1780 && r < 0x1800 || isRightToLeftBlock(r)
}

// needsShaping reports whether the glyph or position of any cell depends on other cells.
func needsShaping(cells []screen.Cell) bool {
	for i := range cells {
		r := cells[i].Rune
		if r < 0x590 {
			continue
		}
		if isComplexScript(r) || isRegionalIndicator(r) || isSkinToneModifier(r) || endsWithJoiner(&cells[i]) {
			return true
		}
	}
	return false
}

func endsWithJoiner(cell *screen.Cell) bool {
	return strings.HasSuffix(cell.GetExtra().Marks, zeroWidthJoiner)
}

// layoutRow joins emoji sequences, reorders right-to-left text unless isVisualOrder is set, and shapes words.
func (c *glyphCache) layoutRow(row *screen.Row, isVisualOrder bool) rowLayout {
	if !c.hasLigatures && !needsShaping(row.Cells) {
		return rowLayout{cells: row.Cells}
	}
	return getOrCreate(&c.rowLayouts, maxRowLayoutCount, rowLayoutKey{row, isVisualOrder}, func() rowLayout {
		layout := rowLayout{cells: slices.Clone(row.Cells), shapedGlyphs: make([]*glyph, len(row.Cells))}
		c.joinEmojiSequences(layout.cells)
		if !isVisualOrder {
			c.reorderer.reorderRow(&layout)
		}
		c.shapeWords(&layout)
		return layout
	})
}

// joinEmojiSequences moves each emoji sequence that spans several characters' cells, as it does
// without mode 2027, into its first two cells, and blanks the others.
func (c *glyphCache) joinEmojiSequences(cells []screen.Cell) {
	for start := 0; start < len(cells); {
		first := &cells[start]
		firstEnd := start + max(int(first.Width), 1)
		end := firstEnd
		for last := first; first.Rune >= 0x2000 && end < len(cells) && cells[end].Width > 0; {
			next := &cells[end]
			isFlag := last == first && isRegionalIndicator(first.Rune) && isRegionalIndicator(next.Rune) && first.GetExtra().Marks == ""
			if !isFlag && !isSkinToneModifier(next.Rune) && (!endsWithJoiner(last) || next.Rune < 0x2000) {
				break
			}
			last, end = next, end+int(next.Width)
		}
		if end > firstEnd && end <= len(cells) {
			c.joinCells(cells[start:end])
		}
		start = end
	}
}

// joinCells leaves the cells as they are if one is invisible, or if the emoji font lacks their sequence.
func (c *glyphCache) joinCells(cells []screen.Cell) {
	var text strings.Builder
	for _, cell := range cells {
		if cell.Style.Attrs&screen.Invisible != 0 {
			return
		}
		text.WriteString(cell.GetText())
	}
	sequence := text.String()
	extra := getOrCreate(&c.emojiSequences, c.capacity, sequence, func() (extra unique.Handle[screen.Extra]) {
		if c.finder.HasEmoji(sequence) {
			extra = unique.Make(screen.Extra{Marks: strings.TrimPrefix(sequence, string(cells[0].Rune))})
		}
		return extra
	})
	if extra == (unique.Handle[screen.Extra]{}) {
		return
	}
	cells[0].Width, cells[0].Extra = 2, extra
	cells[1] = screen.Cell{Style: cells[0].Style}
	for i := 2; i < len(cells); i++ {
		cells[i] = screen.Cell{Width: 1, Style: cells[i].Style}
	}
}
