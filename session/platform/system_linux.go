package platform

import (
	"errors"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	ioctlGetTermios = unix.TCGETS
	ioctlSetTermios = unix.TCSETS
)

// MaxCanonicalLine is a line length in bytes that the terminal driver always accepts in canonical mode.
const MaxCanonicalLine = 4000

// Locale is the default UTF-8 locale.
const Locale = "C.UTF-8"

// ListCapabilities reports which process inspection and control features this system has.
func ListCapabilities() []Capability {
	_, err := os.ReadFile("/proc/self/syscall")
	return []Capability{
		{"wait-input", err == nil, "reads a process's current system call from /proc"},
		{"password-mode", true, "detects when a program disables echo"},
		{"signals", true, "sends any signal to the foreground job"},
		{"teardown-orphans", true, "adopts jobs that leave the session"},
	}
}

func enableSubreaper() error {
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if errors.Is(err, unix.EINVAL) { // user-mode emulators lack it, and listDescendants then scans the process table
		return nil
	}
	return err
}

func forkWithEmptySignalMask(fork func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
	fork()
}

// isReadable calls poll(2), which also flushes the kernel's pending PTY buffer work.
func isReadable(fd int) bool {
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLIN|unix.POLLHUP) == unix.POLLIN
		}
	}
}

// readNonblocking does not inform the scheduler, which in a flood would move the processor between threads for each call.
func readNonblocking(fd int, buffer []byte) (int, error) {
	byteCount, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)))
	if errno != 0 {
		return 0, errno
	}
	return int(byteCount), nil
}

// resumeOutput does nothing: on Linux, a process exits without waiting for its output to drain.
func (t *PTY) resumeOutput() {}

// DiscardPendingInput flushes the input that the program has not read.
func (t *PTY) DiscardPendingInput() { _ = unix.IoctlSetInt(t.slaveFD, unix.TCFLSH, unix.TCIFLUSH) }
