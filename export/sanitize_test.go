package export

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/export/timeline"
	"agent-tty/record"
)

func allowLink(string) bool { return true }

// Sanitized output needs no more sanitizing, and does not depend on
// how it was split.
func FuzzSanitize(f *testing.F) {
	f.Add("a\x1b[?25;1000l\x1b]8;;http://a\x1b\\\x1bPq\x1b\\\x1b(0\x1b[1 q", 7)
	f.Fuzz(func(t *testing.T, data string, cut int) {
		sanitize := func(script ...any) (out string) {
			for e, err := range timeline.Sanitize(newTestSource(10, 3, script...).Events(), allowLink) {
				if err != nil {
					t.Fatal(err)
				}
				out += string(e.Data)
			}
			return out
		}
		once := sanitize(data)
		if twice := sanitize(once); twice != once {
			t.Fatalf("%q became %q", once, twice)
		}
		if cut >= 0 && cut < len(data) && data[cut] < 0x80 && sanitize(data[:cut], data[cut:]) != once {
			t.Fatalf("a cut at %d changes %q", cut, once)
		}
	})
}

func TestSanitizingPreservesTheScreen(t *testing.T) {
	pieces := []string{
		"a", "漢", "é", "\xff", "\r", "\n", "\b", "\t", "\x0e", "\x0f", "\x18", "\a", "\x7f", "\u009b", "\x1b", "\x1b[", "\x1b[?",
		"\x1b]", "\x1bP", "\x1b\\", "\x1b(", "\x1b#",
		"0", "1", "2", "3", "4", "6", "7", "8", "69", "1049", ";", " ", "$", "!", "@", "A", "D", "H", "J", "K", "L", "M", "P", "S",
		"b", "c", "h", "l", "m", "p", "r", "s", "u",
	}
	rapid.Check(t, func(t *rapid.T) {
		src := newTestSource(8, 4, strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
		sanitized := src
		sanitized.Events = func() record.Events { return timeline.Sanitize(src.Events(), allowLink) }
		expected, _ := getFrameAt(src, nil)
		if actual, _ := getFrameAt(sanitized, nil); actual.Cursor != expected.Cursor || !reflect.DeepEqual(actual.Rows, expected.Rows) {
			t.Fatalf("actual %q, expected %q", formatFrame(actual), formatFrame(expected))
		}
	})
}
