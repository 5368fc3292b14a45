package operation

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"time"

	"agent-tty/home"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

const (
	// helloTimeout is how long a healthy daemon may take to respond on a busy machine.
	helloTimeout = 3 * time.Second
	// DaemonExitTimeout is how long a daemon may take to exit after it has closed its socket.
	DaemonExitTimeout = 5 * time.Second
	// socketRestoreTimeout is how long a daemon may take to restore its removed socket.
	socketRestoreTimeout = helloTimeout
	// maxPooledSessions bounds the sessions for which idle connections are kept.
	maxPooledSessions  = 64
	responseBufferSize = 16 << 10
)

// ErrNoDaemon routes a call to the replay.
var ErrNoDaemon = errors.New("the session has no daemon")

// connection is a pooled client.
type connection struct {
	*rpc.Client
	owner home.Owner // holds the session's lock; zero for a server
}

func dialConnection(socketPath string, owner home.Owner) (*connection, error) {
	client, err := rpc.Dial(socketPath, responseBufferSize)
	if err != nil {
		return nil, err
	}
	return &connection{client, owner}, nil
}

// dialDaemon retries while the socket file of a running session is missing, because the daemon restores it.
func dialDaemon(sessionDir home.SessionDir, owner home.Owner) (conn *connection, err error) {
	home.PollUntil(socketRestoreTimeout, 20*time.Millisecond, func() bool {
		conn, err = dialConnection(owner.Socket, owner)
		if !errors.Is(err, fs.ErrNotExist) {
			return true
		}
		manifest, isLive, _ := sessionDir.ReadCurrentManifest()
		return !isLive || manifest.Status.IsEnded()
	})
	return conn, err
}

// CallDaemon returns ErrNoDaemon if the session has none, or loses it during the call.
func (c *Caller) CallDaemon(ctx context.Context, sessionDir home.SessionDir, op string, params, result any) error {
	return c.callDaemon(ctx, sessionDir, op, params, result, nil)
}

// callDaemon makes the daemon record the call as a step if origin is set.
func (c *Caller) callDaemon(
	ctx context.Context, sessionDir home.SessionDir, op string, params, result any, origin *record.StepOrigin,
) (err error) {
	conn := c.takeConnection(sessionDir.ID)
	if conn == nil {
		owner, isLive := sessionDir.ReadOwner()
		if !isLive {
			return ErrNoDaemon
		}
		conn, err = dialDaemon(sessionDir, owner)
	}
	if err == nil {
		call := rpc.Call{Op: op, Params: params, Result: result, Timeout: helloTimeout, Relayed: true}
		if input, ok := params.(protocol.InputParams); ok && !input.GetInputTarget().Force {
			call.OwnerPID = conn.owner.Daemon.PID
		}
		if origin != nil && conn.owner.RecordsSteps {
			call.Step, _ = json.Marshal(origin, jsontext.AllowInvalidUTF8(true)) // plain data
		}
		err = conn.Call(ctx, call)
		c.releaseConnection(ctx, sessionDir.ID, conn, err)
	}
	if !errors.Is(err, rpc.ErrConnectionLost) {
		return err
	}
	timeout := DaemonExitTimeout
	if manifest, _ := sessionDir.ReadManifest(); manifest.Status == protocol.StatusRunning {
		timeout = time.Second // only a daemon that is being killed will release its lock
	}
	if session.WaitForRelease(sessionDir, timeout) {
		return ErrNoDaemon
	}
	return protocol.NewError(protocol.CodeHostUnreachable, "the daemon of session %s is running, but %v", sessionDir.ID, err).
		WithDetails(protocol.ErrorDetails{SessionID: sessionDir.ID})
}

// forwardCall sends the call to the server that --socket named.
func (c *Caller) forwardCall(ctx context.Context, op string, params, result any) (err error) {
	conn := c.takeConnection(c.serverSocket)
	if conn == nil {
		conn, err = dialConnection(c.serverSocket, home.Owner{})
	}
	if err == nil {
		err = conn.Call(ctx, rpc.Call{Op: op, Params: params, Result: result, Timeout: helloTimeout})
		c.releaseConnection(ctx, c.serverSocket, conn, err)
	}
	if errors.Is(err, rpc.ErrConnectionLost) {
		return protocol.WrapError(protocol.CodeHostUnreachable, err)
	}
	return err
}

func (c *Caller) takeConnection(key string) *connection {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	idle := c.idleConnections[key]
	if len(idle) == 0 {
		return nil
	}
	c.idleConnections[key] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// releaseConnection pools the connection, unless the call may have left a response unread.
func (c *Caller) releaseConnection(ctx context.Context, key string, conn *connection, callErr error) {
	failure, isResponse := errors.AsType[*protocol.Error](callErr)
	if ctx.Err() != nil || callErr != nil && (!isResponse || failure.Retryable) {
		conn.Close()
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.idleConnections == nil {
		c.idleConnections = map[string][]*connection{}
	}
	for other := range c.idleConnections {
		if len(c.idleConnections) > maxPooledSessions && other != key {
			c.dropConnectionsLocked(other)
		}
	}
	c.idleConnections[key] = append(c.idleConnections[key], conn)
}

// DropConnections discards the pooled connections and the cached replay of a session.
func (c *Caller) DropConnections(sessionID string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.dropConnectionsLocked(sessionID)
}

func (c *Caller) dropConnectionsLocked(key string) {
	for _, conn := range c.idleConnections[key] {
		conn.Close()
	}
	delete(c.idleConnections, key)
	if c.cachedReplay != nil && c.cachedReplay.Dir.ID == key {
		c.cachedReplay = nil
	}
}
