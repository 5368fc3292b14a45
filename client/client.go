// Package client drives terminal programs from Go. It has one typed method for each operation,
// and sends the calls to the agent-tty binary, which does all the work.
//
//	c, err := client.Start(client.Options{})
//	defer c.Close()
//	created, err := c.Create(ctx, client.CreateParams{Command: []string{"bash"}})
//	result, err := c.Run(ctx, created.SessionID, client.RunParams{Command: "make test"})
//
// A parameter that is left at its zero value has its default. A call fails with a [*protocol.Error]
// exactly when the command line would exit with a non-zero status. A call that fails with a
// result, such as a wait that times out, returns both.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"agent-tty/protocol"
)

// BinaryVariable names the environment variable that holds the path of the agent-tty binary.
const BinaryVariable = "AGENT_TTY_BINARY"

// Options configures [Start].
type Options struct {
	// Binary is the path of agent-tty. The default is the result of [FindBinary].
	Binary string
	// Home is the directory of the sessions. The default is $AGENT_TTY_HOME, else ~/.agent-tty.
	Home string
	// Temporary gives the sessions a temporary home and the isolated environment of a test. They are
	// destroyed when the client is closed or this process ends. Without it, sessions outlive the client.
	Temporary bool
	// Dir is the directory from which relative paths start. The default is the working directory.
	Dir string
	// Env is the environment that sessions inherit. The default is that of this process.
	Env []string
}

// Client is a connection to agent-tty. It is safe for concurrent use, and calls do not wait for each other.
type Client struct {
	connection *connection
	// openStreamConnection returns a further connection to the same home.
	openStreamConnection func(context.Context) (*connection, error)
}

// FindBinary returns the path in $AGENT_TTY_BINARY, or else that of agent-tty on PATH.
func FindBinary() (string, error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv(BinaryVariable), "agent-tty"))
	if err != nil {
		return "", fmt.Errorf("find agent-tty: %w; install it on PATH, or set %s to its path", err, BinaryVariable)
	}
	return path, nil
}

// Start runs `agent-tty serve --stdio` as a child process, and returns a client of it.
func Start(options Options) (*Client, error) {
	server, err := startServer(options)
	if err != nil {
		return nil, err
	}
	c := &Client{connection: server}
	c.openStreamConnection = func(ctx context.Context) (*connection, error) {
		greeting, err := c.Hello(ctx)
		if err != nil {
			return nil, err
		}
		streamOptions := options
		streamOptions.Home, streamOptions.Temporary = greeting.Home, false
		return startServer(streamOptions)
	}
	return c, nil
}

// Dial connects to `agent-tty serve --socket`, or to a session's own socket. On the latter, an empty
// sessionID selects that session.
func Dial(socketPath string) (*Client, error) {
	dial := func(context.Context) (*connection, error) { return dialSocket(socketPath) }
	socket, err := dialSocket(socketPath)
	if err != nil {
		return nil, err
	}
	return &Client{connection: socket, openStreamConnection: dial}, nil
}

// Close cancels pending calls, and waits for a server that [Start] started to exit.
func (c *Client) Close() error { return c.connection.close() }

// Event is one entry of a session's log. docs/reliability.md lists the types and their payloads.
type Event struct {
	Seq     int64           `json:"seq"`
	Time    time.Time       `json:"ts"`
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
}

// Subscribe calls handleEvent for each of the session's events, in order, until the session ends,
// ctx is cancelled or handleEvent returns an error. A slow handler delays no other call.
func (c *Client) Subscribe(
	ctx context.Context, sessionID string, params SubscribeParams, handleEvent func(Event) error,
) (*protocol.SubscribeResult, error) {
	stream, err := c.openStreamConnection(ctx)
	if err != nil {
		return nil, err
	}
	subscription := request{op: "subscribe", sessionID: sessionID, params: params, handleEvent: handleEvent}
	result, err := callOperation[protocol.SubscribeResult](ctx, stream, subscription)
	if closeErr := stream.close(); closeErr != nil {
		err = errors.Join(err, closeErr)
	}
	return result, err
}
