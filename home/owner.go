package home

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"agent-tty/protocol"
)

const ownerFile = "owner.json"

// ProcessIdentity distinguishes a process from a later one with the same PID.
type ProcessIdentity struct {
	PID       int    `json:"pid"`
	StartTime string `json:"started"`
}

// Owner is owner.json. The daemon holds a lock on that file for as long as it lives.
type Owner struct {
	Daemon ProcessIdentity `json:"daemon"`
	Child  ProcessIdentity `json:"child"`
	Socket string          `json:"socket"`
	// RecordsSteps is false for a daemon of a release that would reject a request's step field.
	RecordsSteps bool `json:"recordsSteps,omitempty"`
}

// Lock is a daemon's lock on owner.json.
type Lock struct{ file *os.File }

// AcquireLock marks the session as live until the lock is closed or the process ends.
func (s SessionDir) AcquireLock() (*Lock, error) {
	f, err := openLocked(s.path(ownerFile))
	return &Lock{f}, protocol.WrapError(protocol.CodeStorageWrite, err)
}

// Publish writes the daemon's identity and socket path.
func (l *Lock) Publish(o Owner) error {
	o.RecordsSteps = true
	return protocol.WrapError(protocol.CodeStorageWrite, json.NewEncoder(l.file).Encode(o))
}

// Close releases the lock.
func (l *Lock) Close() error { return l.file.Close() }

// IsLive reports whether a daemon holds the session.
func (s SessionDir) IsLive() bool {
	f, err := os.Open(s.path(ownerFile))
	if err != nil {
		return false
	}
	defer f.Close()
	return isLocked(f)
}

// ReadOwner returns the session's latest daemon, and whether it still holds the session.
func (s SessionDir) ReadOwner() (o Owner, live bool) {
	f, err := os.Open(s.path(ownerFile))
	if err != nil {
		return o, false
	}
	defer f.Close()
	_ = json.NewDecoder(f).Decode(&o) // empty while the daemon starts
	return o, isLocked(f)
}

// maxSocketPath is the shortest limit among the platforms (macOS).
const maxSocketPath = 103

const socketName = "socket"

// MakeRuntimeDir creates a private directory with a short path, for the
// session's socket and shell hooks, and returns the socket's path.
func MakeRuntimeDir(id string) (socket string, err error) {
	var failures []error
	for _, base := range listRuntimeBases() {
		socket = filepath.Join(base, id, socketName)
		if len(socket) > maxSocketPath {
			continue
		}
		if err = makePrivateDir(base); err == nil {
			err = os.Mkdir(filepath.Dir(socket), 0o700)
		}
		if err == nil {
			return socket, nil
		}
		failures = append(failures, err)
	}
	return "", protocol.NewError(protocol.CodeStorageWrite, "found no private directory for the socket: %v", errors.Join(failures...)).
		WithHint("Set TMPDIR to a short, writable path.")
}

// RemoveRuntimeDir removes what MakeRuntimeDir made for the session, and nothing else.
func RemoveRuntimeDir(id, socket string) {
	if dir := filepath.Dir(socket); filepath.Base(dir) == id && filepath.Base(socket) == socketName {
		_ = os.RemoveAll(dir)
	}
}

// RestoreRuntimeDir creates the directories of a socket path from MakeRuntimeDir again, if they were removed.
func RestoreRuntimeDir(socket string) error {
	if err := makePrivateDir(filepath.Dir(filepath.Dir(socket))); err != nil {
		return err
	}
	return makePrivateDir(filepath.Dir(socket))
}
