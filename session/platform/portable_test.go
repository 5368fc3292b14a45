package platform

import (
	"encoding/binary"
	"slices"
	"testing"
	"unicode/utf16"
	"unsafe"
)

func newEntry(pid, parentPID int, name string) processEntry {
	process := processEntry{parentPID: parentPID, creationTime: int64(pid)}
	process.PID, process.Name = pid, name
	return process
}

func TestIsNonInteractive(t *testing.T) {
	const sigttou, sigttouMask = 22, 1 << 21
	// XNU lists the signals whose default action is to ignore: SIGURG, SIGCHLD, SIGIO, SIGWINCH and SIGINFO.
	const defaultIgnoredMask = 1<<15 | 1<<19 | 1<<22 | 1<<27 | 1<<28
	for _, test := range []struct {
		name                    string
		ignoredMask, caughtMask uint64
		expected                bool
	}{
		{"sh reading a script from a pipe", defaultIgnoredMask, 1 << 1, true},
		{"interactive shell that ignores SIGTTOU", defaultIgnoredMask | sigttouMask, 0, false},
		{"interactive shell that catches SIGTTOU in readline", defaultIgnoredMask, sigttouMask, false},
	} {
		if actual := isNonInteractive(test.ignoredMask, test.caughtMask, sigttou); actual != test.expected {
			t.Errorf("%s: isNonInteractive = %v, expected %v", test.name, actual, test.expected)
		}
	}
}

func TestSelectForegroundProcess(t *testing.T) {
	for _, test := range []struct {
		name        string
		job         []processEntry
		expectedPID int
	}{
		{"shell without children", []processEntry{newEntry(2, 1, "zsh")}, 2},
		{"nested shells", []processEntry{newEntry(2, 1, "sh"), newEntry(3, 2, "bash"), newEntry(4, 3, "vim")}, 4},
		{"newest child", []processEntry{newEntry(2, 1, "PowerShell"), newEntry(3, 2, "node"), newEntry(4, 2, "git")}, 4},
		{"child of another program", []processEntry{newEntry(2, 1, "vim"), newEntry(3, 2, "gopls")}, 2},
		{"pipeline", []processEntry{newEntry(2, 1, "cat"), newEntry(3, 1, "sh")}, 2},
	} {
		if actual := selectForegroundProcess(test.job).PID; actual != test.expectedPID {
			t.Errorf("%s: selected PID %d, expected %d", test.name, actual, test.expectedPID)
		}
	}
}

func TestSelectSubtreeExcludesChildrenOfReusedPID(t *testing.T) {
	table := []processEntry{newEntry(2, 5, "older"), newEntry(5, 1, "root"), newEntry(6, 5, "child"), newEntry(7, 6, "leaf")}
	var names []string
	for _, process := range selectSubtree(table[1], table) {
		names = append(names, process.Name)
	}
	if expected := []string{"root", "child", "leaf"}; !slices.Equal(names, expected) {
		t.Errorf("subtree is %q, expected %q", names, expected)
	}
}

func TestDeriveActivityNeverReportsReading(t *testing.T) {
	runnable := newEntry(3, 2, "cc")
	runnable.isRunnable = true
	for _, test := range []struct {
		name         string
		job          []processEntry
		expectedBusy bool
	}{
		{"sleeping job", []processEntry{newEntry(2, 1, "sleep")}, false},
		{"sleeping shell", []processEntry{newEntry(2, 1, "bash")}, false},
		{"runnable child", []processEntry{newEntry(2, 1, "make"), runnable}, true},
		{"no foreground process", nil, true},
	} {
		expected := Activity{WaitStateUnknown: true, Busy: test.expectedBusy}
		if actual := deriveActivity(test.job); actual != expected {
			t.Errorf("%s: activity is %+v, expected %+v", test.name, actual, expected)
		}
	}
}

// The sizes and offsets are those of the structs in XNU's bsd/sys/proc_info.h.
func TestProcInfoLayouts(t *testing.T) {
	var task procTaskInfo
	if size, offset := unsafe.Sizeof(task), unsafe.Offsetof(task.runnableThreadCount); size != 96 || offset != 88 {
		t.Errorf("proc_taskinfo has size %d and pti_numrunning at %d, expected 96 and 88", size, offset)
	}
	var unique procUniqueInfo
	if size, offset := unsafe.Sizeof(unique), unsafe.Offsetof(unique.idVersion); size != 56 || offset != 32 {
		t.Errorf("proc_uniqidentifierinfo has size %d and p_idversion at %d, expected 56 and 32", size, offset)
	}
}

func TestWorkingDirectoryIsDecodedFromVnodePathInfo(t *testing.T) {
	var info procVnodePathInfo
	data := unsafe.Slice((*byte)(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if len(data) != 2352 {
		t.Fatalf("proc_vnodepathinfo has size %d, expected 2352", len(data))
	}
	copy(data[152:], "/Users/dev/project/sub\x00stale")
	if actual := info.getWorkingDirectory(); actual != "/Users/dev/project/sub" {
		t.Errorf("working directory is %q, expected /Users/dev/project/sub", actual)
	}
}

func TestParseProcArgs(t *testing.T) {
	const values = "/bin/sh\x00\x00\x00sh\x00\x00-c\x00A=1\x00B=2\x00\x00ptr_munge=\x00"
	args, env := parseProcArgs(append(binary.NativeEndian.AppendUint32(nil, 3), values...))
	if !slices.Equal(args, []string{"sh", "", "-c"}) || !slices.Equal(env, []string{"A=1", "B=2"}) {
		t.Errorf("args are %q and env is %q", args, env)
	}
	if args, env := parseProcArgs(nil); args != nil || env != nil {
		t.Errorf("empty data gave args %q and env %q", args, env)
	}
}

func TestConvertLineEndingsToCR(t *testing.T) {
	if actual, expected := convertLineEndingsToCR("a\nb\r\nc\r\n\nd\r"), "a\rb\rc\r\rd\r"; actual != expected {
		t.Errorf("converted text is %q, expected %q", actual, expected)
	}
}

func TestBatchCommandLineKeepsInnerQuotes(t *testing.T) {
	const file = `C:\Program Files (x86)\R&D\npm.CMD`
	actual, err := buildBatchCommandLine(file, []string{"run", "two words", "", "a=b", `C:\my dir\`, `dir\`})
	const expected = `cmd.exe /d /v:off /s /c ""` + file + `" run "two words" "" "a=b" "C:\my dir\\" dir\"`
	if err != nil || actual != expected || !isBatchFile(file) {
		t.Errorf("command line is %s (%v), expected %s", actual, err, expected)
	}
}

func TestBatchCommandLineRejectsMetacharacters(t *testing.T) {
	for _, arg := range []string{"a&b", "%PATH%", `a"b`, "a\nb", "a|b", "a>b", "a^b"} {
		if commandLine, err := buildBatchCommandLine(`C:\npm.cmd`, []string{arg}); err == nil {
			t.Errorf("argument %q was accepted: %s", arg, commandLine)
		}
	}
	if commandLine, err := buildBatchCommandLine(`C:\%TEMP%\npm.cmd`, nil); err == nil {
		t.Errorf("a path with a variable reference was accepted: %s", commandLine)
	}
}

func TestEnvironmentBlockIsSortedByName(t *testing.T) {
	actual := string(utf16.Decode(buildEnvironmentBlock([]string{"b=1", "A1=2", "a=3"})))
	if expected := "a=3\x00A1=2\x00b=1\x00\x00"; actual != expected {
		t.Errorf("environment block is %q, expected %q", actual, expected)
	}
}
