package timeline

import (
	"bytes"
	"strings"

	"agent-tty/record"
	"agent-tty/screen"
)

// rewriteOutput replaces the Data of each output event. newFilter is called once per iteration.
func rewriteOutput(events record.Events, newFilter func() func(data []byte) []byte) record.Events {
	return func(yield func(*record.Event, error) bool) {
		filter := newFilter()
		var rewritten record.Event
		for e, err := range events {
			if err == nil && IsOutput(e) {
				rewritten = *e
				rewritten.Data = filter(e.Data)
				e = &rewritten
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// Sanitize keeps only the output that draws text. Queries, titles, clipboard writes, directory
// reports, images and unknown sequences are dropped, because they describe the recording machine or
// act on the viewer's. A hyperlink is kept if it is http or https and isLinkAllowed accepts it.
// No sequence is left split across events.
func Sanitize(events record.Events, isLinkAllowed func(target string) bool) record.Events {
	return rewriteOutput(events, func() func([]byte) []byte {
		return (&sanitizer{isLinkAllowed: isLinkAllowed}).filterOutput
	})
}

type sanitizer struct {
	isLinkAllowed func(target string) bool
	tokenizer     screen.Tokenizer
	output        []byte
}

// filterOutput returns the safe part of data, valid until the next call.
func (s *sanitizer) filterOutput(data []byte) []byte {
	s.output = s.output[:0]
	for token := range s.tokenizer.Tokenize(data) {
		isSafe := false
		switch token.Kind {
		case screen.TextToken:
			isSafe = true
		case screen.ControlToken:
			isSafe = token.Body[0] >= '\a' && token.Body[0] <= 0x0f
		case screen.EscapeToken:
			isSafe = isOneOf(token.Body[0], "()*+#") || isOneOf(token.Body[0], "6789=>DEHMNOcno")
		case screen.CSIToken:
			isSafe = isDrawingCSI(token.Body)
			s.appendSafeModes(token.Body)
		case screen.OSCToken:
			s.appendSafeOSC(token)
		}
		if isSafe {
			s.output = token.AppendTo(s.output)
		}
	}
	return s.output
}

// splitCSI splits the body of a CSI. The intermediates include any private marker other than '?'.
func splitCSI(body []byte) (isPrivate bool, params, intermediates []byte, final byte) {
	rest, isPrivate := bytes.CutPrefix(body[:len(body)-1], []byte("?"))
	length := 0
	for length < len(rest) && rest[length] >= '0' && rest[length] <= ';' {
		length++
	}
	return isPrivate, rest[:length], rest[length:], body[len(body)-1]
}

func isDrawingCSI(body []byte) bool {
	isPrivate, _, intermediates, final := splitCSI(body)
	if isPrivate {
		return len(intermediates) == 0 && isOneOf(final, "JK")
	}
	switch string(intermediates) {
	case "":
		return isOneOf(final, "m@ABCDEFGHIJKLMPSTXZ`abdefgjkrsu")
	case " ":
		return isOneOf(final, "@Aq")
	case "!":
		return final == 'p'
	case `"`:
		return final == 'q'
	case "'":
		return isOneOf(final, "}~")
	case "$":
		return isOneOf(final, "rtvxz{")
	}
	return false
}

// appendSafeModes appends one sequence for each safe mode that a CSI sets, resets, saves or restores.
func (s *sanitizer) appendSafeModes(body []byte) {
	if !isOneOf(body[len(body)-1], "hlsr") {
		return
	}
	isPrivate, params, intermediates, final := splitCSI(body)
	if len(intermediates) > 0 || !isPrivate && isOneOf(final, "sr") {
		return
	}
	for number := range bytes.SplitSeq(params, []byte(";")) {
		name := string(bytes.TrimLeft(number, "0"))
		if isPrivate {
			name = "?" + name
		}
		if _, isSafe := LookupSafeMode(name); isSafe {
			s.output = append(append(append(s.output, "\x1b["...), name...), final)
		}
	}
}

// LookupSafeMode reports whether a mode, named as in a CSI, makes a terminal send nothing, and its default state.
func LookupSafeMode(name string) (isSetByDefault, isSafe bool) {
	switch name {
	case "?7", "?25":
		return true, true
	case "4", "20", "?1", "?5", "?6", "?12", "?45", "?47", "?69", "?1045", "?1047", "?1048", "?1049", "?2004", "?2026", "?2027":
		return false, true
	}
	return false, false
}

func (s *sanitizer) appendSafeOSC(token screen.Token) {
	command, arguments, _ := bytes.Cut(token.Body, []byte(";"))
	isComplete := !token.IsTruncated
	token.IsBellTerminated = true
	switch string(command) {
	case "4", "10", "11", "12", "104", "110", "111", "112":
		if isComplete && isPrintableASCII(arguments) && !bytes.Contains(arguments, []byte("?")) {
			s.output = token.AppendTo(s.output)
		}
	case "8":
		// Any link ends the previous one, so a dropped link is replaced by an empty one.
		s.output = append(s.output, "\x1b]8;;"...)
		_, target, _ := bytes.Cut(arguments, []byte(";"))
		isWebLink := bytes.HasPrefix(target, []byte("https://")) || bytes.HasPrefix(target, []byte("http://"))
		if isComplete && isWebLink && isPrintableASCII(target) && s.isLinkAllowed(string(target)) {
			s.output = append(s.output, target...)
		}
		s.output = append(s.output, '\a')
	}
}

func isPrintableASCII(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r >= 0x7f })
}

func isOneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }
