package protocol

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// CreateParams holds the options of a new session.
type CreateParams struct {
	Shell         string      `json:"shell,omitempty" alias:"command" help:"the shell to start when no command is given (default $SHELL)"`
	Cwd           string      `json:"cwd,omitempty" help:"the directory to start in (default the current one)"`
	Cols          *int        `json:"cols,omitempty" help:"width in cells (default 80)"`
	Rows          *int        `json:"rows,omitempty" help:"height in cells (default 24)"`
	Env           Environment `json:"env,omitempty" help:"set NAME=VALUE for the program; the value is never stored"`
	Unset         []string    `json:"unset,omitempty" help:"remove this variable from the program's environment"`
	Term          string      `json:"term,omitempty" help:"the program's TERM (default xterm-256color)"`
	Name          string      `json:"name,omitempty" help:"a name by which to address the session"`
	IdleTimeoutMs *int        `json:"idleTimeoutMs,omitempty" help:"end the session after this many ms without input or output; 0 for never"`
	Scrollback    *int        `json:"scrollback,omitempty" help:"lines of history to keep (default 50000, or $PTY_MAX_BUFFER_LINES)"`
	MaxLogBytes   int64       `json:"maxLogBytes,omitempty" help:"drop the oldest events when the log passes this size on disk (default 2 GiB)"`
	// Owned ends the session when the process that runs create exits, even if it is killed.
	Owned   bool     `json:"owned,omitempty"`
	Command []string `json:"command,omitempty" arg:"-- COMMAND..." help:"the program and its arguments"`
}

// Environment is a list of NAME=VALUE. In JSON it may also be an object.
type Environment []string

// UnmarshalJSON implements json.Unmarshaler.
func (e *Environment) UnmarshalJSON(data []byte) error {
	var object map[string]string
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]string)(e))
	} else if err := json.Unmarshal(data, &object); err != nil {
		return errors.New("each value of env must be a string")
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		*e = append(*e, name+"="+object[name])
	}
	return nil
}

// CreateResult describes a new session.
type CreateResult struct {
	SessionID     string            `json:"sessionId"`
	CreatedAt     Time              `json:"createdAt"`
	Cols          int               `json:"cols"`
	Rows          int               `json:"rows"`
	Shell         string            `json:"shell"`
	Name          string            `json:"name,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
	IdleTimeoutMs int               `json:"idleTimeoutMs,omitempty"`
}

// DestroyParams holds the parameters of destroy.
type DestroyParams struct {
	ID       string `json:"id,omitempty" arg:"[ID]" help:"a session's ID, name or ID prefix, or last"`
	All      bool   `json:"all,omitempty" help:"end every session in the home"`
	Force    bool   `json:"force,omitempty" help:"send SIGKILL at once, without SIGHUP first"`
	NoSettle bool   `json:"noSettle,omitempty" help:"do not wait for the program to process the latest input"`
}

// DestroyResult acknowledges that every process is gone.
type DestroyResult struct {
	SessionID  string   `json:"sessionId,omitempty"`
	SessionIDs []string `json:"sessionIds,omitzero"`
	Destroyed  bool     `json:"destroyed"`
}

// NewParams holds the parameters of new.
type NewParams struct {
	CreateParams
	Initial string `json:"initial,omitempty" help:"a command to run first"`
	NoWait  bool   `json:"noWait,omitempty" help:"do not wait for that command to complete"`
}

// NewResult is a new session and the outcome of its first command.
type NewResult struct {
	CreateResult
	Initial *RunResult `json:"initial,omitempty"`
}
