package clientgen

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"agent-tty/internal/operation"
)

var initialismPattern = regexp.MustCompile(`(Id|Cli|Url)$`)

// goTypeWriter spells types for generated Go code. It refers to the types of package protocol,
// and declares copies of structs from packages that a client must not link.
type goTypeWriter struct {
	qualifier    string // precedes a copied type's name outside package client
	declarations map[string]string
}

func (w *goTypeWriter) formatType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case isProtocolType(t):
		return "protocol." + t.Name()
	case kind == reflect.Pointer:
		return "*" + w.formatType(t.Elem())
	case isRawJSON(t), kind == reflect.Interface:
		return "any"
	case kind == reflect.Slice, kind == reflect.Array:
		return "[]" + w.formatType(t.Elem())
	case kind == reflect.Map:
		return "map[string]" + w.formatType(t.Elem())
	case kind == reflect.Struct && t.Name() == "":
		return w.formatStruct(t)
	case kind == reflect.Struct:
		name := getTypeName(t)
		if _, isDeclared := w.declarations[name]; !isDeclared {
			w.declarations[name] = "" // ends the recursion of a type that contains itself
			w.declarations[name] = fmt.Sprintf("// %s is a JSON object of the protocol.\ntype %[1]s %s\n\n", name, w.formatStruct(t))
		}
		return w.qualifier + name
	}
	return t.Kind().String()
}

func (w *goTypeWriter) formatStruct(t reflect.Type) string {
	var source strings.Builder
	for _, field := range listJSONFields(t) {
		fmt.Fprintf(&source, "%s %s `json:\"%s,omitzero\"`\n", field.Name, w.formatType(field.Type), field.jsonName)
	}
	return "struct {\n" + source.String() + "}"
}

// formatParamType returns a pointer where the zero value differs from the default, so that nil selects the default.
func (w *goTypeWriter) formatParamType(field operation.Field) string {
	kind := field.Kind()
	switch {
	case kind == reflect.Slice && field.Type.Elem().Kind() == reflect.String:
		return "[]string"
	case field.Default != "" && kind == reflect.Int64:
		return "*int" // lets callers write new(5000)
	case field.Default != "" && kind != reflect.String && field.Type.Kind() != reflect.Pointer:
		return "*" + w.formatType(field.Type)
	}
	return w.formatType(field.Type)
}

func (w *goTypeWriter) declareParams(m method) {
	var source strings.Builder
	fmt.Fprintf(&source, "// %sParams holds the parameters of [Client.%[1]s].\ntype %[1]sParams struct {\n", m.goName)
	for _, field := range m.fields {
		source.WriteString(wrapComment("//", describeField(field)))
		name := initialismPattern.ReplaceAllStringFunc(convertToPascalCase(field.Name), strings.ToUpper)
		fmt.Fprintf(&source, "%s %s `json:\"%s,omitzero\"`\n", name, w.formatParamType(field), field.Name)
	}
	w.declarations[m.goName+"Params"] = source.String() + "}\n\n"
}

func generateGoClient(methods []method) (methodsSource, typesSource string) {
	types := &goTypeWriter{declarations: map[string]string{}}
	var source strings.Builder
	source.WriteString("package client\n\nimport (\n\"context\"\n\n\"agent-tty/protocol\"\n)\n\n")
	for _, m := range methods {
		parameters, idArgument, paramsArgument := "ctx context.Context", `""`, "nil"
		if m.idField != nil {
			parameters, idArgument = parameters+", sessionID string", "sessionID"
		}
		if m.fields != nil {
			types.declareParams(m)
			parameters, paramsArgument = parameters+", params "+m.goName+"Params", "params"
		}
		if m.isStreaming() {
			continue
		}
		resultType := types.formatType(m.resultType)
		source.WriteString(wrapComment("//", fmt.Sprintf("%s calls %q. %s", m.goName, m.Name, describeMethod(m))))
		fmt.Fprintf(&source, "func (c *Client) %s(%s) (*%s, error) {\n", m.goName, parameters, resultType)
		fmt.Fprintf(&source, "return callOperation[%s](ctx, c.connection, request{op: %q, sessionID: %s, params: %s})\n}\n\n",
			resultType, m.Name, idArgument, paramsArgument)
	}
	typesSource = "package client\n\nimport \"agent-tty/protocol\"\n\n"
	for _, name := range slices.Sorted(maps.Keys(types.declarations)) {
		typesSource += types.declarations[name]
	}
	return source.String(), typesSource
}

func generateGoTerminal(methods []method) string {
	types := &goTypeWriter{qualifier: "client.", declarations: map[string]string{}}
	var source strings.Builder
	source.WriteString("package ttytest\n\nimport (\n\"agent-tty/client\"\n\"agent-tty/protocol\"\n)\n\n")
	for _, m := range methods {
		if m.idField == nil || m.isStreaming() {
			continue
		}
		parameter, argument := "", ""
		if m.fields != nil {
			parameter, argument = "params client."+m.goName+"Params", ", params"
		}
		fmt.Fprintf(&source, "// %s calls [client.Client.%[1]s], and fails the test on an error.\n", m.goName)
		fmt.Fprintf(&source, "func (term *Terminal) %s(%s) *%s {\nterm.t.Helper()\n", m.goName, parameter, types.formatType(m.resultType))
		fmt.Fprintf(&source, "result, err := term.Client.%s(term.getContext(), term.SessionID%s)\n", m.goName, argument)
		fmt.Fprintf(&source, "term.handleOutcome(%q, result, err)\nreturn result\n}\n\n", m.Name)
	}
	return source.String()
}

func describeMethod(m method) string {
	if m.Summary == "" {
		return ""
	}
	return strings.TrimSpace(m.Summary + ". " + m.Details)
}
