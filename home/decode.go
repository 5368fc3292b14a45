package home

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText converts a file's contents to UTF-8, according to its byte order mark.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// DecodeError is a JSON error, worded for the author of the document.
type DecodeError struct {
	// Pointer locates the value in the document.
	Pointer jsontext.Pointer
	// Line is set for invalid syntax, and counts from 1.
	Line    int
	Message string
}

func (e *DecodeError) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	}
	return e.Message
}

// DecodeStrict decodes one JSON value into destination, and rejects unknown and duplicate keys with a *DecodeError.
// Keys match fields regardless of letter case, underscores and dashes. A null keeps a scalar field's default.
func DecodeStrict(data []byte, destination any) error {
	err := json.Unmarshal(data, destination,
		json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), jsonv1.MergeWithLegacySemantics(true))
	if err != nil {
		return DescribeJSONError(err, data)
	}
	return nil
}

// decodeStored ignores unknown keys, which a later release may have added to a stored file.
func decodeStored(data []byte, destination any) error {
	if err := json.Unmarshal(data, destination, jsontext.AllowInvalidUTF8(true)); err != nil {
		return DescribeJSONError(err, data)
	}
	return nil
}

// GetLineNumber returns the number of the line that holds data[offset], from 1.
func GetLineNumber(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(max(offset, 0), int64(len(data)))], []byte("\n"))
}

// DescribeJSONError converts an encoding/json/v2 error from decoding data.
func DescribeJSONError(err error, data []byte) *DecodeError {
	if syntaxError, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return describeSyntaxError(syntaxError, data)
	}
	semanticError, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semanticError.GoType == nil {
		return &DecodeError{Message: err.Error()}
	}
	pointer := semanticError.JSONPointer
	if errors.Is(err, json.ErrUnknownName) {
		return &DecodeError{Pointer: pointer, Message: fmt.Sprintf("unknown field %q", pointer.LastToken())}
	}
	_, isTypeError := errors.AsType[*jsonv1.UnmarshalTypeError](semanticError.Err)
	if !isTypeError && hasCustomDecoder(semanticError.GoType) {
		return &DecodeError{Pointer: pointer, Message: fmt.Sprintf("field %q: %v", pointer.LastToken(), semanticError.Err)}
	}
	expected, actual := describeGoType(semanticError.GoType), describeJSONKind(semanticError.JSONKind)
	if semanticError.JSONKind == '0' && len(semanticError.JSONValue) > 0 {
		actual = string(semanticError.JSONValue)
	}
	if pointer == "" {
		return &DecodeError{Message: fmt.Sprintf("expected %s, got %s", expected, actual)}
	}
	subject := fmt.Sprintf("field %q", pointer.LastToken())
	if index, err := strconv.Atoi(pointer.LastToken()); err == nil {
		subject = fmt.Sprintf("element %d of field %q", index, pointer.Parent().LastToken())
	}
	return &DecodeError{Pointer: pointer, Message: fmt.Sprintf("%s must be %s, got %s", subject, expected, actual)}
}

func describeSyntaxError(err *jsontext.SyntacticError, data []byte) *DecodeError {
	result := &DecodeError{Pointer: err.JSONPointer, Line: GetLineNumber(data, err.ByteOffset)}
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		result.Message = fmt.Sprintf("key %q is given twice", err.JSONPointer.LastToken())
	case errors.Is(err, io.ErrUnexpectedEOF):
		result.Line = GetLineNumber(data, int64(len(bytes.TrimRight(data, " \t\r\n"))))
		result.Message = "not valid JSON: unexpected end of input"
	default:
		result.Message = fmt.Sprintf("not valid JSON: %v", err.Err)
	}
	return result
}

func hasCustomDecoder(goType reflect.Type) bool {
	unmarshaler := reflect.TypeFor[json.Unmarshaler]()
	return goType.Implements(unmarshaler) || reflect.PointerTo(goType).Implements(unmarshaler)
}

func describeGoType(goType reflect.Type) string {
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		return describeGoType(goType.Elem())
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice || kind == reflect.Array:
		return "a list"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "a whole number"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "a number"
	}
	return "an object"
}

func describeJSONKind(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 't', 'f', 'n':
		return kind.String()
	}
	return "another type"
}
