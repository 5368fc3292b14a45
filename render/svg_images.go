package render

import (
	"encoding/base64"
	"image"
	"image/png"
	"slices"

	"agent-tty/screen"
)

// writeImages writes the inline images that are below the text, or those above it. Consecutive rows
// with the same slices share one element, since a viewer can show seams between elements.
func (s *svgWriter) writeImages(f *screen.Frame, belowText bool) {
	for top, end := 0, 0; top < len(f.Rows); top = end {
		for end = top + 1; end < len(f.Rows) && slices.EqualFunc(f.Rows[end-1].Images, f.Rows[end].Images, isContinuedBy); {
			end++
		}
		for _, slice := range f.Rows[top].Images {
			if isBelowText(slice) == belowText {
				s.writeImageSlice(slice, top, end-top)
			}
		}
	}
}

// isContinuedBy reports whether lower is the next row of the same image as upper, in the same columns.
func isContinuedBy(upper, lower screen.ImageSlice) bool {
	upper.TileRow++
	return upper == lower
}

func (s *svgWriter) writeImageSlice(slice screen.ImageSlice, row, rowCount int) {
	r := s.renderer
	clip, target := locateSlice(slice, image.Pt(0, row*s.cellSize.Y), s.cellSize)
	if target.Empty() {
		return
	}
	height := rowCount * s.cellSize.Y
	s.writeFormatted(`<svg x="%[1]d" y="%[2]d" width="%[3]d" height="%[4]d" viewBox="%[1]d %[2]d %[3]d %[4]d">`,
		clip.Min.X, clip.Min.Y, clip.Dx(), height)
	// Twice the displayed resolution stays sharp on a high-density display.
	if pixels := r.images.getPixels(slice.Placement, target.Size().Mul(max(r.scale, 2))); pixels != nil {
		id := s.defineImage(imageKey{slice.Placement.Image.Hash, slice.Placement.Source, pixels.Rect.Size()}, pixels)
		s.writeFormatted(`<use href="#i%d" x="%d" y="%d" width="%d" height="%d"/>`, id, target.Min.X, target.Min.Y, target.Dx(),
			target.Dy())
	} else {
		s.writeRect(target.Min.X, target.Min.Y, target.Dx(), target.Dy(), r.mixBackground(placeholderBorderWeight))
		inner := target.Inset(1)
		s.writeRect(inner.Min.X, inner.Min.Y, inner.Dx(), inner.Dy(), r.mixBackground(placeholderFillWeight))
	}
	s.writeText("</svg>\n")
}

// defineImage writes an image as a symbol on first use, and returns its number. The pixels are encoded
// again, so that none of a program's bytes reach the viewer's decoder.
func (s *svgWriter) defineImage(key imageKey, pixels *image.RGBA) int {
	id, isDefined := s.imageIDs[key]
	if isDefined {
		return id
	}
	id = len(s.imageIDs)
	s.imageIDs[key] = id
	s.writeFormatted(`<symbol id="i%[1]d" viewBox="0 0 %[2]d %[3]d" preserveAspectRatio="none">`+
		`<image width="%[2]d" height="%[3]d" href="data:image/png;base64,`, id, key.size.X, key.size.Y)
	encoder := base64.NewEncoder(base64.StdEncoding, s)
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(encoder, pixels) // Flush reports a write error
	_ = encoder.Close()
	s.writeText(`"/></symbol>`)
	return id
}
