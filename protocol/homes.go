package protocol

// GCParams chooses the sessions to remove.
type GCParams struct {
	DryRun    bool   `json:"dryRun,omitempty" help:"only list what would be removed"`
	StaleOnly bool   `json:"staleOnly,omitempty" help:"only sessions whose daemon died"`
	AllHomes  bool   `json:"allHomes,omitempty" help:"collect in every registered home, and deregister those left empty"`
	OlderThan string `json:"olderThan,omitempty" help:"only sessions created longer ago than this, such as 30m, 12h or 7d"`
}

// GCResult is the result of gc.
type GCResult struct {
	DryRun              bool           `json:"dryRun"`
	Homes               []GCHomeResult `json:"homes"`
	RemovedSessionCount int            `json:"removedSessionCount"`
	TotalBytesFreed     int64          `json:"totalBytesFreed"`
	DeregisteredHomes   []string       `json:"deregisteredHomes"`
}

// GCHomeResult is the result of gc in one home.
type GCHomeResult struct {
	Home            string           `json:"home"`
	Existed         bool             `json:"existed"`
	RemovedSessions []string         `json:"removedSessions"`
	SkippedSessions []SkippedSession `json:"skippedSessions"`
	TotalBytesFreed int64            `json:"totalBytesFreed"`
	Deregistered    bool             `json:"deregistered"`
}

// SkippedSession is a session that gc did not remove.
type SkippedSession struct {
	SessionID string `json:"sessionId"`
	Reason    string `json:"reason"`
}

// HomeListParams holds the parameters of home list.
type HomeListParams struct {
	All bool `json:"all,omitempty" help:"include homes with no running session"`
}

// HomeListResult lists registered homes.
type HomeListResult struct {
	Homes []HomeSummary `json:"homes"`
}

// HomeSummary is one registered home.
type HomeSummary struct {
	Path           string `json:"path"`
	ActiveSessions int    `json:"activeSessions"`
	TotalSessions  int    `json:"totalSessions"`
	LastSeenAt     Time   `json:"lastSeenAt"`
}

// HomeForgetParams names a home.
type HomeForgetParams struct {
	Path string `json:"path" arg:"PATH" help:"a home's directory"`
}

// HomeForgetResult reports whether the home was registered.
type HomeForgetResult struct {
	Path      string `json:"path"`
	Forgotten bool   `json:"forgotten"`
}
