package screen

import (
	"cmp"
	"slices"
	"unicode/utf8"
	"unique"
)

// AppendText appends the screen text: every row with its trailing spaces
// trimmed, and a line feed between rows.
func (t *Terminal) AppendText(dst []byte) []byte {
	for y, r := range t.grid.rows {
		if y > 0 {
			dst = append(dst, '\n')
		}
		dst = t.appendCells(dst, r.getTrimmedCells())
	}
	return dst
}

// AppendRowText appends the text that a row of the active screen adds to its
// logical line. Trailing spaces are trimmed unless the line continues on the next row.
func (t *Terminal) AppendRowText(dst []byte, row int) (text []byte, isWrapped bool) {
	r := t.grid.rows[row]
	return t.appendCells(dst, r.getLineCells()), r.isWrapped
}

// GetRowSeq returns the latest seq that drew on a row of the active screen.
func (t *Terminal) GetRowSeq(row int) int64 { return t.grid.rows[row].seq }

// GetCellSeq returns the seq that drew a cell of the active screen, or 0 if that is unknown.
func (t *Terminal) GetCellSeq(row, col int) int64 { return t.getDrawSeq(t.grid.rows[row].cells[col]) }

// GetFrame returns a copy of the visible screen. Only the rows that have changed
// since the last call cost anything.
func (t *Terminal) GetFrame() *Frame {
	f := &Frame{
		Cols:    t.cols,
		Rows:    make([]*Row, t.rows),
		Cursor:  t.GetCursor(),
		Title:   t.title,
		Alt:     t.isAltScreen(),
		Reverse: t.hasMode(modeReverseVideo),
		Colors:  t.colorOverrides,
	}
	for y, r := range t.grid.rows {
		f.Rows[y] = t.getFrameRow(r)
	}
	return f
}

// getFrameRow returns the row's immutable copy, which is reused while the row looks the same.
func (t *Terminal) getFrameRow(r *row) *Row {
	if t.blankFrameRow == nil {
		t.blankFrameRow = &Row{Cells: slices.Repeat([]Cell{{Width: 1}}, t.cols)}
	}
	cached := r.frameRow
	hasSameAttributes := cached != nil && cached.Wrapped == r.isWrapped && cached.Size == r.size
	switch {
	case hasSameAttributes && !r.isDirty:
	case r.usedCount == 0 && !r.isWrapped && r.size == SingleSize && r.images == nil:
		r.frameRow = t.blankFrameRow
	default:
		t.scratchCells = slices.Grow(t.scratchCells[:0], t.cols)[:t.cols]
		t.exportCells(t.scratchCells, r)
		images := t.exportImages(r, t.scratchCells)
		if !hasSameAttributes || !slices.Equal(t.scratchCells, cached.Cells) || !slices.Equal(images, cached.Images) {
			r.frameRow = &Row{Cells: slices.Clone(t.scratchCells), Wrapped: r.isWrapped, Size: r.size, Images: images}
		}
	}
	r.isDirty = false
	return r.frameRow
}

// exportImages returns the row's visible slices in drawing order. cells are the row's exported cells.
func (t *Terminal) exportImages(r *row, cells []Cell) (images []ImageSlice) {
	if len(t.imageStore.virtuals) > 0 {
		images = t.imageStore.appendPlaceholderSlices(images, cells)
	}
	for _, slice := range r.images {
		if visible := slice.clipColumns(0, t.cols); visible.ColCount > 0 {
			images = append(images, visible)
		}
	}
	slices.SortStableFunc(images, func(a, b ImageSlice) int { return cmp.Compare(a.Placement.ZIndex, b.Placement.ZIndex) })
	return images
}

func (t *Terminal) exportCells(dst []Cell, r *row) {
	var id uint32
	var link string
	var template Cell
	for x, c := range r.cells[:r.usedCount] {
		if c.getPenIndex() != id {
			id = c.getPenIndex()
			p := t.pens.getPen(id)
			template, link = Cell{Style: p.getStyle()}, t.links.getString(p.link)
			if link != "" {
				template.Extra = unique.Make(Extra{Link: link})
			}
		}
		out := &dst[x]
		*out = template
		out.Rune, out.Width = c.getContent(), [...]uint8{1, 2, 0, 1}[c.getKind()/wideLeading]
		if out.Rune >= firstCluster {
			text := t.getClusterText(out.Rune)
			base, size := utf8.DecodeRuneInString(text)
			out.Rune, out.Extra = base, unique.Make(Extra{Marks: text[size:], Link: link})
		}
	}
	if r.usedCount < len(dst) {
		copy(dst[r.usedCount:], t.blankFrameRow.Cells)
	}
}
