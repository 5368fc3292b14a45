package viewer

import (
	"image"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/render"
	"agent-tty/screen"
)

func newTestEncoder() *Encoder {
	profile, _ := render.LookupBuiltinProfile("reference-dark")
	return NewEncoder(profile)
}

func buildFrame(cols, rows int, output string) *screen.Frame {
	terminal := screen.New(cols, rows, 0)
	_, _ = terminal.Write([]byte(output))
	return terminal.GetFrame()
}

func TestRowsSplitIntoRuns(t *testing.T) {
	for name, test := range map[string]struct {
		output   string
		expected []string
	}{
		"ASCII of one style":  {"a b  c   ", []string{"a b  c"}},
		"style change":        {"a\x1b[1mb\x1b[mc", []string{"a", "b", "c"}},
		"styled blanks":       {"\x1b[41m  ", []string{"  "}},
		"wide characters":     {"a日本b", []string{"a", "日", "本", "b"}},
		"combining mark":      {"ae\u0301b", []string{"a", "e\u0301", "b"}},
		"box drawing":         {"┌──┐", []string{"┌", "──", "┐"}},
		"two flags":           {"🇯🇵🇫🇷", []string{"🇯🇵", "🇫🇷"}},
		"joined emoji":        {"👩\u200d💻👍🏽", []string{"👩\u200d💻", "👍🏽"}},
		"right-to-left words": {"שלום, עולם abc", []string{"שלום, עולם", " abc"}},
		"concealed text":      {"a\x1b[8mpass日\x1b[mb", []string{"a", "    ", "  ", "b"}},
	} {
		encoder := newTestEncoder()
		encoded := encoder.EncodeFrame(buildFrame(30, 1, test.output))
		if actual := encoder.Tables.Rows[encoded.Rows[0]].Texts; !slices.Equal(actual, test.expected) {
			t.Errorf("%s: runs are %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestRunsCoverTheCellsOfEveryRow(t *testing.T) {
	pieces := []string{"a", " ", "日", "é", "─", "ש", "क्", "🇯", "👩\u200d", "🏽", "\x1b[1m", "\x1b[42m", "\x1b[m", "\r\n", "\x1b[3D"}
	rapid.Check(t, func(t *rapid.T) {
		frame := buildFrame(9, 3, strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "output"), ""))
		encoder := newTestEncoder()
		for rowIndex, tableIndex := range encoder.EncodeFrame(frame).Rows {
			row, cells := encoder.Tables.Rows[tableIndex], frame.Rows[rowIndex].Cells
			for runIndex, width := range row.Widths {
				var expected strings.Builder
				for _, cell := range cells[:width] {
					expected.WriteString(cell.GetText())
				}
				if row.Texts[runIndex] != expected.String() {
					t.Fatalf("row %d, run %d is %q, expected %q", rowIndex, runIndex, row.Texts[runIndex], expected.String())
				}
				cells = cells[width:]
			}
			if slices.ContainsFunc(cells, func(cell screen.Cell) bool { return !isDefaultBlank(cell) }) {
				t.Fatalf("row %d lost the cells %v", rowIndex, cells)
			}
		}
	})
}

func TestStylesResolveTheColorsOfTheirFrame(t *testing.T) {
	const setColors = "\x1b]10;#111111\a\x1b]11;#222222\a\x1b]4;1;#333333\a"
	encoder := newTestEncoder()
	encoder.EncodeFrame(buildFrame(9, 1, "\x1b[31mx")) // its cached styles must not apply to other colours
	for attributes, expected := range map[string]Style{
		"31":    {Name: "fg=red", Foreground: "#333333"},
		"7":     {Name: "inverse", Foreground: "#222222", Background: "#111111"},
		"2":     {Name: "dim", Foreground: "#11111190"},
		"1;3;4": {Name: "bold,italic,underline", Classes: "bold italic underline"},
	} {
		encoded := encoder.EncodeFrame(buildFrame(9, 1, setColors+"\x1b["+attributes+"mx"))
		if actual := encoder.Tables.Styles[encoder.Tables.Rows[encoded.Rows[0]].Styles[0]]; actual != expected {
			t.Errorf("SGR %s gives %+v, expected %+v", attributes, actual, expected)
		}
	}
}

func TestEqualRowsAreStoredOnce(t *testing.T) {
	encoder := newTestEncoder()
	first := encoder.EncodeFrame(buildFrame(9, 3, "one\r\ntwo\r\n\x1b[1mone"))
	second := encoder.EncodeFrame(buildFrame(9, 3, "two\r\none\r\none"))
	if !slices.Equal(first.Rows, []int{0, 1, 2}) || !slices.Equal(second.Rows, []int{1, 0, 0}) {
		t.Errorf("row indexes are %v and %v, expected [0 1 2] and [1 0 0]", first.Rows, second.Rows)
	}
}

func TestSliceGeometryCropsAndScales(t *testing.T) {
	// The right half of the image is drawn at twice its size, 4 pixels into the first cell.
	placement := &screen.Placement{
		Image: &screen.Image{Width: 32, Height: 16}, CellSize: image.Pt(8, 16),
		Source: image.Rect(16, 0, 32, 16), Target: image.Rect(4, 0, 36, 32),
	}
	clip, bounds, isVisible := computeSliceGeometry(screen.ImageSlice{Placement: placement, Col: 10, ColCount: 5, TileRow: 1})
	expectedClip, expectedBounds := Rectangle{10.5, 0, 4, 1}, Rectangle{-4, -1, 8, 2}
	if clip != expectedClip || bounds != expectedBounds {
		t.Errorf("clip is %v and bounds are %v, expected %v and %v", clip, bounds, expectedClip, expectedBounds)
	}
	_, _, isRowBelowVisible := computeSliceGeometry(screen.ImageSlice{Placement: placement, ColCount: 5, TileRow: 2})
	if !isVisible || isRowBelowVisible {
		t.Errorf("visibility of tile rows 1 and 2 is %t and %t, expected true and false", isVisible, isRowBelowVisible)
	}
}
