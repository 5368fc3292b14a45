package echo

import (
	"slices"
	"strings"
	"unicode"

	"agent-tty/record/prompt"
	"agent-tty/screen"
)

// StripLayout removes what a program adds when it reflows text in a box: white space and vertical borders.
func StripLayout(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '│' || r == '┃' || r == '▌' {
			return -1
		}
		return r
	}, text)
}

// CutPastePlaceholder splits off a final "[Pasted ...]", which composers draw instead of long input.
func CutPastePlaceholder(stripped string) (before string, found bool) {
	index := strings.LastIndexByte(stripped, '[')
	if index < 0 || !strings.HasPrefix(stripped[index:], "[Pasted") || index+strings.IndexByte(stripped[index:], ']') != len(stripped)-1 {
		return stripped, false
	}
	return stripped[:index], true
}

// FindReflowed returns the index of the line on which the last echo of input ends, however the
// program wrapped it, or -1. The echo starts after prefix or a pointer mark. Prefix has no layout.
func FindReflowed(lines []screen.Line, input, prefix string) int {
	input = StripLayout(input)
	if input == "" {
		return -1
	}
	for index, line := range slices.Backward(lines) {
		text := StripLayout(string(line.Text))
		linePrefix := prefix
		if prompt.HasPointer(text) && (prefix == "" || !strings.HasPrefix(text, prefix)) {
			linePrefix = string([]rune(text)[:1])
		}
		firstPart, ok := strings.CutPrefix(text, linePrefix)
		if !ok || linePrefix == "" || firstPart == "" {
			continue
		}
		if before, found := CutPastePlaceholder(firstPart); found && before == "" {
			return index
		}
		remainder, ok := strings.CutPrefix(input, firstPart)
		for last := index; ok; remainder, ok = strings.CutPrefix(remainder, StripLayout(string(lines[last].Text))) {
			if remainder == "" {
				return last
			}
			last++
			if last == len(lines) {
				break
			}
		}
	}
	return -1
}
