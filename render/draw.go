package render

import (
	"image"
	"slices"

	"agent-tty/screen"
)

// batchSize is the number of cells that are looked up before their pixels are copied.
const batchSize = 16

// cellPainter draws cells at one horizontal and vertical scale.
type cellPainter struct {
	cellSize    image.Point
	glyphs      *glyphCache
	tiles       tileCache
	appearances [batchSize]cellAppearance
	batchTiles  [batchSize]CellTile
}

func (r *Renderer) getPainter(scale image.Point) *cellPainter {
	p := r.painters[scale]
	if p == nil {
		p = &cellPainter{
			cellSize: image.Pt(r.metrics.size.X*scale.X, r.metrics.size.Y*scale.Y),
			glyphs:   r.newGlyphCache(r.metrics.textHeight * scale.Y),
		}
		p.tiles.raster = rasterizer{metrics: &r.metrics, scale: scale, size: p.cellSize}
		r.painters[scale] = p
	}
	return p
}

// ReserveVideoCache enlarges the tile cache, for a renderer that will draw many frames.
func (r *Renderer) ReserveVideoCache() { r.painter.tiles.reserveTiles(videoTileCount) }

// IsCellLocal reports whether each cell's pixels in row depend only on that cell, its two
// neighbours, the cursor if it is on one of the three, row.Images, and the frame's Reverse and Colors.
func (r *Renderer) IsCellLocal(row *screen.Row) bool {
	return row.Size == screen.SingleSize && !r.options.Ligatures && !needsShaping(row.Cells)
}

// paintBatch returns the tiles of at most batchSize of the columns [from, to), and sets p.appearances to theirs.
func (r *Renderer) paintBatch(p *cellPainter, layout *rowLayout, f *screen.Frame, row, from, to int) []CellTile {
	count := min(batchSize, to-from)
	p.tiles.reserveTiles(stillTileCount)
	r.computeAppearances(p.appearances[:count], p.glyphs, layout, f, row, from)
	p.tiles.getTiles(p.batchTiles[:count], p.appearances[:count], p.glyphs)
	return p.batchTiles[:count]
}

// VisitCellTiles passes the tiles of the columns [from, to) of a row to visit, in batches that start at col and are valid
// during the call. It visits nothing and returns false if the row has images or enlarged text, which Canvas.Draw must draw.
func (r *Renderer) VisitCellTiles(f *screen.Frame, row, from, to int, visit func(col int, tiles []CellTile)) bool {
	source := f.Rows[row]
	if source.Size != screen.SingleSize || len(source.Images) > 0 || to > len(source.Cells) {
		return false
	}
	layout := r.painter.glyphs.layoutRow(source, f.Alt)
	for col := from; col < to; col += batchSize {
		visit(col, r.paintBatch(r.painter, &layout, f, row, col, to))
	}
	return true
}

// drawRow draws the part of a row that lies in dst. area is the row's pixels.
func (r *Renderer) drawRow(dst *image.RGBA, area image.Rectangle, f *screen.Frame, row int) {
	p, origin, source := r.painter, area.Min, f.Rows[row]
	visible := dst.Rect.Intersect(area)
	if visible.Empty() {
		return
	}
	switch source.Size {
	case screen.SingleSize:
	case screen.DoubleWidth:
		p = r.getPainter(image.Pt(2*r.scale, r.scale))
	case screen.DoubleHeightBottom:
		origin.Y -= area.Dy()
		fallthrough
	case screen.DoubleHeightTop:
		p = r.getPainter(image.Pt(2*r.scale, 2*r.scale))
	}
	hasImageBelowText := slices.ContainsFunc(source.Images, isBelowText)
	layout := p.glyphs.layoutRow(source, f.Alt)
	size := p.cellSize
	end := min((visible.Max.X-origin.X+size.X-1)/size.X, len(layout.cells))
	for from := (visible.Min.X - origin.X) / size.X; from < end; from += batchSize {
		for i, cell := range r.paintBatch(p, &layout, f, row, from, end) {
			tile := cell.Pixels
			corner := image.Pt(origin.X+(from+i)*size.X, origin.Y)
			tileArea := image.Rectangle{Min: corner, Max: corner.Add(size)}
			if hasImageBelowText {
				// The cached tile is opaque, so the cell is composited again around the image.
				composite := image.NewRGBA(tileArea)
				fillPixels(composite.Pix, p.appearances[i].bg)
				r.drawImageSlices(composite, area.Min, source, true)
				p.appearances[i].forEachLayer(p.glyphs, func(g *glyph, fg pixel) { blendGlyph(composite.Pix, g, fg) })
				tile = composite.Pix
			}
			if tileArea.In(visible) {
				copyTile(dst.Pix[dst.PixOffset(corner.X, corner.Y):], dst.Stride, tile, size)
			} else {
				copyTileClipped(dst, tileArea, tile, visible)
			}
		}
	}
	if len(source.Images) > 0 {
		r.drawImageSlices(dst.SubImage(visible).(*image.RGBA), area.Min, source, false)
	}
}

// tileRowBytes is the size of a pixel row of a default tile at scale 1.
const tileRowBytes = 4 * cellWidth

// copyTile copies a tile to the start of dst.
func copyTile(dst []byte, stride int, tile []byte, size image.Point) {
	switch {
	case size == image.Pt(cellWidth, cellHeight):
		source := (*[cellHeight * tileRowBytes]byte)(tile)
		for y, offset := 0, 0; y < cellHeight; y, offset = y+2, offset+2*stride {
			nextOffset := offset + stride
			copyTileRow((*tileRow)(dst[offset:offset+tileRowBytes]), (*tileRow)(source[y*tileRowBytes:]))
			copyTileRow((*tileRow)(dst[nextOffset:nextOffset+tileRowBytes]), (*tileRow)(source[y*tileRowBytes+tileRowBytes:]))
		}
	case size.X == 2*cellWidth:
		for offset := 0; len(tile) >= 2*tileRowBytes; offset, tile = offset+stride, tile[2*tileRowBytes:] {
			target := (*[2 * tileRowBytes]byte)(dst[offset : offset+2*tileRowBytes])
			copyTileRow((*tileRow)(target[:]), (*tileRow)(tile))
			copyTileRow((*tileRow)(target[tileRowBytes:]), (*tileRow)(tile[tileRowBytes:2*tileRowBytes]))
		}
	default:
		for offset := 0; len(tile) > 0; offset, tile = offset+stride, tile[4*size.X:] {
			copy(dst[offset:], tile[:4*size.X])
		}
	}
}

type tileRow = [tileRowBytes]byte

// copyTileRow copies in 16-byte halves, which compile to vector moves instead of a call.
func copyTileRow(to, from *tileRow) {
	*(*[16]byte)(to[:]) = *(*[16]byte)(from[:])
	*(*[16]byte)(to[16:]) = *(*[16]byte)(from[16:])
}

// copyTileClipped copies the part of a tile at area that lies in clip, which must be within dst.
func copyTileClipped(dst *image.RGBA, area image.Rectangle, tile []byte, clip image.Rectangle) {
	source := image.RGBA{Pix: tile, Stride: 4 * area.Dx(), Rect: area}
	clip = clip.Intersect(area)
	for y := clip.Min.Y; y < clip.Max.Y; y++ {
		copy(dst.Pix[dst.PixOffset(clip.Min.X, y):][:4*clip.Dx()], source.Pix[source.PixOffset(clip.Min.X, y):])
	}
}
