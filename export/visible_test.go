package export

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-tty/export/timeline"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/record/asciicast"
	"agent-tty/screen"
)

var hideEvent, showEvent = record.Event{Type: record.Hide}, record.Event{Type: record.Show}

func newCaption(text string) record.Event {
	return record.Event{Type: record.Caption, Payload: record.Payload{Label: text}}
}

// assertAbsentFromExports checks the formats that hold text, and the frames of a video.
func assertAbsentFromExports(t *testing.T, text string, src timeline.Source, o Options) {
	t.Helper()
	for _, name := range []string{"x.cast", "x.txt", "x.md", "x.html"} {
		_, content, _ := exportFile(t, name, src, o)
		if name == "x.html" {
			content += decompressScreens(t, content)
		}
		if strings.Contains(content, text) {
			t.Errorf("%s contains %q", name, text)
		}
	}
	if frames := describeFrames(t, src, o); strings.Contains(frames, text) {
		t.Errorf("the frames contain %q: %s", text, frames)
	}
}

func TestCoveredMainScreenIsNotExported(t *testing.T) {
	script := []any{"qzjx\r\n", "\x1b[?1049h\x1b[Hvim", newMark("a"), "!", newMark("b"), "\x1b[?1049l$ 1\r\n2\r\n3\r\n4"}
	for _, src := range []timeline.Source{newTestSource(12, 4, script...), newLogSource(t, record.DefaultMaxBytes, script...)} {
		assertAbsentFromExports(t, "qzjx", src, Options{From: "a", To: "b"})
		if _, actual, _ := exportFile(t, "x.txt", src, Options{From: "a", To: "b"}); actual != "vim!\n" {
			t.Errorf("the covered range is %q", actual)
		}
		if _, actual, _ := exportFile(t, "x.txt", src, Options{From: "a"}); actual != "qzjx\n$ 1\n2\n3\n4\n" {
			t.Errorf("the range that uncovers the main screen is %q", actual)
		}
	}
}

func TestConcealedTextIsNotExported(t *testing.T) {
	src := newTestSource(40, 4, "a\x1b[1;8mqzjx\x1b[28mb\x1b[", "08mqz",
		"jx漢\x1b7\x1b[mc\r\n\x1b8 qzjx\x1b[0m\x1b[38;5;8md\x1b[38;2;8;8;8me", newMark("m"))
	for _, from := range []string{"", "m"} {
		assertAbsentFromExports(t, "qz", src, Options{From: from})
	}
	if _, actual, _ := exportFile(t, "x.txt", src, Options{}); actual != "a    b           de\n" {
		t.Errorf("actual %q", actual)
	}
}

func TestHiddenTimeIsNotExported(t *testing.T) {
	script := appendRun([]any{"$ "}, "one", "1\r\n", 0)
	script = appendRun(append(script, hideEvent, newMark("qzjx"), newCaption("qzjx"), newCaption("")), "qzjx", "qzjx\r\n", 0)
	script = appendRun(append(script, time.Hour, "\x1b[3H\x1b[J$ ", showEvent), "two", "2\r\n", 0)
	src := newTestSource(20, 8, script...)
	assertAbsentFromExports(t, "qzjx", src, Options{})
	_, actual, result := exportFile(t, "x.txt", src, Options{})
	if actual != "$ one\n1\n$ two\n2\n$\n" || result.Duration != 500*ms {
		t.Errorf("actual %q, lasting %v", actual, result.Duration)
	}
}

func TestCastEndsOnTheLiveScreenWhateverWasHidden(t *testing.T) {
	pieces := []any{
		"text ", "\r\n", "\x1b[31m", "\x1b[?1049h", "\x1b[?1049l!", "\x1b[2;3r", "\x1b[r", "\x1b[2H", "\x1b[?2026hx", "\x1b[?2026l",
		hideEvent, showEvent,
	}
	rapid.Check(t, func(rt *rapid.T) {
		script := rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(rt, "script")
		script = append(script, showEvent, "\x1b[?2026lend")
		src := newTestSource(12, 4, script...)
		path, text, _ := exportFile(t, "x.cast", src, Options{From: fmt.Sprint(rapid.IntRange(0, len(script)-1).Draw(rt, "from"))})
		expected, _ := getFrameAt(src, nil)
		if actual, _ := getFrameAt(openCastSource(t, path), nil); formatFrame(actual) != formatFrame(expected) {
			rt.Fatalf("actual %q, expected %q, from %s", formatFrame(actual), formatFrame(expected), text)
		}
	})
}

func TestImagesSurviveARangeAndHiddenTime(t *testing.T) {
	const sixel = "\x1bPq#0;2;100;0;0#0!16~\x1b\\"
	src := newLogSource(t, record.DefaultMaxBytes, sixel, newMark("a"), time.Second, hideEvent, "\r\n"+sixel, showEvent)
	j, err := newJob(t.Context(), src, Options{Format: WebM, From: "a"})
	if err != nil {
		t.Fatal(err)
	}
	var imageCounts []int
	for frame, err := range j.buildFrames(j.readEvents(), j.getTiming(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		imageCounts = append(imageCounts, len(frame.Frame.ListImages()))
	}
	if fmt.Sprint(imageCounts) != "[1 2]" {
		t.Errorf("the frames have %v images, expected [1 2]", imageCounts)
	}
}

func TestCompressedCastRoundTrip(t *testing.T) {
	var script []any
	for i := range 20000 {
		script = append(script, fmt.Sprint("\r\x1bktitle\x1b\\", i))
	}
	path, content, _ := exportFile(t, "x.CAST.zst", newTestSource(20, 2, script...), Options{})
	frame, err := getFrameAt(openCastSource(t, path), nil)
	if err != nil || !strings.HasPrefix(content, "\x28\xb5\x2f\xfd") || formatFrame(frame) != "19999" {
		t.Fatalf("the file starts with %.4q; error %v", content, err)
	}
	if err := os.Truncate(path, int64(len(content))*3/4); err != nil {
		t.Fatal(err)
	}
	cast, err := asciicast.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := getFrameAt(timeline.Source{Cols: 20, Rows: 2, Events: cast.ReadEvents}, nil); err != nil || !cast.IsTruncated() {
		t.Errorf("a truncated file gave error %v, IsTruncated %v", err, cast.IsTruncated())
	}
}

func TestMP4IsH264WithEachFrameAtItsTime(t *testing.T) {
	path, _, _ := exportFile(t, "x.mp4", newTestSource(20, 3, "a", 600*ms, "b", 1234*ms, "c"), Options{})
	output, err := exec.Command(findProgram(t, "ffprobe"), "-v", "error", "-of", "json",
		"-show_entries", "stream=codec_name,pix_fmt:frame=pts_time", path).Output()
	var probe struct {
		Streams []map[string]any
		Frames  []map[string]any
	}
	if err != nil || json.Unmarshal(output, &probe) != nil || len(probe.Streams) != 1 || len(probe.Frames) < 3 {
		t.Fatalf("ffprobe printed %s: %v", output, err)
	}
	actual := fmt.Sprintln(probe.Streams[0]["codec_name"], probe.Streams[0]["pix_fmt"],
		probe.Frames[0]["pts_time"], probe.Frames[1]["pts_time"], probe.Frames[2]["pts_time"])
	if actual != "h264 yuv420p 0.000000 0.600000 1.834000\n" {
		t.Errorf("actual %s", actual)
	}
}

func TestMP4WithoutFFmpegFailsBeforeWriting(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	directory := t.TempDir()
	_, err := Write(t.Context(), filepath.Join(directory, "x.mp4"), newTestSource(20, 3, "a"), Options{})
	if err == nil || !strings.Contains(err.Error(), "ffmpeg on PATH") || len(listFiles(t, directory)) > 0 {
		t.Errorf("error %v, files %q", err, listFiles(t, directory))
	}
}

func TestMarkdownOpensWithTheFailedStep(t *testing.T) {
	src := newLogSource(t, record.DefaultMaxBytes, "> ", newTextInput("ls\r"), "ls\r\n", newKeyInput("Down", "Down"))
	start := protocol.Time{Time: time.Unix(1700000000, 0)}
	writer := record.StepWriter{Log: *src.Log}
	defer writer.Close()
	for index, step := range []record.Step{
		{Verb: "type", BeforeSeq: 0, AfterSeq: 1, Status: record.StepCompleted},
		{Verb: "sendKeys", BeforeSeq: 2, AfterSeq: 3, Status: record.StepCompleted},
		{
			Verb: "wait", BeforeSeq: 3, AfterSeq: 3, DurationMs: 2000, Params: map[string]jsontext.Value{"text": []byte(`"\u001b]0;@all"`)},
			Status: record.StepFailed, Code: protocol.CodeWaitTimeout, Message: "timed out; saw ghp_" + strings.Repeat("a", 36),
		},
	} {
		step.Time, step.Origin = start, record.StepOrigin{Script: "batch", Index: index, Count: 5}
		if err := writer.Append(&step); err != nil {
			t.Fatal(err)
		}
	}
	expected := strings.ReplaceAll(`### ❌ Failed at step 3 of 3, with 2 later steps not run

~wait ␛]0;@all~ · WAIT_TIMEOUT after 2.0 s

~~~text
timed out; saw `+strings.Repeat("*", 40)+`
~~~

~Terminal session~ · 12×4 · DURATION · 3 steps · 1 failed

✅ ~type ls~ · 0 ms

✅ ~sendKeys Down Down~ · 0 ms

❌ ~wait ␛]0;@all~ · WAIT_TIMEOUT after 2.0 s

<details>`, "~", "`")
	_, actual, result := exportFile(t, "x.md", src, Options{})
	expected = strings.Replace(expected, "DURATION", timeline.FormatDuration(result.Duration), 1) // the log has real times
	if !strings.HasPrefix(actual, expected) || result.RedactedCount != 1 {
		t.Errorf("actual, with %d secrets:\n%s\nexpected:\n%s", result.RedactedCount, actual, expected)
	}
}

func TestVerdictOfTheProgramsExit(t *testing.T) {
	newExit := func(payload record.Payload) record.Event { return record.Event{Type: record.Exit, Payload: payload} }
	for expected, ending := range map[string][]any{
		"✅ Passed\n": {newExit(record.Payload{ExitSignal: new("SIGKILL"), Teardown: true})},
		"❌ Failed: the program ended by signal SIGSEGV":             {newExit(record.Payload{ExitSignal: new("SIGSEGV")})},
		"⚠️ Finished with a warning: the program ended with exit 3": {newExit(record.Payload{ExitCode: new(3)})},
	} {
		_, actual, _ := exportFile(t, "x.md", newTestSource(20, 4, append(appendRun(nil, "true", "", 0), ending...)...), Options{})
		if !strings.HasPrefix(actual, "### "+expected) || strings.Contains(actual, "SIGKILL") {
			t.Errorf("expected %q, actual %s", expected, actual)
		}
	}
}

func TestPlayOmitsHiddenTime(t *testing.T) {
	var played bytes.Buffer
	err := Play(t.Context(), &played, newTestSource(20, 4, "a", hideEvent, "qzjx", time.Hour, "\r\x1b[Kb", showEvent), Options{})
	viewer := screen.New(20, 4, 0)
	_, _ = viewer.Write(played.Bytes())
	if err != nil || strings.Contains(played.String(), "qzjx") || formatFrame(viewer.GetFrame()) != "b" {
		t.Errorf("played %q, %v", played.String(), err)
	}
}
