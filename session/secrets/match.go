// Package secrets finds known values in a session's output, however the program splits, colours or wraps them.
// A Filter masks the values that were typed as secrets before they are logged. A Detector locates the values of
// sensitive environment variables, so that exports can mask them. The package uses no clock, file or lock.
package secrets

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"agent-tty/screen"
)

const (
	// maxGapBytes bounds the escape sequences, padding and borders between two characters of a value.
	maxGapBytes = 4096
	// minRowBytes is the least that a wrapped value has on each of its inner rows. It keeps the lines
	// 1 to 6 from matching 123456.
	minRowBytes = 3
)

// span is a range of byte offsets.
type span struct{ start, end int }

// match is how much of a value is at some offset of the output.
type match struct {
	spans  []span
	length int // of the matched prefix of the value, in bytes
	// isPending is set if the output ends before the match is decided.
	isPending bool
	// hasLineBreak is set if a pending match is followed by a line break.
	hasLineBreak bool

	tokenizer screen.Tokenizer // kept for its buffer
}

func (m *match) addSpan(start, end int) {
	if last := len(m.spans) - 1; last >= 0 && m.spans[last].end == start {
		m.spans[last].end = end
	} else {
		m.spans = append(m.spans, span{start, end})
	}
}

// gap is the output between two characters of a value.
type gap struct {
	size                                       int
	hasPadding, hasLineFeed, hasCursorMovement bool
}

// matchValue matches value against output from start. Escape sequences may separate its characters, and
// so may padding and box borders around a line break. It reuses the memory of m.
func (m *match) matchValue(output []byte, start int, value string) {
	*m = match{spans: m.spans[:0], tokenizer: m.tokenizer}
	var skipped gap
	rowBytes := minRowBytes
	for offset := start; m.length < len(value) && skipped.size <= maxGapBytes; {
		rest, remaining := output[offset:], value[m.length:]
		if !skipped.hasCursorMovement && len(rest) > 0 && isASCIILetterOrDigit(rest[0]) {
			if rest[0] != remaining[0] || skipped.hasPadding { // the usual end of a false candidate
				return
			}
			m.addSpan(offset, offset+1)
			m.length, rowBytes, offset, skipped = m.length+1, rowBytes+1, offset+1, gap{}
			continue
		}
		if size := screen.MeasureSGR(rest); size > 0 && m.length > 0 {
			skipped.size, offset = skipped.size+size, offset+size
			continue
		}
		if len(rest) == 0 || !utf8.FullRune(rest) {
			m.isPending, m.hasLineBreak = true, skipped.hasLineFeed
			return
		}
		if skipped.hasCursorMovement && strings.TrimLeft(remaining, " ") != "" { // word wrap drops a space
			remaining = strings.TrimLeft(remaining, " ")
		}
		_, size := utf8.DecodeRune(rest)
		char := rest[:size]
		switch {
		case strings.HasPrefix(remaining, string(char)) && (!skipped.hasPadding || skipped.hasCursorMovement):
			if skipped.hasLineFeed && rowBytes < minRowBytes {
				return
			} else if skipped.hasLineFeed {
				rowBytes = 0
			}
			m.addSpan(offset, offset+size)
			m.length, rowBytes, skipped = len(value)-len(remaining)+size, rowBytes+size, gap{}
		case m.length == 0:
			return
		case skipped.size == 1 && output[offset-1] == '\r' && strings.HasSuffix(value[:m.length], string(char)):
			m.addSpan(offset, offset+size) // Readline draws the first character of a new row twice
			skipped = gap{}
		default:
			if size = skipped.skipToken(rest, &m.tokenizer); size == 0 {
				return
			}
		}
		offset += size
	}
}

// skipToken adds the start of output to the gap, and returns its size, or 0 if it cannot be part of a gap.
func (g *gap) skipToken(output []byte, tokenizer *screen.Tokenizer) (size int) {
	r, size := utf8.DecodeRune(output)
	switch {
	case r == '\x1b':
		token := tokenizer.ReadToken(output[:min(len(output), maxGapBytes+1)])
		if tokenizer.HasPendingToken() {
			*tokenizer = screen.Tokenizer{}
		}
		size = len(token.Raw)
		if token.Kind == screen.CSIToken && bytes.IndexByte([]byte("BEGHdf"), token.Body[len(token.Body)-1]) >= 0 {
			g.hasCursorMovement = true
		}
	case r == '\r' || r == '\n':
		g.hasCursorMovement, g.hasLineFeed = true, g.hasLineFeed || r == '\n'
	case r == ' ', strings.ContainsRune("|\\│┃║↪", r):
		g.hasPadding = true
	case r != '\x0e' && r != '\x0f':
		return 0
	}
	g.size += size
	return size
}

// candidateIndex finds the offsets at which a value may start, with a shift-and automaton over
// three bytes. Each of the three positions has a field of bucketCount bits, and values share buckets.
type candidateIndex struct {
	transitions [256]uint64
	valueCount  int
}

const (
	bucketCount = 21
	// The last two buckets match a first byte that is followed by a gap.
	controlBucket = bucketCount - 1
	paddingBucket = bucketCount - 2
	// gapBytes can start a gap, as can a space. 0xe2 starts a box-drawing character.
	gapBytes = "\x1b\b\r\n|\\\xe2\x0e\x0f"
)

func (x *candidateIndex) addValue(value string) {
	second, third := "", ""
	if len(value) >= 3 {
		second, third = value[1:2], value[2:3]+" "+gapBytes
	}
	x.addTrigram(x.valueCount%paddingBucket, value[:1], second, third)
	x.addTrigram(paddingBucket, value[:1], " ", " "+gapBytes)
	x.addTrigram(controlBucket, value[:1], gapBytes, "")
	x.valueCount++
}

// addTrigram adds to a bucket the bytes that it accepts at each position. An empty string accepts any byte.
func (x *candidateIndex) addTrigram(bucket int, positions ...string) {
	for position, accepted := range positions {
		for b := range x.transitions {
			if accepted == "" || strings.IndexByte(accepted, byte(b)) >= 0 {
				x.transitions[b] |= 1 << (position*bucketCount + bucket)
			}
		}
	}
}

// findCandidate returns len(output) if there is none from start.
func (x *candidateIndex) findCandidate(output []byte, start int) int {
	const firstPosition = 1<<bucketCount - 1
	var state uint64
	for i, b := range output[start:] {
		state = (state<<bucketCount | firstPosition) & x.transitions[b]
		if state >= 1<<(2*bucketCount) {
			return start + i - 2
		}
	}
	switch { // the output ends inside a trigram
	case state > firstPosition:
		return len(output) - 2
	case state != 0:
		return len(output) - 1
	}
	return len(output)
}

// maskString replaces each occurrence of value in text with one '*' per column.
func maskString(text, value string) string {
	if !strings.Contains(text, value) {
		return text
	}
	return strings.ReplaceAll(text, value, string(appendMask(nil, []byte(value))))
}

func appendMask(dst, text []byte) []byte {
	for _, r := range string(text) {
		if r < ' ' {
			dst = append(dst, byte(r))
		} else {
			dst = append(dst, "**"[:screen.GetRuneWidth(r)]...)
		}
	}
	return dst
}

func isASCIILetterOrDigit(b byte) bool { return b-'0' < 10 || (b|0x20)-'a' < 26 }

func isLineBreak(r rune) bool { return r == '\r' || r == '\n' }
