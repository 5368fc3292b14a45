package screen

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// A checkpoint consists of the magic, a version byte, the state, and an XXH3 hash of those bytes.
const (
	checkpointMagic   = "ttyS"
	checkpointVersion = 2 // version 1 lacks serializeVersion2State
	hashBytes         = 8
	maxCount          = 1 << 62 // upper bound of seqs, counters and line numbers
)

var errCorruptCheckpoint = errors.New("the screen checkpoint is corrupt: its hash or contents are invalid")

// WriteCheckpoint serializes the terminal's state, except queued replies and OnEvict. It streams the history and
// the images to w instead of buffering a copy.
func (t *Terminal) WriteCheckpoint(w io.Writer) (err error) {
	c, hash := &codec{output: append([]byte(checkpointMagic), checkpointVersion)}, xxh3.New()
	write := func(data []byte) {
		_, _ = hash.Write(data)
		if err == nil {
			_, err = w.Write(data)
		}
	}
	flush := func() {
		write(c.output)
		c.output = c.output[:0]
	}
	c.writeDirect = func(data []byte) {
		flush()
		write(data)
	}
	serializeSize(c, &t.cols, &t.rows)
	t.serializeState(c)
	t.serializeVersion2State(c)
	t.serializeHistory(c, flush)
	flush()
	c.output = binary.LittleEndian.AppendUint64(c.output, hash.Sum64())
	flush()
	return err
}

// Restore returns the terminal that a checkpoint describes.
func Restore(data []byte) (*Terminal, error) {
	body, ok := bytes.CutPrefix(data, []byte(checkpointMagic))
	end := len(data) - hashBytes
	if !ok || len(body) <= hashBytes || xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return nil, errCorruptCheckpoint
	}
	version := body[0]
	if version == 0 || version > checkpointVersion {
		return nil, fmt.Errorf("the screen checkpoint has version %d; this build reads versions 1 to %d", version, checkpointVersion)
	}
	c := &codec{isReading: true, decoder: decoder{data: body[1 : len(body)-hashBytes]}}
	var cols, rows int
	serializeSize(c, &cols, &rows)
	if c.hasFailed {
		return nil, errCorruptCheckpoint
	}
	t := New(cols, rows, 0)
	t.serializeState(c)
	if version >= 2 {
		t.serializeVersion2State(c)
	} else {
		t.modes |= modeColumnSwitching
	}
	t.serializeHistory(c, nil)
	if c.hasFailed || len(c.data) > 0 {
		return nil, errCorruptCheckpoint
	}
	t.compactedBytes = t.getTableBytes()
	t.SetSeq(t.seq)
	t.updateCellTemplate()
	return t, nil
}

func serializeSize(c *codec, cols, rows *int) {
	serializeNumber(c, cols, MaxSize)
	serializeNumber(c, rows, MaxSize)
	c.requireCondition(*cols > 0 && *rows > 0)
}

func (t *Terminal) serializeState(c *codec) {
	serializeNumber(c, &t.seq, maxCount)
	serializeNumber(c, &t.stampBase, t.seq)
	c.requireCondition(t.seq-t.stampBase <= maxStamp)

	alt := t.isAltScreen()
	c.serializeBool(&alt)
	if alt {
		t.enterAltScreen()
		t.serializeRows(c, &t.alt)
	}
	t.serializeRows(c, &t.main)
	for _, g := range [...]*grid{&t.main, &t.alt} {
		t.serializeCursor(c, &g.savedCursor)
		serializeList(c, &g.kittyFlagStack, maxKittyStack, func(flags *uint8) { serializeNumber(c, flags, allKittyFlags) })
	}
	t.serializeCursor(c, &t.cursor)
	t.serializePosition(c, &t.mainCursor)
	serializeNumber(c, &t.bottom, t.rows-1)
	serializeNumber(c, &t.top, t.bottom)
	serializeNumber(c, &t.right, t.cols-1)
	serializeNumber(c, &t.left, t.right)
	for x := range t.tabStops {
		c.serializeBool(&t.tabStops[x])
	}
	serializeNumber(c, &t.singleShift, 3)
	serializeNumber(c, &t.lastPrintedRune, unicode.MaxRune)
	c.requireCondition(t.lastPrintedRune == 0 || utf8.ValidRune(t.lastPrintedRune) && GetRuneWidth(t.lastPrintedRune) > 0)

	serializeNumber(c, &t.modes, allModes)
	c.requireCondition(!t.hasMode(modeOrigin))
	c.requireCondition(bits.OnesCount32(uint32(t.modes&mouseTracking)) <= 1)
	serializeNumber(c, &t.savedModes, allModes)
	serializeNumber(c, &t.modifyOtherKeys, 2)
	serializeNumber(c, &t.cursorStyle, 6)
	serializeNumber(c, &t.pixelWidth, maxParam)
	serializeNumber(c, &t.pixelHeight, maxParam)
	title := func(s *string) {
		c.serializeString(s, maxTitleBytes)
		c.requireCondition(*s == stripControls(*s))
	}
	title(&t.title)
	serializeList(c, &t.titleStack, maxTitleStack, title)
	for _, s := range [...]*string{&t.cwd, &t.clipboard, &t.version} {
		c.serializeString(s, maxOSCBytes)
	}
	serializePalette(c, &t.colorOverrides)
	serializePalette(c, &t.profilePalette)
	t.serializeTokenizer(c)
}

// serializeVersion2State covers the bell, the hidden alternate screen, line sizes and images.
func (t *Terminal) serializeVersion2State(c *codec) {
	serializeNumber(c, &t.bellCount, maxCount)
	if t.bellCount > 0 {
		serializeNumber(c, &t.bellSeq, t.seq)
	}
	serializeNumber(c, &t.repeatBacklog, maxRepeatBacklog+maxParam)
	hasHiddenAltScreen := !t.isAltScreen() && t.alt.hasContent()
	c.serializeBool(&hasHiddenAltScreen)
	if hasHiddenAltScreen {
		c.requireCondition(!t.isAltScreen())
		t.allocateAltScreen()
		t.serializeRows(c, &t.alt)
	}
	rows := t.main.rows
	if hasHiddenAltScreen || t.isAltScreen() {
		rows = slices.Concat(rows, t.alt.rows)
	}
	for _, r := range rows {
		serializeNumber(c, &r.size, DoubleHeightBottom)
	}
	t.serializeImageState(c, rows)
}

func (t *Terminal) serializeTokenizer(c *codec) {
	z := &t.tokenizer
	serializeNumber(c, &z.state, inAPC)
	if z.state == inText {
		return
	}
	c.serializeBool(&z.isTruncated)
	c.serializeBytes(&z.pending, maxImageSequenceBytes)
	if c.isReading {
		z.pending = bytes.Clone(z.pending)
		c.requireCondition(z.state != inRune || len(z.pending) > 0 && !utf8.FullRune(z.pending))
	}
}

func serializePalette(c *codec, p **Palette) {
	isPresent := *p != nil
	c.serializeBool(&isPresent)
	if !isPresent {
		return
	}
	if c.isReading {
		*p = new(Palette)
	}
	for slot := range colorSlotCount {
		serializeNumber(c, (*p).getSlot(slot), colorMask)
	}
}

func (t *Terminal) serializePosition(c *codec, p *position) {
	serializeNumber(c, &p.x, t.cols-1)
	serializeNumber(c, &p.y, t.rows-1)
	c.serializeBool(&p.pendingWrap)
}

func (t *Terminal) serializeCursor(c *codec, saved *cursor) {
	t.serializePosition(c, &saved.position)
	if c.isReading {
		saved.pen = t.readPen(&c.decoder)
	} else {
		c.output = t.appendPen(c.output, saved.pen)
	}
	c.serializeBool(&saved.isOriginMode)
	for i := range saved.charsets {
		set := &saved.charsets[i]
		serializeNumber(c, set, britishSet)
		c.requireCondition(*set == 0 || *set == lineDrawingSet || *set == britishSet)
	}
	serializeNumber(c, &saved.activeCharset, 3)
}

func (t *Terminal) serializeRows(c *codec, g *grid) {
	for _, r := range g.rows {
		serializeNumber(c, &r.usedCount, t.cols)
		serializeNumber(c, &r.seq, t.seq)
		c.serializeBool(&r.isWrapped)
		if c.isReading {
			t.readCells(&c.decoder, r.cells[:r.usedCount])
		} else {
			c.output = t.writeCells(c.output, r.cells[:r.usedCount])
		}
	}
}

// Each cell is serialized as its kind and content. These values are not valid contents, and mark other records.
const (
	templateMarker = 1 // a stamp and a pen for the cells that follow
	clusterMarker  = 2
)

func (t *Terminal) writeCells(dst []byte, cells []cell) []byte {
	var template cell
	for _, c := range cells {
		if c&(penMask|stampMask) != template {
			template = c & (penMask | stampMask)
			dst = t.appendPen(binary.AppendUvarint(append(dst, templateMarker), uint64(c.getStamp())), t.pens.getPen(c.getPenIndex()))
		}
		if c.getContent() < firstCluster {
			dst = binary.AppendUvarint(dst, uint64(c&^template))
		} else {
			text := t.getClusterText(c.getContent())
			dst = binary.AppendUvarint(dst, uint64(c.getKind()|clusterMarker))
			dst = append(append(dst, byte(len(text))), text...)
		}
	}
	return dst
}

func (t *Terminal) readCells(d *decoder, cells []cell) {
	var template cell
	followsLeadingHalf := false
	for x := range cells {
		c := cell(d.readUvarint(uint64(contentMask | kindMask)))
		if c == templateMarker {
			template = cell(d.readUvarint(uint64(t.seq-t.stampBase))) << stampShift
			template |= t.pens.internPen(t.readPen(d))
			c = cell(d.readUvarint(uint64(contentMask | kindMask)))
		}
		switch content := c.getContent(); {
		case c.getKind() >= wideTrailing:
			d.requireCondition(content == 0)
		case content == clusterMarker:
			text := d.readBytes(d.readInt(maxClusterBytes))
			d.requireCondition(isPrintable(text) && utf8.RuneCount(text) > 1)
			if !d.hasFailed {
				c = c.replaceContent(t.internCluster(text))
			}
		case c != 0:
			d.requireCondition(utf8.ValidRune(content) && !unicode.IsControl(content))
		}
		d.requireCondition(followsLeadingHalf == (c.getKind() == wideTrailing))
		cells[x], followsLeadingHalf = c|template, c.getKind() == wideLeading
	}
	d.requireCondition(!followsLeadingHalf)
}

func (t *Terminal) serializeHistory(c *codec, flush func()) {
	h := &t.history
	first, count, hasOpenLine := h.firstLineNumber, h.nextLineNumber-h.firstLineNumber, h.hasOpenLine
	serializeNumber(c, &h.maxLineCount, maxScrollback)
	serializeNumber(c, &h.erasedLineLimit, maxCount)
	serializeNumber(c, &first, maxCount)
	serializeNumber(c, &count, int64(h.maxLineCount))
	c.serializeBool(&hasOpenLine)
	serializeLine := func(line *packedLine, seq *int64) {
		serializeNumber(c, seq, t.seq)
		c.serializeBytes(&line.text, 2*maxLineBytes)
		c.serializeBytes(&line.runs, 8*maxLineBytes)
	}
	if !c.isReading {
		write := func(_ int64, line packedLine, seq int64) bool {
			serializeLine(&line, &seq)
			if len(c.output) >= chunkBytes {
				flush()
			}
			return true
		}
		h.visitLines(first, anySeq, write)
		if hasOpenLine {
			write(0, h.getOpenLine(), h.openLineSeq)
		}
		return
	}
	c.requireCondition(first > 0)
	h.firstLineNumber, h.nextLineNumber = first, first
	for i := int64(0); !c.hasFailed && (i < count || i == count && hasOpenLine); i++ {
		var line packedLine
		var seq int64
		serializeLine(&line, &seq)
		to := h.extendOpenLine(seq)
		to.text, to.runs = append(to.text, line.text...), append(to.runs, line.runs...)
		if i < count {
			h.endLine()
		}
	}
}
