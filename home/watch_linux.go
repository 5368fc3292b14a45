package home

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// The flags of fcntl(F_NOTIFY), from linux/fcntl.h.
const (
	notifyDelete    = 0x8
	notifyRename    = 0x10
	notifyMultishot = -0x80000000
)

// directoryNotifier uses dnotify. A user has 128 inotify instances by default,
// and one for each daemon would take them from editors and build tools.
type directoryNotifier struct{ changes chan os.Signal }

func newDirectoryNotifier() *directoryNotifier {
	notifier := &directoryNotifier{changes: make(chan os.Signal, 1)}
	signal.Notify(notifier.changes, unix.SIGIO)
	return notifier
}

// watchDirectory returns the file that holds the watch, or nil.
func (n *directoryNotifier) watchDirectory(path string) *os.File {
	directory, err := os.Open(path)
	if err != nil {
		return nil
	}
	if _, err := unix.FcntlInt(directory.Fd(), unix.F_NOTIFY, notifyDelete|notifyRename|notifyMultishot); err != nil {
		directory.Close()
		return nil
	}
	return directory
}
