package redact

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"agent-tty/export/timeline"
	"agent-tty/record"
	"agent-tty/screen"
)

func newOutputSource(cols, rows int, writes []string) timeline.Source {
	return timeline.Source{Cols: cols, Rows: rows, Events: func() record.Events {
		return func(yield func(*record.Event, error) bool) {
			for seq, data := range writes {
				if !yield(&record.Event{Seq: int64(seq), Type: record.Output, Data: []byte(data)}, nil) {
					return
				}
			}
		}
	}}
}

// However output is drawn, no screen of the masked events shows a whole secret.
func TestFinderLeavesNoSecretOnAnyScreen(t *testing.T) {
	const value = "qzjx1234"
	pieces := []string{
		value, "qzjx", "1234", "ghp_", strings.Repeat("aB", 9), "eyJ", ".", "://", "u:p", "@", "-----BEGIN PRIVATE", "-----END PRIVATE",
		" KEY-----", "SecretAccessKey", "\r\n", "\r\n", "\r", "\n", "\b", "\t", " ", "│", "|", "\\", " 1 ", "漢", "\u0301", "\xff",
		"\x1b[H", "\x1b[2J", "\x1b[K", "\x1b[A", "\x1b[4D", "\x1b[31m", "\x1b[?1049h", "\x1b[?1049l", "\x1b]\a", "\x1bP\x1b\\", "\x1b[",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		writes := make([]string, 1+random.IntN(20))
		for i := range writes {
			for range 1 + random.IntN(4) {
				writes[i] += pieces[random.IntN(len(pieces))]
			}
		}
		options := Options{Values: []string{value}}
		if random.IntN(4) == 0 {
			options.Patterns = []*regexp.Regexp{regexp.MustCompile(`u:\w`)}
		}
		src, masker := newOutputSource(1+random.IntN(30), 1+random.IntN(5), writes), NewMasker(options)
		finder := masker.NewFinder(src)
		for e, err := range src.Events() {
			if err != nil {
				t.Fatal(err)
			}
			finder.AddEvent(e)
		}
		terminal := screen.New(src.Cols, src.Rows, 0)
		for e, err := range finder.MaskSource(src).Events() {
			if err != nil {
				t.Fatal(err)
			}
			_, _ = terminal.Write(e.Data)
			if text := string(terminal.AppendText(nil)); strings.Contains(text, value) {
				t.Fatalf("at %dx%d, %q shows %q", src.Cols, src.Rows, writes, text)
			}
		}
		if text := masker.MaskText(strings.Join(writes, "")); strings.Contains(text, value) {
			t.Fatalf("MaskText left %q", text)
		}
	}
}
