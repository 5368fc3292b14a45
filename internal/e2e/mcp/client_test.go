// Package mcp tests the MCP server through the real binary.
package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"testing"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

// client writes the protocol's lines itself, so that a test controls their order.
type client struct {
	*testutil.Sandbox
	server        *exec.Cmd
	stdin         io.WriteCloser
	stdout        *bufio.Reader
	lastRequestID int
}

// startClient connects to a new server that has a bash session with the title dev.
func startClient(t *testing.T, requiredPrograms ...string) *client {
	testutil.RequirePrograms(t, requiredPrograms...)
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	c := &client{Sandbox: sandbox, server: sandbox.NewCommand("mcp")}
	c.stdin, _ = c.server.StdinPipe()
	stdout, _ := c.server.StdoutPipe()
	c.stdout = bufio.NewReader(stdout)
	if err := c.server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.stdin.Close()
		_ = c.server.Wait()
	})
	c.sendRequest("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	c.receiveMessage()
	fmt.Fprintln(c.stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	c.assertCall("pty_spawn", `{"command":"bash","title":"dev"}`, `^id \w{26}; title "dev"; running; pid \d+$`)
	return c
}

func (c *client) sendRequest(method, params string) {
	c.lastRequestID++
	fmt.Fprintf(c.stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastRequestID, method, params)
}

func (c *client) sendCall(tool, arguments string) {
	c.sendRequest("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *client) receiveMessage() json.RawMessage {
	line, err := c.stdout.ReadBytes('\n')
	if err != nil {
		c.T.Fatal(err)
	}
	return line
}

func (c *client) callTool(tool, arguments string) (text string, isError bool) {
	c.sendCall(tool, arguments)
	response := c.receiveMessage()
	return testutil.LookupField(response, "result.content.0.text"), testutil.LookupField(response, "result.isError") == "true"
}

// assertCall requires a successful call whose text matches the pattern.
func (c *client) assertCall(tool, arguments, pattern string) {
	c.T.Helper()
	text, isError := c.callTool(tool, arguments)
	if isError || !regexp.MustCompile(pattern).MatchString(text) {
		c.T.Fatalf("%s %s returned (isError %v):\n%s\nexpected a match of %s", tool, arguments, isError, text, pattern)
	}
}
