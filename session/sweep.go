package session

import (
	"net"
	"os"
	"path/filepath"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

// WaitForRelease waits for the session's daemon to release its lock, and reports whether it did.
func WaitForRelease(sessionDir home.SessionDir, timeout time.Duration) bool {
	return pollUntil(timeout, func() bool { return !sessionDir.IsLive() })
}

func pollUntil(timeout time.Duration, isDone func() bool) bool {
	return home.PollUntil(timeout, 20*time.Millisecond, isDone)
}

// IsTeardownIncomplete reports whether the session's daemon has yet to finish its teardown, or died before it had.
func IsTeardownIncomplete(sessionDir home.SessionDir) bool {
	owner, _ := sessionDir.ReadOwner()
	return hasRuntimeDirectory(owner)
}

// hasRuntimeDirectory detects an unfinished teardown, because a daemon removes that directory last.
func hasRuntimeDirectory(owner home.Owner) bool {
	if owner.Socket == "" {
		return false
	}
	_, err := os.Lstat(filepath.Dir(owner.Socket))
	return err == nil
}

// Sweep cleans up from outside after a session whose daemon is dead, or is
// unresponsive and is killed here. It stores the status in the manifest.
func Sweep(sessionDir home.SessionDir, status protocol.SessionStatus) error {
	owner, isLive := sessionDir.ReadOwner()
	if isLive {
		platform.Kill(owner.Daemon)
		if !WaitForRelease(sessionDir, 2*time.Second) {
			return newTeardownError(sessionDir, []platform.Process{{ProcessIdentity: owner.Daemon, Name: "agent-tty"}})
		}
	}
	// A manifest that cannot be read must not prevent the teardown.
	m, err := sessionDir.ReadManifest()
	if owner.Socket != "" && waitForDaemonExit(owner) && (!m.Status.IsEnded() || hasRuntimeDirectory(owner)) {
		if survivors := platform.TeardownOrphans(getProcessTree(sessionDir, owner)); len(survivors) > 0 {
			return newTeardownError(sessionDir, survivors)
		}
		home.RemoveRuntimeDir(sessionDir.ID, owner.Socket)
	}
	if err != nil || m.Status == status {
		return err
	}
	if !sessionDir.IsLive() {
		sessionDir.Retire()
	}
	m.Status = status
	return sessionDir.WriteManifest(&m)
}

// waitForDaemonExit waits for a daemon that has closed its files while exiting. One
// that keeps running without holding our lock belongs to the home that ours was copied from.
func waitForDaemonExit(owner home.Owner) bool {
	hasExited := func() bool { return !platform.IsAlive(owner.Daemon) }
	if pollUntil(50*time.Millisecond, hasExited) {
		return true
	}
	if conn, err := net.Dial("unix", owner.Socket); err == nil {
		conn.Close()
		return false
	}
	return pollUntil(2*time.Second, hasExited)
}
