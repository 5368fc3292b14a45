package protocol

// AgentAskParams is a prompt for an agent CLI.
type AgentAskParams struct {
	InputTarget
	Prompt  Bytes   `json:"prompt,omitempty" arg:"[PROMPT]" help:"the prompt, which may have several lines"`
	File    string  `json:"file,omitempty" help:"read the prompt from this file, or - for standard input"`
	Query   string  `json:"query,omitempty" help:"return what follows the last match of this text, instead of the whole reply"`
	IdleMs  *int    `json:"idleMs,omitempty" help:"without a transcript, take this many ms without output for the end of the turn (default 2000)"`
	MaxWait float64 `json:"maxWait" default:"120" help:"give up after this many seconds; 0 for never"`
	TranscriptOptions
}

// AgentAskResult is an agent CLI's answer.
type AgentAskResult struct {
	AskResult
	Retries    int    `json:"retries"` // further presses of Enter
	Transcript string `json:"transcript,omitempty"`
	TurnError  string `json:"turnError,omitempty"`
	Notice     string `json:"notice,omitempty"`
}

// AgentFollowUpParams is a prompt that depends on the previous answer.
type AgentFollowUpParams struct {
	AgentAskParams
	ExpectLast string `json:"expectLast" help:"the previous answer must hold this text"`
}

// AgentStartParams is an agent CLI and where to start it.
type AgentStartParams struct {
	ID      string      `json:"id,omitempty" arg:"[ID]" help:"a session whose shell is to start it (default a new session at 120x40)"`
	Command string      `json:"command" default:"claude" help:"the command line"`
	Accept  bool        `json:"accept,omitempty" help:"say yes if it asks whether to trust the directory"`
	MaxWait float64     `json:"maxWait" default:"120" help:"give up after this many seconds; 0 for never"`
	Force   bool        `json:"force,omitempty" help:"send even if the session does not seem healthy"`
	Cwd     string      `json:"cwd,omitempty" help:"the new session's directory (default the current one)"`
	Name    string      `json:"name,omitempty" help:"a name for the new session"`
	Env     Environment `json:"env,omitempty" help:"set NAME=VALUE in the new session; the value is never stored"`
}

// AgentStartResult says how far an agent CLI has come.
type AgentStartResult struct {
	SessionID string `json:"sessionId"`
	Ready     bool   `json:"ready"`
	Accepted  bool   `json:"accepted"` // a trust dialog was answered
	TimedOut  bool   `json:"timedOut"`
	Screen    string `json:"screen"`
	Notice    string `json:"notice,omitempty"`
}

// TranscriptOptions names an agent CLI's transcript.
type TranscriptOptions struct {
	CLI        string `json:"cli,omitempty" enum:"claude,codex,text" help:"whose transcript it is (default claude, or codex if that is running)"`
	Transcript string `json:"transcript,omitempty" help:"the transcript's file (default where the CLI keeps it)"`
}

// SystemParams chooses a transcript.
type SystemParams struct {
	TranscriptOptions
	Session string `json:"session,omitempty" help:"read the transcript that claude ask found for this session"`
	Cwd     string `json:"cwd,omitempty" help:"read the newest transcript of a CLI started in this directory (default the current one)"`
}

// SystemResult is the latest turn in a transcript.
type SystemResult struct {
	Text       string `json:"text"`
	Complete   bool   `json:"complete"`
	TurnError  string `json:"turnError,omitempty"` // why the turn ended without an answer
	Transcript string `json:"transcript"`
	Notice     string `json:"notice,omitempty"`
}

// ExpectSystemParams is an expectation of a transcript.
type ExpectSystemParams struct {
	TextExpectation
	SystemParams
}

// ExpectSystemResult says whether a transcript came to hold a text.
type ExpectSystemResult struct {
	Matched    bool    `json:"matched"`
	TimedOut   bool    `json:"timedOut"`
	Transcript string  `json:"transcript,omitempty"`
	Content    *string `json:"content,omitempty"`
	Notice     string  `json:"notice,omitempty"`
}
