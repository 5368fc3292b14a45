package attach

import (
	"cmp"
	"slices"

	"agent-tty/screen"
)

// Viewport is the visible rectangle of a screen.
type Viewport struct{ Cols, Rows, Left, Top int }

// FollowCursor scrolls the viewport by the minimum that makes the cursor visible.
func (v *Viewport) FollowCursor(f *screen.Frame) {
	// A hidden cursor's position is arbitrary on the alternate screen, but marks the latest line on the main screen.
	if row := f.Cursor.Row; f.Cursor.Visible || !f.Alt {
		v.Top = max(min(v.Top, row), row-v.Rows+1)
	}
	if col := f.Cursor.Col; !f.Cursor.Visible || col < v.Cols {
		v.Left = 0
	} else if col < v.Left || col >= v.Left+v.Cols {
		v.Left = col - v.Cols/2
	}
	v.Top, v.Left = max(0, min(v.Top, len(f.Rows)-v.Rows)), max(0, min(v.Left, f.Cols-v.Cols))
}

// GetRowCells returns the cells of viewport row y, which the caller must not modify. Palette
// colours that the program redefined become direct colours, so the terminal's palette is unchanged.
func (v *Viewport) GetRowCells(f *screen.Frame, y int) []screen.Cell {
	if v.Top+y >= len(f.Rows) {
		return nil
	}
	cells := f.Rows[v.Top+y].Cells[v.Left:min(f.Cols, v.Left+v.Cols)]
	last := len(cells) - 1
	if cells[0].Width > 0 && cells[last].Width < 2 && f.Colors == nil && !f.Reverse {
		return cells
	}
	cells = slices.Clone(cells)
	if cells[0].Width == 0 {
		cells[0] = screen.Cell{Width: 1, Style: cells[0].Style}
	}
	if cells[last].Width == 2 {
		cells[last] = screen.Cell{Width: 1, Style: cells[last].Style}
	}
	for x := range cells {
		style := &cells[x].Style
		if p := f.Colors; p != nil {
			style.Fg, style.Bg = resolveColor(style.Fg, p, p.Foreground), resolveColor(style.Bg, p, p.Background)
		}
		if f.Reverse {
			style.Attrs ^= screen.Inverse
		}
	}
	return cells
}

func resolveColor(c screen.Color, p *screen.Palette, defaultColor screen.Color) screen.Color {
	if n, ok := c.GetIndex(); ok {
		return cmp.Or(p.Indexed[n], c)
	}
	return cmp.Or(c, defaultColor)
}
