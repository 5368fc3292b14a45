package screen

import "bytes"

// AppendRestore appends the sequences that bring a terminal of the same size from its default
// modes into this one's state, so that the program's further output can follow.
// It omits the history and the clipboard. Only another Terminal understands its images.
func (t *Terminal) AppendRestore(dst []byte) []byte { return t.AppendRestoreFrom(dst, NoHistory) }

// AppendRestoreFrom is AppendRestore with the history from line number historyLine on, which a resize can reveal.
func (t *Terminal) AppendRestoreFrom(dst []byte, historyLine int64) []byte {
	return t.appendRestore(dst, restoreOptions{historyLine: historyLine})
}

// AppendVisibleRestoreFrom is AppendRestoreFrom without the content of the inactive screen.
// While the alternate screen is active, that includes the history.
func (t *Terminal) AppendVisibleRestoreFrom(dst []byte, historyLine int64) []byte {
	return t.appendRestore(dst, restoreOptions{historyLine: historyLine, omitInactiveScreen: true})
}

// AppendRestoreWithoutImages is AppendRestore for a receiver that displays no images.
func (t *Terminal) AppendRestoreWithoutImages(dst []byte) []byte {
	return t.appendRestore(dst, restoreOptions{historyLine: NoHistory, omitImages: true})
}

type restoreOptions struct {
	historyLine                    int64
	omitInactiveScreen, omitImages bool
}

func (t *Terminal) appendRestore(dst []byte, options restoreOptions) []byte {
	w := &ansiWriter{output: append(dst, "\x1b[0m"...)}
	t.restoreSavedModes(w)
	// These modes affect painting, so they come first. The others would disturb it.
	const paintingModes = modeSync | modeClusters
	t.restoreModesIn(w, paintingModes)
	t.restoreTabs(w)
	includeMainScreen := !t.isAltScreen() || !options.omitInactiveScreen
	includeHiddenAltScreen := !t.isAltScreen() && !options.omitInactiveScreen && t.alt.hasContent()
	if includeHiddenAltScreen || !t.isAltScreen() && len(t.alt.kittyFlagStack) > 0 {
		w.writeString("\x1b[?47h")
		if includeHiddenAltScreen {
			t.paintGrid(w, &t.alt, NoHistory)
			paintLineSizes(w, &t.alt)
		}
		w.pushKittyFlags(&t.alt)
		w.writeString("\x1b[?47l")
	}
	main := &t.main
	if !includeMainScreen {
		main = &grid{savedCursor: t.main.savedCursor, kittyFlagStack: t.main.kittyFlagStack}
		main.allocateRows(t.cols, t.rows)
		options.historyLine = NoHistory
	}
	t.restoreGrid(w, main, options.historyLine)
	if t.isAltScreen() {
		t.restoreSavedCursor(w, main, "\x1b[?1049h")
		t.restoreGrid(w, &t.alt, NoHistory)
	}
	if t.top > 0 || t.bottom < t.rows-1 {
		w.writeFormat("\x1b[%d;%dr", t.top+1, t.bottom+1)
	}
	t.restoreModesIn(w, modeSideMargins)
	if !t.hasFullWidthMargins() {
		w.writeFormat("\x1b[%d;%ds", t.left+1, t.right+1)
	}
	homeX, homeY := t.getOrigin()
	t.restoreCursorIn(w, t.grid, t.cursor, homeX, homeY)
	t.restoreModesIn(w, ^(paintingModes | modeSideMargins))
	if !options.omitImages {
		t.restoreImages(w, includeMainScreen, t.isAltScreen() || includeHiddenAltScreen)
	}
	t.restoreSettings(w)
	t.restoreTokenizer(w)
	return w.output
}

// restoreSavedModes recreates savedModes: it toggles each mode, sends XTSAVE, and toggles it back.
func (t *Terminal) restoreSavedModes(w *ansiWriter) {
	for _, m := range modeTable {
		if isDefault := defaultModes&m.mode != 0; t.savedModes&m.mode != 0 {
			w.setMode(true, m.number, !isDefault)
			w.writeFormat("\x1b[?%ds", m.number)
			w.setMode(true, m.number, isDefault)
		}
	}
}

func (t *Terminal) restoreModesIn(w *ansiWriter, mask mode) {
	for _, m := range modeTable {
		switch {
		case m.mode&mask&(t.modes^defaultModes) == 0:
		case m.mode == modeAppKeypad:
			w.writeString("\x1b=")
		default:
			w.setMode(m.isPrivate, m.number, t.hasMode(m.mode))
		}
	}
}

func (t *Terminal) restoreTabs(w *ansiWriter) {
	if t.hasDefaultTabStops() {
		return
	}
	w.writeString("\x1b[3g")
	for x, stop := range t.tabStops {
		if stop {
			w.writeFormat("\x1b[%dG\x1bH", x+1)
		}
	}
}

func (w *ansiWriter) pushKittyFlags(g *grid) {
	for _, flags := range g.kittyFlagStack {
		w.writeFormat("\x1b[>%du", flags)
	}
}

func (t *Terminal) restoreGrid(w *ansiWriter, g *grid, historyFrom int64) {
	t.paintGrid(w, g, historyFrom)
	w.pushKittyFlags(g)
	defer paintLineSizes(w, g)
	if g == t.grid && g.savedCursor != (cursor{}) {
		t.restoreSavedCursor(w, g, "\x1b7")
		// Reprinting the row's last cell cleared its soft wrap.
		if y := g.savedCursor.y; g.savedCursor.pendingWrap && g.rows[y].isWrapped {
			w.writeString("\x1b[H")
			t.paintRows(w, g, y)
		}
	}
}

// restoreSavedCursor recreates the grid's saved cursor and stores it with saveSequence.
func (t *Terminal) restoreSavedCursor(w *ansiWriter, g *grid, saveSequence string) {
	saved := g.savedCursor
	if saved.pendingWrap && saved.x < t.cols-1 { // a wrap is pending there only at a margin
		w.writeFormat("\x1b[?69h\x1b[1;%ds", saved.x+1)
		saveSequence += "\x1b[?69l"
	}
	t.restoreCursorIn(w, g, saved, 0, 0)
	w.writeString(saveSequence)
	w.resetCursor(saved)
}

// restoreCursorIn writes the sequences that change a default cursor into c, on grid g.
func (t *Terminal) restoreCursorIn(w *ansiWriter, g *grid, c cursor, homeX, homeY int) {
	if c.isOriginMode {
		w.writeString("\x1b[?6h")
	}
	// A pending wrap and REP's character can be restored only by reprinting a character.
	r, x := g.rows[c.y], c.x
	if !c.pendingWrap {
		x--
	}
	if x > 0 && r.splitsWideCharacter(x) {
		x--
	}
	isLastPrinted := x >= homeX && t.lastPrintedRune != 0 && r.cells[x].getContent() == t.lastPrintedRune
	// On a double-size row, a character in the hidden half would be printed at another column.
	isPrintable := r.size == SingleSize || x+int(t.getFrameRow(r).Cells[max(x, 0)].Width) <= t.cols/2
	if isPrintable && (c.pendingWrap || isLastPrinted) {
		w.moveCursor(x-homeX, c.y-homeY)
		w.writeCells(t.getFrameRow(r).Cells[x : x+1])
	}
	if !c.pendingWrap || !isPrintable {
		w.moveCursor(c.x-homeX, c.y-homeY)
	}
	w.setPen(c.pen.getStyle(), t.links.getString(c.pen.link))
	if c.pen.style&protectedBit != 0 {
		w.writeString("\x1b[1\"q")
	}
	for i, set := range c.charsets {
		if set != 0 {
			w.output = append(w.output, esc, '('+byte(i), set)
		}
	}
	w.writeString([...]string{"", "\x0e", "\x1bn", "\x1bo"}[c.activeCharset])
}

// resetCursor reverts what restoreCursorIn set for c, except the pen and the position.
func (w *ansiWriter) resetCursor(c cursor) {
	if c.isOriginMode {
		w.writeString("\x1b[?6l")
	}
	if c.pen.style&protectedBit != 0 {
		w.writeString("\x1b[0\"q")
	}
	if c.charsets != [4]uint8{} || c.activeCharset != 0 {
		w.writeString("\x1b(B\x1b)B\x1b*B\x1b+B\x0f")
	}
}

func (t *Terminal) restoreSettings(w *ansiWriter) {
	if t.cursorStyle != 0 {
		w.writeFormat("\x1b[%d q", t.cursorStyle)
	}
	if t.modifyOtherKeys != 0 {
		w.writeFormat("\x1b[>4;%dm", t.modifyOtherKeys)
	}
	for _, title := range t.titleStack {
		w.writeFormat("\x1b]2;%s"+stringTerminator+"\x1b[22;0t", title)
	}
	if t.title != "" || len(t.titleStack) > 0 {
		w.writeFormat("\x1b]2;%s"+stringTerminator, t.title)
	}
	for slot := 0; t.colorOverrides != nil && slot < colorSlotCount; slot++ {
		if r, g, b, ok := t.colorOverrides.getSlot(slot).GetRGB(); ok {
			w.writeFormat("\x1b]%s;rgb:%02x/%02x/%02x"+stringTerminator, formatColorSlot(slot), r, g, b)
		}
	}
	w.writeString([...]string{2: "\x1bN", 3: "\x1bO"}[t.singleShift])
}

// restoreTokenizer restarts the incomplete sequence, because the rest of it follows in the stream.
func (t *Terminal) restoreTokenizer(w *ansiWriter) {
	z := &t.tokenizer
	isClipboard := z.state == inOSC && bytes.HasPrefix(z.pending, []byte("52"))
	switch {
	case z.state == inText:
	case z.state == inOSC && z.isTruncated, isClipboard:
		w.writeString("\x1b]999;") // an undefined command
	case z.state == inCSI && z.isTruncated:
		w.writeString("\x1b[??") // invalid with any final byte
	case z.state == inEscape && z.isTruncated:
		w.writeString("\x1b  ")
	case z.state == inIgnoredString, z.isTruncated:
		w.writeString("\x1b^")
	default:
		w.writeString([...]string{inEscape: "\x1b", inCSI: "\x1b[", inOSC: "\x1b]", inDCS: "\x1bP", inAPC: "\x1b_"}[z.state])
		w.output = append(w.output, z.pending...)
	}
}
