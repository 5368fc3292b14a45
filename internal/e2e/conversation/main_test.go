// Package conversation tests the verbs that converse with programs, and the MCP server.
package conversation

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for programs, so more can run at once than there are CPUs.
	_ = flag.Set("test.parallel", "8")
	testutil.RunTests(m)
}

// newSandbox returns a sandbox that looks as if inside an agent CLI, and whose transcripts are in the test's own directory.
func newSandbox(t *testing.T, programs ...string) *testutil.Sandbox {
	t.Parallel()
	testutil.RequirePrograms(t, append(programs, "bash")...)
	sandbox := testutil.NewSandbox(t)
	sandbox.Env = append(sandbox.Env, "CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1",
		"CLAUDE_CONFIG_DIR="+filepath.Join(sandbox.Dir, "claude-config"), "CODEX_HOME="+filepath.Join(sandbox.Dir, "codex-home"))
	return sandbox
}

// writeStandIn returns the command line of an agent CLI that is not a real one.
func writeStandIn(sandbox *testutil.Sandbox, options string) string {
	script, err := os.ReadFile("testdata/composer.py")
	if err != nil {
		sandbox.T.Fatal(err)
	}
	sandbox.WriteFile("composer.py", string(script))
	return "python3 composer.py " + options
}

func startAgent(sandbox *testutil.Sandbox, options string, flags ...string) string {
	sandbox.T.Helper()
	r := sandbox.MustRun(append([]string{"claude", "start", "--command", writeStandIn(sandbox, options)}, flags...)...)
	r.AssertFields(sandbox.T, "ready", "true")
	return r.GetField("sessionId")
}

// assertSubmitted checks every prompt that the stand-in has received.
func assertSubmitted(sandbox *testutil.Sandbox, expected ...string) {
	sandbox.T.Helper()
	log, _ := os.ReadFile(filepath.Join(sandbox.Dir, "agent.log"))
	var actual []string
	for line := range strings.Lines(string(log)) {
		var prompt string
		if err := json.Unmarshal([]byte(line), &prompt); err != nil {
			sandbox.T.Fatal(err)
		}
		actual = append(actual, prompt)
	}
	if !slices.Equal(actual, expected) {
		sandbox.T.Fatalf("the program was given %q, expected %q", actual, expected)
	}
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.3000s", part, text)
		}
	}
}

// assertLineIsNotRead requires the call to fail before it types its line, or to withdraw it.
// Which of the two happens depends on whether the wait for a reader outlasts --max-wait.
func assertLineIsNotRead(sandbox *testutil.Sandbox, args ...string) {
	sandbox.T.Helper()
	result := sandbox.Run(args...)
	isWithdrawn := result.Error.Code == protocol.CodeWaitTimeout && strings.Contains(result.Error.Message, "discarded")
	if result.Error.Code != protocol.CodeSessionBusy && !isWithdrawn {
		sandbox.T.Fatalf("%q: expected the line to be refused or withdrawn, got %s", args, result.Raw)
	}
}
