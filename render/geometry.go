package render

import "slices"

// buildGeometricShape returns the shape of a character that must join its neighbours
// exactly, which no font's outline does.
func buildGeometricShape(r rune) (shape, bool) {
	var p path
	switch {
	case r < 0x2500:
		return shape{}, false
	case r <= 0x257f:
		return shape{outline: buildBoxDrawing(r), kind: lineShape}, true
	case r >= 0x2591 && r <= 0x2593:
		return shape{outline: p.addRect(0, 0, cellW, cellH), transparency: uint8(0x2594 - r), kind: blockShape}, true
	case r <= 0x259f:
		p = buildBlockElement(r)
	case r >= 0x2800 && r <= 0x28ff:
		p = buildBraille(uint8(r))
	case r >= 0xe0b0 && r <= 0xe0bf:
		p = buildPowerline(r)
	case r >= 0x1fb00 && r <= 0x1fb3b:
		p = buildMosaic(getNthPattern(int(r-0x1fb00), 0, 0b010101, 0b101010), 0, 5, 11, 16)
	case r >= 0x1cd00 && r <= 0x1cde5:
		p = buildOctants(getNthPattern(int(r-0x1cd00), legacyOctantPatterns[:]...))
	default:
		p = buildLegacySymbol(r)
		if p == nil {
			return shape{}, false
		}
	}
	return shape{outline: p, kind: blockShape}, true
}

// legacyOctantPatterns are the patterns that other characters already draw.
var legacyOctantPatterns = [...]uint8{
	0x00, 0x01, 0x02, 0x03, 0x05, 0x0a, 0x0f, 0x14, 0x28, 0x3f, 0x40, 0x50, 0x55,
	0x5a, 0x5f, 0x80, 0xa0, 0xa5, 0xaa, 0xaf, 0xc0, 0xf0, 0xf5, 0xfa, 0xfc, 0xff,
}

// getNthPattern counts patterns as Unicode does: upwards, leaving out the sorted skipped ones.
func getNthPattern(n int, skipped ...uint8) uint8 {
	for _, s := range skipped {
		if int(s) <= n {
			n++
		}
	}
	return uint8(n)
}

// buildMosaic fills the tiles, two to a row, whose bits are set. Rows end at the given pixels.
func buildMosaic(pattern uint8, edges ...unit) (p path) {
	for i := range 2 * (len(edges) - 1) {
		if pattern>>i&1 != 0 {
			x := unit(i%2) * cellW / 2
			p = p.addRect(x, edges[i/2]*px, x+cellW/2, edges[i/2+1]*px)
		}
	}
	return p
}

func buildOctants(pattern uint8) path { return buildMosaic(pattern, 0, 4, 8, 12, 16) }

// addEighths adds a rectangle measured in eighths of the cell.
func (p path) addEighths(x0, y0, x1, y1 rune) path {
	return p.addRect(unit(x0)*cellW/8, unit(y0)*cellH/8, unit(x1)*cellW/8, unit(y1)*cellH/8)
}

func buildBlockElement(r rune) (p path) {
	switch {
	case r == '▀':
		return p.addEighths(0, 0, 8, 4)
	case r <= '█':
		return p.addEighths(0, '█'-r, 8, 8)
	case r <= '▏':
		return p.addEighths(0, 0, '▐'-r, 8)
	case r == '▐':
		return p.addEighths(4, 0, 8, 8)
	case r == '▔':
		return p.addEighths(0, 0, 8, 1)
	case r == '▕':
		return p.addEighths(7, 0, 8, 8)
	}
	return buildMosaic([...]uint8{4, 8, 1, 13, 9, 7, 11, 2, 6, 14}[r-'▖'], 0, 8, 16)
}

func buildBraille(dots uint8) (p path) {
	for i, at := range [8][2]unit{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
		if dots>>i&1 != 0 {
			p = p.addCircle((2+4*at[0])*px, (2+4*at[1])*px, px*6/5)
		}
	}
	return p
}

func buildPowerline(r rune) (p path) {
	top, tip, bottom := newPoint(0, 0), newPoint(cellW, cellH/2), newPoint(0, cellH)
	switch r &^ 2 {
	case 0xe0b0:
		p = p.addPolygon(top, tip, bottom)
	case 0xe0b1:
		const thick = px * 3 / 2
		p = p.addPolygon(top, tip, bottom, newPoint(0, cellH-thick), newPoint(cellW-thick, cellH/2), newPoint(0, thick))
	case 0xe0b4, 0xe0b5:
		p = p.addPolygon(top).arcTo(newPoint(cellW, 0), tip).arcTo(newPoint(cellW, cellH), bottom)
		if r&1 != 0 {
			p = p.lineTo(newPoint(0, cellH-px)).arcTo(newPoint(cellW-px, cellH-px), newPoint(cellW-px, cellH/2)).
				arcTo(newPoint(cellW-px, px), newPoint(0, px))
		}
	case 0xe0b8, 0xe0bc:
		p = p.addPolygon(top, newPoint(cellW, cellH), bottom)
	default:
		p = p.addDiagonal(top, newPoint(cellW, cellH))
	}
	return p.mirrorInCell(r&2 != 0, r >= 0xe0bc)
}

// buildLegacySymbol covers the rest of the blocks for legacy computing, and the
// technical symbols that programs use as lines. It returns nil for anything else.
func buildLegacySymbol(r rune) (p path) {
	if i := slices.Index([]rune{0x1cea8, 0x1ceab, 0x1cea3, 0x1cea0, 0x1fbe6, 0x1fbe7}, r); i >= 0 {
		return buildOctants([...]uint8{0x01, 0x02, 0x40, 0x80, 0x14, 0x28}[i])
	}
	wider := [...]rune{2, 3, 5, 6, 7}
	switch {
	case r >= 0x1fb70 && r <= 0x1fb75:
		return p.addEighths(r-0x1fb6f, 0, r-0x1fb6e, 8)
	case r >= 0x1fb76 && r <= 0x1fb7b:
		return p.addEighths(0, r-0x1fb75, 8, r-0x1fb74)
	case r >= 0x1fb7c && r <= 0x1fb7f:
		return p.addEighths(0, 0, 1, 7).addEighths(0, 7, 8, 8).mirrorInCell(r >= 0x1fb7e, r == 0x1fb7d || r == 0x1fb7e)
	case r == 0x1fb80:
		return p.addEighths(0, 0, 8, 1).addEighths(0, 7, 8, 8)
	case r >= 0x1fb82 && r <= 0x1fb86:
		return p.addEighths(0, 0, 8, wider[r-0x1fb82])
	case r >= 0x1fb87 && r <= 0x1fb8b:
		return p.addEighths(8-wider[r-0x1fb87], 0, 8, 8)
	case r >= '◢' && r <= '◥':
		return p.addPolygon(newPoint(0, 0), newPoint(cellW, cellH), newPoint(0, cellH)).
			mirrorInCell(r == '◢' || r == '◥', r >= '◤')
	}
	return nil
}
