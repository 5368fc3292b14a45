package reliability

import "testing"

func TestDisconnectCancelsWait(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("cat")
	daemon := trackDaemon(sandbox, id)
	waitForClientCount := func(n int) {
		t.Helper()
		waitUntil(t, "the daemon has the right number of clients", func() bool { return daemon.countSockets() == 1+n })
	}
	const forever = `{"op":"wait","params":{"id":%q,"text":"never","timeout":0}}`

	cli := startInBackground(t, sandbox.NewCommand("wait", id, "--text", "never", "--timeout", "0"))
	waitForClientCount(1)
	cli.kill(t)
	waitForClientCount(0)

	direct := dialSession(sandbox, id)
	direct.send(`{"op":"subscribe"}`+"\n"+forever, id)
	waitForClientCount(1)
	direct.in.Close()
	waitForClientCount(0)

	// This is what a dropped ssh connection does.
	server := serveStdio(sandbox)
	serverProcess := trackProcess(t, server.cmd.Process.Pid)
	server.send(forever, id)
	waitForClientCount(1)
	server.in.Close()
	server.out.Close()
	waitForClientCount(0)
	waitUntil(t, "the server ends", func() bool { return !serverProcess.isAlive() })
}
