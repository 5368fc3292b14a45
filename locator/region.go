package locator

import (
	"strconv"
	"strings"

	"agent-tty/protocol"
	"agent-tty/screen"
)

// region is a rectangle of cells.
type region struct {
	row, col, height, width int
	option, source          string // for error messages
}

func parseRegion(option, source string) (*region, error) {
	r := &region{option: option, source: source}
	fields, targets := strings.Split(source, ","), []*int{&r.row, &r.col, &r.height, &r.width}
	isValid := len(fields) == len(targets)
	for index := 0; isValid && index < len(fields); index++ {
		value, err := strconv.ParseUint(strings.TrimSpace(fields[index]), 10, 30)
		*targets[index], isValid = int(value), err == nil
	}
	if !isValid || r.height == 0 || r.width == 0 {
		const format = "%s must be ROW,COL,HEIGHT,WIDTH with a positive size, got %q"
		return nil, protocol.NewError(protocol.CodeInvalidInput, format, option, source).
			WithHint("Rows and columns count from 0: 0,0,1,80 is the first row.")
	}
	return r, nil
}

// checkBounds accepts a nil region.
func (r *region) checkBounds(cols, rows int) error {
	if r == nil || r.row+r.height <= rows && r.col+r.width <= cols {
		return nil
	}
	const format = "%s %q extends outside the screen of %d rows and %d columns"
	return protocol.NewError(protocol.CodeInvalidInput, format, r.option, r.source, rows, cols).
		WithHint("A region is ROW,COL,HEIGHT,WIDTH, with rows and columns from 0.")
}

// clipRow returns the columns of a row whose characters start inside the region. A nil region covers every cell.
func (r *region) clipRow(row int, cells []screen.Cell) (start, end int) {
	if r == nil {
		return 0, len(cells)
	}
	if row < r.row || row >= r.row+r.height {
		return 0, 0
	}
	alignToCharacter := func(col int) int {
		if col < len(cells) && cells[col].Width == 0 {
			col++
		}
		return min(col, len(cells))
	}
	return alignToCharacter(r.col), alignToCharacter(r.col + r.width)
}
