package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
)

const (
	// maxQueuedRequests lets the reader see a cancel request or a disconnect behind requests that are blocked.
	maxQueuedRequests = 64
	// disconnectPollInterval applies only while a client that has closed its sending half has requests in progress.
	disconnectPollInterval = 200 * time.Millisecond
)

// Request is one decoded request line.
type Request struct {
	Op      string
	Params  json.RawMessage
	Relayed bool
	// Step is the origin of a relayed request that must be recorded as a step, or nil.
	Step json.RawMessage
	// SendEvent writes an event line before the response.
	SendEvent func(line []byte) error
	// AfterResponse registers one function to run after the response is written, and before the connection's next request.
	AfterResponse func(func())
}

// Handler performs requests. A result may come with a failure.
type Handler interface {
	HandleRequest(ctx context.Context, request Request) (result any, failure *protocol.Error)
}

// serverConnection serves one client. Requests run in order, except subscriptions and those marked async.
type serverConnection struct {
	handler    Handler
	output     io.Writer
	cancelAll  context.CancelFunc
	unanswered sync.WaitGroup
	writeMutex sync.Mutex

	pendingMutex sync.Mutex
	pending      []*pendingRequest
}

// pendingRequest has been read and has no response yet.
type pendingRequest struct {
	request[json.RawMessage]
	parseError error
	ctx        context.Context
	cancel     context.CancelFunc
	// afterResponse may be nil.
	afterResponse func()
}

// Serve handles the requests on input until it ends and all have a response, or the client disconnects.
func Serve(ctx context.Context, handler Handler, input io.Reader, output io.Writer) {
	ctx, cancelAll := context.WithCancel(ctx)
	defer cancelAll()
	conn := &serverConnection{handler: handler, output: output, cancelAll: cancelAll}
	queue := make(chan *pendingRequest, maxQueuedRequests)
	done := make(chan struct{})
	go func() {
		defer close(done)
		growStack()
		for pending := range queue {
			if pending.Async || pending.Op == "subscribe" {
				go conn.respond(pending)
			} else {
				conn.respond(pending)
			}
		}
		conn.unanswered.Wait()
	}()
	growStack()
	conn.readRequests(ctx, bufio.NewReader(input), queue)
	close(queue)
	// A client may close only its sending half, and still read the responses.
	for ctx.Err() == nil {
		conn.cancelIfDisconnected()
		select {
		case <-done:
			return
		case <-time.After(disconnectPollInterval):
		}
	}
	<-done
}

// growStack enlarges a new goroutine's stack while it has few frames to copy. A call would otherwise double it three times.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	runtime.KeepAlive(&frame)
}

// cancelIfDisconnected cancels every request if the client has closed its receiving half.
func (conn *serverConnection) cancelIfDisconnected() {
	switch output := conn.output.(type) {
	case net.Conn:
		if _, err := output.Write(nil); err != nil {
			conn.cancelAll()
		}
	case *os.File:
		if isReaderClosed(output) {
			conn.cancelAll()
		}
	}
}

func (conn *serverConnection) readRequests(ctx context.Context, reader *bufio.Reader, queue chan<- *pendingRequest) {
	for ctx.Err() == nil {
		line, err := readLine(reader, maxRequestBytes)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if errors.Is(err, errLineTooLong) {
			failure := protocol.NewError(protocol.CodeProtocol, "the request is larger than the limit of %d MiB", maxRequestBytes>>20)
			conn.writeResponse(response{Error: failure})
			debug.FreeOSMemory()
			err = skipLine(reader)
		} else if len(line) > 0 {
			conn.enqueueRequest(ctx, line, queue)
			runtime.Gosched() // the response precedes the next read, which would find nothing
		}
		if err != nil {
			return
		}
	}
}

func (conn *serverConnection) enqueueRequest(ctx context.Context, line []byte, queue chan<- *pendingRequest) {
	pending := new(pendingRequest)
	pending.parseError = parseRequest(line, &pending.request)
	if pending.Op == "cancel" && pending.parseError == nil {
		conn.cancelRequest(pending)
		return
	}
	pending.ctx, pending.cancel = context.WithCancel(ctx)
	conn.unanswered.Add(1)
	conn.pendingMutex.Lock()
	conn.pending = append(conn.pending, pending)
	conn.pendingMutex.Unlock()
	queue <- pending
}

func parseRequest(line []byte, parsed *request[json.RawMessage]) error {
	err := home.DecodeStrict(line, parsed)
	if err != nil {
		_ = json.Unmarshal(line, parsed) // recovers the id for the response, if the syntax allows
	}
	if versionErr := checkVersion(parsed.Version); versionErr != nil {
		return versionErr
	}
	decodeError, isDecodeError := errors.AsType[*home.DecodeError](err)
	switch {
	case isDecodeError && decodeError.Pointer != "/params" && paramsPointer.Contains(decodeError.Pointer) && json.Valid(line):
		return protocol.NewError(protocol.CodeInvalidInput, "params: %s", decodeError.Message)
	case err != nil:
		return protocol.NewError(protocol.CodeProtocol, "the request is not {id, op, params} of protocol version %s: %v",
			protocol.Version, err)
	case parsed.Op == "":
		return protocol.NewError(protocol.CodeProtocol, "the request has no op")
	case parsed.Owner != 0 && parsed.Owner != os.Getpid():
		return protocol.NewError(protocol.CodeHostUnreachable,
			"process %d listens on the session's socket, but process %d holds its lock; no input was sent", os.Getpid(), parsed.Owner).
			WithHint("Run `agent-tty health`; --force sends anyway.")
	}
	return nil
}

// cancelRequest handles the op "cancel": it cancels the pending request whose id is params.id.
func (conn *serverConnection) cancelRequest(cancellation *pendingRequest) {
	var params struct {
		ID json.RawMessage `json:"id"`
	}
	var result struct {
		Cancelled bool `json:"cancelled"`
	}
	_ = json.Unmarshal(cancellation.Params, &params) // invalid params match no request
	conn.pendingMutex.Lock()
	for _, pending := range conn.pending {
		if params.ID != nil && bytes.Equal(pending.ID, params.ID) {
			pending.cancel()
			result.Cancelled = true
		}
	}
	conn.pendingMutex.Unlock()
	conn.writeResponse(response{ID: cancellation.ID, OK: true, Result: result})
}

func (conn *serverConnection) respond(pending *pendingRequest) {
	defer conn.unanswered.Done()
	defer pending.cancel()
	result, failure := conn.callHandler(pending)
	conn.pendingMutex.Lock()
	conn.pending = slices.DeleteFunc(conn.pending, func(other *pendingRequest) bool { return other == pending })
	conn.pendingMutex.Unlock()
	if pending.afterResponse != nil {
		defer pending.afterResponse()
	}
	if result != nil {
		conn.writeResponse(response{ID: pending.ID, OK: true, Result: result, Failure: failure})
		return
	}
	conn.writeResponse(response{ID: pending.ID, OK: failure == nil, Error: failure})
}

func (conn *serverConnection) callHandler(pending *pendingRequest) (result any, failure *protocol.Error) {
	// A panic in one call must not end the session.
	defer func() {
		if panicValue := recover(); panicValue != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n%s", pending.Op, panicValue, debug.Stack())
			result, failure = nil, protocol.NewError(protocol.CodeInternal, "%s: %v", pending.Op, panicValue)
		}
	}()
	// A client that timed out while this process was stopped has reported a failure, so its request must not run.
	conn.cancelIfDisconnected()
	if err := errors.Join(pending.parseError, pending.ctx.Err()); err != nil {
		return nil, protocol.ToError(err)
	}
	sendEvent := func(line []byte) error {
		id, _ := pending.ID.MarshalJSON()
		return conn.writeLine(slices.Concat([]byte(`{"id":`), id, []byte(`,"event":`), bytes.TrimSpace(line), []byte("}\n")))
	}
	return conn.handler.HandleRequest(pending.ctx, Request{
		Op: pending.Op, Params: pending.Params, Relayed: pending.Relayed, Step: pending.Step, SendEvent: sendEvent,
		AfterResponse: func(run func()) { pending.afterResponse = run },
	})
}

func (conn *serverConnection) writeResponse(message response) {
	_ = conn.writeLine(protocol.Marshal(message, ""))
}

func (conn *serverConnection) writeLine(line []byte) error {
	conn.writeMutex.Lock()
	defer conn.writeMutex.Unlock()
	_, err := conn.output.Write(line)
	if err != nil {
		conn.cancelAll()
	}
	return err
}
