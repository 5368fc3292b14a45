package vp8

// vector is a displacement of x and y whole tiles, plus extraY pixels down. Only a scroll hint has extraY.
type vector struct{ x, y, extraY int16 }

func (v vector) getVerticalUnits() int { return int(v.y)*unitsPerTileY + 4*int(v.extraY) }

// The format counts in quarter pixels.
const (
	unitsPerTileX = 4 * TileWidth
	unitsPerTileY = 4 * TileHeight
)

// macroblock says how two tiles side by side are predicted. The zero value is
// intra, which is also how decoders see what lies outside the picture.
type macroblock struct {
	vectors [2]vector
	coded   [2]bool // the tile is no plain copy: it is predicted by a flat one
	inter   bool
	golden  bool // the reference is the golden picture, not the last
	split   bool
}

// unchangedMacroblock is a macroblock that did not change.
var unchangedMacroblock = macroblock{inter: true}

// neighbourhood is what a decoder infers from the macroblocks above and to the left.
type neighbourhood struct {
	above, left         *macroblock
	nearest, near, best vector
	weights             [4]uint8 // for no motion, nearest, near and splitting
}

// findNearVectors follows section 16.3 of RFC 6386, for the macroblock at tile x, y.
func (n *neighbourhood) findNearVectors(above, left, aboveLeft *macroblock, x, y, columns, rows int) {
	var vectors [4]vector
	var weights [4]uint8
	var found int
	var splits uint8
	for i, mb := range [...]*macroblock{above, left, aboveLeft} {
		weight := uint8(2 - i>>1)
		if mb.split {
			splits += weight
		}
		switch v := mb.vectors[1]; {
		case !mb.inter:
		case v == vector{}:
			weights[0] += weight
		default:
			if v != vectors[found] {
				found++
				vectors[found] = v
			}
			weights[found] += weight
		}
	}
	if found == 3 && vectors[3] == vectors[1] {
		weights[1]++
	}
	weights[3] = splits
	if weights[2] > weights[1] {
		weights[1], weights[2] = weights[2], weights[1]
		vectors[1], vectors[2] = vectors[2], vectors[1]
	}
	clamp := func(v vector) vector { // to one macroblock beyond the picture
		if v.y < int16(-y-1) || v.y >= int16(rows-y) {
			v.extraY = 0
		}
		v.x, v.y = min(max(v.x, int16(-x-2)), int16(columns-x)), min(max(v.y, int16(-y-1)), int16(rows-y))
		return v
	}
	*n = neighbourhood{above: above, left: left, nearest: clamp(vectors[1]), near: clamp(vectors[2]), weights: weights}
	if weights[1] >= weights[0] {
		n.best = n.nearest
	}
}

// getAdjacentVectors returns the vectors to the left of and above one tile of a split macroblock.
func (n *neighbourhood) getAdjacentVectors(mb *macroblock, half int) (left, above vector) {
	if half == 0 {
		return n.left.vectors[1], n.above.vectors[0]
	}
	return mb.vectors[0], n.above.vectors[1]
}

// appendIntraModes chooses the flat prediction, DC_PRED, for luma and chroma.
func appendIntraModes(ds []decision, key bool) []decision {
	if key {
		return append(ds, newDecision(145, true), newDecision(156, false), newDecision(163, false), newDecision(142, false))
	}
	return append(ds, newDecision(slotInter, false), newDecision(112, false), newDecision(162, false))
}

func appendInterModes(ds []decision, mb *macroblock, n *neighbourhood) []decision {
	ds = append(ds, newDecision(slotInter, true), newDecision(slotGolden, mb.golden))
	if mb.golden {
		ds = append(ds, newDecision(neverProb, false))
	}
	for node, v := range [...]vector{{}, n.nearest, n.near} {
		other := mb.split || mb.vectors[0] != v
		if ds = append(ds, newDecision(int(interModeContexts[n.weights[node]][node]), other)); !other {
			return ds
		}
	}
	ds = append(ds, newDecision(int(interModeContexts[n.weights[3]][3]), mb.split))
	if !mb.split {
		return appendVector(ds, mb.vectors[0], n.best)
	}
	ds = append(ds, newDecision(110, true), newDecision(111, true), newDecision(150, true)) // into left and right
	for half, v := range mb.vectors {
		left, above := n.getAdjacentVectors(mb, half)
		probs, isNew := getSplitProbs(left, above), true
		for node, known := range [...]vector{left, above, {}} {
			isNew = v != known
			if ds = append(ds, newDecision(probs[node], isNew)); !isNew {
				break
			}
		}
		if isNew {
			ds = appendVector(ds, v, n.best)
		}
	}
	return ds
}

func getSplitProbs(left, above vector) [3]int {
	switch none := (vector{}); {
	case left == above && left == none:
		return [3]int{208, 1, 1}
	case left == above:
		return [3]int{223, 1, 34}
	case above == none:
		return [3]int{179, 121, 1}
	case left == none:
		return [3]int{106, 145, 1}
	}
	return [3]int{147, 136, 18}
}

func appendVector(ds []decision, v, from vector) []decision {
	ds = appendComponent(ds, slotMotion, v.getVerticalUnits()-from.getVerticalUnits())
	return appendComponent(ds, slotMotion+motionNodes, int(v.x-from.x)*unitsPerTileX)
}

// appendComponent writes a multiple of 8, which is either zero or in the long form.
func appendComponent(ds []decision, slot, units int) []decision {
	const isLong, sign, short, long = 0, 1, 2, 9
	if units == 0 {
		return append(ds, newDecision(slot+isLong, false),
			newDecision(slot+short, false), newDecision(slot+short+1, false), newDecision(slot+short+2, false))
	}
	size := max(units, -units)
	bit := func(i int) decision { return decision((slot+long+i)<<1 | size>>i&1) }
	ds = append(ds, newDecision(slot+isLong, true), bit(0), bit(1), bit(2), bit(9), bit(8), bit(7), bit(6), bit(5), bit(4))
	if size > 15 { // otherwise bit 3 is implied
		ds = append(ds, bit(3))
	}
	return append(ds, newDecision(slot+sign, units < 0))
}
