package home

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"
)

func TestOnWindowsALockedFileCanBeRead(t *testing.T) {
	s, err := Home(t.TempDir()).CreateSession()
	if err != nil {
		t.Fatal(err)
	}
	lock, err := s.AcquireLock()
	if err == nil {
		err = lock.Publish(Owner{Socket: "here"})
	}
	if err != nil {
		t.Fatal(err)
	}
	if owner, live := s.ReadOwner(); !live || owner.Socket != "here" {
		t.Errorf("got %+v, live %v", owner, live)
	}
	if lock.Close(); s.IsLive() {
		t.Error("the lock outlived its file")
	}
}

func TestOnWindowsADirectoryThatOthersMayEnterIsRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	for range 2 {
		if err := makePrivateDir(dir); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir(filepath.Join(dir, "session"), 0o700); err != nil {
		t.Fatal(err)
	}
	everyone, _ := windows.SecurityDescriptorFromString("D:(A;;FA;;;WD)")
	list, _, _ := everyone.DACL()
	if err := windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list,
		nil); err != nil {
		t.Fatal(err)
	}
	if makePrivateDir(dir) == nil {
		t.Error("it passed for private")
	}
}

func TestOnWindowsAFileIsReplacedWhileItIsRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := replaceFile(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenInRoot(dir, "file")
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := replaceFile(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if data, err := readShared(path); string(data) != "new" {
		t.Errorf("read %q (%v)", data, err)
	}
}
