package locator

import (
	"strings"
	"testing"
)

// BenchmarkSnapshotFields measures what the snapshot of a new screen computes besides the text.
func BenchmarkSnapshotFields(b *testing.B) {
	frame := renderFrame(80, 24, strings.Repeat("plain text of a line with words \x1b[31mred\x1b[m and more words\n", 23))
	b.Run("styleHash", func(b *testing.B) {
		for b.Loop() {
			computeStyleHash(frame)
		}
	})
	b.Run("highlights", func(b *testing.B) {
		for b.Loop() {
			computeHighlights(frame)
		}
	})
}
