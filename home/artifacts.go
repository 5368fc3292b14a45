package home

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agent-tty/protocol"
)

// Artifact is an entry of artifacts/manifest.json.
type Artifact struct {
	ID            string          `json:"id"`
	Kind          string          `json:"kind"`
	Filename      string          `json:"filename"`
	Path          string          `json:"path,omitempty"` // set when the file is outside the artifacts directory
	SessionID     string          `json:"sessionId"`
	CapturedAtSeq int64           `json:"capturedAtSeq"`
	CreatedAt     protocol.Time   `json:"createdAt"`
	SHA256        string          `json:"sha256,omitempty"`
	Bytes         int64           `json:"bytes,omitempty"`
	Metadata      json.RawMessage `json:"metadata"`
}

type artifactManifest struct {
	Version   int        `json:"version"`
	SessionID string     `json:"sessionId"`
	Artifacts []Artifact `json:"artifacts"`
}

// CreateArtifactDir returns the session's artifacts directory, which it creates.
func (s SessionDir) CreateArtifactDir() (string, error) {
	dir := s.path("artifacts")
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	return dir, nil
}

// GetArtifactPath returns the expected path of the artifact's file.
func (s SessionDir) GetArtifactPath(a Artifact) string {
	if a.Path != "" {
		return a.Path
	}
	return s.path("artifacts", filepath.Base(a.Filename))
}

// ReadArtifacts lists the session's artifacts.
func (s SessionDir) ReadArtifacts() ([]Artifact, error) {
	all, err := s.readArtifacts()
	if !protocol.HasCode(err, protocol.CodeManifestInvalid) {
		return all, err
	}
	// A concurrent append may have been incomplete, so the file is read again under the lock.
	lockFile, lockErr := openLocked(s.path("artifacts", ".lock"))
	if lockErr != nil {
		return nil, err
	}
	defer lockFile.Close()
	return s.readArtifacts()
}

func (s SessionDir) readArtifacts() ([]Artifact, error) {
	path := s.path("artifacts", "manifest.json")
	data, err := readShared(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	var m artifactManifest
	if err := decodeStored(data, &m); err != nil {
		return nil, protocol.NewError(protocol.CodeManifestInvalid, "%s: %v", path, err)
	}
	return m.Artifacts, nil
}

// manifestEnd ends a manifest that has one entry per line.
const manifestEnd = "\n]}\n"

// AddArtifact records the file at path. A file lock serializes concurrent callers.
func (s SessionDir) AddArtifact(path string, a Artifact) error {
	dir, err := s.CreateArtifactDir()
	if err != nil {
		return err
	}
	a.ID, a.SessionID, a.CreatedAt, a.Filename = NewID(), s.ID, protocol.Now(), filepath.Base(path)
	if filepath.Dir(path) != dir {
		a.Path = path
	}
	lockFile, err := openLocked(filepath.Join(dir, ".lock"))
	if err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	defer lockFile.Close()
	manifest := filepath.Join(dir, "manifest.json")
	if appendEntry(manifest, a) {
		return nil
	}
	all, err := s.readArtifacts()
	if err != nil {
		return err
	}
	data := []byte(`{"version":1,"sessionId":"` + s.ID + `","artifacts":[`)
	for _, entry := range append(all, a) {
		line, _ := json.Marshal(entry)
		data = append(append(append(data, '\n'), line...), ',')
	}
	return protocol.WrapError(protocol.CodeStorageWrite, replaceFile(manifest, append(data[:len(data)-1], manifestEnd...)))
}

// appendEntry appends with one write, so its cost does not depend on the number of entries.
// It returns false if the manifest does not end in manifestEnd.
func appendEntry(manifest string, a Artifact) bool {
	f, err := os.OpenFile(manifest, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	end := make([]byte, len(manifestEnd))
	info, err := f.Stat()
	if err != nil {
		return false
	}
	at := info.Size() - int64(len(end))
	if _, err := f.ReadAt(end, at); err != nil || string(end) != manifestEnd {
		return false
	}
	line, _ := json.Marshal(a)
	if _, err := f.WriteAt([]byte(",\n"+string(line)+manifestEnd), at); err != nil {
		_, _ = f.WriteAt(end, at)
		_ = f.Truncate(info.Size())
		return false
	}
	return true
}
