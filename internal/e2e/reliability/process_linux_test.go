package reliability

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agent-tty/home"
	"agent-tty/internal/testutil"
)

// process identifies a process that a test started. The start time guards against PID reuse.
type process struct {
	pid       int
	startTime string
}

func (p process) path(name string) string { return "/proc/" + strconv.Itoa(p.pid) + "/" + name }

// stat returns the fields of /proc/PID/stat from the state on, or nil.
func (p process) stat() []string {
	text, _ := os.ReadFile(p.path("stat"))
	if fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:])); len(fields) > 19 {
		return fields
	}
	return nil
}

// trackProcess records a running process, and kills it if it outlives the test.
func trackProcess(t testing.TB, pid int) process {
	t.Helper()
	p := process{pid: pid}
	stat := p.stat()
	if stat == nil {
		t.Fatalf("process %d is not running", pid)
	}
	p.startTime = stat[19]
	t.Cleanup(func() { p.signal(syscall.SIGKILL) })
	return p
}

func (p process) isAlive() bool {
	stat := p.stat()
	return stat != nil && stat[19] == p.startTime && (stat[0] != "Z" && stat[0] != "X" || stat[17] != "1" && stat[17] != "0")
}

func (p process) signal(sig syscall.Signal) {
	if p.isAlive() {
		_ = syscall.Kill(p.pid, sig)
	}
}

func (p process) kill(t testing.TB) {
	t.Helper()
	p.signal(syscall.SIGKILL)
	waitUntil(t, "the process dies", func() bool { return !p.isAlive() })
}

// stop returns once every thread has stopped.
func (p process) stop(t testing.TB) {
	t.Helper()
	p.signal(syscall.SIGSTOP)
	waitUntil(t, "the process stops", func() bool {
		threads, _ := os.ReadDir(p.path("task"))
		for _, thread := range threads {
			if stat, _ := os.ReadFile(p.path("task/" + thread.Name() + "/stat")); !strings.Contains(string(stat), ") T ") {
				return false
			}
		}
		return true
	})
}

func (p process) readCPUTicks() int {
	stat := p.stat()
	newParallelSandbox, _ := strconv.Atoi(stat[11])
	system, _ := strconv.Atoi(stat[12])
	return newParallelSandbox + system
}

// readPeakMiB returns the process's peak resident memory.
func (p process) readPeakMiB(t testing.TB) float64 {
	status, _ := os.ReadFile(p.path("status"))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kib, err := strconv.Atoi(strings.Fields(rest + " ?")[0])
	requireNoError(t, err)
	return float64(kib) / 1024
}

func (p process) listDescriptors() (targets []string) {
	entries, _ := os.ReadDir(p.path("fd"))
	for _, e := range entries {
		if target, err := os.Readlink(p.path("fd/" + e.Name())); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

func (p process) countSockets() int {
	return strings.Count(strings.Join(p.listDescriptors(), " "), "socket:")
}

func readOwner(sandbox *testutil.Sandbox, id string) home.Owner {
	owner, _ := getSessionDir(sandbox, id).ReadOwner()
	return owner
}

func trackDaemon(sandbox *testutil.Sandbox, id string) process {
	sandbox.T.Helper()
	return trackProcess(sandbox.T, readOwner(sandbox, id).Daemon.PID)
}

// waitForPIDFile waits for a PID file, and returns its process.
func waitForPIDFile(sandbox *testutil.Sandbox, name string) process {
	sandbox.T.Helper()
	var text []byte
	waitUntil(sandbox.T, name+" is written", func() bool {
		text, _ = os.ReadFile(sandbox.Dir + "/" + name)
		return strings.HasSuffix(string(text), "\n")
	})
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	requireNoError(sandbox.T, err)
	return trackProcess(sandbox.T, pid)
}

func assertExited(t testing.TB, processes ...process) {
	t.Helper()
	for _, p := range processes {
		if p.isAlive() {
			command, _ := os.ReadFile(p.path("cmdline"))
			t.Errorf("process %d is still running: %q", p.pid, command)
		}
	}
}

// startInBackground starts a command that is reaped when the test ends.
func startInBackground(t testing.TB, cmd *exec.Cmd) process {
	t.Helper()
	requireNoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return trackProcess(t, cmd.Process.Pid)
}

// getMemoryLimitMiB allows for the race detector's own memory, where the binary has it.
func getMemoryLimitMiB(t testing.TB) float64 {
	info, err := buildinfo.ReadFile(testutil.Binary)
	requireNoError(t, err)
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 640
	}
	return 64
}
