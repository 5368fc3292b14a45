package script

import (
	"encoding/json/jsontext"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"agent-tty/protocol"
)

// maxMergeDepth stops a merge key that refers to its own mapping.
const maxMergeDepth = 16

// lineError is an error at a line of a test file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return e.err.Error() }

func newNodeError(node *yaml.Node, format string, args ...any) error {
	return &lineError{node.Line, fmt.Errorf(format, args...)}
}

// yamlEntry is one key and value of a mapping.
type yamlEntry struct{ key, value *yaml.Node }

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// isMissing reports whether a key has no value at all. An explicit null or ~ is text, like any other scalar.
func isMissing(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Tag == "!!null" && node.Value == ""
}

func describeNode(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case isMissing(node):
		return "no value"
	}
	return strconv.Quote(node.Value)
}

// readMapping returns a mapping's entries, with merge keys expanded. It rejects a duplicate key.
func readMapping(node *yaml.Node, name string) ([]yamlEntry, error) {
	return readMergedMapping(resolveAlias(node), name, 0)
}

func readMergedMapping(node *yaml.Node, name string, depth int) (entries []yamlEntry, err error) {
	if node.Kind != yaml.MappingNode {
		return nil, newNodeError(node, "%s must be a mapping, got %s", name, describeNode(node))
	} else if depth > maxMergeDepth {
		return nil, newNodeError(node, "merge keys in %s are nested more than %d deep", name, maxMergeDepth)
	}
	var mergeSources []*yaml.Node
	seenKeys := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolveAlias(pair[0]), resolveAlias(pair[1])
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, newNodeError(key, "a key of %s must be a string, got %s", name, describeNode(key))
		case seenKeys[key.Value]:
			return nil, newNodeError(key, "key %q is given twice", key.Value)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			mergeSources = value.Content
		case key.Tag == "!!merge":
			mergeSources = []*yaml.Node{value}
		default:
			entries = append(entries, yamlEntry{key, value})
		}
		seenKeys[key.Value] = true
	}
	for _, source := range mergeSources {
		merged, err := readMergedMapping(resolveAlias(source), name, depth+1)
		if err != nil {
			return nil, err
		}
		for _, entry := range merged {
			if !seenKeys[entry.key.Value] {
				seenKeys[entry.key.Value] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// readString returns a scalar as it is written: no, 1.10 and null are strings.
func readString(node *yaml.Node, name string) (string, error) {
	node = resolveAlias(node)
	if node.Kind != yaml.ScalarNode || isMissing(node) {
		return "", newNodeError(node, "%s must be a string, got %s; quote text that starts with punctuation", name, describeNode(node))
	}
	// In `type: !ls -l`, the parser takes the first word for a tag and drops it from the value.
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return "", newNodeError(node, "%s starts with the YAML tag %s; quote the text", name, node.Tag)
	}
	return node.Value, nil
}

// readStrings accepts a list of scalars, or a single one.
func readStrings(node *yaml.Node, name string) ([]string, error) {
	elements := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		elements = node.Content
	}
	texts := make([]string, len(elements))
	for index, element := range elements {
		var err error
		if texts[index], err = readString(element, name); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// convertToJSON converts a YAML value according to the Go type of its field, not according to its spelling.
func convertToJSON(node *yaml.Node, name string, fieldType reflect.Type) (jsontext.Value, error) {
	if fieldType.Kind() == reflect.Pointer {
		fieldType = fieldType.Elem()
	}
	scalar := "" // stays invalid for a list or a mapping
	if node.Kind == yaml.ScalarNode {
		scalar = node.Value
	}
	switch fieldType.Kind() {
	case reflect.Slice:
		texts, err := readStrings(node, name)
		return protocol.Marshal(texts, ""), err
	case reflect.Bool:
		if value := strings.ToLower(scalar); value == "true" || value == "false" {
			return jsontext.Value(value), nil
		}
		return nil, newNodeError(node, "%s must be true or false, got %s", name, describeNode(node))
	case reflect.Int, reflect.Int64:
		value, err := strconv.ParseInt(scalar, 10, 64)
		if err != nil {
			return nil, newNodeError(node, "%s must be a whole number, got %s", name, describeNode(node))
		}
		return strconv.AppendInt(nil, value, 10), nil
	case reflect.Float64:
		if value := jsontext.Value(scalar); value.IsValid() && value.Kind() == '0' {
			return value, nil
		}
		return nil, newNodeError(node, "%s must be a number, got %s", name, describeNode(node))
	}
	text, err := readString(node, name)
	return protocol.Marshal(text, ""), err
}
