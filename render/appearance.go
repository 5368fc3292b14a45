package render

import (
	"cmp"
	"image/color"

	"agent-tty/screen"
)

// pixel is a colour as image.RGBA stores it, read as little-endian.
type pixel uint32

func toPixel(c screen.Color) pixel {
	r, g, b, _ := c.GetRGB()
	return pixel(r) | pixel(g)<<8 | pixel(b)<<16 | 0xff<<24
}

func (p pixel) toRGBA() color.RGBA { return color.RGBA{uint8(p), uint8(p >> 8), uint8(p >> 16), 0xff} }

func (p pixel) toColor() screen.Color { return screen.NewRGBColor(uint8(p), uint8(p>>8), uint8(p>>16)) }

// mixPixels interpolates from a to b by weight/256.
func mixPixels(a, b pixel, weight uint32) pixel {
	const lanes, half = 0x00ff00ff, 0x00800080
	x, y := uint32(a), uint32(b)
	even := (x&lanes*(256-weight) + y&lanes*weight + half) >> 8 & lanes
	odd := (x>>8&lanes*(256-weight) + y>>8&lanes*weight + half) &^ lanes
	return pixel(even | odd)
}

// colorTable is the profile's palette with a frame's overrides applied.
type colorTable struct {
	colors  *screen.Palette
	reverse bool

	fg, bg, cursor pixel
	indexed        [256]pixel
}

func (t *colorTable) updateColors(p *Profile, f *screen.Frame) {
	if t.fg != 0 && t.colors == f.Colors && t.reverse == f.Reverse {
		return
	}
	t.colors, t.reverse = f.Colors, f.Reverse
	fg, bg, cursor := p.Palette.Foreground, p.Palette.Background, p.Palette.Cursor
	if set := f.Colors; set != nil {
		fg, bg, cursor = cmp.Or(set.Foreground, fg), cmp.Or(set.Background, bg), cmp.Or(set.Cursor, cursor)
	}
	if f.Reverse {
		fg, bg = bg, fg
	}
	t.fg, t.bg, t.cursor = toPixel(fg), toPixel(bg), toPixel(cursor)
	for i := range t.indexed {
		t.indexed[i] = toPixel(p.Resolve(screen.NewIndexedColor(uint8(i)), f))
	}
}

func (t *colorTable) resolveColor(c screen.Color, fallback pixel) pixel {
	if c == screen.DefaultColor {
		return fallback
	}
	if n, ok := c.GetIndex(); ok {
		return t.indexed[n]
	}
	return toPixel(c)
}

// resolvedStyle is a style with its colours resolved to pixels.
type resolvedStyle struct {
	fg, bg, underlineColor pixel
	decorations            uint32 // a bit for each decoration
}

func (t *colorTable) resolveStyle(s *screen.Style) resolvedStyle {
	p := resolvedStyle{fg: t.resolveColor(s.Fg, t.fg), bg: t.resolveColor(s.Bg, t.bg)}
	if s.Attrs&screen.Inverse != 0 {
		p.fg, p.bg = p.bg, p.fg
	}
	if s.Attrs&screen.Dim != 0 {
		p.fg = mixPixels(p.bg, p.fg, 144)
	}
	if s.Attrs&screen.Invisible != 0 {
		return p
	}
	if s.Underline != screen.NoUnderline {
		p.underlineColor = t.resolveColor(s.UnderlineColor, p.fg)
		p.decorations = 1 << min(s.Underline, screen.DashedUnderline)
	}
	if s.Attrs&screen.Strikethrough != 0 {
		p.decorations |= 1 << strikethrough
	}
	if s.Attrs&screen.Overline != 0 {
		p.decorations |= 1 << overline
	}
	return p
}

// cellAppearance determines a cell's pixels.
type cellAppearance struct {
	resolvedStyle
	glyph, overflow    *glyph // overflow extends from the cell to the left
	overflowFg, cursor pixel
}

// forEachLayer calls draw for each glyph and decoration of the cell, bottom first.
func (a *cellAppearance) forEachLayer(glyphs *glyphCache, draw func(*glyph, pixel)) {
	drawDecorations := func(from, to decoration, color pixel) {
		for d := from; a.decorations != 0 && d <= to; d++ {
			if a.decorations>>d&1 != 0 {
				draw(glyphs.getDecoration(d), color)
			}
		}
	}
	drawDecorations(1, strikethrough-1, a.underlineColor)
	if a.glyph != nil {
		draw(a.glyph, a.fg)
	}
	if a.overflow != nil {
		draw(a.overflow, a.overflowFg)
	}
	drawDecorations(strikethrough, overline, a.fg)
	drawDecorations(underlineCursor, barCursor, a.cursor)
}

// addCursor draws the cursor on a cell, which is the first or second that it covers.
func (a *cellAppearance) addCursor(shape screen.CursorShape, isFirstCell bool, colors *colorTable) {
	color := colors.cursor
	if color == a.bg { // as on inverse text, where it would not show
		color = colors.bg
		if color == a.bg {
			color = colors.fg
		}
	}
	switch {
	case shape == screen.BlockCursor:
		a.fg, a.overflowFg, a.underlineColor, a.bg = a.bg, a.bg, a.bg, color
	case shape == screen.UnderlineCursor:
		a.decorations, a.cursor = a.decorations|1<<underlineCursor, color
	case isFirstCell:
		a.decorations, a.cursor = a.decorations|1<<barCursor, color
	}
}

// getCursorSpan returns the visual columns of a row that the cursor covers: none, one,
// or both of a wide character.
func (r *Renderer) getCursorSpan(layout *rowLayout, f *screen.Frame, row int) (from, to int) {
	cells := layout.cells
	if !r.options.ShowCursor || !f.Cursor.Visible || f.Cursor.Row != row || len(cells) == 0 {
		return 0, 0
	}
	col := min(max(f.Cursor.Col, 0), len(cells)-1)
	if layout.visualColumns != nil {
		col = layout.visualColumns[col]
	}
	switch {
	case cells[col].Width == 2:
		return col, col + 2
	case cells[col].Width == 0 && col > 0:
		return col - 1, col + 1
	}
	return col, col + 1
}

// computeAppearances fills out for the cells of a row of f, starting at the visual column from.
func (r *Renderer) computeAppearances(out []cellAppearance, glyphs *glyphCache, layout *rowLayout, f *screen.Frame, row, from int) {
	r.colors.updateColors(&r.options.Profile, f)
	cells, isShaped := layout.cells, layout.shapedGlyphs != nil
	var lastGlyph *glyph
	style := &cells[max(from-1, 0)].Style
	resolved := r.colors.resolveStyle(style)
	if from > 0 {
		lastGlyph = glyphs.getGlyph(layout, from-1)
	}
	for i := range out {
		cell, a := &cells[from+i], &out[i]
		a.overflow, a.overflowFg, a.cursor = nil, 0, 0
		if lastGlyph != nil && lastGlyph.overflow != nil {
			a.overflow, a.overflowFg = lastGlyph.overflow, resolved.fg
		}
		// The right half of a wide character takes the style of the left.
		if cell.Style != *style && (cell.Width != 0 || cells[max(from+i-1, 0)].Width != 2) {
			style = &cell.Style
			resolved = r.colors.resolveStyle(style)
		}
		lastGlyph = glyphs.lookupASCII(cell)
		if lastGlyph == nil || isShaped {
			lastGlyph = glyphs.getGlyph(layout, from+i)
		}
		a.resolvedStyle, a.glyph = resolved, lastGlyph
	}
	first, end := r.getCursorSpan(layout, f, row)
	for col := max(first, from); col < min(end, from+len(out)); col++ {
		out[col-from].addCursor(f.Cursor.Shape, col == first, &r.colors)
	}
}
