//go:build linux || darwin

// Package forwarding tests that a command line which a daemon runs cannot be told from one that the client runs.
package forwarding

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"agent-tty/home"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

var (
	initTracePattern = regexp.MustCompile(`(?m)^init (\S+) @.*\n`)
	variablePattern  = regexp.MustCompile(`"(timestamp|durationMs)": .*`)
)

type outcome struct {
	stdout, stderr string
	exitStatus     int
}

// runTraced also returns the packages that the process initialized.
func runTraced(cmd *exec.Cmd) (_ outcome, packages []string) {
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(slices.Clone(cmd.Env), "GODEBUG=inittrace=1"), &stderr
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	_ = cmd.Run()
	for _, match := range initTracePattern.FindAllStringSubmatch(stderr.String(), -1) {
		packages = append(packages, match[1])
	}
	stdoutText := variablePattern.ReplaceAllString(stdout.String(), "")
	stderrText := initTracePattern.ReplaceAllString(stderr.String(), "")
	return outcome{stdoutText, stderrText, cmd.ProcessState.ExitCode()}, packages
}

// isForwarded also guards the initialization order: reflect precedes every expensive library.
func isForwarded(packages []string) bool {
	return slices.Contains(packages, "os") && !slices.Contains(packages, "reflect")
}

// startSession returns a sandbox with the session "app", which shows "ready" and then discards its input.
func startSession(t *testing.T) (_ *testutil.Sandbox, sessionID string) {
	sandbox := testutil.NewSandbox(t)
	created := sandbox.MustRun("create", "--name", "app", "--", "sh", "-c", `stty -echo; printf '\033[31mready\n'; exec cat >received`)
	sandbox.MustRun("wait", "app", "--text", "ready")
	return sandbox, created.GetField("sessionId")
}

func TestForwardedCommandHasTheOrdinaryOutcome(t *testing.T) {
	t.Parallel()
	sandbox, sessionID := startSession(t)
	sandbox.MustRun("create", "--name", "other", "--", "cat")
	sandbox.MustRun("create", "--name", "ended", "--", "true")
	sandbox.MustRun("destroy", "ended")
	sandbox.WriteFile("screen.txt", "--- screen 80x24\nready\n")
	for commandLine, expectForwarded := range map[string]bool{
		"snapshot app": true,
		"--json snapshot " + sessionID + " --include-cells":   true,
		"snapshot app --format styled --home " + sandbox.Home: true,
		"history app":                          true,
		"find app --style fg=red":              true,
		"wait app --text ready --json":         true,
		"expect app --text absent --timeout 1": true,
		"send-keys app NoSuchKey":              true,
		"run app ls --timeout 0 --json":        true,

		"snapshot app --help":                             false,
		"snapshot app --no-such-flag":                     false,
		"snapshot app --log-level loud":                   false,
		"snapshot app --home .agent-tty":                  false,
		"snapshot ended":                                  false,
		"snapshot missing":                                false,
		"snapshot app --socket missing":                   false,
		"expect app --golden screen.txt --timeout 100":    false,
		"type app --file missing.txt":                     false,
		"wait app --text --home=" + sandbox.Home + "/ -h": false,
	} {
		args := strings.Fields(commandLine)
		actual, packages := runTraced(sandbox.NewCommand(args...))
		expected, _ := runTraced(sandbox.NewCommand(append(args, "--timeout-ms=0")...)) // this flag disables forwarding
		if actual != expected {
			t.Errorf("%s:\nactual:   %+v\nexpected: %+v", commandLine, actual, expected)
		}
		if isForwarded(packages) != expectForwarded {
			t.Errorf("%s: forwarded is %v, expected %v; initialized: %s", commandLine, !expectForwarded, expectForwarded, packages)
		}
	}
}

func TestConcurrentInputIsSentOnceAndEntersTheLedger(t *testing.T) {
	t.Parallel()
	sandbox, sessionID := startSession(t)
	var calls sync.WaitGroup
	var expected []string
	for i := range 10 {
		line := fmt.Sprintf("line-%d-é\xff", i)
		expected = append(expected, line)
		calls.Go(func() {
			if result, packages := runTraced(sandbox.NewCommand("write", "app", line+`\n`)); result.exitStatus != 0 || !isForwarded(packages) {
				t.Errorf("write returned %+v, expected a forwarded success", result)
			}
		})
	}
	calls.Wait()
	sandbox.MustRun("ledger", "--tail", "1").AssertFields(t, "entries.0.op", "write", "entries.0.sessionId", sessionID)
	sandbox.MustRun("send-keys", "app", "Ctrl+D")
	sandbox.MustRun("wait", "app", "--exit")
	if actual := slices.Sorted(strings.FieldsSeq(sandbox.ReadFile("received"))); !slices.Equal(actual, expected) {
		t.Errorf("the program received %q, expected %q", actual, expected)
	}
}

func TestTextThatLooksLikeTheHomeFlagSelectsNoHome(t *testing.T) {
	t.Parallel()
	sandbox, sessionID := startSession(t)
	other, _ := startSession(t)
	sandbox.MustRun("type", "app", "--", "--home="+other.Home)
	sandbox.MustRun("ledger", "--tail", "1").AssertFields(t, "entries.0.op", "type", "entries.0.sessionId", sessionID)
	other.MustRun("ledger", "--tail", "1").AssertFields(t, "entries.0.op", "wait")
}

func TestAnotherExecutableRunsTheCommandItself(t *testing.T) {
	t.Parallel()
	sandbox, _ := startSession(t)
	cmd := sandbox.NewCommand("snapshot", "app")
	cmd.Path = filepath.Join(sandbox.Dir, "copy")
	// A file that this process writes could still be open in a child that a parallel test is forking.
	if output, err := exec.Command("cp", testutil.Binary, cmd.Path).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	if result, packages := runTraced(cmd); isForwarded(packages) || !strings.HasPrefix(result.stdout, "ready") {
		t.Errorf("snapshot returned %+v, expected the screen without forwarding", result)
	}
}

func TestFailedWriteHasTheOrdinaryOutcome(t *testing.T) {
	t.Parallel()
	sandbox, _ := startSession(t)
	readOnlyFile, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnlyFile.Close()
	forwarded, ordinary := sandbox.NewCommand("snapshot", "app"), sandbox.NewCommand("snapshot", "app", "--timeout-ms=0")
	forwarded.Stdout, ordinary.Stdout = readOnlyFile, readOnlyFile
	actual, _ := runTraced(forwarded)
	if expected, _ := runTraced(ordinary); actual != expected || actual.exitStatus != protocol.ExitStorage {
		t.Errorf("outcome is %+v, expected %+v", actual, expected)
	}
}

func TestStoppedDaemonTimesOutAndNeverReceivesTheInput(t *testing.T) {
	t.Parallel()
	sandbox, sessionID := startSession(t)
	owner, _ := home.SessionDir{Home: home.Home(sandbox.Home), ID: sessionID}.ReadOwner()
	if err := syscall.Kill(owner.Daemon.PID, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	result := sandbox.Run("write", "app", `lost\n`)
	if err := syscall.Kill(owner.Daemon.PID, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	if result.Status != protocol.ExitHostTimeout || result.Error.Code != protocol.CodeHostTimeout {
		t.Errorf("expected HOST_TIMEOUT, got %s", result.Raw)
	}
	sandbox.MustRun("write", "app", `kept\n\x04`)
	sandbox.MustRun("wait", "app", "--exit")
	if actual := sandbox.ReadFile("received"); actual != "kept\n" {
		t.Errorf("the program received %q, expected only the second line", actual)
	}
}
