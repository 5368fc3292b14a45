package record

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"agent-tty/record/echo"
	"agent-tty/screen"
)

// Text that is typed with echo off is logged without its content. If the program then draws it,
// an InputShown event supplies the content, and readers put it back into the original event.

// An InputShown event follows its input within these limits, which bound a reader's lookahead.
const (
	maxShownDistance = 2048      // events
	maxShownBytes    = 512 << 10 // of their data
	maxWithheldBytes = 64 << 10
	maxWithheldCount = 32
)

// withheldInput is held in memory only.
type withheldInput struct {
	shown       Event
	text        *echo.WithheldText
	byteCount   int // of the events since
	isSubmitted bool
	keystroke   *keystroke // nil for other input
}

// HasPrintableText reports whether an input event has more than control keys and white space.
func HasPrintableText(terminal *screen.Terminal, event *Event) bool {
	return len(echo.SplitPrintable(GetInputText(terminal, event))) > 0
}

// removeContent returns a withheld event as it is stored.
func removeContent(terminal *screen.Terminal, event *Event) *Event {
	input := describeInput(terminal, event)
	endsLine := strings.HasSuffix(input.Text, "\n") && !input.IsBracketedPaste && !terminal.GetModes().AltScreen
	payload := Payload{Secret: true, Withheld: true, Submitted: event.Submitted || endsLine, NoWait: event.NoWait}
	return &Event{Seq: event.Seq, Time: event.Time, Type: event.Type, Payload: payload}
}

// trackWithheld precedes Apply.
func (w *Writer) trackWithheld(event *Event) {
	w.withheld = slices.DeleteFunc(w.withheld, func(input *withheldInput) bool {
		input.byteCount += len(event.Data)
		// Tab or Escape leaves a field as Enter does.
		input.isSubmitted = input.isSubmitted || input.keystroke != nil && event.Type == InputKeys
		return input.byteCount > maxShownBytes || event.Seq-*input.shown.InputSeq > maxShownDistance-maxWithheldCount
	})
	previous := w.lastKeystroke
	if previous != nil && event.Type != InputShown && isInputType(event.Type) {
		previous.handleNextInput(w.Term)
		w.lastKeystroke = nil
	}
	if !event.Withheld || len(event.Data)+len(event.Command) > maxWithheldBytes {
		return
	}
	shown := Event{Type: InputShown, Data: bytes.Clone(event.Data), Payload: event.Payload}
	shown.Withheld, shown.InputSeq = false, new(event.Seq)
	input := &withheldInput{shown: shown, text: echo.NewWithheldText(w.Term, event.Seq, GetInputText(w.Term, event))}
	if event.IsKeystroke && utf8.RuneCount(event.Data) == 1 {
		input.keystroke = newKeystroke(w.Term, event, previous)
		w.lastKeystroke = input.keystroke
	}
	w.withheld = append(w.withheld[max(0, len(w.withheld)-maxWithheldCount+1):], input)
}

// MarkWithheldSubmitted records that Enter has been written to the program.
func (w *Writer) MarkWithheldSubmitted() {
	for _, input := range w.withheld {
		input.isSubmitted = true
	}
}

// TakeShownInputs returns the InputShown events to append after output.
func (w *Writer) TakeShownInputs() (events []*Event) {
	w.withheld = slices.DeleteFunc(w.withheld, func(input *withheldInput) bool {
		k := input.keystroke
		isDrawn := input.text.IsDrawn(w.Term, &w.Echoes, input.isSubmitted || k != nil)
		if k != nil {
			isDrawn = k.handleOutput(w.Term, isDrawn, input.isSubmitted)
		}
		if isDrawn {
			events = append(events, &input.shown)
		}
		return isDrawn
	})
	return events
}

// restoreShownInput yields the events through a seq, with the content of every withheld input that was shown.
// It reads on past that seq only while an input is unresolved.
func restoreShownInput(events Events, through int64) Events {
	return func(yield func(*Event, error) bool) {
		var queue []*Event // starts with an unresolved input
		queuedBytes := 0
		// flush yields events until the first that must still wait.
		flush := func(isFinal bool) bool {
			for ; len(queue) > 0; queue = queue[1:] {
				first := queue[0]
				mayBeShown := len(queue) <= maxShownDistance && queuedBytes <= maxShownBytes
				if first.Seq > through {
					return false
				} else if first.Withheld && mayBeShown && !isFinal {
					return true
				} else if !yield(first, nil) {
					return false
				}
				if first.Type != InputShown && !isInputType(first.Type) {
					queuedBytes -= len(first.Data)
				}
			}
			return true
		}
		for event, err := range events {
			if err != nil {
				// An error past the requested range is not the caller's.
				isPastRange := len(queue) > 0 && queue[len(queue)-1].Seq >= through
				if flush(true) && !isPastRange {
					yield(nil, err)
				}
				return
			}
			if len(queue) == 0 && !event.Withheld {
				if event.Seq > through || !yield(event, nil) || event.Seq == through {
					return
				}
				continue
			}
			queued := *event
			queued.Data = bytes.Clone(event.Data)
			queue = append(queue, &queued)
			if queued.Type == InputShown {
				restoreContent(queue, &queued)
			} else if !isInputType(queued.Type) {
				queuedBytes += len(queued.Data)
			}
			if !flush(false) || len(queue) == 0 && queued.Seq >= through {
				return
			}
		}
		flush(true)
	}
}

func isInputType(eventType Type) bool { return strings.HasPrefix(string(eventType), "input_") }

func restoreContent(queue []*Event, shown *Event) {
	for _, event := range queue {
		if event.Withheld && shown.InputSeq != nil && event.Seq == *shown.InputSeq {
			event.Data, event.Payload = shown.Data, shown.Payload
			event.InputSeq = nil
			return
		}
	}
}
