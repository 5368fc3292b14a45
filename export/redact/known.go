package redact

import (
	"bytes"
	"encoding/binary"
	"strings"
)

const (
	// minPieceLength is the shortest part of a known secret that is masked on its own.
	minPieceLength = 8
	// Every piece contains a gram that starts at a multiple of probeStride.
	gramLength  = 6
	probeStride = minPieceLength - gramLength + 1

	gramHashBits   = 17
	maxChainLength = 16
	// maxKnownBytes bounds the index. The newer half, about 1,500 tokens, is always kept.
	maxKnownBytes = 128 << 10
)

// KnownSecrets holds the secrets that have been recognized, so that a piece of one is recognized without
// its prefix: after it was overwritten, scrolled or shortened. The zero value is empty.
type KnownSecrets struct {
	text []byte // each secret is followed by '\n'
	// heads and previous are hash chains of the offsets in text, plus one, at which each gram starts.
	heads, previous []int32
	hasPrivateKey   bool

	// searchedSeqs and lastSeq are the arguments of the latest Masker.LearnFromLog.
	searchedSeqs []int64
	lastSeq      int64
}

// hashGram requires gramLength bytes.
func hashGram(text []byte) uint64 {
	gram := uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint16(text[4:]))<<32
	return gram * 0x9e3779b97f4a7c15 >> (64 - gramHashBits)
}

func (k *KnownSecrets) addSecret(secret []byte) {
	if len(secret) < minPieceLength || len(secret) > maxKnownBytes/2 || k.findSecret(secret) != nil {
		return
	}
	if k.heads == nil {
		k.heads = make([]int32, 1<<gramHashBits)
	}
	if len(k.text)+len(secret) > maxKnownBytes {
		k.text, k.previous = append(k.text[:0], k.text[len(k.text)/2:]...), k.previous[:0]
		clear(k.heads)
	}
	k.text = append(append(k.text, secret...), '\n')
	for offset := len(k.previous); offset+gramLength <= len(k.text); offset++ {
		head := &k.heads[hashGram(k.text[offset:])]
		k.previous, *head = append(k.previous, *head), int32(offset+1)
	}
}

// findPiece returns the longest span of text around the gram at offset that is in a secret, and its end in k.text.
func (k *KnownSecrets) findPiece(text []byte, offset int) (piece span, knownEnd int) {
	next := k.heads[hashGram(text[offset:])]
	for remainingCount := maxChainLength; next > 0 && remainingCount > 0; next, remainingCount = k.previous[next-1], remainingCount-1 {
		start, end, shift := offset, offset, int(next-1)-offset
		for end < len(text) && text[end] == k.text[end+shift] && text[end] != '\n' {
			end++
		}
		if end-start < gramLength {
			continue
		}
		for min(start, start+shift) > 0 && text[start-1] == k.text[start-1+shift] && text[start-1] != '\n' {
			start--
		}
		if end-start > piece.end-piece.start {
			piece, knownEnd = span{start, end}, end+shift
		}
	}
	return piece, knownEnd
}

// findSecret returns a secret that contains part, or nil.
func (k *KnownSecrets) findSecret(part []byte) []byte {
	if k.heads == nil || len(part) < minPieceLength {
		return nil
	}
	// Secrets share their prefixes, so the last gram has the shortest chain.
	piece, end := k.findPiece(part, len(part)-gramLength)
	if piece.end-piece.start < len(part) {
		return nil
	}
	return k.text[bytes.LastIndexByte(k.text[:end], '\n')+1 : end+bytes.IndexByte(k.text[end:], '\n')]
}

// matchPieces reports the pieces of known secrets, except those that are within earlier matches.
func (s *scanner) matchPieces(matched byteSet) {
	known := s.known
	for offset := 0; known.heads != nil && offset+gramLength <= len(s.text); offset += probeStride {
		if known.heads[hashGram(s.text[offset:])] == 0 || matched.hasOffset(offset) && matched.hasOffset(offset+gramLength-1) {
			continue
		}
		piece, knownEnd := known.findPiece(s.text, offset)
		if piece.end-piece.start < minPieceLength {
			continue
		}
		offset = piece.end - probeStride
		if mixesCharClasses(s.text[piece.start:piece.end]) {
			s.match = append(s.match[:0], piece)
			s.matchLastRow(known.text[knownEnd:])
			s.onMatch(s.match)
		}
	}
}

// matchLastRow extends s.match by the end of its secret on the next row, where that may be too short to be a piece.
func (s *scanner) matchLastRow(knownText []byte) {
	rest := knownText[:bytes.IndexByte(knownText, '\n')]
	if rowBreak, found := s.findRowBreak(s.match[0].end); found && bytes.HasPrefix(s.text[rowBreak.next:], rest) {
		s.addSpan(rowBreak.next, rowBreak.next+len(rest))
	}
}

// mixesCharClasses reports whether text has two of digits, lower case, and upper case after the first byte.
// A word or a number that a secret contains has only one, and may be anywhere by chance.
func mixesCharClasses(text []byte) bool {
	hasDigit, hasLower := bytes.ContainsAny(text, digits), bytes.ContainsAny(text, lowerCase)
	return hasDigit && hasLower || (hasDigit || hasLower) && bytes.ContainsAny(text[1:], upperCase)
}

// isLocation recognizes a path or a URL, as in TOKEN_FILE. Other paths and URLs share its pieces.
func isLocation(value string) bool {
	return strings.IndexAny(value, "/~.") == 0 && strings.Count(value, "/") >= 2 || strings.Contains(value, "://") ||
		strings.Index(value, `:\`) == 1
}
