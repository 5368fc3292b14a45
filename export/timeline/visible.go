package timeline

import (
	"bytes"
	"time"

	"agent-tty/record"
	"agent-tty/screen"
)

// fullReset is RIS.
const fullReset = "\x1bc"

// Range is the part of a source that is exported.
type Range struct {
	From, To int64 // seqs, both included
	// OldestLine is the first line of history that the opening repaint includes, or screen.NoHistory.
	OldestLine int64
}

// SelectVisible yields what was visible in a range: its events, without those from a Hide to the next
// Show and without the time between them. Where events are left out, a repaint stands for them:
// an Output event at the start, and a Gap event later. A repaint omits a main screen that is covered by
// the alternate screen, and another follows if it is uncovered.
//
// onEvent sees each event up to the end of the range once, before it is selected.
func SelectVisible(src Source, bounds Range, onEvent func(*record.Event)) record.Events {
	return func(yield func(*record.Event, error) bool) {
		s := selector{src: src, oldestLine: bounds.OldestLine, yield: yield}
		for e, err := range src.Events() {
			if err == nil && e.Seq > bounds.To {
				return
			}
			if err == nil {
				onEvent(e)
				err = s.selectEvent(e, e.Seq >= bounds.From)
			}
			if err != nil && !s.isStopped {
				yield(nil, err)
			}
			if err != nil || s.isStopped {
				return
			}
			s.eventCount++
		}
	}
}

type selector struct {
	src        Source
	oldestLine int64
	yield      func(*record.Event, error) bool
	isStopped  bool
	eventCount int
	emitted    record.Event

	// terminal has every event applied. It is nil while no repaint can be needed.
	terminal            *Terminal
	hasStarted          bool
	needsRepaint        bool
	isMainScreenOmitted bool
	cols, rows          int // the size before the hidden events, or 0
	caption             string
	emittedCaption      string

	hasHidden, isHidden bool
	hideTime            time.Time
	hiddenDuration      time.Duration
}

func (s *selector) selectEvent(e *record.Event, isInRange bool) error {
	switch {
	case e.Type == record.Hide && !s.isHidden:
		if isInRange && s.hasStarted { // the time up to here was visible
			s.emitEvent(*e)
		}
		s.hasHidden, s.isHidden, s.hideTime = true, true, e.Time
	case e.Type == record.Show && s.isHidden:
		s.isHidden, s.hiddenDuration = false, s.hiddenDuration+e.Time.Sub(s.hideTime)
	case e.Type == record.Caption:
		s.caption = e.Label
	}
	if !isInRange || s.isHidden {
		return s.skipEvent(e, isInRange)
	}
	if s.needsRepaint {
		s.emitRepaint(e)
	}
	if s.caption != s.emittedCaption && e.Type != record.Caption {
		s.emitEvent(record.Event{Seq: e.Seq - 1, Time: e.Time, Type: record.Caption, Payload: record.Payload{Label: s.caption}})
	}
	s.hasStarted, s.emittedCaption = true, s.caption
	if s.isMainScreenOmitted && IsOutput(e) {
		s.emitUntilMainScreen(*e)
		return nil
	}
	if !s.hasHidden && !s.isMainScreenOmitted {
		s.terminal = nil
	}
	s.applyAndEmit(*e)
	return nil
}

func (s *selector) skipEvent(e *record.Event, isInRange bool) error {
	if !IsOutput(e) && e.Type != record.Resize {
		return nil
	}
	if s.terminal == nil {
		// Most exports skip nothing, so the terminal is created late and replays the earlier events.
		s.terminal = NewTerminal(s.src)
		remainingCount := s.eventCount
		for earlier, err := range s.src.Events() {
			if err != nil {
				return err
			} else if remainingCount == 0 {
				break
			}
			s.terminal.ApplyEvent(earlier)
			remainingCount--
		}
	}
	if s.isHidden { // history may hold hidden lines from here on
		s.oldestLine = screen.NoHistory
	}
	if isInRange && s.cols == 0 {
		s.cols, s.rows = s.terminal.GetSize()
	}
	s.terminal.ApplyEvent(e)
	s.needsRepaint = true
	return nil
}

func (s *selector) emitEvent(e record.Event) {
	s.emitted = e
	s.emitted.Time = e.Time.Add(-s.hiddenDuration)
	s.isStopped = s.isStopped || !s.yield(&s.emitted, nil)
}

func (s *selector) applyAndEmit(e record.Event) {
	if s.terminal != nil {
		s.terminal.ApplyEvent(&e)
	}
	s.emitEvent(e)
}

// emitRepaint emits the present screen just before the event next.
func (s *selector) emitRepaint(next *record.Event) {
	repaint := record.Event{Seq: next.Seq - 1, Time: next.Time, Type: record.Output}
	if s.hasStarted {
		repaint.Type, repaint.Data = record.Gap, []byte(fullReset)
	}
	if cols, rows := s.terminal.GetSize(); s.cols != 0 && (cols != s.cols || rows != s.rows) {
		s.emitEvent(record.Event{Seq: repaint.Seq, Time: next.Time, Type: record.Resize, Payload: record.Payload{Cols: cols, Rows: rows}})
	}
	repaint.Data = s.terminal.appendRepaint(repaint.Data, s.oldestLine)
	s.emitEvent(repaint)
	s.needsRepaint, s.isMainScreenOmitted, s.cols = false, s.terminal.GetModes().AltScreen, 0
}

// emitUntilMainScreen splits output at the sequence that leaves the alternate screen, and repaints there.
func (s *selector) emitUntilMainScreen(e record.Event) {
	piece, length := e, 0
	for length < len(e.Data) && s.terminal.GetModes().AltScreen {
		start := length
		length = len(e.Data)
		if final := bytes.IndexAny(e.Data[start:], "lc"); final >= 0 { // DECRST or RIS
			length = start + final + 1
		}
		piece.Data = e.Data[start:length]
		s.terminal.ApplyEvent(&piece)
	}
	piece.Data = e.Data[:length]
	s.emitEvent(piece)
	if s.terminal.GetModes().AltScreen {
		return
	}
	s.emitRepaint(&record.Event{Seq: e.Seq + 1, Time: e.Time})
	if length < len(e.Data) {
		piece.Data = e.Data[length:]
		s.applyAndEmit(piece)
	}
}
