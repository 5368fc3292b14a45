package video

import (
	"image"
	"io"
	"time"

	"agent-tty/export/vp8"
)

// quantizers gives the VP8 quantizer index for each Quality. Past the last, dim
// text can no longer be read.
var quantizers = [MaxQuality + 1]int{vp8.MinQuantizer, 12, 22, 34, 48, 64}

// EncodeWebM writes frames as VP8 with a variable frame rate, starting at w's current offset.
func EncodeWebM(w io.WriteSeeker, frames TimedFrames, o Options) (Result, error) {
	return encodeWebM(w, frames, o, false)
}

// encodeWebM with isMP4Source set rounds the size up to even numbers, as yuv420p requires. It also repeats
// the last picture just before the end, because ffmpeg gives the last frame the default duration.
func encodeWebM(w io.WriteSeeker, frames TimedFrames, o Options, isMP4Source bool) (Result, error) {
	frames, o, err := applyStages(frames, o)
	if err != nil {
		return Result{}, err
	}
	p, err := newPainter(o, vp8.NewTile)
	if err != nil {
		return Result{}, err
	}
	if isMP4Source {
		p.size = p.size.Add(image.Pt(p.size.X%2, p.size.Y%2))
	}
	encoder, err := vp8.NewEncoder(p.size.X, p.size.Y, quantizers[o.Quality])
	if err != nil {
		return Result{}, err
	}
	m, err := newMuxer(w, p.size)
	if err != nil {
		return Result{}, err
	}
	keys, frameCount := keyFrameSchedule{intervalFactor: 1 + o.Quality}, 0
	// A frame is written after the next has been analysed, which overlaps the coding of its tokens.
	var pendingFrame *vp8.Frame
	var pendingStart, pendingEnd time.Duration
	writePendingFrame := func() error {
		if pendingFrame == nil {
			return nil
		}
		data, isKey := pendingFrame.WaitForBytes(), pendingFrame.IsKey
		pendingFrame = nil
		keys.recordSize(len(data), isKey)
		return m.addFrame(data, isKey, pendingStart.Milliseconds(), pendingEnd.Milliseconds())
	}
	err = runPipeline(8, func(send func(picture[vp8.Tile]) error) error {
		var last picture[vp8.Tile]
		err := p.paintPictures(frames, func(pic picture[vp8.Tile]) error {
			last = pic
			return send(pic)
		})
		if err != nil || !isMP4Source || last.end-last.start < 2*defaultFrameDuration {
			return err
		}
		last.start = last.end - defaultFrameDuration.Truncate(time.Millisecond)
		return send(last)
	}, func(pic picture[vp8.Tile]) error {
		if keys.dependsOnSizes(pic.start) {
			if err := writePendingFrame(); err != nil {
				return err
			}
		}
		encoder.SetScrollHint(pic.scrollDistance)
		frame, err := encoder.Encode(pic.tiles, keys.isDue(pic.start))
		if err != nil {
			return err
		}
		frameCount++
		keys.recordFrame(pic.start, frame.IsKey)
		err = writePendingFrame()
		pendingFrame, pendingStart, pendingEnd = frame, pic.start, pic.end
		return err
	})
	if err == nil {
		err = writePendingFrame()
	}
	if err != nil {
		return Result{}, err
	}
	return p.buildResult(frameCount), m.finishFile()
}

// keyFrameSchedule spaces key frames. A seek decodes every frame since the last one,
// but one key frame of text is as large as thousands of frames of typing.
type keyFrameSchedule struct {
	intervalFactor        int // multiplies the interval, for smaller files
	lastKeyTime           time.Duration
	lastKeySize           int // of the last key frame
	frameCount, byteCount int // since then
}

// dependsOnSizes reports whether isDue needs the size of every earlier frame.
func (k *keyFrameSchedule) dependsOnSizes(now time.Duration) bool {
	const minInterval = 10 * time.Second
	return now-k.lastKeyTime >= minInterval
}

func (k *keyFrameSchedule) isDue(now time.Duration) bool {
	const maxFrames, minSizeRatio = 600, 4
	if k.frameCount >= maxFrames*k.intervalFactor {
		return true
	}
	return k.dependsOnSizes(now) && k.byteCount >= minSizeRatio*k.intervalFactor*k.lastKeySize
}

func (k *keyFrameSchedule) recordFrame(now time.Duration, isKey bool) {
	if isKey {
		k.lastKeyTime, k.frameCount = now, 0
	}
	k.frameCount++
}

func (k *keyFrameSchedule) recordSize(size int, isKey bool) {
	if isKey {
		k.lastKeySize, k.byteCount = size, 0
	} else {
		k.byteCount += size
	}
}
