package session

import (
	"bytes"
	"sort"
	"unique"

	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/screen"
)

// textMatcher searches for one query in the screen and in the lines that scroll off it.
type textMatcher struct {
	query    *locator.Query
	searcher *textSearcher
	scope    protocol.Scope
	// keepsPrompt is false for a wait whose baseline is a submitted line.
	keepsPrompt    bool
	evictionFilter lineFilter
	// evictedTail is the end of the evicted text, for a pattern that spans lines.
	evictedTail internedText
	// evictedMatch is a match that has left the screen. Unlike one on the screen, it cannot be overwritten.
	evictedMatch *string
}

// internedText lets all pending waits share one copy of the same text. The zero value is empty.
type internedText unique.Handle[string]

func (t internedText) get() string {
	if t == (internedText{}) {
		return ""
	}
	return unique.Handle[string](t).Value()
}

func (m *textMatcher) buildFilter(floor int64) lineFilter {
	return lineFilter{floor: floor, keepsPrompt: m.keepsPrompt && floor == anySeq}
}

// searchEvictedText searches whole lines that follow those of the previous call.
func (m *textMatcher) searchEvictedText(text []byte) {
	if len(text) == 0 {
		return
	}
	if tail := m.evictedTail.get(); tail != "" {
		text = m.searcher.joinText(tail, text)
	}
	for start, end := range m.query.Pattern.FindAll(text[:len(text)-1]) {
		if start < end {
			m.evictedMatch = new(string(text[start:end]))
			return
		}
	}
	if !m.query.Pattern.SpansLines() {
		return
	}
	if excess := len(text) - matchOverlapBytes; excess > 0 {
		_, text, _ = bytes.Cut(text[excess:], []byte("\n"))
	}
	m.evictedTail = internedText(unique.Make(string(text)))
}

// searchScrollback searches the lines that were drawn after floor and left the screen before the wait began.
func (m *textMatcher) searchScrollback(floor int64) {
	terminal, filter := m.searcher.state.Term, m.buildFilter(floor)
	var chunk []byte
	for line := range terminal.IterateLinesSince(floor) {
		if line.Row >= 0 && !terminal.GetModes().AltScreen {
			break
		}
		chunk = m.searcher.appendLine(chunk, line, filter)
		if len(chunk) > searchChunkBytes {
			m.searchEvictedText(chunk)
			chunk = chunk[:0]
		}
		if m.evictedMatch != nil {
			return
		}
	}
	m.searchEvictedText(chunk)
}

// searchScreen returns a match of which some cell was drawn after floor.
func (m *textMatcher) searchScreen(floor int64, visibleOnly bool) (match string, isFound bool) {
	built := m.searcher.getScreenText(m.scope, visibleOnly, m.buildFilter(floor))
	tailLength := 0
	search := func(text []byte, paddingLength int) (string, bool) {
		toScreenOffset := func(offset int) int {
			offset -= tailLength
			return offset - min(max(offset-built.paddingOffset, 0), paddingLength)
		}
		for start, end := range m.query.Pattern.FindAll(text) {
			if floor == anySeq || start < tailLength || m.isDrawnSince(floor, built, toScreenOffset(start), toScreenOffset(end)) {
				return string(text[start:end]), true
			}
		}
		return "", false
	}
	// The screen alone comes first, so that \A is its start.
	match, isFound = search(built.text, 0)
	tail := m.evictedTail.get()
	tailLength = len(tail)
	if !isFound && tailLength > 0 {
		match, isFound = search(m.searcher.joinText(tail, built.text), 0)
	}
	if isFound || built.paddingLength <= 0 {
		return match, isFound
	}
	// A prompt such as "$ " ends in a space, which the screen's text lacks.
	padding := bytes.Repeat([]byte{' '}, built.paddingLength)
	before, after := built.text[:built.paddingOffset], built.text[built.paddingOffset:]
	return search(m.searcher.joinText(tail, before, padding, after), built.paddingLength)
}

// isDrawnSince reports whether a cell under built.text[start:end] was drawn after floor.
func (m *textMatcher) isDrawnSince(floor int64, built *screenSearchText, start, end int) bool {
	index := 0
	for line := range m.searcher.iterateLines(m.scope, built.key.visibleOnly) {
		from, to := max(start-built.lineOffsets[index], 0), min(end-built.lineOffsets[index], len(line.Text))
		index++
		overlaps := from < to || from == to && start == end
		if overlaps && line.IsDrawnSince(floor, from, to) {
			return true
		}
	}
	return false
}

// findSpans returns up to limit matches on the screen that were drawn after floor and are not an echo.
func (m *textMatcher) findSpans(floor int64, limit int) (eligible []protocol.Span) {
	terminal, filter := m.searcher.state.Term, m.buildFilter(floor)
	frame := terminal.GetFrame()
	spans := m.query.Find(frame)
	for line := range m.searcher.iterateLines(m.scope, true) {
		lastRow := line.Row
		for lastRow < len(frame.Rows)-1 && frame.Rows[lastRow].Wrapped {
			lastRow++
		}
		for ; len(spans) > 0 && spans[0].Row <= lastRow && len(eligible) < limit; spans = spans[1:] {
			if spans[0].Row >= line.Row && m.isSpanEligible(spans[0], line, filter) {
				eligible = append(eligible, spans[0])
			}
		}
	}
	return eligible
}

func (m *textMatcher) isSpanEligible(span protocol.Span, line *screen.Line, filter lineFilter) bool {
	length, _ := m.searcher.countEligibleBytes(line, filter)
	if length == len(line.Text) && filter.floor == anySeq {
		return true
	}
	start := sort.Search(len(line.Text), func(offset int) bool {
		row, col := line.GetPosition(offset)
		return row > span.Row || row == span.Row && col >= span.Col
	})
	end := min(start+len(span.Text), len(line.Text))
	return end <= length && (filter.floor == anySeq || line.IsDrawnSince(filter.floor, start, end))
}
