package video

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-tty/render"
	"agent-tty/screen"
)

// encodeAndDecodeGIF decodes a GIF into the pictures that a viewer shows.
func encodeAndDecodeGIF(t rapid.TB, frames []TimedFrame, o Options) (*gif.GIF, []*image.RGBA) {
	t.Helper()
	var file bytes.Buffer
	r, err := EncodeGIF(&file, iterateFrames(frames), o)
	if err != nil {
		t.Fatal(err)
	}
	g, err := gif.DecodeAll(&file)
	if err != nil {
		t.Fatal(err)
	}
	if r.Frames != len(g.Image) || r.Width != g.Config.Width || r.Height != g.Config.Height || g.LoopCount != 0 {
		t.Fatalf("the result is %+v, but the file has %d frames of %+v and loop count %d", r, len(g.Image), g.Config, g.LoopCount)
	}
	var pictures []*image.RGBA
	canvas := image.NewRGBA(image.Rect(0, 0, r.Width, r.Height))
	for _, frame := range g.Image {
		draw.Draw(canvas, frame.Rect, frame, frame.Rect.Min, draw.Over)
		pictures = append(pictures, &image.RGBA{Pix: slices.Clone(canvas.Pix), Stride: canvas.Stride, Rect: canvas.Rect})
	}
	return g, pictures
}

func TestGIFOfFewColoursIsExactAndHoldsOnlyWhatChanged(t *testing.T) {
	o := buildOptions(21, 3)
	o.Render.Window, o.Render.ShowCursor = true, false
	frames := captureFrames(screen.New(21, 3, 0), time.Second, "$ ", "l", "s\r\n\x1b[34mdocs\x1b[m\r\n", "\r\n$", "\x1b[2J")
	g, pictures := encodeAndDecodeGIF(t, frames, o)
	for i, timedFrame := range frames {
		if !bytes.Equal(pictures[i].Pix, drawReference(o, timedFrame.Frame).Pix) {
			t.Errorf("frame %d differs from the reference image", i)
		}
	}
	if size := g.Image[1].Rect.Size(); size != image.Pt(8, 16) {
		t.Errorf("one letter took %v pixels", size)
	}
}

func TestGIFOfManyColoursIsCloseWithAnExactBackground(t *testing.T) {
	o, frames := buildOptions(41, 12), buildSampleRecording()
	background := drawReference(o, screen.New(1, 1, 0).GetFrame()).Pix[4*100:][:4]
	_, pictures := encodeAndDecodeGIF(t, frames, o)
	for i, timedFrame := range frames {
		expected := drawReference(o, timedFrame.Frame).Pix
		if psnr := computePSNR(pictures[i].Pix, expected); psnr < 42 {
			t.Errorf("frame %d has a PSNR of %.1f dB", i, psnr)
		}
		for at := 0; at < len(expected); at += 4 {
			if bytes.HasPrefix(expected[at:], background) && !bytes.HasPrefix(pictures[i].Pix[at:], background) {
				t.Fatalf("frame %d has an inexact background pixel", i)
			}
		}
	}
}

func TestGIFKeepsTheTotalTimeAndTheLastScreen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o, millis := buildOptions(40, 1), rapid.OneOf(rapid.IntRange(1, 40), rapid.IntRange(655_300, 655_400), rapid.IntRange(1, 2_000_000))
		frames := captureFrames(screen.New(40, 1, 0), 0, strings.Split(strings.Repeat("x",
			rapid.IntRange(1, 30).Draw(t, "frameCount")), "")...)
		var expected, actual time.Duration
		for i := range frames {
			frames[i].Duration = time.Duration(millis.Draw(t, "ms")) * time.Millisecond
			expected += frames[i].Duration
		}
		g, pictures := encodeAndDecodeGIF(t, frames, o)
		for _, delay := range g.Delay {
			if actual += time.Duration(delay) * centisecond; delay < minDelay {
				t.Fatalf("browsers would stretch a delay of %d", delay)
			}
		}
		if actual < expected-centisecond/2 || actual > expected+minDelay*centisecond+centisecond/2 {
			t.Fatalf("the GIF lasts %v, expected %v", actual, expected)
		}
		if !bytes.Equal(pictures[len(pictures)-1].Pix, drawReference(o, frames[len(frames)-1].Frame).Pix) {
			t.Fatal("the last frame is not the last screen")
		}
	})
}

func TestGIFAboveThePixelLimitIsRefusedBeforeAnyFrame(t *testing.T) {
	frames := func(func(TimedFrame, error) bool) { t.Error("the frames were read") }
	_, err := EncodeGIF(io.Discard, frames, buildOptions(1000, 1000))
	if !errors.Is(err, render.ErrTooLarge) || !strings.Contains(err.Error(), "export WebM") {
		t.Errorf("got %v", err)
	}
}

func TestGIFOfMoreColoursThanTheHistogramHoldsIsClose(t *testing.T) {
	const cols, rows = 200, 100
	var output strings.Builder
	for i := range cols * rows {
		fmt.Fprintf(&output, "\x1b[48;2;%d;%d;90m ", i%cols, i/cols)
	}
	o, frames := buildOptions(cols, rows), captureFrames(screen.New(cols, rows, 0), time.Second, output.String())
	_, pictures := encodeAndDecodeGIF(t, frames, o)
	if psnr := computePSNR(pictures[0].Pix, drawReference(o, frames[0].Frame).Pix); psnr < 38 {
		t.Errorf("the PSNR is %.1f dB", psnr)
	}
}
