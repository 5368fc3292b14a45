package render

import (
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"agent-tty/fonts"
)

// unit measures outlines, whatever the scale: px of them make a pixel at scale 1.
type unit = fixed.Int26_6

const (
	px    = fonts.UnitsPerPixel
	cellW = cellWidth * px
	cellH = cellHeight * px
)

type point = fixed.Point26_6

func newPoint(x, y unit) point { return point{X: x, Y: y} }

// path is a filled outline, measured from the top left corner of a cell.
type path sfnt.Segments

func (p path) addSegment(op sfnt.SegmentOp, points ...point) path {
	s := sfnt.Segment{Op: op}
	copy(s.Args[:], points)
	return append(p, s)
}

func (p path) addPolygon(corners ...point) path {
	p = p.addSegment(sfnt.SegmentOpMoveTo, corners[0])
	for _, c := range corners[1:] {
		p = p.lineTo(c)
	}
	return p
}

func (p path) lineTo(to point) path { return p.addSegment(sfnt.SegmentOpLineTo, to) }

// addRect adds a rectangle, clockwise.
func (p path) addRect(x0, y0, x1, y1 unit) path {
	return p.addPolygon(newPoint(x0, y0), newPoint(x1, y0), newPoint(x1, y1), newPoint(x0, y1))
}

// arcTo adds the quarter ellipse that rounds corner, on the way from the pen to end.
func (p path) arcTo(corner, end point) path {
	last := getSegmentPoints(&p[len(p)-1])
	toward := func(from point) point {
		return newPoint(from.X+(corner.X-from.X)*552/1000, from.Y+(corner.Y-from.Y)*552/1000)
	}
	return p.addSegment(sfnt.SegmentOpCubeTo, toward(last[len(last)-1]), toward(end), end)
}

func (p path) addCircle(x, y, r unit) path {
	return p.addPolygon(newPoint(x, y-r)).
		arcTo(newPoint(x+r, y-r), newPoint(x+r, y)).arcTo(newPoint(x+r, y+r), newPoint(x, y+r)).
		arcTo(newPoint(x-r, y+r), newPoint(x-r, y)).arcTo(newPoint(x-r, y-r), newPoint(x, y-r))
}

// addDiagonal adds a steep stroke, about a pixel thick, between two points.
func (p path) addDiagonal(from, to point) path {
	if from.Y > to.Y {
		from, to = to, from
	}
	half := newPoint(px*5/8, 0)
	return p.addPolygon(from.Sub(half), from.Add(half), to.Add(half), to.Sub(half))
}

// getSegmentPoints returns the arguments that a segment uses.
func getSegmentPoints(s *sfnt.Segment) []point {
	switch s.Op {
	case sfnt.SegmentOpQuadTo:
		return s.Args[:2]
	case sfnt.SegmentOpCubeTo:
		return s.Args[:3]
	}
	return s.Args[:1]
}

// transformPoints moves every point of p, in place.
func (p path) transformPoints(move func(x, y unit) (unit, unit)) path {
	for i := range p {
		args := getSegmentPoints(&p[i])
		for j, a := range args {
			args[j] = newPoint(move(a.X, a.Y))
		}
	}
	return p
}

func (p path) translatePoints(dx, dy unit) path {
	return p.transformPoints(func(x, y unit) (unit, unit) { return x + dx, y + dy })
}

// mirrorInCell mirrors p within a cell.
func (p path) mirrorInCell(across, down bool) path {
	return p.transformPoints(func(x, y unit) (unit, unit) {
		if across {
			x = cellW - x
		}
		if down {
			y = cellH - y
		}
		return x, y
	})
}

type box = fixed.Rectangle26_6

func (p path) computeBounds() box { return sfnt.Segments(p).Bounds() }

// mapBox maps the box from onto the box to, in place.
func (p path) mapBox(from, to box) path {
	a, b := from.Max.Sub(from.Min), to.Max.Sub(to.Min)
	return p.transformPoints(func(x, y unit) (unit, unit) {
		return to.Min.X + mulDiv(x-from.Min.X, b.X, a.X), to.Min.Y + mulDiv(y-from.Min.Y, b.Y, a.Y)
	})
}

func mulDiv(v, num, den unit) unit { return unit(int64(v) * int64(num) / int64(max(den, 1))) }
