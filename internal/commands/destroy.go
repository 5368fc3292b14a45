package commands

import (
	"context"
	"errors"
	"strings"
	"time"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

// Destroy ends sessions.
var Destroy = &operation.Op[protocol.DestroyParams, protocol.DestroyResult]{
	Spec: operation.Spec{
		Name: "destroy", Group: operation.GroupCore, IgnoresConfig: true,
		Summary: "End a session and every process that it started",
		Details: "The session can still be read and exported until gc removes it. Destroying it again succeeds.",
	},
	Validate:    validateDestroy,
	RunInCaller: runDestroy,
	FormatText:  formatDestroy,
}

func formatDestroy(r *protocol.DestroyResult) string {
	if r.SessionID == "" && len(r.SessionIDs) == 0 {
		return "no session to destroy"
	}
	return "destroyed " + r.SessionID + strings.Join(r.SessionIDs, " ")
}

func validateDestroy(p *protocol.DestroyParams, c *operation.Caller) error {
	if p.ID == "" && !p.All {
		p.ID = c.Selected
	}
	if p.All == (p.ID != "") {
		return protocol.NewError(protocol.CodeInvalidInput, "exactly one of a session ID and --all is required")
	}
	return nil
}

func runDestroy(ctx context.Context, c *operation.Caller, p *protocol.DestroyParams) (*protocol.DestroyResult, error) {
	if !p.All {
		sessionDir, err := c.FindSession(&protocol.Target{ID: p.ID})
		if err != nil {
			return nil, err
		}
		p.ID = sessionDir.ID
		return &protocol.DestroyResult{SessionID: sessionDir.ID, Destroyed: true}, destroySession(ctx, c, sessionDir, *p)
	}
	return destroyAllSessions(ctx, c, p)
}

func destroyAllSessions(ctx context.Context, c *operation.Caller, p *protocol.DestroyParams) (*protocol.DestroyResult, error) {
	sessionDirs, err := c.Home.ListSessions()
	failures := make([]error, len(sessionDirs))
	wasDestroyed := make([]bool, len(sessionDirs))
	InParallel(len(sessionDirs), maxConcurrentDaemonCalls, func(i int) {
		if needsTeardown(sessionDirs[i]) {
			wasDestroyed[i], failures[i] = true, destroySession(ctx, c, sessionDirs[i], *p)
		}
	})
	r := &protocol.DestroyResult{SessionIDs: []string{}, Destroyed: true}
	var survivors []protocol.SurvivingProcess
	for i, sessionDir := range sessionDirs {
		if failures[i] != nil {
			err, survivors = failures[i], append(survivors, protocol.ToError(failures[i]).Details.Survivors...)
		} else if wasDestroyed[i] {
			r.SessionIDs = append(r.SessionIDs, sessionDir.ID)
		}
	}
	if err != nil {
		protocol.ToError(err).Details.Survivors = survivors
	}
	return r, err
}

// needsTeardown lets a session whose program has exited finish its own teardown first.
func needsTeardown(sessionDir home.SessionDir) bool {
	manifest, err := sessionDir.ReadManifest()
	switch {
	case protocol.HasCode(err, protocol.CodeSessionNotFound): // it is being created
		return false
	case err != nil:
		return session.IsTeardownIncomplete(sessionDir)
	}
	return !manifest.Status.IsEnded() || !session.WaitForRelease(sessionDir, time.Second) || session.IsTeardownIncomplete(sessionDir)
}

func destroySession(ctx context.Context, c *operation.Caller, sessionDir home.SessionDir, p protocol.DestroyParams) error {
	if c.LocalSession != nil && c.LocalSession.Dir == sessionDir {
		return c.LocalSession.Destroy(ctx, p.Force, p.NoSettle)
	}
	defer c.DropConnections(sessionDir.ID)
	p.ID, p.All = sessionDir.ID, false
	err := c.CallDaemon(ctx, sessionDir, "destroy", &p, new(protocol.DestroyResult))
	switch {
	case err == nil:
		session.WaitForRelease(sessionDir, operation.DaemonExitTimeout)
	case errors.Is(err, operation.ErrNoDaemon), protocol.HasCode(err, protocol.CodeHostTimeout),
		protocol.HasCode(err, protocol.CodeHostUnreachable), protocol.HasCode(err, protocol.CodeProtocol):
		// The daemon is dead, unresponsive, or uses an incompatible protocol version.
	default:
		return err
	}
	// Sweep does nothing if the daemon completed its teardown.
	return session.Sweep(sessionDir, protocol.StatusDestroyed)
}
