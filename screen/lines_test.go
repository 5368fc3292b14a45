package screen

import (
	"fmt"
	"iter"
	"strings"
	"testing"
)

func formatLines(lines iter.Seq[*Line]) string {
	var all []string
	for line := range lines {
		all = append(all, fmt.Sprintf("%d:%s", line.Number, line.Text))
	}
	return strings.Join(all, " ")
}

// writeEvents writes each output under its own seq, counting from 1.
func writeEvents(term *Terminal, outputs ...string) *Terminal {
	for i, output := range outputs {
		term.SetSeq(int64(i + 1))
		writeOutput(term, output)
	}
	return term
}

func TestLines(t *testing.T) {
	for _, c := range []struct{ name, input, expected string }{
		{"a line that starts in the history is complete", "a\r\n0123456789", "1:a 2:0123456789"},
		{"padding is not text", "abc日", "1:abc日"},
		{"spaces at a wrap are text", "ab    c", "1:ab    c"},
		{"the limit counts lines", "a\r\nbbbbbbbbb\r\nc\r\nd\r\ne", "2:bbbbbbbbb 3:c 4:d 5:e"},
		{"SU and a region at the top add history", "a\x1b[S\x1b[1;2r\x1b[Hb\n\n", "1:a 2:b 3: 4:"},
		{"deleted lines add no history", "a\r\nb\x1b[H\x1b[M", "1:b"},
		{"the alternate screen adds no history", "a\x1b[?1049h1\n2\n3\n4", "1:a"},
		{"ED 3 keeps the screen's numbers", "a\r\nb\r\nc\x1b[3J", "2:b 3:c"},
		{"clear advances the line numbers", "a\r\nb\r\nc\x1b[H\x1b[2J\x1b[3Jd", "4:d"},
		{"RIS advances the line numbers", "a\r\nb\r\nc\x1bcd", "4:d"},
		{"a redrawn prompt keeps its number", "$ a\r\x1b[J$ b", "1:$ b"},
		{"a forced wrap is a wrap", "abcd \r\x1b[Ke", "1:abcde"},
		{"moving down through a line keeps it whole", "abcde\x1b[H\n", "1:abcde"},
		{"erasing a row ends the line above", "abcde\r\x1b[Kf", "1:abcd 2:f"},
		{"redrawing the end of a row ends its line", "abcde\x1b[HABCD\r\nf", "1:ABCD 2:f"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assertEqual(t, formatLines(writeOutput(New(4, 2, 2), c.input).IterateLines(0)), c.expected)
		})
	}
}

func TestLongHistory(t *testing.T) {
	term := New(20, 5, 20_000)
	for i := int64(1); i <= 60_000; i++ {
		term.SetSeq(i)
		writeOutput(term, fmt.Sprintf("\x1b[3%dmline %d\r\n", i%8, i))
	}
	assertEqual(t, term.GetFirstLineNumber(), 39_997)
	assertEqual(t, term.GetLastLineNumber(), 60_001)
	assertEqual(t, formatLines(term.IterateLinesSince(59_998)), "59999:line 59999 60000:line 60000")
	term.Resize(20, 1000)
	assertEqual(t, term.GetFrame().Rows[0].Cells[0].Style.Fg, NewIndexedColor(59_002%8))
	for line := range term.IterateLines(50_000) {
		if line.Number <= 60_000 && string(line.Text) != fmt.Sprint("line ", line.Number) {
			t.Fatalf("line %d is %q", line.Number, line.Text)
		}
	}
}

func TestHistoryDropsStylesBeforeLines(t *testing.T) {
	term := New(80, 2, 3000)
	writeOutput(term, strings.Repeat("\x1b]8;;"+strings.Repeat("x", 4000)+"\alink\x1b]8;;\a\r\n", 3000))
	assertEqual(t, term.GetFirstLineNumber(), 1)
}

func TestCellsRecordDrawSeq(t *testing.T) {
	term := writeEvents(New(6, 3, 9), "old 日", "new", "\r\n")
	check := func() {
		t.Helper()
		for line := range term.IterateLinesSince(1) {
			assertEqual(t, string(line.Text), "old 日new")
			assertEqual(t, line.IsDrawnSince(1, 0, 7), false)
			assertEqual(t, line.IsDrawnSince(1, 6, 8), true)
			assertEqual(t, line.IsDrawnSince(2, 0, 10), false)
		}
		assertEqual(t, formatLines(term.IterateLinesSince(1)), "1:old 日new")
	}
	check()
	term.Resize(5, 4)
	check()
}

func TestStampsSurviveARebase(t *testing.T) {
	term := writeEvents(New(6, 1, 0), "a")
	term.SetSeq(maxStamp)
	writeOutput(term, "b").SetSeq(maxStamp + 9)
	line, _ := writeOutput(term, "c").GetCursorLine()
	assertEqual(t, line.IsDrawnSince(1, 0, 1), false)
	assertEqual(t, line.IsDrawnSince(maxStamp-1, 1, 2), true)
	assertEqual(t, line.IsDrawnSince(maxStamp, 1, 2), false)
	assertEqual(t, line.IsDrawnSince(maxStamp, 2, 3), true)
}

func TestAnEmptyLineIsDrawnByItsLineFeed(t *testing.T) {
	assertEqual(t, formatLines(writeEvents(New(6, 2, 9), "a\r\n", "\r\nb\r\n").IterateLinesSince(1)), "2: 3:b")
}

func TestCursorLineAndPosition(t *testing.T) {
	term := writeOutput(New(4, 3, 0), "x\r\nabc日  ")
	line, offset := term.GetCursorLine()
	assertEqual(t, string(line.Text), "abc日")
	assertEqual(t, offset, 8)
	assertEqual(t, fmt.Sprint(line.GetPosition(3)), "2 0")
	assertEqual(t, formatLines(writeOutput(term, "\x1b[?1049h\x1b[Hz").IterateScreenLines()), "0:z 0: 0:")
}

func TestOnEvictReportsRows(t *testing.T) {
	term := New(3, 2, 0)
	var actual []string
	term.OnEvict = func(d EvictedRow) {
		actual = append(actual, fmt.Sprintf("%d %q %v %d %v", d.Number, d.Text, d.Wrapped, d.Seq, d.History))
	}
	writeEvents(term, "ab c", "\r\nd", "\x1b[2J", "\x1b[?1049h\x1b[He\x1b[?1049l")
	assertEqual(t, strings.Join(actual, "; "), `1 "ab " true 1 true; 1 "c" false 1 false; 2 "d" false 2 false; 0 "e" false 4 false`)
}

func TestCapture(t *testing.T) {
	for _, c := range []struct {
		name, input string
		limit       int
		expected    string
	}{
		{"wraps are joined", "\r\n  0123456789 abcdefghijklmnopqrstuvwxyz\r\n\r\n\r\n\r\n", 0,
			"\n  0123456789 abcdefghijklmnopqrstuvwxyz"},
		{"a progress bar ends in its last state", "10%\r55%\r\x1b[Kdone\r\n", 0, "done"},
		{"the alternate screen is left out", "a\r\n\x1b[?1049h1\n2\n3\n4\x1b[?1049lb", 0, "a\nb"},
		{"clear keeps the lines", "3 failed\r\n\x1b[H\x1b[2J\x1b[3Jdone\r\n", 0, "3 failed\ndone"},
		{"home and ED 0 keep the lines", "a\r\n\x1b[H\x1b[Jb", 0, "a\nb"},
		{"RIS keeps the lines", "a\x1bcb", 0, "a\nb"},
		{"DECCOLM keeps the lines", "a\x1b[?3lb", 0, "a\nb"},
		{"tabs are restored", "\ta\tb\r\n0123456789\tc\t\td", 0, "\ta\tb\n0123456789\tc\t\td"},
		{"an overwritten tab becomes spaces", "a\tb\x1b[4Gx", 0, "a  x    b"},
		{"text at the limit is whole", "abcde\r\nfg", 8, "abcde\nfg"},
		{"truncation keeps characters whole", strings.Repeat("日", 100), 8, "日\n[... 294 bytes left out ...]\n日"},
	} {
		t.Run(c.name, func(t *testing.T) {
			capture := NewCapture(10, 2, c.limit)
			for i := range len(c.input) {
				_, _ = capture.Write([]byte{c.input[i]})
				capture.GetText()
			}
			text, truncated := capture.GetText()
			assertEqual(t, text, c.expected)
			assertEqual(t, truncated, strings.Contains(c.expected, "left out"))
		})
	}
}

func TestCaptureKeepsDiscardedRows(t *testing.T) {
	for _, c := range []struct{ name, before, input, expected string }{
		{"scroll region", "$\r\n", "head\x1b[3;4r\x1b[3H1\r\n2\r\n3\r\n4\r\n\x1b[r", "head\n1\n2\n3\n4"},
		{"blank line in a scroll region", "$\r\n", "\x1b[2;3r\x1b[2H1\r\n\r\n2\r\n3\r\n4", "1\n\n2\n3\n4"},
		{"scroll region set by an earlier command", "\x1b[2;3r\x1b[2H", "1\r\n2\r\n3\r\n4", "1\n2\n3\n4"},
		{"deleted line", "$\r\n", "a\r\nb\r\nc\x1b[A\x1b[M", "a\nb\nc"},
		{"row pushed off the bottom", "\n\n\n", "a\r\nb\x1b[A\x1b[L\x1b[L", "a\nb"},
		{"absolute address above the command", "$\r\n\r\n", "3 failed\x1b[Hdone", "done\n3 failed"},
		{"redrawn frame", "$\r\n", "1%\r\nx\r\n\x1b[2A\x1b[J2%\r\ny\r\n", "2%\ny"},
		{"blank line before a clear", "$\r\n", "a\r\n\r\nb\x1b[2J\x1b[Hc", "a\n\nb\nc"},
	} {
		t.Run(c.name, func(t *testing.T) {
			capture := writeOutput(New(10, 5, 0), c.before).StartCapture(0)
			_, _ = capture.Write([]byte(c.input))
			text, isTruncated := capture.GetText()
			assertEqual(t, text, c.expected)
			assertEqual(t, isTruncated, false)
		})
	}
}

func TestCaptureIgnoresEarlierRowsAfterResize(t *testing.T) {
	capture := writeOutput(New(10, 5, 0), "\n\n\n").StartCapture(0)
	_, _ = capture.Write([]byte("abcdef"))
	capture.Resize(4, 3)
	text, _ := capture.GetText()
	assertEqual(t, text, "abcdef")
}

func TestCaptureKeepsLastAltScreen(t *testing.T) {
	for input, expected := range map[string]string{
		"main":                                  "",
		"\x1b[?1049hfatal\x1b[?1049l":           "fatal",
		"\x1b[?1049h\x1b[Hstill open":           "still open",
		"\x1b[?47h\x1b[Ha\x1b[2J\x1b[?47l":      "a",
		"\x1b[?1049h\x1b[Ha\x1b[2J\x1b[Hb\x1bc": "b",
	} {
		capture := NewCapture(10, 3, 0)
		_, _ = capture.Write([]byte(input))
		assertEqual(t, capture.GetAltScreenText(), expected)
	}
}
