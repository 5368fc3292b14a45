package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/session"
)

const (
	healthHelloTimeout   = 1500 * time.Millisecond
	healthReleaseTimeout = 100 * time.Millisecond
)

// Health reports the state of each session's daemon.
var Health = &operation.Op[protocol.HealthParams, protocol.HealthResult]{
	Spec: operation.Spec{
		Name: "health", Group: operation.GroupSessions, IgnoresConfig: true,
		Summary: "Report each session as LIVE, ENDED, STALE, MULTI_OWNER or UNRESPONSIVE",
	},
	RunInCaller: checkHealth,
	FormatText: func(r *protocol.HealthResult) string {
		return FormatTable("ID\tNAME\tVERDICT\tOWNER\tIDLE", "no sessions", r.Sessions, func(s protocol.SessionHealth) string {
			owner, idle := "-", "-"
			if s.OwnerPID != nil {
				owner = fmt.Sprint(*s.OwnerPID)
			}
			if s.IdleMs != nil {
				idle = operation.Milliseconds(*s.IdleMs).Round(time.Second).String()
			}
			return fmt.Sprintf("%s\t%s\t%s\t%s\t%s", s.SessionID, cmp.Or(s.Name, "-"), s.Verdict, owner, idle)
		})
	},
}

func checkHealth(ctx context.Context, c *operation.Caller, p *protocol.HealthParams) (*protocol.HealthResult, error) {
	var sessionDirs []home.SessionDir
	var err error
	if p.ID == "" {
		sessionDirs, err = c.Home.ListSessions()
	} else {
		sessionDirs = make([]home.SessionDir, 1)
		sessionDirs[0], err = c.Home.FindSession(p.ID)
	}
	if err != nil {
		return nil, err
	}
	r := &protocol.HealthResult{Sessions: make([]protocol.SessionHealth, len(sessionDirs))}
	InParallel(len(sessionDirs), maxConcurrentDaemonCalls, func(i int) {
		r.Sessions[i] = checkSessionHealth(ctx, sessionDirs[i], p.Foreground)
	})
	r.Sessions = slices.DeleteFunc(r.Sessions, func(s protocol.SessionHealth) bool { return s.Verdict == "" })
	hasVerdict := func(v protocol.HealthVerdict) bool {
		return slices.ContainsFunc(r.Sessions, func(s protocol.SessionHealth) bool { return s.Verdict == v })
	}
	r.HealthilyDrivable = hasVerdict(protocol.VerdictLive) && !hasVerdict(protocol.VerdictMultiOwner) &&
		!hasVerdict(protocol.VerdictUnresponsive)
	return r, ctx.Err()
}

// checkSessionHealth returns an empty verdict for a session that is still being created.
func checkSessionHealth(ctx context.Context, sessionDir home.SessionDir, withForeground bool) protocol.SessionHealth {
	result := protocol.SessionHealth{SessionID: sessionDir.ID}
	owner, isLocked := sessionDir.ReadOwner()
	if isLocked && owner.Socket == "" {
		return result
	}
	if !isLocked {
		manifest, err := sessionDir.ReadManifest()
		if protocol.HasCode(err, protocol.CodeSessionNotFound) {
			return result
		}
		result.Name, result.Verdict = manifest.Name, protocol.VerdictEnded
		if manifest.Status.IsEnded() {
			return result
		}
	}
	hello, err := rpc.SendHello(ctx, owner.Socket, healthHelloTimeout, protocol.HelloParams{Foreground: withForeground})
	switch {
	case err == nil && (!isLocked || hello.PID != owner.Daemon.PID || hello.DaemonStatus == nil):
		result.Verdict, result.OwnerPID, result.Socket = protocol.VerdictMultiOwner, &hello.PID, owner.Socket
	case err == nil && hello.Manifest.Status.IsEnded():
		result.Verdict, result.Name = protocol.VerdictEnded, hello.Manifest.Name
	case err == nil:
		result.Verdict, result.Name, result.Socket = protocol.VerdictLive, hello.Manifest.Name, owner.Socket
		result.OwnerPID, result.IdleMs, result.Foreground = &hello.PID, &hello.IdleMs, hello.Foreground
		result.HealthilyDrivable = hello.Manifest.Status == protocol.StatusRunning
	case !isLocked:
		result.Verdict = protocol.VerdictStale
	case session.WaitForRelease(sessionDir, healthReleaseTimeout): // the daemon exited during the check
		return checkSessionHealth(ctx, sessionDir, withForeground)
	default:
		manifest, _ := sessionDir.ReadManifest()
		result.Verdict, result.Name, result.OwnerPID, result.Socket = protocol.VerdictUnresponsive, manifest.Name,
			&owner.Daemon.PID, owner.Socket
	}
	return result
}

// Sockets lists the live sockets.
var Sockets = &operation.Op[struct{}, protocol.SocketsResult]{
	Spec: operation.Spec{
		Name: "sockets", Group: operation.GroupSessions, IgnoresConfig: true,
		Summary: "List the sockets of live sessions",
	},
	RunInCaller: func(_ context.Context, c *operation.Caller, _ *struct{}) (*protocol.SocketsResult, error) {
		sessionDirs, err := c.Home.ListUnretiredSessions()
		r := &protocol.SocketsResult{Sockets: []protocol.LiveSocket{}}
		for _, sessionDir := range sessionDirs {
			if owner, isLive := sessionDir.ReadOwner(); isLive && owner.Socket != "" {
				r.Sockets = append(r.Sockets, protocol.LiveSocket{SessionID: sessionDir.ID, Path: owner.Socket, PID: owner.Daemon.PID})
			}
		}
		return r, err
	},
	FormatText: func(r *protocol.SocketsResult) string {
		return FormatTable("ID\tPID\tSOCKET", "no live sockets", r.Sockets, func(s protocol.LiveSocket) string {
			return fmt.Sprintf("%s\t%d\t%s", s.SessionID, s.PID, s.Path)
		})
	},
}
