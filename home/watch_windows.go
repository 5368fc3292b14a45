package home

import "os"

// directoryNotifier watches nothing: Windows refuses to delete the lock file while the daemon has it open.
type directoryNotifier struct{ changes chan os.Signal }

func newDirectoryNotifier() *directoryNotifier {
	return &directoryNotifier{changes: make(chan os.Signal, 1)}
}

func (n *directoryNotifier) watchDirectory(string) *os.File { return nil }

func isUnlinked(*os.File) bool { return false }
