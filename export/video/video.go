// Package video turns a series of screens into WebM, GIF or MP4.
//
// Screens are painted as grids of shared tiles on the caller's goroutine, while
// other goroutines compress the grids. A frame is released once it is written.
package video

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"agent-tty/render"
	"agent-tty/screen"
)

// TimedFrame is a screen with its overlay and its duration, which counts as at least a millisecond.
type TimedFrame struct {
	Frame    *screen.Frame
	Duration time.Duration
	Overlay  render.Overlay
}

// TimedFrames is a video's screens in order. An error ends it.
// With render.Options.Crop, an encoder iterates over it twice.
type TimedFrames = iter.Seq2[TimedFrame, error]

// MaxQuality is the Quality that gives the smallest file.
const MaxQuality = 5

// Options configures an encoder.
type Options struct {
	Render render.Options
	// Cols and Rows are the canvas: the largest size in the recording. Smaller
	// frames are drawn at its top left.
	Cols, Rows int
	// Quality is 0 for the best. Each step up to MaxQuality gives a smaller file.
	Quality int
}

func (o *Options) validateQuality() error {
	if o.Quality < 0 || o.Quality > MaxQuality {
		return fmt.Errorf("quality %d is out of range; use 0 to %d", o.Quality, MaxQuality)
	}
	return nil
}

// Result describes a finished video.
type Result struct {
	Width, Height int
	Frames        int      // a screen with the same pixels as the previous one adds no frame
	MissingGlyphs []rune   // characters that no font has
	ImageNotices  []string // why inline images were drawn as placeholders
}

// picture is a painted screen and the time for which it shows.
type picture[T any] struct {
	tiles          []*T
	start, end     time.Duration
	scrollDistance int // see painter
}

// paintPictures paints frames and passes each distinct picture to emit, once its end is known.
func (p *painter[T]) paintPictures(frames TimedFrames, emit func(picture[T]) error) error {
	var pending picture[T]
	for timedFrame, err := range frames {
		if err != nil {
			return err
		}
		tiles, err := p.paintFrame(timedFrame.Frame, timedFrame.Overlay)
		if err != nil {
			return err
		}
		if pending.tiles != nil && !slices.Equal(tiles, pending.tiles) {
			if err := emit(pending); err != nil {
				return err
			}
			pending.start, pending.scrollDistance = pending.end, p.scrollDistance
		}
		pending.tiles = tiles
		pending.end += max(timedFrame.Duration, time.Millisecond)
	}
	if pending.tiles == nil {
		return errors.New("there is no screen to make a video of")
	}
	return emit(pending)
}

func (p *painter[T]) buildResult(frameCount int) Result {
	return Result{
		Width: p.size.X, Height: p.size.Y, Frames: frameCount,
		MissingGlyphs: p.renderer.GetMissingGlyphs(), ImageNotices: p.renderer.GetImageNotices(),
	}
}

// runPipeline runs produce here and consume on another goroutine, with up to depth values
// between them. The first error stops both.
func runPipeline[V any](depth int, produce func(send func(V) error) error, consume func(V) error) error {
	values, done := make(chan V, depth), make(chan struct{})
	var consumeErr error
	go func() {
		defer close(done)
		for v := range values {
			consumeErr = consume(v)
			if consumeErr != nil {
				return
			}
		}
	}()
	err := produce(func(v V) error {
		select {
		case values <- v:
			return nil
		case <-done:
			return consumeErr
		}
	})
	close(values)
	<-done
	if err != nil {
		return err
	}
	return consumeErr
}
