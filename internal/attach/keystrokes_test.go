package attach

import "testing"

func TestSplitKeystroke(t *testing.T) {
	for input, expected := range map[string]keystroke{
		"ls é\r":                   {length: 5, isText: true},
		"\rnext":                   {length: 1, keyName: "Enter"},
		"\x7f":                     {length: 1, keyName: "Backspace"},
		"\x03":                     {length: 1, keyName: "Ctrl+C"},
		"\x1b":                     {length: 1, keyName: "Escape"},
		"\x1bx":                    {length: 2, keyName: "Alt+x"},
		"\x1bOB\x1bOB":             {length: 3, keyName: "Down"},
		"\x1b[1;5C":                {length: 6, keyName: "Ctrl+Right"},
		"\x1b[Z":                   {length: 3, keyName: "Shift+Tab"},
		"\x1b[6~":                  {length: 4, keyName: "PageDown"},
		"\x1b[15~":                 {length: 5, keyName: "F5"},
		"\x1b[13;2u":               {length: 7, keyName: "Shift+Enter"},
		"\x1b[97u":                 {length: 5},
		"\x1b[97;2u":               {length: 7},
		"\x1b[<0;1;1M":             {length: 9},
		"\x1b[200~a\rb\x1b[201~\r": {length: 15},
	} {
		if actual := splitKeystroke([]byte(input)); actual != expected {
			t.Errorf("splitKeystroke(%q) = %+v, expected %+v", input, actual, expected)
		}
	}
}

func FuzzSplitKeystrokeConsumesInput(f *testing.F) {
	f.Add("\x1b[1;5")
	f.Add("\x1b]11;rgb:0/0/0\a")
	f.Fuzz(func(t *testing.T, input string) {
		if input == "" {
			return
		}
		if stroke := splitKeystroke([]byte(input)); stroke.length < 1 || stroke.length > len(input) {
			t.Errorf("splitKeystroke(%q) has length %d", input, stroke.length)
		}
	})
}
