package home

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// directoryNotifier uses a kqueue. NOTE_WRITE on a directory fires when an entry is added, removed or renamed.
type directoryNotifier struct {
	changes chan os.Signal
	queue   int // -1 if kqueue failed
}

func newDirectoryNotifier() *directoryNotifier {
	notifier := &directoryNotifier{changes: make(chan os.Signal, 1), queue: -1}
	if queue, err := unix.Kqueue(); err == nil {
		notifier.queue = queue
		go notifier.forwardEvents()
	}
	return notifier
}

func (n *directoryNotifier) forwardEvents() {
	events := make([]unix.Kevent_t, 2)
	for {
		if _, err := unix.Kevent(n.queue, nil, events, nil); err == nil {
			n.reportChange()
		} else if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// watchDirectory returns the file that holds the watch, or nil.
func (n *directoryNotifier) watchDirectory(path string) *os.File {
	directory, err := os.OpenFile(path, unix.O_EVTONLY, 0)
	if err != nil {
		return nil
	}
	change := unix.Kevent_t{Fflags: unix.NOTE_WRITE | unix.NOTE_DELETE}
	unix.SetKevent(&change, int(directory.Fd()), unix.EVFILT_VNODE, unix.EV_ADD|unix.EV_CLEAR)
	if _, err := unix.Kevent(n.queue, []unix.Kevent_t{change}, nil, nil); err != nil {
		directory.Close()
		return nil
	}
	return directory
}
