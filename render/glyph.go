package render

import (
	"cmp"
	"unicode/utf8"
	"unique"

	"agent-tty/fonts"
	"agent-tty/screen"
)

// glyph is the part of a shape that lies in one cell.
type glyph struct {
	*shape
	isOverflow bool   // this is the part in the second cell
	overflow   *glyph // that part, if this is the first and there is one
	id         uint32 // identifies the glyph in hashes

	levels []uint8  // coverage of each pixel, from 0 to maxLevel, once rasterized
	colors []uint32 // or an emoji's premultiplied pixels
}

// glyphCache holds the glyphs in use. A nil glyph is a blank.
type glyphCache struct {
	typesetter
	ascii       [4][utf8.RuneSelf]*glyph
	byRune      map[uint32]*glyph
	byCluster   map[cluster]*glyph
	decorations [decorationCount]*glyph
	lastID      uint32
	capacity    int // of each map

	hasLigatures   bool
	reorderer      bidiReorderer
	rowLayouts     map[rowLayoutKey]rowLayout
	emojiSequences map[string]unique.Handle[screen.Extra] // the zero handle if the font lacks the sequence
	words          map[string][]*glyph
	segments       map[segmentKey][]*glyph
	// Buffers that getWordGlyphs reuses.
	wordText    []rune
	wordColumns []int
	wordKey     []byte
}

// maxGlyphCount is the cache capacity for the default cell size.
const maxGlyphCount = 1 << 14

func (c *glyphCache) newGlyph(s shape) *glyph {
	if s.outline == nil && s.layers == nil {
		return nil
	}
	c.lastID += 2
	g := &glyph{shape: &s, id: c.lastID}
	rightEdge := s.outline.computeBounds().Max.X
	for _, l := range s.layers {
		rightEdge = max(rightEdge, l.Outline.Bounds().Max.X)
	}
	if rightEdge > cellW+px/16 && (s.kind == textShape || rightEdge > cellW+px) {
		g.overflow = &glyph{shape: &s, isOverflow: true, id: c.lastID + 1}
	}
	return g
}

func (c *glyphCache) getDecoration(d decoration) *glyph {
	if c.decorations[d] == nil {
		c.decorations[d] = c.newGlyph(shape{outline: d.buildOutline(), kind: decorationShape})
	}
	return c.decorations[d]
}

func isBlank(c *screen.Cell) bool {
	return c.Rune == screen.PlaceholderRune || (c.Rune == 0 || c.Rune == ' ' || c.Rune == '\u00a0') && c.GetExtra().Marks == ""
}

func getFontStyle(attrs screen.Attrs) fonts.Style {
	return fonts.Style(attrs&screen.Bold/screen.Bold)*fonts.Bold | fonts.Style(attrs&screen.Italic/screen.Italic)*fonts.Italic
}

// lookupASCII is the fast path of getGlyph. It returns nil for a cell that it does not handle.
func (c *glyphCache) lookupASCII(cell *screen.Cell) *glyph {
	if uint32(cell.Rune) >= utf8.RuneSelf || cell.Width != 1 ||
		cell.Style.Attrs&screen.Invisible != 0 || cell.Extra != (screen.Cell{}).Extra {
		return nil
	}
	return c.ascii[getFontStyle(cell.Style.Attrs)][cell.Rune]
}

// getGlyph returns the glyph that starts at a column. An unshaped glyph depends on the
// next cell only if that is a blank into which it can overflow.
func (c *glyphCache) getGlyph(layout *rowLayout, col int) *glyph {
	if layout.shapedGlyphs != nil && layout.shapedGlyphs[col] != nil {
		return layout.shapedGlyphs[col]
	}
	cells := layout.cells
	cell := &cells[col]
	attrs := cell.Style.Attrs
	if cell.Width == 0 || attrs&screen.Invisible != 0 || isBlank(cell) {
		return nil
	}
	key := cluster{base: cmp.Or(cell.Rune, ' '), marks: cell.GetExtra().Marks, style: getFontStyle(attrs)}
	if uint32(key.base) < utf8.RuneSelf && key.marks == "" && cell.Width == 1 {
		slot := &c.ascii[key.style][key.base]
		if *slot == nil {
			*slot = c.newGlyph(c.buildShape(key))
		}
		return *slot
	}
	if cell.Width == 2 {
		key.span = twoCells
	} else if col+1 < len(cells) && isBlankOnSameBackground(cell, &cells[col+1]) {
		key.span = oneCellBeforeBlank
	}
	createGlyph := func() *glyph { return c.newGlyph(c.buildShape(key)) }
	if key.marks != "" {
		return getOrCreate(&c.byCluster, c.capacity, key, createGlyph)
	}
	return getOrCreate(&c.byRune, c.capacity, uint32(key.base)<<4|uint32(key.style)<<2|uint32(key.span), createGlyph)
}

// isBlankOnSameBackground reports whether next is a blank on the same background as cell.
func isBlankOnSameBackground(cell, next *screen.Cell) bool {
	a, b := &cell.Style, &next.Style
	if next.Width != 1 || !isBlank(next) {
		return false
	}
	if (a.Attrs|b.Attrs)&screen.Inverse != 0 {
		return a.Attrs&b.Attrs&screen.Inverse != 0 && a.Fg == b.Fg
	}
	return a.Bg == b.Bg
}

// getOrCreate returns the cached value of key, calling create on a miss. A full cache is cleared.
func getOrCreate[K comparable, V any](cache *map[K]V, capacity int, key K, create func() V) V {
	value, isCached := (*cache)[key]
	if !isCached {
		if *cache == nil || len(*cache) >= capacity {
			*cache = map[K]V{}
		}
		value = create()
		(*cache)[key] = value
	}
	return value
}
