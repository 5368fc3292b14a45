//go:build unix

package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const errLocked = syscall.EWOULDBLOCK

func lock(f *os.File, wait bool) error {
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		if err := syscall.Flock(int(f.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// isLocked tests with a shared lock, so that concurrent tests do not conflict.
func isLocked(f *os.File) bool {
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), errLocked)
}

// listRuntimeBases lists /tmp first, since the others may be removed at logout.
func listRuntimeBases() []string {
	var bases []string
	for _, dir := range []string{"/tmp", os.Getenv("TMPDIR"), os.Getenv("XDG_RUNTIME_DIR"), "/var/tmp"} {
		if filepath.IsAbs(dir) {
			bases = append(bases, filepath.Join(dir, "agent-tty-"+strconv.Itoa(os.Geteuid())))
		}
	}
	return bases
}

// makePrivateDir rejects a directory that another user owns or can access.
func makePrivateDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	var st syscall.Stat_t
	if err := syscall.Lstat(dir, &st); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if st.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(st.Uid) != os.Geteuid() || st.Mode&0o077 != 0 {
		return fmt.Errorf("%s is not a directory private to this user", dir)
	}
	return nil
}

// readShared reads a file that another process may replace meanwhile.
func readShared(path string) ([]byte, error) { return os.ReadFile(path) }

// renameOver moves a file onto another in its directory, which readShared may have open.
func renameOver(from, to string) error { return os.Rename(from, to) }

// readDirectoryStamp includes the time of the last status change, which no copy or restore can keep.
func readDirectoryStamp(dir string) (directoryStamp, error) {
	var st unix.Stat_t
	err := unix.Stat(dir, &st)
	return directoryStamp{Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Links: int64(st.Nlink)}, err
}

func isUnlinked(file *os.File) bool {
	var status unix.Stat_t
	return unix.Fstat(int(file.Fd()), &status) == nil && status.Nlink == 0
}
