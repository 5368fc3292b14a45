package render

import (
	"image"
	"strings"
	"unicode"
	"unique"

	"github.com/clipperhouse/displaywidth"

	"agent-tty/screen"
)

// textLine is a title, a key label or a line of a caption, laid out as a frame of one row.
type textLine struct {
	frame *screen.Frame
	area  image.Rectangle
}

// truncateText replaces control characters with spaces, and shortens text to columnCount with an ellipsis.
func truncateText(text string, columnCount int) string {
	if columnCount < 1 {
		return ""
	}
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	return displaywidth.TruncateString(text, columnCount, "…")
}

// centerText lays text out in the middle of box. Its offset is a whole number of pixels at scale 1, as SVG needs.
func (r *Renderer) centerText(text string, style screen.Style, box image.Rectangle) textLine {
	var cells []screen.Cell
	for graphemes := displaywidth.StringGraphemes(text); graphemes.Next(); {
		runes := []rune(graphemes.Value())
		cell := screen.Cell{Rune: runes[0], Width: uint8(graphemes.Width()), Style: style}
		if len(runes) > 1 {
			cell.Extra = unique.Make(screen.Extra{Marks: string(runes[1:])})
		}
		cells = append(cells, []screen.Cell{cell, {Style: style}}[:min(cell.Width, 2)]...)
	}
	size := image.Pt(len(cells)*r.GetCellSize().X, r.GetCellSize().Y)
	corner := box.Min.Add(box.Size().Sub(size).Div(2 * r.scale).Mul(r.scale))
	return textLine{
		frame: &screen.Frame{Cols: len(cells), Rows: []*screen.Row{{Cells: cells}}},
		area:  image.Rectangle{Min: corner, Max: corner.Add(size)},
	}
}

func (r *Renderer) drawText(dst *image.RGBA, line *textLine) {
	r.drawRow(dst, line.area, line.frame, 0)
}
