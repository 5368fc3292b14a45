package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"agent-tty/home"
	"agent-tty/internal/forward"
	"agent-tty/internal/operation"
	"agent-tty/internal/rpc"
	"agent-tty/session"
)

const (
	// daemonGCPercent is low because the scrollback holds no pointers, which makes a collection cheap.
	daemonGCPercent = 40
	// clientDrainTimeout matters only to third-party clients: agent-tty's own continue from the log.
	clientDrainTimeout = 2 * time.Second
	// removalDelay lets a recursive removal finish. Files created during it would make it fail.
	removalDelay = 100 * time.Millisecond
)

// runDaemon runs a session's daemon until the session has ended.
func runDaemon() error {
	debug.SetGCPercent(daemonGCPercent)
	stopSignals := make(chan os.Signal, 1)
	signal.Notify(stopSignals, syscall.SIGTERM, os.Interrupt)
	var listener *rpc.Listener
	var watcher *home.SessionWatcher
	s, err := session.Accept(func(sessionDir home.SessionDir, socket string) (err error) {
		// The paths are valid only until create returns, after which the home may be moved.
		watcher = home.NewSessionWatcher(sessionDir, filepath.Dir(socket))
		listener, err = rpc.Listen(socket)
		return err
	})
	if err != nil {
		return err
	}
	handler := forwardHandler{Handler: operation.NewDaemonCaller(s), session: s, executable: forward.GetExecutableIdentity()}
	go listener.Serve(context.Background(), handler)

	socket := s.GetOwner().Socket
	var checkTimer <-chan time.Time
	for {
		// After a failed Destroy the session keeps running, so that it can be destroyed again.
		select {
		case <-stopSignals:
			_ = s.Destroy(context.Background(), false, true)
		case <-watcher.Changes():
			checkTimer = time.After(removalDelay)
		case <-checkTimer:
			if watcher.IsSessionRemoved() {
				_ = s.Destroy(context.Background(), false, true)
			} else if _, err := os.Lstat(socket); err != nil && home.RestoreRuntimeDir(socket) == nil {
				watcher.WatchRuntimeDir(filepath.Dir(socket))
				_ = listener.Rebind() // on failure, destroy still ends the session by its PID
			}
		case <-s.Closed():
			home.RemoveRuntimeDir(s.Dir.ID, socket) // it may have been restored during the teardown
			listener.Close(clientDrainTimeout)
			return nil
		}
	}
}
