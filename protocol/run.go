package protocol

// RunParams is a command for the shell.
type RunParams struct {
	InputTarget
	Command    Bytes  `json:"command,omitempty" arg:"[COMMAND]" help:"the command, which may have several lines"`
	File       string `json:"file,omitempty" help:"read the command from this file, or - for standard input"`
	Timeout    int    `json:"timeout" default:"30000" help:"how many ms to wait for the prompt and the command"`
	NoWait     bool   `json:"noWait,omitempty" help:"return once the command has started; a busy shell is still waited for"`
	Checked    bool   `json:"check,omitempty" help:"fail with COMMAND_FAILED if the status is not 0"`
	MaxOutput  int    `json:"maxOutput" default:"65536" help:"keep the head and tail of output longer than this many bytes; 0 keeps all"`
	UntilInput bool   `json:"untilInput,omitempty" help:"also return, with the screen, once the command waits for input"`
	Delay      int    `json:"delay,omitempty" help:"show the command being typed, with this many ms between characters"`
	Wrap       bool   `json:"wrap,omitempty" help:"the shell is behind ssh, docker exec or the like"`
	SnapshotOptions
}

// RunOutcome is how a run ended.
type RunOutcome string

// The outcomes.
const (
	OutcomeStarted       RunOutcome = "started" // it was not waited for
	OutcomeTyped         RunOutcome = "typed"   // it was not waited for, and went to a program that is not a shell
	OutcomeCompleted     RunOutcome = "completed"
	OutcomeSyntaxError   RunOutcome = "syntaxError"
	OutcomeInterrupted   RunOutcome = "interrupted"
	OutcomeShellStarted  RunOutcome = "shellStarted" // it brought another shell to its prompt
	OutcomeShellExited   RunOutcome = "shellExited"  // a nested or remote shell exited without being asked to
	OutcomeAwaitingInput RunOutcome = "awaitingInput"
	OutcomeIncomplete    RunOutcome = "incomplete"
	OutcomeTimedOut      RunOutcome = "timedOut"
	OutcomeSessionExited RunOutcome = "sessionExited"
)

// RunResult is the answer to a run.
type RunResult struct {
	Accepted bool       `json:"accepted"`
	Seq      int64      `json:"seq"`
	Outcome  RunOutcome `json:"outcome"`
	*RunCompletion
	AttachedSnapshot
}

// RunCompletion is what a run that waits adds to its result.
type RunCompletion struct {
	Completed       bool    `json:"completed"`
	TimedOut        bool    `json:"timedOut"`
	DurationMs      int64   `json:"durationMs"`
	Marker          string  `json:"marker"`
	ExitCode        *int    `json:"exitCode"`
	ExitSignal      *string `json:"exitSignal,omitempty"` // of a shell that died
	Output          string  `json:"output"`
	OutputTruncated bool    `json:"outputTruncated"`
	Cwd             string  `json:"cwd"`
	Screen          string  `json:"screen,omitempty"` // at a timeout or a question; otherwise the last alternate screen
	Foreground      string  `json:"foreground,omitempty"`
}
