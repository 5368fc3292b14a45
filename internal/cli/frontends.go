package cli

import (
	"github.com/spf13/cobra"

	"agent-tty/doctor"
	"agent-tty/internal/operation"
	"agent-tty/internal/skills"
)

// frontEnd is a command that takes over the terminal or the standard streams, and so is not an operation.
type frontEnd struct {
	operation.Spec
	build func(*app) *cobra.Command
}

func listFrontEnds() []frontEnd {
	return []frontEnd{
		serveFrontEnd,
		mcpFrontEnd,
		attachFrontEnd,
		dashboardFrontEnd,
	}
}

// listToolOperations returns the operations of doctor and skills.
func listToolOperations() []operation.Operation {
	return append(doctor.ListOperations(), skills.ListOperations()...)
}
