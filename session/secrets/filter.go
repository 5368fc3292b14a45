package secrets

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agent-tty/screen"
)

const (
	// minPersistentLength is the length in characters from which a secret is masked for the rest of the session.
	// A shorter one would match ordinary output, so it is masked only as an echo.
	minPersistentLength = 6
	// minWordLength is the length in bytes from which text is masked as an echo anywhere, not only at the cursor.
	minWordLength = 3
)

type secret struct {
	value        string
	isPersistent bool
	// isEchoExpected is set from when the secret is typed until its prompt is over.
	isEchoExpected bool
	// visiblePrefixLength is how much of the value's start was on the screen before it was typed.
	visiblePrefixLength int
}

// Filter masks secrets in a program's output. It withholds output that ends in the start of a
// secret until more arrives or the caller calls Flush. The zero value masks nothing.
type Filter struct {
	secrets    []secret
	candidates candidateIndex
	match      match

	// tail is the output from the start of the oldest pending match. Its first releasedCount bytes have been returned.
	tail          []byte
	releasedCount int

	isAwaitingEcho bool // nothing has been printed since a secret was typed
	echoOffset     int  // in tail, of the first text after that; negative if there is none
	isSubmitted    bool // the line with the latest secret has been ended
	tokenizer      screen.Tokenizer
}

// AddSecret registers text that is about to be typed. Each of its lines is a secret.
func (f *Filter) AddSecret(text string, screenText []byte) {
	f.EndEcho()
	for _, value := range strings.FieldsFunc(text, isLineBreak) {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		s := secret{value: value, isPersistent: utf8.RuneCountInString(value) >= minPersistentLength, isEchoExpected: true}
		for s.visiblePrefixLength < len(value) && bytes.Contains(screenText, []byte(value[:s.visiblePrefixLength+1])) {
			s.visiblePrefixLength++
		}
		f.secrets = append(slices.DeleteFunc(f.secrets, func(old secret) bool { return old.value == value }), s)
		f.candidates.addValue(value)
	}
	// A longer secret is masked before one that it contains.
	slices.SortStableFunc(f.secrets, func(a, b secret) int { return len(b.value) - len(a.value) })
	f.isAwaitingEcho, f.isSubmitted = true, strings.ContainsFunc(text, isLineBreak)
}

// AddInput takes input that is not secret. The first input after a secret's line ends its echo.
func (f *Filter) AddInput(endsLine bool) {
	if f.isSubmitted {
		f.EndEcho()
	}
	f.isSubmitted = endsLine
}

// EndEcho says that the prompt of the latest secret is over, as when a shell shows its own.
func (f *Filter) EndEcho() {
	f.secrets = slices.DeleteFunc(f.secrets, func(s secret) bool { return !s.isPersistent })
	for i := range f.secrets {
		f.secrets[i].isEchoExpected = false
	}
	f.isAwaitingEcho, f.isSubmitted, f.echoOffset = false, false, -1
}

// HasSecrets reports whether the filter can change output.
func (f *Filter) HasSecrets() bool { return len(f.secrets) > 0 }

// HasWithheldOutput reports whether Flush would return anything.
func (f *Filter) HasWithheldOutput() bool { return f.releasedCount < len(f.tail) }

// Append adds output, and returns what can be logged now, masked. The result can alias data.
func (f *Filter) Append(data []byte) []byte {
	if len(f.secrets) == 0 && len(f.tail) == 0 {
		return data
	}
	f.findEcho(data)
	f.tail = append(f.tail, data...)
	return f.releaseOutput(false)
}

// Flush returns the withheld output. A start of a secret in it is masked if it reveals much of
// that secret, and the rest of the secret is masked if it follows.
func (f *Filter) Flush() []byte {
	if !f.HasWithheldOutput() {
		return nil
	}
	return f.releaseOutput(true)
}

// findEcho sets echoOffset at the first text after a secret, unless a line break comes first.
func (f *Filter) findEcho(data []byte) {
	for offset := 0; f.isAwaitingEcho && offset < len(data); {
		token := f.tokenizer.ReadToken(data[offset:])
		if token.Kind == screen.TextToken {
			f.echoOffset = len(f.tail) + offset
		}
		f.isAwaitingEcho = token.Kind != screen.TextToken && string(token.Body) != "\n"
		offset += len(token.Raw)
	}
}

func (f *Filter) releaseOutput(isFlush bool) []byte {
	output := f.tail
	var masks []span
	maskedEnd := 0
	pendingStart, withheldStart := len(output), len(output)
	for start := f.candidates.findCandidate(output, 0); start < len(output); start = f.candidates.findCandidate(output, start+1) {
		if screen.CountIncompleteBytes(output[:start]) > 0 {
			continue // inside an escape sequence
		}
		for i := range f.secrets {
			s := &f.secrets[i]
			if s.value[0] != output[start] {
				continue
			}
			f.match.matchValue(output, start, s.value)
			isMasked := f.shouldMask(s, start, isFlush)
			if isMasked {
				masks = append(masks, f.match.spans...)
				maskedEnd = max(maskedEnd, masks[len(masks)-1].end)
			}
			if f.match.isPending {
				pendingStart = min(pendingStart, start)
			}
			if f.match.isPending && !isMasked && !isFlush {
				// What an overlapping match has masked is released, since that match is not in the next tail.
				withheldStart = min(withheldStart, max(start, maskedEnd))
			}
		}
	}
	slices.SortFunc(masks, func(a, b span) int { return a.start - b.start })
	end := max(withheldStart, f.releasedCount)
	released := applyMasks(output[:end], f.releasedCount, masks)
	f.tail = append(f.tail[:0], output[pendingStart:]...)
	f.releasedCount, f.echoOffset = end-pendingStart, f.echoOffset-pendingStart
	return released
}

// shouldMask decides on f.match, which starts at an offset of f.tail.
func (f *Filter) shouldMask(s *secret, start int, isFlush bool) bool {
	m := &f.match
	isAtCursor := s.isEchoExpected && start == f.echoOffset
	switch {
	case m.length == 0:
		return false
	case m.length == len(s.value) && s.isPersistent:
		return true
	case m.isPending && isAtCursor:
		return true
	case m.isPending:
		return isFlush && !m.hasLineBreak && (2*m.length > len(s.value) || m.length >= minPersistentLength)
	}
	// A program that redraws its field after each key echoes every prefix.
	before, _ := utf8.DecodeLastRune(f.tail[:start])
	after, _ := utf8.DecodeRune(f.tail[m.spans[len(m.spans)-1].end:])
	followsCSI := start > 0 && screen.CountIncompleteBytes(f.tail[:start-1]) > 0 // before is its final byte
	isWord := (!isWordChar(before) || followsCSI) && !isWordChar(after)
	isNewText := m.length > s.visiblePrefixLength || m.length == len(s.value)
	if m.length < minWordLength {
		return isWord && isAtCursor
	}
	return isWord && s.isEchoExpected && isNewText
}

func isWordChar(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// applyMasks returns a copy of output from start, with the sorted spans masked.
func applyMasks(output []byte, start int, masks []span) []byte {
	masked := make([]byte, 0, len(output)-start)
	for _, mask := range masks {
		if maskStart, maskEnd := max(mask.start, start), min(mask.end, len(output)); maskStart < maskEnd {
			masked = appendMask(append(masked, output[start:maskStart]...), output[maskStart:maskEnd])
			start = maskEnd
		}
	}
	return append(masked, output[start:]...)
}

// MaskString masks in text the secrets that are masked anywhere in output.
func (f *Filter) MaskString(text string) string {
	for _, s := range f.secrets {
		if len(s.value) >= minWordLength {
			text = maskString(text, s.value)
		}
	}
	return text
}
