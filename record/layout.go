package record

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Log is the directory of a session, which holds:
//
//	events.jsonl            the active segment
//	log/SEQ.jsonl.zst       an archived segment that starts at SEQ (without .zst until compressed)
//	log/SEQ.checkpoint      the state just before event SEQ
//	log/retained.jsonl      the events that locate sensitive values, once the size limit has dropped a segment
type Log string

const (
	plainExt      = ".jsonl"
	compressedExt = ".jsonl.zst"
	checkpointExt = ".checkpoint"
)

func (l Log) getActivePath() string       { return filepath.Join(string(l), "events.jsonl") }
func (l Log) getArchiveDirectory() string { return filepath.Join(string(l), "log") }

func (l Log) getRetainedPath() string {
	return filepath.Join(l.getArchiveDirectory(), "retained.jsonl")
}

func (l Log) getArchivePath(seq int64, ext string) string {
	return filepath.Join(l.getArchiveDirectory(), fmt.Sprintf("%012d%s", seq, ext))
}

// listArchive returns the seqs of the archive's files that have one of the extensions, in order.
func (l Log) listArchive(exts ...string) (seqs []int64) {
	entries, _ := os.ReadDir(l.getArchiveDirectory())
	for _, e := range entries {
		number, ext, _ := strings.Cut(e.Name(), ".")
		if seq, err := strconv.ParseInt(number, 10, 64); err == nil && slices.Contains(exts, "."+ext) {
			seqs = append(seqs, seq)
		}
	}
	return slices.Compact(seqs)
}

func (l Log) listSegments() []int64 { return l.listArchive(plainExt, compressedExt) }

// GetSize returns the log's size on disk in bytes.
func (l Log) GetSize() int64 { return getFileSize(l.getActivePath()) + l.getArchiveSize() }

func (l Log) getArchiveSize() (size int64) {
	entries, _ := os.ReadDir(l.getArchiveDirectory())
	for _, e := range entries {
		size += getFileSize(filepath.Join(l.getArchiveDirectory(), e.Name()))
	}
	return size
}

func getFileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// writeAtomically writes a file under a temporary name, and then renames it.
func writeAtomically(path string, write func(*os.File) error) error {
	f, err := os.OpenFile(path+".part", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = write(f)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		return os.Rename(f.Name(), path)
	}
	_ = os.Remove(f.Name())
	return err
}
