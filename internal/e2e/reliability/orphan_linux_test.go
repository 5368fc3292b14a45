package reliability

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agent-tty/internal/testutil"
)

func TestRemovingHomeEndsSession(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	processes, socket := startJobs(sandbox, id, true), readOwner(sandbox, id).Socket
	if output, err := exec.Command("rm", "-rf", sandbox.Home).CombinedOutput(); err != nil {
		t.Fatalf("rm: %v\n%s", err, output)
	}
	waitUntil(t, "the daemon exits", func() bool { return !processes[0].isAlive() })
	assertExited(t, processes...)
	for _, path := range []string{sandbox.Home, filepath.Dir(socket)} {
		if pathExists(path) {
			t.Errorf("%s exists after the teardown", path)
		}
	}
}

func TestMovedHomeKeepsSession(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	socket, movedHome := readOwner(sandbox, id).Socket, sandbox.Home+"-moved"
	requireNoError(t, os.Rename(sandbox.Home, movedHome))
	// The restored socket shows that the daemon has checked its directories since the move.
	requireNoError(t, os.Remove(socket))
	sandbox.MustRun("--home", movedHome, "run", id, "echo alive").AssertFields(t, "output", "alive")
	requireNoError(t, os.Rename(movedHome, sandbox.Home))
}

func TestRemovedSocketIsRestored(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "state=kept")
	daemon, socket := trackDaemon(sandbox, id), readOwner(sandbox, id).Socket
	for _, path := range []string{socket, filepath.Dir(socket), socket} {
		requireNoError(t, os.RemoveAll(path))
		sandbox.MustRun("run", id, "echo $state").AssertFields(t, "output", "kept")
	}
	sandbox.MustRun("destroy", id)
	assertNoLeaks(sandbox, id, []process{daemon})
}

func TestKillingBatchNewEndsSession(t *testing.T) {
	sandbox := newParallelSandbox(t)
	batch := startInBackground(t, sandbox.NewCommand("batch", "--new", "--name", "app", `[{"wait":"never"}]`,
		"--", "sh", "-c", "echo $$ >program.pid; exec sleep 600"))
	program := waitForPIDFile(sandbox, "program.pid")
	var inspected testutil.Envelope
	waitUntil(t, "the session has a manifest", func() bool {
		inspected = sandbox.Run("inspect", "app")
		return inspected.OK
	})
	id := inspected.GetField("session.sessionId")
	daemon := trackDaemon(sandbox, id)
	batch.kill(t)
	waitUntil(t, "the daemon exits", func() bool { return !daemon.isAlive() })
	assertNoLeaks(sandbox, id, []process{program})
	sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "destroyed")
}
