package timeline

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agent-tty/record"
	"agent-tty/render"
	"agent-tty/screen"
)

const (
	inputDisplayTime  = 1500 * time.Millisecond
	maxKeyLabels      = 8
	maxKeyLabelLength = 24 // in characters
)

// overlayState tracks the keys, the caption and the mouse pointer that a video frame shows.
//
// Stored text can still be a password, if another recorder or an older release stored it. So it is
// shown only once the program has drawn it, except on the alternate screen, where letters are commands.
type overlayState struct {
	showKeys       bool
	onlyEchoedKeys bool // make no exception for the alternate screen
	keys           []keyLabel
	caption        string
	pointer        render.Pointer
	expiryTime     time.Duration // of the keys and the pointer
}

// keyLabel is a named key or a run of typed text.
type keyLabel struct {
	typedText string
	hasOutput bool   // the program has written since typedText changed
	label     string // empty while it must not be shown
}

func (o *overlayState) applyEvent(e TimedEvent) {
	switch {
	case IsOutput(e.Event):
		for i := range o.keys {
			o.keys[i].hasOutput = true
		}
	case e.Type == record.Caption:
		o.caption = e.Label
	case isPointerEvent(e.Event):
		isPressed := !strings.Contains(e.Label, "move") && !strings.Contains(e.Label, "scroll") && e.Label != "up"
		o.pointer = render.Pointer{Visible: true, Pressed: isPressed, Row: *e.Row, Col: *e.Col}
		o.expiryTime = e.Elapsed + inputDisplayTime
	}
	if !o.showKeys || !isInput(e.Event) || e.Secret {
		return
	}
	o.expiryTime = e.Elapsed + inputDisplayTime
	switch e.Type {
	case record.InputPaste:
		o.addKey("Paste")
	case record.InputMouse:
		o.addKey(e.Label)
	case record.InputKeys:
		for _, key := range e.Keys {
			o.addKey(key)
		}
	case record.InputText:
		for data := e.Data; len(data) > 0; {
			key, size := decodeKey(data)
			o.addKey(key)
			data = data[size:]
		}
	}
}

func isPointerEvent(e *record.Event) bool {
	return e.Type == record.InputMouse && e.Row != nil && e.Col != nil
}

// GetKeyChar returns the ASCII character that a key name stands for, if it does.
func GetKeyChar(key string) (char byte, isChar bool) {
	if letter, hasShift := strings.CutPrefix(strings.ToLower(key), "shift+"); hasShift {
		key = strings.ToUpper(letter)
	}
	if len(key) != 1 {
		return 0, false
	}
	return key[0], true
}

func (o *overlayState) addKey(key string) {
	if char, isChar := GetKeyChar(key); isChar {
		key = string(char)
	}
	last := len(o.keys) - 1
	switch {
	case key == "" || strings.ContainsFunc(key, unicode.IsControl):
	case utf8.RuneCountInString(key) > 1:
		o.keys = append(o.keys, keyLabel{label: key})
	case last >= 0 && o.keys[last].typedText != "":
		text := []rune(o.keys[last].typedText + key)
		o.keys[last].typedText, o.keys[last].hasOutput = string(text[max(len(text)-maxKeyLabelLength, 0):]), false
	default:
		o.keys = append(o.keys, keyLabel{typedText: key})
	}
	o.keys = o.keys[max(len(o.keys)-maxKeyLabels, 0):]
}

// decodeKey names the key at the start of raw input. Replies to queries have no name.
func decodeKey(data []byte) (key string, size int) {
	switch b := data[0]; {
	case b == '\r' || b == '\n':
		return "Enter", 1
	case b == '\t':
		return "Tab", 1
	case b == 0x7f:
		return "Backspace", 1
	case b != '\x1b' && b < ' ':
		return "Ctrl+" + string(rune(b+'@')), 1
	case b != '\x1b':
		r, n := utf8.DecodeRune(data)
		return string(r), n
	case bytes.HasPrefix(data, []byte("\x1b[200~")):
		return "Paste", len(data)
	case len(data) > 2 && isOneOf(data[1], "]P_"):
		return "", len(data)
	case len(data) > 2 && isOneOf(data[1], "[O"):
		end := bytes.IndexFunc(data[2:], func(r rune) bool { return r >= '@' })
		if end < 0 {
			return "", len(data)
		}
		names := [...]string{"Up", "Down", "Right", "Left", "Home", "End", "Shift+Tab", "Delete", "PageUp", "PageDown"}
		if i := slices.Index([]string{"A", "B", "C", "D", "H", "F", "Z", "3~", "5~", "6~"}, string(data[2:end+3])); i >= 0 {
			key = names[i]
		}
		return key, end + 3
	}
	return "Escape", 1
}

// expireInput removes the keys and the pointer if they have expired by now, and returns when they did.
func (o *overlayState) expireInput(now time.Duration) (expiryTime time.Duration, expired bool) {
	if len(o.keys) == 0 && !o.pointer.Visible || now < o.expiryTime {
		return 0, false
	}
	o.keys, o.pointer = nil, render.Pointer{}
	return o.expiryTime, true
}

func (o *overlayState) buildOverlay(frame *screen.Frame) render.Overlay {
	overlay := render.Overlay{Caption: o.caption, Pointer: o.pointer}
	for i := range o.keys {
		key := &o.keys[i]
		isCommand := frame.Alt && !o.onlyEchoedKeys
		if key.typedText != "" && key.label != key.typedText && (isCommand || key.hasOutput && isEchoed(frame, key.typedText)) {
			key.label = key.typedText
		}
		if key.label == " " {
			overlay.Keys = append(overlay.Keys, "Space")
		} else if key.label != "" {
			overlay.Keys = append(overlay.Keys, key.label)
		}
	}
	return overlay
}

// isEchoed reports whether typed text is at the cursor, or is long enough to be
// recognised elsewhere on the screen.
func isEchoed(f *screen.Frame, typed string) bool {
	var text strings.Builder
	for y, row := range f.Rows {
		for x, c := range row.Cells {
			if y == f.Cursor.Row && x == f.Cursor.Col && strings.HasSuffix(text.String(), typed) {
				return true
			}
			text.WriteString(c.GetText())
		}
	}
	return len(typed) >= 4 && strings.Contains(text.String(), typed)
}
