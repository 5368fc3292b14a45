package timeline

import (
	"cmp"
	"iter"
	"math"
	"time"
	"unicode/utf8"

	"agent-tty/record"
)

// TimingMode selects how a recording's pauses are kept.
type TimingMode string

// The timing modes.
const (
	Recorded    TimingMode = "recorded"
	Paced       TimingMode = "paced"
	Accelerated TimingMode = "accelerated"
	MaxSpeed    TimingMode = "max-speed"
)

// Timing converts recorded time to playback time.
type Timing struct {
	FrameInterval time.Duration // the minimum time between video frames
	ShowKeys      bool          // input is drawn, so it ends a pause as output does

	speed             float64
	idleLimit         time.Duration // the maximum pause before speed is applied
	maxPause          time.Duration // the maximum pause after speed is applied
	lastFrameDuration time.Duration // a minimum
	stepDuration      time.Duration // the minimum time for which a screen shows before the next input
}

// NewTiming returns the timing of a mode. A zero speed is 1, and a zero idleLimit is no limit.
func NewTiming(mode TimingMode, speed float64, idleLimit time.Duration) Timing {
	t := Timing{
		FrameInterval:     34 * time.Millisecond,
		speed:             cmp.Or(speed, 1),
		idleLimit:         cmp.Or(idleLimit, math.MaxInt64),
		maxPause:          1 << 55, // about a year, so that sums cannot overflow
		lastFrameDuration: time.Second,
	}
	switch mode {
	case Accelerated:
		t.maxPause, t.FrameInterval = 400*time.Millisecond, 100*time.Millisecond
	case Paced:
		t.maxPause, t.stepDuration = 2*time.Second, time.Duration(float64(700*time.Millisecond)/t.speed)
	case MaxSpeed:
		t.maxPause, t.FrameInterval, t.lastFrameDuration = 16*time.Millisecond, 16*time.Millisecond, 500*time.Millisecond
	}
	return t
}

// canChangeFrame reports whether an event can change a video frame, which ends a pause.
func (t Timing) canChangeFrame(e *record.Event) bool {
	return IsOutput(e) && len(e.Data) > 0 || e.Type == record.Resize || e.Type == record.Caption ||
		isPointerEvent(e) || t.ShowKeys && isInput(e)
}

// TimedEvent is an event with its playback time.
type TimedEvent struct {
	*record.Event
	Elapsed time.Duration // since the start of the export
}

// AssignTimes gives each event its playback time, which never decreases.
func (t Timing) AssignTimes(events record.Events) iter.Seq2[TimedEvent, error] {
	return func(yield func(TimedEvent, error) bool) {
		var (
			previousTime   time.Time
			recordedPause  time.Duration // since the last event that could change the frame
			pauseStart     time.Duration
			lastChangeTime time.Duration
			isTyping       bool
		)
		for e, err := range events {
			if err != nil {
				yield(TimedEvent{}, err)
				return
			}
			if !previousTime.IsZero() {
				recordedPause += max(e.Time.Sub(previousTime), 0) // the wall clock may have been set back
			}
			previousTime = e.Time
			elapsed := pauseStart + time.Duration(min(float64(min(recordedPause, t.idleLimit))/t.speed, float64(t.maxPause)))
			if t.stepDuration > 0 && startsStep(e) {
				// Consecutive single characters are one step.
				wasTyping := isTyping
				isTyping = e.Type == record.InputText && utf8.RuneCount(e.Data) == 1
				if !isTyping || !wasTyping {
					delay := max(lastChangeTime+t.stepDuration-elapsed, 0)
					elapsed, pauseStart = elapsed+delay, pauseStart+delay
				}
			}
			if t.canChangeFrame(e) {
				recordedPause, pauseStart, lastChangeTime = 0, elapsed, elapsed
			}
			if !yield(TimedEvent{e, elapsed}, nil) {
				return
			}
		}
	}
}

func startsStep(e *record.Event) bool {
	return isInput(e) || e.Type == record.InputRun || e.Type == record.Marker || e.Type == record.Resize || e.Type == record.Caption
}
