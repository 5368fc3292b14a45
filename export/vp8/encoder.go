// Package vp8 encodes pictures of text as VP8 (RFC 6386).
//
// A picture is a grid of tiles the size of a terminal cell. A tile that an earlier
// frame holds nearby is copied by a motion vector, whether it stayed, scrolled or
// is merely the same letter; only the rest are transformed. Copies are exact, so
// quality never decays, and all arithmetic is in integers, so the bytes are the
// same on every machine.
package vp8

import (
	"errors"
	"fmt"
	"image"
	"slices"
)

const (
	// MaxSide is the greatest width or height.
	MaxSide = 1<<14 - 1
	// MinQuantizer is the best quantizer index. It codes every flat colour exactly, and
	// keeps even noise above 45 dB.
	MinQuantizer = 4
	// MaxQuantizer is the quantizer index that gives the fewest bytes.
	MaxQuantizer = 127

	// tokenBatch is how many decisions are buffered before they are coded. The
	// first batch of a frame determines its token probabilities.
	tokenBatch = 1 << 18
)

// Encoder turns a series of pictures of one size into frames.
type Encoder struct {
	width, height          int
	quantizerIndex         int
	dcOffset, lumaDCOffset int
	coarse, fine           quantizer

	current, last, golden *picture
	goldenTextTiles       int // non-flat tiles that were overwritten when the golden picture was saved
	model                 probModel
	search                searcher
	scrollHint            vector // for the next frame only

	// The remaining fields are per-frame state, reused to avoid allocations.
	key                         bool
	segmented                   bool            // some macroblock takes the fine quantizer over the coarse one
	macroblocks                 [2][]macroblock // two rows, each after one outside the picture
	above                       []edgeFlags
	left                        edgeFlags
	residual                    residual
	tokens                      tokenWriter
	header, tokenUpdates, modes []decision
	modeCoder                   boolCoder
	tokenCoder                  tokenCoder
	hasFlushedTokens            bool
}

// NewEncoder returns an encoder with a quantizer index from MinQuantizer to MaxQuantizer.
func NewEncoder(width, height, index int) (*Encoder, error) {
	if min(width, height) < 1 || max(width, height) > MaxSide {
		return nil, fmt.Errorf("a video cannot be %dx%d pixels: each side must be from 1 to %d", width, height, MaxSide)
	}
	if index < MinQuantizer || index > MaxQuantizer {
		return nil, fmt.Errorf("quantizer index %d is not from %d to %d", index, MinQuantizer, MaxQuantizer)
	}
	columns, rows := ComputeGridSize(width, height)
	e := &Encoder{
		width: width, height: height, quantizerIndex: index,
		// An error in a block's DC coefficient is visible as blocking, so DC uses a finer step.
		dcOffset: max(MinQuantizer-index, -15), lumaDCOffset: max(-index, -15),
		current: newPicture(columns, rows), last: newPicture(columns, rows), golden: newPicture(columns, rows),
		macroblocks: [2][]macroblock{make([]macroblock, columns/2+1), make([]macroblock, columns/2+1)},
		above:       make([]edgeFlags, columns/2),
		tokens:      tokenWriter{table: getTokenTable()},
	}
	e.coarse = newQuantizer(index, e.dcOffset, e.lumaDCOffset)
	e.fine = newQuantizer(MinQuantizer, e.dcOffset, e.lumaDCOffset)
	return e, nil
}

// Encode codes the next picture, whose tiles are in row-major order (see ComputeGridSize). The result
// is a key frame if asked, if it is the first, or if its vectors would not fit in the format.
// Calling Encode again before Frame.WaitForBytes overlaps the work of the two frames.
func (e *Encoder) Encode(tiles []*Tile, key bool) (*Frame, error) {
	if len(tiles) != len(e.current.tiles) {
		return nil, fmt.Errorf("got %d tiles for a picture of %d", len(tiles), len(e.current.tiles))
	}
	e.key = key || e.search.frame == 0
	e.segmented = false
	e.search.frame++
	e.search.scroll = vector{}
	if e.key {
		e.model.resetProbs()
	}
	e.modes, e.tokenUpdates = e.modes[:0], e.tokenUpdates[:0]
	e.modeCoder.resetState()
	e.hasFlushedTokens = false
	clear(e.above)
	clear(e.macroblocks[0])
	e.current.copyFrom(e.last)
	for y := range e.current.rows {
		e.encodeRow(tiles[y*e.current.columns:][:e.current.columns], y)
	}
	e.chooseTokenProbs()
	e.scrollHint = vector{}

	keepLast := !e.key && e.shouldPromoteLastToGolden()
	if e.quantizerIndex != MinQuantizer && !e.segmented {
		e.modes = slices.DeleteFunc(e.modes, func(d decision) bool { return d>>1 == slotSegment || d>>1 == slotFine })
	}
	e.model.countDecisions(e.modes)
	e.header = e.appendHeader(e.header[:0], keepLast)
	e.modeCoder.writeDecisions(e.header, &e.model.probs)
	e.modeCoder.writeDecisions(e.modes, &e.model.probs)
	first := e.modeCoder.finishPartition()
	if len(first) > maxFirstPartition {
		if e.key {
			return nil, errors.New("a key frame's first partition exceeds the VP8 size limit; lower --scale")
		}
		e.tokens.decisions = e.tokens.decisions[:0]
		return e.Encode(tiles, true)
	}

	if e.key {
		e.golden.copyFrom(e.current)
		e.goldenTextTiles = 0
	} else if keepLast {
		e.golden, e.last = e.last, e.golden
	}
	e.last, e.current = e.current, e.last
	frame := &Frame{IsKey: e.key, data: append(e.appendFrameTag(nil, len(first)), first...)}
	frame.done.Add(1)
	e.flushTokens(frame)
	return frame, nil
}

// GetReconstruction returns exactly what a decoder shows for the latest frame.
func (e *Encoder) GetReconstruction() *image.YCbCr {
	return assembleImage(e.width, e.height, func(i int) *samples { return e.last.decoded[i] })
}

// shouldPromoteLastToGolden reports whether this frame overwrites enough text, as a cleared
// screen or a pop-up does, to keep the picture before it for when that text returns.
func (e *Encoder) shouldPromoteLastToGolden() bool {
	overwrittenCount := 0
	for i, t := range e.last.tiles {
		if t != e.current.tiles[i] && t != nil && !t.flat {
			overwrittenCount++
		}
	}
	if overwrittenCount <= e.goldenTextTiles {
		e.goldenTextTiles -= e.goldenTextTiles / 32 // old text is ever less likely to return
		return false
	}
	e.goldenTextTiles = overwrittenCount
	return true
}

func (e *Encoder) encodeRow(row []*Tile, y int) {
	above, currentRow := e.macroblocks[y&1], e.macroblocks[y&1^1]
	before := e.last.tiles[y*len(row):][:len(row)]
	s := &e.search
	s.row, s.y, s.nextProbe = row, y, 0
	e.left = edgeFlags{}
	for i := range e.above {
		x, mb := 2*i, &currentRow[i+1]
		switch {
		case e.key:
			*mb = macroblock{}
		case row[x] == before[x] && row[x+1] == before[x+1] &&
			currentRow[i] == unchangedMacroblock && above[i] == unchangedMacroblock && above[i+1] == unchangedMacroblock:
			// Fast path for the most common case: an unchanged macroblock among unchanged neighbours.
			*mb, e.above[i], e.left = unchangedMacroblock, edgeFlags{}, edgeFlags{}
			e.modes = append(e.appendSegment(false), newDecision(slotSkip, true), newDecision(slotInter, true),
				newDecision(slotGolden, false), newDecision(int(interModeContexts[5][0]), false))
			continue
		default:
			s.x = x
			s.findNearVectors(&above[i+1], &currentRow[i], &above[i], x, y, len(row), e.last.rows)
			if e.copyScrolledMacroblock(row[x:x+2], x, y) {
				*mb = macroblock{vectors: [2]vector{e.scrollHint, e.scrollHint}, inter: true}
				e.above[i], e.left = edgeFlags{}, edgeFlags{}
				e.modes = appendInterModes(append(e.appendSegment(false), newDecision(slotSkip, true)), mb, &s.neighbourhood)
				continue
			}
			*mb = s.choosePrediction(e.last, e.golden)
		}
		e.encodeMacroblock(mb, row[x:x+2], x, y)
	}
}

func (e *Encoder) appendSegment(fine bool) []decision {
	if e.quantizerIndex == MinQuantizer {
		return e.modes
	}
	e.segmented = e.segmented || fine
	return append(e.modes, newDecision(slotSegment, false), newDecision(slotFine, fine))
}

func (e *Encoder) encodeMacroblock(mb *macroblock, tiles []*Tile, x, y int) {
	index, coded, ref := y*e.current.columns+x, mb.coded, e.last
	if mb.golden {
		ref = e.golden
	}
	var predictions [2]yuvColor
	if mb.inter {
		for half, v := range mb.vectors {
			from := index + half + int(v.y)*ref.columns + int(v.x)
			if coded[half] {
				predictions[half] = ref.tiles[from].corner
			} else {
				e.current.tiles[index+half], e.current.tags[index+half] = ref.tiles[from], ref.tags[from]
				e.current.decoded[index+half] = ref.decoded[from]
			}
		}
	} else {
		p := e.current.predictIntra(x, y)
		coded, predictions = [2]bool{true, true}, [2]yuvColor{p, p}
	}

	// Backgrounds are exact at any quality.
	fine := coded[0] && tiles[0].flat || coded[1] && tiles[1].flat
	skip := coded == [2]bool{} || !e.codeTiles(tiles, index, coded, predictions, fine, !mb.inter)
	above := &e.above[x/2]
	switch {
	case !skip:
		e.residual.writeTokens(&e.tokens, !mb.inter, above, &e.left)
		if len(e.tokens.decisions) > tokenBatch {
			e.chooseTokenProbs()
			e.flushTokens(nil)
		}
	case mb.split: // it has no block of first coefficients, so that flag passes through
		*above, e.left = edgeFlags{lumaDC: above.lumaDC}, edgeFlags{lumaDC: e.left.lumaDC}
	default:
		*above, e.left = edgeFlags{}, edgeFlags{}
	}

	e.modes = append(e.appendSegment(fine), newDecision(slotSkip, skip))
	if mb.inter {
		e.modes = appendInterModes(e.modes, mb, &e.search.neighbourhood)
	} else {
		e.modes = appendIntraModes(e.modes, e.key)
	}
}

// codeTiles computes a macroblock's residual, stores the reconstruction in the current
// picture and reports whether there are any levels to write.
func (e *Encoder) codeTiles(tiles []*Tile, index int, coded [2]bool, predictions [2]yuvColor, fine, intra bool) bool {
	r, q := &e.residual, &e.coarse
	if fine {
		q = &e.fine
	}
	if intra {
		for half, t := range tiles {
			r.transformTile(half, t, predictions[half], q, true)
		}
		r.transformLumaDC(q)
	}
	for half, t := range tiles {
		var decoded *samples
		switch {
		case intra:
			decoded = r.reconstructTile(half, t, predictions[half])
		case coded[half]:
			decoded = r.codeInterTile(half, t, predictions[half], q)
		default:
			r.clearLevels(half)
			continue
		}
		if t.firstCoded == 0 {
			t.firstCoded = e.search.frame
		}
		e.current.tiles[index+half], e.current.tags[index+half], e.current.decoded[index+half] = t, t.tag, decoded
		if t.flat && decoded != &t.samples {
			// Rounding in an intra macroblock can leave a block one off. That must
			// not spread by copying, and the next frame codes it again.
			e.current.tiles[index+half] = nil
		}
	}
	return !r.isEmpty(intra)
}
