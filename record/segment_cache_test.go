package record

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
)

func TestCachedSegmentIsReadFromMemoryUntilReleased(t *testing.T) {
	log := Log(t.TempDir())
	writer, err := Create(log, NewState(smallStart), MinMaxBytes*16)
	requireNoError(t, err)
	for index := range 7000 {
		writer.Append(&Event{Type: Output, Data: fmt.Appendf(nil, "line %d\r\n", index)})
	}
	writer.Close()
	firstSeq := log.listSegments()[1]
	readLines := func() (lines []string, _ error) {
		for line, err := range log.ReadLines(firstSeq+5, firstSeq+9) {
			if err != nil {
				return nil, err
			}
			lines = append(lines, string(line))
		}
		return lines, nil
	}
	expected, err := readLines()
	requireNoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		ctx, release := context.WithCancel(t.Context())
		log.CacheSegment(ctx, firstSeq+5)
		requireNoError(t, os.WriteFile(log.getArchivePath(firstSeq, compressedExt), []byte("damaged"), 0o600))
		if actual, err := readLines(); err != nil || len(actual) != 5 || !slices.Equal(actual, expected) {
			t.Errorf("got %q and %v, expected %q", actual, err, expected)
		}
		release()
		synctest.Wait()
		if _, err := readLines(); err == nil {
			t.Error("the segment is still cached")
		}
	})
}
