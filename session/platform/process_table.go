package platform

import (
	"slices"
	"strings"
)

// processEntry is a row of the process table. Each system fills the fields that it has.
type processEntry struct {
	Process
	parentPID    int
	groupID      int
	sessionID    int
	creationTime int64 // orders processes on Windows, where a parent's PID can be reused
	isZombie     bool
	isRunnable   bool // a thread is running or in a run queue; macOS and Windows only
}

// isNonInteractive reports whether SIGTTOU has its default disposition, given the masks of ignored
// and caught signals. A shell with job control ignores or catches it, in order to call tcsetpgrp(3).
func isNonInteractive(ignoredMask, caughtMask uint64, sigttou int) bool {
	return (ignoredMask|caughtMask)&(1<<(sigttou-1)) == 0
}

func isShellName(name string) bool {
	switch strings.ToLower(name) {
	case "sh", "ash", "dash", "bash", "zsh", "ksh", "mksh", "csh", "tcsh", "fish", "nu", "pwsh", "powershell", "cmd":
		return true
	}
	return false
}

// selectForegroundProcess descends from the job's first process to the newest child of each shell.
// It serves systems that do not show wait(2), and assumes that a shell with a child waits for it.
// job is sorted by start time and is not empty.
func selectForegroundProcess(job []processEntry) processEntry {
	index := 0
	for isShellName(job[index].Name) {
		childIndex := len(job) - 1
		for childIndex > index && job[childIndex].parentPID != job[index].PID {
			childIndex--
		}
		if childIndex == index {
			break
		}
		index = childIndex
	}
	return job[index]
}

// selectSubtree returns root and its descendants from table, which is sorted by start time.
func selectSubtree(root processEntry, table []processEntry) []processEntry {
	subtree := []processEntry{root}
	for _, process := range table {
		isParent := func(member processEntry) bool {
			return member.PID == process.parentPID && member.creationTime <= process.creationTime
		}
		if process.PID != root.PID && slices.ContainsFunc(subtree, isParent) {
			subtree = append(subtree, process)
		}
	}
	return subtree
}

// deriveActivity returns the activity of a job on a system that shows only scheduler states.
// sleep(3) and read(2) have the same state there, so Reading is never set.
func deriveActivity(job []processEntry) Activity {
	isRunnable := func(process processEntry) bool { return process.isRunnable }
	// The job is empty while the foreground process group changes.
	return Activity{WaitStateUnknown: true, Busy: len(job) == 0 || slices.ContainsFunc(job, isRunnable)}
}
