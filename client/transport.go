package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"time"

	"agent-tty/internal/peer"
	"agent-tty/protocol"
)

// serverProcess is a transport over the standard streams of a child process.
type serverProcess struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	stderr bytes.Buffer
}

func startServer(options Options) (_ *connection, err error) {
	if options.Temporary && options.Home != "" {
		return nil, errors.New("client.Options: Temporary and Home are mutually exclusive")
	}
	if options.Binary == "" {
		if options.Binary, err = FindBinary(); err != nil {
			return nil, err
		}
	}
	args := []string{"serve", "--stdio"}
	if options.Temporary {
		args = append(args, "--temporary")
	} else if options.Home != "" {
		args = append(args, "--home", options.Home)
	}
	server := &serverProcess{cmd: exec.Command(options.Binary, args...)}
	server.cmd.Dir, server.cmd.Env, server.cmd.Stderr = options.Dir, options.Env, &server.stderr
	server.cmd.SysProcAttr = newProcessGroupAttributes()
	server.cmd.WaitDelay = time.Second // a wrapper script's descendant may keep stderr open
	if server.stdin, err = server.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if server.stdout, err = server.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := server.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start agent-tty: %w", err)
	}
	return newConnection(server), nil
}

func (s *serverProcess) Read(buffer []byte) (int, error) { return s.stdout.Read(buffer) }
func (s *serverProcess) Write(data []byte) (int, error)  { return s.stdin.Write(data) }
func (s *serverProcess) CloseWrite() error               { return s.stdin.Close() }

func (s *serverProcess) Close() error {
	s.stdin.Close()
	s.stdout.Close()
	if err := s.cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s: %w: %s", s.cmd, err, bytes.TrimSpace(s.stderr.Bytes()))
	}
	return nil
}

func dialSocket(socketPath string) (*connection, error) {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketPath, Net: "unix"})
	if err != nil {
		return nil, protocol.WrapError(protocol.CodeHostUnreachable, err)
	}
	if !peer.IsSameUser(socket) {
		socket.Close()
		return nil, protocol.NewError(protocol.CodeHostUnreachable, "another user listens at %s", socketPath)
	}
	return newConnection(socket), nil
}
