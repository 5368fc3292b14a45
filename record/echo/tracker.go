// Package echo finds where submitted input appears on the screen, so that
// neither a wait nor an answer mistakes it for the program's output.
package echo

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"agent-tty/record/prompt"
	"agent-tty/screen"
)

// Tracker follows input and output on the main screen. It is stored in checkpoints.
type Tracker struct {
	Typing  entry   `json:"typing"`  // the unsubmitted line; its Seq and Line are 0 if there is none
	Pending []entry `json:"pending"` // submitted lines whose echo has not appeared
	Latest  []entry `json:"latest"`  // the last submission, which the program may draw again
	Found   []entry `json:"found"`   // sorted by Line
	// AnyPrompt is set if Latest may be drawn again after a prompt other than its own.
	AnyPrompt bool `json:"anyPrompt"`
	// Run is where the echo of a run began, until the shell starts the command.
	Run *entry `json:"run"`
	// Prompt is the text that preceded the cursor when the latest line was begun.
	Prompt string `json:"prompt"`
	// EditorPrompt is the last Prompt at which the program, not the terminal driver, echoed input.
	EditorPrompt string `json:"editorPrompt"`
	// From is the first line that may still show a pending echo.
	From int64 `json:"from"`
}

const (
	maxEntryLength  = 4 << 10 // the start of a line is enough to identify it
	maxMarginLength = 32      // bytes that a line editor may put before a continuation row
	maxPendingCount = 4096
	maxFoundCount   = 1 << 15
	// maxSearchLines is how far below its input position a pending echo is searched for.
	maxSearchLines = 2 * maxPendingCount
	// lookaheadCount keeps an echo that never appears, as of a command key, from blocking later ones.
	lookaheadCount = 4
)

// IsValid checks the offsets of a Tracker that was read from a checkpoint.
func (tracker *Tracker) IsValid() bool {
	single := []entry{tracker.Typing, *cmp.Or(tracker.Run, &entry{})}
	all := slices.Concat(tracker.Pending, tracker.Latest, tracker.Found, single)
	return !slices.ContainsFunc(all, func(e entry) bool { return e.Offset < 0 })
}

// HandleOutput updates the Tracker after the terminal has drawn output.
func (tracker *Tracker) HandleOutput(terminal *screen.Terminal) {
	tracker.findPending(terminal)
	// The last entry stays, because searches continue from it.
	for len(tracker.Found) > 1 && tracker.Found[0].Line < terminal.GetFirstLineNumber() {
		tracker.Found = tracker.Found[1:]
	}
}

// findPending searches for the pending echoes, in order, in the lines drawn since the last search.
func (tracker *Tracker) findPending(terminal *screen.Terminal) {
	if len(tracker.Pending) == 0 || terminal.GetModes().AltScreen {
		return
	}
	cursorLine, _ := terminal.GetCursorLine()
	firstNumber, cursorNumber := min(tracker.From, cursorLine.Number), cursorLine.Number
	cols, _ := terminal.GetSize()
	for line := range terminal.IterateLines(firstNumber) {
		if line.Number > firstNumber+maxSearchLines {
			break
		}
		if tracker.lookUpFound(line) == nil {
			tracker.matchPending(line, cols, line.Number < cursorNumber)
		}
		if len(tracker.Pending) == 0 {
			return
		}
	}
	tracker.From = cursorNumber
	if cursorNumber > max(tracker.Pending[0].Line, tracker.getLastFoundLine())+maxSearchLines {
		tracker.Pending = nil
	}
}

// matchPending marks the line if it shows one of the next pending entries. A line is finished once the cursor has left it.
func (tracker *Tracker) matchPending(line *screen.Line, cols int, isFinished bool) {
	for index, pending := range tracker.Pending[:min(len(tracker.Pending), lookaheadCount)] {
		pending.Driver = pending.Driver || pending.Pasted && line.Number <= tracker.getLastFoundLine()+2
		if offset, remainder := pending.matchBrokenRow(line, cols, isFinished); remainder != "" {
			tracker.markLine(line, offset)
			tracker.Pending = tracker.Pending[index:]
			tracker.Pending[0] = entry{
				Text: remainder, Seq: pending.Seq, Line: line.Number + 1, Driver: true, Broken: true, withheldSeqs: pending.withheldSeqs,
			}
			return
		}
		if offset := max(pending.matchLine(line, isFinished), tracker.matchContinuation(line, &pending)); offset >= 0 {
			tracker.markLine(line, offset)
			tracker.Pending = tracker.Pending[index+1:]
			return
		}
	}
}

// matchContinuation returns the offset of a multi-line input's later line, or -1. Directly below the
// echo of an earlier line, it accepts continuation prompts that would be output anywhere else.
func (tracker *Tracker) matchContinuation(line *screen.Line, pending *entry) int {
	if pending.Line != 0 || pending.Text == "" || len(tracker.Found) == 0 {
		return -1
	}
	previous := tracker.Found[len(tracker.Found)-1]
	if line.Number != previous.Line+1 || previous.Seq <= pending.Seq {
		return -1
	}
	prefix, ok := bytes.CutSuffix(line.Text, []byte(pending.Text))
	if ok && len(prefix) <= maxMarginLength && prompt.IsContinuation(string(prefix)) {
		return len(prefix)
	}
	return -1
}

func (tracker *Tracker) getLastFoundLine() int64 {
	if len(tracker.Found) == 0 {
		return 0
	}
	return tracker.Found[len(tracker.Found)-1].Line
}

// HandleCommandStart marks a shell's command line, which extends from the given position to the cursor.
func (tracker *Tracker) HandleCommandStart(terminal *screen.Terminal, startLine int64, startOffset int) {
	cursorLine, _ := terminal.GetCursorLine()
	cursorNumber := cursorLine.Number
	if startLine <= 0 || startLine >= cursorNumber {
		startLine, startOffset = cursorNumber-1, 0
	}
	if tracker.Run != nil {
		tracker.Pending = nil
	}
	tracker.Run, tracker.Latest = nil, nil
	for line := range terminal.IterateLines(startLine) {
		if line.Number >= cursorNumber {
			break
		}
		offset := 0
		if knownOffset := tracker.FindOffset(line); knownOffset >= 0 {
			offset = knownOffset
		} else if line.Number == startLine {
			offset = min(startOffset, len(line.Text))
		}
		tracker.markLine(line, offset)
	}
}

func (tracker *Tracker) searchFound(lineNumber int64) (index int, ok bool) {
	return slices.BinarySearchFunc(tracker.Found, lineNumber, func(e entry, number int64) int { return cmp.Compare(e.Line, number) })
}

func (tracker *Tracker) markLine(line *screen.Line, offset int) {
	const prefixLength = 64
	prefix := line.Text[offset:min(len(line.Text), offset+prefixLength)]
	found := entry{Text: strings.ToValidUTF8(string(prefix), ""), Seq: line.Seq, Line: line.Number, Offset: offset}
	index, exists := tracker.searchFound(line.Number)
	if exists {
		tracker.Found[index] = found
		return
	}
	tracker.Found = slices.Insert(tracker.Found, index, found)
	if len(tracker.Found) > maxFoundCount {
		tracker.Found = slices.Delete(tracker.Found, 0, maxFoundCount/4)
	}
}

// lookUpFound returns the echo that was found on the line, unless other text has replaced it.
func (tracker *Tracker) lookUpFound(line *screen.Line) *entry {
	if line.Number > tracker.getLastFoundLine() {
		return nil
	}
	index, ok := tracker.searchFound(line.Number)
	if !ok {
		return nil
	}
	found := &tracker.Found[index]
	if line.Seq <= found.Seq {
		return found
	}
	if found.Text != "" && bytes.HasPrefix(line.Text[min(found.Offset, len(line.Text)):], []byte(found.Text)) {
		return found
	}
	return nil
}

// FindOffset returns the byte offset from which the line repeats submitted input, or -1.
func (tracker *Tracker) FindOffset(line *screen.Line) int {
	if found := tracker.lookUpFound(line); found != nil {
		return min(found.Offset, len(line.Text))
	}
	if len(tracker.Pending) > 0 {
		if run := tracker.Run; run != nil && line.Number == run.Line && run.Offset < len(line.Text) {
			return run.Offset
		}
		if line.Number >= max(tracker.From, 1) {
			if offset := tracker.Pending[0].matchPartial(line); offset >= 0 {
				return offset
			}
		}
	}
	for index := range tracker.Latest {
		latest := &tracker.Latest[index]
		if line.Seq <= latest.Seq {
			continue
		}
		offset := latest.matchAfterPrompt(tracker.EditorPrompt, line.Text)
		if offset < 0 && tracker.AnyPrompt && !latest.Driver {
			offset = latest.matchAfterAnyPrompt(line.Text)
		}
		if offset >= 0 {
			return offset
		}
	}
	return -1
}
