package record

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// generateTerminalBytes is biased towards bytes that JSON escapes and towards control sequences.
func generateTerminalBytes() *rapid.Generator[[]byte] {
	pieces := []string{
		"\r\n", "\r\n", "\t", `"`, `\`, `\u001b`, `"}}`, "\x00", "\x7f", "\xff", "\xe2\x94", "漢",
		"e\u0301", "\u2028", "\ufffd", "a line of plain text",
		"\x1b[31m", "\x1b[m", "\x1b[H", "\x1b[2J", "\x1b[2;4r", "\x1b[?1049h", "\x1b[?1049l", "\x1b]2;title\a", "\x1b[", "\x1b[6n",
	}
	piece := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 1, 12),
		rapid.Map(rapid.SampledFrom(pieces), func(s string) []byte { return []byte(s) }))
	return rapid.Map(rapid.SliceOfN(piece, 1, 20), func(parts [][]byte) []byte { return bytes.Join(parts, nil) })
}

func generateEvent() *rapid.Generator[Event] {
	return rapid.Custom(func(t *rapid.T) Event {
		types := []Type{Output, Output, Output, InputText, InputKeys, InputRun, RunStart, Resize, Marker, Exit}
		e := Event{Type: rapid.SampledFrom(types).Draw(t, "type")}
		switch e.Type {
		case Output, InputText:
			e.Data = generateTerminalBytes().Draw(t, "data")
		case InputKeys:
			e.Keys = rapid.SliceOfN(rapid.SampledFrom([]string{"Enter", "a", "Up", `"`}), 1, 3).Draw(t, "keys")
		case InputRun:
			e.Command, e.NoWait = rapid.String().Draw(t, "command"), new(rapid.Bool().Draw(t, "noWait"))
		case Resize:
			e.Cols, e.Rows = rapid.IntRange(1, 30).Draw(t, "cols"), rapid.IntRange(1, 8).Draw(t, "rows")
		case Marker:
			e.Label = rapid.String().Draw(t, "label")
		case Exit:
			e.ExitCode = rapid.Ptr(rapid.IntRange(0, 255), true).Draw(t, "code")
		}
		return e
	})
}

func isSameEvent(a, b *Event) bool {
	return a.Seq == b.Seq && a.Time.Equal(b.Time) && a.Type == b.Type && bytes.Equal(a.Data, b.Data) &&
		reflect.DeepEqual(a.Payload, b.Payload)
}

func TestLineRoundTrip(t *testing.T) {
	var read Event
	rapid.Check(t, func(t *rapid.T) {
		e := generateEvent().Draw(t, "event")
		e.Seq, e.Time = rapid.Int64Range(0, 1<<53).Draw(t, "seq"), time.UnixMilli(rapid.Int64Range(0, 1<<42).Draw(t, "ms"))
		line := AppendLine(nil, &e)
		if !json.Valid(line) || bytes.IndexByte(line, '\n') != len(line)-1 || !bytes.Equal(line, bytes.ToValidUTF8(line, nil)) {
			t.Fatalf("%q is not one line of JSON in UTF-8", line)
		}
		if err := ParseLine(line, &read); err != nil || !isSameEvent(&e, &read) {
			t.Fatalf("%s read back as %+v, %v", line, read, err)
		}
	})
}

func TestExitLineKeepsItsNulls(t *testing.T) {
	line := AppendLine(nil, &Event{Seq: 7, Time: time.UnixMilli(1), Type: Exit, Payload: Payload{ExitSignal: new("SIGKILL")}})
	const expected = `{"seq":7,"ts":"1970-01-01T00:00:00.001Z","type":"exit","payload":{"exitCode":null,"exitSignal":"SIGKILL"}}`
	if string(line) != expected+"\n" {
		t.Fatalf("got %s", line)
	}
}

func BenchmarkLine(b *testing.B) {
	e := Event{Type: Output, Data: bytes.Repeat([]byte("\x1b[32mok\x1b[m  a line as a build might print it, of some sixty bytes\r\n"), 1000)}
	line := AppendLine(nil, &e)
	b.Run("append", func(b *testing.B) {
		for b.SetBytes(int64(len(e.Data))); b.Loop(); {
			line = AppendLine(line[:0], &e)
		}
	})
	b.Run("parse", func(b *testing.B) {
		for b.SetBytes(int64(len(e.Data))); b.Loop(); {
			_ = ParseLine(line, &e)
		}
	})
}
