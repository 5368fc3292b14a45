package screen

import (
	"encoding/binary"
	"math/bits"
)

// A pen is the SGR, OSC 8 and DECSCA state that applies to printed cells.
type pen struct {
	style          packedStyle
	underlineColor Color
	link           uint32 // an index into the link table
}

// A packedStyle packs the common part of a pen so that usual values are small numbers.
// From the low bits up: Attrs (8), Underline (3), protected (1), Fg (26), Bg (26).
type packedStyle uint64

const (
	underlineShift             = 8
	underlineMask  packedStyle = 7 << underlineShift
	protectedBit   packedStyle = 1 << 11
	fgShift                    = 12
	bgShift                    = 38
	colorMask                  = 1<<26 - 1
	bgMask         packedStyle = colorMask << bgShift
)

func (l packedStyle) getColor(shift uint) Color {
	v := Color(l >> shift & colorMask)
	return v>>2 | v&3<<24
}

func (l packedStyle) replaceColor(shift uint, c Color) packedStyle {
	return l&^(colorMask<<shift) | packedStyle(c&0xffffff<<2|c>>24)<<shift
}

func (p pen) getStyle() Style {
	return Style{
		Fg:             p.style.getColor(fgShift),
		Bg:             p.style.getColor(bgShift),
		UnderlineColor: p.underlineColor,
		Attrs:          Attrs(p.style & 0xff),
		Underline:      Underline(p.style & underlineMask >> underlineShift),
	}
}

const (
	hashFactor     = 0x9e3779b97f4a7c15
	maxPens        = 1 << 21
	maxClusters    = int(contentMask) + 1 - firstCluster
	maxStringBytes = 4 << 20 // of links, and of clusters, on the screens at once
)

// A penTable interns pens; index 0 is the default pen. It replaces a map, which is several times slower, because
// every SGR sequence needs a lookup.
type penTable struct {
	pens  []pen
	slots []uint32 // open addressing; 0 is empty
}

func (pt *penTable) getPen(id uint32) pen {
	if id == 0 {
		return pen{}
	}
	return pt.pens[id-1]
}

func (pt *penTable) findSlot(p pen) *uint32 {
	hash := (uint64(p.style) ^ uint64(p.underlineColor)<<20 ^ uint64(p.link)<<7) * hashFactor
	hash = (hash ^ hash>>32) * hashFactor
	for i := int(hash >> 40); ; i++ {
		slot := &pt.slots[i&(len(pt.slots)-1)]
		if *slot == 0 || pt.pens[*slot-1] == p {
			return slot
		}
	}
}

// internPen returns the pen's index, shifted to its bit position in a cell.
func (pt *penTable) internPen(p pen) cell {
	if p == (pen{}) {
		return 0
	}
	if 4*len(pt.pens) >= len(pt.slots) {
		pt.slots = make([]uint32, max(64, 2*len(pt.slots)))
		for i, known := range pt.pens {
			*pt.findSlot(known) = uint32(i + 1)
		}
	}
	slot := pt.findSlot(p)
	if *slot == 0 && len(pt.pens) < maxPens-1 {
		pt.pens = append(pt.pens, p)
		*slot = uint32(len(pt.pens))
	}
	return cell(*slot) << penShift
}

// A stringTable interns strings; index 0 is the empty string.
type stringTable struct {
	strings []string
	ids     map[string]uint32
	size    int // approximate memory use in bytes
}

func (st *stringTable) getString(id uint32) string {
	if id == 0 {
		return ""
	}
	return st.strings[id-1]
}

func (st *stringTable) internBytes(text []byte) uint32 {
	if id, ok := st.ids[string(text)]; ok {
		return id
	}
	return st.internString(string(text))
}

func (st *stringTable) internString(s string) uint32 {
	id, ok := st.ids[s]
	if ok || s == "" {
		return id
	}
	if st.ids == nil {
		st.ids = make(map[string]uint32)
	}
	st.strings = append(st.strings, s)
	st.ids[s] = uint32(len(st.strings))
	st.size += len(s) + 32
	return uint32(len(st.strings))
}

// tables stores the values that cells refer to by index.
type tables struct {
	pens            penTable
	links, clusters stringTable
	renditions      *renditionCache
	compactedBytes  int   // the size after the last compaction
	freePens        []pen // the slice from before the last compaction, for reuse
}

func (tb *tables) getTableBytes() int { return 32*len(tb.pens.pens) + tb.links.size + tb.clusters.size }

// internCluster returns the cell content for text, a base character with combining marks.
func (tb *tables) internCluster(text []byte) rune {
	if len(tb.clusters.strings) >= maxClusters-1 {
		return decodeFirstRune(string(text))
	}
	return firstCluster + rune(tb.clusters.internBytes(text))
}

func (tb *tables) getClusterText(content rune) string {
	return tb.clusters.getString(uint32(content - firstCluster))
}

// compactTablesIfLarge drops unused table entries once the tables have grown enough to amortize the scan. Indexes
// change, so the caller must not retain a cell or pen across the call.
func (t *Terminal) compactTablesIfLarge() {
	if t.getTableBytes() > 2*t.compactedBytes+8*t.cols*t.rows+32<<10 {
		t.compactTables()
	}
}

func (t *Terminal) compactTables() {
	old := t.tables
	clear(old.pens.slots)
	t.tables = tables{pens: penTable{old.freePens[:0], old.pens.slots}, freePens: old.pens.pens}
	t.renditions = old.renditions
	if t.renditions != nil {
		clear(t.renditions[:])
	}
	reinternLink := func(p pen) pen {
		if p.link != 0 {
			link := old.links.getString(p.link)
			p.link = 0
			if t.links.size < maxStringBytes {
				p.link = t.links.internString(link)
			}
		}
		return p
	}
	for _, c := range [...]*cursor{&t.cursor, &t.main.savedCursor, &t.alt.savedCursor} {
		c.pen = reinternLink(c.pen)
	}
	var from, to cell
	t.transformCells(func(c cell) cell {
		if c&penMask != from {
			from, to = c&penMask, t.pens.internPen(reinternLink(old.pens.getPen(c.getPenIndex())))
		}
		if c.getContent() >= firstCluster {
			text := old.getClusterText(c.getContent())
			c = c.replaceContent(decodeFirstRune(text))
			if t.clusters.size < maxStringBytes {
				c = c.replaceContent(firstCluster + rune(t.clusters.internString(text)))
			}
		}
		return c&^penMask | to
	})
	t.compactedBytes = t.getTableBytes()
	t.updateCellTemplate()
}

func (t *Terminal) transformCells(transform func(cell) cell) {
	for r := range t.iterateAllRows() {
		for x, c := range r.cells[:r.usedCount] {
			r.cells[x] = transform(c)
		}
		r.isDirty = true
	}
}

func (t *Terminal) updateCellTemplate() {
	t.cellTemplate = t.cellTemplate&stampMask | t.pens.internPen(t.pen)
}

// getBlankCell returns an erased cell, which has only the pen's background colour.
func (t *Terminal) getBlankCell() cell {
	if t.pen.style&bgMask == 0 {
		return 0
	}
	return t.pens.internPen(pen{style: t.pen.style & bgMask})
}

// extendedPenFlag, in the first byte of a serialized pen, means that an underline colour and a link follow the
// style.
const extendedPenFlag = 0x10

// appendPen serializes a pen without references to the tables.
func (tb *tables) appendPen(dst []byte, p pen) []byte {
	start, n := len(dst), (bits.Len64(uint64(p.style))+7)/8
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(n)), uint64(p.style))[:start+1+n]
	if p.underlineColor != 0 || p.link != 0 {
		dst[start] |= extendedPenFlag
		link := tb.links.getString(p.link)
		dst = binary.AppendUvarint(dst, uint64(p.underlineColor))
		dst = append(binary.AppendUvarint(dst, uint64(len(link))), link...)
	}
	return dst
}

func (tb *tables) readPen(d *decoder) pen {
	var p pen
	head := d.readInt(extendedPenFlag | 8)
	for i, b := range d.readBytes(head &^ extendedPenFlag) {
		p.style |= packedStyle(b) << (8 * i)
	}
	if head&extendedPenFlag != 0 {
		p.underlineColor = Color(d.readInt(colorMask))
		link := d.readBytes(d.readInt(maxLinkBytes))
		d.requireCondition(isPrintable(link))
		p.link = tb.links.internBytes(link)
	}
	s := p.getStyle()
	d.requireCondition(s.Underline <= DashedUnderline && s.Fg.isValid() && s.Bg.isValid() && s.UnderlineColor.isValid())
	if d.hasFailed {
		return pen{}
	}
	return p
}

func (c Color) isValid() bool {
	return c == DefaultColor || c&^0xff == indexedColor || c&^0xffffff == directColor
}
