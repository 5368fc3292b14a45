package video

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMP4IsH264WithEachFrameAtItsTime(t *testing.T) {
	o, frames := buildOptions(21, 6), buildSolidFrames(5)
	o.Render.Padding, o.Render.FontSize = new(1), 15 // 191x110 pixels, so the width is rounded up
	for i, milliseconds := range []time.Duration{600, 7, 333, 40_000, 2000} {
		frames[i].Duration = milliseconds * time.Millisecond
	}
	file := createFile(t, "mp4")
	result, err := EncodeMP4(t.Context(), file, iterateFrames(frames), o)
	if err != nil || result.Width != 192 {
		t.Fatalf("got %+v, %v", result, err)
	}
	probe := func(entries string) []string {
		return strings.Fields(string(runProgram(t, "ffprobe", "-v", "warning", "-show_entries", entries, "-of", "csv=p=0", file.Name())))
	}
	if actual := probe("stream=codec_name,pix_fmt,width,height,duration"); !slices.Equal(actual,
		[]string{"h264,192,110,yuv420p,42.940000"}) {
		t.Errorf("got the stream %q", actual)
	}
	// The last frame repeats the one before it, to end the video on time.
	if actual := strings.Join(probe("packet=pts"), " "); actual != "0 600 607 940 40940 42907" {
		t.Errorf("got the timestamps %s", actual)
	}
	pixels := runProgram(t, "ffmpeg", "-v", "warning", "-i", file.Name(), "-fps_mode", "passthrough", "-enc_time_base", "1:1000",
		"-sws_flags", "accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
	for i := range frames {
		actual := pixels[3*((i*result.Height+50)*result.Width+90):][:3]
		for channel, expected := range getSolidColor(i) {
			if difference := int(actual[channel]) - expected; max(difference, -difference) > 4 {
				t.Errorf("frame %d is %v, expected %v", i, actual, getSolidColor(i))
			}
		}
	}
}

func TestMP4ReportsAMissingOrFailingFFmpeg(t *testing.T) {
	programDirectory, temporaryDirectory := t.TempDir(), t.TempDir()
	t.Setenv("PATH", programDirectory)
	t.Setenv("TMPDIR", temporaryDirectory)
	encode := func() error {
		_, err := EncodeMP4(t.Context(), io.Discard, iterateFrames(buildSolidFrames(1)), buildOptions(20, 6))
		return err
	}
	if err := encode(); !errors.Is(err, ErrNoFFmpeg) {
		t.Errorf("without ffmpeg: %v", err)
	}
	script := []byte("#!/bin/sh\necho \"Unknown encoder 'libx264'\" >&2\nexit 1\n")
	if err := os.WriteFile(filepath.Join(programDirectory, "ffmpeg"), script, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := encode(); err == nil || !strings.Contains(err.Error(), "Unknown encoder") {
		t.Errorf("with a failing ffmpeg: %v", err)
	}
	if entries, _ := os.ReadDir(temporaryDirectory); len(entries) != 0 {
		t.Errorf("temporary files remain: %v", entries)
	}
}
