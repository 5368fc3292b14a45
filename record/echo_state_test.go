package record

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEchoIsDistinguishedFromOutput(t *testing.T) {
	out := func(text string) Event { return Event{Type: Output, Data: []byte(text)} }
	typed := func(text string) Event { return Event{Type: InputText, Data: []byte(text)} }
	echoed := func(text string) Event {
		return Event{Type: InputText, Data: []byte(text), Payload: Payload{Echo: true}}
	}
	keys := func(names ...string) Event { return Event{Type: InputKeys, Payload: Payload{Keys: names}} }
	person := func(submitted bool) Event {
		return Event{Type: InputText, Payload: Payload{Secret: true, Submitted: submitted}}
	}
	row, long := strings.Repeat("x", 37), strings.Repeat("x", 4<<10+1)
	// In expected, a bar stands where the echo starts.
	for _, c := range []struct {
		name     string
		events   []Event
		expected string
	}{
		{"not yet submitted", []Event{out("> "), typed("a"), out("a")}, "> a"},
		{"submitted later", []Event{out("name: "), typed("a"), out("a"), keys("Enter"), out("\r\na\r\n")}, "name: |a\na\n"},
		{"still arriving", []Event{out("> "), typed("echo done\r"), out("echo d")}, "> |echo d"},
		{"output equal to the echo", []Event{echoed("hi\n"), out("hi\r\nhi\r\n")}, "|hi\nhi\n"},
		{"no echo", []Event{typed("hi\r"), out("you said: hi\r\n")}, "you said: hi\n"},
		{"typed ahead of output", []Event{echoed("y\n"), out("syncing\r\ny\r\n")}, "syncing\n|y\n"},
		{"typed ahead of the prompt", []Event{typed("1+1\r"), out(">>> 1+1\r\n2\r\n")}, ">>> |1+1\n2\n"},
		{"typed ahead of an editor", []Event{out("db: "), typed("go\r"), out("go\r\n"), echoed("next\n"), out("next\r\nran> next\r\ndb: next\r\n")}, "db: |go\n|next\nran> next\ndb: |next\n"},
		{"a paste", []Event{out("> "), {Type: InputPaste, Data: []byte("\x1b[200~a\nb\nc\x1b[201~")}, out("a\r\nb\r\nc"), keys("Enter"), out("\r\nb\r\n")}, "> |a\n|b\n|c\nb\n"},
		{"an odd prompt again", []Event{out("db: "), typed("a\rb\r"), out("a\r\nb\r\ndb: b\r\n")}, "db: |a\nb\ndb: |b\n"},
		{"several lines", []Event{out(">>> "), typed("if a:\n  b\n"), out("if a:\r\n...   b\r\n")}, ">>> |if a:\n... |  b\n"},
		{"recalled from history", []Event{out("> "), keys("Up", "Enter"), out("old\r\nnew\r\n")}, "> |old\nnew\n"},
		{"a menu", []Event{out("  two"), keys("Down", "Enter"), out("\r\x1b[Kchose two\r\n")}, "chose two\n"},
		{"drawn again by a composer", []Event{out("│ > "), typed("hi\r"), out("\r\x1b[K> hi\r\nhello\r\n")}, "> |hi\nhello\n"},
		{"typed by a person", []Event{out("> "), person(false), out("abc"), person(true), out("\r\nabc")}, "> |abc\nabc"},
		{"a password", []Event{out("pw: "), person(false), person(true), out("welcome\r\n")}, "pw: welcome\n"},
		{"broken by the editor", []Event{out("> "), typed(row + "  end\r"), out(row + " \r\n end\r\n end")}, "> |" + row + "\n| end\n end"},
		{"broken with a backslash", []Event{out("> "), typed(row + "end\r"), out(row + "\\\r\ne")}, "> |" + row + "\\\n|e"},
		{"broken with a margin", []Event{out("> "), typed(row + "1" + row[1:] + "end\r"), out(row + "1\r\n  ⋮ " + row[1:] + "\r\n  ⋮ end\r\nend")}, "> |" + row + "1\n  ⋮ |" + row[1:] + "\n  ⋮ |end\nend"},
		{"broken, and drawn again below", []Event{out("> "), typed(row + "1end\r"), out("\r\n> " + row + "1\r\nend\r\n")}, ">\n> |" + row + "1\n|end\n"},
		{"several lines in IPython", []Event{out("In [1]: "), typed("if a:\n  b\n"), out("if a:\r\n   ...:   b\r\n")}, "In [1]: |if a:\n   ...: |  b\n"},
		{"drawn twice", []Event{out("db: "), typed("a\r"), out("a\r\ndb: a\r\n> a\r\n")}, "db: |a\ndb: |a\n> a\n"},
		{"a short reply that starts alike", []Event{typed("yes no\r"), out("yes\r\nno\r\n")}, "yes\nno\n"},
		{"too long to keep, and drawn again", []Event{out("db: "), typed(long + "\r"), out("\r\ndb: " + long + "\r\n")}, "db:\ndb: |" + long + "\n"},
		{"a run that the shell refuses", []Event{out("$ "), {Type: InputRun, Payload: Payload{Command: "a\nb )"}}, out("a\r\nb )\r\nerror")}, "$ |a\n|b )\nerror"},
		{"overwritten", []Event{out("> "), typed("a\r"), out("a\r\n"), out("\x1b[Hresult")}, "result"},
	} {
		s := NewState(InitialTerminal{Cols: 40, Rows: 5, Scrollback: 200})
		for i, e := range c.events {
			e.Seq = int64(i)
			s.Apply(&e)
		}
		var lines []string
		for line := range s.Term.IterateLines(0) {
			text := string(line.Text)
			if at := s.Echoes.FindOffset(line); at >= 0 {
				text = text[:at] + "|" + text[at:]
			}
			lines = append(lines, text)
		}
		if actual := strings.Join(lines, "\n"); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.name, actual, c.expected)
		}
	}
}

func TestFindOffsetsInsideItsLine(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "aaa", " ", "> ", "漢", `\`, "\t", "\r", "\r\n", "\x1b[A", "\x1b[K", "\x1b[?2004h"}), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		s := NewState(InitialTerminal{Cols: rapid.IntRange(1, 6).Draw(t, "cols"), Rows: 3, Scrollback: 5})
		for seq := range int64(30) {
			e := Event{Seq: seq, Type: rapid.SampledFrom([]Type{Output, Output, InputText, InputPaste, InputRun, RunStart}).Draw(t, "type")}
			text := strings.Join(pieces.Draw(t, "text"), "")
			if e.Echo = rapid.Bool().Draw(t, "echo"); e.Type == InputRun {
				e.Command = text
			} else {
				e.Data = []byte(text)
			}
			s.Apply(&e)
			for line := range s.Term.IterateLines(0) {
				if at := s.Echoes.FindOffset(line); at < -1 || at > len(line.Text) {
					t.Fatalf("the echo starts at %d in %q", at, line.Text)
				}
			}
		}
	})
}
