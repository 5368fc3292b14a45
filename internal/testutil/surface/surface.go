// Package surface pins public names and types in golden files, so that a refactoring cannot change them unnoticed.
package surface

import (
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// UpdateVariable names the environment variable that makes AssertGolden rewrite its file.
const UpdateVariable = "AGENT_TTY_UPDATE_GOLDEN"

// GetDirectory returns the module's directory of golden files.
func GetDirectory(t testing.TB) string {
	t.Helper()
	directory, err := os.Getwd()
	for err == nil && directory != filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			return filepath.Join(directory, "testdata", "surface")
		}
		directory = filepath.Dir(directory)
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// AssertGolden compares the lines, sorted, with testdata/surface/NAME.txt.
func AssertGolden(t testing.TB, name string, lines []string) {
	t.Helper()
	path := filepath.Join(GetDirectory(t), name+".txt")
	actual := slices.Compact(slices.Sorted(slices.Values(lines)))
	if os.Getenv(UpdateVariable) != "" {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.Join(actual, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; set %s=1 to create it", err, UpdateVariable)
	}
	expected := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range expected {
		if !slices.Contains(actual, line) {
			t.Errorf("%s: removed or changed: %s", name, line)
		}
	}
	for _, line := range actual {
		if !slices.Contains(expected, line) {
			t.Errorf("%s: added (set %s=1 to accept): %s", name, UpdateVariable, line)
		}
	}
}

// DescribeType returns one line for each JSON path of the type, with its JSON type.
func DescribeType(path string, t reflect.Type) []string {
	return describeValue(path, t, "", nil)
}

func describeValue(path string, t reflect.Type, modifier string, ancestors []reflect.Type) []string {
	if t.Kind() == reflect.Pointer {
		if modifier == "" {
			modifier = " nullable"
		}
		return describeValue(path, t.Elem(), modifier, ancestors)
	}
	lines := []string{fmt.Sprintf("%s: %s%s", path, getJSONType(t), modifier)}
	if slices.Contains(ancestors, t) {
		return lines
	}
	ancestors = append(slices.Clip(ancestors), t)
	switch getJSONType(t) {
	case "array":
		return append(lines, describeValue(path+"[]", t.Elem(), "", ancestors)...)
	case "map":
		return append(lines, describeValue(path+".*", t.Elem(), "", ancestors)...)
	case "object":
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "-" || !field.IsExported() || field.Anonymous && name == "" || isHiddenByEmbedding(t, field) {
				continue
			}
			if name == "" {
				name = field.Name
			}
			fieldModifier := ""
			if strings.Contains(options, "omit") {
				fieldModifier = " optional"
			}
			lines = append(lines, describeValue(path+"."+name, field.Type, fieldModifier, ancestors)...)
		}
	}
	return lines
}

// isHiddenByEmbedding reports whether a promoted field belongs to an embedded struct that JSON does not flatten.
func isHiddenByEmbedding(t reflect.Type, field reflect.StructField) bool {
	for depth := 1; depth < len(field.Index); depth++ {
		if name, _, _ := strings.Cut(t.FieldByIndex(field.Index[:depth]).Tag.Get("json"), ","); name != "" {
			return true
		}
	}
	return false
}

func getJSONType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage](), kind == reflect.Interface:
		return "any"
	case kind == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "base64"
	case kind == reflect.Slice, kind == reflect.Array:
		return "array"
	case kind == reflect.Map:
		return "map"
	case kind == reflect.Struct:
		return "object"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Float32, kind == reflect.Float64:
		return "number"
	}
	return "integer"
}
