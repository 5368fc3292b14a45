package screen

import (
	"slices"
	"strings"
	"testing"
)

func TestIterateScrollbackKeepsStylesAndWraps(t *testing.T) {
	terminal := New(4, 2, 100)
	_, _ = terminal.Write([]byte("\x1b[1mab\x1b[m\r\n\r\nabc日本\r\n0123456789\x1b[?1049halternate"))
	rows := slices.Collect(terminal.IterateScrollback())
	var actual []string
	for _, row := range rows {
		var text strings.Builder
		for _, cell := range row.Cells {
			text.WriteString(cell.GetText())
		}
		if row.Wrapped {
			text.WriteByte('+')
		}
		actual = append(actual, text.String())
	}
	if expected := []string{"ab  ", "    ", "abc +", "日本", "0123+", "4567+", "89  "}; !slices.Equal(actual, expected) {
		t.Errorf("rows are %q, expected %q", actual, expected)
	}
	if attributes := rows[0].Cells[1].Style.Attrs; attributes != Bold {
		t.Errorf("attributes of row 0, column 1 are %v, expected bold", attributes)
	}
}
