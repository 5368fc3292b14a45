// Package protocol holds what clients and servers exchange: parameters, results, error codes and exit statuses.
package protocol

import (
	"context"
	"errors"
	"fmt"
)

// ErrorCode names a kind of failure. Scripts depend on codes and their exit statuses.
type ErrorCode string

// The codes, in order of exit status.
const (
	CodeInternal          ErrorCode = "INTERNAL_ERROR"
	CodeSkillNotFound     ErrorCode = "SKILL_NOT_FOUND"
	CodeCancelled         ErrorCode = "CANCELLED"
	CodeChecksFailed      ErrorCode = "CHECKS_FAILED"
	CodeInvalidInput      ErrorCode = "INVALID_INPUT"
	CodeInvalidDimensions ErrorCode = "INVALID_DIMENSIONS"
	CodeInvalidDuration   ErrorCode = "INVALID_DURATION"
	CodeInvalidKeys       ErrorCode = "INVALID_KEYS"
	CodeInvalidSignal     ErrorCode = "INVALID_SIGNAL"
	CodeInvalidSessionID  ErrorCode = "INVALID_SESSION_ID"
	CodeSessionNotFound   ErrorCode = "SESSION_NOT_FOUND"
	CodeSessionNotRunning ErrorCode = "SESSION_NOT_RUNNING"
	CodeSessionDestroyed  ErrorCode = "SESSION_ALREADY_DESTROYED"
	CodeHostTimeout       ErrorCode = "HOST_TIMEOUT"
	CodeHostUnreachable   ErrorCode = "HOST_UNREACHABLE"
	CodeExport            ErrorCode = "EXPORT_ERROR"
	CodeStorageRead       ErrorCode = "STORAGE_READ_ERROR"
	CodeStorageWrite      ErrorCode = "STORAGE_WRITE_ERROR"
	CodeManifestInvalid   ErrorCode = "MANIFEST_VALIDATION_ERROR"
	CodeRPC               ErrorCode = "RPC_ERROR"
	CodeProtocol          ErrorCode = "PROTOCOL_ERROR"
	CodeReplay            ErrorCode = "REPLAY_ERROR"
	CodeWaitTimeout       ErrorCode = "WAIT_TIMEOUT"
	CodeCommandFailed     ErrorCode = "COMMAND_FAILED"
	CodeSessionBusy       ErrorCode = "SESSION_BUSY"
	CodeNotAShell         ErrorCode = "NOT_A_SHELL"
	CodeGuardFailed       ErrorCode = "GUARD_FAILED"
	CodeTeardownFailed    ErrorCode = "TEARDOWN_FAILED"
	CodeAssertionFailed   ErrorCode = "ASSERTION_FAILED"
	CodeAmbiguousMatch    ErrorCode = "AMBIGUOUS_MATCH"
)

// CodeDefinition holds the exit status and defaults of a code.
type CodeDefinition struct {
	Code       ErrorCode
	ExitStatus int
	Retryable  bool
	Hint       string // the default next step
}

// CodeDefinitions lists every code.
var CodeDefinitions = [...]CodeDefinition{
	{CodeInternal, ExitFailure, false, "Run `agent-tty doctor`; if it passes, this is a bug worth reporting."},
	{CodeSkillNotFound, ExitFailure, false, "Run `agent-tty skills list`."},
	{CodeCancelled, ExitFailure, false, "The session is not affected; repeat the call to continue."},
	{CodeChecksFailed, ExitFailure, false, "See the error of each failed check or step."},
	{CodeInvalidInput, ExitInvalidInput, false, "Run the command with --help to see its options."},
	{CodeInvalidDimensions, ExitInvalidInput, false, "Give from 1 to 1000 columns and rows."},
	{CodeInvalidDuration, ExitInvalidInput, false, "Give a duration that is not negative."},
	{CodeInvalidKeys, ExitInvalidInput, false, "Name keys as in Enter, Ctrl+C or F5; send text with `type`."},
	{CodeInvalidSignal, ExitInvalidInput, false, "Name a signal such as SIGINT, TERM or hup."},
	{CodeInvalidSessionID, ExitInvalidInput, false, "Run `agent-tty list --all` to see IDs and names."},
	{CodeSessionNotFound, ExitSessionNotFound, false, "Run `agent-tty list --all`, with the --home that the session was created in."},
	{CodeSessionNotRunning, ExitSessionNotRunning, false, "It can still be read and exported; start another with `create`."},
	{CodeSessionDestroyed, ExitSessionNotRunning, false, "It can still be read and exported; start another with `create`."},
	{CodeHostTimeout, ExitHostTimeout, true, "Run `agent-tty health`; `destroy` ends an unresponsive session."},
	{CodeHostUnreachable, ExitHostUnreachable, true, "Run `agent-tty health`; `destroy` ends a session that cannot be reached."},
	{CodeExport, ExitExport, false, "Check the output path and the free space, then export again."},
	{CodeStorageRead, ExitStorage, false, "Check that the path exists and is readable."},
	{CodeStorageWrite, ExitStorage, false, "Check permissions and free space; `gc` frees ended sessions."},
	{CodeManifestInvalid, ExitStorage, false, "Fix or remove the file."},
	{CodeRPC, ExitProtocol, true, "Run `agent-tty health`, then call again."},
	{CodeProtocol, ExitProtocol, false, "Send one JSON object per line, as docs/protocol.md describes."},
	{CodeReplay, ExitReplay, false, "Run `agent-tty inspect` to see what the log holds."},
	{CodeWaitTimeout, ExitWaitTimeout, false, "Check the screen in the result; raise the timeout if the program is only slow."},
	{CodeCommandFailed, ExitCommandFailed, false, "Read the command's output in the result."},
	{CodeSessionBusy, ExitSessionBusy, false, "Wait for the job with `wait --prompt`, or end it with `send-keys Ctrl+C`."},
	{CodeNotAShell, ExitSessionBusy, false, "Use `ask` to submit a line to a program, or `run --wrap` for a shell behind ssh or docker."},
	{CodeGuardFailed, ExitGuardFailed, false, "Nothing was sent. Read the session to see what state it is in."},
	{CodeTeardownFailed, ExitTeardownFailed, false, "End the listed processes, or run `destroy` again."},
	{CodeAssertionFailed, ExitAssertionFailed, false, "Compare expected with actual; the result has the screen."},
	{CodeAmbiguousMatch, ExitAssertionFailed, false, "Nothing was sent. Select one match with --nth, --region or --style."},
}

func (c ErrorCode) getDefinition() CodeDefinition {
	for _, definition := range CodeDefinitions {
		if definition.Code == c {
			return definition
		}
	}
	return CodeDefinitions[0]
}

// ExitStatus returns the process exit status for the code.
func (c ErrorCode) ExitStatus() int { return c.getDefinition().ExitStatus }

// Error is a failure as the envelope shows it.
type Error struct {
	Code      ErrorCode    `json:"code"`
	Message   string       `json:"message"`
	Retryable bool         `json:"retryable"`
	Hint      string       `json:"hint"`
	Details   ErrorDetails `json:"details"`
}

// ErrorDetails holds the values of a failure in machine-readable form.
type ErrorDetails struct {
	SessionID    string             `json:"sessionId,omitempty"`
	StepIndex    *int               `json:"stepIndex,omitempty"`
	BytesWritten *int               `json:"bytesWritten,omitempty"`
	Foreground   string             `json:"foreground,omitempty"`
	Screen       string             `json:"screen,omitempty"`
	Output       string             `json:"output,omitempty"`
	Outcome      string             `json:"outcome,omitempty"`
	Unmet        []string           `json:"unmet,omitempty"`
	Candidates   []Span             `json:"candidates,omitempty"`
	Survivors    []SurvivingProcess `json:"survivors,omitempty"`
}

// SurvivingProcess is a process that outlived a teardown.
type SurvivingProcess struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
}

// NewError returns an error with the code's default hint.
func NewError(code ErrorCode, format string, args ...any) *Error {
	definition := code.getDefinition()
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: definition.Retryable, Hint: definition.Hint}
}

func (e *Error) Error() string { return e.Message }

// WithHint replaces the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithDetails replaces the details.
func (e *Error) WithDetails(d ErrorDetails) *Error {
	e.Details = d
	return e
}

// PrefixError returns a copy of err whose message starts with the formatted location.
func PrefixError(err error, format string, args ...any) *Error {
	e := *ToError(err)
	e.Message = fmt.Sprintf(format, args...) + ": " + e.Message
	return &e
}

// WrapError gives the code to an error that has none. It returns nil for nil.
func WrapError(code ErrorCode, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) {
		return NewError(CodeCancelled, "the call was cancelled")
	}
	return NewError(code, "%v", err)
}

// ToError returns err as an Error, with INTERNAL_ERROR if it has no code.
func ToError(err error) *Error {
	e, _ := errors.AsType[*Error](WrapError(CodeInternal, err))
	return e
}

// HasCode reports whether err has the code.
func HasCode(err error, code ErrorCode) bool { return err != nil && ToError(err).Code == code }
