package render

import (
	"cmp"
	"image"
	"slices"

	"agent-tty/fonts"
)

// shapeKind selects how a shape, which is designed for an 8x16 cell, is mapped to a cell of another size.
type shapeKind uint8

const (
	textShape       shapeKind = iota // keeps its proportions, and is rasterized slightly heavier
	decorationShape                  // keeps its position relative to the baseline
	lineShape                        // reaches the cell's edges, with one line thickness on both axes
	blockShape                       // stretches to fill the cell
)

// cellMetrics is the geometry of a cell at scale 1.
type cellMetrics struct {
	size       image.Point
	textHeight int // the cell's height without the extra line spacing
	baseline   int
	isDefault  bool
}

func newCellMetrics(fontSize, lineHeight float64) cellMetrics {
	fontSize = min(max(cmp.Or(fontSize, defaultFontSize), MinFontSize), MaxFontSize)
	lineHeight = min(max(lineHeight, MinLineHeight), MaxLineHeight)
	m := cellMetrics{textHeight: roundToInt(fontSize * cellHeight / defaultFontSize)}
	m.size = image.Pt(roundToInt(fontSize*cellWidth/defaultFontSize), roundToInt(float64(m.textHeight)*lineHeight))
	m.size.Y += m.size.Y % 2 // in 4:2:0 video, only an even distance can be scrolled by copying
	m.baseline = (m.size.Y-m.textHeight)/2 + divideRounded(fonts.Baseline/px*m.textHeight, cellHeight)
	m.isDefault = m.size == image.Pt(cellWidth, cellHeight) && m.textHeight == cellHeight
	return m
}

func divideRounded(dividend, divisor int) int { return (dividend + divisor/2) / divisor }

// mapOutline converts an outline from the design cell to this cell. It does not modify its argument.
func (m *cellMetrics) mapOutline(outline path, kind shapeKind) path {
	if m.isDefault {
		return outline
	}
	lineThickness := 0
	if kind == lineShape {
		lineThickness = divideRounded(m.size.X, cellWidth)
	}
	return slices.Clone(outline).transformPoints(func(x, y unit) (unit, unit) {
		if kind == lineShape || kind == blockShape {
			return snapToPixels(x, cellWidth, m.size.X, lineThickness), snapToPixels(y, cellHeight, m.size.Y, lineThickness)
		}
		return mulDiv(x, unit(m.size.X), cellWidth), unit(m.baseline*px) + mulDiv(y-fonts.Baseline, unit(m.textHeight), cellHeight)
	})
}

// snapToPixels maps a coordinate on an axis of designLength pixels to one of length pixels, so that
// pixel boundaries stay pixel boundaries. If lineThickness is not 0, it is the size of each of the three
// design pixels in the middle, which box-drawing lines occupy.
func snapToPixels(coordinate unit, designLength, length, lineThickness int) unit {
	lineStart := designLength/2 - 1
	mapBoundary := func(index int) unit {
		if lineThickness != 0 && index >= lineStart-1 && index <= lineStart+2 {
			return unit(((length-lineThickness)/2 + (index-lineStart)*lineThickness) * px)
		}
		return unit(divideRounded(index*length, designLength) * px)
	}
	index := max(int(coordinate/px), 0)
	start, end := mapBoundary(index), mapBoundary(index+1)
	return start + mulDiv(coordinate-unit(index*px), end-start, px)
}
