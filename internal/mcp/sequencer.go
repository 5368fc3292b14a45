package mcp

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-tty/protocol"
)

// ordering says how a tool call delays the later calls on its session.
type ordering uint8

const (
	// readsSession and writesFile delay none.
	readsSession ordering = iota
	writesFile
	// sendsInput delays them until the call returns.
	sendsInput
	// sendsInputThenWaits delays them for at most inputDeliveryTimeout, so that Ctrl+C can interrupt the call.
	sendsInputThenWaits
	// createsSession delays all later calls until it returns, as they may name the new session.
	createsSession
)

const inputDeliveryTimeout = time.Second

// sequencer starts the tool calls on each session in request order. The SDK runs every call in its own goroutine,
// so the order is known only to the transport, which sequencer wraps.
type sequencer struct {
	transport sdk.Transport
	sdk.Connection

	mu sync.Mutex
	// tickets holds the calls that have no response yet.
	tickets    map[jsonrpc.ID]*ticket
	lastTicket *ticket
	// pendingInput holds, by session ID, a channel that is closed when the latest input call stops delaying others.
	pendingInput map[string]chan struct{}
}

// ticket is a call's position in the request order.
type ticket struct {
	previousAdmitted <-chan struct{} // nil for the first call
	admitted         chan struct{}
	admit            func()
}

func newSequencer(transport sdk.Transport) *sequencer {
	return &sequencer{transport: transport, tickets: map[jsonrpc.ID]*ticket{}, pendingInput: map[string]chan struct{}{}}
}

// Connect implements sdk.Transport.
func (s *sequencer) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	s.Connection, err = s.transport.Connect(ctx)
	return s, err
}

// Read implements sdk.Connection.
func (s *sequencer) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := s.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "tools/call" && request.IsCall() {
		s.issueTicket(request.ID)
	}
	return message, err
}

// Write implements sdk.Connection. A call that was rejected before its handler must not delay later ones.
func (s *sequencer) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		s.mu.Lock()
		answered := s.tickets[response.ID]
		delete(s.tickets, response.ID)
		s.mu.Unlock()
		if answered != nil {
			go answered.admit()
		}
	}
	return s.Connection.Write(ctx, message)
}

func (s *sequencer) issueTicket(id jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tickets[id] != nil {
		return // the SDK rejects an ID that is in use
	}
	issued := &ticket{admitted: make(chan struct{})}
	if s.lastTicket != nil {
		issued.previousAdmitted = s.lastTicket.admitted
	}
	issued.admit = sync.OnceFunc(func() {
		waitUntilClosed(issued.previousAdmitted)
		close(issued.admitted)
	})
	s.tickets[id], s.lastTicket = issued, issued
}

func waitUntilClosed(channel <-chan struct{}) {
	if channel != nil {
		<-channel
	}
}

// waitForTurn returns once the earlier calls on the session have sent their input. The caller must always call release.
func (s *sequencer) waitForTurn(
	ctx context.Context, id jsonrpc.ID, order ordering, getSessionID func() string,
) (release func(), err error) {
	s.mu.Lock()
	current := s.tickets[id]
	s.mu.Unlock()
	if current == nil {
		return func() {}, protocol.NewError(protocol.CodeProtocol, "request ID %v was used by two concurrent calls", id.Raw())
	}
	waitUntilClosed(current.previousAdmitted)
	if order == createsSession {
		return current.admit, nil
	}
	sessionID := getSessionID()
	isInput := sessionID != "" && (order == sendsInput || order == sendsInputThenWaits)
	delivered := make(chan struct{})
	s.mu.Lock()
	previousDelivered := s.pendingInput[sessionID]
	if isInput {
		s.pendingInput[sessionID] = delivered
	}
	s.mu.Unlock()
	current.admit()

	release = sync.OnceFunc(func() {
		close(delivered)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.pendingInput[sessionID] == delivered {
			delete(s.pendingInput, sessionID)
		}
	})
	// Every earlier call has a timeout, and a cancelled call must not let its successors overtake those.
	waitUntilClosed(previousDelivered)
	if order == sendsInputThenWaits {
		time.AfterFunc(inputDeliveryTimeout, release)
	}
	return release, ctx.Err()
}
