package protocol

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// BatchParams holds the parameters of batch.
type BatchParams struct {
	ID        string   `json:"id,omitempty" arg:"[ID]" help:"a session's ID, name or ID prefix, or last"`
	Steps     Document `json:"steps,omitempty" arg:"[JSON]" help:"the steps, as a JSON array or JSON Lines"`
	File      string   `json:"file,omitempty" help:"read the steps from this file, or - for standard input"`
	KeepGoing bool     `json:"keepGoing,omitempty" help:"run the remaining steps after one fails"`
	Force     bool     `json:"force,omitempty" help:"send even if the session does not seem healthy"`
	New       bool     `json:"new,omitempty" help:"create a session for the steps, with the options of create, and destroy it after them"`
	CreateParams

	// SourcePath is the file that Steps was read from, for the step record.
	SourcePath string `json:"-"`
}

// BatchResult holds the outcome of each step.
type BatchResult struct {
	SessionID      string            `json:"sessionId"`
	Steps          []BatchStepResult `json:"steps"`
	CompletedCount int               `json:"completedCount"`
	FailedIndices  []int             `json:"failedIndices"`
}

// BatchStepResult is one step's outcome. In JSON, the fields of Result are merged into the same object.
type BatchStepResult struct {
	Index        int        `json:"index"`
	Kind         string     `json:"kind"`
	Status       string     `json:"status"`
	DurationMs   int64      `json:"durationMs"`
	Error        *Error     `json:"error,omitempty"`
	NoWait       *bool      `json:"noWait,omitempty"`
	RunOutcome   RunOutcome `json:"runOutcome,omitempty"`
	WaitBaseline *int64     `json:"waitBaseline,omitempty"`

	// Result is the operation's own result. After decoding, it is a map of the remaining JSON members.
	Result any `json:"-"`
}

// MarshalJSON implements json.Marshaler.
func (r BatchStepResult) MarshalJSON() ([]byte, error) {
	type plain BatchStepResult
	if r.Result == nil {
		return Marshal(plain(r), ""), nil
	}
	commonJSON, resultJSON := Marshal(plain(r), ""), Marshal(r.Result, "")
	if len(resultJSON) <= len("{}\n") {
		return commonJSON, nil
	}
	// The step's duration replaces the result's. A quote inside a JSON string is escaped, so this finds only the key.
	if before, after, found := bytes.Cut(resultJSON, []byte(`"durationMs":`)); found {
		resultJSON = append(before, bytes.TrimLeft(after, "-0123456789")[1:]...)
	}
	return append(append(commonJSON[:len(commonJSON)-2], ','), resultJSON[1:]...), nil
}

// UnmarshalJSON implements json.Unmarshaler, for a batch that a server ran.
func (r *BatchStepResult) UnmarshalJSON(data []byte) error {
	type plain BatchStepResult
	if err := json.Unmarshal(data, (*plain)(r)); err != nil {
		return err
	}
	var rest map[string]json.RawMessage
	_ = json.Unmarshal(data, &rest)
	for f := range reflect.TypeFor[plain]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		delete(rest, name)
	}
	if len(rest) > 0 {
		r.Result = rest
	}
	return nil
}

// Document is JSON text. Inside other JSON it may be a nested value or a string.
type Document string

// UnmarshalJSON implements json.Unmarshaler.
func (d *Document) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(d))
	}
	*d = Document(data)
	return nil
}
