package conversation

import (
	"strings"
	"testing"

	"agent-tty/protocol"
)

func TestStepIgnoresEchoAndOldText(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "echo DONE")
	for _, read := range []string{"answer", "history", "screen", "terminal"} {
		sandbox.MustRun("wait", id, "--prompt")
		sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "step", id, "--send", "true DONE", "--expect", "DONE", "--read", read, "--max-wait", "0.1").AssertFields(t, "timedOut", "true")
		if r := sandbox.MustRun("step", id, "--send", "sleep 0.2; echo DONE", "--expect", "DONE", "--read", read); r.GetInt("durationMs") < 200 {
			t.Fatal(r.Raw)
		}
	}
}

func TestStepTakesNoEarlierJobsOutputForItsAnswer(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("step", id, "--send", "sleep 1; echo PASS")
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "step", id, "--send", "echo FAIL", "--expect", "PASS", "--max-wait", "2")
	sandbox.MustRun("step", id, "--send", "sleep 0.7")
	sandbox.MustRun("step", id, "--send", "echo $((6*7))", "--expect", "42")
	sandbox.MustRun("step", id, "--send", `until read -t 0; do sleep 0.3; done; read -r line; echo "got ${line^^}"`)
	sandbox.MustRun("step", id, "--send", "a", "--expect", "got A")
}

func TestStepTypedAheadMayStartAServer(t *testing.T) {
	sandbox := newSandbox(t, "dash")
	for _, shell := range []string{"bash", "dash"} {
		id := sandbox.CreateSession(shell)
		sandbox.MustRun("step", id, "--send", "sleep 0.7")
		sandbox.MustRun("step", id, "--send", "echo port $((80+1)); sleep 100", "--expect", "port 81", "--max-wait", "30")
	}
}

func TestStepTellsOutputFromAnEqualEcho(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.MustRun("step", sandbox.CreateSession("cat"), "--send", "same", "--expect", "same").AssertFields(t, "text", "same")
	assertLineIsNotRead(sandbox, "step", sandbox.CreateSession("sleep", "600"), "--send", "same", "--expect", "same", "--max-wait", "0.2")
}

func TestStepReads(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("step", id, "--send", "seq 3", "--expect", "3", "--name", "count").AssertFields(t, "text", "1\n2\n3", "name", "count")
	sandbox.MustRun("step", id, "--send", "seq 1000", "--expect", "1000")
	sandbox.MustRun("step", id, "--expect", "500", "--read", "history", "--history-context", "1").AssertFields(t, "text", "499\n500\n501")
	sandbox.MustRun("wait", id, "--prompt")
	sandbox.MustRun("step", id, "--guard", "500", "--read", "history", "--history-tail", "2").AssertFields(t, "text", "1000\n$")
	sandbox.RunExpectingExit(protocol.ExitGuardFailed, "step", id, "--guard", "500", "--read", "screen")
	assertContains(t, sandbox.MustRun("step", id, "--guard", "500", "--read", "screen", "--screen-full").GetField("text"), "$ seq 3\n")

	sandbox.WriteFile("log", "old\n")
	system := []string{"step", id, "--read", "system", "--system-cli", "text", "--system-transcript", "log"}
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, append(system, "--send", "echo old", "--expect", "old", "--max-wait", "0.1")...)
	sandbox.MustRun(append(system, "--guard", "old", "--send", "echo new >>log", "--expect", "new")...).AssertFields(t, "text", "new\n")
}

func TestStepGuardAndCleanup(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "echo ready")
	sandbox.MustRun("wait", id, "--prompt")
	sandbox.RunExpectingExit(protocol.ExitGuardFailed, "step", id, "--guard", "ready", "--guard", "absent", "--send", "echo sent >>log", "--cleanup", "echo cleaned >>log")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "step", id, "--send", "echo sent >>log", "--cleanup", "Ctrl+Nothing")
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "step", id, "--guard", "ready", "--send", "sleep 600", "--expect", "never", "--max-wait", "0.2",
		"--cleanup", "Ctrl+C", "--cleanup", "echo line >>log", "--cleanup", `echo esc\x61pe >>log\r`)
	sandbox.MustRun("run", id, "cat log").AssertFields(t, "output", "line\nescape")
	sandbox.MustRun("step", id, "--send", "echo a''b", "--expect", "ab", "--cleanup", "exit", "--cleanup", "Enter")
}

func TestStepWithAComposer(t *testing.T) {
	onBothScreens(t, func(t *testing.T, screen string) {
		sandbox := newSandbox(t, "python3")
		id := startAgent(sandbox, screen+"--transcript claude")
		step := func(status int, args ...string) string {
			t.Helper()
			return sandbox.RunExpectingExit(status, append([]string{"step", id}, args...)...).GetField("text")
		}
		if actual := step(0, "--mode", "claude", "--send", "one", "--expect", "ONE"); actual != "agent heard 1: ONE" {
			t.Fatal(actual)
		}
		step(11, "--mode", "claude", "--send", "two", "--expect", "ONE", "--read", "system")
		step(11, "--mode", "claude", "--send", "three", "--expect", "ONE", "--read", "screen", "--max-wait", "0.6")
		sandbox.MustRun("expect-system", "THREE", "--session", id)
		step(0, "--mode", "claude", "--guard", "THREE", "--send", "four", "--expect", "FOUR", "--read", "screen")
		step(11, "--send", "five", "--expect", "ONE", "--max-wait", "0.3")
		wrapped := "six" + strings.Repeat("6", 70)
		step(11, "--send", wrapped, "--expect", "six", "--max-wait", "0.3")
		step(0, "--send", "seven", "--expect", "SEVEN")
		assertSubmitted(sandbox, "one", "two", "three", "four", "five", wrapped, "seven")
	})
}

const scenario = `{"name":"start","send":"echo $((6*7))","expect":"42","guard":"$ "}
{"send":"echo up; sleep 600","expect":"up","guard":["42"],"cleanup":"Ctrl+C","read":"History","history_tail":5,"max_wait":30}
{"send":"sleep 0.3; stty size >size"}
`

func TestScenario(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"clean": scenario, "as saved on Windows": "\ufeff\r\n" + strings.ReplaceAll(scenario, "\n", "\r\n\r\n")} {
		t.Run(name, func(t *testing.T) {
			sandbox := newSandbox(t)
			sandbox.WriteFile("sub/s.jsonl", text)
			sandbox.MustRun("scenario", "sub/s.jsonl", "--cwd", "sub").AssertFields(t, "passed", "true", "kept", "false", "steps.0.name", "start", "steps.0.text", "42")
			assertContains(t, sandbox.ReadFile("sub/size"), "40 120")
			sandbox.MustRun("list").AssertFields(t, "sessions", "[]")
		})
	}
}

func TestFailedScenarioKeepsItsSession(t *testing.T) {
	sandbox := newSandbox(t)
	cmd := sandbox.NewCommand("scenario", "-")
	cmd.Stdin = strings.NewReader(`{"send":"echo $((6*7))","expect":"42"}` + "\n" +
		`{"send":"echo no","expect":"yes","max_wait":0.2}` + "\n" + `{"send":"touch later"}`)
	output, _ := cmd.CombinedOutput()
	id := sandbox.MustRun("list").GetField("sessions.0.sessionId")
	if assertContains(t, string(output), "failed    line 2", "not-run   line 3", "session "+id+" is kept"); cmd.ProcessState.ExitCode() != 11 {
		t.Fatal(cmd.ProcessState)
	}
	sandbox.WriteFile("s.jsonl", `{"send":"ls later","expect":"No such"}`)
	sandbox.MustRun("scenario", "s.jsonl", "--session", id).AssertFields(t, "sessionId", id, "kept", "true")
}

func TestScenarioMistakesStopEverything(t *testing.T) {
	sandbox := newSandbox(t)
	for line, expected := range map[string]string{
		`{"send":"x","expcet":"y"}`:        `unknown field "expcet"`,
		`{"send":"x","max_wait":"3"}`:      `field "max_wait" must be a number`,
		`{"send":"x","max_wait":-1}`:       "max_wait must not be negative",
		`{"send":"x","read":"eyes"}`:       "read must be one of",
		`{"send":"x","guard":3}`:           `field "guard" must be a list`,
		`{"send":"x","expect":""}`:         `field "expect" is empty`,
		`{"send":"x","cleanup":"Ctrl+Zz"}`: "cleanup: unknown key",
		`{"send":"x","system_cli":"text"}`: "system_cli text requires system_transcript",
		`{"send":"x","id":"other"}`:        `unknown field "id"`,
		`{"name":"nothing"}`:               "a step requires",
		`{"send":"x",}`:                    "not valid JSON",
		`"x"`:                              "a step must be an object",
	} {
		sandbox.WriteFile("s.jsonl", `{"send":"true"}`+"\n\n"+line+"\n")
		message := sandbox.RunExpectingExit(protocol.ExitInvalidInput, "scenario", "s.jsonl").Error.Message
		assertContains(t, message, "line 3")
		assertContains(t, message, expected)
	}
	sandbox.MustRun("list", "--all").AssertFields(t, "sessions", "[]")
}
