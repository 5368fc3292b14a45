//go:build linux || darwin

package forward

import (
	"slices"
	"strconv"
	"syscall"
)

const sessionIDLength = 26

// sessionOwner is the daemon that holds a session's lock.
type sessionOwner struct {
	sessionID  string
	pid        int
	socketPath string
}

// findLiveOwner reads the files that package home writes. It knows a name and a whole ID, and no other reference.
func findLiveOwner(home, sessionReference string) (_ sessionOwner, ok bool) {
	sessionID, _ := readOwnFile(home + "/names/" + hashName(sessionReference))
	if sessionID == "" && !slices.Contains([]byte(sessionReference), '/') {
		sessionID = sessionReference
	}
	if len(sessionID) != sessionIDLength {
		return sessionOwner{}, false
	}
	text, isLocked := readOwnFile(home + "/sessions/" + sessionID + "/owner.json")
	pid, err := strconv.Atoi(findDelimitedText(text, `"daemon":{"pid":`, ','))
	// A path with JSON escapes comes out wrong, and then names no socket whose peer has the PID.
	return sessionOwner{sessionID, pid, findDelimitedText(text, `"socket":"`, '"')}, isLocked && err == nil
}

// readOwnFile returns the start of a regular file of this user, or "", and whether another process has locked it.
func readOwnFile(path string) (text string, isLocked bool) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer syscall.Close(fd)
	var info syscall.Stat_t
	if syscall.Fstat(fd, &info) != nil || int(info.Uid) != syscall.Geteuid() || info.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return "", false
	}
	var buffer [512]byte
	byteCount, _ := syscall.Read(fd, buffer[:])
	return string(buffer[:max(0, byteCount)]), syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB) == syscall.EWOULDBLOCK
}

// findDelimitedText returns the text between the first prefix and the next terminator, or "".
func findDelimitedText(text, prefix string, terminator byte) string {
	for start := range len(text) {
		if hasPrefix(text[start:], prefix) {
			rest := text[start+len(prefix):]
			return rest[:max(0, slices.Index([]byte(rest), terminator))]
		}
	}
	return ""
}
