package attach

import (
	"fmt"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"agent-tty/screen"
)

// enterSequence selects the alternate screen and disables autowrap, so that a character width mismatch cannot scroll it.
const enterSequence = "\x1b[?1049h\x1b[m\x1b[?7l"

// renderer computes the output that updates the user's terminal from one frame to the next.
type renderer struct {
	isReadOnly bool // the program's input modes are not forwarded
	view       Viewport

	previousRows   [][]screen.Cell // by terminal row; nil after a resize
	screenSize     screenSize
	cursor         screen.Cursor // in terminal coordinates
	isCursorHidden bool
	modes          screen.Modes
	out            []byte
}

// screenSize is the session's size, which the status line shows.
type screenSize struct{ cols, rows int }

func (r *renderer) resize(cols, rows int) {
	r.view.Cols, r.view.Rows, r.previousRows = cols, rows, nil
}

func (r *renderer) write(s string) { r.out = append(r.out, s...) }

func (r *renderer) moveTo(x, y int) {
	r.out = strconv.AppendInt(append(r.out, "\x1b["...), int64(y+1), 10)
	r.out = append(strconv.AppendInt(append(r.out, ';'), int64(x+1), 10), 'H')
}

// render returns the bytes to write, which are valid until the next call.
func (r *renderer) render(f *screen.Frame, modes screen.Modes, name string) []byte {
	r.out = append(r.out[:0], screen.BeginUpdate...)
	if !r.isReadOnly {
		r.setModes(modes)
	}
	if size := (screenSize{f.Cols, len(f.Rows)}); r.previousRows == nil || size != r.screenSize {
		r.previousRows, r.screenSize = make([][]screen.Cell, r.view.Rows), size
		r.write("\x1b[2J")
		r.writeStatusLine(name)
	}
	r.view.FollowCursor(f)
	for y := range min(r.view.Rows, len(f.Rows)) {
		r.renderRow(y, r.view.GetRowCells(f, y))
	}
	r.renderCursor(f.Cursor, len(r.out) > len(screen.BeginUpdate))
	if len(r.out) <= maxSmallUpdateBytes {
		return r.out[len(screen.BeginUpdate):]
	}
	r.write(screen.EndUpdate)
	return r.out
}

func (r *renderer) writeStatusLine(name string) {
	if r.screenSize.rows >= r.view.Rows {
		return
	}
	if r.isReadOnly {
		name += " (read-only)"
	}
	r.moveTo(0, r.view.Rows-1)
	text := fmt.Sprintf("Ctrl+] detaches · %s · %dx%d", name, r.screenSize.cols, r.screenSize.rows)
	r.write("\x1b[2m" + ansi.Truncate(text, r.view.Cols, "") + "\x1b[m")
}

// renderRow draws from the first cell that differs.
func (r *renderer) renderRow(y int, cells []screen.Cell) {
	old, x := r.previousRows[y], 0
	if old != nil && &old[0] == &cells[0] {
		return
	}
	r.previousRows[y] = cells
	for x < len(old) && old[x] == cells[x] {
		x++
	}
	if x == len(cells) {
		return
	} else if x > 0 && cells[x].Width == 0 {
		x--
	}
	r.moveTo(x, y)
	// Erase first: after a full row, EL would erase the last cell.
	r.write("\x1b[K")
	r.out = (&screen.Row{Cells: cells[x:]}).AppendANSI(r.out, len(cells))
}

func (r *renderer) renderCursor(c screen.Cursor, moved bool) {
	c.Row, c.Col = c.Row-r.view.Top, c.Col-r.view.Left
	if c.Visible && (moved || c != r.cursor) {
		r.moveTo(c.Col, c.Row)
	}
	if c.Shape != r.cursor.Shape {
		// BlockCursor maps to the terminal's default shape.
		sequences := [...]string{screen.BlockCursor: "\x1b[0 q", screen.UnderlineCursor: "\x1b[4 q", screen.BarCursor: "\x1b[6 q"}
		r.write(sequences[c.Shape])
	}
	r.writeModeChange(!r.isCursorHidden, c.Visible, "\x1b[?25h", "\x1b[?25l")
	r.cursor, r.isCursorHidden = c, !c.Visible
}

func (r *renderer) writeModeChange(wasSet, isSet bool, on, off string) {
	if isSet && !wasSet {
		r.write(on)
	} else if wasSet && !isSet {
		r.write(off)
	}
}

// setModes makes the terminal encode input as the program expects. Only the
// mouse differs: it always uses SGR encoding, because its coordinates are translated.
func (r *renderer) setModes(m screen.Modes) {
	old := r.modes
	r.modes = m
	r.writeModeChange(old.AppCursor, m.AppCursor, "\x1b[?1h", "\x1b[?1l")
	r.writeModeChange(old.AppKeypad, m.AppKeypad, "\x1b=", "\x1b>")
	r.writeModeChange(old.Backarrow, m.Backarrow, "\x1b[?67h", "\x1b[?67l")
	r.writeModeChange(old.Newline, m.Newline, "\x1b[20h", "\x1b[20l")
	r.writeModeChange(old.FocusEvents, m.FocusEvents, "\x1b[?1004h", "\x1b[?1004l")
	r.writeModeChange(old.BracketedPaste, m.BracketedPaste, "\x1b[?2004h", "\x1b[?2004l")
	if old.Mouse != m.Mouse {
		r.write([...]string{"\x1b[?1006h", "\x1b[?1000l", "\x1b[?1000l", "\x1b[?1002l", "\x1b[?1003l"}[old.Mouse])
		r.write([...]string{"\x1b[?1006l", "\x1b[?1000h", "\x1b[?1000h", "\x1b[?1002h", "\x1b[?1003h"}[m.Mouse])
	}
	if old.KittyFlags != m.KittyFlags {
		r.writeModeChange(old.KittyFlags != 0, false, "", "\x1b[<u")
		r.writeModeChange(false, m.KittyFlags != 0, fmt.Sprintf("\x1b[>%du", m.KittyFlags), "")
	}
	if old.ModifyOtherKeys != m.ModifyOtherKeys {
		r.out = fmt.Appendf(r.out, "\x1b[>4;%dm", m.ModifyOtherKeys)
	}
}

// renderExit undoes enterSequence and every mode set after it.
func (r *renderer) renderExit() []byte {
	r.out = r.out[:0]
	r.setModes(screen.Modes{})
	r.renderCursor(screen.Cursor{Row: r.view.Top, Col: r.view.Left, Visible: true}, false)
	r.write("\x1b[m\x1b[?7h\x1b[?1049l")
	return r.out
}
