package vp8

import (
	"math/bits"
	"sync"
)

// The slots of a probTable. Slots 1 to 255 hold their own number, for the
// probabilities that the format fixes.
const (
	halfProb  = 128
	neverProb = 255 // for a choice that is always 0

	slotSkip    = 256
	slotInter   = 257
	slotGolden  = 258
	slotSegment = 259 // the root of the segment tree, which is always 0
	slotFine    = 260
	slotMotion  = 261 // motionNodes for each axis
	slotTokens  = slotMotion + 2*motionNodes
	slotCount   = slotTokens + 4*8*3*contextSlots

	motionNodes = 19
	tokenNodes  = 11
	// Each token context repeats the fixed probabilities of the sign and the extra
	// bits after its own, so that a level's decisions move to it by one addition.
	signNode     = tokenNodes
	extraNodes   = signNode + 1
	contextSlots = extraNodes + 26
)

// probTable holds the probability of each decision, in 256ths. It has an entry for every
// uint16, which eliminates bounds checks.
type probTable [1 << 16]uint8

// getProb returns a slot's probability, which the format states as the probability of bit 0.
func (t *probTable) getProb(slot int) uint8 { return t[2*slot] }

// setProbs fills the slots from one on, and returns the next.
func (t *probTable) setProbs(slot int, probs ...uint8) int {
	for _, p := range probs {
		t[2*slot], t[2*slot+1] = p, -p
		slot++
	}
	return slot
}

// probModel adapts the probabilities to what is being coded.
type probModel struct {
	probs  probTable
	counts [2 * slotCount]uint32 // by decision
}

func getTokenSlot(plane, band, context int) int {
	return slotTokens + ((plane*8+band)*3+context)*contextSlots
}

// resetProbs restores the defaults, as a key frame does in the decoder.
func (m *probModel) resetProbs() {
	clear(m.counts[:])
	for p := range 256 {
		m.probs.setProbs(p, uint8(p))
	}
	m.probs.setProbs(slotSegment, neverProb)
	for axis := range defaultMotionProbs {
		m.probs.setProbs(slotMotion+axis*motionNodes, defaultMotionProbs[axis][:]...)
	}
	for i := range 4 * 8 * 3 {
		slot := m.probs.setProbs(slotTokens+i*contextSlots, defaultTokenProbs[i/24][i/3%8][i%3][:]...)
		slot = m.probs.setProbs(slot, halfProb)
		for _, extra := range extraBitProbs {
			slot = m.probs.setProbs(slot, extra...)
		}
	}
}

func (m *probModel) countDecisions(ds []decision) {
	for _, d := range ds {
		m.counts[d]++
	}
}

func computeOptimalProb(zeroCount, oneCount uint32) uint8 {
	total := max(uint64(zeroCount)+uint64(oneCount), 1)
	return uint8(min(max((uint64(zeroCount)*256+total/2)/total, 1), 255))
}

// appendFrameProb sets a probability that lasts one frame, and appends it.
func (m *probModel) appendFrameProb(header []decision, slot int) []decision {
	m.probs.setProbs(slot, computeOptimalProb(m.counts[2*slot], m.counts[2*slot+1]))
	m.counts[2*slot], m.counts[2*slot+1] = 0, 0
	return appendLiteral(header, int(m.probs.getProb(slot)), 8)
}

// appendUpdate replaces a persistent probability if that saves more than it costs.
// Counts decay over a few frames, so a run of small frames can justify an update.
func (m *probModel) appendUpdate(header []decision, slot int, updateProb uint8, width int) []decision {
	zeroCount, oneCount := m.counts[2*slot], m.counts[2*slot+1]
	if zeroCount+oneCount < 8 {
		return append(header, newDecision(int(updateProb), false))
	}
	m.counts[2*slot], m.counts[2*slot+1] = zeroCount*3/4, oneCount*3/4
	costs := getBitCosts()
	cost := func(p uint8) int64 { return int64(zeroCount)*costs[p] + int64(oneCount)*costs[-p] }
	value := computeOptimalProb(zeroCount, oneCount) >> (8 - width)
	prob := max(value<<(8-width), 1)
	update := cost(prob)+int64(width)<<8+costs[-updateProb] < cost(m.probs.getProb(slot))+costs[updateProb]
	header = append(header, newDecision(int(updateProb), update))
	if update {
		m.probs.setProbs(slot, prob)
		header = appendLiteral(header, int(value), width)
	}
	return header
}

func (m *probModel) appendTokenUpdates(header []decision) []decision {
	for i := range 4 * 8 * 3 {
		for node, p := range &tokenUpdateProbs[i/24][i/3%8][i%3] {
			header = m.appendUpdate(header, slotTokens+i*contextSlots+node, p, 8)
		}
	}
	return header
}

func (m *probModel) appendMotionUpdates(header []decision) []decision {
	for axis := range motionUpdateProbs {
		for node, p := range &motionUpdateProbs[axis] {
			header = m.appendUpdate(header, slotMotion+axis*motionNodes+node, p, 7)
		}
	}
	return header
}

// getBitCosts gives -log2(p/256) in 256ths of a bit. It is computed in integers,
// by repeated squaring, so that every machine makes the same choices.
var getBitCosts = sync.OnceValue(func() *[256]int64 {
	var costs [256]int64
	for p := uint64(1); p < 256; p++ {
		log := bits.Len64(p) - 1
		mantissa := p << (30 - log)
		for range 8 {
			mantissa = mantissa * mantissa >> 30
			carry := mantissa >> 31
			mantissa >>= carry
			log = log<<1 | int(carry)
		}
		costs[p] = int64(8<<8 - log)
	}
	return &costs
})
