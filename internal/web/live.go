package web

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"agent-tty/export/redact"
	"agent-tty/export/viewer"
	"agent-tty/internal/commands"
	"agent-tty/protocol"
	"agent-tty/screen"
)

const (
	// minFrameInterval bounds the rate at which one browser reads a session's screen.
	minFrameInterval = 16 * time.Millisecond
	// readPeriodFactor lowers that rate for a screen that is slow to read: at most a quarter of the time goes to reads.
	readPeriodFactor = 4
	// retryInterval is the delay before another read of a session that is ending or not answering.
	retryInterval = 250 * time.Millisecond
	// maxMessageBytes bounds a message from the browser, and so a paste.
	maxMessageBytes  = 16 << 20
	inputQueueLength = 1024
)

type serverMessage struct {
	Frame           *viewer.Frame `json:"frame,omitempty"`
	Session         *sessionInfo  `json:"session,omitempty"`
	IsTrackingMouse bool          `json:"isTrackingMouse,omitempty"`
	StepUpdate      *stepUpdate   `json:"stepUpdate,omitempty"`
	Error           string        `json:"error,omitempty"`
}

type browserMessage struct {
	Acknowledge bool       `json:"acknowledge"`
	Input       *userInput `json:"input"`
}

// liveConnection shows one session to one browser. It reads the present screen only after the browser
// has acknowledged the previous one, so the session queues nothing for a slow browser.
type liveConnection struct {
	*sessionReader
	socket           *websocket.Conn
	allowWrite       bool
	acknowledgements chan struct{}
	inputs           chan *userInput
}

func (s *Server) serveLive(w http.ResponseWriter, request *http.Request) {
	socket, err := websocket.Accept(w, request, nil)
	if err != nil {
		return // Accept has written the response
	}
	defer socket.CloseNow() //nolint:errcheck // the connection may be closed already
	socket.SetReadLimit(maxMessageBytes)
	connection := &liveConnection{
		socket: socket, allowWrite: s.options.AllowWrite,
		acknowledgements: make(chan struct{}, 1), inputs: make(chan *userInput, inputQueueLength),
	}
	group, ctx := errgroup.WithContext(request.Context())
	if connection.sessionReader, err = s.openSession(request.URL.Query().Get("id")); err != nil {
		_ = connection.sendError(ctx, err) // the connection closes in either case
		return
	}
	for _, loop := range []func(context.Context) error{
		connection.receiveMessages, connection.sendFrames, connection.sendSteps, connection.writeInputs,
	} {
		group.Go(func() error { return loop(ctx) })
	}
	_ = group.Wait() // each error means that the browser disconnected or the server is stopping
}

// sendError shows an error of the session in the page. It returns an error only if the connection is unusable.
func (c *liveConnection) sendError(ctx context.Context, err error) error {
	return wsjson.Write(ctx, c.socket, serverMessage{Error: formatError(err)})
}

func (c *liveConnection) receiveMessages(ctx context.Context) error {
	for {
		var message browserMessage
		if err := wsjson.Read(ctx, c.socket, &message); err != nil {
			return err
		}
		if message.Acknowledge {
			select {
			case c.acknowledgements <- struct{}{}:
			default:
			}
		}
		if message.Input != nil {
			select {
			case c.inputs <- message.Input:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// sendFrames returns nil after the last frame, and leaves the connection open for the steps.
func (c *liveConnection) sendFrames(ctx context.Context) error {
	var sentImages map[string]string
	var known redact.KnownSecrets
	for {
		readStart := time.Now()
		current, err := c.fetchFrame(ctx, nil, &known)
		if err != nil {
			if sendErr := c.sendError(ctx, err); sendErr != nil || !protocol.ToError(err).Retryable {
				return sendErr
			}
			sleep(ctx, retryInterval)
			continue
		}
		nextReadTime := readStart.Add(max(minFrameInterval, readPeriodFactor*time.Since(readStart)))
		frame, info := c.encodeFrame(current.Screen, sentImages), describeSession(&current.Manifest)
		sentImages = frame.Tables.Images
		message := serverMessage{Frame: &frame, Session: &info, IsTrackingMouse: current.Modes.Mouse != screen.TrackNothing}
		if err := wsjson.Write(ctx, c.socket, message); err != nil || info.Status.IsEnded() {
			return err
		}
		select {
		case <-c.acknowledgements:
		case <-ctx.Done():
			return ctx.Err()
		}
		sleep(ctx, time.Until(nextReadTime))
		if !commands.WaitForEvent(ctx, c.caller, c.target, current.Seq) {
			sleep(ctx, retryInterval)
		}
	}
}

// sleep returns early if ctx is done.
func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
