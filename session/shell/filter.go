package shell

import (
	"bytes"
	"slices"
	"strings"

	"agent-tty/screen"
)

type filterKind uint8

const (
	filterRedraw   filterKind = iota // Readline drawing its prompt again around the load key
	filterHookLoad                   // the echo of the line that loads the hooks
	filterProbe
	filterWrapper
)

// echoFilter withholds the echo of our own keystrokes from the screen.
type echoFilter struct {
	kind       filterKind
	keystrokes string
	command    string // drawn instead of a wrapper
	withheld   []byte
}

func (filter *echoFilter) isKind(kind filterKind) bool { return filter != nil && filter.kind == kind }

// IsFiltering reports whether output is being withheld.
func (s *State) IsFiltering() bool { return s.filter != nil }

// HasWithheldLine reports whether the withheld output includes a complete line.
func (s *State) HasWithheldLine() bool {
	return s.filter != nil && bytes.IndexByte(s.filter.withheld, '\n') >= 0
}

// FilterOutput returns the part of output that is to be drawn now.
func (s *State) FilterOutput(output []byte) []byte {
	if s.filter == nil {
		return output
	}
	s.filter.withheld = append(s.filter.withheld, output...)
	if s.filter.kind == filterHookLoad { // fish 4 reads no key until its queries are answered
		return selectTokens(output, screen.Token.IsQuery)
	}
	return nil
}

// ReleaseOutput ends the filtering, and returns all that was withheld.
func (s *State) ReleaseOutput() []byte {
	if s.filter == nil {
		return nil
	}
	withheld := s.filter.withheld
	s.filter = nil
	return withheld
}

// ReleaseRedraw is ReleaseOutput if only a redraw is being withheld.
func (s *State) ReleaseRedraw() []byte {
	if !s.filter.isKind(filterRedraw) {
		return nil
	}
	return s.ReleaseOutput()
}

// endRedraw drops a complete redraw, whose row erasure would remove output that had no final newline.
func (s *State) endRedraw(isPromptDrawn bool) []byte {
	isOnlyRedraw := isPromptDrawn && !s.HasWithheldLine()
	withheld := s.ReleaseOutput()
	if isOnlyRedraw {
		return nil
	}
	return withheld
}

// ReplaceEcho ends the filtering, and returns output that shows the command as if it had been typed.
func (s *State) ReplaceEcho() []byte {
	if !s.filter.isKind(filterWrapper) {
		return s.ReleaseOutput()
	}
	filter := s.filter
	s.filter = nil
	// A literal echo can be cut out exactly, which preserves what background jobs printed meanwhile.
	before, after, isLiteral := bytes.Cut(filter.withheld, []byte(strings.TrimRight(filter.keystrokes, "\r\n")+"\r\n"))
	if !isLiteral || filter.keystrokes == "" || strings.Count(filter.keystrokes, "\r") > 1 {
		before, after = nil, selectTokens(filter.withheld, isModeChange)
	}
	after = bytes.Replace(after, []byte("+ __att_begin\r\n"), nil, 1) // printed under set -x
	return slices.Concat(before, formatEcho(strings.TrimRight(filter.command, "\n")+"\n"), after)
}

// releaseAfterExit keeps the relay's last message, and replaces the echo of a wrapper that precedes it.
func (s *State) releaseAfterExit() []byte {
	if !s.filter.isKind(filterWrapper) {
		return s.ReleaseOutput()
	}
	_, message, found := bytes.CutLast(s.filter.withheld, []byte("2>/dev/null"+inlineEnd))
	if !found {
		return s.ReleaseOutput()
	}
	return append(s.ReplaceEcho(), bytes.TrimLeft(message, "\r\n")...)
}

// formatEcho returns text as a terminal driver echoes it, with control characters in caret notation.
func formatEcho(text string) (echo []byte) {
	for _, c := range []byte(text) {
		switch {
		case c == '\n':
			echo = append(echo, '\r', '\n')
		case c < ' ' && c != '\t' || c == 0x7f:
			echo = append(echo, '^', c^0x40)
		default:
			echo = append(echo, c)
		}
	}
	return echo
}

// isModeChange matches private modes, keyboard protocols and the keypad mode.
func isModeChange(token screen.Token) bool {
	body := string(token.Body)
	if token.Kind == screen.EscapeToken {
		return body == "=" || body == ">"
	}
	isPrivate := token.Kind == screen.CSIToken && strings.IndexAny(body, "?<>=") == 0
	return isPrivate && strings.Contains("hlum", body[len(body)-1:]) && !token.IsQuery()
}

func selectTokens(output []byte, isSelected func(screen.Token) bool) (selected []byte) {
	for _, token := range screen.SplitTokens(output) {
		if isSelected(token) {
			selected = token.AppendTo(selected)
		}
	}
	return selected
}
