package record

import (
	"bytes"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"

	"agent-tty/protocol"
)

// DefaultMaxBytes is the log size above which the oldest segments are deleted.
const DefaultMaxBytes = 2 << 30

// MinMaxBytes is the smallest size limit, which fits a few segments.
const MinMaxBytes = 64 << 10

const (
	// These bound the replay that any one read needs.
	maxSegmentBytes  = 32 << 20
	maxSegmentEvents = 100_000
	maxSegmentLines  = 2_000_000 // a short line costs far more than its bytes
	// writeRetryInterval is the minimum interval between attempts after a write error.
	writeRetryInterval = 100 * time.Millisecond
)

// Writer numbers events, stores them and applies them to its State. Nothing else
// assigns seq. It is not safe for concurrent use.
type Writer struct {
	*State
	// LostCount counts the events that could not be written.
	LostCount int64

	log           Log
	maxBytes      int64
	file          *os.File
	size          int64 // of file
	firstSeq      int64 // the first seq in file
	lineCount     int   // line feeds in file's events
	line          []byte
	gapFrom       int64 // the first seq of the open gap, or -1
	hasGap        bool  // file has a gap event, so only a checkpoint preserves the scrollback
	retryAt       time.Time
	archiveJobs   sync.WaitGroup
	archiveSlots  chan struct{} // semaphore: one segment is compressed while at most one waits
	archiveMutex  sync.Mutex
	archiveBytes  atomic.Int64 // the archive's size after the last compression
	withheld      []*withheldInput
	lastKeystroke *keystroke // nil if the latest input was none
}

// Create starts the log of a new session.
func Create(log Log, state *State, maxBytes int64) (*Writer, error) {
	w := &Writer{State: state, log: log, maxBytes: maxBytes, gapFrom: -1, archiveSlots: make(chan struct{}, 2)}
	return w, w.openActiveFile(os.O_EXCL)
}

func (w *Writer) openActiveFile(flag int) (err error) {
	w.file, err = os.OpenFile(w.log.getActivePath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND|flag, 0o600)
	return err
}

func (w *Writer) getSegmentLimit() int64 { return min(maxSegmentBytes, w.maxBytes/4) }

func (w *Writer) shouldRotate() bool {
	return w.hasGap || w.size >= w.getSegmentLimit() || w.Seq-w.firstSeq >= maxSegmentEvents || w.lineCount >= maxSegmentLines
}

// Append assigns the event's seq and time, writes it, then applies it. An event
// that cannot be written is still applied, and a later gap event covers it.
// The returned line is valid until the next call.
func (w *Writer) Append(e *Event) (line []byte) {
	now := time.Now()
	// A clock that is set back must not make time run backwards in the log.
	e.Time = now
	if now.Round(0).Before(w.Time) {
		e.Time = w.Time
	}
	if w.gapFrom >= 0 && (now.After(w.retryAt) || e.Type == Exit) {
		w.closeGap(now)
	} else if w.gapFrom < 0 && w.shouldRotate() && now.After(w.retryAt) {
		w.rotate(now)
	}
	e.Seq = w.Seq + 1
	if cap(w.line) > 1<<20 {
		w.line = nil
	}
	stored := e
	if e.Withheld {
		stored = removeContent(w.Term, e)
	}
	w.line = AppendLine(w.line[:0], stored)
	if w.gapFrom >= 0 || !w.writeLine(w.line, now) {
		w.LostCount++
		if w.gapFrom < 0 {
			w.gapFrom = e.Seq
		}
	}
	w.lineCount += bytes.Count(e.Data, []byte{'\n'})
	w.trackWithheld(e)
	w.Apply(e)
	return w.line
}

func (w *Writer) writeLine(line []byte, now time.Time) bool {
	if w.file != nil || w.openActiveFile(0) == nil {
		if _, err := w.file.Write(line); err == nil {
			w.size += int64(len(line))
			return true
		}
		w.truncatePartialLine()
	}
	w.retryAt = now.Add(writeRetryInterval)
	return false
}

// truncatePartialLine truncates by path, because Windows cannot truncate a handle opened for appending.
func (w *Writer) truncatePartialLine() bool {
	return getFileSize(w.log.getActivePath()) <= w.size || os.Truncate(w.log.getActivePath(), w.size) == nil
}

// GetOpenGap returns the first seq of the trailing events that could not be written, and the line
// of a gap event that covers them. line is nil if there are none.
func (w *Writer) GetOpenGap() (from int64, line []byte) {
	if w.gapFrom < 0 {
		return 0, nil
	}
	gap := Event{Seq: w.Seq, Time: w.Time, Type: Gap, Data: w.BuildRepaint()}
	gap.Cols, gap.Rows = w.Term.GetSize()
	gap.LostFrom = &w.gapFrom
	return w.gapFrom, AppendLine(nil, &gap)
}

func (w *Writer) closeGap(now time.Time) {
	if _, line := w.GetOpenGap(); w.truncatePartialLine() && w.writeLine(line, now) {
		w.gapFrom, w.hasGap = -1, true
		w.rotate(now)
	} else {
		w.retryAt = now.Add(writeRetryInterval)
	}
}

// rotate archives the active segment and starts a new one. After an I/O error, the active segment stays in use.
func (w *Writer) rotate(now time.Time) {
	firstSeq := w.firstSeq
	if w.log.saveCheckpoint(w.State) != nil {
		w.retryAt = now.Add(writeRetryInterval)
		return
	}
	_ = w.file.Close()
	err := os.Rename(w.log.getActivePath(), w.log.getArchivePath(firstSeq, plainExt))
	_ = w.openActiveFile(0) // the next write tries again
	if err != nil {
		w.retryAt = now.Add(writeRetryInterval)
		_ = os.Remove(w.log.getArchivePath(w.Seq+1, checkpointExt))
		return
	}
	w.size, w.lineCount, w.firstSeq, w.hasGap = 0, 0, w.Seq+1, false
	sensitive := w.Annotations.Sensitive
	w.archiveSlots <- struct{}{}
	w.archiveJobs.Go(func() {
		w.archiveMutex.Lock()
		defer func() { w.archiveMutex.Unlock(); <-w.archiveSlots }()
		w.log.compressSegment(firstSeq)
		w.archiveBytes.Store(w.log.trimArchive(w.maxBytes-w.getSegmentLimit(), sensitive))
	})
}

// GetSize equals Log.GetSize for an open log, without a stat of each segment.
func (w *Writer) GetSize() int64 {
	if len(w.archiveSlots) > 0 {
		return w.log.GetSize()
	}
	return w.archiveBytes.Load() + w.size
}

// Close writes a final checkpoint, so that the last screen needs no replay. For a
// log that has segments it returns the size, which is expensive to compute later.
func (w *Writer) Close() (size int64) {
	const minCheckpointBytes = 64 << 10
	if w.gapFrom >= 0 {
		w.closeGap(time.Now())
	}
	if w.size > minCheckpointBytes || w.gapFrom >= 0 || w.hasGap {
		_ = w.log.saveCheckpoint(w.State) // reads fall back to replay
	}
	_ = w.file.Close()
	w.archiveJobs.Wait()
	if w.firstSeq > 0 {
		size = w.log.trimArchive(w.maxBytes-w.size, w.Annotations.Sensitive) + w.size
	}
	return size
}

func compressTo(dst io.Writer, write func(io.Writer) error) error {
	z, err := zstd.NewWriter(dst, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(256<<10))
	if err != nil {
		return err
	}
	if err := write(z); err != nil {
		return err
	}
	return z.Close()
}

// compressSegment replaces a plain segment with a compressed one. On failure the plain segment remains readable.
func (l Log) compressSegment(firstSeq int64) {
	plain, err := os.Open(l.getArchivePath(firstSeq, plainExt))
	if err != nil {
		return
	}
	err = writeAtomically(l.getArchivePath(firstSeq, compressedExt), func(f *os.File) error {
		err := compressTo(f, func(z io.Writer) error { _, err := io.Copy(z, struct{ io.Reader }{plain}); return err })
		if err != nil {
			return err
		}
		return f.Sync() // a power failure must not lose both copies
	})
	plain.Close()
	if err == nil {
		_ = os.Remove(plain.Name())
	}
}

// trimArchive removes the oldest segments until the archive fits, and returns its size.
func (l Log) trimArchive(maxBytes int64, sensitive []protocol.SensitiveValue) int64 {
	size := l.getArchiveSize()
	if size > maxBytes && len(sensitive) > 0 {
		if l.retainSensitiveEvents(sensitive) != nil {
			return size // the next rotation tries again
		}
		size = l.getArchiveSize()
	}
	for _, firstSeq := range l.listSegments() {
		if size <= maxBytes {
			break
		}
		for _, ext := range []string{compressedExt, plainExt, checkpointExt} {
			size -= getFileSize(l.getArchivePath(firstSeq, ext))
			_ = os.Remove(l.getArchivePath(firstSeq, ext))
		}
	}
	return size
}
