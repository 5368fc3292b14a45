package vp8

import (
	"sync"
	"unsafe"
)

// The kinds of block, which have separate token probabilities.
const (
	planeLumaAC = iota // luma whose first coefficients went to a planeLumaDC block
	planeLumaDC
	planeChroma
	planeLuma
)

const (
	maxLevel = 2048
	// maxTokenLength holds 6 decisions in the tree, 11 extra bits and a sign, in whole words.
	maxTokenLength = 20
)

// levels is a quantized block, in zigzag order.
type levels struct {
	values [16]int16
	end    int // one past the last that is not zero
}

// token holds the decisions that code a level for the context at slot 0.
type token struct {
	words   [maxTokenLength / 4]uint64 // four decisions each, in their order in memory
	length  uint8
	context uint8 // of the next token
}

// tokenTable is indexed by level plus maxLevel.
type tokenTable [2*maxLevel + 1]token

var getTokenTable = sync.OnceValue(func() *tokenTable {
	var table tokenTable
	for i := range table {
		t, level := &table[i], i-maxLevel
		size, ds := max(level, -level), (*[maxTokenLength]decision)(unsafe.Pointer(&t.words))
		t.length, t.context = uint8(len(appendToken(ds[:0], size, level < 0))), uint8(min(size, 2))
	}
	return &table
})

// appendToken walks the token tree from below its end-of-block node.
func appendToken(ds []decision, level int, negative bool) []decision {
	branch := func(node int, bit bool) bool {
		ds = append(ds, newDecision(node, bit))
		return bit
	}
	switch {
	case !branch(1, level > 0):
		return ds
	case !branch(2, level > 1):
	case !branch(3, level > 4):
		if branch(4, level > 2) {
			branch(5, level > 3)
		}
	default:
		category, node := 0, extraNodes
		for category < 5 && level >= categoryBases[category+1] {
			node += len(extraBitProbs[category])
			category++
		}
		if branch(6, category > 1) {
			branch(8, category > 3)
			branch(8+category/2, category&1 != 0)
		} else {
			branch(7, category == 1)
		}
		for i := len(extraBitProbs[category]) - 1; i >= 0; i-- {
			branch(node, (level-categoryBases[category])>>i&1 != 0)
			node++
		}
	}
	return append(ds, newDecision(signNode, negative))
}

// tokenWriter turns blocks into decisions.
type tokenWriter struct {
	decisions []decision
	table     *tokenTable
}

// writeBlock appends a block. Its context is whether the blocks above and to the left
// had any levels, and it stores its own flag in both.
func (w *tokenWriter) writeBlock(l *levels, plane int, above, left *uint8) {
	const maxDecisions = 16 * (maxTokenLength + 1)
	const maxMacroblockDecisions = 25 * maxDecisions
	ds := w.decisions
	if cap(ds)-len(ds) < maxDecisions { // append would grow a large slice by only a quarter
		ds = append(make([]decision, 0, min(8*len(ds)+maxDecisions, tokenBatch+maxMacroblockDecisions)), ds...)
	}
	out := ds[len(ds):][:maxDecisions]
	i, n, context := 0, 0, int(*above+*left)
	if plane == planeLumaAC {
		i = 1
	}
	*above, *left = 0, 0
	if l.end > i {
		*above, *left = 1, 1
	}
	mayEnd := 1 // a block cannot end on a zero, so that choice is left out after one
	for ; i < l.end; i++ {
		base := newDecision(getTokenSlot(plane, int(coefficientBands[i&15]), context), false)
		out[n] = base | 1
		n += mayEnd
		// Moving whole words of a fixed number is several times faster than a loop
		// over the decisions, whose end would be mispredicted.
		t, bases := &w.table[int(l.values[i&15])+maxLevel], uint64(base)*0x0001000100010001
		dst := (*[len(t.words)]uint64)(unsafe.Pointer((*[maxTokenLength]decision)(out[n:])))
		dst[0], dst[1], dst[2], dst[3], dst[4] = t.words[0]+bases, t.words[1]+bases, t.words[2]+bases, t.words[3]+bases, t.words[4]+bases
		n += int(t.length)
		context = int(t.context)
		mayEnd = (context + 1) >> 1
	}
	if i < 16 {
		out[n] = newDecision(getTokenSlot(plane, int(coefficientBands[i]), context), false)
		n++
	}
	w.decisions = ds[:len(ds)+n]
}
