//go:build unix

package reliability

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent-tty/internal/testutil"
)

// rawClient is a raw NDJSON client.
type rawClient struct {
	t     testing.TB
	in    io.WriteCloser
	out   io.Closer
	lines *bufio.Reader
	cmd   *exec.Cmd
}

func serveStdio(sandbox *testutil.Sandbox) *rawClient {
	cmd := sandbox.NewCommand("serve", "--stdio")
	in, err := cmd.StdinPipe()
	requireNoError(sandbox.T, err)
	out, err := cmd.StdoutPipe()
	requireNoError(sandbox.T, err)
	cmd.Stderr = os.Stderr
	requireNoError(sandbox.T, cmd.Start())
	sandbox.T.Cleanup(func() { in.Close(); out.Close(); _ = cmd.Wait() })
	return &rawClient{sandbox.T, in, out, bufio.NewReader(out), cmd}
}

// serveSocket returns once the server listens.
func serveSocket(sandbox *testutil.Sandbox, path string) *exec.Cmd {
	cmd := sandbox.NewCommand("serve", "--socket", path)
	cmd.Stderr = os.Stderr
	requireNoError(sandbox.T, cmd.Start())
	sandbox.T.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	waitUntil(sandbox.T, "the server listens", func() bool { return sandbox.Run("--socket", path, "list").OK })
	return cmd
}

// newSocketPath returns a path short enough for a socket, which t.TempDir is not.
func newSocketPath(t testing.TB) string {
	dir, err := os.MkdirTemp("/tmp", "serve")
	requireNoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "socket")
}

func dialSocket(t testing.TB, socket string) *rawClient {
	conn, err := net.Dial("unix", socket)
	requireNoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return &rawClient{t: t, in: conn, out: conn, lines: bufio.NewReader(conn)}
}

func dialSession(sandbox *testutil.Sandbox, id string) *rawClient {
	owner, _ := getSessionDir(sandbox, id).ReadOwner()
	return dialSocket(sandbox.T, owner.Socket)
}

func (p *rawClient) send(format string, args ...any) {
	p.t.Helper()
	_, err := fmt.Fprintf(p.in, format+"\n", args...)
	requireNoError(p.t, err)
}

func (p *rawClient) closeSending() {
	if conn, ok := p.in.(*net.UnixConn); ok {
		requireNoError(p.t, conn.CloseWrite())
	} else {
		requireNoError(p.t, p.in.Close())
	}
}

type response struct {
	t    testing.TB
	line []byte
}

func (p *rawClient) readResponse() response {
	p.t.Helper()
	line, err := p.lines.ReadBytes('\n')
	requireNoError(p.t, err)
	return response{p.t, line}
}

func (p *rawClient) call(format string, args ...any) response {
	p.t.Helper()
	p.send(format, args...)
	return p.readResponse()
}

func (a response) getField(path string) string { return testutil.LookupField(a.line, path) }

func (a response) assertFields(pairs ...string) {
	a.t.Helper()
	testutil.Envelope{Result: a.line, Raw: string(a.line)}.AssertFields(a.t, pairs...)
}

// runOverEachTransport runs the test over each transport, with a shell session named app.
func runOverEachTransport(t *testing.T, test func(t *testing.T, sandbox *testutil.Sandbox, p *rawClient)) {
	t.Parallel()
	for name, connect := range map[string]func(sandbox *testutil.Sandbox, id string) *rawClient{
		"stdio":   func(sandbox *testutil.Sandbox, _ string) *rawClient { return serveStdio(sandbox) },
		"session": dialSession,
		"server": func(sandbox *testutil.Sandbox, _ string) *rawClient {
			path := newSocketPath(sandbox.T)
			serveSocket(sandbox, path)
			return dialSocket(sandbox.T, path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			test(t, sandbox, connect(sandbox, sandbox.MustRun("create", "--name", "app").GetField("sessionId")))
		})
	}
}

func TestRequestsAreAnsweredInOrder(t *testing.T) {
	runOverEachTransport(t, func(t *testing.T, sandbox *testutil.Sandbox, p *rawClient) {
		p.call("\ufeff"+`{"id":"hi","op":"hello","version":"0.1.0"}`+"\r\n").
			assertFields("id", "hi", "result.protocolVersion", "0.1.0", "result.home", sandbox.Home)
		for i := range 100 {
			p.send(`{"id":%d,"op":"run","params":{"id":"app","command":"echo $((n++))"}}`, i)
		}
		p.send(`{"id":"slow","op":"wait","params":{"id":"app","text":"never","timeout":300}}`)
		p.closeSending()
		for i := range 100 {
			p.readResponse().assertFields("id", fmt.Sprint(i), "ok", "true", "result.output", fmt.Sprint(i))
		}
		p.readResponse().assertFields("id", "slow", "ok", "true", "result.timedOut", "true")
		if rest, err := io.ReadAll(p.lines); err != nil || len(rest) > 0 {
			t.Errorf("unexpected trailing data %q, %v", rest, err)
		}
	})
}

func TestAsyncAndCancel(t *testing.T) {
	runOverEachTransport(t, func(t *testing.T, _ *testutil.Sandbox, p *rawClient) {
		readTwoResponses := func() map[string]response {
			a, b := p.readResponse(), p.readResponse()
			return map[string]response{a.getField("id"): a, b.getField("id"): b}
		}
		p.send(`{"id":"wait","op":"wait","async":true,"params":{"id":"app","text":"42"}}`)
		p.send(`{"id":"run","op":"run","params":{"id":"app","command":"echo $((6*7))"}}`)
		readTwoResponses()["wait"].assertFields("result.matched", "true")

		p.send(`{"id":"wait","op":"wait","params":{"id":"app","text":"never"}}`)
		p.send(`{"id":"stop","op":"cancel","params":{"id":"wait"}}`)
		responses := readTwoResponses()
		responses["wait"].assertFields("error.code", "CANCELLED")
		responses["stop"].assertFields("result.cancelled", "true")
		p.call(`{"op":"cancel","params":{"id":"wait"}}`).assertFields("result.cancelled", "false")
		p.call(`{"op":"run","params":{"id":"app","command":"echo on"}}`).assertFields("result.output", "on")
	})
}

func TestInvalidRequestsKeepConnectionUsable(t *testing.T) {
	runOverEachTransport(t, func(t *testing.T, _ *testutil.Sandbox, p *rawClient) {
		for request, code := range map[string]string{
			"hello": "PROTOCOL_ERROR", "\x00\xff": "PROTOCOL_ERROR", "[]": "PROTOCOL_ERROR", "null": "PROTOCOL_ERROR",
			`{"op":"list"`:     "PROTOCOL_ERROR",
			`{"op":"list"} {}`: "PROTOCOL_ERROR", `{"op":7}`: "PROTOCOL_ERROR", `{"method":"list"}`: "PROTOCOL_ERROR",
			strings.Repeat("[", 100_000): "PROTOCOL_ERROR",
			`{"op":"nope"}`:              "INVALID_INPUT", `{"op":"list","params":[]}`: "INVALID_INPUT",
			`{"op":"list","params":{"al":true}}`:                           "INVALID_INPUT",
			`{"op":"type","params":{"id":"app","file":"-"}}`:               "INVALID_INPUT",
			`{"op":"ledger","params":{"tail":-1}}`:                         "INVALID_INPUT",
			`{"op":"resize","params":{"id":"app","cols":70000,"rows":24}}`: "INVALID_DIMENSIONS",
		} {
			p.call("%s", request).assertFields("ok", "false", "error.code", code)
		}
		rejection := p.call(`{"id":2,"op":"type","version":"2.0.0","novel":1,"params":{"id":"app","text":"x"}}`)
		rejection.assertFields("id", "2", "error.code", "PROTOCOL_ERROR")
		assertContains(t, rejection.getField("error.message"), `"2.0.0", and the server 0.1.0`)

		_, err := p.in.Write(bytes.Repeat([]byte("x"), 97<<20))
		requireNoError(t, err)
		// The refusal does not wait for the line to end.
		assertContains(t, p.readResponse().getField("error.message"), "96 MiB")
		p.call("x\n"+`{"op":"run","params":{"id":"app","command":"stty size"}}`).assertFields("result.output", "24 80")
	})
}

func TestSubscriptionAcrossTheEnd(t *testing.T) {
	runOverEachTransport(t, func(t *testing.T, sandbox *testutil.Sandbox, p *rawClient) {
		after := sandbox.MustRun("mark", "app", "here").GetInt("seq")
		p.call(`{"id":"s","op":"subscribe","params":{"id":"app","afterSeq":%d}}`, after-1).
			assertFields("id", "s", "event.payload.label", "here")
		sandbox.MustRun("run", "app", "seq 300; exit 3")
		last := p.readResponse()
		for a := last; a.getField("event") != testutil.Absent; a = p.readResponse() {
			after++
			a.assertFields("event.seq", fmt.Sprint(after))
			last = a
			if a.getField("event.type") == "exit" {
				p.readResponse().assertFields("id", "s", "ok", "true", "result.lastSeq", fmt.Sprint(after))
				break
			}
		}
		last.assertFields("event.payload.exitCode", "3")
	})
}

func TestSlowSubscriberGetsAllEventsWithoutBlockingOutput(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.MustRun("create", "--max-log-bytes", "4000000", "--scrollback", "100", "--", "sh", "-c",
		"echo 1; read go; seq 2 500000").GetField("sessionId")
	sandbox.MustRun("wait", id, "--text", "1")
	cmd := sandbox.NewCommand("subscribe", id)
	out, err := cmd.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, cmd.Start())
	stream := bufio.NewReader(out)
	_, err = stream.Peek(1)
	requireNoError(t, err)
	sandbox.MustRun("send-keys", id, "Ctrl+D")
	// Nothing more is read until the daemon has gone.
	waitForDaemonExit(sandbox, id)
	all, err := io.ReadAll(stream)
	requireNoError(t, err)
	requireNoError(t, cmd.Wait())
	if s, err := parseEventStream(all); err != nil || !bytes.Equal(s.output, buildSeqOutput(500000)) || !s.endsInExit() {
		t.Errorf("got %d bytes: %v", len(s.output), err)
	}
	if rest, err := sandbox.NewCommand("subscribe", id, "--after-seq", "9223372036854775807").Output(); err != nil || len(rest) > 0 {
		t.Errorf("events past the last seq: %.200s, %v", rest, err)
	}
}

func TestServerSocket(t *testing.T) {
	sandbox, otherSandbox, path := newParallelSandbox(t), testutil.NewSandbox(t), newSocketPath(t)
	dead := serveSocket(sandbox, path)
	assertErrorCode(sandbox, "STORAGE_WRITE_ERROR", "in use", "serve", "--socket", path)
	requireNoError(t, dead.Process.Kill())
	_ = dead.Wait()

	server := serveSocket(sandbox, path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
	id := otherSandbox.MustRun("--socket", path, "create", "--", "bash").GetField("sessionId")
	otherSandbox.MustRun("--socket", path, "run", id, "echo served").AssertFields(t, "output", "served")
	requireNoError(t, server.Process.Signal(syscall.SIGTERM))
	requireNoError(t, server.Wait())
	if pathExists(path) {
		t.Error("the socket is left")
	}
	assertContains(t, otherSandbox.MustRun("--socket", sandbox.MustRun("sockets").GetField("sockets.0.path"), "snapshot").Raw, "served")

	sandbox.WriteFile("regular-file", "text")
	assertErrorCode(sandbox, "STORAGE_WRITE_ERROR", "in use", "serve", "--socket", "regular-file")
	assertContains(t, sandbox.ReadFile("regular-file"), "text")
}

func TestFileParameterCannotReadRequestStream(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("cat")
	server := serveStdio(sandbox)
	for _, name := range []string{"-", "/dev/stdin"} {
		assertContains(t, server.call(`{"op":"type","params":{"id":%q,"file":%q}}`, id, name).getField("error.message"),
			"standard input")
	}
}
