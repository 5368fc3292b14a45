package peer

import (
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// IsSameUser reports whether the peer of conn runs as the current user.
func IsSameUser(conn *net.UnixConn) (same bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptXucred(int(fd), unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
		same = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return same
}
