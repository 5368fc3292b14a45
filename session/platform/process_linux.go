package platform

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

func getProcPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// readProcFile reads a /proc file with fewer system calls than os.ReadFile, because waits poll these files.
func readProcFile(path string) (string, bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", false
	}
	defer unix.Close(fd)
	data := make([]byte, 0, 512)
	for {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if n <= 0 {
			return string(data), err == nil
		}
		data = slices.Grow(data[:len(data)+n], 128)
	}
}

func listNumericEntries(dir string) (numbers []int) {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	return parseNumbers(names)
}

func parseNumbers(fields []string) (numbers []int) {
	for _, word := range fields {
		if n, err := strconv.Atoi(word); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// getBootID qualifies start times, which count from boot, so that none matches after a reboot.
var getBootID = sync.OnceValue(func() string {
	id, _ := readProcFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(id)
})

// processStat is /proc/PID/stat.
type processStat struct {
	processEntry
	state       byte
	threadCount int
}

func readStatFile(pid int, path string) (s processStat, ok bool) {
	text, _ := readProcFile(path)
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(fields) < 32 {
		return s, false
	}
	parseField := func(index int) int {
		value, _ := strconv.Atoi(fields[index])
		return value
	}
	s.PID, s.Name, s.StartTime, s.Image = pid, text[open+1:end], getBootID()+"/"+fields[19], fields[25]
	s.state, s.threadCount = fields[0][0], parseField(17)
	s.parentPID, s.groupID, s.sessionID = parseField(1), parseField(2), parseField(3)
	s.Script = isNonInteractive(uint64(parseField(30)), uint64(parseField(31)), int(unix.SIGTTOU))
	s.isZombie = (s.state == 'Z' || s.state == 'X') && s.threadCount <= 1
	return s, true
}

func readProcessStat(pid int) (processStat, bool) { return readStatFile(pid, getProcPath(pid, "stat")) }

func findProcess(pid int) (processEntry, bool) {
	s, ok := readProcessStat(pid)
	return s.processEntry, ok
}

func readProcessTable() (table []processEntry) {
	for _, pid := range listNumericEntries("/proc") {
		if p, ok := findProcess(pid); ok {
			table = append(table, p)
		}
	}
	return table
}

func readEnvironment(pid int) []string {
	env, _ := os.ReadFile(getProcPath(pid, "environ"))
	return strings.FieldsFunc(string(env), func(r rune) bool { return r == 0 })
}

// GetProcessEnvironment returns a process's working directory and environment. Either is empty if access is denied.
func GetProcessEnvironment(pid int) (dir string, env []string) {
	dir, _ = os.Readlink(getProcPath(pid, "cwd"))
	return dir, readEnvironment(pid)
}

func (s processStat) listThreadIDs() []int {
	if s.threadCount == 1 {
		return []int{s.PID}
	}
	return listNumericEntries(getProcPath(s.PID, "task"))
}

var hasProcChildrenFile = sync.OnceValue(func() bool {
	_, ok := readProcFile("/proc/thread-self/children")
	return ok
})

// readSubtree returns a process and its descendants, parents first.
func readSubtree(pid int) []processStat {
	root, ok := readProcessStat(pid)
	if !ok {
		return nil
	}
	listChildren := func(s processStat) (pids []int) {
		for _, tid := range s.listThreadIDs() {
			list, _ := readProcFile(getProcPath(s.PID, "task/"+strconv.Itoa(tid)+"/children"))
			pids = append(pids, parseNumbers(strings.Fields(list))...)
		}
		return pids
	}
	if !hasProcChildrenFile() {
		byParent := map[int][]int{}
		for _, p := range readProcessTable() {
			byParent[p.parentPID] = append(byParent[p.parentPID], p.PID)
		}
		listChildren = func(s processStat) []int { return byParent[s.PID] }
	}
	all := []processStat{root}
	for i := 0; i < len(all); i++ {
		for _, child := range listChildren(all[i]) {
			if s, ok := readProcessStat(child); ok {
				all = append(all, s)
			}
		}
	}
	return all
}

// listDescendants returns the session's remaining processes. As the subreaper, this process
// is an ancestor of them all, so ECHILD from waitid(2) proves that none remains.
func (t *PTY) listDescendants(tree ProcessTree) []Process {
	var isSubreaper int32
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&isSubreaper)), 0)
	if isSubreaper == 0 {
		return newTreeScanner(tree)()
	}
	// A traversal can miss a process that is reparented meanwhile, so an empty result is retried.
	for range 100 {
		err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return nil
		}
		var remaining []Process
		for _, s := range readSubtree(os.Getpid()) {
			if s.PID != os.Getpid() {
				remaining = append(remaining, s.Process)
			}
		}
		if len(remaining) > 0 {
			return remaining
		}
	}
	return []Process{{Name: "a process not listed in /proc"}}
}

// listForegroundJob returns the foreground job's processes, parents first, and the
// helpers that they started outside the terminal's session.
func (t *PTY) listForegroundJob() (job, helpers []processStat) {
	groupID := t.GetForegroundID()
	isJobMember := map[int]bool{}
	for _, s := range readSubtree(t.pid) {
		switch {
		case s.isZombie:
		case s.groupID == groupID:
			job, isJobMember[s.PID] = append(job, s), true
		case isJobMember[s.parentPID] && s.sessionID != t.pid:
			helpers, isJobMember[s.PID] = append(helpers, s), true
		}
	}
	return job, helpers
}

// GetForeground returns the first process of the foreground process group or, if that is blocked in wait(2), its child.
func (t *PTY) GetForeground() (Process, bool) {
	job, _ := t.listForegroundJob()
	if len(job) == 0 {
		return Process{}, false
	}
	selected := job[0]
	for _, s := range job[1:] {
		if s.parentPID == selected.PID && isWaitingForChild(selected.PID) {
			selected = s
		}
	}
	p := selected.Process
	cmdline, _ := readProcFile(getProcPath(p.PID, "cmdline"))
	p.Args = strings.Split(strings.TrimSuffix(cmdline, "\x00"), "\x00")
	p.Image += cmdline // the stack address changes on exec, unless ASLR is disabled
	if name := getProgramName(p.Args[0]); strings.HasPrefix(name, p.Name) {
		p.Name = name // comm is truncated to 15 bytes
	}
	return p, true
}
