// Package prompt defines what a prompt looks like on the screen. It goes by punctuation, never by words.
package prompt

import (
	"slices"
	"strings"
	"unicode"

	"agent-tty/screen"
)

const (
	// pointerMarks also start a composer's input line and a menu's selected item.
	pointerMarks = ">❯›»"
	commandMarks = pointerMarks + "$#%➜▌"
	blanks       = " \u00a0"
	// maxLength bounds the text that is read from the cursor's line.
	maxLength = 4 << 10
)

// GetTextBeforeCursor returns the cursor's line up to the cursor. It ends in one space if blank cells precede the cursor.
func GetTextBeforeCursor(terminal *screen.Terminal) string {
	line, offset := terminal.GetCursorLine()
	text := string(line.Text[:min(offset, len(line.Text), maxLength)])
	if offset > len(line.Text) && text != "" {
		text += " "
	}
	return text
}

func hasSuffixMark(text, marks string) bool { return strings.TrimRight(text, marks) != text }

// HasPointer reports whether text starts with a mark such as ">" or "❯".
func HasPointer(text string) bool { return strings.TrimLeft(text, pointerMarks) != text }

// TrimPointer removes the marks that HasPointer looks for.
func TrimPointer(text string) string { return strings.TrimLeft(text, pointerMarks) }

// IsCommandPrompt reports whether text ends as the prompt of a shell, REPL or debugger does.
func IsCommandPrompt(text string) bool {
	text = strings.Trim(text, blanks)
	isDebuggerPrompt := len(text) > 2 && text[0] == '(' && strings.IndexAny(text, " )") == len(text)-1
	return isDebuggerPrompt || hasSuffixMark(text, commandMarks)
}

// IsQuestion reports whether text ends in ":" or "?", or in a list of choices such as "[Y/n]".
func IsQuestion(text string) bool {
	text = strings.TrimRight(text, blanks)
	if start := strings.LastIndexAny(text, "(["); start >= 0 && hasSuffixMark(text, ")]") {
		choices := text[start+1 : len(text)-1]
		first, _, hasSlash := strings.Cut(choices, "/")
		if hasSlash && len(first) <= len("yes") && strings.IndexFunc(first, unicode.IsLetter) == 0 {
			return true
		}
		if question := strings.TrimRight(text[:start], blanks); len(question) < start { // a default value follows it
			text = question
		}
	}
	return hasSuffixMark(text, ":?：？")
}

// IsPrompt reports whether textBeforeCursor invites input of any kind.
func IsPrompt(textBeforeCursor string) bool {
	return IsQuestion(textBeforeCursor) || MayBeCommandPrompt(textBeforeCursor)
}

// MayBeCommandPrompt also accepts a themed prompt without a final mark, if a blank separates it from the cursor.
func MayBeCommandPrompt(textBeforeCursor string) bool {
	if IsCommandPrompt(textBeforeCursor) {
		return true
	}
	text := strings.TrimRight(textBeforeCursor, blanks)
	isProgressMessage := hasSuffixMark(text, ".…") // "Connecting... "
	return text != "" && text != textBeforeCursor && !isProgressMessage && !IsQuestion(text)
}

// CanPrecedeEcho reports whether a prefix is so unlike output that the text after it is an echo.
func CanPrecedeEcho(prefix string) bool {
	const maxSpaceCount = 2
	prefix = strings.Trim(prefix, blanks)
	if strings.Count(prefix, " ") > maxSpaceCount || hasSuffix(prefix, "->", "=>") {
		return false
	}
	return IsCommandPrompt(prefix) || hasSuffix(prefix, "...", "...:", "]:")
}

// IsContinuation reports whether a prefix can ask for the next line of a statement, as "    -> " and "| " do.
func IsContinuation(prefix string) bool {
	hasWord := strings.ContainsFunc(prefix, unicode.IsLetter)
	isMargin := !hasWord && strings.HasSuffix(prefix, " ") && strings.Trim(prefix, blanks) != ""
	return isMargin || hasSuffix(prefix, "-> ", "* ", `" `, "' ")
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// IsSame compares two prompts without their digits, because many REPLs number their inputs.
func IsSame(a, b string) bool {
	partsOfA, partsOfB := strings.FieldsFunc(a, unicode.IsDigit), strings.FieldsFunc(b, unicode.IsDigit)
	return a == b || len(partsOfA) > 0 && slices.Equal(partsOfA, partsOfB)
}
