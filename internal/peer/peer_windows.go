package peer

import (
	"net"
	"unsafe"

	"golang.org/x/sys/windows"
)

// IsSameUser reports whether the peer of conn runs as the current user.
func IsSameUser(conn *net.UnixConn) (same bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		const getPeerPID = windows.IOC_OUT | windows.IOC_VENDOR | 256 // SIO_AF_UNIX_GETPEERPID
		var pid, size uint32
		err := windows.WSAIoctl(windows.Handle(fd), getPeerPID, nil, 0, (*byte)(unsafe.Pointer(&pid)), 4, &size, nil, 0)
		same = err == nil && isOwnedByCurrentUser(pid)
	})
	return same
}

func isOwnedByCurrentUser(pid uint32) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer token.Close()
	peer, err := token.GetTokenUser()
	if err != nil {
		return false
	}
	own, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && own.User.Sid.Equals(peer.User.Sid)
}
