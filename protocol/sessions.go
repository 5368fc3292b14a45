package protocol

// LedgerEntry is one past operation. It never holds text that was typed.
type LedgerEntry struct {
	Time       Time      `json:"ts"`
	Op         string    `json:"op"`
	SessionID  string    `json:"sessionId,omitempty"`
	OK         bool      `json:"ok"`
	Code       ErrorCode `json:"code,omitempty"`
	DurationMs int64     `json:"durationMs"`
}

// InspectResult is the result of inspect.
type InspectResult struct {
	Session             Manifest        `json:"session"`
	EventCount          int64           `json:"eventCount"`
	Uptime              int64           `json:"uptime"`
	LastEventSeq        *int64          `json:"lastEventSeq,omitempty"`
	OldestEventSeq      int64           `json:"oldestEventSeq"`
	EventLogBytes       int64           `json:"eventLogBytes"`
	TerminationCategory string          `json:"terminationCategory"`
	Artifacts           ArtifactSummary `json:"artifacts"`
	UsedOfflineReplay   bool            `json:"usedOfflineReplay"`
	RendererRuntime     RendererRuntime `json:"rendererRuntime"`
	Host                *Host           `json:"host,omitempty"`
	Foreground          string          `json:"foreground,omitempty"`
	Notice              string          `json:"notice,omitempty"`
}

// ArtifactSummary counts a session's artifacts.
type ArtifactSummary struct {
	Total        int               `json:"total"`
	ByKind       map[string]int    `json:"byKind"`
	MissingCount int               `json:"missingCount"`
	Health       string            `json:"health"`
	Missing      []MissingArtifact `json:"missing,omitempty"`
}

// MissingArtifact is an entry whose file is gone.
type MissingArtifact struct {
	ID       string `json:"id"`
	Kind     string `json:"kind"`
	Filename string `json:"filename"`
}

// RendererRuntime reports whether screens come from a daemon or a replay.
type RendererRuntime struct {
	Backend string `json:"backend"`
	Mode    string `json:"mode"`
	Status  string `json:"status"`
}

// Host is a live session's daemon.
type Host struct {
	CLIVersion    string `json:"cliVersion"`
	RPCSocketPath string `json:"rpcSocketPath"`
}

// LedgerParams holds the parameters of ledger.
type LedgerParams struct {
	Tail int `json:"tail" default:"20" help:"how many of the latest operations to show"`
}

// LedgerResult is past operations, oldest first.
type LedgerResult struct {
	Entries []LedgerEntry `json:"entries"`
}

// ListParams holds the parameters of list.
type ListParams struct {
	All bool `json:"all,omitempty" help:"include ended sessions"`
}

// ListResult is the home's sessions, oldest first.
type ListResult struct {
	Sessions []SessionSummary `json:"sessions"`
}

// SessionSummary is one row of a listing.
type SessionSummary struct {
	SessionID string        `json:"sessionId"`
	Status    SessionStatus `json:"status"`
	Command   []string      `json:"command"`
	CreatedAt Time          `json:"createdAt"`
	Name      string        `json:"name,omitempty"`
	PID       *int          `json:"pid"`
}
