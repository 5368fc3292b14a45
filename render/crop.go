package render

import (
	"image"
	"slices"

	"agent-tty/screen"
)

// isVisible reports whether a cell differs from an empty cell on the default background.
func isVisible(cell *screen.Cell) bool {
	const visibleAttrs = screen.Inverse | screen.Strikethrough | screen.Overline
	style := &cell.Style
	return !isBlank(cell) || cell.Width == 0 ||
		style.Bg != screen.DefaultColor || style.Attrs&visibleAttrs != 0 || style.Underline != screen.NoUnderline
}

// FindContentBounds returns the smallest rectangle of cells that holds everything visible in f.
// It is empty for a blank frame.
func FindContentBounds(f *screen.Frame, showCursor bool) (bounds image.Rectangle) {
	for y, row := range f.Rows {
		from, to := 0, len(row.Cells)
		for to > 0 && !isVisible(&row.Cells[to-1]) {
			to--
		}
		for from < to && !isVisible(&row.Cells[from]) {
			from++
		}
		if showCursor && f.Cursor.Visible && f.Cursor.Row == y {
			if from == to {
				from = f.Cursor.Col
			}
			from, to = min(from, f.Cursor.Col), max(to, f.Cursor.Col+1)
		}
		if row.Size != screen.SingleSize {
			from, to = 0, 2*to // CropFrame cannot drop half of a double-width cell
		}
		for _, slice := range row.Images {
			bounds = bounds.Union(image.Rect(slice.Col, y, slice.Col+slice.ColCount, y+1))
		}
		bounds = bounds.Union(image.Rect(from, y, min(to, f.Cols), y+1))
	}
	return bounds
}

// CropFrame returns the cells of f within bounds. Empty bounds select the first cell.
func CropFrame(f *screen.Frame, bounds image.Rectangle) *screen.Frame {
	if bounds.Empty() {
		bounds = image.Rect(0, 0, 1, 1)
	}
	cropped := *f
	cropped.Cursor.Row, cropped.Cursor.Col = f.Cursor.Row-bounds.Min.Y, f.Cursor.Col-bounds.Min.X
	bounds = bounds.Intersect(image.Rect(0, 0, f.Cols, len(f.Rows)))
	cropped.Cols, cropped.Rows = bounds.Dx(), nil
	for _, source := range f.Rows[bounds.Min.Y:bounds.Max.Y] {
		row := *source
		row.Cells = row.Cells[bounds.Min.X:bounds.Max.X]
		row.Images = slices.Clone(row.Images)
		for i := range row.Images {
			row.Images[i].Col -= bounds.Min.X
		}
		cropped.Rows = append(cropped.Rows, &row)
	}
	return &cropped
}
