package shells

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

// blockUntilOpened makes a command block until the test opens it, which shows that a wait did not return early.
const blockUntilOpened = "sh -c 'until [ -e open ]; do sleep 0.01; done; rm open'"

func (sh shellSession) assertWaitTimesOut(flags ...string) testutil.Envelope {
	sh.T.Helper()
	return sh.RunExpectingExit(protocol.ExitWaitTimeout, append([]string{"wait", sh.id, "--timeout", "400"}, flags...)...)
}

func (sh shellSession) mustWait(flags ...string) testutil.Envelope {
	sh.T.Helper()
	return sh.MustRun(append([]string{"wait", sh.id, "--timeout", "30000"}, flags...)...)
}

func TestNeitherEchoNorOldTextMatches(t *testing.T) {
	forEachShell(t, append(allShells, "bash --norc"), func(t *testing.T, sh shellSession) {
		for range 2 {
			sh.MustRun("run", sh.id, blockUntilOpened+"; echo DONE", "--no-wait")
			sh.assertWaitTimesOut("--text", "DONE").AssertFields(t, "unmet", `["text \"DONE\""]`, "matched", "false")
			sh.WriteFile("open", "")
			sh.mustWait("--text", "DONE").AssertFields(t, "matchedText", "DONE")
			sh.mustWait("--prompt")
		}
		sh.MustRun("type", sh.id, blockUntilOpened+"; echo TYPED")
		sh.mustWait("--text", "TYPED")
		sh.MustRun("send-keys", sh.id, "Enter")
		sh.assertWaitTimesOut("--text", "TYPED")
		sh.assertWaitTimesOut("--prompt")
		sh.WriteFile("open", "")
		sh.mustWait("--text", "TYPED", "--prompt")
		sh.assertRun("true # SILENT", 0, "")
		sh.assertWaitTimesOut("--text", "SILENT", "--scope", "history")
	})
}

func TestARunThatTimedOutIsTheBaseline(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		sh.assertRun("echo PASS", 0, "PASS")
		sh.mustWait("--prompt")
		sh.RunExpectingExit(protocol.ExitWaitTimeout, "run", sh.id, blockUntilOpened+"; echo FAIL", "--timeout", "100")
		sh.assertWaitTimesOut("--text", "PASS")
		sh.WriteFile("open", "")
		sh.mustWait("--regex", "PASS|FAIL").AssertFields(t, "matchedText", "FAIL")
		sh.mustWait("--text", "PASS", "--after-seq", "0")
	})
}

func TestAMarkBeforeASubmittedLineCountsOnlyWhatFollows(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		sh.assertRun("echo OLD", 0, "OLD")
		sh.MustRun("send-keys", sh.id, "a", "Backspace")
		mark := sh.MustRun("mark", sh.id, "m").GetField("seq")
		sh.assertRun("echo NEW", 0, "NEW")
		sh.assertWaitTimesOut("--text", "OLD", "--after-seq", mark)
		sh.MustRun("run", sh.id, "seq 100")
		sh.mustWait("--text", "NEW", "--after-seq", mark)
	})
}

func TestTypeAheadIsNotMatched(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.MustRun("run", sh.id, blockUntilOpened, "--no-wait")
		sh.MustRun("type", sh.id, "true AHEAD\r")
		sh.assertWaitTimesOut("--text", "AHEAD")
		sh.WriteFile("open", "")
		sh.mustWait("--prompt")
		sh.assertWaitTimesOut("--text", "AHEAD")
	})
}

func TestSeveralAndLongLinesAreNotMatched(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		for _, input := range []string{
			fmt.Sprintf(`{"paste":%q},{"sendKeys":["Enter"]}`, blockUntilOpened+"\necho DONE\necho b"),
			fmt.Sprintf(`{"type":%q}`, "true\n"+blockUntilOpened+"; echo DONE\n"),
			// Few words, as fish parses the whole line again at every space.
			fmt.Sprintf(`{"type":%q}`, blockUntilOpened+"; true "+strings.Repeat(strings.Repeat("x", 99)+" ", 24)+"; echo DONE\n"),
			fmt.Sprintf(`{"type":%q},{"sendKeys":["Ctrl+M"]}`, blockUntilOpened+"; echo DONE"),
		} {
			r := sh.RunExpectingExit(protocol.ExitWaitTimeout, "batch", sh.id, "["+input+`,{"wait":{"text":"DONE","timeout":700}}]`)
			sh.WriteFile("open", "")
			sh.mustWait("--text", "DONE", "--prompt", "--after-seq", r.GetField("steps.0.seq"))
		}
	}, ".bashrc", "PS1='me: '\n", ".zshrc", "PS1='me: ' RPROMPT=right\n")
}

func TestLineThatTheEditorBreaksIsNotMatched(t *testing.T) {
	forEachShell(t, unhookedShells, func(t *testing.T, sh shellSession) {
		sh.mustWait("--prompt")
		line := blockUntilOpened + "; true " + strings.Repeat("word  ", 40) + "; echo DONE\n"
		r := sh.RunExpectingExit(protocol.ExitWaitTimeout, "batch", sh.id, fmt.Sprintf(`[{"type":%q},{"wait":{"text":"DONE","timeout":700}}]`, line))
		sh.WriteFile("open", "")
		sh.mustWait("--text", "DONE", "--prompt", "--after-seq", r.GetField("steps.0.seq"))
	})
}

func TestOutputThatLooksLikeEchoIsMatched(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.MustRun("batch", sh.id, `[{"run":"sh task","noWait":true},{"wait":{"text":"> sh task","timeout":30000}},
			{"type":"yes\n"},{"wait":{"text":"result> yes","timeout":30000}},
			{"run":"echo NEE\"\"DLE; seq 100; clear"},{"wait":{"text":"NEEDLE","timeout":30000}}]`)
	}, "task", `echo '> sh task'; read a; echo "result> $a"`)
}

func TestTextThatScrollsByOrWraps(t *testing.T) {
	forEachShell(t, allShells, func(t *testing.T, sh shellSession) {
		sh.MustRun("batch", sh.id, `[{"run":"echo NEE\"\"DLE; seq 5000","noWait":true},{"wait":{"text":"NEEDLE","timeout":30000}},
			{"run":"seq 99999; echo MID\"\"DLE; seq 99999","noWait":true},{"wait":{"regex":"^MID+LE$","prompt":true,"timeout":30000}},
			{"run":"printf '%075d%s\\n' 0 ACROSS_THE_EDGE"},{"wait":{"text":"0ACROSS_THE_EDGE","timeout":30000}},
			{"run":"printf 'a\\nPASS\\nb\\n'"},{"wait":{"regex":"^PASS$","timeout":30000}},{"wait":{"text":"PASS\nb","timeout":30000}}]`)
		sh.assertWaitTimesOut("--regex", "^99000$")
		sh.mustWait("--regex", "^99000$", "--scope", "history")
		sh.mustWait("--text", "99000", "--gone")
		sh.assertWaitTimesOut("--text", "99000", "--gone", "--scope", "history")
		sh.mustWait("--text", "$ ", "--scope", "cursor-line")
		sh.assertWaitTimesOut("--text", "PASS", "--scope", "cursor-line")
	})
}

func TestTextThatScrollsByWithoutHistory(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	for _, screen := range []string{"", `\033[?1049h`, `\033[5;10r\033[10H`} {
		// The delay only gives the wait time to be pending, as nothing is kept for one that comes late.
		sandbox.WriteFile("show", "printf '"+screen+"'; read go; sleep 1; { seq 100; echo NEEDLE; seq 100; } >all; cat all; read end")
		id := sandbox.MustRun("create", "--scrollback", "0", "--", "sh", "show").GetField("sessionId")
		sandbox.MustRun("batch", id, `[{"sendKeys":["Enter"]},{"wait":{"text":"NEEDLE","timeout":30000}}]`)
	}
}

func TestOnlyNewCellsCount(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("show", "stty -echo -icanon; read go; printf 'DONE '; read go; printf 'more '; read go; printf 'state: FAIL'; read go; printf '\\b\\b\\b\\bPASS'; read go")
	sh := shellSession{sandbox, "sh", sandbox.CreateSession("sh", "show")}
	enter := func() string { return sandbox.MustRun("send-keys", sh.id, "Enter").GetField("seq") }
	sh.mustWait("--text", "DONE", "--after-seq", enter())
	second := enter()
	sh.mustWait("--text", "more", "--after-seq", second)
	sh.assertWaitTimesOut("--text", "DONE", "--after-seq", second)
	sh.mustWait("--text", "state: FAIL", "--after-seq", enter())
	sh.mustWait("--text", "state: PASS", "--after-seq", enter())
}

func TestDebuggerPromptIsNotTheOldOne(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("p.py", "print(1)\n")
	id := sandbox.CreateSession("python3", "-m", "pdb", "p.py")
	r := sandbox.MustRun("batch", id, `[{"wait":{"text":"(Pdb)"}},{"type":"import time; time.sleep(1)"},{"sendKeys":["Enter"]},{"wait":{"text":"(Pdb)"}}]`)
	if r.GetInt("steps.2.durationMs")+r.GetInt("steps.3.durationMs") < 990 {
		t.Errorf("the wait returned early: %s", r.Raw)
	}
}

func TestConditions(t *testing.T) {
	forEachShell(t, []string{"bash"}, func(t *testing.T, sh shellSession) {
		hash := sh.MustRun("snapshot", sh.id).GetField("screenHash")
		sh.assertWaitTimesOut("--changed", hash)
		sh.MustRun("batch", sh.id, `[{"sendKeys":["Ctrl+A"]},{"wait":{"screenStableMs":50,"timeout":30000}}]`)
		if !platform.CanObserveReads() {
			sh.RunExpectingExit(protocol.ExitInvalidInput, "wait", sh.id, "--input")
			return
		}
		sh.mustWait("--cursor-row", "0", "--cursor-col", "2", "--input", "--prompt", "--idle-ms", "20")
		sh.MustRun("run", sh.id, blockUntilOpened+"; read -p 'name? '", "--no-wait")
		sh.mustWait("--changed", hash)
		if r := sh.assertWaitTimesOut("--input", "--exit"); r.GetField("unmet") != `["exit","input"]` || !strings.Contains(r.GetField("screen"), "name?") || r.GetField("foreground") == "" {
			t.Errorf("got %s", r.Raw)
		}
		sh.WriteFile("open", "")
		sh.mustWait("--input", "--text", "name? ", "--scope", "cursor-line")
		sh.assertWaitTimesOut("--prompt")
		sh.MustRun("type", sh.id, "x\r")
		sh.mustWait()
		sh.MustRun("run", sh.id, "echo last; exit 7", "--no-wait")
		sh.mustWait("--exit").AssertFields(t, "exitCode", "7")
		sh.mustWait("--text", "last", "--screen-stable-ms", "600000")
		sh.RunExpectingExit(protocol.ExitReplay, "wait", sh.id, "--text", "never")
		sh.RunExpectingExit(protocol.ExitSessionNotRunning, "batch", sh.id, `[{"wait":{"text":"never"}}]`)
	})
}

func TestWaitEndsWithTheSession(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.RunExpectingExit(protocol.ExitSessionNotRunning, "batch", sandbox.CreateSession("sh", "-c", "read x"), `[{"type":"\r"},{"wait":{"text":"never"}}]`).AssertFields(t, "steps.0.status", "completed")
	sandbox.MustRun("batch", sandbox.CreateSession("sh", "-c", "read x; echo bye"), `[{"type":"\r"},{"wait":{"text":"bye"}}]`)
}

func TestDocumentationExamples(t *testing.T) {
	testutil.RequirePrograms(t, "python3", "vim", "jq")
	t.Parallel()
	page, err := os.ReadFile("../../../docs/waiting.md")
	if err != nil {
		t.Fatal(err)
	}
	testutil.NewSandbox(t).RunExamples(string(page))
}
