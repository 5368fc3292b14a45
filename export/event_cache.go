package export

import (
	"iter"
	"slices"
	"unsafe"

	"agent-tty/record"
)

const (
	// maxCachedEventBytes limits the memory of the events that a video export keeps between its passes.
	maxCachedEventBytes = 8 << 20
	eventBatchBytes     = 64 << 10
)

// eventBatch holds copies of consecutive events, and the error that followed them.
type eventBatch struct {
	events    []*record.Event
	byteCount int
	err       error
}

// cacheEvents returns a readEvents whose first pass is decoded on another goroutine. If that pass
// is complete and fits maxBytes, later passes replay it from memory.
func cacheEvents(readEvents func() record.Events, maxBytes int) func() record.Events {
	readLaterPass, hasStarted := readEvents, false
	return func() record.Events {
		if hasStarted {
			return readLaterPass()
		}
		hasStarted = true
		return func(yield func(*record.Event, error) bool) {
			var cached []*record.Event
			byteCount := 0
			for batch := range prefetchEvents(readEvents()) {
				if !yieldCopies(batch.events, yield) {
					return
				} else if batch.err != nil {
					yield(nil, batch.err)
					return
				}
				cached, byteCount = append(cached, batch.events...), byteCount+batch.byteCount
				if byteCount > maxBytes {
					cached = nil
				}
			}
			if byteCount <= maxBytes {
				readLaterPass = func() record.Events {
					return func(yield func(*record.Event, error) bool) { yieldCopies(cached, yield) }
				}
			}
		}
	}
}

// yieldCopies lets the consumer assign to an event's fields. It returns false if the consumer stopped.
func yieldCopies(events []*record.Event, yield func(*record.Event, error) bool) bool {
	var event record.Event
	for _, e := range events {
		if event = *e; !yield(&event, nil) {
			return false
		}
	}
	return true
}

// prefetchEvents reads events on a goroutine that has ended when the iteration returns.
func prefetchEvents(events record.Events) iter.Seq[eventBatch] {
	return func(yield func(eventBatch) bool) {
		batches, stop := make(chan eventBatch, 4), make(chan struct{})
		go func() {
			defer close(batches)
			var batch eventBatch
			for e, err := range events {
				if batch.err = err; err != nil {
					break
				}
				clone := *e
				clone.Data, clone.Keys = slices.Clip(slices.Clone(e.Data)), slices.Clone(e.Keys)
				batch.events = append(batch.events, &clone)
				batch.byteCount += int(unsafe.Sizeof(clone)) + len(e.Data) + len(e.Command) + len(e.Label)
				if batch.byteCount >= eventBatchBytes {
					batches <- batch
					batch = eventBatch{}
				}
				select {
				case <-stop:
					return
				default:
				}
			}
			batches <- batch
		}()
		for batch := range batches {
			if !yield(batch) {
				break
			}
		}
		close(stop)
		for range batches { //nolint:revive // it unblocks the goroutine and waits for its end
		}
	}
}
