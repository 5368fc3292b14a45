package conversation

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"agent-tty/protocol"
	"agent-tty/session/platform"
)

func TestPythonREPL(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.Env = append(sandbox.Env, "PYTHON_BASIC_REPL=1")
	id := sandbox.CreateSession("python3", "-q")
	if r := sandbox.RunExpectingExit(protocol.ExitSessionBusy, "run", id, "6*7"); r.Error.Code != "NOT_A_SHELL" {
		t.Fatal(r.Raw)
	}
	for _, c := range [][2]string{
		{"6*7", "42"},
		{"42", "42"}, // an answer that equals its echo
		{"x = 1", ""},
		{"print('a', end='')", "a"},
		{"print('a\\n\\n  b')", "a\n\n  b"},
		{"import time; time.sleep(0.7); print('late')", "late"},
		{"print('>>> x')", ">>> x"},
		{fmt.Sprintf("len('%0300d')", 0), "300"},
		{"print(1); time.sleep(0.7); print(2)", "1\n2"},
		{"def f(x):\n    return x*2\n", ""},
		{"f(4)\n", "8"},
		{"for i in 1, 2:\n  print(i)\n", "1\n2"},
		{"", ""},
		{"y = 2\ny * 4", "8"},
	} {
		r := sandbox.MustRun("ask", id, c[0])
		if r.AssertFields(t, "answer", c[1]); r.GetField("evidence") == "idle" {
			t.Errorf("%s was only found to be answered by idleness", c[0])
		}
	}
	sandbox.MustRun("ask", id, "print('sum: 1', 'total:', 2)", "--query", "sum: 1 total:").AssertFields(t, "answer", "2")
	sandbox.MustRun("answer", id, "print('sum").AssertFields(t, "text", "sum: 1 total: 2")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "ask", id)
	sandbox.RunExpectingExit(protocol.ExitGuardFailed, "follow-up", id, "x = 5", "--expect-last", "42")
	sandbox.MustRun("follow-up", id, "x", "--expect-last", "total: 2").AssertFields(t, "answer", "1")
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "ask", id, "time.sleep(60)", "--max-wait", "0.2").AssertFields(t, "evidence", "timeout")
	sandbox.MustRun("send-keys", id, "Ctrl+C")
	sandbox.MustRun("wait", id, "--text", "KeyboardInterrupt\n>>>")
	sandbox.MustRun("ask", id, "print('bye'); exit()").AssertFields(t, "answer", "bye", "evidence", "exit")
}

func TestConcurrentAsksGetTheirOwnAnswers(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	id := sandbox.CreateSession("python3", "-q")
	var clients sync.WaitGroup
	for i := range 4 {
		clients.Go(func() {
			if actual := sandbox.Run("ask", id, fmt.Sprintf("__import__('time').sleep(0.3) or %d*100", i)).GetField("answer"); actual != fmt.Sprint(i*100) {
				t.Errorf("ask %d got %q", i, actual)
			}
		})
	}
	clients.Wait()
}

func TestPdb(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.WriteFile("sum.py", "total = 40\ntotal += 2\nprint(total)\n")
	id := sandbox.CreateSession("python3", "-m", "pdb", "sum.py")
	assertContains(t, sandbox.MustRun("ask", id, "next").GetField("answer"), "-> total += 2")
	sandbox.MustRun("ask", id, "p total").AssertFields(t, "answer", "40")
	sandbox.MustRun("ask", id, "").AssertFields(t, "answer", "40") // pdb repeats the command
	sandbox.MustRun("answer", id).AssertFields(t, "text", "40")
	r := sandbox.MustRun("step", id, "--guard", "(Pdb) ", "--send", "import time; time.sleep(0.5)", "--expect", "(Pdb)")
	if r.GetInt("durationMs") < 500 {
		t.Errorf("the old prompt was taken for the new one: %s", r.Raw)
	}
}

func TestNodeREPL(t *testing.T) {
	sandbox := newSandbox(t, "node")
	id := sandbox.CreateSession("node")
	sandbox.MustRun("wait", id, "--text", "> ", "--scope", "cursor-line")
	sandbox.MustRun("ask", id, "6*7").AssertFields(t, "answer", "42")
	sandbox.MustRun("ask", id, "console.log('a'); 'b'").AssertFields(t, "answer", "a\n'b'")
	sandbox.MustRun("ask", id, "function f() {\n  return 1\n}").AssertFields(t, "answer", "undefined")
	sandbox.MustRun("ask", id, "await new Promise(done => setTimeout(done, 900, 7))").AssertFields(t, "answer", "7")
}

// countingEditor counts its prompts, and waits with a time limit, as programs with an event loop do.
const countingEditor = `import os, select, tty
tty.setcbreak(0)
for n in range(1, 99):
    print(f"\033[?2004hIn [{n}]: ", end="", flush=True)
    line = ""
    while select.select([0], [], [], 60)[0] and (key := os.read(0, 1).decode()) not in "\r\n":
        line += key
        print(key, end="", flush=True)
    print(f"\033[?2004l\ngot {line}")
`

func TestLineEditorWithCountedPrompts(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.WriteFile("editor.py", countingEditor)
	id := sandbox.CreateSession("python3", "editor.py")
	sandbox.MustRun("ask", id, "one").AssertFields(t, "answer", "got one", "evidence", "prompt", "prompt", "In [2]:")
	sandbox.MustRun("ask", id, "two").AssertFields(t, "answer", "got two", "evidence", "prompt", "prompt", "In [3]:")
}

// relayedREPL stands in for ssh: a REPL that is slow to start, on a terminal of its own. It starts once the file "go" exists.
const relayedREPL = `
import pty, sys
pty.spawn(["sh", "-c", 'echo connected; until [ -e go ]; do sleep 0.02; done; sleep 0.2; exec "$0" -qS', sys.executable])
`

func TestAskAwaitsAPromptBehindARelay(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.WriteFile("relayed.py", relayedREPL)
	sandbox.WriteFile("go", "")
	sandbox.MustRun("ask", sandbox.CreateSession("python3", "relayed.py"), "6*7").AssertFields(t, "answer", "42")
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "python3 relayed.py", "--no-wait")
	sandbox.MustRun("ask", id, "6*7").AssertFields(t, "answer", "42")
}

func TestALineTypedAheadBehindARelayEchoesTwice(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.WriteFile("relayed.py", relayedREPL)
	id := sandbox.CreateSession("python3", "relayed.py")
	sandbox.MustRun("wait", id, "--text", "connected")
	sandbox.MustRun("type", id, "6*7 # sum", "--append-newline")
	sandbox.WriteFile("go", "")
	sandbox.MustRun("wait", id, "--text", "42")
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "wait", id, "--text", "sum", "--timeout", "100")
}

func TestAskSeveralLinesOfReadline(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash", "--norc", "-c", `while read -rep 'sql> '; do echo row; done`)
	sandbox.MustRun("ask", id, "select 1,\n2;").AssertFields(t, "answer", "row")
}

func TestAskSeveralLinesInCanonicalMode(t *testing.T) {
	sandbox := newSandbox(t, "dash")
	id := sandbox.CreateSession("dash")
	sandbox.MustRun("run", id, "PS1='$ '")
	sandbox.MustRun("ask", id, "echo 1\necho 2").AssertFields(t, "answer", "1\n2")
	sandbox.MustRun("ask", id, "echo '3\n4'").AssertFields(t, "answer", "3\n4")
}

func TestAskSeveralLinesAtAnyContinuationPrompt(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash", "--norc", "-c", `bind 'set enable-bracketed-paste off'; while read -rep 'sql> ' && read -rep '  -> '; do echo row; done`)
	sandbox.MustRun("ask", id, "select 1,\n2;").AssertFields(t, "answer", "row")
}

func TestAskAShellInsideTmux(t *testing.T) {
	sandbox := newSandbox(t, "tmux")
	id := sandbox.CreateSession("tmux", "-S", "tmux.sock", "-f", "/dev/null", "new", "PS1='in$ ' exec bash --norc")
	sandbox.MustRun("wait", id, "--text", "in$")
	sandbox.MustRun("ask", id, "echo one; sleep 0.7; printf 'two... '; sleep 0.7; echo three", "--max-wait", "9").AssertFields(t, "answer", "one\ntwo... three", "evidence", "idle")
	sandbox.MustRun("ask", id, "PS1='new> '").AssertFields(t, "answer", "", "prompt", "new>")
}

func TestANewQuestionIsPartOfTheReply(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("sh", "-c", "printf '> '; read a; echo sure; printf 'Quit anyway? '; read b")
	sandbox.MustRun("ask", id, "quit").AssertFields(t, "answer", "sure", "prompt", "Quit anyway?")
}

func TestAskAShell(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("ask", id, "sleep 0.7; echo a; printf b").AssertFields(t, "answer", "a\nb", "evidence", "prompt")
	sandbox.MustRun("ask", id, `echo Name?; read -r name; echo "hi $name"`).
		AssertFields(t, "answer", "Name?", "complete", fmt.Sprint(platform.CanObserveReads()))
	sandbox.MustRun("ask", id, "Ada").AssertFields(t, "answer", "hi Ada")
}

func TestAskAFullScreenComposerLeavesOutEarlierExchanges(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	id := startAgent(sandbox, "--alt --think 0")
	sandbox.MustRun("ask", id, "one")
	// Only the claude verbs know the edge of a text box from an answer.
	sandbox.MustRun("ask", id, "two").AssertFields(t, "answer", "● agent heard 2: TWO\n"+strings.Repeat("─", 60), "evidence", "idle")
}

func TestSilenceEndsAnAskOnlyIfTheProgramReads(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	id := sandbox.CreateSession("python3", "-q")
	sandbox.MustRun("ask", id, `import time; print("a"); time.sleep(11); print("b")`).AssertFields(t, "answer", "a\nb", "complete", "true")
	sandbox.MustRun("ask", id, `print("a"); time.sleep(60)`, "--idle-ms", "500").AssertFields(t, "answer", "a", "complete", "false")
}

func TestQueryThatThePromptContains(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.MustRun("ask", sandbox.CreateSession("python3", "-q"), `print("x RESULT: 42")`, "--query", "RESULT:").AssertFields(t, "answer", "42")
}

func TestReplyThatLooksLikeAnEchoAfterAPrompt(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash", "--norc", "-c", `while read -re line; do echo "# $line"; done`)
	sandbox.MustRun("ask", id, "hello").AssertFields(t, "answer", "# hello")
	sandbox.MustRun("wait", id, "--text", "# hello", "--timeout", "10000")
}

func TestAskDiscardsALineThatNothingReads(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "sh -c 'until [ -e open ]; do sleep 0.2; done'", "--no-wait")
	assertLineIsNotRead(sandbox, "ask", id, "touch late", "--max-wait", "4")
	sandbox.WriteFile("open", "")
	sandbox.MustRun("run", id, "test -e late").AssertFields(t, "exitCode", "1")
}
