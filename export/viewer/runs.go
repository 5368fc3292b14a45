package viewer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"agent-tty/screen"
)

// A run is a sequence of cells that becomes one element. Glyphs from a fallback font have other
// advances than the cells, so most non-ASCII characters get a run each, which has a fixed width.

func getLinkedStyle(cell screen.Cell) linkedStyle {
	return linkedStyle{cell.Style, cell.GetExtra().Link}
}

func isDefaultBlank(cell screen.Cell) bool {
	return cell == screen.Cell{Width: 1} || cell == screen.Cell{Rune: ' ', Width: 1}
}

func isASCII(cell screen.Cell) bool {
	return cell.Rune < utf8.RuneSelf && cell.GetExtra().Marks == ""
}

func isBoxOrBlockElement(r rune) bool { return r >= 0x2500 && r <= 0x259f }

func isRegionalIndicator(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

func isEmojiModifier(r rune) bool { return r >= 0x1f3fb && r <= 0x1f3ff }

// needsShaping reports whether r belongs to a script whose letters join or reorder: Hebrew to Myanmar, or Khmer.
func needsShaping(r rune) bool { return r >= 0x0590 && r <= 0x109f || r >= 0x1780 && r <= 0x17ff }

func isRightToLeft(r rune) bool { return r >= 0x0590 && r <= 0x08ff }

// measureRun returns the number of cells in the run that starts at cells[0].
func measureRun(cells []screen.Cell) int {
	first, style := cells[0], getLinkedStyle(cells[0])
	previous, width := first, 1
	for index := 1; index < len(cells); index++ {
		cell := cells[index]
		switch {
		case cell.Width == 0:
			width = index + 1
			continue
		case getLinkedStyle(cell) != style:
			return width
		case isRightToLeft(first.Rune) && isASCII(cell) && !unicode.IsLetter(cell.Rune) && index-width < 2:
			// Separators join the run only if right-to-left text follows, which the browser then orders as a whole.
			continue
		case width < index && !isRightToLeft(cell.Rune), !continuesRun(first, previous, cell, width):
			return width
		}
		previous, width = cell, index+1
	}
	return width
}

// continuesRun reports whether cell extends a run of runWidth cells from first to previous.
func continuesRun(first, previous, cell screen.Cell, runWidth int) bool {
	const zeroWidthJoiner = "\u200d"
	switch {
	case isASCII(first):
		return isASCII(cell)
	case isBoxOrBlockElement(first.Rune):
		return cell.Rune == first.Rune
	case needsShaping(first.Rune):
		return needsShaping(cell.Rune)
	case isRegionalIndicator(first.Rune):
		return isRegionalIndicator(cell.Rune) && first.GetExtra().Marks == "" && runWidth == int(first.Width)
	}
	return isEmojiModifier(cell.Rune) || strings.HasSuffix(previous.GetExtra().Marks, zeroWidthJoiner)
}

// formatRunText returns the text of a run. Concealed text becomes spaces, as a reader could otherwise select it.
func formatRunText(cells []screen.Cell) string {
	if cells[0].Style.Attrs&screen.Invisible != 0 {
		return strings.Repeat(" ", len(cells))
	}
	var text strings.Builder
	text.Grow(len(cells))
	for _, cell := range cells {
		if cell.Rune == screen.PlaceholderRune {
			text.WriteByte(' ')
		} else if cell.Width != 0 {
			text.WriteRune(max(cell.Rune, ' '))
			text.WriteString(cell.GetExtra().Marks)
		}
	}
	return text.String()
}
