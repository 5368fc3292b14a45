package operation

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"agent-tty/home"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

// Settings are the global options. Each empty one falls back to the environment, then to config.json.
type Settings struct {
	Home     string
	LogLevel string
	Profile  string
	// Socket is a session's socket, which selects that session, or a server's, which then receives every call.
	Socket string
}

// Caller runs operations on the sessions of one home. It is safe for concurrent use.
type Caller struct {
	Home     home.Home
	Config   home.Config
	LogLevel string
	// Selected is the default session ID, or empty.
	Selected string
	// Stdin is what the file name "-" reads. It is nil if the front end uses standard input itself.
	Stdin io.Reader
	// Progress, if set, receives the completed fraction of a long operation, from 0 to 1.
	Progress func(fraction float64)
	// StepDefaults, if set, returns a JSON object that replaces defaults of the operation in a batch step.
	StepDefaults func(Operation) jsontext.Value

	HasExplicitHome bool
	IsTemporaryHome bool             // keeps the home out of the registry
	ProfileName     string           // from the flag or the environment
	LocalSession    *session.Session // set inside a daemon

	configError  error
	serverSocket string
	spareDaemons <-chan *session.PendingDaemon // nil unless StartSpareDaemons was called

	mutex           sync.Mutex
	idleConnections map[string][]*connection // by session ID, or by socket for a server
	cachedReplay    *session.Session         // the ended session that was read last
}

// NewCaller resolves and validates the settings. An invalid config.json fails only the operations that use it.
func NewCaller(ctx context.Context, settings Settings) (*Caller, error) {
	homePath := cmp.Or(settings.Home, os.Getenv("AGENT_TTY_HOME"))
	c := &Caller{HasExplicitHome: homePath != "", ProfileName: cmp.Or(settings.Profile, os.Getenv("AGENT_TTY_PROFILE"))}
	if settings.Socket != "" {
		hello, err := rpc.SendHello(ctx, settings.Socket, helloTimeout, protocol.HelloParams{})
		if protocol.HasCode(err, protocol.CodeHostTimeout) {
			return nil, err
		} else if err != nil {
			return nil, protocol.NewError(protocol.CodeHostUnreachable, "no server responds at socket %s: %v", settings.Socket, err).
				WithHint("Run `agent-tty sockets` to list the live sockets.")
		}
		homePath, c.HasExplicitHome = hello.Home, true
		if hello.DaemonStatus != nil {
			c.Selected = hello.Manifest.SessionID
		} else {
			c.serverSocket = settings.Socket
		}
	}
	var err error
	if c.Home, err = home.Open(homePath); err != nil {
		return nil, err
	}
	if c.Config, c.configError = c.Home.ReadConfig(); c.configError != nil {
		c.Config = home.Config{}
	}
	c.LogLevel = cmp.Or(settings.LogLevel, os.Getenv("AGENT_TTY_LOG_LEVEL"), c.Config.LogLevel, "info")
	return c, home.ValidateLogLevel(c.LogLevel)
}

// NewDaemonCaller returns the caller that serves the socket of this process's session.
func NewDaemonCaller(s *session.Session) *Caller {
	c := &Caller{Home: s.Dir.Home, Selected: s.Dir.ID, LogLevel: "info", HasExplicitHome: true, LocalSession: s}
	c.Config, _ = c.Home.ReadConfig() // create has validated it
	daemonStepWriter.Store(&record.StepWriter{Log: s.Log()})
	return c
}

// Perform validates and runs an operation for a front end, and appends it to the ledger.
// An input or an assertion is also recorded as a step. A result may come with a failure, as for a wait that timed out.
func (c *Caller) Perform(ctx context.Context, op Operation, params any) (result any, failure *protocol.Error) {
	startTime := protocol.Now()
	var origin *record.StepOrigin
	_, hasTarget := params.(protocol.Targeted)
	_, sendsInput := params.(protocol.InputParams)
	write, isWrite := params.(*protocol.WriteParams)
	if (sendsInput || hasTarget && op.hasFailureResult()) && (!isWrite || !write.Immediate) {
		origin = new(record.StepOrigin)
	}
	result, failure = c.validateAndInvoke(ctx, stepCall{op: op, params: params, origin: origin})

	spec := op.Describe()
	if spec.Group == GroupInternal || spec.Group == GroupTools || spec.SkipLedger || c.serverSocket != "" {
		return result, failure
	}
	entry := protocol.LedgerEntry{Time: startTime, Op: spec.Name, OK: failure == nil,
		DurationMs: time.Since(startTime.Time).Milliseconds()}
	if failure != nil {
		entry.Code = failure.Code
	}
	// An argument that is not an ID may be text that was meant for the program, so it is not stored.
	if targeted, ok := params.(protocol.Targeted); ok && home.IsID(targeted.GetTarget().ID) {
		entry.SessionID = targeted.GetTarget().ID
	} else if created, ok := result.(*protocol.CreateResult); ok {
		entry.SessionID = created.SessionID
	}
	c.Home.AppendLedger(entry)
	return result, failure
}

// validateAndInvoke records the call as a step if it has an origin.
func (c *Caller) validateAndInvoke(ctx context.Context, call stepCall) (any, *protocol.Error) {
	op, params := call.op, call.params
	if err := op.ValidateParams(c, params); err != nil {
		return nil, protocol.ToError(err)
	}
	if _, hasTarget := params.(protocol.Targeted); hasTarget && call.origin != nil {
		return c.performStep(ctx, call)
	}
	result, err := op.Invoke(ctx, c, params)
	return getOutcome(op, params, result, err)
}

// getOutcome converts an operation's return values to a result and a failure.
func getOutcome(op Operation, params, result any, err error) (any, *protocol.Error) {
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, protocol.NewError(protocol.CodeHostTimeout, "the call exceeded --timeout-ms").WithHint("Raise --timeout-ms.")
	} else if err != nil {
		return nil, protocol.ToError(err)
	}
	return result, op.CheckResult(params, result)
}

// FindSession returns the target's session, and replaces a name or prefix in target with the session ID.
func (c *Caller) FindSession(target *protocol.Target) (home.SessionDir, error) {
	if c.LocalSession != nil && target.ID == c.LocalSession.Dir.ID {
		return c.LocalSession.Dir, nil
	}
	sessionDir, err := c.Home.FindSession(target.ID)
	if err == nil {
		target.ID = sessionDir.ID
	}
	return sessionDir, err
}

// undeliveredError marks the failure of a call that neither a daemon nor a replay ran.
type undeliveredError struct{ error }

func (e undeliveredError) Unwrap() error { return e.error }

// routeCall returns the target session if it is in this process or is a replay.
// Otherwise the session's daemon has run the operation and filled in result.
func (c *Caller) routeCall(
	ctx context.Context, op string, params protocol.Targeted, result any, origin *record.StepOrigin,
) (*session.Session, error) {
	sessionDir, err := c.FindSession(params.GetTarget())
	if err != nil {
		return nil, err
	} else if c.LocalSession != nil && sessionDir == c.LocalSession.Dir {
		return c.LocalSession, nil
	}
	err = c.callDaemon(ctx, sessionDir, op, params, result, origin)
	if protocol.HasCode(err, protocol.CodeHostTimeout) || protocol.HasCode(err, protocol.CodeHostUnreachable) {
		return nil, undeliveredError{err}
	} else if !errors.Is(err, ErrNoDaemon) {
		return nil, err
	}
	if _, sendsInput := params.(protocol.InputParams); sendsInput {
		manifest, _, err := sessionDir.ReadCurrentManifest()
		if err != nil {
			return nil, err
		}
		return nil, undeliveredError{session.NewNotRunningError(&manifest)}
	}
	// A read at an earlier seq does not replay the later events, which may be corrupt.
	if read, ok := params.(interface{ GetLastSeq() int64 }); ok && read.GetLastSeq() != record.EndSeq {
		return session.Open(sessionDir, read.GetLastSeq())
	}
	return c.openReplay(sessionDir)
}

// openReplay caches the latest replay, so that a batch of reads replays the log once.
func (c *Caller) openReplay(sessionDir home.SessionDir) (*session.Session, error) {
	c.mutex.Lock()
	replay := c.cachedReplay
	c.mutex.Unlock()
	if replay != nil && replay.Dir == sessionDir {
		return replay, nil
	}
	replay, err := session.Open(sessionDir, record.EndSeq)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.cachedReplay = replay
	return replay, nil
}
