package protocol

// HelloResult identifies a server.
type HelloResult struct {
	ProtocolVersion string `json:"protocolVersion"`
	CLIVersion      string `json:"cliVersion"`
	PID             int    `json:"pid"`
	Home            string `json:"home"`
	// DaemonStatus is set on a session's own socket.
	*DaemonStatus
}

// HelloParams holds the parameters of hello.
type HelloParams struct {
	Foreground bool `json:"foreground,omitempty"`
}

// DaemonStatus is the state of a session's daemon.
type DaemonStatus struct {
	Manifest   Manifest `json:"session"`
	LastSeq    int64    `json:"lastSeq"`
	IdleMs     int64    `json:"idleMs"` // since the last input or output
	LogBytes   int64    `json:"logBytes,omitempty"`
	Foreground string   `json:"foreground,omitempty"`
	Cwd        string   `json:"cwd,omitempty"` // at the shell's last prompt
}
