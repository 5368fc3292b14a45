package screen

import "bytes"

const (
	// A REP that is longer than the screen adds its count to Terminal.repeatBacklog, and
	// every REP subtracts repeatAllowance. Above maxRepeatBacklog, long ones are shortened.
	maxRepeatBacklog = 8 << 20
	repeatAllowance  = 1024

	// maxWriteCost is the number of cell updates that LimitWriteSize allows: some tens of milliseconds.
	maxWriteCost = 64 << 20
)

// repeatCharacter implements REP, a row at a time.
func (t *Terminal) repeatCharacter(count int) {
	if t.lastPrintedRune == 0 {
		return
	}
	character, width := t.cellTemplate|cell(t.lastPrintedRune), min(GetRuneWidth(t.lastPrintedRune), t.cols)
	for count = t.limitRepeatCount(count, width); count > 0; {
		t.putCell(character, width)
		runCount := min(count-1, (t.getPrintEdge()+1-t.x)/width)
		count--
		if t.pendingWrap || runCount <= 0 {
			continue
		}
		r, runWidth := t.grid.rows[t.y], runCount*width
		if t.hasMode(modeInsert) {
			t.insertCells(r, t.x, t.getRightEdge()+1, runWidth)
		}
		run := r.cells[t.x : t.x+runWidth]
		for filled := copy(run, r.cells[t.x-width:t.x]); filled < runWidth; {
			filled += copy(run[filled:], run[:filled])
		}
		t.advanceCursor(r, runWidth)
		count -= runCount
	}
}

// limitRepeatCount bounds the cost of a flood of long repeats. It omits only
// whole rows that would scroll off, so the screen and the cursor are unaffected.
// The history would have a gap, so its lines count as dropped.
func (t *Terminal) limitRepeatCount(count, width int) int {
	t.repeatBacklog = max(0, t.repeatBacklog-repeatAllowance)
	if !t.hasMode(modeAutoWrap) {
		return min(count, t.cols+1)
	}
	rowCapacity := max(1, (t.right-t.left+1)/width)
	// The cursor can take one screenful to reach the bottom margin, and another replaces the older rows.
	excess := count - t.cols - (t.rows-t.y+t.rows)*rowCapacity
	if excess < rowCapacity {
		return count
	}
	if t.repeatBacklog <= maxRepeatBacklog {
		t.repeatBacklog += count
		return count
	}
	if !t.isAltScreen() {
		t.history.endLine()
		t.history.clearLines()
		if t.capture != nil {
			t.capture.hasLostText = true
		}
	}
	return count - excess/rowCapacity*rowCapacity
}

// LimitWriteSize returns the length of a prefix of data that Write applies in a bounded time.
// On a very large screen, a few bytes can rewrite every cell. A caller that holds a lock
// while it writes releases it between such prefixes. On usual sizes, the prefix is the whole PTY read.
func (t *Terminal) LimitWriteSize(data []byte) int {
	operationCost := t.cols * t.rows
	if t.repeatBacklog > maxRepeatBacklog/2 { // a flood of long repeats is under way
		operationCost = max(operationCost, maxParam)
	}
	operationLimit := max(1, maxWriteCost/operationCost)
	if len(data) <= operationLimit {
		return len(data)
	}
	// With side margins (mode 69), each line feed copies the region. Otherwise only escape sequences can.
	maySetSideMargins := bytes.IndexByte(data, '?') >= 0 && bytes.Contains(data, []byte("69"))
	if t.hasMode(modeSideMargins) || maySetSideMargins {
		return operationLimit
	}
	if bytes.Count(data, []byte{esc}) < operationLimit {
		return len(data)
	}
	size := 0
	for range operationLimit {
		size += bytes.IndexByte(data[size:], esc) + 1
	}
	return size
}
