package doctor_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// restrictPathToStandIns sets PATH to the sandbox's bin alone, so that no real agent CLI can start.
func restrictPathToStandIns(sandbox *testutil.Sandbox) {
	sandbox.Env = append(sandbox.Env, "PATH="+filepath.Join(sandbox.Dir, "bin"))
}

func TestSelfTestPassesAndLeaksNoFiles(t *testing.T) {
	sandbox := newSandbox(t)
	output, err := sandbox.NewCommand("test").CombinedOutput()
	passed := len(regexp.MustCompile(`(?m)^PASS  [a-z0-9-]+ +\S`).FindAll(output, -1))
	if err != nil || passed < 28 || !strings.Contains(string(output), fmt.Sprintf("\n%d passed, 0 failed", passed)) {
		t.Fatalf("%v:\n%s", err, output)
	}
	assertNoLeakedFiles(sandbox)
}

func TestSpawnNeedsNothingInstalled(t *testing.T) {
	sandbox := newSandbox(t)
	restrictPathToStandIns(sandbox)
	sandbox.MustRun("test", "spawn").AssertFields(t, "passed", "5", "skipped", "1", "checks.5.name", "shell-run")
}

func TestEveryInstalledShellIsChecked(t *testing.T) {
	testutil.RequirePrograms(t, "bash")
	sandbox := newSandbox(t)
	bash, _ := exec.LookPath("bash")
	sandbox.WriteFile("bin/bash", "#!/bin/sh\nexec "+bash+" \"$@\"\n")
	sandbox.WriteFile("old/bash", "#!/bin/sh\nexit 2\n")
	sandbox.WriteFile(".bashrc", "exit 9\n")
	bin := filepath.Join(sandbox.Dir, "bin")
	sandbox.Env = append(sandbox.Env, "PATH="+bin+":"+bin+":"+filepath.Join(sandbox.Dir, "old"))
	sandbox.RunExpectingExit(protocol.ExitFailure, "test", "spawn").AssertFields(t,
		"checks.6.name", "shell-run-bash", "checks.6.status", "pass",
		"checks.7.name", "shell-run-bash-2", "checks.7.status", "fail", "checks.8", testutil.Absent)
}

func TestLoopsCwdAndKeep(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.WriteFile("a directory/file", "")
	kept := sandbox.MustRun("test", "key", "Up", "--loops", "2", "--cwd", "a directory", "--keep")
	kept.AssertFields(t, "passed", "4", "checks.0.message", `the program got "\x1b[A"`,
		"checks.1.message", `the program got "\x1bOA"`)
	sessions := sandbox.MustRun("--home", kept.GetField("home"), "list", "--all")
	sessions.AssertFields(t, "sessions.7.status", "destroyed", "sessions.8", testutil.Absent)
	inspected := sandbox.MustRun("--home", kept.GetField("home"), "inspect", sessions.GetField("sessions.0.sessionId"))
	if cwd := inspected.GetField("session.cwd"); filepath.Base(cwd) != "a directory" {
		t.Errorf("the probe ran in %s", cwd)
	}
}

func TestMouseRunsOnlyItsOwnChecks(t *testing.T) {
	newSandbox(t).MustRun("test", "mouse").AssertFields(t, "passed", "8", "checks.0.name", "mouse-click", "checks.8", testutil.Absent)
}

func TestInvalidOptionsAreRejected(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "test", "--loops", "0")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "test", "key", "Hyper+Q")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "test", "key")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "test", "mice")
	sandbox.RunExpectingExit(protocol.ExitStorage, "test", "--cwd", "missing")
	assertNoLeakedFiles(sandbox)
}

func TestFailedCheckFailsTheCall(t *testing.T) {
	sandbox := newSandbox(t)
	restrictPathToStandIns(sandbox)
	sandbox.WriteFile("bin/sh", "not a program")
	r := sandbox.RunExpectingExit(protocol.ExitFailure, "test", "spawn", "--loops", "2")
	r.AssertFields(t, "ok", "false", "failed", "1", "checks.5.status", "fail")
	if !r.OK || !strings.HasPrefix(r.GetField("checks.5.message"), "in loop 1: create: ") {
		t.Error(r.Raw)
	}
	assertNoLeakedFiles(sandbox)
}

func TestClaudeChecks(t *testing.T) {
	for _, c := range []struct{ name, standIn, version, interactive string }{
		{"works", `[ "$1" = --version ] && { echo '9.9.9 (stand-in)'; exit; }; ` +
			`printf 'Welcome\n> '; read -r prompt; : > prompted`, "pass", "pass"},
		{"crashes", "echo 'error 1'; exit 1", "fail", "fail"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sandbox := newSandbox(t)
			restrictPathToStandIns(sandbox)
			sandbox.WriteFile("bin/claude", "#!/bin/sh\n"+c.standIn)
			r := sandbox.Run("test", "--claude-version", "--claude-interactive")
			last := r.GetInt("passed") + r.GetInt("failed") + r.GetInt("skipped") - 1
			version, interactive := fmt.Sprintf("checks.%d.", last-1), fmt.Sprintf("checks.%d.", last)
			r.AssertFields(t, version+"name", "claude-version", version+"status", c.version,
				interactive+"status", c.interactive, "ok", fmt.Sprint(c.version == "pass"))
			if _, err := os.Stat(filepath.Join(sandbox.Dir, "prompted")); err == nil {
				t.Error("a prompt was sent")
			}
			assertNoLeakedFiles(sandbox)
		})
	}
}

func TestInterruptLeaksNoFiles(t *testing.T) {
	sandbox := newSandbox(t)
	restrictPathToStandIns(sandbox)
	// The shell of the last check interrupts the self-test, whose PID is in a file by then.
	sandbox.WriteFile("bin/sh", "#!/bin/sh\nuntil [ -s pid ]; do :; done; read -r pid < pid; kill -INT $pid; read -r never\n")
	cmd := sandbox.NewCommand("test", "spawn")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(sandbox.Dir, "pid"), fmt.Appendln(nil, cmd.Process.Pid), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // the status is checked below
	if cmd.ProcessState.ExitCode() != protocol.ExitFailure {
		t.Errorf("the self-test ended with %v, expected ExitFailure", cmd.ProcessState)
	}
	assertNoLeakedFiles(sandbox)
}
