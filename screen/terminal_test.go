package screen

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func assertEqual[T comparable](t *testing.T, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("got %#v, expected %#v", actual, expected)
	}
}

func TestEdgeCases(t *testing.T) {
	for _, c := range []struct{ name, input, expected string }{
		{"erase keeps the character under a pending wrap", "012345\x1b[Kx", "012345\nx\n"},
		{"a saved cursor keeps its pending wrap", "012345\x1b7\x1b[H\x1b8x", "012345\nx\n"},
		{"a saved cursor keeps its row while text scrolls", "\n\x1b7\n\n\x1b8x", "\nx\n"},
		{"origin mode does not disturb relative moves", "\x1b[2;3r\x1b[?6h\x1b[Cx", "\n x\n"},
		{"a wide character wraps whole", "01234日", "01234\n日\n"},
		{"a wide character that cannot wrap is dropped", "\x1b[?7l01234日", "01234\n\n"},
		{"a mark joins across a style", "e\x1b[1m\u0301x\x1b[3Gy", "e\u0301xy\n\n"},
		{"text wraps at the side margins", "\x1b[?69h\x1b[2;4s\x1b[1;2Habcde", " abc\n de\n"},
		{"side margins confine scrolling", "abcd\r\nefgh\x1b[?69h\x1b[2;3s\x1b[S", "afgd\ne  h\n"},
		{"mode 2027 joins a cluster", "\x1b[?2027h👩\u200d🔬\x1b[3Gx", "👩\u200d🔬x\n\n"},
		{"mode 2027 widens at the edge", "\x1b[?2027h01234⚠\ufe0fx", "01234\n⚠\ufe0fx\n"},
		{"mode 2027 pairs flags", "\x1b[?2027h🇩🇪🇫🇷\x1b[5Gx", "🇩🇪🇫🇷x\n\n"},
		{"bad UTF-8 is replaced", "a\xffb\xe2\x94\x1b[Cc", "a\ufffdb\ufffd c\n\n"},
		{"graphics print no text", "a\x1bPq#0~~\x1b\\\x1b_Gé;AA\x1b\\b", "a\n b\n"},
		{"prefixed sequences differ from unprefixed ones", "ab\x1b[>1D\x1b[?1S\x1b[=2J\x1b[1$Hc", "abc\n\n"},
		{"selective erase skips protected cells", "a\x1b[1\"q\x1b[mb\x1b[0\"qc\x1b[?2K", " b\n\n"},
		{"a huge repeat is capped", "a\x1b[2000000000b", "aaaaaa\naaaaaa\naaaa"},
	} {
		t.Run(c.name, func(t *testing.T) { assertEqual(t, getScreenText(writeOutput(New(6, 3, 9), c.input)), c.expected) })
	}
}

func TestReplies(t *testing.T) {
	for _, c := range [][2]string{
		{"\x1b[c\x1b[>c", "\x1b[?62;4;22c\x1b[>1;10;0c"},
		{"\x1b[5n\nab\x1b[6n\x1b[?6n", "\x1b[0n\x1b[2;3R\x1b[?2;3R"},
		{"\x1b[2;4r\x1b[?6h\x1b[6n", "\x1b[1;1R"},
		{"\x1b[?2026$p\x1b[?7$p\x1b[4$p\x1b[?999$p", "\x1b[?2026;2$y\x1b[?7;1$y\x1b[4;2$y\x1b[?999;0$y"},
		{"\x1b[>q", "\x1bP>|test(1)\x1b\\"},
		{"\x1bP+q436f;78\x1b\\", "\x1bP1+r436f=323536\x1b\\\x1bP0+r78\x1b\\"},
		{"\x1b[4:3;48;2;1;2;3m\x1bP$qm\x1b\\", "\x1bP1$r0;4:3;48:2::1:2:3m\x1b\\"},
		{"\x1b[14t\x1b[16t\x1b[18t", "\x1b[4;64;80t\x1b[6;16;8t\x1b[8;4;10t"},
		{"\x1b]11;?\a\x1b]4;196;?\x1b\\", "\x1b]11;rgb:1e1e/1e1e/2e2e\a\x1b]4;196;rgb:ffff/0000/0000\x1b\\"},
		{"\x1b]11;#102030\a\x1b]11;?\a\x1b]111\a\x1b]11;?\a", "\x1b]11;rgb:1010/2020/3030\a\x1b]11;rgb:1e1e/1e1e/2e2e\a"},
		{"\x1b[>1u\x1b[=4;2u\x1b[?u\x1b[?1049h\x1b[?u", "\x1b[?5u\x1b[?0u"},
		{"\x1b]2;rm -rf\a\x1b[21t", ""},
	} {
		term := New(10, 4, 0)
		term.SetVersion("test(1)")
		term.SetPalette(Palette{Background: NewRGBColor(0x1e, 0x1e, 0x2e)})
		assertEqual(t, string(writeOutput(term, c[0]).TakeReplies()), c[1])
		assertEqual(t, len(term.TakeReplies()), 0)
	}
}

func TestOSCsAreRecorded(t *testing.T) {
	term := writeOutput(New(9, 1, 0), "\x1b]2;✳ busy\a\x1b[22t\x1b]0;x\a\x1b[23t"+
		"\x1b]7;file://host/a%20b\a\x1b]52;c;aGk=\a\x1b]8;id=1;http://x/;y\aa")
	assertEqual(t, term.GetTitle(), "✳ busy")
	assertEqual(t, term.GetCwd(), "/a b")
	assertEqual(t, term.GetClipboard(), "hi")
	assertEqual(t, term.GetFrame().Rows[0].Cells[0].GetExtra().Link, "http://x/;y")
	assertEqual(t, strings.Contains(string(term.AppendRestore(nil)), "]52"), false)
}

func TestCellsCarryEveryAttribute(t *testing.T) {
	cells := writeOutput(New(9, 1, 0), "\x1b[2mh\x1b[0;7;53;4:3;58:2::1:2:3;38;5;200;104ms").GetFrame().Rows[0].Cells
	assertEqual(t, cells[0].Style, Style{Attrs: Dim})
	assertEqual(t, cells[1].Style, Style{
		Fg: NewIndexedColor(200), Bg: NewIndexedColor(12), UnderlineColor: NewRGBColor(1, 2, 3),
		Attrs: Inverse | Overline, Underline: CurlyUnderline,
	})
}

func TestFramesShareRowsAcrossScrollsAndRedraws(t *testing.T) {
	term := writeOutput(New(9, 3, 0), "a\r\nb\r\nc")
	before := term.GetFrame()
	after := writeOutput(term, "\rc\r\n").GetFrame()
	assertEqual(t, after.Rows[0], before.Rows[1])
	assertEqual(t, after.Rows[1], before.Rows[2])
}

func TestARowIsClippedBetweenCharacters(t *testing.T) {
	r := writeOutput(New(9, 1, 0), "\x1b[31ma日本").GetFrame().Rows[0]
	assertEqual(t, string(r.AppendANSI(nil, 4)), "\x1b[0;31ma日\x1b[0m")
}

func TestMirrorIgnoresRestOfOversizedSequence(t *testing.T) {
	for _, c := range []struct{ start, filler, rest string }{
		{"\x1b[", "0", "2J"},
		{"\x1b", " ", "c"},
		{"\x1bP", "0", "$qm" + stringTerminator},
	} {
		source := writeOutput(New(9, 1, 0), "a"+c.start+strings.Repeat(c.filler, maxSequenceBytes+1))
		mirror := writeOutput(New(9, 1, 0), string(source.AppendRestore(nil))+c.rest+"b")
		assertEqual(t, getScreenText(mirror)+string(mirror.TakeReplies()), "ab")
	}
}

func TestCorruptCheckpointIsRejected(t *testing.T) {
	data := writeOutput(New(9, 3, 5), newFullGenerator(1).generateOutput(80)).encodeCheckpoint()
	for i := range data {
		_, short := Restore(data[:i])
		data[i] ^= 1
		_, flipped := Restore(data)
		data[i] ^= 1
		if short == nil || flipped == nil {
			t.Fatalf("corruption at byte %d was not detected", i)
		}
	}
}

func measureLiveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestUnboundedInputUsesBoundedMemory(t *testing.T) {
	long := strings.Repeat("x", 200)
	for name, c := range map[string]struct{ start, piece string }{
		"osc":      {"\x1b]2;", long + "%d"},
		"csi":      {"\x1b[", strings.Repeat("1;", 100) + "%d"},
		"line":     {"", long + "%d"},
		"marks":    {"a", strings.Repeat("\u0301", 40) + "\x1b[%dX"},
		"clusters": {"", "%c" + strings.Repeat("\u0301", 10) + "\r"},
		"styles":   {"", "\x1b[38;2;%d;%[2]d;0m" + long + "\r\n"},
		"links":    {"", "\x1b]8;;" + long + "%d\ax"},
		"replies":  {"", "\x1b]4;1;?;2;?;3;?;4;?;5;?;%d\a"},
	} {
		t.Run(name, func(t *testing.T) {
			before := measureLiveHeap()
			term := writeOutput(New(80, 24, 100), c.start)
			for i := 0x100; i < 80_000; i++ {
				args := []any{i, i >> 8}
				writeOutput(term, fmt.Sprintf(c.piece, args[:strings.Count(c.piece, "%")]...))
			}
			if retained := measureLiveHeap() - before; retained > 10<<20 {
				t.Errorf("the terminal retains %d bytes", retained)
			}
			runtime.KeepAlive(term)
		})
	}
}
