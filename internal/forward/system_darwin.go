package forward

import (
	"os"
	"syscall"
)

func statExecutable() (os.FileInfo, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Stat(path)
}

func getPeerPID(socket int) int {
	const solLocal, localPeerPID = 0, 2 // from sys/un.h
	pid, err := syscall.GetsockoptInt(socket, solLocal, localPeerPID)
	if err != nil {
		return -1
	}
	return pid
}
