package rpc

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"agent-tty/internal/peer"
	"agent-tty/protocol"
)

// acceptRetryInterval is the pause after an accept error, typically EMFILE.
const acceptRetryInterval = 50 * time.Millisecond

// Listener is a Unix socket that accepts only the current user.
type Listener struct {
	path    string
	serving sync.WaitGroup

	mutex  sync.Mutex
	socket *net.UnixListener
	conns  map[*net.UnixConn]bool // nil once closed
}

// Listen creates the socket. It replaces a stale socket file.
func Listen(path string) (*Listener, error) {
	socket, err := bindSocket(path)
	if err != nil {
		return nil, err
	}
	return &Listener{path: path, socket: socket, conns: map[*net.UnixConn]bool{}}, nil
}

func bindSocket(path string) (*net.UnixListener, error) {
	address := &net.UnixAddr{Name: path, Net: "unix"}
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
		if conn, err := net.DialUnix("unix", nil, address); err == nil {
			conn.Close()
		} else if !errors.Is(err, os.ErrPermission) && !errors.Is(err, syscall.EAGAIN) { // a live server can cause those
			_ = os.Remove(path)
		}
	}
	socket, err := net.ListenUnix("unix", address)
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return nil, protocol.NewError(protocol.CodeStorageWrite, "%v", err).
			WithHint("Give a short socket path that is not in use, in a writable directory.")
	}
	return socket, nil
}

// Rebind creates the socket file again after its removal. Open connections are not affected.
// The directory must be private to the caller, who also removes it.
func (l *Listener) Rebind() error {
	// Between bind and listen a socket refuses connections, so it gets its path afterwards.
	temporaryPath := filepath.Join(filepath.Dir(l.path), "new")
	socket, err := bindSocket(temporaryPath)
	if err != nil {
		return err
	}
	if err := os.Rename(temporaryPath, l.path); err != nil {
		socket.Close()
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.socket.SetUnlinkOnClose(false) // the path now belongs to the new socket
	l.socket.Close()
	l.socket = socket
	return nil
}

// getSocket returns nil once the listener is closed.
func (l *Listener) getSocket() *net.UnixListener {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.conns == nil {
		return nil
	}
	return l.socket
}

// Serve accepts clients until the listener is closed.
func (l *Listener) Serve(ctx context.Context, handler Handler) {
	for socket := l.getSocket(); socket != nil; socket = l.getSocket() {
		conn, err := socket.AcceptUnix()
		if err == nil {
			l.serveConnection(ctx, handler, conn)
		} else if !errors.Is(err, net.ErrClosed) {
			time.Sleep(acceptRetryInterval)
		}
	}
}

func (l *Listener) serveConnection(ctx context.Context, handler Handler, conn *net.UnixConn) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.conns == nil || !peer.IsSameUser(conn) {
		conn.Close()
		return
	}
	l.conns[conn] = true
	l.serving.Go(func() {
		Serve(ctx, handler, conn, conn)
		conn.Close()
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.conns, conn)
	})
}

// Close stops reading requests, and waits up to timeout for the responses to those already read.
func (l *Listener) Close(timeout time.Duration) {
	l.mutex.Lock()
	l.socket.Close()
	for conn := range l.conns {
		_ = conn.SetReadDeadline(time.Unix(1, 0))
	}
	l.conns = nil
	l.mutex.Unlock()
	done := make(chan struct{})
	go func() {
		l.serving.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(timeout):
	}
}
