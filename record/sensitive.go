package record

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"agent-tty/protocol"
)

// GetText returns the bytes to which a protocol.EventSpan refers.
func (e *Event) GetText() []byte {
	if len(e.Data) > 0 {
		return e.Data
	}
	return []byte(cmp.Or(e.Command, e.Label))
}

// ReadSensitiveValues returns the values at the locations.
func (l Log) ReadSensitiveValues(locations []protocol.SensitiveValue) (values []string, err error) {
	texts := map[int64][]byte{} // by seq; values are often printed together
	hasDroppedEvents := false
	for _, location := range locations {
		if len(location.Spans) == 0 {
			continue
		}
		firstSeq, lastSeq := location.Spans[0].Seq, location.Spans[len(location.Spans)-1].Seq
		if firstSeq != lastSeq || texts[firstSeq] == nil {
			for e, err := range l.ReadEvents(firstSeq, lastSeq) {
				if _, isDropped := errors.AsType[*DroppedError](err); isDropped {
					hasDroppedEvents = true
					break
				} else if err != nil {
					return nil, err
				}
				texts[e.Seq] = slices.Clone(e.GetText())
			}
		}
		if value, isComplete := location.JoinSpans(texts); isComplete {
			values = append(values, value)
		}
	}
	if !hasDroppedEvents {
		return values, nil
	}
	_, retainedValues, err := l.readRetainedEvents()
	return append(values, slices.Sorted(maps.Values(retainedValues))...), err
}

// readRetainedEvents returns the lines that retainSensitiveEvents has stored, and their values by name.
func (l Log) readRetainedEvents() (lines []byte, values map[string]string, err error) {
	lines, err = os.ReadFile(l.getRetainedPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	texts, values := map[int64][]byte{}, map[string]string{}
	for line := range bytes.Lines(lines) {
		var e Event
		if err := ParseLine(line, &e); err != nil {
			return nil, nil, err
		}
		texts[e.Seq] = e.GetText()
		for _, location := range e.Sensitive {
			if value, isComplete := location.JoinSpans(texts); isComplete {
				values[location.Name] = value
			}
		}
	}
	return lines, values, nil
}

// retainSensitiveEvents exempts one appearance of each value from the size limit. A screen or
// the scrollback can show a value long after its event, and only that event lets an export mask it.
func (l Log) retainSensitiveEvents(locations []protocol.SensitiveValue) error {
	lines, values, err := l.readRetainedEvents()
	if err != nil {
		return nil //nolint:nilerr // exports report the damaged file, which must not suspend the size limit
	}
	oldLength, retainedSeq := len(lines), int64(-1)
	for _, location := range locations {
		if values[location.Name] != "" || len(location.Spans) == 0 || location.Spans[0].Seq == retainedSeq && len(location.Spans) == 1 {
			continue
		}
		for e, err := range l.ReadEvents(location.Spans[0].Seq, location.Spans[len(location.Spans)-1].Seq) {
			if err != nil {
				break // the other values are still worth retaining
			}
			lines, retainedSeq = AppendLine(lines, e), e.Seq
		}
	}
	if len(lines) == oldLength {
		return nil
	}
	return writeAtomically(l.getRetainedPath(), func(f *os.File) error { _, err := f.Write(lines); return err })
}
