//go:build unix

package ttytest_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-tty/client"
	"agent-tty/internal/operation"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
	"agent-tty/ttytest"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

// recordingTest collects what ttytest reports, instead of failing the real test.
type recordingTest struct {
	testing.TB
	output    strings.Builder
	hasFailed bool
	cleanups  []func()
}

func (r *recordingTest) Cleanup(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }
func (r *recordingTest) Failed() bool           { return r.hasFailed }
func (r *recordingTest) Logf(format string, args ...any) {
	fmt.Fprintf(&r.output, format+"\n", args...)
}
func (r *recordingTest) Error(args ...any) { r.hasFailed = true; fmt.Fprintln(&r.output, args...) }
func (r *recordingTest) Fatalf(format string, args ...any) {
	r.Error(fmt.Sprintf(format, args...))
	runtime.Goexit()
}

func runRecordedTest(t *testing.T, body func(testing.TB)) *recordingTest {
	t.Setenv(client.BinaryVariable, testutil.Binary)
	t.Setenv("TMPDIR", t.TempDir()) // for the reports
	recorded, done := &recordingTest{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		body(recorded)
	}()
	<-done
	for _, cleanup := range slices.Backward(recorded.cleanups) {
		cleanup()
	}
	return recorded
}

func TestVerdicts(t *testing.T) {
	const exitOnEnter = "echo ready; read line; echo giving up; exit 3"
	for name, test := range map[string]struct {
		argv []string
		body func(*ttytest.Terminal)
		// expectedFailure is part of the output, or "" if the test must pass.
		expectedFailure string
	}{
		"the default shell is isolated": {nil, func(term *ttytest.Terminal) {
			term.Run(client.RunParams{Command: `test -z "$NO_COLOR" -a "$TZ" = UTC -a ! -e ~/.bashrc`, Check: true})
		}, ""},
		"a miss shows the screen": {[]string{"sh", "-c", exitOnEnter}, func(term *ttytest.Terminal) {
			term.ExpectText("ready")
			term.Expect(client.ExpectParams{Text: []string{"absent"}, Timeout: new(1)})
		}, "\n| ready\nhint: "},
		"a missing golden file fails": {[]string{"cat"}, func(term *ttytest.Terminal) {
			term.ExpectGolden("../x", client.ExpectParams{})
		}, "__snapshots__/TestVerdicts.a_missing_golden_file_fails.%2E%2E.x.txt does not exist"},
		"an exit status that is not asserted fails": {[]string{"sh", "-c", exitOnEnter}, func(term *ttytest.Terminal) {
			term.ExpectText("ready")
			term.PressKeys("Enter")
			term.Wait(client.WaitParams{Exit: true})
		}, "the program exited with status 3\n| ready\n| \n| giving up\n"},
		"an exit status that a batch asserts passes": {[]string{"sh", "-c", exitOnEnter}, func(term *ttytest.Terminal) {
			term.Batch(client.BatchParams{Steps: `[{"expect":"ready"},{"sendKeys":["Enter"]},{"expect":{"exitCode":3}}]`})
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("NO_COLOR", "1")
			recorded := runRecordedTest(t, func(t testing.TB) { test.body(ttytest.Start(t, test.argv...)) })
			output, expectFailure := recorded.output.String(), test.expectedFailure != ""
			hasReport := strings.Contains(output, "\nreport: ")
			if recorded.hasFailed != expectFailure || hasReport != expectFailure || !strings.Contains(output, test.expectedFailure) {
				t.Errorf("expected the failure %q, got:\n%s", test.expectedFailure, output)
			}
		})
	}
}

func TestMissingProgramFailsAtOnce(t *testing.T) {
	recorded := runRecordedTest(t, func(t testing.TB) { ttytest.Start(t, "./missing") })
	if expected := "create: " + string(protocol.CodeInvalidInput); !strings.HasPrefix(recorded.output.String(), expected) {
		t.Errorf("output is %q, expected %q", &recorded.output, expected)
	}
}

const childVariable = "TTYTEST_CHILD"

func TestKilledTestProcessLeavesNothing(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		term := ttytest.Start(t, "sleep", "1000")
		fmt.Println(*term.Inspect().Session.ChildPID)
		term.Wait(client.WaitParams{Exit: true})
	}
	temporaryDir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(),
		childVariable+"=1", "TMPDIR="+temporaryDir, client.BinaryVariable+"="+testutil.Binary, "AGENT_TTY_TEST_BINARY="+testutil.Binary)
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	var programPID int
	_, err := fmt.Fscan(bufio.NewReader(stdout), &programPID)
	_ = syscall.Kill(-child.Process.Pid, syscall.SIGKILL)
	if _ = child.Wait(); err != nil {
		t.Fatal(err)
	}
	isCleanedUp, err := operation.PollUntil(t.Context(), time.Now().Add(time.Minute), func() (bool, error) {
		entries, err := os.ReadDir(temporaryDir)
		return len(entries) == 0 && syscall.Kill(programPID, 0) != nil, err
	})
	if !isCleanedUp {
		t.Errorf("process %d or the temporary home remains: %v", programPID, err)
	}
}
