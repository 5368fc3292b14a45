package home

import "os"

// SessionWatcher reports removals in a session's directory and its runtime directory, without polling.
// It is for a daemon, and lasts until the process exits.
type SessionWatcher struct {
	notifier   *directoryNotifier
	lockFile   *os.File
	sessionDir *os.File
	runtimeDir *os.File
}

// NewSessionWatcher starts watching. Where the system has no directory notifications, Changes never fires.
func NewSessionWatcher(session SessionDir, runtimeDir string) *SessionWatcher {
	watcher := &SessionWatcher{notifier: newDirectoryNotifier()}
	watcher.sessionDir = watcher.notifier.watchDirectory(session.Path())
	watcher.WatchRuntimeDir(runtimeDir)
	watcher.lockFile, _ = os.Open(session.path(ownerFile)) // nil counts as removed
	if watcher.lockFile == nil {
		watcher.notifier.reportChange() // the removal preceded the watch
	}
	return watcher
}

// WatchRuntimeDir replaces the watch of the runtime directory, after it was created again.
func (w *SessionWatcher) WatchRuntimeDir(path string) {
	if w.runtimeDir != nil {
		w.runtimeDir.Close()
	}
	w.runtimeDir = w.notifier.watchDirectory(path)
}

// Changes receives a value after an entry of a watched directory was removed or renamed. Events are coalesced.
func (w *SessionWatcher) Changes() <-chan os.Signal { return w.notifier.changes }

// IsSessionRemoved reports whether the lock file was deleted, after which no caller can find the daemon.
// It is false for a home that was only moved.
func (w *SessionWatcher) IsSessionRemoved() bool { return w.lockFile == nil || isUnlinked(w.lockFile) }

// reportChange does not block if a change is already pending.
func (n *directoryNotifier) reportChange() {
	select {
	case n.changes <- nil:
	default:
	}
}
