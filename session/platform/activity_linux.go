package platform

import (
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// GetActivity inspects the system call that each thread of the foreground job is blocked in.
func (t *PTY) GetActivity() (activity Activity) {
	// Input is checked first: a process that reads it afterwards is then seen running, or in its next read.
	hasPendingInput := t.HasPendingInput()
	job, helpers := t.listForegroundJob()
	activity.Busy = len(job) == 0 // the foreground process group is changing
	activeCount := len(helpers)   // processes that something other than input can wake
	for index, process := range append(job, helpers...) {
		isJobMember, isPassive := index < len(job), false
		for _, tid := range process.listThreadIDs() {
			call, isVisible := readCurrentSyscall(process.PID, tid)
			if !isVisible {
				thread, _ := readStatFile(tid, getProcPath(process.PID, "task/"+strconv.Itoa(tid)+"/stat"))
				call.isRunning = thread.state == 'R' || thread.state == 'D'
				activity.WaitStateUnknown = activity.WaitStateUnknown || thread.state == 'S'
			}
			activity.Busy = activity.Busy || call.isRunning || process.state == 'D'
			if isJobMember && isVisible && !call.isRunning {
				isReading, isExclusive := t.checkTerminalRead(process.PID, call)
				activity.Reading = activity.Reading || isReading
				activity.Blocked = activity.Blocked || isExclusive
				isPassive = process.threadCount == 1 && (isExclusive || call.isWaitingForChild())
			}
		}
		if isJobMember && !isPassive {
			activeCount++
		}
	}
	if activity.WaitStateUnknown && !activity.Reading {
		activity.Reading = !activity.Busy && !t.GetMode().Echo
	}
	activity.WaitStateUnknown = activity.WaitStateUnknown || slices.ContainsFunc(job, isMultiplexerClient)
	activity.Reading = activity.Reading && !hasPendingInput
	activity.Blocked = activity.Blocked && activity.Reading && activeCount == 0
	return activity
}

// isMultiplexerClient reports whether process passes its terminal to a server outside the foreground job.
func isMultiplexerClient(process processStat) bool {
	return process.Name == "tmux: client" || process.Name == "screen"
}

// syscallState is a thread's current system call.
type syscallState struct {
	isRunning bool
	number    int
	args      [6]uint64
}

func readCurrentSyscall(pid, tid int) (c syscallState, isVisible bool) {
	text, _ := readProcFile(getProcPath(pid, "task/"+strconv.Itoa(tid)+"/syscall"))
	fields := strings.Fields(text)
	if len(fields) == 0 {
		return c, false
	}
	c.isRunning = len(fields) < 7 // "running", or blocked outside a system call, as in a page fault
	if !c.isRunning {
		c.number, _ = strconv.Atoi(fields[0])
		for i := range c.args {
			c.args[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
		}
	}
	return c, true
}

// matchesNumber compares with number and with legacyNumber, an older equivalent that only amd64 has.
func (c syscallState) matchesNumber(number, legacyNumber int) bool {
	return !c.isRunning && (c.number == number || runtime.GOARCH == "amd64" && c.number == legacyNumber)
}

func (c syscallState) isWaitingForChild() bool {
	return c.matchesNumber(unix.SYS_WAIT4, -1) || c.matchesNumber(unix.SYS_WAITID, -1) || c.matchesNumber(unix.SYS_RT_SIGSUSPEND, -1)
}

func isWaitingForChild(pid int) bool {
	c, isVisible := readCurrentSyscall(pid, pid)
	return isVisible && c.isWaitingForChild()
}

// checkTerminalRead reports whether c waits for terminal input, and whether it has no other descriptor and no timeout.
func (t *PTY) checkTerminalRead(pid int, c syscallState) (isReading, isExclusive bool) {
	const pollCall, selectCall, epollWaitCall = 7, 23, 232
	var fds []int
	hasNoTimeout := false
	switch {
	case c.matchesNumber(unix.SYS_READ, -1), c.matchesNumber(unix.SYS_READV, -1), c.matchesNumber(unix.SYS_SPLICE, -1):
		fds, hasNoTimeout = []int{int(c.args[0])}, true
	case c.matchesNumber(unix.SYS_PSELECT6, selectCall):
		count := int(min(uint32(c.args[0]), 4096))
		set := readProcessMemory(pid, c.args[1], (count+7)/8)
		for fd := range min(count, 8*len(set)) {
			if set[fd/8]>>(fd%8)&1 != 0 {
				fds = append(fds, fd)
			}
		}
		hasNoTimeout = c.args[4] == 0
	case c.matchesNumber(unix.SYS_PPOLL, pollCall):
		list := readProcessMemory(pid, c.args[0], 8*int(min(uint32(c.args[1]), 4096)))
		for ; len(list) >= 8; list = list[8:] {
			if binary.NativeEndian.Uint16(list[4:])&unix.POLLIN != 0 {
				fds = append(fds, int(int32(binary.NativeEndian.Uint32(list))))
			}
		}
		hasNoTimeout = c.number == unix.SYS_PPOLL && c.args[2] == 0 || c.number == pollCall && int32(c.args[2]) < 0
	case c.matchesNumber(unix.SYS_EPOLL_PWAIT, epollWaitCall), c.matchesNumber(unix.SYS_EPOLL_PWAIT2, -1):
		fds = listEpollReadDescriptors(pid, int(c.args[0]))
	}
	for _, fd := range fds {
		target, _ := os.Readlink(getProcPath(pid, "fd/"+strconv.Itoa(fd)))
		if target == t.slave.Name() || target == "/dev/tty" {
			return true, hasNoTimeout && len(fds) == 1
		}
	}
	return false, false
}

// listEpollReadDescriptors parses lines such as "tfd: 0 events: 19 data: ...".
func listEpollReadDescriptors(pid, epoll int) (fds []int) {
	info, _ := readProcFile(getProcPath(pid, "fdinfo/"+strconv.Itoa(epoll)))
	for line := range strings.Lines(info) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[0] == "tfd:" {
			if events, _ := strconv.ParseUint(fields[3], 16, 32); events&unix.EPOLLIN != 0 {
				fds = append(fds, parseNumbers(fields[1:2])...)
			}
		}
	}
	return fds
}

func readProcessMemory(pid int, address uint64, size int) []byte {
	fd, err := unix.Open(getProcPath(pid, "mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	data := make([]byte, size)
	n, _ := unix.Pread(fd, data, int64(address))
	return data[:max(n, 0)]
}
