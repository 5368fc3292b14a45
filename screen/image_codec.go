package screen

import (
	"bytes"
	"encoding/base64"
	"image"
	"maps"
	"math"
	"slices"
)

// maxCoordinate bounds a pixel coordinate in a placement.
const maxCoordinate = MaxSize * maxParam

// A referenceTable serializes shared pointers: the first use has the content, and later ones an index.
type referenceTable[T any] struct {
	items         []*T
	indexes       map[*T]int
	serializeItem func(*T)
}

func (table *referenceTable[T]) serializeReference(c *codec, item **T) {
	index, isKnown := table.indexes[*item]
	if !isKnown {
		index = len(table.items)
	}
	serializeNumber(c, &index, len(table.items))
	if index < len(table.items) {
		if c.isReading {
			*item = table.items[index]
		}
		return
	}
	if c.isReading {
		*item = new(T)
	} else {
		table.indexes[*item] = index
	}
	table.items = append(table.items, *item)
	table.serializeItem(*item)
}

// serializeImageState serializes the store and the slices of rows. Checkpoints and repaints share it.
// When writing, it must not modify an Image or a Placement, which frames share with other goroutines.
func (t *Terminal) serializeImageState(c *codec, rows []*row) {
	images := referenceTable[Image]{indexes: map[*Image]int{}, serializeItem: func(i *Image) { serializeImage(c, i) }}
	placements := referenceTable[Placement]{indexes: map[*Placement]int{}, serializeItem: func(p *Placement) {
		images.serializeReference(c, &p.Image)
		serializePlacement(c, p)
	}}
	store := &t.imageStore
	displayed := t.findDisplayedImages(slices.Values(rows))
	tracked := slices.DeleteFunc(slices.Clone(store.images), func(i *Image) bool { return !displayed[i] && store.byID[i.id] != i })
	if c.isReading {
		*store = imageStore{byID: map[uint32]*Image{}, virtuals: map[uint32][]*Placement{}}
	}
	serializeList(c, &tracked, MaxTotalImageBytes/imageOverheadBytes, func(i **Image) {
		images.serializeReference(c, i)
		isStored := store.byID[(*i).id] == *i
		c.serializeBool(&isStored)
		if c.isReading && isStored {
			c.requireCondition((*i).id != 0 && store.byID[(*i).id] == nil)
			store.byID[(*i).id] = *i
		}
	})
	c.requireCondition(len(images.items) == len(tracked))
	for _, id := range slices.Sorted(maps.Keys(store.byID)) {
		virtuals := store.virtuals[id]
		serializeList(c, &virtuals, maxVirtualPlacements, func(p **Placement) {
			placements.serializeReference(c, p)
			c.requireCondition((*p).Image == store.byID[id])
		})
		if len(virtuals) > 0 {
			store.virtuals[id] = virtuals
		}
	}
	for _, r := range rows {
		serializeList(c, &r.images, getSliceLimit(t.rows), func(slice *ImageSlice) {
			placements.serializeReference(c, &slice.Placement)
			serializeSlice(c, slice)
		})
		r.setImages(r.images, math.MaxInt)
	}
	serializeTransfer(c, &store.transfer)
	if !c.isReading || c.hasFailed {
		return
	}
	for _, untracked := range images.items[len(tracked):] {
		c.requireCondition(untracked.Notice != "")
	}
	store.images = tracked
	t.sweepImages()
	c.requireCondition(store.totalBytes <= MaxTotalImageBytes)
}

func serializeImage(c *codec, i *Image) {
	serializeNumber(c, &i.Protocol, ITerm2Protocol)
	serializeNumber(c, &i.id, math.MaxUint32)
	serializeNumber(c, &i.number, math.MaxUint32)
	serializeNumber(c, &i.Width, maxParam)
	serializeNumber(c, &i.Height, maxParam)
	c.serializeString(&i.Notice, maxNoticeBytes)
	if i.Notice == "" {
		serializeNumber(c, &i.data.encoding, fileEncoding)
		c.serializeBool(&i.data.isCompressed)
		c.serializeBytes(&i.data.payload, MaxImageBytes)
	}
	if !c.isReading {
		return
	}
	// Decode trusts the size, so it is measured again.
	validated := newPlaceholderImage(i.Protocol, i.Width, i.Height, i.Notice)
	if i.Notice == "" {
		i.data.payload = bytes.Clone(i.data.payload)
		validated = newImage(i.Protocol, i.data, i.Width, i.Height)
	}
	c.requireCondition(validated.Notice == i.Notice && validated.Width == i.Width && validated.Height == i.Height)
	i.Hash = validated.Hash
}

func serializePlacement(c *codec, p *Placement) {
	serializeNumber(c, &p.id, math.MaxUint32)
	serializeNumber(c, &p.Cols, MaxSize)
	serializeNumber(c, &p.Rows, MaxSize)
	for _, point := range [...]*image.Point{&p.CellSize, &p.Source.Min, &p.Source.Max, &p.Target.Min, &p.Target.Max} {
		serializeNumber(c, &point.X, maxCoordinate)
		serializeNumber(c, &point.Y, maxCoordinate)
	}
	zIndex := uint32(p.ZIndex)
	serializeNumber(c, &zIndex, math.MaxUint32)
	if c.isReading {
		p.ZIndex = int32(zIndex)
	}
	c.requireCondition(min(p.CellSize.X, p.CellSize.Y) > 0 && max(p.CellSize.X, p.CellSize.Y) <= maxParam)
	c.requireCondition(!p.Target.Empty() && p.Target.In(image.Rect(0, 0, p.Cols*p.CellSize.X, p.Rows*p.CellSize.Y)))
	c.requireCondition(p.Image.Notice != "" || !p.Source.Empty() && p.Source.In(image.Rect(0, 0, p.Image.Width, p.Image.Height)))
}

func serializeSlice(c *codec, slice *ImageSlice) {
	for _, number := range [...]*int{&slice.Col, &slice.ColCount, &slice.TileCol, &slice.TileRow} {
		serializeNumber(c, number, MaxSize)
	}
	c.requireCondition(slice.ColCount > 0 && slice.getEndCol() <= MaxSize)
	c.requireCondition(slice.TileCol+slice.ColCount <= slice.Placement.Cols && slice.TileRow < slice.Placement.Rows)
}

func serializeTransfer(c *codec, transfer *imageTransfer) {
	serializeNumber(c, &transfer.kind, stateTransfer)
	c.serializeBool(&transfer.isTruncated)
	c.serializeBool(&transfer.isCorrupt)
	c.serializeBytes(&transfer.header, maxSequenceBytes)
	c.serializeBytes(&transfer.remainder, 3)
	c.serializeBytes(&transfer.payload, maxStateBytes)
	if c.isReading {
		transfer.header, transfer.remainder = bytes.Clone(transfer.header), bytes.Clone(transfer.remainder)
		transfer.payload = bytes.Clone(transfer.payload)
	}
}

// The byte after imageStatePrefix says which part of the state an APC has.
const (
	firstStateChunk = '<'
	nextStateChunk  = '+'
	lastStateChunk  = '>'
)

// restoreImages writes the image state as private APCs, which other terminals ignore.
// No public protocol can express an image that was partly scrolled off or overwritten.
func (t *Terminal) restoreImages(w *ansiWriter, includeMainScreen, includeAltScreen bool) {
	store := &t.imageStore
	if len(t.sweepImages())+len(store.images) == 0 && store.transfer.kind == noTransfer && t.pixelWidth|t.pixelHeight == 0 {
		return
	}
	c := &codec{output: make([]byte, 0, store.totalBytes+len(store.transfer.payload)+1024)}
	t.serializeRepaintImages(c, includeMainScreen, includeAltScreen)
	w.output = slices.Grow(w.output, len(c.output)/3*4+4096)
	writeChunk := func(marker byte, chunk []byte) {
		w.writeFormat("\x1b_%s%c", imageStatePrefix, marker)
		w.output = append(base64.StdEncoding.AppendEncode(w.output, chunk), stringTerminator...)
	}
	writeChunk(firstStateChunk, nil)
	for chunk := range slices.Chunk(c.output, 3<<18) {
		writeChunk(nextStateChunk, chunk)
	}
	writeChunk(lastStateChunk, nil)
}

// serializeRepaintImages fails to read the state of a terminal with another size.
func (t *Terminal) serializeRepaintImages(c *codec, includeMainScreen, includeAltScreen bool) {
	version, cols, rows := checkpointVersion, t.cols, t.rows
	serializeNumber(c, &version, checkpointVersion)
	serializeSize(c, &cols, &rows)
	c.requireCondition(version >= 2 && cols == t.cols && rows == t.rows)
	serializeNumber(c, &t.pixelWidth, maxParam)
	serializeNumber(c, &t.pixelHeight, maxParam)
	c.serializeBool(&includeMainScreen)
	c.serializeBool(&includeAltScreen)
	var includedRows []*row
	if includeMainScreen {
		includedRows = append(includedRows, t.main.rows...)
	}
	if includeAltScreen {
		t.allocateAltScreen()
		includedRows = append(includedRows, t.alt.rows...)
	}
	t.serializeImageState(c, includedRows)
}

// handleImageState handles the body of an APC after imageStatePrefix.
func (t *Terminal) handleImageState(body []byte, isTruncated bool) {
	store := &t.imageStore
	switch {
	case len(body) == 0:
	case body[0] == firstStateChunk:
		store.transfer = newImageTransfer(stateTransfer, nil)
	case store.transfer.kind != stateTransfer:
	case body[0] == nextStateChunk:
		store.transfer.appendChunk(body[1:], isTruncated)
	default:
		c := &codec{isReading: true, decoder: decoder{data: store.finishTransfer().payload}}
		pixelWidth, pixelHeight := t.pixelWidth, t.pixelHeight
		t.clearImages()
		t.serializeRepaintImages(c, false, false)
		if c.hasFailed {
			t.clearImages()
			t.SetPixelSize(pixelWidth, pixelHeight)
		}
	}
}

func (t *Terminal) clearImages() {
	t.imageStore = imageStore{}
	for r := range t.iterateAllRows() {
		r.images = nil
	}
	t.invalidateImageRows()
}
