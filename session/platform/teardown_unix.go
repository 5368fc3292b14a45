//go:build unix

package platform

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agent-tty/home"
)

const (
	// sigtermDelay and sigkillDelay count from the start of a teardown, which sends SIGHUP.
	sigtermDelay = 100 * time.Millisecond
	sigkillDelay = 600 * time.Millisecond
	// exitTimeout counts from the first SIGKILL, which CPU load can delay.
	exitTimeout = 3 * time.Second
)

// Teardown terminates every process that the program started, and returns the survivors.
// With force it sends SIGKILL first.
func (t *PTY) Teardown(tree ProcessTree, force bool) []Process {
	return terminator{
		listProcesses: func() []Process { return t.listDescendants(tree) },
		sendSignal:    signalIfAlive,
		resumeOutput:  t.resumeOutput,
	}.terminateAll(force)
}

// TeardownOrphans terminates the remaining processes of a session whose daemon has exited.
func TeardownOrphans(tree ProcessTree) []Process {
	return terminator{listProcesses: newTreeScanner(tree), sendSignal: signalIfAlive}.terminateAll(false)
}

// Kill sends SIGKILL to the daemon that id identifies, and terminates its descendants.
func Kill(id home.ProcessIdentity) {
	scanTree := newTreeScanner(ProcessTree{Child: id})
	scanTree() // records the descendants, which are reparented when the daemon exits
	signalIfAlive(id, unix.SIGKILL)
	terminator{listProcesses: scanTree, sendSignal: signalIfAlive}.terminateAll(false)
}

// terminator escalates from SIGHUP through SIGTERM to SIGKILL.
type terminator struct {
	listProcesses func() []Process
	sendSignal    func(home.ProcessIdentity, syscall.Signal)
	resumeOutput  func() // undoes Ctrl+S; nil without a PTY
}

// terminateAll lists the processes in every iteration, because one may fork after it was signalled.
func (t terminator) terminateAll(force bool) (survivors []Process) {
	startTime := time.Now()
	var deadline time.Time
	lastSignal := map[home.ProcessIdentity]syscall.Signal{}
	for interval := 200 * time.Microsecond; ; interval = min(2*interval, 10*time.Millisecond) {
		hasTimedOut := !deadline.IsZero() && time.Now().After(deadline)
		remaining := t.listProcesses()
		if len(remaining) == 0 || hasTimedOut {
			return remaining
		}
		signal := selectSignal(time.Since(startTime), force)
		for _, process := range remaining {
			if lastSignal[process.ProcessIdentity] != signal {
				lastSignal[process.ProcessIdentity] = signal
				t.sendSignal(process.ProcessIdentity, signal)
				t.sendSignal(process.ProcessIdentity, unix.SIGCONT)
			}
		}
		if t.resumeOutput != nil {
			t.resumeOutput()
		}
		if signal == unix.SIGKILL && deadline.IsZero() {
			deadline = time.Now().Add(exitTimeout)
		}
		time.Sleep(interval)
	}
}

func selectSignal(elapsed time.Duration, force bool) syscall.Signal {
	switch {
	case force || elapsed > sigkillDelay:
		return unix.SIGKILL
	case elapsed > sigtermDelay:
		return unix.SIGTERM
	}
	return unix.SIGHUP
}

func signalIfAlive(id home.ProcessIdentity, signal syscall.Signal) {
	if IsAlive(id) {
		_ = unix.Kill(id.PID, signal) // after EPERM, the process is reported as a survivor
	}
}

// newTreeScanner returns a function that lists the tree's processes by scanning the process table.
// It retains the members across calls, because their parents may exit between scans.
func newTreeScanner(tree ProcessTree) func() []Process {
	isMember := map[home.ProcessIdentity]bool{tree.Child: true}
	wasScanned := map[home.ProcessIdentity]bool{}
	hasTag := func(process processEntry) bool {
		return tree.Tag != "" && !wasScanned[process.ProcessIdentity] && slices.Contains(readEnvironment(process.PID), tree.Tag)
	}
	return func() []Process {
		table := readProcessTable()
		isLeaderAlive := IsAlive(tree.Child)
		childrenByPID := map[int][]processEntry{}
		var queue []processEntry
		for _, process := range table {
			childrenByPID[process.parentPID] = append(childrenByPID[process.parentPID], process)
			isInSession := isLeaderAlive && process.sessionID == tree.Child.PID
			if isMember[process.ProcessIdentity] || isInSession || hasTag(process) {
				queue = append(queue, process)
			}
			wasScanned[process.ProcessIdentity] = true
		}
		var members []Process
		isListed := map[int]bool{os.Getpid(): true}
		for ; len(queue) > 0; queue = queue[1:] {
			if process := queue[0]; !isListed[process.PID] && !process.isZombie {
				isListed[process.PID], isMember[process.ProcessIdentity] = true, true
				members = append(members, process.Process)
				queue = append(queue, childrenByPID[process.PID]...)
			}
		}
		return members
	}
}
