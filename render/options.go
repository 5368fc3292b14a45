package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"image"
	"math"

	"agent-tty/fonts"
	"agent-tty/screen"
)

// The limits of Options.
const (
	MaxScale                     = 8
	MinFontSize, MaxFontSize     = 8, 128
	MinLineHeight, MaxLineHeight = 1, 3
	MaxPadding                   = 1024 // also the limit of Margin
	MaxRadius                    = 128
)

// Defaults, in pixels at scale 1.
const (
	defaultFontSize      = 14
	defaultWindowPadding = 16
	defaultWindowRadius  = 8
	defaultShadowMargin  = 32
)

// Options configures a Renderer. Lengths are in pixels at scale 1.
type Options struct {
	Profile    Profile
	Scale      int    // 1 to MaxScale; 0 means 1
	Window     bool   // add a title bar; also changes the defaults of Padding and Radius
	Title      string // for the title bar
	ShowCursor bool   // draw the cursor if the frame has it visible

	Font       *fonts.File // nil for the embedded font
	FontSize   float64     // 0 means 14
	LineHeight float64     // a multiple of the font's line height; 0 means 1
	Ligatures  bool

	Padding  *int         // between the cells and the window's edge; nil for the default
	Margin   *int         // around the window; nil for the default
	Radius   *int         // of the window's corners; nil for the default
	Backdrop screen.Color // behind the window: a direct colour, or DefaultColor for transparent
	Shadow   bool
	Crop     bool // drop the blank rows and columns at the edges

	ShowKeys bool     // reserve a bar for Overlay.Keys below the terminal
	Captions []string // every Overlay.Caption that will be drawn; reserves a bar that fits the longest
	// ExtraPadding is added to the window's size, with the cells centred.
	ExtraPadding image.Point
}

// Validate checks that each number is within its limits. Errors name the command-line flag.
func (o *Options) Validate() error {
	for _, option := range []struct {
		flag                    string
		value, minimum, maximum float64
	}{
		{"--scale", float64(cmp.Or(o.Scale, 1)), 1, MaxScale},
		{"--font-size", cmp.Or(o.FontSize, defaultFontSize), MinFontSize, MaxFontSize},
		{"--line-height", cmp.Or(o.LineHeight, 1), MinLineHeight, MaxLineHeight},
		{"--padding", float64(o.getPadding()), 0, MaxPadding},
		{"--margin", float64(o.getMargin()), 0, MaxPadding},
		{"--radius", float64(o.getRadius()), 0, MaxRadius},
	} {
		if isInRange := option.value >= option.minimum && option.value <= option.maximum; !isInRange {
			return fmt.Errorf("%s must be from %g to %g, got %g", option.flag, option.minimum, option.maximum, option.value)
		}
	}
	return nil
}

func resolveLength(explicit *int, hasDefault bool, defaultLength int) int {
	switch {
	case explicit != nil:
		return *explicit
	case hasDefault:
		return defaultLength
	}
	return 0
}

func (o *Options) getPadding() int { return resolveLength(o.Padding, o.Window, defaultWindowPadding) }
func (o *Options) getRadius() int  { return resolveLength(o.Radius, o.Window, defaultWindowRadius) }

func (o *Options) getMargin() int {
	return resolveLength(o.Margin, o.Shadow || o.Backdrop != screen.DefaultColor, defaultShadowMargin)
}

// WithOpaqueBackdrop returns the options for a format without transparency. Unless Backdrop
// is set, it becomes a darker shade of the profile's background.
func (o Options) WithOpaqueBackdrop() Options {
	const opaqueBlack = pixel(0xff << 24)
	o.Margin = new(o.getMargin())
	o.Backdrop = cmp.Or(o.Backdrop, mixPixels(toPixel(o.Profile.Palette.Background), opaqueBlack, 72).toColor())
	return o
}

// ComputeProfileHash returns the profile's hash, combined with the font options if any is set.
func (o *Options) ComputeProfileHash() string {
	metrics := newCellMetrics(o.FontSize, o.LineHeight)
	if o.Font == nil && !o.Ligatures && metrics.isDefault {
		return o.Profile.Hash()
	}
	data := fmt.Append(nil, o.Profile.Hash(), metrics.size, metrics.textHeight, o.Ligatures)
	if o.Font != nil {
		data = append(data, o.Font.SHA256[:]...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// ComputeCellSize returns a cell's size in pixels at scale 1. Zero arguments mean the defaults.
func ComputeCellSize(fontSize, lineHeight float64) image.Point {
	return newCellMetrics(fontSize, lineHeight).size
}

func roundToInt(x float64) int { return int(math.Round(x)) }
