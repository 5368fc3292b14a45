package secrets

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"agent-tty/protocol"
)

const minSensitiveLength = 8 // in characters

// IsSensitiveName reports whether exports mask the value of an environment variable.
func IsSensitiveName(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "TOKEN") || strings.Contains(name, "SECRET") || strings.Contains(name, "PASSWORD") ||
		strings.HasSuffix(name, "KEY")
}

type variable struct{ name, value string }

// Detector locates the values of sensitive variables in a session's events. The zero value finds nothing.
type Detector struct {
	variables  []variable
	candidates *candidateIndex
	match      match
	// tail is the output from the start of the oldest pending match, and tailEvents are its events.
	tail       []byte
	tailEvents []tailEvent
}

// tailEvent says that the event's data starts at an offset of Detector.tail, which may be negative.
type tailEvent struct {
	seq    int64
	offset int
}

// NewDetector takes an environment as NAME=value strings. Each line of a value is located separately.
func NewDetector(environment []string) Detector {
	var d Detector
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if !IsSensitiveName(name) {
			continue
		}
		for index, line := range strings.FieldsFunc(value, isLineBreak) {
			lineName := name
			if index > 0 {
				lineName = fmt.Sprintf("%s#%d", name, index)
			}
			if line = strings.TrimSpace(line); utf8.RuneCountInString(line) >= minSensitiveLength {
				d.variables = append(d.variables, variable{lineName, line})
			}
		}
	}
	if len(d.variables) > 0 {
		d.candidates = new(candidateIndex)
	}
	for _, v := range d.variables {
		d.candidates.addValue(v.value)
	}
	return d
}

// ScanOutput returns one location for each value that the output of event seq completes.
func (d *Detector) ScanOutput(seq int64, data []byte) (found []protocol.SensitiveValue) {
	if len(d.variables) == 0 {
		return nil
	}
	output, oldLength := data, len(d.tail)
	if oldLength > 0 {
		output = append(d.tail, data...)
	}
	d.tailEvents = append(d.tailEvents, tailEvent{seq, oldLength})
	tailStart := len(output)
	for start := d.candidates.findCandidate(output, 0); start < len(output); start = d.candidates.findCandidate(output, start+1) {
		for _, v := range d.variables {
			if v.value[0] != output[start] {
				continue
			}
			d.match.matchValue(output, start, v.value)
			if d.match.isPending {
				tailStart = min(tailStart, start)
			}
			isNew := d.match.length == len(v.value) && d.match.spans[len(d.match.spans)-1].end > oldLength
			if isNew && !slices.ContainsFunc(found, func(other protocol.SensitiveValue) bool { return other.Name == v.name }) {
				found = d.appendLocation(found, v, output)
			}
		}
	}
	d.tail = append(d.tail[:0], output[tailStart:]...)
	for i := range d.tailEvents {
		d.tailEvents[i].offset -= tailStart
	}
	for len(d.tailEvents) > 1 && d.tailEvents[1].offset <= 0 {
		d.tailEvents = slices.Delete(d.tailEvents, 0, 1)
	}
	return found
}

// appendLocation converts d.match to spans of events that concatenate to the value.
func (d *Detector) appendLocation(found []protocol.SensitiveValue, v variable, output []byte) []protocol.SensitiveValue {
	location, remaining, eventIndex := protocol.SensitiveValue{Name: v.name}, v.value, 0
	addByte := func(offset int) {
		for eventIndex+1 < len(d.tailEvents) && d.tailEvents[eventIndex+1].offset <= offset {
			eventIndex++
		}
		event, last := d.tailEvents[eventIndex], len(location.Spans)-1
		offset -= event.offset
		if last >= 0 && location.Spans[last].Seq == event.seq && location.Spans[last].Offset+location.Spans[last].Length == offset {
			location.Spans[last].Length++
		} else {
			location.Spans = append(location.Spans, protocol.EventSpan{Seq: event.seq, Offset: offset, Length: 1})
		}
	}
	for _, part := range d.match.spans {
		for offset := part.start; offset < part.end && remaining != ""; offset++ {
			if output[offset] != ' ' && remaining[0] == ' ' {
				// Word wrap dropped a space, so this location must not replace one of the exact value.
				remaining, location.Name = strings.TrimLeft(remaining, " "), v.name+"#wrapped"
			}
			if strings.HasPrefix(remaining, string(output[offset:offset+1])) { // otherwise it was drawn twice
				addByte(offset)
				remaining = remaining[1:]
			}
		}
	}
	return append(found, location)
}

// ScanText returns the locations of the values in the text of event seq, such as its input or its label.
func (d *Detector) ScanText(seq int64, text []byte) (found []protocol.SensitiveValue) {
	for _, v := range d.variables {
		if offset := bytes.Index(text, []byte(v.value)); offset >= 0 {
			spans := []protocol.EventSpan{{Seq: seq, Offset: offset, Length: len(v.value)}}
			found = append(found, protocol.SensitiveValue{Name: v.name, Spans: spans})
		}
	}
	return found
}

// AppendPrefixes appends each new part of text that starts a value and is not all of it.
func (d *Detector) AppendPrefixes(prefixes []string, text []byte) []string {
	const minLength = 3
	for _, v := range d.variables {
		for rest := text; ; rest = rest[1:] {
			index := bytes.Index(rest, []byte(v.value[:minLength]))
			if index < 0 {
				break
			}
			rest = rest[index:]
			length := minLength
			for length < min(len(rest), len(v.value)) && rest[length] == v.value[length] {
				length++
			}
			if prefix := strings.ToValidUTF8(v.value[:length], ""); length < len(v.value) && !slices.Contains(prefixes, prefix) {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return prefixes
}

// MaskString masks the values in text.
func (d *Detector) MaskString(text string) string {
	for _, v := range d.variables {
		text = maskString(text, v.value)
	}
	return text
}
