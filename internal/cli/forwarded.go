package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/forward"
	"agent-tty/internal/operation"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/session"
)

// forwardHandler runs, in a daemon, the command lines that package forward sends. It passes other requests on.
type forwardHandler struct {
	rpc.Handler
	session    *session.Session
	executable string
}

// forwardedCall is a command line that runs in a daemon.
type forwardedCall struct {
	forward.Request
	ctx     context.Context
	session *session.Session
	// isAccepted is set just before the operation runs. Until then, the client can still run the command itself.
	isAccepted bool
}

func newDeclinedError() *protocol.Error {
	return protocol.NewError(protocol.CodeInvalidInput, "the daemon does not run this command line")
}

// HandleRequest implements rpc.Handler.
func (h forwardHandler) HandleRequest(ctx context.Context, request rpc.Request) (any, *protocol.Error) {
	if request.Op != forward.Op {
		return h.Handler.HandleRequest(ctx, request)
	}
	var data []byte
	_ = json.Unmarshal(request.Params, &data) // invalid params decode to no request
	decoded, ok := forward.DecodeRequest(data)
	// Another build may parse or print differently.
	if !ok || h.executable == "" || decoded.Executable != h.executable || !forward.IsForwardable(findCommandWord(decoded.Args)) {
		return nil, newDeclinedError()
	}
	var stdout, stderr bytes.Buffer
	a := &app{stdout: &stdout, stderr: &stderr, forwarded: &forwardedCall{Request: decoded, ctx: ctx, session: h.session}}
	a.executeForwarded()
	if !a.forwarded.isAccepted {
		return nil, newDeclinedError()
	}
	return forward.Response{ExitStatus: a.exitStatus, Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}.Encode(), nil
}

// executeForwarded reports a panic as output. An error response would make the client run the command a second time.
func (a *app) executeForwarded() {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n%s", a.command, panicValue, debug.Stack())
			a.reportResult(nil, "", protocol.NewError(protocol.CodeInternal, "%s: %v", a.command, panicValue))
		}
	}()
	a.execute(a.forwarded.Args)
}

// applyClientEnvironment makes the settings fall back to the client's environment instead of the daemon's.
func (call *forwardedCall) applyClientEnvironment(settings *operation.Settings) error {
	settings.Home, settings.LogLevel = cmp.Or(settings.Home, call.DefaultHome), cmp.Or(settings.LogLevel, call.LogLevel)
	if settings.Socket != "" || home.Home(filepath.Clean(settings.Home)) != call.session.Dir.Home {
		return newDeclinedError()
	}
	return nil
}

// accept commits to running the operation if it is about this daemon's session and needs nothing of the client's process.
func (call *forwardedCall) accept(caller *operation.Caller, op operation.Operation, params any) error {
	targeted, isTargeted := params.(protocol.Targeted)
	if !isTargeted || !forward.IsForwardable(op.Describe().Name) || hasPathParameter(op, params) {
		return newDeclinedError()
	}
	if sessionDir, err := caller.Home.FindSession(targeted.GetTarget().ID); err != nil || sessionDir != call.session.Dir {
		return newDeclinedError()
	}
	targeted.GetTarget().ID = call.session.Dir.ID // the name may pass to another session before the operation resolves it
	caller.LocalSession, call.isAccepted = call.session, true
	return nil
}

// hasPathParameter reports whether a parameter is set that depends on the client's working directory or standard input.
// It reads the help texts, so that it also covers a parameter that is added later.
func hasPathParameter(op operation.Operation, params any) bool {
	return slices.ContainsFunc(op.Fields(), func(field operation.Field) bool {
		isPath := strings.Contains(field.Help, "file") || strings.Contains(field.Help, "path") || strings.Contains(field.Help, "directory")
		return isPath && !field.GetValue(params).IsZero()
	})
}

// reportUnresponsiveDaemon ends a command that was forwarded and never answered.
func (a *app) reportUnresponsiveDaemon(caller *operation.Caller, op operation.Operation) {
	failure := protocol.NewError(protocol.CodeHostTimeout, "the daemon of session %s has not responded for %v",
		forward.UnresponsiveSessionID, forward.HelloTimeout)
	caller.Home.AppendLedger(protocol.LedgerEntry{
		Time: protocol.Now(), Op: op.Describe().Name, SessionID: forward.UnresponsiveSessionID,
		Code: failure.Code, DurationMs: forward.HelloTimeout.Milliseconds(),
	})
	a.reportResult(nil, "", failure)
}
