package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agent-tty/internal/operation"
	"agent-tty/internal/testutil/surface"
	"agent-tty/protocol"
)

var getTestTree = sync.OnceValue(BuildCommandTree)

func describeCommands(cmd *cobra.Command, descriptions map[string][]string) {
	lines := []string{"usage: " + cmd.Use}
	for _, alias := range cmd.Aliases {
		lines = append(lines, "alias: "+alias)
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("flag --%s: %s default=%q shorthand=%q hidden=%v", f.Name, f.Value.Type(), f.DefValue,
			f.Shorthand, f.Hidden))
	})
	descriptions[getCommandName(cmd)] = lines
	for _, subcommand := range cmd.Commands() {
		describeCommands(subcommand, descriptions)
	}
}

func describeOperation(op operation.Operation) []string {
	lines := surface.DescribeType("params", reflect.TypeOf(op.NewParams()).Elem())
	lines = append(lines, surface.DescribeType("result", op.GetResultType())...)
	if verb := op.Describe().BatchVerb; verb != "" {
		lines = append(lines, "batch verb: "+verb)
	}
	for _, alias := range op.Describe().Aliases {
		lines = append(lines, "alias: "+alias)
	}
	for _, field := range op.Fields() {
		if field.Enum != nil {
			lines = append(lines, fmt.Sprintf("enum %s: %s", field.Name, strings.Join(field.Enum, ",")))
		}
	}
	return lines
}

func TestCommandSurface(t *testing.T) {
	descriptions := map[string][]string{}
	describeCommands(getTestTree(), descriptions)
	for _, op := range operation.List() {
		name := op.Describe().Name
		descriptions[name] = append(descriptions[name], describeOperation(op)...)
	}
	for name, lines := range descriptions {
		surface.AssertGolden(t, "commands/"+strings.ReplaceAll(name, " ", "_"), lines)
	}
	files, err := os.ReadDir(filepath.Join(surface.GetDirectory(t), "commands"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		name := strings.ReplaceAll(strings.TrimSuffix(file.Name(), ".txt"), "_", " ")
		if descriptions[name] == nil {
			t.Errorf("command %q was removed", name)
		}
	}
}

func TestEnvelopeSurface(t *testing.T) {
	lines := surface.DescribeType("envelope", reflect.TypeFor[envelope]())
	for _, definition := range protocol.CodeDefinitions {
		lines = append(lines, fmt.Sprintf("code %s: exit=%d retryable=%v", definition.Code, definition.ExitStatus,
			definition.Retryable))
	}
	surface.AssertGolden(t, "envelope", lines)
}
