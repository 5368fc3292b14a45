package clientgen

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// customTypes holds the TypeScript types of Go types that define their own JSON form.
var customTypes = map[reflect.Type]string{
	reflect.TypeFor[protocol.Time]():        "string",
	reflect.TypeFor[protocol.Bytes]():       "string | { base64: string }",
	reflect.TypeFor[protocol.StringList]():  "string | string[]",
	reflect.TypeFor[protocol.Environment](): "string[] | Record<string, string>",
	reflect.TypeFor[protocol.Document]():    "string | Step[]",
	reflect.TypeFor[protocol.Position]():    "string | number",
	reflect.TypeFor[protocol.ErrorCode]():   "ErrorCode",
	reflect.TypeFor[[]byte]():               "string",
}

func isRawJSON(t reflect.Type) bool { return t == reflect.TypeFor[json.RawMessage]() }

// typeScriptWriter spells types for TypeScript, and collects the interfaces that they refer to.
type typeScriptWriter struct{ declarations map[string]string }

func (w *typeScriptWriter) formatType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case customTypes[t] != "":
		return customTypes[t]
	case isRawJSON(t), kind == reflect.Interface:
		return "unknown"
	case kind == reflect.Pointer:
		return w.formatType(t.Elem())
	case kind == reflect.Slice, kind == reflect.Array:
		element := w.formatType(t.Elem())
		if strings.Contains(element, "|") {
			return "(" + element + ")[]"
		}
		return element + "[]"
	case kind == reflect.Map:
		return "Record<string, " + w.formatType(t.Elem()) + ">"
	case kind == reflect.Struct && t.Name() == "":
		return w.formatStruct(t)
	case kind == reflect.Struct:
		return w.declareStruct(t)
	case kind == reflect.String:
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	}
	return "number"
}

func (w *typeScriptWriter) declareStruct(t reflect.Type) (name string) {
	name = getTypeName(t)
	if name == "Error" {
		name = "Failure" // Error is a JavaScript global
	}
	if _, isDeclared := w.declarations[name]; !isDeclared {
		w.declarations[name] = "" // ends the recursion of a type that contains itself
		w.declarations[name] = fmt.Sprintf("export interface %s %s\n\n", name, w.formatStruct(t))
	}
	return name
}

func (w *typeScriptWriter) formatStruct(t reflect.Type) string {
	var source strings.Builder
	for _, field := range listJSONFields(t) {
		name, fieldType := field.jsonName, w.formatType(field.Type)
		if field.isOptional {
			name += "?"
		}
		if field.Type.Kind() == reflect.Pointer && !strings.Contains(field.Tag.Get("json"), "omit") {
			fieldType += " | null"
		}
		fmt.Fprintf(&source, "  %s: %s;\n", name, fieldType)
	}
	if t == reflect.TypeFor[protocol.BatchStepResult]() {
		source.WriteString("  /** The fields of the operation's own result. */\n  [field: string]: unknown;\n")
	}
	return "{\n" + source.String() + "}"
}

func (w *typeScriptWriter) formatParamType(field operation.Field) string {
	if field.Enum != nil && field.Kind() == reflect.String {
		return formatUnion(field.Enum, " | ")
	}
	return w.formatType(field.Type)
}

func formatUnion(values []string, separator string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, separator)
}

func formatDocComment(text string) string {
	if text == "" {
		return ""
	}
	text = strings.ReplaceAll(text, "*/", `*\/`)
	if lines := wrapComment("   *", text); strings.Count(lines, "\n") > 1 {
		return "  /**\n" + lines + "   */\n"
	}
	return "  /** " + text + " */\n"
}

// declareParams returns the name of the method's parameter type.
func (w *typeScriptWriter) declareParams(m method) string {
	if m.fields == nil {
		return "NoParams"
	}
	name := m.goName + "Params"
	var source strings.Builder
	for _, field := range m.fields {
		optionalMark := "?"
		if field.Required() {
			optionalMark = ""
		}
		fmt.Fprintf(&source, "%s  %s%s: %s;\n", formatDocComment(describeField(field)), field.Name, optionalMark, w.formatParamType(field))
	}
	w.declarations[name] = fmt.Sprintf("export interface %s {\n%s}\n\n", name, source.String())
	return name
}

func (m method) getNodeName() string {
	if m.goName == strings.ToUpper(m.goName) {
		return strings.ToLower(m.goName)
	}
	return strings.ToLower(m.goName[:1]) + m.goName[1:]
}

// formatSignatures returns the method's overloads: one with an object, and one with the main parameter first.
func (w *typeScriptWriter) formatSignatures(m method) string {
	paramsType, optionalMark := w.declareParams(m), "?"
	if slices.ContainsFunc(m.fields, operation.Field.Required) {
		optionalMark = ""
	}
	comment, name, resultType := formatDocComment(describeMethod(m)), m.getNodeName(), w.formatType(m.resultType)
	source := fmt.Sprintf("%s  %s(params%s: %s & CallOptions): Promise<%s>;\n", comment, name, optionalMark, paramsType, resultType)
	if m.mainField != nil {
		source += fmt.Sprintf("%s  %s(%s: %s, params?: Partial<%s> & CallOptions): Promise<%s>;\n",
			comment, name, m.mainField.Name, w.formatMainType(m), paramsType, resultType)
	}
	return source
}

// formatMainType excludes objects, which would be taken for the parameters.
func (w *typeScriptWriter) formatMainType(m method) string {
	return strings.TrimSuffix(w.formatParamType(*m.mainField), " | { base64: string }")
}

func (w *typeScriptWriter) formatStep(m method) string {
	paramsType := w.declareParams(m)
	valueType := paramsType + " | true"
	if m.mainField != nil {
		valueType += " | " + w.formatMainType(m)
	}
	return fmt.Sprintf("\n  | ({ %s: %s } & Partial<Omit<%s, %[1]q>>)", m.BatchVerb, valueType, paramsType)
}

const nodeTypesPrelude = `export type NoParams = object;

export interface CallOptions {
  /** Cancels the call. */
  abortSignal?: AbortSignal;
}

`

func generateNodeTypes(methods []method) string {
	types := &typeScriptWriter{declarations: map[string]string{}}
	var clientMethods, sessionMethods, steps strings.Builder
	for _, m := range methods {
		switch {
		case m.isStreaming():
			types.declareParams(m)
			types.formatType(m.resultType)
		case m.idField == nil:
			clientMethods.WriteString(types.formatSignatures(m))
		case m.idField.Required():
			sessionMethods.WriteString(types.formatSignatures(m))
		default:
			clientMethods.WriteString(types.formatSignatures(m))
			sessionMethods.WriteString(types.formatSignatures(m))
		}
		if m.BatchVerb != "" {
			steps.WriteString(types.formatStep(m))
		}
	}
	types.formatType(reflect.TypeFor[protocol.Error]())
	var codes []string
	for _, definition := range protocol.CodeDefinitions {
		codes = append(codes, string(definition.Code))
	}
	var source strings.Builder
	source.WriteString(nodeTypesPrelude)
	fmt.Fprintf(&source, "/** The operations that need no session. */\nexport interface ClientOperations {\n%s}\n\n", &clientMethods)
	fmt.Fprintf(&source, "/** The operations on one session. */\nexport interface SessionOperations {\n%s}\n\n", &sessionMethods)
	fmt.Fprintf(&source, "/** One step of a batch. */\nexport type Step =%s;\n\n", &steps)
	fmt.Fprintf(&source, "export type ErrorCode =\n  | %s;\n\n", formatUnion(codes, "\n  | "))
	for _, name := range slices.Sorted(maps.Keys(types.declarations)) {
		source.WriteString(types.declarations[name])
	}
	return strings.TrimSuffix(source.String(), "\n")
}

func generateNodeTable(methods []method) string {
	var source strings.Builder
	fmt.Fprintf(&source, "export const protocolVersion = %q;\n\n", protocol.Version)
	source.WriteString(`/** @type {{ method: string, op: string, sessionId?: "required" | "optional", mainField?: string }[]} */` + "\n")
	source.WriteString("export const operations = [\n")
	for _, m := range methods {
		if m.isStreaming() {
			continue
		}
		fmt.Fprintf(&source, "  { method: %q, op: %q", m.getNodeName(), m.Name)
		if m.idField != nil && m.idField.Required() {
			source.WriteString(`, sessionId: "required"`)
		} else if m.idField != nil {
			source.WriteString(`, sessionId: "optional"`)
		}
		if m.mainField != nil {
			fmt.Fprintf(&source, ", mainField: %q", m.mainField.Name)
		}
		source.WriteString(" },\n")
	}
	return source.String() + "];\n"
}
