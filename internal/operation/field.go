package operation

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agent-tty/protocol"
)

// MaxDurationSeconds is the limit of every duration parameter. It prevents overflow of time.Duration.
const MaxDurationSeconds = 1e9

// Field is one parameter of an operation, as its struct tags declare it.
type Field struct {
	Name string // json tag; the flag is the same name in kebab case
	// Arg is the arg tag of a positional argument: NAME, [NAME] if optional, NAME... if repeated,
	// or -- NAME... after a double dash.
	Arg     string
	Help    string   // help tag
	Default string   // default tag
	Enum    []string // enum tag: the accepted values, in any letter case
	Alias   string   // alias tag: another name for the flag
	Hidden  bool     // the field has no help tag, and no flag
	Type    reflect.Type

	structIndex      []int
	isDuration       bool
	isSigned         bool // signed tag: negative values are accepted
	isOmittedIfEmpty bool
}

// parseFields reads the struct tags of defaults, and stores each default value in it.
func parseFields(defaults reflect.Value) (fields []Field) {
	for _, structField := range reflect.VisibleFields(defaults.Type()) {
		tag := structField.Tag
		name, jsonOptions, _ := strings.Cut(tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		field := Field{
			Name: name, Arg: tag.Get("arg"), Help: tag.Get("help"), Default: tag.Get("default"), Alias: tag.Get("alias"),
			Hidden: tag.Get("help") == "", Type: structField.Type, structIndex: structField.Index,
			isDuration:       strings.HasSuffix(name, "Ms") || slices.Contains(durationFieldNames, name),
			isSigned:         tag.Get("signed") != "" || name == "afterSeq",
			isOmittedIfEmpty: strings.HasPrefix(jsonOptions, "omit"),
		}
		if enum := tag.Get("enum"); enum != "" {
			field.Enum = strings.Split(enum, ",")
		}
		if field.Default != "" {
			if err := field.Set(defaults.Addr().Interface(), field.Default); err != nil {
				panic(err)
			}
		}
		fields = append(fields, field)
	}
	return fields
}

// durationFieldNames lists the durations whose name has no Ms suffix.
var durationFieldNames = []string{"timeout", "maxWait", "delay", "idleLimit", "at"}

// Flag returns the field's name on the command line, without the leading dashes.
func (f Field) Flag() string {
	var flag strings.Builder
	for _, letter := range f.Name {
		if unicode.IsUpper(letter) {
			flag.WriteByte('-')
		}
		flag.WriteRune(unicode.ToLower(letter))
	}
	return flag.String()
}

// Required reports whether the field is a positional argument that must be given.
func (f Field) Required() bool { return f.Arg != "" && f.Arg[0] != '[' && f.Arg[0] != '-' }

// Kind returns the kind of the field's type, or of its element type for a pointer.
func (f Field) Kind() reflect.Kind {
	if f.Type.Kind() == reflect.Pointer {
		return f.Type.Elem().Kind()
	}
	return f.Type.Kind()
}

// GetValue returns the field's settable value in params.
func (f Field) GetValue(params any) reflect.Value {
	return reflect.ValueOf(params).Elem().FieldByIndex(f.structIndex)
}

// Set parses text from the command line into the field. For a list, it appends an element.
func (f Field) Set(params any, text string) error {
	value := f.GetValue(params)
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(f.Type.Elem()))
		value = value.Elem()
	}
	switch value.Kind() {
	case reflect.Slice:
		value.Set(reflect.Append(value, reflect.ValueOf(text).Convert(f.Type.Elem())))
	case reflect.Bool:
		parsed, err := strconv.ParseBool(text)
		if err != nil {
			return f.newValueError("must be true or false, got %q", text)
		}
		value.SetBool(parsed)
	case reflect.Int, reflect.Int64:
		parsed, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return f.newValueError("must be a whole number, got %q", text)
		}
		value.SetInt(parsed)
	case reflect.Float64:
		parsed, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(parsed) || math.IsInf(parsed, 0) {
			return f.newValueError("must be a finite number, got %q", text)
		}
		value.SetFloat(parsed)
	default:
		value.SetString(text)
	}
	return nil
}

// validateValue applies the rules that all operations share, and converts an enum value to lower case.
func (f Field) validateValue(params any) error {
	value := reflect.Indirect(f.GetValue(params))
	switch {
	case !value.IsValid():
	case f.Required() && (value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0):
		return protocol.NewError(protocol.CodeInvalidInput, "%s is missing or empty: give %s", f.Name, f.Help)
	case f.Enum != nil && value.Kind() == reflect.String && value.String() != "":
		value.SetString(strings.ToLower(value.String()))
		if !slices.Contains(f.Enum, value.String()) {
			return f.newValueError("must be one of %s, got %q", strings.Join(f.Enum, ", "), value.String())
		}
	case !f.isSigned && (value.CanInt() && value.Int() < 0 || value.CanFloat() && value.Float() < 0):
		return f.newValueError("must not be negative, got %v", value)
	case f.isDuration && value.CanInt() && value.Int() > 1000*MaxDurationSeconds:
		return f.newValueError("must be at most %d ms, got %v", int64(1000*MaxDurationSeconds), value)
	case f.isDuration && value.CanFloat() && value.Float() > MaxDurationSeconds:
		return f.newValueError("must be at most %d s, got %v", int64(MaxDurationSeconds), value)
	}
	return nil
}

func (f Field) newValueError(format string, args ...any) error {
	code := protocol.CodeInvalidInput
	if f.isDuration {
		code = protocol.CodeInvalidDuration
	} else if f.Name == "cols" || f.Name == "rows" {
		code = protocol.CodeInvalidDimensions
	}
	return protocol.NewError(code, f.Name+" "+format, args...)
}
