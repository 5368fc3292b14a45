package video

import (
	"bytes"
	"image"
	"slices"
	"testing"
	"time"

	"agent-tty/screen"
)

func TestBlinkingTextAlternatesAcrossFrames(t *testing.T) {
	o := buildOptions(12, 1)
	o.Render.ShowCursor = false
	frames := captureFrames(screen.New(12, 1, 0), 700*time.Millisecond, "a", "\x1b[5mb\x1b[m", "c", "\r\x1b[Kd")
	decoded, pictures := encodeAndDecodeGIF(t, frames, o)
	if expected := []int{70, 50, 20, 30, 40, 70}; !slices.Equal(decoded.Delay, expected) {
		t.Fatalf("got the delays %v, expected %v", decoded.Delay, expected)
	}
	for i, text := range []string{"a", "ab", "a", "a c", "abc", "d"} {
		if !bytes.Equal(pictures[i].Pix, drawReference(o, captureFrames(screen.New(12, 1, 0), 0, text)[0].Frame).Pix) {
			t.Errorf("frame %d does not show %q", i, text)
		}
	}
}

func TestCropKeepsTheContentOfEveryFrame(t *testing.T) {
	o := buildOptions(20, 8)
	o.Render.ShowCursor, o.Render.Crop = false, true
	terminal := screen.New(20, 8, 0)
	frames := captureFrames(terminal, time.Second, "\x1b[5;4Hab", "\x1b[2J\x1b[6;8Hc", "\x1b[2J")
	terminal.Resize(10, 2) // entirely outside the cropped area
	frames = append(frames, captureFrames(terminal, time.Second, "")...)
	_, pictures := encodeAndDecodeGIF(t, frames, o)
	if size := pictures[0].Rect.Size(); size != image.Pt(5*8, 2*16) {
		t.Fatalf("got %v pixels", size)
	}
	o.Cols, o.Rows = 5, 2
	for i, output := range []string{"ab", "\n    c", ""} {
		if !bytes.Equal(pictures[i].Pix, drawReference(o, captureFrames(screen.New(5, 2, 0), 0, output)[0].Frame).Pix) {
			t.Errorf("frame %d does not show %q", i, output)
		}
	}
}
