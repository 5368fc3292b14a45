package mcp

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestTypeScriptClientCallsEveryTool(t *testing.T) {
	testutil.RequirePrograms(t, "node")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	dir, _ := filepath.Abs("../../../testdata/mcp")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.Skip("needs testdata/mcp/node_modules")
	}
	cmd := exec.CommandContext(t.Context(), "node", filepath.Join(dir, "client.js"), testutil.Binary)
	cmd.Dir, cmd.Env = sandbox.Dir, sandbox.Env
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != "called 14 tools\n" {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestToolListIsSmallAndNamesNoFlags(t *testing.T) {
	c := startClient(t)
	c.sendRequest("tools/list", "{}")
	response := c.receiveMessage()
	t.Log(len(response), "bytes")
	if flag := regexp.MustCompile(`--\w+`).Find(response); len(response) > 14_000 || flag != nil {
		t.Errorf("tools/list has %d bytes and the flag %q", len(response), flag)
	}
}

func TestErrorsHaveACodeAndAHintWithoutFlags(t *testing.T) {
	c := startClient(t)
	c.assertCall("pty_spawn", `{"command":"cat","title":"cat"}`, "running")
	for _, test := range []struct{ tool, arguments, expected string }{
		{"pty_run", `{"id":"dev","file":"-"}`, "standard input"},
		{"pty_batch", `{"id":"dev","steps":[{"type":{"file":"-"}}]}`, "standard input"},
		{"pty_batch", `{"id":"dev","steps":[{"run":"true"},{"wait":{"txet":"x"}}]}`, "step 1"},
		{"pty_read", `{"id":"absent"}`, "hint: pty_list"},
		{"pty_read", `{"id":"dev","pattern":"("}`, "INVALID_INPUT"},
		{"pty_read", `{"id":"dev","limit":-1}`, "limit must not be negative"},
		{"pty_wait", `null`, "id is missing"},
		{"pty_wait", `{"id":"dev","text":"a","text":"b"}`, "INVALID_INPUT"},
		{"pty_wait", `{"id":"dev","gone":true}`, "gone, count and scope require text"},
		{"pty_wait", `{"id":"dev","text":"never","timeout":20}`, `WAIT_TIMEOUT: timed out waiting for text "never"`},
		{"pty_spawn", `{"command":"ls -l"}`, "in args"},
		{"pty_run", `{"id":"cat","command":"ls"}`, "pty_ask"},
	} {
		text, isError := c.callTool(test.tool, test.arguments)
		isWellFormed := regexp.MustCompile(`^[A-Z_]+: .+\nhint: .+`).MatchString(text) && !strings.Contains(text, "--")
		if !isError || !isWellFormed || !strings.Contains(text, test.expected) {
			t.Errorf("%s %s returned (isError %v) %q, expected %q", test.tool, test.arguments, isError, text, test.expected)
		}
	}
}

func TestResultsAndErrorsFitClientLimits(t *testing.T) {
	c := startClient(t)
	snapshots := strings.Repeat(`{"snapshot":true},`, 200)
	const failingStep = `{"run":"echo $((6*7))nd; false","check":true}`
	for _, test := range []struct{ tool, arguments, expected string }{
		{"pty_run", `{"id":"dev","command":"seq -f %03000.0f 200"}`, "output truncated"},
		{"pty_read", `{"id":"dev","offset":1}`, "\n00018| " + strings.Repeat("0", 2000) + "...\n[17 of "},
		{"pty_read", `{"id":"dev","offset":1}`, "go on with offset 18;"},
		{"pty_run", `{"id":"dev","command":"seq 30000","maxOutput":0}`, "bytes omitted]"},
		{"pty_run", `{"id":"dev","command":"seq 30000; false","check":true}`, "\n30000\n[exitCode 1"},
		{"pty_snapshot", `{"id":"dev","includeScrollback":true,"includeCells":true}`, "bytes omitted]"},
		{"pty_batch", `{"id":"dev","steps":[` + snapshots + `{"run":"echo last"}]}`, "step 200 run\nlast\n"},
		{"pty_batch", `{"id":"dev","keepGoing":true,"steps":[` + snapshots + failingStep + "," + snapshots + `{"run":"true"}]}`,
			"42nd\n[exitCode 1]"},
	} {
		text, isError := c.callTool(test.tool, test.arguments)
		limit := 38_000
		if isError {
			limit = 10_000
		}
		if size := len(protocol.Marshal(text, "")); size > limit || !strings.Contains(text, test.expected) {
			t.Errorf("%s returned %d bytes, expected at most %d with %.80q:\n%.300s", test.tool, size, limit, test.expected, text)
		}
	}
}

func TestUnawaitedInputArrivesInRequestOrder(t *testing.T) {
	c := startClient(t)
	const writeCount = 30
	c.sendCall("pty_spawn", `{"command":"sh","args":["-c","cat >received"],"title":"cat"}`)
	c.sendCall("pty_unknown", `{}`)
	expected := ""
	for index := range writeCount {
		reference := []string{"cat", "last"}[index%2]
		c.sendCall("pty_write", fmt.Sprintf(`{"id":%q,"data":"%d,"}`, reference, index))
		expected += fmt.Sprint(index, ",")
	}
	c.sendCall("pty_keys", `{"id":"cat","keys":["Enter","Ctrl+D"]}`)
	for range writeCount + 3 {
		c.receiveMessage()
	}
	c.assertCall("pty_wait", `{"id":"cat","exit":true}`, "exitCode 0")
	if actual := c.ReadFile("received"); actual != expected+"\n" {
		t.Errorf("the program received %q, expected %q", actual, expected)
	}
}

func TestPendingRunSendsProgressAndCanBeInterrupted(t *testing.T) {
	c := startClient(t)
	c.assertCall("pty_run", `{"id":"dev","command":"true"}`, "exitCode 0")
	c.sendRequest("tools/call", `{"name":"pty_run","arguments":{"id":"dev","command":"sleep 600"},"_meta":{"progressToken":"p"}}`)
	if message := c.receiveMessage(); testutil.LookupField(message, "params.progressToken") != "p" {
		t.Fatalf("expected a progress notification, got %s", message)
	}
	c.sendCall("pty_write", `{"id":"dev","data":"\\x03"}`)
	if responses := string(c.receiveMessage()) + string(c.receiveMessage()); !strings.Contains(responses, "interrupted") {
		t.Errorf("the run was not interrupted: %s", responses)
	}
}

func TestCancellationAndDisconnectLeaveTheSessionRunning(t *testing.T) {
	c := startClient(t)
	c.sendCall("pty_wait", `{"id":"dev","text":"never","timeout":0}`)
	waitRequestID := c.lastRequestID
	c.assertCall("pty_run", `{"id":"dev","command":"echo concurrent"}`, "^concurrent\n")
	fmt.Fprintf(c.stdin, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", waitRequestID)
	if response := string(c.receiveMessage()); !strings.Contains(response, "CANCELLED") {
		t.Fatal(response)
	}

	c.sendCall("pty_wait", `{"id":"dev","text":"never","timeout":0}`)
	c.stdin.Close()
	if _, err := io.ReadAll(c.stdout); err != nil || c.server.Wait() != nil {
		t.Fatal(err, c.server.ProcessState)
	}
	c.MustRun("run", "dev", "echo still here").AssertFields(t, "output", "still here")
}
