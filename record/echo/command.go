package echo

import (
	"slices"
	"strings"
	"unicode"

	"agent-tty/screen"
)

// IsCommandReaction reports whether a full-screen program has reacted to a character as no text field does,
// whether that hides its text or masks it. A clock or a spinner is no such reaction either.
func IsCommandReaction(before, after *screen.Frame) bool {
	from, to := before.Cursor, after.Cursor
	if from.Visible && to.Visible && (to.Row != from.Row || to.Col < from.Col || to.Col > from.Col+2) {
		return true
	}
	if len(before.Rows) != len(after.Rows) {
		return false
	}
	var oldRows, newRows []string // the text of the rows that changed
	for index, row := range after.Rows {
		if !slices.Equal(row.Cells, before.Rows[index].Cells) {
			oldRows, newRows = append(oldRows, getRowText(before.Rows[index])), append(newRows, getRowText(row))
		}
	}
	return hasMovedSelection(oldRows, newRows) || hasScrolled(oldRows, newRows)
}

func getRowText(row *screen.Row) string {
	var text strings.Builder
	for _, cell := range row.Cells {
		text.WriteString(cell.GetText())
	}
	return text.String()
}

// hasMovedSelection reports whether two rows kept their words, and only changed style or exchanged a pointer.
func hasMovedSelection(oldRows, newRows []string) bool {
	getWords := func(row string) []string {
		return strings.FieldsFunc(row, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	var oldChars, newChars []rune
	rowCount := 0
	for index, row := range newRows {
		if words := getWords(row); len(words) > 0 && slices.Equal(words, getWords(oldRows[index])) {
			oldChars, newChars = append(oldChars, []rune(oldRows[index])...), append(newChars, []rune(row)...)
			rowCount++
		}
	}
	slices.Sort(oldChars)
	slices.Sort(newChars)
	return rowCount == 2 && slices.Equal(oldChars, newChars)
}

// hasScrolled reports whether most of the rows moved by one.
func hasScrolled(oldRows, newRows []string) bool {
	const minRowCount = 3
	upCount, downCount := 0, 0
	for index := 1; index < len(newRows); index++ {
		if newRows[index-1] == oldRows[index] {
			upCount++
		}
		if newRows[index] == oldRows[index-1] {
			downCount++
		}
	}
	return max(upCount, downCount) >= max(minRowCount, len(newRows)/2)
}
