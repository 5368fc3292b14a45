package export

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/record"
)

const tokenBody = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"

// assertAbsentFromEveryView checks the exports of a script, those of a range at its end, and its last screen.
func assertAbsentFromEveryView(t *testing.T, text string, script ...any) {
	t.Helper()
	src := newLogSource(t, record.DefaultMaxBytes, slices.Concat([]any{newResize(80, 10)}, script, []any{newMark("end")})...)
	assertAbsentFromExports(t, text, src, Options{})
	assertAbsentFromExports(t, text, src, Options{From: "end"})
	state, err := src.Log.Replay(src.InitialTerminal, src.LastSeq)
	if err != nil {
		t.Fatal(err)
	}
	masker := redact.NewMasker(redact.Options{})
	masker.LearnFromLog(*src.Log, state.Term, redact.ListCandidateSeqs(state.Term), state.Seq)
	still, err := GetStill(t.Context(), src, nil, redact.NewMasker(redact.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	if actual := formatFrame(masker.MaskScreen(state.Term)) + formatFrame(still); strings.Contains(actual, text) {
		t.Errorf("the screen contains %q: %s", text, actual)
	}
}

func TestTokenIsMaskedWithoutItsPrefix(t *testing.T) {
	const alt, token = "\x1b[?1049h", "ghp_" + tokenBody
	for name, script := range map[string][]any{
		"overwritten":             {token, "\rdone\r\n"},
		"overwritten from below":  {token + "\r\n", "\x1b[Adone\r\n"},
		"erased":                  {token[:2], "\x1b[1m" + token[2:], "\r\x1b[20X\r\n"},
		"scrolled off":            {alt + strings.Repeat(" ", 70) + token, strings.Repeat("\r\n", 9)},
		"scrolled left":           {alt + token, "\x1b[2J\x1b[H" + token[12:]},
		"shortened":               {token + "\r\n\x1b[2J", "…" + token[25:]},
		"redrawn across two rows": {alt + token, "\x1b[2J\x1b[H│" + token[12:34] + "│\r\n│" + token[34:] + " │"},
		"long before the end": slices.Concat([]any{token, "\rdone\r\n"},
			slices.Repeat([]any{"\r" + strings.Repeat("\x1b[m", 2000)}, 200)),
	} {
		t.Run(name, func(t *testing.T) { assertAbsentFromEveryView(t, token[35:], script...) })
	}
}

func generateKeyRows(t *testing.T) (privateRows, publicRows []string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	splitRows := func(label string, der []byte) []string {
		return strings.Split(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})), "\n")
	}
	public, _ := x509.MarshalPKIXPublicKey(&key.PublicKey)
	return splitRows("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), splitRows("PUBLIC KEY", public)
}

func drawPage(rows []string) string {
	return "\x1b[?1049h\x1b[2J\x1b[H" + strings.Join(rows, "\r\n") + "\r\n:"
}

func TestMiddleOfAPrivateKeyIsMasked(t *testing.T) {
	rows, _ := generateKeyRows(t)
	filler := slices.Concat([]any{"\x1b[2J"}, slices.Repeat([]any{strings.Repeat("filler\r\n", 1000)}, 100))
	// Three rows are too few for their structure to identify them.
	for name, script := range map[string][]any{
		"no marker":         {drawPage(rows[10:19])},
		"jump after BEGIN":  {drawPage(rows[:1]), drawPage([]string{"", "", "", "", "", "", "", ""}), drawPage(rows[12:15])},
		"BEGIN long before": slices.Concat([]any{drawPage(rows[:3])}, filler, []any{drawPage(rows[12:15])}),
		"END long after":    slices.Concat([]any{strings.Join(rows[12:15], "\r\n") + "\r\n"}, filler, []any{drawPage(rows[24:])}),
	} {
		t.Run(name, func(t *testing.T) { assertAbsentFromEveryView(t, rows[13][20:30], script...) })
	}
}

func TestPublicBase64IsNotMasked(t *testing.T) {
	rows, _ := generateKeyRows(t)
	_, publicRows := generateKeyRows(t)
	for name, script := range map[string][]any{
		"without a marker":    {drawPage(publicRows[1:7])},
		"after a private key": {strings.Join(slices.Concat(rows, publicRows), "\r\n")},
	} {
		for _, file := range []string{"x.txt", "x.cast"} {
			if _, actual, _ := exportFile(t, file, newTestSource(80, 10, script...), Options{}); !strings.Contains(actual, publicRows[3]) {
				t.Errorf("%s: %s is %s", name, file, actual)
			}
		}
	}
}

func TestImagesAreReportedOrWithheld(t *testing.T) {
	draw := func(red int) timeline.Source {
		return newTestSource(20, 4, fmt.Sprintf("\x1bPq\"1;1;16;6#0;2;%d;0;0#0!16~\x1b\\", red), newMark("a"))
	}
	for _, name := range []string{"x.gif", "x.webm", "x.html", "x.md"} {
		if _, _, r := exportFile(t, name, draw(100), Options{}); !strings.Contains(fmt.Sprint(r.ImageNotices), "not searched") {
			t.Errorf("%s has the notices %q", name, r.ImageNotices)
		}
		options := Options{Redact: compilePatterns("absent")}
		_, actual, r := exportFile(t, name, draw(100), options)
		_, expected, _ := exportFile(t, name, draw(50), options)
		if actual != expected || len(r.ImageNotices) != 1 || !strings.Contains(r.ImageNotices[0], "placeholders") {
			t.Errorf("%s depends on the image's pixels, or has the wrong notices: %q", name, r.ImageNotices)
		}
	}
}
