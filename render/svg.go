package render

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"image"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/image/font/sfnt"

	"agent-tty/screen"
)

// WriteSVG writes the frame's picture as SVG. Visible text is outlines, so it needs no
// font and matches the PNG. A layer of transparent text makes it selectable and searchable.
func (r *Renderer) WriteSVG(w io.Writer, f *screen.Frame) error {
	f, canvas, err := r.PrepareStill(f)
	if err != nil {
		return err
	}
	s := &svgWriter{
		Writer: bufio.NewWriterSize(w, 32<<10), renderer: r,
		cellSize: r.metrics.size, glyphs: r.newGlyphCache(0), shapeIDs: map[*shape]int{}, imageIDs: map[imageKey]int{},
	}
	s.writeFormatted(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d">`+"\n",
		canvas.Size.X, canvas.Size.Y, canvas.Size.X/r.scale, canvas.Size.Y/r.scale)
	s.openWindow(canvas)
	s.writeFrame(f, canvas.CellArea.Min.Div(r.scale))
	s.writeText("</g>\n<defs>\n")
	s.writeFormatted(`<clipPath id="cell"><rect width="%d" height="%d"/></clipPath>`+"\n",
		s.cellSize.X*px/svgUnit, s.cellSize.Y*px/svgUnit)
	for id, shape := range s.shapes {
		s.writeDefinition(id, shape)
	}
	s.writeText("</defs>\n</svg>\n")
	return s.Flush()
}

// formatArea returns the position and size attributes of an area that is given in pixels at the renderer's scale.
func (s *svgWriter) formatArea(area image.Rectangle) string {
	scale := s.renderer.scale
	return fmt.Sprintf(`x="%d" y="%d" width="%d" height="%d"`, area.Min.X/scale, area.Min.Y/scale, area.Dx()/scale, area.Dy()/scale)
}

// openWindow writes the backdrop, the shadow and the window frame, and leaves the window's group open.
func (s *svgWriter) openWindow(c *Canvas) {
	r := s.renderer
	fillArea := func(area image.Rectangle, color pixel, attributes string) {
		if !area.Empty() {
			s.writeFormatted(`<rect %s fill="%s"%s/>`+"\n", s.formatArea(area), color.formatHex(), attributes)
		}
	}
	if backdrop := r.getBackdrop(); backdrop != 0 {
		fillArea(image.Rectangle{Max: c.Size}, backdrop, "")
	}
	cornerAttribute := fmt.Sprintf(` rx="%d"`, c.radius/r.scale)
	if blurRadius := c.getShadowBlurRadius(); blurRadius > 0 {
		// Three box blurs of radius n have a variance of n(n+1).
		s.writeFormatted(`<filter id="shadow" filterUnits="userSpaceOnUse" %s><feGaussianBlur stdDeviation="%.2f"/></filter>`+"\n",
			s.formatArea(image.Rectangle{Max: c.Size}), math.Sqrt(float64(blurRadius*(blurRadius+1)))/float64(r.scale))
		attributes := fmt.Sprintf(`%s fill-opacity="%.2f" filter="url(#shadow)"`, cornerAttribute, shadowOpacity/256.0)
		fillArea(c.window.Add(image.Pt(0, blurRadius)), 0, attributes)
	}
	s.writeFormatted(`<clipPath id="window"><rect %s%s/></clipPath><g clip-path="url(#window)">`+"\n", s.formatArea(c.window),
		cornerAttribute)
	fillArea(c.window, r.mixBackground(0), "")
	fillArea(c.BarArea, r.getBarColor(), "")
	if c.titleBar.Empty() {
		return
	}
	fillArea(c.titleBar, r.getBarColor(), "")
	for _, button := range windowButtons {
		fillArea(c.getButtonArea(button), button.color, fmt.Sprintf(` rx="%d"`, buttonRadius))
	}
	if title := c.getTitle(); title.frame.Cols > 0 {
		s.writeFrame(title.frame, title.area.Min.Div(r.scale))
	}
}

// svgWriter leaves write errors to Flush, which reports the first.
type svgWriter struct {
	*bufio.Writer
	renderer *Renderer
	cellSize image.Point // in user units, which are pixels at scale 1
	glyphs   *glyphCache // unhinted
	shapes   []*shape
	shapeIDs map[*shape]int
	imageIDs map[imageKey]int
}

func (p pixel) formatHex() string { return FormatHex(p.toColor()) }

func (s *svgWriter) writeFormatted(format string, args ...any) {
	_, _ = fmt.Fprintf(s, format, args...)
}

// writeInt writes text and then a number, far faster than printf.
func (s *svgWriter) writeInt(text string, n int) {
	_, _ = s.Write(strconv.AppendInt(append(s.AvailableBuffer(), text...), int64(n), 10))
}

func (s *svgWriter) writeText(text string) { _, _ = s.WriteString(text) }

func (s *svgWriter) writeRect(x, y, width, height int, color pixel) {
	s.writeInt(`<rect x="`, x)
	s.writeInt(`" y="`, y)
	s.writeInt(`" width="`, width)
	s.writeInt(`" height="`, height)
	s.writeText(`" fill="` + color.formatHex() + `"/>`)
}

func (s *svgWriter) writeFrame(f *screen.Frame, origin image.Point) {
	r, appearances := s.renderer, make([]cellAppearance, f.Cols)
	writeRows := func(write func(row *screen.Row, top int)) {
		for y, row := range f.Rows {
			if row.Size == screen.SingleSize {
				write(row, y*s.cellSize.Y)
				continue
			}
			s.openEnlargedRow(row, y*s.cellSize.Y)
			write(row, y*s.cellSize.Y)
			s.writeText("</svg>")
		}
	}
	writeAppearances := func(write func(appearances []cellAppearance, top int)) {
		writeRows(func(row *screen.Row, top int) {
			layout := s.glyphs.layoutRow(row, f.Alt)
			r.computeAppearances(appearances, s.glyphs, &layout, f, top/s.cellSize.Y, 0)
			write(appearances, top)
		})
	}
	r.colors.updateColors(&r.options.Profile, f)
	s.writeFormatted(`<g transform="translate(%d %d)">`+"\n"+`<g shape-rendering="crispEdges">`, origin.X, origin.Y)
	if r.colors.bg != r.mixBackground(0) {
		s.writeRect(0, 0, f.Cols*s.cellSize.X, len(f.Rows)*s.cellSize.Y, r.colors.bg)
	}
	writeAppearances(s.writeBackgrounds)
	s.writeText("</g>\n")
	s.writeImages(f, true)
	s.writeFormatted(`<g font-family="monospace" font-size="%.1f" fill-opacity="0">`+"\n", float64(s.cellSize.X)/0.6)
	writeRows(func(row *screen.Row, top int) { s.writeSelectableText(row.Cells, top) })
	s.writeText("</g>\n" + `<g pointer-events="none">` + "\n")
	writeAppearances(s.writeGlyphs)
	s.writeImages(f, false)
	s.writeText("</g>\n</g>\n")
}

// openEnlargedRow opens a viewport that stretches the visible part of a double-size row over the whole row.
func (s *svgWriter) openEnlargedRow(row *screen.Row, top int) {
	width, height := len(row.Cells)*s.cellSize.X, s.cellSize.Y
	viewTop, viewHeight := float64(top), float64(height)
	if row.Size != screen.DoubleWidth {
		viewHeight /= 2
	}
	if row.Size == screen.DoubleHeightBottom {
		viewTop += viewHeight
	}
	s.writeFormatted(`<svg y="%d" width="%d" height="%d" viewBox="0 %g %g %g" preserveAspectRatio="none">`,
		top, width, height, viewTop, float64(width)/2, viewHeight)
}

func (s *svgWriter) writeBackgrounds(appearances []cellAppearance, top int) {
	for from, to := 0, 0; from < len(appearances); from = to {
		for to < len(appearances) && appearances[to].bg == appearances[from].bg {
			to++
		}
		if appearances[from].bg != s.renderer.colors.bg {
			s.writeRect(from*s.cellSize.X, top, (to-from)*s.cellSize.X, s.cellSize.Y, appearances[from].bg)
		}
	}
}

// writeSelectableText writes a row in runs that are each positioned at their columns. A character
// outside ASCII is a run of its own, as the viewer's font may give it any width.
func (s *svgWriter) writeSelectableText(cells []screen.Cell, top int) {
	isInvisible := func(c *screen.Cell) bool {
		return c.Style.Attrs&screen.Invisible != 0 || c.Rune == screen.PlaceholderRune
	}
	isASCII := func(c *screen.Cell) bool { return isInvisible(c) || c.Width == 1 && len(c.GetText()) == 1 }
	for len(cells) > 0 && cells[len(cells)-1].GetText() == " " {
		cells = cells[:len(cells)-1]
	}
	s.writeInt(`<text xml:space="preserve" y="`, top+s.renderer.metrics.baseline-1)
	s.writeText(`">`)
	for from, to := 0, 0; from < len(cells); from = to {
		var run strings.Builder
		for to < len(cells) && (to == from || cells[to].Width == 0 || isASCII(&cells[from]) && isASCII(&cells[to])) {
			if isInvisible(&cells[to]) {
				run.WriteByte(' ')
			} else {
				run.WriteString(cells[to].GetText())
			}
			to++
		}
		s.writeInt(`<tspan x="`, from*s.cellSize.X)
		s.writeInt(`" textLength="`, (to-from)*s.cellSize.X)
		s.writeText(`">`)
		_ = xml.EscapeText(s, []byte(run.String()))
		s.writeText("</tspan>")
	}
	s.writeText("</text>\n")
}

// writeGlyphs writes a row's glyphs and lines, in groups of one colour.
func (s *svgWriter) writeGlyphs(appearances []cellAppearance, top int) {
	var groupColor, previousFg pixel
	for col := range appearances {
		appearances[col].forEachLayer(s.glyphs, func(g *glyph, color pixel) {
			// A glyph is drawn whole from its first cell. Only the cursor gives its second part another colour.
			if g.isOverflow && color == previousFg {
				return
			}
			if color != groupColor {
				if groupColor != 0 {
					s.writeText("</g>")
				}
				s.writeInt(`<g transform="translate(0 `, top)
				s.writeText(`)" fill="` + color.formatHex() + `">`)
				groupColor = color
			}
			id, known := s.shapeIDs[g.shape]
			if !known {
				id = len(s.shapes)
				s.shapeIDs[g.shape], s.shapes = id, append(s.shapes, g.shape)
			}
			if g.isOverflow {
				s.writeFormatted(`<svg x="%d" width="%d" height="%d"><use href="#g%d" x="%d"/></svg>`,
					col*s.cellSize.X, s.cellSize.X, s.cellSize.Y, id, -s.cellSize.X)
				return
			}
			s.writeInt(`<use href="#g`, id)
			s.writeInt(`" x="`, col*s.cellSize.X)
			s.writeText(`"/>`)
		})
		previousFg = appearances[col].fg
	}
	if groupColor != 0 {
		s.writeText("</g>\n")
	}
}

// svgUnit is the step of path data, which is written in 64ths of a pixel.
const svgUnit = px / 64

func (s *svgWriter) writeDefinition(id int, shape *shape) {
	s.writeInt(`<g transform="scale(.015625)" id="g`, id)
	if shape.isClipped {
		s.writeText(`" clip-path="url(#cell)`)
	}
	s.writeText(`">`)
	for _, l := range shape.layers {
		s.openPath(s.renderer.metrics.mapOutline(path(l.Outline), shape.kind))
		s.writeText(` fill="` + FormatHex(screen.NewRGBColor(l.Color.R, l.Color.G, l.Color.B)) + `"`)
		if l.Color.A != 0xff {
			s.writeFormatted(` fill-opacity="%.2f"`, float64(l.Color.A)/255)
		}
		s.writeText("/>")
	}
	if shape.outline != nil {
		s.openPath(s.renderer.metrics.mapOutline(shape.outline, shape.kind))
		if shape.transparency != 0 {
			s.writeFormatted(` fill-opacity=".%d"`, 100-25*shape.transparency)
		}
		if shape.kind != textShape && shape.outline.isRectilinear() {
			s.writeText(` shape-rendering="crispEdges"`) // or seams show at some zooms
		}
		s.writeText("/>")
	}
	s.writeText("</g>\n")
}

// openPath opens a path element.
func (s *svgWriter) openPath(p path) {
	s.writeText(`<path d="`)
	for i := range p {
		separator := [...]string{
			sfnt.SegmentOpMoveTo: "M", sfnt.SegmentOpLineTo: "L", sfnt.SegmentOpQuadTo: "Q", sfnt.SegmentOpCubeTo: "C",
		}[p[i].Op]
		for _, a := range getSegmentPoints(&p[i]) {
			s.writeInt(separator, int(a.X+svgUnit/2)/svgUnit)
			s.writeInt(" ", int(a.Y+svgUnit/2)/svgUnit)
			separator = " "
		}
	}
	s.writeText(`"`)
}

func (p path) isRectilinear() bool {
	for i, s := range p {
		if s.Op == sfnt.SegmentOpMoveTo {
			continue
		}
		if s.Op != sfnt.SegmentOpLineTo || s.Args[0].X != p[i-1].Args[0].X && s.Args[0].Y != p[i-1].Args[0].Y {
			return false
		}
	}
	return true
}
