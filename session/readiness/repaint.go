package readiness

import "time"

// RepaintDetector decides when a program has drawn the effect of its latest input. Frameworks such as
// Bubble Tea and Ink read input at once and repaint on a timer. The intervals start only when the program
// is observed off the CPU with all input consumed, so they hold on a loaded machine too.
type RepaintDetector struct {
	// HasEffect is set once the screen has changed, or from the start if no change is required.
	HasEffect bool
	// firstIdle is the first observation that was not busy, and quietStart the first since the latest change.
	firstIdle, quietStart *time.Duration
}

// Decide takes the time since the wait began, and whether the screen differs from the previous observation.
func (d *RepaintDetector) Decide(o *Observation, elapsed time.Duration, hasChanged bool) Decision {
	if o.HasEnded {
		return proceed(SessionEnded)
	}
	if hasChanged {
		d.HasEffect, d.quietStart = true, nil
	}
	activity := o.GetActivity()
	if !activity.Busy && d.firstIdle == nil {
		d.firstIdle = &elapsed
	}
	if !activity.Busy && d.quietStart == nil {
		d.quietStart = &elapsed
	}
	switch {
	case activity.Busy:
		if elapsed >= RepaintBusyTimeout || hasChanged && elapsed >= RepaintFloodTimeout {
			return proceed(TimeLimit)
		}
	case activity.Blocked:
		return proceed(BlockedOnInput)
	case d.HasEffect && activity.MayBeIdle() && elapsed-*d.quietStart >= RepaintSilence:
		return proceed(Silence)
	case d.HasEffect && elapsed-*d.firstIdle >= AnimationTimeout, elapsed-*d.firstIdle >= NoEffectTimeout:
		return proceed(TimeLimit)
	}
	return waitFor(min(o.GetPollInterval(), RepaintPollInterval))
}
