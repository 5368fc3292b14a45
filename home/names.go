package home

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"agent-tty/protocol"
)

// ValidateName rejects a name that could not address a session.
func ValidateName(name string) error {
	switch {
	case len(name) > 200 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return protocol.NewError(protocol.CodeInvalidInput, "name must be at most 200 bytes of printable UTF-8")
	case name == LastSessionReference || IsID(strings.ToUpper(name)):
		return protocol.NewError(protocol.CodeInvalidInput, "name %q is reserved: it is `last` or has the form of a session ID", name).
			WithHint("Choose another name.")
	}
	return nil
}

// getPointerPath returns the path of a file that holds a session's ID. Hashing keeps any key inside the home.
func (h Home) getPointerPath(dir, key string) string {
	sum := sha256.Sum256([]byte(key))
	return h.path(dir, hex.EncodeToString(sum[:16]))
}

func (h Home) readPointer(path string) (SessionDir, bool) {
	id, err := os.ReadFile(path)
	s := SessionDir{h, string(id)}
	return s, err == nil && IsID(s.ID) && s.exists()
}

// findByName returns the latest session with the name.
func (h Home) findByName(name string) (SessionDir, bool) {
	return h.readPointer(h.getPointerPath("names", name))
}

// registerExternalName registers the name of a session that another program created or copied, unless a later or live session has it.
func (s SessionDir) registerExternalName(name string) error {
	isTaken := func() bool {
		holder, ok := s.Home.findByName(name)
		return ok && (holder.ID >= s.ID || holder.IsLive())
	}
	if isTaken() {
		return nil
	}
	f, err := s.Home.lockName(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if isTaken() {
		return nil
	}
	if _, err = f.WriteAt([]byte(s.ID), 0); err != nil {
		return err
	}
	return f.Truncate(idSize)
}

// previousHolderFile is the file that holds the ID of the previous session with the same name.
const previousHolderFile = "former"

// ClaimName gives the name to the session if start succeeds. It fails while a
// live session has the name; a file lock serializes claims of one name.
func (s SessionDir) ClaimName(name string, start func() error) error {
	if name == "" {
		return start()
	}
	f, err := s.Home.lockName(name)
	if err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	defer f.Close()
	id, err := io.ReadAll(f)
	if holder := (SessionDir{s.Home, string(id)}); err == nil && IsID(holder.ID) && holder.isActive() {
		return protocol.NewError(protocol.CodeInvalidInput, "the live session %s is already named %q", holder.ID, name).
			WithHint("Choose another name, or destroy that session first.")
	}
	// The name is written first, because the session keeps running if this process is killed during start.
	_, err = f.WriteAt([]byte(s.ID), 0)
	err = protocol.WrapError(protocol.CodeStorageWrite, err)
	if err == nil {
		err = start()
	}
	if err != nil && len(id) == 0 {
		_ = os.Remove(f.Name())
	} else if err != nil {
		_, _ = f.WriteAt(id, 0)
	} else if len(id) > 0 {
		_ = os.WriteFile(s.path(previousHolderFile), id, 0o600) // on failure, an index rebuild finds that session
	}
	return err
}

// lockName retries if the file was removed during the wait for its lock.
func (h Home) lockName(name string) (*os.File, error) {
	if err := os.MkdirAll(h.path("names"), 0o700); err != nil {
		return nil, err
	}
	for {
		f, err := openLocked(h.getPointerPath("names", name))
		if err != nil {
			return nil, err
		}
		lockedInfo, err := f.Stat()
		if err == nil {
			if pathInfo, err := os.Stat(f.Name()); err == nil && os.SameFile(lockedInfo, pathInfo) {
				return f, nil
			}
		}
		f.Close()
		if err != nil {
			return nil, err
		}
	}
}

// releaseName returns the name to its previous session.
func (s SessionDir) releaseName(name string) {
	if holder, _ := s.Home.findByName(name); holder != s {
		return
	}
	f, err := s.Home.lockName(name)
	if err != nil {
		return
	}
	defer f.Close()
	if id, _ := io.ReadAll(f); len(id) > 0 && string(id) != s.ID {
		return
	}
	previous, ok := s.Home.readPointer(s.path(previousHolderFile))
	if ok {
		_, _ = f.WriteAt([]byte(previous.ID), 0)
		return
	}
	_ = os.Remove(f.Name()) // a leftover entry refers to no session and is ignored
	if previous.ID != "" {
		_ = os.Remove(s.Home.getIndexPath()) // the rebuild finds any earlier session with the name
	}
}

// Claim records that a resource outside the home, such as a transcript, belongs to this session.
func (s SessionDir) Claim(resource string) error {
	path := s.Home.getPointerPath("claims", resource)
	if holder, _ := s.Home.readPointer(path); holder == s {
		return nil
	} else if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return replaceFile(path, []byte(s.ID))
}

// FindClaimOwner returns the session that last claimed the resource, if it is live.
func (h Home) FindClaimOwner(resource string) (SessionDir, bool) {
	s, ok := h.readPointer(h.getPointerPath("claims", resource))
	return s, ok && s.IsLive()
}

func (h Home) pruneClaims() {
	entries, _ := os.ReadDir(h.path("claims"))
	for _, e := range entries {
		path := h.path("claims", e.Name())
		// A file that holds no ID is not a claim, and may be the user's.
		if s, _ := h.readPointer(path); IsID(s.ID) && !s.IsLive() {
			_ = os.Remove(path) // a leftover claim is ignored
		}
	}
}
