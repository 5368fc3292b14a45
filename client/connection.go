package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"agent-tty/protocol"
)

// maxParamsBytes keeps a request below the server's limit, past which its response would have no ID.
const maxParamsBytes = 95 << 20

// request is one call of an operation.
type request struct {
	op          string
	sessionID   string
	params      any
	handleEvent func(Event) error
}

type requestMessage struct {
	ID      int             `json:"id"`
	Op      string          `json:"op"`
	Params  json.RawMessage `json:"params"`
	Async   bool            `json:"async"`
	Version string          `json:"version"`
}

type responseMessage struct {
	ID      *int            `json:"id"`
	Event   *Event          `json:"event"`
	Result  json.RawMessage `json:"result"`
	Error   *protocol.Error `json:"error"`
	Failure *protocol.Error `json:"failure"`
}

// pendingCall receives the messages that have one request's ID.
type pendingCall struct {
	messages  chan responseMessage
	abandoned chan struct{}
}

// transport is a byte stream to a server.
type transport interface {
	io.ReadWriter
	// CloseWrite tells the server that no request follows.
	CloseWrite() error
	// Close releases the stream once reading has ended, and returns why the server failed, if it did.
	Close() error
}

// connection multiplexes calls over one NDJSON stream.
type connection struct {
	transport    transport
	pendingCalls sync.Map // pendingCall by request ID

	writeMutex    sync.Mutex
	lastRequestID int
	isClosed      bool

	// done is closed when reading has ended, after the two errors are set.
	done               chan struct{}
	readErr, serverErr error
}

func newConnection(stream transport) *connection {
	c := &connection{transport: stream, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.readErr = c.dispatchResponses()
		c.serverErr = stream.Close()
	}()
	return c
}

func (c *connection) dispatchResponses() error {
	reader := bufio.NewReaderSize(c.transport, 64<<10)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return err
		}
		var message responseMessage
		if err := json.Unmarshal(line, &message); err != nil {
			return fmt.Errorf("decode response %.200q: %w", line, err)
		}
		if message.ID == nil { // the server could not read a request, and it is unknown which
			return fmt.Errorf("response without an id: %.500s", line)
		}
		if value, isPending := c.pendingCalls.Load(*message.ID); isPending {
			call := value.(pendingCall)
			select {
			case call.messages <- message:
			case <-call.abandoned:
			}
		}
	}
}

// encodeParams adds the session ID to the JSON object of params.
func (r request) encodeParams() (json.RawMessage, error) {
	object := []byte("{}")
	if r.params != nil {
		var err error
		if object, err = json.Marshal(r.params); err != nil {
			return nil, protocol.WrapError(protocol.CodeInvalidInput, err)
		}
	}
	if len(object) > maxParamsBytes {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "the parameters of %s take %d bytes, and the limit is %d",
			r.op, len(object), maxParamsBytes).WithHint("Send the input in parts.")
	}
	if r.sessionID == "" {
		return object, nil
	}
	sessionID, _ := json.Marshal(r.sessionID) // a string always encodes
	if len(object) == len("{}") {
		return fmt.Appendf(nil, `{"id":%s}`, sessionID), nil
	}
	return fmt.Appendf(nil, `{"id":%s,%s`, sessionID, object[1:]), nil
}

// writeRequest requires writeMutex. It ignores a write error: the server is then gone, and the reader reports why.
func (c *connection) writeRequest(requestID int, op string, params json.RawMessage) {
	message := requestMessage{ID: requestID, Op: op, Params: params, Async: true, Version: protocol.Version}
	_, _ = c.transport.Write(protocol.Marshal(message, ""))
}

// writeCancel requires writeMutex. It uses ID 0, which no call has, so its response is discarded.
func (c *connection) writeCancel(requestID int) {
	c.writeRequest(0, "cancel", fmt.Appendf(nil, `{"id":%d}`, requestID))
}

// startCall registers and writes under writeMutex, so that close cannot cancel a request before it is sent.
func (c *connection) startCall(op string, params json.RawMessage, call pendingCall) (requestID int, err error) {
	c.writeMutex.Lock()
	defer c.writeMutex.Unlock()
	if c.isClosed {
		return 0, fmt.Errorf("%s: the client is closed: %w", op, net.ErrClosed)
	}
	c.lastRequestID++
	c.pendingCalls.Store(c.lastRequestID, call)
	c.writeRequest(c.lastRequestID, op, params)
	return c.lastRequestID, nil
}

func (c *connection) call(ctx context.Context, r request) (response responseMessage, err error) {
	params, err := r.encodeParams()
	if err != nil {
		return response, err
	} else if ctx.Err() != nil {
		return response, ctx.Err()
	}
	call := pendingCall{messages: make(chan responseMessage), abandoned: make(chan struct{})}
	requestID, err := c.startCall(r.op, params, call)
	if err != nil {
		return response, err
	}
	defer func() {
		close(call.abandoned)
		if err != nil {
			c.writeMutex.Lock()
			defer c.writeMutex.Unlock()
			c.writeCancel(requestID)
		}
		c.pendingCalls.Delete(requestID)
	}()
	for {
		select {
		case response = <-call.messages:
		case <-ctx.Done():
			return response, ctx.Err()
		case <-c.done:
			return response, c.newConnectionError()
		}
		if response.Event == nil || r.handleEvent == nil {
			return response, nil
		} else if err := r.handleEvent(*response.Event); err != nil {
			return response, err
		}
	}
}

func (c *connection) newConnectionError() error {
	cause := c.readErr
	if c.serverErr != nil && errors.Is(cause, io.EOF) {
		cause = c.serverErr
	}
	return protocol.NewError(protocol.CodeHostUnreachable, "the connection to agent-tty ended: %v", cause).
		WithHint("Check that the binary is the same release as this library, then start a new client.")
}

func (c *connection) close() error {
	c.writeMutex.Lock()
	c.isClosed = true
	for requestID := range c.pendingCalls.Range {
		c.writeCancel(requestID.(int))
	}
	_ = c.transport.CloseWrite() // fails only if the stream is closed already
	c.writeMutex.Unlock()
	<-c.done
	return c.serverErr
}

func callOperation[Result any](ctx context.Context, c *connection, r request) (*Result, error) {
	response, err := c.call(ctx, r)
	if err != nil {
		return nil, err
	} else if response.Error != nil {
		return nil, response.Error
	}
	result := new(Result)
	if err := json.Unmarshal(response.Result, result); err != nil {
		return nil, protocol.NewError(protocol.CodeProtocol, "cannot decode the result of %s: %v", r.op, err)
	}
	if response.Failure != nil {
		return result, response.Failure
	}
	return result, nil
}
