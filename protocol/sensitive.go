package protocol

import "strings"

// SensitiveValue says where in a session's log the value of a sensitive variable appeared.
type SensitiveValue struct {
	// Name is the variable's name. Each further line of a multi-line value adds "#" and its index.
	Name string `json:"name"`
	// Spans are the value's pieces, in order.
	Spans []EventSpan `json:"spans"`
}

// EventSpan is a range of bytes in an event's data or, if it has none, in its command or label.
type EventSpan struct {
	Seq    int64 `json:"seq"`
	Offset int   `json:"offset"`
	Length int   `json:"length"`
}

// JoinSpans returns the value, given the texts of the events by seq.
func (v SensitiveValue) JoinSpans(texts map[int64][]byte) (value string, isComplete bool) {
	var joined []byte
	for _, span := range v.Spans {
		text := texts[span.Seq]
		if span.Offset < 0 || span.Length < 0 || span.Length > len(text)-span.Offset {
			return "", false
		}
		joined = append(joined, text[span.Offset:][:span.Length]...)
	}
	return string(joined), true
}

// GetSearchText returns the text to which the spans of Manifest.Sensitive refer, as seq 0.
func (m *Manifest) GetSearchText() []byte {
	// JSON stores each invalid byte as U+FFFD, as does this conversion.
	return []byte(string([]rune(strings.Join(m.Command, " ") + "\n" + m.Name)))
}

// ListSensitiveValues returns the sensitive values that the command line or the name contains.
func (m *Manifest) ListSensitiveValues() (values []string) {
	for _, location := range m.Sensitive {
		if value, isComplete := location.JoinSpans(map[int64][]byte{0: m.GetSearchText()}); isComplete {
			values = append(values, value)
		}
	}
	return values
}
