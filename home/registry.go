package home

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"agent-tty/protocol"
)

// RegistryEntry is a home in which this user has created a session.
type RegistryEntry struct {
	Path       Home          `json:"path"`
	LastSeenAt protocol.Time `json:"lastSeenAt"`
}

type registry struct {
	Version int             `json:"version"`
	Homes   []RegistryEntry `json:"homes"`
}

func getRegistryPath() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(user, ".local", "state")
	}
	return filepath.Join(state, "agent-tty", "homes.json"), nil
}

// ListRegisteredHomes lists the registered homes. A corrupt registry counts as empty.
func ListRegisteredHomes() ([]RegistryEntry, error) {
	path, err := getRegistryPath()
	if err != nil {
		return nil, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	data, err := readShared(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	var r registry
	_ = json.Unmarshal(data, &r)
	// A path that is not absolute would make gc collect in its working directory.
	return slices.DeleteFunc(r.Homes, func(entry RegistryEntry) bool { return !filepath.IsAbs(string(entry.Path)) }), nil
}

// GetLastSeenTime returns when a session was last created in or removed from the home.
func (entry RegistryEntry) GetLastSeenTime() protocol.Time {
	if info, err := os.Stat(entry.Path.path("sessions")); err == nil && info.ModTime().After(entry.LastSeenAt.Time) {
		return protocol.Time{Time: info.ModTime()}
	}
	return entry.LastSeenAt
}

// Register adds the home to the registry unless it is there or its path is not valid UTF-8.
func (h Home) Register() error {
	if entries, err := ListRegisteredHomes(); err != nil || !utf8.ValidString(string(h)) ||
		slices.ContainsFunc(entries, h.matchesEntry) {
		return err
	}
	return editRegistry(func(entries []RegistryEntry) []RegistryEntry {
		// Deleted temporary homes would otherwise accumulate and slow every create.
		entries = slices.DeleteFunc(entries, func(entry RegistryEntry) bool {
			return h.matchesEntry(entry) || len(entries) > 200 && !entry.Path.Exists()
		})
		return append(entries, RegistryEntry{h, protocol.Now()})
	})
}

// Unregister removes the home from the registry, and reports whether it was there.
func (h Home) Unregister() (bool, error) {
	if entries, err := ListRegisteredHomes(); err != nil || !slices.ContainsFunc(entries, h.matchesEntry) {
		return false, err
	}
	return true, editRegistry(func(entries []RegistryEntry) []RegistryEntry { return slices.DeleteFunc(entries, h.matchesEntry) })
}

func (h Home) matchesEntry(entry RegistryEntry) bool { return entry.Path == h }

func editRegistry(edit func([]RegistryEntry) []RegistryEntry) error {
	path, err := getRegistryPath()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	lockFile, err := openLocked(path + ".lock")
	if err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	defer lockFile.Close()
	entries, err := ListRegisteredHomes()
	if err != nil {
		return err
	}
	return protocol.WrapError(protocol.CodeStorageWrite, writeJSON(path, registry{1, edit(entries)}))
}
