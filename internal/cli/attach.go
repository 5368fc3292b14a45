package cli

import (
	"github.com/spf13/cobra"

	"agent-tty/internal/attach"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

var attachFrontEnd = frontEnd{
	Spec: operation.Spec{
		Name: "attach", Group: operation.GroupSessions, Summary: "Watch a session in this terminal and type into it; Ctrl+] detaches",
		Details: "What you type is never stored, so you can answer a password prompt. The session keeps running after you detach.",
		Example: "agent-tty attach app --resize",
	},
	build: func(a *app) *cobra.Command {
		var o attach.Options
		cmd := &cobra.Command{Use: "attach ID", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeArguments([]operation.Field{{Name: "id"}})}
		cmd.Flags().BoolVar(&o.ReadOnly, "read-only", false, "forward no keyboard or mouse input")
		cmd.Flags().BoolVar(&o.Resize, "resize", false, "resize the session to this terminal's size")
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			ctx, caller, release, err := a.startCall(cmd, false)
			defer release()
			if err != nil {
				return err
			}
			o.ID = caller.Selected
			if len(args) > 0 {
				o.ID = args[0]
			} else if o.ID == "" {
				return protocol.NewError(protocol.CodeInvalidInput, "missing argument ID").
					WithHint("Usage: agent-tty attach ID, where `last` is the newest live session.")
			}
			message, err := attach.Run(ctx, caller, o)
			a.reportExit(message, err)
			return nil
		}
		return cmd
	},
}

// reportExit prints the result of an interactive command.
func (a *app) reportExit(message string, err error) {
	if err != nil {
		a.reportResult(nil, "", protocol.ToError(err))
		return
	}
	result := struct {
		Message string `json:"message,omitempty"`
	}{message}
	if message != "" {
		message = "[" + message + "]"
	}
	a.reportResult(&result, message, nil)
}
