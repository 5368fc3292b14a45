package render

import (
	"image"
	"image/draw"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/vector"
)

// maxLevel is full coverage. Sixteen levels are indistinguishable from 256 at these sizes, and
// let most screens fit a palette.
const maxLevel = 15

// rasterizer turns outlines into coverage. The vector package flattens curves
// in floating point, which some processors round differently, so it is given
// only lines, at coordinates that a float holds exactly. Below 512 pixels a
// side, it fills them with integers.
type rasterizer struct {
	metrics *cellMetrics
	scale   image.Point
	size    image.Point // of a cell, in pixels
	vector  vector.Rasterizer
	mask    image.Alpha
}

// computeCoverage returns the coverage, from 0 to 255, of each pixel of g's cell by one of
// g's outlines. It is valid until the next call.
func (z *rasterizer) computeCoverage(g *glyph, outline path) []uint8 {
	p, size := z.metrics.mapOutline(outline, g.kind), z.size
	var left unit
	if g.isOverflow {
		left = unit(z.metrics.size.X * px)
	}
	z.vector.Reset(size.X, size.Y)
	z.vector.DrawOp = draw.Src
	var pen point
	lineTo := func(to point) { z.vector.LineTo(float32(to.X)/px, float32(to.Y)/px) }
	for i := range p {
		s := p[i]
		args := getSegmentPoints(&s)
		for j, a := range args {
			args[j] = newPoint((a.X-left)*unit(z.scale.X), a.Y*unit(z.scale.Y))
		}
		end := args[len(args)-1]
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			z.vector.ClosePath()
			z.vector.MoveTo(float32(end.X)/px, float32(end.Y)/px)
		case sfnt.SegmentOpLineTo:
			lineTo(end)
		case sfnt.SegmentOpQuadTo:
			third := func(from point) point { return newPoint((from.X+2*args[0].X)/3, (from.Y+2*args[0].Y)/3) }
			flattenCubic(pen, third(pen), third(end), end, lineTo)
		case sfnt.SegmentOpCubeTo:
			flattenCubic(pen, args[0], args[1], end, lineTo)
		}
		pen = end
	}
	z.vector.ClosePath()
	if z.mask.Rect.Max != size {
		z.mask = *image.NewAlpha(image.Rectangle{Max: size})
	}
	z.vector.Draw(&z.mask, z.mask.Rect, image.Opaque, image.Point{})
	return z.mask.Pix
}

// flattenCubic halves a cubic curve until each piece is within about 1/14 of a pixel of a line.
func flattenCubic(a, b, c, d point, lineTo func(point)) {
	secondDifference := func(a, b, c point) unit {
		x, y := a.X-2*b.X+c.X, a.Y-2*b.Y+c.Y
		return max(x, -x, y, -y)
	}
	if max(secondDifference(a, b, c), secondDifference(b, c, d)) <= px/10 {
		lineTo(d)
		return
	}
	mid := func(a, b point) point { return newPoint((a.X+b.X)>>1, (a.Y+b.Y)>>1) }
	ab, bc, cd := mid(a, b), mid(b, c), mid(c, d)
	abc, bcd := mid(ab, bc), mid(bc, cd)
	middle := mid(abc, bcd)
	flattenCubic(a, ab, abc, middle, lineTo)
	flattenCubic(middle, bcd, cd, d, lineTo)
}

// rasterizeGlyph fills in the glyph's levels or colours.
func (z *rasterizer) rasterizeGlyph(g *glyph) {
	size := z.size
	if g.layers != nil {
		g.colors = make([]uint32, size.X*size.Y)
		for _, l := range g.layers {
			color := pixel(l.Color.R) | pixel(l.Color.G)<<8 | pixel(l.Color.B)<<16 | 0xff<<24
			for i, c := range z.computeCoverage(g, path(l.Outline)) {
				if c != 0 {
					g.colors[i] = uint32(mixPixels(pixel(g.colors[i]), color, uint32(c)*uint32(l.Color.A)*256/(255*255)))
				}
			}
		}
		return
	}
	g.levels = make([]uint8, size.X*size.Y)
	for i, c := range z.computeCoverage(g, g.outline) {
		coverage := uint32(c) * uint32(4-g.transparency) / 4
		if g.kind == textShape {
			// Blending in sRGB thins the edges of text; this compensates.
			coverage += coverage * (255 - coverage) / 640
		}
		g.levels[i] = uint8((coverage*maxLevel + 127) / 255)
	}
}
