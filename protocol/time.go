package protocol

import "time"

// Time is a timestamp, encoded as UTC with milliseconds.
type Time struct{ time.Time }

// Now returns the current time.
func Now() Time { return Time{time.Now()} }

func (t Time) String() string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return []byte(`"` + t.String() + `"`), nil }
