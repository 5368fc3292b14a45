package testfile

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"agent-tty/protocol"
)

// option is a key of a step, with its value in YAML's flow syntax.
type option struct{ key, value string }

// mainOptionByVerb names the option that may be written as the verb's own value.
var mainOptionByVerb = map[string]string{
	"type": "text", "paste": "text", "run": "command", "ask": "prompt", "write": "data", "sendKeys": "keys",
	"signal": "signal", "focus": "state", "mouse": "action", "wait": "text", "expect": "text",
}

// formatStep writes the main option first.
func formatStep(verb string, options []option) string {
	mainIndex := slices.IndexFunc(options, func(o option) bool { return o.key == mainOptionByVerb[verb] })
	if mainIndex == 0 && len(options) == 1 {
		return verb + ": " + options[0].value
	} else if mainIndex > 0 {
		options = slices.Concat(options[mainIndex:mainIndex+1], options[:mainIndex], options[mainIndex+1:])
	}
	entries := make([]string, len(options))
	for index, o := range options {
		entries[index] = o.key + ": " + o.value
	}
	return verb + ": {" + strings.Join(entries, ", ") + "}"
}

// formatString quotes text unless it is a safe plain scalar. Go's escapes for valid UTF-8 are a subset of YAML's.
func formatString(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	isPlain := strings.IndexAny(text, letters+"/") == 0 && strings.Trim(text, letters+"0123456789 _+./-") == "" &&
		!strings.HasSuffix(text, " ") && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text))
	if isPlain {
		return text
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
}

func formatList(texts []string) string {
	elements := make([]string, len(texts))
	for index, text := range texts {
		elements[index] = formatString(text)
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

// formatJSONValue converts a recorded parameter, and also returns the strings that it holds.
func formatJSONValue(value jsontext.Value) (formatted string, texts protocol.StringList) {
	switch {
	case json.Unmarshal(value, &texts) != nil:
		return string(value), nil // a number or a boolean
	case len(texts) == 1:
		return formatString(texts[0]), texts
	}
	return formatList(texts), texts
}

// escapeComment keeps text on one line of printable characters.
func escapeComment(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
