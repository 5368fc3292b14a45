package cli

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// listFlagType is the type name of a flag that may be repeated.
const listFlagType = "TEXT..."

// fieldFlag is the pflag.Value of an operation's parameter.
type fieldFlag struct {
	field  operation.Field
	params any
}

func (f *fieldFlag) String() string { return f.field.Default }

func (f *fieldFlag) Set(text string) error { return f.field.Set(f.params, text) }

func (f *fieldFlag) Type() string {
	switch f.field.Kind() {
	case reflect.Bool:
		return "bool"
	case reflect.Int, reflect.Int64, reflect.Float64:
		return "N"
	case reflect.Slice:
		return listFlagType
	}
	return cmp.Or(strings.Join(f.field.Enum, "|"), "TEXT")
}

func addFieldFlag(flags *pflag.FlagSet, name string, value *fieldFlag) *pflag.Flag {
	flag := flags.VarPF(value, name, "", value.field.Help)
	if value.field.Kind() == reflect.Bool {
		flag.NoOptDefVal, flag.DefValue = "true", "false"
	}
	return flag
}

// strictValue rejects an empty value, which an unset shell variable produces, and a second value that would replace the first.
type strictValue struct {
	pflag.Value
	flagName  string
	firstText string
}

func (v *strictValue) Set(text string) error {
	_, isList := v.Value.(pflag.SliceValue)
	switch {
	case text == "":
		return protocol.NewError(protocol.CodeInvalidInput, "--%s is empty", v.flagName).WithHint("Give a value, or omit the flag.")
	case v.firstText != "" && v.firstText != text && !isList && v.Type() != listFlagType:
		return protocol.NewError(protocol.CodeInvalidInput, "--%s is given twice with different values", v.flagName).
			WithHint("Give it once.")
	}
	v.firstText = text
	return v.Value.Set(text)
}

// validateFlagValues wraps every flag of cmd and its subcommands in a strictValue. A flag and its alias share one.
func validateFlagValues(cmd *cobra.Command) {
	wrappers := map[*fieldFlag]*strictValue{}
	wrapValue := func(flag *pflag.Flag) {
		switch value := flag.Value.(type) {
		case *strictValue:
		case *fieldFlag:
			wrappers[value] = cmp.Or(wrappers[value], &strictValue{Value: value, flagName: value.field.Flag()})
			flag.Value = wrappers[value]
		default:
			flag.Value = &strictValue{Value: value, flagName: flag.Name}
		}
	}
	cmd.Flags().VisitAll(wrapValue)
	cmd.PersistentFlags().VisitAll(wrapValue)
	for _, subcommand := range cmd.Commands() {
		validateFlagValues(subcommand)
	}
}
