package screen

import "unique"

// Color is the default colour, a palette index or a direct RGB value.
type Color uint32

// DefaultColor selects the profile's foreground or background.
const DefaultColor Color = 0

const (
	indexedColor Color = 1 << 24
	directColor  Color = 2 << 24
)

// NewIndexedColor returns entry n of the 256-colour palette.
func NewIndexedColor(n uint8) Color { return indexedColor | Color(n) }

// NewRGBColor returns a direct colour.
func NewRGBColor(r, g, b uint8) Color { return directColor | Color(r)<<16 | Color(g)<<8 | Color(b) }

// GetIndex returns the palette entry of an indexed colour.
func (c Color) GetIndex() (n uint8, ok bool) { return uint8(c), c&indexedColor != 0 }

// GetRGB returns the channels of a direct colour.
func (c Color) GetRGB() (r, g, b uint8, ok bool) {
	return uint8(c >> 16), uint8(c >> 8), uint8(c), c&directColor != 0
}

// Palette maps the default and indexed colours to direct colours.
type Palette struct {
	Foreground, Background, Cursor Color
	Indexed                        [256]Color
}

// Attrs is a set of on-or-off text attributes.
type Attrs uint16

// The attributes that SGR can set.
const (
	Bold Attrs = 1 << iota
	Dim
	Italic
	Blink
	Inverse
	Invisible
	Strikethrough
	Overline
)

// Underline is an underline style, numbered as in SGR 4:n.
type Underline uint8

// The underline styles.
const (
	NoUnderline Underline = iota
	SingleUnderline
	DoubleUnderline
	CurlyUnderline
	DottedUnderline
	DashedUnderline
)

// Style is how a cell is painted. The zero value is the default style.
type Style struct {
	Fg, Bg, UnderlineColor Color
	Attrs                  Attrs
	Underline              Underline
}

// Extra holds the rarely used cell data, which is interned to keep Cell small.
type Extra struct {
	Marks string // the code points that follow the cell's first
	Link  string // the OSC 8 target
}

// Cell is one position of a Frame. Equal cells render identically.
type Cell struct {
	Rune  rune  // 0 where nothing was written, and in the right half of a wide character
	Width uint8 // 1 or 2; 0 in the right half of a wide character
	Style Style
	Extra unique.Handle[Extra] // the zero handle when there is none
}

// GetExtra returns the cell's marks and link.
func (c Cell) GetExtra() Extra {
	if c.Extra == (unique.Handle[Extra]{}) {
		return Extra{}
	}
	return c.Extra.Value()
}

// GetText returns what the cell shows: a space if it is blank, and nothing for the
// right half of a wide character.
func (c Cell) GetText() string {
	switch {
	case c.Width == 0:
		return ""
	case c.Rune == 0:
		return " "
	}
	return string(c.Rune) + c.GetExtra().Marks
}

// Row is one immutable row of a Frame. Frames share their unchanged rows, so an equal pointer means equal content,
// even after a scroll.
type Row struct {
	Cells   []Cell // one for each column
	Wrapped bool   // the line continues on the next row
	Size    LineSize
	Images  []ImageSlice // in drawing order
}

// LineSize is a row's DEC line attribute. With any size but SingleSize, each cell is
// drawn two columns wide, so only the first half of the cells is visible.
type LineSize uint8

// The line sizes.
const (
	SingleSize         LineSize = iota // ESC # 5
	DoubleWidth                        // ESC # 6
	DoubleHeightTop                    // ESC # 3
	DoubleHeightBottom                 // ESC # 4
)

// CursorShape is the shape that the program selected with DECSCUSR.
type CursorShape uint8

// The cursor shapes.
const (
	BlockCursor CursorShape = iota
	UnderlineCursor
	BarCursor
)

// Cursor is the cursor's position and appearance.
type Cursor struct {
	Row, Col int
	Visible  bool
	Shape    CursorShape
}

// Frame is an immutable copy of the visible screen, safe to share between goroutines.
type Frame struct {
	Cols    int
	Rows    []*Row
	Cursor  Cursor
	Title   string
	Alt     bool     // the alternate screen is active
	Reverse bool     // the whole screen is in reverse video (DECSCNM)
	Colors  *Palette // colours that the program set, DefaultColor elsewhere; nil if none; a new pointer after each change
}
