package redact

import (
	"bytes"
	"strings"
	"sync"
)

const (
	digits       = "0123456789"
	upperCase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = digits + upperCase + lowerCase
	base64URL    = alphanumeric + "_-"
	base64Std    = alphanumeric + "+/="
)

// tokenFormat is a credential that consists of a prefix and a body.
type tokenFormat struct {
	prefixes string // separated by spaces
	alphabet string // of the body
	// minLength is the shortest body that is masked. It is below length, so that a truncated token is masked too.
	minLength int
	// length is the body's published length or, if isVariable, its usual minimum.
	length     int
	isVariable bool
	// needsBoundary is set if the prefix also occurs inside words or base64.
	needsBoundary bool
	// isExact rejects a body that is longer than length.
	isExact bool
	// isLabel is set if the prefix is a name that precedes the secret, and is not masked.
	isLabel bool
	isJWT   bool

	chars charSet
}

func listTokenFormats() []tokenFormat {
	const gitLabPrefixes = "glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt- glagent- glwt- glsoat- glffct- GR1348941"
	const awsLabels = "SECRET_ACCESS_KEY secret_access_key SecretAccessKey secretAccessKey"
	return []tokenFormat{
		// GitHub
		{prefixes: "ghp_ gho_ ghu_", alphabet: alphanumeric, minLength: 16, length: 36},
		{prefixes: "ghs_ ghr_", alphabet: base64URL + ".", minLength: 16, length: 36, isVariable: true, needsBoundary: true},
		{prefixes: "ghs_ ghr_", alphabet: alphanumeric, minLength: 30, length: 36},
		{prefixes: "github_pat_", alphabet: alphanumeric + "_", minLength: 22, length: 82},
		// GitLab
		{prefixes: gitLabPrefixes, alphabet: base64URL + ".", minLength: 16, length: 20, isVariable: true},
		// AWS
		{prefixes: "AKIA ASIA", alphabet: digits + upperCase, minLength: 16, length: 16, needsBoundary: true, isExact: true},
		{prefixes: awsLabels, alphabet: alphanumeric + "+/", minLength: 40, length: 40, isLabel: true},
		{prefixes: "SESSION_TOKEN session_token SessionToken", alphabet: base64Std, minLength: 100, length: 100, isVariable: true,
			isLabel: true},
		// Google
		{prefixes: "AIza", alphabet: base64URL, minLength: 30, length: 35, needsBoundary: true},
		{prefixes: "GOCSPX-", alphabet: base64URL, minLength: 16, length: 28},
		{prefixes: "ya29.", alphabet: base64URL + ".", minLength: 20, length: 100, isVariable: true},
		// Slack
		{prefixes: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxe- xapp-1-", alphabet: alphanumeric + "-", minLength: 16, length: 50,
			isVariable: true},
		{prefixes: "slack.com/services/ slack.com/workflows/ slack.com/triggers/", alphabet: alphanumeric + "/", minLength: 40,
			length: 44, isVariable: true, isLabel: true},
		// Stripe
		{prefixes: "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", alphabet: alphanumeric, minLength: 20, length: 24, isVariable: true},
		// npm
		{prefixes: "npm_", alphabet: alphanumeric, minLength: 30, length: 36},
		// OpenAI and Anthropic
		{prefixes: "sk-proj- sk-svcacct- sk-admin-", alphabet: base64URL, minLength: 20, length: 124, isVariable: true,
			needsBoundary: true},
		{prefixes: "sk-proj- sk-svcacct- sk-admin-", alphabet: base64URL, minLength: 48, length: 124, isVariable: true},
		{prefixes: "sk-", alphabet: alphanumeric, minLength: 32, length: 48, needsBoundary: true},
		{prefixes: "sk-ant-", alphabet: base64URL, minLength: 20, length: 101, isVariable: true},
		// A JWT's header is JSON, so its base64 starts with that of `{"`.
		{prefixes: "eyJ", alphabet: base64URL + ".", minLength: 27, isVariable: true, isJWT: true},
	}
}

type anchorKind uint8

const (
	tokenAnchor anchorKind = iota
	valueAnchor
	valuePrefixAnchor
	urlAnchor
	privateKeyAnchor
)

// anchor is a literal that every secret of some kind contains.
type anchor struct {
	literal string
	kind    anchorKind
	format  *tokenFormat
}

// anchorSet finds all its anchors in one pass, with a shift-and automaton over their first three bytes.
// Each position of the three has a field of bucketCount bits, and anchors share buckets.
type anchorSet struct {
	transitions [256]uint64
	byFirstByte [256][]*anchor
}

const (
	bucketCount = 21
	// The last two buckets match an anchor that a row break splits after its first byte.
	lineEndBucket = bucketCount - 1
	paddingBucket = bucketCount - 2
	// rowEndBytes can directly follow the text of a row. 0xe2 starts a box-drawing character.
	rowEndBytes = "\n\r|\\\xe2"
)

var getDefaultAnchors = sync.OnceValue(func() []*anchor {
	anchors := []*anchor{
		{literal: "://", kind: urlAnchor},
		{literal: "KEY-----", kind: privateKeyAnchor},
		{literal: "KEY BLOCK-----", kind: privateKeyAnchor},
	}
	for _, format := range listTokenFormats() {
		format.chars = newCharSet(format.alphabet)
		for prefix := range strings.FieldsSeq(format.prefixes) {
			anchors = append(anchors, &anchor{literal: prefix, format: &format})
		}
	}
	return anchors
})

func newAnchorSet(values, valuePrefixes []string) *anchorSet {
	set := new(anchorSet)
	buckets := map[byte]int{}
	addAnchor := func(a *anchor) {
		first := a.literal[0]
		if _, exists := buckets[first]; !exists {
			buckets[first] = len(buckets) % paddingBucket
		}
		set.byFirstByte[first] = append(set.byFirstByte[first], a)
		set.addTrigram(buckets[first], a.literal[:1], a.literal[1:2], a.literal[2:3]+" "+rowEndBytes)
		set.addTrigram(paddingBucket, a.literal[:1], "", "")
		set.addTrigram(lineEndBucket, a.literal[:1], "", "")
	}
	for _, a := range getDefaultAnchors() {
		addAnchor(a)
	}
	for _, value := range values {
		if len(value) >= 3 {
			addAnchor(&anchor{literal: value, kind: valueAnchor})
		}
	}
	for _, prefix := range valuePrefixes {
		if len(prefix) >= 3 {
			addAnchor(&anchor{literal: prefix, kind: valuePrefixAnchor})
		}
	}
	set.addTrigram(paddingBucket, "", " ", " "+rowEndBytes)
	set.addTrigram(lineEndBucket, "", rowEndBytes, "")
	for b := range set.transitions {
		set.transitions[b] |= 1 << (2*bucketCount + lineEndBucket)
	}
	return set
}

// addTrigram adds to a bucket the bytes that it accepts at each position.
func (set *anchorSet) addTrigram(bucket int, positions ...string) {
	for position, accepted := range positions {
		for _, b := range []byte(accepted) {
			set.transitions[b] |= 1 << (position*bucketCount + bucket)
		}
	}
}

// findCandidate returns the first offset from start at which an anchor may begin, or -1.
func (set *anchorSet) findCandidate(text []byte, start int) int {
	var state uint64
	for i, b := range text[start:] {
		state = (state<<bucketCount | (1<<bucketCount - 1)) & set.transitions[b]
		if state >= 1<<(2*bucketCount) {
			return start + i - 2
		}
	}
	return -1
}

// findAnchors calls onAnchor with the end offset of each anchor in the text. s.match holds the anchor's spans.
func (set *anchorSet) findAnchors(s *scanner, onAnchor func(a *anchor, end int)) {
	for start := set.findCandidate(s.text, 0); start >= 0; start = set.findCandidate(s.text, start+1) {
		// Most candidates end here: at a row break after one byte, or within the first few bytes.
		secondByte := s.text[start+1]
		if s.canEndRow(start + 1) {
			if rowBreak, found := s.findRowBreak(start + 1); found {
				secondByte = s.text[rowBreak.next]
			}
		}
		for _, a := range set.byFirstByte[s.text[start]] {
			if a.literal[1] != secondByte && a.literal[1] != s.text[start+1] && a.literal[1] != ' ' {
				continue
			}
			length := 1
			for length < len(a.literal) && s.getByte(start+length) == a.literal[length] {
				length++
			}
			if length < len(a.literal) && !s.canEndRow(start+length) {
				continue
			}
			if end, matches := s.matchLiteral(start, a.literal); matches {
				onAnchor(a, end)
			}
		}
	}
}

// matchLiteral starts s.match with literal, which may continue on later rows.
func (s *scanner) matchLiteral(start int, literal string) (end int, matches bool) {
	s.match = s.match[:0]
	for {
		end = start
		for literal != "" && s.getByte(end) == literal[0] {
			end, literal = end+1, literal[1:]
		}
		s.addSpan(start, end)
		if literal == "" || end == start {
			return end, literal == ""
		}
		rowBreak, found := s.findRowBreak(end)
		if !found {
			return end, false
		}
		s.match[len(s.match)-1].end = start + len(bytes.TrimRight(s.text[start:end], " "))
		start, literal = rowBreak.next, strings.TrimLeft(literal, " ") // word wrap drops a space
	}
}

// matchAnchor sets s.match to the secret that belongs to an anchor, and reports whether there is one.
func (s *scanner) matchAnchor(a *anchor, end int) bool {
	switch a.kind {
	case tokenAnchor:
		return s.matchTokenBody(a, end)
	case urlAnchor:
		return s.matchURLPassword(end)
	case privateKeyAnchor:
		return s.matchPrivateKey(end)
	case valuePrefixAnchor:
		return s.acceptsUnfinished
	}
	return true
}

func isAlphanumeric(b byte) bool { return b-'0' < 10 || (b|0x20)-'a' < 26 }

// startsWord also accepts a position after an escape such as \n or %20.
func (s *scanner) startsWord(offset int) bool {
	return !isAlphanumeric(s.getByte(offset-1)) || s.getByte(offset-2) == '\\' || s.getByte(offset-3) == '%'
}

// tokenBody describes the part of a token's body that has been read.
type tokenBody struct {
	length            int
	dotCount          int
	lastSegmentLength int // since the last dot
	wrapColumn        int // at which the previous row ended
}

func (s *scanner) matchTokenBody(a *anchor, offset int) bool {
	format, start := a.format, s.match[0].start
	if format.needsBoundary && !s.startsWord(start) || format.isJWT && start < s.nextJWTOffset {
		return false
	}
	if format.isLabel {
		separators := newCharSet(" \t=:\"'")
		s.match, offset = s.match[:0], s.skipChars(offset, &separators)
	}
	var body tokenBody
	for {
		end := s.skipChars(offset, &format.chars)
		run := s.text[offset:end]
		s.addSpan(offset, end)
		body.length, body.dotCount = body.length+len(run), body.dotCount+bytes.Count(run, []byte("."))
		body.lastSegmentLength += len(run)
		if dot := bytes.LastIndexByte(run, '.'); dot >= 0 {
			body.lastSegmentLength = len(run) - dot - 1
		}
		offset = end
		rowBreak, found := s.findRowBreak(end)
		if !found || len(s.match) == 0 || !s.continuesToken(a, &body, rowBreak) {
			break
		}
		offset = rowBreak.next
	}
	if format.isJWT {
		s.nextJWTOffset = offset
	}
	isTooLong := format.isExact && (body.length > format.length || isAlphanumeric(s.getByte(offset)))
	isUnfinished := body.length < format.minLength || format.isJWT && body.dotCount < 2
	if isTooLong || isUnfinished && (!s.acceptsUnfinished || body.length == 0) {
		return false
	}
	if last := &s.match[len(s.match)-1]; s.text[last.end-1] == '.' && !isUnfinished { // it ends a sentence
		last.end--
	}
	return true
}

// continuesToken decides whether the text after a row break is more of a token.
func (s *scanner) continuesToken(a *anchor, body *tokenBody, rowBreak rowBreak) bool {
	format := a.format
	nextEnd := s.skipChars(rowBreak.next, &format.chars)
	nextRun := s.text[rowBreak.next:nextEnd]
	isComplete := body.length >= format.length
	if format.isJWT {
		const minSignatureLength = 43 // HS256
		isComplete = body.dotCount >= 2 && body.lastSegmentLength >= minSignatureLength
	}
	startsNewToken := isComplete && bytes.HasPrefix(s.text[rowBreak.next:], []byte(a.literal))
	if len(nextRun) == 0 || startsNewToken || !format.isVariable && body.length == format.length {
		return false
	}
	column, previousColumn := s.getColumn(rowBreak.textEnd), body.wrapColumn
	body.wrapColumn = column
	if s.isRowFull(rowBreak) || column == previousColumn {
		return true
	}
	// The wrap width is unknown, as in a box without borders, so the text itself must decide.
	lastSpan := s.match[len(s.match)-1]
	_, isWholeRow := s.findRowBreak(nextEnd)
	if isComplete {
		return isWholeRow && s.getColumn(nextEnd) == column && looksRandom(nextRun) || rowBreak.indent > 0 && looksRandom(nextRun)
	}
	isWrappedAtHyphen := s.text[lastSpan.end-1] == '-'
	return isWrappedAtHyphen || looksRandom(nextRun) || body.length+len(nextRun) == format.length ||
		isWholeRow && s.getColumn(nextEnd) == column && len(nextRun) >= lastSpan.end-lastSpan.start
}

// looksRandom tells a piece of a token from a word, a number or a hex digest.
func looksRandom(run []byte) bool {
	const minLength = 6
	return len(run) >= minLength && bytes.ContainsAny(run[1:], upperCase) && bytes.ContainsAny(run, lowerCase)
}
