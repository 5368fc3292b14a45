package mcp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// getCommandReferencePattern matches a flag or a command in backticks. It also matches quoted texts and
// regular expressions, so that a flag inside the caller's own value is skipped.
var getCommandReferencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|regex /\S.*?/(?:[ ,;:]|$)|` + "`[^`]+`" + `|\B--[a-z][a-z-]*`)
})

// getToolName returns the tool that does the work of a command, or "".
func getToolName(command string) string {
	switch command {
	case "create":
		return "pty_spawn"
	case "destroy":
		return "pty_kill"
	case "send-keys":
		return "pty_keys"
	case "type", "paste", "write":
		return "pty_write"
	case "history":
		return "pty_read"
	case "ask", "batch", "list", "mouse", "run", "screenshot", "snapshot", "wait":
		return "pty_" + command
	}
	if op := operation.Lookup(command); op != nil && op.Describe().BatchVerb != "" {
		return "pty_batch's " + op.Describe().BatchVerb + " step"
	}
	return ""
}

// getOptionName returns the JSON name of a flag, or "" if no operation has it.
func getOptionName(flag string) string {
	for _, op := range operation.List() {
		fields := op.Fields()
		if index := slices.IndexFunc(fields, func(field operation.Field) bool { return "--"+field.Flag() == flag }); index >= 0 {
			return fields[index].Name
		}
	}
	return ""
}

// rewriteCommandReferences replaces the commands and flags in a message with tools and their options.
func rewriteCommandReferences(message string) string {
	if !strings.Contains(message, "--") && !strings.Contains(message, "`") {
		return message
	}
	return getCommandReferencePattern().ReplaceAllStringFunc(message, func(reference string) string {
		if strings.HasPrefix(reference, "--") {
			return cmp.Or(getOptionName(reference), reference)
		}
		invocation, isCommand := strings.CutPrefix(reference, "`")
		invocation = strings.TrimPrefix(strings.TrimSuffix(invocation, "`"), "agent-tty ")
		command, arguments, _ := strings.Cut(invocation, " ")
		toolName := getToolName(command)
		switch {
		case !isCommand || toolName == "":
			return reference
		case arguments == "" || command == "list":
			return toolName
		}
		return toolName + " with " + rewriteCommandReferences(arguments)
	})
}

// getHint returns the next step after a failure, in terms of tools.
func getHint(failure *protocol.Error) string {
	isDefault := failure.Hint == protocol.NewError(failure.Code, "").Hint
	switch {
	case isDefault && failure.Code == protocol.CodeInvalidInput:
		return "The tool's input schema lists its options."
	case isDefault && failure.Code == protocol.CodeSessionNotFound:
		return "pty_list shows the sessions."
	}
	return rewriteCommandReferences(failure.Hint)
}
