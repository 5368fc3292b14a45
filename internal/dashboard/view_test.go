package dashboard

import (
	"testing"
	"time"
)

func TestFormatIdleTimeReturnsExpiry(t *testing.T) {
	since := time.Unix(1_000_000, 0)
	e := sessionEntry{idleSince: since}
	for _, c := range []struct {
		idleTime, expiry time.Duration
		text             string
	}{
		{5 * time.Second, time.Minute, "<1m"},
		{59*time.Minute + time.Second, time.Hour, "59m"},
		{90 * time.Minute, 2 * time.Hour, "1h"},
		{50 * time.Hour, 72 * time.Hour, "2d"},
	} {
		if text, expiry := e.formatIdleTime(since.Add(c.idleTime)); text != c.text || expiry.Sub(since) != c.expiry {
			t.Errorf("after %v it is %q until %v", c.idleTime, text, expiry.Sub(since))
		}
	}
}
