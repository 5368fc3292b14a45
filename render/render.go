// Package render draws a screen.Frame as pixels, PNG or SVG.
//
// A row is shaped if its text needs it. Each cell then becomes a cellAppearance (its
// glyphs and colours), which is either painted as a cached tile or written as SVG.
// Cells are rasterized with integer arithmetic, so they have the same pixels on every machine.
package render

import (
	"errors"
	"image"
	"maps"
	"slices"
)

const (
	// Outlines are designed for a cell of this size, in pixels. It is also the default cell size.
	cellWidth, cellHeight = 8, 16

	// MaxSide is the maximum width or height of a picture, in pixels.
	MaxSide = 16383
)

// ErrTooLarge is wrapped by the error for a picture that exceeds a size limit.
var ErrTooLarge = errors.New("the picture is too large")

// Renderer draws frames, and caches glyphs and tiles between them. It is not safe for concurrent use.
type Renderer struct {
	options      Options
	scale        int
	metrics      cellMetrics
	missingRunes map[rune]bool
	colors       colorTable
	painters     map[image.Point]*cellPainter // by horizontal and vertical scale
	painter      *cellPainter                 // for rows of normal size
	images       imageCache
}

// New returns a renderer. NewCanvas, WritePNG and WriteSVG report invalid options.
func New(options Options) *Renderer {
	r := &Renderer{
		options: options, scale: min(max(options.Scale, 1), MaxScale), metrics: newCellMetrics(options.FontSize, options.LineHeight),
		images:       imageCache{notices: map[string]bool{}},
		missingRunes: map[rune]bool{}, painters: map[image.Point]*cellPainter{},
	}
	r.painter = r.getPainter(image.Pt(r.scale, r.scale))
	return r
}

// GetCellSize returns a cell's width and height in pixels.
func (r *Renderer) GetCellSize() image.Point { return r.painter.cellSize }

// ComputeSize returns the size in pixels of the picture of an uncropped screen.
func (r *Renderer) ComputeSize(cols, rows int) (width, height int, err error) {
	canvas, err := r.NewCanvas(cols, rows)
	if err != nil {
		return 0, 0, err
	}
	return canvas.Size.X, canvas.Size.Y, nil
}

// GetMissingGlyphs returns the sorted code points drawn so far that no font has.
func (r *Renderer) GetMissingGlyphs() []rune { return slices.Sorted(maps.Keys(r.missingRunes)) }

// newGlyphCache returns a cache for text that is textHeight pixels high, or for unhinted outlines if that is 0.
func (r *Renderer) newGlyphCache(textHeight int) *glyphCache {
	c := &glyphCache{hasLigatures: r.options.Ligatures, capacity: maxGlyphCount / max(textHeight*textHeight/(cellHeight*cellHeight), 1)}
	c.missingRunes, c.finder.CustomFont = r.missingRunes, r.options.Font
	if textHeight%cellHeight == 0 {
		c.finder.Scale = textHeight / cellHeight
	}
	return c
}
