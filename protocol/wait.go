package protocol

// TextExpectation is a text to wait for in one source.
type TextExpectation struct {
	Text    string  `json:"text" arg:"TEXT" help:"the text to wait for"`
	MaxWait float64 `json:"maxWait" default:"120" help:"fail after this many seconds; 0 for no limit"`
	Show    bool    `json:"show,omitempty" help:"add the source's content to the result"`
}

// ExpectTextParams is an expectation of a session.
type ExpectTextParams struct {
	Target
	TextExpectation
}

// ExpectTextResult is a wait's result, and the content that it searched.
type ExpectTextResult struct {
	WaitResult
	Content *string `json:"content,omitempty"`
}

// WaitParams is what to wait for.
type WaitParams struct {
	Target
	WaitConditions
	Snapshot SnapshotMode `json:"snapshot,omitempty" enum:"text,styled,diff" help:"add the screen, or the rows that changed, to the result"`
	Timeout  int64        `json:"timeout" default:"600000" help:"fail after this many ms; 0 for no limit"`
	MaxWait  *float64     `json:"maxWait,omitempty" help:"the timeout in seconds"`
}

// ExpectParams is an assertion about the present screen.
type ExpectParams struct {
	Target
	WaitConditions
	Golden   string       `json:"golden,omitempty" help:"the screen equals this golden file"`
	Styles   bool         `json:"styles,omitempty" help:"the golden file includes the styles"`
	Update   bool         `json:"update,omitempty" help:"write the golden file from a stable screen (also AGENT_TTY_UPDATE_GOLDEN=1)"`
	Snapshot SnapshotMode `json:"snapshot,omitempty" enum:"text,styled,diff" help:"add the screen, or the rows that changed, to the result"`
	Timeout  int64        `json:"timeout" default:"5000" help:"fail after this many ms; 0 for no limit"`
}

// Scope is where a wait searches for its text.
type Scope string

// The scopes.
const (
	ScopeScreen     Scope = "screen"
	ScopeCursorLine Scope = "cursor-line"
	ScopeHistory    Scope = "history"
)

// WaitConditions must all hold at once for a wait to end, unless Any is set.
type WaitConditions struct {
	Locator
	Count   *int   `json:"count,omitempty" help:"there are exactly this many matches"`
	Scope   Scope  `json:"scope,omitempty" help:"where to search" enum:"screen,cursor-line,history"`
	Gone    bool   `json:"gone,omitempty" help:"there is no match"`
	Changed string `json:"changed,omitempty" help:"the screen no longer has this screenHash or styleHash"`
	Prompt  bool   `json:"prompt,omitempty" help:"the shell is back at its prompt"`
	Input   bool   `json:"input,omitempty" help:"the foreground program is blocked reading the terminal"`
	// InferInput accepts a prompt as evidence for Input, where the system does not report reads.
	InferInput     bool       `json:"inferInput,omitempty"`
	Exit           bool       `json:"exit,omitempty" help:"the session's program has exited"`
	ExitCode       *int       `json:"exitCode,omitempty" help:"the program, or else the latest command, ended with this status"`
	IdleMs         *int       `json:"idleMs,omitempty" help:"there has been no output for this many ms"`
	ScreenStableMs *int       `json:"screenStableMs,omitempty" help:"the screen's text has not changed for this many ms"`
	CursorRow      *int       `json:"cursorRow,omitempty" help:"the cursor is on this row, from 0"`
	CursorCol      *int       `json:"cursorCol,omitempty" help:"the cursor is in this column, from 0"`
	Title          string     `json:"title,omitempty" help:"the window title matches this RE2 expression"`
	Clipboard      string     `json:"clipboard,omitempty" help:"the text that the program copied contains this text"`
	Bell           bool       `json:"bell,omitempty" help:"the bell has rung since the baseline, or else the latest input"`
	Any            bool       `json:"any,omitempty" help:"one condition is enough"`
	FailOn         StringList `json:"failOn,omitempty" help:"fail at once if this RE2 expression matches"`
	MaskOptions
	AfterSeq *int64 `json:"afterSeq,omitempty" help:"count only what follows this event"`
	NoSettle bool   `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`

	// Assertion is set by expect, for which an unmet condition is ASSERTION_FAILED.
	Assertion *Assertion `json:"assertion,omitempty"`
}

// Assertion carries the options of expect that the daemon evaluates.
type Assertion struct {
	// RenderGolden requests WaitResult.Golden.
	RenderGolden bool `json:"renderGolden,omitempty"`
	WithStyles   bool `json:"withStyles,omitempty"`
	// RequiresContent is a condition: the screen is not blank, or the session has ended.
	RequiresContent bool `json:"requiresContent,omitempty"`
	// Golden, if not empty, is a condition: the screen renders as this text.
	Golden string `json:"golden,omitempty"`
}

// WaitResult says how a wait or an expect ended.
type WaitResult struct {
	Matched       bool    `json:"matched"`
	TimedOut      bool    `json:"timedOut"`
	CapturedAtSeq int64   `json:"capturedAtSeq"`
	MatchedText   string  `json:"matchedText,omitempty"`
	Match         *Span   `json:"match,omitempty"` // absent if the text has left the screen
	Met           string  `json:"met,omitempty"`   // the condition that ended a wait with any
	CursorRow     int     `json:"cursorRow"`
	CursorCol     int     `json:"cursorCol"`
	ScreenHash    string  `json:"screenHash"`
	StyleHash     string  `json:"styleHash"`
	ExitCode      *int    `json:"exitCode,omitempty"`
	ExitSignal    *string `json:"exitSignal,omitempty"`

	// Failure is set if Matched is not: WAIT_TIMEOUT, COMMAND_FAILED or ASSERTION_FAILED.
	Failure  ErrorCode `json:"failure,omitempty"`
	Unmet    []string  `json:"unmet,omitempty"`
	Expected string    `json:"expected,omitempty"`
	Actual   string    `json:"actual,omitempty"`
	Diff     string    `json:"diff,omitempty"` // unified, from the golden file to the screen
	// BaselineNote says why the baseline excludes what the screen shows.
	BaselineNote string `json:"baselineNote,omitempty"`
	Screen       string `json:"screen,omitempty"`
	Foreground   string `json:"foreground,omitempty"`

	// Golden is the screen in the format of a golden file. The result of expect omits it.
	Golden string `json:"golden,omitempty"`
	// UpdatedGolden is the path of the golden file, if expect created or changed it.
	UpdatedGolden string          `json:"updatedGolden,omitempty"`
	Snapshot      *SnapshotResult `json:"snapshot,omitempty"`
}
