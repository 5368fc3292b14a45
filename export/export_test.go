package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-tty/export/timeline"
	"agent-tty/record"
	"agent-tty/record/asciicast"
	"agent-tty/screen"
)

func init() { _ = flag.Set("rapid.seed", "1") }

const ms = time.Millisecond

// newTestSource builds a source from a script: a string is output, a Duration a pause, and
// an Event itself.
func newTestSource(cols, rows int, script ...any) timeline.Source {
	var events []record.Event
	now := time.Unix(1700000000, 0)
	for _, item := range script {
		var e record.Event
		switch item := item.(type) {
		case time.Duration:
			now = now.Add(item)
			continue
		case string:
			e = record.Event{Type: record.Output, Data: []byte(item)}
		case record.Event:
			e = item
		}
		e.Seq, e.Time = int64(len(events)), now
		events = append(events, e)
	}
	return timeline.Source{Cols: cols, Rows: rows, Title: "demo", Events: func() record.Events {
		return func(yield func(*record.Event, error) bool) {
			for _, e := range events {
				if !yield(&e, nil) {
					return
				}
			}
		}
	}}
}

func newMark(label string) record.Event {
	return record.Event{Type: record.Marker, Payload: record.Payload{Label: label}}
}

func newResize(cols, rows int) record.Event {
	return record.Event{Type: record.Resize, Payload: record.Payload{Cols: cols, Rows: rows}}
}

func newTextInput(text string) record.Event {
	return record.Event{Type: record.InputText, Data: []byte(text)}
}

func newKeyInput(keys ...string) record.Event {
	return record.Event{Type: record.InputKeys, Payload: record.Payload{Keys: keys}}
}

// appendRun adds a command to a script, as a session logs it.
func appendRun(script []any, command, output string, status int) []any {
	var seq int64
	for _, item := range script {
		if _, pause := item.(time.Duration); !pause {
			seq++
		}
	}
	return append(script,
		record.Event{Type: record.InputRun, Payload: record.Payload{Command: command}},
		command+"\r\n", record.Event{Type: record.RunStart}, 250*ms, output,
		record.Event{Type: record.RunComplete, Payload: record.Payload{InputRunSeq: &seq, ExitCode: &status}}, "$ ")
}

func exportFile(t *testing.T, name string, src timeline.Source, o Options) (path, content string, r Result) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	r, err := Write(t.Context(), path, src, o)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if sum := sha256.Sum256(data); err != nil || r.Bytes != int64(len(data)) || r.SHA256 != hex.EncodeToString(sum[:]) {
		t.Fatalf("%+v does not describe the file of %d bytes (%v)", r, len(data), err)
	}
	if actual := listFiles(t, filepath.Dir(path)); len(actual) != 1+len(r.Files) {
		t.Fatalf("the directory holds %q", actual)
	}
	return path, string(data), r
}

func listFiles(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func formatFrame(f *screen.Frame) string {
	var lines []string
	for _, row := range f.Rows {
		var line strings.Builder
		for _, c := range row.Cells {
			line.WriteString(c.GetText())
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return strings.TrimRight(strings.Join(lines, "|"), "|")
}

func getFrameAt(src timeline.Source, at *time.Duration) (*screen.Frame, error) {
	terminal, err := timeline.ReplayUntil(src, at)
	if err != nil {
		return nil, err
	}
	return terminal.GetFrame(), nil
}

func findProgram(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%s is not on PATH", program)
	}
	return path
}

func assertUsageError(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.As(err, new(*timeline.UsageError)) || !strings.Contains(err.Error(), text) {
		t.Errorf("actual %v, expected a usage error with %q", err, text)
	}
}

func TestFormatNames(t *testing.T) {
	for _, f := range []Format{Asciicast, WebM, GIF, MP4, Text, Markdown, HTML} {
		byName, err := ParseFormat(strings.ToUpper(string(f)))
		if byPath, _ := DetectFormat("a.b" + strings.ToUpper(f.Extension())); byName != f || byPath != f {
			t.Errorf("%s: actual %q (%v) and %q", f, byName, err, byPath)
		}
	}
	_, err := ParseFormat("avi")
	assertUsageError(t, err, "webm")
}

func TestInvalidOptionsAreUsageErrors(t *testing.T) {
	src := newTestSource(10, 2, "a", newMark("one"), "b", newMark("two"))
	for expected, o := range map[string]Options{
		"unknown timing":             {Timing: "fast"},
		"--speed":                    {Speed: math.NaN()},
		"--idle-limit":               {IdleLimit: -1},
		"--cast-version":             {CastVersion: 1},
		"--show-keys":                {ShowKeys: true},
		"one line at a time":         {Redact: compilePatterns(`BEGIN[\s\S]*END`)},
		`the marks are "one", "two"`: {From: "three"},
		"runs from 0 to 3":           {To: "4"},
		"comes after":                {From: "two", To: "one"},
		"only a video":               {MaxBytes: 10},
		"lowest frame rate":          {MaxBytes: 10, Format: HTML},
	} {
		dir := t.TempDir()
		_, err := Write(t.Context(), filepath.Join(dir, "x.cast"), src, o)
		if assertUsageError(t, err, expected); len(listFiles(t, dir)) > 0 {
			t.Errorf("%s: left %q", expected, listFiles(t, dir))
		}
	}
}

func TestCancelKeepsTheOldFileAndLeavesNothing(t *testing.T) {
	src := newTestSource(10, 2, "a", newMark("one"), time.Second, "b", time.Second, "c", "d")
	src.LastSeq = 4
	for _, f := range formats {
		path := filepath.Join(t.TempDir(), "x"+f.extension)
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Write(ctx, path, src, Options{Progress: func(done float64) {
			if done > 0.5 {
				cancel()
			}
		}})
		cancel()
		if kept, _ := os.ReadFile(path); !errors.Is(err, context.Canceled) || string(kept) != "old" ||
			len(listFiles(t, filepath.Dir(path))) != 1 {
			t.Errorf("%s: error %v, file %.10q, directory %q", f.format, err, kept, listFiles(t, filepath.Dir(path)))
		}
	}
}

func TestProgressRisesToOne(t *testing.T) {
	src := newTestSource(10, 2, "a", "b", "c", "d")
	src.LastSeq = 3
	var seen []float64
	exportFile(t, "x.gif", src, Options{Redact: compilePatterns("b"), Progress: func(done float64) { seen = append(seen, done) }})
	if len(seen) != 7 || !slices.IsSorted(seen) || seen[6] != 1 {
		t.Errorf("actual %v", seen)
	}
}

func TestEveryFormatTakesAnEmptySession(t *testing.T) {
	for _, f := range formats {
		if _, _, r := exportFile(t, "x"+f.extension, newTestSource(10, 2), Options{}); r.Cols != 10 || f.format.hasVideo() &&
			r.Frames == 0 {
			t.Errorf("%s: %+v", f.format, r)
		}
	}
}

func TestCast(t *testing.T) {
	status := 3
	src := newTestSource(20, 5, "a<\xff", 1500*ms, newTextInput("unseen"), newResize(30, 6), 250*ms, newMark("here"),
		record.Event{Type: record.Exit, Payload: record.Payload{ExitCode: &status}})
	const rest = `"timestamp":1700000000,"title":"demo","env":{"TERM":"xterm-256color"}}` + "\n" + `[0,"o","a<�"]` + "\n" +
		`[1.5,"r","30x6"]` + "\n"
	for version, expected := range map[int]string{
		0: `{"version":2,"width":20,"height":5,` + rest + `[1.75,"m","here"]` + "\n",
		3: `{"version":3,"term":{"cols":20,"rows":5,"type":"xterm-256color"},` + rest + `[0.25,"m","here"]` + "\n" + `[0,"x","3"]` + "\n",
	} {
		_, actual, r := exportFile(t, "x.cast", src, Options{CastVersion: version})
		if actual != expected || r.OutputEvents != 1 || r.ResizeEvents != 1 || r.Markers != 1 || r.LastSeq != 4 || r.Duration != 1750*ms {
			t.Errorf("actual %s%+v\nexpected %s", actual, r, expected)
		}
	}
}

func TestAsciinemaPlaysTheCast(t *testing.T) {
	asciinema := findProgram(t, "asciinema")
	path, _, _ := exportFile(t, "x.cast", newTestSource(20, 5, "one ", 10*ms, newResize(30, 6), newMark("m"), "\x1b[1m漢"), Options{})
	cmd := exec.Command(asciinema, "play", path)
	cmd.Env = append(os.Environ(), "ASCIINEMA_CONFIG_HOME="+t.TempDir(), "LC_ALL=C.UTF-8")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "one \x1b[1m漢") {
		t.Errorf("actual %q, %v", out, err)
	}
}

func openCastSource(t *testing.T, path string) timeline.Source {
	t.Helper()
	c, err := asciicast.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return timeline.Source{Cols: c.Cols, Rows: c.Rows, Events: c.ReadEvents}
}

func TestRangeStartsWithTheScreenAsItWas(t *testing.T) {
	src := newTestSource(10, 2, "gone\r\nold\r\n\x1b[1m", newResize(12, 2), time.Minute, newMark("a"), time.Second, "new",
		newMark("b"), "later")
	for _, o := range []Options{{From: "a", To: "b"}, {From: "2", To: "4"}} {
		path, text, r := exportFile(t, "x.cast", src, o)
		f, err := getFrameAt(openCastSource(t, path), nil)
		if err != nil || formatFrame(f) != "old|new" || f.Cols != 12 || f.Rows[1].Cells[0].Style.Attrs != screen.Bold ||
			r.Duration != time.Second || r.LastSeq != 4 || strings.Contains(text, "gone") {
			t.Errorf("actual %s%+v, %v", text, r, err)
		}
	}
}

func TestSavedModesAreRestored(t *testing.T) {
	src := newTestSource(4, 2, "\x1b[?7s\x1b[?7l", newMark("a"), "\x1b[?7rwrapped")
	for _, o := range []Options{{}, {From: "a"}, {Redact: compilePatterns("secret")}} {
		path, text, _ := exportFile(t, "x.cast", src, o)
		if f, err := getFrameAt(openCastSource(t, path), nil); err != nil || formatFrame(f) != "wrap|ped" {
			t.Errorf("with %+v actual %s%v", o, text, err)
		}
	}
	var out bytes.Buffer
	const hides = "\x1b[?25l\x1b[?25s\x1b[?25h\x1b[?25r"
	if err := Play(t.Context(), &out, newTestSource(4, 2, hides+"\x1b[?1000r"), Options{}); err != nil ||
		!strings.HasPrefix(out.String(), hides+"\x1b[?25h\x1b7") {
		t.Errorf("played %q, %v", out.String(), err)
	}
}

func TestInvisibleOutputIsNotExported(t *testing.T) {
	src := newTestSource(30, 3,
		"\x1b]0;private@host\a\x1b]7;file://host/pri", "vate\x1b\\\x1b]52;c;private\a\x1bPprivate\x1b\\\x1b_private\x1b\\",
		"\x1b]8;id=private;file:///private\afile\x1b]8;;\a \x1b]8;id=private;https://example.com/\aweb\x1b]8;;\a",
		newTextInput("private"), newMark("m"), record.Event{Type: record.InputRun, Payload: record.Payload{Command: "private"}}, "!")
	for _, f := range formats {
		for _, from := range []string{"", "m"} {
			_, actual, _ := exportFile(t, "x"+f.extension, src, Options{From: from})
			if strings.Contains(actual, "private") || f.format == Asciicast && !strings.Contains(actual, "https://example.com/") {
				t.Errorf("%s: actual %q", f.format, actual)
			}
		}
	}
}

func TestTextHasEveryLine(t *testing.T) {
	var expected strings.Builder
	var script []any
	for i := range 60000 {
		fmt.Fprintf(&expected, "line %d is long\n", i)
		script = append(script, fmt.Sprintf("\x1b[32mline\x1b[m 0%%\b\b%d is long\r\n", i))
	}
	if _, actual, _ := exportFile(t, "x.txt", newTestSource(10, 4, script...), Options{}); actual != expected.String() {
		t.Errorf("actual %d bytes, expected %d; it starts %.60q", len(actual), expected.Len(), actual)
	}
}

func TestTextKeepsWhatWasClearedOrCovered(t *testing.T) {
	src := newTestSource(10, 4, "before\r\n$ clear\r\n", "\x1b[H\x1b[2J\x1b[3J", "$ vi\r\n\x1b[?1049h\x1b[Hediting")
	if _, actual, _ := exportFile(t, "x.txt", src, Options{}); actual != "before\n$ clear\n$ vi\nediting\n" {
		t.Errorf("actual %q", actual)
	}
}

func TestTextOfOnlyAFullScreenProgramIsItsLastScreen(t *testing.T) {
	if _, actual, _ := exportFile(t, "x.txt", newTestSource(10, 4, "\x1b[?1049hediting", "\x1b[2J", "\x1b[?1049l"),
		Options{}); actual != "editing\n" {
		t.Errorf("actual %q", actual)
	}
}

func TestTextIsTheSameAtAnySize(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var script []any
		expected := ""
		for i := range rapid.IntRange(1, 12).Draw(rt, "lines") {
			line := strings.Repeat(fmt.Sprint("漢", i), rapid.IntRange(1, 12).Draw(rt, "length"))
			expected += line + "\n"
			script = append(script, line+"\r\n", newResize(rapid.IntRange(2, 20).Draw(rt, "cols"), rapid.IntRange(1, 6).Draw(rt, "rows")))
		}
		var actual strings.Builder
		j, _ := newJob(t.Context(), newTestSource(8, 3, script...), Options{})
		if err := j.writeText(&actual); err != nil || actual.String() != expected {
			rt.Fatalf("actual %q, expected %q (%v)", actual.String(), expected, err)
		}
	})
}

func TestATallerScreenShowsHistoryAsItDidLive(t *testing.T) {
	if f, _ := getFrameAt(newTestSource(10, 2, "a\r\nb\r\nc", newResize(10, 3)), nil); formatFrame(f) != "a|b|c" {
		t.Errorf("actual %q", formatFrame(f))
	}
}

func TestTextFollowsTheRowsOfATallerScreen(t *testing.T) {
	_, actual, _ := exportFile(t, "x.txt", newTestSource(10, 2, "a\r\nb\r\nc\r\nd\r\ne", newResize(10, 4), "\x1b[2Hx"), Options{})
	if expected := "a\nb\nc\nx\nd\ne\n"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestStill(t *testing.T) {
	src := newTestSource(10, 2, "a", time.Second, "b", time.Second, "c")
	for at, expected := range map[time.Duration]string{0: "a", time.Second: "ab", 1999 * ms: "ab", 2500 * ms: "abc"} {
		if f, err := getFrameAt(src, &at); err != nil || formatFrame(f) != expected {
			t.Errorf("at %v: expected %q, error %v", at, expected, err)
		}
	}
	_, err := getFrameAt(src, new(time.Minute))
	assertUsageError(t, err, "is 2 s long")
}

func TestMarkdown(t *testing.T) {
	script := appendRun([]any{"$ "}, "echo '```'", "```\r\n", 0)
	script = appendRun(append(script, newMark("@all `x` <b>")), "false", "", 1)
	path, actual, r := exportFile(t, "my (1).md", newTestSource(30, 6, script...), Options{})
	expected := strings.ReplaceAll(`### ❌ Failed at step 3 of 3

~run false~ · exit 1 in 250 ms

~demo~ · 30×6 · 500 ms · 2 commands · 1 failed

~~~~console
$ echo '~~~'
~~~
~~~~

✅ exit 0 in 250 ms

**Mark** ~~ @all ~x~ <b> ~~

![The screen at mark 1](my%20%281%29-mark-1.png)

~~~console
$ false
~~~

❌ exit 1 in 250 ms

<details>
<summary>Full transcript</summary>

~~~~text
$ echo '~~~'
~~~
$ false
$
~~~~

</details>
`, "~", "`")
	if actual != expected {
		t.Errorf("got\n%s\nwant\n%s", actual, expected)
	}
	picture := filepath.Join(filepath.Dir(path), "my (1)-mark-1.png")
	if data, err := os.ReadFile(picture); err != nil || !bytes.HasPrefix(data, []byte("\x89PNG")) ||
		!slices.Equal(r.Files, []string{picture}) {
		t.Errorf("files %q, error %v", r.Files, err)
	}
}

func TestMarkdownOfALogWithoutRunStarts(t *testing.T) {
	run := record.Event{Type: record.InputRun, Payload: record.Payload{Command: "6 * 7"}}
	_, actual, _ := exportFile(t, "x.md", newTestSource(20, 4, ">>> ", run, "6 \x1b[1m*", " 7\r\n42\r\n"), Options{})
	if !strings.Contains(actual, "console\n$ 6 * 7\n42\n```\n\nno status\n") {
		t.Errorf("actual %s", actual)
	}
}

func TestMaxBytesFitsAVideo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var script []any
	for range 60 {
		script = append(script, fmt.Sprintf("\x1b[H%x%x\r\n%x", random.Uint64(), random.Uint64(), random.Uint64()), 40*ms)
	}
	src := newTestSource(40, 3, script...)
	for _, name := range []string{"x.webm", "x.gif", "x.html"} {
		_, _, full := exportFile(t, name, src, Options{})
		_, _, same := exportFile(t, name, src, Options{MaxBytes: full.Bytes})
		_, _, empty := exportFile(t, name, newTestSource(40, 3, "x"), Options{})
		limit := (empty.Bytes + full.Bytes) / 2 // a page's script and styles cannot shrink
		_, _, small := exportFile(t, name, src, Options{MaxBytes: limit})
		if same.SHA256 != full.SHA256 || same.SizeAdjustment != "" || small.Bytes > limit ||
			!strings.Contains(small.SizeAdjustment, "frame rate") {
			t.Errorf("%s: %+v, then %+v and %+v", name, full, same, small)
		}
	}
}

func TestPlay(t *testing.T) {
	src := newTestSource(20, 5, "\x1b[?1049;1000h\x1b[?25l\x1b[c\x1b[6n\x1b]11;?\a\x1b]52;c;eA==\a\x1b[>1u\x1b[3J\x05\u009bone",
		time.Hour, " two")
	const undo = "\x1b[?1049l\x1b[?25h\x1b7"
	var out bytes.Buffer
	start := time.Now()
	err := Play(t.Context(), &out, src, Options{IdleLimit: 200 * ms, Speed: 4})
	if err != nil || !strings.HasPrefix(out.String(), "\x1b[?1049h\x1b[?25lone two"+undo) || time.Since(start) < 50*ms {
		t.Errorf("actual %q, %v after %v", out.String(), err, time.Since(start))
	}

	out.Reset()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = Play(ctx, writerFunc(func(p []byte) (int, error) { cancel(); return out.Write(p) }), src, Options{})
	if !errors.Is(err, context.Canceled) || !strings.Contains(out.String(), "one"+undo) {
		t.Errorf("actual %q, %v", out.String(), err)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
