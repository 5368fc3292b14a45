//go:build unix

package reliability

import (
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestNoArgumentIsDropped(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("cat")
	sandbox.WriteFile("twice.jsonl", `{"send":"a","max_wait":1,"maxWait":2}`)
	sandbox.WriteFile("same.jsonl", `{"send":"a","send":"b"}`)
	for _, testCase := range []struct {
		expectedMessage string
		args            []string
	}{
		{"--home is empty", []string{"--home", "", "destroy", "--all"}},
		{"--home is empty", []string{"gc", "--home="}},
		{"--socket is empty", []string{"--socket", "", "destroy", "--all"}},
		{"--session is empty", []string{"dashboard", "--session", ""}},
		{"--text is empty", []string{"wait", id, "--text", "a", "--text", ""}},
		{"ID is empty", []string{"destroy", "", "--all"}},
		{"PATH is empty", []string{"check", ""}},
		{"--home is given twice", []string{"--home", "a", "list", "--home", "b"}},
		{"--timeout is given twice", []string{"run", id, "a", "--timeout", "1", "--timeout", "2"}},
		{"--shell is given twice", []string{"create", "--shell", "sh", "--command", "bash"}},
		{"mutually exclusive", []string{"wait", id, "--timeout", "1", "--max-wait", "2"}},
		{`"text" is given twice`, []string{"batch", id, `{"wait":{"text":"hi"},"text":"NOPE"}`}},
		{`"text" is given twice`, []string{"batch", id, `{"wait":{"text":"NOPE","text":"hi"}}`}},
		{`"Text" is given twice`, []string{"batch", id, `{"wait":{"text":"NOPE","Text":"hi"}}`}},
		{`"text" is given twice`, []string{"batch", id, `{"type":"a","text":"b"}`}},
		{`"text" is empty`, []string{"batch", id, `{"wait":{"text":""}}`}},
		{`"text" is empty`, []string{"batch", id, `{"wait":[]}`}},
		{"wait is null", []string{"batch", id, `{"wait":null}`}},
		{`"send" is given twice`, []string{"scenario", "same.jsonl", "--session", id}},
		{`"maxWait" is given twice`, []string{"scenario", "twice.jsonl", "--session", id}},
	} {
		assertErrorCode(sandbox, "INVALID_INPUT", testCase.expectedMessage, testCase.args...)
	}
	for _, args := range [][]string{
		{"gc", "--older-than", "1M"}, {"gc", "--older-than", "1"}, {"gc", "--older-than", "1.5h"}, {"gc", "--older-than", "99999d"},
		{"--timeout-ms", "9223372036854775807", "list"}, {"wait", id, "--timeout", "5s"}, {"wait", id, "--max-wait", "inf"},
	} {
		assertErrorCode(sandbox, "INVALID_DURATION", "", args...)
	}
	server := serveStdio(sandbox)
	for _, params := range []string{`"text":"a","text":"b"`, `"text":""`} {
		server.call(`{"op":"wait","params":{"id":%q,%s},"id":7}`, id, params).assertFields("id", "7", "error.code", "INVALID_INPUT")
	}
	server.call(`{"op":"list","op":"destroy"}`).assertFields("error.code", "PROTOCOL_ERROR")

	sandbox.MustRun("list", "--json", "--all", "--all").AssertFields(t, "sessions.0.status", "running", "sessions.1", testutil.Absent)
	if screen := sandbox.ReadScreen(id); screen != "" {
		t.Errorf("a rejected call sent input: %q", screen)
	}
}

func TestInvalidConfigFailsOnlyCommandsThatUseIt(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.WriteFile(".agent-tty/config.json", `{"defaultCols": 100,}`)
	assertErrorCode(sandbox, "INVALID_INPUT", "config.json: line 1", "create")
	sandbox.MustRun("list").AssertFields(t, "sessions.0.sessionId", id)
	sandbox.MustRun("run", id, "echo works").AssertFields(t, "output", "works")
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "1")
}

func TestPlainErrorStartsWithCode(t *testing.T) {
	sandbox := newParallelSandbox(t)
	output, _ := sandbox.NewCommand("snapshot", "missing").CombinedOutput()
	if !strings.HasPrefix(string(output), string(protocol.CodeSessionNotFound)+": ") {
		t.Errorf("the error is %q", output)
	}
}

func TestControlCharactersDoNotReachCallersTerminal(t *testing.T) {
	sandbox := newParallelSandbox(t)
	const sequence = "\x1b]0;title\a\u009b2J"
	sandbox.WriteFile("transcript.txt", "before "+sequence+" after")
	sandbox.WriteFile("steps.jsonl", string(protocol.Marshal(map[string]string{"name": sequence, "guard": "ready"}, "")))
	sandbox.WriteFile("a\x1b]0;x\ab", "#!/bin/sh\nprintf '\\033[1mready\\n'; read line\n")
	id := sandbox.CreateSession("./a\x1b]0;x\ab")
	sandbox.MustRun("wait", id, "--text", "ready")
	for _, args := range [][]string{
		{"system", "--cli", "text", "--transcript", "transcript.txt"}, {"scenario", "steps.jsonl", "--session", id},
		{"list"}, {"inspect", id}, {"wait", id, "--text", "never", "--timeout", "1"}, {"snapshot", sequence},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			output, _ := sandbox.NewCommand(append(args, format)...).CombinedOutput()
			hasEscapedText := strings.Contains(string(output), `\x1b]0;`) || strings.Contains(string(output), `\u001b]0;`)
			if strings.ContainsAny(string(output), "\x1b\a\u009b") || !hasEscapedText && !strings.Contains(string(output), `\\x1b`) {
				t.Errorf("%q %s printed %q", args, format, output)
			}
		}
	}
	for _, args := range [][]string{{"snapshot", id, "--format", "ansi"}, {"batch", id, `{"snapshot":{"format":"ansi"}}`}} {
		output, _ := sandbox.NewCommand(args...).Output()
		assertContains(t, string(output), "\x1b[")
	}
}

func TestProgramDoesNotInheritTerminalVariables(t *testing.T) {
	sandbox := newParallelSandbox(t)
	for _, name := range []string{
		"ITERM_SESSION_ID", "KITTY_WINDOW_ID", "TERM_SESSION_ID", "WT_SESSION", "WEZTERM_PANE", "VTE_VERSION", "COLORTERM",
		"LC_TERMINAL",
	} {
		sandbox.Env = append(sandbox.Env, name+"=inherited")
	}
	id := sandbox.MustRun("create", "--env", "KITTY_PID=explicit", "--", "sh").GetField("sessionId")
	sandbox.MustRun("run", id, `env | grep -c inherited; echo $COLORTERM $KITTY_PID`).AssertFields(t, "output", "0\ntruecolor explicit")
}
