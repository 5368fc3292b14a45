// Package cli is the command line. Its commands are generated from the operations' definitions.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agent-tty/doctor"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/protocol"
	"agent-tty/session"
)

// app is the state of one invocation.
type app struct {
	stdout, stderr io.Writer
	settings       operation.Settings
	json           bool
	timeoutMs      int
	command        string // the name in the envelope
	exitStatus     int
	forwarded      *forwardedCall // set in a daemon
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	operation.Register(listToolOperations()...)
	if len(args) > 0 {
		switch args[0] {
		case session.DaemonCommand:
			return reportHelperError(runDaemon())
		case script.WorkspaceCommand:
			return reportHelperError(script.RunWorkspaceOwner(strings.Join(args[1:], "")))
		case doctor.ProbeCommand:
			return doctor.Probe(args[1:])
		}
	}
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	return a.execute(args)
}

// reportHelperError prints the error of a hidden subcommand, if any, and returns the exit status.
func reportHelperError(err error) int {
	if err == nil {
		return protocol.ExitOK
	}
	fmt.Fprintln(os.Stderr, err)
	return protocol.ExitFailure
}

// execute parses and runs one command, and returns the exit status.
func (a *app) execute(args []string) int {
	a.command = "agent-tty"
	root := a.buildRootCommand(args)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	validateFlagValues(root)
	cmd, err := root.ExecuteC()
	if err == nil {
		return a.exitStatus
	}
	if cmd != root {
		a.command = getCommandName(cmd)
	}
	// Parsing may have stopped before --json.
	if dashIndex := slices.Index(args, "--"); dashIndex >= 0 {
		args = args[:dashIndex]
	}
	a.json = a.json || slices.Contains(args, "--json")
	a.reportResult(nil, "", protocol.ToError(protocol.WrapError(protocol.CodeInvalidInput, err)))
	return a.exitStatus
}

func getCommandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), "agent-tty ")
}

// startCall returns the caller for a command, and a context that ends at --timeout-ms.
// With catchSignals, SIGINT, SIGTERM and SIGHUP cancel the context instead of ending the process.
// release must be called even if err is set.
func (a *app) startCall(cmd *cobra.Command, catchSignals bool) (_ context.Context, _ *operation.Caller, release func(), err error) {
	a.command = getCommandName(cmd)
	ctx, stopSignals, cancelTimeout := context.Background(), func() {}, func() {}
	if a.forwarded != nil {
		ctx = a.forwarded.ctx
	} else if catchSignals {
		ctx, stopSignals = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	}
	const maxTimeoutMs = int64(1000 * operation.MaxDurationSeconds)
	if a.timeoutMs < 0 || int64(a.timeoutMs) > maxTimeoutMs {
		return nil, nil, stopSignals,
			protocol.NewError(protocol.CodeInvalidDuration, "--timeout-ms must be from 0 to %d, got %d", maxTimeoutMs, a.timeoutMs)
	} else if a.timeoutMs > 0 {
		ctx, cancelTimeout = context.WithTimeout(ctx, operation.Milliseconds(a.timeoutMs))
	}
	caller, err := operation.NewCaller(ctx, a.settings)
	if err == nil {
		a.settings.LogLevel = strings.ToLower(caller.LogLevel)
	}
	return ctx, caller, func() { cancelTimeout(); stopSignals() }, err
}
