package render

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
	"testing"
)

// formatKittyImage transmits and displays an image whose left half is red and whose right half is green.
func formatKittyImage(width, height int, keys string) string {
	row := append(bytes.Repeat([]byte{255, 0, 0}, width/2), bytes.Repeat([]byte{0, 255, 0}, width/2)...)
	payload := base64.StdEncoding.EncodeToString(bytes.Repeat(row, height))
	return fmt.Sprintf("\x1b_Ga=T,f=24,s=%d,v=%d,%s;%s\x1b\\", width, height, keys, payload)
}

func TestImagesAreScaledToTheirCells(t *testing.T) {
	red, green := color.RGBA{255, 0, 0, 255}, color.RGBA{0, 255, 0, 255}
	for _, options := range []Options{{}, {Scale: 2}, {FontSize: 22, Window: true}} {
		for _, width := range []int{8, 32, 100} {
			options.Profile = getDarkProfile()
			r, f := New(options), emulateScreen(8, 5, "\x1b[2;2H"+formatKittyImage(width, width, "c=4,r=2"))
			img, canvas := drawFrame(r, f), newTestCanvas(r, f)
			area := canvas.GetSpanArea(1, 1, 5).Union(canvas.GetSpanArea(2, 1, 5))
			background := r.mixBackground(0).toRGBA()
			for point, expected := range map[image.Point]color.RGBA{
				area.Min: red, area.Max.Sub(image.Pt(1, 1)): green,
				area.Min.Sub(image.Pt(1, 0)): background, area.Max.Sub(image.Pt(1, 0)): background,
			} {
				if actual := img.RGBAAt(point.X, point.Y); actual != expected {
					t.Errorf("scale %d, font size %g, width %d: %v is %v, expected %v",
						options.Scale, options.FontSize, width, point, actual, expected)
				}
			}
		}
	}
}

func TestZIndexOrdersImagesAndText(t *testing.T) {
	imageAlone := drawOutput(Options{}, formatKittyImage(16, 16, "z=0"))
	if !bytes.Equal(drawOutput(Options{}, "ab\r"+formatKittyImage(16, 16, "z=0")), imageAlone) {
		t.Error("text shows through an image above it")
	}
	expected := drawOutput(Options{}, "\x1b[48;2;255;0;0ma\x1b[48;2;0;255;0mb")
	if !bytes.Equal(drawOutput(Options{}, "\x1b[44mab\r"+formatKittyImage(16, 16, "z=-1")), expected) {
		t.Error("an image below the text is not between the background and the glyphs")
	}
}

func TestUndecodableImageIsAPlaceholderWithANotice(t *testing.T) {
	// The header of a 16x16 PNG, with no pixel data.
	const truncatedPNG = "iVBORw0KGgoAAAANSUhEUgAAABAAAAAQCAYAAAAf8/9h"
	f := emulateScreen(8, 3, "\x1b]1337;File=inline=1:"+truncatedPNG+"\a")
	r := New(Options{Profile: getDarkProfile()})
	if actual := drawFrame(r, f).RGBAAt(8, 8); actual != r.mixBackground(placeholderFillWeight).toRGBA() {
		t.Errorf("the placeholder has colour %v", actual)
	}
	if err := r.WriteSVG(io.Discard, f); err != nil || len(r.GetImageNotices()) != 1 {
		t.Errorf("got the notices %q, and %v", r.GetImageNotices(), err)
	}
}

func TestSVGEmbedsARepeatedImageOnce(t *testing.T) {
	f := emulateScreen(8, 8, strings.Repeat(formatKittyImage(16, 32, "z=0")+"\r\n", 2))
	svg := string(encodeSVG(t, Options{Profile: getDarkProfile()}, f))
	if images, uses := strings.Count(svg, "<image"), strings.Count(svg, `href="#i0"`); images != 1 || uses != 2 {
		t.Errorf("got %d images and %d uses", images, uses)
	}
}
