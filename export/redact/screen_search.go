package redact

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"agent-tty/export/timeline"
	"agent-tty/record"
	"agent-tty/screen"
)

const (
	// maxFragments is about how many seqs back the emulator's cells remember.
	maxFragments = 1 << 19
	// maxDraftFragments is how far back earlier drawings of a secret's start are searched for.
	maxDraftFragments = 8192
	maxDeferredBytes  = 1 << 20
)

// screenSearch finds secrets on the screen. It gives each run of text its own seq in the
// emulator, so the seq of a cell identifies the bytes that drew it.
type screenSearch struct {
	finder    *Finder
	terminal  *screen.Terminal
	tokenizer screen.Tokenizer

	fragments       []fragment
	fragmentText    []byte
	firstFragment   int64 // the seq of fragments[0]
	searchedSeq     int64 // of the last fragment at the last search
	evictedRows     int
	unsearchedLines int  // line feeds since the last search
	hasAnchor       bool // the screen had the start of a possible secret at the last search
	rowText         []byte
	frameText       frameText
	// draftSearchSeqs holds, by a secret's position, the last fragment that was compared with it.
	draftSearchSeqs map[[2]int]int64

	// Lines that are printed in order are covered by the Finder's own search. Of a long
	// run of them, only those that can still be on the screen are emulated.
	sequentialLines int
	deferred        []deferredOutput
	deferredLines   int
	deferredBytes   int

	isExcerpt bool
	// repaintEndSeq is the last fragment of an excerpt's repaint and of the text that directly follows it; 0 until that is known.
	repaintEndSeq         int64
	hasRepaint            bool
	isMainScreenRepainted bool // as of the switch to the alternate screen
}

// fragment is a run of text that was drawn with one seq.
type fragment struct {
	eventPosition
	textStart, textEnd int32 // in screenSearch.fragmentText
	row                int32 // counting the rows that have scrolled off
	col                int32
}

type deferredOutput struct {
	eventPosition
	data      []byte
	lineCount int
}

func newScreenSearch(finder *Finder, src timeline.Source) *screenSearch {
	s := &screenSearch{
		finder: finder, terminal: timeline.NewTerminal(src).Terminal, firstFragment: 1,
		draftSearchSeqs: map[[2]int]int64{}, isExcerpt: src.FirstSeq > 0,
	}
	s.terminal.OnEvict = func(row screen.EvictedRow) {
		if row.History {
			s.evictedRows++
		}
	}
	return s
}

func (s *screenSearch) getLastSeq() int64 { return s.firstFragment + int64(len(s.fragments)) - 1 }

func (s *screenSearch) getText(f *fragment) []byte { return s.fragmentText[f.textStart:f.textEnd] }

func (s *screenSearch) applyResize(cols, rows int) {
	s.applyDeferredOutput()
	s.terminal.Resize(cols, rows)
	s.sequentialLines = 0
	s.searchScreen()
}

func (s *screenSearch) addOutput(e *record.Event, isSequential bool) {
	_, rows := s.terminal.GetSize()
	lineCount := countLines(e.Data)
	if !isSequential || s.sequentialLines <= rows {
		s.applyDeferredOutput()
		s.applyOutput(e.Data, eventPosition{e.Seq, 0})
		s.sequentialLines += lineCount
		if !isSequential {
			s.sequentialLines = 0
		}
		return
	}
	keptLines, start := 2*rows, 0
	if lineCount > keptLines {
		start = len(e.Data)
		for range keptLines + 1 {
			start = bytes.LastIndexByte(e.Data[:start], '\n')
		}
		start, lineCount = start+1, keptLines
	}
	s.deferred = append(s.deferred, deferredOutput{eventPosition{e.Seq, start}, bytes.Clone(e.Data[start:]), lineCount})
	s.deferredLines, s.deferredBytes = s.deferredLines+lineCount, s.deferredBytes+len(e.Data)-start
	for s.deferredLines-s.deferred[0].lineCount >= keptLines {
		s.deferredLines, s.deferredBytes = s.deferredLines-s.deferred[0].lineCount, s.deferredBytes-len(s.deferred[0].data)
		s.deferred = s.deferred[1:]
	}
	if s.deferredBytes > maxDeferredBytes {
		s.applyDeferredOutput()
	}
}

func (s *screenSearch) applyDeferredOutput() {
	for _, output := range s.deferred {
		s.applyOutput(output.data, output.eventPosition)
	}
	s.deferred, s.deferredLines, s.deferredBytes = nil, 0, 0
}

// applyOutput emulates data, and searches the screen before text on it can be overwritten or scroll off.
func (s *screenSearch) applyOutput(data []byte, position eventPosition) {
	cols, rows := s.terminal.GetSize()
	writtenCount := 0
	writeUntil := func(end int) {
		_, _ = s.terminal.Write(data[writtenCount:end])
		writtenCount = end
	}
	for offset := 0; offset < len(data); {
		if size := screen.MeasureSGR(data[offset:]); size > 0 && !s.tokenizer.HasPendingToken() {
			offset += size // the most frequent token, which only the emulator needs
			continue
		}
		token := s.tokenizer.ReadToken(data[offset:])
		end := offset + len(token.Raw)
		switch {
		case token.Kind == screen.TextToken && len(token.Raw) > 0:
			writeUntil(offset)
			s.addFragment(token.Body, locateText(&token, position.seq, position.offset+offset))
			s.unsearchedLines += len(token.Body) / cols
		case len(token.Body) == 0, keepsCursorPosition(&token) && !bytes.HasSuffix(token.Body, []byte("K")):
		default:
			if s.hasRepaint && s.repaintEndSeq == 0 && !keepsCursorPosition(&token) {
				s.repaintEndSeq = max(s.getLastSeq(), 1)
			}
			if token.Body[0] == '\n' {
				s.unsearchedLines++
			}
			if s.unsearchedLines > rows/2 || s.canEraseText(&token, data[end:]) {
				writeUntil(offset)
				s.searchChangedRows()
			}
			if s.isExcerpt && token.Body[0] == '?' && !s.terminal.GetModes().AltScreen {
				writeUntil(offset)
				s.isMainScreenRepainted = s.hasRepaintedCells()
			}
		}
		offset = end
	}
	writeUntil(len(data))
	s.terminal.TakeReplies()
	s.searchChangedRows()
	s.hasRepaint = s.isExcerpt
}

// canEraseText recognizes the tokens that start a redraw. A move to an earlier row is seen by addFragment.
func (s *screenSearch) canEraseText(token *screen.Token, rest []byte) bool {
	final := token.Body[len(token.Body)-1]
	switch token.Kind {
	case screen.ControlToken:
		return final == '\r' && len(rest) > 0 && rest[0] != '\n'
	case screen.CSIToken:
		return final == 'J' || final == 'A' || final == 'F' || token.Body[0] == '?'
	}
	return token.Kind == screen.EscapeToken && final == 'c'
}

func (s *screenSearch) addFragment(text []byte, position eventPosition) {
	cursor := s.terminal.GetCursor()
	row, col := int32(s.evictedRows+cursor.Row), int32(cursor.Col)
	if len(s.fragments) > 0 {
		cols, _ := s.terminal.GetSize()
		if cursor.Col == cols-1 && s.terminal.GetCellSeq(cursor.Row, cursor.Col) == s.getLastSeq() { // a wrap is pending
			row, col = row+1, 0
		}
		if previous := &s.fragments[len(s.fragments)-1]; row < previous.row || row == previous.row && col <= previous.col {
			s.searchChangedRows()
		}
	}
	if len(s.fragments) == maxFragments {
		s.dropOldFragments()
	}
	if count := len(s.fragments); count == cap(s.fragments) { // append grows a large slice by only a quarter
		s.fragments = append(make([]fragment, 0, min(max(4*count, 128), maxFragments)), s.fragments...)
	}
	textStart := int32(len(s.fragmentText))
	s.fragmentText = append(s.fragmentText, text...)
	s.fragments = append(s.fragments, fragment{position, textStart, int32(len(s.fragmentText)), row, col})
	s.terminal.SetSeq(s.getLastSeq())
}

func (s *screenSearch) dropOldFragments() {
	const count = maxFragments / 2
	textOffset := s.fragments[count].textStart
	s.fragments, s.fragmentText = slices.Delete(s.fragments, 0, count), slices.Delete(s.fragmentText, 0, int(textOffset))
	s.firstFragment += count
	for i := range s.fragments {
		s.fragments[i].textStart -= textOffset
		s.fragments[i].textEnd -= textOffset
	}
}

// searchChangedRows searches the screen if it had an anchor at the last search, or a changed row has one.
func (s *screenSearch) searchChangedRows() {
	s.unsearchedLines = 0
	searchedSeq := s.searchedSeq
	s.searchedSeq = s.getLastSeq()
	if s.searchedSeq == searchedSeq && !s.hasAnchor {
		return
	}
	if !s.hasAnchor {
		_, rows := s.terminal.GetSize()
		isChanged := func(row int) bool { return row >= 0 && row < rows && s.terminal.GetRowSeq(row) > searchedSeq }
		s.rowText = s.rowText[:0]
		for row := range rows {
			if isChanged(row) || isChanged(row+1) { // an anchor can start on the row above
				s.rowText, _ = s.terminal.AppendRowText(s.rowText, row)
				s.rowText = append(s.rowText, '\n')
			}
		}
		if !s.finder.masker.canStartMatch(s.rowText) {
			return
		}
	}
	s.searchScreen()
}

func (s *screenSearch) searchScreen() {
	masker, frame := s.finder.masker, s.terminal.GetFrame()
	findFrameMatches(masker.findMatches, frame, "", &s.frameText, func(match []span, runs []cellRun) {
		if s.finder.isCounting {
			masker.addSecret(s.frameText.text, match)
		}
		for _, run := range runs {
			s.maskCells(frame.Rows[run.row], run)
		}
	})
	s.hasAnchor = masker.canStartMatch(s.frameText.text)
}

// maskCells masks the bytes that drew a run of cells, and those that drew its start earlier.
func (s *screenSearch) maskCells(row *screen.Row, run cellRun) {
	var text []byte
	for col := run.startCol; col < run.endCol; {
		seq, startCol, textStart := s.terminal.GetCellSeq(run.row, col), col, len(text)
		for ; col < run.endCol && (row.Cells[col].Width == 0 || s.terminal.GetCellSeq(run.row, col) == seq); col++ {
			text = append(text, row.Cells[col].GetText()...)
		}
		if index := seq - s.firstFragment; index >= 0 && index < int64(len(s.fragments)) {
			s.maskInFragment(&s.fragments[index], text[textStart:], startCol)
		}
	}
	s.maskDrafts(run, text)
}

// maskInFragment masks the occurrence of text that a fragment drew at col. If the cells
// have moved since, it masks every occurrence.
func (s *screenSearch) maskInFragment(f *fragment, text []byte, col int) {
	cols, _ := s.terminal.GetSize()
	drawn := s.getText(f)
	var offsets, offsetsAtCol []int
	for offset, column, size := 0, int(f.col), 0; offset < len(drawn); offset += size {
		if bytes.HasPrefix(drawn[offset:], text) {
			offsets = append(offsets, offset)
			if column%cols == col {
				offsetsAtCol = append(offsetsAtCol, offset)
			}
		}
		column, size = advanceColumn(column, drawn[offset:])
	}
	if offsetsAtCol != nil {
		offsets = offsetsAtCol
	}
	for _, offset := range offsets {
		s.finder.maskRange(f.eventPosition, offset, offset+len(text))
	}
	// After a character was deleted or repeated, the cells are no longer a substring of the fragment.
	if _, size := utf8.DecodeRune(text); len(offsets) == 0 && size < len(text) {
		half := max(findColumnOffset(text, measureWidth(text)/2), size)
		if half < len(text) {
			s.maskInFragment(f, text[:half], col)
			s.maskInFragment(f, text[half:], col+measureWidth(text[:half]))
		}
	}
}

// maskDrafts masks the prefixes of a secret that were drawn at its column and then overwritten, as
// happens while it is typed. A prefix short enough to be a coincidence must be a whole word on the same row.
func (s *screenSearch) maskDrafts(run cellRun, secret []byte) {
	const minDistinctiveLength = 4
	key, lastSeq := [2]int{run.row, run.startCol}, s.getLastSeq()
	firstSeq := max(s.draftSearchSeqs[key]+1, lastSeq-maxDraftFragments, s.firstFragment)
	s.draftSearchSeqs[key] = lastSeq
	_, rows := s.terminal.GetSize()
	for seq := firstSeq; seq <= lastSeq; seq++ {
		f := &s.fragments[seq-s.firstFragment]
		row, col, drawn := int(f.row)-s.evictedRows, int(f.col), s.getText(f)
		if row < 0 || row >= rows || col >= run.endCol || col+len(drawn) <= run.startCol || row != run.row && col > run.startCol {
			continue
		}
		if row != run.row && s.terminal.GetCellSeq(row, run.startCol) == seq {
			continue // still on the screen, where it is not a secret
		}
		start := findColumnOffset(drawn, run.startCol-col)
		expected := secret[findColumnOffset(secret, col-run.startCol):]
		end := start
		for end < len(drawn) && end-start < len(expected) && drawn[end] == expected[end-start] {
			end++
		}
		for end < len(drawn) && !utf8.RuneStart(drawn[end]) {
			end--
		}
		endsWord := end == len(drawn) || !isAlphanumeric(drawn[end])
		if end-start >= minDistinctiveLength || row == run.row && endsWord {
			s.finder.maskRange(f.eventPosition, start, end)
		}
	}
}

func (s *screenSearch) showsRepaintedText() bool {
	s.applyDeferredOutput()
	return s.repaintEndSeq == 0 || s.hasRepaintedCells() || s.terminal.GetModes().AltScreen && s.isMainScreenRepainted
}

func (s *screenSearch) hasRepaintedCells() bool {
	if s.repaintEndSeq == 0 {
		return true
	}
	for rowIndex, row := range s.terminal.GetFrame().Rows {
		for col, cell := range row.Cells {
			if cell.Rune > ' ' && s.terminal.GetCellSeq(rowIndex, col) <= s.repaintEndSeq {
				return true
			}
		}
	}
	return false
}
