package platform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From XNU's sys/proc.h and sys/proc_info.h.
const (
	stateZombie     = 5      // SZOMB
	flagExec        = 0x4000 // P_EXEC: the process called exec after it was forked
	callPIDInfo     = 2      // PROC_INFO_CALL_PIDINFO
	flavorTask      = 4      // PROC_PIDTASKINFO
	flavorVnodePath = 9      // PROC_PIDVNODEPATHINFO
	flavorUnique    = 17     // PROC_PIDUNIQIDENTIFIERINFO
)

// queryPIDInfo calls proc_pidinfo. The result is zero if the call fails.
func queryPIDInfo[T procTaskInfo | procUniqueInfo | procVnodePathInfo](pid, flavor int) *T {
	info := new(T)
	_, _, _ = syscall.Syscall6(sysProcInfo, callPIDInfo, uintptr(pid), uintptr(flavor), 0,
		uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info))
	return info
}

func convertKinfoProc(info *unix.KinfoProc) (process processEntry) {
	process.PID = int(info.Proc.P_pid)
	process.Name = unix.ByteSliceToString(info.Proc.P_comm[:])
	process.StartTime = fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec)
	process.Script = isNonInteractive(uint64(info.Proc.P_sigignore), uint64(info.Proc.P_sigcatch), int(unix.SIGTTOU))
	process.parentPID, process.groupID = int(info.Eproc.Ppid), int(info.Eproc.Pgid)
	process.sessionID, _ = unix.Getsid(process.PID) // kinfo_proc does not have it
	process.isZombie = info.Proc.P_stat == stateZombie
	return process
}

func findProcess(pid int) (processEntry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return processEntry{}, false
	}
	return convertKinfoProc(info), true
}

// listProcesses returns the processes that a sysctl selects, without zombies, sorted by start time.
func listProcesses(sysctlName string, args ...int) (table []processEntry) {
	infos, _ := unix.SysctlKinfoProcSlice(sysctlName, args...)
	for i := range infos {
		if process := convertKinfoProc(&infos[i]); !process.isZombie && process.PID > 0 {
			table = append(table, process)
		}
	}
	slices.SortFunc(table, func(a, b processEntry) int { return cmp.Or(cmp.Compare(a.StartTime, b.StartTime), a.PID-b.PID) })
	return table
}

func readProcessTable() []processEntry { return listProcesses("kern.proc.all") }

// readProcArgs returns a process's argv and environment, or nil for a process of another user.
func readProcArgs(pid int) (args, env []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return parseProcArgs(data)
}

func readEnvironment(pid int) []string {
	_, env := readProcArgs(pid)
	return env
}

// GetProcessEnvironment returns a process's working directory and environment. Either is empty if access is denied.
func GetProcessEnvironment(pid int) (dir string, env []string) {
	return queryPIDInfo[procVnodePathInfo](pid, flavorVnodePath).getWorkingDirectory(), readEnvironment(pid)
}

// getImageID identifies the exec that loaded a process's program, which is an ancestor's if the process only forked.
func getImageID(pid int) string {
	for {
		info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
		if err != nil || info.Proc.P_flag&flagExec != 0 || info.Eproc.Ppid <= 1 {
			return fmt.Sprintf("%d/%d", pid, queryPIDInfo[procUniqueInfo](pid, flavorUnique).idVersion)
		}
		pid = int(info.Eproc.Ppid)
	}
}

// treeScanner is shared by all calls of listDescendants, because it retains the members of the tree.
var treeScanner struct {
	sync.Once
	scan func() []Process
}

// listDescendants returns the session's remaining processes.
func (t *PTY) listDescendants(tree ProcessTree) []Process {
	treeScanner.Do(func() { treeScanner.scan = newTreeScanner(tree) })
	remaining := treeScanner.scan()
	// A session ID stays valid after its leader exits, and is not reused as a PID while the session has members.
	if _, isPIDInUse := findProcess(t.pid); !isPIDInUse {
		for _, process := range readProcessTable() {
			isListed := slices.ContainsFunc(remaining, func(other Process) bool { return other.PID == process.PID })
			if process.sessionID == t.pid && !isListed {
				remaining = append(remaining, process.Process)
			}
		}
	}
	return remaining
}

func (t *PTY) listForegroundJob() []processEntry {
	return listProcesses("kern.proc.pgrp", t.GetForegroundID())
}

// GetForeground returns the first process of the foreground process group or, if that is a shell, its newest child.
func (t *PTY) GetForeground() (Process, bool) {
	job := t.listForegroundJob()
	if len(job) == 0 {
		return Process{}, false
	}
	process := selectForegroundProcess(job).Process
	process.Args, _ = readProcArgs(process.PID)
	if len(process.Args) == 0 {
		process.Args = []string{process.Name}
	}
	process.Image = getImageID(process.PID) + strings.Join(process.Args, "\x00")
	if name := getProgramName(process.Args[0]); strings.HasPrefix(name, process.Name) {
		process.Name = name // p_comm is truncated to 16 bytes
	}
	return process, true
}

// GetActivity reports whether the foreground job is runnable. macOS does not show which system call it is blocked in.
func (t *PTY) GetActivity() Activity {
	job := t.listForegroundJob()
	for i := range job {
		job[i].isRunnable = queryPIDInfo[procTaskInfo](job[i].PID, flavorTask).runnableThreadCount > 0
	}
	return deriveActivity(job)
}
