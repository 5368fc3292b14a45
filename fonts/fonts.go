// Package fonts holds the embedded fonts and finds the outline of a character
// or the glyphs of a word in them.
// A font is parsed, without copying, when a look-up first reaches it.
package fonts

import (
	"fmt"
	"slices"
	"sync"

	"github.com/go-text/typesetting/harfbuzz"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Outlines are laid out for a cell of 8x16 pixels, from its top left corner.
const (
	UnitsPerPixel = 512                // outline units in a pixel at scale 1
	Baseline      = 13 * UnitsPerPixel // y of the text baseline
)

// Style picks a face of the main font.
type Style uint8

// The styles combine; the zero value is regular.
const (
	Bold Style = 1 << iota
	Italic
)

// Kind says what sort of font a glyph came from, and so how it may be fitted to a cell.
type Kind uint8

// The kinds of font. Only Main has styles of its own.
const (
	Main      Kind = iota // JetBrains Mono
	Icon                  // Nerd Font symbols, of arbitrary size and position
	Monospace             // made for one cell or two
	Proportional
	Custom // the font file that the user gave
)

// Glyph is the outline of one character. The caller may change it.
type Glyph struct {
	Outline sfnt.Segments
	Advance fixed.Int26_6
	Kind    Kind
}

type face struct {
	name           string
	data           *[]byte
	kind           Kind
	size           fixed.Int26_6 // of the em
	baselineOffset fixed.Int26_6 // of the font's baseline below Baseline

	once sync.Once
	font *sfnt.Font
	err  error
}

func (f *face) parseFont() (*sfnt.Font, error) {
	f.once.Do(func() { f.font, f.err = sfnt.Parse(*f.data) })
	return f.font, f.err
}

func (f *face) loadGlyph(buf *sfnt.Buffer, index sfnt.GlyphIndex) (Glyph, error) {
	parsed, err := f.parseFont()
	if err != nil {
		return Glyph{}, err
	}
	advance, err := parsed.GlyphAdvance(buf, index, f.size, font.HintingNone)
	if err != nil {
		return Glyph{}, err
	}
	outline, err := parsed.LoadGlyph(buf, index, f.size, nil)
	outline = slices.Clone(outline)
	for i := range outline {
		for j := range outline[i].Args {
			outline[i].Args[j].Y += Baseline + f.baselineOffset
		}
	}
	return Glyph{outline, advance, f.kind}, err
}

func (f *face) findGlyph(buf *sfnt.Buffer, r rune) (Glyph, bool) {
	parsed, err := f.parseFont()
	if err != nil {
		return Glyph{}, false
	}
	index, err := parsed.GlyphIndex(buf, r)
	if err != nil || index == 0 {
		return Glyph{}, false
	}
	g, err := f.loadGlyph(buf, index)
	return g, err == nil
}

// Finder looks glyphs up. The zero value is usable. It is not safe for concurrent use.
type Finder struct {
	// Scale, if 1 or 2, asks for the main font as fitted to that scale's pixel rows.
	Scale int
	// CustomFont, if not nil, takes precedence over the embedded fonts.
	CustomFont *File

	buf           sfnt.Buffer
	customFace    *ShapingFace
	shapingFaces  map[string]*ShapingFace
	shapingBuffer *harfbuzz.Buffer
	shapedGlyphs  []ShapedGlyph
}

// FindGlyph returns r's outline from the first font that has it.
func (f *Finder) FindGlyph(r rune, style Style) (Glyph, bool) {
	if face := f.getCustomFace(); face != nil {
		if g, ok := face.findGlyph(r); ok {
			return g, true
		}
	}
	family := &mainFaces[0]
	if f.Scale < len(mainFaces) {
		family = &mainFaces[f.Scale]
	}
	g, ok := family[style].findGlyph(&f.buf, r)
	for i := 0; !ok && i < len(fallbackFaces); i++ {
		g, ok = fallbackFaces[i].findGlyph(&f.buf, r)
	}
	return g, ok
}

func listFaces() []*face {
	faces := []*face{&emojiFace}
	for i := range mainFaces {
		for j := range mainFaces[i] {
			faces = append(faces, &mainFaces[i][j])
		}
	}
	for i := range fallbackFaces {
		faces = append(faces, &fallbackFaces[i])
	}
	return faces
}

// Verify parses every embedded font and loads its last glyph.
func Verify() error {
	var buf sfnt.Buffer
	for _, f := range listFaces() {
		parsed, err := f.parseFont()
		if err == nil {
			_, err = f.loadGlyph(&buf, sfnt.GlyphIndex(parsed.NumGlyphs()-1))
		}
		if err != nil {
			return fmt.Errorf("embedded font %s is damaged; reinstall agent-tty: %w", f.name, err)
		}
	}
	return verifyShapingFonts()
}
