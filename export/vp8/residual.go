package vp8

// residual is the difference between a macroblock and its prediction. A tile that
// is not copied is predicted by one flat colour, never by other text, so that
// no ghosting of an earlier picture remains.
type residual struct {
	levels       [2][12]levels // for each tile, in the order of samples
	coefficients [2][12]coefficients
	lumaDC       levels
}

// tileResidual is the outcome of coding a tile in an inter macroblock, where it does not depend on the other tile.
type tileResidual struct {
	prediction yuvColor
	quantizer  *quantizer
	levels     [12]levels
	decoded    *samples
}

// codeInterTile sets the levels of one tile of an inter macroblock, and returns its reconstruction. A letter that
// has no copy in range is coded many times, so its outcome is cached.
func (r *residual) codeInterTile(half int, t *Tile, prediction yuvColor, q *quantizer) *samples {
	if cached := t.residual; cached != nil && cached.prediction == prediction && cached.quantizer == q {
		r.levels[half] = cached.levels
		return cached.decoded
	}
	r.transformTile(half, t, prediction, q, false)
	decoded := r.reconstructTile(half, t, prediction)
	if t.firstCoded != 0 {
		if t.residual == nil {
			t.residual = new(tileResidual)
		}
		*t.residual = tileResidual{prediction, q, r.levels[half], decoded}
	}
	return decoded
}

// edgeFlags says which blocks along a macroblock's edge had levels.
type edgeFlags struct {
	luma   [4]uint8
	chroma [2][2]uint8
	lumaDC uint8
}

// transformTile quantizes one tile of the macroblock. The first luma coefficients of
// an intra macroblock are left for transformLumaDC.
func (r *residual) transformTile(half int, t *Tile, prediction yuvColor, q *quantizer, intra bool) {
	for i := range t.samples {
		b, l, c, s := &t.samples[i], &r.levels[half][i], &r.coefficients[half][i], &q.luma
		if i >= lumaBlocks {
			s = &q.chroma
		}
		if b.isFilledWith(b[0]) {
			c[0], l.end = int32(b[0])<<3, 0
		} else {
			applyForwardDCT(c, b)
			s.quantizeAC(l, c)
		}
		c[0] -= int32(prediction[blockPlanes[i]]) << 3
		if !intra || i >= lumaBlocks {
			s.quantizeDC(l, c)
		}
	}
}

// locateLumaBlock finds the nth luma block of a macroblock in its two tiles.
func locateLumaBlock(n int) (half, i int) { return n >> 1 & 1, n>>2<<1 | n&1 }

func (r *residual) transformLumaDC(q *quantizer) {
	var c coefficients
	for n := range c {
		half, i := locateLumaBlock(n)
		c[n] = r.coefficients[half][i][0]
	}
	applyHadamard(&c, 0, 1)
	q.lumaDC.quantizeAC(&r.lumaDC, &c)
	q.lumaDC.quantizeDC(&r.lumaDC, &c)
	applyHadamard(&c, 3, 3)
	for n := range c {
		half, i := locateLumaBlock(n)
		r.coefficients[half][i][0] = c[n]
	}
}

// clearLevels gives a tile no levels.
func (r *residual) clearLevels(half int) {
	for i := range r.levels[half] {
		r.levels[half][i].end = 0
	}
}

func (r *residual) isEmpty(intra bool) bool {
	ends := 0
	for i := range r.levels[0] {
		ends |= r.levels[0][i].end | r.levels[1][i].end
	}
	return ends == 0 && (!intra || r.lumaDC.end == 0)
}

// reconstructTile returns a tile as a decoder will show it.
func (r *residual) reconstructTile(half int, t *Tile, prediction yuvColor) *samples {
	var s samples
	for i := range s {
		c, p := &r.coefficients[half][i], prediction[blockPlanes[i]]
		if r.levels[half][i].end > 1 {
			applyInverseDCT(&s[i], c, p)
		} else {
			s[i].fillSamples(uint8(clampSample(int32(p)<<3+c[0]+4) >> 3))
		}
	}
	if s == t.samples {
		return &t.samples
	}
	return new(s)
}

func (r *residual) writeTokens(w *tokenWriter, intra bool, above, left *edgeFlags) {
	plane := planeLuma
	if intra {
		plane = planeLumaAC
		w.writeBlock(&r.lumaDC, planeLumaDC, &above.lumaDC, &left.lumaDC)
	}
	for n := range 16 {
		half, i := locateLumaBlock(n)
		w.writeBlock(&r.levels[half][i], plane, &above.luma[n&3], &left.luma[n>>2])
	}
	for n := range 8 {
		c, y, x := n>>2, n>>1&1, n&1
		w.writeBlock(&r.levels[x][lumaBlocks+2*c+y], planeChroma, &above.chroma[c][x], &left.chroma[c][y])
	}
}

// predictIntra is the mean of the samples that border the macroblock at tile x, y.
func (p *picture) predictIntra(x, y int) yuvColor {
	var sums [3]int
	edges := 0
	add := func(s *samples, i, first, stride int) {
		b := &s[i]
		sums[blockPlanes[i]] += int(b[first]) + int(b[first+stride]) + int(b[first+2*stride]) + int(b[first+3*stride])
	}
	if y > 0 {
		edges++
		for _, s := range p.decoded[(y-1)*p.columns+x:][:2] {
			for _, i := range [...]int{6, 7, 9, 11} {
				add(s, i, 12, 1)
			}
		}
	}
	if x > 0 {
		edges++
		for _, i := range [...]int{1, 3, 5, 7, 8, 9, 10, 11} {
			add(p.decoded[y*p.columns+x-1], i, 3, 4)
		}
	}
	if edges == 0 {
		return yuvColor{128, 128, 128}
	}
	return yuvColor{
		uint8((sums[0] + 8*edges) >> (3 + edges)),
		uint8((sums[1] + 4*edges) >> (2 + edges)),
		uint8((sums[2] + 4*edges) >> (2 + edges)),
	}
}
