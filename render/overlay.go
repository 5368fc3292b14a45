package render

import (
	"image"
	"image/draw"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/displaywidth"
	"github.com/fogleman/gg"

	"agent-tty/screen"
)

// Overlay is what a video frame shows besides the screen.
type Overlay struct {
	Keys    []string // labels, oldest first; drawn only with Options.ShowKeys
	Caption string   // one of Options.Captions, or empty
	Pointer Pointer
}

// Pointer is the mouse pointer, whose tip is at the centre of a cell.
type Pointer struct {
	Visible, Pressed bool
	Row, Col         int
}

// Equal reports whether two overlays have the same content.
func (o Overlay) Equal(other Overlay) bool {
	return o.Pointer == other.Pointer && o.HasSameBars(other)
}

// HasSameBars reports whether two overlays have the same keys and caption.
func (o Overlay) HasSameBars(other Overlay) bool {
	return o.Caption == other.Caption && slices.Equal(o.Keys, other.Keys)
}

// The dimensions of the overlays, in pixels at scale 1.
const (
	barPadding      = 8 // between a bar's edge and its text
	keyCapPaddingX  = 6
	keyCapPaddingY  = 3
	keyCapGap       = 6
	keyCapRadius    = 5
	pointerExtent   = 20 // from the tip to each edge of the pointer's image
	clickRingRadius = 10
)

const (
	maxCaptionLineCount = 4

	keyCapColor, keyLabelColor pixel = 0xffafe2f9, 0xff2e1e1e
)

// overlayLayout is the laid-out content of the bars.
type overlayLayout struct {
	source  Overlay
	lines   []textLine
	keyCaps []keyCap
}

type keyCap struct {
	corner image.Point
	mask   *image.Alpha
}

func (c *Canvas) getBarColumnCount() int {
	r := c.renderer
	windowWidth := c.CellArea.Dx() + 2*r.options.getPadding()*r.scale
	return max((windowWidth-2*barPadding*r.scale)/r.GetCellSize().X, 1)
}

// wrapCaption breaks a caption into at most lineLimit lines. The last has an ellipsis if text is left out.
func wrapCaption(caption string, columnCount, lineLimit int) []string {
	var lines []string
	for paragraph := range strings.Lines(strings.TrimSpace(caption)) {
		paragraph = truncateText(strings.TrimSpace(paragraph), (lineLimit+1)*columnCount)
		lines = append(lines, strings.Split(ansi.Wrap(paragraph, columnCount, ""), "\n")...)
	}
	if len(lines) > lineLimit {
		lines = append(lines[:lineLimit-1], strings.Join(lines[lineLimit-1:], " ")+" …")
	}
	for i, line := range lines {
		lines[i] = truncateText(line, columnCount)
	}
	return lines
}

func (c *Canvas) layoutBars(overlay Overlay) overlayLayout {
	r, cell := c.renderer, c.renderer.GetCellSize()
	layout := overlayLayout{source: Overlay{Keys: slices.Clone(overlay.Keys), Caption: overlay.Caption}}
	if c.captionLineCount > 0 {
		lines := wrapCaption(overlay.Caption, c.getBarColumnCount(), c.captionLineCount)
		top := c.captionBar.Min.Y + (c.captionBar.Dy()-len(lines)*cell.Y)/2
		for i, text := range lines {
			box := image.Rect(c.captionBar.Min.X, top+i*cell.Y, c.captionBar.Max.X, top+(i+1)*cell.Y)
			layout.lines = append(layout.lines, r.centerText(text, screen.Style{Bg: r.getBarColor().toColor()}, box))
		}
	}
	if c.keyBar.Empty() {
		return layout
	}
	style := screen.Style{Fg: keyLabelColor.toColor(), Bg: keyCapColor.toColor(), Attrs: screen.Bold}
	free := c.keyBar.Inset((barPadding - keyCapPaddingY) * r.scale)
	for _, label := range slices.Backward(overlay.Keys) {
		if label == " " {
			label = "Space"
		}
		label = truncateText(label, c.getBarColumnCount()-2)
		box := free
		box.Min.X = box.Max.X - displaywidth.String(label)*cell.X - 2*keyCapPaddingX*r.scale
		if box.Min.X < free.Min.X {
			break
		}
		mask := rasterizeRoundedRect(box.Size(), box.Sub(box.Min), keyCapRadius*r.scale)
		layout.keyCaps = append(layout.keyCaps, keyCap{box.Min, mask})
		layout.lines = append(layout.lines, r.centerText(label, style, box))
		free.Max.X = box.Min.X - keyCapGap*r.scale
	}
	return layout
}

func (c *Canvas) drawBars(dst *image.RGBA, overlay Overlay) {
	if !c.BarArea.Overlaps(dst.Rect) {
		return
	}
	if !overlay.HasSameBars(c.overlay.source) {
		c.overlay = c.layoutBars(overlay)
	}
	fillRect(dst, c.BarArea, c.renderer.getBarColor())
	for _, key := range c.overlay.keyCaps {
		fillMask(dst, key.corner, key.mask, keyCapColor)
	}
	for i := range c.overlay.lines {
		c.renderer.drawText(dst, &c.overlay.lines[i])
	}
}

// GetPointerArea returns the pixels that a pointer can cover, which are none if it is not visible.
func (c *Canvas) GetPointerArea(pointer Pointer) image.Rectangle {
	if !pointer.Visible {
		return image.Rectangle{}
	}
	cell := c.GetSpanArea(pointer.Row, pointer.Col, pointer.Col+1)
	tip := cell.Min.Add(cell.Max).Div(2)
	return image.Rectangle{Min: tip, Max: tip}.Inset(-pointerExtent * c.renderer.scale)
}

func (c *Canvas) drawPointer(dst *image.RGBA, pointer Pointer) {
	area := c.GetPointerArea(pointer)
	if !area.Overlaps(dst.Rect) {
		return
	}
	if c.pointerImages == nil {
		c.pointerImages = map[bool]*image.RGBA{
			false: rasterizePointer(c.renderer.scale, false), true: rasterizePointer(c.renderer.scale, true),
		}
	}
	draw.Draw(dst, area, c.pointerImages[pointer.Pressed], image.Point{}, draw.Over)
}

// rasterizePointer draws an arrow with its tip at the centre of the image, over a disc if isPressed is set.
func rasterizePointer(scale int, isPressed bool) *image.RGBA {
	result := image.NewRGBA(image.Rect(0, 0, 2*pointerExtent*scale, 2*pointerExtent*scale))
	context := gg.NewContextForRGBA(result)
	context.Scale(float64(scale), float64(scale))
	context.Translate(pointerExtent, pointerExtent)
	if isPressed {
		context.DrawCircle(0, 0, clickRingRadius)
		context.SetRGBA255(0xf9, 0xe2, 0xaf, 0x90)
		context.Fill()
	}
	for _, corner := range [...]gg.Point{{}, {Y: 15}, {X: 3.5, Y: 12}, {X: 6, Y: 17.5}, {X: 8.5, Y: 16.5}, {X: 6, Y: 11},
		{X: 11, Y: 11}} {
		context.LineTo(corner.X, corner.Y)
	}
	context.ClosePath()
	context.SetRGB(0, 0, 0)
	context.SetLineWidth(2 * float64(scale))
	context.StrokePreserve()
	context.SetRGB(1, 1, 1)
	context.Fill()
	return result
}
