package platform

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"agent-tty/home"
)

// threadInfo is SYSTEM_THREAD_INFORMATION. A process's row is followed by one for each thread.
type threadInfo struct {
	_     [7]uint64
	_     [3]uint32
	state uint32
	_     [2]uint32
}

// isRunnable reports whether the thread is running, ready or in transition.
func (t threadInfo) isRunnable() bool {
	const terminated, waiting = 4, 5
	return t.state != terminated && t.state != waiting
}

// tableBufferWords is the buffer size that last held the whole process table.
var tableBufferWords atomic.Uint32

// readProcessTable returns every process, sorted by start time.
func readProcessTable() (table []processEntry) {
	var buf []uint64
	for {
		buf = make([]uint64, max(tableBufferWords.Load(), 1<<15))
		var needed uint32
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&buf[0]), uint32(8*len(buf)), &needed)
		if err == nil {
			break
		} else if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return nil
		}
		tableBufferWords.Store(max(needed/8, uint32(len(buf))) * 5 / 4)
	}
	for pointer := unsafe.Pointer(&buf[0]); ; {
		row := (*windows.SYSTEM_PROCESS_INFORMATION)(pointer)
		if row.NumberOfThreads > 0 { // an exited process is listed while a handle to it is open
			p := processEntry{parentPID: int(row.InheritedFromUniqueProcessID), creationTime: row.CreateTime}
			p.PID, p.StartTime = int(row.UniqueProcessID), strconv.FormatInt(row.CreateTime, 10)
			p.Name = getProgramName(row.ImageName.String())
			threads := unsafe.Slice((*threadInfo)(unsafe.Add(pointer, unsafe.Sizeof(*row))), row.NumberOfThreads)
			p.isRunnable = slices.ContainsFunc(threads, threadInfo.isRunnable)
			table = append(table, p)
		}
		if row.NextEntryOffset == 0 {
			break
		}
		pointer = unsafe.Add(pointer, row.NextEntryOffset)
	}
	slices.SortStableFunc(table, func(a, b processEntry) int { return cmp.Compare(a.creationTime, b.creationTime) })
	return table
}

// getProgramName returns file without its .exe extension.
func getProgramName(file string) string {
	if strings.HasSuffix(strings.ToLower(file), ".exe") {
		return file[:len(file)-len(".exe")]
	}
	return file
}

func getStartTime(process windows.Handle) string {
	var creationTime, unused windows.Filetime
	if windows.GetProcessTimes(process, &creationTime, &unused, &unused, &unused) != nil {
		return ""
	}
	return strconv.FormatUint(uint64(creationTime.HighDateTime)<<32|uint64(creationTime.LowDateTime), 10)
}

// GetIdentity returns the identity of a running process.
func GetIdentity(pid int) home.ProcessIdentity {
	id := home.ProcessIdentity{PID: pid}
	if process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid)); err == nil {
		defer closeHandles(process)
		id.StartTime = getStartTime(process)
	}
	return id
}

// openProcess returns a handle to the process, unless its PID has been reused.
func openProcess(id home.ProcessIdentity, access uint32) (windows.Handle, bool) {
	process, err := windows.OpenProcess(access|windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(id.PID))
	if err != nil {
		return 0, false
	}
	if id.StartTime == "" || getStartTime(process) != id.StartTime {
		closeHandles(process)
		return 0, false
	}
	return process, true
}

func waitForExit(process windows.Handle, timeout time.Duration) bool {
	event, err := windows.WaitForSingleObject(process, uint32(timeout.Milliseconds()))
	return err == nil && event == windows.WAIT_OBJECT_0
}

// IsAlive reports whether the process that id identifies is running.
func IsAlive(id home.ProcessIdentity) bool {
	process, ok := openProcess(id, 0)
	if !ok {
		return false
	}
	defer closeHandles(process)
	return !waitForExit(process, 0)
}

// Kill terminates one process, unless its PID has been reused.
func Kill(id home.ProcessIdentity) { _ = terminateProcess(id) }

func terminateProcess(id home.ProcessIdentity) error {
	process, ok := openProcess(id, windows.PROCESS_TERMINATE)
	if !ok {
		return os.ErrProcessDone
	}
	defer closeHandles(process)
	return windows.TerminateProcess(process, exitCodeKilled)
}

// queryProcessInformation fills buf with one information class of a process, or with zeros if access is denied.
func queryProcessInformation(id home.ProcessIdentity, class int32, buf []uint64) {
	if process, ok := openProcess(id, 0); ok {
		defer closeHandles(process)
		if windows.NtQueryInformationProcess(process, class, unsafe.Pointer(&buf[0]), uint32(8*len(buf)), nil) != nil {
			clear(buf)
		}
	}
}

// getConsoleID returns a number that processes on the same console share.
func getConsoleID(id home.ProcessIdentity) uint64 {
	host := make([]uint64, 1)
	queryProcessInformation(id, windows.ProcessConsoleHostProcess, host)
	return host[0]
}

func readArgs(p Process) []string {
	const maxCommandLineBytes = 64 << 10 // bytes in a command line
	buf := make([]uint64, 4+maxCommandLineBytes/8)
	queryProcessInformation(p.ProcessIdentity, windows.ProcessCommandLineInformation, buf)
	if line := (*windows.NTUnicodeString)(unsafe.Pointer(&buf[0])); line.Length > 0 {
		if args, err := windows.DecomposeCommandLine(line.String()); err == nil && len(args) > 0 {
			return args
		}
	}
	return []string{p.Name}
}

// findForeground selects the foreground process, because a console has no process groups.
// It skips GUI processes and those attached to another console.
func (t *PTY) findForeground(all []processEntry) (processEntry, bool) {
	if len(all) == 0 || all[0].PID != t.pid {
		return processEntry{}, false
	}
	console := getConsoleID(all[0].ProcessIdentity)
	return selectForegroundProcess(slices.DeleteFunc(slices.Clone(all), func(p processEntry) bool {
		return p.PID != t.pid && getConsoleID(p.ProcessIdentity) != console
	})), true
}

// GetForeground returns the session's program or, if that is a shell, its newest child.
func (t *PTY) GetForeground() (Process, bool) {
	p, ok := t.findForeground(t.listJobProcesses())
	if !ok {
		return Process{}, false
	}
	p.Args, p.Image = readArgs(p.Process), strconv.Itoa(p.PID)+"/"+p.StartTime // there is neither fork nor exec
	return p.Process, true
}

// GetProcessEnvironment returns nothing: Windows stores both in an undocumented part of the process's memory.
func GetProcessEnvironment(int) (dir string, env []string) { return "", nil }

// GetActivity reports whether the foreground program or the console host is runnable.
// Windows does not show which system call a thread is blocked in.
func (t *PTY) GetActivity() Activity {
	hasPendingInput := t.HasPendingInput()
	isMember, table := t.listJobPIDs(), readProcessTable()
	// The only child outside the job object is the console host, which buffers input and output.
	isHostRunnable := slices.ContainsFunc(table, func(p processEntry) bool {
		return p.isRunnable && p.parentPID == os.Getpid() && !isMember[p.PID]
	})
	members := slices.DeleteFunc(table, func(p processEntry) bool { return !isMember[p.PID] })
	var job []processEntry
	if foreground, found := t.findForeground(members); found {
		job = selectSubtree(foreground, members)
	}
	activity := deriveActivity(job)
	activity.Busy = activity.Busy || hasPendingInput || isHostRunnable
	return activity
}

// Signal emulates a signal, given the name that ParseSignal returns.
func (t *PTY) Signal(name string) error {
	switch name {
	case "SIGINT":
		_, err := t.Write([]byte{0x03}, time.Second)
		return err
	case "SIGHUP":
		t.closeConsole()
		return nil
	}
	all := t.listJobProcesses()
	foreground, ok := t.findForeground(all)
	if !ok {
		return os.ErrProcessDone
	}
	if foreground.PID == t.pid {
		t.lastSignal.Store(&name)
	}
	err := terminateProcess(foreground.ProcessIdentity)
	for _, p := range selectSubtree(foreground, all)[1:] {
		Kill(p.ProcessIdentity)
	}
	return err
}
