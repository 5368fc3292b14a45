package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// tmuxServer is a private tmux server configured like a session: the same scrollback limit, and no status line.
type tmuxServer struct {
	program, socket, version string
	pid                      int
}

func startTmux(program, socket string) *tmuxServer {
	t := &tmuxServer{program: program, socket: socket, version: strings.TrimSpace(captureProgramOutput(program, "-V"))}
	config := socket + ".conf"
	abortOnError(os.WriteFile(config, []byte("set -g history-limit 50000\nset -g status off\nset -g default-shell /bin/sh\n"), 0o600))
	t.runCommand("-f", config, "-u", "new-session", "-d", "-s", "idle", "-x", "80", "-y", "24", "seq 20; exec cat")
	t.pid = must(strconv.Atoi(strings.TrimSpace(t.captureOutput("display-message", "-p", "#{pid}"))))
	return t
}

func (t *tmuxServer) runCommand(args ...string) {
	runProgram(t.program, append([]string{"-S", t.socket}, args...)...)
}

func (t *tmuxServer) captureOutput(args ...string) string {
	return captureProgramOutput(t.program, append([]string{"-S", t.socket}, args...)...)
}

// formatSignalCommand returns the shell command that wakes a wait-for.
func (t *tmuxServer) formatSignalCommand(channel string) string {
	return t.program + " -S " + t.socket + " wait-for -S " + channel
}

func (t *tmuxServer) stopServer() { _ = exec.Command(t.program, "-S", t.socket, "kill-server").Run() }
