package video

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-tty/export/vp8"
	"agent-tty/render"
	"agent-tty/screen"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func buildOptions(cols, rows int) Options {
	profile, _ := render.LookupBuiltinProfile("reference-dark")
	return Options{Render: render.Options{Profile: profile, ShowCursor: true}, Cols: cols, Rows: rows}
}

// captureFrames captures a frame after each output.
func captureFrames(term *screen.Terminal, duration time.Duration, outputs ...string) []TimedFrame {
	var frames []TimedFrame
	for _, output := range outputs {
		_, _ = term.Write([]byte(output))
		frames = append(frames, TimedFrame{Frame: term.GetFrame(), Duration: duration})
	}
	return frames
}

func iterateFrames(frames []TimedFrame) TimedFrames {
	return func(yield func(TimedFrame, error) bool) {
		for _, s := range frames {
			if !yield(s, nil) {
				return
			}
		}
	}
}

// buildColoredLines returns lines of words in many colours and styles.
func buildColoredLines(lines, words int) []string {
	r := rand.New(rand.NewPCG(1, 1))
	out := make([]string, lines)
	for i := range out {
		out[i] = "\x1b[m\r\n"
		for range words {
			out[i] += fmt.Sprintf("\x1b[%d;38;5;%dm%x ", r.IntN(5), r.IntN(256), r.Uint32N(1<<16))
		}
	}
	return out
}

// buildSampleRecording scrolls, changes colours, grows to 41x12 and shrinks again.
func buildSampleRecording() []TimedFrame {
	term := screen.New(30, 8, 0)
	frames := captureFrames(term, 70*time.Millisecond, append(buildColoredLines(12, 5), "\x1b[m\x1b[44m漢字 🎉 ┌─┐\x1b[K\x1b[m")...)
	term.Resize(41, 12)
	frames = append(frames, captureFrames(term, 40*time.Second, "\x1b[12;36Hcorner", "\x1b[?1049h\x1b[Hanother screen", "\x1b[?1049l")...)
	term.Resize(20, 5)
	return append(frames, captureFrames(term, time.Second, "\x1b[5;15Hcorner", "\x1b[2J")...)
}

// drawReference draws a frame with a new renderer, so that no cache is involved.
func drawReference(o Options, f *screen.Frame) *image.RGBA {
	return drawReferenceWithOverlay(o, f, render.Overlay{})
}

func drawReferenceWithOverlay(o Options, f *screen.Frame, overlay render.Overlay) *image.RGBA {
	canvas, err := render.New(o.Render.WithOpaqueBackdrop()).NewCanvas(o.Cols, o.Rows)
	if err != nil {
		panic(err)
	}
	img := image.NewRGBA(image.Rectangle{Max: canvas.Size})
	canvas.Draw(img, f, overlay)
	return img
}

func runProgram(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v: %s", program, err, &stderr)
	}
	return out
}

type encodeFunc func(io.WriteSeeker, TimedFrames, Options) (Result, error)

var formats = map[string]encodeFunc{
	"webm": EncodeWebM,
	"gif":  func(w io.WriteSeeker, s TimedFrames, o Options) (Result, error) { return EncodeGIF(w, s, o) },
}

func createFile(t *testing.T, format string) *os.File {
	t.Helper()
	f, err := os.Create(filepath.Join(t.TempDir(), "video."+format))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func encodeVideo(t *testing.T, format string, frames []TimedFrame, o Options) (path string, data []byte, r Result) {
	t.Helper()
	f := createFile(t, format)
	r, err := formats[format](f, iterateFrames(frames), o)
	if err != nil {
		t.Fatal(err)
	}
	if data, err = os.ReadFile(f.Name()); err != nil {
		t.Fatal(err)
	}
	return f.Name(), data, r
}

func TestIncrementalPaintEqualsFullPaint(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "Wf", "hello there", "漢", "🎉", "e\u0301", "\uf115", "\uf115 ", "\ue0b0", " ", "\r\n", "\n\n\n", "\b", "\r", "\t",
		"\x1b[3m", "\x1b[1;3;31m", "\x1b[44m", "\x1b[4:3m", "\x1b[7m", "\x1b[m", "\x1b[H", "\x1b[3;5H", "\x1b[A", "\x1b[C", "\x1b[99C",
		"\x1b[K", "\x1b[2J", "\x1b[L", "\x1b[M", "\x1b[P", "\x1b[@", "\x1b[T", "\x1b[2;4r", "\x1b[?25l", "\x1b[?25h", "\x1b[5 q",
		"\x1b[1 q",
		"\x1b[?5h", "\x1b[?5l", "\x1b[?1049h", "\x1b[?1049l", "\x1b]11;#203040\a", "\x1b]4;1;#00ff00\a",
		"سلام", "ب", "שלום 12", "क्षि", "🇯", "🇵", "👩\u200d", "💻", "=", ">", "\x1b#6", "\x1b#4", "\x1b#5",
		"\x1bPq#1;2;100;0;0!20~-!20~-!20~-!20~\x1b\\", "\x1b_Ga=T,f=24,s=1,v=1,c=3,r=2,z=-1;AP8A\x1b\\",
	})
	rapid.Check(t, func(t *rapid.T) {
		o := buildOptions(13, 5)
		o.Render.Scale, o.Render.Window = rapid.IntRange(1, 2).Draw(t, "scale"), rapid.Bool().Draw(t, "window")
		o.Render.ShowKeys, o.Render.Captions = true, []string{"a caption"}
		if rapid.Bool().Draw(t, "styled") {
			o.Render.FontSize = rapid.SampledFrom([]float64{9, 14, 22}).Draw(t, "fontSize")
			o.Render.Padding = new(rapid.SampledFrom([]int{0, 5, 16}).Draw(t, "padding"))
			o.Render.Shadow, o.Render.Ligatures = rapid.Bool().Draw(t, "shadow"), rapid.Bool().Draw(t, "ligatures")
		}
		overlays := rapid.SampledFrom([]render.Overlay{
			{}, {}, {}, {Keys: []string{"Up", "a"}}, {Caption: "a caption"},
			{Pointer: render.Pointer{Visible: true, Row: 2, Col: 3}}, {Pointer: render.Pointer{Visible: true, Pressed: true}},
		})
		p, err := newPainter(o, func(pixels *vp8.RGBA) *vp8.RGBA { return new(*pixels) })
		if err != nil {
			t.Fatal(err)
		}
		term := screen.New(o.Cols, o.Rows, 0)
		for range 15 {
			if rapid.IntRange(0, 15).Draw(t, "resize") == 9 {
				term.Resize(rapid.IntRange(2, o.Cols).Draw(t, "cols"), rapid.IntRange(1, o.Rows).Draw(t, "rows"))
			}
			f := captureFrames(term, 0, strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "output"), ""))[0].Frame
			overlay := overlays.Draw(t, "overlay")
			tiles, err := p.paintFrame(f, overlay)
			if err != nil {
				t.Fatal(err)
			}
			expected := drawReferenceWithOverlay(o, f, overlay)
			for y := range expected.Rect.Dy() {
				for x := 0; x < expected.Rect.Dx(); x += vp8.TileWidth {
					tile := tiles[y/vp8.TileHeight*p.tileColumns+x/vp8.TileWidth]
					width := min(vp8.TileWidth, expected.Rect.Dx()-x)
					if !bytes.HasPrefix(expected.Pix[expected.PixOffset(x, y):], tile[y%vp8.TileHeight*4*vp8.TileWidth:][:4*width]) {
						t.Fatalf("pixels at %d,%d are stale", x, y)
					}
				}
			}
		}
	})
}

func TestTileCacheIsBoundedAndKeepsRecentlyUsedTiles(t *testing.T) {
	p, err := newPainter(buildOptions(1, 1), func(*vp8.RGBA) *int { return new(int) })
	if err != nil {
		t.Fatal(err)
	}
	common := p.internTile(&vp8.RGBA{})
	for i := range 5 * generationSize {
		if p.internTile(&vp8.RGBA{1, byte(i), byte(i >> 8), byte(i >> 16)}); i%1000 == 0 && p.internTile(&vp8.RGBA{}) != common {
			t.Fatalf("a tile in use was dropped after %d others", i)
		}
	}
	if kept := len(p.currentGeneration) + len(p.previousGeneration); kept > 2*generationSize {
		t.Errorf("the cache holds %d tiles", kept)
	}
}

func TestBytesDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for format := range formats {
		runtime.GOMAXPROCS(1)
		_, one, _ := encodeVideo(t, format, buildSampleRecording(), buildOptions(41, 12))
		runtime.GOMAXPROCS(4)
		if _, four, _ := encodeVideo(t, format, buildSampleRecording(), buildOptions(41, 12)); !bytes.Equal(one, four) {
			t.Errorf("two runs gave different %s files", format)
		}
	}
}

func TestEachQualityStepGivesASmallerFile(t *testing.T) {
	frames, o := captureFrames(screen.New(60, 12, 0), time.Second, buildColoredLines(20, 11)...), buildOptions(60, 12)
	for format := range formats {
		var sizes []int
		for o.Quality = 0; o.Quality <= MaxQuality; o.Quality++ {
			_, data, _ := encodeVideo(t, format, frames, o)
			if sizes = append(sizes, len(data)); o.Quality > 0 && len(data) >= sizes[o.Quality-1] {
				t.Errorf("%s sizes by quality: %v", format, sizes)
			}
		}
	}
}

func TestResultCountsDistinctFramesAndNamesMissingGlyphs(t *testing.T) {
	for format := range formats {
		_, _, r := encodeVideo(t, format, captureFrames(screen.New(9, 2, 0), time.Second, "a", "\x1b[31m", "\U0010fffc"),
			buildOptions(9, 2))
		if r.Width != 72 || r.Height != 32 || r.Frames != 2 || !slices.Equal(r.MissingGlyphs, []rune{0x10fffc}) {
			t.Errorf("%s: got %+v", format, r)
		}
	}
}

var errDiskFull = errors.New("the disk is full")

// limitedWriter fails once more than remaining bytes are written.
type limitedWriter struct {
	io.WriteSeeker
	remaining int
}

func (d *limitedWriter) Write(p []byte) (int, error) {
	if d.remaining -= len(p); d.remaining < 0 {
		return 0, errDiskFull
	}
	return d.WriteSeeker.Write(p)
}

func TestAFailedWriteIsReported(t *testing.T) {
	for format, write := range formats {
		_, whole, _ := encodeVideo(t, format, buildSampleRecording(), buildOptions(41, 12))
		for _, limit := range []int{0, 50, len(whole) / 2, len(whole) - 1} {
			if _, err := write(&limitedWriter{createFile(t, format), limit}, iterateFrames(buildSampleRecording()),
				buildOptions(41, 12)); !errors.Is(err, errDiskFull) {
				t.Errorf("%s limited to %d bytes: got %v", format, limit, err)
			}
		}
	}
}

func TestAFailedWriteStopsAnEndlessVideo(t *testing.T) {
	for format, write := range formats {
		frames := buildSampleRecording()
		endless := func(yield func(TimedFrame, error) bool) {
			for i := 0; yield(frames[i%len(frames)], nil); i++ {
			}
		}
		if _, err := write(&limitedWriter{createFile(t, format), 2000}, endless, buildOptions(41, 12)); !errors.Is(err, errDiskFull) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	invalidQuality := buildOptions(41, 12)
	invalidQuality.Quality = MaxQuality + 1
	for _, c := range []struct {
		frames   TimedFrames
		o        Options
		expected string
	}{
		{iterateFrames(nil), buildOptions(41, 12), "no screen"},
		{iterateFrames(buildSampleRecording()), buildOptions(40, 12), "41x12 does not fit"},
		{iterateFrames(buildSampleRecording()), buildOptions(0, 0), "0x0"},
		{iterateFrames(buildSampleRecording()), invalidQuality, "quality 6"},
		{func(yield func(TimedFrame, error) bool) { yield(TimedFrame{}, errors.New("damaged log")) }, buildOptions(41, 12), "damaged log"},
	} {
		for format, write := range formats {
			if _, err := write(createFile(t, format), c.frames, c.o); err == nil || !strings.Contains(err.Error(), c.expected) {
				t.Errorf("%s: got %v, expected %q", format, err, c.expected)
			}
		}
	}
}

func BenchmarkScrolling(b *testing.B) {
	frames := captureFrames(screen.New(120, 40, 0), time.Second/30, buildColoredLines(300, 16)...)
	for format, write := range formats {
		b.Run(format, func(b *testing.B) {
			f, err := os.Create(filepath.Join(b.TempDir(), "video"))
			if err != nil {
				b.Fatal(err)
			}
			defer f.Close()
			for b.Loop() {
				if _, err := write(f, iterateFrames(frames), buildOptions(120, 40)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
