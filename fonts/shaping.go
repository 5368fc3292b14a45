package fonts

import (
	"bytes"
	"embed"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/harfbuzz"
	"github.com/go-text/typesetting/language"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// shapingFiles holds the fonts that keep their layout tables, named by ISO 15924 script code.
//
//go:embed data/shaping
var shapingFiles embed.FS

const (
	shapingDirectory = "data/shaping/"

	cellWidth    = 8 * UnitsPerPixel
	mainFontSize = 14 * UnitsPerPixel
)

// ShapingFace is a font with layout tables, scaled for an 8x16 cell. It is not safe for concurrent use.
type ShapingFace struct {
	face              *font.Face
	shaper            *harfbuzz.Font
	emWidth, emHeight int64 // in outline units
	// IsMonospace is set if each letter is designed to fill one cell.
	IsMonospace bool
	// Style is the style that the outlines already have.
	Style Style
}

func newShapingFace(parsed *font.Font, emWidth, emHeight int64) *ShapingFace {
	return &ShapingFace{face: font.NewFace(parsed), emWidth: emWidth, emHeight: emHeight}
}

func (f *ShapingFace) scaleX(fontUnits int64) fixed.Int26_6 {
	return fixed.Int26_6(fontUnits * f.emWidth / int64(f.face.Upem()))
}

// scaleY also flips the axis: y points up in a font and down in an outline.
func (f *ShapingFace) scaleY(fontUnits int64) fixed.Int26_6 {
	return fixed.Int26_6(-fontUnits * f.emHeight / int64(f.face.Upem()))
}

func (f *ShapingFace) getAdvance(id font.GID) fixed.Int26_6 {
	return f.scaleX(int64(f.face.HorizontalAdvance(id)))
}

// LoadOutline returns a new copy of a glyph's outline, with its origin at x = 0 on the Baseline.
func (f *ShapingFace) LoadOutline(id uint32) sfnt.Segments {
	source, _ := f.face.GlyphDataOutline(font.GID(id))
	outline := make(sfnt.Segments, len(source.Segments))
	operations := [...]sfnt.SegmentOp{
		opentype.SegmentOpMoveTo: sfnt.SegmentOpMoveTo, opentype.SegmentOpLineTo: sfnt.SegmentOpLineTo,
		opentype.SegmentOpQuadTo: sfnt.SegmentOpQuadTo, opentype.SegmentOpCubeTo: sfnt.SegmentOpCubeTo,
	}
	for i, segment := range source.Segments {
		outline[i].Op = operations[segment.Op]
		for j, point := range segment.Args {
			// TrueType's implied on-curve points lie on half units.
			outline[i].Args[j] = fixed.Point26_6{X: f.scaleX(int64(2*point.X)) / 2, Y: Baseline + f.scaleY(int64(2*point.Y))/2}
		}
	}
	return outline
}

func (f *ShapingFace) findGlyph(r rune) (Glyph, bool) {
	id, ok := f.face.NominalGlyph(r)
	if !ok || id == 0 {
		return Glyph{}, false
	}
	outline := f.LoadOutline(uint32(id))
	// A bitmap glyph has no outline; the embedded fonts draw that character.
	return Glyph{Outline: outline, Advance: f.getAdvance(id), Kind: Custom}, len(outline) > 0
}

// ShapedGlyph is a glyph of a shaped word, with distances in outline units.
type ShapedGlyph struct {
	ID            uint32
	RuneIndex     int // of the first character of its cluster
	Offset        fixed.Point26_6
	Advance       fixed.Int26_6
	IsSubstituted bool // it is not the default glyph of that character
}

// ShapeWord returns the glyphs of text, which is in logical order, from left to right. They
// are valid until the next call. The face is nil if no font has all the characters.
// For language.Latin it applies the main font's ligatures.
func (f *Finder) ShapeWord(text []rune, script language.Script, isRightToLeft bool, style Style) (*ShapingFace, []ShapedGlyph) {
	properties := harfbuzz.SegmentProperties{Script: script, Direction: harfbuzz.LeftToRight}
	if isRightToLeft {
		properties.Direction = harfbuzz.RightToLeft
	}
	if face := f.getCustomFace(); face != nil {
		if f.shapeWithFace(face, text, properties) {
			return face, f.shapedGlyphs
		}
		if script == language.Latin {
			return nil, nil
		}
	}
	names := []string{string(binary.BigEndian.AppendUint32(nil, uint32(script)))}
	switch script {
	case language.Latin:
		names[0] += [...]string{"-regular", "-bold", "-italic", "-bolditalic"}[style]
	case language.Arabic:
		names = []string{"Arab-mono", "Arab"}
	}
	for _, name := range names {
		if face := f.getShapingFace(name, script, style); face != nil && f.shapeWithFace(face, text, properties) {
			return face, f.shapedGlyphs
		}
	}
	return nil, nil
}

func (f *Finder) shapeWithFace(face *ShapingFace, text []rune, properties harfbuzz.SegmentProperties) bool {
	if f.shapingBuffer == nil {
		f.shapingBuffer = harfbuzz.NewBuffer()
	}
	if face.shaper == nil {
		face.shaper = harfbuzz.NewFont(face.face)
	}
	buffer := f.shapingBuffer
	buffer.Clear()
	buffer.Props, buffer.Flags = properties, harfbuzz.RemoveDefaultIgnorables
	buffer.AddRunes(text, 0, len(text))
	buffer.Shape(face.shaper, nil)
	f.shapedGlyphs = f.shapedGlyphs[:0]
	for i, info := range buffer.Info {
		position := &buffer.Pos[i]
		defaultID, _ := face.face.NominalGlyph(text[info.Cluster])
		f.shapedGlyphs = append(f.shapedGlyphs, ShapedGlyph{
			ID: uint32(info.Glyph), RuneIndex: info.Cluster, IsSubstituted: info.Glyph != defaultID,
			Offset:  fixed.Point26_6{X: face.scaleX(int64(position.XOffset)), Y: face.scaleY(int64(position.YOffset))},
			Advance: face.scaleX(int64(position.XAdvance)),
		})
	}
	return len(f.shapedGlyphs) > 0 && !slices.ContainsFunc(f.shapedGlyphs, func(g ShapedGlyph) bool { return g.ID == 0 })
}

func (f *Finder) getCustomFace() *ShapingFace {
	if f.customFace == nil && f.CustomFont != nil {
		f.customFace = f.CustomFont.newFace()
	}
	return f.customFace
}

// getShapingFace returns nil if no embedded font has that name.
func (f *Finder) getShapingFace(name string, script language.Script, style Style) *ShapingFace {
	face, isCached := f.shapingFaces[name]
	if isCached {
		return face
	}
	if f.shapingFaces == nil {
		f.shapingFaces = map[string]*ShapingFace{}
	}
	if parsed, err := parseShapingFont(name + ".ttf"); err == nil {
		face = newShapingFace(parsed, mainFontSize, mainFontSize)
		if script == language.Latin {
			face.Style = style
		}
		if script == language.Latin || name == "Arab-mono" {
			spaceID, _ := face.face.NominalGlyph(' ')
			face.emWidth = cellWidth * int64(parsed.Upem()) / int64(face.face.HorizontalAdvance(spaceID))
			face.IsMonospace = true
		}
	}
	f.shapingFaces[name] = face
	return face
}

func parseShapingFont(fileName string) (*font.Font, error) {
	data, err := shapingFiles.ReadFile(shapingDirectory + fileName)
	if err != nil {
		return nil, err
	}
	face, err := font.ParseTTF(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return face.Font, nil
}

func verifyShapingFonts() error {
	return fs.WalkDir(shapingFiles, ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if _, err := parseShapingFont(entry.Name()); err != nil {
			return fmt.Errorf("embedded font %s is damaged; reinstall agent-tty: %w", entry.Name(), err)
		}
		return nil
	})
}
