package video

import (
	"cmp"
	"image"
	"slices"
	"time"

	"agent-tty/render"
	"agent-tty/screen"
)

// blinkPhaseDuration is how long blinking text is shown, and then how long it is hidden.
const blinkPhaseDuration = 500 * time.Millisecond

// applyStages returns the frames to paint, and the options with the size of those frames.
func applyStages(frames TimedFrames, o Options) (TimedFrames, Options, error) {
	if o.Render.Crop {
		bounds, err := findContentBounds(frames, o.Render.ShowCursor)
		if err != nil {
			return nil, o, err
		}
		frames, o.Cols, o.Rows = cropFrames(frames, bounds), bounds.Dx(), bounds.Dy()
	}
	return expandBlinking(frames), o, nil
}

// findContentBounds returns the cells that hold content or the pointer in any frame, and at least one cell.
func findContentBounds(frames TimedFrames, showCursor bool) (bounds image.Rectangle, err error) {
	for timed, err := range frames {
		if err != nil {
			return bounds, err
		}
		bounds = bounds.Union(render.FindContentBounds(timed.Frame, showCursor))
		if pointer := timed.Overlay.Pointer; pointer.Visible {
			cell := image.Rect(pointer.Col, pointer.Row, pointer.Col+1, pointer.Row+1)
			bounds = bounds.Union(cell.Intersect(image.Rect(0, 0, timed.Frame.Cols, len(timed.Frame.Rows))))
		}
	}
	if bounds.Empty() {
		return image.Rect(0, 0, 1, 1), nil
	}
	return bounds, nil
}

func cropFrames(frames TimedFrames, bounds image.Rectangle) TimedFrames {
	return func(yield func(TimedFrame, error) bool) {
		var previous map[*screen.Row]*screen.Row // cropped rows by their source, so that unchanged rows keep their pointers
		for timed, err := range frames {
			if err == nil {
				cropped, current := render.CropFrame(timed.Frame, bounds), map[*screen.Row]*screen.Row{}
				for y, row := range cropped.Rows {
					source := timed.Frame.Rows[bounds.Min.Y+y]
					cropped.Rows[y] = cmp.Or(previous[source], row)
					current[source] = cropped.Rows[y]
				}
				timed.Frame, previous = cropped, current
				timed.Overlay.Pointer.Row -= bounds.Min.Y
				timed.Overlay.Pointer.Col -= bounds.Min.X
			}
			if !yield(timed, err) {
				return
			}
		}
	}
}

// expandBlinking splits each frame that has blinking text into phases. The first phase
// starts when such text appears, so that it is always shown before it is hidden.
func expandBlinking(frames TimedFrames) TimedFrames {
	return func(yield func(TimedFrame, error) bool) {
		var hider blinkHider
		var elapsed time.Duration // since blinking text appeared
		for timed, err := range frames {
			if err != nil {
				yield(timed, err)
				return
			}
			hiddenFrame := hider.hideBlinkingText(timed.Frame)
			if hiddenFrame == nil {
				elapsed = 0
				if !yield(timed, nil) {
					return
				}
				continue
			}
			for end := elapsed + max(timed.Duration, time.Millisecond); elapsed < end; {
				phase := timed
				phase.Duration = min(blinkPhaseDuration-elapsed%blinkPhaseDuration, end-elapsed)
				if elapsed/blinkPhaseDuration%2 == 1 {
					phase.Frame = hiddenFrame
				}
				elapsed += phase.Duration
				if !yield(phase, nil) {
					return
				}
			}
		}
	}
}

// blinkHider remembers the previous frame's rows, so that only new rows are scanned.
type blinkHider struct {
	rows, hiddenRows []*screen.Row
	spareRows        []*screen.Row
}

// hideBlinkingText returns a copy of f in which blinking cells are invisible, or nil if it has none.
func (h *blinkHider) hideBlinkingText(f *screen.Frame) *screen.Frame {
	hiddenRows, searchStart := h.spareRows[:0], 0
	for _, row := range f.Rows {
		if offset := slices.Index(h.rows[searchStart:], row); offset >= 0 {
			hiddenRows = append(hiddenRows, h.hiddenRows[searchStart+offset])
			searchStart += offset + 1
		} else {
			hiddenRows = append(hiddenRows, hideBlinkingCells(row))
		}
	}
	h.rows, h.hiddenRows, h.spareRows = f.Rows, hiddenRows, h.hiddenRows
	if slices.Equal(hiddenRows, f.Rows) {
		return nil
	}
	hidden := *f
	hidden.Rows = slices.Clone(hiddenRows)
	return &hidden
}

// hideBlinkingCells returns row itself if none of its cells blinks.
func hideBlinkingCells(row *screen.Row) *screen.Row {
	hidden := row
	for col := range row.Cells {
		if row.Cells[col].Style.Attrs&screen.Blink == 0 {
			continue
		}
		if hidden == row {
			hidden = new(*row)
			hidden.Cells = slices.Clone(row.Cells)
		}
		hidden.Cells[col].Style.Attrs |= screen.Invisible
	}
	return hidden
}
