package redact

import (
	"bytes"
	"io"

	"agent-tty/record"
	"agent-tty/screen"
)

const (
	// searchChunkBytes is how much of a stream of text is searched at a time.
	searchChunkBytes = 256 << 10
	// searchOverlapBytes is how much of a chunk is searched again with the next. A 16,384-bit RSA key fits.
	searchOverlapBytes = 16 << 10
)

// searchChunk calls onMatch for the matches in text, and returns how many bytes need no further search.
func searchChunk(findMatches matchFunc, text []byte, cols int, onMatch func([]span)) (finishedCount int) {
	limit := max(len(text)-searchOverlapBytes, 0)
	finishedCount = limit
	findMatches(text, cols, func(match []span) {
		onMatch(match)
		// A match near the end may be incomplete, so it is searched again together with its anchor.
		if match[len(match)-1].end >= limit {
			finishedCount = min(finishedCount, max(match[0].start-maxRowBytes, limit/2))
		}
	})
	if rowEnd := bytes.LastIndexAny(text[finishedCount/2:finishedCount], "\n\f"); rowEnd >= 0 {
		return finishedCount/2 + rowEnd + 1
	}
	return finishedCount
}

// Writer masks the lines of text that pass through it.
type Writer struct {
	learner *Learner
	// deferredEvents are the latest events that only printed lines, which are likely to reach Write whole.
	deferredEvents       []*record.Event
	deferredBytes        int
	endsInCarriageReturn bool

	masker      *Masker
	destination io.Writer
	cols        int
	pending     []byte
	masked      byteSet // offsets in pending
	err         error
}

// NewWriter returns a Writer for the text of a terminal with cols columns. The caller must call Close.
func (m *Masker) NewWriter(destination io.Writer, cols int) *Writer {
	return &Writer{learner: m.NewLearner(cols), masker: m, destination: destination, cols: cols}
}

// AddEvent takes an event before the text that it draws, and keeps it. An event can show the
// whole of a secret of which the text has only a piece.
func (w *Writer) AddEvent(e *record.Event, isAltScreen bool) {
	w.deferredEvents, w.deferredBytes = append(w.deferredEvents, e), w.deferredBytes+eventOverheadBytes+len(e.Data)
	canOverwrite := e.Type == record.Gap
	if e.Type == record.Output && len(e.Data) > 0 {
		canOverwrite = isAltScreen || w.endsInCarriageReturn && e.Data[0] != '\n' || !printsOnlyLines(e.Data)
		w.endsInCarriageReturn = e.Data[len(e.Data)-1] == '\r'
	}
	if canOverwrite {
		for _, deferred := range w.deferredEvents {
			w.learner.AddEvent(deferred)
		}
		w.deferredEvents, w.deferredBytes = nil, 0
	}
	for len(w.deferredEvents) > 1 && w.deferredBytes > windowBytes {
		w.deferredEvents, w.deferredBytes = w.deferredEvents[1:], w.deferredBytes-eventOverheadBytes-len(w.deferredEvents[0].Data)
		w.learner.finder.printed.appendSeparator()
	}
}

// printsOnlyLines reports whether output has no sequence but SGR, and moves the cursor only by CR LF.
func printsOnlyLines(data []byte) bool {
	for offset := 0; offset < len(data); offset++ {
		switch b := data[offset]; {
		case b > '\x1b':
		case b == '\x1b':
			size := screen.MeasureSGR(data[offset:])
			if size == 0 {
				return false
			}
			offset += size - 1
		case b == '\b', b == '\r' && offset+1 < len(data) && data[offset+1] != '\n':
			return false
		}
	}
	return true
}

// HasOverwrittenSecret reports whether the cursor left a secret's row other than by a line feed. What
// remains of that secret may be too short for a piece, so only a Finder can mask it.
func (w *Writer) HasOverwrittenSecret() bool { return w.learner.hasOverwrittenSecret }

// SetCols sets the width of the text that is written next.
func (w *Writer) SetCols(cols int) {
	if cols != w.cols {
		w.searchPending()
		w.writeMasked(max(len(w.pending)-searchOverlapBytes, 0))
		w.cols = cols
	}
}

func (w *Writer) Write(text []byte) (int, error) {
	w.pending = append(w.pending, text...)
	if len(w.pending) >= searchChunkBytes {
		w.writeMasked(w.searchPending())
	}
	return len(text), w.err
}

// Close writes the remaining text.
func (w *Writer) Close() error {
	w.searchPending()
	w.writeMasked(len(w.pending))
	return w.err
}

func (w *Writer) searchPending() (finishedCount int) {
	w.learner.Flush()
	return searchChunk(w.masker.findMatches, w.pending, w.cols, func(match []span) {
		w.masker.addSecret(w.pending, match)
		w.masked.addSpans(match)
	})
}

// writeMasked writes about byteCount bytes. It cuts at a word of the byteSet, outside any masked character.
func (w *Writer) writeMasked(byteCount int) {
	if byteCount < len(w.pending) {
		byteCount -= byteCount % 64
		for byteCount > 0 && w.masked.hasOffset(byteCount) && w.pending[byteCount]&0xc0 == 0x80 {
			byteCount -= 64
		}
	}
	if w.err == nil {
		_, w.err = w.destination.Write(w.masked.maskBytes(w.pending[:byteCount]))
	}
	w.pending = w.pending[:copy(w.pending, w.pending[byteCount:])]
	w.masked = w.masked[min(byteCount/64, len(w.masked)):]
}
