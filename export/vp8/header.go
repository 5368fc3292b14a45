package vp8

import "encoding/binary"

// maxFirstPartition is the most that a frame tag can give as the size of the
// header and modes.
const maxFirstPartition = 1<<19 - 1

// appendFrameTag appends the uncompressed start of a frame.
func (e *Encoder) appendFrameTag(out []byte, firstPartition int) []byte {
	const inter, showFrame = 1, 1 << 4
	tag := firstPartition<<5 | showFrame
	if !e.key {
		tag |= inter
	}
	out = append(out, byte(tag), byte(tag>>8), byte(tag>>16))
	if e.key {
		out = append(out, 0x9d, 0x01, 0x2a)
		out = binary.LittleEndian.AppendUint16(out, uint16(e.width))
		out = binary.LittleEndian.AppendUint16(out, uint16(e.height))
	}
	return out
}

// appendHeader follows section 19.2 of RFC 6386, and fixes the probabilities
// of the modes.
func (e *Encoder) appendHeader(h []decision, keepLast bool) []decision {
	writeLiteral := func(value, width int) { h = appendLiteral(h, value, width) }
	writeFlag := func(bit bool) { h = append(h, newDecision(halfProb, bit)) }
	if e.key {
		writeLiteral(0, 2) // the usual colour space, with clamping
	}
	writeFlag(e.segmented)
	if e.segmented {
		writeLiteral(0b111, 3) // a new map and new data, in absolute values
		for _, index := range [...]int{e.quantizerIndex, MinQuantizer} {
			writeFlag(true)
			writeLiteral(index<<1, 8)
		}
		writeLiteral(0, 2+4) // no other quantizers, and no loop filter levels
		writeFlag(false)
		writeFlag(true)
		h = e.model.appendFrameProb(h, slotFine)
		writeFlag(false)
	}
	writeLiteral(0, 1+6+3+1) // no loop filter, which would blur text
	writeLiteral(0, 2)       // one partition of tokens
	writeLiteral(e.quantizerIndex, 7)
	for _, offset := range [...]int{e.dcOffset, e.lumaDCOffset, e.lumaDCOffset, e.dcOffset, 0} {
		writeFlag(offset != 0)
		if offset != 0 {
			writeLiteral(-offset<<1|1, 5)
		}
	}
	if e.key {
		writeFlag(true) // keep the probabilities
	} else {
		writeLiteral(0, 3)
		writeFlag(keepLast)   // the last picture becomes the golden one
		writeLiteral(0, 2+2)  // no change to the alternate picture, and no sign bias
		writeLiteral(0b11, 2) // keep the probabilities, and this picture as the last
	}
	h = append(h, e.tokenUpdates...)
	writeFlag(true) // macroblocks may be skipped
	h = e.model.appendFrameProb(h, slotSkip)
	if !e.key {
		h = e.model.appendFrameProb(h, slotInter)
		h = e.model.appendFrameProb(h, slotGolden)
		writeLiteral(neverProb, 8) // of the alternate picture
		writeLiteral(0, 2)         // the default probabilities of intra modes
		h = e.model.appendMotionUpdates(h)
	}
	return h
}
