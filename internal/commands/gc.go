package commands

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
	"agent-tty/session/platform"
)

func validateGC(p *protocol.GCParams, _ *operation.Caller) error {
	_, err := parseAge(p.OlderThan)
	return err
}

// parseAge returns 0 for an empty text. The unit M is rejected, because it often means months.
func parseAge(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	const day = 24 * time.Hour
	units := map[byte]time.Duration{
		's': time.Second, 'S': time.Second, 'm': time.Minute, 'h': time.Hour, 'H': time.Hour, 'd': day,
		'D': day,
	}
	unit := units[text[len(text)-1]]
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 32)
	if err != nil || unit == 0 || float64(count)*unit.Seconds() > operation.MaxDurationSeconds {
		return 0, protocol.NewError(protocol.CodeInvalidDuration,
			"olderThan must be a whole number followed by s, m, h or d, got %q", text).
			WithHint("Write it as 30m for minutes, 12h or 7d.")
	}
	return time.Duration(count) * unit, nil
}

// GC removes ended sessions.
var GC = &operation.Op[protocol.GCParams, protocol.GCResult]{
	Spec: operation.Spec{
		Name: "gc", Group: operation.GroupSessions, IgnoresConfig: true,
		Summary: "Remove ended sessions, with their logs and artifacts",
		Details: "Only the selected home is affected, unless --all-homes is given.",
	},
	Validate:    validateGC,
	RunInCaller: runGC,
	FormatText: func(r *protocol.GCResult) string {
		verb := "removed"
		if r.DryRun {
			verb = "would remove"
		}
		return fmt.Sprintf("%s %d sessions, %d bytes", verb, r.RemovedSessionCount, r.TotalBytesFreed)
	},
}

func runGC(_ context.Context, c *operation.Caller, p *protocol.GCParams) (*protocol.GCResult, error) {
	homes := []home.Home{c.Home}
	if p.AllHomes {
		entries, err := home.ListRegisteredHomes()
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !slices.Contains(homes, entry.Path) {
				homes = append(homes, entry.Path)
			}
		}
	}
	r := &protocol.GCResult{DryRun: p.DryRun, DeregisteredHomes: []string{}}
	for _, h := range homes {
		homeResult := protocol.GCHomeResult{
			Home: string(h), Existed: h.Exists(), RemovedSessions: []string{}, SkippedSessions: []protocol.SkippedSession{},
		}
		sessionDirs, err := h.ListSessions()
		if err != nil && !p.AllHomes {
			return nil, err
		}
		if p.DryRun {
			removeSessions(p, sessionDirs, &homeResult)
		} else {
			h.RunBulkUpdate(func() { removeSessions(p, sessionDirs, &homeResult) })
		}
		if p.AllHomes && !p.DryRun && err == nil && len(homeResult.SkippedSessions) == 0 {
			homeResult.Deregistered = deregisterHome(h)
			if homeResult.Deregistered {
				r.DeregisteredHomes = append(r.DeregisteredHomes, string(h))
			}
		}
		r.Homes = append(r.Homes, homeResult)
		r.RemovedSessionCount += len(homeResult.RemovedSessions)
		r.TotalBytesFreed += homeResult.TotalBytesFreed
	}
	return r, nil
}

func removeSessions(p *protocol.GCParams, sessionDirs []home.SessionDir, homeResult *protocol.GCHomeResult) {
	for _, sessionDir := range sessionDirs {
		sizeBytes := sessionDir.GetSize()
		if reason := removeSession(p, sessionDir); reason != "" {
			homeResult.SkippedSessions = append(homeResult.SkippedSessions,
				protocol.SkippedSession{SessionID: sessionDir.ID, Reason: reason})
		} else {
			homeResult.RemovedSessions = append(homeResult.RemovedSessions, sessionDir.ID)
			homeResult.TotalBytesFreed += sizeBytes
		}
	}
}

// deregisterHome registers the home again if a concurrent create, which found it still registered, has added a session.
func deregisterHome(h home.Home) bool {
	wasRegistered, err := h.Unregister()
	if sessionDirs, _ := h.ListSessions(); wasRegistered && len(sessionDirs) > 0 {
		return h.Register() != nil
	}
	return wasRegistered && err == nil
}

// removeSession removes the session, or returns the reason for skipping it.
func removeSession(p *protocol.GCParams, sessionDir home.SessionDir) (reason string) {
	manifest, isLive, err := sessionDir.ReadCurrentManifest()
	switch {
	case isLive && (!manifest.Status.IsEnded() || !session.WaitForRelease(sessionDir, operation.DaemonExitTimeout)):
		return "the session is running"
	case protocol.HasCode(err, protocol.CodeSessionNotFound):
		modifiedAt, isIncomplete := detectIncompleteCreate(sessionDir)
		if !isIncomplete {
			return "the directory holds no session"
		}
		manifest.CreatedAt.Time, manifest.Status = modifiedAt, protocol.StatusFailed
	case err != nil:
		return err.Error()
	case manifest.Status == protocol.StatusFailed && hasForeignDaemon(sessionDir):
		return "the TypeScript tool may still be running the session"
	}
	minimumAge, _ := parseAge(p.OlderThan) // validated
	switch {
	case p.StaleOnly && manifest.Status != protocol.StatusFailed:
		return "the session is not stale"
	case time.Since(manifest.CreatedAt.Time) < minimumAge:
		return "the session is not old enough"
	case p.DryRun:
		return ""
	}
	if manifest.Status == protocol.StatusFailed || session.IsTeardownIncomplete(sessionDir) {
		// Saving the status may fail on a full disk, which is when gc matters most.
		if err := session.Sweep(sessionDir, protocol.StatusDestroyed); protocol.HasCode(err, protocol.CodeTeardownFailed) {
			return err.Error()
		}
	}
	if err := sessionDir.Remove(); err != nil {
		return err.Error()
	}
	return ""
}

// hasForeignDaemon reports whether a daemon of the TypeScript tool, which takes no lock, may be running the session.
func hasForeignDaemon(sessionDir home.SessionDir) bool {
	owner, _ := sessionDir.ReadOwner()
	manifest, _ := sessionDir.ReadManifest()
	return owner.Socket == "" && !manifest.Status.IsEnded() && manifest.HostPID != nil &&
		platform.IsAlive(platform.GetIdentity(*manifest.HostPID))
}

// detectIncompleteCreate reports whether the directory was left by a killed create, and returns its modification time.
func detectIncompleteCreate(sessionDir home.SessionDir) (time.Time, bool) {
	info, err := os.Stat(sessionDir.Path())
	if err != nil {
		return time.Time{}, false
	}
	entries, _ := os.ReadDir(sessionDir.Path())
	return info.ModTime(), time.Since(info.ModTime()) > time.Minute && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return !slices.Contains([]string{"daemon.log", "owner.json", "events.jsonl"}, e.Name()) && !strings.HasPrefix(e.Name(), ".tmp-")
	})
}
