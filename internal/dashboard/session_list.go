package dashboard

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

const (
	// pollInterval is the poll interval for a session that keeps changing.
	pollInterval = time.Second
	// debounceDelay coalesces consecutive changes into one redraw.
	debounceDelay = 40 * time.Millisecond
)

// sessionEntry is a row of the session list.
type sessionEntry struct {
	protocol.Manifest
	foreground     string
	isUnresponsive bool      // the daemon is running but does not respond
	isActive       bool      // the session had an event in the last pollInterval
	idleSince      time.Time // zero if unknown
}

// sessionList keeps an entry for each session of a home.
type sessionList struct {
	caller  *operation.Caller
	watcher *fsnotify.Watcher
	dir     string
	changed chan struct{}
	failed  chan error

	mu       sync.Mutex
	sessions map[string]sessionEntry
}

func watchHome(ctx context.Context, c *operation.Caller) (_ *sessionList, err error) {
	if err := c.Home.Create(); err != nil {
		return nil, err
	}
	list := &sessionList{
		caller: c, dir: filepath.Clean(home.SessionDir{Home: c.Home}.Path()),
		changed: make(chan struct{}, 1), failed: make(chan error, 1), sessions: map[string]sessionEntry{},
	}
	list.watcher, err = fsnotify.NewWatcher()
	if err == nil {
		context.AfterFunc(ctx, func() { list.watcher.Close() })
		err = list.watcher.Add(list.dir)
	}
	if err != nil {
		return nil, protocol.NewError(protocol.CodeStorageRead, "cannot watch %s: %v", list.dir, err).
			WithHint("Raise the limit on file watches, or use `list`.")
	}
	if err := list.scanHome(ctx); err != nil {
		return nil, err
	}
	go func() { list.failed <- list.followDirectory(ctx) }()
	return list, nil
}

func (list *sessionList) followDirectory(ctx context.Context) error {
	var debounceTimer <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-debounceTimer:
			debounceTimer = nil
			if !list.caller.Home.Exists() {
				return protocol.NewError(protocol.CodeStorageRead, "%s was removed", list.dir).WithHint("Start the dashboard again.")
			} else if err := list.scanHome(ctx); err != nil {
				return err
			}
			continue
		case <-list.watcher.Events:
		case err := <-list.watcher.Errors:
			if err != nil && !errors.Is(err, fsnotify.ErrEventOverflow) { // a rescan makes up for lost events
				return protocol.WrapError(protocol.CodeStorageRead, err)
			}
		}
		if debounceTimer == nil {
			debounceTimer = time.After(debounceDelay)
		}
	}
}

// scanHome adds new sessions and deletes removed ones.
func (list *sessionList) scanHome(ctx context.Context) error {
	sessionDirs, err := list.caller.Home.ListSessions()
	if err != nil {
		return err
	}
	list.mu.Lock()
	defer list.mu.Unlock()
	present := make(map[string]sessionEntry, len(sessionDirs))
	for _, sessionDir := range sessionDirs {
		if e, ok := list.sessions[sessionDir.ID]; ok {
			present[sessionDir.ID] = e
		} else if sessionDir.ID == os.Getenv(session.IDVariable) { // each redraw would trigger another
			continue
		} else if m, ok := list.readNewManifest(sessionDir); ok {
			present[sessionDir.ID] = sessionEntry{Manifest: m}
			if !m.Status.IsEnded() {
				go list.trackSession(ctx, sessionDir, sessionEntry{Manifest: m})
			}
		}
	}
	list.sessions = present
	list.notifyChange()
	return nil
}

// readNewManifest reads a new session's manifest. If it does not exist yet, its creation triggers another scan.
func (list *sessionList) readNewManifest(sessionDir home.SessionDir) (protocol.Manifest, bool) {
	m, err := readManifest(sessionDir)
	if err != nil {
		_ = list.watcher.Add(sessionDir.Path()) // fails if the session was removed meanwhile
		m, err = readManifest(sessionDir)
	}
	if err == nil {
		_ = list.watcher.Remove(sessionDir.Path()) // most were never watched
	}
	return m, err == nil
}

// readManifest fails only for a session without a manifest. A corrupt manifest is listed as failed.
func readManifest(sessionDir home.SessionDir) (protocol.Manifest, error) {
	m, _, err := sessionDir.ReadCurrentManifest()
	if err != nil && !protocol.HasCode(err, protocol.CodeSessionNotFound) {
		return protocol.Manifest{SessionID: sessionDir.ID, Status: protocol.StatusFailed}, nil
	}
	return m, err
}

// trackSession keeps a live session's entry up to date until the session ends.
func (list *sessionList) trackSession(ctx context.Context, sessionDir home.SessionDir, e sessionEntry) {
	target := protocol.Target{ID: sessionDir.ID}
	const notPolled = -2 // a session without events has seq -1
	for previousSeq := int64(notPolled); ctx.Err() == nil; {
		seq, err := list.pollSession(ctx, sessionDir, &e)
		if err != nil {
			return
		}
		if e.Status.IsEnded() || e.isUnresponsive {
			e.isActive = false
		} else if previousSeq != notPolled {
			e.isActive = seq != previousSeq
		}
		list.updateEntry(e)
		if e.Status.IsEnded() {
			return
		}
		// Poll once more after the last event, because the foreground process can change without output.
		settled := seq == previousSeq || previousSeq == notPolled && time.Since(e.idleSince) > pollInterval
		previousSeq = seq
		if !settled || e.isUnresponsive || !commands.WaitForEvent(ctx, list.caller, target, seq) {
			sleepUnlessCancelled(ctx, pollInterval)
		}
	}
}

// pollSession updates e, and returns the session's last seq. It fails if the session was removed.
func (list *sessionList) pollSession(ctx context.Context, sessionDir home.SessionDir, e *sessionEntry) (seq int64, err error) {
	m, err := readManifest(sessionDir)
	if err != nil || m.Status.IsEnded() {
		*e = sessionEntry{Manifest: m}
		return 0, err
	}
	e.Manifest, e.isUnresponsive, seq = m, true, -1
	frame, err := commands.Frame.Call(ctx, list.caller, &protocol.FrameParams{
		Target: protocol.Target{ID: sessionDir.ID}, ReadPosition: protocol.ReadPosition{NoSettle: true}, SeqOnly: true,
	})
	if err != nil {
		return seq, ctx.Err()
	}
	e.Manifest, seq = frame.Manifest, frame.Seq
	if e.Status.IsEnded() {
		*e = sessionEntry{Manifest: frame.Manifest}
		return seq, nil
	}
	report, err := commands.Health.Call(ctx, list.caller, &protocol.HealthParams{ID: sessionDir.ID, Foreground: true})
	if err == nil && len(report.Sessions) == 1 {
		h := report.Sessions[0]
		e.isUnresponsive = h.Verdict == protocol.VerdictUnresponsive || h.Verdict == protocol.VerdictMultiOwner
		e.foreground = h.Foreground
		if h.IdleMs != nil {
			e.idleSince = time.Now().Add(-time.Duration(*h.IdleMs) * time.Millisecond)
		}
	}
	return seq, nil
}

// updateEntry stores e, and triggers a redraw only if its row changed.
func (list *sessionList) updateEntry(e sessionEntry) {
	list.mu.Lock()
	defer list.mu.Unlock()
	old, ok := list.sessions[e.SessionID]
	if !ok {
		return
	}
	list.sessions[e.SessionID] = e
	wasResized := e.Cols != old.Cols || e.Rows != old.Rows
	if !e.isActive || !old.isActive || e.foreground != old.foreground || e.Status != old.Status || wasResized {
		list.notifyChange()
	}
}

func (list *sessionList) notifyChange() {
	select {
	case list.changed <- struct{}{}:
	default:
	}
}

func (list *sessionList) waitForChange(ctx context.Context) error {
	select {
	case <-list.changed:
		sleepUnlessCancelled(ctx, debounceDelay)
		return nil
	case err := <-list.failed:
		return err
	}
}

// getEntries returns the sessions, sorted by creation time.
func (list *sessionList) getEntries() []sessionEntry {
	list.mu.Lock()
	defer list.mu.Unlock()
	return slices.SortedFunc(maps.Values(list.sessions), func(a, b sessionEntry) int {
		return strings.Compare(a.SessionID, b.SessionID)
	})
}

func sleepUnlessCancelled(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
