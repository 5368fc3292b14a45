package record

import (
	"bytes"
	"fmt"
	"slices"

	"agent-tty/screen"
)

// Replay returns the state just after event seq, or the last state if the log ends sooner.
func (l Log) Replay(start InitialTerminal, seq int64) (*State, error) {
	s, err := l.loadStateBefore(start, seq)
	if err != nil {
		return nil, err
	}
	for e, err := range l.ReadEvents(s.Seq+1, seq) {
		if err != nil {
			return nil, err
		}
		s.Apply(e)
		s.Term.TakeReplies()
	}
	return s, nil
}

// loadStateBefore returns the latest checkpointed state at or before seq. It skips
// an unusable checkpoint, which only makes the replay longer.
func (l Log) loadStateBefore(start InitialTerminal, seq int64) (*State, error) {
	oldest := l.GetOldestSeq()
	for _, next := range slices.Backward(l.listArchive(checkpointExt)) {
		if next-1 <= seq && next >= oldest {
			if s, err := l.loadCheckpoint(next, start, next == oldest); err == nil {
				return s, nil
			}
		}
	}
	if oldest == 0 {
		return NewState(start), nil
	} else if seq < oldest {
		return nil, &DroppedError{oldest}
	}
	return nil, fmt.Errorf("the events before seq %d were dropped, and the checkpoint at that seq is damaged", oldest)
}

// ReadRecording returns the retained events up to seq through, in a form that replays
// from a blank screen, and the size of that screen.
func (l Log) ReadRecording(start InitialTerminal, through int64) (cols, rows int, events Events, err error) {
	oldest := l.GetOldestSeq()
	if oldest == 0 {
		return start.Cols, start.Rows, l.ReadEvents(0, through), nil
	}
	s, err := l.loadCheckpoint(oldest, start, true)
	if err != nil {
		// Return the remaining events; the caller reports that earlier ones were dropped.
		return start.Cols, start.Rows, l.ReadEvents(oldest, through), nil
	}
	cols, rows = s.Term.GetSize()
	return cols, rows, l.ReadEventsAfter(s, through), nil
}

// ReadEventsAfter returns the events that follow a state. They are preceded by events that restore its
// annotations and repaint its screen, with the scrollback that a resize can reveal.
func (l Log) ReadEventsAfter(s *State, through int64) Events {
	topLine, _ := s.Term.GetTopLineNumber()
	repaint := Event{Seq: s.Seq, Time: s.Time, Type: Output, Data: s.Term.AppendRestoreFrom(nil, topLine-screen.MaxSize)}
	opening := append(s.buildAnnotationEvents(), repaint)
	return func(yield func(*Event, error) bool) {
		for _, e := range opening {
			if !yield(&e, nil) {
				return
			}
		}
		l.ReadEvents(repaint.Seq+1, through)(yield)
	}
}

// ReadMarks returns State.Marks as it is just after a seq, without running the terminal.
func (l Log) ReadMarks(start InitialTerminal, through int64) (map[string]int64, error) {
	s, err := l.loadStateBefore(start, through)
	if err != nil {
		return nil, err
	}
	var e Event
	for line, err := range l.ReadLines(s.Seq+1, through) {
		if err != nil {
			return nil, err
		} else if bytes.Contains(line, []byte(`marker"`)) && ParseLine(line, &e) == nil && e.Type == Marker {
			s.Apply(&e)
		}
	}
	return s.Marks, nil
}

// ReadLastEvent returns the last event, or nil if there is none. It reads only the log's end.
func (l Log) ReadLastEvent() (*Event, error) {
	oldest := l.GetOldestSeq()
	// A checkpoint is ahead of the log if writing the events before it failed.
	for _, next := range slices.Backward(append([]int64{0}, l.listArchive(checkpointExt)...)) {
		var last []byte
		for line, err := range l.ReadLines(max(next-1, oldest), EndSeq) {
			if err != nil {
				return nil, err
			}
			last = append(last[:0], line...)
		}
		if last != nil {
			e := new(Event)
			return e, ParseLine(last, e)
		}
	}
	return nil, nil
}
