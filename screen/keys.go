package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key is a key and the modifiers held with it.
type Key struct {
	code      rune // a character, unshifted if it is a letter, or firstFunctionKey plus an index
	modifiers modifiers
}

// modifiers is a bit mask. The escape sequences encode it plus 1.
type modifiers uint8

const (
	shiftModifier modifiers = 1 << iota
	altModifier
	ctrlModifier
)

const firstFunctionKey = unicode.MaxRune + 1

// functionKeys are sent as CSI number final.
var functionKeys = [...]struct {
	names  string
	number int
	final  byte
}{
	{"up arrowup", 1, 'A'}, {"down arrowdown", 1, 'B'}, {"right arrowright", 1, 'C'}, {"left arrowleft", 1, 'D'},
	{"home", 1, 'H'}, {"end", 1, 'F'},
	{"insert ins", 2, '~'}, {"delete del", 3, '~'},
	{"pageup pgup", 5, '~'}, {"pagedown pgdn pgdown", 6, '~'},
	{"f1", 1, 'P'}, {"f2", 1, 'Q'}, {"f3", 1, 'R'}, {"f4", 1, 'S'},
	{"f5", 15, '~'}, {"f6", 17, '~'}, {"f7", 18, '~'}, {"f8", 19, '~'},
	{"f9", 20, '~'}, {"f10", 21, '~'}, {"f11", 23, '~'}, {"f12", 24, '~'},
}

const keyExamples = "a key is one character or a name such as Enter, Tab, Escape, Backspace, Space, " +
	"Up, Home, PageDown, Delete or F5, after any of Ctrl+, Alt+ and Shift+ (Ctrl+C, C-c, Shift+Tab)"

// ParseKey reads a key such as "Enter", "Ctrl+Shift+Up", "C-c" or "é". Names
// ignore case. A single character keeps its case, except after Ctrl.
func ParseKey(name string) (Key, error) {
	var k Key
	base := name
	for len(base) > 1 {
		i := strings.IndexAny(base[:len(base)-1], "+-")
		if i <= 0 {
			break
		}
		mod := parseModifier(base[:i])
		if mod == 0 {
			return Key{}, fmt.Errorf("key %q has the unknown modifier %q: %s", name, base[:i], keyExamples)
		}
		if k.modifiers&mod != 0 {
			return Key{}, fmt.Errorf("key %q repeats the modifier %q: specify each modifier once, as in Ctrl+Alt+x", name, base[:i])
		}
		k.modifiers, base = k.modifiers|mod, base[i+1:]
	}
	k.code = parseBaseKey(base)
	if k.code == 0 {
		return Key{}, fmt.Errorf("unknown key %q: %s", name, keyExamples)
	}
	if lower := unicode.ToLower(k.code); lower != k.code && unicode.ToUpper(lower) == k.code {
		k.code = lower
		if k.modifiers&ctrlModifier == 0 {
			k.modifiers |= shiftModifier
		}
	}
	if k.modifiers&shiftModifier != 0 && k.isCharacter() && k.code != ' ' && unicode.ToUpper(k.code) == k.code {
		return Key{}, fmt.Errorf(
			"the character of key %q depends on the keyboard layout: pass the character instead, such as ! for Shift+1", name)
	}
	return k, nil
}

func parseModifier(name string) modifiers {
	switch strings.ToLower(name) {
	case "ctrl", "control", "c":
		return ctrlModifier
	case "alt", "meta", "option", "m":
		return altModifier
	case "shift", "s":
		return shiftModifier
	}
	return 0
}

// parseBaseKey returns 0 for an unknown name.
func parseBaseKey(name string) rune {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && isPrintable([]byte(name)) && name != "" {
		return r
	}
	name = strings.ToLower(name)
	switch name {
	case "enter", "return", "\r", "\n":
		return '\r'
	case "tab", "\t":
		return '\t'
	case "escape", "esc", "\x1b":
		return esc
	case "backspace", "bspace":
		return del
	case "space":
		return ' '
	}
	for i, key := range functionKeys {
		for known := range strings.FieldsSeq(key.names) {
			if known == name {
				return firstFunctionKey + rune(i)
			}
		}
	}
	return 0
}

// IsEnter reports whether the key ends a line: Enter with no modifier, Ctrl+M or Ctrl+J.
func (k Key) IsEnter() bool {
	return k == Key{code: '\r'} || k == Key{'m', ctrlModifier} || k == Key{'j', ctrlModifier}
}

// IsEscape reports whether the key is Escape, with no modifier.
func (k Key) IsEscape() bool { return k == Key{code: esc} }

// GetText returns the character that the key types, or "" if it types none.
func (k Key) GetText() string {
	if !k.isCharacter() || k.modifiers&^shiftModifier != 0 {
		return ""
	}
	return string(k.getShiftedRune())
}

func (k Key) isCharacter() bool { return k.code >= ' ' && k.code != del && k.code < firstFunctionKey }

func (k Key) getShiftedRune() rune {
	if k.modifiers&shiftModifier != 0 {
		return unicode.ToUpper(k.code)
	}
	return k.code
}
