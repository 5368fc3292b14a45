package render

import (
	"bytes"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font/gofont/gomono"

	"agent-tty/fonts"
	"agent-tty/screen"
)

func TestWindowHasRoundedCornersAndAShadowOnItsBackdrop(t *testing.T) {
	f, backdrop := emulateScreen(20, 4, "text"), color.RGBA{200, 200, 250, 255}
	plain := decodePNG(t, encodePNG(t, Options{Profile: getDarkProfile(), Window: true}, f))
	for _, corner := range []image.Point{{0, 0}, {191, 0}, {0, 127}, {191, 127}} {
		if alpha := plain.RGBAAt(corner.X, corner.Y).A; alpha != 0 {
			t.Errorf("corner %v has alpha %d", corner, alpha)
		}
	}
	if plain.Rect.Max != image.Pt(192, 128) || plain.RGBAAt(8, 0).A != 255 {
		t.Errorf("the window has size %v, and %v after its corner", plain.Rect.Max, plain.RGBAAt(8, 0))
	}

	options := Options{Profile: getDarkProfile(), Window: true, Shadow: true, Backdrop: screen.NewRGBColor(200, 200, 250)}
	styled := decodePNG(t, encodePNG(t, options, f))
	inner := plain.Rect.Inset(defaultWindowRadius)
	if !bytes.Equal(cropPixels(styled, inner.Add(image.Pt(32, 32))), cropPixels(plain, inner)) {
		t.Error("the margin changed the window's content")
	}
	var reds []uint8
	for y := 32 + 128; y < styled.Rect.Max.Y; y++ {
		reds = append(reds, styled.RGBAAt(128, y).R)
	}
	if !slices.IsSorted(reds) || reds[0] > 150 || styled.RGBAAt(128, styled.Rect.Max.Y-1) != backdrop || styled.RGBAAt(0, 0) != backdrop {
		t.Errorf("the shadow does not fade into the backdrop: %v", reds)
	}
}

func TestLinesJoinAtEveryCellSize(t *testing.T) {
	for fontSize := float64(MinFontSize); fontSize <= 32; fontSize++ {
		r := New(Options{Profile: getDarkProfile(), FontSize: fontSize, LineHeight: 1.3})
		img, fg := drawFrame(r, emulateScreen(3, 3, " │\r\n─┼─\r\n │")), toPixel(getDarkProfile().Palette.Foreground).toRGBA()
		countSolid := func(start, step image.Point) (count int) {
			for p := start; p.In(img.Rect); p = p.Add(step) {
				if img.RGBAAt(p.X, p.Y) == fg {
					count++
				}
			}
			return count
		}
		thickness := countSolid(image.Point{}, image.Pt(1, 0))
		if vertical := countSolid(image.Point{}, image.Pt(0, 1)); thickness == 0 || vertical != thickness {
			t.Errorf("font size %g: the lines are %d and %d pixels thick", fontSize, thickness, vertical)
		}
		for y := range img.Rect.Dy() {
			if count := countSolid(image.Pt(0, y), image.Pt(1, 0)); count != thickness && count != img.Rect.Dx() {
				t.Errorf("font size %g: pixel row %d has %d solid pixels", fontSize, y, count)
			}
		}
	}
}

func TestCropKeepsEverythingVisible(t *testing.T) {
	for _, c := range []struct {
		output     string
		showCursor bool
		expected   image.Rectangle
	}{
		{"\x1b[2;3Hab\x1b[4;4H漢", false, image.Rect(2, 1, 5, 4)},
		{"a\x1b[3;5H", true, image.Rect(0, 0, 5, 3)},
		{"\x1b[2;2H\x1b[44m \x1b[0;4m ", false, image.Rect(1, 1, 3, 2)},
		{"\x1b#6 ab", false, image.Rect(0, 0, 6, 1)},
		{"", false, image.Rect(0, 0, 1, 1)},
	} {
		options, f := Options{Profile: getDarkProfile(), ShowCursor: c.showCursor}, emulateScreen(12, 5, c.output)
		whole := drawFrame(New(options), f)
		options.Crop = true
		area := image.Rect(c.expected.Min.X*8, c.expected.Min.Y*16, c.expected.Max.X*8, c.expected.Max.Y*16)
		if cropped := decodePNG(t, encodePNG(t, options, f)); !bytes.Equal(cropped.Pix, cropPixels(whole, area)) {
			t.Errorf("%q: got %v pixels, expected the area %v", c.output, cropped.Rect.Max, area)
		}
	}
}

func TestCustomFontFallsBackToTheEmbeddedFonts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "GoMono.ttf")
	if err := os.WriteFile(path, gomono.TTF, 0o600); err != nil {
		t.Fatal(err)
	}
	font, err := fonts.LoadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	custom := Options{Font: font, Ligatures: true}
	for _, output := range []string{"abc", "\x1b[1mabc"} {
		if actual := drawOutput(custom, output); bytes.Equal(actual, drawOutput(Options{}, output)) ||
			bytes.Equal(actual, drawOutput(custom, "")) {
			t.Errorf("%q is not drawn in the custom font", output)
		}
	}
	const fallbackText = "漢 😀 سلام \uf015 ┼"
	if !bytes.Equal(drawOutput(custom, fallbackText), drawOutput(Options{}, fallbackText)) {
		t.Error("characters that the font lacks are not drawn in the embedded fonts")
	}
	if custom.ComputeProfileHash() == (&Options{Ligatures: true}).ComputeProfileHash() {
		t.Error("the profile hash does not depend on the font")
	}
}

func TestDoubleSizeRowsAreEnlarged(t *testing.T) {
	doubled := drawFrame(New(Options{Profile: getDarkProfile()}), emulateScreen(8, 2, "\x1b#3Ag漢\r\n\x1b#4Ag漢"))
	if !bytes.Equal(doubled.Pix, drawFrame(New(Options{Profile: getDarkProfile(), Scale: 2}), emulateScreen(4, 1, "Ag漢")).Pix) {
		t.Error("the two halves of a double-height row differ from the text at scale 2")
	}
	if !bytes.Equal(drawOutput(Options{}, "\x1b#6▌\x1b[41m "), drawOutput(Options{}, "█ \x1b[41m  ")) {
		t.Error("the cells of a double-width row are not two columns wide")
	}
}

func TestKeysAndCaptionsCoverNoCell(t *testing.T) {
	f, caption := buildRandomText(30, 4, 7, 3), "A caption that is long enough to need two lines"
	options := Options{Profile: getDarkProfile(), ShowKeys: true, Captions: []string{caption}}
	canvas, plain := newTestCanvas(New(options), f), drawFrame(New(Options{Profile: getDarkProfile()}), f)
	seen := map[string]bool{}
	for _, overlay := range []Overlay{
		{}, {Caption: caption}, {Keys: []string{"Down"}}, {Keys: []string{"Down", " "}},
		{Keys: []string{"Up", strings.Repeat("long ", 20)}}, {Caption: strings.Repeat("\x1b[2J\n", 50)},
	} {
		img := image.NewRGBA(image.Rectangle{Max: canvas.Size})
		canvas.Draw(img, f, overlay)
		if !bytes.Equal(cropPixels(img, canvas.CellArea), plain.Pix) {
			t.Errorf("%+v covers a cell", overlay)
		}
		bars := string(cropPixels(img, canvas.BarArea))
		if seen[bars] {
			t.Errorf("%+v is not drawn", overlay)
		}
		seen[bars] = true
	}
}

func TestWrapCaption(t *testing.T) {
	for caption, expected := range map[string][]string{
		" ":                                 nil,
		"one two three":                     {"one two", "three"},
		"a\r\nb\tc":                         {"a", "b c"},
		"漢字漢字漢字":                            {"漢字漢字漢", "字"},
		"first line then more than can fit": {"first line", "then more…"},
	} {
		if actual := wrapCaption(caption, 10, 2); !slices.Equal(actual, expected) {
			t.Errorf("%q: got %q, expected %q", caption, actual, expected)
		}
	}
}

func TestPointerIsDrawnAtItsCell(t *testing.T) {
	f := emulateScreen(20, 6, "")
	canvas, white := newTestCanvas(New(Options{Profile: getDarkProfile()}), f), color.RGBA{255, 255, 255, 255}
	released, pressed := image.NewRGBA(image.Rectangle{Max: canvas.Size}), image.NewRGBA(image.Rectangle{Max: canvas.Size})
	canvas.Draw(released, f, Overlay{Pointer: Pointer{Visible: true, Row: 2, Col: 10}})
	canvas.Draw(pressed, f, Overlay{Pointer: Pointer{Visible: true, Pressed: true, Row: 2, Col: 10}})
	const tipX, tipY = 84, 40
	if released.RGBAAt(tipX+2, tipY+6) != white || released.RGBAAt(tipX-5, tipY) != released.RGBAAt(0, 0) {
		t.Error("the arrow's tip is not at the centre of the cell")
	}
	if pressed.RGBAAt(tipX-5, tipY) == released.RGBAAt(0, 0) {
		t.Error("a pressed button is not shown")
	}
}

func BenchmarkStyledPNG(b *testing.B) {
	options, f := Options{Profile: getDarkProfile(), Window: true, Shadow: true, Scale: 4}, buildRandomText(80, 24, 7, 1)
	for b.Loop() {
		encodePNG(b, options, f)
	}
}
