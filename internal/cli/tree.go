package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// parentAnnotation marks a command, such as "record", that only groups subcommands.
const parentAnnotation = "parent"

var helpGroups = []operation.Group{
	operation.GroupCore, operation.GroupInput, operation.GroupReading, operation.GroupConversation,
	operation.GroupArtifacts, operation.GroupSessions, operation.GroupTools, operation.GroupShorthands,
}

func init() { cobra.EnableCommandSorting, cobra.MousetrapHelpText = false, "" }

// BuildCommandTree returns every command, for generating a manual or completions. Call it once, instead of Main.
func BuildCommandTree() *cobra.Command {
	operation.Register(listToolOperations()...)
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	return a.buildRootCommand(nil)
}

// buildRootCommand builds only the command that args name, to save startup time, or all commands if they name none.
func (a *app) buildRootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use: "agent-tty", Short: "Drive real terminal programs, and prove what happened",
		Example: "  agent-tty create --name app -- bash\n  agent-tty run app 'make test'\n" +
			"  agent-tty screenshot app --out app.png\n  agent-tty destroy app",
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if _, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown && cmd != root {
			return protocol.NewError(protocol.CodeInvalidInput, "%v", err).
				WithHint("See `%s --help`. Quote a command with its options, and put -- before text that starts with a dash.",
					cmd.CommandPath())
		}
		return err
	})
	// Cobra's version flag needs a template to print the bare number, and templates disable the linker's dead code elimination.
	showVersion := root.Flags().BoolP("version", "V", false, "print the version")
	root.RunE = func(*cobra.Command, []string) error {
		if !*showVersion {
			return root.Help()
		}
		a.printText(commands.GetBuildVersion())
		return nil
	}
	a.addGlobalFlags(root.PersistentFlags())
	if commandWord := findCommandWord(args); a.addCommands(root, commandWord) {
		root.CompletionOptions.DisableDefaultCmd = commandWord != ""
	} else {
		a.addCommands(root, "")
	}
	return root
}

func (a *app) addGlobalFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.settings.Home, "home", "", "the `directory` of the sessions (default $AGENT_TTY_HOME, else ~/.agent-tty)")
	flags.BoolVar(&a.json, "json", false, "print one JSON envelope")
	flags.StringVar(&a.settings.Socket, "socket", "", "use the session or the server at this `path`")
	flags.StringVar(&a.settings.Profile, "profile", "",
		"the `name` of the colour scheme (default $AGENT_TTY_PROFILE, else reference-dark)")
	flags.IntVar(&a.timeoutMs, "timeout-ms", 0, "the timeout of the whole call in `ms`")
	flags.StringVar(&a.settings.LogLevel, "log-level", "", "debug, info, warn or error; warn and error omit next-step hints (`level`)")
	// Scripts for coder/agent-tty pass these. There is only one renderer.
	flags.String("renderer", "", "")
	flags.Bool("no-color", false, "")
	flags.Lookup("renderer").Hidden, flags.Lookup("no-color").Hidden = true, true
}

// findCommandWord returns the first argument that is neither a global flag nor its value.
func findCommandWord(args []string) string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			return arg
		case arg == "--help" || arg == "-h":
			return ""
		case !strings.Contains(arg, "=") && arg != "--json" && arg != "--no-color":
			i++
		}
	}
	return ""
}

// addCommands adds the commands whose first word is commandWord, or all if it is empty, and reports whether there were any.
func (a *app) addCommands(root *cobra.Command, commandWord string) bool {
	isSelected := func(spec *operation.Spec, group operation.Group) bool {
		firstWord, _, _ := strings.Cut(spec.Name, " ")
		return spec.Group == group && (commandWord == "" || firstWord == commandWord || slices.Contains(spec.Aliases, commandWord))
	}
	frontEnds := listFrontEnds()
	for _, group := range helpGroups {
		for _, op := range operation.List() {
			if isSelected(op.Describe(), group) {
				a.addCommand(root, op.Describe(), a.buildCommand(op))
			}
		}
		for _, frontEnd := range frontEnds {
			if isSelected(&frontEnd.Spec, group) {
				a.addCommand(root, &frontEnd.Spec, frontEnd.build(a))
			}
		}
	}
	root.SetHelpCommandGroupID("")
	return root.HasSubCommands()
}

func (a *app) addCommand(root *cobra.Command, spec *operation.Spec, cmd *cobra.Command) {
	if !root.ContainsGroup(string(spec.Group)) {
		root.AddGroup(&cobra.Group{ID: string(spec.Group), Title: string(spec.Group) + ":"})
	}
	cmd.Aliases, cmd.Short, cmd.Long = spec.Aliases, spec.Summary, strings.TrimSpace(spec.Summary+".\n\n"+spec.Details)
	if spec.Example != "" {
		cmd.Example = "  " + spec.Example
	}
	if parentName, name, isSubcommand := strings.Cut(spec.Name, " "); isSubcommand {
		a.getParentCommand(root, parentName, name, spec.Group).AddCommand(cmd)
		return
	}
	cmd.GroupID = string(spec.Group)
	root.AddCommand(cmd)
}

// getParentCommand returns the parent of a subcommand such as "record export", and creates it if needed.
func (a *app) getParentCommand(root *cobra.Command, parentName, childName string, group operation.Group) *cobra.Command {
	for _, cmd := range root.Commands() {
		if cmd.Name() == parentName {
			if cmd.Annotations[parentAnnotation] != "" {
				cmd.Short += ", " + childName
			}
			return cmd
		}
	}
	parent := &cobra.Command{
		Use: parentName, Short: "Subcommands: " + childName, GroupID: string(group),
		Annotations: map[string]string{parentAnnotation: "yes"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !a.json {
				return cmd.Help()
			}
			return protocol.NewError(protocol.CodeInvalidInput, "%s has no subcommand %q", parentName, strings.Join(args, " ")).
				WithHint("%s.", cmd.Short)
		},
	}
	root.AddCommand(parent)
	return parent
}
