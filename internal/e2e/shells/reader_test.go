package shells

import (
	"slices"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestNoVerbTypesACommandIntoAJob(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "cat >notes", "--no-wait").AssertFields(t, "outcome", "started")
		sh.assertRefused(protocol.CodeSessionBusy, "run", sh.id, "rm data", "--no-wait", "--timeout", "300")
		sh.assertRefused(protocol.CodeSessionBusy, "run", sh.id, "rm data", "--wrap", "--timeout", "300")
		sh.assertRefused(protocol.CodeSessionBusy, "step", sh.id, "--send", "rm data", "--max-wait", "0.3")
		sh.assertRefused(protocol.CodeSessionBusy, "claude", "start", sh.id, "--command", "rm data", "--max-wait", "0.3")
		sh.MustRun("send-keys", sh.id, "Ctrl+D")
		sh.assertRun("cat notes data", 0, "kept")
	}, "data", "kept")
}

func TestNoWaitTypesIntoASessionThatIsNotAShell(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("tr", "a-z", "A-Z")
	sandbox.MustRun("run", id, "hello", "--no-wait").AssertFields(t, "outcome", "typed")
	sandbox.MustRun("wait", id, "--text", "HELLO")
}

func TestOneKeyQuestionInAStartupFile(t *testing.T) {
	forEachShell(t, []string{"zsh", "bash"}, func(t *testing.T, sh shellSession) {
		sh.mustWait("--text", "Update?")
		result := sh.assertRefused(protocol.CodeSessionBusy, "run", sh.id, "yes; rm data", "--no-wait", "--timeout", "300")
		if !strings.Contains(result.Error.Details.Screen, "Update?") {
			t.Errorf("the error lacks the screen: %s", result.Raw)
		}
		sh.assertRefused(protocol.CodeSessionBusy, "step", sh.id, "--send", "yes; rm data", "--max-wait", "0.3")
		sh.MustRun("type", sh.id, "n")
		sh.assertRun("echo $answer", 0, "n")
	}, "data", "", ".zshrc", "read -k1 'answer?Update? [Y/n] '; PS1='$ '\n", ".bashrc", "read -n1 -p 'Update? [Y/n] ' answer; PS1='$ '\n")
}

func TestNothingRunsOfACommandThatDoesNotParse(t *testing.T) {
	forEachShell(t, slices.Concat(allShells, unhookedShells), func(t *testing.T, sh shellSession) {
		sh.assertRefused(protocol.CodeInvalidInput, "run", sh.id, "rm data\necho \"open")
		sh.assertRefused(protocol.CodeInvalidInput, "run", sh.id, "rm data\necho a\\")
		if sh.name != "fish" {
			sh.assertRefused(protocol.CodeInvalidInput, "run", sh.id, "rm data\ncat <<END\nunfinished")
		}
		sh.MustRun("run", sh.id, "rm data\necho )").AssertFields(t, "outcome", "syntaxError")
		sh.assertRun("cat data", 0, "kept")
	}, "data", "kept")
}

func TestSyntaxErrorOfAChildIsNotTheCommands(t *testing.T) {
	forEachShell(t, []string{"bash", "bash --norc --noediting"}, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "a=(1)\nbash -c 'eval \"if\"' || (exit 2)").AssertFields(t, "outcome", "completed", "exitCode", "2")
	})
}

func TestNestedShellThatDiesRefusesTheNextCommand(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, "dash").AssertFields(t, "outcome", "shellStarted")
		sh.RunExpectingExit(protocol.ExitCommandFailed, "run", sh.id, "set -e; false", "--check").AssertFields(t, "outcome", "shellExited")
		sh.assertRefused(protocol.CodeNotAShell, "run", sh.id, "rm data")
		sh.assertRun("echo outer", 0, "outer")
	}, "data", "")
}

func TestOutputKeepsEveryLine(t *testing.T) {
	forEachShell(t, []string{"bash", "dash"}, func(t *testing.T, sh shellSession) {
		sh.assertRun(`echo "3 failed"; clear; echo done`, 0, "3 failed\ndone")
		output := sh.MustRun("run", sh.id, `printf '\033[1;5r'; seq 30; printf '\033[r'`).GetField("output")
		if len(strings.Fields(output)) != 30 {
			t.Errorf("the output in a scroll region is %q", output)
		}
		sh.MustRun("run", sh.id, "tput smcup; clear; echo fatal; tput rmcup").AssertFields(t, "screen", "fatal")
		sh.MustRun("run", sh.id, "exec >log")
		sh.MustRun("run", sh.id, "echo lost").AssertFields(t, "outputTruncated", "true")
	})
}

func TestUntilInputReturnsAtAQuestionOrAPager(t *testing.T) {
	testutil.RequirePrograms(t, "less")
	forEachShell(t, []string{"bash", "dash"}, func(t *testing.T, sh shellSession) {
		sh.assertRun("sleep 0.4; echo done", 0, "done", "--until-input")
		for command, key := range map[string]string{"printf 'Name? '; read name": "Enter", "seq 100 | less": "q"} {
			sh.MustRun("run", sh.id, command, "--until-input").AssertFields(t, "outcome", "awaitingInput", "completed", "false")
			sh.MustRun("send-keys", sh.id, key)
			sh.mustWait("--prompt").AssertFields(t, "exitCode", "0")
		}
		sh.MustRun("run", sh.id, "dash", "--until-input").AssertFields(t, "outcome", "shellStarted")
	})
}

func TestDelayShowsTheCommandOnce(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		if duration := sh.assertRun("echo hi", 0, "hi", "--delay", "20").GetInt("durationMs"); duration < 7*20 {
			t.Errorf("7 characters took %d ms", duration)
		}
		if screen := sh.ReadScreen(sh.id); screen != "$ echo hi\nhi\n$" {
			t.Errorf("the screen is\n%s", screen)
		}
	})
}

func TestTypedLineIsTheBaseline(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.assertRun("echo PASS", 0, "PASS")
		sh.mustWait("--text", "PASS")
		sh.MustRun("type", sh.id, blockUntilOpened+"; echo FAIL", "--append-newline")
		sh.assertWaitTimesOut("--text", "PASS")
		sh.WriteFile("open", "")
		sh.mustWait("--regex", "PASS|FAIL").AssertFields(t, "matchedText", "FAIL")
	})
}

func TestIdlenessStartsAtTheFirstOutput(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("sh", "-c", "sleep .4; echo hi; cat")
	sandbox.MustRun("wait", id, "--idle-ms", "200")
	sandbox.MustRun("snapshot", id, "--no-settle", "--format", "text").AssertFields(t, "cursorRow", "1")
}
