package reliability

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-tty/client"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// startJobs starts one background job of each kind that can outlive a shell.
// includeUntagged adds one that has called setsid and cleared its environment.
func startJobs(sandbox *testutil.Sandbox, id string, includeUntagged bool) []process {
	sandbox.T.Helper()
	testutil.RequirePrograms(sandbox.T, "setsid")
	sandbox.WriteFile("job", "#!/bin/sh\n[ -z \"$2\" ] || trap '' HUP TERM INT\necho $$ >$1.pid\nexec sleep 600\n")
	jobs := map[string]string{
		"nohup": "nohup ./job nohup >/dev/null 2>&1 &", "setsid": "setsid ./job setsid &", "disowned": "./job disowned & disown;",
		"forked": "( (setsid ./job forked trapping &) & );", "stopped": "./job stopped &", "trapping": "./job trapping trapping &",
	}
	if includeUntagged {
		jobs["untagged"] = "(setsid env -i PATH=\"$PATH\" ./job untagged trapping &);"
	}
	all := []process{trackDaemon(sandbox, id), trackProcess(sandbox.T, readOwner(sandbox, id).Child.PID)}
	for name, command := range jobs {
		sandbox.MustRun("run", id, command)
		all = append(all, waitForPIDFile(sandbox, name+".pid"))
		if name == "stopped" {
			all[len(all)-1].stop(sandbox.T)
		}
	}
	return all
}

func assertNoLeaks(sandbox *testutil.Sandbox, id string, processes []process) {
	sandbox.T.Helper()
	assertExited(sandbox.T, processes...)
	if dir := filepath.Dir(readOwner(sandbox, id).Socket); pathExists(dir) {
		sandbox.T.Errorf("%s is left", dir)
	}
}

func TestDestroyEndsEveryKindOfJob(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"app"}, {"app", "--force"}, {"--all"}} {
		t.Run(strings.Join(flags, ""), func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			id := sandbox.MustRun("create", "--name", "app").GetField("sessionId")
			all := startJobs(sandbox, id, true)
			sandbox.MustRun(append([]string{"destroy"}, flags...)...).AssertFields(t, "destroyed", "true")
			assertNoLeaks(sandbox, id, all)
			sandbox.MustRun("destroy", id)
			sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "destroyed")
			assertErrorCode(sandbox, "SESSION_ALREADY_DESTROYED", id, "type", id, "x")
		})
	}
}

func TestTeardownOnSignalLeaksNoProcess(t *testing.T) {
	t.Parallel()
	for name, ending := range map[string]struct {
		status string
		end    func(sandbox *testutil.Sandbox, id string, daemon process)
	}{
		"SIGTERM":        {"destroyed", func(_ *testutil.Sandbox, _ string, daemon process) { daemon.signal(syscall.SIGTERM) }},
		"program killed": {"exited", func(sandbox *testutil.Sandbox, id string, _ process) { sandbox.MustRun("signal", id, "KILL") }},
	} {
		t.Run(name, func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			id := sandbox.CreateSession("bash")
			all := startJobs(sandbox, id, true)
			ending.end(sandbox, id, all[0])
			waitUntil(t, "the daemon ends", func() bool { return !all[0].isAlive() })
			assertNoLeaks(sandbox, id, all)
			sandbox.MustRun("inspect", id).AssertFields(t, "session.status", ending.status)
			if !readAllEvents(sandbox, id).endsInExit() {
				t.Error("the log does not end in the exit")
			}
		})
	}
}

func TestIdleTimeout(t *testing.T) {
	sandbox := newParallelSandbox(t)
	testutil.RequirePrograms(t, "setsid")
	// It prints until told to stop, for longer than the timeout.
	script := `trap '' HUP TERM; setsid sleep 600 & echo $! >job.pid; until [ -e quiet ]; do echo busy; sleep .05; done; echo last; sleep 600`
	id := sandbox.MustRun("create", "--idle-timeout-ms", "2000", "--", "sh", "-c", script).GetField("sessionId")
	all := []process{trackDaemon(sandbox, id), waitForPIDFile(sandbox, "job.pid"), trackProcess(t, readOwner(sandbox, id).Child.PID)}
	waitUntil(t, "the timeout has passed once", func() bool { return sandbox.MustRun("inspect", id).GetInt("uptime") > 2200 })
	sandbox.WriteFile("quiet", "")
	waitUntil(t, "the daemon ends", func() bool { return !all[0].isAlive() })
	assertNoLeaks(sandbox, id, all)
	assertContains(t, sandbox.ReadScreen(id), "last")
	sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "exited", "session.exitSignal", "SIGKILL")
}

func TestCleaningUpAfterAKilledDaemon(t *testing.T) {
	t.Parallel()
	for _, call := range [][]string{{"destroy", "app"}, {"destroy", "--all"}, {"gc", "--stale-only"}} {
		t.Run(strings.Join(call, " "), func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			id := sandbox.MustRun("create", "--name", "app").GetField("sessionId")
			all, socket := startJobs(sandbox, id, false), readOwner(sandbox, id).Socket
			all[0].kill(t)
			sandbox.MustRun("health").AssertFields(t, "sessions.0.verdict", "STALE", "healthilyDrivable", "false")
			sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "failed", "terminationCategory", "host-death",
				"session.hostPid", "null", "session.childPid", "null")
			assertErrorCode(sandbox, "SESSION_NOT_RUNNING", "failed", "type", id, "x")
			sandbox.MustRun(call...)
			assertExited(t, all...)
			if pathExists(filepath.Dir(socket)) {
				t.Error("the socket's directory is left")
			}
		})
	}
}

func TestDaemonKilledBetweenExitAndTeardown(t *testing.T) {
	t.Parallel()
	for name, corruptManifest := range map[string]func(string) string{
		"exited":  func(m string) string { return strings.Replace(m, `"running"`, `"exited"`, 1) },
		"damaged": func(string) string { return "" },
	} {
		t.Run(name, func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			id := sandbox.CreateSession("bash")
			all := startJobs(sandbox, id, false)
			all[0].kill(t)
			manifest := getSessionPath(sandbox, id, "session.json")
			requireNoError(t, os.WriteFile(manifest, []byte(corruptManifest(sandbox.ReadFile(manifest))), 0o600))
			sandbox.Run("destroy", "--all")
			assertNoLeaks(sandbox, id, all)
		})
	}
}

func TestExitIsReportedThoughAJobHoldsTheTerminal(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash", "-c", `trap "" HUP TERM; sleep 600 & echo $! >job.pid; read; exit 7`)
	job := waitForPIDFile(sandbox, "job.pid")
	sandbox.MustRun("send-keys", id, "Enter")
	sandbox.MustRun("wait", id, "--exit", "--timeout", "30000").AssertFields(t, "exitCode", "7")
	// That waits for the teardown which the exit began, and keeps the status.
	sandbox.MustRun("destroy", "--all")
	assertNoLeaks(sandbox, id, []process{job})
	sandbox.MustRun("inspect", id).AssertFields(t, "session.exitCode", "7")
}

func TestSignalReachesTheForegroundJob(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, `sh -c 'echo $$ >job.pid; exec sleep 100'`, "--no-wait")
	job := waitForPIDFile(sandbox, "job.pid")
	sandbox.MustRun("signal", id, "SIGINT")
	sandbox.MustRun("run", id, "echo $?").AssertFields(t, "output", "130")
	assertExited(t, job)
}

func TestReusedPIDIsNeverSignalled(t *testing.T) {
	t.Parallel()
	for _, call := range [][]string{{"destroy", "app", "--force"}, {"gc"}} {
		t.Run(call[0], func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			id := sandbox.MustRun("create", "--name", "app", "--", "sleep", "600").GetField("sessionId")
			trackDaemon(sandbox, id).kill(t)
			cmd := exec.Command("sleep", "600")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			unrelated := startInBackground(t, cmd)
			// It is stopped, so that even a SIGCONT would show.
			unrelated.stop(t)
			owner := readOwner(sandbox, id)
			owner.Daemon.PID, owner.Child.PID = unrelated.pid, unrelated.pid
			// Both processes may have started in the same clock tick, which real PID reuse cannot do.
			owner.Daemon.StartTime, owner.Child.StartTime = owner.Daemon.StartTime+"0", owner.Child.StartTime+"0"
			data, _ := json.Marshal(owner)
			requireNoError(t, os.WriteFile(getSessionPath(sandbox, id, "owner.json"), data, 0o600))
			m, err := getSessionDir(sandbox, id).ReadManifest()
			m.HostPID, m.ChildPID = &unrelated.pid, &unrelated.pid
			requireNoError(t, err)
			requireNoError(t, getSessionDir(sandbox, id).WriteManifest(&m))

			assertErrorCode(sandbox, "SESSION_NOT_RUNNING", "failed", "signal", id, "KILL")
			sandbox.MustRun(call...)
			if !unrelated.isAlive() || unrelated.stat()[0] != "T" {
				t.Fatal("the bystander was signalled")
			}
		})
	}
}

func TestStoppedDaemon(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("cat")
	// A server that has used the session keeps a connection to it.
	server := sandbox.StartClient()
	_, err := server.Type(t.Context(), id, client.TypeParams{Text: "before "})
	requireNoError(t, err)
	daemon := trackDaemon(sandbox, id)
	daemon.stop(t)

	serverErr := make(chan error, 1)
	go func() {
		_, err := server.Type(t.Context(), id, client.TypeParams{Text: "kept "})
		serverErr <- err
	}()
	calls := [][]string{
		{"type", id, "fresh "}, {"type", id, "forced ", "--force"}, {"signal", id, "KILL"}, {"snapshot", id},
		{"subscribe", id}, {"health"},
	}
	replies := make([]testutil.Envelope, len(calls))
	runConcurrently(len(calls), len(calls), func(i int) { replies[i] = sandbox.Run(calls[i]...) })
	for i, r := range replies[:5] {
		if r.Error.Code != "HOST_TIMEOUT" {
			t.Errorf("%q returned %s", calls[i], r.Raw)
		}
	}
	replies[5].AssertFields(t, "sessions.0.verdict", "UNRESPONSIVE", "sessions.0.ownerPid", fmt.Sprint(daemon.pid),
		"healthilyDrivable", "false")
	if err := <-serverErr; !protocol.HasCode(err, protocol.CodeHostTimeout) {
		t.Errorf("the call through the server returned %v, expected HOST_TIMEOUT", err)
	}

	daemon.signal(syscall.SIGCONT)
	sandbox.MustRun("health").AssertFields(t, "sessions.0.verdict", "LIVE", "healthilyDrivable", "true")
	waitUntil(t, "the old connections are closed", func() bool { return daemon.countSockets() == 1 })
	sandbox.MustRun("type", id, "after")
	sandbox.MustRun("wait", id, "--text", "after")
	if screen := sandbox.ReadScreen(id); screen != "before after" {
		t.Errorf("the screen is %q", screen)
	}
}

func TestDestroyingAStoppedDaemon(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	all := startJobs(sandbox, id, true)
	all[0].stop(t)
	sandbox.MustRun("destroy", id)
	assertNoLeaks(sandbox, id, all)
	sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "destroyed")
}

func TestCopiedHomeDoesNotAffectOriginal(t *testing.T) {
	sandbox, copied := newParallelSandbox(t), testutil.NewSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "echo $((6*7))")
	copyHome(copied, sandbox.Home)
	copied.MustRun("health").AssertFields(t, "sessions.0.verdict", "MULTI_OWNER", "healthilyDrivable", "false")
	assertContains(t, copied.ReadScreen(id), "42")
	assertErrorCode(copied, "SESSION_NOT_RUNNING", id, "type", id, "x")
	copied.MustRun("destroy", id)
	copied.MustRun("gc").AssertFields(t, "removedSessionCount", "1")
	sandbox.MustRun("run", id, "echo fine").AssertFields(t, "output", "fine")
}

func TestInputIsRefusedWhenAnotherProcessAnswers(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id, other := sandbox.CreateSession("cat"), sandbox.CreateSession("cat")
	socket := readOwner(sandbox, id).Socket
	// A rename over the socket leaves no interval in which the daemon would restore it.
	requireNoError(t, os.Link(socket, socket+".aside"))
	requireNoError(t, os.Symlink(readOwner(sandbox, other).Socket, socket+".new"))
	requireNoError(t, os.Rename(socket+".new", socket))
	sandbox.MustRun("health", id).AssertFields(t, "sessions.0.verdict", "MULTI_OWNER")
	assertErrorCode(sandbox, "HOST_UNREACHABLE", "no input was sent", "type", id, "x")
	requireNoError(t, os.Rename(socket+".aside", socket))
	if screens := sandbox.ReadScreen(id) + sandbox.ReadScreen(other); screens != "" {
		t.Errorf("the screens show %q", screens)
	}
}

func TestDestroyWhenTheSocketIsGone(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("sleep", "600")
	all := []process{trackDaemon(sandbox, id), trackProcess(t, readOwner(sandbox, id).Child.PID)}
	requireNoError(t, os.RemoveAll(filepath.Dir(readOwner(sandbox, id).Socket)))
	sandbox.MustRun("destroy", id)
	assertNoLeaks(sandbox, id, all)
}

func TestDaemonOutlivesBinaryAndInheritsNoDescriptor(t *testing.T) {
	sandbox := newParallelSandbox(t)
	binary := filepath.Join(sandbox.Dir, "agent-tty")
	requireNoError(t, exec.Command("cp", testutil.Binary, binary).Run())
	r, w, err := os.Pipe()
	requireNoError(t, err)
	defer r.Close()
	pipe, err := os.Readlink(fmt.Sprint("/proc/self/fd/", r.Fd()))
	requireNoError(t, err)
	cmd := sandbox.NewCommand("create", "--name", "app")
	cmd.Path, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = binary, r, w, w, []*os.File{w, nil, nil, nil, w}
	requireNoError(t, cmd.Run())
	requireNoError(t, w.Close())
	requireNoError(t, os.Remove(binary))

	id := sandbox.MustRun("inspect", "app").GetField("session.sessionId")
	sandbox.MustRun("run", id, "echo alive").AssertFields(t, "output", "alive")
	daemon := trackDaemon(sandbox, id)
	for _, p := range []process{daemon, trackProcess(t, readOwner(sandbox, id).Child.PID)} {
		if held := strings.Join(p.listDescriptors(), " "); strings.Contains(held, pipe) {
			t.Errorf("process %d holds the caller's %s", p.pid, pipe)
		}
	}
	if dir, _ := os.Readlink(daemon.path("cwd")); dir != "/" {
		t.Errorf("the daemon keeps %s busy", dir)
	}
	sandbox.MustRun("destroy", id)
	assertExited(t, daemon)
}

func TestPasteToAProgramThatDoesNotRead(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("sh", "-c", "stty raw -echo; echo ready; exec sleep 600")
	sandbox.MustRun("wait", id, "--text", "ready")
	sandbox.WriteFile("big", strings.Repeat("0123456789abcde\n", 1<<16))
	daemon, startTime, pasted := trackDaemon(sandbox, id), time.Now(), make(chan testutil.Envelope, 1)
	go func() { pasted <- sandbox.Run("paste", id, "--file", "big") }()
	waitUntil(t, "the paste begins", func() bool {
		return strings.Contains(sandbox.ReadFile(getSessionPath(sandbox, id, "events.jsonl")), "input_paste")
	})
	assertContains(t, sandbox.ReadScreen(id), "ready")
	if len(pasted) > 0 {
		t.Error("the snapshot waited for the paste")
	}
	before, r := daemon.readCPUTicks(), <-pasted
	if n := r.Error.Details.BytesWritten; r.Error.Code != "SESSION_BUSY" || n == nil || *n == 0 || *n >= 1<<20 {
		t.Fatalf("got %s", r.Raw)
	}
	if spent := time.Duration(daemon.readCPUTicks()-before) * 10 * time.Millisecond; spent > time.Since(startTime)/10 {
		t.Errorf("the daemon spent %v of CPU on waiting", spent)
	}
}

func TestDestroyEndsADaemonOfAnotherProtocol(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("sleep", "600")
	all, socket := []process{trackDaemon(sandbox, id), trackProcess(t, readOwner(sandbox, id).Child.PID)}, readOwner(sandbox, id).Socket
	fakeDaemon, err := net.Listen("unix", socket+".new")
	requireNoError(t, err)
	requireNoError(t, os.Rename(socket+".new", socket))
	defer fakeDaemon.Close()
	go func() {
		for conn, err := fakeDaemon.Accept(); err == nil; conn, err = fakeDaemon.Accept() {
			_, _ = bufio.NewReader(conn).ReadString('\n')
			fmt.Fprintln(conn, `{"id":null,"ok":false,"error":{"code":"PROTOCOL_ERROR","message":"the server uses version 9.0.0","hint":"Upgrade."}}`)
			conn.Close()
		}
	}()
	assertErrorCode(sandbox, "PROTOCOL_ERROR", "9.0.0", "snapshot", id)
	sandbox.MustRun("destroy", id)
	assertNoLeaks(sandbox, id, all)
}
