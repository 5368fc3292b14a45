package platform

import (
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// MaxCanonicalLine is a line length in bytes that a console always accepts in canonical mode.
const MaxCanonicalLine = 4000

// Locale is the default UTF-8 locale. Only programs ported from Unix read it.
const Locale = "C.UTF-8"

// ListCapabilities reports which process inspection and control features this system has.
func ListCapabilities() []Capability {
	return []Capability{
		{"wait-input", false, "Windows does not expose a process's current system call"},
		{"password-mode", false, "ConPTY does not expose the echo mode; type passwords with --secret"},
		{"signals", false, "supports SIGINT (Ctrl+C), SIGHUP (closes the console), SIGTERM and SIGKILL (TerminateProcess)"},
		{"teardown-orphans", true, "keeps every process in a job object"},
	}
}

// GetDefaultShell returns the shell to start for a session that has no command.
func GetDefaultShell() string {
	if _, err := exec.LookPath("pwsh.exe"); err == nil {
		return "pwsh.exe"
	}
	return "powershell.exe"
}

// ParseSignal returns the canonical name of a signal, given its number or its case-insensitive name with or without SIG.
func ParseSignal(name string) (string, bool) {
	switch strings.TrimPrefix(strings.ToUpper(name), "SIG") {
	case "HUP", "1":
		return "SIGHUP", true
	case "INT", "2":
		return "SIGINT", true
	case "KILL", "9":
		return "SIGKILL", true
	case "TERM", "15":
		return "SIGTERM", true
	}
	return name, false
}

// IsSameVariable reports whether two names are the same environment variable.
func IsSameVariable(a, b string) bool { return strings.EqualFold(a, b) }

// Detach configures cmd to start without a console, and outside the current job object if that allows breakaway.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	cmd.Dir = os.Getenv("SystemRoot") // a process's directory cannot be removed
	const ownJob = 0
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	if queryJob(ownJob, windows.JobObjectExtendedLimitInformation, limits, 1) == nil &&
		limits.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0 {
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
}

func closeHandles(handles ...windows.Handle) {
	for _, h := range handles {
		_ = windows.CloseHandle(h)
	}
}
