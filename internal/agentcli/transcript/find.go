package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

// ErrNotFound means that the CLI has written no transcript for the directory.
var ErrNotFound = errors.New("no transcript found")

// getClaudeDirectory returns the directory where Claude Code keeps the transcripts of sessions
// started in cwd.
func getClaudeDirectory(cwd string, getenv func(string) string) string {
	// Claude Code normalizes to NFC and replaces UTF-16 units, so a character outside the BMP gives two dashes.
	name := utf16.Encode([]rune(norm.NFC.String(resolvePath(cwd))))
	for i, c := range name {
		if (c < '0' || c > '9') && (c < 'A' || c > 'Z') && (c < 'a' || c > 'z') {
			name[i] = '-'
		}
	}
	projects := filepath.Join(getConfigDirectory(getenv, "CLAUDE_CONFIG_DIR", ".claude"), "projects")
	directoryName := string(utf16.Decode(name))
	// It truncates a long name and appends a hash that differs between its builds.
	const maxNameLength = 200
	if len(directoryName) > maxNameLength {
		if matches, _ := fs.Glob(os.DirFS(projects), directoryName[:maxNameLength]+"-*"); len(matches) == 1 {
			directoryName = matches[0]
		}
	}
	return filepath.Join(projects, directoryName)
}

// Find returns the source's path, or else the newest transcript of a session started in its directory,
// or ErrNotFound. A non-empty name restricts the search to the file with that base name.
func (s Source) Find(name string) (path string, err error) {
	if s.Path != "" {
		return s.Path, nil
	}
	files, err := s.listCandidates()
	if err != nil {
		return "", err
	}
	for _, f := range files {
		if (name == "" || name == filepath.Base(f.path)) && s.isMainTranscript(f.path) {
			return f.path, nil
		}
	}
	return "", ErrNotFound
}

// listCandidates returns the files that may be the source's transcripts, newest first.
func (s Source) listCandidates() ([]candidate, error) {
	var paths []string
	var err error
	switch {
	case s.Path != "":
		paths = []string{s.Path}
	case s.CLI == Claude:
		paths, err = globInDirectory(getClaudeDirectory(s.Cwd, s.Getenv), "*.jsonl")
	case s.CLI == Codex:
		sessions := filepath.Join(getConfigDirectory(s.Getenv, "CODEX_HOME", ".codex"), "sessions")
		paths, err = globInDirectory(sessions, "*/*/*/rollout-*.jsonl")
	}
	var files []candidate
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, candidate{path, info.ModTime(), info.Size()})
		}
	}
	slices.SortFunc(files, func(a, b candidate) int {
		return cmp.Or(b.modTime.Compare(a.modTime), cmp.Compare(b.path, a.path))
	})
	return files, err
}

// isMainTranscript reports whether the candidate at path is a main conversation in the source's directory.
func (s Source) isMainTranscript(path string) bool {
	switch {
	case s.Path != "":
		return true
	case s.CLI == Claude:
		return !strings.HasPrefix(filepath.Base(path), "agent-") // a sub-agent's transcript
	}
	return isMainRollout(path, resolvePath(s.Cwd))
}

type candidate struct {
	path    string
	modTime time.Time
	size    int64
}

// globInDirectory matches pattern below dir, whose own metacharacters are literal.
func globInDirectory(dir, pattern string) ([]string, error) {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names, err
}

// isMainRollout reports whether a Codex rollout is of a session in cwd, and not of a sub-agent.
func isMainRollout(path, cwd string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [len(bom)]byte
	if n, _ := f.ReadAt(start[:], 0); string(start[:n]) == bom {
		if _, err := f.Seek(int64(n), io.SeekStart); err != nil {
			return false
		}
	}
	var meta struct {
		Payload struct {
			Cwd    string
			Source json.RawMessage
		}
	}
	if json.NewDecoder(f).Decode(&meta) != nil || meta.Payload.Cwd == "" {
		return false
	}
	// macOS resolves the NFC and NFD forms of a name to the same directory.
	isSameDirectory := norm.NFC.String(resolvePath(meta.Payload.Cwd)) == norm.NFC.String(cwd)
	return isSameDirectory && !strings.Contains(string(meta.Payload.Source), `"subagent"`)
}

func getConfigDirectory(getenv func(string) string, variable, name string) string {
	home := "HOME"
	if runtime.GOOS == "windows" {
		home = "USERPROFILE"
	}
	return cmp.Or(getenv(variable), filepath.Join(getenv(home), name))
}

// resolvePath returns dir as getcwd(3) reports it: absolute, with symbolic links resolved.
func resolvePath(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir
}
