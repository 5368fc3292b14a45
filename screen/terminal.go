// Package screen is a terminal emulator. It parses a program's output into cells, images, history, modes and query
// replies, and encodes keyboard and mouse input. It uses no file, clock or goroutine, so the same bytes always
// give the same state.
package screen

import "iter"

// MaxSize is the maximum number of columns or rows of a Terminal.
const MaxSize = 1000

// Terminal is the state of one terminal. It is not safe for concurrent use,
// even by readers alone; share a Frame instead.
type Terminal struct {
	// OnEvict, if set, is called for each row that scrolls off or is removed with its whole screen (ED 2, RIS, leaving
	// the alternate screen). It must not call the Terminal.
	OnEvict func(row EvictedRow)

	cols, rows int
	main, alt  grid
	grid       *grid // the active screen
	history    history
	tables
	tokenizer Tokenizer
	csi       controlSequence // the CSI being dispatched

	cursor
	mainCursor               position // the main screen's cursor while the alternate screen is active
	top, bottom, left, right int      // the margins, inclusive
	tabStops                 []bool
	singleShift              uint8 // 2 or 3 after SS2 or SS3
	lastPrintedRune          rune  // for REP
	cellTemplate             cell  // the pen and stamp of the next character

	seq       int64
	stampBase int64 // a cell with a stamp was drawn at stampBase+stamp

	modes, savedModes  mode
	modifyOtherKeys    uint8
	cursorStyle        uint8 // the DECSCUSR parameter
	bellCount, bellSeq int64
	repeatBacklog      int
	imageStore         imageStore

	title, cwd, clipboard   string
	titleStack              []string
	colorOverrides          *Palette // set by the program; copied on write
	profilePalette          *Palette // set by SetPalette
	version                 string
	pixelWidth, pixelHeight int
	replies                 []byte

	capture       *Capture // if set, it replaces the history
	runEnds       []uint16
	scratchBytes  []byte
	blankFrameRow *Row
	scratchCells  []Cell
}

// EvictedRow is a row that has left the screen.
type EvictedRow struct {
	Number  int64  // of its logical line; 0 on the alternate screen
	Text    []byte // valid during the call; trailing spaces are trimmed unless Wrapped
	Wrapped bool   // the line continues on the next row
	Seq     int64  // the latest seq that drew on it
	History bool   // it scrolled off the top of the main screen
}

// New returns a blank terminal that keeps scrollback lines of history. Sizes
// are clamped to between 1 and MaxSize.
func New(cols, rows, scrollback int) *Terminal {
	t := &Terminal{cols: clampInt(cols, 1, MaxSize), rows: clampInt(rows, 1, MaxSize), modes: defaultModes, bellSeq: -1}
	t.history = history{maxLineCount: clampInt(scrollback, 0, maxScrollback), firstLineNumber: 1, nextLineNumber: 1}
	t.main.allocateRows(t.cols, t.rows)
	t.grid = &t.main
	t.resetMargins()
	t.resizeTabStops()
	return t
}

func clampInt(n, lo, hi int) int { return max(lo, min(n, hi)) }

// GetSize returns the size in cells.
func (t *Terminal) GetSize() (cols, rows int) { return t.cols, t.rows }

// SetPixelSize sets the size of the whole screen in pixels, for replies and image layout. Zero means 8 by 16 for
// each cell.
func (t *Terminal) SetPixelSize(width, height int) {
	t.pixelWidth, t.pixelHeight = clampInt(width, 0, maxParam), clampInt(height, 0, maxParam)
}

// SetPalette sets the colours reported to a program that has not set its own.
func (t *Terminal) SetPalette(p Palette) { t.profilePalette = &p }

// SetVersion sets the whole text of the XTVERSION reply, such as "agent-tty(1.0.0)".
func (t *Terminal) SetVersion(version string) { t.version = version }

// SetSeq sets the seq that is recorded in subsequently drawn cells. A lower seq is ignored.
func (t *Terminal) SetSeq(seq int64) {
	t.seq = max(t.seq, seq)
	if t.seq-t.stampBase > maxStamp {
		// Stamps are rebased. Cells older than the new base count as never drawn.
		shift := t.seq - maxStamp/2 - t.stampBase
		t.stampBase += shift
		t.transformCells(func(c cell) cell { return c&^stampMask | cell(max(0, c.getStamp()-shift))<<stampShift })
	}
	t.cellTemplate = t.cellTemplate&^stampMask | t.encodeStamp(t.seq)
}

func (t *Terminal) encodeStamp(seq int64) cell {
	return cell(max(0, min(seq, t.seq)-t.stampBase)) << stampShift
}

// getDrawSeq returns the seq that drew c, or 0 if that is not known.
func (t *Terminal) getDrawSeq(c cell) int64 {
	if c.getStamp() == 0 {
		return 0
	}
	return t.stampBase + c.getStamp()
}

// GetTitle returns the window title.
func (t *Terminal) GetTitle() string { return t.title }

// GetCwd returns the directory that the program last reported with OSC 7.
func (t *Terminal) GetCwd() string { return t.cwd }

// GetClipboard returns the text that the program last copied with OSC 52.
func (t *Terminal) GetClipboard() string { return t.clipboard }

// GetCursor returns the cursor. While a wrap is pending it is in the last column.
func (t *Terminal) GetCursor() Cursor {
	return Cursor{
		Row: t.y, Col: t.x,
		Visible: t.hasMode(modeShowCursor),
		Shape:   CursorShape((max(t.cursorStyle, 1) - 1) / 2),
	}
}

// GetBellCount returns the number of BEL controls so far. Resets do not change it.
func (t *Terminal) GetBellCount() int64 { return t.bellCount }

// GetBellSeq returns the seq of the latest BEL control, or -1 if there was none.
func (t *Terminal) GetBellSeq() int64 { return t.bellSeq }

// iterateAllRows yields the rows of both screens.
func (t *Terminal) iterateAllRows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for _, g := range [...]*grid{&t.main, &t.alt} {
			for _, r := range g.rows {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (t *Terminal) isAltScreen() bool { return t.grid == &t.alt }

// applySoftReset implements DECSTR.
func (t *Terminal) applySoftReset() {
	const reset = modeInsert | modeAutoWrap | modeReverseWrap | modeExtendedReverseWrap | modeShowCursor |
		modeAppCursor | modeAppKeypad | modeSideMargins
	t.modes = t.modes&^reset | defaultModes&reset
	t.cursor = cursor{position: t.position}
	t.grid.savedCursor = cursor{}
	t.singleShift, t.modifyOtherKeys, t.cursorStyle = 0, 0, 0
	t.resetMargins()
	t.updateCellTemplate()
}

// applyFullReset implements RIS.
func (t *Terminal) applyFullReset() {
	t.applySoftReset()
	t.leaveAltScreen(true)
	t.clearImages()
	t.eraseScreen()
	t.eraseHistory()
	t.cursor, t.lastPrintedRune = cursor{}, 0
	t.main.savedCursor, t.main.kittyFlagStack, t.alt = cursor{}, nil, grid{}
	t.modes, t.savedModes = defaultModes, 0
	t.colorOverrides, t.titleStack = nil, nil
	t.tabStops = t.tabStops[:0]
	t.resizeTabStops()
}
