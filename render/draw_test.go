package render

import (
	"bytes"
	"flag"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/screen"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may override it
		panic(err)
	}
	os.Exit(m.Run())
}

func generateColor(t *rapid.T) screen.Color {
	return rapid.SampledFrom([]screen.Color{0, 0, 0, screen.NewIndexedColor(1), screen.NewIndexedColor(200),
		screen.NewRGBColor(9, 99, 199)}).Draw(t, "color")
}

func generateRow(t *rapid.T, cols int) *screen.Row {
	texts := []string{" ", " ", " ", "W", "f", "q\u0323", "漢", "한", "😀", "❤\ufe0f", "\uf015", "⏺", "█", "╳", "\ue0b0", "\U0010fffd"}
	var cells []screen.Cell
	var style screen.Style
	for len(cells) < cols {
		if rapid.Bool().Draw(t, "restyle") {
			style = screen.Style{
				Fg: generateColor(t), Bg: generateColor(t), UnderlineColor: generateColor(t),
				Attrs:     screen.Attrs(rapid.Uint8().Draw(t, "attrs")),
				Underline: screen.Underline(rapid.IntRange(0, 5).Draw(t, "underline")),
			}
		}
		next := buildCells(rapid.SampledFrom(texts).Draw(t, "text"), style)
		if rapid.IntRange(0, 9).Draw(t, "narrow") == 9 {
			next[0].Width, next = 1, next[:1]
		}
		cells = append(cells, next...)
	}
	return &screen.Row{Cells: cells[:cols]}
}

func generateFrame(t *rapid.T) *screen.Frame {
	f := &screen.Frame{Cols: rapid.IntRange(1, 40).Draw(t, "cols"), Reverse: rapid.Bool().Draw(t, "reverse")}
	for range rapid.IntRange(1, 4).Draw(t, "rows") {
		f.Rows = append(f.Rows, generateRow(t, f.Cols))
	}
	f.Cursor = screen.Cursor{
		Row: rapid.IntRange(0, len(f.Rows)-1).Draw(t, "row"), Col: rapid.IntRange(0, f.Cols-1).Draw(t, "col"),
		Visible: rapid.Bool().Draw(t, "visible"), Shape: screen.CursorShape(rapid.IntRange(0, 2).Draw(t, "shape")),
	}
	if rapid.Bool().Draw(t, "recoloured") {
		f.Colors = &screen.Palette{Background: screen.NewRGBColor(1, 2, 3), Indexed: [256]screen.Color{1: screen.NewRGBColor(250, 0, 0)}}
	}
	return f
}

func generateOptions(t *rapid.T) Options {
	options := Options{
		Profile: getDarkProfile(), Title: "a 漢 title", ShowCursor: true,
		Scale: rapid.IntRange(1, 3).Draw(t, "scale"), Window: rapid.Bool().Draw(t, "window"),
	}
	if rapid.Bool().Draw(t, "styled") {
		options.FontSize = rapid.Float64Range(MinFontSize, 24).Draw(t, "fontSize")
		options.LineHeight = rapid.Float64Range(1, 2).Draw(t, "lineHeight")
		options.Padding, options.Margin = new(rapid.IntRange(0, 20).Draw(t, "padding")), new(rapid.IntRange(0, 40).Draw(t, "margin"))
		options.Radius, options.Shadow = new(rapid.IntRange(0, 30).Draw(t, "radius")), rapid.Bool().Draw(t, "shadow")
		options.Backdrop = rapid.SampledFrom([]screen.Color{0, screen.NewRGBColor(200, 100, 50)}).Draw(t, "backdrop")
	}
	return options
}

func cropPixels(img *image.RGBA, area image.Rectangle) (pixels []byte) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		pixels = append(pixels, img.Pix[img.PixOffset(area.Min.X, y):][:4*area.Dx()]...)
	}
	return pixels
}

func TestDrawOfAnyAreaEqualsThatAreaOfTheWholePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts, f := generateOptions(t), generateFrame(t)
		whole, r := drawFrame(New(opts), f), New(opts)
		drawFrame(r, generateFrame(t)) // fills the caches with other content
		x, y := rapid.IntRange(0, whole.Rect.Dx()), rapid.IntRange(0, whole.Rect.Dy())
		part := image.NewRGBA(image.Rect(x.Draw(t, "x0"), y.Draw(t, "y0"), x.Draw(t, "x1"), y.Draw(t, "y1")))
		newTestCanvas(r, f).Draw(part, f, Overlay{})
		if !part.Rect.Empty() && !bytes.Equal(part.Pix, cropPixels(whole, part.Rect)) {
			t.Fatalf("%v differs from the whole picture", part.Rect)
		}
	})
}

func TestACellDependsOnlyOnItsNeighbours(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, f := New(generateOptions(t)), generateFrame(t)
		row := rapid.IntRange(0, len(f.Rows)-1).Draw(t, "row")
		whole := drawFrame(r, f)
		other := *f
		other.Rows = nil
		for range f.Rows {
			other.Rows = append(other.Rows, generateRow(t, f.Cols))
		}
		otherCells, canvas := other.Rows[row].Cells, newTestCanvas(r, f)
		for col := range f.Cols {
			cells, left := slices.Clone(otherCells), max(col-1, 0)
			copy(cells[left:], f.Rows[row].Cells[left:min(col+2, f.Cols)])
			other.Rows[row] = &screen.Row{Cells: cells}
			other.Cursor.Visible = f.Cursor.Visible && f.Cursor.Row == row && f.Cursor.Col >= col-1 && f.Cursor.Col <= col+1
			actual := image.NewRGBA(canvas.GetSpanArea(row, col, col+1))
			canvas.Draw(actual, &other, Overlay{})
			if !bytes.Equal(actual.Pix, cropPixels(whole, actual.Rect)) {
				t.Fatalf("column %d changed", col)
			}
		}
	})
}

// renderCoverageMap marks, row by row, each pixel of some text: # if solid, . if background and + if partly covered.
func renderCoverageMap(scale int, lines ...string) []string {
	var rows [][]screen.Cell
	for _, line := range lines {
		rows = append(rows, buildPlainCells(line))
	}
	p := getDarkProfile()
	img := drawFrame(New(Options{Profile: p, Scale: scale}), buildFrame(len(rows[0]), rows...))
	marks := make([]string, img.Rect.Dy())
	for y := range marks {
		line := bytes.Repeat([]byte("+"), img.Rect.Dx())
		for x := range line {
			switch img.RGBAAt(x, y) {
			case toPixel(p.Palette.Foreground).toRGBA():
				line[x] = '#'
			case toPixel(p.Palette.Background).toRGBA():
				line[x] = '.'
			}
		}
		marks[y] = string(line)
	}
	return marks
}

func TestBlocksAndLinesHaveNoSeams(t *testing.T) {
	for scale := 1; scale <= MaxScale; scale++ {
		if strings.Trim(strings.Join(renderCoverageMap(scale, "████", "████"), ""), "#") != "" {
			t.Errorf("scale %d: full blocks leave gaps", scale)
		}
		for _, line := range []string{"────", "━━━━", "════"} {
			rows := renderCoverageMap(scale, line)
			solid := strings.Repeat("#", len(rows[0]))
			if !slices.Contains(rows, solid) || slices.ContainsFunc(rows,
				func(r string) bool { return r != solid && strings.Trim(r, ".") != "" }) {
				t.Errorf("scale %d: %s is broken or blurred", scale, line)
			}
		}
		if rows := slices.Compact(renderCoverageMap(scale, "│┃║", "│┃║")); len(rows) != 1 || strings.Count(rows[0], "#") != 5*scale {
			t.Errorf("scale %d: vertical lines are %q", scale, rows)
		}
	}
}

func TestEveryBoxArmMeetsTheStraightLineOfItsWeight(t *testing.T) {
	edge := func(r rune, side int) (marks string) {
		rows := renderCoverageMap(1, string(r))
		if side%2 == 0 {
			return rows[side/2*(cellHeight-1)]
		}
		for _, row := range rows {
			marks += string(row[(3-side)/2*(cellWidth-1)])
		}
		return marks
	}
	for r := '─'; r <= '╿'; r++ {
		if r >= '┄' && r <= '┋' || r >= '╌' && r <= '╏' || r >= '╭' && r <= '╳' {
			continue // dashed, round and diagonal
		}
		for side := range 4 {
			straight := []rune([]string{" │┃║", " ─━═"}[side%2])[boxArms[5*int(r-'─')+side]-'0']
			if actual, expected := edge(r, side), edge(straight, side); actual != expected {
				t.Errorf("%c, side %d: %s, expected %s", r, side, actual, expected)
			}
		}
	}
}

func TestMosaicsFollowTheirUnicodeNames(t *testing.T) {
	for r, expected := range map[rune]string{
		0x1fb00: "#. ..", 0x1fb13: ".. #.", 0x1fb14: ".# #.", 0x1fb3b: ".# ##", // sextants 1, 35, 235, 23456
		0x1cd00: ".. #. ..", 0x1cd09: ".. #. ..", 0x1cde5: ".# ##", // octants 3, 5, 2345678
		'▚': "#. .#", '▟': ".# ##",
	} {
		var halves []string
		for _, row := range renderCoverageMap(1, string(r)) {
			halves = append(halves, row[:1]+row[7:])
		}
		if actual := strings.Join(slices.Compact(halves), " "); actual != expected {
			t.Errorf("%U is %q, expected %q", r, actual, expected)
		}
	}
}

func TestIconOverflowsOnlyIntoBlankCell(t *testing.T) {
	second := func(text string) (marks string) {
		for _, row := range renderCoverageMap(1, text) {
			marks += row[cellWidth:]
		}
		return marks
	}
	if second("\uf015 ") == second("  ") {
		t.Error("the icon did not overflow into the blank cell")
	}
	if second("\uf015x") != second(" x") {
		t.Error("the icon covers its neighbour")
	}
}
