package render

import (
	"image"
	"maps"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"agent-tty/screen"
)

// maxImageCacheBytes holds two images of screen.MaxImagePixels.
const maxImageCacheBytes = 2 * 4 * screen.MaxImagePixels

// imageCache holds decoded inline images, and is cleared when full.
type imageCache struct {
	entries   map[imageKey]*image.RGBA // nil for an image that cannot be decoded
	byteCount int
	notices   map[string]bool
}

type imageKey struct {
	hash   uint64
	source image.Rectangle
	size   image.Point
}

// getPixels returns the displayed part of a placement's image, reduced if it is larger than
// targetSize. Enlarging is left to the caller, who needs only the visible part.
// It returns nil, and records a notice, if the image cannot be decoded.
func (c *imageCache) getPixels(placement *screen.Placement, targetSize image.Point) *image.RGBA {
	source := placement.Source
	key := imageKey{placement.Image.Hash, source, image.Pt(min(source.Dx(), targetSize.X), min(source.Dy(), targetSize.Y))}
	if pixels, isCached := c.entries[key]; isCached {
		return pixels
	}
	// The constant stands for the entry itself, so that tiny images are bounded too.
	entrySize := 4*key.size.X*key.size.Y + 256
	if c.entries == nil || c.byteCount+entrySize > maxImageCacheBytes {
		c.entries, c.byteCount = map[imageKey]*image.RGBA{}, 0
	}
	c.byteCount += entrySize
	decoded, err := placement.Image.Decode()
	if err != nil {
		c.entries[key], c.notices[err.Error()] = nil, true
		return nil
	}
	pixels := image.NewRGBA(image.Rectangle{Max: key.size})
	if key.size == source.Size() {
		draw.Draw(pixels, pixels.Rect, decoded, source.Min, draw.Src)
	} else {
		// Unlike Scale, Transform allocates no intermediate image.
		scaleX, scaleY := float64(key.size.X)/float64(source.Dx()), float64(key.size.Y)/float64(source.Dy())
		matrix := f64.Aff3{scaleX, 0, -scaleX * float64(source.Min.X), 0, scaleY, -scaleY * float64(source.Min.Y)}
		draw.BiLinear.Transform(pixels, matrix, decoded, source, draw.Src, nil)
	}
	c.entries[key] = pixels
	return pixels
}

// GetImageNotices returns, sorted, the reasons for which inline images were drawn as placeholders.
func (r *Renderer) GetImageNotices() []string { return slices.Sorted(maps.Keys(r.images.notices)) }

// locateSlice returns the pixels of a slice's cells and of its whole image, in a row whose first cell is at origin.
func locateSlice(slice screen.ImageSlice, origin, cellSize image.Point) (clip, target image.Rectangle) {
	placement := slice.Placement
	scalePoint := func(p image.Point) image.Point {
		return image.Pt(divideRounded(p.X*cellSize.X, placement.CellSize.X), divideRounded(p.Y*cellSize.Y, placement.CellSize.Y))
	}
	target = image.Rectangle{Min: scalePoint(placement.Target.Min), Max: scalePoint(placement.Target.Max)}
	clip = image.Rect(slice.Col*cellSize.X, 0, (slice.Col+slice.ColCount)*cellSize.X, cellSize.Y).Add(origin)
	return clip, target.Add(clip.Min).Sub(image.Pt(slice.TileCol*cellSize.X, slice.TileRow*cellSize.Y))
}

func isBelowText(slice screen.ImageSlice) bool { return slice.Placement.ZIndex < 0 }

// The weights, for mixBackground, of the box that replaces an image that cannot be decoded.
const placeholderFillWeight, placeholderBorderWeight = 32, 128

// drawImageSlices draws a row's slices that are below the text, or those above it.
func (r *Renderer) drawImageSlices(dst *image.RGBA, origin image.Point, row *screen.Row, belowText bool) {
	for _, slice := range row.Images {
		clip, target := locateSlice(slice, origin, r.GetCellSize())
		clip = clip.Intersect(target).Intersect(dst.Rect)
		if clip.Empty() || isBelowText(slice) != belowText {
			continue
		}
		clipped := dst.SubImage(clip).(*image.RGBA)
		switch pixels := r.images.getPixels(slice.Placement, target.Size()); {
		case pixels == nil:
			fillRect(clipped, target, r.mixBackground(placeholderBorderWeight))
			fillRect(clipped, target.Inset(r.scale), r.mixBackground(placeholderFillWeight))
		case pixels.Rect.Size() == target.Size():
			draw.Draw(clipped, target, pixels, image.Point{}, draw.Over)
		case pixels.Rect.Size().Mul(r.scale) == target.Size():
			draw.NearestNeighbor.Scale(clipped, target, pixels, pixels.Rect, draw.Over, nil)
		default:
			draw.ApproxBiLinear.Scale(clipped, target, pixels, pixels.Rect, draw.Over, nil)
		}
	}
}
