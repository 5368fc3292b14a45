package render

import (
	"strings"
	"testing"

	"agent-tty/screen"
)

func TestBuiltinProfiles(t *testing.T) {
	hashes := map[string]bool{}
	for _, name := range ListBuiltinProfiles() {
		p, ok := LookupBuiltinProfile(name)
		if !ok || p.Name != name || len(p.Hash()) != 64 || hashes[p.Hash()] {
			t.Errorf("%s: found %v, hash %s", name, ok, p.Hash())
		}
		hashes[p.Hash()] = true
	}
	if _, ok := LookupBuiltinProfile("unknown"); ok {
		t.Error("found an unknown profile")
	}
	p := getDarkProfile().Palette
	var actual []string
	for _, c := range []screen.Color{p.Background, p.Foreground, p.Indexed[1], p.Indexed[15], p.Indexed[67], p.Indexed[255]} {
		actual = append(actual, FormatHex(c))
	}
	if strings.Join(actual, " ") != "#1e1e2e #cdd6f4 #cc6666 #eaeaea #5f87af #eeeeee" {
		t.Errorf("got %v", actual)
	}
}

func TestCatppuccinHasItsOwnBrightColorsAndCursor(t *testing.T) {
	p, _ := LookupBuiltinProfile("catppuccin-mocha")
	actual := FormatHex(p.Palette.Cursor)
	for _, c := range p.Palette.Indexed[7:16] {
		actual += " " + FormatHex(c)
	}
	if actual != "#f5e0dc #a6adc8 #585b70 #f37799 #89d88b #ebd391 #74a8fc #f2aede #6bd7ca #bac2de" {
		t.Errorf("got %s", actual)
	}
}

func TestNewProfile(t *testing.T) {
	p, err := NewProfile("mine", getDarkProfile(), "#AbC", "", "", strings.Fields("#000 #111 #222 #333 #444 #555 #666 #FFEEDD"))
	actual := p.Palette
	if err != nil || FormatHex(actual.Foreground) != "#aabbcc" || actual.Cursor != actual.Foreground ||
		FormatHex(actual.Background) != "#1e1e2e" ||
		FormatHex(actual.Indexed[7]) != "#ffeedd" || FormatHex(actual.Indexed[9]) != "#111111" ||
		FormatHex(actual.Indexed[21]) != "#0000ff" {
		t.Errorf("got %v, %v", p, err)
	}
	if same, _ := NewProfile("renamed", getDarkProfile(), "", "", "", nil); same.Hash() != getDarkProfile().Hash() ||
		p.Hash() == same.Hash() {
		t.Error("the hash should follow the colours alone")
	}
}

func TestNewProfileErrorNamesTheInvalidField(t *testing.T) {
	for _, bad := range []string{"red", "123456", "#12345", "#12345g", "#11223344", "#"} {
		if _, err := NewProfile("mine", getDarkProfile(), "", bad, "", nil); err == nil ||
			!strings.Contains(err.Error(), `background is "`+bad+`"`) {
			t.Errorf("%s: %v", bad, err)
		}
	}
	if _, err := NewProfile("mine", getDarkProfile(), "", "", "", make([]string, 9)); err == nil ||
		!strings.Contains(err.Error(), "8 or 16") {
		t.Error(err)
	}
}

func TestResolve(t *testing.T) {
	p, f := getDarkProfile(), &screen.Frame{Colors: &screen.Palette{Indexed: [256]screen.Color{2: screen.NewRGBColor(1, 2, 3)}}}
	for c, expected := range map[screen.Color]string{screen.NewIndexedColor(1): "#cc6666", screen.NewIndexedColor(2): "#010203",
		screen.NewRGBColor(0, 0, 9): "#000009", 0: ""} {
		if actual := FormatHex(p.Resolve(c, f)); actual != expected {
			t.Errorf("%x: got %q, expected %q", c, actual, expected)
		}
	}
	if actual := FormatHex(p.Resolve(screen.NewIndexedColor(2), nil)); actual != "#b5bd68" {
		t.Errorf("without a frame: %s", actual)
	}
}
