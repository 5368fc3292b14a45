package screen

import (
	"errors"
	"strings"
	"testing"
)

func TestKeys(t *testing.T) {
	for _, c := range []struct{ modes, keys, expected string }{
		{"", "Enter return Tab Esc Backspace Space Shift+Enter", "\r\r\t\x1b\x7f \r"},
		{"", "a A Shift+a + - é", "aAA+-é"},
		{"", "Ctrl+C C-c ctrl+space Ctrl+[ Ctrl+? Ctrl+Backspace", "\x03\x03\x00\x1b\x7f\b"},
		{"", "M-x Alt+X C-M-a Alt++ Alt+Enter", "\x1bx\x1bX\x1b\x01\x1b+\x1b\r"},
		{"", "Up Home F1 F5 PgUp Shift+Tab", "\x1b[A\x1b[H\x1bOP\x1b[15~\x1b[5~\x1b[Z"},
		{"\x1b[?1h", "Down End Shift+Ctrl+Left Alt+Delete", "\x1bOB\x1bOF\x1b[1;6D\x1b[3;3~"},
		{"\x1b[>4;1m", "C-c Shift+Enter Ctrl+,", "\x03\x1b[27;2;13~\x1b[27;5;44~"},
		{"\x1b[>4;2m", "C-c A Enter Shift+Tab", "\x1b[27;5;99~A\r\x1b[Z"},
		{"\x1b[?1h\x1b[>1u", "Esc C-c Shift+Enter Enter A Up F3", "\x1b[27u\x1b[99;5u\x1b[13;2u\rA\x1b[A\x1b[13~"},
		{"\x1b[>3u", "Up Tab", "\x1b[A\x1b[1;1:3A\t"},
		{"\x1b[>29u", "Enter a A", "\x1b[13u\x1b[97;;97u\x1b[97:65;2;65u"},
	} {
		term := writeOutput(New(9, 1, 0), c.modes)
		var sent []byte
		for name := range strings.FieldsSeq(c.keys) {
			key, err := ParseKey(name)
			assertEqual(t, err, nil)
			sent = term.AppendKey(sent, key)
		}
		assertEqual(t, string(sent), c.expected)
	}
}

func TestParseKeyErrors(t *testing.T) {
	for name, expected := range map[string]string{
		"": "unknown key", "hello": "unknown key", "Ctrl+": "unknown key", "\xff": "unknown key",
		"Hyper+a": "unknown modifier", "C-Ctrl+a": "repeats", "Shift+1": "keyboard layout",
	} {
		if _, err := ParseKey(name); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("ParseKey(%q) gave %v, expected %q", name, err, expected)
		}
	}
}

func TestPasteAndFocusRequireModes(t *testing.T) {
	term, text := New(9, 1, 0), []byte("a\x1b\x1b[201~b\n")
	assertEqual(t, string(term.AppendFocus(term.AppendPaste(nil, text), true)), string(text))
	writeOutput(term, "\x1b[?2004;1004h")
	assertEqual(t, string(term.AppendFocus(term.AppendPaste(nil, text), true)), "\x1b[200~a[201~b\n\x1b[201~\x1b[I")
}

func TestMouse(t *testing.T) {
	encodeMouse := func(modes string, e MouseEvent) (string, error) {
		sent, err := writeOutput(New(300, 9, 0), "\x1b[?"+modes+"h").AppendMouse(nil, e)
		return string(sent), err
	}
	for _, c := range []struct {
		modes    string
		event    MouseEvent
		expected string
	}{
		{"1000", MouseEvent{MousePress, MouseLeft, 1, 2, 0}, "\x1b[M #\""},
		{"1000", MouseEvent{MouseRelease, MouseRight, 0, 222, 0}, "\x1b[M#\xff!"},
		{"1000;1006", MouseEvent{MouseRelease, MouseRight, 1, 299, 0}, "\x1b[<2;300;2m"},
		{"1000;1006", MouseEvent{MousePress, WheelDown, 0, 0, 0}, "\x1b[<65;1;1M"},
		{"1002;1015", MouseEvent{MouseMove, MouseLeft, 0, 0, 0}, "\x1b[64;1;1M"},
		{"1003;1016", MouseEvent{MouseMove, NoButton, 1, 1, 0}, "\x1b[<35;12;24M"},
		{"1000;1005", MouseEvent{MousePress, MouseLeft, 0, 200, 0}, "\x1b[M é!"},
		{"1002", MouseEvent{MouseMove, NoButton, 0, 0, 0}, ""},
		{"9", MouseEvent{MouseRelease, MouseLeft, 0, 0, 0}, ""},
		{"1000;1006", MouseEvent{MousePress, MouseLeft, 0, 0, 16}, "\x1b[<16;1;1M"},
	} {
		sent, err := encodeMouse(c.modes, c.event)
		assertEqual(t, err, nil)
		assertEqual(t, sent, c.expected)
	}
	_, err := encodeMouse("1006", MouseEvent{})
	assertEqual(t, errors.Is(err, ErrNoMouse), true)
	for _, e := range []MouseEvent{{Col: 223}, {Row: 9}} {
		if _, err := encodeMouse("1000", e); err == nil {
			t.Errorf("%+v gave no error", e)
		}
	}
}
