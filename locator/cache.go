package locator

import (
	"slices"
	"sync/atomic"

	"agent-tty/screen"
)

// frameCache holds a value derived from the latest frame, as callers read an unchanged screen repeatedly.
// Rows are immutable, so equal pointers mean equal cells. It is safe for concurrent use.
type frameCache[T any] struct {
	latest atomic.Pointer[frameCacheEntry[T]]
}

type frameCacheEntry[T any] struct {
	frame *screen.Frame
	value T
}

func (c *frameCache[T]) get(frame *screen.Frame, compute func(*screen.Frame) T) T {
	entry := c.latest.Load()
	if entry == nil || entry.frame.Cursor != frame.Cursor || !slices.Equal(entry.frame.Rows, frame.Rows) {
		entry = &frameCacheEntry[T]{frame, compute(frame)}
		c.latest.Store(entry)
	}
	return entry.value
}
