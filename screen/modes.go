package screen

// A mode is a bit set of terminal modes.
type mode uint32

const (
	modeInsert mode = 1 << iota
	modeNewline
	modeAppCursor
	modeReverseVideo
	modeAutoWrap
	modeBlinkCursor
	modeShowCursor
	modeReverseWrap
	modeAppKeypad
	modeBackarrow
	modeSideMargins
	modeFocus
	modePaste
	modeSync
	modeClusters
	modeMousePresses
	modeMouseClicks
	modeMouseDrags
	modeMouseMotion
	modeMouseUTF8
	modeMouseSGR
	modeMouseURXVT
	modeMousePixels
	modeOrigin // stored in the cursor; only savedModes uses this bit
	modeExtendedReverseWrap
	modeColumnSwitching
	modeSixelDisplay
	modeSixelCursorRight
	allModes = modeSixelCursorRight<<1 - 1

	defaultModes   = modeAutoWrap | modeShowCursor | modeColumnSwitching
	mouseTracking  = modeMousePresses | modeMouseClicks | modeMouseDrags | modeMouseMotion
	mouseEncodings = modeMouseUTF8 | modeMouseSGR | modeMouseURXVT | modeMousePixels
)

const (
	columnModeNumber = 3
	syncModeNumber   = 2026
)

var modeTable = [...]struct {
	isPrivate bool
	number    int
	mode      mode
}{
	{true, 25, modeShowCursor},
	{true, syncModeNumber, modeSync},
	{true, 1, modeAppCursor},
	{true, 5, modeReverseVideo},
	{true, 6, modeOrigin},
	{true, 7, modeAutoWrap},
	{true, 9, modeMousePresses},
	{true, 12, modeBlinkCursor},
	{true, 40, modeColumnSwitching},
	{true, 45, modeReverseWrap},
	{true, 66, modeAppKeypad},
	{true, 67, modeBackarrow},
	{true, 69, modeSideMargins},
	{true, 80, modeSixelDisplay},
	{true, 1000, modeMouseClicks},
	{true, 1002, modeMouseDrags},
	{true, 1003, modeMouseMotion},
	{true, 1004, modeFocus},
	{true, 1005, modeMouseUTF8},
	{true, 1006, modeMouseSGR},
	{true, 1015, modeMouseURXVT},
	{true, 1016, modeMousePixels},
	{true, 1045, modeExtendedReverseWrap},
	{true, 2004, modePaste},
	{true, 2027, modeClusters},
	{true, 8452, modeSixelCursorRight},
	{false, 4, modeInsert},
	{false, 20, modeNewline},
}

// findMode returns 0 for a number that is not in the table.
func findMode(isPrivate bool, number int) mode {
	for i := range modeTable {
		if m := &modeTable[i]; m.number == number && m.isPrivate == isPrivate {
			return m.mode
		}
	}
	return 0
}

func isAltMode(number int) bool { return number == 47 || number == 1047 || number == 1049 }

// MouseTracking is the set of mouse events that the program enabled.
type MouseTracking uint8

// Each kind of tracking reports more than the one before.
const (
	TrackNothing MouseTracking = iota
	TrackPresses               // mode 9
	TrackClicks                // mode 1000: also releases and the wheel
	TrackDrags                 // mode 1002: also movement with a button down
	TrackMotion                // mode 1003: all movement
)

// Modes are the terminal modes that callers depend on.
type Modes struct {
	AltScreen       bool
	BracketedPaste  bool
	SyncUpdate      bool // a synchronized update (mode 2026) is open
	AppCursor       bool
	AppKeypad       bool
	Backarrow       bool // Backspace sends BS
	Newline         bool // Enter sends CR LF
	FocusEvents     bool
	Mouse           MouseTracking
	KittyFlags      uint8
	ModifyOtherKeys uint8
}

// GetModes returns the program's current settings.
func (t *Terminal) GetModes() Modes {
	m := Modes{
		AltScreen:       t.isAltScreen(),
		BracketedPaste:  t.hasMode(modePaste),
		SyncUpdate:      t.hasMode(modeSync),
		AppCursor:       t.hasMode(modeAppCursor),
		AppKeypad:       t.hasMode(modeAppKeypad),
		Backarrow:       t.hasMode(modeBackarrow),
		Newline:         t.hasMode(modeNewline),
		FocusEvents:     t.hasMode(modeFocus),
		KittyFlags:      t.grid.getKittyFlags(),
		ModifyOtherKeys: t.modifyOtherKeys,
	}
	for bit := t.modes & mouseTracking; bit >= modeMousePresses; bit >>= 1 {
		m.Mouse++
	}
	return m
}

func (t *Terminal) hasMode(m mode) bool { return t.modes&m != 0 }

// isModeSet is hasMode extended to origin mode.
func (t *Terminal) isModeSet(m mode) bool { return t.hasMode(m) || m == modeOrigin && t.isOriginMode }

// setModes implements SM, RM, DECSET and DECRST.
func (t *Terminal) setModes(isPrivate, isEnabled bool) {
	for i := range t.csi.paramCount {
		switch number := t.csi.getParam(i); {
		case isPrivate && (isAltMode(number) || number == 1048):
			t.switchScreen(number, isEnabled)
		case isPrivate && number == columnModeNumber:
			t.applyColumnMode()
		default:
			t.setMode(findMode(isPrivate, number), isEnabled)
		}
	}
}

// applyColumnMode implements DECCOLM without its resize, as the caller owns the terminal's size.
func (t *Terminal) applyColumnMode() {
	if t.hasMode(modeColumnSwitching) {
		t.eraseInDisplay(2, false)
		t.resetMargins()
		t.moveCursor(0, 0)
	}
}

func (t *Terminal) switchScreen(number int, isEnabled bool) {
	if isEnabled && number >= 1048 {
		t.saveCursor()
	}
	switch {
	case number == 1048:
	case !isEnabled:
		t.leaveAltScreen(number != 47)
	case number != 1049:
		t.enterAltScreen()
	default:
		if !t.isAltScreen() {
			t.alt.resetRows(0) // these rows were reported as evicted when they were hidden
		}
		t.enterAltScreen()
		t.eraseScreen()
	}
	if !isEnabled && number >= 1048 {
		t.restoreCursor()
	}
}

func (t *Terminal) setMode(m mode, isEnabled bool) {
	switch {
	case m == modeOrigin:
		t.isOriginMode = isEnabled
		t.moveCursor(t.getOrigin())
		return
	case m&mouseTracking != 0:
		t.modes &^= mouseTracking
	case m&mouseEncodings != 0 && isEnabled:
		t.modes &^= mouseEncodings
	case m == modeSideMargins && !isEnabled:
		t.left, t.right = 0, t.cols-1
		t.pendingWrap = t.pendingWrap && t.x == t.right
	}
	t.modes &^= m
	if isEnabled {
		t.modes |= m
	}
}

// saveModes implements XTSAVE. savedModes holds the differences from the defaults.
func (t *Terminal) saveModes() {
	for i := range t.csi.paramCount {
		m := findMode(true, t.csi.getParam(i))
		t.savedModes &^= m
		if t.isModeSet(m) != (defaultModes&m != 0) {
			t.savedModes |= m
		}
	}
}

// restoreModes implements XTRESTORE.
func (t *Terminal) restoreModes() {
	for i := range t.csi.paramCount {
		m := findMode(true, t.csi.getParam(i))
		if isEnabled := (t.savedModes^defaultModes)&m != 0; isEnabled != t.isModeSet(m) {
			t.setMode(m, isEnabled)
		}
	}
}

// reportMode implements DECRQM.
func (t *Terminal) reportMode(isPrivate bool, number int) {
	const unknown, set, reset = 0, 1, 2
	prefix, value := "", unknown
	if isPrivate {
		prefix = "?"
	}
	switch m, alt := findMode(isPrivate, number), isPrivate && isAltMode(number); {
	case t.isModeSet(m), alt && t.isAltScreen():
		value = set
	case m != 0, alt, isPrivate && (number == 1048 || number == columnModeNumber):
		value = reset
	}
	t.queueReply("\x1b[%s%d;%d$y", prefix, number, value)
}

const (
	allKittyFlags = 31
	maxKittyStack = 16
)

func (g *grid) getKittyFlags() uint8 {
	if len(g.kittyFlagStack) == 0 {
		return 0
	}
	return g.kittyFlagStack[len(g.kittyFlagStack)-1]
}

// setKittyFlags pushes, pops or changes the flags of the kitty keyboard protocol.
func (t *Terminal) setKittyFlags() {
	g, flags := t.grid, uint8(t.csi.getParam(0)&allKittyFlags)
	switch t.csi.prefix {
	case '>':
		g.kittyFlagStack = pushBounded(g.kittyFlagStack, flags, maxKittyStack)
	case '<':
		g.kittyFlagStack = g.kittyFlagStack[:max(0, len(g.kittyFlagStack)-t.csi.getCount(0))]
	case '=':
		switch t.csi.getParam(1) {
		case 2:
			flags |= g.getKittyFlags()
		case 3:
			flags = g.getKittyFlags() &^ flags
		}
		g.kittyFlagStack = append(g.kittyFlagStack[:max(0, len(g.kittyFlagStack)-1)], flags)
	}
}

// pushBounded appends item to stack, dropping the oldest item if the stack has limit items.
func pushBounded[T any](stack []T, item T, limit int) []T {
	if len(stack) == limit {
		stack = stack[:copy(stack, stack[1:])]
	}
	return append(stack, item)
}
