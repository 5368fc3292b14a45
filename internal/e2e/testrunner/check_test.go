//go:build unix

// Package testrunner tests `check` and `record export --format test` on the real binary.
package testrunner

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-tty/home"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

// newSandbox gives check its own TMPDIR, which must be empty when the test ends.
func newSandbox(t *testing.T) *testutil.Sandbox {
	t.Parallel()
	sandbox, tempDirectory := testutil.NewSandbox(t), t.TempDir()
	sandbox.Env = append(sandbox.Env, "TMPDIR="+tempDirectory)
	t.Cleanup(func() {
		waitUntil(t, "TMPDIR is empty", func() bool {
			entries, err := os.ReadDir(tempDirectory)
			return err == nil && len(entries) == 0
		})
	})
	return sandbox
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	if !home.PollUntil(time.Minute, 10*time.Millisecond, condition) {
		t.Fatal("timed out waiting until " + description)
	}
}

func assertContains(t *testing.T, text string, expectedParts ...string) {
	t.Helper()
	for _, part := range expectedParts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestEachRunIsIsolated(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.Env = append(sandbox.Env, "CI=1", "NO_COLOR=1", "TZ=Asia/Tokyo", "LC_ALL=C", "PASSWORD=hunter2")
	sandbox.WriteFile("tests/app", "#!/bin/sh\nstty -echo; echo Password:; read password; echo \"length ${#password} in $(ls)\"\n")
	sandbox.WriteFile("tests/node_modules/ignored.tty.yaml", "not a test")
	sandbox.WriteFile("tests/a.tty.yaml", "\ufeff"+strings.ReplaceAll(`name: shell
sizes: [80x24, 40x12]
files: {items.txt: "milk\neggs\n", ~/.apprc: configured}
env: {VERSION: 1.10}
steps:
  - run: echo "[$CI$NO_COLOR$LC_ALL] $TZ $VERSION"; cat items.txt ~/.apprc
  - expect: "[] UTC 1.10"
  - expect: [eggs, configured]
  - run: {command: mkdir once ~/once && chmod 500 . && ! test -e ~/.bashrc, check: true}
---
name: program
command: [./app]
cwd: .
steps:
  - type: {fromEnv: PASSWORD, secret: true, appendNewline: true}
  - expect: length 7 in a.tty.yaml
  - expect: {exitCode: 0}
`, "\n", "\r\n"))
	sandbox.MustRun("check", "--repeat", "2").
		AssertFields(t, "passed", "true", "passedCount", "6", "runs.3.size", "40x12", "runs.3.repetition", "2")
	sandbox.MustRun("check", "tests", "tests/a.tty.yaml", "--filter", "^prog").AssertFields(t, "passedCount", "1")
	sandbox.MustRun("home", "list", "--all").AssertFields(t, "homes", "[]")
}

func TestCrashAfterTheLastAssertionFails(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.WriteFile("app", "#!/bin/sh\nread line; echo saved; i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; exit 2\n")
	sandbox.WriteFile("a.tty.yaml", "command: [./app]\nsteps:\n  - sendKeys: [Enter]\n  - expect: saved\n")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "check").
		GetField("runs.0.failure.message"), "exited with status 2")
}

func TestNoTestRunsIfOneIsInvalid(t *testing.T) {
	sandbox := newSandbox(t)
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitInvalidInput, "check").Error.Message, "no *.tty.yaml file")
	sandbox.WriteFile("a.tty.yaml", "cwd: .\nsteps:\n  - run: touch ran\n")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitInvalidInput, "check", "--filter", "other").Error.Message, "no test")
	sandbox.WriteFile("b.tty.yaml", "steps:\n  - expect: {txet: a}\n")
	sandbox.WriteFile("c.tty.yaml", "name: c\ncommand: [./missing]\nsteps:\n  - expect: a\n")
	message := sandbox.RunExpectingExit(protocol.ExitInvalidInput, "check").Error.Message
	assertContains(t, message, `b.tty.yaml:2: unknown key "txet"`, "c.tty.yaml:2: command")
	if _, err := os.Stat(filepath.Join(sandbox.Dir, "ran")); err == nil {
		t.Error("a test ran")
	}
}

func TestGoldenFiles(t *testing.T) {
	sandbox := newSandbox(t)
	writeTest := func(text string) {
		sandbox.WriteFile("a.tty.yaml", "name: Main/Screen\nsizes: [20x2]\ncommand: [sh, -c, 'echo "+text+"; read line']\n"+
			"steps:\n  - expect: {text: item, golden: list, timeout: 2000}\n")
	}
	writeTest("old item")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "check").
		GetField("runs.0.failure.message"), "does not exist")
	sandbox.MustRun("check", "--update")
	assertContains(t, sandbox.ReadFile("__snapshots__/a.tty.yaml/main-screen--list--20x2.txt"), "old item")
	sandbox.MustRun("check")
	writeTest("new item")
	output, _ := sandbox.NewCommand("check").Output()
	assertContains(t, string(output), "FAIL a.tty.yaml:5: Main/Screen (20x2)", "| -old item\n", "| +new item\n", "1 failed, 0 passed")
}

const failingTests = `name: <miss> & 100%
command: [sh, -c, 'echo hello; read line']
steps:
  - expect: hello
  - expect: {text: goodbye, timeout: 50}
---
name: crash after the last input
command: [sh, -c, 'echo hello; read line; echo panic; exit 2']
steps:
  - expect: hello
  - sendKeys: [Enter]
---
name: crash with any exit asserted
command: [sh, -c, 'kill -SEGV $$']
steps:
  - expect: {exit: true}
---
name: hang
timeout: 200
command: [cat]
steps:
  - wait: never
---
name: asserted status
command: [sh, -c, 'exit 3']
steps:
  - expect: {exitCode: 3}
`

func TestFailureReports(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.WriteFile("a.tty.yaml", failingTests)
	result := sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "check", "--junit", "reports/junit.xml", "--out", "failures")
	result.AssertFields(t, "passed", "false", "failedCount", "4", "runs.4.status", "passed",
		"runs.0.failure.line", "5", "runs.0.failure.step", "expect: {text: goodbye, timeout: 50}", "runs.0.failure.screen", "hello",
		"runs.1.failure.message", "the program exited with status 2", "runs.2.failure.message", "the program was killed by SIGSEGV",
		"runs.3.failure.message", "the test exceeded its timeout of 200 ms", "runs.3.failure.line", "22")
	if files, _ := filepath.Glob(filepath.Join(sandbox.Dir, "failures", "a--*--80x24.*")); len(files) != 12 {
		t.Errorf("the artifacts are %q, expected 3 for each of 4 failures", files)
	}
	assertContains(t, sandbox.ReadFile(result.GetField("runs.1.failure.artifacts.2")), "panic")

	var report struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(sandbox.ReadFile("reports/junit.xml")), &report); err != nil || report.Failures != 4 ||
		len(report.Cases) != 5 {
		t.Fatalf("the JUnit report is %+v, %v", report, err)
	}
	assertContains(t, report.Cases[0].Name+report.Cases[0].Failure, "<miss> & 100% (80x24)", "a.tty.yaml:5", "expected:", "| hello")

	sandbox.Env = append(sandbox.Env, "GITHUB_ACTIONS=true")
	output, _ := sandbox.NewCommand("check", "--filter", "miss").CombinedOutput()
	assertContains(t, string(output), "::error file=a.tty.yaml,line=5,title=<miss> & 100%25 (80x24)::", "%0A")
}

func TestFailureReportMasksSecrets(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.Env = append(sandbox.Env, "VALUE=ghp_"+strings.Repeat("a1B2", 9))
	sandbox.WriteFile("a.tty.yaml", "sizes: [24x4]\ncommand: [sh, -c, 'echo $VALUE; read line']\nsteps:\n"+
		"  - expect: ghp_\n  - expect: {golden: main, timeout: 50}\n")
	sandbox.WriteFile("__snapshots__/a.tty.yaml/a--main--24x4.txt", "--- screen 24x4\nother\n")
	result := sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "check", "--junit", "junit.xml")
	assertContains(t, result.GetField("runs.0.failure.screen"), "****\n****")
	if report := result.Raw + sandbox.ReadFile("junit.xml"); strings.Contains(report, "a1B2") {
		t.Errorf("the token is in:\n%s", report)
	}
}

func TestSignalledRunnerLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			sandbox := newSandbox(t)
			sandbox.WriteFile("a.tty.yaml",
				"cwd: .\ncommand: [sh, -c, 'trap \"\" HUP; sleep 600 & echo $! >job.pid; wait']\nsteps:\n  - wait: never\n")
			cmd := sandbox.NewCommand("check", "--repeat", "3", "--jobs", "1")
			var output strings.Builder
			cmd.Stdout = &output
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var jobPID int
			waitUntil(t, "job.pid is written", func() bool {
				text, _ := os.ReadFile(filepath.Join(sandbox.Dir, "job.pid"))
				jobPID, _ = strconv.Atoi(strings.TrimSpace(string(text)))
				return jobPID != 0
			})
			job := platform.GetIdentity(jobPID)
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); err == nil {
				t.Error("check exited 0")
			}
			if signal == syscall.SIGINT {
				assertContains(t, output.String(), "0 passed, 3 not run")
			}
			waitUntil(t, "the job exits", func() bool { return !platform.IsAlive(job) })
		})
	}
}
