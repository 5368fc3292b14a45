package record

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
)

// maxCachedSegmentBytes excludes a segment that ends in a very large event.
const maxCachedSegmentBytes = maxSegmentBytes + 1<<20

// cachedSegments maps the path of a compressed segment, which never changes, to a *[]byte of its lines.
var cachedSegments sync.Map

// CacheSegment keeps the compressed segment that holds event seq in memory until ctx ends. It serves a
// caller that reads near seq several times, as each read would decompress the segment from its start.
// It does nothing after an error, which those reads then report.
func (l Log) CacheSegment(ctx context.Context, seq int64) {
	starts := l.listArchive(checkpointExt) // every segment but the first follows a checkpoint
	firstSeq := int64(0)
	if index, _ := slices.BinarySearch(starts, seq+1); index > 0 {
		firstSeq = starts[index-1]
	}
	path := l.getArchivePath(firstSeq, compressedExt)
	segment, err := openCompressedSegment(path)
	if err != nil {
		return
	}
	defer segment.Close()
	// Pages that the segment does not fill stay untouched.
	buffer := bytes.NewBuffer(make([]byte, 0, maxCachedSegmentBytes+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(segment, maxCachedSegmentBytes)); err != nil || buffer.Len() == maxCachedSegmentBytes {
		return
	}
	lines := new(buffer.Bytes())
	cachedSegments.Store(path, lines)
	context.AfterFunc(ctx, func() { cachedSegments.CompareAndDelete(path, lines) })
}

func openCompressedSegment(path string) (io.ReadCloser, error) {
	if lines, isCached := cachedSegments.Load(path); isCached {
		return io.NopCloser(bytes.NewReader(*lines.(*[]byte))), nil
	}
	file, err := openShared(path)
	if err != nil {
		return nil, err
	}
	return newSegmentDecoder(file)
}
