package cli

import (
	"github.com/spf13/cobra"

	"agent-tty/internal/mcp"
	"agent-tty/internal/operation"
)

var mcpFrontEnd = frontEnd{
	Spec: operation.Spec{
		Name: "mcp", Group: operation.GroupTools, Summary: "Serve the pty_* tools to an MCP client on standard input and output",
		Details: "Configure `agent-tty mcp` as a stdio server in the client. The other commands can use its sessions too.",
	},
	build: func(a *app) *cobra.Command {
		return &cobra.Command{Use: "mcp", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, caller, release, err := a.startCall(cmd, true)
			defer release()
			if err != nil {
				return err
			}
			return mcp.Serve(ctx, caller)
		}}
	},
}
