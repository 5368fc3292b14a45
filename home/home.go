// Package home is the directory that holds sessions: its paths, manifests,
// config, liveness locks, socket addresses and ledger.
package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/oklog/ulid/v2"

	"agent-tty/protocol"
)

// Home is an absolute path. It need not exist until a session is created in it.
type Home string

// Open returns the home at dir, or the default one if dir is empty.
func Open(dir string) (Home, error) {
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", protocol.NewError(protocol.CodeInvalidInput, "there is no default home: %v", err).
				WithHint("Pass --home or set AGENT_TTY_HOME.")
		}
		dir = filepath.Join(user, ".agent-tty")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), protocol.WrapError(protocol.CodeStorageRead, err)
}

func (h Home) path(parts ...string) string {
	return filepath.Join(string(h), filepath.Join(parts...))
}

// Create creates the home, private to this user. An existing directory
// keeps its mode, because the user may have chosen it. Everything created inside is private.
func (h Home) Create() error {
	return protocol.WrapError(protocol.CodeStorageWrite, os.MkdirAll(h.path("sessions"), 0o700))
}

// Exists reports whether a session was ever created in the home.
func (h Home) Exists() bool {
	_, err := os.Stat(h.path("sessions"))
	return err == nil
}

// SessionDir locates one session's files.
type SessionDir struct {
	Home Home
	ID   string
}

// Path returns the session's directory.
func (s SessionDir) Path() string { return s.Home.path("sessions", s.ID) }

func (s SessionDir) path(parts ...string) string {
	return filepath.Join(s.Path(), filepath.Join(parts...))
}

// IsID reports whether s is a complete session ID.
func IsID(s string) bool {
	id, err := ulid.ParseStrict(s)
	return err == nil && id.String() == s
}

// CreateSession creates the directory of a session with a new ID.
func (h Home) CreateSession() (SessionDir, error) {
	if err := h.Create(); err != nil {
		return SessionDir{}, err
	}
	x := h.openIndex(true, indexWriteLockTimeout)
	defer x.close()
	if !x.isStored && x.file != nil {
		if err := x.rebuild(); err != nil {
			return SessionDir{}, err
		}
	}
	s := SessionDir{h, NewID()}
	return s, protocol.WrapError(protocol.CodeStorageWrite, x.applyChange(s, func() error { return os.Mkdir(s.Path(), 0o700) }))
}

// ListSessions lists the home's sessions, oldest first. Entries that are not session directories are skipped.
func (h Home) ListSessions() ([]SessionDir, error) {
	entries, err := os.ReadDir(h.path("sessions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() || !IsID(e.Name()) })
	sessions := make([]SessionDir, len(entries))
	for i, e := range entries {
		sessions[i] = SessionDir{h, e.Name()}
	}
	return sessions, nil
}

// GetSize returns the total size of the session's files in bytes.
func (s SessionDir) GetSize() (total int64) {
	_ = filepath.WalkDir(s.Path(), func(_ string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			if info, err := e.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// Remove deletes the session's files and frees its name.
func (s SessionDir) Remove() error {
	if m, err := s.ReadManifest(); err == nil && m.Name != "" {
		s.releaseName(m.Name)
	}
	// The slow part runs without the index lock. RemoveAll below reports any error.
	if info, err := os.Lstat(s.Path()); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(s.Path())
		for _, e := range entries {
			_ = os.RemoveAll(s.path(e.Name()))
		}
	}
	x := s.Home.openIndex(false, indexWriteLockTimeout)
	defer x.close()
	return protocol.WrapError(protocol.CodeStorageWrite, x.applyChange(s, func() error { return os.RemoveAll(s.Path()) }))
}
