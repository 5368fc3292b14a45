package vp8

// coefficients is a 4x4 block of frequencies, row by row.
type coefficients [16]int32

// applyForwardDCT transforms samples. The format fixes only the inverse.
func applyForwardDCT(c *coefficients, b *block) {
	const cos, sin = 5352, 2217 // of pi/8, times 4096 times the square root of 2
	var t coefficients
	for i := range 4 {
		p0, p1, p2, p3 := int32(b[4*i]), int32(b[4*i+1]), int32(b[4*i+2]), int32(b[4*i+3])
		outer, inner, wide, narrow := p0+p3, p1+p2, p0-p3, p1-p2
		t[i], t[8+i] = (outer+inner)<<3, (outer-inner)<<3
		t[4+i], t[12+i] = (wide*cos+narrow*sin+256)>>9, (wide*sin-narrow*cos+256)>>9
	}
	for i := range 4 {
		p0, p1, p2, p3 := t[4*i], t[4*i+1], t[4*i+2], t[4*i+3]
		outer, inner, wide, narrow := p0+p3, p1+p2, p0-p3, p1-p2
		c[i], c[8+i] = (outer+inner+8)>>4, (outer-inner+8)>>4
		c[4+i], c[12+i] = (wide*cos+narrow*sin+1<<15)>>16, (wide*sin-narrow*cos+1<<15)>>16
	}
}

// applyInverseDCT adds coefficients to a flat prediction, exactly as a decoder does.
func applyInverseDCT(b *block, c *coefficients, prediction uint8) {
	var t coefficients
	for i := range 4 {
		t[i], t[4+i], t[8+i], t[12+i] = applyInverseButterfly(c[i], c[4+i], c[8+i], c[12+i])
	}
	offset := int32(prediction)<<3 + 4
	for i := range 4 {
		p0, p1, p2, p3 := applyInverseButterfly(t[4*i]+offset, t[4*i+1], t[4*i+2], t[4*i+3])
		if uint32(p0|p1|p2|p3) >= 256<<3 {
			p0, p1, p2, p3 = clampSample(p0), clampSample(p1), clampSample(p2), clampSample(p3)
		}
		b[4*i], b[4*i+1], b[4*i+2], b[4*i+3] = uint8(p0>>3), uint8(p1>>3), uint8(p2>>3), uint8(p3>>3)
	}
}

// clampSample keeps a sample, given in eighths, within a byte.
func clampSample(v int32) int32 { return min(max(v, 0), 255<<3) }

func applyInverseButterfly(c0, c1, c2, c3 int32) (p0, p1, p2, p3 int32) {
	const cos, sin = 85627, 35468
	narrow, wide := c1*sin>>16-c3*cos>>16, c1*cos>>16+c3*sin>>16
	return c0 + c2 + wide, c0 - c2 + narrow, c0 - c2 - narrow, c0 + c2 - wide
}

// applyHadamard is the Walsh-Hadamard transform, which is its own inverse but for
// scale. Each result is (sum+round)>>shift.
func applyHadamard(c *coefficients, round int32, shift uint) {
	for i := range 4 {
		outer, inner, wide, narrow := c[i]+c[12+i], c[4+i]+c[8+i], c[i]-c[12+i], c[4+i]-c[8+i]
		c[i], c[4+i], c[8+i], c[12+i] = outer+inner, wide+narrow, outer-inner, wide-narrow
	}
	for i := range 4 {
		r := c[4*i:][:4]
		outer, inner, wide, narrow := r[0]+r[3]+round, r[1]+r[2], r[0]-r[3]+round, r[1]-r[2]
		r[0], r[1], r[2], r[3] = (outer+inner)>>shift, (wide+narrow)>>shift, (outer-inner)>>shift, (wide-narrow)>>shift
	}
}

// quantizerStep is a step size with its reciprocal.
type quantizerStep struct {
	size    int32
	inverse int64 // 2^32/size, rounded up
}

func newStep(size int32) quantizerStep { return quantizerStep{size, 1<<32/int64(size) + 1} }

// quantizeValue rounds v to the nearest multiple of the step, and ties towards zero.
func (s quantizerStep) quantizeValue(v int32) int32 {
	sign := v >> 31
	return int32(int64(v^sign-sign+(s.size-1)>>1)*s.inverse>>32) ^ sign - sign
}

// blockSteps holds the step of a block's first coefficient and of the others.
type blockSteps struct{ dc, ac quantizerStep }

// quantizeAC fills l with all levels but the first, and stores the dequantized
// coefficients in c.
func (s *blockSteps) quantizeAC(l *levels, c *coefficients) {
	end, ac := 0, s.ac
	for i := 1; i < 16; i++ {
		at := zigzag[i] & 15
		level := ac.quantizeValue(c[at])
		l.values[i], c[at] = int16(level), level*ac.size
		if level != 0 {
			end = i + 1
		}
	}
	l.end = end
}

// quantizeDC does the same for the first level, after quantizeAC.
func (s *blockSteps) quantizeDC(l *levels, c *coefficients) {
	level := s.dc.quantizeValue(c[0])
	l.values[0], c[0] = int16(level), level*s.dc.size
	if level != 0 {
		l.end = max(l.end, 1)
	}
}

// quantizer holds the steps for each kind of block.
type quantizer struct{ luma, lumaDC, chroma blockSteps }

// newQuantizer computes steps as a decoder does, from an index and the header's
// offsets to it.
func newQuantizer(index, dcOffset, lumaDCOffset int) quantizer {
	dc, second := dcQuant[max(index+dcOffset, 0)], max(index+lumaDCOffset, 0)
	ac := newStep(acQuant[index])
	return quantizer{
		luma:   blockSteps{newStep(dc), ac},
		lumaDC: blockSteps{newStep(dcQuant[second] * 2), newStep(max(acQuant[second]*155/100, 8))},
		chroma: blockSteps{newStep(min(dc, 132)), ac},
	}
}
