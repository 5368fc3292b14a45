package screen

import (
	"bytes"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

// widthCache stores two bits for each code point of planes 0 and 1: its width plus 1, or 0 before the first
// lookup.
var widthCache [0x20000 / 16]atomic.Uint32

// getCachedWidth returns -1 for a code point that is not in the cache.
func getCachedWidth(r rune) int {
	if block := uint(r) / 16; block < uint(len(widthCache)) {
		return int(widthCache[block].Load()>>(uint(r)%16*2)&3) - 1
	}
	return -1
}

// isIdeograph reports whether r is in the main block of CJK ideographs, all wide.
func isIdeograph(r rune) bool { return uint32(r-0x4e00) < 0xa000-0x4e00 }

// GetRuneWidth returns how many columns a printable character takes.
func GetRuneWidth(r rune) int {
	width := getCachedWidth(r)
	if width < 0 {
		width = lookUpWidth(r)
		if block := int(r / 16); block < len(widthCache) {
			widthCache[block].Or(uint32(width+1) << (r % 16 * 2))
		}
	}
	return width
}

// lookUpWidth matches glibc's wcwidth, which programs use for layout. The special cases are where displaywidth
// differs because it measures grapheme clusters.
func lookUpWidth(r rune) int {
	switch {
	case r == 0xad, r >= 0x1f1e6 && r <= 0x1f1ff: // the soft hyphen, and regional indicators
		return 1
	case unicode.Is(unicode.Prepended_Concatenation_Mark, r): // format characters that are visible, such as U+0600
		return 1
	case r >= 0x1160 && r <= 0x11ff, r >= 0xd7b0 && r <= 0xd7ff: // Hangul vowels and finals
		return 0
	case unicode.IsControl(r):
		return 0
	}
	return displaywidth.Rune(r)
}

func decodeFirstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

// measureFirstGrapheme returns the length and width of the cluster that starts text.
func measureFirstGrapheme(text []byte) (size, width int) {
	size, _, _ = graphemes.SplitFunc(text, true)
	r, n := utf8.DecodeRune(text)
	width = GetRuneWidth(r)
	if size > n {
		width = max(width, min(2, displaywidth.Bytes(text[:size])))
	}
	return size, width
}

// measureFirstCell returns the length and width of the text that one cell would hold.
func measureFirstCell(text []byte, clusters bool) (size, width int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return 1, 1
	}
	r, size := utf8.DecodeRune(text)
	width = GetRuneWidth(r)
	if clusters {
		size, width = measureFirstGrapheme(text[:min(len(text), maxClusterBytes)])
	}
	for size < len(text) {
		r, n := utf8.DecodeRune(text[size:])
		if GetRuneWidth(r) != 0 || size+n > maxClusterBytes {
			break
		}
		size += n
	}
	return size, max(width, 1)
}

// isPrintable reports whether text is UTF-8 with no control character.
func isPrintable(text []byte) bool {
	return utf8.Valid(text) && !bytes.ContainsFunc(text, unicode.IsControl)
}
