package export

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/render"
)

func compilePatterns(expressions ...string) (options redact.Options) {
	for _, e := range expressions {
		options.Patterns = append(options.Patterns, regexp.MustCompile(e))
	}
	return options
}

// Each format must equal that of a session that printed the mask.
func TestRedactInEveryFormat(t *testing.T) {
	session := func(head, tail string) (timeline.Source, render.Options) {
		secret := head + tail
		script := appendRun([]any{"key=" + head, newMark(secret), 200 * ms, tail + "\r\n"}, "echo "+secret, secret+"\r\n", 0)
		src := newTestSource(20, 5, script...)
		src.Title = secret
		return src, render.Options{Window: true, Title: secret}
	}
	for _, f := range formats {
		src, renderOptions := session("fake", "123")
		_, actual, r := exportFile(t, "x"+f.extension, src, Options{Render: renderOptions, Redact: compilePatterns("fake123")})
		src, renderOptions = session("****", "***")
		_, expected, expectedResult := exportFile(t, "x"+f.extension, src, Options{Render: renderOptions})
		for i := range r.Files {
			a, _ := os.ReadFile(r.Files[i])
			b, _ := os.ReadFile(expectedResult.Files[i])
			actual, expected = actual+string(a), expected+string(b)
		}
		if actual != expected {
			t.Errorf("%s: actual %.300q\nexpected %.300q", f.format, actual, expected)
		}
	}
}

func TestRedactHoweverItIsDrawn(t *testing.T) {
	redrawn := func(format string) (script []any) {
		for n := range 7 {
			script = append(script, fmt.Sprintf(format, "qzjx987"[:n+1]))
		}
		return script
	}
	for _, c := range []struct {
		name     string
		script   []any
		expected string
	}{
		{"typed", []any{"q", "z", "j", "x", "9", "8", "7"}, "*******"},
		{"coloured", []any{"qz\x1b[1;31m\x1b[Kjx\x1b[m\x1b[K987"}, "*******"},
		{"soft-wrapped", []any{"-------qzjx987"}, "-------***|****"},
		{"wrapped by readline", []any{"-------qzj \rx987"}, "-------***|****"},
		{"wrapped by the program", []any{"-------qzj\r\nx987"}, "-------***|****"},
		{"wrapped by the program, then scrolled off", []any{"-------qzj\r\nx987\r\n\n\n\n\n\n\n!"}, "|||!"},
		{"wrapped with a mark", []any{"------qzj\\\r\nx987"}, "------***\\|****"},
		{"wrapped beside line numbers", []any{" 1 ----qzj\r\n   x987"}, " 1 ----***|   ****"},
		{"soft-wrapped beside line numbers", []any{" 1 ----qzj   x987"}, " 1 ----***|   ****"},
		{"soft-wrapped after a space", []any{" 1 ------    ----qzj   x987"}, " 1 ------|   ----***|   ****"},
		{"wrapped beside a repeated line number", []any{" 1 ----qzj\r\n 1 x987"}, " 1 ----***| 1 ****"},
		{"wrapped in the left pane", []any{"-qz│abc\r\njx9│def\r\n87 │"}, "-**│abc|***│def|** │"},
		{"wrapped beside an ASCII border", []any{"qzj\x1b[1m|\x1b[ma\r\nx98\x1b[1m|\x1b[mb\r\n7  \x1b[1m|c"}, "***|a|***|b|*  |c"},
		{"wrapped in the right pane", []any{"abc│---qzj\r\ndef│x987"}, "abc│---***|def│****"},
		{"partly scrolled off", []any{"-------qzjx987\r\n\n\n"}, "****"},
		{"overwritten at once", []any{"qzjx987\r\x1b[K!"}, "!"},
		{"redrawn for each key", redrawn("\r\x1b[K> %s_"), "> *******_"},
		{"redrawn within one write", []any{fmt.Sprint(redrawn("\r%s")...)}, "*******"},
		{"erased and redrawn in two writes", []any{"qz", "\r\x1b[K", "qzjx987"}, "*******"},
		{"with a corrected typo", []any{"qzw", "\b \b", "jx987"}, "*******"},
		{"with a letter inserted", []any{"qzx987", "\b\b\b\b\x1b[@j"}, "*******"},
		{"out of order", []any{"\x1b[5G987", "\x1b[Gqzjx"}, "*******"},
		{"in a title and a link", []any{"\x1b]2;qzjx987\a\x1b]8;;https://example.com/qzjx%39%38%37\alink"}, "link"},
	} {
		path, _, _ := exportFile(t, "x.cast", newTestSource(10, 4, c.script...), Options{Redact: compilePatterns("qzjx987")})
		src := openCastSource(t, path)
		for e, err := range src.Events() {
			if err != nil {
				t.Fatal(err)
			}
			if strings.ContainsAny(strings.ReplaceAll(string(e.Data), "\x1b]8;;\a", ""), "qzjx987") {
				t.Errorf("%s: the cast holds %q", c.name, e.Data)
			}
		}
		if f, _ := getFrameAt(src, nil); formatFrame(f) != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.name, formatFrame(f), c.expected)
		}
	}
}

func TestRedactMasksNothingElse(t *testing.T) {
	src := newTestSource(30, 3, "f\r\nfake news\r\nfoo\r\n", "fake1|a\r\n23456|b\r\n", "fax", "\rfake123 漢字e\u0301 ok\r\n")
	_, actual, _ := exportFile(t, "x.txt", src, Options{Redact: compilePatterns(`fake\d+`, "字e\u0301", "z*")})
	if expected := "f\nfake news\nfoo\n*****|a\n23456|b\n******* 漢*** ok\n"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestRedactALabelThatStayedOnScreenForLong(t *testing.T) {
	script := []any{"pin:"}
	for range 30000 {
		script = append(script, "\x1b[2;1H0123456789")
	}
	src := newTestSource(20, 3, append(script, "\x1b[1;5H42")...)
	if actual := redactLastScreen(t, src, `pin:\d+`); actual != "******|0123456789" {
		t.Errorf("actual %q", actual)
	}
}

func TestRedactKeyOverlay(t *testing.T) {
	script := []any{"\x1b[?1049h>"}
	for _, r := range "qzjx" {
		script = append(script, time.Second, newTextInput(string(r)), 100*ms, string(r))
	}
	if actual := describeFrames(t, newTestSource(30, 3, script...),
		Options{ShowKeys: true, Redact: compilePatterns("qzjx")}); strings.ContainsAny(actual, "qzjx") {
		t.Errorf("actual %q", actual)
	}
}

func TestKeyOverlayMasksATokenThatWasTypedWithACorrection(t *testing.T) {
	tail := strings.Repeat("qzjx", 9)
	src := newTestSource(60, 3, "\x1b[?1049h", newTextInput("ghp-"), newKeyInput("Backspace"), newTextInput("_"+tail), "ghp_"+tail)
	if actual := describeFrames(t, src, Options{ShowKeys: true}); strings.Contains(actual, "qz") {
		t.Errorf("actual %q", actual)
	}
}

func TestRedactedTextIsTheTextRedacted(t *testing.T) {
	secrets := compilePatterns(`ab+c`)
	rapid.Check(t, func(rt *rapid.T) {
		var (
			script []any
			plain  string
		)
		for _, piece := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c", "abc", "漢", "-", "\x1b[4m", "-\r\n"})).Draw(rt,
			"pieces") {
			script = append(script, piece)
			plain += strings.NewReplacer("\x1b[4m", "", "\r", "").Replace(piece)
		}
		src := newTestSource(rapid.IntRange(4, 9).Draw(rt, "cols"), 2, append(script, "-")...)
		var actual strings.Builder
		j, _ := newJob(t.Context(), src, Options{Redact: secrets})
		if err, expected := j.writeText(&actual), redact.NewMasker(secrets).MaskText(plain)+"-\n"; err != nil ||
			actual.String() != expected {
			rt.Fatalf("actual %q, expected %q (%v)", actual.String(), expected, err)
		}
	})
}
