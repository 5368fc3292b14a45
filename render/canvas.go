package render

import (
	"fmt"
	"image"

	"agent-tty/screen"
)

// maxCellArea limits the pixels of a cell, and with them the memory of the glyph and tile caches.
const maxCellArea = 256 * 512

// Canvas is the layout of a picture. From the outside in, it has a margin, a window with optional
// bars, padding, and the cells. All rectangles are in pixels.
type Canvas struct {
	Size     image.Point
	CellArea image.Rectangle
	// BarArea holds the caption bar and the key bar. It is empty if neither is reserved.
	BarArea image.Rectangle

	renderer                     *Renderer
	window                       image.Rectangle
	titleBar, captionBar, keyBar image.Rectangle
	radius                       int
	captionLineCount             int

	// These are built on first use.
	frameMasks    *windowMasks
	title         *textLine
	overlay       overlayLayout
	pointerImages map[bool]*image.RGBA // by Pointer.Pressed
}

// NewCanvas lays out the picture of a screen of cols by rows cells.
func (r *Renderer) NewCanvas(cols, rows int) (*Canvas, error) {
	o, cell := &r.options, r.GetCellSize()
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if cols < 1 || rows < 1 {
		return nil, fmt.Errorf("a screen of %dx%d cells has nothing to draw", cols, rows)
	}
	if cell.X*cell.Y > maxCellArea {
		return nil, fmt.Errorf("%w: a cell of %dx%d pixels exceeds the limit of %d pixels; lower --font-size or --scale",
			ErrTooLarge, cell.X, cell.Y, maxCellArea)
	}
	padding, margin := o.getPadding()*r.scale, o.getMargin()*r.scale
	c, extra := &Canvas{renderer: r}, o.ExtraPadding.Mul(r.scale)
	windowWidth, bottom := cols*cell.X+2*padding+extra.X, margin
	appendStrip := func(height int) image.Rectangle {
		bottom += height
		return image.Rect(margin, bottom-height, margin+windowWidth, bottom)
	}
	if o.Window {
		c.titleBar = appendStrip(max(titleBarHeight*r.scale, cell.Y))
	}
	c.CellArea = appendStrip(rows*cell.Y + 2*padding + extra.Y).Inset(padding)
	c.CellArea.Max = c.CellArea.Max.Sub(extra)
	c.CellArea = c.CellArea.Add(extra.Div(2))
	for _, caption := range o.Captions {
		c.captionLineCount = max(c.captionLineCount, len(wrapCaption(caption, c.getBarColumnCount(), maxCaptionLineCount)))
	}
	if c.captionLineCount > 0 {
		c.captionBar = appendStrip(c.captionLineCount*cell.Y + 2*barPadding*r.scale)
	}
	if o.ShowKeys {
		c.keyBar = appendStrip(cell.Y + 2*barPadding*r.scale)
	}
	c.BarArea = c.captionBar.Union(c.keyBar)
	c.window = image.Rect(margin, margin, margin+windowWidth, bottom)
	c.radius = min(o.getRadius()*r.scale, c.window.Dx()/2, c.window.Dy()/2)
	c.Size = c.window.Max.Add(c.window.Min)
	if max(cols, rows, c.Size.X, c.Size.Y) > MaxSide {
		return nil, fmt.Errorf("%w: %dx%d cells at scale %d make %dx%d pixels, past the limit of %d a side",
			ErrTooLarge, cols, rows, r.scale, c.Size.X, c.Size.Y, MaxSide)
	}
	return c, nil
}

// PrepareStill returns the frame that WritePNG and WriteSVG draw for f, which differs from
// f only with Options.Crop, and its canvas.
func (r *Renderer) PrepareStill(f *screen.Frame) (*screen.Frame, *Canvas, error) {
	if r.options.Crop {
		f = CropFrame(f, FindContentBounds(f, r.options.ShowCursor))
	}
	canvas, err := r.NewCanvas(f.Cols, len(f.Rows))
	return f, canvas, err
}

// GetSpanArea returns the pixels of the columns [from, to) of a row.
func (c *Canvas) GetSpanArea(row, from, to int) image.Rectangle {
	cell := c.renderer.GetCellSize()
	return image.Rect(from*cell.X, row*cell.Y, to*cell.X, (row+1)*cell.Y).Add(c.CellArea.Min)
}

// HasClippedCells reports whether the window's rounded corners can cover part of a cell.
func (c *Canvas) HasClippedCells() bool { return c.CellArea.Min.X-c.window.Min.X < c.radius }

// Draw sets every pixel of dst, whose bounds select a part of the picture. A frame that
// is smaller than the canvas is drawn at the top left of CellArea. Alpha is premultiplied.
func (c *Canvas) Draw(dst *image.RGBA, f *screen.Frame, overlay Overlay) {
	r, cell := c.renderer, c.renderer.GetCellSize()
	frameArea := image.Rect(0, 0, f.Cols*cell.X, len(f.Rows)*cell.Y).Add(c.CellArea.Min)
	if !dst.Rect.In(frameArea) {
		fillRect(dst, dst.Rect, r.mixBackground(0))
		c.drawTitleBar(dst)
		c.drawBars(dst, overlay)
	}
	if visible := dst.Rect.Intersect(frameArea).Sub(frameArea.Min); !visible.Empty() {
		for row := visible.Min.Y / cell.Y; row*cell.Y < visible.Max.Y; row++ {
			r.drawRow(dst, c.GetSpanArea(row, 0, f.Cols), f, row)
		}
	}
	c.drawPointer(dst, overlay.Pointer)
	c.drawBackdrop(dst)
}
