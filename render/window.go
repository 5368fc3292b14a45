package render

import (
	"encoding/binary"
	"image"
	"image/draw"

	"github.com/fogleman/gg"

	"agent-tty/screen"
)

// The window's dimensions, in pixels at scale 1.
const (
	titleBarHeight  = 32
	titleMargin     = 80 // on each side, to clear the buttons
	buttonRadius    = 6
	maxShadowExtent = 32
)

// shadowOpacity is the alpha of the shadow at its darkest.
const shadowOpacity = 120

type windowButton struct {
	centerX int
	color   pixel
}

var windowButtons = [...]windowButton{{22, 0xff575fff}, {42, 0xff2ebcfe}, {62, 0xff40c828}}

// mixBackground interpolates from the profile's background to its foreground by weight/256.
func (r *Renderer) mixBackground(weight uint32) pixel {
	palette := &r.options.Profile.Palette
	return mixPixels(toPixel(palette.Background), toPixel(palette.Foreground), weight)
}

func (r *Renderer) getBarColor() pixel { return r.mixBackground(22) }

// getBackdrop returns 0, which is transparent, if no backdrop colour is set.
func (r *Renderer) getBackdrop() pixel {
	if r.options.Backdrop == screen.DefaultColor {
		return 0
	}
	return toPixel(r.options.Backdrop)
}

// rasterizeRoundedRect returns the coverage of area, with rounded corners, in a mask of the given size.
// Coverage has the 16 levels that text has, so that a PNG can keep its palette.
func rasterizeRoundedRect(size image.Point, area image.Rectangle, radius int) *image.Alpha {
	context := gg.NewContext(size.X, size.Y)
	x, y, width, height := float64(area.Min.X), float64(area.Min.Y), float64(area.Dx()), float64(area.Dy())
	context.DrawRoundedRectangle(x, y, width, height, float64(radius))
	context.SetRGB(1, 1, 1)
	context.Fill()
	mask := context.AsMask()
	for i, coverage := range mask.Pix {
		mask.Pix[i] = uint8(divideRounded(int(coverage), 17) * 17)
	}
	return mask
}

func rasterizeCircle(radius int) *image.Alpha {
	area := image.Rect(0, 0, 2*radius, 2*radius)
	return rasterizeRoundedRect(area.Max, area, radius)
}

func fillMask(dst *image.RGBA, corner image.Point, mask *image.Alpha, color pixel) {
	draw.DrawMask(dst, mask.Rect.Add(corner), image.NewUniform(color.toRGBA()), image.Point{}, mask, image.Point{}, draw.Over)
}

func fillRect(dst *image.RGBA, area image.Rectangle, color pixel) {
	draw.Draw(dst, area, image.NewUniform(color.toRGBA()), image.Point{}, draw.Src)
}

// windowMasks holds the shapes of the window frame, which are rasterized once per canvas.
type windowMasks struct {
	button *image.Alpha
	// corners is a circle, whose quadrants are the window's corners.
	corners *image.Alpha
	// shadow is that of a smaller window; its middle row and column are repeated. It is nil without a shadow.
	shadow *image.Alpha
}

// getShadowBlurRadius returns the radius of each of the three box blurs, which is also the shadow's
// vertical offset. Four times this radius fits in the margin.
func (c *Canvas) getShadowBlurRadius() int {
	if !c.renderer.options.Shadow {
		return 0
	}
	return min(c.window.Min.X, maxShadowExtent*c.renderer.scale) / 4
}

func (c *Canvas) getFrameMasks() *windowMasks {
	if c.frameMasks != nil {
		return c.frameMasks
	}
	c.frameMasks = &windowMasks{button: rasterizeCircle(buttonRadius * c.renderer.scale), corners: rasterizeCircle(c.radius)}
	if blurRadius := c.getShadowBlurRadius(); blurRadius > 0 {
		extent := 3 * blurRadius
		side := 2*(c.radius+extent) + 1
		area := image.Rect(0, 0, min(side, c.window.Dx()), min(side, c.window.Dy())).Add(image.Pt(extent, extent))
		c.frameMasks.shadow = rasterizeRoundedRect(area.Max.Add(area.Min), area, c.radius)
		blurMask(c.frameMasks.shadow, blurRadius)
	}
	return c.frameMasks
}

// blurMask approximates a Gaussian blur by three box blurs on each axis.
func blurMask(mask *image.Alpha, radius int) {
	width, height := mask.Rect.Dx(), mask.Rect.Dy()
	prefixSums := make([]uint32, max(width, height)+1)
	boxSize := uint32(2*radius + 1)
	blurLine := func(start, step, length int) {
		for range 3 {
			for i := range length {
				prefixSums[i+1] = prefixSums[i] + uint32(mask.Pix[start+i*step])
			}
			for i := range length {
				sum := prefixSums[min(i+radius+1, length)] - prefixSums[max(i-radius, 0)]
				mask.Pix[start+i*step] = uint8((sum + boxSize/2) / boxSize)
			}
		}
	}
	for y := range height {
		blurLine(y*mask.Stride, 1, width)
	}
	for x := range width {
		blurLine(x, mask.Stride, height)
	}
}

// mapToMask maps an offset in a span of the given length to a mask of maskLength whose middle is stretched.
func mapToMask(offset, length, maskLength int) int {
	return max(min(offset, maskLength/2), offset-length+maskLength)
}

// drawBackdrop draws the margin with the shadow, and cuts the rounded corners out of the window.
func (c *Canvas) drawBackdrop(dst *image.RGBA) {
	hasMargin := c.window.Min.X > 0
	if !hasMargin && c.radius == 0 || dst.Rect.In(c.window.Inset(c.radius)) {
		return
	}
	const opaqueBlack = pixel(0xff << 24)
	masks, backdrop, blurRadius := c.getFrameMasks(), c.renderer.getBackdrop(), c.getShadowBlurRadius()
	shadowArea := c.window.Inset(-3 * blurRadius).Add(image.Pt(0, blurRadius))
	for y := dst.Rect.Min.Y; y < dst.Rect.Max.Y; y++ {
		var shadowRow, cornerRow []uint8
		if shadow := masks.shadow; shadow != nil && y >= shadowArea.Min.Y && y < shadowArea.Max.Y {
			shadowRow = shadow.Pix[mapToMask(y-shadowArea.Min.Y, shadowArea.Dy(), shadow.Rect.Dy())*shadow.Stride:][:shadow.Stride]
		}
		isWindowRow := y >= c.window.Min.Y && y < c.window.Max.Y
		if isWindowRow && (y < c.window.Min.Y+c.radius || y >= c.window.Max.Y-c.radius) {
			cornerRow = masks.corners.Pix[mapToMask(y-c.window.Min.Y, c.window.Dy(), 2*c.radius)*2*c.radius:][:2*c.radius]
		}
		drawSpan := func(from, to int, isInCorner bool) {
			for x := max(from, dst.Rect.Min.X); x < min(to, dst.Rect.Max.X); x++ {
				color, target := backdrop, dst.Pix[dst.PixOffset(x, y):]
				if shadowRow != nil && x >= shadowArea.Min.X && x < shadowArea.Max.X {
					coverage := shadowRow[mapToMask(x-shadowArea.Min.X, shadowArea.Dx(), len(shadowRow))]
					color = mixPixels(color, opaqueBlack, uint32(coverage)*shadowOpacity/255)
				}
				if isInCorner {
					coverage := cornerRow[mapToMask(x-c.window.Min.X, c.window.Dx(), len(cornerRow))]
					color = mixPixels(color, pixel(binary.LittleEndian.Uint32(target)), uint32(coverage)*256/255)
				}
				binary.LittleEndian.PutUint32(target, uint32(color))
			}
		}
		switch {
		case hasMargin && isWindowRow:
			drawSpan(0, c.window.Min.X, false)
			drawSpan(c.window.Max.X, dst.Rect.Max.X, false)
		case hasMargin:
			drawSpan(0, dst.Rect.Max.X, false)
		}
		if cornerRow != nil {
			drawSpan(c.window.Min.X, c.window.Min.X+c.radius, true)
			drawSpan(c.window.Max.X-c.radius, c.window.Max.X, true)
		}
	}
}

// getTitle returns the title, truncated and centred in the title bar.
func (c *Canvas) getTitle() *textLine {
	if c.title == nil {
		r, cell := c.renderer, c.renderer.GetCellSize()
		style := screen.Style{Fg: r.mixBackground(200).toColor(), Bg: r.getBarColor().toColor()}
		columnCount := (c.titleBar.Dx() - 2*titleMargin*r.scale) / cell.X
		c.title = new(r.centerText(truncateText(r.options.Title, columnCount), style, c.titleBar))
	}
	return c.title
}

// getButtonArea returns an empty rectangle for a button that does not fit the title bar.
func (c *Canvas) getButtonArea(button windowButton) image.Rectangle {
	center := image.Pt(button.centerX*c.renderer.scale, c.titleBar.Dy()/2).Add(c.titleBar.Min)
	area := image.Rectangle{Min: center, Max: center}.Inset(-buttonRadius * c.renderer.scale)
	if !area.In(c.titleBar) {
		return image.Rectangle{}
	}
	return area
}

func (c *Canvas) drawTitleBar(dst *image.RGBA) {
	if !c.titleBar.Overlaps(dst.Rect) {
		return
	}
	fillRect(dst, c.titleBar, c.renderer.getBarColor())
	for _, button := range windowButtons {
		if area := c.getButtonArea(button); !area.Empty() {
			fillMask(dst, area.Min, c.getFrameMasks().button, button.color)
		}
	}
	c.renderer.drawText(dst, c.getTitle())
}
