package attach

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"

	"agent-tty/screen"
)

// keystroke is a prefix of terminal input, classified for the log. With neither isText nor keyName, it is not stored.
type keystroke struct {
	length  int
	isText  bool
	keyName string // in the syntax of send-keys
}

// splitKeystroke returns the run of printable text, the paste or the single key at the start of input, which is not empty.
func splitKeystroke(input []byte) keystroke {
	if bytes.HasPrefix(input, []byte(pasteStart)) {
		if index := bytes.Index(input, []byte(pasteEnd)); index >= 0 {
			return keystroke{length: index + len(pasteEnd)}
		}
		return keystroke{length: len(input)}
	}
	if textLength := len(input) - len(bytes.TrimLeftFunc(input, func(r rune) bool { return !unicode.IsControl(r) })); textLength > 0 {
		return keystroke{length: textLength, isText: true}
	}
	length, event := new(uv.EventDecoder).Decode(input)
	stroke := keystroke{length: max(length, 1)}
	press, isPress := event.(uv.KeyPressEvent)
	if !isPress {
		return stroke
	}
	var modifiers string
	for _, modifier := range []struct {
		mask uv.KeyMod
		name string
	}{{uv.ModCtrl, "Ctrl+"}, {uv.ModAlt, "Alt+"}, {uv.ModShift, "Shift+"}} {
		if press.Mod.Contains(modifier.mask) {
			modifiers += modifier.name
		}
	}
	base := uv.Key{Code: press.Code}.Keystroke()
	isCharacter := utf8.RuneCountInString(base) == 1 || press.Code == uv.KeySpace
	if isCharacter && !press.Mod.Contains(uv.ModCtrl) && !press.Mod.Contains(uv.ModAlt) {
		return stroke // the kitty protocol encodes text as keys, and named keys are stored even if they are not echoed
	}
	if longName, isAbbreviated := map[string]string{"esc": "Escape", "pgup": "PageUp", "pgdown": "PageDown"}[base]; isAbbreviated {
		base = longName
	} else if len(base) > 1 || press.Mod.Contains(uv.ModCtrl) && len(base) == 1 {
		base = strings.ToUpper(base[:1]) + base[1:]
	}
	if _, err := screen.ParseKey(modifiers + base); err == nil {
		stroke.keyName = modifiers + base
	}
	return stroke
}
