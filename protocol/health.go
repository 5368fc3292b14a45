package protocol

// HealthVerdict is the state of a session's daemon.
type HealthVerdict string

// The verdicts.
const (
	VerdictLive         HealthVerdict = "LIVE"
	VerdictEnded        HealthVerdict = "ENDED"
	VerdictStale        HealthVerdict = "STALE"        // the daemon died without closing the session
	VerdictMultiOwner   HealthVerdict = "MULTI_OWNER"  // the process that responds is not the one that holds this home's lock
	VerdictUnresponsive HealthVerdict = "UNRESPONSIVE" // the lock is held, but nothing responds
)

// HealthParams holds the parameters of health.
type HealthParams struct {
	ID         string `json:"id,omitempty" arg:"[ID]" help:"one session (default all)"`
	Foreground bool   `json:"foreground,omitempty" help:"also name each foreground program"`
}

// HealthResult holds a verdict for each session.
type HealthResult struct {
	// HealthilyDrivable is true if some session is LIVE, and none is MULTI_OWNER or UNRESPONSIVE.
	HealthilyDrivable bool            `json:"healthilyDrivable"`
	Sessions          []SessionHealth `json:"sessions"`
}

// SessionHealth is the health of one session.
type SessionHealth struct {
	SessionID         string        `json:"sessionId"`
	Name              string        `json:"name,omitempty"`
	Verdict           HealthVerdict `json:"verdict"`
	HealthilyDrivable bool          `json:"healthilyDrivable"`
	OwnerPID          *int          `json:"ownerPid"`
	IdleMs            *int64        `json:"idleMs"`
	Socket            string        `json:"socket,omitempty"`
	Foreground        string        `json:"foreground,omitempty"`
}

// SocketsResult holds the live sockets.
type SocketsResult struct {
	Sockets []LiveSocket `json:"sockets"`
}

// LiveSocket is the socket of a session's daemon.
type LiveSocket struct {
	SessionID string `json:"sessionId"`
	Path      string `json:"path"`
	PID       int    `json:"pid"`
}
