package export

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/export/redact"
	"agent-tty/export/timeline"
	"agent-tty/record"
	"agent-tty/screen"
)

// newLogSource stores a script as a session would, in segments of a quarter of maxBytes.
func newLogSource(t *testing.T, maxBytes int64, script ...any) timeline.Source {
	t.Helper()
	log, start := record.Log(t.TempDir()), record.InitialTerminal{Cols: 12, Rows: 4, Scrollback: screen.MaxSize}
	w, err := record.Create(log, record.NewState(start), maxBytes)
	if err != nil {
		t.Fatal(err)
	}
	for e, err := range newTestSource(0, 0, script...).Events() {
		if err != nil {
			t.Fatal(err)
		}
		w.Append(e)
	}
	w.Close()
	src, err := timeline.NewLogSource(log, start, w.Seq)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

// longSecret is taller than the screen, and printed in many pieces.
var longSecret = append([]any{"key"}, slices.Repeat([]any{"1234567"}, 60)...)

func repeatProgressUpdates(updates int) []any { return slices.Repeat([]any{"\r50%"}, updates) }

func buildNumberedLines(lines int) (script []any) {
	for i := range lines {
		script = append(script, fmt.Sprint("line ", i, "\r\n"))
	}
	return script
}

// exportCastText returns an export's asciicast, or its error.
func exportCastText(t *testing.T, src timeline.Source, o Options) string {
	var out strings.Builder
	j, err := newJob(t.Context(), src, o)
	if err == nil {
		err = j.writeCast(&out)
	}
	return fmt.Sprint(reprint.ReplaceAllString(out.String(), "$1"), err)
}

// reprint is a repaint printing the main screen's last character once more in its own cell, which shows nothing.
var reprint = regexp.MustCompile(`\\u001b\[\d+;\d+H.(\\u001b\[\d+;\d+H\\u001b\[\?1049h)`)

func redactLastScreen(t *testing.T, src timeline.Source, pattern string) string {
	t.Helper()
	f, err := SearchStill(t.Context(), src, src.EstimateDrawStart(src.LastSeq+1), nil, redact.NewMasker(compilePatterns(pattern)))
	if err != nil {
		t.Fatal(err)
	}
	return formatFrame(f)
}

func TestExcerptExportsWhatTheWholeLogWould(t *testing.T) {
	pieces := [][]any{
		buildNumberedLines(1), buildNumberedLines(3), buildNumberedLines(90), buildNumberedLines(300), {"key"}, {"123"},
		{"key12", "3456789012"}, {"\rxx"}, {"\x1b[3", "1m"}, {"漢"},
		{"\x1b[?1049h"}, {"\x1b[?1049l"}, {"\x1b[H\x1b[2J\x1b[3J"}, {"\x1b[4Hkey77\rx\x1b[1;3r"}, {"\x1b[r"}, {"\x1b[?2026h"},
		{"\x1b[?2026l"},
		{newResize(9, 6)}, {newResize(12, 3)}, {newResize(12, 18)}, {newMark("a")}, {newMark("b")}, {newMark("5")}, {newTextInput("x")},
		{hideEvent}, {showEvent}, longSecret, repeatProgressUpdates(300),
	}
	rapid.Check(t, func(r *rapid.T) {
		var script []any
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(pieces)-1), 4, 25).Draw(r, "pieces") {
			script = append(script, pieces[i]...)
		}
		src := newLogSource(t, record.MinMaxBytes, script...)
		whole := src
		whole.Log = nil
		position := rapid.OneOf(rapid.SampledFrom([]string{"", "", "a", "b", "5"}),
			rapid.Map(rapid.Int64Range(0, src.LastSeq+1), func(back int64) string {
				return fmt.Sprint(src.LastSeq + 1 - back)
			}))
		for range 4 {
			o := Options{From: position.Draw(r, "from"), To: position.Draw(r, "to")}
			if rapid.Bool().Draw(r, "redact") {
				o.Redact = compilePatterns(`key\d+`)
			}
			if actual, expected := exportCastText(t, src, o), exportCastText(t, whole, o); actual != expected {
				r.Fatalf("actual %.600s\nexpected %.600s", actual, expected)
			}
		}
		if actual, expected := redactLastScreen(t, src, `key\d+`), redactLastScreen(t, whole, `key\d+`); actual != expected {
			r.Fatalf("the last screen is %q, not %q", actual, expected)
		}
	})
}

func TestARangeEndsOnTheScreenThatTheSessionShowed(t *testing.T) {
	pieces := [][]any{
		buildNumberedLines(1), buildNumberedLines(9), buildNumberedLines(300),
		{"a line that is longer than the screen is wide and than it is tall"}, {"\r\n"}, {"\x1b[2Hxx\x1b[99H"},
		{"\x1b[?1049h"}, {"\x1b[?1049l"}, {newResize(9, 6)}, {newResize(12, 3)}, {newResize(30, 18)},
	}
	rapid.Check(t, func(r *rapid.T) {
		var script []any
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(pieces)-1), 2, 12).Draw(r, "pieces") {
			script = append(script, pieces[i]...)
		}
		src := newLogSource(t, record.DefaultMaxBytes, script...)
		o := Options{From: fmt.Sprint(src.LastSeq - rapid.Int64Range(0, src.LastSeq).Draw(r, "back"))}
		if rapid.Bool().Draw(r, "redact") {
			o.Redact = compilePatterns("absent")
		}
		path, text, _ := exportFile(t, "x.cast", src, o)
		shown, _ := src.Log.Replay(src.InitialTerminal, src.LastSeq)
		if actual, err := getFrameAt(openCastSource(t, path), nil); err != nil ||
			formatFrame(actual) != formatFrame(shown.Term.GetFrame()) {
			r.Fatalf("actual %q, %v, expected %q, from %.900s", formatFrame(actual), err, formatFrame(shown.Term.GetFrame()), text)
		}
	})
}

func TestARangeHoldsOnlyTheHistoryThatItShows(t *testing.T) {
	src := newLogSource(t, record.DefaultMaxBytes, append(buildNumberedLines(100), newMark("a"), newResize(12, 6))...)
	if _, text, _ := exportFile(t, "x.txt", src, Options{From: "a"}); text != "line 95\nline 96\nline 97\nline 98\nline 99\n" {
		t.Errorf("actual %q", text)
	}
	src.InitialTerminal.Scrollback = 1
	if f, _ := getFrameAt(src, nil); formatFrame(f) != "line 96|line 97|line 98|line 99" {
		t.Errorf("with one line of history, actual %q", formatFrame(f))
	}
}

func TestARangeHoldsNoHistoryThatStaysCovered(t *testing.T) {
	src := newLogSource(t, record.DefaultMaxBytes, append(buildNumberedLines(10), "\x1b[?1049h", newMark("a"), newResize(12, 18))...)
	if _, text, _ := exportFile(t, "x.cast", src, Options{From: "a"}); strings.Contains(text, "line 6") {
		t.Errorf("actual %q", text)
	}
}

func TestARangeWithHistoryOpensCleanlyOnALargerTerminal(t *testing.T) {
	src := newLogSource(t, record.DefaultMaxBytes, append(buildNumberedLines(9), "a line that wraps\r\n1\r\n2", "\r\n", newMark("a"),
		newResize(12, 9))...)
	path, _, _ := exportFile(t, "x.cast", src, Options{From: "a"})
	viewer := screen.New(80, 24, 0)
	for e, err := range openCastSource(t, path).Events() {
		if err != nil {
			t.Fatal(err)
		}
		_, _ = viewer.Write(e.Data)
	}
	if actual := formatFrame(viewer.GetFrame()); actual != "a line that wraps|1|2" {
		t.Errorf("actual %q", actual)
	}
}

func TestRedactALineWhoseStartTheSizeCapDropped(t *testing.T) {
	script, random := []any{"- key1234567890123\r\n\n\n\x1b[?1049h"}, rand.New(rand.NewPCG(1, 2))
	for range 9000 {
		script = append(script, fmt.Sprint(random.Uint64(), random.Uint64()))
	}
	src := newLogSource(t, record.MinMaxBytes, append(script, "\x1b[?1049l")...)
	if actual := redactLastScreen(t, src, `key\d+`); src.Log.GetOldestSeq() == 0 || actual != "******" {
		t.Errorf("actual %q", actual)
	}
}

func TestRedactReadsBackToOldTextOnTheScreen(t *testing.T) {
	footer := "\x1b[4Hkey77\rx\x1b[1;3r"
	src := newLogSource(t, record.DefaultMaxBytes, append([]any{footer}, buildNumberedLines(3000)...)...)
	if actual, expected := redactLastScreen(t, src, `key\d+`), "line 2998|line 2999||x****"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestRedactReadsBackToTheStartOfALine(t *testing.T) {
	if actual := redactLastScreen(t, newLogSource(t, record.DefaultMaxBytes, append(slices.Clone(longSecret), "\r\n", "done")...),
		`key\d+`); strings.ContainsAny(actual, "1234567") {
		t.Errorf("actual %q", actual)
	}
}

func TestRedactShowsTheLinesThatALastResizeBringsBack(t *testing.T) {
	if actual := redactLastScreen(t, newLogSource(t, record.DefaultMaxBytes, append(buildNumberedLines(100), newResize(12, 18))...),
		`key`); !strings.HasPrefix(actual, "line 83|") {
		t.Errorf("actual %q", actual)
	}
}

func TestExcerptReadsNoOtherSegment(t *testing.T) {
	src := newLogSource(t, 4*record.MinMaxBytes, slices.Concat(repeatProgressUpdates(3000), buildNumberedLines(20),
		[]any{newMark("a"), "key12\r\n", newMark("b")}, buildNumberedLines(3000))...)
	segments, _ := filepath.Glob(filepath.Join(string(*src.Log), "log", "*.jsonl.zst"))
	damage := func(path string) {
		if err := os.WriteFile(path, []byte("damaged"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	damage(segments[1])
	if actual := exportCastText(t, src, Options{From: "a", Redact: compilePatterns(`key\d+`)}); !strings.Contains(actual,
		`"*****\r\n"`) || !strings.HasSuffix(actual, "<nil>") {
		t.Errorf("actual %.600s", actual)
	}
	damage(segments[len(segments)-2])
	if actual := exportCastText(t, src, Options{From: "a", To: "b"}); strings.Count(actual, "\n") != 5 ||
		!strings.Contains(actual, `"key12\r\n"`) {
		t.Errorf("actual %.600s", actual)
	}
	if actual := exportCastText(t, src, Options{From: "c"}); !strings.Contains(actual, `the marks are "a", "b"`) {
		t.Errorf("actual %.600s", actual)
	}
	if actual, expected := redactLastScreen(t, src, `e 2999`), "line 2997|line 2998|lin******"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestPrivateKeyIsMaskedWhereAPagerShowsOnlyItsMiddle(t *testing.T) {
	keyRow := strings.Repeat("Qzjx", 16) + "\r\n"
	script := []any{newResize(80, 4), "\x1b[?1049h-----BEGIN PRIVATE" + " KEY-----\r\n"}
	script = append(append(script, slices.Repeat([]any{keyRow}, 20)...), newMark("a"))
	src := newLogSource(t, record.DefaultMaxBytes, script...)
	assertAbsentFromExports(t, "Qzjx", src, Options{From: "a"})
	frame, err := GetStill(t.Context(), src, nil, redact.NewMasker(redact.Options{}))
	if err != nil || strings.Trim(formatFrame(frame), "*|") != "" {
		t.Errorf("actual %q, %v", formatFrame(frame), err)
	}
}

func TestPartlyOverwrittenTokenIsMaskedInATranscript(t *testing.T) {
	src := newTestSource(80, 4, "ghp_"+strings.Repeat("Qzjx", 9)+"\r", "done\r\n")
	if _, actual, _ := exportFile(t, "x.txt", src, Options{}); actual != "done"+strings.Repeat("*", 36)+"\n" {
		t.Errorf("actual %q", actual)
	}
}
