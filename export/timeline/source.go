// Package timeline turns the events of a session or a cast into what an export shows:
// a range of events, their playback times, video frames, steps and a transcript.
package timeline

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"agent-tty/record"
	"agent-tty/screen"
)

// Source is the event stream of a session or a cast.
type Source struct {
	Cols, Rows                          int // the initial size
	Title, Term, SessionID, ToolVersion string
	HasDaemonFailed                     bool
	// Events may be called several times, and always yields the same events.
	Events func() record.Events
	// FirstSeq is positive for an excerpt, whose first event only repaints the screen.
	FirstSeq int64
	// LastSeq is 0 if it is unknown, as for a cast.
	LastSeq int64
	// Log is nil for a cast. A log can be replayed from any seq, so the cost of a range
	// does not depend on the length of the session.
	Log             *record.Log
	InitialTerminal record.InitialTerminal // of Log
}

// UsageError reports an invalid option.
type UsageError struct{ Message string }

func (e *UsageError) Error() string { return e.Message }

// NewUsageError formats a *UsageError.
func NewUsageError(format string, args ...any) error {
	return &UsageError{fmt.Sprintf(format, args...)}
}

// NewLogSource returns the events that a session's log still holds, up to lastSeq.
func NewLogSource(log record.Log, initial record.InitialTerminal, lastSeq int64) (Source, error) {
	cols, rows, events, err := log.ReadRecording(initial, lastSeq)
	return Source{
		Cols: cols, Rows: rows, Events: func() record.Events { return events },
		LastSeq: lastSeq, Log: &log, InitialTerminal: initial,
	}, err
}

// LocateRange resolves --from and --to from a log's checkpoints, without reading all its events.
// For a cast or a damaged log it returns the whole source; Index.ResolveRange then decides.
func (src Source) LocateRange(fromName, toName string) (from, to int64, err error) {
	if src.Log == nil || fromName == "" && toName == "" {
		return 0, src.LastSeq, nil
	}
	index := NewIndex(src)
	for e, err := range src.Events() {
		if err == nil {
			index.firstSeq, index.lastSeq = e.Seq, src.LastSeq
		}
		break
	}
	loadMarks := func(lastSeq int64) bool {
		marks, err := src.Log.ReadMarks(src.InitialTerminal, lastSeq)
		for label, seq := range marks {
			if seq > index.firstSeq || index.firstSeq == 0 { // the log's size limit dropped earlier ones
				index.marks = append(index.marks, mark{seq, label})
			}
		}
		slices.SortFunc(index.marks, func(a, b mark) int { return cmp.Compare(a.seq, b.seq) })
		return err == nil
	}
	if index.firstSeq < 0 || !loadMarks(src.LastSeq) {
		return 0, src.LastSeq, nil
	}
	// If the last mark named by --from is after --to, an earlier mark with that label applies.
	_, to, err = index.ResolveRange("", toName)
	isAfterRange := func(m mark) bool { return m.label == fromName && m.seq > to }
	if err == nil && slices.ContainsFunc(index.marks, isAfterRange) && !loadMarks(to) {
		return 0, src.LastSeq, nil
	}
	return index.ResolveRange(fromName, toName)
}

// EstimateDrawStart returns a seq that probably precedes all the output that is visible at seq.
func (src Source) EstimateDrawStart(seq int64) int64 {
	if src.Log == nil || seq == 0 {
		return 0
	}
	state, err := src.Log.Replay(src.InitialTerminal, seq-1)
	if err != nil {
		return 0
	}
	return EstimateScreenDrawStart(state.Term, seq)
}

// EstimateScreenDrawStart is Source.EstimateDrawStart for a terminal that has the events before seq applied.
func EstimateScreenDrawStart(terminal *screen.Terminal, seq int64) int64 {
	_, rows := terminal.GetSize()
	for line := range terminal.IterateLines(terminal.GetLastLineNumber() - 2*int64(rows)) {
		if len(line.Text) > 0 && line.Row < 0 {
			return line.Seq
		} else if len(line.Text) > 0 {
			seq = min(seq, line.Seq)
		}
	}
	const marginEvents = 16 // a line records only the seq of its last change
	return seq - marginEvents
}

// ListExcerpts yields sources that contain the events from seq from to seq to. Each starts
// earlier than the previous one, and the last starts where the source does. An excerpt comes
// with the state that it repaints, and the last with nil.
func (src Source) ListExcerpts(from, to int64) iter.Seq2[Source, *record.State] {
	return func(yield func(Source, *record.State) bool) {
		for distance := int64(0); src.Log != nil && from-distance > src.Log.GetOldestSeq(); distance = max(256, 16*distance) {
			state, err := src.Log.Replay(src.InitialTerminal, from-distance-1)
			if err != nil {
				break
			}
			// A repaint must not show an unfinished synchronized update.
			if !state.Term.GetModes().SyncUpdate && !yield(src.newExcerpt(state, to), state) {
				return
			}
		}
		if to < src.LastSeq && src.Log != nil {
			if head, err := NewLogSource(*src.Log, src.InitialTerminal, to); err == nil {
				src.Cols, src.Rows, src.Events, src.LastSeq = head.Cols, head.Rows, head.Events, to
			}
		}
		yield(src, nil)
	}
}

// newExcerpt returns a repaint of state followed by the later events, up to lastSeq.
func (src Source) newExcerpt(state *record.State, lastSeq int64) Source {
	events := src.Log.ReadEventsAfter(state, lastSeq)
	src.Cols, src.Rows = state.Term.GetSize()
	src.Events, src.FirstSeq, src.LastSeq = func() record.Events { return events }, state.Seq+1, lastSeq
	return src
}

// getScrollback returns how many lines of history a resize can bring back onto the screen.
func (src Source) getScrollback() int {
	if src.Log == nil {
		return screen.MaxSize
	}
	return min(screen.MaxSize, src.InitialTerminal.Scrollback)
}

// IsOutput reports whether the event's Data is written to the terminal.
func IsOutput(e *record.Event) bool { return e.Type == record.Output || e.Type == record.Gap }

func isInput(e *record.Event) bool {
	return e.Type == record.InputText || e.Type == record.InputKeys || e.Type == record.InputPaste || e.Type == record.InputMouse
}
