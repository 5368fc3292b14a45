package record

import "slices"

// FindSeqBefore returns the seq of the event that is byteCount stored bytes before event seq, but no earlier
// than minSeq or the oldest event. It stops at events that cannot be read.
func (l Log) FindSeqBefore(seq int64, byteCount int, minSeq int64) int64 {
	minSeq = max(minSeq, l.GetOldestSeq())
	segmentStarts := append([]int64{0}, l.listArchive(checkpointExt)...)
	for eventCount := int64(16); seq > minSeq; eventCount *= 4 {
		index, _ := slices.BinarySearch(segmentStarts, seq)
		first := segmentStarts[index-1]
		if getFileSize(l.getArchivePath(first, compressedExt)) == 0 { // only a plain file can be read from its middle
			first = max(first, seq-eventCount)
		}
		first = max(first, minSeq)
		var sizes []int
		for line, err := range l.ReadLines(first, seq-1) {
			if err != nil {
				return seq
			}
			sizes = append(sizes, len(line))
		}
		for index, size := range slices.Backward(sizes) {
			if byteCount -= size; byteCount <= 0 {
				return first + int64(index)
			}
		}
		seq = first
	}
	return minSeq
}
