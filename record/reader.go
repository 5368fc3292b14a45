package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// EndSeq is an upper bound that selects every event.
const EndSeq = math.MaxInt64

// DroppedError reports that the size limit removed the requested events.
type DroppedError struct{ OldestSeq int64 }

func (e *DroppedError) Error() string {
	return fmt.Sprintf("events before seq %d were dropped to keep the log under --max-log-bytes", e.OldestSeq)
}

// GetOldestSeq returns the first seq that the log retains.
func (l Log) GetOldestSeq() int64 {
	if getFileSize(l.getArchivePath(0, compressedExt)) > 0 { // avoids a directory listing when nothing was dropped
		return 0
	}
	// Rotation saves a checkpoint, then archives the active file. Reading in the same order avoids a race.
	checkpoints := l.listArchive(checkpointExt)
	first, hasFirstSeq := int64(0), false
	if f, err := openShared(l.getActivePath()); err == nil {
		first, hasFirstSeq = readFirstSeq(f)
		f.Close()
	}
	if segments := l.listSegments(); len(segments) > 0 {
		return segments[0]
	} else if hasFirstSeq {
		return first
	}
	// The size limit removed every segment, and the next event is not written yet.
	if len(checkpoints) > 0 {
		return checkpoints[0]
	}
	return 0
}

// ReadLines yields the stored lines of the events from one seq through another. It
// may run concurrently with the writer. A partial last line is skipped; events that are
// missing anywhere else are an error, unless a gap event covers them.
func (l Log) ReadLines(from, through int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for next, stallCount := from, 0; next <= through; {
			segment, isActive, err := l.openSegmentContaining(next)
			if err != nil {
				yield(nil, err)
				return
			} else if segment == nil {
				return
			}
			before, stop := next, false
			for line, err := range scanCompleteLines(segment) {
				seq, ok := ParseLineSeq(line)
				switch {
				case err != nil:
					stop = true
					yield(nil, fmt.Errorf("the log is unreadable after seq %d: %w", next-1, err))
				case !ok && len(bytes.Trim(line, " \t\r\n\x00")) > 0, ok && seq > next && getGapStart(line, seq) > next:
					stop = true
					yield(nil, fmt.Errorf("the log is damaged after seq %d", next-1))
				case ok && seq >= next:
					next = seq + 1
					stop = seq > through || !yield(line, nil) || seq == through
				}
				if stop {
					break
				}
			}
			segment.Close()
			// The active file may have been rotated during the read, so reopen it after any progress.
			if stop || next == before && isActive {
				return
			}
			stallCount++
			if next > before {
				stallCount = 0
			} else if stallCount > 1 { // one listing can miss a segment that is being compressed
				yield(nil, fmt.Errorf("the log is missing the events after seq %d", next-1))
				return
			}
		}
	}
}

// getGapStart returns the first seq that the line of event seq covers.
func getGapStart(line []byte, seq int64) int64 {
	var e Event
	if ParseLine(line, &e) == nil && e.Type == Gap && e.LostFrom != nil {
		return *e.LostFrom
	}
	return seq
}

// ReadEvents decodes the lines that ReadLines yields.
func (l Log) ReadEvents(from, through int64) Events {
	if from > through {
		return l.parseEvents(from, through)
	}
	return restoreShownInput(l.parseEvents(from, min(through, EndSeq-maxShownDistance)+maxShownDistance), through)
}

func (l Log) parseEvents(from, through int64) Events {
	return func(yield func(*Event, error) bool) {
		var e Event
		for line, err := range l.ReadLines(from, through) {
			if err == nil {
				err = ParseLine(line, &e)
				if err != nil {
					seq, _ := ParseLineSeq(line)
					err = fmt.Errorf("the log is damaged at seq %d: %w", seq, err)
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&e, nil) {
				return
			}
		}
	}
}

// openSegmentContaining returns the segment with event seq, positioned shortly before it, or nil if it is not written yet.
func (l Log) openSegmentContaining(seq int64) (segment io.ReadCloser, isActive bool, err error) {
	// Opening the active file before listing the archive avoids a race with rotation.
	f, err := openShared(l.getActivePath())
	first, hasFirstSeq := int64(0), false
	if err == nil {
		first, hasFirstSeq = readFirstSeq(f)
		if hasFirstSeq && first <= seq {
			return f, true, seekToSeq(f, seq)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, false, err
	}
	// Most reads start where a segment does, and so need no listing.
	segment, err = l.openSegment(seq, seq)
	if !errors.Is(err, fs.ErrNotExist) {
		f.Close()
		return segment, false, err
	}
	segments := l.listSegments()
	if len(segments) == 0 && !hasFirstSeq && seq >= l.GetOldestSeq() {
		if f == nil {
			return nil, true, nil
		}
		return f, true, nil
	}
	f.Close()
	if i, _ := slices.BinarySearch(segments, min(seq, EndSeq-1)+1); i > 0 {
		segment, err = l.openSegment(segments[i-1], seq)
		if !errors.Is(err, fs.ErrNotExist) {
			return segment, i == len(segments) && !hasFirstSeq, err
		}
	}
	return nil, false, &DroppedError{l.GetOldestSeq()}
}

// openSegment tries the plain file first, because it is removed only after the compressed one exists.
func (l Log) openSegment(first, seq int64) (io.ReadCloser, error) {
	if f, err := openShared(l.getArchivePath(first, plainExt)); err == nil {
		return f, seekToSeq(f, seq)
	}
	return openCompressedSegment(l.getArchivePath(first, compressedExt))
}

type segmentDecoder struct {
	*zstd.Decoder
	file *os.File
}

func newSegmentDecoder(f *os.File) (io.ReadCloser, error) {
	z, err := zstd.NewReader(f, zstd.WithDecoderConcurrency(2), zstd.WithDecoderMaxWindow(8<<20))
	return segmentDecoder{z, f}, err
}

func (c segmentDecoder) Close() error {
	c.Decoder.Close()
	return c.file.Close()
}

// readFirstSeq returns the first seq that the file covers.
func readFirstSeq(f *os.File) (int64, bool) {
	var head [96]byte
	n, _ := f.ReadAt(head[:], 0)
	seq, rest, ok := parseSeqPrefix(head[:n])
	if ok && bytes.Contains(rest, []byte(`"type":"gap"`)) {
		for line, err := range scanCompleteLines(io.NewSectionReader(f, 0, maxLineBytes)) {
			return getGapStart(line, seq), err == nil
		}
		return 0, false
	}
	return seq, ok
}

// readSeqAt returns the seq of the line that starts at the offset.
func readSeqAt(f *os.File, offset int64) (int64, bool) {
	var head [32]byte
	n, _ := f.ReadAt(head[:], offset)
	seq, _, ok := parseSeqPrefix(head[:n])
	return seq, ok
}

// seekToSeq positions f at the start of a line at or before event seq, by binary search.
func seekToSeq(f *os.File, seq int64) error {
	const linearScanBytes = 64 << 10
	high, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	low := int64(0)
	for r := bufio.NewReader(nil); high-low > linearScanBytes; {
		middle := low + (high-low)/2
		r.Reset(io.NewSectionReader(f, middle, high-middle))
		start := middle
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var part []byte
			part, err = r.ReadSlice('\n')
			start += int64(len(part))
		}
		if found, ok := readSeqAt(f, start); err == nil && ok && found <= seq {
			low = start
		} else {
			high = middle
		}
	}
	_, err = f.Seek(low, io.SeekStart)
	return err
}

// maxLineBytes fits the largest input, escaped and in base64.
const maxLineBytes = 512 << 20

// scanCompleteLines yields each line that ends in a newline.
func scanCompleteLines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 64<<10), maxLineBytes)
		lines.Split(func(data []byte, _ bool) (int, []byte, error) {
			if n := bytes.IndexByte(data, '\n') + 1; n > 0 {
				return n, data[:n], nil
			}
			return 0, nil, nil
		})
		for lines.Scan() {
			if !yield(lines.Bytes(), nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// ParseLineSeq returns the seq of a stored line.
func ParseLineSeq(line []byte) (int64, bool) {
	if seq, _, ok := parseSeqPrefix(line); ok {
		return seq, true
	}
	var e Event
	err := ParseLine(line, &e)
	return e.Seq, err == nil
}
