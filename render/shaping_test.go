package render

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/screen"
)

const enterAltScreen, enableGraphemeClusters = "\x1b[?1049h", "\x1b[?2027h"

func emulateScreen(cols, rows int, output string) *screen.Frame {
	terminal := screen.New(cols, rows, 0)
	_, _ = terminal.Write([]byte(output))
	return terminal.GetFrame()
}

func drawOutput(options Options, output string) []byte {
	options.Profile = getDarkProfile()
	return drawFrame(New(options), emulateScreen(24, 2, output)).Pix
}

func getVisualText(f *screen.Frame) string {
	var text strings.Builder
	for _, cell := range New(Options{}).painter.glyphs.layoutRow(f.Rows[0], f.Alt).cells {
		text.WriteString(cell.GetText())
	}
	return strings.TrimRight(text.String(), " ")
}

func TestRightToLeftTextIsReorderedOnlyOnTheMainScreen(t *testing.T) {
	// In these cases, a capital letter stands for a Hebrew letter.
	toHebrew := strings.NewReplacer("A", "א", "B", "ב", "C", "ג", "D", "ד").Replace
	for logical, expected := range map[string]string{
		"$ echo AB CD": "$ echo DC BA",
		"AB 123 CD":    "DC 123 BA",
		"AB 3.14 end":  "3.14 BA end",
		"AB 50%, end":  "50% BA, end",
		"AB (CD) A.":   "A (DC) BA.",
		"AB 😀 CD":      "DC 😀 BA",
		"AB  CD":       "BA  DC",
		"│ AB │ CD │":  "│ BA │ DC │",
		"AB | 12 | CD": "BA | 12 | DC",
	} {
		if actual := getVisualText(emulateScreen(24, 1, toHebrew(logical))); actual != toHebrew(expected) {
			t.Errorf("%q: got %+q, expected %q", logical, actual, expected)
		}
		if actual := getVisualText(emulateScreen(24, 1, enterAltScreen+toHebrew(logical))); actual != toHebrew(logical) {
			t.Errorf("%q was reordered on the alternate screen: %+q", logical, actual)
		}
	}
}

func TestCursorFollowsItsCharacterInReorderedText(t *testing.T) {
	options := Options{ShowCursor: true}
	if !bytes.Equal(drawOutput(options, "אבג\r"), drawOutput(options, enterAltScreen+"גבא\b")) {
		t.Error("the cursor on the first letter is not in the rightmost cell")
	}
}

// Unicode's presentation forms are an independent statement of each letter's joined shape.
func TestArabicLettersTakeTheirJoinedForms(t *testing.T) {
	for logical, formsLeftToRight := range map[string]string{
		"بيت":  "\ufe96\ufef4\ufe91",       // final, medial, initial
		"مدرس": "\ufeb1\ufead\ufeaa\ufee3", // dal and reh do not join to the next letter
	} {
		if !bytes.Equal(drawOutput(Options{}, logical), drawOutput(Options{}, enterAltScreen+formsLeftToRight)) {
			t.Errorf("%q is not drawn as %+q", logical, formsLeftToRight)
		}
	}
	if !bytes.Equal(drawOutput(Options{}, "بيت"), drawOutput(Options{}, enterAltScreen+"تيب")) {
		t.Error("letters that a full-screen program wrote in visual order are not joined")
	}
}

func TestEmojiSequencesAreJoinedInEitherWidthMode(t *testing.T) {
	for _, sequence := range []string{
		"🇯🇵", "🇯🇵🇧🇷", "👍🏽", "👨‍👩‍👧‍👦", "👩🏿‍💻", "🏳️‍🌈", "❤️‍🔥", "🏴󠁧󠁢󠁳󠁣󠁴󠁿", "👩🏻‍❤️‍💋‍👨🏿",
	} {
		if !bytes.Equal(drawOutput(Options{}, sequence), drawOutput(Options{}, enableGraphemeClusters+sequence)) {
			t.Errorf("%+q depends on mode 2027", sequence)
		}
	}
	const noSuchEmoji = "🐛\u200d📦"
	if !bytes.Equal(drawOutput(Options{}, noSuchEmoji), drawOutput(Options{}, "🐛📦")) {
		t.Error("a sequence that the font lacks is not drawn as its parts")
	}
}

func TestLigaturesAreOptionalAndKeepTheGrid(t *testing.T) {
	enabled := Options{Ligatures: true}
	if bytes.Equal(drawOutput(enabled, "a != b"), drawOutput(Options{}, "a != b")) {
		t.Error("!= has no ligature")
	}
	for _, output := range []string{"plain words, 12", "a !\x1b[31m= b"} {
		if !bytes.Equal(drawOutput(enabled, output), drawOutput(Options{}, output)) {
			t.Errorf("%q changed", output)
		}
	}
	layout := New(enabled).painter.glyphs.layoutRow(emulateScreen(4, 1, "a=>b").Rows[0], false)
	if glyphs := layout.shapedGlyphs; glyphs[0] != nil || glyphs[1] == nil || glyphs[2] == nil || glyphs[3] != nil {
		t.Errorf("the ligature does not take exactly columns 1 and 2: %v", glyphs)
	}
}

func TestInvisibleTextIsNotShapedIntoVisibleText(t *testing.T) {
	if !bytes.Equal(drawOutput(Options{}, "\x1b[8mسلام हिंदी 🇯🇵"), drawOutput(Options{}, "")) {
		t.Error("invisible text was drawn")
	}
}

func TestLayoutIsAPermutationAndLeavesTheFrameUnchanged(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("ب,لا,َ,ـ,ے,א,ָ,क,्,ि,ष,ก,ำ,ក,្,漢,🇯,🏽,👩,\u200d,\u200c, ,1,(,=,>,\b,\x1b[1m,\x1b[P,\x1b[?2027h", ","))
	r := New(Options{Profile: getDarkProfile(), Ligatures: true, ShowCursor: true})
	rapid.Check(t, func(t *rapid.T) {
		f := emulateScreen(12, 1, strings.Join(rapid.SliceOfN(pieces, 5, 30).Draw(t, "output"), ""))
		original := slices.Clone(f.Rows[0].Cells)
		drawFrame(r, f)
		if !slices.Equal(f.Rows[0].Cells, original) {
			t.Fatal("drawing modified the frame")
		}
		for expected, actual := range slices.Sorted(slices.Values(r.painter.glyphs.layoutRow(f.Rows[0], false).visualColumns)) {
			if actual != expected {
				t.Fatalf("no character is in column %d", expected)
			}
		}
	})
}

func TestASCIIRowsAreNotShaped(t *testing.T) {
	glyphs, row := New(Options{}).painter.glyphs, buildRandomText(120, 1, 7, 1).Rows[0]
	if count := testing.AllocsPerRun(10, func() { glyphs.layoutRow(row, false) }); count != 0 || glyphs.rowLayouts != nil {
		t.Errorf("%g allocations, %d cached layouts", count, len(glyphs.rowLayouts))
	}
}

func BenchmarkScripts(b *testing.B) {
	for name, first := range map[string]rune{"latin": 'a', "arabic": 'ب', "devanagari": 'क', "emoji": '😀'} {
		random := rand.New(rand.NewPCG(1, 2))
		var text strings.Builder
		for range 120 * 40 / 5 {
			for range 2 + random.IntN(6) {
				text.WriteRune(first + random.Int32N(18))
			}
			text.WriteByte(' ')
		}
		f := emulateScreen(120, 40, text.String())
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := New(Options{Profile: getDarkProfile()}).WritePNG(io.Discard, f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
