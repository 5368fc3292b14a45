package render

import (
	"golang.org/x/image/font/sfnt"

	"agent-tty/screen"
)

// decoration is a line that is drawn in a cell whatever its text. The first
// ones are numbered as screen.Underline.
type decoration uint8

const (
	strikethrough = decoration(screen.DashedUnderline) + 1 + iota
	overline
	underlineCursor
	barCursor
	decorationCount
)

func (d decoration) buildOutline() (p path) {
	row := func(y unit) path { return p.addRect(0, y*px, cellW, (y+1)*px) }
	switch d {
	case decoration(screen.SingleUnderline):
		return row(14)
	case decoration(screen.DoubleUnderline):
		return append(row(13), row(15)...)
	case decoration(screen.CurlyUnderline):
		const crest, trough, thick, pull = 13 * px, 15*px - px/8, px + px/8, 3 * px / 2
		wave := func(x0, y0, x1, y1, pull unit) {
			p = p.addSegment(sfnt.SegmentOpCubeTo, newPoint(x0+pull, y0), newPoint(x1-pull, y1), newPoint(x1, y1))
		}
		p = p.addPolygon(newPoint(0, trough))
		wave(0, trough, cellW/2, crest, pull)
		wave(cellW/2, crest, cellW, trough, pull)
		p = p.lineTo(newPoint(cellW, trough+thick))
		wave(cellW, trough+thick, cellW/2, crest+thick, -pull)
		wave(cellW/2, crest+thick, 0, trough+thick, -pull)
	case decoration(screen.DottedUnderline):
		for x := unit(0); x < cellW; x += 2 * px {
			p = p.addRect(x, 14*px, x+px, 15*px)
		}
	case decoration(screen.DashedUnderline):
		return p.addRect(px, 14*px, 6*px, 15*px)
	case strikethrough:
		return row(8)
	case overline:
		return row(0)
	case underlineCursor:
		return p.addRect(0, 14*px, cellW, cellH)
	case barCursor:
		return p.addRect(0, 0, 2*px, cellH)
	}
	return p
}
