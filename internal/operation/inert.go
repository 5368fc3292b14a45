package operation

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapeSequenceHolder is implemented by results whose text may consist of escape sequences on request.
type escapeSequenceHolder interface{ HasEscapeSequences() bool }

// EscapeControls replaces control characters with \xNN, so that text from a program or a file
// cannot act on the reader's terminal. Tabs and line endings are kept.
func EscapeControls(text string) string {
	var escaped strings.Builder
	copiedBytes := 0
	for offset, character := range text {
		size := utf8.RuneLen(character)
		if character == utf8.RuneError && text[offset] < 0xa0 { // a C1 control as a single byte
			character, size = rune(text[offset]), 1
		}
		if !unicode.IsControl(character) || character == '\n' || character == '\t' || strings.HasPrefix(text[offset:], "\r\n") {
			continue
		}
		fmt.Fprintf(&escaped, `%s\x%02x`, text[copiedBytes:offset], character)
		copiedBytes = offset + size
	}
	if copiedBytes == 0 {
		return text
	}
	return escaped.String() + text[copiedBytes:]
}
