package vp8

// SetScrollHint tells the next Encode that much of its picture is the previous one moved up by
// distance pixels, or down if distance is negative. The search finds scrolls by whole tiles without
// a hint. An odd distance is ignored, because chroma would have to be interpolated.
func (e *Encoder) SetScrollHint(distance int) {
	e.scrollHint = vector{}
	if distance%2 == 0 && distance%TileHeight != 0 && max(distance, -distance) <= maxVectorY*TileHeight {
		e.scrollHint = vector{y: int16(distance >> 4), extraY: int16(distance & (TileHeight - 1))}
	}
}

// copyScrolledMacroblock predicts the macroblock at tile x, y by the scroll hint, and stores its
// reconstruction. It returns false, and stores nothing, unless that prediction matches both tiles.
func (e *Encoder) copyScrolledMacroblock(tiles []*Tile, x, y int) bool {
	v, last := e.scrollHint, e.last
	if v.extraY == 0 {
		return false
	}
	top, delta := y+int(v.y), v.getVerticalUnits()-e.search.best.getVerticalUnits()
	if top < 0 || top+1 >= last.rows ||
		max(delta, -delta) > maxVectorDelta || max(e.search.best.x, -e.search.best.x) > maxDeltaX {
		return false
	}
	var decoded [2]*samples
	for half, t := range tiles {
		upper, lower := top*last.columns+x+half, (top+1)*last.columns+x+half
		if t.flat && last.tiles[upper] == t && last.tiles[lower] == t { // a flat tile in a reference is exact
			decoded[half] = &t.samples
			continue
		}
		if last.tiles[upper] == nil || last.tiles[lower] == nil ||
			spliceSamples(&last.tiles[upper].samples, &last.tiles[lower].samples, int(v.extraY)) != t.samples {
			return false
		}
		switch spliced := spliceSamples(last.decoded[upper], last.decoded[lower], int(v.extraY)); {
		case spliced == t.samples:
			decoded[half] = &t.samples
		case t.flat: // a flat tile must be exact, since it predicts others
			return false
		default:
			decoded[half] = new(spliced)
		}
	}
	for half, t := range tiles {
		index := y*last.columns + x + half
		e.current.tiles[index], e.current.tags[index], e.current.decoded[index] = t, t.tag, decoded[half]
		if t.firstCoded == 0 {
			t.firstCoded = e.search.frame
		}
	}
	return true
}

// spliceSamples returns the tile that starts offset pixels, an even number, below the top of upper, and continues into lower.
func spliceSamples(upper, lower *samples, offset int) (result samples) {
	// A column of blocks is contiguous rows of 4 samples, so the result is a window on the stacked columns.
	var column [2 * TileHeight * 4]uint8
	window := column[offset&(TileHeight-1)*4:]
	for x := range 2 {
		for y := range TileHeight / 4 {
			*(*block)(column[16*y:]), *(*block)(column[4*TileHeight+16*y:]) = upper[2*y+x], lower[2*y+x]
		}
		result[x], result[2+x], result[4+x], result[6+x] = block(window), block(window[16:]), block(window[32:]), block(window[48:])
	}
	window = column[offset&(TileHeight-1)*2:]
	for plane := lumaBlocks; plane < len(result); plane += 2 {
		*(*block)(column[:]), *(*block)(column[16:]) = upper[plane], upper[plane+1]
		*(*block)(column[32:]), *(*block)(column[48:]) = lower[plane], lower[plane+1]
		result[plane], result[plane+1] = block(window), block(window[16:])
	}
	return result
}
