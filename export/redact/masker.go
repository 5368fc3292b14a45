// Package redact masks secrets in what an export shows: credentials of known formats,
// private keys, passwords in URLs, given values and the matches of given patterns.
//
// One scanner finds secrets in text that is laid out in rows. Strings, frames and transcripts
// are masked directly. For an event stream, a Finder maps matches back to the bytes that drew them.
package redact

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agent-tty/export/timeline"
	"agent-tty/screen"
)

const maskChar = '*'

// Options selects what is masked. The zero value masks the built-in formats.
type Options struct {
	// NoDefaults turns off the built-in formats and Values.
	NoDefaults bool
	// Values are masked wherever they appear. Each is one line of at least 3 bytes.
	Values []string
	// Patterns are matched against one line at a time.
	Patterns []*regexp.Regexp
	// ValuePrefixes are masked where they are being typed; see MaskFrame. Each has at least 3 bytes.
	ValuePrefixes []string
	// Known, if set, carries what one Masker has learned to the next.
	Known *KnownSecrets
}

// Validate refuses patterns that span lines, which would never match.
func (o Options) Validate() error {
	for _, pattern := range o.Patterns {
		parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
		if err == nil && canMatchNewline(parsed) {
			const message = "a --redact pattern spans lines, but text is matched one line at a time; give a pattern for each kind of line"
			return timeline.NewUsageError(message)
		}
	}
	return nil
}

func canMatchNewline(re *syntax.Regexp) bool {
	return re.Op == syntax.OpAnyChar ||
		re.Op == syntax.OpCharClass && slices.Equal(re.Rune, []rune{0, unicode.MaxRune}) ||
		re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') ||
		slices.ContainsFunc(re.Sub, canMatchNewline)
}

// Masker masks secrets and counts them. It is not safe for concurrent use.
type Masker struct {
	patterns []*regexp.Regexp
	anchors  *anchorSet // nil without the defaults
	secrets  map[string]struct{}
	known    *KnownSecrets
	// hasUnmaskedKeyBlock is set if a search has left rows that a later private key would have identified.
	hasUnmaskedKeyBlock bool

	hasImages    bool
	placeholders map[screen.Placement]*screen.Placement
}

// NewMasker returns a Masker that has masked nothing yet.
func NewMasker(options Options) *Masker {
	m := &Masker{
		patterns: options.Patterns, secrets: map[string]struct{}{}, known: cmp.Or(options.Known, new(KnownSecrets)),
		placeholders: map[screen.Placement]*screen.Placement{},
	}
	if options.NoDefaults {
		return m
	}
	m.anchors = newAnchorSet(options.Values, options.ValuePrefixes)
	for _, value := range options.Values {
		if !isLocation(value) {
			m.known.addSecret([]byte(value))
		}
	}
	return m
}

// IsEnabled reports whether there is anything to mask.
func (m *Masker) IsEnabled() bool { return m.anchors != nil || m.HasPatterns() }

// HasPatterns reports whether Options.Patterns was given.
func (m *Masker) HasPatterns() bool { return len(m.patterns) > 0 }

// CountSecrets returns the number of distinct secrets that were masked. A prefix of
// another secret, as is seen while that secret is typed, does not count.
func (m *Masker) CountSecrets() (count int) {
	secrets := slices.Sorted(maps.Keys(m.secrets))
	for i, secret := range secrets {
		if i+1 == len(secrets) || !strings.HasPrefix(secrets[i+1], secret) {
			count++
		}
	}
	return count
}

// MaskText replaces each secret in text with one '*' per column.
func (m *Masker) MaskText(text string) string {
	if text == "" || !m.IsEnabled() {
		return text
	}
	data := []byte(text)
	var masked byteSet
	m.findMatches(data, 0, func(match []span) {
		m.addSecret(data, match)
		masked.addSpans(match)
	})
	if masked == nil {
		return text
	}
	return string(masked.maskBytes(data))
}

// MaskUnfinishedText is MaskText for text that later input may continue, so the start of a secret at its end is enough.
func (m *Masker) MaskUnfinishedText(text string) string {
	data := []byte(m.MaskText(text))
	var masked byteSet
	m.findUnfinishedMatches(data, 0, func(match []span) {
		if match[len(match)-1].end == len(data) {
			masked.addSpans(match)
		}
	})
	return string(masked.maskBytes(data))
}

// IsLinkAllowed reports whether a hyperlink's target may be exported. A pattern's
// match could be in a target in any encoding, so patterns allow none.
func (m *Masker) IsLinkAllowed(target string) bool {
	decoded, _ := url.QueryUnescape(target)
	isAllowed := !m.HasPatterns()
	m.findMatches([]byte(target+"\f"+decoded), 0, func([]span) { isAllowed = false })
	return isAllowed
}

// NeedsSecondSearch reports, once, that a private key was found after rows that may belong to it had been searched.
func (m *Masker) NeedsSecondSearch() bool {
	isNeeded := m.hasUnmaskedKeyBlock && m.known.hasPrivateKey
	m.hasUnmaskedKeyBlock = m.hasUnmaskedKeyBlock && !isNeeded
	return isNeeded
}

// addSecret counts a match. A piece counts as the secret that contains it.
func (m *Masker) addSecret(text []byte, match []span) {
	secret := joinSpans(text, match)
	if whole := m.known.findSecret(secret); whole != nil {
		secret = whole
	}
	m.secrets[string(secret)] = struct{}{}
}

func joinSpans(text []byte, spans []span) (joined []byte) {
	for _, part := range spans {
		joined = append(joined, text[part.start:part.end]...)
	}
	return joined
}

// span is a range of byte offsets. A match has one span for each row that it is on.
type span struct{ start, end int }

// byteSet is a set of byte offsets.
type byteSet []uint64

func (s *byteSet) addRange(start, end int) {
	if wordCount := (end + 63) / 64; wordCount > len(*s) {
		*s = append(*s, make(byteSet, wordCount-len(*s))...)
	}
	for offset := start; offset < end; offset++ {
		(*s)[offset/64] |= 1 << (offset % 64)
	}
}

func (s *byteSet) addSpans(spans []span) {
	for _, part := range spans {
		s.addRange(part.start, part.end)
	}
}

func (s byteSet) hasOffset(offset int) bool {
	return offset/64 < len(s) && s[offset/64]>>(offset%64)&1 != 0
}

// maskBytes returns text with each character in the set replaced by one maskChar per column.
func (s byteSet) maskBytes(text []byte) []byte {
	if len(s) == 0 {
		return text
	}
	masked := make([]byte, 0, len(text))
	copiedCount := 0
	for offset := 0; offset < min(len(text), 64*len(s)); {
		switch {
		case s[offset/64]>>(offset%64) == 0:
			offset += 64 - offset%64
		case !s.hasOffset(offset) || text[offset] < ' ':
			offset++
		default:
			r, size := utf8.DecodeRune(text[offset:])
			masked = append(masked, text[copiedCount:offset]...)
			for range screen.GetRuneWidth(r) {
				masked = append(masked, maskChar)
			}
			offset += size
			copiedCount = offset
		}
	}
	return append(masked, text[copiedCount:]...)
}

// scanner searches text whose rows end in '\n'. A '\f' separates rows that are not adjacent on the screen.
type scanner struct {
	text    []byte
	cols    int // 0 if unknown
	onMatch func(match []span)
	known   *KnownSecrets
	// acceptsUnfinished also matches the start of a secret that is too short to be identified.
	acceptsUnfinished bool

	hasBorders     bool
	isPipeBorder   bool // an ASCII '|' separates panes even if it does not start the row
	match          []span
	nextJWTOffset  int // JWT candidates before this offset are known to fail
	privateKeyEnd  int // the end of the last private key that was found from its header
	joinedRowsText []byte
}

// matchFunc is findMatches or one of its variants.
type matchFunc = func(text []byte, cols int, onMatch func([]span))

// findMatches calls onMatch for each secret in text. Matches can overlap, and are not sorted.
func (m *Masker) findMatches(text []byte, cols int, onMatch func(match []span)) {
	s := newScanner(text, cols, onMatch)
	if m.anchors != nil {
		s.matchPieces(m.matchWholeSecrets(&s))
	}
	if m.HasPatterns() {
		// A pattern does not tell where a secret ends, so the rows of a table must not be joined.
		s.isPipeBorder = false
		s.matchPatterns(m.patterns)
	}
}

// findWholeMatches is findMatches without pieces and patterns, from which nothing is learned.
func (m *Masker) findWholeMatches(text []byte, cols int, onMatch func(match []span)) {
	if s := newScanner(text, cols, onMatch); m.anchors != nil {
		m.matchWholeSecrets(&s)
	}
}

// matchWholeSecrets reports and learns the secrets that the text itself identifies. It returns the offsets of those with an anchor.
func (m *Masker) matchWholeSecrets(s *scanner) (matched byteSet) {
	s.known = m.known
	m.anchors.findAnchors(s, func(a *anchor, end int) {
		if !s.matchAnchor(a, end) {
			return
		}
		if a.kind != valueAnchor {
			m.known.addSecret(joinSpans(s.text, s.match))
		}
		matched.addSpans(s.match)
		s.onMatch(s.match)
	})
	m.hasUnmaskedKeyBlock = s.matchKeyBlocks(matched) || m.hasUnmaskedKeyBlock
	return matched
}

// findUnfinishedMatches is findMatches for text in which a token, a URL's password or a value may be half typed.
func (m *Masker) findUnfinishedMatches(text []byte, cols int, onMatch func(match []span)) {
	if m.anchors == nil {
		return
	}
	s := newScanner(text, cols, nil)
	s.known, s.acceptsUnfinished = m.known, true
	m.anchors.findAnchors(&s, func(a *anchor, end int) {
		if s.matchAnchor(a, end) {
			onMatch(s.match)
		}
	})
}

// canStartMatch reports whether a secret could start in text, and end there or in later rows.
func (m *Masker) canStartMatch(text []byte) bool {
	found := m.HasPatterns()
	if !found {
		s := newScanner(text, 0, nil)
		m.anchors.findAnchors(&s, func(a *anchor, end int) { found = found || a.kind != urlAnchor || s.canStartUserInfo(end) })
	}
	return found
}

func newScanner(text []byte, cols int, onMatch func([]span)) scanner {
	hasBorders := bytes.IndexByte(text, '|') >= 0 || bytes.Contains(text, []byte("\xe2\x94")) || bytes.Contains(text, []byte("║"))
	return scanner{text: text, cols: cols, onMatch: onMatch, hasBorders: hasBorders, isPipeBorder: true}
}

// addSpan extends the match that is being built.
func (s *scanner) addSpan(start, end int) {
	if last := len(s.match) - 1; last >= 0 && s.match[last].end == start {
		s.match[last].end = end
	} else if start < end {
		s.match = append(s.match, span{start, end})
	}
}

// getByte returns 0 outside the text.
func (s *scanner) getByte(offset int) byte {
	if uint(offset) < uint(len(s.text)) {
		return s.text[offset]
	}
	return 0
}

// skipChars returns the first offset from start whose byte is not in the set.
func (s *scanner) skipChars(start int, set *charSet) int {
	for start < len(s.text) && set.hasChar(s.text[start]) {
		start++
	}
	return start
}

// charSet is a set of ASCII characters.
type charSet [4]uint64

func newCharSet(chars string) (set charSet) {
	for _, c := range []byte(chars) {
		set[c/64] |= 1 << (c % 64)
	}
	return set
}

func (set *charSet) hasChar(c byte) bool { return set[c/64]>>(c%64)&1 != 0 }
