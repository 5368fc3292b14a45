package testfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/screen"
)

const (
	// sampleGap is the pause in output after which the screen counts as one complete frame.
	sampleGap = 40 * time.Millisecond
	// animatedChangeCount is the number of changes without input from which a row counts as animated.
	animatedChangeCount = 3
	minPhraseLetters    = 2
	maxPhraseWords      = 8
)

// assertionChooser selects a condition that distinguishes a screen from the previous one, and should hold on any run.
// It avoids clocks, counters, paths, prompts and masked text.
type assertionChooser struct {
	unstableWords map[string]bool

	lastOutputTime time.Time
	sampledRows    []string
	changeCounts   map[int]int // by row, in the current interval
	animatedRows   map[int]bool
}

func newAssertionChooser(manifest *protocol.Manifest) *assertionChooser {
	unstableWords := map[string]bool{filepath.Base(manifest.Cwd): true}
	// The weekday, month and zone of the recording appear in dates.
	for _, date := range []time.Time{manifest.CreatedAt.UTC(), manifest.CreatedAt.Local()} {
		for word := range strings.FieldsSeq(date.Format("Mon Monday Jan January MST PM pm")) {
			unstableWords[word], unstableWords[word+","] = true, true
		}
	}
	return &assertionChooser{unstableWords: unstableWords, changeCounts: map[int]int{}, animatedRows: map[int]bool{}}
}

func getRowTexts(frame *screen.Frame) []string {
	rows := make([]string, len(frame.Rows))
	for index, row := range frame.Rows {
		rows[index] = locator.GetRowText(row)
	}
	return rows
}

// sampleScreen is called before output that arrives at outputTime is applied.
func (c *assertionChooser) sampleScreen(terminal *screen.Terminal, outputTime time.Time) {
	isNewFrame := outputTime.Sub(c.lastOutputTime) >= sampleGap
	c.lastOutputTime = outputTime
	if !isNewFrame {
		return
	}
	rows := getRowTexts(terminal.GetFrame())
	for index := range min(len(rows), len(c.sampledRows)) {
		if rows[index] != c.sampledRows[index] {
			c.changeCounts[index]++
			c.animatedRows[index] = c.animatedRows[index] || c.changeCounts[index] >= animatedChangeCount
		}
	}
	c.sampledRows = rows
}

func (c *assertionChooser) resetInterval() { clear(c.changeCounts) }

// notePrompt excludes the words of a prompt, which the test's HOME has no rc file to reproduce.
func (c *assertionChooser) notePrompt(terminal *screen.Terminal, mayBeShellPrompt bool) {
	if !mayBeShellPrompt || terminal.GetModes().AltScreen {
		return
	}
	line, offset := terminal.GetCursorLine()
	for word := range strings.FieldsSeq(string(line.Text[:min(offset, len(line.Text))])) {
		c.unstableWords[word] = true
	}
}

// isStableWord is false for a decoration, and for a word that may differ between runs.
func (c *assertionChooser) isStableWord(word string, allowDigits bool) bool {
	hasDigit := strings.ContainsFunc(word, unicode.IsDigit)
	switch {
	case c.unstableWords[word] || strings.ContainsAny(word, `/\@~`) || strings.Contains(word, "**"):
		return false
	case hasDigit: // a short whole number only, unlike a time, a duration or a PID
		digits := strings.Trim(word, "()[]#:,%")
		return allowDigits && len(digits) <= 3 && strings.Trim(digits, "0123456789") == ""
	}
	return strings.ContainsFunc(word, unicode.IsLetter)
}

// splitPhrases returns the runs of stable words that single spaces separate.
func (c *assertionChooser) splitPhrases(rowText string, allowDigits bool) (phrases []string) {
	rowText = strings.Map(func(r rune) rune {
		if r >= '─' && r <= '▟' { // box drawing and block elements
			return '\n'
		}
		return r
	}, rowText)
	var words []string
	for word := range strings.SplitSeq(strings.ReplaceAll(rowText, "\n", "  ")+" ", " ") {
		isStable := c.isStableWord(word, allowDigits)
		if isStable {
			words = append(words, word)
		}
		if len(words) > 0 && (!isStable || len(words) == maxPhraseWords) {
			if phrase := strings.Join(words, " "); allowDigits || utf8.RuneCountInString(phrase) >= minPhraseLetters {
				phrases = append(phrases, phrase)
			}
			words = nil
		}
	}
	return phrases
}

// findUniquePhrase returns the best phrase of frame that the other frame does not contain, or "".
// A phrase on the cursor's row is preferred, then the longest.
func (c *assertionChooser) findUniquePhrase(frame, other *screen.Frame, submittedText string, allowDigits bool) (best string) {
	// Joined without separators, the rows also contain a phrase that wraps.
	otherRows := getRowTexts(other)
	otherText := strings.Join(otherRows, "")
	bestScore := 0
	for row, rowText := range getRowTexts(frame) {
		if slices.Contains(otherRows, rowText) { // searching for each phrase of every row would be quadratic
			continue
		}
		if allowDigits && c.animatedRows[row] || c.changeCounts[row] >= animatedChangeCount && frame.Alt {
			continue
		}
		for _, phrase := range c.splitPhrases(rowText, allowDigits) {
			score := len(phrase)
			if row == frame.Cursor.Row && frame.Cursor.Visible {
				score += frame.Cols
			}
			if score > bestScore && !strings.Contains(otherText, phrase) && !mayBeEcho(frame, row, phrase, submittedText) {
				best, bestScore = phrase, score
			}
		}
	}
	return best
}

// mayBeEcho reports whether the phrase may belong to the echo of a submitted line, which never satisfies an assertion.
// A row that consists of a part of that line, and does not continue another row, is output.
func mayBeEcho(frame *screen.Frame, row int, phrase, submittedText string) bool {
	submittedText = strings.TrimSpace(submittedText)
	if submittedText == "" || !strings.Contains(submittedText, phrase) && !strings.Contains(phrase, submittedText) {
		return false
	}
	isContinuation := row > 0 && frame.Rows[row-1].Wrapped
	return isContinuation || phrase == submittedText || strings.Contains(submittedText, "\n") ||
		locator.GetRowText(frame.Rows[row]) != phrase
}

// findNewHighlight returns a phrase that is highlighted in after and not in before, or "".
func (c *assertionChooser) findNewHighlight(before, after *screen.Frame) string {
	previous := locator.ExtractHighlights(before)
	for _, span := range locator.ExtractHighlights(after) {
		for _, phrase := range c.splitPhrases(span.Text, !c.animatedRows[span.Row]) {
			if !slices.ContainsFunc(previous, func(old protocol.Span) bool { return strings.Contains(old.Text, phrase) }) {
				return phrase
			}
		}
	}
	return ""
}

// chooseAssertion returns the options of an expect step, or nil if nothing stable has changed.
func (c *assertionChooser) chooseAssertion(before, after *screen.Frame, submittedText string) []option {
	if before.Cursor == after.Cursor && slices.Equal(before.Rows, after.Rows) {
		return nil
	}
	if phrase := c.findUniquePhrase(after, before, submittedText, false); phrase != "" {
		return []option{{"text", formatString(phrase)}}
	}
	if phrase := c.findNewHighlight(before, after); phrase != "" {
		return []option{{"text", formatString(phrase)}, {"style", "highlighted"}}
	}
	// On the main screen, what scrolls off and where the cursor is depend on the prompt and on earlier output.
	if after.Alt {
		if phrase := c.findUniquePhrase(before, after, "", false); phrase != "" {
			return []option{{"text", formatString(phrase)}, {"gone", "true"}}
		}
		if cursor := after.Cursor; cursor.Visible && (cursor.Row != before.Cursor.Row || cursor.Col != before.Cursor.Col) {
			return []option{{"cursorRow", fmt.Sprint(cursor.Row)}, {"cursorCol", fmt.Sprint(cursor.Col)}}
		}
	}
	if phrase := c.findUniquePhrase(after, before, submittedText, true); phrase != "" {
		return []option{{"text", formatString(phrase)}}
	}
	return nil
}
