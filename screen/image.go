package screen

import (
	"cmp"
	"image"
	"slices"
)

// Limits on inline images. An image that exceeds one is shown as a placeholder.
const (
	MaxImageBytes      = 8 << 20  // of one image's encoded data
	MaxTotalImageBytes = 16 << 20 // of all images that a Terminal holds
	MaxImagePixels     = 16 << 20
	MaxImageDimension  = 10000
)

// PlaceholderRune fills the cells of a kitty virtual placement. Renderers draw no glyph for it.
const PlaceholderRune = '\U0010EEEE'

// imageStatePrefix starts the private APC in which AppendRestore transfers images.
const imageStatePrefix = "agent-tty;"

// ImageProtocol is the protocol that transmitted an image.
type ImageProtocol uint8

// The supported protocols.
const (
	SixelProtocol ImageProtocol = iota
	KittyProtocol
	ITerm2Protocol
)

// String returns "sixel", "kitty" or "iterm2".
func (p ImageProtocol) String() string { return [...]string{"sixel", "kitty", "iterm2"}[p] }

// Image is an immutable inline image. A Terminal stores it encoded; only Decode produces pixels.
type Image struct {
	Protocol      ImageProtocol
	Width, Height int    // in pixels; 0 if unknown
	Hash          uint64 // equal for equal content, across terminals and replays
	// Notice is empty, or says why the data was discarded. Renderers then draw a placeholder.
	Notice string

	data       imageData
	id, number uint32 // the kitty keys i and I
}

// Placement is an immutable position and scale at which an image is displayed.
type Placement struct {
	Image      *Image
	Cols, Rows int             // the cells that it spans, before clipping
	CellSize   image.Point     // the pixels per cell that Target is measured in
	Source     image.Rectangle // the displayed part of the image
	Target     image.Rectangle // where Source is scaled to, from the top left of the first cell
	// ZIndex orders overlapping placements. A negative one is below the text, and any other is above it.
	ZIndex int32

	id uint32 // the kitty key p
}

// ImageSlice is the part of a placement that one row displays: the ColCount cells
// from column Col show the placement's cells from (TileCol, TileRow) onward.
type ImageSlice struct {
	Placement        *Placement
	Col, ColCount    int
	TileCol, TileRow int
}

// ImageRegion is the bounding box of the visible cells of one placement.
type ImageRegion struct {
	Placement                    *Placement
	Row, Col, RowCount, ColCount int
}

// ListImages returns the images on the screen, in order of their top row and left column.
func (f *Frame) ListImages() []ImageRegion {
	// A kitty virtual placement can appear more than once, at different origins.
	type instance struct {
		placement *Placement
		origin    image.Point
	}
	var regions []ImageRegion
	indexes := map[instance]int{}
	for y, r := range f.Rows {
		for _, slice := range r.Images {
			key := instance{slice.Placement, image.Pt(slice.Col-slice.TileCol, y-slice.TileRow)}
			if _, exists := indexes[key]; !exists {
				indexes[key] = len(regions)
				regions = append(regions, ImageRegion{Placement: slice.Placement, Row: y, Col: slice.Col})
			}
			region := &regions[indexes[key]]
			end := max(region.Col+region.ColCount, slice.Col+slice.ColCount)
			region.Col = min(region.Col, slice.Col)
			region.RowCount, region.ColCount = y+1-region.Row, end-region.Col
		}
	}
	slices.SortStableFunc(regions, func(a, b ImageRegion) int { return cmp.Or(a.Row-b.Row, a.Col-b.Col) })
	return regions
}
