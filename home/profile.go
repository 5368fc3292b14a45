package home

// Profile is a user's colour scheme and picture style.
type Profile struct {
	Base       string   `json:"base"`
	Foreground string   `json:"foreground"`
	Background string   `json:"background"`
	Cursor     string   `json:"cursor"`
	Palette    []string `json:"palette"`

	// Defaults for the picture options of the same names.
	Font       string  `json:"font"` // relative to the directory of config.json
	FontSize   float64 `json:"fontSize"`
	LineHeight float64 `json:"lineHeight"`
	Ligatures  bool    `json:"ligatures"`
	Window     bool    `json:"window"`
	Padding    *int    `json:"padding"`
	Margin     *int    `json:"margin"`
	Backdrop   string  `json:"backdrop"` // for --background, since Background is the terminal's colour
	Radius     *int    `json:"radius"`
	Shadow     bool    `json:"shadow"`
	Crop       bool    `json:"crop"`
}
