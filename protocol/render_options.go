package protocol

// RenderOptions holds the options that every picture and video has.
type RenderOptions struct {
	Out        string `json:"out,omitempty" help:"the file to write, whose extension gives the format"`
	Profile    string `json:"profile,omitempty" help:"the colour scheme"`
	Scale      int    `json:"scale" default:"1" help:"multiply the size, from 1 to 8"`
	Window     bool   `json:"window,omitempty" help:"add padding and a title bar"`
	Title      string `json:"title,omitempty" help:"the text of the title bar, which it turns on, and the heading of a page"`
	ShowCursor bool   `json:"showCursor,omitempty" help:"draw the cursor where the program shows it (the default for video)"`
	HideCursor bool   `json:"hideCursor,omitempty" help:"draw no cursor (the default for pictures)"`
	// ExtraWidth and ExtraHeight are pixels of additional padding, with which a tape reaches its exact size.
	ExtraWidth, ExtraHeight int `json:"-"`
	PictureStyle
	RedactOptions
}

// PictureStyle holds the font and frame options. One that is absent takes the profile's value.
type PictureStyle struct {
	Font       string  `json:"font,omitempty" help:"a TrueType or OpenType font file; missing glyphs come from the embedded fonts"`
	FontSize   float64 `json:"fontSize,omitempty" help:"the font size in pixels, from 8 to 128 (default 14)"`
	LineHeight float64 `json:"lineHeight,omitempty" help:"multiply the row height, from 1 to 3"`
	Ligatures  *bool   `json:"ligatures,omitempty" help:"draw the font's ligatures"`
	Padding    *int    `json:"padding,omitempty" help:"pixels between the cells and the window's edge (default 16 with --window)"`
	Margin     *int    `json:"margin,omitempty" help:"pixels around the window (default 32 with --shadow or --background)"`
	Background string  `json:"background,omitempty" help:"the colour behind the window, as #rrggbb"`
	Radius     *int    `json:"radius,omitempty" help:"the radius of the window's corners in pixels (default 8 with --window)"`
	Shadow     *bool   `json:"shadow,omitempty" help:"draw a shadow under the window"`
	Crop       *bool   `json:"crop,omitempty" help:"drop the blank rows and columns at the edges"`
}
