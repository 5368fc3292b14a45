package conversation

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agent-tty/protocol"
)

func onBothScreens(t *testing.T, test func(t *testing.T, screen string)) {
	t.Parallel()
	t.Run("main", func(t *testing.T) { test(t, "") })
	t.Run("alternate", func(t *testing.T) { test(t, "--alt ") })
}

func TestSubmitsExactlyOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, options, retries string }{
		{"quick Enter", "", "0"},
		{"slow reader", "--slow 0.04", "0"},
		{"swallowed Enter", "--swallow 1", "1"},
		{"swallowed Enter and a drawn cursor", "--swallow 1 --own-cursor", "1"},
		{"dim suggestion", "--suggest --think 0.9", "0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			onBothScreens(t, func(t *testing.T, screen string) {
				sandbox := newSandbox(t, "python3")
				id := startAgent(sandbox, screen+c.options)
				sandbox.MustRun("claude", "ask", id, "hello there", "--idle-ms", "1300").AssertFields(t, "answer", "● agent heard 1: HELLO THERE", "evidence", "idle", "retries", c.retries)
				assertSubmitted(sandbox, "hello there")
			})
		})
	}
}

func TestTypeThenEnterSubmitsOnce(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"", "--slow 0.04", "--alt", "--alt --slow 0.04"} {
		t.Run(options, func(t *testing.T) {
			sandbox := newSandbox(t, "python3")
			id := startAgent(sandbox, options)
			sandbox.MustRun("type", id, "hello there")
			sandbox.MustRun("send-keys", id, "Enter")
			sandbox.MustRun("wait", id, "--text", "HELLO THERE", "--timeout", "20000")
			assertSubmitted(sandbox, "hello there")
		})
	}
}

func TestWrappedEchoAndOldTurnsAreNotTheAnswer(t *testing.T) {
	onBothScreens(t, func(t *testing.T, screen string) {
		sandbox := newSandbox(t, "python3")
		id, long := startAgent(sandbox, screen+"--think 0"), strings.Repeat("1", 70)+"\né 2"
		sandbox.MustRun("claude", "ask", id, "first", "--idle-ms", "200")
		expected := "● agent heard 2: " + strings.Repeat("1", 45) + "\n  " + strings.Repeat("1", 25) + "\n  É 2"
		sandbox.MustRun("claude", "follow-up", id, long, "--expect-last", "FIRST", "--idle-ms", "200").AssertFields(t, "answer", expected)
		sandbox.RunExpectingExit(protocol.ExitGuardFailed, "claude", "follow-up", id, "third", "--expect-last", "FIRST")
		assertSubmitted(sandbox, "first", long)
	})
}

func TestLateTranscript(t *testing.T) {
	onBothScreens(t, func(t *testing.T, screen string) {
		sandbox := newSandbox(t, "python3")
		// Only the program knows where its transcripts go.
		id := startAgent(sandbox, screen+"--transcript claude --late 0.7", "--env", "CLAUDE_CONFIG_DIR="+filepath.Join(sandbox.Dir, "elsewhere"))
		sandbox.MustRun("claude", "ask", id, "same").AssertFields(t, "answer", "agent heard 1: SAME", "evidence", "transcript")
		r := sandbox.MustRun("claude", "follow-up", id, "same", "--expect-last", "heard 1")
		r.AssertFields(t, "answer", "agent heard 2: SAME", "evidence", "transcript")
		sandbox.MustRun("system", "--session", id).AssertFields(t, "text", "agent heard 2: SAME", "complete", "true", "transcript", r.GetField("transcript"))
	})
}

func TestSilenceDoesNotEndARecordedTurn(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	id := startAgent(sandbox, "--transcript codex --think 1")
	sandbox.MustRun("claude", "ask", id, "think", "--cli", "codex", "--idle-ms", "400").AssertFields(t, "answer", "agent heard 1: THINK", "evidence", "transcript")
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "claude", "ask", id, "more", "--max-wait", "0.3").AssertFields(t, "evidence", "timeout")
	sandbox.MustRun("expect-system", "heard 2", "--session", id, "--show").AssertFields(t, "content", "agent heard 2: MORE")
}

func TestSessionsThatShareADirectoryAndAPrompt(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	ids := map[string]string{
		"quick": startAgent(sandbox, "--name quick --transcript claude"),
		"late":  startAgent(sandbox, "--name late --transcript claude --late 0.6"),
		"none":  startAgent(sandbox, "--name none"),
	}
	for _, turn := range []string{"1", "2"} {
		var clients sync.WaitGroup
		for name, id := range ids {
			clients.Go(func() {
				if r := sandbox.Run("claude", "ask", id, "go"); strings.TrimPrefix(r.GetField("answer"), "● ") != name+" heard "+turn+": GO" || (r.GetField("evidence") == "idle") != (name == "none") {
					t.Errorf("%s got %s", name, r.Raw)
				}
			})
		}
		clients.Wait()
	}
}

func TestTrustDialog(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"--trust yes-first", "--trust no-first", "--alt --trust no-first"} {
		t.Run(options, func(t *testing.T) {
			sandbox := newSandbox(t, "python3")
			sandbox.MustRun("claude", "start", "--command", writeStandIn(sandbox, options), "--accept").AssertFields(t, "ready", "true", "accepted", "true")
			assertSubmitted(sandbox, "Yes, I trust this folder")
		})
	}
	t.Run("none shows", func(t *testing.T) {
		sandbox := newSandbox(t, "python3")
		sandbox.MustRun("claude", "start", "--command", writeStandIn(sandbox, "--trust mention"), "--accept").AssertFields(t, "ready", "true", "accepted", "false")
		assertSubmitted(sandbox)
	})
	t.Run("not accepted", func(t *testing.T) {
		sandbox := newSandbox(t, "python3")
		sandbox.MustRun("claude", "start", "--command", writeStandIn(sandbox, "--trust yes-first")).AssertFields(t, "ready", "false", "accepted", "false")
		sandbox.RunExpectingExit(protocol.ExitSessionBusy, "claude", "ask", "last", "hello")
		assertSubmitted(sandbox)
	})
}

func TestPermissionDialogEndsTheWait(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	id := startAgent(sandbox, "--transcript claude")
	r := sandbox.MustRun("claude", "ask", id, "delete it")
	r.AssertFields(t, "evidence", "dialog")
	assertContains(t, r.GetField("screen"), "Do you want to proceed?")
	sandbox.RunExpectingExit(protocol.ExitSessionBusy, "claude", "ask", id, "no, wait")
	sandbox.MustRun("system", "--session", id).AssertFields(t, "complete", "false")
	assertSubmitted(sandbox, "delete it")
}

func TestStartInAShell(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			sandbox := newSandbox(t, "python3", shell)
			sandbox.WriteFile("sub/keep", "")
			id := sandbox.CreateSession(shell)
			sandbox.RunExpectingExit(protocol.ExitGuardFailed, "claude", "ask", id, "touch ran") // a shell would run it
			command := "cd sub; " + strings.Replace(writeStandIn(sandbox, "--transcript claude"), " ", " ../", 1)
			sandbox.MustRun("claude", "start", id, "--command", command).AssertFields(t, "sessionId", id, "ready", "true")
			sandbox.MustRun("claude", "ask", id, "hi").AssertFields(t, "answer", "agent heard 1: HI", "evidence", "transcript")
			sandbox.MustRun("send-keys", id, "Ctrl+C")
			sandbox.MustRun("wait", id, "--prompt")
			sandbox.RunExpectingExit(protocol.ExitGuardFailed, "claude", "ask", id, "touch ran")
			sandbox.MustRun("run", id, "find .. -name ran").AssertFields(t, "output", "")
		})
	}
}

func TestPromptNeverReachesAShell(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "--no-wait", "sleep 1")
	sandbox.RunExpectingExit(protocol.ExitGuardFailed, "claude", "ask", id, "touch ran")
	sandbox.MustRun("run", id, "find . -name ran").AssertFields(t, "output", "")
}

func TestStartFails(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitInvalidInput, "claude", "start", "--command", "./absent").Error.Hint, "--command")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitCommandFailed, "claude", "start", "--command", "echo 'no licence'; exit 3").Error.Details.Screen, "no licence")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitCommandFailed, "claude", "start", sandbox.CreateSession("bash"), "--command", "./absent").Error.Details.Screen, "No such file")
	assertContains(t, string(sandbox.RunExpectingExit(protocol.ExitSessionBusy, "claude", "start", sandbox.CreateSession("python3", "-q"), "--command", "./absent").Error.Code), "NOT_A_SHELL")
}

func TestSystem(t *testing.T) {
	sandbox := newSandbox(t)
	const (
		prompt = `{"type":"user","message":{"content":"q"}}` + "\n"
		answer = `{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"42"}],"stop_reason":"end_turn"}}` + "\n"
	)
	sandbox.RunExpectingExit(protocol.ExitStorage, "system")
	sandbox.RunExpectingExit(protocol.ExitStorage, "system", "--transcript", "t.jsonl")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "system", "--cli", "text")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "expect-system", "42", "--transcript", "t.jsonl", "--max-wait", "0.05").GetField("notice"), "t.jsonl")
	sandbox.WriteFile("t.jsonl", prompt+answer+prompt+answer[:60])
	sandbox.MustRun("system", "--transcript", "t.jsonl").AssertFields(t, "text", "", "complete", "false")
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "expect-system", "42", "--transcript", "t.jsonl", "--max-wait", "0.05")
	sandbox.WriteFile("t.jsonl", "\ufeff"+strings.ReplaceAll(prompt+answer, "\n", "\r\n\r\n"))
	sandbox.MustRun("expect-system", "42", "--cli", "Claude", "--transcript", "t.jsonl", "--show").AssertFields(t, "content", "42")
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitInvalidInput, "system", "--cli", "codex", "--transcript", "t.jsonl").Error.Message, "--cli claude")
}
