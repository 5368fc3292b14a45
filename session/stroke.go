package session

import (
	"bytes"
	"strings"

	"agent-tty/screen"
	"agent-tty/session/readiness"
)

// stroke is bytes that are written together.
type stroke struct {
	encode      func(*screen.Terminal) []byte // called just before the write, for the modes at that time
	kind        readiness.InputKind
	isEnter     bool
	isGapForced bool
}

func classifyBytes(data []byte) readiness.InputKind {
	switch {
	case string(data) == "\x1b":
		return readiness.InputEscape
	case bytes.ContainsAny(data, "\r\n\x03\x04\x1a"):
		return readiness.InputLine
	}
	return readiness.InputText
}

// classify refines the kind of a key, such as Ctrl+C or Escape, by its encoding.
func (st stroke) classify(encoded []byte) readiness.InputKind {
	if st.kind == readiness.InputKey && classifyBytes(encoded) != readiness.InputText {
		return classifyBytes(encoded)
	}
	return st.kind
}

// isSignal reports whether the stroke is Ctrl+C, Ctrl+Z or Ctrl+\, which need no reader.
func (st stroke) isSignal(terminal *screen.Terminal) bool {
	return st.kind != readiness.InputText && bytes.ContainsAny(st.encode(terminal), "\x03\x1a\x1c")
}

func newTextStroke(text []byte) stroke {
	encode := func(*screen.Terminal) []byte { return text }
	return stroke{encode: encode, kind: classifyBytes(text), isEnter: string(text) == "\r" || string(text) == "\n"}
}

func newKeyStroke(key screen.Key) stroke {
	encode := func(terminal *screen.Terminal) []byte { return terminal.AppendKey(nil, key) }
	st := stroke{encode: encode, kind: readiness.InputKey, isEnter: key.IsEnter()}
	if key.GetText() != "" {
		st.kind = readiness.InputText
	} else if st.isEnter {
		st.kind = readiness.InputLine
	}
	return st
}

func newPasteStroke(text []byte) stroke {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // programs treat each of the two bytes as a line end
	return stroke{encode: func(terminal *screen.Terminal) []byte { return terminal.AppendPaste(nil, text) }, kind: readiness.InputText}
}

// splitFinalNewline makes a final newline a stroke of its own, as a person's Enter is.
func splitFinalNewline(text []byte) []stroke {
	body := bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
	if len(body) == 0 || len(body) == len(text) {
		return []stroke{newTextStroke(text)}
	}
	first, last := newTextStroke(body), newTextStroke(text[len(body):])
	last.isEnter = true
	if first.kind == readiness.InputLine {
		first.kind = readiness.InputText
	}
	return []stroke{first, last}
}

// buildLineStrokes returns the strokes that type a line and press Enter.
func buildLineStrokes(line string, hasBracketedPaste, isGapForced bool) []stroke {
	key, _ := screen.ParseKey("Enter")
	enter := newKeyStroke(key)
	enter.isGapForced = isGapForced
	switch {
	case line == "":
		return []stroke{enter}
	case strings.Contains(line, "\n") && !isGapForced && !hasBracketedPaste:
		// Such a program acts on each line at once, and its output must not run into the last line's echo.
		return []stroke{newTextStroke([]byte(line + "\r"))}
	case strings.ContainsAny(line, "\n\t"): // a paste is submitted once, and triggers no completion
		return []stroke{newPasteStroke([]byte(line)), enter}
	}
	return []stroke{newTextStroke([]byte(line)), enter}
}
