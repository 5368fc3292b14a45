package render

import "agent-tty/screen"

type theme struct {
	name                           string
	foreground, background, cursor uint32
	ansi                           [16]uint32
}

var (
	referenceColors = [16]uint32{
		0x1d1f21, 0xcc6666, 0xb5bd68, 0xf0c674, 0x81a2be, 0xb294bb, 0x8abeb7, 0xc5c8c6,
		0x666666, 0xd54e53, 0xb9ca4a, 0xe7c547, 0x7aa6da, 0xc397d8, 0x70c0b1, 0xeaeaea}
	solarizedColors = [16]uint32{
		0x073642, 0xdc322f, 0x859900, 0xb58900, 0x268bd2, 0xd33682, 0x2aa198, 0xeee8d5,
		0x002b36, 0xcb4b16, 0x586e75, 0x657b83, 0x839496, 0x6c71c4, 0x93a1a1, 0xfdf6e3}
)

func listThemes() []theme {
	return []theme{
		{"reference-dark", 0xcdd6f4, 0x1e1e2e, 0xcdd6f4, referenceColors},
		{"reference-light", 0x4c4f69, 0xeff1f5, 0x4c4f69, referenceColors},
		{"catppuccin-mocha", 0xcdd6f4, 0x1e1e2e, 0xf5e0dc, [16]uint32{
			0x45475a, 0xf38ba8, 0xa6e3a1, 0xf9e2af, 0x89b4fa, 0xf5c2e7, 0x94e2d5, 0xa6adc8,
			0x585b70, 0xf37799, 0x89d88b, 0xebd391, 0x74a8fc, 0xf2aede, 0x6bd7ca, 0xbac2de}},
		{"dracula", 0xf8f8f2, 0x282a36, 0xf8f8f2, [16]uint32{
			0x21222c, 0xff5555, 0x50fa7b, 0xf1fa8c, 0xbd93f9, 0xff79c6, 0x8be9fd, 0xf8f8f2,
			0x6272a4, 0xff6e6e, 0x69ff94, 0xffffa5, 0xd6acff, 0xff92df, 0xa4ffff, 0xffffff}},
		{"gruvbox-dark", 0xebdbb2, 0x282828, 0xebdbb2, [16]uint32{
			0x282828, 0xcc241d, 0x98971a, 0xd79921, 0x458588, 0xb16286, 0x689d6a, 0xa89984,
			0x928374, 0xfb4934, 0xb8bb26, 0xfabd2f, 0x83a598, 0xd3869b, 0x8ec07c, 0xebdbb2}},
		{"nord", 0xd8dee9, 0x2e3440, 0xd8dee9, [16]uint32{
			0x3b4252, 0xbf616a, 0xa3be8c, 0xebcb8b, 0x81a1c1, 0xb48ead, 0x88c0d0, 0xe5e9f0,
			0x4c566a, 0xbf616a, 0xa3be8c, 0xebcb8b, 0x81a1c1, 0xb48ead, 0x8fbcbb, 0xeceff4}},
		{"solarized-dark", 0x839496, 0x002b36, 0x839496, solarizedColors},
		{"solarized-light", 0x657b83, 0xfdf6e3, 0x657b83, solarizedColors},
		{"tokyo-night", 0xc0caf5, 0x1a1b26, 0xc0caf5, [16]uint32{
			0x15161e, 0xf7768e, 0x9ece6a, 0xe0af68, 0x7aa2f7, 0xbb9af7, 0x7dcfff, 0xa9b1d6,
			0x414868, 0xf7768e, 0x9ece6a, 0xe0af68, 0x7aa2f7, 0xbb9af7, 0x7dcfff, 0xc0caf5}},
	}
}

// ListBuiltinProfiles lists the built-in profiles, the default first.
func ListBuiltinProfiles() []string {
	var names []string
	for _, t := range listThemes() {
		names = append(names, t.name)
	}
	return names
}

// LookupBuiltinProfile returns the built-in profile of that name.
func LookupBuiltinProfile(name string) (Profile, bool) {
	for _, t := range listThemes() {
		if t.name == name {
			return Profile{name, t.buildPalette()}, true
		}
	}
	return Profile{}, false
}

// buildPalette completes the theme with xterm's colour cube and grey ramp.
func (t *theme) buildPalette() screen.Palette {
	direct := func(c uint32) screen.Color { return screen.NewRGBColor(uint8(c>>16), uint8(c>>8), uint8(c)) }
	p := screen.Palette{Foreground: direct(t.foreground), Background: direct(t.background), Cursor: direct(t.cursor)}
	for i, c := range t.ansi {
		p.Indexed[i] = direct(c)
	}
	for i := len(t.ansi); i < len(p.Indexed); i++ {
		p.Indexed[i] = screen.GetXtermColor(uint8(i))
	}
	return p
}
