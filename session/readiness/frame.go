package readiness

// DecideKeyDrawn proceeds once a program has had the chance to draw the effect of the latest key.
// A renderer that draws on a timer would otherwise merge two keys into one frame, and
// no recording would show the screen between them.
func DecideKeyDrawn(o *Observation) Decision {
	switch {
	case o.HasEnded:
		return proceed(SessionEnded)
	case !o.Input.WasRaw || o.Input.HasSettled || o.Shell.Phase.IsReading() || o.SinceInput >= SettleTimeout:
		return proceed(TimeLimit)
	}
	activity := o.GetActivity()
	hasDrawn := o.SinceOutput < o.SinceInput && !o.HasOpenUpdate
	switch {
	case activity.Blocked:
		return proceed(BlockedOnInput)
	case !activity.Busy && (hasDrawn || o.SinceInput >= RepaintSilence):
		return proceed(Silence)
	}
	return o.poll()
}
