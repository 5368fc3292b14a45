package cli

import (
	"runtime"
	"runtime/debug"
)

const (
	largeHeapBytes     = 8 << 20
	largeHeapGCPercent = 20
	// screenshotGCPercent lets a usual screenshot finish before the first collection.
	screenshotGCPercent = 400
)

// limitHeapGrowth lowers GOGC once the live heap is large. A batch retains every result,
// and the default would double that memory. A small batch keeps the default, which collects less often.
func limitHeapGrowth() {
	// The cleanup of an unreachable object runs after the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		// Package runtime/metrics would add its initializer to every forwarded call.
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		if liveBytes := stats.NextGC / 2; liveBytes < largeHeapBytes {
			limitHeapGrowth()
		} else {
			debug.SetGCPercent(largeHeapGCPercent)
		}
	}, struct{}{})
}
