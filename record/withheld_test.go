package record

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestWithheldInputIsStoredOnlyIfDrawn(t *testing.T) {
	const enter = "<Enter>"
	for name, c := range map[string]struct {
		before   string
		after    []string
		isStored bool
	}{
		"line editor":               {"> ", []string{"hunt", "er2"}, true},
		"late echo":                 {"> ", []string{enter, "hunter2\r\n" + strings.Repeat("output\r\n", 20)}, true},
		"box away from the cursor":  {"[ ]\r\n", []string{"\x1b[H[ hunter2 ]\r\n"}, true},
		"replaced default":          {"name: readme.txt", []string{"\r\x1b[Kname: hunter2"}, true},
		"no echo":                   {"pw: ", []string{enter, "\r\nok\r\n"}, false},
		"mask":                      {"pw: ", []string{"*******"}, false},
		"partial echo":              {"pw: ", []string{"hun****"}, false},
		"printed by chance":         {"pw: ", []string{enter, "\r\nWelcome hunter2\r\n"}, false},
		"form that is drawn again":  {"user hunter2\r\npw: ", []string{"\x1b[Huser hunter2\r\npw: *"}, false},
		"drawn after the lookahead": {"pw: ", []string{strings.Repeat("\x00", maxShownBytes+1), "hunter2"}, false},
	} {
		log, initial := Log(t.TempDir()), InitialTerminal{Cols: 40, Rows: 5, Scrollback: 100}
		writer, err := Create(log, NewState(initial), 1<<30)
		requireNoError(t, err)
		writer.Append(&Event{Type: Output, Data: []byte(c.before)})
		writer.Append(&Event{Type: InputText, Data: []byte("hunter2"), Payload: Payload{Withheld: true}})
		var checkpoint bytes.Buffer
		requireNoError(t, writer.writeCheckpoint(&checkpoint))
		for _, output := range c.after {
			if output == enter {
				writer.Append(&Event{Type: InputText, Data: []byte("\r")})
				writer.MarkWithheldSubmitted()
				continue
			}
			writer.Append(&Event{Type: Output, Data: []byte(output)})
			for _, shown := range writer.TakeShownInputs() {
				writer.Append(shown)
			}
		}
		stored, err := os.ReadFile(log.getActivePath())
		requireNoError(t, err)
		if isStored := bytes.Contains(stored, []byte(`shown","payload":{"data":"hunter2"`)); isStored != c.isStored {
			t.Errorf("%s: stored is %v, expected %v", name, isStored, c.isStored)
		}
		if bytes.Contains(checkpoint.Bytes(), []byte(`"text":"hunter2"`)) {
			t.Errorf("%s: the checkpoint contains withheld text", name)
		}
		for through := range writer.Seq + 1 {
			var count int64
			for event, err := range log.ReadEvents(0, through) {
				requireNoError(t, err)
				if event.Seq != count || event.Seq == 1 && (string(event.Data) == "hunter2") != c.isStored {
					t.Errorf("%s: through seq %d, event %d is %.200v", name, through, count, event)
				}
				count++
			}
			if count != through+1 {
				t.Errorf("%s: got %d events through seq %d", name, count, through)
			}
		}
		writer.Close()
	}
}

func TestKeystrokeIsStoredOnlyWithEvidence(t *testing.T) {
	const alt, hiddenCursor = "\x1b[?1049h", "\x1b[?25l"
	const list = alt + hiddenCursor + "> milk\r\n  eggs\r\n  rice\r\n  salt"
	// In a script, one character is a keystroke, "Tab" is that key, and anything longer is output.
	for name, c := range map[string]struct {
		script   []string
		expected string
	}{
		"field without label or mask": {[]string{alt, "q", "z", "j", "Tab", "\x1b[Hquiz just ended"}, ""},
		"field beside a clock":        {[]string{alt + "12:04\r\n", "5", "\x1b7\x1b[H12:05\x1b8", "6", "\x1b7\x1b[H12:06\x1b8"}, ""},
		"field with a meter":          {[]string{alt + hiddenCursor, "a", "\x1b[Hx\r\nweak", "k", "\x1b[Hxx"}, ""},
		"field beside a spinner":      {[]string{alt + hiddenCursor + "pin\r\n- busy", "q", "\x1b[Hpin *\r\n/ busy"}, ""},
		"field redrawn in two writes": {[]string{alt + "pin: ", "q", "\r\x1b[K", "pin: *", "z", "\r\x1b[K", "pin: **"}, ""},
		"PIN that submits itself":     {[]string{alt, "1", "2", "3", "4", "\x1b[?1049l"}, ""},
		"echo at the cursor":          {[]string{alt + "> ", "q", "q\x1b[K"}, "q"},
		"field with its own cursor":   {[]string{alt + hiddenCursor + "> \r\n", "q", "\x1b[H> q\r\n", "z", "\x1b[H> qz\r\n"}, "qz"},
		"editor":                      {[]string{alt + "a\r\nb\x1b[H", "j", "\x1b[2H", "k", "\x1b[H"}, "jk"},
		"insert mode":                 {[]string{alt, "i", "\x1b[5HINSERT\x1b[H", "q", "q\x1b[K"}, "qi"},
		"pointer":                     {[]string{list, "j", "\x1b[H  milk\r\n> eggs"}, "j"},
		"highlight":                   {[]string{list, "j", "\x1b[H\x1b[2m> milk\r\n\x1b[7m  eggs"}, "j"},
		"pager":                       {[]string{list + "\r\n:", "j", "\r  tea\r\n:"}, "j"},
		"quit":                        {[]string{list, "q", "\x1b[?1049l"}, "q"},
	} {
		writer, err := Create(Log(t.TempDir()), NewState(InitialTerminal{Cols: 40, Rows: 5}), 1<<30)
		requireNoError(t, err)
		actual := ""
		for _, item := range append(c.script, "Tab", "\x1b[m") {
			switch {
			case item == "Tab":
				writer.Append(&Event{Type: InputKeys, Payload: Payload{Keys: []string{item}}})
			case len(item) == 1:
				writer.Append(&Event{Type: InputText, Data: []byte(item), Payload: Payload{Withheld: true, IsKeystroke: true}})
			default:
				writer.Append(&Event{Type: Output, Data: []byte(item)})
				for _, shown := range writer.TakeShownInputs() {
					actual += string(shown.Data)
				}
			}
		}
		if writer.Close(); actual != c.expected {
			t.Errorf("%s: stored %q, expected %q", name, actual, c.expected)
		}
	}
}
