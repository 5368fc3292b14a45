package operation

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"strings"

	"agent-tty/home"
	"agent-tty/protocol"
)

// DecodeParams decodes JSON objects over the operation's defaults, in order. It does not validate the values.
func DecodeParams(op Operation, objects ...jsontext.Value) (any, error) {
	params := op.NewParams()
	for _, object := range objects {
		if len(object) == 0 {
			continue
		}
		if err := home.DecodeStrict(object, params); err != nil {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "%v", err).
				WithHint("%s takes: %s.", op.Describe().Name, FormatOptionNames(op))
		}
	}
	return params, nil
}

// RejectEmptyOptions fails if the object gives "", or [] for text or regex, for an option where that would mean "not given".
// An unset variable in the caller must not remove a condition.
func RejectEmptyOptions(op Operation, object jsontext.Value) error {
	if !bytes.Contains(object, []byte(`""`)) && !bytes.Contains(object, []byte("[]")) {
		return nil
	}
	var members map[string]jsontext.Value
	_ = json.Unmarshal(object, &members) // DecodeParams reports an invalid object
	for key, value := range members {
		field := FindField(op, key)
		if field == nil || !field.isOmittedIfEmpty || field.Type.Kind() == reflect.Pointer {
			continue
		}
		if string(value) == `""` || string(value) == "[]" && (field.Name == "text" || field.Name == "regex") {
			return protocol.NewError(protocol.CodeInvalidInput, "field %q is empty", key).WithHint("Give a value, or omit the field.")
		}
	}
	return nil
}

// FindField returns the field that home.DecodeStrict matches to a JSON key, or nil.
func FindField(op Operation, key string) *Field {
	name := strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", "")
	fields := op.Fields()
	for i := range fields {
		if strings.EqualFold(fields[i].Name, name) {
			return &fields[i]
		}
	}
	return nil
}

// FormatOptionNames lists the operation's documented fields, for a hint.
func FormatOptionNames(op Operation) string {
	var names []string
	for _, field := range op.Fields() {
		if !field.Hidden {
			names = append(names, field.Name)
		}
	}
	if names == nil {
		return "no options"
	}
	return strings.Join(names, ", ")
}
