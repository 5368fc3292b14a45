package testfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// resolveLaunch returns the test's command and cwd, with paths relative to the test file.
//
// If the session wrote a file that its command names, a replay in the same directory would start from
// other contents and overwrite it. The test then runs in a temporary directory, and cwd is empty.
func (g *generator) resolveLaunch() (command []string, cwd string, notices []string) {
	command = slices.Clone(g.Manifest.Command)
	sessionCwd := g.Manifest.Cwd
	if len(command) > 0 && !filepath.IsAbs(command[0]) && filepath.Base(command[0]) != command[0] {
		command[0] = g.getRelativePath(filepath.Join(sessionCwd, command[0]))
	}
	var writtenFiles, readFiles []string
	for _, word := range slices.Compact(slices.Sorted(slices.Values(g.commandWords))) {
		word = strings.Trim(word, `<>;"'`)
		path := word
		if !filepath.IsAbs(path) {
			path = filepath.Join(sessionCwd, word)
		}
		info, err := os.Stat(path)
		switch {
		case err != nil || !info.Mode().IsRegular():
		case !info.ModTime().After(g.Manifest.CreatedAt.Time):
			readFiles = append(readFiles, word)
		case filepath.IsAbs(word):
			notices = append(notices, "restore "+word+" before each run: the session changed it")
		default:
			writtenFiles = append(writtenFiles, word)
		}
	}
	if len(writtenFiles) > 0 {
		notice := "the test runs in an empty directory, because the session wrote " + strings.Join(writtenFiles, ", ") +
			"; under files, add any that existed before"
		readFiles = slices.DeleteFunc(readFiles, filepath.IsAbs)
		if len(readFiles) > 0 {
			notice += ", and " + strings.Join(readFiles, ", ")
		}
		return command, "", append(notices, notice)
	}
	if info, err := os.Stat(sessionCwd); err == nil && info.IsDir() {
		cwd = g.getRelativePath(sessionCwd)
	}
	return command, cwd, notices
}

// getRelativePath returns a path that starts with a dot, or the absolute path if it is on another volume.
func (g *generator) getRelativePath(path string) string {
	relativePath, err := filepath.Rel(g.OutputDirectory, path)
	if err != nil {
		return path
	}
	relativePath = filepath.ToSlash(relativePath)
	if relativePath == "." || relativePath == ".." || strings.HasPrefix(relativePath, "../") {
		return relativePath
	}
	return "./" + relativePath
}
