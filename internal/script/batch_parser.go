package script

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// Item is one value of a JSON array or of JSON Lines.
type Item struct {
	JSON jsontext.Value
	Line int
}

// IterateItems yields the values of a JSON array or of JSON Lines. An error ends the sequence.
func IterateItems(document protocol.Document) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		data := []byte(strings.TrimPrefix(string(document), "\ufeff"))
		decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
		isArray := decoder.PeekKind() == '['
		if isArray {
			_, _ = decoder.ReadToken()
		}
		line, countedBytes := 1, 0
		for !isArray || decoder.PeekKind() != ']' {
			value, err := decoder.ReadValue()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(Item{}, protocol.WrapError(protocol.CodeInvalidInput, home.DescribeJSONError(err, data)))
				return
			}
			end := int(decoder.InputOffset())
			start := end - len(value)
			line += bytes.Count(data[countedBytes:start], []byte("\n"))
			countedBytes = start
			if !yield(Item{JSON: data[start:end], Line: line}, nil) {
				return
			}
		}
		_, _ = decoder.ReadToken()
		if rest := bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
			line := home.GetLineNumber(data, int64(len(data)-len(rest)))
			yield(Item{}, protocol.NewError(protocol.CodeInvalidInput, "line %d: not valid JSON: text follows the array", line))
		}
	}
}

// parseItems validates every step before any runs. An error is prefixed with the step's index and line.
func parseItems(document protocol.Document, parseItem func(Item) (ParsedStep, error)) ([]ParsedStep, error) {
	var steps []ParsedStep
	for item, err := range IterateItems(document) {
		if err != nil {
			return nil, err
		} else if len(steps) == MaxSteps {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "a script is limited to %d steps", MaxSteps).WithHint("Split it.")
		}
		step, err := parseItem(item)
		if err != nil {
			failure := protocol.PrefixError(err, "step %d (line %d)", len(steps), item.Line)
			failure.Details.StepIndex = new(len(steps))
			return nil, failure
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func parseBatch(c *operation.Caller, document protocol.Document) ([]ParsedStep, error) {
	steps, err := parseItems(document, func(item Item) (ParsedStep, error) {
		op, params, err := decodeStep(c, item.JSON)
		if err != nil {
			return ParsedStep{}, err
		}
		return NewStep(c, op, params, item.Line)
	})
	if err == nil && len(steps) == 0 {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "the batch has no steps").
			WithHint(`Give a JSON array such as [{"run":"ls"}], or --file.`)
	}
	return steps, err
}

// ValidateSteps returns the first error in a batch's steps.
func ValidateSteps(c *operation.Caller, document protocol.Document) error {
	_, err := parseBatch(c, document)
	return err
}

// member is one key and value of a JSON object.
type member struct {
	key   string
	value jsontext.Value
}

// splitObject returns the members of a syntactically valid JSON object, in order.
func splitObject(object jsontext.Value) (members []member) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		key := token.String()
		value, _ := decoder.ReadValue()
		end := int(decoder.InputOffset())
		members = append(members, member{key, object[end-len(value) : end]})
	}
	return members
}

func joinObject(members []member) jsontext.Value {
	object := []byte{'{'}
	for index, m := range members {
		if index > 0 {
			object = append(object, ',')
		}
		object, _ = jsontext.AppendQuote(object, m.key) // a decoded key is valid UTF-8
		object = append(append(object, ':'), m.value...)
	}
	return append(object, '}')
}

// decodeStep reads {"verb": value, options...}, where the value is the main argument, an object of options, or true.
func decodeStep(c *operation.Caller, step jsontext.Value) (op operation.Operation, params any, err error) {
	if step.Kind() != '{' {
		return nil, nil, protocol.NewError(protocol.CodeInvalidInput, `a step must be an object such as {"run":"ls"}, got %.40s`, step)
	}
	members := splitObject(step)
	var keys []string
	for _, m := range members {
		keys = append(keys, m.key)
	}
	op, verbIndex, err := findVerb(keys)
	if err != nil {
		return nil, nil, err
	}
	verb := members[verbIndex]
	options := slices.Delete(members, verbIndex, verbIndex+1)
	switch mainField := GetMainField(op); {
	case verb.value.Kind() == '{':
		options = append(options, splitObject(verb.value)...)
	case verb.value.Kind() == 't':
	case verb.value.Kind() == 'n':
		err = protocol.NewError(protocol.CodeInvalidInput, "the value of %s is null", verb.key)
	case mainField == nil:
		err = protocol.NewError(protocol.CodeInvalidInput, "%s takes true or an object of options, got %.40s", verb.key, verb.value)
	default:
		options = append(options, member{mainField.Name, verb.value})
	}
	if err == nil {
		params, err = decodeOptions(c, op, options)
	}
	if err != nil {
		optionNames := strings.TrimPrefix(operation.FormatOptionNames(op), "id, ")
		return nil, nil, protocol.ToError(err).WithHint("%s takes: %s.", verb.key, optionNames)
	}
	return op, params, nil
}

func decodeOptions(c *operation.Caller, op operation.Operation, options []member) (any, error) {
	var fields []*operation.Field
	for _, option := range options {
		field := operation.FindField(op, option.key)
		switch {
		case field == nil:
			return nil, protocol.NewError(protocol.CodeInvalidInput, "unknown field %q", option.key)
		case field.Name == "id":
			return nil, protocol.NewError(protocol.CodeInvalidInput,
				`field "id" is not allowed in a step: the script selects the session`)
		case slices.Contains(fields, field):
			return nil, protocol.NewError(protocol.CodeInvalidInput, "key %q is given twice", option.key)
		}
		fields = append(fields, field)
	}
	var defaults jsontext.Value
	if c.StepDefaults != nil {
		defaults = c.StepDefaults(op)
	}
	object := joinObject(options)
	if err := operation.RejectEmptyOptions(op, object); err != nil {
		return nil, err
	}
	return operation.DecodeParams(op, defaults, object)
}

// findVerb returns the operation that one of a step's keys names, and the index of that key.
// A key such as "snapshot" is an option, not a second verb, if the other verb has that option.
func findVerb(keys []string) (op operation.Operation, keyIndex int, err error) {
	var verbs []string
	for _, key := range keys {
		if lookupVerb(key) != nil {
			verbs = append(verbs, key)
		}
	}
	for _, verb := range verbs {
		op = lookupVerb(verb)
		isOtherVerb := func(key string) bool { return key != verb && operation.FindField(op, key) == nil }
		if !slices.ContainsFunc(verbs, isOtherVerb) {
			return op, slices.Index(keys, verb), nil
		}
	}
	quotedKeys := make([]string, len(keys))
	for index, key := range keys {
		quotedKeys[index] = strconv.Quote(key)
	}
	return nil, 0, protocol.NewError(protocol.CodeInvalidInput,
		"a step must have exactly one verb, got %d among the keys %s", len(verbs), strings.Join(quotedKeys, ", ")).
		WithHint("The verbs are %s.", strings.Join(listVerbs(), ", "))
}

func lookupVerb(verb string) operation.Operation {
	for _, op := range operation.List() {
		if verb != "" && op.Describe().BatchVerb == verb {
			return op
		}
	}
	return nil
}

func listVerbs() (verbs []string) {
	for _, op := range operation.List() {
		if verb := op.Describe().BatchVerb; verb != "" {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

// GetMainField returns the option that a verb's own value sets, or nil:
// the first positional argument, or else out or text.
func GetMainField(op operation.Operation) *operation.Field {
	fields := op.Fields()
	index := slices.IndexFunc(fields, func(f operation.Field) bool { return f.Arg != "" && f.Name != "id" })
	if index < 0 {
		index = slices.IndexFunc(fields, func(f operation.Field) bool {
			return (f.Name == "out" || f.Name == "text") && f.Kind() != reflect.Bool
		})
	}
	if index < 0 {
		return nil
	}
	return &fields[index]
}
