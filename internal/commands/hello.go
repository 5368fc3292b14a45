package commands

import (
	"context"
	"os"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// Hello is the handshake.
var Hello = &operation.Op[protocol.HelloParams, protocol.HelloResult]{
	Spec: operation.Spec{Name: "hello", Aliases: []string{"ping"}, IgnoresConfig: true},
	RunInCaller: func(_ context.Context, c *operation.Caller, p *protocol.HelloParams) (*protocol.HelloResult, error) {
		result := &protocol.HelloResult{
			ProtocolVersion: protocol.Version, CLIVersion: GetBuildVersion(), PID: os.Getpid(),
			Home: string(c.Home),
		}
		if c.LocalSession != nil {
			result.DaemonStatus = new(c.LocalSession.GetDaemonStatus(p.Foreground))
		}
		return result, nil
	},
}
