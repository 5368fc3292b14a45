package video

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// ErrNoFFmpeg is returned for an MP4 if ffmpeg is not on PATH.
var ErrNoFFmpeg = errors.New("MP4 output requires ffmpeg on PATH; install it, or export WebM or GIF")

// rateFactors gives the H.264 constant rate factor for each Quality.
var rateFactors = [MaxQuality + 1]int{16, 23, 28, 32, 36, 40}

// FindFFmpeg returns ErrNoFFmpeg if EncodeMP4 would.
func FindFFmpeg() error {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		return ErrNoFFmpeg
	}
	return nil
}

// EncodeMP4 writes frames as H.264 in yuv420p with a variable frame rate. It encodes a WebM at the
// best quality in a temporary directory, and has ffmpeg transcode that. An odd width or height is rounded up.
func EncodeMP4(ctx context.Context, w io.Writer, frames TimedFrames, o Options) (Result, error) {
	if err := cmp.Or(o.validateQuality(), FindFFmpeg()); err != nil {
		return Result{}, err
	}
	directory, err := os.MkdirTemp("", "agent-tty-mp4-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(directory)
	source, err := os.Create(filepath.Join(directory, "source.webm"))
	if err != nil {
		return Result{}, err
	}
	rateFactor := rateFactors[o.Quality]
	o.Quality = 0
	result, err := encodeWebM(source, frames, o, true)
	if err := cmp.Or(err, source.Close()); err != nil {
		return Result{}, err
	}
	outputPath := filepath.Join(directory, "output.mp4")
	if err := transcodeToH264(ctx, source.Name(), outputPath, rateFactor); err != nil {
		return Result{}, err
	}
	output, err := os.Open(outputPath)
	if err != nil {
		return Result{}, err
	}
	defer output.Close()
	_, err = io.Copy(w, output)
	return result, err
}

func transcodeToH264(ctx context.Context, sourcePath, outputPath string, rateFactor int) error {
	command := exec.CommandContext(ctx, "ffmpeg", "-nostdin", "-v", "error", "-i", "file:"+sourcePath,
		// Keep each frame's timestamp, in milliseconds. B-frames would shift them.
		"-fps_mode", "passthrough", "-enc_time_base", "1:1000", "-video_track_timescale", "1000", "-bf", "0",
		"-c:v", "libx264", "-preset", "veryfast", "-crf", strconv.Itoa(rateFactor), "-pix_fmt", "yuv420p",
		"-map_metadata", "-1", "-fflags", "+bitexact", "-movflags", "+faststart", "file:"+outputPath)
	output, err := command.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("ffmpeg failed (%w); MP4 output requires version 5.1 or later with libx264: %s", err, bytes.TrimSpace(output))
}
