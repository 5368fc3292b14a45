package reliability

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"agent-tty/internal/testutil"
	"agent-tty/record"
)

func requireRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
}

// testUser is a Unix user that exists only for one test.
type testUser struct {
	*testutil.Sandbox
	uid  uint32
	caps []uintptr
}

var testUserCount atomic.Uint32

func newTestUser(t *testing.T) *testUser {
	requireRoot(t)
	dir, err := os.MkdirTemp("/tmp", "guest")
	requireNoError(t, err)
	g := &testUser{
		Sandbox: &testutil.Sandbox{T: t, Dir: dir, Home: dir + "/.agent-tty"},
		uid:     30000 + uint32(os.Getpid())%3000*10 + testUserCount.Add(1)%10,
	}
	g.Env = []string{"HOME=" + dir, "PATH=/usr/bin:/bin", "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	requireNoError(t, os.Chown(dir, int(g.uid), int(g.uid)))
	requireNoError(t, os.Chmod(dir, 0o755))
	t.Cleanup(func() {
		g.call(0, "destroy", "--all", "--force")
		_ = os.Remove(g.runtimeDir())
		requireNoError(t, os.RemoveAll(dir))
	})
	return g
}

func (g *testUser) runtimeDir() string { return fmt.Sprint("/tmp/agent-tty-", g.uid) }

func (g *testUser) setCredentials(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir, cmd.Env = g.Dir, g.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: g.uid, Gid: g.uid}, AmbientCaps: g.caps}
	return cmd
}

func (g *testUser) call(status int, args ...string) testutil.Envelope {
	g.T.Helper()
	cmd := g.setCredentials(exec.Command(testutil.Binary, append([]string{"--json"}, args...)...))
	output, err := cmd.CombinedOutput()
	r := testutil.Envelope{Status: cmd.ProcessState.ExitCode(), Raw: string(output)}
	if json.Unmarshal(output, &r) != nil || r.Status != status {
		g.T.Fatalf("agent-tty %q returned %v, expected status %d:\n%s", args, err, status, output)
	}
	return r
}

func TestTwoUsers(t *testing.T) {
	t.Parallel()
	a, b := newTestUser(t), newTestUser(t)
	for _, g := range []*testUser{a, b} {
		g.call(0, "create", "--name", "app", "--", "sh")
		g.call(0, "run", "app", "id -u").AssertFields(t, "output", fmt.Sprint(g.uid))
	}
	inspected := a.call(0, "inspect", "app")
	id, socket := inspected.GetField("session.sessionId"), inspected.GetField("host.rpcSocketPath")
	assertContains(t, b.call(6, "--socket", socket, "snapshot").Error.Message, "permission denied")
	b.call(8, "--home", a.Home, "list")
	if b.setCredentials(exec.Command("cat", getSessionPath(a.Sandbox, id, "events.jsonl"))).Run() == nil {
		t.Error("another user read the log")
	}

	// File modes do not stop root, so this shows that each end checks the other's uid.
	conn, err := net.Dial("unix", socket)
	requireNoError(t, err)
	defer conn.Close()
	_, _ = io.WriteString(conn, `{"op":"hello"}`+"\n")
	if response, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
		t.Errorf("the daemon responded to another user: %s", response)
	}
	assertErrorCode(testutil.NewSandbox(t), "HOST_UNREACHABLE", "another user", "--socket", socket, "snapshot")
}

func TestSocketDirectoryOfAnotherOwnerIsNotUsed(t *testing.T) {
	t.Parallel()
	g := newTestUser(t)
	requireNoError(t, os.Mkdir(g.runtimeDir(), 0o777))
	requireNoError(t, os.Chmod(g.runtimeDir(), 0o777))
	g.Env = append(g.Env, "TMPDIR="+g.Dir)
	g.call(0, "create", "--name", "app", "--", "cat")
	if socket := g.call(0, "sockets").GetField("sockets.0.path"); !strings.HasPrefix(socket, g.Dir) {
		t.Errorf("the socket is %s", socket)
	}
}

func TestTeardownFailsAndIsRetried(t *testing.T) {
	t.Parallel()
	testutil.RequirePrograms(t, "setpriv")
	g, other := newTestUser(t), newTestUser(t)
	// As under sudo, the job becomes a user whom the daemon may not signal.
	g.caps = []uintptr{unix.CAP_SETUID}
	script := fmt.Sprintf(`trap '' HUP; setpriv --reuid %d sh -c 'echo ready; exec sleep 600' & echo $! >job.pid; wait`, other.uid)
	id := g.call(0, "create", "--", "sh", "-c", script).GetField("sessionId")
	g.caps = nil
	job, daemon := waitForPIDFile(g.Sandbox, "job.pid"), trackDaemon(g.Sandbox, id)
	g.call(0, "wait", id, "--text", "ready")

	var output bytes.Buffer
	destroy := g.setCredentials(g.NewCommand("destroy", id, "--json"))
	destroy.Stdout = &output
	requireNoError(t, destroy.Start())
	g.call(0, "wait", id, "--exit")
	assertContains(t, g.call(0, "snapshot", id, "--format", "text").GetField("text"), "ready")
	_ = destroy.Wait()
	survivors := fmt.Sprintf(`[{"pid":%d,"name":"sleep"}]`, job.pid)
	if destroy.ProcessState.ExitCode() != 15 || testutil.LookupField(output.Bytes(), "error.details.survivors") != survivors {
		t.Fatalf("got %s", &output)
	}
	g.call(0, "list").AssertFields(t, "sessions.0.status", "destroying")
	g.call(0, "gc").AssertFields(t, "removedSessionCount", "0")

	job.kill(t)
	g.call(0, "destroy", id)
	assertNoLeaks(g.Sandbox, id, []process{daemon})
	g.call(0, "inspect", id).AssertFields(t, "session.status", "destroyed")
}

// mountSmallDisk mounts a small tmpfs as the home, and returns functions that fill it and free space.
func mountSmallDisk(t *testing.T) (sandbox *testutil.Sandbox, fill, free func()) {
	requireRoot(t)
	t.Parallel()
	disk := t.TempDir()
	requireNoError(t, unix.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"))
	t.Cleanup(func() { requireNoError(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	sandbox = testutil.NewSandbox(t)
	requireNoError(t, os.Symlink(disk, sandbox.Home))
	filler := filepath.Join(disk, "filler")
	fill = func() {
		if err := os.WriteFile(filler, make([]byte, 5<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk returned %v", err)
		}
	}
	return sandbox, fill, func() { requireNoError(t, os.Remove(filler)) }
}

func TestDiskFillsAndRecovers(t *testing.T) {
	sandbox, fill, free := mountSmallDisk(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "echo early")
	fill()
	assertContains(t, sandbox.MustRun("run", id, "seq 5000").GetField("output"), "4999\n5000")
	assertContains(t, sandbox.ReadScreen(id), "4999\n5000")
	assertContains(t, sandbox.MustRun("inspect", id).GetField("notice"), "could not be written")
	assertErrorCode(sandbox, "STORAGE_WRITE_ERROR", "no space", "create")

	// A subscriber that connects during the gap receives the gap event too.
	subscriber := dialSession(sandbox, id)
	subscriber.send(`{"op":"subscribe"}`)
	for seq := 0; ; seq++ {
		if e := subscriber.readResponse(); e.getField("event.type") == "gap" {
			e.assertFields("event.payload.lostFrom", fmt.Sprint(seq))
			break
		} else {
			e.assertFields("event.seq", fmt.Sprint(seq))
		}
	}

	free()
	sandbox.MustRun("run", id, "echo late")
	sandbox.MustRun("run", id, "exit")
	live := sandbox.MustRun("snapshot", id).GetField("screenHash")
	waitForDaemonExit(sandbox, id)
	ended := sandbox.MustRun("snapshot", id)
	ended.AssertFields(t, "screenHash", live)
	assertContains(t, ended.GetField("notice"), "gap")
	assertContains(t, sandbox.MustRun("history", id, "--pattern", "^2500$").GetField("lines"), "2500")
	assertContains(t, sandbox.MustRun("record", "export", id, "--out", "all.cast").GetField("notice"), "gap")
	assertContains(t, sandbox.ReadFile("all.cast"), "late")
	if s := readAllEvents(sandbox, id); !slices.Contains(s.types, record.Gap) || !s.endsInExit() {
		t.Errorf("the log holds %v", s.types)
	}
}

func TestDestroyAndGCOnAFullDisk(t *testing.T) {
	sandbox, fill, _ := mountSmallDisk(t)
	id, stale := sandbox.CreateSession("bash"), sandbox.CreateSession("sleep", "600")
	all := []process{trackDaemon(sandbox, id), trackProcess(t, readOwner(sandbox, id).Child.PID)}
	trackDaemon(sandbox, stale).kill(t)
	fill()
	sandbox.MustRun("run", id, "seq 5000")
	sandbox.MustRun("destroy", "--all")
	assertNoLeaks(sandbox, id, all)
	sandbox.MustRun("list", "--all").AssertFields(t, "sessions.0.status", "destroyed", "sessions.1.status", "destroyed")
	assertContains(t, sandbox.MustRun("snapshot", id).GetField("notice"), "gap")
	sandbox.MustRun("record", "export", id, "--out", "elsewhere.cast")
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "2")
}
