package script

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

// WorkspaceCommand is the hidden argument that makes the binary run RunWorkspaceOwner.
const WorkspaceCommand = "__workspace"

// workspaceRemovalTimeout covers daemons that were still starting when check was killed.
const workspaceRemovalTimeout = 5 * time.Second

// workspace is the temporary directory of one check. A separate process creates and removes it,
// so it is removed even if check is killed.
type workspace struct {
	path        string
	owner       *exec.Cmd
	ownerInput  io.Closer
	ownerErrors bytes.Buffer
}

func openWorkspace() (*workspace, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	tempDirectory, err := filepath.Abs(os.TempDir()) // the owner has another working directory
	if err != nil {
		return nil, err
	}
	w := &workspace{owner: exec.Command(executable, WorkspaceCommand, tempDirectory)}
	w.owner.Stderr = &w.ownerErrors
	platform.Detach(w.owner)
	var inputErr error
	w.ownerInput, inputErr = w.owner.StdinPipe()
	output, outputErr := w.owner.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := w.owner.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(output).ReadString(0)
	if err != nil {
		return nil, protocol.NewError(protocol.CodeStorageWrite, "cannot create a temporary directory: %v", w.close()).
			WithHint("Set TMPDIR to a writable directory.")
	}
	w.path = strings.TrimSuffix(line, "\x00")
	return w, nil
}

func (w *workspace) getHome() home.Home { return home.Home(filepath.Join(w.path, "agent-tty")) }

// close returns once the sessions are destroyed and the directory is removed.
func (w *workspace) close() error {
	w.ownerInput.Close()
	if err := w.owner.Wait(); err != nil {
		return fmt.Errorf("%s (%w)", bytes.TrimSpace(w.ownerErrors.Bytes()), err)
	}
	return nil
}

// RunWorkspaceOwner creates a workspace in tempDirectory, prints its path, and removes it when standard input closes.
func RunWorkspaceOwner(tempDirectory string) error {
	signal.Ignore(syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	path, err := os.MkdirTemp(tempDirectory, "agent-tty-check-")
	if err != nil {
		return err
	}
	w := &workspace{path: path}
	_, _ = os.Stdout.WriteString(path + "\x00") // if check has died, its pipe is closed too
	_, _ = io.Copy(io.Discard, os.Stdin)

	caller := &operation.Caller{Home: w.getHome()}
	_, destroyErr := commands.Destroy.Call(context.Background(), caller,
		&protocol.DestroyParams{All: true, Force: true, NoSettle: true})
	home.PollUntil(workspaceRemovalTimeout, 100*time.Millisecond, func() bool {
		if err = os.RemoveAll(path); err != nil {
			makeDirectoriesWritable(path)
		}
		return err == nil
	})
	return errors.Join(destroyErr, err)
}

// makeDirectoriesWritable allows the removal of read-only trees, such as Go's module cache.
func makeDirectoriesWritable(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}
