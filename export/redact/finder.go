package redact

import (
	"bytes"
	"slices"
	"sort"

	"agent-tty/export/timeline"
	"agent-tty/record"
	"agent-tty/screen"
)

// Finder locates the bytes of an event stream that make up secrets, so that a secret
// is masked from the moment its first character is drawn.
//
// It searches the text in the order in which it was printed, and the text that was typed. Editors and
// shells also draw a line in pieces, out of order and repeatedly, so a screenSearch covers the screen.
type Finder struct {
	masker *Masker
	// masks holds, by seq, the offsets to mask in an event's Data or the indexes to mask in its Keys.
	masks map[int64]*byteSet
	cols  int
	// isCounting is unset outside the exported range, whose secrets are masked but not counted.
	isCounting bool

	tokenizer         screen.Tokenizer
	printed, typed    textStream
	hasCarriageReturn bool // the last token was CR
	screenSearch      *screenSearch
}

// eventPosition is a byte of an event's Data. A negative offset stands for text that is not in Data as it is.
type eventPosition struct {
	seq    int64
	offset int
}

// textStream is text that was concatenated from events.
type textStream struct {
	text   []byte
	pieces []textPiece
	// searchedCount is the length of the text that precedes the last change of Finder.isCounting.
	searchedCount int
	omitsPieces   bool // nothing will be masked in the events
}

type textPiece struct {
	start, length int32 // in textStream.text
	eventPosition
}

func (t *textStream) appendText(text []byte, position eventPosition) {
	if position.offset >= 0 && !t.omitsPieces {
		t.pieces = append(t.pieces, textPiece{int32(len(t.text)), int32(len(text)), position})
	}
	t.text = append(t.text, text...)
}

func (t *textStream) appendSeparator() {
	if len(t.text) > 0 && t.text[len(t.text)-1] != '\f' {
		t.text = append(t.text, '\f')
	}
}

// NewFinder returns a Finder for the events of src. The masker must be enabled.
func (m *Masker) NewFinder(src timeline.Source) *Finder {
	f := &Finder{masker: m, masks: map[int64]*byteSet{}, cols: src.Cols}
	f.screenSearch = newScreenSearch(f, src)
	return f
}

// SetCounting sets whether the secrets that are visible from now on count in CountSecrets.
func (f *Finder) SetCounting(isCounting bool) {
	if isCounting == f.isCounting {
		return
	}
	f.searchStreams()
	f.screenSearch.applyDeferredOutput()
	f.isCounting = isCounting
	f.screenSearch.searchScreen()
	f.printed.searchedCount, f.typed.searchedCount = len(f.printed.text), len(f.typed.text)
}

// AddEvent searches the next event.
func (f *Finder) AddEvent(e *record.Event) {
	if cols, rows, isResize := timeline.GetNewSize(e); isResize {
		f.searchStream(&f.printed, f.cols)
		f.cols = cols
		f.screenSearch.applyResize(cols, rows)
	}
	switch e.Type {
	case record.Output, record.Gap:
		f.screenSearch.addOutput(e, f.addPrintedText(e))
	case record.InputText, record.InputPaste:
		f.typed.appendText(e.Data, eventPosition{e.Seq, 0})
	case record.InputKeys:
		for index, key := range e.Keys {
			if char, isChar := timeline.GetKeyChar(key); isChar {
				f.typed.appendText([]byte{char}, eventPosition{e.Seq, index})
			} else {
				f.typed.appendSeparator()
			}
		}
	}
	if len(f.printed.text) >= searchChunkBytes {
		f.searchStream(&f.printed, f.cols)
	}
	if len(f.typed.text) >= searchChunkBytes {
		f.searchStream(&f.typed, 0)
	}
}

// locateText returns the position of a text token that starts at an offset of an event.
func locateText(token *screen.Token, seq int64, offset int) eventPosition {
	if &token.Raw[0] != &token.Body[0] {
		offset = -1
	}
	return eventPosition{seq, offset}
}

// keepsCursorPosition recognizes SGR, EL, OSC and character set changes, with which programs colour a line.
func keepsCursorPosition(token *screen.Token) bool {
	switch token.Kind {
	case screen.CSIToken:
		final := token.Body[len(token.Body)-1]
		return final == 'm' || final == 'K'
	case screen.EscapeToken:
		return token.Body[0] == '('
	}
	return token.Kind == screen.NoToken || token.Kind == screen.OSCToken || token.Kind == screen.ControlToken && token.Body[0] == '\a'
}

// addPrintedText appends an event's text to f.printed, and reports whether the event only prints lines in order.
func (f *Finder) addPrintedText(e *record.Event) (isSequential bool) {
	isSequential = true
	for offset := 0; offset < len(e.Data); {
		if !f.tokenizer.HasPendingToken() && !f.hasCarriageReturn {
			if offset = f.addColoredASCII(e, offset); offset == len(e.Data) {
				break
			}
		}
		token := f.tokenizer.ReadToken(e.Data[offset:])
		var control byte
		if token.Kind == screen.ControlToken {
			control = token.Body[0]
		}
		switch {
		case token.Kind == screen.TextToken && len(token.Raw) > 0, control == '\t':
			if f.hasCarriageReturn {
				f.printed.appendSeparator()
				f.hasCarriageReturn, isSequential = false, false
			}
			f.printed.appendText(token.Body, locateText(&token, e.Seq, offset))
		case control == '\r':
			f.hasCarriageReturn = true
		case control == '\n':
			f.printed.text = append(f.printed.text, '\n')
			f.hasCarriageReturn, isSequential = false, isSequential && f.hasCarriageReturn
		case !keepsCursorPosition(&token):
			f.printed.appendSeparator()
			isSequential = false
		}
		offset += len(token.Raw)
	}
	return isSequential
}

// addColoredASCII is the fast path of addPrintedText. It returns the offset of the first other token.
func (f *Finder) addColoredASCII(e *record.Event, offset int) int {
	for data := e.Data; ; {
		start := offset
		for offset < len(data) && data[offset]-' ' < 0x7f-' ' {
			offset++
		}
		if offset > start {
			f.printed.appendText(data[start:offset], eventPosition{e.Seq, start})
		}
		size := screen.MeasureSGR(data[offset:])
		if size == 0 {
			return offset
		}
		offset += size
	}
}

func (f *Finder) searchStreams() {
	f.searchStream(&f.printed, f.cols)
	f.searchStream(&f.typed, 0)
}

// searchStream masks the matches in a stream, and drops the text that needs no further search.
func (f *Finder) searchStream(stream *textStream, cols int) {
	finishedCount := searchChunk(f.masker.findMatches, stream.text, cols, func(match []span) {
		if f.isCounting && match[len(match)-1].end > stream.searchedCount {
			f.masker.addSecret(stream.text, match)
		}
		for _, part := range match {
			f.maskStreamSpan(stream, part)
		}
	})
	stream.pieces = slices.Delete(stream.pieces, 0, stream.findPiece(finishedCount))
	for i := range stream.pieces {
		stream.pieces[i].start -= int32(finishedCount)
	}
	stream.text = stream.text[:copy(stream.text, stream.text[finishedCount:])]
	stream.searchedCount = max(stream.searchedCount-finishedCount, 0)
}

// findPiece returns the index of the first piece that ends after an offset.
func (t *textStream) findPiece(offset int) int {
	return sort.Search(len(t.pieces), func(i int) bool { return int(t.pieces[i].start+t.pieces[i].length) > offset })
}

func (f *Finder) maskStreamSpan(stream *textStream, part span) {
	for _, piece := range stream.pieces[stream.findPiece(part.start):] {
		start := int(piece.start)
		if start >= part.end {
			break
		}
		f.maskRange(piece.eventPosition, max(part.start-start, 0), min(part.end-start, int(piece.length)))
	}
}

// maskTypedPieces masks typed text that is part of a secret on the screen. A correction, or a
// key that was not stored, can separate that part from the secret's prefix.
func (f *Finder) maskTypedPieces() {
	const pieceLength, maxPieceCount = 8, 1 << 16
	if len(f.typed.text) < pieceLength {
		return
	}
	pieces := map[string]bool{}
	for secret := range f.masker.secrets {
		for start := 0; start+pieceLength <= len(secret) && len(pieces) < maxPieceCount; start++ {
			pieces[secret[start:][:pieceLength]] = true
		}
	}
	for start := 0; start+pieceLength <= len(f.typed.text); start++ {
		if pieces[string(f.typed.text[start:][:pieceLength])] {
			f.maskStreamSpan(&f.typed, span{start, start + pieceLength})
		}
	}
}

// maskRange marks the bytes from start to end, relative to a position.
func (f *Finder) maskRange(position eventPosition, start, end int) {
	if position.offset < 0 {
		return
	}
	if f.masks[position.seq] == nil {
		f.masks[position.seq] = new(byteSet)
	}
	f.masks[position.seq].addRange(position.offset+start, position.offset+end)
}

// NeedsEarlierEvents reports whether a screen holds text from before the start of an excerpt, whose repaint
// does not show what that text was part of. Only patterns need that; the defaults use Masker.LearnFromLog.
func (f *Finder) NeedsEarlierEvents() bool {
	return f.masker.HasPatterns() && f.screenSearch.showsRepaintedText()
}

// MaskSource ends the search, and returns src with its secrets masked. src must yield the events that were added.
func (f *Finder) MaskSource(src timeline.Source) timeline.Source {
	f.searchStream(&f.printed, f.cols)
	f.maskTypedPieces()
	f.searchStream(&f.typed, 0)
	masks, masker, readEvents := f.masks, f.masker, src.Events
	src.Title, src.SessionID = masker.MaskText(src.Title), masker.MaskText(src.SessionID)
	src.Events = func() record.Events {
		return func(yield func(*record.Event, error) bool) {
			var masked record.Event
			for e, err := range readEvents() {
				if err == nil && masks[e.Seq] != nil {
					masked = maskEvent(*e, *masks[e.Seq])
					e = &masked
				}
				if !yield(e, err) {
					return
				}
			}
		}
	}
	return src
}

func maskEvent(e record.Event, mask byteSet) record.Event {
	e.Data, e.Keys = mask.maskBytes(e.Data), slices.Clone(e.Keys)
	for index := range e.Keys {
		if mask.hasOffset(index) {
			e.Keys[index] = string(maskChar)
		}
	}
	return e
}

// countLines returns the number of line feeds in data.
func countLines(data []byte) int { return bytes.Count(data, []byte("\n")) }
