package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agent-tty/internal/dashboard"
	"agent-tty/internal/operation"
	"agent-tty/internal/web"
	"agent-tty/protocol"
)

var dashboardFrontEnd = frontEnd{
	Spec: operation.Spec{
		Name: "dashboard", Aliases: []string{"d"}, Group: operation.GroupSessions, Summary: "Browse the sessions, with a live view of the selected one",
		Example: "agent-tty dashboard --session app\n  agent-tty dashboard --web",
	},
	build: func(a *app) *cobra.Command {
		var o dashboard.Options
		cmd := &cobra.Command{Use: "dashboard", Args: cobra.NoArgs}
		cmd.Flags().BoolVar(&o.All, "all", false, "include the sessions that have ended")
		cmd.Flags().StringVar(&o.Session, "session", "", "start with the session of this `ID` or name selected")
		var webOptions web.Options
		isWeb := cmd.Flags().Bool("web", false, "serve the dashboard to a browser on this machine, and print its URL")
		cmd.Flags().BoolVar(&webOptions.AllowWrite, "write", false, "with --web, pass the browser's keys and mouse to the session")
		cmd.Flags().IntVar(&webOptions.Port, "port", 0, "with --web, listen on this loopback `port` (default a free one)")
		_ = cmd.RegisterFlagCompletionFunc("session", a.completeArguments([]operation.Field{{Name: "id"}})) // it fails only for an unknown flag
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			ctx, caller, release, err := a.startCall(cmd, true)
			defer release()
			switch {
			case err != nil:
				return err
			case *isWeb:
				webOptions.Session, webOptions.IncludeEnded = o.Session, o.All
				return a.serveWebDashboard(ctx, caller, webOptions)
			case cmd.Flags().Changed("write") || cmd.Flags().Changed("port"):
				return protocol.NewError(protocol.CodeInvalidInput, "--write and --port require --web")
			}
			a.reportExit("", dashboard.Run(ctx, caller, o))
			return nil
		}
		return cmd
	},
}

// serveWebDashboard prints the URL as the command's result, and then serves until ctx is done.
func (a *app) serveWebDashboard(ctx context.Context, caller *operation.Caller, options web.Options) error {
	server, err := web.Listen(caller, options)
	if err != nil {
		return err
	}
	result := struct {
		URL string `json:"url"`
	}{server.GetURL()}
	a.reportResult(&result, result.URL, nil)
	return server.Serve(ctx)
}
