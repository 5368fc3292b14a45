package session

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
)

// anySeq is the baseline or floor that excludes no text.
const anySeq = -1

const (
	// matchOverlapBytes is how much evicted text is searched again, for a match that continues in later text.
	matchOverlapBytes = 4 << 10
	// searchChunkBytes is the size at which scrollback, or an unterminated line, is searched.
	searchChunkBytes = 64 << 10
	// maxEvictedBytes bounds the text that one event can buffer; REP expands a few bytes to many rows.
	maxEvictedBytes = 4 << 20
)

// lineFilter selects the part of each line that can satisfy a wait.
type lineFilter struct {
	// floor excludes the lines that were last drawn at or before this seq.
	floor int64
	// keepsPrompt keeps the text that precedes the echo of a submitted line.
	keepsPrompt bool
}

// evictedLine is a logical line whose rows have scrolled off the screen.
type evictedLine struct {
	number, seq int64
	endOffset   int
	continues   bool // its latest row is soft-wrapped
}

// textSearcher holds the text that the pending waits search. They share its buffers,
// so that memory does not grow with the number of waits times the rate of output.
type textSearcher struct {
	state *record.State
	// echoStart is where the shell is echoing a submitted line. No text from there on is output.
	echoStart screen.TextPosition
	matchers  []*textMatcher

	evictedLines []evictedLine
	evictedText  []byte
	filteredText []byte
	joinedText   []byte
	screenText   screenSearchText
}

// screenSearchKey identifies the inputs from which a screenSearchText was built.
type screenSearchKey struct {
	isValid     bool
	seq         int64
	filter      lineFilter
	echoStart   screen.TextPosition
	scope       protocol.Scope
	visibleOnly bool
}

// screenSearchText is the filtered text of the screen.
type screenSearchText struct {
	key         screenSearchKey
	text        []byte
	lineOffsets []int
	// The text lacks the paddingLength blanks between paddingOffset and the cursor.
	paddingOffset, paddingLength int
}

// register passes every evicted line to the matcher until unregister is called.
func (s *textSearcher) register(matcher *textMatcher) {
	s.searchEvictedLines()
	s.matchers = append(s.matchers, matcher)
	s.state.Term.OnEvict = s.bufferEvictedRow
}

func (s *textSearcher) unregister(matcher *textMatcher) {
	s.matchers = slices.DeleteFunc(s.matchers, func(other *textMatcher) bool { return other == matcher })
	if len(s.matchers) == 0 {
		s.state.Term.OnEvict = nil
		*s = textSearcher{state: s.state, echoStart: s.echoStart}
	}
}

func (s *textSearcher) bufferEvictedRow(row screen.EvictedRow) {
	s.evictedText = append(s.evictedText, row.Text...)
	line := evictedLine{row.Number, row.Seq, len(s.evictedText), row.Wrapped}
	if last := len(s.evictedLines) - 1; last >= 0 && s.evictedLines[last].continues && s.evictedLines[last].number == row.Number {
		line.seq = max(line.seq, s.evictedLines[last].seq)
		s.evictedLines = s.evictedLines[:last]
	}
	s.evictedLines = append(s.evictedLines, line)
	if len(s.evictedText)+len(s.evictedLines) > maxEvictedBytes {
		s.searchEvictedLines()
	}
}

// searchEvictedLines passes the buffered lines to every matcher, and empties the buffer.
func (s *textSearcher) searchEvictedLines() {
	lines := s.evictedLines
	if len(lines) == 0 {
		return
	}
	last, lastOffset := lines[len(lines)-1], 0
	if len(lines) > 1 {
		lastOffset = lines[len(lines)-2].endOffset
	}
	retained := s.evictedText[lastOffset:]
	switch {
	case !last.continues:
		retained = nil
	case len(retained) < searchChunkBytes:
		lines = lines[:len(lines)-1]
	default:
		retained = retained[len(retained)-matchOverlapBytes:]
	}
	if len(lines) > 0 {
		s.dispatchLines(lines)
	}
	s.evictedLines, s.evictedText = s.evictedLines[:0], append(s.evictedText[:0], retained...)
	if last.continues {
		last.endOffset = len(s.evictedText)
		s.evictedLines = append(s.evictedLines, last)
	}
}

func (s *textSearcher) dispatchLines(lines []evictedLine) {
	oldestSeq := int64(math.MaxInt64)
	for _, line := range lines {
		oldestSeq = min(oldestSeq, line.seq)
	}
	var builtFilter lineFilter
	isBuilt := false
	for _, matcher := range s.matchers {
		if matcher.evictedMatch != nil {
			continue
		}
		// Floors that exclude no line are equivalent, so in a flood the text is built once.
		filter := matcher.evictionFilter
		if filter.floor < oldestSeq {
			filter.floor = anySeq
		}
		if !isBuilt || filter != builtFilter {
			s.filterEvictedLines(lines, filter)
			builtFilter, isBuilt = filter, true
		}
		matcher.searchEvictedText(s.filteredText)
	}
}

func (s *textSearcher) filterEvictedLines(lines []evictedLine, filter lineFilter) {
	s.filteredText = s.filteredText[:0]
	var line screen.Line
	offset := 0
	for _, evicted := range lines {
		line.Number, line.Seq, line.Text = evicted.number, evicted.seq, s.evictedText[offset:evicted.endOffset]
		s.filteredText, offset = s.appendLine(s.filteredText, &line, filter), evicted.endOffset
	}
}

// countEligibleBytes returns the length of the line's prefix that passes the filter, and whether an echo follows it.
func (s *textSearcher) countEligibleBytes(line *screen.Line, filter lineFilter) (length int, precedesEcho bool) {
	isBeingEchoed := s.echoStart.Line > 0 && line.Number >= s.echoStart.Line
	if filter.floor != anySeq && line.Seq <= filter.floor || isBeingEchoed && line.Number > s.echoStart.Line {
		return 0, false
	}
	switch echoOffset := s.state.Echoes.FindOffset(line); {
	case echoOffset >= 0 && filter.keepsPrompt:
		return echoOffset, true
	case echoOffset >= 0:
		return 0, false
	case isBeingEchoed:
		return min(s.echoStart.Offset, len(line.Text)), false
	}
	return len(line.Text), false
}

// appendLine appends the part of the line that passes the filter, and LF.
func (s *textSearcher) appendLine(text []byte, line *screen.Line, filter lineFilter) []byte {
	length, precedesEcho := s.countEligibleBytes(line, filter)
	text = append(text, line.Text[:length]...)
	if precedesEcho {
		text = append(text, 0) // keeps $ from matching here
	}
	return append(text, '\n')
}

// iterateLines yields the lines of the screen that the scope covers.
// Unless visibleOnly is set, the first includes its part in the scrollback.
func (s *textSearcher) iterateLines(scope protocol.Scope, visibleOnly bool) iter.Seq[*screen.Line] {
	terminal := s.state.Term
	if scope == protocol.ScopeCursorLine {
		line, _ := terminal.GetCursorLine()
		return slices.Values([]*screen.Line{line})
	}
	if topLine, _ := terminal.GetTopLineNumber(); !visibleOnly && !terminal.GetModes().AltScreen {
		return terminal.IterateLines(topLine)
	}
	return terminal.IterateScreenLines()
}

// getScreenText returns text that is valid until the next call.
func (s *textSearcher) getScreenText(scope protocol.Scope, visibleOnly bool, filter lineFilter) *screenSearchText {
	built := &s.screenText
	key := screenSearchKey{true, s.state.Seq, filter, s.echoStart, scope, visibleOnly}
	if built.key == key {
		return built
	}
	*built = screenSearchText{key: key, text: built.text[:0], lineOffsets: built.lineOffsets[:0]}
	cursorLine, cursorOffset := s.state.Term.GetCursorLine()
	for line := range s.iterateLines(scope, visibleOnly) {
		start := len(built.text)
		built.lineOffsets = append(built.lineOffsets, start)
		built.text = s.appendLine(built.text, line, filter)
		if end := len(built.text) - 1; line.Row == cursorLine.Row && end-start == len(line.Text) {
			built.paddingOffset, built.paddingLength = end, cursorOffset-len(cursorLine.Text)
		}
	}
	built.text = bytes.TrimSuffix(built.text, []byte("\n"))
	return built
}

// joinText returns the concatenation of prefix and parts, which is valid until the next call.
func (s *textSearcher) joinText(prefix string, parts ...[]byte) []byte {
	s.joinedText = append(s.joinedText[:0], prefix...)
	for _, part := range parts {
		s.joinedText = append(s.joinedText, part...)
	}
	return s.joinedText
}
