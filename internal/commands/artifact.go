package commands

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agent-tty/export"
	"agent-tty/home"
	"agent-tty/protocol"
)

// artifactFile is a file that has been written.
type artifactFile struct {
	path, sha256 string
	bytes        int64
}

// writeArtifact writes a file atomically.
func writeArtifact(path string, isGeneratedName bool, write func(*os.File) error) (artifactFile, error) {
	return createArtifact(path, isGeneratedName, func(path string) (int64, string, error) { return export.WriteFile(path, write) })
}

// createArtifact never lets a generated name replace an earlier artifact, whose manifest entry would then be wrong.
func createArtifact(path string, isGeneratedName bool, write func(path string) (int64, string, error)) (f artifactFile, err error) {
	extension := filepath.Ext(path)
	for f.path = path; isGeneratedName; f.path = strings.TrimSuffix(path, extension) + "-" + strings.ToLower(home.NewID()[20:]) + extension {
		placeholder, err := os.OpenFile(f.path, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			placeholder.Close()
			break
		} else if !errors.Is(err, fs.ErrExist) {
			return f, err
		}
	}
	f.bytes, f.sha256, err = write(f.path)
	if isGeneratedName && err != nil {
		_ = os.Remove(f.path)
	} else if isGeneratedName {
		err = os.Chmod(f.path, 0o600)
	}
	return f, err
}

func (f artifactFile) addToManifest(sessionDir home.SessionDir, kind string, seq int64, metadata json.RawMessage) error {
	err := sessionDir.AddArtifact(f.path, home.Artifact{Kind: kind, CapturedAtSeq: seq, SHA256: f.sha256, Bytes: f.bytes, Metadata: metadata})
	// A home that is full or read-only must not fail a call whose file was written elsewhere.
	if protocol.HasCode(err, protocol.CodeStorageWrite) && !strings.HasPrefix(f.path, sessionDir.Path()) {
		return nil
	}
	return err
}
