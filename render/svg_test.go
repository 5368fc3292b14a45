package render

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agent-tty/screen"
)

func encodeSVG(t testReporter, opts Options, f *screen.Frame) []byte {
	var out bytes.Buffer
	if err := New(opts).WriteSVG(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestSVGEscapesText(t *testing.T) {
	const markup = `</text><script>alert("&amp;")</script>]]>`
	f := buildFrame(70, buildPlainCells(markup), buildPlainCells("  漢字 e\u0301 👩‍💻 ─┐ \uffff"),
		slices.Concat(buildPlainCells("key "), buildCells("hid漢", screen.Style{Attrs: screen.Invisible}), buildPlainCells("!")))
	var lines []string
	for d := xml.NewDecoder(bytes.NewReader(encodeSVG(t,
		Options{Profile: getDarkProfile(), Window: true, Title: markup + "\x1b\xff"}, f))); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "text" {
			var text struct {
				Runs []string `xml:"tspan"`
			}
			if err := d.DecodeElement(&text, &start); err != nil {
				t.Fatal(err)
			}
			lines = append(lines, strings.Join(text.Runs, ""))
		}
	}
	if expected := []string{markup + " \ufffd", markup, "  漢字 e\u0301 👩‍💻 ─┐ \ufffd", "key      !"}; !slices.Equal(lines, expected) {
		t.Errorf("got %q, expected %q", lines, expected)
	}
}

func TestSVGMatchesPNG(t *testing.T) {
	sheet := buildSampleSheet()
	sheet.Cursor.Row, sheet.Cursor.Col = 8, 0 // on an icon that overflows its cell
	assertSVGMatchesPNG(t, Options{Profile: getDarkProfile(), Scale: 4, Window: true, Title: "sheet", ShowCursor: true}, sheet)

	output := "a => b ┼ \x1b[4mسلام\x1b[m हिंदी\r\n\x1b#6\x1b[44mwide\x1b[m\r\n\x1b#3tall\r\n\x1b#4tall\r\ntext\r" +
		formatKittyImage(24, 24, "z=-1") + "\r\n" + formatKittyImage(40, 40, "c=9,r=2")
	assertSVGMatchesPNG(t, Options{
		Profile: getDarkProfile(), Scale: 4, FontSize: 18, LineHeight: 1.2, Ligatures: true,
		Window: true, Shadow: true, Backdrop: screen.NewRGBColor(200, 200, 250),
	}, emulateScreen(24, 10, output))
}

func assertSVGMatchesPNG(t *testing.T, opts Options, f *screen.Frame) {
	t.Helper()
	convert := exec.Command("rsvg-convert")
	convert.Stdin = bytes.NewReader(encodeSVG(t, opts, f))
	converted, err := convert.Output()
	if err != nil {
		t.Fatal(err)
	}
	actual, expected := decodePNG(t, converted), drawFrame(New(opts), f)
	if actual.Rect != expected.Rect {
		t.Fatalf("size %v, expected %v", actual.Rect, expected.Rect)
	}
	for y := 0; y < expected.Rect.Dy(); y += 64 {
		for x := 0; x < expected.Rect.Dx(); x += 32 {
			area, total := image.Rect(x, y, x+32, y+64).Intersect(expected.Rect), 0
			a, b := cropPixels(actual, area), cropPixels(expected, area)
			for i := range a {
				total += int(max(a[i], b[i]) - min(a[i], b[i]))
			}
			if mean := total / len(a); mean > 8 {
				t.Errorf("%v differs by %d on average", area, mean)
			}
		}
	}
}
