// Package platform hides the differences between operating systems: the PTY, process
// inspection and teardown. Each system supplies the same names, so callers never test which one they are on.
package platform

import (
	"slices"
	"time"

	"agent-tty/home"
	"agent-tty/session/readiness"
)

// Program is what to start on a new terminal.
type Program struct {
	Path       string
	Args       []string // with the program's own name first
	Env        []string
	Dir        string
	Cols, Rows int
}

// ExitStatus is how a program ended: by Signal if that is set, else with Code.
type ExitStatus struct {
	Code   int
	Signal string
}

// TerminalMode is how the terminal driver treats input.
type TerminalMode = readiness.TerminalMode

// Activity is what the foreground process group is doing at one instant.
type Activity = readiness.Activity

// Terminal is a PTY with a program on it. Tests substitute their own.
type Terminal interface {
	// Read returns io.EOF once the program has exited and its output has been read.
	Read(buffer []byte) (int, error)
	Write(data []byte, timeout time.Duration) (int, error)
	Resize(cols, rows, width, height int) error
	Signal(name string) error
	DiscardPendingInput()
	Teardown(tree ProcessTree, force bool) (survivors []Process)

	GetPID() int
	GetExitStatus() ExitStatus
	GetMode() TerminalMode
	GetActivity() Activity
	GetForeground() (Process, bool)
	HasPendingInput() bool
	HasPendingOutput() bool
}

// Process is a running program.
type Process struct {
	home.ProcessIdentity
	Name   string   // without directory, or the dash of a login shell
	Args   []string // filled in by GetForeground only
	Script bool     // it is known not to use job control, as every interactive shell does
	Image  string   // changes when the process calls exec; filled in by GetForeground only
}

// ProcessTree names a session's processes for a teardown from outside its daemon.
type ProcessTree struct {
	Child home.ProcessIdentity
	Tag   string // an environment entry, NAME=value, that they all inherited
}

// Capability is something that not every system can do.
type Capability struct {
	Name      string
	Available bool
	Detail    string
}

// CanObserveReads reports whether GetActivity can see that a program is reading the terminal.
func CanObserveReads() bool {
	return !hidesReads && slices.ContainsFunc(ListCapabilities(), func(c Capability) bool { return c.Name == "wait-input" && c.Available })
}
