package operation

import "testing"

func TestEscapeControls(t *testing.T) {
	for text, expected := range map[string]string{
		"plain\ttext\r\n漢字 \uFFFD\n": "plain\ttext\r\n漢字 \uFFFD\n",
		"\x1b]0;title\a":             `\x1b]0;title\x07`,
		"over\rwrite\x7f":            `over\x0dwrite\x7f`,
		"\u009b2J \x9b2J \xff":       `\x9b2J \x9b2J ` + "\xff",
	} {
		if actual := EscapeControls(text); actual != expected {
			t.Errorf("EscapeControls(%q) = %q, expected %q", text, actual, expected)
		}
	}
}
