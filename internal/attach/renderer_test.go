package attach

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"agent-tty/screen"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func generateOutput() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "word ", "漢字", "e\u0301", "\r\n", "\b", "\t", "\x1b[H", "\x1b[3;7H", "\x1b[2J", "\x1b[K", "\x1b[L",
		"\x1b[2P", "\x1b[1;31m", "\x1b[44m", "\x1b[m",
		"\x1b[?1049h", "\x1b[?1049l", "\x1b[?25l", "\x1b[?25h", "\x1b[5 q", "\x1b[?5h",
		"\x1b]4;1;#102030\a", "\x1b]8;;https://example.com\a", "\x1bc",
		"\x1b[?1h", "\x1b=", "\x1b[?67h", "\x1b[20h", "\x1b[?1000h", "\x1b[?1003h", "\x1b[?1000l",
		"\x1b[?1004h", "\x1b[?2004h", "\x1b[>1u", "\x1b[>31u", "\x1b[<u", "\x1b[>4;2m",
	})
	return rapid.Map(rapid.SliceOfN(piece, 0, 12), func(pieces []string) string { return strings.Join(pieces, "") })
}

func TestTerminalShowsViewportAndIsRestored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(2, 12)
		program := screen.New(size.Draw(t, "cols"), size.Draw(t, "rows"), 0)
		window := screen.New(size.Draw(t, "width"), size.Draw(t, "height"), 0)
		_, _ = window.Write([]byte("$"))
		before := string(window.AppendRestore(nil))
		var p renderer
		p.resize(window.GetSize())
		_, _ = window.Write([]byte(enterSequence))
		for _, output := range rapid.SliceOfN(generateOutput(), 1, 6).Draw(t, "outputs") {
			_, _ = program.Write([]byte(output))
			frame, modes := program.GetFrame(), program.GetModes()
			_, _ = window.Write(p.render(frame, modes, "name"))
			previousRows := window.GetFrame()
			for y := range min(len(frame.Rows), len(previousRows.Rows)) {
				expected := (&screen.Row{Cells: p.view.GetRowCells(frame, y)}).AppendANSI(nil, previousRows.Cols)
				if actual := previousRows.Rows[y].AppendANSI(nil, previousRows.Cols); !slices.Equal(actual, expected) {
					t.Fatalf("row %d shows %q, expected %q", y, actual, expected)
				}
			}
			cursor := frame.Cursor
			cursor.Row, cursor.Col = cursor.Row-p.view.Top, cursor.Col-p.view.Left
			if previousRows.Cursor.Visible != cursor.Visible || cursor.Visible && previousRows.Cursor != cursor {
				t.Fatalf("the cursor is %+v, expected %+v", previousRows.Cursor, cursor)
			}
			modes.AltScreen = true
			if window.GetModes() != modes {
				t.Fatalf("the modes are %+v, expected %+v", window.GetModes(), modes)
			}
		}
		_, _ = window.Write(p.renderExit())
		_, _ = window.Write([]byte("\x1b[H\x1b7$")) // resets the saved cursor and the last printed character
		if after := string(window.AppendRestore(nil)); after != before {
			t.Fatalf("the terminal was %q, and is left as %q", before, after)
		}
	})
}

func FuzzRendererEmitsOnlyDrawingSequences(f *testing.F) {
	f.Add("\x1b]52;c;aGk=\a\x1b[6n\x1b[c\x1b]2;title\a\x1b[8;1;1t\x1bP$qm\x1b\\\x1b_Gf=1\x1b\\\u009b6n\x9b6n\x05\x1b]8;;a\u009cb\atext")
	drawing := regexp.MustCompile(`\x1b(\[[?<>]?[0-9;:]*( q|[HJKmhlu])|[=>]|\]8;;\P{Cc}*?\x1b\\)`)
	f.Fuzz(func(t *testing.T, output string) {
		program := screen.New(20, 5, 0)
		_, _ = program.Write([]byte(output))
		var p renderer
		p.resize(15, 6)
		rendered := string(p.render(program.GetFrame(), program.GetModes(), "name"))
		if strings.ContainsFunc(drawing.ReplaceAllString(rendered, ""), unicode.IsControl) {
			t.Errorf("rendered %q", rendered)
		}
	})
}
