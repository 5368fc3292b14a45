package screen

import (
	"image"
	"iter"
	"slices"
)

const (
	// imageOverheadBytes is charged for each image, which also bounds their number.
	imageOverheadBytes = 4096
	// maxStackDepth bounds the slices that cover exactly the same cells, as the frames of an animation do.
	maxStackDepth = 4
)

// An imageStore accounts for image memory, and holds the images that kitty commands can refer to.
type imageStore struct {
	images     []*Image // oldest first; can include unreferenced ones until the next sweep
	totalBytes int
	byID       map[uint32]*Image
	virtuals   map[uint32][]*Placement // kitty virtual placements by image ID
	transfer   imageTransfer
}

func (i *Image) getCost() int { return len(i.data.payload) + imageOverheadBytes }

// isCellBound reports whether printing and erasing remove the image from a cell. Kitty images are a separate layer.
func (s ImageSlice) isCellBound() bool { return s.Placement.Image.Protocol != KittyProtocol }

func (s ImageSlice) getEndCol() int { return s.Col + s.ColCount }

// clipColumns returns the part of s in the columns [lo, hi). Its ColCount is not positive if there is none.
func (s ImageSlice) clipColumns(lo, hi int) ImageSlice {
	lo, hi = max(lo, s.Col), min(hi, s.getEndCol())
	s.TileCol, s.Col, s.ColCount = s.TileCol+lo-s.Col, lo, hi-lo
	return s
}

// getSliceLimit returns the maximum number of slices on one row.
func getSliceLimit(rowCount int) int { return max(16, 8192/rowCount) }

// setImages replaces the row's slices, dropping the oldest beyond limit.
func (r *row) setImages(images []ImageSlice, limit int) {
	r.images, r.isDirty = slices.Delete(images, 0, max(0, len(images)-limit)), true
	if len(images) == 0 {
		r.images = nil
	}
}

// eraseImages removes the columns [lo, hi) from the row's cell-bound slices, or from all with includeKitty.
func (t *Terminal) eraseImages(r *row, lo, hi int, includeKitty bool) {
	isAffected := func(s ImageSlice) bool { return s.Col < hi && lo < s.getEndCol() && (includeKitty || s.isCellBound()) }
	if !slices.ContainsFunc(r.images, isAffected) {
		return
	}
	var remaining []ImageSlice
	for _, slice := range r.images {
		if !isAffected(slice) {
			remaining = append(remaining, slice)
			continue
		}
		for _, part := range [...]ImageSlice{slice.clipColumns(0, lo), slice.clipColumns(hi, MaxSize)} {
			if part.ColCount > 0 {
				remaining = append(remaining, part)
			}
		}
	}
	r.setImages(remaining, getSliceLimit(t.rows))
}

func (t *Terminal) addImageSlice(r *row, added ImageSlice) {
	if added.ColCount <= 0 {
		return
	}
	depth := 1
	for index, slice := range slices.Backward(r.images) {
		if slice.Col != added.Col || slice.ColCount != added.ColCount {
			continue
		}
		depth++
		if depth > maxStackDepth {
			r.images = slices.Delete(r.images, index, index+1)
			break
		}
	}
	r.setImages(append(r.images, added), getSliceLimit(t.rows))
	r.seq = t.seq
}

// A cursorPolicy says where the cursor is after an image is drawn.
type cursorPolicy uint8

const (
	keepCursor       cursorPolicy = iota // the screen does not scroll, so the image is clipped at the bottom
	cursorAtLastRow                      // in the image's first column
	cursorAfterImage                     // on the last row, right of the image
)

// drawPlacement displays a placement from the cursor. With isOpaque, it erases the cells that it covers.
func (t *Terminal) drawPlacement(placement *Placement, policy cursorPolicy, isOpaque bool) {
	y, end := t.y, min(t.x+placement.Cols, t.cols)
	for tileRow := range placement.Rows {
		r := t.grid.rows[y]
		if isOpaque {
			t.eraseCells(r, t.x, end)
		}
		t.addImageSlice(r, ImageSlice{Placement: placement, Col: t.x, ColCount: end - t.x, TileRow: tileRow})
		canScroll := policy != keepCursor && y == t.bottom && t.isInsideSideMargins()
		isBlocked := y == t.rows-1 || policy != keepCursor && y == t.bottom
		if tileRow == placement.Rows-1 || isBlocked && !canScroll {
			break
		}
		y++
		if policy != keepCursor {
			t.applyIndex(false)
			y = t.y
		}
	}
	switch edge := t.getPrintEdge(); policy {
	case cursorAtLastRow:
		t.pendingWrap = false
	case cursorAfterImage:
		t.x, t.pendingWrap = min(end, edge), end > edge
	}
}

// getCellSize returns the pixels per cell that programs are told.
func (t *Terminal) getCellSize() image.Point {
	width, height := t.getPixelSize()
	return image.Pt(max(1, width/t.cols), max(1, height/t.rows))
}

// getNaturalSize returns the size in pixels at which an image is shown without scaling.
// A placeholder is limited to the screen, and has a default size.
func (t *Terminal) getNaturalSize(i *Image) image.Point {
	cell := t.getCellSize()
	switch {
	case i.Notice == "":
		return image.Pt(i.Width, i.Height)
	case min(i.Width, i.Height) == 0:
		return image.Pt(20*cell.X, 3*cell.Y)
	}
	return image.Pt(min(i.Width, t.cols*cell.X), min(i.Height, t.rows*cell.Y))
}

// newPlacement returns a placement of the whole image that spans the cells which target touches.
func (t *Terminal) newPlacement(i *Image, target image.Rectangle) *Placement {
	cell := t.getCellSize()
	// A larger target would cost time in the terminal and memory in a renderer, and could not be seen.
	target.Max.X = clampInt(target.Max.X, target.Min.X+1, MaxSize*cell.X)
	target.Max.Y = clampInt(target.Max.Y, target.Min.Y+1, MaxSize*cell.Y)
	return &Placement{
		Image: i, CellSize: cell, Source: image.Rect(0, 0, i.Width, i.Height), Target: target,
		Cols: min(MaxSize, (target.Max.X+cell.X-1)/cell.X), Rows: min(MaxSize, (target.Max.Y+cell.Y-1)/cell.Y),
	}
}

// scaleToFit returns the largest size with the aspect ratio of size that fits in bounds. A zero bound is unlimited.
func scaleToFit(size, bounds image.Point) image.Point {
	switch {
	case bounds == image.Point{}:
		return size
	case bounds.Y == 0 || bounds.X != 0 && bounds.X*size.Y <= bounds.Y*size.X:
		return image.Pt(bounds.X, max(1, size.Y*bounds.X/size.X))
	}
	return image.Pt(max(1, size.X*bounds.Y/size.Y), bounds.Y)
}

// registerImage accounts for a new image, first evicting older ones if the total would exceed its limit.
func (t *Terminal) registerImage(i *Image) {
	if t.capture != nil {
		i.data.payload = nil // a Capture needs only the size, for cursor movement
	}
	store := &t.imageStore
	if store.totalBytes+i.getCost() > MaxTotalImageBytes {
		t.evictImages(i.getCost())
	}
	store.images, store.totalBytes = append(store.images, i), store.totalBytes+i.getCost()
	if i.id != 0 {
		if store.byID == nil {
			store.byID = map[uint32]*Image{}
		}
		store.byID[i.id] = i
	}
}

// findDisplayedImages returns the images that one of rows or a virtual placement refers to.
func (t *Terminal) findDisplayedImages(rows iter.Seq[*row]) map[*Image]bool {
	displayed := map[*Image]bool{}
	for r := range rows {
		for _, slice := range r.images {
			displayed[slice.Placement.Image] = true
		}
	}
	for id := range t.imageStore.virtuals {
		displayed[t.imageStore.byID[id]] = true
	}
	return displayed
}

// sweepImages drops the images that are neither displayed nor addressable by ID.
func (t *Terminal) sweepImages() (displayed map[*Image]bool) {
	store := &t.imageStore
	displayed = t.findDisplayedImages(t.iterateAllRows())
	store.images = slices.DeleteFunc(store.images, func(i *Image) bool { return !displayed[i] && store.byID[i.id] != i })
	store.totalBytes = 0
	for _, i := range store.images {
		store.totalBytes += i.getCost()
	}
	return displayed
}

// evictImages frees requiredBytes. The result depends only on the referenced images,
// so it is the same after a checkpoint, which omits the others.
func (t *Terminal) evictImages(requiredBytes int) {
	store := &t.imageStore
	displayed := t.sweepImages()
	defer t.invalidateImageRows()
	if store.totalBytes+requiredBytes <= MaxTotalImageBytes {
		return
	}
	// Freeing a little more than required amortizes the scan over a flood of small images.
	target := MaxTotalImageBytes - max(requiredBytes, MaxTotalImageBytes/16)
	replacements := map[*Image]*Image{}
	for _, isCandidate := range [...]func(*Image) bool{
		func(i *Image) bool { return !displayed[i] },
		func(i *Image) bool { return i.Notice == "" },
		func(*Image) bool { return true },
	} {
		for index, i := range store.images {
			if i != nil && store.totalBytes > target && isCandidate(i) {
				replacements[i] = store.evictImage(index)
			}
		}
	}
	store.images = slices.DeleteFunc(store.images, func(i *Image) bool { return i == nil })
	t.replaceImages(replacements)
}

// evictImage discards the data of images[index] and returns its placeholder. The slot becomes nil,
// unless the placeholder must stay addressable for the cells of a virtual placement.
func (s *imageStore) evictImage(index int) *Image {
	evicted := s.images[index]
	placeholder := newPlaceholderImage(evicted.Protocol, evicted.Width, evicted.Height, noticeEvicted)
	placeholder.id, placeholder.number = evicted.id, evicted.number
	s.images[index], s.totalBytes = nil, s.totalBytes-evicted.getCost()
	switch {
	case s.byID[evicted.id] != evicted:
	case len(s.virtuals[evicted.id]) > 0 && evicted.Notice == "":
		s.images[index], s.byID[evicted.id] = placeholder, placeholder
		s.totalBytes += placeholder.getCost()
		for virtualIndex, virtual := range s.virtuals[evicted.id] {
			s.virtuals[evicted.id][virtualIndex] = virtual.replaceImage(placeholder)
		}
	default:
		delete(s.byID, evicted.id)
		delete(s.virtuals, evicted.id)
	}
	return placeholder
}

func (p Placement) replaceImage(i *Image) *Placement {
	p.Image = i
	return &p
}

// replaceImages substitutes placeholders for evicted images on every row. A slice
// that lies under a newer one is removed instead, as it is an old frame of an animation.
func (t *Terminal) replaceImages(replacements map[*Image]*Image) {
	placements := map[*Placement]*Placement{}
	for r := range t.iterateAllRows() {
		var remaining []ImageSlice
		for index, slice := range r.images {
			coversSlice := func(newer ImageSlice) bool { return newer.Col <= slice.Col && newer.getEndCol() >= slice.getEndCol() }
			if placeholder := replacements[slice.Placement.Image]; placeholder != nil {
				if slices.ContainsFunc(r.images[index+1:], coversSlice) {
					continue
				}
				if placements[slice.Placement] == nil {
					placements[slice.Placement] = slice.Placement.replaceImage(placeholder)
				}
				slice.Placement = placements[slice.Placement]
			}
			remaining = append(remaining, slice)
		}
		r.images = remaining
	}
}

// invalidateImageRows makes the next frame resolve placeholder cells again,
// and releases the images that only cached frame rows refer to.
func (t *Terminal) invalidateImageRows() {
	for r := range t.iterateAllRows() {
		r.isDirty = true
		if r.frameRow != nil && r.frameRow.Images != nil {
			r.frameRow = nil
		}
	}
}
