//go:build unix

package platform

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// maxDrainBytes bounds the output read after the program exits, so that a background job
// cannot delay io.EOF. It exceeds the kernel's PTY buffer.
const maxDrainBytes = 256 << 10

// PTY is a pseudo-terminal and the program attached to it.
type PTY struct {
	master   *os.File
	rawConn  syscall.RawConn
	masterFD int
	// The slave stays open, so that InputPending can poll it.
	slave                *os.File
	slaveFD              int
	pid                  int
	exited               chan struct{}
	status               ExitStatus
	hasUnprocessedOutput atomic.Bool // Read returned output and has not been called again
	drainedBytes         int
}

// Start runs the program as the leader of a new terminal session. It may be
// called once in a process, which from then on adopts and reaps all descendants.
func Start(p Program) (*PTY, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	defer master.Close()
	t := &PTY{slave: slave, slaveFD: int(slave.Fd()), exited: make(chan struct{})}
	// os.NewFile supports deadlines only on a descriptor that is already non-blocking.
	if t.masterFD, err = unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(t.masterFD, true); err != nil {
		return nil, err
	}
	t.master = os.NewFile(uintptr(t.masterFD), "pty")
	if t.rawConn, err = t.master.SyscallConn(); err != nil {
		return nil, err
	}
	if err := errors.Join(t.Resize(p.Cols, p.Rows, p.Cols*8, p.Rows*16), t.enableUTF8Erase(), enableSubreaper()); err != nil {
		return nil, err
	}
	fd := uintptr(t.slaveFD)
	forkWithDefaultSignals(func() {
		t.pid, err = syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{
			Dir: p.Dir, Env: p.Env, Files: []uintptr{fd, fd, fd},
			Sys: &syscall.SysProcAttr{Setsid: true, Setctty: true},
		})
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Path, err)
	}
	go t.reapChildren()
	return t, nil
}

func (t *PTY) enableUTF8Erase() error {
	termios, err := unix.IoctlGetTermios(t.slaveFD, ioctlGetTermios)
	if err != nil {
		return err
	}
	termios.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(t.slaveFD, ioctlSetTermios, termios)
}

func (t *PTY) reapChildren() {
	for {
		var waitStatus syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &waitStatus, 0, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		} else if err != nil {
			return
		}
		if pid == t.pid && !t.hasExited() {
			t.status.Code = waitStatus.ExitStatus()
			if waitStatus.Signaled() {
				t.status.Signal = getSignalName(waitStatus.Signal())
			}
			close(t.exited)
			_ = t.master.SetDeadline(time.Unix(1, 0))
		}
	}
}

func (t *PTY) hasExited() bool {
	select {
	case <-t.exited:
		return true
	default:
		return false
	}
}

// GetPID returns the program's process ID.
func (t *PTY) GetPID() int { return t.pid }

// GetExitStatus returns how the program ended, after Read has returned io.EOF.
func (t *PTY) GetExitStatus() ExitStatus { return t.status }

// Read blocks until there is output and returns all that is available. It returns io.EOF
// after the program has exited and its output has been read.
func (t *PTY) Read(buf []byte) (n int, err error) {
	err = t.rawConn.Read(func(uintptr) bool {
		n = t.readAvailable(buf)
		return n > 0
	})
	if err == nil {
		return n, nil
	}
	<-t.exited
	if t.drainedBytes < maxDrainBytes {
		n = t.readAvailable(buf)
		t.drainedBytes += n
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// readAvailable reads until EAGAIN or until buf is full, because one read(2) returns at most 4 KiB.
func (t *PTY) readAvailable(buf []byte) (total int) {
	t.hasUnprocessedOutput.Store(true)
	for total < len(buf) {
		n, err := readNonblocking(t.masterFD, buf[total:])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			break
		}
		total += n
	}
	t.hasUnprocessedOutput.Store(total > 0)
	return total
}

// HasPendingOutput reports whether there is output that Read's caller has not finished processing.
func (t *PTY) HasPendingOutput() bool { return isReadable(t.masterFD) || t.hasUnprocessedOutput.Load() }

// HasPendingInput reports whether input is ready that the program has not read.
func (t *PTY) HasPendingInput() bool { return isReadable(t.slaveFD) }

// Write sends input, and returns os.ErrDeadlineExceeded if the PTY accepts no byte
// for the duration of timeout. Calls must not overlap.
func (t *PTY) Write(p []byte, timeout time.Duration) (total int, err error) {
	for total < len(p) {
		n, err := unix.Write(t.masterFD, p[total:])
		if errors.Is(err, unix.EAGAIN) {
			n, err = t.writeWhenReady(p[total:], timeout)
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return total, err
		}
		total += max(n, 0)
	}
	return total, nil
}

func (t *PTY) writeWhenReady(p []byte, timeout time.Duration) (n int, err error) {
	_ = t.master.SetWriteDeadline(time.Now().Add(timeout))
	if t.hasExited() {
		return 0, io.ErrClosedPipe
	}
	waitErr := t.rawConn.Write(func(uintptr) bool {
		n, err = unix.Write(t.masterFD, p)
		return !errors.Is(err, unix.EAGAIN)
	})
	switch {
	case waitErr == nil:
		return n, err
	case t.hasExited():
		return 0, io.ErrClosedPipe
	}
	return 0, waitErr
}

// Resize sets the window size, in cells and in pixels.
func (t *PTY) Resize(cols, rows, width, height int) error {
	return unix.IoctlSetWinsize(t.masterFD, unix.TIOCSWINSZ, &unix.Winsize{
		Col: uint16(cols), Row: uint16(rows), Xpixel: uint16(width), Ypixel: uint16(height),
	})
}

// GetMode returns the current termios input settings.
func (t *PTY) GetMode() TerminalMode {
	termios, err := unix.IoctlGetTermios(t.masterFD, ioctlGetTermios)
	if err != nil {
		return TerminalMode{}
	}
	return TerminalMode{
		Echo: termios.Lflag&unix.ECHO != 0, Canonical: termios.Lflag&unix.ICANON != 0,
		OutputProcessing: termios.Oflag&unix.OPOST != 0, EOF: termios.Cc[unix.VEOF],
	}
}

// GetForegroundID returns the foreground process group's ID.
func (t *PTY) GetForegroundID() int {
	if group, err := unix.IoctlGetInt(t.masterFD, unix.TIOCGPGRP); err == nil && int32(group) > 0 {
		return int(int32(group))
	}
	return t.pid
}

// Signal sends a signal, by the name that ParseSignal returns, to the foreground process group.
func (t *PTY) Signal(name string) error {
	return unix.Kill(-t.GetForegroundID(), unix.SignalNum(name))
}
