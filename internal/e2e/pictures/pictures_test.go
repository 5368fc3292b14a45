// Package pictures_test checks pictures and videos of real programs, made through the CLI.
package pictures_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font/gofont/gomono"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

// quadrantColors are the test image's colours, in row-major order.
var quadrantColors = [4]color.RGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 0, 255}}

func encodeQuadrantImage(t *testing.T) string {
	img := image.NewRGBA(image.Rect(0, 0, 96, 96))
	for i, fill := range quadrantColors {
		draw.Draw(img, image.Rect(0, 0, 48, 48).Add(image.Pt(i%2*48, i/2*48)), image.NewUniform(fill), image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img); err != nil {
		t.Fatal(err)
	}
	return encoded.String()
}

func runProgram(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	output, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s %q: %v", program, args, err)
	}
	return output
}

// decodeLastFrame decodes an artifact with an independent program.
func decodeLastFrame(t *testing.T, path string) image.Image {
	t.Helper()
	var encoded []byte
	if filepath.Ext(path) == ".svg" {
		encoded = runProgram(t, "rsvg-convert", path)
	} else {
		encoded = runProgram(t, "ffmpeg", "-v", "error", "-i", path, "-vf", "reverse", "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-")
	}
	img, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func isSimilarColor(actual color.Color, expected color.RGBA) bool {
	const tolerance = 24
	c := color.RGBAModel.Convert(actual).(color.RGBA)
	getDistance := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	return max(getDistance(c.R, expected.R), getDistance(c.G, expected.G), getDistance(c.B, expected.B)) <= tolerance
}

func TestInlineImagesAppearInEveryFormat(t *testing.T) {
	testutil.RequirePrograms(t, "img2sixel", "chafa", "ffmpeg", "rsvg-convert")
	for _, c := range []struct {
		name, command string
		formats       []string
	}{
		{"sixel", "img2sixel quadrants.png", []string{"png", "svg", "gif", "webm", "mp4"}},
		{"kitty", "chafa --format kitty --size 12x6 --stretch quadrants.png", []string{"png", "svg", "gif"}},
		{"iterm2", "chafa --format iterm --size 12x6 --stretch quadrants.png", []string{"png", "svg", "webm"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			sandbox := testutil.NewSandbox(t)
			sandbox.WriteFile("quadrants.png", encodeQuadrantImage(t))
			id := sandbox.CreateSession("sh", "-c", c.command+"; echo finished; exec cat")
			sandbox.MustRun("wait", id, "--text", "finished")
			for _, format := range c.formats {
				args := []string{"record", "export", id, "--out", "out." + format}
				if format == "png" || format == "svg" {
					args = append([]string{"screenshot"}, args[2:]...)
				}
				img := decodeLastFrame(t, sandbox.MustRun(args...).GetField("artifactPath"))
				for i, expected := range quadrantColors {
					if actual := img.At(24+i%2*48, 24+i/2*48); !isSimilarColor(actual, expected) {
						t.Errorf("%s: quadrant %d is %v, expected %v", format, i, actual, expected)
					}
				}
			}
		})
	}
}

func TestSolidBackgroundsEachShowAtTheirTime(t *testing.T) {
	testutil.RequirePrograms(t, "ffmpeg", "ffprobe")
	sandbox := testutil.NewSandbox(t)
	cast := `{"version":2,"width":10,"height":4}` + "\n"
	for i, fill := range quadrantColors[:3] {
		cast += fmt.Sprintf(`[%.1f,"o","\u001b[48;2;%d;%d;%dm\u001b[2J"]`+"\n", 0.6*float64(i), fill.R, fill.G, fill.B)
	}
	sandbox.WriteFile("colors.cast", cast)
	for _, format := range []string{"webm", "gif"} {
		path := sandbox.MustRun("render", "colors.cast", "--timing", "recorded", "--out", "colors."+format).GetField("artifactPath")
		times := strings.Fields(string(runProgram(t, "ffprobe", "-v", "error", "-show_entries", "packet=pts_time", "-of", "csv=p=0", path)))
		if !slices.Equal(times, []string{"0.000000", "0.600000", "1.200000"}) {
			t.Fatalf("%s has frames at %v", format, times)
		}
		pixels := runProgram(t, "ffmpeg", "-v", "error", "-i", path, "-fps_mode", "passthrough",
			"-vf", "format=rgba,crop=1:1:40:40", "-f", "rawvideo", "-")
		for i, expected := range quadrantColors[:3] {
			if actual := (color.RGBA{pixels[4*i], pixels[4*i+1], pixels[4*i+2], 255}); !isSimilarColor(actual, expected) {
				t.Errorf("%s: frame %d is %v, expected %v", format, i, actual, expected)
			}
		}
	}
}

const helloCast = `{"version":2,"width":20,"height":4}` + "\n" + `[0,"o","a => b"]` + "\n"

func TestProfileKeysEqualFlagsAndFlagsOverrideThem(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("hello.cast", helloCast)
	sandbox.WriteFile("home/mono.ttf", string(gomono.TTF))
	sandbox.WriteFile("home/config.json", `{"profiles": {"demo": {"font": "mono.ttf", "fontSize": 21, "lineHeight": 1.5,
		"ligatures": true, "window": true, "padding": 10, "margin": 20, "backdrop": "#abc", "radius": 4, "shadow": true, "crop": true}}}`)
	render := func(flags string) testutil.Envelope {
		return sandbox.MustRun(strings.Fields("--home home render hello.cast --out out.png " + flags)...)
	}
	fromFlags := render("--font home/mono.ttf --font-size 21 --line-height 1.5 --ligatures --window " +
		"--padding 10 --margin 20 --background #abc --radius 4 --shadow --crop")
	fromFlags.AssertFields(t, "metadata.pixelWidth", "132", "metadata.pixelHeight", "132")
	render("--profile demo").AssertFields(t, "sha256", fromFlags.GetField("sha256"))
	render("--profile demo --crop=false --padding 0").AssertFields(t, "metadata.pixelWidth", "280")
}

func TestInvalidPictureOptionsAreNamed(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("hello.cast", helloCast)
	sandbox.WriteFile("cut.ttf", string(gomono.TTF[:5000]))
	for flags, expected := range map[string]string{
		"--font missing.ttf": "missing.ttf",
		"--font cut.ttf":     "cut.ttf is damaged",
		"--font-size 500":    "--font-size must be from 8 to 128",
		"--background blue":  "--background must be #rrggbb",
	} {
		output, err := sandbox.NewCommand(strings.Fields("render hello.cast --out out.png " + flags)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), expected) {
			t.Errorf("%s: got %v, %q", flags, err, output)
		}
	}
}
