package vp8

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// A decision is one binary choice, buffered until its probability is known:
// the probability's slot in a probTable, then the choice in the lowest bit.
type decision uint16

func newDecision(slot int, bit bool) decision {
	if bit {
		return decision(slot<<1 | 1)
	}
	return decision(slot << 1)
}

// appendLiteral appends a number, highest bit first, with probability 1/2.
func appendLiteral(ds []decision, value, width int) []decision {
	for i := width - 1; i >= 0; i-- {
		ds = append(ds, newDecision(halfProb, value>>i&1 != 0))
	}
	return ds
}

// boolCoder is VP8's binary arithmetic coder.
type boolCoder struct {
	out     []byte
	low     uint64 // the interval's start: a carry, then pending+8 bits
	span    uint64 // the interval's length less one, from 127 to 254
	pending uint64
}

func (c *boolCoder) resetState() { *c = boolCoder{out: c.out[:0], span: 254} }

// renormalization brings a span back in range by doubling it.
type renormalization struct {
	shift, factor [256]uint8 // by the span that a decision keeps
	// next gives the new span by bit, probability and previous span in one look-up,
	// since each decision depends on the previous span.
	next [2][256][256]uint8
}

var getRenormalizationTable = sync.OnceValue(func() *renormalization {
	t := new(renormalization)
	for kept := range 255 {
		shift := bits.LeadingZeros8(uint8(kept + 1))
		t.shift[kept], t.factor[kept] = uint8(shift), 1<<shift
	}
	for bit := range uint64(2) {
		for prob := uint64(1); prob < 256; prob++ {
			for span := uint64(127); span < 255; span++ {
				kept := computeSubrange(span, prob, bit)
				t.next[bit][prob][span] = (kept+1)*t.factor[kept] - 1
			}
		}
	}
	return t
})

// computeSubrange is the part of the interval that a decision keeps: the lower for bit 0,
// and the rest for bit 1.
func computeSubrange(span, prob, bit uint64) uint8 { return uint8((span*prob - bit) >> 8) }

func (c *boolCoder) writeDecisions(ds []decision, probs *probTable) {
	table := getRenormalizationTable()
	for len(ds) > 0 {
		ds = ds[c.encodeUntilFull(ds, probs, table):]
		if c.pending >= 40 {
			c.emitBytes()
		}
	}
}

// encodeUntilFull codes decisions until low is nearly full, and returns how many. It makes
// no call and no branch on a choice, since choices are unpredictable by design.
func (c *boolCoder) encodeUntilFull(ds []decision, probs *probTable, table *renormalization) (n int) {
	low, span, pending := c.low, c.span, c.pending
	_, _ = probs[0], table.shift[0] // the nil checks, out of the loop
	for n < len(ds) && pending < 40 {
		d := uint64(ds[n])
		n++
		bit, prob := d&1, uint64(probs[d])
		kept := computeSubrange(span, prob, bit)
		low = (low + (span-uint64(kept))*bit) * uint64(table.factor[kept])
		pending += uint64(table.shift[kept])
		span = uint64(table.next[bit][prob][uint8(span)])
	}
	c.low, c.span, c.pending = low, span, pending
	return n
}

// emitBytes moves the top five bytes of low to the output.
func (c *boolCoder) emitBytes() {
	c.pending -= 40
	top := c.low >> (c.pending + 8)
	c.low &= 1<<(c.pending+8) - 1
	if top>>40 != 0 {
		for i := len(c.out) - 1; ; i-- {
			if c.out[i]++; c.out[i] != 0 {
				break
			}
		}
	}
	c.out = binary.BigEndian.AppendUint64(c.out, top<<24)[:len(c.out)+5]
}

// finishPartition returns the coded bytes, which end in zeros because decoders read ahead.
func (c *boolCoder) finishPartition() []byte {
	for range 2 {
		c.low <<= 40 - c.pending
		c.pending = 40
		c.emitBytes()
	}
	return c.out
}
