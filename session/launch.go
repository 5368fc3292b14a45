package session

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/screen"
	"agent-tty/session/platform"
)

// DaemonCommand is the hidden argument that makes our binary a session's daemon.
const DaemonCommand = "__daemon"

// IDVariable is set for every process of a session, which lets a teardown find
// them after the daemon has died.
const IDVariable = "AGENT_TTY_SESSION_ID"

// LaunchSpec is the message that configures a new daemon. It travels on a pipe, so that environment
// values reach no file or command line.
type LaunchSpec struct {
	Home        protocol.Bytes    `json:"Home"`
	Manifest    protocol.Manifest `json:"Manifest"`
	Path        protocol.Bytes    `json:"Path"`
	Dir         protocol.Bytes    `json:"Dir"`
	Args        []protocol.Bytes  `json:"Args"`
	Env         []protocol.Bytes  `json:"Env"`
	Palette     screen.Palette    `json:"Palette"`
	MaxLogBytes int64             `json:"MaxLogBytes"`
	Version     string            `json:"Version"`
	// Owned ends the session when the pipe closes, which the launching process holds open until it exits.
	Owned bool `json:"Owned,omitempty"`
}

// PendingDaemon is a daemon's process that awaits its LaunchSpec. It exits if the process that started it does.
type PendingDaemon struct {
	Dir home.SessionDir

	cmd        *exec.Cmd
	launchPipe io.WriteCloser
	response   io.ReadCloser
}

func getDaemonLogPath(sessionDir home.SessionDir) string {
	return filepath.Join(sessionDir.Path(), "daemon.log")
}

// StartDaemon creates a session's directory and starts its daemon, without waiting for that to initialize.
func StartDaemon(sessionHome home.Home) (_ *PendingDaemon, err error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	sessionDir, err := sessionHome.CreateSession()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = sessionDir.Remove() // gc removes what is left
		}
	}()
	daemonLog, err := os.OpenFile(getDaemonLogPath(sessionDir), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	defer daemonLog.Close()
	d := &PendingDaemon{Dir: sessionDir, cmd: exec.Command(executable, DaemonCommand, sessionDir.ID)}
	d.cmd.Stderr = daemonLog
	// Waking a second thread costs more than most calls do. A flood gets one: see readUntilExit.
	d.cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	platform.Detach(d.cmd)
	d.launchPipe, err = d.cmd.StdinPipe() // Wait closes it
	if err == nil {
		d.response, err = d.cmd.StdoutPipe()
	}
	if err == nil {
		err = d.cmd.Start()
	}
	if err != nil {
		return nil, protocol.NewError(protocol.CodeHostUnreachable, "cannot start the daemon: %v", err).WithHint("Run `agent-tty doctor`.")
	}
	return d, nil
}

// Cancel ends the daemon and removes its directory. It must not follow Launch.
func (d *PendingDaemon) Cancel() {
	d.launchPipe.Close()
	_ = d.cmd.Wait() // it exits with an error, for lack of a LaunchSpec
	_ = d.Dir.Remove()
}

// Launch returns once the program runs.
func (d *PendingDaemon) Launch(spec *LaunchSpec) error {
	request, _ := json.Marshal(spec)
	_, _ = d.launchPipe.Write(request) // if the daemon died, reading its response fails
	if !spec.Owned {
		d.launchPipe.Close()
	}
	var failure *protocol.Error
	err := json.NewDecoder(d.response).Decode(&failure)
	d.response.Close()
	go func() { _ = d.cmd.Wait() }() // a long-lived caller must not accumulate zombies
	if err != nil {
		stderr, _ := os.ReadFile(getDaemonLogPath(d.Dir))
		return protocol.NewError(protocol.CodeHostUnreachable, "the daemon exited during startup: %.500s", stderr).WithHint("Run `agent-tty doctor`.")
	} else if failure != nil {
		return failure
	}
	return nil
}

// ListenFunc opens a new session's socket.
type ListenFunc func(sessionDir home.SessionDir, socket string) error

// Accept is the daemon's half of Launch: it starts the session of the LaunchSpec
// on stdin, and reports the result on stdout. listen is called before the program starts.
func Accept(listen ListenFunc) (*Session, error) {
	var spec LaunchSpec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "%s is started by `create`, not by hand", DaemonCommand)
	}
	s, err := startSession(&spec, listen)
	if err == nil && spec.Owned {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			_ = s.Destroy(context.Background(), false, true) // on failure, the status shows that a destroy is needed
		}()
	}
	// Stdout stays open, so that its descriptor is not reused, but is never written again.
	_ = json.NewEncoder(os.Stdout).Encode(protocol.ToError(err))
	return s, err
}
