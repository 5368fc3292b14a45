package render

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unique"

	"github.com/clipperhouse/displaywidth"

	"agent-tty/screen"
)

// buildCells gives each grapheme a cell, so that golden images do not depend on the emulator.
func buildCells(text string, style screen.Style) (cells []screen.Cell) {
	for g := displaywidth.StringGraphemes(text); g.Next(); {
		runes := []rune(g.Value())
		cell := screen.Cell{Rune: runes[0], Width: uint8(max(g.Width(), 1)), Style: style}
		if len(runes) > 1 {
			cell.Extra = unique.Make(screen.Extra{Marks: string(runes[1:])})
		}
		cells = append(cells, []screen.Cell{cell, {Style: style}}[:cell.Width]...)
	}
	return cells
}

func buildPlainCells(text string) []screen.Cell { return buildCells(text, screen.Style{}) }

func buildFrame(cols int, rows ...[]screen.Cell) *screen.Frame {
	f := &screen.Frame{Cols: cols}
	for _, cells := range rows {
		f.Rows = append(f.Rows, &screen.Row{Cells: slices.Concat(cells, buildPlainCells(strings.Repeat(" ", cols)))[:cols]})
	}
	return f
}

func buildRuneRange(first, last rune) (text string) {
	for r := first; r <= last; r++ {
		text += string(r)
	}
	return text
}

// buildSampleSheet returns a frame with a sample of every attribute, script and symbol class.
func buildSampleSheet() *screen.Frame {
	var rows [][]screen.Cell
	for _, attrs := range []screen.Attrs{0, screen.Bold, screen.Italic, screen.Bold | screen.Italic} {
		rows = append(rows, buildCells("The quick fox jumps WMVY {0O1lI|} @#%&_ -> ÉÅÖçǺ Ωμέγα Жизнь 漢字かな한글 שלום",
			screen.Style{Attrs: attrs}))
	}
	var attrs, lines, colors []screen.Cell
	for i, name := range []string{"bold", "dim", "italic", "blink", "inverse", "hidden", "strike", "overline"} {
		attrs = slices.Concat(attrs, buildCells(name, screen.Style{Attrs: 1 << i}), buildPlainCells(" "))
	}
	for i, name := range []string{"single", "double", "curly", "dotted", "dashed"} {
		style := screen.Style{Underline: screen.Underline(i + 1)}
		lines = slices.Concat(lines, buildCells(name, style), buildPlainCells(" "))
		style.UnderlineColor = screen.NewIndexedColor(uint8(9 + i))
		lines = slices.Concat(lines, buildCells("typing", style), buildPlainCells(" "))
	}
	for i := range uint8(16) {
		colors = slices.Concat(colors, buildCells("Aa", screen.Style{Fg: screen.NewIndexedColor(i)}),
			buildCells("  ", screen.Style{Bg: screen.NewIndexedColor(i)}))
	}
	blue, green, black := screen.NewIndexedColor(4), screen.NewIndexedColor(2), screen.NewIndexedColor(0)
	rows = append(rows, attrs, lines, colors, slices.Concat(
		buildCells("\ue0b6", screen.Style{Fg: blue}), buildCells(" \uf07c ~/src ", screen.Style{Fg: black, Bg: blue}),
		buildCells("\ue0b0", screen.Style{Fg: blue, Bg: green}), buildCells(" \ue0a0 main \ue0b1 ok ", screen.Style{Fg: black, Bg: green}),
		buildCells("\ue0b0", screen.Style{Fg: green}), buildPlainCells(" "+strings.Join(strings.Split(buildRuneRange(0xe0b0, 0xe0c8),
			""), " "))))
	for _, text := range []string{
		"\uf015 home \ue5ff dir \ue627 go \ue73c py \uf09b git \U000f0214 file \uf013 \uf00c \uf071 \uea87 \uf444 \uf460 tight:\uf015\ue5ff\uf09b| none:\uf303\U0010fffd",
		"⏺ Read ⎿ done ✻ ✽ ✶ ✳ ✢ ✓ ✔ ✗ ✘ ❯ ➜ → ⇒ ⏎ ⌘ ⚠ ★ ● ○ ◆ ▶ ⏵⏵ … ∑∫√∞≠ ☐☑ ♥ ① ⣾ ⬢ ℹ x★y",
		"😀🎉🚀✅❌🔥📦✨⚡🐛 ❤️ ⚠️ ⏺️ 1️⃣ 🇯🇵🇧🇷🏴󠁧󠁢󠁳󠁣󠁴󠁿 👍🏽 👨‍👩‍👧‍👦 👩🏿‍💻 🏳️‍🌈 ❤️‍🔥 🫠 ⌚︎",
		"中文简体，繁體字。日本語のカタカナ「テスト」ｶﾀｶﾅ 한국어 \u1112\u1161\u11ab ＡＢ 㐀 か\u3099",
		"e\u0301 q\u0323\u0307 x\u0302\u0301 Z\u0308 a\u20dd n\u0336 Tiếng Việt สวัสดี น้ำ ที่ नमस्ते हिंदी مرحبا שָׁלוֹם Հայ ქართ தமிழ் ሰላም ᚠᚢ 𝐀𝔅𝕔 𐌰 ཀ",
		"┌─┬─┐ ┏━┳━┓ ╔═╦═╗ ╒═╤═╕ ╓─╥─╖ ╭─┬─╮ ┍━┯━┑ ╲ ╱ ┄┄┅┅┈┈┉┉╌╌╍╍ ┆┇┊┋╎╏ ▁▂▃▄▅▆▇█ ░░▒▒▓▓",
		"├─┼─┤ ┣━╋━┫ ╠═╬═╣ ╞═╪═╡ ╟─╫─╢ │ │ │ ┝━┿━┥  ╳  ╴╵╶╷╸╹╺╻╼╽╾╿ ┆┇┊┋╎╏ ▏▎▍▌▋▊▉█ ░░▒▒▓▓",
		"└─┴─┘ ┗━┻━┛ ╚═╩═╝ ╘═╧═╛ ╙─╨─╜ ╰─┴─╯ ┕━┷━┙ ╱ ╲ ┞┟┡┢┭┮┱┲╃╄╅╆ ▖▗▘▙▚▛▜▝▞▟ ◢◣◤◥ ▔▕",
		buildRuneRange(0x2840, 0x2857) + "⣿⣿ " + buildRuneRange(0x1fb00, 0x1fb13) + " " + buildRuneRange(0x1cd00, 0x1cd0f) + " " +
			buildRuneRange(0x1fb7c, 0x1fb8b),
	} {
		rows = append(rows, buildPlainCells(text))
	}
	f := buildFrame(90, rows...)
	f.Cursor = screen.Cursor{Col: 4, Visible: true}
	return f
}

// buildRandomText returns a frame of random words with the given numbers of text and background colours.
func buildRandomText(cols, rows, colors, backgrounds int) *screen.Frame {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([][]screen.Cell, rows)
	for i := range lines {
		for len(lines[i]) < cols {
			word := make([]byte, 2+random.IntN(8))
			for j := range word {
				word[j] = byte('!' + random.IntN(94))
			}
			style := screen.Style{Fg: screen.NewIndexedColor(uint8(1 + random.IntN(colors))),
				Bg: screen.NewIndexedColor(uint8(232 + random.IntN(backgrounds)))}
			if random.IntN(5) == 0 {
				style.Attrs = screen.Bold
			}
			lines[i] = append(lines[i], buildCells(string(word)+" ", style)...)
		}
	}
	return buildFrame(cols, lines...)
}

func getDarkProfile() Profile {
	p, _ := LookupBuiltinProfile("reference-dark")
	return p
}

type testReporter interface{ Fatal(...any) }

func encodePNG(t testReporter, opts Options, f *screen.Frame) []byte {
	var out bytes.Buffer
	if err := New(opts).WritePNG(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func decodePNG(t testReporter, data []byte) *image.RGBA {
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	rgba := image.NewRGBA(decoded.Bounds())
	draw.Draw(rgba, rgba.Rect, decoded, image.Point{}, draw.Src)
	return rgba
}

func drawFrame(r *Renderer, f *screen.Frame) *image.RGBA {
	canvas := newTestCanvas(r, f)
	dst := image.NewRGBA(image.Rectangle{Max: canvas.Size})
	canvas.Draw(dst, f, Overlay{})
	return dst
}

func newTestCanvas(r *Renderer, f *screen.Frame) *Canvas {
	canvas, err := r.NewCanvas(f.Cols, len(f.Rows))
	if err != nil {
		panic(err)
	}
	return canvas
}

func BenchmarkPNG(b *testing.B) {
	for name, f := range map[string]*screen.Frame{"80x24": buildRandomText(80, 24, 7, 1),
		"dense120x40": buildRandomText(120, 40, 230, 8), "sheet": buildSampleSheet()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				encodePNG(b, Options{Profile: getDarkProfile()}, f)
			}
		})
	}
}

func BenchmarkDrawCells(b *testing.B) {
	for name, bench := range map[string]struct{ scale, colors int }{"cached": {1, 7}, "cached2x": {2, 7}, "uncached": {1, 230}} {
		b.Run(name, func(b *testing.B) {
			r, f := New(Options{Profile: getDarkProfile(), Scale: bench.scale}), buildRandomText(120, 40, bench.colors, 1)
			r.ReserveVideoCache()
			dst, canvas := drawFrame(r, f), newTestCanvas(r, f)
			for b.Loop() {
				canvas.Draw(dst, f, Overlay{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*120*40), "ns/cell")
		})
	}
}
