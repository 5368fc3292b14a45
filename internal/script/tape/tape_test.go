package tape_test

import (
	"fmt"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func newTapeSandbox(t *testing.T, tape string) *testutil.Sandbox {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("t.tape", tape)
	return sandbox
}

func readLastTextFrame(sandbox *testutil.Sandbox, name string) string {
	frames := strings.Split(sandbox.ReadFile(name), strings.Repeat("─", 80)+"\n")
	return strings.TrimRight(frames[len(frames)-2], "\n")
}

func assertNoFile(sandbox *testutil.Sandbox, name string) {
	if _, err := os.Stat(filepath.Join(sandbox.Dir, name)); err == nil {
		sandbox.T.Errorf("%s exists", name)
	}
}

func TestTapeWritesEveryOutput(t *testing.T) {
	sandbox := newTapeSandbox(t, "\ufeff"+strings.ReplaceAll(`Output out/a.gif
Output out/a.ascii
Output out/a.cast
Output frames/
Set Width 400
Set Height 200
Set Padding 10
Set Framerate 10
Set TypingSpeed 0
Set Theme {"background": "#102030"}
Env GREETING "hello"
Type "echo $GREETING wrld" Left 3 Type "o" Enter
Wait+Screen /(?m)^hello world\n>$/
Screenshot a.png
Sleep 300ms
`, "\n", "\r\n"))
	sandbox.WriteFile("frames/frame-09999.png", "")
	result := sandbox.MustRun("tape", "t.tape")
	result.AssertFields(t, "outputs.0.format", "png", "outputs.4.format", "png-frames")
	if actual, expected := readLastTextFrame(sandbox, "out/a.ascii"), "> echo $GREETING world\nhello world\n>"; actual != expected {
		t.Errorf("the last text frame is %q, expected %q", actual, expected)
	}
	for _, name := range []string{"a.png", "frames/frame-00003.png"} {
		picture, err := png.Decode(strings.NewReader(sandbox.ReadFile(name)))
		if err != nil {
			t.Fatal(err)
		}
		r, g, b, _ := picture.At(399, 199).RGBA()
		if actual := fmt.Sprintf("%v %02x%02x%02x", picture.Bounds().Size(), r>>8, g>>8, b>>8); actual != "(400,200) 102030" {
			t.Errorf("%s has the size and background %s", name, actual)
		}
	}
	animation, err := gif.DecodeAll(strings.NewReader(sandbox.ReadFile("out/a.gif")))
	if err != nil {
		t.Fatal(err)
	}
	if lastDelay := animation.Delay[len(animation.Delay)-1]; animation.Config.Width != 400 || lastDelay < 25 {
		t.Errorf("the GIF is %d pixels wide, and its last frame lasts %d cs, expected 400 and the final Sleep", animation.Config.Width, lastDelay)
	}
	sandbox.MustRun("screenshot", result.GetField("sessionId")) // the manifest does not name the tape's theme
	sandbox.MustRun("list").AssertFields(t, "sessions", "[]")
}

func TestExampleTapeHasNoNotices(t *testing.T) {
	path, _ := filepath.Abs("../../../examples/demo.tape")
	if result := newTapeSandbox(t, "").MustRun("tape", "--check", path); result.HasField("notice") {
		t.Error(result.Raw)
	}
}

func TestHiddenCommandsAndTokensAreInNoOutput(t *testing.T) {
	sandbox := newTapeSandbox(t, `Output a.txt Output a.cast Output a.md Set TypingSpeed 0
Env DATABASE "postgres://user:s3cr3t-value@db/app"
Hide Type "echo set''up; clear" Enter Wait+Screen /^>\s*$/ Show
Type "echo $DATABASE" Enter Wait+Screen /value/`)
	sandbox.MustRun("tape", "t.tape")
	for _, name := range []string{"a.txt", "a.cast", "a.md"} {
		if text := sandbox.ReadFile(name); strings.Contains(text, "set''up") || strings.Contains(text, "s3cr3t") || !strings.Contains(text, "***") {
			t.Errorf("%s has hidden or unmasked text:\n%s", name, text)
		}
	}
}

func TestEveryShellShowsThePromptThatWaitExpects(t *testing.T) {
	for _, shell := range []string{"zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			testutil.RequirePrograms(t, shell)
			sandbox := newTapeSandbox(t, "Output a.txt Set Shell "+shell+" Type@0 'echo ok' Enter@0 Wait Type@0 'exit' Enter Sleep 1ms")
			sandbox.MustRun("tape", "t.tape")
			if frame := readLastTextFrame(sandbox, "a.txt"); !strings.HasPrefix(frame, "> echo ok\nok\n> exit") {
				t.Errorf("the last frame is %q", frame)
			}
		})
	}
}

func TestFailedWaitNamesItsLineAndWritesNothing(t *testing.T) {
	sandbox := newTapeSandbox(t, "Output a.gif\nType@0 'typed'\nWait@50ms /never/")
	failure := sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "tape", "t.tape").Error
	if !strings.HasPrefix(failure.Message, "t.tape:3:1: ") || failure.Details.Screen != "> typed" {
		t.Errorf("the error is %+v", failure)
	}
	assertNoFile(sandbox, "a.gif")
	sandbox.MustRun("list").AssertFields(t, "sessions", "[]")
}

func TestInvalidTapeAndCheckRunNothing(t *testing.T) {
	const touch = "Type@0 'touch ran' Enter Wait\n"
	sandbox := newTapeSandbox(t, touch+"Require missing-program Set LoopOffset 1")
	if notice := sandbox.MustRun("tape", "--check", "t.tape").GetField("notice"); !strings.Contains(notice, "LoopOffset") {
		t.Errorf("the notice is %q", notice)
	}
	for _, lastLine := range []string{"Require missing-program", "Output a.xyz", "Entr"} {
		sandbox.WriteFile("t.tape", touch+lastLine)
		if message := sandbox.RunExpectingExit(protocol.ExitInvalidInput, "tape", "t.tape").Error.Message; !strings.HasPrefix(message, "t.tape:2:1: ") {
			t.Errorf("%s gave %q", lastLine, message)
		}
	}
	assertNoFile(sandbox, "ran")
	assertNoFile(sandbox, "out.gif")
	sandbox.MustRun("list", "--all").AssertFields(t, "sessions", "[]")
}
