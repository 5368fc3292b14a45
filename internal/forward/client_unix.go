//go:build linux || darwin

package forward

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

const (
	// maxRequestBytes fits every platform's socket buffer, so that the write cannot block.
	maxRequestBytes = 8000
	// firstHelloDelay is how long the daemon may be silent before a second connection checks that it still responds.
	firstHelloDelay = 300 * time.Millisecond
	// exitStorage is protocol.ExitStorage.
	exitStorage = 8
)

func init() {
	if len(os.Args) == 0 {
		return
	}
	response, ok := forwardCommand(os.Args[1:])
	if !ok {
		return
	}
	if len(response.Stdout) > 0 {
		if _, err := os.Stdout.Write(response.Stdout); err != nil && response.ExitStatus == 0 {
			_, _ = os.Stderr.WriteString("STORAGE_WRITE_ERROR: cannot print the result: " + err.Error() + "\n")
			response.ExitStatus = exitStorage
		}
	}
	if len(response.Stderr) > 0 {
		_, _ = os.Stderr.Write(response.Stderr)
	}
	os.Exit(response.ExitStatus)
}

func forwardCommand(args []string) (_ Response, ok bool) {
	sessionReference, home, ok := guessTarget(args)
	// Output for a person may have colour and guidance, which depend on this process's terminal and environment.
	if !ok || isTerminal(syscall.Stdout) || isTerminal(syscall.Stderr) {
		return Response{}, false
	}
	defaultHome := os.Getenv("AGENT_TTY_HOME")
	if defaultHome == "" && os.Getenv("HOME") != "" {
		defaultHome = os.Getenv("HOME") + "/.agent-tty"
	}
	if home == "" {
		home = defaultHome
	}
	if !hasPrefix(home, "/") {
		return Response{}, false
	}
	owner, ok := findLiveOwner(home, sessionReference)
	if !ok {
		return Response{}, false
	}
	request := Request{
		Executable: GetExecutableIdentity(), DefaultHome: defaultHome, LogLevel: os.Getenv("AGENT_TTY_LOG_LEVEL"), Args: args,
	}
	socket, err := sendRequest(owner, `{"op":"`+Op+`","params":"`+request.encode()+"\"}\n")
	if err != nil {
		return Response{}, false
	}
	// A connection that ends without a response means that the session has ended. The ordinary path then
	// reads its log and can send no input, just as when its own connection ends.
	response, ok := decodeResponse(receiveLine(socket, owner))
	if !ok {
		syscall.Close(socket)
	}
	return response, ok
}

func isTerminal(fd int) bool {
	var windowSize [4]uint16
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.TIOCGWINSZ, uintptr(unsafe.Pointer(&windowSize)))
	return errno == 0
}

// GetExecutableIdentity returns a string that differs between builds, or "" if the executable cannot be found.
func GetExecutableIdentity() string {
	info, err := statExecutable()
	if err != nil {
		return ""
	}
	inode := strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10)
	return inode + " " + strconv.FormatInt(info.Size(), 10) + " " + strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

// sendRequest connects to the owner, and returns a blocking socket.
func sendRequest(owner sessionOwner, line string) (socket int, err error) {
	if len(line) > maxRequestBytes {
		return -1, syscall.EMSGSIZE
	}
	if socket, err = syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0); err != nil {
		return -1, err
	}
	// A stopped daemon's full backlog would block the connect.
	if err = setTimeout(socket, syscall.SO_SNDTIMEO, firstHelloDelay); err == nil {
		err = syscall.Connect(socket, &syscall.SockaddrUnix{Name: owner.socketPath})
	}
	if err == nil && getPeerPID(socket) != owner.pid {
		err = syscall.EPERM
	}
	if err == nil {
		_, err = syscall.Write(socket, []byte(line))
	}
	if err != nil {
		syscall.Close(socket)
	}
	return socket, err
}

func setTimeout(socket, option int, timeout time.Duration) error {
	return syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, option, new(syscall.NsecToTimeval(int64(timeout))))
}

func readWithTimeout(socket int, buffer []byte, timeout time.Duration) (byteCount int, err error) {
	if err := setTimeout(socket, syscall.SO_RCVTIMEO, timeout); err != nil && !errors.Is(err, syscall.EINVAL) {
		return 0, err // macOS returns EINVAL once the peer has closed, when a read cannot block
	}
	for {
		if byteCount, err = syscall.Read(socket, buffer); !errors.Is(err, syscall.EINTR) {
			return byteCount, err
		}
	}
}

// receiveLine waits for as long as the daemon answers hello. It returns nil if no whole line arrives.
func receiveLine(socket int, owner sessionOwner) []byte {
	var line []byte
	for timeout := firstHelloDelay; ; timeout = HelloTimeout {
		line = slices.Grow(line, 8<<10)
		byteCount, err := readWithTimeout(socket, line[len(line):cap(line)], timeout)
		if errors.Is(err, syscall.EAGAIN) {
			if isHelloUnanswered(owner) {
				UnresponsiveSessionID = owner.sessionID
				return nil
			}
			continue
		}
		if byteCount <= 0 {
			return nil
		}
		if line = line[:len(line)+byteCount]; line[len(line)-1] == '\n' {
			return line
		}
	}
}

func isHelloUnanswered(owner sessionOwner) bool {
	socket, err := sendRequest(owner, `{"op":"hello"}`+"\n")
	if err != nil {
		// A daemon that refuses connections is shutting down, and still answers the requests that it has read.
		return errors.Is(err, syscall.EAGAIN)
	}
	defer syscall.Close(socket)
	_, err = readWithTimeout(socket, make([]byte, 4<<10), HelloTimeout)
	return errors.Is(err, syscall.EAGAIN)
}
