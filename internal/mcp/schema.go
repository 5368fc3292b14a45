package mcp

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

func (t *tool) buildSchema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, Required: slices.Clone(t.required)}
	described, undescribed, defaults := strings.Fields(t.described), strings.Fields(t.undescribed), t.getDefaults()
	for _, field := range t.op.Fields() {
		isDescribed := slices.Contains(described, field.Name)
		if !isDescribed && !slices.Contains(undescribed, field.Name) {
			continue
		}
		property := buildFieldSchema(field)
		if value, isOverridden := defaults[field.Name]; isOverridden {
			property.Default = value
		}
		if isDescribed {
			property.Description = rewriteCommandReferences(field.Help)
		}
		schema.Properties[field.Name], schema.PropertyOrder = property, append(schema.PropertyOrder, field.Name)
		if field.Required() {
			schema.Required = slices.Insert(schema.Required, 0, field.Name)
		}
	}
	return schema
}

func buildFieldSchema(field operation.Field) *jsonschema.Schema {
	schema := &jsonschema.Schema{Default: json.RawMessage(field.Default)}
	switch kind := field.Kind(); {
	case field.Type == reflect.TypeFor[protocol.Document]():
		schema.Type, schema.Items = "array", &jsonschema.Schema{Type: "object"}
	case field.Type == reflect.TypeFor[protocol.Environment]():
		schema.Type, schema.AdditionalProperties = "object", &jsonschema.Schema{Type: "string"}
	case field.Type == reflect.TypeFor[protocol.StringList]():
		schema.Types, schema.Items = []string{"string", "array"}, &jsonschema.Schema{Type: "string"}
	case kind == reflect.Slice:
		schema.Type, schema.Items = "array", &jsonschema.Schema{Type: "string"}
	case kind == reflect.Bool:
		schema.Type = "boolean"
	case kind == reflect.Float64:
		schema.Type = "number"
	case kind != reflect.String:
		schema.Type = "integer"
	default:
		schema.Type = "string"
		schema.Default, _ = json.Marshal(field.Default)
	}
	if field.Default == "" {
		schema.Default = nil
	}
	for _, value := range field.Enum {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}
