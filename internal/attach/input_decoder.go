package attach

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"agent-tty/screen"
)

const (
	esc          = 0x1b
	ctrlC        = 0x03
	ctrlBracket  = 0x1d
	pasteStart   = "\x1b[200~"
	pasteEnd     = "\x1b[201~"
	maxKeyLength = 64
)

// inputDecoder finds the detach key and the mouse reports in terminal input.
type inputDecoder struct {
	detachOnInterrupt bool

	pending   []byte // an incomplete escape sequence
	isPasting bool
	out       []byte
}

// decodeInput returns the bytes for the program, up to the detach key if that was pressed. They are valid until the next call.
func (d *inputDecoder) decodeInput(p []byte, mouse func([]byte, screen.MouseEvent) []byte) (keys []byte, detach bool) {
	if len(p) == 1 && p[0] == ctrlBracket { // even in a paste, whose end marker may have been lost
		return nil, true
	} else if len(d.pending) > 0 {
		p, d.pending = append(d.pending, p...), nil
	} else if string(p) == "\x1b" && !d.isPasting {
		return p, false // the Escape key must not wait
	}
	for d.out = d.out[:0]; len(p) > 0; {
		size := getTokenLength(p)
		if size == 0 {
			d.pending = bytes.Clone(p)
			break
		}
		token := p[:size]
		p = p[size:]
		switch {
		case d.isPasting || string(token) == pasteStart:
			d.isPasting = string(token) != pasteEnd
		case token[0] == ctrlBracket, token[0] == ctrlC && d.detachOnInterrupt, size > 2 && isDetachKey(string(token[2:])):
			return d.out, true
		case size > 2 && token[2] == '<':
			if e, ok := parseMouse(string(token[3:])); ok {
				d.out = mouse(d.out, e)
				continue
			}
		}
		d.out = append(d.out, token...)
	}
	return d.out, false
}

// flushPending returns the incomplete escape sequence. In a paste it stays pending, because it may be the end marker.
func (d *inputDecoder) flushPending() (keys []byte) {
	if !d.isPasting {
		keys, d.pending = d.pending, nil
	}
	return keys
}

// getTokenLength returns the length of the CSI sequence that starts p, 0 if it is unfinished, and 1 if there is none.
func getTokenLength(p []byte) int {
	if p[0] != esc || len(p) > 1 && p[1] != '[' {
		return 1
	}
	for i := 2; i < len(p); i++ {
		if c := p[i]; c < ' ' || c > '~' || i == maxKeyLength {
			return 1
		} else if c >= '@' {
			return i + 1
		}
	}
	return 0
}

// isDetachKey reports whether a CSI sequence, without its introducer, is a press of Ctrl+].
func isDetachKey(sequence string) bool {
	fields := strings.Split(sequence[:len(sequence)-1], ";")
	switch final := sequence[len(sequence)-1]; {
	case final == 'u' && len(fields) >= 2: // kitty: key:shifted:base ; modifiers:event
		modifiers, event, _ := strings.Cut(fields[1], ":")
		return slices.Contains(strings.Split(fields[0], ":"), "93") && isCtrlModifier(modifiers) && event != "3"
	case final == '~' && len(fields) == 3: // modifyOtherKeys: 27 ; modifiers ; key
		return fields[0] == "27" && fields[2] == "93" && isCtrlModifier(fields[1])
	case final == '_' && len(fields) >= 4: // win32-input-mode: key ; scan code ; character ; down
		return fields[2] == "29" && fields[3] == "1"
	}
	return false
}

// isCtrlModifier ignores the lock keys, and Shift, which some layouts need for a bracket.
func isCtrlModifier(modifiers string) bool {
	const shift, ctrl, capsLock, numLock = 1, 4, 64, 128
	n, _ := strconv.Atoi(modifiers)
	return (n-1)&^(shift|capsLock|numLock) == ctrl
}

// parseMouse parses an SGR mouse report, starting after its "<".
func parseMouse(report string) (e screen.MouseEvent, ok bool) {
	const buttonBits, modifierBits, motion, wheel, extraButtons = 3, 4 | 8 | 16, 32, 64, 128
	final := report[len(report)-1]
	fields := strings.Split(report[:len(report)-1], ";")
	var numbers [3]int
	if len(fields) != len(numbers) || final != 'M' && final != 'm' {
		return e, false
	}
	for i, field := range fields {
		number, err := strconv.Atoi(field)
		if err != nil {
			return e, false
		}
		numbers[i] = number
	}
	code := numbers[0]
	e = screen.MouseEvent{Button: screen.MouseButton(code & buttonBits), Modifiers: uint8(code & modifierBits)}
	e.Col, e.Row = max(numbers[1]-1, 0), max(numbers[2]-1, 0)
	if high := code & (wheel | extraButtons); high != 0 {
		e.Button += screen.WheelUp + screen.MouseButton(high-wheel) // extra buttons follow the wheel in MouseButton
	}
	if final == 'm' {
		e.Action = screen.MouseRelease
	} else if code&motion != 0 {
		e.Action = screen.MouseMove
	}
	return e, true
}
