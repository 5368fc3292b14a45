package platform

import (
	"errors"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// These durations count from the start of a teardown.
const (
	terminateDelay = 600 * time.Millisecond
	exitTimeout    = 4 * time.Second
)

// exitCodeKilled is the exit code of a terminated process. A Unix shell reports the same for SIGKILL.
const exitCodeKilled = 137

// createJobObject returns a job object that no descendant can leave, and that terminates them all when this process exits.
func createJobObject() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pin runtime.Pinner // x/sys takes the address as a number, which would not follow a moving stack
	pin.Pin(limits)
	defer pin.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return job, err
}

// queryJob fills the array of count values that starts at first.
func queryJob[T any](job windows.Handle, class int32, first *T, count int) error {
	var pin runtime.Pinner
	pin.Pin(first)
	defer pin.Unpin()
	size := uint32(count) * uint32(unsafe.Sizeof(*first))
	return windows.QueryInformationJobObject(job, class, uintptr(unsafe.Pointer(first)), size, nil)
}

// listJobPIDs returns the IDs of the job's processes.
func (t *PTY) listJobPIDs() map[int]bool {
	// JOBOBJECT_BASIC_PROCESS_ID_LIST is two 32-bit counts, then 64-bit IDs.
	for size := 64; ; size *= 4 {
		list := make([]uint64, size)
		err := queryJob(t.job, windows.JobObjectBasicProcessIdList, &list[0], size)
		if errors.Is(err, windows.ERROR_MORE_DATA) {
			continue
		}
		pids := map[int]bool{}
		for _, pid := range list[1:][:list[0]>>32] {
			pids[int(pid)] = true
		}
		return pids
	}
}

// listJobProcesses returns the session's processes, sorted by start time.
func (t *PTY) listJobProcesses() (all []processEntry) {
	members := t.listJobPIDs()
	if len(members) == 0 {
		return nil
	}
	for _, p := range readProcessTable() {
		if members[p.PID] {
			all = append(all, p)
		}
	}
	return all
}

// Teardown terminates every process that the program started, and returns the survivors.
// Without force it closes the console first.
func (t *PTY) Teardown(_ ProcessTree, force bool) (survivors []Process) {
	if !force {
		t.closeConsole()
	}
	startTime := time.Now()
	for interval := time.Millisecond; len(t.listJobPIDs()) > 0; interval = min(2*interval, 10*time.Millisecond) {
		if elapsed := time.Since(startTime); elapsed > exitTimeout {
			for _, p := range t.listJobProcesses() {
				survivors = append(survivors, p.Process)
			}
			break
		} else if force || elapsed > terminateDelay {
			t.lastSignal.Store(new("SIGKILL"))
			_ = windows.TerminateJobObject(t.job, exitCodeKilled) // a process that does not exit is reported as a survivor
		}
		time.Sleep(interval)
	}
	return survivors
}

// TeardownOrphans waits for the program of a session whose daemon has exited.
// That closed the job object, so Windows is already terminating its processes.
func TeardownOrphans(tree ProcessTree) []Process {
	process, ok := openProcess(tree.Child, windows.PROCESS_TERMINATE)
	if !ok {
		return nil
	}
	defer closeHandles(process)
	_ = windows.TerminateProcess(process, exitCodeKilled)
	if waitForExit(process, exitTimeout) {
		return nil
	}
	return []Process{{ProcessIdentity: tree.Child, Name: "the session's program"}}
}
