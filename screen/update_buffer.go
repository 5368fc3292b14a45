package screen

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	// BeginUpdate and EndUpdate delimit a synchronized update (mode 2026).
	BeginUpdate = "\x1b[?2026h"
	EndUpdate   = "\x1b[?2026l"

	maxUpdateBytes = 4 << 20
	// maxBulkCount bounds the time that applying one update takes. A real frame has a few such sequences.
	maxBulkCount = 256
	// maxIncompleteBytes is the longest incomplete escape sequence that CountIncompleteBytes reports.
	maxIncompleteBytes = 64
)

// UpdateBuffer withholds output while a synchronized update is open, so that a
// Terminal never shows a partly drawn frame. It has no clock: the caller flushes
// an update that stays open too long. The zero value is ready to use.
type UpdateBuffer struct {
	pending   []byte
	bulkCount int // the sequences in pending that can rewrite the whole screen
}

// Append adds data and returns the output that can be applied now. isNewUpdate
// reports that data left a new update open, for which the caller starts a timeout.
//
// An update is released early if it exceeds a limit on its size or cost, or if data ends in
// a query, since the program is then waiting for the reply. data must not end inside a CSI;
// see CountIncompleteBytes. The result can alias data.
func (b *UpdateBuffer) Append(data []byte) (ready []byte, isNewUpdate bool) {
	wasOpen := b.HasOpenUpdate()
	start := findOpenUpdate(data, wasOpen)
	bulkCount := countBulkSequences(data[start:])
	isOverLimit := len(b.pending)+len(data) > maxUpdateBytes || b.bulkCount+bulkCount > maxBulkCount
	if start < len(data) && (isOverLimit || endsInQuery(data)) {
		bulkCount = 0
		start = len(data)
	}
	ready = data[:start]
	if wasOpen && start > 0 {
		ready = append(b.Flush(), ready...)
	}
	isNewUpdate = !b.HasOpenUpdate() && start < len(data)
	b.pending, b.bulkCount = append(b.pending, data[start:]...), b.bulkCount+bulkCount
	return ready, isNewUpdate
}

// HasOpenUpdate reports whether output is being withheld.
func (b *UpdateBuffer) HasOpenUpdate() bool { return len(b.pending) > 0 }

// Flush returns the withheld output. The rest of that update is not withheld.
func (b *UpdateBuffer) Flush() []byte {
	pending := b.pending
	*b = UpdateBuffer{}
	return pending
}

// findOpenUpdate returns the offset of the update that is open at the end of data, or len(data) if none is.
func findOpenUpdate(data []byte, wasOpen bool) (start int) {
	if !wasOpen {
		start = len(data)
	}
	// "?" is rare in output, and ESC always starts a new sequence, so only these candidates need parsing.
	for offset := 0; ; {
		index := bytes.IndexByte(data[offset:], '?')
		if index < 0 {
			return start
		}
		offset += index + 1
		var sequence controlSequence
		if !bytes.HasSuffix(data[:offset], []byte("\x1b[?")) || sequence.parseBody(data[offset-1:]) == 0 {
			continue
		}
		if sequence.intermediate != 0 || !sequence.hasParam(syncModeNumber) {
			continue
		}
		switch sequence.final {
		case 'h':
			start = min(start, offset-len("\x1b[?"))
		case 'l':
			start = len(data)
		}
	}
}

// countBulkSequences counts the sequences whose cost is proportional to the screen's area.
func countBulkSequences(data []byte) (count int) {
	var sequence controlSequence
	for token := range new(Tokenizer).Tokenize(data) {
		isBulk := false
		if token.Kind == EscapeToken {
			isBulk = slices.Contains([]string{"c", "#8", "6", "9"}, string(token.Body))
		} else if token.Kind == CSIToken && token.Body[len(token.Body)-1] != 'm' && sequence.parseBody(token.Body) > 0 {
			switch string(sequence.appendName(make([]byte, 0, 3))) {
			case "J", "?J", " @", " A", "'}", "'~", "$x", "$z", "${", "$v":
				isBulk = true
			case "b":
				isBulk = sequence.getParam(0) > MaxSize
			}
		}
		if isBulk {
			count++
		}
	}
	return count
}

// endsInQuery reports whether the last sequence in data makes a terminal reply.
func endsInQuery(data []byte) bool {
	start := bytes.LastIndexByte(bytes.TrimSuffix(data, []byte(stringTerminator)), esc)
	if start < 0 {
		return false
	}
	var tokenizer Tokenizer
	token := tokenizer.ReadToken(data[start:])
	return start+len(token.Raw) == len(data) && token.IsQuery()
}

// IsQuery reports whether the token requests a reply from the terminal.
func (token Token) IsQuery() bool {
	body := token.Body
	switch token.Kind {
	case EscapeToken:
		return string(body) == "Z"
	case OSCToken:
		return bytes.HasSuffix(body, []byte(";?")) || string(body) == "1337;ReportCellSize"
	case DCSToken:
		return bytes.HasPrefix(body, []byte("+q")) || bytes.HasPrefix(body, []byte("$q"))
	case APCToken:
		control, _, _ := bytes.Cut(body, []byte(";"))
		return bytes.HasPrefix(control, []byte("G")) && bytes.Contains(control, []byte("a=q"))
	case CSIToken:
		var sequence controlSequence
		if sequence.parseBody(body) == 0 {
			return false
		}
		switch string(sequence.appendName(nil)) {
		case "c", ">c", "=c", "n", "?n", ">q", "$p", "?$p", "?u", "?m", "?S":
			return true
		case "t":
			return sequence.getParam(0) >= 11 && sequence.getParam(0) <= 21
		}
	}
	return false
}

// CountIncompleteBytes returns the length of the incomplete UTF-8 character, ESC
// or short CSI at the end of data. The caller prepends those bytes to its next read.
func CountIncompleteBytes(data []byte) int {
	tail := data[max(0, len(data)-maxIncompleteBytes):]
	if start := bytes.LastIndexByte(tail, esc); start >= 0 {
		params, isCSI := bytes.CutPrefix(tail[start+1:], []byte("["))
		isComplete := bytes.ContainsFunc(params, func(r rune) bool { return r < ' ' || r >= '@' })
		if len(params) == 0 || isCSI && !isComplete {
			return len(tail) - start
		}
	}
	for size := 1; size < utf8.UTFMax && size <= len(data); size++ {
		suffix := data[len(data)-size:]
		if utf8.FullRune(suffix) && utf8.RuneStart(suffix[0]) {
			break
		}
		if !utf8.FullRune(suffix) {
			return size
		}
	}
	return 0
}
