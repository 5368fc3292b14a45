//go:build unix

package dashboard_test

import (
	"os"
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

func newSandbox(t *testing.T) *testutil.Sandbox {
	t.Parallel()
	return testutil.NewSandbox(t)
}

func startSession(sandbox *testutil.Sandbox, name, script string) {
	sandbox.T.Helper()
	sandbox.MustRun("create", "--name", name, "--cols", "80", "--rows", "10", "--", "bash", "-c", script)
}

func TestListAndPreviewFollowTheSessions(t *testing.T) {
	sandbox := newSandbox(t)
	w := window.Open(sandbox, 100, 24, "dashboard")
	w.WaitForRegex("No session is running")
	startSession(sandbox, "first", `printf '\e[31mred\e[m 漢字\n'; read; exec cat`)
	startSession(sandbox, "second", `echo other screen; read; exit 3`)
	w.WaitForRegex(`(?s)▌ ● first +running +bash +<1m.*● second +running +bash +<1m.*red 漢字`)
	if cell := w.ReplayInEmulator().CellAt(0, 5); cell.Content != "r" || cell.Style.Fg != ansi.Red {
		t.Errorf("the preview starts with %+v", cell)
	}
	sandbox.MustRun("type", "first", "live text\n")
	w.WaitForRegex(`(?s)first +running +cat .*live text`)
	w.SendKeys("Down")
	w.WaitForRegex(`(?s)▌ ● second.*^other screen`)
	sandbox.MustRun("send-keys", "second", "Enter")
	w.WaitForRegex(`(?s)second +exit 3.*last screen`)
	w.MustRun("mouse", w.ID, "click", "--text", "first")
	w.WaitForRegex(`▌ ● first.*\n── first`)
	w.SendKeys("a")
	w.WaitForRegex("second +exit 3")
	sandbox.MustRun("gc")
	w.WaitForRegex(`1 running  `)
	w.SendKeys("q")
	w.WaitForRegex(`earlier text\nstatus 0\nrestored`)
}

func TestHistoryIgnoresNewOutput(t *testing.T) {
	sandbox := newSandbox(t)
	startSession(sandbox, "app", `seq -f 'line %g' 500; read; echo later; read`)
	w := window.Open(sandbox, 80, 15, "dashboard")
	w.WaitForRegex("^line 500$")
	w.SendKeys("PageUp")
	w.WaitForRegex(`rows 482-491 of 500`)
	sandbox.MustRun("send-keys", "app", "Enter")
	sandbox.MustRun("wait", "app", "--text", "later")
	w.SendKeys("Up")
	w.WaitForRegex(`rows 481-490 of 500.*\nline 481\n`)
	w.SendKeys("End")
	w.WaitForRegex(`(?s)app  live.*^later$`)
}

func TestSIGTERMWhileAttachedRestoresTerminal(t *testing.T) {
	sandbox := newSandbox(t)
	startSession(sandbox, "app", "read")
	w := window.Open(sandbox, 80, 24, "dashboard")
	w.WaitForRegex("▌ ● app")
	w.SendKeys("r")
	w.WaitForRegex(`app \(read-only\)`)
	w.SendSignal(w.GetPID(), syscall.SIGTERM)
	w.WaitForRegex(`(?s)earlier text\n.*status 1\nrestored`)
}

func TestDeadDaemonAndHostileCommandLine(t *testing.T) {
	sandbox := newSandbox(t)
	startSession(sandbox, "app", "read #\x1b]52;c;aGk=\a\u009b6n")
	w := window.Open(sandbox, 120, 24, "dashboard", "--all")
	w.WaitForRegex("app +running +bash")
	w.SendSignal(sandbox.MustRun("inspect", "app").GetInt("session.hostPid"), syscall.SIGKILL)
	w.WaitForRegex("app +failed")
	if output := w.ReadOutput(); strings.Contains(output, "\x1b]52") || strings.Contains(output, "\u009b") {
		t.Errorf("the window got %q", output)
	}
}

func TestInvalidArgumentsAreRejected(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "dashboard") // without a terminal
	sandbox.RunExpectingExit(protocol.ExitSessionNotFound, "dashboard", "--session", "nobody")
	if _, err := os.Stat(sandbox.Home); err == nil {
		t.Error("a rejected call created the home directory")
	}
}
