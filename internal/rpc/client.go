package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"time"

	"agent-tty/internal/peer"
	"agent-tty/protocol"
)

// ErrConnectionLost wraps every failure to connect, write or read.
var ErrConnectionLost = errors.New("the connection was lost")

const helloOperation = "hello"

// Client is a connection to a daemon or a server. It carries one call at a time.
type Client struct {
	conn       net.Conn
	reader     *bufio.Reader
	socketPath string
}

// Call is one request and the destination of its result.
type Call struct {
	Op             string
	Params, Result any
	// Timeout is how long the server may be silent before a second connection checks that it still responds.
	Timeout time.Duration
	// OwnerPID, if set, is the only process that may act on the request.
	OwnerPID int
	// Relayed keeps the call out of the server's ledger.
	Relayed bool
	// Step, if set, is the origin with which the daemon records the call as a step.
	Step json.RawMessage
}

// EventReceiver is implemented by parameters that take the events that precede the result.
type EventReceiver interface{ ReceiveEvent(line []byte) error }

// Dial connects to a socket of the current user.
func Dial(socketPath string, bufferSize int) (*Client, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath, Net: "unix"})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConnectionLost, err)
	}
	if !peer.IsSameUser(conn) {
		conn.Close()
		return nil, fmt.Errorf("%w: another user listens at %s", ErrConnectionLost, socketPath)
	}
	return &Client{conn: conn, reader: bufio.NewReaderSize(conn, bufferSize), socketPath: socketPath}, nil
}

// Close closes the connection, which cancels a pending call.
func (c *Client) Close() { c.conn.Close() }

// Call sends the request and waits for its response.
func (c *Client) Call(ctx context.Context, call Call) error {
	defer context.AfterFunc(ctx, c.Close)()
	_ = c.conn.SetWriteDeadline(time.Now().Add(10 * call.Timeout))
	message := request[any]{
		Op: call.Op, Params: call.Params, Version: []byte(`"` + protocol.Version + `"`),
		Relayed: call.Relayed, Owner: call.OwnerPID, Step: call.Step,
	}
	_, err := c.conn.Write(protocol.Marshal(message, ""))
	receiver, isStream := call.Params.(EventReceiver)
	for hasEvents := false; err == nil; hasEvents = true {
		var line []byte
		if line, err = c.readResponseLine(ctx, call, isStream, hasEvents); err != nil {
			break
		}
		event, isEvent := bytes.CutPrefix(line, []byte(`{"id":null,"event":`))
		if !isEvent || !isStream {
			return decodeResponse(line, call.Result)
		}
		if err := receiver.ReceiveEvent(append(bytes.TrimSuffix(event, []byte("}\n")), '\n')); err != nil {
			c.Close()
			return err
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded) || protocol.HasCode(err, protocol.CodeHostTimeout):
		return protocol.NewError(protocol.CodeHostTimeout, "the daemon at %s has not responded for %v", c.socketPath, call.Timeout)
	}
	return fmt.Errorf("%w: %w", ErrConnectionLost, err)
}

// readResponseLine waits for as long as the server responds to hello on a second connection.
// A stream has no deadline once the server has responded: an idle stream must cost nothing, and a daemon that dies closes it.
func (c *Client) readResponseLine(ctx context.Context, call Call, isStream, hasResponded bool) ([]byte, error) {
	readTimeout := call.Timeout
	if call.OwnerPID != 0 {
		readTimeout /= 10 // input is normally acknowledged at once
	}
	var partial []byte
	for ; ; readTimeout = call.Timeout {
		deadline := time.Now().Add(readTimeout)
		if isStream && hasResponded {
			deadline = time.Time{}
		}
		_ = c.conn.SetReadDeadline(deadline)
		line, err := readLine(c.reader, math.MaxInt)
		if !errors.Is(err, os.ErrDeadlineExceeded) || call.Op == helloOperation {
			if partial != nil {
				line = append(partial, line...)
			}
			return line, err
		}
		partial = append(partial, line...)
		// A server that refuses connections is shutting down, and still answers the requests that it has read.
		_, err = SendHello(ctx, c.socketPath, call.Timeout, protocol.HelloParams{})
		if err != nil && !errors.Is(err, ErrConnectionLost) {
			return nil, err
		}
		hasResponded = true
	}
}

func decodeResponse(line []byte, result any) error {
	message := response{Result: result}
	switch err := json.Unmarshal(line, &message); {
	case err != nil:
		return protocol.NewError(protocol.CodeProtocol, "cannot decode the response: %v", err)
	case message.Error != nil:
		return message.Error
	case !message.OK:
		return protocol.NewError(protocol.CodeProtocol, "the response has neither a result nor an error")
	}
	return nil
}

// SendHello identifies the server at the socket, over a connection of its own.
func SendHello(
	ctx context.Context, socketPath string, timeout time.Duration, params protocol.HelloParams,
) (*protocol.HelloResult, error) {
	client, err := Dial(socketPath, 1<<10) // health opens hundreds at once
	if err != nil {
		return nil, err
	}
	defer client.Close()
	result := new(protocol.HelloResult)
	return result, client.Call(ctx, Call{Op: helloOperation, Params: params, Result: result, Timeout: timeout, Relayed: true})
}
