package screen

func (t *Terminal) executeControl(b byte) {
	switch b {
	case '\b':
		t.moveCursorBack(1)
	case '\t':
		if t.capture != nil {
			t.captureTab()
		} else {
			t.moveToNextTabStop(1)
		}
	case '\n', '\v', '\f':
		t.applyLineFeed()
		if t.hasMode(modeNewline) {
			t.applyCarriageReturn()
		}
	case '\r':
		t.applyCarriageReturn()
	case 0x0e: // SO
		t.activeCharset = 1
	case 0x0f: // SI
		t.activeCharset = 0
	case bel:
		t.bellCount, t.bellSeq = t.bellCount+1, t.seq
	}
}

func (t *Terminal) dispatchEscape(intermediates []byte, final byte) {
	if len(intermediates) > 0 {
		switch first := intermediates[0]; {
		case first >= '(' && first <= '+':
			if len(intermediates) > 1 || final != lineDrawingSet && final != britishSet {
				final = 0
			}
			t.charsets[first-'('] = final
		case string(intermediates) == "#" && final == '8':
			t.drawAlignmentPattern()
		case string(intermediates) == "#" && final >= '3' && final <= '6':
			t.setLineSize([...]LineSize{DoubleHeightTop, DoubleHeightBottom, SingleSize, DoubleWidth}[final-'3'])
		}
		return
	}
	switch final {
	case '6': // DECBI
		t.applyColumnIndex(-1)
	case '9': // DECFI
		t.applyColumnIndex(1)
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case '=':
		t.modes |= modeAppKeypad
	case '>':
		t.modes &^= modeAppKeypad
	case 'D': // IND
		t.applyLineFeed()
	case 'E': // NEL
		t.applyLineFeed()
		t.applyCarriageReturn()
	case 'H': // HTS
		t.tabStops[t.x] = true
	case 'M':
		t.applyReverseIndex()
	case 'N', 'O': // SS2, SS3
		t.singleShift = final - 'N' + 2
	case 'n', 'o': // LS2, LS3
		t.activeCharset = final - 'n' + 2
	case 'Z': // DECID
		t.queueReply(primaryAttributes)
	case 'c':
		t.applyFullReset()
	}
}

func (t *Terminal) dispatchCSI() {
	c := &t.csi
	if c.prefix|c.intermediate != 0 {
		t.dispatchExtendedCSI()
		return
	}
	n := c.getCount(0)
	homeX, homeY := t.getOrigin()
	switch c.final {
	case 'm':
		t.compactTablesIfLarge()
		t.selectRendition()
	case 'A': // CUU
		t.moveCursorVertically(-n)
	case 'B': // CUD
		t.moveCursorVertically(n)
	case 'C': // CUF
		t.moveCursor(min(t.x+n, t.getRightEdge()), t.y)
	case 'D': // CUB
		t.moveCursorBack(n)
	case 'E': // CNL
		t.moveCursorVertically(n)
		t.applyCarriageReturn()
	case 'F': // CPL
		t.moveCursorVertically(-n)
		t.applyCarriageReturn()
	case 'G', '`': // CHA, HPA
		t.moveCursor(homeX+n-1, t.y)
	case 'H', 'f': // CUP, HVP
		t.moveCursor(homeX+c.getCount(1)-1, homeY+n-1)
	case 'a': // HPR
		t.moveCursor(t.x+n, t.y)
	case 'd': // VPA
		t.moveCursor(t.x, homeY+n-1)
	case 'e': // VPR
		t.moveCursor(t.x, t.y+n)
	case 'I': // CHT
		t.moveToNextTabStop(n)
	case 'Z': // CBT
		t.moveToPreviousTabStop(n)
	case 'g': // TBC
		switch c.getParam(0) {
		case 0:
			t.tabStops[t.x] = false
		case 3:
			clear(t.tabStops)
		}
	case 'J':
		t.eraseInDisplay(c.getParam(0), false)
	case 'K':
		t.eraseInLine(c.getParam(0), false)
	case 'X': // ECH
		t.pendingWrap = false
		t.eraseCells(t.grid.rows[t.y], t.x, min(t.x+n, t.cols))
	case '@': // ICH
		t.pendingWrap = false
		if t.isInsideSideMargins() {
			t.insertCells(t.grid.rows[t.y], t.x, t.right+1, n)
		}
	case 'P': // DCH
		t.pendingWrap = false
		if t.isInsideSideMargins() {
			t.deleteCells(t.grid.rows[t.y], t.x, t.right+1, n)
		}
	case 'L': // IL
		t.pendingWrap = false
		if t.isInsideMargins() {
			t.scrollDown(t.y, n)
			t.applyCarriageReturn()
		}
	case 'M': // DL
		t.pendingWrap = false
		if t.isInsideMargins() {
			t.scrollUp(t.y, n, false)
			t.applyCarriageReturn()
		}
	case 'S': // SU
		t.grid.rows[t.bottom].isWrapped = false
		t.scrollUp(t.top, n, true)
	case 'T': // SD; with more parameters it is highlight tracking
		if c.paramCount == 1 {
			t.scrollDown(t.top, n)
		}
	case 'b':
		t.repeatCharacter(n)
	case 'h', 'l':
		t.setModes(false, c.final == 'h')
	case 'r':
		t.setMargins(&t.top, &t.bottom, t.rows)
	case 's':
		if t.hasMode(modeSideMargins) {
			t.setMargins(&t.left, &t.right, t.cols)
		} else {
			t.saveCursor()
		}
	case 'u':
		t.restoreCursor()
	case 'c':
		if c.getParam(0) == 0 {
			t.queueReply(primaryAttributes)
		}
	case 'n':
		t.reportStatus("")
	case 't':
		t.handleWindowOperation()
	}
}

// dispatchExtendedCSI handles the sequences that have a prefix or an intermediate.
func (t *Terminal) dispatchExtendedCSI() {
	c := &t.csi
	name := c.appendName(make([]byte, 0, 3))
	switch first := c.getParam(0); string(name) {
	case "?h", "?l":
		t.setModes(true, c.final == 'h')
	case "?s":
		t.saveModes()
	case "?r":
		t.restoreModes()
	case "$p", "?$p":
		t.reportMode(c.prefix == '?', first)
	case "?J":
		t.eraseInDisplay(first, true)
	case "?K":
		t.eraseInLine(first, true)
	case "\"q": // DECSCA
		t.pen.style &^= protectedBit
		if first == 1 {
			t.pen.style |= protectedBit
		}
		t.updateCellTemplate()
	case " q": // DECSCUSR
		if first <= 6 {
			t.cursorStyle = uint8(first)
		}
	case " @": // SL
		t.shiftColumns(t.left, -c.getCount(0))
	case " A": // SR
		t.shiftColumns(t.left, c.getCount(0))
	case "'}": // DECIC
		t.shiftColumns(t.x, c.getCount(0))
	case "'~": // DECDC
		t.shiftColumns(t.x, -c.getCount(0))
	case "$x":
		t.fillRectangle()
	case "$z", "${":
		t.eraseRectangle(c.final == '{')
	case "$v":
		t.copyRectangle()
	case "?S":
		t.reportGraphicsAttribute()
	case "!p":
		t.applySoftReset()
	case "?n":
		t.reportStatus("?")
	case ">c", "=c", ">q":
		if first == 0 {
			t.reportIdentity(c.prefix, c.final)
		}
	case ">m", ">n": // XTMODKEYS
		if first == 4 || first == 0 && c.paramCount == 1 && c.final == 'm' {
			t.modifyOtherKeys = uint8(min(c.getParam(1), 2))
		}
	case "?m": // XTQMODKEYS
		if first == 4 {
			t.queueReply("\x1b[>4;%dm", t.modifyOtherKeys)
		}
	case ">u", "<u", "=u":
		t.setKittyFlags()
	case "?u":
		t.queueReply("\x1b[?%du", t.grid.getKittyFlags())
	}
}
