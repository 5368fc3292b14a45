package render

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"agent-tty/screen"
)

// rendererRevision identifies everything besides the palette that determines a picture.
// Increment it whenever the golden image hashes in the tests change.
const rendererRevision = "JetBrains Mono 14px, 8x16 cells, revision 3"

// Profile is a named set of colours.
type Profile struct {
	Name    string
	Palette screen.Palette
}

// Hash returns the SHA-256, in hex, of the palette and rendererRevision.
func (p Profile) Hash() string {
	data := []byte(rendererRevision)
	for _, c := range append([]screen.Color{p.Palette.Foreground, p.Palette.Background, p.Palette.Cursor}, p.Palette.Indexed[:]...) {
		data = binary.BigEndian.AppendUint32(data, uint32(c))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Resolve returns the direct colour of an indexed one, applying the palette overrides
// of frame, which may be nil. Any other colour is returned as it is.
func (p *Profile) Resolve(c screen.Color, frame *screen.Frame) screen.Color {
	n, indexed := c.GetIndex()
	switch {
	case !indexed:
		return c
	case frame != nil && frame.Colors != nil && frame.Colors.Indexed[n] != screen.DefaultColor:
		return frame.Colors.Indexed[n]
	}
	return p.Palette.Indexed[n]
}

// FormatHex returns a direct colour as #rrggbb, and "" for any other.
func FormatHex(c screen.Color) string {
	r, g, b, direct := c.GetRGB()
	if !direct {
		return ""
	}
	return "#" + hex.EncodeToString([]byte{r, g, b})
}

// NewProfile returns base with some colours replaced. Each is #rrggbb or #rgb,
// or empty to keep base's; a cursor that had base's foreground colour follows
// the new one. A palette of 8 colours serves for the bright ones too.
func NewProfile(name string, base Profile, foreground, background, cursor string, palette []string) (Profile, error) {
	if n := len(palette); n != 0 && n != 8 && n != 16 {
		return Profile{}, fmt.Errorf("profile %q: the palette has %d colours; give 8 or 16", name, n)
	}
	p := Profile{name, base.Palette}
	var err error
	setColor := func(c *screen.Color, field, text string) {
		if text == "" || err != nil {
			return
		}
		parsed, ok := ParseColor(text)
		*c = parsed
		if !ok {
			err = fmt.Errorf("profile %q: %s is %q; write a colour as #rrggbb or #rgb", name, field, text)
		}
	}
	setColor(&p.Palette.Foreground, "foreground", foreground)
	setColor(&p.Palette.Background, "background", background)
	if base.Palette.Cursor == base.Palette.Foreground {
		p.Palette.Cursor = p.Palette.Foreground
	}
	setColor(&p.Palette.Cursor, "cursor", cursor)
	for i := 0; i < 16 && len(palette) > 0; i++ {
		setColor(&p.Palette.Indexed[i], "palette entry "+strconv.Itoa(i), palette[i%len(palette)])
	}
	if err != nil {
		return Profile{}, err
	}
	return p, nil
}

// ParseColor parses #rrggbb or #rgb.
func ParseColor(text string) (screen.Color, bool) {
	digits, ok := strings.CutPrefix(strings.TrimSpace(text), "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	c, err := hex.DecodeString(digits)
	if !ok || err != nil || len(c) != 3 {
		return 0, false
	}
	return screen.NewRGBColor(c[0], c[1], c[2]), true
}
