package timeline

import (
	"time"

	"agent-tty/record"
	"agent-tty/screen"
)

// updateTimeout is how long a synchronized update may withhold output.
const updateTimeout = time.Second

// Terminal replays events. It never shows an unfinished synchronized update before its timeout.
type Terminal struct {
	*screen.Terminal
	updates        screen.UpdateBuffer
	updateDeadline time.Time
	incomplete     []byte // the start of a sequence that the next event continues
}

// NewTerminal returns a blank terminal of the source's initial size.
func NewTerminal(src Source) *Terminal {
	return &Terminal{Terminal: screen.New(src.Cols, src.Rows, src.getScrollback())}
}

// GetNewSize returns the size that an event sets, if it sets one.
func GetNewSize(e *record.Event) (cols, rows int, isResize bool) {
	return e.Cols, e.Rows, (e.Type == record.Resize || e.Type == record.Gap) && e.Cols > 0 && e.Rows > 0
}

// ApplyEvent applies output and resizes, and ignores other events.
func (t *Terminal) ApplyEvent(e *record.Event) {
	t.expireUpdate(e.Time)
	if cols, rows, isResize := GetNewSize(e); isResize {
		t.FlushUpdate()
		t.Resize(cols, rows)
		t.SetPixelSize(e.PixelWidth, e.PixelHeight)
	}
	if !IsOutput(e) {
		return
	}
	data := e.Data
	if len(t.incomplete) > 0 {
		data, t.incomplete = append(t.incomplete, data...), nil
	}
	completeCount := len(data) - screen.CountIncompleteBytes(data)
	ready, isNewUpdate := t.updates.Append(data[:completeCount])
	if isNewUpdate {
		t.updateDeadline = e.Time.Add(updateTimeout)
	}
	_, _ = t.Write(ready)
	t.incomplete = append(t.incomplete, data[completeCount:]...)
	t.TakeReplies()
}

// FlushUpdate applies the output of a synchronized update that is still open.
func (t *Terminal) FlushUpdate() { _, _ = t.Write(t.updates.Flush()) }

// expireUpdate applies an update that has timed out by now, and returns its deadline.
func (t *Terminal) expireUpdate(now time.Time) (deadline time.Time, expired bool) {
	expired = t.updates.HasOpenUpdate() && !now.Before(t.updateDeadline)
	if expired {
		t.FlushUpdate()
	}
	return t.updateDeadline, expired
}

// appendRepaint appends what reproduces the visible screen and the history from oldestLine on a
// terminal in its initial state, so that later events can follow.
func (t *Terminal) appendRepaint(dst []byte, oldestLine int64) []byte {
	withheld := t.updates.Flush()
	t.updates.Append(withheld)
	return append(append(t.AppendVisibleRestoreFrom(dst, oldestLine), withheld...), t.incomplete...)
}

// ReplayUntil returns the terminal at a time since the first event, or at the end if at is nil.
func ReplayUntil(src Source, at *time.Duration) (*screen.Terminal, error) {
	if at != nil && *at < 0 {
		return nil, NewUsageError("--at must not be negative")
	}
	terminal := NewTerminal(src)
	var startTime, endTime time.Time
	for e, err := range src.Events() {
		if err != nil {
			return nil, err
		}
		endTime = e.Time
		if startTime.IsZero() {
			startTime = e.Time
		}
		if at != nil && e.Time.Sub(startTime) > *at {
			terminal.expireUpdate(startTime.Add(*at))
			return terminal.Terminal, nil
		}
		terminal.ApplyEvent(e)
	}
	// A video shows its last frame for a second, so a time read from a player can exceed the duration by that much.
	if duration := endTime.Sub(startTime); at != nil && *at > duration+time.Second {
		return nil, NewUsageError("--at is %g s, but the recording is %g s long; omit it for the end", at.Seconds(), duration.Seconds())
	}
	terminal.FlushUpdate()
	return terminal.Terminal, nil
}
