package record

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"unicode/utf8"
)

func buildSampleEvents() []Event {
	return []Event{
		{Type: Output, Data: []byte("$ \x1b[1m\"漢\"\\\r\n")},
		{Type: InputRun, Payload: Payload{Command: "ls", NoWait: new(true)}},
		{Type: Output, Data: []byte("ls\r\n\xff")},
		{Type: RunStart},
		{Type: InputText, Data: []byte("one\rtwo"), Payload: Payload{Echo: true}},
		{Type: Output, Data: []byte("one\r\ntwo")},
		{Type: InputKeys, Payload: Payload{Keys: []string{"Up", "Enter"}}},
		{Type: Resize, Payload: Payload{Cols: 9, Rows: 3}},
		{Type: Marker, Payload: Payload{Label: "here"}},
		{Type: Exit, Payload: Payload{ExitCode: new(0)}},
	}
}

// FuzzLog reads any bytes as a log. The events come in order, the fast path
// agrees with encoding/json, and a replay does not panic.
func FuzzLog(f *testing.F) {
	var seed []byte
	for i, e := range buildSampleEvents() {
		e.Seq = int64(i)
		seed = AppendLine(seed, &e)
	}
	f.Add(seed)
	f.Add(AppendLine(nil, &Event{Seq: 5, Type: Gap, Data: []byte("x"), Payload: Payload{LostFrom: new(int64), Cols: 5, Rows: 2}}))
	log := Log(f.TempDir())
	f.Fuzz(func(t *testing.T, data []byte) {
		for line := range bytes.Lines(data) {
			var fastPath, general Event
			if parseOutputLine(line, &fastPath, nil) && json.Valid(line) && utf8.Valid(line) {
				if err := ParseLine(append([]byte(" "), line...), &general); err != nil || !isSameEvent(&fastPath, &general) {
					t.Fatalf("%q reads as %+v and as %+v, %v", line, fastPath, general, err)
				}
			}
		}
		if err := os.WriteFile(log.getActivePath(), data, 0o600); err != nil {
			t.Fatal(err)
		}
		last := int64(-1)
		for e, err := range log.ReadEvents(log.GetOldestSeq(), EndSeq) {
			if err != nil {
				break
			} else if e.Seq <= last {
				t.Fatalf("seq %d follows %d", e.Seq, last)
			}
			last = e.Seq
		}
		_, _ = log.ReadLastEvent()
		if s, err := log.Replay(smallStart, EndSeq); err == nil {
			s.BuildRepaint()
		}
	})
}

// FuzzCheckpoint checks that events can be applied to any checkpoint that parses.
// The serialized terminal has a checksum, so in effect only the header is fuzzed.
func FuzzCheckpoint(f *testing.F) {
	s := NewState(smallStart)
	for i, e := range buildSampleEvents() {
		e.Seq = int64(i)
		s.Apply(&e)
		var b bytes.Buffer
		if err := s.writeCheckpoint(&b); err != nil {
			f.Fatal(err)
		}
		f.Add(b.Bytes(), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, allowRepaint bool) {
		s, err := parseCheckpoint(data, smallStart, allowRepaint)
		if err != nil {
			return
		}
		for _, e := range buildSampleEvents() {
			e.Seq = s.Seq + 1
			s.Apply(&e)
		}
		if err := s.writeCheckpoint(new(bytes.Buffer)); err != nil {
			t.Fatal(err)
		}
	})
}
