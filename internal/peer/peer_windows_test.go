package peer

import (
	"net"
	"path/filepath"
	"testing"
)

func TestIsSameUserAcceptsOwnConnection(t *testing.T) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(t.TempDir(), "s")})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := net.Dial("unix", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	conn, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if !IsSameUser(conn) {
		t.Error("IsSameUser returned false for a connection from this process")
	}
}
