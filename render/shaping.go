package render

import (
	"encoding/binary"
	"slices"
	"unicode"

	"github.com/go-text/typesetting/language"
	"golang.org/x/image/font/sfnt"

	"agent-tty/fonts"
	"agent-tty/screen"
)

// word is a run of cells, in visual order, that is shaped as a unit.
type word struct {
	cells         []screen.Cell
	script        language.Script
	style         fonts.Style
	isRightToLeft bool
}

// getShapingScript returns the script by which a cell is shaped, or 0 if it is drawn alone.
func (c *glyphCache) getShapingScript(cell *screen.Cell) language.Script {
	const tatweel = '\u0640' // in the Common script, but it joins Arabic letters
	switch r := cell.Rune; {
	case cell.Style.Attrs&screen.Invisible != 0:
	case r > ' ' && r <= '~':
		if c.hasLigatures && cell.GetExtra().Marks == "" {
			return language.Latin
		}
	case r == tatweel || r >= 0x621 && r <= 0x64a:
		return language.Arabic
	case isComplexScript(r) && unicode.In(r, unicode.Letter, unicode.Mark):
		return language.LookupScript(r)
	}
	return 0
}

// shapeWords fills layout.shapedGlyphs.
func (c *glyphCache) shapeWords(layout *rowLayout) {
	cells := layout.cells
	for start, end := 0, 0; start < len(cells); start = end {
		first := &cells[start]
		w := word{script: c.getShapingScript(first), style: getFontStyle(first.Style.Attrs), isRightToLeft: isRightToLeftBlock(first.Rune)}
		end = start + 1
		if w.script == 0 {
			continue
		}
		for end < len(cells) && (cells[end].Width == 0 || c.continuesWord(&w, first, &cells[end])) {
			end++
		}
		w.cells = cells[start:end]
		if w.script != language.Latin || len(w.cells) > 1 {
			copy(layout.shapedGlyphs[start:], c.getWordGlyphs(&w))
		}
	}
}

// continuesWord lets a joining script continue across a change of colour, but not a ligature.
func (c *glyphCache) continuesWord(w *word, first, next *screen.Cell) bool {
	if w.script == language.Latin && next.Style != first.Style {
		return false
	}
	return c.getShapingScript(next) == w.script && getFontStyle(next.Style.Attrs) == w.style
}

// getWordGlyphs returns a glyph, or nil, for each cell of w.
func (c *glyphCache) getWordGlyphs(w *word) []*glyph {
	// The text is in logical order, and columns gives each character's first column.
	text, columns, key := c.wordText[:0], c.wordColumns[:0], append(c.wordKey[:0], byte(w.style))
	for i := range w.cells {
		col := i
		if w.isRightToLeft {
			col = len(w.cells) - 1 - i
		}
		cell := &w.cells[col]
		marks := cell.GetExtra().Marks
		key = append(binary.LittleEndian.AppendUint32(key, uint32(cell.Rune)), marks...)
		if cell.Width == 0 {
			continue
		}
		text, columns = append(text, cell.Rune), append(columns, col)
		for _, r := range marks[:min(len(marks), maxMarkBytes)] {
			text, columns = append(text, r), append(columns, col)
		}
	}
	c.wordText, c.wordColumns, c.wordKey = text, columns, key
	if glyphs, isCached := c.words[string(key)]; isCached {
		return glyphs
	}
	return getOrCreate(&c.words, c.capacity, string(key), func() []*glyph { return c.shapeWord(w, text, columns) })
}

// shapeWord splits a shaped word into segments, each of which is fitted to the cells of its characters.
func (c *glyphCache) shapeWord(w *word, text []rune, columns []int) []*glyph {
	face, shaped := c.finder.ShapeWord(text, w.script, w.isRightToLeft, w.style)
	if face == nil {
		return nil
	}
	isLigature := w.script == language.Latin
	// A word that fills its cells is cached by cluster. A lam-alef ligature leaves a cell empty,
	// so such a word is stretched as a whole.
	var advance unit
	for _, g := range shaped {
		advance += g.Advance
	}
	fillsCells := face.IsMonospace && divideRounded(int(advance), cellW) == len(w.cells)
	isPerCluster := fillsCells || !isConnectedScript(w.script)
	result := make([]*glyph, len(w.cells))
	for start, end, startColumn := 0, 0, 0; start < len(shaped); start = end {
		for end = start + 1; end < len(shaped); end++ {
			previous, next := &shaped[end-1], &shaped[end]
			isSameLigature := isLigature && previous.IsSubstituted && next.IsSubstituted
			if isPerCluster && !isSameLigature && columns[next.RuneIndex] != columns[previous.RuneIndex] {
				break
			}
		}
		// A cluster's RuneIndex is that of its leftmost character, or in right-to-left text its rightmost.
		endColumn := len(w.cells)
		switch {
		case end < len(shaped) && w.isRightToLeft:
			lastColumn := columns[shaped[end-1].RuneIndex]
			endColumn = lastColumn + int(w.cells[lastColumn].Width)
		case end < len(shaped):
			endColumn = columns[shaped[end].RuneIndex]
		}
		if endColumn > startColumn && (!isLigature || shaped[start].IsSubstituted) {
			copy(result[startColumn:], c.getSegmentGlyphs(w, face, shaped[start:end], endColumn-startColumn))
		}
		startColumn = endColumn
	}
	return result
}

// isConnectedScript reports whether a script's letters touch or overlap, so that a word in a
// proportional font must be scaled as a whole.
func isConnectedScript(script language.Script) bool {
	switch script {
	case language.Latin, language.Hebrew, language.Thaana, language.Thai, language.Lao:
		return false
	}
	return true
}

type segmentKey struct {
	face      *fonts.ShapingFace
	glyphs    string // IDs, offsets and advances
	style     fonts.Style
	cellCount int
}

// getSegmentGlyphs returns one glyph for each of the cellCount cells that shaped is fitted to.
func (c *glyphCache) getSegmentGlyphs(w *word, face *fonts.ShapingFace, shaped []fonts.ShapedGlyph, cellCount int) []*glyph {
	encoded := make([]byte, 0, 32)
	for _, g := range shaped {
		for _, field := range [...]uint32{g.ID, uint32(g.Offset.X), uint32(g.Offset.Y), uint32(g.Advance)} {
			encoded = binary.LittleEndian.AppendUint32(encoded, field)
		}
	}
	if glyphs, isCached := c.segments[segmentKey{face, string(encoded), w.style, cellCount}]; isCached {
		return glyphs
	}
	return getOrCreate(&c.segments, c.capacity, segmentKey{face, string(encoded), w.style, cellCount}, func() []*glyph {
		var outline path
		var advance unit
		for _, g := range shaped {
			outline = append(outline, path(face.LoadOutline(g.ID)).translatePoints(advance+g.Offset.X, g.Offset.Y)...)
			advance += g.Advance
		}
		outline = fitSegment(synthesizeStyle(outline, w.style&^face.Style), advance, unit(cellCount)*cellW, w)
		return c.sliceOutline(outline, cellCount)
	})
}

// fitSegment scales an outline of the given advance horizontally to width. It stretches by a limited
// factor, and aligns what is still narrower to the side where its script starts.
func fitSegment(outline path, advance, width unit, w *word) path {
	bounds := outline.computeBounds()
	fitted, left := min(advance, width), unit(0)
	switch {
	case w.script == language.Latin:
		fitted = width
	case !isConnectedScript(w.script):
		left = (width - fitted) / 2
	case w.isRightToLeft:
		fitted = min(advance*3/2, width)
		left = width - fitted
	default:
		fitted = min(advance*9/8, width)
	}
	return outline.transformPoints(func(x, y unit) (unit, unit) {
		if advance > 0 {
			x = left + mulDiv(x, fitted, advance)
		}
		return x, fitVertically(y, bounds)
	})
}

// sliceOutline returns a glyph for each cell, made of the contours that overlap that cell.
func (c *glyphCache) sliceOutline(outline path, cellCount int) []*glyph {
	slicedOutlines := make([]path, cellCount)
	for start, end := 0, 0; start < len(outline); start = end {
		for end = start + 1; end < len(outline) && outline[end].Op != sfnt.SegmentOpMoveTo; {
			end++
		}
		contour := outline[start:end]
		bounds := contour.computeBounds()
		for col := max(int(bounds.Min.X/cellW), 0); col < cellCount && unit(col)*cellW < bounds.Max.X; col++ {
			slicedOutlines[col] = append(slicedOutlines[col], slices.Clone(contour).translatePoints(-unit(col)*cellW, 0)...)
		}
	}
	glyphs := make([]*glyph, cellCount)
	for col, sliced := range slicedOutlines {
		c.lastID++
		glyphs[col] = &glyph{shape: &shape{outline: sliced, isClipped: true}, id: c.lastID}
	}
	return glyphs
}
