//go:build unix

package platform

import (
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agent-tty/home"
)

// GetDefaultShell returns the shell of a session that has no command.
func GetDefaultShell() string {
	if shell := os.Getenv("SHELL"); shell != "" {
		return shell
	}
	return "/bin/sh"
}

// ParseSignal returns the canonical name of a signal, given its number or its case-insensitive name with or without SIG.
func ParseSignal(name string) (string, bool) {
	if n, err := strconv.Atoi(name); err == nil {
		name = unix.SignalName(syscall.Signal(n))
	}
	name = "SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG")
	return name, unix.SignalNum(name) != 0
}

func getSignalName(s syscall.Signal) string {
	if name := unix.SignalName(s); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(int(s))
}

// Detach configures cmd to start in a new session, without the file descriptors that this process inherited.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Dir = "/"
	entries, _ := os.ReadDir("/dev/fd")
	for _, e := range entries {
		if fd, err := strconv.Atoi(e.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// forkWithDefaultSignals calls fork so that the child inherits no ignored or blocked signal.
// exec resets a caught signal to its default disposition, so the signals are caught here.
func forkWithDefaultSignals(fork func()) {
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	forkWithEmptySignalMask(fork)
}

// IsAlive reports whether the process that id identifies is running.
func IsAlive(id home.ProcessIdentity) bool {
	p, ok := findProcess(id.PID)
	return ok && !p.isZombie && p.ProcessIdentity == id
}

// GetIdentity returns the identity of a running process.
func GetIdentity(pid int) home.ProcessIdentity {
	p, _ := findProcess(pid)
	p.PID = pid
	return p.ProcessIdentity
}

// getProgramName returns arg0 without its directory or a login shell's leading dash.
func getProgramName(arg0 string) string {
	return strings.TrimPrefix(arg0[strings.LastIndexByte(arg0, '/')+1:], "-")
}

// IsSameVariable reports whether two names are the same environment variable.
func IsSameVariable(a, b string) bool { return a == b }
