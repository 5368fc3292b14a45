package cli

import (
	"cmp"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/forward"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/protocol"
)

func (a *app) buildCommand(op operation.Operation) *cobra.Command {
	name := op.Describe().Name
	cmd := &cobra.Command{Use: name[strings.IndexByte(name, ' ')+1:], Args: cobra.ArbitraryArgs, DisableFlagsInUseLine: true}
	params := op.NewParams()
	var positional []operation.Field
	cmd.Flags().SortFlags = false
	for _, field := range op.Fields() {
		switch {
		case strings.HasPrefix(field.Arg, "--"):
			positional = append(positional, field)
			cmd.Use += " [" + field.Arg + "]"
		case field.Arg != "":
			positional = append(positional, field)
			cmd.Use += " " + field.Arg
		case !field.Hidden:
			value := &fieldFlag{field, params}
			addFieldFlag(cmd.Flags(), field.Flag(), value)
			if field.Alias != "" {
				addFieldFlag(cmd.Flags(), field.Alias, value).Hidden = true
			}
		}
	}
	cmd.Use += " [flags]"
	cmd.ValidArgsFunction = a.completeArguments(positional)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runOperation(cmd, op, params, positional, args)
	}
	return cmd
}

// needsSignalHandler reports whether the operation has cleanup to do when interrupted. The others skip the handler's startup cost.
func needsSignalHandler(op operation.Operation) bool {
	switch op.Describe().Group {
	case operation.GroupArtifacts, operation.GroupTools:
		return true
	case operation.GroupConversation:
		return op != commands.Ask
	}
	return op == script.Batch
}

func (a *app) runOperation(cmd *cobra.Command, op operation.Operation, params any, positional []operation.Field, args []string) error {
	// A command's own timeout gives a more detailed error than --timeout-ms does.
	if timeout := cmd.Flags().Lookup("timeout"); timeout != nil && !timeout.Changed && a.timeoutMs > 0 {
		_ = timeout.Value.Set(strconv.Itoa(a.timeoutMs))
		a.timeoutMs = 0
	}
	if cmd.Flags().Changed("timeout") && cmd.Flags().Changed("max-wait") {
		return protocol.NewError(protocol.CodeInvalidInput, "--timeout and --max-wait are mutually exclusive")
	}
	if a.forwarded != nil {
		if err := a.forwarded.applyClientEnvironment(&a.settings); err != nil {
			return err
		}
	}
	ctx, caller, release, err := a.startCall(cmd, needsSignalHandler(op))
	defer release()
	if err != nil {
		return err
	}
	if caller.Selected != "" && len(positional) > 0 && positional[0].Name == "id" && !startsWithSelectedSession(caller, args) {
		positional = positional[1:]
	}
	if err := setArguments(params, positional, args, cmd.ArgsLenAtDash()); err != nil {
		return protocol.ToError(err).WithHint("Usage: agent-tty %s", strings.TrimPrefix(cmd.UseLine(), "agent-tty "))
	}
	switch {
	case a.forwarded != nil:
		if err := a.forwarded.accept(caller, op, params); err != nil {
			return err
		}
	case forward.UnresponsiveSessionID != "":
		a.reportUnresponsiveDaemon(caller, op)
		return nil
	default:
		caller.Stdin = os.Stdin
	}
	if op.Describe().Group == operation.GroupArtifacts {
		caller.Progress = a.newProgressBar()
	}
	switch p := params.(type) {
	case *protocol.SubscribeParams:
		p.Sink = func(line []byte) error { _, err := a.stdout.Write(line); return err }
	case *protocol.PlayParams:
		p.Terminal = a.stdout
	case *protocol.CheckParams:
		caller.Progress = a.newCheckProgress()
	case *protocol.BatchParams:
		limitHeapGrowth()
	case *protocol.ScreenshotParams:
		debug.SetGCPercent(screenshotGCPercent)
	}
	result, failure := caller.Perform(ctx, op, params)
	switch {
	case result != nil && op == commands.Subscribe: // standard output holds only the events
		a.json = false
		a.reportResult(result, "", failure)
	case result != nil && op == script.Check:
		a.reportCheck(cmd.Flags().Changed("no-color"), result.(*protocol.CheckResult), failure)
	case result == nil || a.json:
		a.reportResult(result, "", failure)
	default:
		a.reportResult(result, op.FormatResult(result), failure)
	}
	return nil
}

// startsWithSelectedSession reports whether the first argument addresses the session that --socket selected.
func startsWithSelectedSession(c *operation.Caller, args []string) bool {
	if len(args) == 0 {
		return false
	}
	sessionDir, err := c.Home.FindSession(args[0])
	return err == nil && sessionDir.ID == c.Selected && len(args[0]) > 1
}

// setArguments assigns positional arguments. dashIndex is the number of arguments before "--", or -1.
func setArguments(params any, fields []operation.Field, args []string, dashIndex int) error {
	if last := len(fields) - 1; last > 0 && fields[last].Arg[0] == '-' {
		// A program's argv must follow the double dash, unless it is the only positional field.
		if dashIndex >= 0 {
			if err := setArguments(params, fields[last:], args[dashIndex:], -1); err != nil {
				return err
			}
			args = args[:dashIndex]
		}
		fields = fields[:last]
	}
	for _, arg := range args {
		if len(fields) == 0 {
			return protocol.NewError(protocol.CodeInvalidInput, "unexpected argument %q; text with spaces needs quotes", arg)
		}
		field := fields[0]
		// An empty optional ID or path would select the default, which may be every session or file.
		if arg == "" && slices.Contains([]string{"ID", "FILE", "PATH"}, strings.Trim(field.Arg, "[].")) {
			return protocol.NewError(protocol.CodeInvalidInput, "argument %s is empty", strings.Trim(field.Arg, "[]."))
		}
		if err := field.Set(params, arg); err != nil {
			return err
		}
		if field.Kind() != reflect.Slice {
			fields = fields[1:]
		}
	}
	return nil
}

// completeArguments completes session names for an ID, and the values of an enum.
func (a *app) completeArguments(positional []operation.Field) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (completions []string, _ cobra.ShellCompDirective) {
		if len(args) >= len(positional) {
			return nil, cobra.ShellCompDirectiveDefault
		}
		field := positional[len(args)]
		if field.Enum != nil {
			return field.Enum, cobra.ShellCompDirectiveNoFileComp
		} else if field.Name != "id" {
			return nil, cobra.ShellCompDirectiveDefault
		}
		ctx, caller, release, err := a.startCall(cmd, false)
		defer release()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		listing, err := commands.List.Call(ctx, caller, &protocol.ListParams{All: true})
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		for _, summary := range slices.Backward(listing.Sessions) {
			completions = append(completions, cmp.Or(summary.Name, summary.SessionID)+"\t"+string(summary.Status))
		}
		return append(completions, home.LastSessionReference+"\tthe newest live session"), cobra.ShellCompDirectiveNoFileComp
	}
}
