package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	expected := buildReference(getTestTree())
	if *update {
		if err := os.WriteFile(path, []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if actual, _ := os.ReadFile(path); strings.ReplaceAll(string(actual), "\r\n", "\n") != expected {
		t.Error("docs/commands.md differs from the operations; run `make reference`")
	}
}

const preamble = `# Commands

` + "`make reference`" + ` generates this page from the operations' definitions.

With ` + "`--json`" + `, a command prints one envelope: ` + "`{ok: true, command, timestamp, result}`" + ` or
` + "`{ok: false, command, timestamp, error: {code, message, retryable, hint, details}}`" + `. A call that has
a result and still fails, such as a wait that times out, keeps ` + "`ok: true`" + ` and exits non-zero.
In a batch step or a [protocol](protocol.md) request, each flag is a key in camelCase, and each
argument has the key given below. Rows, columns and seq count from 0.
`

func buildReference(root *cobra.Command) string {
	var b strings.Builder
	b.WriteString(preamble + "\n## Flags of every command\n")
	writeFlagTable(&b, root.PersistentFlags())
	for _, group := range root.Groups() {
		fmt.Fprintf(&b, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				writeCommandSection(&b, cmd)
			}
		}
	}
	b.WriteString("\n## Errors\n\n| Code | Exit status | Retryable | Next step |\n|---|---|---|---|\n")
	for _, definition := range protocol.CodeDefinitions {
		fmt.Fprintf(&b, "| %s | %d | %v | %s |\n", definition.Code, definition.ExitStatus, definition.Retryable, definition.Hint)
	}
	return b.String()
}

func writeCommandSection(b *strings.Builder, cmd *cobra.Command) {
	if cmd.Annotations[parentAnnotation] == "" {
		fmt.Fprintf(b, "\n### %s\n\n%s\n\n```\n%s\n```\n", getCommandName(cmd), cmd.Long,
			strings.TrimSpace(cmd.UseLine()+"\n"+strings.TrimSpace(cmd.Example)))
		writeFlagTable(b, cmd.LocalNonPersistentFlags())
		var sentences []string
		if len(cmd.Aliases) > 0 {
			sentences = append(sentences, "Also named `"+strings.Join(cmd.Aliases, "` and `")+"`.")
		}
		if op := operation.Lookup(getCommandName(cmd)); op != nil {
			sentences = append(sentences, describeParamsAndResult(op)...)
		}
		if sentences != nil {
			b.WriteString("\n" + strings.Join(sentences, "\n") + "\n")
		}
	}
	for _, sub := range cmd.Commands() {
		writeCommandSection(b, sub)
	}
}

func describeParamsAndResult(op operation.Operation) (sentences []string) {
	if step := op.Describe().BatchVerb; step != "" {
		sentences = append(sentences, "Batch verb: `"+step+"`.")
	}
	for _, f := range op.Fields() {
		if f.Arg != "" && f.Name != "id" {
			sentences = append(sentences,
				fmt.Sprintf("%s (`%s`): %s.", strings.Trim(f.Arg, "[]-. "), f.Name, cmp.Or(strings.Join(f.Enum, ", "), f.Help)))
		}
	}
	return append(sentences, "Result: `"+formatResultKeys(op.GetResultType(), 2)+"`")
}

// formatResultKeys lists a result's keys, to a depth.
func formatResultKeys(t reflect.Type, depth int) string {
	switch t.Kind() {
	case reflect.Pointer:
		return formatResultKeys(t.Elem(), depth)
	case reflect.Slice:
		return "[" + formatResultKeys(t.Elem(), depth) + "]"
	case reflect.Struct:
		var keys []string
		for _, f := range reflect.VisibleFields(t) {
			if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" && depth > 0 {
				if options != "" {
					name += "?"
				}
				keys = append(keys, strings.TrimSuffix(name+": "+formatResultKeys(f.Type, depth-1), ": "))
			}
		}
		if keys != nil {
			return "{" + strings.Join(keys, ", ") + "}"
		}
	}
	return ""
}

func writeFlagTable(b *strings.Builder, flags *pflag.FlagSet) {
	header := "\n| Flag | Meaning |\n|---|---|\n"
	flags.SortFlags = false
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "0" {
			usage += " (default " + f.DefValue + ")"
		}
		escape := strings.NewReplacer("|", `\|`).Replace
		fmt.Fprintf(b, "%s| `%s` | %s |\n", header, escape(strings.TrimSpace("--"+f.Name+" "+value)), escape(usage))
		header = ""
	})
}
