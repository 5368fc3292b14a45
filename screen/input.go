package screen

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The flags of the kitty keyboard protocol.
const (
	kittyDisambiguate = 1 << iota
	kittyEvents
	kittyAlternates
	kittyAllKeys
	kittyText
)

// AppendKey appends what a press and release of k sends in the current modes.
func (t *Terminal) AppendKey(dst []byte, k Key) []byte {
	flags := t.grid.getKittyFlags()
	// Enter, Tab and Backspace keep their legacy bytes, so that a shell is usable after a program crashes.
	usesLegacyEncoding := flags&kittyAllKeys == 0 && k.modifiers == 0 && (k.code == '\r' || k.code == '\t' || k.code == del)
	switch {
	case usesLegacyEncoding || flags&(kittyDisambiguate|kittyEvents|kittyAllKeys) == 0:
		return t.appendLegacyKey(dst, k)
	case flags&kittyAllKeys == 0 && k.GetText() != "":
		dst = append(dst, k.GetText()...)
	default:
		dst = appendKittyKey(dst, k, flags, false)
	}
	if flags&kittyEvents != 0 {
		dst = appendKittyKey(dst, k, flags, true)
	}
	return dst
}

func appendKittyKey(dst []byte, k Key, flags uint8, release bool) []byte {
	number, final := int(k.code), byte('u')
	if k.code >= firstFunctionKey {
		key := functionKeys[k.code-firstFunctionKey]
		number, final = key.number, key.final
		if final == 'R' {
			number, final = 13, '~' // CSI R would be parsed as a cursor position report
		}
	}
	var mods, text string
	if release {
		mods = fmt.Sprintf("%d:3", k.modifiers+1)
	} else if k.modifiers != 0 {
		mods = fmt.Sprint(k.modifiers + 1)
	}
	if flags&kittyText != 0 && !release && k.GetText() != "" {
		text = fmt.Sprintf(";%d", k.getShiftedRune())
	}
	dst = append(dst, "\x1b["...)
	if number != 1 || mods != "" {
		dst = fmt.Append(dst, number)
	}
	if flags&kittyAlternates != 0 && k.getShiftedRune() != k.code {
		dst = fmt.Appendf(dst, ":%d", k.getShiftedRune())
	}
	if mods+text != "" {
		dst = append(dst, ";"+mods+text...)
	}
	return append(dst, final)
}

func (t *Terminal) appendLegacyKey(dst []byte, k Key) []byte {
	if k.code >= firstFunctionKey {
		switch key := functionKeys[k.code-firstFunctionKey]; {
		case k.modifiers != 0:
			return fmt.Appendf(dst, "\x1b[%d;%d%c", key.number, k.modifiers+1, key.final)
		case key.final == '~':
			return fmt.Appendf(dst, "\x1b[%d~", key.number)
		case key.final >= 'P' || t.hasMode(modeAppCursor):
			return append(dst, esc, 'O', key.final)
		default:
			return append(dst, esc, '[', key.final)
		}
	}
	r, isExact := t.getLegacyCharacter(k)
	backTab := k.code == '\t' && k.modifiers&shiftModifier != 0
	switch {
	case k == Key{'\t', shiftModifier}, k.GetText() != "" && k.code != ' ', k.modifiers == 0:
	case t.modifyOtherKeys == 2, t.modifyOtherKeys == 1 && !isExact:
		return fmt.Appendf(dst, "\x1b[27;%d;%d~", k.modifiers+1, k.getShiftedRune())
	}
	if k.modifiers&altModifier != 0 {
		dst = append(dst, esc)
	}
	switch {
	case backTab:
		return append(dst, "\x1b[Z"...)
	case k.code == '\r' && t.hasMode(modeNewline):
		return append(dst, "\r\n"...)
	}
	return utf8.AppendRune(dst, r)
}

// getLegacyCharacter returns the character that k sends, ignoring Alt, and whether it encodes all the other
// modifiers.
func (t *Terminal) getLegacyCharacter(k Key) (r rune, isExact bool) {
	r = k.getShiftedRune()
	switch {
	case r == del && (k.modifiers&ctrlModifier != 0) != t.hasMode(modeBackarrow):
		return '\b', true
	case k.modifiers&ctrlModifier == 0:
		return r, k.modifiers&shiftModifier == 0 || k.isCharacter()
	case r >= '@' && r <= '~', r == ' ':
		return r & 0x1f, k.modifiers&shiftModifier == 0
	}
	if i := strings.IndexRune("2345678/?", r); i >= 0 {
		return rune("\x00\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x7f"[i]), true
	}
	return r, false
}

// AppendPaste appends text as a paste. In bracketed paste mode it adds the markers, and removes the ESC from any
// end marker in text.
func (t *Terminal) AppendPaste(dst, text []byte) []byte {
	if !t.hasMode(modePaste) {
		return append(dst, text...)
	}
	const end = "\x1b[201~"
	dst = append(dst, "\x1b[200~"...)
	for {
		before, after, found := bytes.Cut(text, []byte(end))
		if !found {
			return append(append(dst, text...), end...)
		}
		dst, text = append(append(dst, bytes.TrimRight(before, "\x1b")...), end[1:]...), after
	}
}

// AppendFocus appends a focus report, if the program enabled mode 1004.
func (t *Terminal) AppendFocus(dst []byte, focused bool) []byte {
	switch {
	case !t.hasMode(modeFocus):
		return dst
	case focused:
		return append(dst, "\x1b[I"...)
	}
	return append(dst, "\x1b[O"...)
}
