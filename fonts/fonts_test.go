package fonts

import (
	"io/fs"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/image/font/sfnt"
)

func TestVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

func TestVerifyNamesADamagedFont(t *testing.T) {
	truncated := icons[:1000]
	f := &fallbackFaces[1]
	*f = face{name: "icons", data: &truncated, kind: f.kind, size: f.size}
	defer func() { *f = face{name: "icons", data: &icons, kind: f.kind, size: f.size} }()
	if err := Verify(); err == nil || !strings.Contains(err.Error(), "icons") {
		t.Errorf("got %v", err)
	}
}

func TestEveryGlyphLoads(t *testing.T) {
	var buf sfnt.Buffer
	total := len(emojiIndex)
	for _, f := range listFaces() {
		total += len(*f.data)
		parsed, err := f.parseFont()
		if err != nil {
			t.Fatal(f.name, err)
		}
		for i := range parsed.NumGlyphs() {
			if _, err := f.loadGlyph(&buf, sfnt.GlyphIndex(i)); err != nil {
				t.Fatalf("%s, glyph %d: %v", f.name, i, err)
			}
		}
	}
	if total > 20e6 {
		t.Errorf("the fonts take %d bytes, more than 20 MB", total)
	}
}

func TestFallback(t *testing.T) {
	var f Finder
	for kind, text := range map[Kind]string{Main: "aÉλЖ", Icon: "\ue5ff\U000f0214", Monospace: "漢かカ한㐀✻م", Proportional: "שकก⏺"} {
		for _, r := range text {
			if g, ok := f.FindGlyph(r, 0); !ok || g.Kind != kind || len(g.Outline) == 0 {
				t.Errorf("%U: found %v, kind %d, %d segments; expected kind %d", r, ok, g.Kind, len(g.Outline), kind)
			}
		}
	}
	for _, r := range []rune{0xf303, 0x378, 0x10fffd, -1} {
		if _, ok := f.FindGlyph(r, 0); ok {
			t.Errorf("%U has a glyph", r)
		}
	}
}

func TestEveryEmojiInTheIndexIsFound(t *testing.T) {
	var f Finder
	for line := range strings.Lines(emojiIndex) {
		sequence, layers, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if actual := len(f.FindEmoji(sequence)); actual == 0 || actual != len(layers)/12 {
			t.Fatalf("%+q has %d layers, expected %d", sequence, actual, len(layers)/12)
		}
	}
}

func TestEmojiPresentation(t *testing.T) {
	var f Finder
	for sequence, expected := range map[string]bool{"⏺": false, "⏺\ufe0f": true, "😀": true, "😀\ufe0f": true, "1": false,
		"1\ufe0f\u20e3": true, "a": false, "": false} {
		if actual := f.FindEmoji(sequence) != nil; actual != expected {
			t.Errorf("%+q: emoji is %v", sequence, actual)
		}
	}
	if flag := f.FindEmoji("🏳\ufe0f\u200d🌈"); flag == nil || !reflect.DeepEqual(flag, f.FindEmoji("🏳\u200d🌈")) {
		t.Error("a sequence should be the same with and without U+FE0F")
	}
}

func TestLicencesNamedInTheNoticeAreShipped(t *testing.T) {
	notice, err := fs.ReadFile(GetLicenses(), "licenses/NOTICE.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range strings.Fields(string(notice)) {
		if name := strings.TrimSuffix(word, ","); strings.HasSuffix(name, ".txt") {
			if text, err := fs.ReadFile(GetLicenses(), "licenses/"+name); err != nil || len(text) < 500 {
				t.Errorf("%s: %d bytes, %v", name, len(text), err)
			}
		}
	}
}
