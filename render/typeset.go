package render

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"agent-tty/fonts"
)

// shape is the geometry of a cell's text, at most two cells wide.
type shape struct {
	outline      path          // drawn in the text's colour
	layers       []fonts.Layer // or in an emoji's own colours
	transparency uint8         // how many quarters of the background show through
	kind         shapeKind
	isClipped    bool // the outline is a slice of a shaped word, and extends beyond its cell
}

// cellSpan is the space that a cell's text may take.
type cellSpan uint8

const (
	oneCell            cellSpan = iota
	oneCellBeforeBlank          // one cell, but a symbol may overflow into the next
	twoCells
)

// cluster is the input that determines a shape.
type cluster struct {
	base  rune
	marks string
	style fonts.Style
	span  cellSpan
}

const (
	maxMarkBytes  = 64 // more than any emoji has, or a cell could show
	textSelector  = '\ufe0e'
	overflowWidth = 13 * px // leaves a gap between a symbol and the text after its blank
)

// typesetter turns clusters into shapes.
type typesetter struct {
	finder       fonts.Finder
	missingRunes map[rune]bool
}

func (t *typesetter) buildShape(c cluster) shape {
	width := unit(cellW)
	if c.span == twoCells {
		width *= 2
	}
	if s, ok := buildGeometricShape(c.base); ok {
		s.outline.transformPoints(func(x, y unit) (unit, unit) { return x * (width / cellW), y })
		return s
	}
	if len(c.marks) > maxMarkBytes {
		c.marks = strings.ToValidUTF8(c.marks[:maxMarkBytes], "")
	}
	if layers := t.findEmoji(c); layers != nil {
		return shape{layers: layers}
	}
	runes := []rune{c.base}
	if c.marks != "" {
		runes = []rune(norm.NFC.String(string(c.base) + c.marks))
	}
	g, ok := t.findGlyph(runes[0], c.style)
	if !ok {
		var missingBox path
		missingBox = missingBox.addRect(px, 2*px, width-px, 14*px).addRect(width-2*px, 3*px, 2*px, 13*px)
		return shape{outline: missingBox, kind: decorationShape}
	}
	p := path(g.Outline)
	for _, r := range runes[1:] {
		if mark, ok := t.findGlyph(r, c.style); ok {
			p = attachMark(p, &g, mark, r)
		}
	}
	if len(p) == 0 {
		return shape{}
	}
	switch {
	case g.Kind == fonts.Main:
		p = fitMainGlyph(p.translatePoints((width-cellW)/2, 0), width, c.style)
	case g.Kind == fonts.Custom && !unicode.Is(unicode.Co, runes[0]):
		p = fitMainGlyph(synthesizeStyle(p, c.style).translatePoints((width-g.Advance)/2, 0), width, c.style)
	case g.Kind == fonts.Icon || g.Kind == fonts.Custom:
		p = fitIcon(p, runes[0], c.span)
	case unicode.In(runes[0], unicode.Letter, unicode.Mark, unicode.Nd):
		p = fitLetter(synthesizeStyle(p, c.style).translatePoints((width-g.Advance)/2, 0), width)
	default:
		p = fitSymbol(p.translatePoints((width-g.Advance)/2, 0), width, c.span)
	}
	return shape{outline: p}
}

// findGlyph looks r up, and records it if no font has it. Invisible characters have no outline.
func (t *typesetter) findGlyph(r rune, style fonts.Style) (fonts.Glyph, bool) {
	if r >= utf8.RuneSelf && r != '\u00ad' && r != '\u1680' &&
		unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
		return fonts.Glyph{Advance: cellW}, true
	}
	g, ok := t.finder.FindGlyph(r, style)
	if !ok {
		t.missingRunes[r] = true
	}
	return g, ok
}

// findEmoji returns the layers of the longest prefix of c that is a colour emoji, or nil.
func (t *typesetter) findEmoji(c cluster) []fonts.Layer {
	if first, _ := utf8.DecodeRuneInString(c.marks); first == textSelector || c.marks == "" && c.base < '⌚' {
		return nil
	}
	for text := string(c.base) + c.marks; text != ""; {
		if layers := t.finder.FindEmoji(text); layers != nil {
			size := [...]unit{oneCell: cellW, oneCellBeforeBlank: 14 * px, twoCells: 15 * px}[c.span]
			corner := newPoint(0, (cellH-size)/2)
			if c.span == twoCells {
				corner.X = corner.Y
			}
			for _, l := range layers {
				path(l.Outline).mapBox(box{Max: newPoint(cellH, cellH)}, box{Min: corner, Max: corner.Add(newPoint(size, size))})
			}
			return layers
		}
		_, n := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-n]
	}
	return nil
}

// leadingVowels are stored after their consonant, but written before it.
const leadingVowels = "\u093f\u09bf\u09c7\u09c8\u0a3f\u0abf\u0b47" +
	"\u0bc6\u0bc7\u0bc8\u0d46\u0d47\u0d48\u0dd9\u0ddb\u1031\u17c1\u17c2\u17c3"

// attachMark adds the mark r to p, the outline so far of a cluster that starts with base.
func attachMark(p path, base *fonts.Glyph, mark fonts.Glyph, r rune) path {
	m := path(mark.Outline)
	if len(m) == 0 {
		return p
	}
	bounds, markBounds := p.computeBounds(), m.computeBounds()
	if len(p) == 0 {
		bounds = box{Min: newPoint(0, 5*px), Max: newPoint(base.Advance, fonts.Baseline)}
	}
	var dx, dy unit
	switch {
	case !unicode.In(r, unicode.Mn, unicode.Me):
		if strings.ContainsRune(leadingVowels, r) {
			p.translatePoints(mark.Advance, 0)
		} else {
			m.translatePoints(base.Advance, 0)
		}
		base.Advance += mark.Advance
		return append(p, m...)
	case mark.Kind == fonts.Proportional && base.Kind == fonts.Proportional &&
		!unicode.In(r, unicode.Inherited, unicode.Hebrew):
		dx = base.Advance // these marks are positioned relative to the end of their base
	default:
		dx = (bounds.Min.X + bounds.Max.X - markBounds.Min.X - markBounds.Max.X) / 2
	}
	// Accents stack clear of the letter and of each other. Indic vowel signs have
	// class 0, as they are meant to touch.
	if norm.NFC.PropertiesString(string(r)).CCC() > 9 {
		if markBounds.Max.Y < 6*px {
			dy = min(0, bounds.Min.Y-px*3/4-markBounds.Max.Y)
		} else if markBounds.Min.Y > fonts.Baseline {
			dy = max(0, bounds.Max.Y+px/2-markBounds.Min.Y)
		}
	}
	return append(p, m.translatePoints(dx, dy)...)
}

// synthesizeStyle gives a style to a glyph from a font that has only a regular face.
func synthesizeStyle(p path, style fonts.Style) path {
	if style&fonts.Italic != 0 {
		p.transformPoints(func(x, y unit) (unit, unit) { return x + (cellH/2-y)/6, y })
	}
	if style&fonts.Bold != 0 {
		p = append(slices.Clone(p).translatePoints(-px/5, 0), p.translatePoints(px/5, 0)...)
	}
	return p
}

// fitMainGlyph keeps a glyph of the main font as designed wherever it can. Only
// italics may overflow into the next cell.
func fitMainGlyph(p path, width unit, style fonts.Style) path {
	if style&fonts.Italic != 0 && width == cellW {
		return fitLetter(p, width+2*px)
	}
	return fitLetter(p, width)
}

// fitLetter narrows or shifts an outline that is not within width, and applies fitVertically.
func fitLetter(p path, width unit) path {
	bounds := p.computeBounds()
	boundsWidth := bounds.Max.X - bounds.Min.X
	fitted := min(boundsWidth, width)
	left := max(0, min(bounds.Min.X, width-fitted))
	if left == bounds.Min.X && fitted == boundsWidth && bounds.Min.Y >= 0 && bounds.Max.Y <= cellH {
		return p
	}
	return p.transformPoints(func(x, y unit) (unit, unit) {
		return left + mulDiv(x-bounds.Min.X, fitted, boundsWidth), fitVertically(y, bounds)
	})
}

// fitVertically compresses only the ascenders and descenders of an outline that is
// taller than the cell, so that a word keeps its baseline and x-height.
func fitVertically(y unit, bounds box) unit {
	const xHeightTop = 5 * px // the top of a lower-case letter
	switch {
	case y < xHeightTop && bounds.Min.Y < 0:
		return mulDiv(y-bounds.Min.Y, xHeightTop, xHeightTop-bounds.Min.Y)
	case y > fonts.Baseline && bounds.Max.Y > cellH:
		return fonts.Baseline + mulDiv(y-fonts.Baseline, cellH-fonts.Baseline, bounds.Max.Y-fonts.Baseline)
	}
	return y
}

// scaleToFit scales bounds down, keeping its proportions, until it is within limit.
func scaleToFit(bounds box, limit point) point {
	size := bounds.Max.Sub(bounds.Min)
	if size.X > limit.X {
		size = newPoint(limit.X, mulDiv(size.Y, limit.X, size.X))
	}
	if size.Y > limit.Y {
		size = newPoint(mulDiv(size.X, limit.Y, size.Y), limit.Y)
	}
	return size
}

// fitSymbol shrinks a symbol about its middle and moves it into its cells.
func fitSymbol(p path, width unit, span cellSpan) path {
	if span == oneCellBeforeBlank {
		width = 11 * px
	}
	bounds := p.computeBounds()
	size := scaleToFit(bounds, newPoint(width, cellH))
	doubledCorner := bounds.Min.Add(bounds.Max).Sub(size)
	corner := newPoint(max(0, min(doubledCorner.X/2, width-size.X)), max(0, min(doubledCorner.Y/2, cellH-size.Y)))
	return p.mapBox(bounds, box{Min: corner, Max: corner.Add(size)})
}

// fitIcon centres an icon in its cells. Powerline's dividers fill the cell instead.
func fitIcon(p path, r rune, span cellSpan) path {
	bounds := p.computeBounds()
	if r >= 0xe0c0 && r <= 0xe0d7 && r != 0xe0ce && r != 0xe0cf && r != 0xe0d0 {
		return p.mapBox(bounds, box{Max: newPoint(cellW, cellH)})
	}
	width := [...]unit{oneCell: cellW, oneCellBeforeBlank: overflowWidth, twoCells: 2 * cellW}[span]
	size := scaleToFit(bounds, newPoint(width, 12*px))
	if size.X <= cellW && span == oneCellBeforeBlank {
		width = cellW
	}
	corner := newPoint((width-size.X)/2, (cellH-size.Y)/2)
	return p.mapBox(bounds, box{Min: corner, Max: corner.Add(size)})
}
