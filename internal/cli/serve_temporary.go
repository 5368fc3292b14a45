package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"agent-tty/internal/commands"
	"agent-tty/internal/rpc"
	"agent-tty/internal/script"
	"agent-tty/protocol"
)

// drainingHandler lets cleanup wait for the requests in progress, so that no session is created after it.
type drainingHandler struct {
	rpc.Handler
	mutex sync.RWMutex
}

// HandleRequest implements rpc.Handler.
func (h *drainingHandler) HandleRequest(ctx context.Context, request rpc.Request) (any, *protocol.Error) {
	h.mutex.RLock()
	defer h.mutex.RUnlock()
	return h.Handler.HandleRequest(ctx, request)
}

// serveTemporaryHome serves the standard streams from a new home, and removes it with its sessions afterwards.
func (a *app) serveTemporaryHome(cmd *cobra.Command) (err error) {
	// Without this, a response to a client that has died would end the process before its cleanup.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	directory, err := os.MkdirTemp("", "agent-tty-temporary-")
	if err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	defer func() { err = errors.Join(err, protocol.WrapError(protocol.CodeStorageWrite, os.RemoveAll(directory))) }()
	if err := isolateEnvironment(directory); err != nil {
		return protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	a.settings.Home = filepath.Join(directory, "agent-tty")
	ctx, caller, release, err := a.startCall(cmd, true)
	defer release()
	if err != nil {
		return err
	}
	handler, served := &drainingHandler{Handler: script.LibraryHandler{Caller: caller}}, make(chan struct{})
	go func() {
		defer close(served)
		rpc.Serve(ctx, handler, os.Stdin, os.Stdout)
	}()
	select {
	case <-served:
	case <-ctx.Done(): // Serve stays blocked in a read of standard input
	}
	handler.mutex.Lock()
	defer handler.mutex.Unlock()
	_, err = commands.Destroy.Call(context.Background(), caller, &protocol.DestroyParams{All: true, Force: true, NoSettle: true})
	return err
}

// isolateEnvironment changes this process's environment, which every new session inherits.
func isolateEnvironment(directory string) error {
	userHome := filepath.Join(directory, "home")
	err := os.Mkdir(userHome, 0o700)
	env, unset := script.BuildIsolatedEnvironment(userHome)
	for _, name := range unset {
		err = errors.Join(err, os.Unsetenv(name))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}
