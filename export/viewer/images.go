package viewer

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strconv"

	"golang.org/x/image/draw"

	"agent-tty/screen"
)

// maxImageDimension is the width or height, in pixels, to which a larger image is scaled down.
const maxImageDimension = 1600

// Rectangle is x, y, width and height, in cells.
type Rectangle [4]float32

// ImageSlice is the part of an image that one row shows.
type ImageSlice struct {
	// Image is a key of Tables.Images, or empty for a placeholder.
	Image string `json:"image"`
	// Clip is the visible area, from the row's top left. Bounds is the whole image, from Clip's top left.
	Clip      Rectangle `json:"clip"`
	Bounds    Rectangle `json:"bounds"`
	BelowText bool      `json:"belowText,omitempty"`
}

func (e *Encoder) encodeImageSlices(slices []screen.ImageSlice) []ImageSlice {
	var encoded []ImageSlice
	for _, slice := range slices {
		key := e.internImage(slice.Placement.Image)
		if key == "" {
			encoded = append(encoded, ImageSlice{Clip: Rectangle{float32(slice.Col), 0, float32(slice.ColCount), 1}})
		} else if clip, bounds, isVisible := computeSliceGeometry(slice); isVisible {
			encoded = append(encoded, ImageSlice{Image: key, Clip: clip, Bounds: bounds, BelowText: slice.Placement.ZIndex < 0})
		}
	}
	return encoded
}

func computeSliceGeometry(slice screen.ImageSlice) (clip, bounds Rectangle, isVisible bool) {
	placement := slice.Placement
	cell, source, target := placement.CellSize, placement.Source, placement.Target
	tiles := image.Rect(slice.TileCol*cell.X, slice.TileRow*cell.Y, (slice.TileCol+slice.ColCount)*cell.X, (slice.TileRow+1)*cell.Y)
	visible := tiles.Intersect(target)
	if visible.Empty() || source.Empty() {
		return clip, bounds, false
	}
	convertToCells := func(x, y, width, height float32) Rectangle {
		return Rectangle{x / float32(cell.X), y / float32(cell.Y), width / float32(cell.X), height / float32(cell.Y)}
	}
	clipOffset, targetOffset := visible.Min.Sub(tiles.Min), target.Min.Sub(visible.Min)
	scaleX, scaleY := float32(target.Dx())/float32(source.Dx()), float32(target.Dy())/float32(source.Dy())
	clip = convertToCells(float32(slice.Col*cell.X+clipOffset.X), float32(clipOffset.Y), float32(visible.Dx()), float32(visible.Dy()))
	bounds = convertToCells(
		float32(targetOffset.X)-float32(source.Min.X)*scaleX, float32(targetOffset.Y)-float32(source.Min.Y)*scaleY,
		float32(placement.Image.Width)*scaleX, float32(placement.Image.Height)*scaleY,
	)
	return clip, bounds, true
}

// internImage returns the image's key in the tables, or "" if it cannot be decoded.
func (e *Encoder) internImage(inline *screen.Image) string {
	key := strconv.FormatUint(inline.Hash, 36)
	if _, exists := e.Tables.Images[key]; exists {
		return key
	} else if _, isSent := e.SentImages[key]; isSent {
		e.Tables.Images[key] = ""
		return key
	} else if e.undecodableImages[inline.Hash] {
		return ""
	}
	url, err := encodeDataURL(inline)
	if err != nil {
		e.undecodableImages[inline.Hash] = true
		return ""
	}
	e.Tables.Images[key] = url
	return key
}

// encodeDataURL re-encodes the pixels, so that neither a program's file nor its metadata reaches the browser.
func encodeDataURL(inline *screen.Image) (string, error) {
	pixels, err := inline.Decode()
	if err != nil {
		return "", err
	}
	size := pixels.Bounds().Size()
	if longerSide := max(size.X, size.Y); longerSide > maxImageDimension {
		size = size.Mul(maxImageDimension).Div(longerSide)
		scaled := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
		draw.ApproxBiLinear.Scale(scaled, scaled.Rect, pixels, pixels.Bounds(), draw.Src, nil)
		pixels = scaled
	}
	var encoded bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, pixels)
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()), err
}
