package operation

import (
	"cmp"
	"context"
	"time"
)

// Milliseconds converts a parameter in milliseconds.
func Milliseconds[N int | int64](ms N) time.Duration { return time.Duration(ms) * time.Millisecond }

// Seconds converts a parameter in seconds.
func Seconds(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// PollUntil calls check until it returns true or an error, or the deadline passes. A zero deadline never passes.
// It serves conditions on both files and screens, which have no common event source.
// The poll interval grows with the elapsed time and the cost of check.
func PollUntil(ctx context.Context, deadline time.Time, check func() (isDone bool, err error)) (bool, error) {
	for start := time.Now(); ; {
		checkStart := time.Now()
		isDone, err := check()
		if isDone || err != nil || !deadline.IsZero() && checkStart.After(deadline) {
			return isDone, err
		}
		backoff := min(time.Since(start)/10, 50*time.Millisecond)
		interval := max(2*time.Millisecond, backoff, min(5*time.Since(checkStart), 500*time.Millisecond))
		select {
		case <-time.After(min(interval, time.Until(cmp.Or(deadline, checkStart.Add(time.Hour))))):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// ComputeDeadline returns the time maxWait seconds from now, or the zero time if maxWait is 0.
func ComputeDeadline(maxWait float64) time.Time {
	if maxWait == 0 {
		return time.Time{}
	}
	return time.Now().Add(Seconds(maxWait))
}
