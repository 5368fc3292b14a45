package transcript

import (
	"bytes"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"agent-tty/home"
)

// maxTextBytes is the size of the tail that is read from a plain text file.
const maxTextBytes = 1 << 20

// readUTF16BOM returns the file's UTF-16 byte order mark, or nil if it has none.
func readUTF16BOM(f *os.File) []byte {
	mark := make([]byte, 2)
	_, _ = f.ReadAt(mark, 0) // a shorter file leaves zeros
	if string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		return mark
	}
	return nil
}

// readText returns the text between the byte offsets start and end, limited to its last maxTextBytes.
func readText(f *os.File, start, end int64) (Turn, error) {
	start = max(start, end-maxTextBytes)
	// The tail of a UTF-16 file decodes only with the file's BOM, and in whole code units.
	mark := readUTF16BOM(f)
	if mark != nil {
		start, end = max(start&^1, int64(len(mark))), end&^1
	}
	tail, err := io.ReadAll(io.MultiReader(bytes.NewReader(mark), io.NewSectionReader(f, start, end-start)))
	if err != nil {
		return Turn{}, err
	}
	for mark == nil && start > 0 && len(tail) > 0 && !utf8.RuneStart(tail[0]) {
		tail = tail[1:]
	}
	text, err := home.DecodeText(tail)
	if start > int64(len(mark)) {
		text = bytes.TrimPrefix(text, []byte(string(utf8.RuneError))) // start split a surrogate pair
	}
	return Turn{Text: strings.ReplaceAll(string(text), "\r\n", "\n"), Complete: true}, err
}
