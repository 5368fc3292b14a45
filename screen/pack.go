package screen

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A packedLine is the history's form of a line: UTF-8 text, and runs that each have a cell count and a pen. Cells
// after the last run have the default pen.
type packedLine struct {
	text, runs []byte
}

func (p packedLine) getSize() int { return len(p.text) + len(p.runs) }

// appendCell appends the text of one cell.
func (tb *tables) appendCell(dst []byte, c cell) []byte {
	switch r := c.getContent(); {
	case r >= firstCluster:
		return append(dst, tb.getClusterText(r)...)
	case r > ' ':
		return utf8.AppendRune(dst, r)
	case c.getKind() == wideTrailing:
		return dst
	}
	return append(dst, ' ')
}

// appendCells appends the text of cells.
func (tb *tables) appendCells(dst []byte, cells []cell) []byte {
	dst, _ = tb.scanCells(dst, cells)
	return dst
}

// scanCells is appendCells that also returns all the cells ORed together.
func (tb *tables) scanCells(dst []byte, cells []cell) (text []byte, all cell) {
	for len(cells) > 0 {
		dst = slices.Grow(dst, 3*len(cells)+1)
		consumed, size, combined := encodeCells(dst[len(dst):cap(dst)], cells)
		all |= combined
		dst, cells = dst[:len(dst)+size], cells[consumed:]
		switch {
		case len(cells) == 0:
		case cells[0].getContent() == '\t':
			dst, cells = appendTab(dst, cells)
		default:
			dst, cells = tb.appendCell(dst, cells[0]), cells[1:]
		}
	}
	return dst, all
}

// encodeCells is the fast path: it encodes the leading cells that hold one BMP code point. It returns the cell
// count, the byte count, and the bitwise OR of those cells and the next.
func encodeCells(buf []byte, cells []cell) (i, n int, all cell) {
	for len(cells) >= 8 && i < len(cells) {
		at := min(i, len(cells)-8) // the last eight may overlap those before
		c := (*[8]cell)(cells[at : at+8])
		all |= c[0] | c[1] | c[2] | c[3] | c[4] | c[5] | c[6] | c[7]
		if all&(kindMask|contentMask&^0x7f) != 0 {
			break
		}
		w := uint64(byte(c[0])) | uint64(byte(c[1]))<<8 | uint64(byte(c[2]))<<16 | uint64(byte(c[3]))<<24 |
			uint64(byte(c[4]))<<32 | uint64(byte(c[5]))<<40 | uint64(byte(c[6]))<<48 | uint64(byte(c[7]))<<56
		if findUnprintableByte(w) != 0 {
			w |= ^(w + 0x7f*lowBits) & highBits >> 2 // blanks become spaces
			if findUnprintableByte(w) != 0 {
				break
			}
		}
		binary.LittleEndian.PutUint64(buf[at:at+8], w)
		i = at + 8
	}
	for n = i; i < len(cells); i++ {
		all |= cells[i]
		// Wide and narrow cells have separate cases, so that the next index does not depend on a load.
		switch v := uint32(cells[i] & (kindMask | contentMask)); {
		case v-uint32(wideLeading)-0x800 < 0x10000-0x800:
			binary.LittleEndian.PutUint32(buf[n:n+4], encodeThreeByteRune(v))
			i, n = i+1, n+3
		case v-' ' < del-' ', v == 0:
			buf[n] = byte(max(v, ' '))
			n++
		case v-0x800 < 0x10000-0x800:
			binary.LittleEndian.PutUint32(buf[n:n+4], encodeThreeByteRune(v))
			n += 3
		case v-0x80 < 0x800-0x80:
			buf[n], buf[n+1] = byte(0xc0|v>>6), byte(0x80|v&0x3f)
			n += 2
		default:
			return i, n, all
		}
	}
	return min(i, len(cells)), n, all
}

// encodeThreeByteRune returns the UTF-8 of a code point from U+0800 to U+FFFF, first byte lowest.
func encodeThreeByteRune(r uint32) uint32 { return 0x8080e0 | r>>12&0xf | r<<2&0x3f00 | r&0x3f<<16 }

// packRow adds a row to the line at the end of p.
func (t *Terminal) packRow(p *packedLine, r *row) {
	cells := r.getLineCells()
	var all cell
	p.text, all = t.scanCells(p.text, cells)
	if len(cells) == 0 || !r.isWrapped && all&penMask == 0 {
		return
	}
	if len(r.cells) == 1 {
		cells = t.appendAtNaturalWidth(nil, cells[0])
	}
	// Run boundaries are computed in a separate branch-free pass, to avoid mispredictions.
	t.runEnds = slices.Grow(t.runEnds[:0], len(cells))
	ends, count, previous := t.runEnds[:len(cells)], 0, cells[0]
	for x, c := range cells {
		ends[count] = uint16(x)
		count += int(((c^previous)&penMask + penMask) >> stampShift)
		previous = c
	}
	ends[count] = uint16(len(cells))
	runs, start := p.runs, uint16(0)
	for _, end := range ends[:count+1] {
		runs = binary.AppendUvarint(runs, uint64(end-start))
		if id := cells[start].getPenIndex(); id == 0 {
			runs = append(runs, 0)
		} else {
			runs = t.appendPen(runs, t.pens.getPen(id))
		}
		start = end
	}
	p.runs = runs
}

// unpackLine converts a history line to cells.
func (t *Terminal) unpackLine(line packedLine, seq int64) []cell {
	cells := make([]cell, 0, len(line.text))
	runs := decoder{data: line.runs}
	template, runEnd := t.encodeStamp(seq), 0
	for offset := 0; offset < len(line.text); {
		for !runs.hasFailed && runEnd <= len(cells) {
			runEnd += runs.readInt(MaxSize)
			template = template&stampMask | t.pens.internPen(t.readPen(&runs))
		}
		size, width := measureFirstCell(line.text[offset:], t.hasMode(modeClusters))
		text := line.text[offset : offset+size]
		content, n := utf8.DecodeRune(text)
		if !isPrintable(text) { // only in a forged checkpoint
			content = utf8.RuneError
		} else if n < size {
			content = t.internCluster(text)
		}
		cells = appendCharacter(cells, template|cell(content), width)
		offset += size
	}
	return cells
}

// appendAtNaturalWidth appends the cell of a one-column row, restoring the second cell of a wide character.
func (t *Terminal) appendAtNaturalWidth(cells []cell, c cell) []cell {
	_, width := measureFirstCell(t.appendCell(nil, c), t.hasMode(modeClusters))
	return appendCharacter(cells, c, width)
}

func appendCharacter(cells []cell, c cell, width int) []cell {
	if width == 2 {
		return append(cells, c|wideLeading, c&^contentMask|wideTrailing)
	}
	return append(cells, c)
}
