package fonts

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-text/typesetting/language"
	"golang.org/x/image/font/gofont/gomono"
)

const measurePage = `<meta charset="utf-8"><body><script>
const context = new OffscreenCanvas(1, 1).getContext("2d");
document.body.textContent = "widths=" + JSON.stringify(%s.map(({Word, Font}, index) => {
  document.fonts.add(new FontFace("f" + index, Uint8Array.fromBase64(Font)));
  context.font = "1400px f" + index;
  return context.measureText(Word).width / 100;
}));
</script>`

// Each word's width depends on its joined forms or conjuncts, so equal widths mean that both chose the same glyphs.
func TestShapedWordsHaveTheWidthThatChromiumMeasures(t *testing.T) {
	type sample struct{ Word, Font string }
	var samples []sample
	var actualWidths []float64
	var finder Finder
	for script, word := range map[string]string{
		"Arab": "ٹیسٹے", "Syrc": "ܫܠܡܐ", "Deva": "क्षत्रिय", "Beng": "স্বাগতম", "Gujr": "શ્રીકૃષ્ણ", "Taml": "கொக்கு",
		"Telu": "నమస్కారం", "Knda": "ಕನ್ನಡ", "Mlym": "നമസ്കാരം", "Khmr": "សួស្តី", "Mymr": "မင်္ဂလာပါ", "Tibt": "བཀྲ",
	} {
		text := []rune(word)
		face, glyphs := finder.ShapeWord(text, language.LookupScript(text[0]), script == "Arab" || script == "Syrc", 0)
		data, err := shapingFiles.ReadFile(shapingDirectory + script + ".ttf")
		if face == nil || err != nil {
			t.Fatalf("%s: face %v, error %v", script, face, err)
		}
		width := 0.0
		for _, g := range glyphs {
			width += float64(g.Advance) / UnitsPerPixel
		}
		samples, actualWidths = append(samples, sample{word, base64.StdEncoding.EncodeToString(data)}), append(actualWidths, width)
	}
	encodedSamples, _ := json.Marshal(samples)
	page := writeTemporaryFile(t, "page.html", fmt.Appendf(nil, measurePage, encodedSamples))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	args := []string{"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + page}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	output, err := exec.CommandContext(ctx, "chromium", args...).Output()
	match := regexp.MustCompile(`widths=(\[.*?\])`).FindSubmatch(output)
	var expectedWidths []float64
	if err != nil || match == nil || json.Unmarshal(match[1], &expectedWidths) != nil || len(expectedWidths) != len(samples) {
		t.Fatalf("chromium: %v: %.300s", err, output)
	}
	for i, expected := range expectedWidths {
		if math.Abs(actualWidths[i]-expected) > 0.1 {
			t.Errorf("%s is %.2f pixels wide, expected %.2f", samples[i].Word, actualWidths[i], expected)
		}
	}
}

func writeTemporaryFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadFileErrorNamesTheFile(t *testing.T) {
	zeroedBody := append(gomono.TTF[:256:256], make([]byte, len(gomono.TTF))...)
	for _, path := range []string{
		filepath.Join(t.TempDir(), "missing.ttf"),
		t.TempDir(),
		writeTemporaryFile(t, "empty.ttf", nil),
		writeTemporaryFile(t, "page.ttf", []byte("<!doctype html><title>Not found</title>")),
		writeTemporaryFile(t, "truncated.ttf", gomono.TTF[:len(gomono.TTF)/2]),
		writeTemporaryFile(t, "zeroed.ttf", zeroedBody),
	} {
		if _, err := LoadFile(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestLoadFileReadsCFFOutlines(t *testing.T) {
	file, err := LoadFile(writeTemporaryFile(t, "unifont.otf", unifontUpper))
	if err != nil {
		t.Fatal(err)
	}
	finder := Finder{CustomFont: file}
	for r, expected := range map[rune]Kind{'𐌰': Custom, 'a': Main} {
		if g, ok := finder.FindGlyph(r, 0); !ok || g.Kind != expected {
			t.Errorf("%c: found %v, kind %d, expected kind %d", r, ok, g.Kind, expected)
		}
	}
}
