package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// getLockRange is far past the end of any file, because Windows locks are mandatory.
func getLockRange() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

const errLocked = windows.ERROR_LOCK_VIOLATION

func lock(f *os.File, wait bool) error {
	how := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		how |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	return windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, getLockRange())
}

// isLocked tests with a shared lock, so that concurrent tests do not conflict.
func isLocked(f *os.File) bool {
	err := windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, getLockRange())
	if err == nil {
		_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, getLockRange()) // closing does it too, but not at once
	}
	return errors.Is(err, errLocked)
}

// listRuntimeBases puts the temporary directory last, since disk clean-ups empty it.
func listRuntimeBases() []string {
	var bases []string
	for _, dir := range []string{os.Getenv("LOCALAPPDATA"), os.Getenv("USERPROFILE"), os.Getenv("TMPDIR"), os.TempDir()} {
		if filepath.IsAbs(dir) {
			bases = append(bases, filepath.Join(dir, "agent-tty-run"))
		}
	}
	return bases
}

// makePrivateDir rejects a directory that another user owns or can access.
func makePrivateDir(dir string) error {
	token, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	user := token.User.Sid
	// The user owns it and has full access, which its contents inherit. It inherits nothing itself.
	private, err := windows.SecurityDescriptorFromString(fmt.Sprintf("O:%[1]sD:P(A;OICI;FA;;;%[1]s)", user))
	if err != nil {
		return err
	}
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: private}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	if err := windows.CreateDirectory(path, &attributes); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if info, err := os.Lstat(dir); err != nil || info.Mode().Type() != fs.ModeDir || !isPrivate(dir, user) {
		return fmt.Errorf("%s is not a directory private to this user", dir)
	}
	return nil
}

// isPrivate accepts SYSTEM and Administrators, which can take ownership of any file.
func isPrivate(path string, user *windows.SID) bool {
	trusted := func(sid *windows.SID) bool {
		return sid.Equals(user) || sid.IsWellKnown(windows.WinLocalSystemSid) || sid.IsWellKnown(windows.WinBuiltinAdministratorsSid)
	}
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT,
		windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil || security == nil {
		return false
	}
	if owner, _, err := security.Owner(); err != nil || owner == nil || !trusted(owner) {
		return false
	}
	list, _, err := security.DACL()
	if err != nil || list == nil { // a null DACL grants access to everyone
		return false
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) != nil {
			return false
		}
		kind := entry.Header.AceType
		allowsTrustedUser := kind == windows.ACCESS_ALLOWED_ACE_TYPE && trusted((*windows.SID)(unsafe.Pointer(&entry.SidStart)))
		if kind != windows.ACCESS_DENIED_ACE_TYPE && !allowsTrustedUser {
			return false
		}
	}
	return true
}

// readShared reads a file that another process may replace meanwhile. Only the
// methods of os.Root allow that here.
func readShared(path string) ([]byte, error) {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadFile(filepath.Base(path))
}

// renameOver moves a file onto another in its directory, which readShared may have open.
func renameOver(from, to string) error {
	dir, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Rename(filepath.Base(from), filepath.Base(to))
}

// readDirectoryStamp includes the time of the last status change, which a copy or restore does not keep.
func readDirectoryStamp(dir string) (directoryStamp, error) {
	f, err := os.Open(dir)
	if err != nil {
		return directoryStamp{}, err
	}
	defer f.Close()
	var info struct { // FILE_BASIC_INFO
		Created, Accessed, Written, Changed windows.Filetime
		_                                   [2]uint32
	}
	err = windows.GetFileInformationByHandleEx(windows.Handle(f.Fd()), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&info)),
		uint32(unsafe.Sizeof(info)))
	return directoryStamp{Modified: info.Written.Nanoseconds(), Changed: info.Changed.Nanoseconds()}, err
}
