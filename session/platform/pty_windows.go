package platform

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	// consoleFlushDelay is two frame intervals of the console host, which batches output per frame.
	consoleFlushDelay = 35 * time.Millisecond
	// inputChunkSize is the input pipe's buffer size.
	inputChunkSize = 4 << 10
)

// PTY is a pseudo console and the program attached to it.
type PTY struct {
	job        windows.Handle
	pid        int
	exited     chan struct{}
	status     ExitStatus
	lastSignal atomic.Pointer[string] // the emulated signal of the latest attempt to terminate the program

	consoleMutex sync.Mutex
	console      windows.Handle // zero once closed

	output               windows.Handle
	hasUnprocessedOutput atomic.Bool // Read returned output and has not been called again

	input             chan []byte
	pendingChunkCount atomic.Int32 // chunks not yet written to the pipe
	lastWriteTime     atomic.Pointer[time.Time]
}

// Start runs the program on a new pseudo console, in a job object of its own.
func Start(p Program) (*PTY, error) {
	t := &PTY{exited: make(chan struct{}), input: make(chan []byte)}
	var input, hostInput, hostOutput windows.Handle
	err := errors.Join(windows.CreatePipe(&hostInput, &input, nil, inputChunkSize),
		windows.CreatePipe(&t.output, &hostOutput, nil, 64<<10))
	if err == nil {
		err = windows.CreatePseudoConsole(windows.Coord{X: int16(p.Cols), Y: int16(p.Rows)}, hostInput, hostOutput, 0, &t.console)
	}
	closeHandles(hostInput, hostOutput) // the console host has duplicates; these would prevent EOF
	if err == nil {
		t.job, err = createJobObject()
	}
	if err != nil {
		return nil, fmt.Errorf("open a pseudo console: %w", err)
	}
	process, err := t.createProcess(p)
	if err != nil {
		closeHandles(t.output, input, t.job) // ClosePseudoConsole would block on an open, unread pipe
		t.closeConsole()
		return nil, fmt.Errorf("%s: %w", p.Path, err)
	}
	go t.writeChunks(input)
	go t.waitForProcess(process)
	return t, nil
}

func (t *PTY) createProcess(p Program) (windows.Handle, error) {
	executable, commandLine, err := buildCommandLine(p)
	if err != nil {
		return 0, err
	}
	var text [3]*uint16
	for i, s := range []string{executable, commandLine, p.Dir} {
		if text[i], err = windows.UTF16PtrFromString(s); err != nil {
			return 0, err
		}
	}
	attributes, err := windows.NewProcThreadAttributeList(1)
	if err != nil {
		return 0, err
	}
	defer attributes.Delete()
	// This attribute's value is the handle itself, where others take an address.
	handleValue := *(*unsafe.Pointer)(unsafe.Pointer(&t.console))
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, handleValue, unsafe.Sizeof(t.console)); err != nil {
		return 0, err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	// With null standard handles, the program gets the console's instead of this process's redirected ones.
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES
	// Enable Ctrl+C, because the child inherits the ignore flag.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	const flags = windows.EXTENDED_STARTUPINFO_PRESENT | windows.CREATE_UNICODE_ENVIRONMENT | windows.CREATE_SUSPENDED
	var child windows.ProcessInformation
	environment := buildEnvironmentBlock(p.Env)
	err = windows.CreateProcess(text[0], text[1], nil, nil, false, flags, &environment[0], text[2], &startup.StartupInfo, &child)
	if err != nil {
		return 0, err
	}
	defer closeHandles(child.Thread)
	// The process is suspended, so it joins the job object before it can start a child.
	err = windows.AssignProcessToJobObject(t.job, child.Process)
	if err == nil {
		_, err = windows.ResumeThread(child.Thread)
	}
	if err != nil {
		_ = windows.TerminateProcess(child.Process, exitCodeKilled)
	}
	t.pid = int(child.ProcessId)
	return child.Process, err
}

// buildCommandLine returns the executable and the command line for CreateProcess.
func buildCommandLine(p Program) (executable, commandLine string, err error) {
	if !isBatchFile(p.Path) {
		return p.Path, windows.ComposeCommandLine(p.Args), nil
	}
	systemDirectory, err := windows.GetSystemDirectory()
	if err != nil {
		return "", "", err
	}
	commandLine, err = buildBatchCommandLine(p.Path, p.Args[1:])
	return filepath.Join(systemDirectory, "cmd.exe"), commandLine, err
}

// waitForProcess closes the console once the program has exited, as its output would never end otherwise.
// The process's handle stays open, so that its PID is not reused.
func (t *PTY) waitForProcess(process windows.Handle) {
	_, _ = windows.WaitForSingleObject(process, windows.INFINITE)
	var code uint32
	_ = windows.GetExitCodeProcess(process, &code)
	t.status.Code = int(code)
	if signal := t.lastSignal.Load(); signal != nil && (code == exitCodeKilled || code == uint32(windows.STATUS_CONTROL_C_EXIT)) {
		t.status.Signal = *signal
	}
	close(t.exited)
	t.closeConsole()
}

// closeConsole closes the console, which sends CTRL_CLOSE_EVENT to its processes. The call can block
// until all output has been read, so it runs in a goroutine.
func (t *PTY) closeConsole() {
	t.lastSignal.CompareAndSwap(nil, new("SIGHUP"))
	t.consoleMutex.Lock()
	defer t.consoleMutex.Unlock()
	if t.console != 0 {
		go windows.ClosePseudoConsole(t.console)
		t.console = 0
	}
}

// GetPID returns the program's process ID.
func (t *PTY) GetPID() int { return t.pid }

// GetExitStatus returns how the program ended, after Read has returned io.EOF.
func (t *PTY) GetExitStatus() ExitStatus { return t.status }

// Read blocks until there is output and returns all that is available. It returns io.EOF
// after the program has exited and its output has been read.
func (t *PTY) Read(buf []byte) (int, error) {
	t.hasUnprocessedOutput.Store(false)
	for {
		var n uint32
		if windows.ReadFile(t.output, buf, &n, nil) != nil {
			<-t.exited
			return 0, io.EOF
		} else if n > 0 {
			t.hasUnprocessedOutput.Store(true)
			return int(n), nil
		}
	}
}

// HasPendingOutput reports whether there is output that Read's caller has not finished processing.
// It does not call PeekNamedPipe, which would block behind a pending ReadFile.
func (t *PTY) HasPendingOutput() bool { return t.hasUnprocessedOutput.Load() }

// HasPendingInput reports whether input may be in transit. The console's input queue cannot be inspected.
func (t *PTY) HasPendingInput() bool {
	writeTime := t.lastWriteTime.Load()
	return t.pendingChunkCount.Load() > 0 || writeTime != nil && time.Since(*writeTime) < consoleFlushDelay
}

// writeChunks runs in a goroutine, because a write to an anonymous pipe has no timeout.
func (t *PTY) writeChunks(pipe windows.Handle) {
	for chunk := range t.input {
		var n uint32
		_ = windows.WriteFile(pipe, chunk, &n, nil) // it fails only once the console is closed
		t.lastWriteTime.Store(new(time.Now()))
		t.pendingChunkCount.Add(-1)
	}
}

// Write sends input, and returns os.ErrDeadlineExceeded if the console accepts no chunk for the duration of timeout.
func (t *PTY) Write(p []byte, timeout time.Duration) (total int, err error) {
	for chunk := range slices.Chunk(p, inputChunkSize) {
		if err := t.enqueueChunk(slices.Clone(chunk), timeout); err != nil {
			return total, err
		}
		total += len(chunk)
	}
	return total, nil
}

func (t *PTY) enqueueChunk(chunk []byte, timeout time.Duration) (err error) {
	select {
	case <-t.exited:
		return io.ErrClosedPipe
	default:
	}
	t.pendingChunkCount.Add(1)
	select {
	case t.input <- chunk:
		return nil
	case <-t.exited:
		err = io.ErrClosedPipe
	case <-time.After(timeout):
		err = os.ErrDeadlineExceeded
	}
	t.pendingChunkCount.Add(-1)
	return err
}

// Resize sets the console size in cells. A console has no pixel size.
func (t *PTY) Resize(cols, rows, _, _ int) error {
	t.consoleMutex.Lock()
	defer t.consoleMutex.Unlock()
	if t.console == 0 {
		return io.ErrClosedPipe
	}
	return windows.ResizePseudoConsole(t.console, windows.Coord{X: int16(cols), Y: int16(rows)})
}

// GetMode returns the zero value: only a process that is attached to a console can ask for its mode.
func (t *PTY) GetMode() TerminalMode { return TerminalMode{} }

// DiscardPendingInput does nothing: ConPTY reads all input at once, so none is ever pending.
func (t *PTY) DiscardPendingInput() {}
