package protocol

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

var compactOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// Marshal is json.Marshal without the escapes for HTML, and with a final newline.
func Marshal(v any, indent string) []byte {
	options := compactOptions
	if indent != "" {
		options = json.JoinOptions(options, jsontext.WithIndent(indent))
	}
	data, err := json.Marshal(v, options)
	if err != nil {
		panic(err) // our results are plain data
	}
	return append(data, '\n')
}
