package screen

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// maxClusterBytes bounds the text of one cell; the longest emoji take 35.
const maxClusterBytes = 64

const (
	lowBits  = 0x0101010101010101
	highBits = 0x80 * lowBits
)

// findUnprintableByte returns 0 if each byte of w is printable ASCII. Otherwise its
// lowest set bit lies in the first byte that is not.
func findUnprintableByte(w uint64) uint64 { return (w | (w - ' '*lowBits) | (w + lowBits)) & highBits }

// printText prints text from the start of data, and returns the number of bytes consumed.
func (t *Terminal) printText(data []byte) int {
	if !t.pendingWrap && !t.hasMode(modeInsert) && t.charsets[t.activeCharset]|t.singleShift == 0 {
		if n := t.printRun(data); n > 0 {
			return n
		}
	}
	r, size := utf8.DecodeRune(data)
	if r == utf8.RuneError && size == 1 && !utf8.FullRune(data[:1]) {
		t.tokenizer.ReadToken(data[:1]) // starts a multi-byte character that is split or invalid
	} else {
		t.printRune(r)
	}
	return size
}

// printRun is the fast path: it prints the characters at the start of p that
// have a known width and fit on the cursor's row.
func (t *Terminal) printRun(data []byte) int {
	r := t.grid.rows[t.y]
	if r.size != SingleSize {
		return 0
	}
	cells := r.cells[t.x : t.getRightEdge()+1]
	splitsWide := cells[0].getKind() == wideTrailing
	n := putASCII(cells, data, t.cellTemplate, t.x >= r.usedCount)
	width := n
	if n < len(data) && data[n] > del && !t.hasMode(modeClusters) {
		n, width = putUnicode(cells, data, n, t.cellTemplate)
	}
	if n == 0 {
		return 0
	}
	t.lastPrintedRune = cells[width-1].getContent()
	if t.lastPrintedRune == 0 {
		t.lastPrintedRune = cells[width-2].getContent()
	}
	if splitsWide {
		r.cells[t.x-1] = t.getBlankCell()
	}
	t.advanceCursor(r, width)
	return n
}

// keepMasks[8-n:] starts with n full masks, followed by empty ones.
var keepMasks = [16]cell{^cell(0), ^cell(0), ^cell(0), ^cell(0), ^cell(0), ^cell(0), ^cell(0), ^cell(0)}

// putASCII returns the number of characters printed. If isBlank, it stores the last partial block with masks, as a
// loop's exit would be mispredicted.
func putASCII(cells []cell, data []byte, template cell, isBlank bool) int {
	n := min(len(cells), len(data))
	cells, data = cells[:n], data[:n]
	i := 0
	for ; i+8 <= n; i += 8 {
		from, to := (*[8]byte)(data[i:i+8]), (*[8]cell)(cells[i:i+8])
		stop := findUnprintableByte(binary.LittleEndian.Uint64(from[:]))
		if stop == 0 {
			to[0], to[1] = template|cell(from[0]), template|cell(from[1])
			to[2], to[3] = template|cell(from[2]), template|cell(from[3])
			to[4], to[5] = template|cell(from[4]), template|cell(from[5])
			to[6], to[7] = template|cell(from[6]), template|cell(from[7])
			continue
		}
		if !isBlank {
			break
		}
		count := bits.TrailingZeros64(stop) / 8 & 7
		keep := (*[8]cell)(keepMasks[8-count:])
		to[0], to[1], to[2] = (template|cell(from[0]))&keep[0], (template|cell(from[1]))&keep[1], (template|cell(from[2]))&keep[2]
		to[3], to[4], to[5] = (template|cell(from[3]))&keep[3], (template|cell(from[4]))&keep[4], (template|cell(from[5]))&keep[5]
		to[6] = (template | cell(from[6])) & keep[6]
		return i + count
	}
	for ; i < n && data[i]-' ' < del-' '; i++ {
		cells[i] = template | cell(data[i])
	}
	return i
}

// putUnicode continues after start ASCII characters, and returns the total byte and cell counts.
func putUnicode(cells []cell, data []byte, start int, template cell) (i, x int) {
	for i, x = start, start; i < len(data) && x < len(cells); {
		b := data[i]
		if b-' ' < del-' ' {
			cells[x] = template | cell(b)
			i, x = i+1, x+1
			continue
		}
		if len(data)-i < 4 {
			break
		}
		var r, minValue rune
		var size int
		switch w := rune(binary.LittleEndian.Uint32(data[i : i+4])); {
		case w&0xc0c0f0 == 0x8080e0:
			r, size, minValue = w&0xf<<12|w>>2&0xfc0|w>>16&0x3f, 3, 0x800
			if isIdeograph(r) && x+1 < len(cells) {
				cells[x], cells[x+1] = template|wideLeading|cell(r), template|wideTrailing
				i, x = i+3, x+2
				continue
			}
		case w&0xc0e0 == 0x80c0:
			r, size, minValue = w&0x1f<<6|w>>8&0x3f, 2, 0x80
		case uint32(w)&0xc0c0c0f8 == 0x808080f0:
			r, size, minValue = w&7<<18|w<<4&0x3f000|w>>10&0xfc0|w>>24&0x3f, 4, 0x10000
		default:
			return i, x
		}
		// Surrogates are never cached, so they take the slow path, like overlong encodings.
		switch width := getCachedWidth(r); {
		case r < minValue:
			return i, x
		case width == 2 && x+1 < len(cells):
			cells[x], cells[x+1] = template|wideLeading|cell(r), template|wideTrailing
			x += 2
		case width == 1:
			cells[x] = template | cell(r)
			x++
		default:
			return i, x
		}
		i += size
	}
	return i, x
}

// advanceCursor moves the cursor over width cells that were just drawn.
func (t *Terminal) advanceCursor(r *row, width int) {
	end := t.x + width
	if r.splitsWideCharacter(end) {
		r.cells[end] = t.getBlankCell()
	}
	r.usedCount, r.seq, r.isDirty = max(r.usedCount, end), t.seq, true
	if r.images != nil {
		t.eraseImages(r, t.x, end, false)
	}
	if end > t.getRowEdge(r) {
		t.x, t.pendingWrap = end-1, true
		// The next character determines whether the row wraps.
		r.isWrapped = r.isWrapped && end < t.cols
	} else {
		t.x = end
	}
}

func (t *Terminal) printRune(r rune) {
	if r >= del && r < 0xa0 {
		return
	}
	set := t.charsets[t.activeCharset]
	if t.singleShift != 0 {
		set, t.singleShift = t.charsets[t.singleShift], 0
	}
	r = translateCharset(set, r)
	width := GetRuneWidth(r)
	if (width == 0 || r > del && t.hasMode(modeClusters)) && t.joinCluster(r, width) || width == 0 {
		return
	}
	t.lastPrintedRune = r
	t.putCell(t.cellTemplate|cell(r), width)
}

// putCell draws one character at the cursor.
func (t *Terminal) putCell(c cell, width int) {
	width = min(width, t.cols)
	t.x = min(t.x, t.getPrintEdge())
	if t.pendingWrap || t.x+width > t.getPrintEdge()+1 {
		if t.hasMode(modeAutoWrap) {
			t.wrapLine()
		}
		if t.x+width > t.getPrintEdge()+1 {
			return
		}
	}
	if t.hasMode(modeInsert) {
		t.insertCells(t.grid.rows[t.y], t.x, t.getRightEdge()+1, width)
	}
	r := t.grid.rows[t.y]
	if r.splitsWideCharacter(t.x) {
		r.cells[t.x-1] = t.getBlankCell()
	}
	r.cells[t.x] = c
	if width == 2 {
		r.cells[t.x], r.cells[t.x+1] = c|wideLeading, c&^contentMask|wideTrailing
	}
	t.advanceCursor(r, width)
}

func (t *Terminal) wrapLine() {
	r := t.grid.rows[t.y]
	if !t.pendingWrap && r.size == SingleSize {
		t.eraseCells(r, t.x, t.x+1)
		r.cells[t.x] |= wrapPadding
		r.usedCount = max(r.usedCount, t.x+1)
	}
	// Below the margins, the last row wraps onto itself.
	r.isWrapped = r.size == SingleSize && t.hasFullWidthMargins() && (t.y == t.bottom || t.y < t.rows-1)
	t.x = t.left
	t.applyIndex(r.isWrapped)
}

// joinCluster appends r to the cluster before the cursor, and reports whether it consumed r.
func (t *Terminal) joinCluster(r rune, width int) bool {
	t.compactTablesIfLarge()
	line, x := t.grid.rows[t.y], t.x
	if !t.pendingWrap {
		x--
	}
	if x < 0 {
		return false
	}
	if line.splitsWideCharacter(x) {
		x--
	}
	base := line.cells[x]
	text := utf8.AppendRune(t.appendCell(t.scratchBytes[:0], base), r)
	t.scratchBytes = text
	becomesWide := false
	if t.hasMode(modeClusters) {
		size, clusterWidth := measureFirstGrapheme(text)
		if width > 0 && (size < len(text) || len(text) > maxClusterBytes || base.getContent() == 0) {
			return false
		}
		becomesWide = clusterWidth == 2 && base.getKind() != wideLeading
	}
	if len(text) > maxClusterBytes || base.getContent() == '\t' {
		return true
	}
	c := base&penMask | t.cellTemplate&stampMask | cell(t.internCluster(text))
	if becomesWide && (x < t.getPrintEdge() || t.hasMode(modeAutoWrap)) {
		t.x, t.pendingWrap = x, false
		t.putCell(c, 2)
		return true
	}
	if base.getKind() == wideLeading {
		c |= wideLeading
	}
	line.cells[x] = c
	line.usedCount, line.seq, line.isDirty = max(line.usedCount, x+1), t.seq, true
	return true
}

// The character sets besides ASCII, named by the byte that designates them.
const (
	lineDrawingSet = '0'
	britishSet     = 'A'
)

// lineDrawingRunes is the DEC special graphics set, from '`' to '~'.
var lineDrawingRunes = [...]rune{
	'◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺',
	'⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func translateCharset(set uint8, r rune) rune {
	switch {
	case set == lineDrawingSet && r >= '`' && r <= '~':
		return lineDrawingRunes[r-'`']
	case set == britishSet && r == '#':
		return '£'
	}
	return r
}
