package home

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"agent-tty/protocol"
)

// ManifestVersion is the version of session.json and of the log beside it.
const ManifestVersion = 1

// ReadManifest reads session.json as it is stored.
func (s SessionDir) ReadManifest() (protocol.Manifest, error) {
	var manifest protocol.Manifest
	path := s.path("session.json")
	data, err := readShared(path)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest, s.Home.newNotFoundError(s.ID)
	} else if err != nil {
		return manifest, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	if err := decodeStored(data, &manifest); err != nil {
		return manifest, protocol.NewError(protocol.CodeManifestInvalid, "%s: %v", path, err)
	}
	if manifest.Version > ManifestVersion {
		return manifest, protocol.NewError(protocol.CodeManifestInvalid,
			"%s has format version %d, and this build reads up to %d", path, manifest.Version, ManifestVersion).
			WithHint("Upgrade agent-tty.")
	}
	if manifest.SessionID != s.ID || manifest.Cols < 1 || manifest.Rows < 1 {
		return manifest, protocol.NewError(protocol.CodeManifestInvalid, "%s does not describe session %s", path, s.ID)
	}
	return manifest, nil
}

// ReadCurrentManifest reads the manifest and reports the status failed if the daemon died without updating it.
func (s SessionDir) ReadCurrentManifest() (manifest protocol.Manifest, isLive bool, err error) {
	// The lock is tested first: a daemon writes its last manifest before it releases the lock.
	isLive = s.IsLive()
	manifest, err = s.ReadManifest()
	if err != nil || isLive || manifest.Status.IsEnded() {
		return manifest, isLive, err
	}
	if s.IsLive() { // the daemon acquired the lock after the first test
		return manifest, true, nil
	}
	manifest.Status, manifest.FailureOrigin, manifest.FailureReason = protocol.StatusFailed, "host-death",
		"the daemon ended without closing the session"
	manifest.HostPID, manifest.ChildPID = nil, nil // they may have been reused
	return manifest, false, nil
}

// WriteManifest writes session.json.
func (s SessionDir) WriteManifest(manifest *protocol.Manifest) error {
	manifest.UpdatedAt = protocol.Now()
	path := s.path("session.json")
	if err := writeJSON(path, manifest); err != nil && overwriteManifest(path, manifest) != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	return nil
}

// overwriteManifest writes in place, which succeeds on a full disk.
func overwriteManifest(path string, manifest *protocol.Manifest) error {
	data, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	_, err = f.Write(append(data, bytes.Repeat([]byte{' '}, max(0, int(info.Size())-len(data)))...))
	return err
}
