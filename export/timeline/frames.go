package timeline

import (
	"iter"
	"slices"
	"time"

	"agent-tty/export/video"
	"agent-tty/record"
	"agent-tty/render"
	"agent-tty/screen"
)

// FrameOptions controls how events become video frames.
type FrameOptions struct {
	Timing     Timing
	ShowCursor bool
	// OnlyEchoedKeys restricts the key overlay to text that the program has drawn, on the alternate screen too.
	OnlyEchoedKeys bool
	// OnCue, if set, receives the playback time of each event.
	OnCue func(seq int64, elapsed time.Duration)
	// MaskFrame, if set, is applied to each screen.
	MaskFrame func(*screen.Frame) *screen.Frame
}

// BuildFrames replays a source as video frames. Each iteration replays it again.
func BuildFrames(src Source, options FrameOptions) video.TimedFrames {
	return assignDurations(trimLeadingBlankFrames(dropRepeatedFrames(sampleFrames(src, options), options.ShowCursor)), options)
}

// sample is a frame and the time at which it appears. Without a frame it is a cue:
// the playback time of the event seq, for a player to seek to.
type sample struct {
	elapsed time.Duration
	frame   *screen.Frame
	overlay render.Overlay
	seq     int64
}

func (s sample) withDuration(duration time.Duration) video.TimedFrame {
	return video.TimedFrame{Frame: s.frame, Overlay: s.overlay, Duration: duration}
}

type samples = iter.Seq2[sample, error]

// sampleFrames takes at most one frame per FrameInterval. A frame appears at its first change and
// includes every change of the interval, so that a redraw in several writes is shown complete.
func sampleFrames(src Source, options FrameOptions) samples {
	return func(yield func(sample, error) bool) {
		timing := options.Timing
		s := sampler{
			terminal: NewTerminal(src), overlay: overlayState{showKeys: timing.ShowKeys, onlyEchoedKeys: options.OnlyEchoedKeys},
			interval: timing.FrameInterval, maskFrame: options.MaskFrame, yield: yield,
		}
		var previousElapsed time.Duration
		s.markChanged(0)
		for e, err := range timing.AssignTimes(src.Events()) {
			if err != nil {
				yield(sample{}, err)
				return
			}
			s.emitFramesBefore(e, previousElapsed)
			if s.isStopped {
				return
			}
			previousElapsed = e.Elapsed
			s.terminal.ApplyEvent(e.Event)
			s.overlay.applyEvent(e)
			if timing.canChangeFrame(e.Event) {
				s.markChanged(e.Elapsed)
			}
			if e.Type == record.Marker {
				// The screen at a mark gets its own frame, however soon it changes.
				s.flushFrame()
				s.nextFrameTime = max(e.Elapsed, s.frameTime) + s.interval
			}
			s.emitSample(sample{elapsed: max(e.Elapsed, s.frameTime), seq: e.Seq})
		}
		if s.terminal.updates.HasOpenUpdate() { // no later event can end it
			s.flushFrame()
			s.terminal.FlushUpdate()
			s.markChanged(previousElapsed)
		}
		s.flushFrame()
	}
}

type sampler struct {
	terminal      *Terminal
	overlay       overlayState
	interval      time.Duration
	maskFrame     func(*screen.Frame) *screen.Frame
	hasChanges    bool
	frameTime     time.Duration // of the pending changes, or else of the last frame
	nextFrameTime time.Duration // the earliest time of the next frame
	yield         func(sample, error) bool
	isStopped     bool
}

func (s *sampler) emitSample(next sample) { s.isStopped = s.isStopped || !s.yield(next, nil) }

func (s *sampler) markChanged(elapsed time.Duration) {
	if !s.hasChanges {
		s.hasChanges, s.frameTime = true, max(elapsed, s.nextFrameTime)
	}
}

// emitFramesBefore emits the frames between the previous event and e.
func (s *sampler) emitFramesBefore(e TimedEvent, previousElapsed time.Duration) {
	flushIfDue := func() {
		if e.Elapsed >= s.frameTime+s.interval {
			s.flushFrame()
		}
	}
	flushIfDue()
	if deadline, expired := s.terminal.expireUpdate(e.Time); expired {
		s.markChanged(max(e.Elapsed-e.Time.Sub(deadline), previousElapsed))
		flushIfDue()
	}
	if deadline, expired := s.overlay.expireInput(e.Elapsed); expired {
		s.markChanged(deadline)
		flushIfDue()
	}
}

func (s *sampler) flushFrame() {
	if !s.hasChanges {
		return
	}
	s.hasChanges, s.nextFrameTime = false, s.frameTime+s.interval
	frame := s.terminal.GetFrame()
	if s.maskFrame != nil {
		frame = s.maskFrame(frame)
	}
	s.emitSample(sample{elapsed: s.frameTime, frame: frame, overlay: s.overlay.buildOverlay(frame)})
}

func dropRepeatedFrames(input samples, showCursor bool) samples {
	return func(yield func(sample, error) bool) {
		var previous sample
		for s, err := range input {
			if s.frame != nil {
				if previous.frame != nil && areFramesEqual(previous.frame, s.frame, showCursor) && previous.overlay.Equal(s.overlay) {
					continue
				}
				previous = s
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

func areFramesEqual(a, b *screen.Frame, showCursor bool) bool {
	if showCursor && a.Cursor != b.Cursor && (a.Cursor.Visible || b.Cursor.Visible) {
		return false
	}
	return a.Reverse == b.Reverse && a.Colors == b.Colors &&
		slices.EqualFunc(a.Rows, b.Rows, areRowsEqual)
}

func areRowsEqual(a, b *screen.Row) bool {
	return a == b || a.Size == b.Size && slices.Equal(a.Cells, b.Cells) && slices.Equal(a.Images, b.Images)
}

// trimLeadingBlankFrames starts the video at its first non-blank frame, which players use as the poster.
// If every frame is blank, it keeps the last.
func trimLeadingBlankFrames(input samples) samples {
	return func(yield func(sample, error) bool) {
		var (
			lastBlank  sample
			hasStarted bool
			startTime  time.Duration
		)
		for s, err := range input {
			if !hasStarted && s.frame != nil {
				if isBlankFrame(s.frame) && s.overlay.Caption == "" {
					lastBlank = s
					continue
				}
				hasStarted, startTime = true, s.elapsed
			}
			s.elapsed = max(s.elapsed-startTime, 0)
			if !hasStarted {
				s.elapsed = 0
			}
			if !yield(s, err) || err != nil {
				return
			}
		}
		if !hasStarted {
			lastBlank.elapsed = 0
			yield(lastBlank, nil)
		}
	}
}

// isBlankFrame reports whether a frame shows only the profile's background.
func isBlankFrame(frame *screen.Frame) bool {
	if frame.Reverse || frame.Colors != nil && frame.Colors.Background != screen.DefaultColor {
		return false
	}
	for _, row := range frame.Rows {
		if len(row.Images) > 0 {
			return false
		}
		for _, cell := range row.Cells {
			if cell.Rune > ' ' || cell.Style.Bg != screen.DefaultColor || cell.Style.Attrs&screen.Inverse != 0 {
				return false
			}
		}
	}
	return true
}

// assignDurations gives each frame its duration and passes the cues to OnCue. The last frame
// lasts beyond the last cue.
func assignDurations(input samples, options FrameOptions) video.TimedFrames {
	return func(yield func(video.TimedFrame, error) bool) {
		var (
			current sample
			endTime time.Duration
		)
		for s, err := range input {
			switch {
			case err != nil:
				yield(video.TimedFrame{}, err)
				return
			case s.frame == nil:
				if options.OnCue != nil {
					options.OnCue(s.seq, s.elapsed)
				}
				endTime = max(endTime, s.elapsed+options.Timing.FrameInterval)
			case current.frame != nil && !yield(current.withDuration(s.elapsed-current.elapsed), nil):
				return
			default:
				current = s
			}
		}
		yield(current.withDuration(max(endTime-current.elapsed, options.Timing.lastFrameDuration)), nil)
	}
}
