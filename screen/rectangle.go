package screen

import (
	"cmp"
	"image"
	"unicode/utf8"
)

// parseRectangle reads top, left, bottom and right from the CSI parameters at firstIndex.
// They are relative to the origin, and clamped to the area that the cursor can address.
func (t *Terminal) parseRectangle(firstIndex int) image.Rectangle {
	area := t.getAddressableArea()
	parseCoordinate := func(index, defaultValue, lo, hi int) int {
		return min(lo+cmp.Or(t.csi.getParam(firstIndex+index), defaultValue), hi)
	}
	top, bottom := parseCoordinate(0, 1, area.Min.Y, area.Max.Y), parseCoordinate(2, maxParam, area.Min.Y, area.Max.Y)
	left, right := parseCoordinate(1, 1, area.Min.X, area.Max.X), parseCoordinate(3, maxParam, area.Min.X, area.Max.X)
	return image.Rectangle{Min: image.Pt(left-1, top-1), Max: image.Pt(right, bottom)}.Intersect(area)
}

func (t *Terminal) getAddressableArea() image.Rectangle {
	if t.isOriginMode {
		return image.Rect(t.left, t.top, t.right+1, t.bottom+1)
	}
	return image.Rect(0, 0, t.cols, t.rows)
}

// fillRectangle implements DECFRA.
func (t *Terminal) fillRectangle() {
	character := translateCharset(t.charsets[t.activeCharset], rune(cmp.Or(t.csi.getParam(0), ' ')))
	if !utf8.ValidRune(character) || GetRuneWidth(character) != 1 {
		return
	}
	area := t.parseRectangle(1)
	for _, r := range t.grid.rows[area.Min.Y:area.Max.Y] {
		t.eraseCells(r, area.Min.X, area.Max.X)
		r.fillRange(area.Min.X, area.Max.X, t.cellTemplate|cell(character))
		r.seq = t.seq
	}
}

// eraseRectangle implements DECERA, and DECSERA if isSelective.
func (t *Terminal) eraseRectangle(isSelective bool) {
	area := t.parseRectangle(0)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		t.eraseSpan(y, area.Min.X, area.Max.X, isSelective)
	}
}

// copyRectangle implements DECCRA. There is one page, so the page parameters are ignored.
func (t *Terminal) copyRectangle() {
	source, area := t.parseRectangle(0), t.getAddressableArea()
	corner := image.Pt(
		min(area.Min.X+t.csi.getCount(6), area.Max.X)-1,
		min(area.Min.Y+t.csi.getCount(5), area.Max.Y)-1)
	target := image.Rectangle{Min: corner, Max: corner.Add(source.Size())}.Intersect(area)
	blank := t.getBlankCell()
	var cells []cell
	for index := range target.Dy() {
		if target.Min.Y > source.Min.Y { // overlapping rows are read before they are overwritten
			index = target.Dy() - 1 - index
		}
		from, to := t.grid.rows[source.Min.Y+index], t.grid.rows[target.Min.Y+index]
		cells = append(cells[:0], from.cells[source.Min.X:][:target.Dx()]...)
		if cells[0].getKind() == wideTrailing {
			cells[0] = blank
		}
		if last := len(cells) - 1; cells[last].getKind() == wideLeading || cells[last].getKind() == wrapPadding {
			cells[last] = blank
		}
		t.eraseCells(to, target.Min.X, target.Max.X)
		copy(to.cells[target.Min.X:], cells)
		to.usedCount, to.seq = max(to.usedCount, target.Max.X), max(to.seq, from.seq)
	}
}

// applyColumnIndex implements DECBI (direction -1) and DECFI (direction 1).
func (t *Terminal) applyColumnIndex(direction int) {
	switch {
	case direction < 0 && t.x == t.left, direction > 0 && t.x == t.right:
		t.shiftColumns(t.left, -direction)
	case direction < 0:
		t.moveCursorBack(1)
	default:
		t.moveCursor(min(t.x+1, t.getRightEdge()), t.y)
	}
}
