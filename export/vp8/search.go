package vp8

import (
	"bytes"
	"slices"
)

const (
	// A new vector is written as its distance from the neighbourhood's best one.
	maxVectorDelta = 1023 // in quarter pixels
	maxDeltaX      = maxVectorDelta / unitsPerTileX
	maxDeltaY      = maxVectorDelta / unitsPerTileY
	// Vectors stay under 1,024 pixels, so that no decoder's 16-bit sums overflow.
	maxVectorX = 1023 / TileWidth
	maxVectorY = 1023 / TileHeight

	// runLength tiles in the same order are taken as a sign that text has moved.
	runLength = 8
)

// picture is a frame as the decoder holds it, tile by tile.
type picture struct {
	columns, rows int
	tiles         []*Tile    // the source tile at each index; nil if it must not be copied
	tags          []byte     // of those tiles
	decoded       []*samples // the reconstruction at each index
}

func newPicture(columns, rows int) *picture {
	n := columns * rows
	return &picture{columns, rows, make([]*Tile, n), make([]byte, n), make([]*samples, n)}
}

func (p *picture) copyFrom(from *picture) {
	copy(p.tiles, from.tiles)
	copy(p.tags, from.tags)
	copy(p.decoded, from.decoded)
}

// getTile returns the tile that v points to from x, y, or nil.
func (p *picture) getTile(x, y int, v vector) *Tile {
	x, y = x+int(v.x), y+int(v.y)
	if v.extraY != 0 || uint(x) >= uint(p.columns) || uint(y) >= uint(p.rows) {
		return nil
	}
	return p.tiles[y*p.columns+x]
}

// searchWindow is the tiles that a new vector can point to; its ends are included.
type searchWindow struct{ left, right, top, bottom int }

func (p *picture) getSearchWindow(x, y int, best vector) searchWindow {
	return searchWindow{
		max(x+max(int(best.x)-maxDeltaX, -maxVectorX), 0),
		min(x+min(int(best.x)+maxDeltaX, maxVectorX), p.columns-1),
		max(y+max(int(best.y)-maxDeltaY, -maxVectorY), 0),
		min(y+min(int(best.y)+maxDeltaY, maxVectorY), p.rows-1),
	}
}

func (w searchWindow) containsTile(x, y int) bool {
	return w.left <= x && x <= w.right && w.top <= y && y <= w.bottom
}

// findTile looks in a window for a copy of t, working outwards from a row.
func (p *picture) findTile(t *Tile, w searchWindow, row, fromColumn int) (x, y int, ok bool) {
	row = min(max(row, w.top), w.bottom)
	for distance := range max(row-w.top, w.bottom-row) + 1 {
		for y := row - distance; y <= row+distance; y += max(2*distance, 1) {
			if y < w.top || y > w.bottom {
				continue
			}
			start := y * p.columns
			for at, end := start+w.left, start+w.right+1; at < end; at++ {
				i := bytes.IndexByte(p.tags[at:end], t.tag)
				if i < 0 {
					break
				}
				if at += i; p.tiles[at] == t {
					// A match further left would move the next search window outside the picture.
					if x, ok = at-start, true; x >= fromColumn {
						break
					}
				}
			}
			if ok {
				return x, y, true
			}
		}
	}
	return 0, 0, false
}

// findRun looks for the position that the tiles from x, y onwards have moved from,
// and takes the longest match among the first few.
func (p *picture) findRun(row []*Tile, x, y int) (best vector, ok bool) {
	var tags [runLength]byte
	row = row[x:]
	if len(row) < runLength {
		return best, false
	}
	changes := 0
	for i := range tags {
		if tags[i] = row[i].tag; i > 0 && tags[i] != tags[i-1] {
			changes++
		}
	}
	if changes < 3 { // blanks and horizontal lines match anywhere
		return best, false
	}
	longest := 0
	at, end := max(y-maxVectorY, 0)*p.columns, min(y+maxVectorY+1, p.rows)*p.columns
	for tries := 0; tries < 32; tries, at = tries+1, at+1 {
		i := bytes.Index(p.tags[at:end], tags[:])
		if i < 0 {
			break
		}
		at += i
		length := 0
		for length < min(len(row), p.columns-at%p.columns) && p.tiles[at+length] == row[length] {
			length++
		}
		if dx := at%p.columns - x; length > longest && max(dx, -dx) <= maxVectorX {
			best, longest = vector{x: int16(dx), y: int16(at/p.columns - y)}, length
		}
	}
	return best, longest >= runLength
}

// searcher chooses how macroblocks are predicted.
type searcher struct {
	neighbourhood
	frame     int     // frame number, from 1
	row       []*Tile // the tiles to show
	x, y      int     // the macroblock's left tile
	scroll    vector  // the latest vector that moved a run of tiles
	nextProbe int     // the column before which no further run is sought in this row
}

// choosePrediction returns the cheapest prediction that it finds.
func (s *searcher) choosePrediction(last, golden *picture) macroblock {
	if v, ok := s.tryPredictedVectors(last); ok {
		return macroblock{vectors: [2]vector{v, v}, inter: true}
	}
	if v, ok := s.tryPredictedVectors(golden); ok {
		return macroblock{vectors: [2]vector{v, v}, inter: true, golden: true}
	}
	if s.x >= s.nextProbe && s.wasCoded(s.row[s.x]) {
		s.nextProbe = s.x + 2*runLength
		if v, ok := last.findRun(s.row, s.x, s.y); ok {
			if s.scroll = v; s.isVectorInRange(last, s.x, v) {
				return macroblock{vectors: [2]vector{v, v}, inter: true}
			}
		}
	}
	mb, copies := s.predictTiles(last)
	if copies < 2 {
		if other, more := s.predictTiles(golden); more > copies {
			mb = other
			mb.golden = true
		}
	}
	return mb
}

// wasCoded reports whether a reference could hold t.
func (s *searcher) wasCoded(t *Tile) bool { return t.firstCoded != 0 && t.firstCoded < s.frame }

func (s *searcher) isVectorInRange(ref *picture, x int, v vector) bool {
	return ref.getSearchWindow(x, s.y, s.best).containsTile(x+int(v.x), s.y+int(v.y))
}

// tryPredictedVectors tries the vectors that need no search on the whole macroblock.
func (s *searcher) tryPredictedVectors(ref *picture) (vector, bool) {
	candidates := [...]vector{{}, s.nearest, s.near, s.scroll}
	if s.weights[1] >= s.weights[0] {
		candidates[0], candidates[1] = candidates[1], candidates[0]
	}
	for i, v := range candidates {
		if ref.getTile(s.x, s.y, v) == s.row[s.x] && ref.getTile(s.x+1, s.y, v) == s.row[s.x+1] &&
			(i < 3 || s.isVectorInRange(ref, s.x, v)) {
			return v, true
		}
	}
	return vector{}, false
}

// predictTiles predicts each tile on its own, and returns how many are plain copies. The
// result is intra if a tile has neither a copy nor a flat tile in range.
func (s *searcher) predictTiles(ref *picture) (mb macroblock, copies int) {
	for half := range 2 {
		left, above := s.getAdjacentVectors(&mb, half)
		candidates := [...]vector{left, above, {}}
		v, ok := s.findCopy(ref, s.x+half, &candidates)
		if ok {
			copies++
		} else if v, ok = s.findFlatPredictor(ref, s.x+half, &candidates); ok {
			mb.coded[half] = true
		} else {
			return macroblock{}, 0
		}
		mb.vectors[half] = v
	}
	mb.inter = true
	mb.split = copies < 2 || mb.vectors[0] != mb.vectors[1] || !s.isVectorInRange(ref, s.x, mb.vectors[0])
	return mb, copies
}

func (s *searcher) findCopy(ref *picture, x int, candidates *[3]vector) (vector, bool) {
	t := s.row[x]
	if !s.wasCoded(t) {
		return vector{}, false
	}
	for _, v := range candidates {
		if ref.getTile(x, s.y, v) == t {
			return v, true
		}
	}
	// Starting at the scroll's row moves the search window towards it, if it is out of range.
	foundX, foundY, ok := ref.findTile(t, ref.getSearchWindow(x, s.y, s.best), s.y+int(s.scroll.y), x-maxDeltaX/2)
	return vector{x: int16(foundX - x), y: int16(foundY - s.y)}, ok
}

// findFlatPredictor finds a flat tile, of the same background if there is one nearby.
func (s *searcher) findFlatPredictor(ref *picture, x int, candidates *[3]vector) (found vector, ok bool) {
	expected := s.row[x].corner
	for _, v := range candidates {
		if t := ref.getTile(x, s.y, v); t != nil && t.flat {
			if t.corner == expected {
				return v, true
			}
			found, ok = v, true
		}
	}
	w := ref.getSearchWindow(x, s.y, s.best)
	y := min(max(s.y, w.top), w.bottom)
	if w.left > w.right {
		return found, ok
	}
	var previous *Tile
	for i, t := range slices.Backward(ref.tiles[y*ref.columns:][w.left : w.right+1]) {
		if t == previous { // most of a row is one blank tile
			continue
		}
		if previous = t; t != nil && t.flat && (!ok || t.corner == expected) {
			found, ok = vector{x: int16(w.left + i - x), y: int16(y - s.y)}, true
			if t.corner == expected {
				break
			}
		}
	}
	return found, ok
}
