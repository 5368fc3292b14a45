package screen

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// The expected screens follow xterm 410: CursorBack, xtermColIndex, xtermParseRect and the DECSET table.
func TestXtermControls(t *testing.T) {
	const letters = "abcdef\r\nghijkl\r\nmnopqr"
	for _, c := range []struct{ name, input, expected string }{
		{"CUB crosses a soft wrap in mode 45", "\x1b[?45habcdefgh\x1b[4DX", "abcdXf\ngh\n"},
		{"CUB stops at a hard line end in mode 45", "\x1b[?45hab\r\ncd\x1b[9DX", "ab\nXd\n"},
		{"CUB counts a pending wrap in mode 45", "\x1b[?45habcdef\x1b[2DX", "abcdXf\n\n"},
		{"mode 45 requires autowrap", "\x1b[?45habcdefgh\x1b[?7l\x1b[4DX", "abcdef\nXh\n"},
		{"mode 1045 crosses a hard line end", "\x1b[?1045hab\r\n\bX", "ab   X\n\n"},
		{"mode 1045 wraps from top to bottom", "\x1b[?1045h\x1b[20DX", "\n\n    X"},
		{"mode 47 keeps the alternate screen", "\x1b[?47hab\x1b[?47lc\x1b[?47h", "ab\n\n"},
		{"mode 1047 clears on leaving", "\x1b[?1047hab\x1b[?1047l\x1b[?47h", "\n\n"},
		{"mode 1049 clears on entering", "\x1b[?47hab\x1b[?47l\x1b[?1049h", "\n\n"},
		{"DECCOLM clears, homes and resets margins", letters + "\x1b[1;2r\x1b[2;2H\x1b[?3hX\n\nY", "X\n\n Y"},
		{"DECCOLM requires mode 40", "ab\x1b[?40l\x1b[?3hX", "abX\n\n"},
		{"DECFRA", letters + "\x1b[42;2;2;3;4$x", "abcdef\ng***kl\nm***qr"},
		{"DECFRA defaults to the screen", "\x1b[42$x", "******\n******\n******"},
		{"DECFRA rejects a control", "a\x1b[10$x", "a\n\n"},
		{"DECFRA is relative to the origin", "\x1b[2;3r\x1b[?6h\x1b[42;1;1;1;2$x", "\n**\n"},
		{"DECFRA erases a split wide character", "日本\x1b[42;1;2;1;3$x", " **\n\n"},
		{"DECERA", letters + "\x1b[1;2;2;3$z", "a  def\ng  jkl\nmnopqr"},
		{"DECERA ignores an inverted rectangle", letters + "\x1b[2;3;1;2$z", "abcdef\nghijkl\nmnopqr"},
		{"DECSERA keeps protected cells", "a\x1b[1\"qb\x1b[0\"qc\x1b[${", " b\n\n"},
		{"DECCRA with overlap", letters + "\x1b[1;1;2;3;1;2;2;1$v", "abcdef\ngabckl\nmghiqr"},
		{"DECCRA clips at the edge", letters + "\x1b[1;1;2;3;1;3;5;1$v", "abcdef\nghijkl\nmnopab"},
		{"DECBI moves, then scrolls", letters + "\x1b[1;2H\x1b6\x1b6X", "Xabcde\n ghijk\n mnopq"},
		{"DECFI moves, then scrolls", letters + "\x1b[1;5H\x1b9\x1b9X", "bcdefX\nhijkl\nnopqr"},
		{"U+0600 has its own cell", "a\u0600b\x1b[4GX", "a\u0600bX\n\n"},
		{"a window name is not text", "a\x1bkvim é\x1b\\b", "ab\n\n"},
		{"a double-width row wraps at half the columns", "\x1b#6abcd", "abc\nd\n"},
		{"a double-width row clamps the cursor", "\x1b#6\x1b[6GX", "  X\n\n"},
	} {
		t.Run(c.name, func(t *testing.T) { assertEqual(t, getScreenText(writeOutput(New(6, 3, 9), c.input)), c.expected) })
	}
}

func TestLineSizesScrollAndReset(t *testing.T) {
	formatSizes := func(term *Terminal) (text string) {
		for _, r := range term.GetFrame().Rows {
			text += fmt.Sprint(r.Size)
		}
		return text
	}
	term := writeOutput(New(8, 4, 0), "\x1b#6a\r\n\x1b#3b\r\n\x1b#4b\r\n\x1b#6\x1b#5")
	assertEqual(t, formatSizes(term), "1230")
	assertEqual(t, formatSizes(writeOutput(term, "\n")), "2300")
	term.Resize(10, 4)
	assertEqual(t, formatSizes(term), "2300")
	assertEqual(t, formatSizes(writeOutput(term, "\x1b[1;2H\x1b[2K\x1b[J")), "2000")
	assertEqual(t, formatSizes(writeOutput(term, "\x1b[2J")), "0000")
}

func TestBellSurvivesCheckpoint(t *testing.T) {
	assertEqual(t, New(6, 3, 0).GetBellSeq(), -1)
	term, err := Restore(writeEvents(New(6, 3, 0), "\a", "\a\a", "\x1b]2;title\a\x1bc").encodeCheckpoint())
	assertEqual(t, err, nil)
	assertEqual(t, term.GetBellCount(), 3)
	assertEqual(t, term.GetBellSeq(), 2)
}

func TestVisibleRestoreOmitsInactiveScreen(t *testing.T) {
	secret := "secret\x1bPq~\x1b\\"
	for _, input := range []string{secret + "\r\n\r\nsecret\x1b[?1049h\x1b[Hshown", "\x1b[?47h" + secret + "\x1b[?47l\rshown"} {
		restore := writeOutput(New(9, 2, 9), input).AppendVisibleRestoreFrom(nil, 0)
		mirror := writeOutput(New(9, 2, 9), string(restore))
		assertEqual(t, getScreenText(mirror), "shown\n")
		assertEqual(t, strings.Contains(string(restore), "secret"), false)
		assertEqual(t, len(mirror.imageStore.images), 0)
	}
}

// Each fixture is the checkpoint of that version after storedCheckpointInput.
const storedCheckpointInput = "old\r\n\x1b[1;31mred 日本\r\nx\u0301\r\n\x1b]2;title\a\x1b[?2004h\x1b[?1049h\x1b[Halt\x1b[3"

func TestStoredCheckpointsOpen(t *testing.T) {
	for version := 1; version <= checkpointVersion; version++ {
		data, err := os.ReadFile(fmt.Sprintf("testdata/checkpoint-v%d.bin", version))
		if err != nil {
			t.Fatal(err)
		}
		term, err := Restore(data)
		if err != nil {
			t.Fatalf("version %d: %v", version, err)
		}
		expected := writeOutput(New(10, 3, 5), storedCheckpointInput)
		if version >= 2 {
			writeOutput(expected, "m\a\x1b#6\x1bPq~\x1b\\\x1b_Ga=T,i=1,f=24,s=1,v=1;AAAA\x1b\\")
		}
		assertEqual(t, string(term.encodeCheckpoint()), string(expected.encodeCheckpoint()))
	}
}

func TestRepeatEqualsPrinting(t *testing.T) {
	for seed := range uint64(2000) {
		g := newGenerator(seed, genText, genMoves, genModes, genStyles, "\x1b[?69h\x1b[#;#s|\x1b¤6")
		cols, rows, count := 1+g.IntN(12), 1+g.IntN(4), 1+g.IntN(150)
		character := []string{"Z", "日"}[g.IntN(2)]
		prefix := g.generateOutput(12) + character
		repeated := writeOutput(New(cols, rows, 99), fmt.Sprintf("%s\x1b[%db", prefix, count))
		printed := writeOutput(New(cols, rows, 99), prefix+strings.Repeat(character, count))
		if string(repeated.AppendRestoreFrom(nil, 0)) != string(printed.AppendRestoreFrom(nil, 0)) {
			t.Fatalf("%dx%d, %q repeated %d times differs from printing it", cols, rows, prefix, count)
		}
	}
}

func TestRepeatFloodKeepsScreenAndBoundsWork(t *testing.T) {
	flooded, capture, scrolledRowCount := New(80, 24, 1000), NewCapture(80, 24, 0), 0
	flooded.OnEvict = func(EvictedRow) { scrolledRowCount++ }
	flood := strings.Repeat("a\x1b[65535b", 20_000) + "end"
	writeOutput(flooded, "first\r\n"+flood)
	for line := range flooded.IterateLines(0) {
		if line.Number == 1 || line.Number < flooded.GetLastLineNumber()-1 {
			t.Fatalf("line %d is retained, although text after it was omitted", line.Number)
		}
	}
	expected := writeOutput(New(80, 24, 0), strings.Repeat("a", 80*24+20_000*65536%80)+"end")
	assertEqual(t, formatFrame(flooded.GetFrame()), formatFrame(expected.GetFrame()))
	if scrolledRowCount > 20_000*50+maxRepeatBacklog/80*11/10 {
		t.Errorf("%d rows scrolled, expected about two screens for each repeat", scrolledRowCount)
	}
	_, _ = capture.Write([]byte(flood[:9000]))
	_, isTruncated := capture.GetText()
	assertEqual(t, isTruncated, true)
}

func TestLimitWriteSize(t *testing.T) {
	alignments, lineFeeds := []byte(strings.Repeat("\x1b#8", 1365)), []byte(strings.Repeat("\n", 4096))
	assertEqual(t, New(120, 40, 0).LimitWriteSize(alignments), len(alignments))
	digits := []byte(strings.Repeat("69 ", 20_000))
	assertEqual(t, New(120, 40, 0).LimitWriteSize(digits), len(digits))
	large := New(MaxSize, MaxSize, 0)
	assertEqual(t, large.LimitWriteSize(alignments), 3*66+1)
	assertEqual(t, large.LimitWriteSize(lineFeeds), len(lineFeeds))
	assertEqual(t, writeOutput(large, "\x1b[?69h").LimitWriteSize(lineFeeds), 67)
}
