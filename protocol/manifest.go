package protocol

// SessionStatus is the lifecycle state of a session.
type SessionStatus string

// The statuses. Only a running session takes input.
const (
	StatusRunning    SessionStatus = "running"
	StatusExiting    SessionStatus = "exiting"
	StatusExited     SessionStatus = "exited"
	StatusFailed     SessionStatus = "failed"
	StatusDestroying SessionStatus = "destroying"
	StatusDestroyed  SessionStatus = "destroyed"
)

// IsEnded reports whether the status is final.
func (s SessionStatus) IsEnded() bool {
	return s == StatusExited || s == StatusFailed || s == StatusDestroyed
}

// Manifest is session.json.
type Manifest struct {
	Version       int               `json:"version"`
	SessionID     string            `json:"sessionId"`
	CreatedAt     Time              `json:"createdAt"`
	UpdatedAt     Time              `json:"updatedAt"`
	Status        SessionStatus     `json:"status"`
	Command       []string          `json:"command"`
	Cwd           string            `json:"cwd"`
	Name          string            `json:"name,omitempty"`
	Env           map[string]string `json:"env,omitempty"` // names only: values are never stored
	Shell         string            `json:"shell,omitempty"`
	Term          string            `json:"term,omitempty"`
	Cols          int               `json:"cols"`
	Rows          int               `json:"rows"`
	CreationCols  int               `json:"creationCols,omitempty"`
	CreationRows  int               `json:"creationRows,omitempty"`
	IdleTimeoutMs int               `json:"idleTimeoutMs,omitempty"`
	Scrollback    *int              `json:"scrollback,omitempty"`
	Profile       string            `json:"profile,omitempty"`
	LostEvents    int64             `json:"lostEvents,omitempty"` // events that could not be written
	LogBytes      int64             `json:"logBytes,omitempty"`   // the final size of a log that has segments
	FailureReason string            `json:"failureReason,omitempty"`
	FailureOrigin string            `json:"failureOrigin,omitempty"`
	HostPID       *int              `json:"hostPid"`
	ChildPID      *int              `json:"childPid"`
	ExitCode      *int              `json:"exitCode"`
	ExitSignal    *string           `json:"exitSignal"`
	// Sensitive locates the values of sensitive variables in the command line and the name.
	Sensitive []SensitiveValue `json:"sensitive,omitempty"`
}
