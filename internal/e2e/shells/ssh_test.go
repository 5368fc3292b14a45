package shells

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// startSSHServer starts sshd on loopback, and writes the client's configuration for the hosts "accepted" and "refused".
func startSSHServer(sandbox *testutil.Sandbox) {
	t := sandbox.T
	testutil.RequirePrograms(t, "ssh", "ssh-keygen", "/usr/sbin/sshd")
	for _, name := range []string{"host_key", "accepted", "refused"} {
		if output, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", sandbox.Dir+"/"+name).CombinedOutput(); err != nil {
			t.Fatalf("ssh-keygen: %v\n%s", err, output)
		}
	}
	_ = os.MkdirAll("/run/sshd", 0o755) // sshd needs it only as root
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	sandbox.WriteFile("sshd_config", fmt.Sprintf("ListenAddress %s\nHostKey %[2]s/host_key\nAuthorizedKeysFile %[2]s/accepted.pub\n"+
		"PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nLogLevel INFO\n", address, sandbox.Dir))
	sandbox.WriteFile("ssh_config", fmt.Sprintf("HostName 127.0.0.1\nPort %d\nIdentityFile %s/%%n\nIdentitiesOnly yes\nBatchMode yes\n"+
		"KexAlgorithms curve25519-sha256\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\n", address.Port, sandbox.Dir))
	// The remote side gets the sandbox as its home and working directory.
	sandbox.WriteFile("connect", fmt.Sprintf("#!/bin/sh\nexec ssh -t -F %[1]s/ssh_config \"$1\" \"cd %[1]s; HOME=%[1]s ENV=%[1]s/.shrc exec $2\"\n", sandbox.Dir))
	server := exec.Command("/usr/sbin/sshd", "-D", "-e", "-f", sandbox.Dir+"/sshd_config")
	stderr, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	lines := bufio.NewScanner(stderr)
	if lines.Scan(); !strings.Contains(lines.Text(), "listening") {
		t.Fatalf("sshd did not start: %s", lines.Text())
	}
	go func() {
		for lines.Scan() { //nolint:revive // sshd must not block on its log
		}
	}()
}

// assertRefused requires the call to fail with the code, and to leave the file "data" alone.
func (sh shellSession) assertRefused(code protocol.ErrorCode, args ...string) testutil.Envelope {
	sh.T.Helper()
	result := sh.Run(args...)
	if result.Error.Code != code {
		sh.T.Fatalf("%q: expected %s, got:\n%s\n%s", args, code, result.Raw, sh.ReadScreen(sh.id))
	}
	sh.ReadFile("data")
	return result
}

func TestWrapNeverFallsBackToTheLocalShell(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		startSSHServer(sh.Sandbox)
		sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data", "--wrap")
		sh.MustRun("run", sh.id, "./connect refused bash", "--no-wait")
		for range 2 {
			sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data", "--wrap")
		}
		sh.assertRun("cat data", 0, "kept")
	}, "data", "kept")
}

func TestDroppedConnectionRefusesTheNextCommand(t *testing.T) {
	forEachShell(t, []string{"bash", "dash"}, func(t *testing.T, sh shellSession) {
		startSSHServer(sh.Sandbox)
		for _, flags := range [][]string{{"--wrap"}, nil} {
			sh.MustRun("run", sh.id, "./connect accepted bash", "--no-wait")
			sh.assertRun("echo ${SSH_TTY:+remote}", 0, "remote", "--wrap")
			// Killing sshd discards the output in transit, so the command first waits until its echo has arrived.
			startedText := fmt.Sprint("started", len(flags))
			var opener sync.WaitGroup
			opener.Go(func() {
				if err := sh.NewCommand("wait", sh.id, "--regex", "^"+startedText+"$", "--timeout", "30000").Run(); err != nil {
					t.Error(err)
				}
				sh.WriteFile("open", "")
			})
			command := "echo " + startedText + "; " + blockUntilOpened + "; kill -9 $PPID; sleep 100"
			dropped := sh.Run(append([]string{"run", sh.id, command}, flags...)...)
			opener.Wait()
			dropped.AssertFields(t, "outcome", "shellExited", "completed", "false", "exitCode", "255")
			sh.assertRefused(protocol.CodeNotAShell, append([]string{"run", sh.id, "rm data"}, flags...)...)
			sh.assertRun("echo ${SSH_TTY-local}", 0, "local")
		}
	}, "data", "")
}

func TestSecondHop(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		startSSHServer(sh.Sandbox)
		sh.MustRun("run", sh.id, "./connect accepted zsh", "--no-wait")
		sh.MustRun("run", sh.id, "./connect refused dash", "--no-wait", "--wrap")
		sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data", "--wrap")
		sh.MustRun("run", sh.id, "./connect accepted dash", "--no-wait", "--wrap")
		sh.assertRun("echo $0", 0, "dash", "--wrap")
		sh.MustRun("run", sh.id, "kill -9 $$", "--wrap").AssertFields(t, "outcome", "shellExited")
		for range 2 {
			sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data", "--wrap")
		}
		sh.mustWait("--prompt")
		sh.assertRun("echo $0", 0, "zsh", "--wrap")
		sh.MustRun("run", sh.id, "exit 3", "--wrap").AssertFields(t, "outcome", "completed", "exitCode", "3")
		sh.assertRun("echo ${SSH_TTY-local}", 0, "local")
	}, "data", "")
}

func TestSecretBehindSSHWaitsForTheQuestion(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		startSSHServer(sh.Sandbox)
		sh.MustRun("run", sh.id, "./connect accepted bash", "--no-wait")
		sh.assertRun("true", 0, "", "--wrap")
		sh.RunExpectingExit(protocol.ExitWaitTimeout, "type", sh.id, "--secret", "hunter1\r", "--timeout", "400")
		sh.MustRun("run", sh.id, blockUntilOpened+`; sleep 0.5; read -rsp 'Password: ' p; echo "length ${#p}"`, "--wrap", "--no-wait")
		sh.RunExpectingExit(protocol.ExitWaitTimeout, "type", sh.id, "--secret", "hunter2\r", "--timeout", "400")
		sh.WriteFile("open", "")
		sh.MustRun("type", sh.id, "--secret", "hunter33\r")
		sh.mustWait("--text", "length 8", "--prompt")
		for _, question := range []string{"Enter pass phrase", "Passwort:", "合言葉 "} {
			sh.MustRun("run", sh.id, fmt.Sprintf(`read -rsp '%s' p; echo "length ${#p}"`, question), "--wrap", "--no-wait")
			sh.mustWait("--text", question)
			sh.MustRun("type", sh.id, "hunter444\r")
			sh.mustWait("--text", "length 9", "--prompt")
		}
		assertNoFileContains(sh.Sandbox, "unter")
	})
}

func TestAskBehindSSHOutlastsSilence(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		startSSHServer(sh.Sandbox)
		python, _ := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
		sh.MustRun("run", sh.id, "./connect accepted '"+string(python)+" -qS'", "--no-wait")
		sh.mustWait("--text", ">>> ")
		sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data", "--wrap")
		sh.MustRun("ask", sh.id, `import time; print("a", end="", flush=True); time.sleep(1); print("b")`).
			AssertFields(t, "answer", "ab", "complete", "true")
		sh.MustRun("ask", sh.id, `print("\033[H\033[2J\033[3J")`) // the probe was shown, as nothing answered it
	}, "data", "")
}
