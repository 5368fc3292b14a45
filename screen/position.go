package screen

// TextPosition is a byte offset in a line of the main screen, or in a row of the alternate screen.
type TextPosition struct {
	Line   int64 `json:"line"` // 0 on the alternate screen
	Row    int   `json:"row"`
	Offset int   `json:"offset"`
	IsSet  bool  `json:"isSet"`
}

// GetCursorPosition returns the cursor's position in the text.
func (t *Terminal) GetCursorPosition() TextPosition {
	line, offset := t.GetCursorLine()
	return TextPosition{line.Number, line.Row, offset, true}
}
