package script

import (
	"encoding/json/jsontext"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

const (
	snapshotDirectoryName = "__snapshots__"
	// fromEnvKey takes the text of an input step from a variable of the process that runs check.
	fromEnvKey = "fromEnv"
	// maxStepListDepth allows an alias of a list of steps among the steps, and stops one that contains itself.
	maxStepListDepth   = 4
	maxStepSourceLines = 8
	maxGoldenNameBytes = 64
)

// testStep is a step of a test file. It is decoded for each run, because running a step modifies its parameters.
type testStep struct {
	op       operation.Operation
	options  []member
	line     int
	source   string
	textFrom string // the variable that fromEnv names
}

// appendSteps flattens nested lists, which lets tests share steps through an anchor.
func (t *testCase) appendSteps(steps []testStep, node *yaml.Node, sourceLines []string, depth int) ([]testStep, error) {
	if node.Kind != yaml.SequenceNode {
		return nil, newNodeError(node, "steps must be a list, got %s", describeNode(node))
	} else if depth > maxStepListDepth {
		return nil, newNodeError(node, "lists of steps are nested more than %d deep", maxStepListDepth)
	}
	for _, element := range node.Content {
		element = resolveAlias(element)
		var err error
		switch {
		case len(steps) == MaxSteps:
			err = newNodeError(element, "a test is limited to %d steps", MaxSteps)
		case element.Kind == yaml.SequenceNode && len(element.Content) == 0:
			err = newNodeError(element, "a nested list of steps is empty")
		case element.Kind == yaml.SequenceNode:
			steps, err = t.appendSteps(steps, element, sourceLines, depth+1)
		default:
			steps = append(steps, testStep{line: element.Line, source: extractSource(element, sourceLines)})
			err = t.readStep(&steps[len(steps)-1], element)
		}
		if err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// extractSource returns the lines of a step, from its first column.
func extractSource(node *yaml.Node, sourceLines []string) string {
	if node.Line > len(sourceLines) { // the parser also counts a lone CR as a line break
		return ""
	}
	indentWidth := node.Column - 1
	firstLine := []rune(sourceLines[node.Line-1])
	lines := []string{string(firstLine[min(indentWidth, len(firstLine)):])}
	for _, line := range sourceLines[node.Line:min(node.Line+maxStepSourceLines-1, len(sourceLines))] {
		if len(line) <= indentWidth || strings.TrimSpace(line[:indentWidth]) != "" || indentWidth == 0 {
			break
		}
		lines = append(lines, line[indentWidth:])
	}
	return strings.Join(lines, "\n")
}

func (t *testCase) readStep(step *testStep, node *yaml.Node) error {
	entries, err := readMapping(node, "a step")
	if err != nil {
		return err
	}
	var keys []string
	for _, entry := range entries {
		keys = append(keys, entry.key.Value)
	}
	op, verbIndex, err := findVerb(keys)
	if err != nil {
		return &lineError{node.Line, err}
	}
	step.op = op
	verb := entries[verbIndex]
	entries = slices.Delete(entries, verbIndex, verbIndex+1)
	switch mainField := GetMainField(op); {
	case verb.value.Kind == yaml.MappingNode:
		nested, err := readMapping(verb.value, verb.key.Value)
		if err != nil {
			return err
		}
		entries = append(entries, nested...)
	case isBareVerb(op, verb.value):
	case mainField == nil:
		return newNodeError(verb.value, "%s takes true or a mapping of options, got %s", verb.key.Value, describeNode(verb.value))
	default:
		entries = append(entries, yamlEntry{&yaml.Node{Value: mainField.Name, Line: verb.key.Line}, verb.value})
	}
	for _, entry := range entries {
		if err := t.readOption(step, entry); err != nil {
			return err
		}
	}
	return nil
}

// isBareVerb reports whether the value only selects the verb. For a verb that sends or matches text, true is that text.
func isBareVerb(op operation.Operation, value *yaml.Node) bool {
	isTrue := value.Kind == yaml.ScalarNode && value.Tag == "!!bool" && strings.EqualFold(value.Value, "true")
	mainField := GetMainField(op)
	return (isTrue || isMissing(value)) && (mainField == nil || mainField.Name == "out" || op == commands.Answer)
}

// acceptsFromEnv reports whether the operation's main argument is text for the program.
func acceptsFromEnv(op operation.Operation) bool {
	mainField := GetMainField(op)
	return mainField != nil &&
		(mainField.Type == reflect.TypeFor[protocol.Bytes]() || mainField.Type == reflect.TypeFor[*protocol.Bytes]())
}

func (t *testCase) readOption(step *testStep, entry yamlEntry) (err error) {
	key := entry.key.Value
	if key == fromEnvKey && acceptsFromEnv(step.op) {
		step.textFrom, err = readString(entry.value, key)
		return err
	}
	field := operation.FindField(step.op, key)
	if field == nil || !isTestOption(*field) {
		return &lineError{entry.key.Line, protocol.NewError(protocol.CodeInvalidInput, "unknown key %q", key).
			WithHint("%s takes: %s.", step.op.Describe().BatchVerb, strings.Join(listTestOptions(step.op), ", "))}
	}
	value, err := convertToJSON(entry.value, key, field.Type)
	if err != nil {
		return err
	}
	switch text := entry.value.Value; {
	case field.Name == "golden" && !isValidGoldenName(text):
		return newNodeError(entry.value,
			"golden must be a name of at most %d bytes of letters, digits, _ . and -, got %q", maxGoldenNameBytes, text)
	case (field.Name == "file" || field.Name == "out") && field.Kind() == reflect.String && text != "":
		value = protocol.Marshal(t.resolvePath(text), "")
	}
	step.options = append(step.options, member{key, value})
	return nil
}

// isTestOption excludes update: a test that rewrote its own golden file could never fail.
func isTestOption(field operation.Field) bool {
	return !field.Hidden && field.Name != "id" && field.Name != "update"
}

func listTestOptions(op operation.Operation) (names []string) {
	for _, field := range op.Fields() {
		if isTestOption(field) {
			names = append(names, field.Name)
		}
	}
	return names
}

func isValidGoldenName(name string) bool {
	isInvalid := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
	}
	return name != "" && len(name) <= maxGoldenNameBytes && !strings.ContainsFunc(name, isInvalid)
}

// buildSteps decodes and validates the test's steps for one run.
func (t *testCase) buildSteps(c *operation.Caller, size terminalSize, updateGoldens bool) ([]ParsedStep, error) {
	steps := make([]ParsedStep, len(t.steps))
	for index, step := range t.steps {
		params, err := step.decodeParams(c)
		if expect, ok := params.(*protocol.ExpectParams); ok && expect.Golden != "" {
			expect.Golden, expect.Update = t.getGoldenPath(expect.Golden, size), updateGoldens
		}
		if err == nil {
			steps[index], err = NewStep(c, step.op, params, step.line)
		}
		if err != nil {
			return nil, &lineError{step.line, protocol.PrefixError(err, "%s", step.op.Describe().BatchVerb)}
		}
	}
	return steps, nil
}

func (s *testStep) decodeParams(c *operation.Caller) (any, error) {
	if s.textFrom == "" {
		return decodeOptions(c, s.op, s.options)
	}
	text := os.Getenv(s.textFrom)
	if text == "" {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "%s names the variable %s, which is unset or empty", fromEnvKey,
			s.textFrom).
			WithHint("Set it in the environment of agent-tty check.")
	}
	option := member{GetMainField(s.op).Name, jsontext.Value(protocol.Marshal(protocol.Bytes(text), ""))}
	return decodeOptions(c, s.op, append(slices.Clone(s.options), option))
}
