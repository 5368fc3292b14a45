package locator

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/protocol"
	"agent-tty/screen"
)

func renderFrame(cols, rows int, output string) *screen.Frame {
	terminal := screen.New(cols, rows, 0)
	_, _ = terminal.Write([]byte(strings.ReplaceAll(output, "\n", "\r\n")))
	return terminal.GetFrame()
}

func TestExtractHighlights(t *testing.T) {
	const hideCursor = "\x1b[?25l"
	for name, test := range map[string]struct{ output, expected string }{
		"foreground only":   {"\x1b[31mred\x1b[m\n", ""},
		"inverse":           {"a \x1b[7mb\x1b[m\n", "0:2+1 inverse b\n"},
		"background":        {"one\n\x1b[44mtwo\x1b[m\n", "1:0+3 bg=blue two\n"},
		"two selected rows": {"\x1b[44mone\ntwo\x1b[m\n", "0:0+3 bg=blue one\n1:0+3 bg=blue two\n"},
		"themed screen":     {"\x1b[44m\x1b[2Jone\n\x1b[42mtwo" + hideCursor, "1:0+3 bg=green two\n"},
		"popup":             {"\x1b[47mone\n\x1b[41mtwo\n\x1b[47msix\nten\x1b[m\n", "1:0+3 bg=red two\n"},
		"below a header":    {"\x1b[42mPID\n\x1b[46mone\x1b[m\ntwo", "0:0+3 bg=green PID\n1:0+3 bg=cyan one\n"},
		"suggestion":        {"\x1b[1mtyp\x1b[0;90med\x1b[2D", "0:3+2 fg=bright-black ed\n"},
		"hidden cursor":     {"typ\x1b[90med\x1b[2D" + hideCursor, ""},
		"themed plain text": {"\x1b[44m\x1b[2Jplain\r", ""},
	} {
		if actual := FormatSpans(ExtractHighlights(renderFrame(12, 6, test.output))); actual != test.expected {
			t.Errorf("%s: actual %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestFind(t *testing.T) {
	frame := renderFrame(10, 5, "\x1b[1maaa\x1b[m \x1b[1;31mb\x1b[m e\u0301x\n12345678 漢字\n$ ")
	for _, test := range []struct {
		options  protocol.Locator
		expected string
	}{
		{protocol.Locator{Text: []string{"aa"}}, "0:0+2 bold aa\n"},
		{protocol.Locator{Text: []string{"a b"}, Style: "bold"}, "0:2+3 bold a b\n"},
		{protocol.Locator{Text: []string{"a b"}, Style: "fg=red"}, ""},
		{protocol.Locator{Text: []string{"x", "b"}}, "0:4+1 bold,fg=red b\n0:7+1 - x\n"},
		{protocol.Locator{Text: []string{"8 漢"}}, "1:7+5 - 8 漢\n"},
		{protocol.Locator{Text: []string{"$ "}}, "3:0+2 - $\n"},
		{protocol.Locator{Regex: []string{`x\n1`}}, "0:7+4 - x\\n1\n"},
		{protocol.Locator{Style: "bold,fg=default"}, "0:0+3 bold aaa\n"},
		{protocol.Locator{Region: "1,1,2,3"}, "1:1+3 - 234\n2:2+2 - 字\n"},
		{protocol.Locator{Regex: []string{`\d`}, Nth: new(-2)}, "1:6+1 - 7\n"},
		{protocol.Locator{Regex: []string{`\d`}, Nth: new(8)}, ""},
	} {
		compiled, err := Compile(&test.options)
		if err != nil {
			t.Fatal(err)
		}
		if actual := FormatSpans(compiled.Find(frame)); actual != test.expected {
			t.Errorf("%+v: actual %q, expected %q", test.options, actual, test.expected)
		}
	}
}

func generateOutput() *rapid.Generator[string] {
	pieces := []string{
		"a", "b ", "  ", "漢", "e\u0301", "\n", "\r", "\x1b[m", "\x1b[1m", "\x1b[7m", "\x1b[31m", "\x1b[44m", "\x1b[38;5;200m",
		"\x1b[48;2;1;2;3m", "\x1b[4:3m", "\x1b[58;5;2m", "\x1b[K", "\x1b[H", "\x1b]8;;https://example.com/a,b\x1b\\", "\x1b]8;;\x1b\\",
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40), func(chosen []string) string { return strings.Join(chosen, "") })
}

func TestEverySpanIsFoundByItsOwnStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frame := renderFrame(7, 4, generateOutput().Draw(t, "output"))
		check := func(span protocol.Span, style string) {
			compiled, err := Compile(&protocol.Locator{Style: style})
			if err != nil {
				t.Fatal(err)
			}
			coversSpan := func(match protocol.Span) bool {
				return match.Row == span.Row && match.Col <= span.Col && match.Col+match.Width >= span.Col+span.Width
			}
			if matches := compiled.Find(frame); strings.Trim(span.Text, " ") == span.Text && !slices.ContainsFunc(matches, coversSpan) {
				t.Fatalf("style %s matches %v, which does not cover %v", style, matches, span)
			}
		}
		for _, span := range ExtractSpans(frame) {
			check(span, span.Style)
		}
		for _, span := range ExtractHighlights(frame) {
			check(span, "highlighted")
		}
	})
}

func TestHashesAgreeWithTextAndDiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		terminal := screen.New(7, 4, 0)
		_, _ = terminal.Write([]byte(generateOutput().Draw(t, "first")))
		before := terminal.GetFrame()
		_, _ = terminal.Write([]byte(generateOutput().Draw(t, "second")))
		after := terminal.GetFrame()
		if HashFrameText(after) != HashText(terminal.AppendText(nil)) || HashFrameText(after) == HashFrameStyles(after) {
			t.Fatal("the frame's screenHash must equal the terminal's, and differ from its styleHash")
		}
		if changed := DiffFrames(before, after, new(Mask)); (len(changed) == 0) != (HashFrameStyles(before) == HashFrameStyles(after)) {
			t.Fatalf("the styleHash disagrees with the changed rows %v", changed)
		}
		if golden := FormatGolden(after, true); NormalizeGolden(strings.ReplaceAll(golden, "\n", " \r\n")+"\r\n") != golden {
			t.Fatalf("normalization changes %q", golden)
		}
	})
}

func FuzzLocatorOptions(f *testing.F) {
	f.Add("a\tb", `\S+`, "bold,fg=#010203,link=x", "0,1,2,3", "\x1b[1ma 漢字漢字b")
	f.Fuzz(func(t *testing.T, text, regex, style, region, output string) {
		frame := renderFrame(7, 4, output)
		options := protocol.Locator{Text: []string{text}, Regex: []string{regex}, Style: style, Region: region}
		if compiled, err := Compile(&options); err == nil {
			for _, match := range compiled.Find(frame) {
				if match.Row >= len(frame.Rows) || match.Col >= frame.Cols || match.Width < 1 {
					t.Fatalf("the match %v is outside the screen", match)
				}
			}
		}
		mask, err := CompileMask(&protocol.MaskOptions{Mask: []string{regex}}, region)
		if err == nil && len(DiffFrames(frame, frame, mask)) > 0 {
			t.Fatal("a masked frame differs from itself")
		}
	})
}
