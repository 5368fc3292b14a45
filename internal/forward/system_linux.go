package forward

import (
	"os"
	"syscall"
)

// statExecutable describes the running image, even if its path now names another file.
func statExecutable() (os.FileInfo, error) { return os.Stat("/proc/self/exe") }

func getPeerPID(socket int) int {
	credentials, err := syscall.GetsockoptUcred(socket, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil {
		return -1
	}
	return int(credentials.Pid)
}
