package mcp

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Clients cut the middle out of longer texts, which would drop a failed step or falsify an offset.
const (
	maxResultBytes = 36_000
	maxErrorBytes  = 9_500
)

// measureEncoded returns the size of a text as a JSON string, which is what some clients limit.
func measureEncoded(text string) (size int) {
	for _, character := range text {
		size += measureEncodedRune(character)
	}
	return size
}

func measureEncodedRune(character rune) int {
	switch {
	case strings.ContainsRune("\"\\\n\r\t", character):
		return len(`\n`)
	case character < ' ':
		return len(`\u0000`)
	}
	return utf8.RuneLen(character)
}

// truncateMiddle keeps the head and tail of a text, so that its encoded size is at most limit.
func truncateMiddle(text string, limit int) string {
	const markerBytes = 48
	if measureEncoded(text) <= limit {
		return text
	}
	halfLimit := (limit - markerBytes) / 2
	headEnd, tailStart := 0, len(text)
	for size := 0; ; {
		character, width := utf8.DecodeRuneInString(text[headEnd:])
		size += measureEncodedRune(character)
		if size > halfLimit {
			break
		}
		headEnd += width
	}
	for size := 0; ; {
		character, width := utf8.DecodeLastRuneInString(text[:tailStart])
		size += measureEncodedRune(character)
		if size > halfLimit {
			break
		}
		tailStart -= width
	}
	return fmt.Sprintf("%s\n[%d bytes omitted]\n%s", text[:headEnd], tailStart-headEnd, text[tailStart:])
}

// stepText is the formatted result of one batch step.
type stepText struct {
	text      string
	hasFailed bool
}

// joinSteps fits the steps within limit. It shortens the longest steps first, and then omits steps,
// preferring to keep the failed ones and then the latest.
func joinSteps(steps []stepText, limit int) string {
	const minStepBytes, omissionBytes = 400, 32
	sizes := make([]int, len(steps))
	for index, step := range steps {
		sizes[index] = measureEncoded(step.text)
	}
	stepLimit := limit
	getStepLimit := func(index int) int {
		if steps[index].hasFailed {
			return max(stepLimit, limit/3)
		}
		return stepLimit
	}
	measureStep := func(index int) int { return min(sizes[index], getStepLimit(index)) + omissionBytes }
	for ; stepLimit > minStepBytes; stepLimit = stepLimit * 9 / 10 {
		total := 0
		for index := range steps {
			total += measureStep(index)
		}
		if total <= limit-omissionBytes {
			break
		}
	}

	isKept, remaining := make([]bool, len(steps)), limit-omissionBytes
	keepIfFits := func(index int) {
		if size := measureStep(index); !isKept[index] && size <= remaining {
			isKept[index], remaining = true, remaining-size
		}
	}
	for index, step := range steps {
		if step.hasFailed {
			keepIfFits(index)
		}
	}
	for index := len(steps) - 1; index >= 0; index-- {
		keepIfFits(index)
	}

	var lines []string
	omittedCount := 0
	for index, step := range steps {
		if isKept[index] {
			lines = append(lines, truncateMiddle(step.text, getStepLimit(index)))
			continue
		}
		omittedCount++
		if index == len(steps)-1 || isKept[index+1] {
			lines, omittedCount = append(lines, fmt.Sprintf("[%d steps omitted]", omittedCount)), 0
		}
	}
	return strings.Join(lines, "\n")
}
