package platform

import (
	"errors"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	ioctlGetTermios = unix.TIOCGETA
	ioctlSetTermios = unix.TIOCSETA
)

// MaxCanonicalLine is a line length in bytes that the terminal driver always accepts in canonical mode. Its queue has 1,024 bytes.
const MaxCanonicalLine = 1000

// Locale is the default UTF-8 locale.
const Locale = "en_US.UTF-8"

// System calls that x/sys has no function for, by their numbers in XNU's syscalls.master.
const (
	sysThreadSigmask = 329
	sysProcInfo      = 336
)

// ListCapabilities reports which process inspection and control features this system has.
func ListCapabilities() []Capability {
	return []Capability{
		{"wait-input", false, "macOS does not expose a process's current system call"},
		{"password-mode", true, "detects when a program disables echo"},
		{"signals", true, "sends any signal to the foreground job"},
		{"teardown-orphans", false, "an orphan in a new session is identified by its environment, " +
			"which macOS does not expose for system binaries"},
	}
}

// enableSubreaper does nothing: macOS reparents orphans to launchd, so listDescendants scans the process table.
func enableSubreaper() error { return nil }

func forkWithEmptySignalMask(fork func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const setMask = 3 // SIG_SETMASK
	var none uint32
	_, _, _ = syscall.RawSyscall(sysThreadSigmask, setMask, uintptr(unsafe.Pointer(&none)), 0)
	fork()
}

// isReadable uses select, since poll does not support devices here.
func isReadable(fd int) bool {
	for {
		var set unix.FdSet
		set.Set(fd) // the terminal is among a daemon's first descriptors
		if n, err := unix.Select(fd+1, &set, nil, nil, &unix.Timeval{}); !errors.Is(err, unix.EINTR) {
			return err == nil && n > 0
		}
	}
}

// resumeOutput undoes Ctrl+S. An exiting session leader blocks in ttywait until its output has drained.
func (t *PTY) resumeOutput() { _ = unix.IoctlSetInt(t.masterFD, unix.TIOCSTART, 0) }

// DiscardPendingInput flushes the input that the program has not read. TCIFLUSH equals FREAD, which TIOCFLUSH takes.
func (t *PTY) DiscardPendingInput() {
	_ = unix.IoctlSetPointerInt(t.slaveFD, unix.TIOCFLUSH, unix.TCIFLUSH)
}

func readNonblocking(fd int, buffer []byte) (int, error) { return unix.Read(fd, buffer) }
