package shells

import (
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestWrapReachesAShellBehindARelay(t *testing.T) {
	testutil.RequirePrograms(t, "python3", "zsh", "busybox")
	for _, remote := range []string{"bash", "zsh", "dash", "busybox sh"} {
		t.Run(remote, func(t *testing.T) {
			forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
				sh.MustRun("run", sh.id, "./relay "+remote, "--no-wait")
				sh.MustRun("wait", sh.id, "--regex", `[$#] $`)
				sh.assertRun("echo \"a!b\"\tc'\\d'; false", 1, `a!b c\d`, "--wrap")
				sh.assertRun("echo $?\ncd /", 0, "1", "--wrap").AssertFields(t, "cwd", "/")
				if remote == "bash" || remote == "zsh" {
					sh.assertRun("true 'last word'", 0, "")
					sh.assertRun(`echo "$_"`, 0, "last word")
				}
				sh.RunExpectingExit(protocol.ExitInvalidInput, "run", sh.id, `echo "open`)
				sh.assertRun("echo "+strings.Repeat("x", 6000)+" | wc -c", 0, "6001")
				sh.MustRun("type", sh.id, "exit\r")
				sh.assertRun("echo home", 0, "home")
			}, "relay", relayScript)
		})
	}
}

func TestWrapTypesNothingIntoARemoteJob(t *testing.T) {
	testutil.RequirePrograms(t, "python3", "less")
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "./relay bash", "--no-wait")
		sh.MustRun("wait", sh.id, "--regex", `[$#] $`)
		for _, job := range []struct{ command, shows, ends string }{
			{"seq 100 | less", "^:$", "q"}, {"echo reading; cat", "^reading$", `\x04`}, {`read -p "Sure? "`, `^Sure\?`, `y\r`},
		} {
			sh.MustRun("run", sh.id, job.command, "--wrap", "--no-wait")
			sh.MustRun("wait", sh.id, "--regex", job.shows)
			sh.RunExpectingExit(protocol.ExitSessionBusy, "run", sh.id, "echo typed", "--wrap", "--timeout", "200")
			sh.MustRun("write", sh.id, job.ends)
			sh.assertRun("echo $?", 0, "0", "--wrap")
		}
		sh.MustRun("run", sh.id, "./relay dash", "--wrap", "--no-wait")
		sh.assertRun("echo $0", 0, "dash", "--wrap")
	}, "relay", relayScript)
}

func TestWrapWaitsForThePromptWhenTheRelayIsTheSessionsProgram(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	forEachShell(t, []string{"python3 relay bash", "sh piped"}, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "sleep 0.5", "--wrap", "--no-wait")
		sh.assertRun("echo hi", 0, "hi", "--wrap")
	}, "relay", relayScript, "piped", "#!/bin/sh\ncat | sh\n")
}

func TestWrapTypesNothingIntoAQuestionOrAFullScreenProgram(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		for _, job := range []string{
			`printf '\033[?1049hready $ '; read -r line; printf '\033[?1049l'`, `read -rp 'ready (yes/no)? ' line`, `read -rep 'ready Password: ' line`,
		} {
			sh.MustRun("run", sh.id, "line=; "+job, "--no-wait")
			sh.MustRun("wait", sh.id, "--text", "ready")
			sh.RunExpectingExit(protocol.ExitSessionBusy, "run", sh.id, "echo typed", "--wrap", "--timeout", "200")
			sh.MustRun("type", sh.id, "own\r")
			sh.assertRun("echo $line", 0, "own")
		}
	})
}
