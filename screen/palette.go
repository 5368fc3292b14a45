package screen

import (
	"strconv"
	"strings"
)

// A palette's slots are its indexed colours, then those of OSC 10, 11 and 12.
const (
	foregroundSlot = 256 + iota
	backgroundSlot
	cursorSlot
	colorSlotCount
)

func (p *Palette) getSlot(n int) *Color {
	switch n {
	case foregroundSlot:
		return &p.Foreground
	case backgroundSlot:
		return &p.Background
	case cursorSlot:
		return &p.Cursor
	}
	return &p.Indexed[n]
}

// formatColorSlot returns the OSC parameters that name a slot.
func formatColorSlot(slot int) string {
	if slot >= foregroundSlot {
		return strconv.Itoa(10 + slot - foregroundSlot)
	}
	return "4;" + strconv.Itoa(slot)
}

func (t *Terminal) handlePaletteCommand(body, terminator string) {
	for body != "" {
		var index, spec string
		index, body, _ = strings.Cut(body, ";")
		spec, body, _ = strings.Cut(body, ";")
		if n, err := strconv.ParseUint(index, 10, 8); err == nil {
			t.handleColorSpec(int(n), spec, terminator)
		}
	}
}

func (t *Terminal) resetIndexedColors(body string) {
	if body == "" && t.colorOverrides != nil {
		colors := *t.colorOverrides
		clear(colors.Indexed[:])
		t.setColors(colors)
	}
	for index := range strings.SplitSeq(body, ";") {
		if n, err := strconv.ParseUint(index, 10, 8); err == nil {
			t.setColor(int(n), DefaultColor)
		}
	}
}

// handleColorSpec reports or sets a colour.
func (t *Terminal) handleColorSpec(slot int, spec, terminator string) {
	if spec == "?" {
		r, g, b, _ := t.getColor(slot).GetRGB()
		t.queueReply("\x1b]%s;rgb:%04x/%04x/%04x%s", formatColorSlot(slot), int(r)*0x101, int(g)*0x101, int(b)*0x101, terminator)
	} else if c, ok := parseColor(spec); ok {
		t.setColor(slot, c)
	}
}

// getColor returns the program's colour, or else the profile's, or else xterm's.
func (t *Terminal) getColor(slot int) Color {
	for _, p := range [...]*Palette{t.colorOverrides, t.profilePalette} {
		if p != nil && *p.getSlot(slot) != DefaultColor {
			return *p.getSlot(slot)
		}
	}
	switch slot {
	case cursorSlot:
		return t.getColor(foregroundSlot)
	case foregroundSlot:
		return t.getColor(7)
	case backgroundSlot:
		return t.getColor(0)
	}
	return GetXtermColor(uint8(slot))
}

// GetXtermColor returns entry n of xterm's palette: 16 named colours, a cube and a grey ramp.
func GetXtermColor(n uint8) Color {
	switch {
	case n >= 232:
		gray := 8 + 10*(n-232)
		return NewRGBColor(gray, gray, gray)
	case n >= 16:
		levels, i := [...]uint8{0, 95, 135, 175, 215, 255}, n-16
		return NewRGBColor(levels[i/36], levels[i/6%6], levels[i%6])
	}
	return directColor | [...]Color{
		0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
		0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
	}[n]
}

func (t *Terminal) setColor(slot int, c Color) {
	var colors Palette
	if t.colorOverrides != nil {
		colors = *t.colorOverrides
	}
	*colors.getSlot(slot) = c
	t.setColors(colors)
}

func (t *Terminal) setColors(colors Palette) {
	if colors == (Palette{}) {
		t.colorOverrides = nil
	} else if t.colorOverrides == nil || colors != *t.colorOverrides {
		t.colorOverrides = new(colors)
	}
}

// parseColor reads X11's "rgb:r/g/b" and "#rgb", with 1 to 4 digits a channel.
func parseColor(spec string) (Color, bool) {
	var channels []string
	body, scaled := strings.CutPrefix(spec, "rgb:")
	if scaled {
		channels = strings.SplitN(body, "/", 4)
	} else if body, ok := strings.CutPrefix(spec, "#"); ok && len(body)%3 == 0 {
		n := len(body) / 3
		channels = []string{body[:n], body[n : 2*n], body[2*n:]}
	}
	var c Color
	for _, digits := range channels {
		v, err := strconv.ParseUint(digits, 16, 16)
		if err != nil || len(digits) > 4 {
			return 0, false
		}
		if size := 4 * len(digits); scaled {
			v = v * 0xffff / (1<<size - 1) >> 8
		} else {
			v = v << 8 >> size
		}
		c = c<<8 | Color(v)
	}
	return directColor | c, len(channels) == 3
}
