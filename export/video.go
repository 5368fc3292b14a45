package export

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"agent-tty/export/timeline"
	"agent-tty/export/video"
	"agent-tty/record"
)

// compressionLevel trades frame rate and quality for size.
type compressionLevel struct {
	interval time.Duration // the minimum time between frames
	quality  float64       // from 0, the best, to 1
}

// Each level makes a video with frequent changes at least about a third smaller.
var compressionLevels = [...]compressionLevel{
	{0, 0},
	{67 * time.Millisecond, 0.2},
	{100 * time.Millisecond, 0.4},
	{200 * time.Millisecond, 0.6},
	{500 * time.Millisecond, 0.8},
	{time.Second, 1},
	{2 * time.Second, 1},
}

// writeWithinSizeLimit writes a format that has a video, at the lowest compression level that
// fits MaxBytes. An attempt stops as soon as it exceeds the limit.
func (j *job) writeWithinSizeLimit(file *os.File) error {
	for levelIndex, level := range compressionLevels {
		timing := j.getTiming()
		timing.FrameInterval = max(timing.FrameInterval, level.interval)
		quality := int(math.Round(level.quality * video.MaxQuality))
		var err error
		if j.Format == HTML {
			err = j.writeHTML(j.limitSize(file), timing, quality)
		} else {
			err = j.writeVideo(j.limitSize(file), j.readEvents(), timing, quality, nil)
		}
		if !errors.Is(err, errTooLarge) {
			if levelIndex > 0 {
				const format = "lowered the frame rate to at most %.2g a second and the quality by %d of %d steps to fit %d bytes"
				j.result.SizeAdjustment = fmt.Sprintf(format, 1/timing.FrameInterval.Seconds(), quality, video.MaxQuality, j.MaxBytes)
			}
			return err
		}
		j.removeTempFiles()
		if err := truncateFile(file); err != nil {
			return err
		}
	}
	const format = "the %s export is larger than --max-bytes %d even at the lowest frame rate and quality; " +
		"shorten it with --from, --to or --speed, lower --scale, or raise the limit"
	return timeline.NewUsageError(format, j.Format, j.MaxBytes)
}

// cueHandler receives the playback time of each event.
type cueHandler = func(seq int64, elapsed time.Duration)

func (j *job) writeVideo(w io.WriteSeeker, events record.Events, timing timeline.Timing, quality int, onCue cueHandler) error {
	frames := j.buildFrames(events, timing, onCue)
	o := video.Options{Render: j.Render, Cols: j.canvas.Cols, Rows: j.canvas.Rows, Quality: quality}
	var (
		encoded video.Result
		err     error
	)
	switch j.Format {
	case GIF:
		encoded, err = video.EncodeGIF(w, frames, o)
	case MP4:
		encoded, err = video.EncodeMP4(j.ctx, w, frames, o)
	default:
		encoded, err = video.EncodeWebM(w, frames, o)
	}
	r := &j.result
	r.Cols, r.Rows, r.PixelWidth, r.PixelHeight = o.Cols, o.Rows, encoded.Width, encoded.Height
	r.Frames, r.MissingGlyphs, r.ImageNotices = encoded.Frames, encoded.MissingGlyphs, encoded.ImageNotices
	return err
}

func (j *job) buildFrames(events record.Events, timing timeline.Timing, onCue cueHandler) video.TimedFrames {
	src := j.src
	src.Events = func() record.Events { return events }
	return timeline.BuildFrames(src, timeline.FrameOptions{
		Timing: timing, ShowCursor: j.Render.ShowCursor, OnlyEchoedKeys: j.masker.HasPatterns(), OnCue: onCue,
		MaskFrame: j.masker.MaskImages,
	})
}

var errTooLarge = errors.New("the export is larger than its limit")

// limitedFile fails with errTooLarge rather than grow past a size.
type limitedFile struct {
	file             io.WriteSeeker
	offset, maxBytes int64
}

// limitSize wraps an empty file so that writes beyond MaxBytes fail.
func (j *job) limitSize(file *os.File) io.WriteSeeker {
	if j.MaxBytes == 0 {
		return file
	}
	return &limitedFile{file: file, maxBytes: j.MaxBytes}
}

func (l *limitedFile) Write(data []byte) (int, error) {
	l.offset += int64(len(data))
	if l.offset > l.maxBytes {
		return 0, errTooLarge
	}
	return l.file.Write(data)
}

func (l *limitedFile) Seek(offset int64, whence int) (_ int64, err error) {
	l.offset, err = l.file.Seek(offset, whence)
	return l.offset, err
}
