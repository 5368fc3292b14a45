package export

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-tty/export/timeline"
	"agent-tty/record"
)

// describeFrames lists a video's frames as "text duration".
func describeFrames(t *testing.T, src timeline.Source, o Options) string {
	t.Helper()
	o.Format = WebM
	j, err := newJob(t.Context(), src, o)
	if err != nil {
		t.Fatal(err)
	}
	var frames []string
	for frame, err := range j.buildFrames(j.readEvents(), o.getTiming(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		text := strings.Join(strings.Fields(formatFrame(frame.Frame)), " ")
		if overlay := frame.Overlay; overlay.Keys != nil {
			text += fmt.Sprint(" ", overlay.Keys)
		} else if overlay.Caption != "" {
			text += " (" + overlay.Caption + ")"
		} else if overlay.Pointer.Visible {
			text += fmt.Sprintf(" pointer@%d,%d", overlay.Pointer.Row, overlay.Pointer.Col)
		}
		frames = append(frames, fmt.Sprint(text, " ", frame.Duration))
	}
	return strings.Join(frames, ", ")
}

func TestTiming(t *testing.T) {
	const begin, end, wipe = "\x1b[?2026h", "\x1b[?2026l", "\x1b[H\x1b[2J"
	click := record.Event{Type: record.InputMouse, Payload: record.Payload{Label: "click", Row: new(1), Col: new(2)}}
	pauses := []any{"a", 200 * ms, "b", 5 * time.Second, newTextInput("x"), 5 * time.Second, "c"}
	for _, c := range []struct {
		name     string
		o        Options
		script   []any
		expected string
	}{
		{"recorded", Options{}, pauses, "a 200ms, ab 10s, abc 1s"},
		{"accelerated", Options{Timing: timeline.Accelerated}, pauses, "a 200ms, ab 400ms, abc 1s"},
		{"max-speed", Options{Timing: timeline.MaxSpeed}, pauses, "a 16ms, ab 16ms, abc 500ms"},
		{"idle limit, then speed", Options{IdleLimit: 2 * time.Second, Speed: 2}, pauses, "a 100ms, ab 1s, abc 1s"},
		{"no blank first frame", Options{}, []any{wipe, time.Second, "a", time.Second, "b"}, "a 1s, ab 1s"},
		{"all blank", Options{}, []any{wipe, time.Second, wipe}, " 1s"},
		{"repeats", Options{}, []any{"a", time.Second, "\ra", time.Second, "b"}, "a 2s, ab 1s"},
		{"a redraw in several writes", Options{}, []any{"a", time.Second, wipe, ms, "b"}, "a 1s, b 1s"},
		{"a quiet ending", Options{}, []any{"a", 3 * time.Second, record.Event{Type: record.Exit}}, "a 3.034s"},
		{"a clock set back", Options{}, []any{"a", -time.Hour, "b", time.Second, "c"}, "ab 1s, abc 1s"},
		{"a mark's screen is kept", Options{}, []any{"a", newMark("m"), "b"}, "a 34ms, ab 1s"},
		{"solid colours", Options{}, []any{"\x1b[41m" + wipe, 600 * ms, "\x1b[42m" + wipe, 600 * ms, "\x1b[44m" + wipe},
			" 600ms,  600ms,  1s"},
		{"hidden time", Options{}, []any{"a", time.Second, hideEvent, "x", time.Hour, "\bb", showEvent, time.Second, "c"},
			"a 1s, ab 1s, abc 1s"},
		{"captions", Options{}, []any{"a", time.Second, newCaption("one"), time.Second, newCaption("")}, "a 1s, a (one) 1s, a 1s"},
		{"a caption set before the range", Options{From: "m"}, []any{newCaption("one"), "a", newMark("m")}, "a (one) 1s"},
		{"a caption set while hidden", Options{}, []any{hideEvent, newCaption("x"), newCaption("one"), "a", showEvent}, "a (one) 1s"},
		{"the mouse pointer", Options{}, []any{"a", click, time.Minute, "b"}, "a pointer@1,2 1.5s, a 58.5s, ab 1s"},
		{"synchronized update", Options{}, []any{"old" + begin + wipe, 200 * ms, "new" + end}, "old 200ms, new 1s"},
		{"updates back to back", Options{}, []any{begin + "a" + end + begin + wipe, 100 * ms, "b" + end + begin + wipe, 100 * ms, "c" +
			end}, "a 100ms, b 100ms, c 1s"},
		{"an update split anywhere", Options{}, []any{"old", 100 * ms, "\x1b[?20", "26h" + wipe, 100 * ms, "new" + end},
			"old 200ms, new 1s"},
		{"an update left open", Options{}, []any{"a" + begin + "b", 5 * time.Second, "c"}, "a 1s, ab 4s, abc 1s"},
	} {
		if actual := describeFrames(t, newTestSource(10, 2, c.script...), c.o); actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.name, actual, c.expected)
		}
	}
}

func TestFramesRespectTheIntervalAndEndOnTheLastScreen(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		script := []any{"start"}
		for i, gap := range rapid.SliceOf(rapid.IntRange(0, 80)).Draw(rt, "gaps") {
			script = append(script, time.Duration(gap)*ms, fmt.Sprint("\r", i))
			if gap%7 == 0 {
				script = append(script, newMark("m"))
			}
		}
		src, p := newTestSource(10, 2, script...), Options{}.getTiming()
		j, err := newJob(t.Context(), src, Options{Format: WebM})
		if err != nil {
			rt.Fatal(err)
		}
		var last string
		for frame, err := range j.buildFrames(j.readEvents(), p, nil) {
			if err != nil || frame.Duration < time.Second/30 {
				rt.Fatalf("a frame lasts %v (%v)", frame.Duration, err)
			}
			last = formatFrame(frame.Frame)
		}
		if expected, _ := getFrameAt(src, nil); last != formatFrame(expected) {
			rt.Fatalf("ends on %q, not %q", last, formatFrame(expected))
		}
	})
}

func TestShowKeys(t *testing.T) {
	const alt = "\x1b[?1049h"
	secret := record.Event{Type: record.InputKeys, Payload: record.Payload{Secret: true}}
	for _, c := range []struct {
		name     string
		script   []any
		expected string
	}{
		{"keys expire", []any{"$", time.Second, newKeyInput("Ctrl+C", "Up"), 5 * time.Second, "!"},
			"$ 1s, $ [Ctrl+C Up] 1.5s, $ 3.5s, $! 1s"},
		{"echoed text", []any{"$ ", newTextInput("ls"), "ls"}, "$ ls [ls] 1s"},
		{"letters as commands", []any{alt + "~", newTextInput("jj\x1b[A\x1b[?1;2c\x1b")}, "~ [jj Up Escape] 1s"},
		{"secret input", []any{alt + "~", secret}, "~ 1s"},
		{"text that is not echoed", []any{"password", newTextInput("d"), time.Second, newTextInput("unter2\r"), "\r\n"},
			"password 1s, password [Enter] 1s"},
	} {
		actual := describeFrames(t, newTestSource(30, 3, c.script...), Options{ShowKeys: true})
		if actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.name, actual, c.expected)
		}
	}
}

// measureVideoText decodes a video at a time, and counts the text rows that show something.
func measureVideoText(t *testing.T, path string, r Result, tenths int) (rows, right int) {
	t.Helper()
	pixels, err := exec.Command(findProgram(t, "ffmpeg"), "-v", "error", "-i", path,
		"-vf", fmt.Sprintf(`fps=10,select=eq(n\,%d)`, tenths), "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "gray", "-").Output()
	if err != nil || len(pixels) != r.PixelWidth*r.PixelHeight {
		t.Fatalf("decoded %d bytes: %v", len(pixels), err)
	}
	textRows := map[int]bool{}
	for i, luma := range pixels {
		if luma > 128 {
			textRows[i/r.PixelWidth*r.Rows/r.PixelHeight] = true
			right = max(right, i%r.PixelWidth*r.Cols/r.PixelWidth+1)
		}
	}
	return len(textRows), right
}

func TestEachLineAppearsAtItsTime(t *testing.T) {
	script := []any{"\x1b[?2004h", 80 * ms}
	for i := range 5 {
		script = append(script, fmt.Sprint(i+1, "\r\n"), time.Second)
	}
	for _, name := range []string{"x.webm", "x.gif", "x.mp4"} {
		path, _, r := exportFile(t, name, newTestSource(20, 8, script...), Options{})
		for tenths, expected := range map[int]int{0: 1, 9: 1, 10: 2, 39: 4, 40: 5} {
			if actual, _ := measureVideoText(t, path, r, tenths); actual != expected {
				t.Errorf("%s at %d tenths: %d lines, expected %d", name, tenths, actual, expected)
			}
		}
	}
}

func TestVideoShowsBothSizesWhole(t *testing.T) {
	src := newTestSource(30, 2, "\x1b[30Gx", time.Second, "\x1b[2J", newResize(10, 6), "\x1b[H1\r\n2\r\n3\r\n4\r\n5\r\n6")
	path, _, r := exportFile(t, "x.webm", src, Options{})
	_, right := measureVideoText(t, path, r, 0)
	if rows, _ := measureVideoText(t, path, r, 15); r.Cols != 30 || r.Rows != 6 || right != 30 || rows != 6 {
		t.Errorf("%+v shows %d columns, then %d rows", r, right, rows)
	}
}
