package record

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var smallStart = InitialTerminal{Cols: 20, Rows: 5, Scrollback: 30}

type testingT interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func requireNoError(t testingT, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// referenceLog is a Writer that records the live state after each event.
type referenceLog struct {
	*Writer
	liveStates []string
}

func newReferenceLog(t testingT, dir string, maxBytes int64) *referenceLog {
	w, err := Create(Log(dir), NewState(smallStart), maxBytes)
	requireNoError(t, err)
	return &referenceLog{Writer: w}
}

func describeState(s *State) string {
	var history []byte
	for row := range s.Term.IterateHistoryRows() {
		history = append(append(history, row...), '\n')
	}
	return fmt.Sprintf("%d %d %q %q %v %v", s.Seq, s.DrawnSeq, history, s.BuildRepaint(), s.Marks, s.Inputs)
}

func (w *referenceLog) appendEvent(e Event) {
	w.Append(&e)
	w.liveStates = append(w.liveStates, describeState(w.State))
}

// appendLines appends n output lines, then rotates if shouldRotate is set.
func (w *referenceLog) appendLines(n int, shouldRotate bool) {
	for range n {
		w.appendEvent(Event{Type: Output, Data: fmt.Appendf(nil, "line %d\r\n", len(w.liveStates))})
	}
	if shouldRotate {
		w.rotate(time.Now())
	}
}

func (w *referenceLog) assertReplay(t testingT, seqs ...int64) {
	t.Helper()
	for _, seq := range seqs {
		s, err := w.log.Replay(smallStart, seq)
		requireNoError(t, err)
		if actual, expected := describeState(s), w.liveStates[min(seq, w.Seq)]; actual != expected {
			t.Fatalf("at seq %d the replay has\n%s\nand the live state had\n%s", seq, actual, expected)
		}
	}
}

// createThreeSegments returns a log with events 0-9 and 10-19 in the archive, and 20-29 in the active file.
func createThreeSegments(t *testing.T) *referenceLog {
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	w.appendLines(10, true)
	w.appendLines(10, true)
	w.appendLines(10, false)
	w.Close()
	return w
}

func readStoredSeqs(l Log, from int64) (seqs []int64, err error) {
	for e, err := range l.ReadEvents(from, EndSeq) {
		if err != nil {
			return seqs, err
		}
		seqs = append(seqs, e.Seq)
	}
	return seqs, nil
}

func TestReplayEqualsLiveAcrossRotations(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		requireNoError(t, err)
		w := newReferenceLog(t, dir, DefaultMaxBytes)
		for _, e := range rapid.SliceOfN(generateEvent(), 1, 25).Draw(t, "events") {
			w.appendEvent(e)
			if rapid.IntRange(0, 7).Draw(t, "roll") == 7 {
				w.rotate(time.Now())
			}
		}
		w.Close()
		for seq := range w.Seq + 1 {
			w.assertReplay(t, seq)
		}
		if last, err := w.log.ReadLastEvent(); err != nil || last.Seq != w.Seq {
			t.Fatalf("the last event is %+v, %v", last, err)
		}
	})
}

func TestTruncationLosesOnlyThePartialLine(t *testing.T) {
	w := createThreeSegments(t)
	original, err := os.ReadFile(w.log.getActivePath())
	requireNoError(t, err)
	for size := len(original); size >= 0; size -= 7 {
		requireNoError(t, os.Truncate(w.log.getActivePath(), int64(size)))
		expected := 20 + bytes.Count(original[:size], []byte("\n"))
		seqs, err := readStoredSeqs(w.log, 0)
		s, replayErr := w.log.Replay(smallStart, EndSeq)
		requireNoError(t, errors.Join(err, replayErr))
		if len(seqs) != expected || describeState(s) != w.liveStates[expected-1] {
			t.Fatalf("cut at %d: %d events and the state of seq %d, expected %d events", size, len(seqs), s.Seq, expected)
		}
	}
}

func TestMissingEventsAreAnError(t *testing.T) {
	for name, corrupt := range map[string]func(Log) error{
		"segment removed": func(l Log) error { return os.Remove(l.getArchivePath(10, compressedExt)) },
		"segment cut":     func(l Log) error { return os.Truncate(l.getArchivePath(10, compressedExt), 40) },
		"line removed": func(l Log) error {
			data, _ := os.ReadFile(l.getActivePath())
			lines := bytes.SplitAfter(data, []byte("\n"))
			return os.WriteFile(l.getActivePath(), append(lines[0], lines[2]...), 0o600)
		},
	} {
		w := createThreeSegments(t)
		requireNoError(t, corrupt(w.log))
		if seqs, err := readStoredSeqs(w.log, 0); err == nil || len(seqs) < 10 {
			t.Errorf("%s: read %v, %v", name, seqs, err)
		}
		w.assertReplay(t, 5, 20)
	}
}

func TestLogWithCRLFAndBlankLines(t *testing.T) {
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	w.appendLines(3, false)
	w.Close()
	data, _ := os.ReadFile(w.log.getActivePath())
	requireNoError(t, os.WriteFile(w.log.getActivePath(), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n\r\n")), 0o600))
	w.assertReplay(t, 0, EndSeq)
}

func rewriteCheckpoint(t *testing.T, path, from, to string) {
	f, err := os.Open(path)
	requireNoError(t, err)
	z, err := newSegmentDecoder(f)
	requireNoError(t, err)
	data, err := io.ReadAll(z)
	requireNoError(t, errors.Join(err, z.Close()))
	if !bytes.Contains(data, []byte(from)) {
		t.Fatalf("the checkpoint has no %q", from)
	}
	requireNoError(t, writeAtomically(path, func(f *os.File) error {
		return compressTo(f, func(z io.Writer) error {
			_, err := z.Write(bytes.Replace(data, []byte(from), []byte(to), 1))
			return err
		})
	}))
}

func TestUnusableCheckpointFallsBackToReplay(t *testing.T) {
	for name, corrupt := range map[string]func(t *testing.T, path string){
		"empty":          func(t *testing.T, path string) { requireNoError(t, os.Truncate(path, 0)) },
		"cut":            func(t *testing.T, path string) { requireNoError(t, os.Truncate(path, getFileSize(path)-3)) },
		"missing":        func(t *testing.T, path string) { requireNoError(t, os.Remove(path)) },
		"later version":  func(t *testing.T, path string) { rewriteCheckpoint(t, path, `"version":1`, `"version":2`) },
		"another screen": func(t *testing.T, path string) { rewriteCheckpoint(t, path, "\nttyS", "\nttyT") },
		"another seq":    func(t *testing.T, path string) { rewriteCheckpoint(t, path, `"state":{"seq":`, `"state":{"seq":1`) },
	} {
		t.Run(name, func(t *testing.T) {
			w := createThreeSegments(t)
			for _, next := range []int64{20, 10} {
				corrupt(t, w.log.getArchivePath(next, checkpointExt))
				w.assertReplay(t, 9, 15, 19, 25, EndSeq)
			}
		})
	}
}

func TestUnusableCheckpointAfterDroppedEvents(t *testing.T) {
	w := createThreeSegments(t)
	w.log.trimArchive(0, nil)
	w.assertReplay(t, 19, EndSeq)

	rewriteCheckpoint(t, w.log.getArchivePath(20, checkpointExt), `"version":1`, `"version":2`)
	s, err := w.log.Replay(smallStart, 21)
	requireNoError(t, err)
	if string(s.Term.AppendText(nil)) != "line 18\nline 19\nline 20\nline 21\n" {
		t.Errorf("another version's checkpoint gave %q", s.Term.AppendText(nil))
	}

	requireNoError(t, os.Truncate(w.log.getArchivePath(20, checkpointExt), 9))
	if _, err := w.log.Replay(smallStart, 21); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("replay from a truncated checkpoint returned %v", err)
	}
}

func TestDroppedErrorWhenNoEventRemains(t *testing.T) {
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	w.appendLines(10, true)
	w.Close()
	w.log.trimArchive(0, nil)
	_, err := readStoredSeqs(w.log, 0)
	if dropped, ok := errors.AsType[*DroppedError](err); !ok || dropped.OldestSeq != 10 {
		t.Fatalf("got %v", err)
	}
	w.assertReplay(t, EndSeq)
}

func TestSizeCap(t *testing.T) {
	w := newReferenceLog(t, t.TempDir(), MinMaxBytes)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		w.appendEvent(Event{Type: Output, Data: fmt.Appendf(nil, "%x%x\r\n", random.Uint64(), random.Uint64())})
	}
	w.archiveJobs.Wait()
	if w.GetSize() != w.log.GetSize() {
		t.Errorf("the writer counts %d bytes, not %d", w.GetSize(), w.log.GetSize())
	}
	final, oldest := w.Close(), w.log.GetOldestSeq()
	if size := w.log.GetSize(); size > MinMaxBytes || size != final || oldest == 0 {
		t.Fatalf("the log takes %d bytes, from seq %d", size, oldest)
	}
	w.assertReplay(t, oldest-1, oldest, EndSeq)
	if _, err := w.log.Replay(smallStart, oldest-2); !errors.As(err, new(*DroppedError)) {
		t.Fatalf("a dropped seq gave %v", err)
	}
	cols, rows, events, err := w.log.ReadRecording(smallStart, EndSeq)
	requireNoError(t, err)
	s := NewState(InitialTerminal{Cols: cols, Rows: rows})
	for e, err := range events {
		requireNoError(t, err)
		s.Apply(e)
	}
	if !bytes.Equal(s.BuildRepaint(), w.BuildRepaint()) {
		t.Fatalf("the recording ends in %q", s.BuildRepaint())
	}
}

func TestLineCountTriggersRotation(t *testing.T) {
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	for range 6 {
		w.Append(&Event{Type: Output, Data: bytes.Repeat([]byte("\n"), maxSegmentLines/4)})
	}
	w.Close()
	if w.firstSeq != 4 {
		t.Fatalf("the newest file starts at seq %d", w.firstSeq)
	}
}

func TestReadConcurrentlyWithWriter(t *testing.T) {
	const total = 6000
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	var written atomic.Int64
	done := make(chan struct{})
	defer func() { <-done }()
	go func() {
		defer close(done)
		for i := range total {
			w.Append(&Event{Type: Output, Data: []byte("x")})
			written.Add(1)
			if i%50 == 49 {
				w.rotate(time.Now())
			}
		}
		w.Close()
	}()
	for count := int64(0); count < total; {
		count = written.Load()
		next := max(0, count-120)
		for e, err := range w.log.ReadEvents(next, count-1) {
			requireNoError(t, err)
			if e.Seq != next {
				t.Fatalf("seq %d was read, expected %d", e.Seq, next)
			}
			next++
		}
		if oldest := w.log.GetOldestSeq(); next != count || oldest != 0 {
			t.Fatalf("read up to %d of %d events, and the oldest is %d", next, count, oldest)
		}
	}
}

func TestFailedWritesBecomeOneGap(t *testing.T) {
	for name, before := range map[string]func(*referenceLog){
		"at the start":     func(*referenceLog) {},
		"in a segment":     func(w *referenceLog) { w.appendLines(4, false) },
		"after a rotation": func(w *referenceLog) { w.appendLines(4, true) },
	} {
		for _, canRotate := range []bool{true, false} {
			t.Run(fmt.Sprint(name, canRotate), func(t *testing.T) {
				w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
				before(w)
				from := w.Seq + 1
				requireNoError(t, w.file.Close())
				w.appendLines(8, false)
				if !canRotate {
					requireNoError(t, os.MkdirAll(filepath.Join(w.log.getArchivePath(w.Seq+1, checkpointExt+".part"), "in the way"), 0o700))
				}
				requireNoError(t, w.openActiveFile(0))
				w.appendEvent(Event{Type: Exit})
				w.Close()

				seqs, err := readStoredSeqs(w.log, 0)
				requireNoError(t, err)
				if w.LostCount != 8 || fmt.Sprint(seqs[from:]) != fmt.Sprint([]int64{from + 7, from + 8}) {
					t.Fatalf("lost %d, stored %v", w.LostCount, seqs)
				}
				seqs, err = readStoredSeqs(w.log, from+3)
				if err != nil || len(seqs) != 2 {
					t.Fatalf("from inside the gap: %v, %v", seqs, err)
				}
				w.assertReplay(t, EndSeq) // with the history that scrolled by during the gap
			})
		}
	}
}

func TestReadLastEventAfterFailedWrites(t *testing.T) {
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	w.appendLines(4, false)
	requireNoError(t, w.file.Close())
	w.appendLines(4, false)
	w.Close()
	if last, err := w.log.ReadLastEvent(); err != nil || last == nil || last.Seq != 3 {
		t.Fatalf("got %+v, %v", last, err)
	}
	w.assertReplay(t, EndSeq)
}

func TestSeekFindsEveryEventOfALargeFile(t *testing.T) {
	w := newReferenceLog(t, t.TempDir(), DefaultMaxBytes)
	for i := range 200 {
		w.Append(&Event{Type: Output, Data: bytes.Repeat([]byte("x"), 1+i*i*i%9973+i%50/49*200_000)})
	}
	w.Close()
	for seq := range w.Seq + 1 {
		var actual []int64
		for e, err := range w.log.ReadEvents(seq, seq) {
			requireNoError(t, err)
			actual = append(actual, e.Seq)
		}
		if len(actual) != 1 || actual[0] != seq {
			t.Fatalf("requested seq %d, got %v", seq, actual)
		}
	}
}
