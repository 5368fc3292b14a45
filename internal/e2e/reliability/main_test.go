//go:build unix

// Package reliability tests the promises of docs/reliability.md and docs/protocol.md on the real binary.
package reliability

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"agent-tty/home"
	"agent-tty/internal/testutil"
	"agent-tty/record"
)

func TestMain(m *testing.M) {
	// Most tests only wait, so more run at once than there are cores. An explicit flag overrides this.
	_ = flag.Set("test.parallel", "12")
	testutil.RunTests(m)
}

// newParallelSandbox marks the test as parallel.
func newParallelSandbox(t *testing.T) *testutil.Sandbox {
	t.Parallel()
	return testutil.NewSandbox(t)
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// waitUntil polls for a condition that the product does not signal.
func waitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + description)
		}
	}
}

// runConcurrently calls process for each index below count, on goroutineCount goroutines.
func runConcurrently(goroutineCount, count int, process func(index int)) {
	var all sync.WaitGroup
	for first := range goroutineCount {
		all.Go(func() {
			for i := first; i < count; i += goroutineCount {
				process(i)
			}
		})
	}
	all.Wait()
}

// runExpectingSuccess is MustRun for any goroutine.
func runExpectingSuccess(sandbox *testutil.Sandbox, args ...string) testutil.Envelope {
	sandbox.T.Helper()
	r := sandbox.Run(args...)
	if r.Status != 0 {
		sandbox.T.Errorf("agent-tty %.200q exited %d:\n%.2000s", args, r.Status, r.Raw)
	}
	return r
}

func assertErrorCode(sandbox *testutil.Sandbox, code, expectedMessage string, args ...string) {
	sandbox.T.Helper()
	r := sandbox.Run(args...)
	if string(r.Error.Code) != code || r.Status != r.Error.Code.ExitStatus() ||
		!strings.Contains(r.Error.Message, expectedMessage) || r.Error.Hint == "" {
		sandbox.T.Fatalf("agent-tty %.200q exited %d, expected %s with %q:\n%.2000s", args, r.Status, code, expectedMessage, r.Raw)
	}
}

func assertContains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in:\n%s", part, text[max(0, len(text)-2000):])
	}
}

func getSessionDir(sandbox *testutil.Sandbox, id string) home.SessionDir {
	return home.SessionDir{Home: home.Home(sandbox.Home), ID: id}
}

func getSessionPath(sandbox *testutil.Sandbox, id string, parts ...string) string {
	return filepath.Join(getSessionDir(sandbox, id).Path(), filepath.Join(parts...))
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// waitForDaemonExit returns once the program and its daemon have exited.
func waitForDaemonExit(sandbox *testutil.Sandbox, id string) {
	sandbox.T.Helper()
	sandbox.MustRun("wait", id, "--exit")
	waitUntil(sandbox.T, "the daemon ends", func() bool { return !getSessionDir(sandbox, id).IsLive() })
}

// copyHome copies a home into the sandbox.
func copyHome(sandbox *testutil.Sandbox, from string) {
	requireNoError(sandbox.T, os.CopyFS(sandbox.Home, os.DirFS(from)))
}

// eventSummary holds the output and event types of an event stream.
type eventSummary struct {
	output []byte
	types  []record.Type
}

// parseEventStream requires complete events with consecutive seq from 0.
func parseEventStream(stream []byte) (s eventSummary, err error) {
	next := int64(0)
	var e record.Event
	for line := range bytes.Lines(stream) {
		if err := record.ParseLine(line, &e); err != nil {
			return s, fmt.Errorf("after seq %d: %w", next-1, err)
		} else if e.Seq != next && (e.Type != record.Gap || *e.LostFrom > next || e.Seq < next) {
			return s, fmt.Errorf("seq %d arrived, expected %d", e.Seq, next)
		}
		next, s.types = e.Seq+1, append(s.types, e.Type)
		if e.Type == record.Output {
			s.output = append(s.output, e.Data...)
		}
	}
	return s, nil
}

func (s eventSummary) endsInExit() bool {
	return len(s.types) > 0 && s.types[len(s.types)-1] == record.Exit
}

// readAllEvents subscribes to the session until it ends.
func readAllEvents(sandbox *testutil.Sandbox, id string) eventSummary {
	sandbox.T.Helper()
	stream, err := sandbox.NewCommand("subscribe", id).Output()
	requireNoError(sandbox.T, err)
	s, err := parseEventStream(stream)
	requireNoError(sandbox.T, err)
	return s
}

// buildSeqOutput returns what `seq n` prints on a terminal.
func buildSeqOutput(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, "%d\r\n", i+1)
	}
	return text
}
