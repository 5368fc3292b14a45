package protocol

import (
	"encoding/json"
)

// ScenarioParams holds the parameters of scenario.
type ScenarioParams struct {
	File    string   `json:"file,omitempty" arg:"[FILE]" help:"the steps as JSON Lines, or - for standard input"`
	Steps   Document `json:"steps,omitempty"` // the file's text
	Session string   `json:"session,omitempty" help:"use this session (default a new shell at 120x40, which is ended after success)"`
	Cwd     string   `json:"cwd,omitempty" help:"the new session's directory (default the current one)"`
	Mode    string   `json:"mode" default:"shell" enum:"shell,claude" help:"the mode of steps that name none"`
	Keep    bool     `json:"keep,omitempty" help:"keep the new session after success too"`
	Force   bool     `json:"force,omitempty" help:"send even if the session does not seem healthy"`

	// SourcePath is the file that Steps was read from, for the step record.
	SourcePath string `json:"-"`
}

// ScenarioResult holds the outcome of each step.
type ScenarioResult struct {
	SessionID string               `json:"sessionId"`
	Passed    bool                 `json:"passed"`
	Kept      bool                 `json:"kept"` // the session was not ended
	Steps     []ScenarioStepResult `json:"steps"`
}

// ScenarioStepResult is one step's outcome.
type ScenarioStepResult struct {
	Index  int    `json:"index"`
	Line   int    `json:"line"`
	Status string `json:"status"`
	Error  *Error `json:"error,omitempty"`
	StepResult
}

// StringList is a list that in JSON may also be one string.
type StringList []string

// UnmarshalJSON implements json.Unmarshaler.
func (t *StringList) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = StringList{""}
	return json.Unmarshal(data, &(*t)[0])
}

// StepParams is one step of a conversation.
type StepParams struct {
	InputTarget
	Name             string     `json:"name,omitempty" help:"the name of the step in its result"`
	Send             string     `json:"send,omitempty" help:"the line to submit"`
	Expect           string     `json:"expect,omitempty" help:"the text to wait for; neither the echo of the line nor older text counts"`
	Guard            StringList `json:"guard,omitempty" help:"send nothing unless this text is on the screen or in the read source"`
	Cleanup          StringList `json:"cleanup,omitempty" help:"send this afterwards, even after a timeout: a named key, text with escapes as for write, or else a line"`
	Mode             string     `json:"mode" default:"shell" enum:"shell,claude" help:"submit as run --no-wait does, or as claude ask does"`
	Read             string     `json:"read" default:"answer" enum:"answer,history,screen,terminal,system" help:"the source to wait on and to return"`
	ScreenFull       bool       `json:"screenFull,omitempty" help:"return the screen with what has scrolled off"`
	HistoryTail      *int       `json:"historyTail,omitempty" help:"return the last this many lines of history (default 80)"`
	HistoryContext   *int       `json:"historyContext,omitempty" help:"return this many lines of history on each side of the expected text instead"`
	SystemCLI        string     `json:"systemCli,omitempty" enum:"claude,codex,text" help:"the CLI whose transcript to read (default claude)"`
	SystemTranscript string     `json:"systemTranscript,omitempty" help:"the transcript's file (default where the CLI keeps it)"`
	MaxWait          float64    `json:"maxWait" default:"120" help:"fail after this many seconds; 0 for no limit"`
}

// StepResult is the result of step.
type StepResult struct {
	Name       string   `json:"name,omitempty"`
	Matched    bool     `json:"matched"`
	TimedOut   bool     `json:"timedOut"`
	Read       string   `json:"read"`
	Text       string   `json:"text"` // the source, before any cleanup
	Evidence   Evidence `json:"evidence,omitempty"`
	Seq        *int64   `json:"seq,omitempty"` // of what was sent
	DurationMs int64    `json:"durationMs"`
}
