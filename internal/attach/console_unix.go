//go:build unix

package attach

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"slices"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// console is the user's terminal, in raw mode.
type console struct {
	input   chan []byte // closed when the terminal hangs up
	resized chan os.Signal

	in, out  *os.File
	cleanups []func()
}

func openConsole() (_ *console, err error) {
	c := &console{input: make(chan []byte), resized: make(chan os.Signal, 1)}
	c.in, err = c.openNonBlocking(unix.Stdin)
	if err == nil {
		c.out, err = c.openNonBlocking(unix.Stdout)
	}
	var state *term.State
	if err == nil {
		state, err = term.MakeRaw(unix.Stdin)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	signal.Notify(c.resized, unix.SIGWINCH)
	go c.readLoop()
	c.cleanups = append(c.cleanups, func() {
		signal.Stop(c.resized)
		// Cancel the pending read, which would consume input meant for the next program.
		_ = c.in.SetReadDeadline(time.Unix(1, 0))
		for range c.input {
		}
		_ = term.Restore(unix.Stdin, state)
	})
	return c, nil
}

// openNonBlocking duplicates fd as a non-blocking file, which supports deadlines and blocks no thread.
func (c *console) openNonBlocking(fd int) (*os.File, error) {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil {
		return nil, err
	}
	duplicateFD, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(duplicateFD, true)
	f := os.NewFile(uintptr(duplicateFD), "terminal")
	c.cleanups = append(c.cleanups, func() {
		f.Close()
		_ = unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0) // the shell shares this flag
	})
	return f, errors.Join(err, f.SetDeadline(time.Time{}))
}

func (c *console) readLoop() {
	defer close(c.input)
	buf := make([]byte, 4096)
	for {
		n, err := c.in.Read(buf)
		if err != nil {
			return
		}
		c.input <- bytes.Clone(buf[:n])
	}
}

func (c *console) write(p []byte) (err error) {
	if len(p) > 0 {
		_, err = c.out.Write(p)
	}
	return err
}

// setWriteTimeout makes writes fail once timeout has elapsed.
func (c *console) setWriteTimeout(timeout time.Duration) {
	_ = c.out.SetWriteDeadline(time.Now().Add(timeout))
}

func (c *console) getSize() (cols, rows int, err error) { return term.GetSize(unix.Stdout) }

func (c *console) close() {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
}
