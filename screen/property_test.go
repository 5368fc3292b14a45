package screen

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"charm.land/cvt"
	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults that the command line can still override.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "800", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawOutput(t *rapid.T, from func(seed uint64) generator) string {
	token := rapid.Custom(func(t *rapid.T) string { return from(rapid.Uint64().Draw(t, "seed")).generateToken() })
	return strings.Join(rapid.SliceOfN(token, rapid.IntRange(0, 60).Draw(t, "least"), 90).Draw(t, "output"), "")
}

func drawSize(t *rapid.T) (cols, rows int) {
	return rapid.IntRange(1, 24).Draw(t, "cols"), rapid.IntRange(1, 8).Draw(t, "rows")
}

func listLineTexts(t *Terminal) (texts []string) {
	for line := range t.IterateLines(0) {
		texts = append(texts, string(line.Text))
	}
	return texts
}

func requireSameState(t *rapid.T, actual, expected *Terminal) {
	if !bytes.Equal(actual.encodeCheckpoint(), expected.encodeCheckpoint()) {
		t.Fatalf("states differ:\n%q\n%q", actual.AppendRestore(nil), expected.AppendRestore(nil))
	}
}

// formatFrame formats a frame's text, styles and cursor. Blank cells equal spaces.
func formatFrame(f *Frame) string {
	var b strings.Builder
	for _, r := range f.Rows {
		fmt.Fprintf(&b, "%q\n", r.AppendANSI(nil, f.Cols))
		fmt.Fprintln(&b, r.Size)
	}
	return fmt.Sprint(&b, f.Cursor)
}

// formatImages describes a frame's image slices by value.
func formatImages(f *Frame) string {
	var b strings.Builder
	for y, r := range f.Rows {
		for _, slice := range r.Images {
			placement := *slice.Placement
			hash := placement.Image.Hash
			slice.Placement, placement.Image = nil, nil
			fmt.Fprintln(&b, y, slice, placement, hash)
		}
	}
	return b.String()
}

func TestAnySplitGivesTheSameState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, newFullGenerator)
		whole, splitsWide := writeOutput(New(cols, rows, 5), output), New(cols, rows, 5)
		for token := range slices.Chunk([]byte(output), rapid.IntRange(1, 9).Draw(t, "step")) {
			writeOutput(splitsWide, string(token))
			splitsWide.GetFrame()
			splitsWide.compactTables()
		}
		requireSameState(t, splitsWide, whole)
		if actual, expected := splitsWide.TakeReplies(), whole.TakeReplies(); !bytes.Equal(actual, expected) {
			t.Fatalf("replies = %q, expected %q", actual, expected)
		}
	})
}

func TestCachedFramesAreCurrent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output, incremental := drawOutput(t, newFullGenerator), New(cols, rows, 5)
		for token := range slices.Chunk([]byte(output), 3) {
			writeOutput(incremental, string(token)).GetFrame()
		}
		expected := writeOutput(New(cols, rows, 5), output).GetFrame()
		if actual, expected := formatImages(incremental.GetFrame()), formatImages(expected); actual != expected {
			t.Fatalf("images:\n%s\nexpected:\n%s", actual, expected)
		}
		for y, r := range incremental.GetFrame().Rows {
			if r.Wrapped != expected.Rows[y].Wrapped || !slices.Equal(r.Cells, expected.Rows[y].Cells) {
				t.Fatalf("row %d is stale", y)
			}
		}
	})
}

func TestCheckpointRoundTripPreservesBehavior(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, newFullGenerator)
		splitOffset := rapid.IntRange(0, len(output)).Draw(t, "cut")
		live := New(cols, rows, 5)
		live.SetSeq(3)
		restored, err := Restore(writeOutput(live, output[:splitOffset]).encodeCheckpoint())
		if err != nil {
			t.Fatal(err)
		}
		cols, rows = drawSize(t)
		for _, term := range []*Terminal{live, restored} {
			term.SetSeq(4)
			writeOutput(term, output[splitOffset:]).Resize(cols, rows)
			checkInvariants(t, term)
		}
		requireSameState(t, restored, live)
	})
}

// newGeneratorWithoutClusterMode omits mode 2027, because one repaint cannot reproduce cells that were printed
// under both of its settings.
func newGeneratorWithoutClusterMode(seed uint64) generator {
	g := newFullGenerator(seed)
	g.templates = slices.DeleteFunc(g.templates, func(s string) bool { return strings.Contains(s, "2027") })
	return g
}

func TestANSIRepaintsTheScreen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		source := writeOutput(New(cols, rows, 0), drawOutput(t, newGeneratorWithoutClusterMode))
		repainted := writeOutput(New(cols, rows, 0), "\x1b[41mold\r\ntext"+string(source.AppendANSI(nil)))
		if actual, expected := formatFrame(repainted.GetFrame()), formatFrame(source.GetFrame()); actual != expected {
			t.Fatalf("got\n%s\nexpected\n%s", actual, expected)
		}
		for y, r := range source.grid.rows[:rows-1] {
			if repainted.grid.rows[y].isWrapped != r.isWrapped {
				t.Fatalf("row %d: wrapped should be %v", y, r.isWrapped)
			}
		}
	})
}

func TestRepaintedMirrorMatchesSource(t *testing.T) {
	newMirrorableGenerator := func(seed uint64) generator {
		g := newGeneratorWithoutClusterMode(seed)
		// No sequence can set what REP repeats, or a cell's protection, without drawing;
		// and reverse wrap would show the wrap of a row that had to be drawn twice.
		g.templates = slices.DeleteFunc(g.templates, func(s string) bool {
			return strings.HasSuffix(s, "#b") || s == "\x1b[1\"q" || strings.HasSuffix(s, "45h") || s == "\x1b["
		})
		return g
	}
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, newMirrorableGenerator)
		splitOffset := rapid.IntRange(0, len(output)).Draw(t, "cut")
		source := writeOutput(New(cols, rows, 0), output[:splitOffset])
		mirror := writeOutput(New(cols, rows, 0), string(source.AppendRestore(nil))+output[splitOffset:])
		writeOutput(source, output[splitOffset:])
		if actual, expected := formatFrame(mirror.GetFrame()), formatFrame(source.GetFrame()); actual != expected {
			t.Fatalf("got\n%s\nexpected\n%s", actual, expected)
		}
		if actual, expected := formatImages(mirror.GetFrame()), formatImages(source.GetFrame()); actual != expected {
			t.Fatalf("images:\n%s\nexpected:\n%s", actual, expected)
		}
		if mirror.modes != source.modes || mirror.GetModes() != source.GetModes() {
			t.Fatalf("modes = %b %+v, expected %b %+v", mirror.modes, mirror.GetModes(), source.modes, source.GetModes())
		}
		if mirror.savedModes != source.savedModes || mirror.title != source.title ||
			!slices.Equal(mirror.titleStack, source.titleStack) {
			t.Fatalf("saved = %b %q %q, expected %b %q %q",
				mirror.savedModes, mirror.titleStack, mirror.title, source.savedModes, source.titleStack, source.title)
		}
	})
}

func TestRepaintedHistorySurvivesResize(t *testing.T) {
	text := func(seed uint64) generator { return newGenerator(seed, genText, genText, "\r\n|\x1b7", genStyles) }
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		source := writeOutput(New(cols+1, rows, 500), drawOutput(t, text))
		mirror := writeOutput(New(cols+1, rows, 500), string(source.AppendRestoreFrom(nil, 0)))
		cols, rows = drawSize(t)
		source.Resize(cols, 3*rows)
		mirror.Resize(cols, 3*rows)
		if actual, expected := formatFrame(mirror.GetFrame()), formatFrame(source.GetFrame()); actual != expected {
			t.Fatalf("got\n%s\nexpected\n%s", actual, expected)
		}
	})
}

func TestRepaintMatchesInOtherEmulator(t *testing.T) {
	newPortableGenerator := func(seed uint64) generator {
		// cvt does not add a mark to an ASCII letter.
		return newGenerator(seed, strings.ReplaceAll(genText, "x\u0301", "x"), genControl, genMoves, genEdits, genStyles)
	}
	rapid.Check(t, func(t *rapid.T) {
		source := writeOutput(New(12, 5, 0), drawOutput(t, newPortableGenerator))
		for _, r := range source.grid.rows {
			// Nor does it wrap after a wide character that fills a row.
			r.isWrapped = r.isWrapped && !r.splitsWideCharacter(11)
		}
		repaint := rapid.SampledFrom([]func([]byte) []byte{source.AppendANSI, source.AppendRestore}).Draw(t, "repaint")
		otherEmulator := cvt.NewEmulator(12, 5)
		defer otherEmulator.Close()
		_, _ = otherEmulator.Write(repaint(nil))
		frame := source.GetFrame()
		for y, r := range frame.Rows {
			for x, expected := range r.Cells {
				// cvt does not erase the last cell of a row when a wide character wraps past it.
				isWrapPadding := x == 11 && r.Wrapped && expected.Rune == 0
				if expected.Width == 0 || isWrapPadding {
					continue
				}
				actual := otherEmulator.CellAt(x, y)
				if actual.Content != expected.GetText() || (actual.Style.Bg == nil) != (expected.Style.Bg == DefaultColor) ||
					(actual.Style.Fg == nil) != (expected.Style.Fg == DefaultColor) ||
					Underline(actual.Style.Underline) != expected.Style.Underline {
					t.Fatalf("cell %d,%d = %+v, expected %+v, after %q", y, x, actual, expected, repaint(nil))
				}
			}
		}
		if actual := otherEmulator.CursorPosition(); actual.X != frame.Cursor.Col || actual.Y != frame.Cursor.Row {
			t.Fatalf("cursor = %v, expected %+v", actual, frame.Cursor)
		}
	})
}

func TestResizesKeepEveryLineAndItsNumber(t *testing.T) {
	listNumberedLines := func(term *Terminal) (lines []string) {
		for line := range term.IterateLines(0) {
			if len(line.Text) > 0 {
				lines = append(lines, fmt.Sprintf("%d %s", line.Number, line.Text))
			}
		}
		return lines
	}
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		term := writeOutput(New(cols, rows, 1000), drawOutput(t, newFullGenerator))
		expected := listNumberedLines(term)
		for range 4 {
			term.Resize(drawSize(t))
			checkInvariants(t, term)
			if actual := listNumberedLines(term); !slices.Equal(actual, expected) {
				t.Fatalf("lines = %q, expected %q", actual, expected)
			}
		}
	})
}

func TestResizeRoundTripRestoresScreen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, func(seed uint64) generator { return newGenerator(seed, genText, "\x1b[3#m") })
		term := writeOutput(New(cols+1, rows, 1000), strings.ReplaceAll(strings.ReplaceAll(output, " ", "_"), "[38m", "[m")+"$")
		expected := formatFrame(term.GetFrame())
		term.Resize(rapid.IntRange(1, cols).Draw(t, "narrow"), rows)
		term.Resize(cols+1, rows)
		if actual := formatFrame(term.GetFrame()); actual != expected {
			t.Fatalf("got\n%s\nexpected\n%s", actual, expected)
		}
	})
}

func TestCaptureMatchesHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, func(seed uint64) generator {
			return newGenerator(seed, genText, genText, genMoves, genStyles, "\r|\x1b[K")
		})
		capture := New(cols, rows, 0).StartCapture(0)
		_, _ = capture.Write([]byte(output))
		expected := strings.TrimRight(strings.Join(listLineTexts(writeOutput(New(cols, rows, 1000), output)), "\n"), "\n")
		if actual, _ := capture.GetText(); actual != expected {
			t.Fatalf("text = %q, expected %q", actual, expected)
		}
	})
}

// checkInvariants checks the internal invariants, and that no accessor panics.
func checkInvariants(t rapid.TB, term *Terminal) {
	for _, r := range slices.Concat(term.main.rows, term.alt.rows) {
		if len(r.cells) != term.cols || slices.ContainsFunc(r.cells[r.usedCount:], func(c cell) bool { return c != 0 }) {
			t.Fatalf("row %x has %d cells in use", r.cells, r.usedCount)
		}
	}
	if _, err := Restore(term.encodeCheckpoint()); err != nil {
		t.Fatalf("%v: %q", err, term.AppendRestore(nil))
	}
	number := term.GetFirstLineNumber()
	for line := range term.IterateLines(0) {
		if line.Number != number {
			t.Fatalf("line number = %d, expected %d", line.Number, number)
		}
		number++
	}
	if number-1 != term.GetLastLineNumber() {
		t.Fatalf("last line number = %d, expected %d", number-1, term.GetLastLineNumber())
	}
	for range term.IterateHistoryRows() {
	}
	term.GetCursorLine()
	term.GetFrame().ListImages()
	term.AppendText(term.AppendRestore(nil))
}

// FuzzWrite takes the byte 0xfe and the two after it as a resize.
func FuzzWrite(f *testing.F) {
	for seed := range uint64(20) {
		g := newFullGenerator(seed)
		f.Add([]byte(g.generateOutput(30) + "\xfe\x05\x03" + g.generateOutput(30) + "\xfe\x17\x08"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		term, capture := New(10, 4, 20), NewCapture(10, 4, 50)
		term.OnEvict = func(EvictedRow) {}
		for i, part := range bytes.Split(data, []byte{0xfe}) {
			if i > 0 && len(part) >= 2 {
				term.Resize(int(part[0]%40), int(part[1]%12))
				capture.Resize(term.GetSize())
				part = part[2:]
			}
			term.SetSeq(int64(i) * 300_000)
			_, _ = io.MultiWriter(term, capture).Write(part)
		}
		checkInvariants(t, term)
		if text, _ := capture.GetText(); len(text) > 100 {
			t.Fatalf("the capture has %d bytes", len(text))
		}
	})
}

// FuzzRestore recomputes the hash, so that corrupt input reaches the decoder.
func FuzzRestore(f *testing.F) {
	for seed := range uint64(20) {
		data := writeOutput(New(8, 3, 4), newFullGenerator(seed).generateOutput(60)).encodeCheckpoint()
		f.Add(data[:len(data)-hashBytes])
	}
	more := newFullGenerator(99).generateOutput(40)
	f.Fuzz(func(t *testing.T, data []byte) {
		term, err := Restore(binary.LittleEndian.AppendUint64(slices.Clip(data), xxh3.Hash(data)))
		if err != nil {
			return
		}
		checkInvariants(t, term)
		writeOutput(term, "\u0301日\tx").Resize(13, 9)
		writeOutput(term, more).AppendRestore(nil)
	})
}

func (t *Terminal) encodeCheckpoint() []byte {
	var b bytes.Buffer
	_ = t.WriteCheckpoint(&b)
	return b.Bytes()
}
