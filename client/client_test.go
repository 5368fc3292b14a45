//go:build unix

package client_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agent-tty/client"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func startClient(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	sandbox := testutil.NewSandbox(t)
	options.Binary, options.Dir, options.Env = testutil.Binary, sandbox.Dir, sandbox.Env
	c, err := client.Start(options)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, c.Close()) })
	return c
}

func createSession(t *testing.T, c *client.Client, argv ...string) (sessionID string) {
	t.Helper()
	created, err := c.Create(t.Context(), client.CreateParams{Command: argv})
	requireNoError(t, err)
	return created.SessionID
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireErrorCode(t *testing.T, err error, expected protocol.ErrorCode) {
	t.Helper()
	if failure, isFailure := errors.AsType[*protocol.Error](err); !isFailure || failure.Code != expected {
		t.Fatalf("error is %#v, expected code %s", err, expected)
	}
}

func TestZeroParamsSelectDefaults(t *testing.T) {
	t.Parallel()
	c := startClient(t, client.Options{})
	// run refuses a timeout of 0, so it succeeds only if the default applies.
	result, err := c.Run(t.Context(), createSession(t, c, "bash"), client.RunParams{Command: "echo $((6*7)); (exit 3)"})
	requireNoError(t, err)
	if result.Output != "42" || *result.ExitCode != 3 {
		t.Errorf("output is %q with status %d, expected 42 and 3", result.Output, *result.ExitCode)
	}
}

func TestFailureIsReturnedWithItsResult(t *testing.T) {
	t.Parallel()
	c := startClient(t, client.Options{})
	sessionID := createSession(t, c, "cat")
	result, err := c.Wait(t.Context(), sessionID, client.WaitParams{Exit: true, Timeout: new(1)})
	requireErrorCode(t, err, protocol.CodeWaitTimeout)
	if !result.TimedOut {
		t.Errorf("result is %+v, expected timedOut", result)
	}
	_, err = c.Inspect(t.Context(), "missing")
	requireErrorCode(t, err, protocol.CodeSessionNotFound)
}

func TestPendingCallBlocksNoOtherAndIsCancellable(t *testing.T) {
	t.Parallel()
	c := startClient(t, client.Options{})
	sessionID := createSession(t, c, "cat")
	ctx, cancel := context.WithCancel(t.Context())
	waitErr := make(chan error)
	go func() {
		_, err := c.Wait(ctx, sessionID, client.WaitParams{Exit: true})
		waitErr <- err
	}()
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			keys := []string{fmt.Sprint("F", i%12+1)}
			result, err := c.SendKeys(t.Context(), sessionID, client.SendKeysParams{Keys: keys})
			if err != nil || result.Accepted[0] != keys[0] {
				t.Errorf("send-keys %v returned %+v, %v", keys, result, err)
			}
		})
	}
	calls.Wait()
	cancel()
	if err := <-waitErr; !errors.Is(err, context.Canceled) {
		t.Errorf("wait returned %v, expected context.Canceled", err)
	}
}

func TestSubscribeHandlerMayCallTheClient(t *testing.T) {
	t.Parallel()
	c := startClient(t, client.Options{Temporary: true})
	sessionID := createSession(t, c, "sh", "-c", "echo ready; read line")
	var events []client.Event
	result, err := c.Subscribe(t.Context(), sessionID, client.SubscribeParams{}, func(event client.Event) (err error) {
		if events = append(events, event); strings.Contains(string(event.Payload), "ready") {
			_, err = c.SendKeys(t.Context(), sessionID, client.SendKeysParams{Keys: []string{"Enter"}})
		}
		return err
	})
	requireNoError(t, err)
	if last := events[len(events)-1]; last.Seq != result.LastSeq || len(events) != int(last.Seq)+1 {
		t.Errorf("received %d events ending with %+v, expected every seq up to %d", len(events), last, result.LastSeq)
	}
	errStop := errors.New("stop")
	_, err = c.Subscribe(t.Context(), sessionID, client.SubscribeParams{}, func(client.Event) error { return errStop })
	if !errors.Is(err, errStop) {
		t.Errorf("Subscribe returned %v, expected the handler's error", err)
	}
}

func TestDialSelectsTheSocketsSession(t *testing.T) {
	t.Parallel()
	c := startClient(t, client.Options{})
	sessionID := createSession(t, c, "cat")
	inspected, err := c.Inspect(t.Context(), sessionID)
	requireNoError(t, err)
	direct, err := client.Dial(inspected.Host.RPCSocketPath)
	requireNoError(t, err)
	snapshot, err := direct.Snapshot(t.Context(), "", client.SnapshotParams{})
	requireNoError(t, errors.Join(err, direct.Close()))
	if snapshot.SessionID != sessionID {
		t.Errorf("snapshot is of session %s, expected %s", snapshot.SessionID, sessionID)
	}
	if _, err := direct.Hello(t.Context()); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a call after Close returned %v, expected net.ErrClosed", err)
	}
}

func TestCloseRemovesATemporaryHomeAndItsPrograms(t *testing.T) {
	t.Parallel()
	c := startClient(t, client.Options{Temporary: true})
	inspected, err := c.Inspect(t.Context(), createSession(t, c, "sleep", "1000"))
	requireNoError(t, err)
	greeting, err := c.Hello(t.Context())
	requireNoError(t, errors.Join(err, c.Close()))
	if _, err := os.Stat(filepath.Dir(greeting.Home)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("stat of the temporary directory returned %v, expected os.ErrNotExist", err)
	}
	if _, err := client.Dial(inspected.Host.RPCSocketPath); err == nil {
		t.Error("the session's daemon still listens")
	}
}

func TestServerFailureNamesItsCause(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	c, err := client.Start(client.Options{Binary: testutil.Binary, Env: append(sandbox.Env, "AGENT_TTY_LOG_LEVEL=loud")})
	requireNoError(t, err)
	_, err = c.Hello(t.Context())
	requireErrorCode(t, err, protocol.CodeHostUnreachable)
	if !strings.Contains(err.Error(), `"loud"`) || c.Close() == nil {
		t.Errorf("error is %q, expected the server's message, and an error from Close", err)
	}
}

func TestClientLinksNoEmulatorFontsOrEncoders(t *testing.T) {
	t.Parallel()
	dependencies, err := exec.Command("go", "list", "-deps", ".").Output()
	requireNoError(t, err)
	for _, name := range []string{"screen", "fonts", "render", "export", "record", "session"} {
		if strings.Contains(string(dependencies), "agent-tty/"+name) {
			t.Errorf("client depends on agent-tty/%s", name)
		}
	}
}
