package render

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/screen"
)

func emulateOutput(output string) *screen.Frame {
	terminal := screen.New(12, 2, 0)
	_, _ = terminal.Write([]byte(output))
	return terminal.GetFrame()
}

// isWithinOne allows for the rounding between straight and premultiplied alpha.
func isWithinOne(a, b uint8) bool { return max(a, b)-min(a, b) <= 1 }

func TestPNGHoldsTheDrawnPixels(t *testing.T) {
	check := func(t testReporter, opts Options, f *screen.Frame) {
		actual, expected := decodePNG(t, encodePNG(t, opts, f)), drawFrame(New(opts), f)
		if actual.Rect != expected.Rect || !slices.EqualFunc(actual.Pix, expected.Pix, isWithinOne) {
			t.Fatal("the PNG differs from the drawing")
		}
	}
	rapid.Check(t, func(t *rapid.T) { check(t, generateOptions(t), generateFrame(t)) })
	for colors := 15; colors <= 20; colors++ { // on both sides of a full palette
		check(t, Options{Profile: getDarkProfile()}, buildRandomText(120, 40, colors, 1))
	}
	check(t, Options{Profile: getDarkProfile(), Scale: 2}, buildRandomText(1000, 3, 200, 8))
}

// The hashes must hold on every system and processor. If a change is meant to
// alter them, increment rendererRevision too.
func TestGoldenImageHashes(t *testing.T) {
	light, _ := LookupBuiltinProfile("reference-light")
	for _, c := range []struct {
		opts     Options
		f        *screen.Frame
		expected string
	}{
		{Options{Profile: getDarkProfile(), ShowCursor: true}, buildSampleSheet(), "png e2fede2cf01de593 svg 6986913c8dd5c864"},
		{Options{Profile: light, Scale: 2, Window: true, Title: "sheet 🚀"}, buildSampleSheet(),
			"png d78b0f11692c643e svg d5710fe08e6feeee"},
		{Options{Profile: getDarkProfile(), Scale: 5}, buildSampleSheet(), "png 6b3351b177a140bb svg e9ad28a0eadad5c6"},
		{Options{Profile: getDarkProfile()}, buildRandomText(80, 24, 7, 1), "png a3f82e4f438d31f2 svg e5c73e9eb0cdf075"},
	} {
		actual := fmt.Sprintf("png %.8x svg %.8x", sha256.Sum256(encodePNG(t, c.opts, c.f)), sha256.Sum256(encodeSVG(t, c.opts, c.f)))
		if actual != c.expected {
			t.Errorf("got %q, expected %q", actual, c.expected)
		}
	}
}

func TestPNGBytesDoNotDependOnWhichCoreCompresses(t *testing.T) {
	opts, f := Options{Profile: getDarkProfile()}, buildRandomText(120, 40, 230, 8)
	expected := encodePNG(t, opts, f)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for i := range 12 {
		runtime.GOMAXPROCS(1 + i%3)
		if !bytes.Equal(encodePNG(t, opts, f), expected) {
			t.Fatal("the bytes changed")
		}
	}
}

func TestEachAttributeScriptAndCursorRendersDifferently(t *testing.T) {
	outputs := []string{"", "한", "글", "か", "カ", "漢", "😀", "🚀", "\x1b[1m한", "\x1b[3m한", "q", "q\u0307", "❤ ", "❤\ufe0f ", "\U0010fffd",
		"\x1b[?5hag", "\x1b]11;#102030\aag", "\x1b]4;1;#00ff00\a\x1b[31mag"}
	for _, sgr := range strings.Fields("0 1 2 3 1;3 4 4:2 4:3 4:4 4:5 4;58;5;1 7 9 53 31 41") {
		outputs = append(outputs, "\x1b["+sgr+"mag")
	}
	for _, shape := range "246" {
		outputs = append(outputs, "\x1b[?25h\x1b["+string(shape)+" qag\r", "\x1b[?25h\x1b[7m\x1b["+string(shape)+" qag\r")
	}
	seen := map[string]string{}
	for _, output := range outputs {
		picture := string(encodePNG(t, Options{Profile: getDarkProfile(), ShowCursor: true}, emulateOutput("\x1b[?25l"+output)))
		if other, ok := seen[picture]; ok {
			t.Errorf("%q renders the same as %q", output, other)
		}
		seen[picture] = output
	}
}

func TestEquivalentOutputsRenderIdentically(t *testing.T) {
	for _, pair := range [][2]string{
		{"\x1b[8;4msecret", ""},
		{"e\u0301", "é"},
		{"\u1112\u1161\u11ab", "한"},
		{"a\u200d", "a"},
		{"a\u3000b", "a  b"},
		{"\x1b]8;;file:///x\aa b", "a b"},
	} {
		if opts := (Options{Profile: getDarkProfile()}); !bytes.Equal(encodePNG(t, opts, emulateOutput(pair[0])),
			encodePNG(t, opts, emulateOutput(pair[1]))) {
			t.Errorf("%q differs from %q", pair[0], pair[1])
		}
	}
}

func TestCursorIsDrawnOnlyIfEnabledAndVisible(t *testing.T) {
	picture := func(show bool, output string) []byte {
		return encodePNG(t, Options{Profile: getDarkProfile(), ShowCursor: show}, emulateOutput(output))
	}
	if without := picture(false, "$ "); bytes.Equal(without, picture(true, "$ ")) || !bytes.Equal(without, picture(true, "$ \x1b[?25l")) {
		t.Error("the cursor must be drawn only with ShowCursor and DECTCEM set")
	}
}

func TestEmojiKeepTheirColoursAndSequences(t *testing.T) {
	picture := func(text string, fg screen.Color) []byte {
		return encodePNG(t, Options{Profile: getDarkProfile()}, buildFrame(2, buildCells(text, screen.Style{Fg: fg})))
	}
	for sequence, start := range map[string]string{"🇯🇵": "🇯🇲", "👩‍💻": "👩", "👍🏽": "👍", "⏺\ufe0f": "⏺", "1\ufe0f\u20e3": "1"} {
		if actual := picture(sequence, 0); !bytes.Equal(actual, picture(sequence, screen.NewIndexedColor(1))) ||
			bytes.Equal(actual, picture(start, 0)) {
			t.Errorf("%+q is not drawn as its own emoji", sequence)
		}
	}
}

func TestCombiningMarksAreTruncatedAtTheLimit(t *testing.T) {
	renderMarks := func(n int) []byte {
		return encodePNG(t, Options{Profile: getDarkProfile()}, buildFrame(2, buildPlainCells("q"+strings.Repeat("\u0307", n))))
	}
	if !bytes.Equal(renderMarks(1e6), renderMarks(maxMarkBytes)) {
		t.Error("marks past the limit were drawn")
	}
}

func TestMissingGlyphsAreReported(t *testing.T) {
	r := New(Options{Profile: getDarkProfile()})
	if err := r.WritePNG(io.Discard, buildSampleSheet()); err != nil {
		t.Fatal(err)
	}
	if actual := r.GetMissingGlyphs(); !slices.Equal(actual, []rune{0xf303, 0x10fffd}) {
		t.Errorf("got %U", actual)
	}
}

func TestComputeSize(t *testing.T) {
	for _, c := range []struct {
		opts       Options
		cols, rows int
		expected   string
	}{
		{Options{}, 80, 24, "640x384 <nil>"},
		{Options{Scale: 2, Window: true}, 80, 24, "1344x896 <nil>"},
		{Options{Scale: 2}, 1000, 511, "16000x16352 <nil>"},
		{Options{Scale: 2}, 1000, 512, "past the limit of 16383"},
		{Options{Scale: 9}, 80, 24, "--scale must be from 1 to 8, got 9"},
		{Options{Scale: -1}, 80, 24, "--scale must be from 1 to 8"},
		{Options{FontSize: 22, LineHeight: 1.2, Padding: new(60)}, 80, 24, "1160x840 <nil>"},
		{Options{Window: true, Shadow: true}, 80, 24, "736x512 <nil>"},
		{Options{ShowKeys: true, Captions: []string{"one", "two\nlines"}}, 80, 24, "640x464 <nil>"},
		{Options{FontSize: 7}, 80, 24, "--font-size must be from 8 to 128"},
		{Options{LineHeight: 0.5}, 80, 24, "--line-height must be from 1 to 3"},
		{Options{Margin: new(-1)}, 80, 24, "--margin must be from 0 to 1024"},
		{Options{FontSize: 128, Scale: 8}, 1, 1, "lower --font-size or --scale"},
		{Options{}, 0, 24, "nothing to draw"},
	} {
		r := New(c.opts)
		w, h, err := r.ComputeSize(c.cols, c.rows)
		if actual := fmt.Sprintf("%dx%d %v", w, h, err); !strings.Contains(actual, c.expected) {
			t.Errorf("got %q, expected %q", actual, c.expected)
		}
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteErrorsAreReturned(t *testing.T) {
	r := New(Options{Profile: getDarkProfile()})
	if !errors.Is(r.WritePNG(failingWriter{}, buildSampleSheet()), io.ErrShortWrite) ||
		!errors.Is(r.WriteSVG(failingWriter{}, buildSampleSheet()), io.ErrShortWrite) {
		t.Error("a write error was not returned")
	}
}
