//go:build unix

package attach_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"agent-tty/internal/testutil"
	"agent-tty/internal/testutil/window"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func TestScreens(t *testing.T) {
	t.Parallel()
	testutil.RunScreenTests(t, "testdata")
}

// startSession runs a script in the session "app", of 80x24, and waits until it has printed "ready".
func startSession(t *testing.T, script string) *testutil.Sandbox {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.MustRun("create", "--name", "app", "--cols", "80", "--rows", "24", "--", "bash", "-c", script)
	sandbox.MustRun("wait", "app", "--text", "ready")
	return sandbox
}

func openAttach(sandbox *testutil.Sandbox, cols, rows int, flags ...string) *window.Window {
	sandbox.T.Helper()
	w := window.Open(sandbox, cols, rows, append([]string{"attach", "app"}, flags...)...)
	w.WaitForRegex("ready")
	return w
}

// assertRestored checks the window after attach has ended with the message and status.
func assertRestored(t *testing.T, w *window.Window, ending string) {
	t.Helper()
	w.WaitForRegex(`earlier text\n` + ending + `\nrestored`)
	if e := w.ReplayInEmulator(); e.IsAltScreen() || e.CursorHidden() {
		t.Errorf("the alternate screen is %v and the cursor hidden %v", e.IsAltScreen(), e.CursorHidden())
	}
	w.SendKeys("Up", "Ctrl+A", "Enter")
	w.MustRun("paste", w.ID, "pasted\n")
	w.WaitForRegex("^pasted$")
	if actual := w.ReadScreen(w.ID); !strings.Contains(actual, "restored\n^[[A^A\n") || strings.Contains(actual, "200~") {
		t.Errorf("input is still in the program's encoding:\n%s", actual)
	}
	if r := w.Run("mouse", w.ID, "click", "--row", "1", "--col", "1"); r.OK {
		t.Error("the mouse is still reported")
	}
}

const (
	allModes = `printf '\e[?1;1002;1004;2004h\e=\e[?25l\e[>4;2m\e[>1u'; `
	// showInput prints what it reads, with ^[ for Escape.
	showInput = `stty raw -echo; printf 'ready\r\n'; exec cat -vu`
)

func TestRepaintThenStreamMatchAnIndependentTerminal(t *testing.T) {
	sandbox := startSession(t, `seq 40; printf '\e[5;20r\e[8;3H\e[1;31mred 漢字\e[0;44m ready'; read -rs; `+
		`seq 3000; printf '\e[2;70Hthe very end'; read`)
	for _, step := range []string{"ready", "the very en"} {
		w := openAttach(sandbox, 80, 25)
		if step != "ready" {
			sandbox.MustRun("send-keys", "app", "Enter")
		}
		w.WaitForRegex(step)
		sandbox.MustRun("wait", "app", "--input")
		w.MustRun("wait", w.ID, "--text", strings.Split(sandbox.ReadScreen("app"), "\n")[1])
		e, expected := w.ReplayInEmulator(), sandbox.MustRun("snapshot", "app")
		if actual, expected := window.GetEmulatorText(e, 24), sandbox.ReadScreen("app"); actual != expected {
			t.Fatalf("the window shows\n%s\nexpected\n%s", actual, expected)
		}
		if position := e.CursorPosition(); position.X != expected.GetInt("cursorCol") || position.Y != expected.GetInt("cursorRow") {
			t.Errorf("the cursor is at %v", position)
		}
		if step == "ready" && (e.CellAt(2, 7).Style.Fg != ansi.Red || e.CellAt(11, 7).Style.Bg != ansi.Blue) {
			t.Errorf("the colours are lost: %q", e.Render())
		}
	}
}

func TestKeysPassInTheProgramsEncodingAndDetachRestores(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ modes, expected string }{
		"legacy":          {`printf '\e[?1h'; `, "^[OA^A"},
		"modifyOtherKeys": {`printf '\e[>4;2m'; `, "^[[A^[[27;5;97~"},
		"kitty":           {allModes, "^[[A^[[97;5u"},
		"kitty events":    {`printf '\e[>31u'; `, "^[[A^[[1;1:3A^[[97;5u^[[97;5:3u"},
	} {
		t.Run(name, func(t *testing.T) {
			sandbox := startSession(t, c.modes+showInput)
			w := openAttach(sandbox, 80, 24)
			w.SendKeys("Up", "Ctrl+A")
			sandbox.MustRun("wait", "app", "--text", c.expected)
			w.SendKeys("Ctrl+]")
			w.WaitForRegex(`\[detached from app\]\nstatus 0\nrestored`)
			if actual := sandbox.ReadScreen("app"); actual != "ready\n"+c.expected {
				t.Errorf("the program got %q", actual)
			}
			if name != "kitty events" { // the key release event can arrive after attach has exited
				assertRestored(t, w, `\[detached from app\]\nstatus 0`)
			}
		})
	}
}

func TestLargePasteIsNotTruncated(t *testing.T) {
	sandbox := startSession(t, `stty raw -echo; echo ready; head -c 1000000 >got; echo done; read`)
	text := strings.Repeat("0123456é\x1b", 100_000)
	sandbox.WriteFile("text", text)
	w := openAttach(sandbox, 80, 24)
	w.MustRun("write", w.ID, "--file", "text")
	w.WaitForRegex("done")
	if sandbox.ReadFile("got") != text {
		t.Error("the program got other bytes")
	}
}

func TestDetachFromAProgramThatDoesNotRead(t *testing.T) {
	sandbox := startSession(t, `stty raw -echo; echo ready; sleep 1000`)
	sandbox.WriteFile("text", strings.Repeat("x", 300_000))
	w := openAttach(sandbox, 80, 24)
	w.MustRun("write", w.ID, "--file", "text")
	w.SendKeys("Ctrl+]")
	w.WaitForRegex(`with input still unread\]\nstatus 0\nrestored`)
}

func TestMultipleClientsAndReadOnlyMode(t *testing.T) {
	sandbox := startSession(t, showInput)
	writer, reader := openAttach(sandbox, 80, 24), openAttach(sandbox, 80, 30, "--read-only")
	reader.MustRun("type", reader.ID, "ignored")
	writer.MustRun("type", writer.ID, "person ")
	reader.WaitForRegex("person")
	sandbox.MustRun("type", "app", "agent")
	reader.WaitForRegex("^person agent$")
	writer.WaitForRegex("^person agent$")
	reader.SendKeys("Ctrl+C")
	assertRestored(t, reader, `\[detached from app\]\nstatus 0`)
	if actual := sandbox.ReadScreen("app"); actual != "ready\nperson agent" {
		t.Errorf("the program got %q", actual)
	}
}

func TestQueriesAndClipboardWritesAreNotForwarded(t *testing.T) {
	sandbox := startSession(t, `stty -echo; echo ready; read; stty raw; printf '\e[5n\e]52;c;aGk=\a\e]2;hijack\aasked'; exec cat -vu`)
	w := openAttach(sandbox, 80, 24)
	w.SendKeys("Enter")
	w.WaitForRegex("asked")
	w.MustRun("type", w.ID, "end")
	w.WaitForRegex(`^asked\^\[\[0nend$`)
	if output := w.ReadOutput(); strings.Contains(output, "\x1b]") || strings.Contains(output, "\x1b[5n") {
		t.Errorf("the window got %q", output)
	}
}

func TestPasswordIsNotStored(t *testing.T) {
	t.Parallel()
	for name, prompt := range map[string]string{"canonical mode": "stty -echo", "raw mode, as behind ssh": "stty -echo -icanon"} {
		t.Run(name, func(t *testing.T) {
			sandbox := startSession(t, prompt+`; echo ready; read -r word; echo "got ${#word}"; read`)
			w := openAttach(sandbox, 80, 24)
			w.MustRun("type", w.ID, "zq9", "--delay", "5")
			w.MustRun("type", w.ID, "swordfish\r")
			w.WaitForRegex("got 12")
			dir := filepath.Join(sandbox.Home, "sessions", sandbox.MustRun("snapshot", "app").GetField("sessionId"))
			log := sandbox.ReadFile(filepath.Join(dir, "events.jsonl"))
			inputCount, secretCount := strings.Count(log, `"input_`), strings.Count(log, `"payload":{"secret":true`)
			if inputCount > 2 || inputCount != secretCount || !strings.Contains(log, `"submitted":true`) {
				t.Errorf("the log has more than one secret input event per line:\n%s", log)
			}
			err := filepath.WalkDir(sandbox.Home, func(path string, e fs.DirEntry, err error) error {
				// The window session simulates the user's terminal, so its log has the keystrokes.
				if data, _ := os.ReadFile(path); !strings.Contains(path, w.ID) && strings.Contains(string(data), "swordfish") {
					t.Errorf("%s contains the password", path)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestUserAnswersPromptOfPendingRun(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.MustRun("create", "--name", "app", "--", "bash")
	reply := make(chan testutil.Envelope, 1)
	go func() { reply <- sandbox.Run("run", "app", `read -rsp "re"ady: word; echo "${#word}"`) }()
	w := openAttach(sandbox, 80, 24)
	w.MustRun("type", w.ID, "secret\r")
	(<-reply).AssertFields(t, "exitCode", "0", "output", "ready:6")
}

func TestTerminalIsRestoredHoweverAttachEnds(t *testing.T) {
	t.Parallel()
	const stopped = `CANCELLED: .*\n.*\nstatus 1`
	for name, c := range map[string]struct {
		end    func(w *window.Window)
		ending string
	}{
		"SIGTERM": {func(w *window.Window) { w.SendSignal(w.GetPID(), syscall.SIGTERM) }, stopped},
		"SIGQUIT": {func(w *window.Window) { w.SendSignal(w.GetPID(), syscall.SIGQUIT) }, stopped},
		"exit":    {func(w *window.Window) { w.MustRun("type", "app", "\n") }, `\[session app exited with code 3\]\nstatus 0`},
		"destroy": {func(w *window.Window) { w.MustRun("destroy", "app") }, `\[session app was destroyed\]\nstatus 0`},
		"no daemon": {func(w *window.Window) {
			w.SendSignal(w.MustRun("inspect", "app").GetInt("session.hostPid"), syscall.SIGKILL)
		}, `HOST_UNREACHABLE: session app was lost.*\n.*\nstatus 6`},
	} {
		t.Run(name, func(t *testing.T) {
			w := openAttach(startSession(t, allModes+"echo ready; read; exit 3"), 140, 24)
			c.end(w)
			assertRestored(t, w, c.ending)
		})
	}
}

func TestInvalidArgumentsAreRejected(t *testing.T) {
	sandbox := startSession(t, `agent-tty attach $AGENT_TTY_SESSION_ID; echo ready; read`)
	sandbox.MustRun("wait", "app", "--text", "from inside itself")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "attach", "app") // without a terminal
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "attach", "app", "--read-only", "--resize")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "attach")
	sandbox.RunExpectingExit(protocol.ExitSessionNotFound, "attach", "nobody")
	sandbox.MustRun("destroy", "app")
	sandbox.RunExpectingExit(protocol.ExitSessionNotRunning, "attach", "app")
}
