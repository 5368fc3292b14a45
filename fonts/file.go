package fonts

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
)

// maxFileSize is several times the size of the largest CJK font collection.
const maxFileSize = 256 << 20

// File is a user's font. It is safe for concurrent use.
type File struct {
	SHA256 [sha256.Size]byte // of the file's content
	font   *font.Font
}

// LoadFile reads a TrueType, OpenType or WOFF font, or the first font of a collection.
func LoadFile(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the font file: %w", err)
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("font %s is not a regular file of at most %d MiB", path, maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the font file: %w", err)
	}
	parsed, err := parseFile(data)
	if err != nil {
		return nil, fmt.Errorf("font file %s is damaged or has an unsupported format: %w", path, err)
	}
	return &File{SHA256: sha256.Sum256(data), font: parsed}, nil
}

func parseFile(data []byte) (parsed *font.Font, err error) {
	// The parser indexes some tables by offsets that it does not validate.
	defer func() {
		if cause := recover(); cause != nil {
			parsed, err = nil, fmt.Errorf("invalid table: %v", cause)
		}
	}()
	loaders, err := opentype.NewLoaders(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// NewFont ignores unreadable tables, which would turn a truncated file into blank text.
	for _, tag := range loaders[0].Tables() {
		if _, err := loaders[0].RawTable(tag); err != nil {
			return nil, fmt.Errorf("table %s: %w", tag, err)
		}
	}
	parsed, err = font.NewFont(loaders[0])
	if err != nil {
		return nil, err
	}
	face := font.NewFace(parsed)
	for characters := parsed.Cmap.Iter(); characters.Next(); {
		_, id := characters.Char()
		if outline, _ := face.GlyphDataOutline(id); len(outline.Segments) > 0 && face.HorizontalAdvance(id) > 0 {
			return parsed, nil
		}
	}
	return nil, errors.New("no character has an outline")
}

// newFace scales the font to the embedded font's size, or smaller if its digits would not fit a cell.
func (f *File) newFace() *ShapingFace {
	face := newShapingFace(f.font, mainFontSize, mainFontSize)
	if id, ok := face.face.NominalGlyph('0'); ok {
		if advance := face.getAdvance(id); advance > cellWidth {
			face.emWidth = mainFontSize * cellWidth / int64(advance)
			face.emHeight = face.emWidth
		}
	}
	return face
}
