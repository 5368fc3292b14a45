package script

import (
	"context"
	"reflect"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// Schema prints the JSON Schema of test files.
var Schema = &operation.Op[struct{}, protocol.SchemaResult]{
	Spec: operation.Spec{
		Name: "schema", Group: operation.GroupTools, IgnoresConfig: true, Summary: "Print the JSON Schema of *.tty.yaml test files",
		Example: "agent-tty schema > tty.schema.json",
	},
	RunInCaller: func(context.Context, *operation.Caller, *struct{}) (*protocol.SchemaResult, error) {
		return &protocol.SchemaResult{Schema: protocol.Marshal(buildTestSchema(), "  ")}, nil
	},
	FormatText: func(r *protocol.SchemaResult) string { return string(r.Schema) },
}

// jsonSchema is the subset of JSON Schema draft 7 that the test format needs. Editors support that draft best.
type jsonSchema struct {
	Dialect              string                 `json:"$schema,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Title                string                 `json:"title,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 protocol.StringList    `json:"type,omitempty"`
	Enum                 []string               `json:"enum,omitempty"`
	Pattern              string                 `json:"pattern,omitempty"`
	Items                *jsonSchema            `json:"items,omitempty"`
	MinItems             int                    `json:"minItems,omitempty"`
	AnyOf                []*jsonSchema          `json:"anyOf,omitempty"`
	Required             []string               `json:"required,omitempty"`
	Properties           map[string]*jsonSchema `json:"properties,omitempty"`
	AdditionalProperties any                    `json:"additionalProperties,omitempty"` // false or a *jsonSchema
	Definitions          map[string]*jsonSchema `json:"definitions,omitempty"`
}

func newSchema(description string, types ...string) *jsonSchema {
	return &jsonSchema{Description: description, Type: types}
}

// newTextSchema accepts every scalar, because a test file reads 1.10 and true as text where text is expected.
func newTextSchema(description string) *jsonSchema {
	return newSchema(description, "string", "number", "boolean")
}

func newListSchema(description string, element *jsonSchema) *jsonSchema {
	return &jsonSchema{Description: description, Type: append([]string{"array"}, element.Type...), Items: element,
		Pattern: element.Pattern}
}

func buildTestSchema() *jsonSchema {
	steps := &jsonSchema{Ref: "#/definitions/steps"}
	step := &jsonSchema{AnyOf: []*jsonSchema{steps}}
	for _, op := range operation.List() {
		if op.Describe().BatchVerb != "" {
			step.AnyOf = append(step.AnyOf, buildStepSchema(op))
		}
	}
	size := &jsonSchema{Type: []string{"string"}, Pattern: "^[0-9]+[xX][0-9]+$"}
	files := newSchema("file contents by path, written to the working directory, or with ~/ to HOME", "object")
	env := newSchema("environment variables of the program", "object")
	files.AdditionalProperties, env.AdditionalProperties = newTextSchema(""), newTextSchema("")
	return &jsonSchema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: "agent-tty test", Type: []string{"object"},
		Required: []string{"steps"}, AdditionalProperties: false,
		Properties: map[string]*jsonSchema{
			"name":    newTextSchema("the name of the test (default the file's name)"),
			"command": newListSchema("the program and its arguments (default a shell with no rc files)", newTextSchema("")),
			"sizes":   newListSchema("one run at each COLSxROWS (default 80x24)", size),
			"cwd":     newTextSchema("the working directory, relative to this file (default a temporary one)"),
			"timeout": newSchema("the timeout of one run in ms (default 60000)", "integer"),
			"files":   files, "env": env, "steps": steps,
		},
		Definitions: map[string]*jsonSchema{"steps": {Type: []string{"array"}, Items: step, MinItems: 1}},
	}
}

// buildStepSchema describes {verb: VALUE, options...}, where VALUE is the main argument or a mapping of options.
func buildStepSchema(op operation.Operation) *jsonSchema {
	spec := op.Describe()
	options := buildOptionsSchema(op)
	mainValue := newSchema("", "boolean", "null")
	if mainField := GetMainField(op); mainField != nil {
		mainValue = &jsonSchema{AnyOf: []*jsonSchema{buildFieldSchema(*mainField), mainValue}}
	}
	step := buildOptionsSchema(op)
	step.Required = []string{spec.BatchVerb}
	step.Properties[spec.BatchVerb] = &jsonSchema{Description: spec.Summary, AnyOf: []*jsonSchema{options, mainValue}}
	return step
}

func buildOptionsSchema(op operation.Operation) *jsonSchema {
	options := &jsonSchema{Type: []string{"object"}, Properties: map[string]*jsonSchema{}, AdditionalProperties: false}
	for _, field := range op.Fields() {
		if isTestOption(field) {
			options.Properties[field.Name] = buildFieldSchema(field)
		}
	}
	if acceptsFromEnv(op) {
		options.Properties[fromEnvKey] = newSchema("take the text from this variable of the process that runs check", "string")
	}
	if golden := options.Properties["golden"]; golden != nil {
		golden.Description = "the screen equals the golden file with this name under " + snapshotDirectoryName
	}
	return options
}

func buildFieldSchema(field operation.Field) *jsonSchema {
	switch field.Kind() {
	case reflect.Bool:
		return newSchema(field.Help, "boolean")
	case reflect.Int, reflect.Int64:
		return newSchema(field.Help, "integer")
	case reflect.Float64:
		return newSchema(field.Help, "number")
	case reflect.Slice:
		return newListSchema(field.Help, newTextSchema(""))
	}
	schema := newTextSchema(field.Help)
	schema.Enum = field.Enum
	return schema
}
