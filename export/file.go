package export

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"agent-tty/export/timeline"
)

// WriteFile creates the file at path atomically: a reader sees the old file or the
// complete new one, and a failure leaves no temporary file. It returns the
// size and the SHA-256 in hex.
func WriteFile(path string, write func(*os.File) error) (bytes int64, sum string, err error) {
	temp, err := createTempFile(path)
	if err != nil {
		return 0, "", err
	}
	defer temp.remove()
	if err := write(temp.File); err != nil {
		return 0, "", err
	}
	hash := sha256.New()
	if bytes, err = io.Copy(hash, io.NewSectionReader(temp, 0, math.MaxInt64)); err != nil {
		return 0, "", err
	}
	if err := temp.Close(); err != nil {
		return 0, "", err
	}
	return bytes, hex.EncodeToString(hash.Sum(nil)), temp.commit()
}

// tempFile is a temporary file in the directory of path, to which commit renames it.
type tempFile struct {
	*os.File
	path string
}

func createTempFile(path string) (*tempFile, error) {
	existing, err := os.Stat(path)
	if err == nil {
		// Renaming would replace a device, or a link rather than its target.
		if !existing.Mode().IsRegular() {
			return nil, timeline.NewUsageError("%s is not a regular file; give a file name to write", path)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	name := filepath.Join(filepath.Dir(path), ".agent-tty-"+rand.Text()+".tmp")
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return &tempFile{f, path}, nil
}

func (temp *tempFile) copyTo(w io.Writer) error {
	_, err := io.Copy(w, io.NewSectionReader(temp, 0, math.MaxInt64))
	return err
}

// commit renames the closed file to its final path.
func (temp *tempFile) commit() error { return os.Rename(temp.Name(), temp.path) }

// remove deletes the file unless it was committed.
func (temp *tempFile) remove() {
	temp.Close()
	os.Remove(temp.Name())
}

// spool buffers on disk the data that is written after later data, so that memory use is constant.
type spool struct {
	file *tempFile
	*bufio.Writer
}

// copyTo copies everything written so far, or returns the first error in writing it.
func (s *spool) copyTo(w io.Writer) error {
	if err := s.Flush(); err != nil {
		return err
	}
	return s.file.copyTo(w)
}
