package export

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"agent-tty/record"
)

// countingSource yields events in one reused buffer, as the readers of logs and casts do.
type countingSource struct {
	eventCount, passCount int
	isReading             bool
	finalErr              error
}

func (s *countingSource) readEvents() record.Events {
	return func(yield func(*record.Event, error) bool) {
		s.passCount, s.isReading = s.passCount+1, true
		defer func() { s.isReading = false }()
		var e record.Event
		for e.Seq = range int64(s.eventCount) {
			if e.Data = fmt.Append(e.Data[:0], e.Seq); !yield(&e, nil) {
				return
			}
		}
		if s.finalErr != nil {
			yield(nil, s.finalErr)
		}
	}
}

func collectEventData(events record.Events) (data []string, err error) {
	for e, err := range events {
		if err != nil {
			return data, err
		}
		data, e.Data = append(data, string(e.Data)), nil
	}
	return data, nil
}

func TestCachedEventsEqualTheSource(t *testing.T) {
	for name, c := range map[string]struct {
		maxBytes, expectedPassCount int
		finalErr                    error
	}{
		"within the limit": {maxCachedEventBytes, 1, nil},
		"over the limit":   {2 * eventBatchBytes, 3, nil},
		"read error":       {maxCachedEventBytes, 3, io.ErrUnexpectedEOF},
	} {
		expected, _ := collectEventData((&countingSource{eventCount: 2000}).readEvents())
		source := &countingSource{eventCount: 2000, finalErr: c.finalErr}
		readEvents := cacheEvents(source.readEvents, c.maxBytes)
		for pass := range 3 {
			if actual, err := collectEventData(readEvents()); !slices.Equal(actual, expected) || !errors.Is(err, c.finalErr) {
				t.Errorf("%s: pass %d has %d events and error %v", name, pass, len(actual), err)
			}
		}
		if source.passCount != c.expectedPassCount {
			t.Errorf("%s: the source was read %d times, expected %d", name, source.passCount, c.expectedPassCount)
		}
	}
}

func TestInterruptedPassEndsItsReaderAndIsNotCached(t *testing.T) {
	source := &countingSource{eventCount: 5000}
	readEvents := cacheEvents(source.readEvents, maxCachedEventBytes)
	for _, err := range readEvents() {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if source.isReading {
		t.Error("the source is still being read after the iteration returned")
	}
	if data, err := collectEventData(readEvents()); len(data) != source.eventCount || err != nil {
		t.Errorf("the next pass has %d events and error %v, expected %d events", len(data), err, source.eventCount)
	}
}
