package render

import (
	"bytes"
	"image"

	"agent-tty/screen"
)

// rowConverter produces the pixel rows of a PNG, in bands of one cell's height.
type rowConverter struct {
	canvas        *Canvas
	frame         *screen.Frame
	bytesPerPixel int
	// convert is given a multiple of eight RGBA pixels. It returns false if they cannot be represented.
	convert func(dst, rgba []byte) bool

	stride    int    // of converted
	converted []byte // the current band
	drawn     []byte // the same in RGBA, if it was not assembled from tiles

	// tileIDs and tiles cache converted cells by the low bits of CellTile.ID. Each ID is stored plus one.
	tileIDs [stillTileCount]uint64
	tiles   []byte
}

// convertBand sets c.converted to the picture's rows from top to bottom, or returns false if convert does.
func (c *rowConverter) convertBand(top, bottom int) bool {
	size, cellSize := c.canvas.Size, c.canvas.renderer.GetCellSize()
	paddedWidth := (size.X + 7) &^ 7
	if c.converted == nil {
		c.stride = c.bytesPerPixel * paddedWidth
		c.converted = make([]byte, c.stride*cellSize.Y)
	}
	hasOnlyCells := c.canvas.CellArea == image.Rectangle{Max: size} && !c.canvas.HasClippedCells()
	if hasOnlyCells && cellSize.X%8 == 0 && cellSize.X*cellSize.Y <= 4*cellWidth*cellHeight {
		isConverted := true
		copyTiles := func(col int, tiles []CellTile) { isConverted = isConverted && c.copyTiles(col, tiles) }
		if c.canvas.renderer.VisitCellTiles(c.frame, top/cellSize.Y, 0, c.frame.Cols, copyTiles) {
			return isConverted
		}
	}
	if c.drawn == nil {
		c.drawn = make([]byte, 4*paddedWidth*cellSize.Y)
	}
	band := image.RGBA{Pix: c.drawn, Stride: 4 * paddedWidth, Rect: image.Rect(0, top, paddedWidth, bottom)}
	c.canvas.Draw(&band, c.frame, Overlay{})
	for y := range bottom - top {
		pixels, row := band.Pix[y*band.Stride:][:band.Stride], c.converted[y*c.stride:][:c.stride]
		if y > 0 && bytes.Equal(pixels, band.Pix[(y-1)*band.Stride:][:band.Stride]) {
			copy(row, c.converted[(y-1)*c.stride:])
		} else if !c.convert(row, pixels) {
			return false
		}
	}
	return true
}

// copyTiles copies the cells from col to c.converted, and converts each distinct cell once.
func (c *rowConverter) copyTiles(col int, tiles []CellTile) bool {
	cellSize := c.canvas.renderer.GetCellSize()
	rowBytes := c.bytesPerPixel * cellSize.X
	tileBytes := rowBytes * cellSize.Y
	if c.tiles == nil {
		c.tiles = make([]byte, len(c.tileIDs)*tileBytes)
	}
	for i, tile := range tiles {
		index := int(tile.ID % stillTileCount)
		source := c.tiles[index*tileBytes:][:tileBytes]
		if c.tileIDs[index] != tile.ID+1 {
			if c.tileIDs[index] = tile.ID + 1; !c.convert(source, tile.Pixels) {
				return false
			}
		}
		copyNarrowRows(c.converted[(col+i)*rowBytes:], c.stride, source, rowBytes)
	}
	return true
}

// copyNarrowRows copies contiguous rows of rowBytes, a multiple of 8, without a call for each.
func copyNarrowRows(dst []byte, stride int, source []byte, rowBytes int) {
	for x := 0; x < rowBytes; x += 8 {
		for from, to := x, x; from+8 <= len(source); from, to = from+rowBytes, to+stride {
			*(*[8]byte)(dst[to : to+8]) = [8]byte(source[from : from+8])
		}
	}
}

// compressRows returns the picture's zlib stream, or nil if convert returns false.
func compressRows(canvas *Canvas, f *screen.Frame, bytesPerPixel int, convert func(dst, rgba []byte) bool) [][]byte {
	const blockSize = 1<<16 - 1 // the compressor's block size
	const noFilter = 0
	c := rowConverter{canvas: canvas, frame: f, bytesPerPixel: bytesPerPixel, convert: convert}
	size, bandHeight := canvas.Size, canvas.renderer.GetCellSize().Y
	rowSize := 1 + bytesPerPixel*size.X
	blockLength := max(blockSize/rowSize, 16) * rowSize
	z := newZlibWriter()
	var rows []byte
	var bandTop, bandBottom int
	for y := range size.Y {
		if y == bandBottom {
			// Bands are aligned to the rows of cells.
			offsetInBand := ((y-canvas.CellArea.Min.Y)%bandHeight + bandHeight) % bandHeight
			bandTop, bandBottom = y, min(y+bandHeight-offsetInBand, size.Y)
			if !c.convertBand(bandTop, bandBottom) {
				z.finishStream()
				return nil
			}
		}
		if rows == nil {
			rows = z.acquireBuffer(blockLength)
		}
		rows = append(append(rows, noFilter), c.converted[(y-bandTop)*c.stride:][:rowSize-1]...)
		if len(rows) == blockLength || y == size.Y-1 {
			z.addBlock(rows)
			rows = nil
		}
	}
	return z.finishStream()
}
