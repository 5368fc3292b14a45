package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"agent-tty/internal/operation"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
)

var serveFrontEnd = frontEnd{
	Spec: operation.Spec{
		Name: "serve", Group: operation.GroupTools, Summary: "Serve every operation as NDJSON, on --stdio or on a --socket",
		Example: `echo '{"id":1,"op":"list"}' | ssh host agent-tty serve --stdio`,
	},
	build: func(a *app) *cobra.Command {
		cmd := &cobra.Command{Use: "serve --stdio | --socket PATH", Args: cobra.NoArgs}
		stdio := cmd.Flags().Bool("stdio", false, "read requests on standard input and write responses to standard output")
		temporary := cmd.Flags().Bool("temporary", false,
			"with --stdio: use a temporary home and a test's environment, and destroy its sessions on exit")
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			socket := a.settings.Socket
			a.settings.Socket = ""
			if *stdio == (socket != "") {
				return protocol.NewError(protocol.CodeInvalidInput, "exactly one of --stdio and --socket is required")
			}
			if *temporary && (!*stdio || a.settings.Home != "") {
				return protocol.NewError(protocol.CodeInvalidInput, "--temporary requires --stdio, and excludes --home")
			} else if *temporary {
				return a.serveTemporaryHome(cmd)
			}
			ctx, caller, release, err := a.startCall(cmd, !*stdio)
			defer release()
			if err != nil {
				return err
			} else if *stdio {
				rpc.Serve(ctx, caller, os.Stdin, os.Stdout)
				return nil
			}
			listener, err := rpc.Listen(socket)
			if err != nil {
				return err
			}
			go listener.Serve(ctx, caller)
			<-ctx.Done()
			listener.Close(5 * time.Second)
			return nil
		}
		return cmd
	},
}
