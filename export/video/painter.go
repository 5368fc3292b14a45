package video

import (
	"fmt"
	"image"
	"slices"

	"github.com/zeebo/xxh3"

	"agent-tty/export/vp8"
	"agent-tty/render"
	"agent-tty/screen"
)

// generationSize is the number of tiles after which the cache drops those not used since the previous drop.
const generationSize = 1 << 14

const cachedIDCount = 1 << 12

type identifiedTile[T any] struct {
	id   uint64
	tile *T
}

// painter turns frames into grids of tiles, drawing only the areas that changed.
// Tiles with the same pixels share one *T, which is how encoders detect repeats.
type painter[T any] struct {
	renderer    *render.Renderer
	canvas      *render.Canvas
	convert     func(*vp8.RGBA) *T
	cols, rows  int
	size        image.Point     // in pixels
	gridArea    image.Rectangle // size, rounded up to whole macroblocks
	tileColumns int
	showCursor  bool
	// canCopyRows is set if a row of cells is a whole number of tiles, so that scrolling can copy them.
	canCopyRows bool
	// tilesByID caches, if a cell is exactly one tile, the tile of a render.CellTile.ID at its low bits.
	tilesByID *[cachedIDCount]identifiedTile[T]

	bandPixels                            []byte
	tilePixels                            vp8.RGBA
	currentGeneration, previousGeneration map[uint64]*T // by the hash of their pixels
	lastTile                              *T
	lastHash                              uint64

	// The latest frame, with its overlay and grid.
	frame   *screen.Frame
	overlay render.Overlay
	grid    []*T
	// scrollDistance is how far most of the moved rows moved up in the latest frame, in pixels.
	scrollDistance int
}

func newPainter[T any](o Options, convert func(*vp8.RGBA) *T) (*painter[T], error) {
	if err := o.validateQuality(); err != nil {
		return nil, err
	}
	r := render.New(o.Render.WithOpaqueBackdrop())
	canvas, err := r.NewCanvas(o.Cols, o.Rows)
	if err != nil {
		return nil, err
	}
	r.ReserveVideoCache()
	tileColumns, tileRows := vp8.ComputeGridSize(canvas.Size.X, canvas.Size.Y)
	firstRow := canvas.GetSpanArea(0, 0, o.Cols)
	p := &painter[T]{
		renderer: r, canvas: canvas, convert: convert, cols: o.Cols, rows: o.Rows, showCursor: o.Render.ShowCursor,
		size: canvas.Size, gridArea: image.Rect(0, 0, tileColumns*vp8.TileWidth, tileRows*vp8.TileHeight), tileColumns: tileColumns,
		canCopyRows:       alignToTiles(firstRow) == firstRow && !canvas.HasClippedCells(),
		currentGeneration: map[uint64]*T{}, previousGeneration: map[uint64]*T{},
		grid: make([]*T, tileColumns*tileRows),
	}
	if p.canCopyRows && r.GetCellSize() == image.Pt(vp8.TileWidth, vp8.TileHeight) {
		p.tilesByID = new([cachedIDCount]identifiedTile[T])
	}
	return p, nil
}

// alignToTiles returns the smallest rectangle of whole tiles that contains area.
func alignToTiles(area image.Rectangle) image.Rectangle {
	const maskX, maskY = vp8.TileWidth - 1, vp8.TileHeight - 1
	return image.Rect(area.Min.X&^maskX, area.Min.Y&^maskY, (area.Max.X+maskX)&^maskX, (area.Max.Y+maskY)&^maskY)
}

// paintFrame returns a frame's grid, which is never modified afterwards.
func (p *painter[T]) paintFrame(f *screen.Frame, overlay render.Overlay) ([]*T, error) {
	if f.Cols > p.cols || len(f.Rows) > p.rows {
		return nil, fmt.Errorf("a screen of %dx%d does not fit a video of %dx%d cells", f.Cols, len(f.Rows), p.cols, p.rows)
	}
	old, oldOverlay, oldGrid := p.frame, p.overlay, p.grid
	p.frame, p.overlay, p.grid = f, overlay, slices.Clone(oldGrid)
	p.scrollDistance = 0
	if old == nil || old.Cols != f.Cols || len(old.Rows) != len(f.Rows) ||
		old.Reverse != f.Reverse || old.Colors != f.Colors || old.Alt != f.Alt {
		p.redrawArea(p.gridArea)
		return p.grid, nil
	}
	if !p.canCopyRows {
		p.scrollDistance = findScrollOffset(old.Rows, f.Rows) * p.renderer.GetCellSize().Y
	}
	// Tiles under the old pointer must not be copied to another row.
	canCopyRows := p.canCopyRows && !oldOverlay.Pointer.Visible
	var staleRows image.Rectangle // adjacent rows are drawn together, since they can share tiles
	for y, row := range f.Rows {
		sourceRow := y
		if row != old.Rows[y] && canCopyRows {
			sourceRow = slices.Index(old.Rows, row)
		}
		switch {
		case sourceRow >= 0 && sourceRow != y:
			p.copyRow(y, oldGrid, sourceRow)
		case row == old.Rows[y]:
		case p.canCompareCells(row, old.Rows[y]) && (p.canCopyRows || !slices.Contains(old.Rows, row)):
			p.redrawChangedCells(y, old.Rows[y].Cells)
		default:
			rowArea := p.canvas.GetSpanArea(y, 0, f.Cols)
			if staleRows.Max.Y != rowArea.Min.Y {
				p.redrawArea(staleRows)
				staleRows = image.Rectangle{}
			}
			staleRows = staleRows.Union(rowArea)
		}
		if sourceRow < 0 {
			sourceRow = y
		}
		if p.showCursor && (sourceRow != y || old.Cursor != f.Cursor) {
			p.redrawCursorCells(y, old.Cursor, sourceRow)
			p.redrawCursorCells(y, f.Cursor, y)
		}
	}
	p.redrawArea(staleRows)
	if !overlay.HasSameBars(oldOverlay) {
		p.redrawArea(p.canvas.BarArea)
	}
	if overlay.Pointer != oldOverlay.Pointer {
		p.redrawArea(p.canvas.GetPointerArea(oldOverlay.Pointer))
		p.redrawArea(p.canvas.GetPointerArea(overlay.Pointer))
	}
	return p.grid, nil
}

// findScrollOffset returns the most common distance, in rows, by which a row of before moved up in after.
func findScrollOffset(before, after []*screen.Row) (offset int) {
	counts := map[int]int{}
	for y, row := range after {
		if row == before[y] {
			continue
		}
		if source := slices.Index(before, row); source >= 0 {
			counts[source-y]++
			if counts[source-y] > counts[offset] {
				offset = source - y
			}
		}
	}
	return offset
}

// canCompareCells reports whether the pixels of two rows differ only around the cells that differ.
func (p *painter[T]) canCompareCells(a, b *screen.Row) bool {
	return slices.Equal(a.Images, b.Images) && p.renderer.IsCellLocal(a) && p.renderer.IsCellLocal(b)
}

// copyRow copies the tiles of sourceRow in sourceGrid to a row of the current grid.
func (p *painter[T]) copyRow(row int, sourceGrid []*T, sourceRow int) {
	area := p.canvas.GetSpanArea(row, 0, p.cols)
	sourceOffset := (sourceRow - row) * area.Dy() / vp8.TileHeight * p.tileColumns
	for y := area.Min.Y; y < area.Max.Y; y += vp8.TileHeight {
		start := y/vp8.TileHeight*p.tileColumns + area.Min.X/vp8.TileWidth
		copy(p.grid[start:][:area.Dx()/vp8.TileWidth], sourceGrid[start+sourceOffset:])
	}
}

// redrawCursorCells redraws the cells of row y that a cursor can affect, if the cursor is on cursorRow.
func (p *painter[T]) redrawCursorCells(y int, cursor screen.Cursor, cursorRow int) {
	switch {
	case !cursor.Visible || cursor.Row != cursorRow:
	case p.renderer.IsCellLocal(p.frame.Rows[y]):
		p.redrawCells(y, cursor.Col-1, cursor.Col+2)
	default:
		p.redrawCells(y, 0, p.frame.Cols)
	}
}

// redrawChangedCells redraws each run of changed cells, and the neighbours that their glyphs can overflow into.
func (p *painter[T]) redrawChangedCells(y int, oldCells []screen.Cell) {
	cells := p.frame.Rows[y].Cells
	for x := 0; x < len(cells); x++ {
		if cells[x] == oldCells[x] {
			continue
		}
		first, last := x, x
		for x++; x < len(cells) && x <= last+3; x++ {
			if cells[x] != oldCells[x] {
				last = x
			}
		}
		p.redrawCells(y, first-1, last+2)
		x--
	}
}

func (p *painter[T]) redrawCells(y, from, to int) {
	p.redrawArea(p.canvas.GetSpanArea(y, max(from, 0), min(to, p.frame.Cols)))
}

// redrawArea draws the tiles that overlap area, in bands that are at least a cell high.
func (p *painter[T]) redrawArea(area image.Rectangle) {
	if area.Empty() {
		return
	}
	area = alignToTiles(area).Intersect(p.gridArea)
	bandHeight := alignToTiles(image.Rectangle{Max: p.renderer.GetCellSize()}).Dy()
	if p.bandPixels == nil {
		p.bandPixels = make([]byte, 4*p.gridArea.Dx()*bandHeight)
	}
	for top := area.Min.Y; top < area.Max.Y; top += bandHeight {
		bounds := image.Rect(area.Min.X, top, area.Max.X, min(top+bandHeight, area.Max.Y))
		if p.copyCellTiles(bounds) {
			continue
		}
		band := image.RGBA{Pix: p.bandPixels, Stride: 4 * area.Dx(), Rect: bounds}
		p.canvas.Draw(&band, p.frame, p.overlay)
		p.extractTiles(&band)
	}
}

// copyCellTiles stores the tiles of a band without drawing it, if they are the tiles of cells. Otherwise it returns false.
func (p *painter[T]) copyCellTiles(band image.Rectangle) bool {
	cells := band.Sub(p.canvas.CellArea.Min)
	if p.tilesByID == nil || p.overlay.Pointer.Visible ||
		!cells.In(image.Rect(0, 0, p.frame.Cols*vp8.TileWidth, len(p.frame.Rows)*vp8.TileHeight)) {
		return false
	}
	gridRow := p.grid[band.Min.Y/vp8.TileHeight*p.tileColumns+p.canvas.CellArea.Min.X/vp8.TileWidth:]
	row, from, to := cells.Min.Y/vp8.TileHeight, cells.Min.X/vp8.TileWidth, cells.Max.X/vp8.TileWidth
	return p.renderer.VisitCellTiles(p.frame, row, from, to, func(col int, tiles []render.CellTile) {
		for i, cell := range tiles {
			cached := &p.tilesByID[cell.ID%cachedIDCount]
			if cached.tile == nil || cached.id != cell.ID {
				*cached = identifiedTile[T]{cell.ID, p.internTile((*vp8.RGBA)(cell.Pixels))}
			}
			gridRow[col+i] = cached.tile
		}
	})
}

// extractTiles stores the tiles of band in the grid.
func (p *painter[T]) extractTiles(band *image.RGBA) {
	const rowBytes = 4 * vp8.TileWidth
	for top := band.Rect.Min.Y; top < band.Rect.Max.Y; top += vp8.TileHeight {
		row := p.grid[top/vp8.TileHeight*p.tileColumns:]
		for x := band.Rect.Min.X; x < band.Rect.Max.X; x += vp8.TileWidth {
			pixels, stride := band.Pix[band.PixOffset(x, top):], band.Stride
			for y := range vp8.TileHeight {
				// Halves of 16 bytes compile to vector moves, with no call.
				from, to := pixels[y*stride:][:rowBytes], p.tilePixels[y*rowBytes:][:rowBytes]
				*(*[16]byte)(to), *(*[16]byte)(to[16:]) = [16]byte(from), [16]byte(from[16:])
			}
			row[x/vp8.TileWidth] = p.internTile(&p.tilePixels)
		}
	}
}

func (p *painter[T]) internTile(pixels *vp8.RGBA) *T {
	hash := xxh3.Hash(pixels[:])
	if p.lastTile == nil || hash != p.lastHash { // most tiles are in runs of blanks
		p.lastTile, p.lastHash = p.getOrConvertTile(hash, pixels), hash
	}
	return p.lastTile
}

func (p *painter[T]) getOrConvertTile(hash uint64, pixels *vp8.RGBA) *T {
	if t := p.currentGeneration[hash]; t != nil {
		return t
	}
	t := p.previousGeneration[hash]
	if t == nil {
		t = p.convert(pixels)
	}
	if len(p.currentGeneration) == generationSize {
		p.currentGeneration, p.previousGeneration = p.previousGeneration, p.currentGeneration
		clear(p.currentGeneration)
	}
	p.currentGeneration[hash] = t
	return t
}
