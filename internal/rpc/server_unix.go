//go:build unix

package rpc

import (
	"os"

	"golang.org/x/sys/unix"
)

// isReaderClosed reports whether the other end of a pipe, socket or terminal has been closed.
func isReaderClosed(file *os.File) (isClosed bool) {
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		_, err := unix.Poll(fds, 0)
		isClosed = err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	})
	return isClosed
}
