package protocol

import (
	"encoding/json"
	"reflect"
	"unicode/utf8"
)

// Bytes is text that need not be UTF-8. In JSON it is a string, or {"base64": "..."} if it cannot be one.
type Bytes string

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (b Bytes) MarshalJSON() ([]byte, error) {
	// Escapes could make a long text six times longer; base64 has a known size.
	if len(b) < 1<<20 && utf8.ValidString(string(b)) {
		return json.Marshal(string(b))
	}
	return json.Marshal(encodedBytes{[]byte(b)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(b))
	}
	var encoded encodedBytes
	if json.Unmarshal(data, &encoded) != nil || encoded.Base64 == nil {
		return &json.UnmarshalTypeError{Value: "object", Type: reflect.TypeFor[string]()}
	}
	*b = Bytes(encoded.Base64)
	return nil
}

// ConvertStrings changes a list between string and Bytes.
func ConvertStrings[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}
