//go:build unix

package reliability

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/client"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestOutputIsDrainedBeforeTheExit(t *testing.T) {
	sandbox, expected := newParallelSandbox(t), buildSeqOutput(20000)
	runConcurrently(4, 200, func(int) {
		stream, _ := sandbox.NewCommand("subscribe", runExpectingSuccess(sandbox, "create", "--", "seq", "20000").
			GetField("sessionId")).Output()
		if s, err := parseEventStream(stream); err != nil || !bytes.Equal(s.output, expected) || !s.endsInExit() {
			t.Errorf("%d of %d bytes, then %v: %v", len(s.output), len(expected), s.types[max(0, len(s.types)-1):], err)
		}
	})
}

func TestPastAndEndedScreensEqualTheLiveOnes(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.MustRun("create", "--max-log-bytes", "400000", "--scrollback", "100", "--", "bash").GetField("sessionId")
	var seen []testutil.Envelope
	for i := range 8 {
		sandbox.MustRun("run", id,
			fmt.Sprintf(`seq %d 1%d000; printf '\033[3%dm漢字\033]2;t%[1]d\007\033[?1049%[4]c'`, i, i, i, "lllh"[i%4]))
		sandbox.MustRun("resize", id, "--cols", fmt.Sprint(40+9*i), "--rows", fmt.Sprint(20-i))
		seen = append(seen, sandbox.MustRun("snapshot", id, "--include-cells", "--include-scrollback"))
	}
	compare := func() {
		t.Helper()
		for _, live := range seen {
			past := sandbox.MustRun("snapshot", id, "--include-cells", "--include-scrollback", "--at-seq",
				live.GetField("capturedAtSeq"))
			if !bytes.Equal(past.Result, live.Result) {
				t.Fatalf("seq %s differs: %s, and live %s", live.GetField("capturedAtSeq"), past.GetField("visibleLines"),
					live.GetField("visibleLines"))
			}
		}
	}
	compare()
	sandbox.MustRun("run", id, "echo last; exec sleep 600", "--no-wait")
	live := sandbox.MustRun("wait", id, "--text", "last")
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("snapshot", id).AssertFields(t, "screenHash", live.GetField("screenHash"))
	compare()

	checkpoints, _ := filepath.Glob(getSessionPath(sandbox, id, "log", "*.checkpoint"))
	segments, _ := filepath.Glob(getSessionPath(sandbox, id, "log", "*.jsonl.zst"))
	if len(checkpoints) < 2 || len(segments) < 2 {
		t.Fatalf("the log has only %v and %v", checkpoints, segments)
	}
	for _, path := range checkpoints {
		requireNoError(t, os.Truncate(path, 100))
	}
	compare()
}

func TestReadsReportDroppedEvents(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.MustRun("create", "--max-log-bytes", "200000", "--scrollback", "100", "--", "bash").GetField("sessionId")
	sandbox.MustRun("mark", id, "early")
	sandbox.MustRun("run", id, "head -c 900000 /dev/urandom | base64; echo the end")
	sandbox.MustRun("destroy", id)
	inspected := sandbox.MustRun("inspect", id)
	oldest := inspected.GetField("oldestEventSeq")
	if inspected.GetInt("eventLogBytes") > 200000 || oldest == "0" {
		t.Fatalf("the log is not capped: %s", inspected.Raw)
	}
	expectedMessage := "before seq " + oldest + " were dropped"
	assertErrorCode(sandbox, "REPLAY_ERROR", expectedMessage, "snapshot", id, "--at-seq", "0")
	assertErrorCode(sandbox, "REPLAY_ERROR", expectedMessage, "screenshot", id, "--at-mark", "early")
	assertErrorCode(sandbox, "REPLAY_ERROR", expectedMessage, "subscribe", id, "--after-seq", "0")
	assertContains(t, sandbox.MustRun("record", "export", id, "--out", "rest.cast").GetField("notice"), expectedMessage)
	assertContains(t, sandbox.ReadFile("rest.cast"), "the end")
	var seqs []int64
	subscribed, err := sandbox.StartClient().Subscribe(t.Context(), id, client.SubscribeParams{}, func(event client.Event) error {
		seqs = append(seqs, event.Seq)
		return nil
	})
	requireNoError(t, err)
	if fmt.Sprint(seqs[0]) != oldest {
		t.Errorf("the first event has seq %d, expected %s", seqs[0], oldest)
	}
	assertContains(t, subscribed.Notice, expectedMessage)
	sandbox.MustRun("snapshot", id, "--at-seq", oldest).AssertFields(t, "capturedAtSeq", oldest, "notice", testutil.Absent)
	assertContains(t, sandbox.ReadScreen(id), "the end")
}

func TestScreensBeforeCorruptEventAreReadable(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "echo before")
	early := sandbox.MustRun("snapshot", id)
	sandbox.MustRun("mark", id, "corrupt")
	sandbox.MustRun("destroy", id)
	log := getSessionPath(sandbox, id, "events.jsonl")
	requireNoError(t, os.WriteFile(log, []byte(strings.Replace(sandbox.ReadFile(log), `"corrupt"`, `"corrupt`, 1)), 0o600))
	assertErrorCode(sandbox, "REPLAY_ERROR", "damaged", "snapshot", id)
	sandbox.MustRun("snapshot", id, "--at-seq", early.GetField("capturedAtSeq")).
		AssertFields(t, "screenHash", early.GetField("screenHash"))
	assertErrorCode(sandbox, "INVALID_INPUT", "atSeq", "snapshot", id, "--at-seq", "-1")
}

func TestLastIsTheNewestLiveSession(t *testing.T) {
	sandbox := newParallelSandbox(t)
	older, newer := sandbox.CreateSession("sleep", "600"), sandbox.CreateSession("sleep", "600")
	sandbox.MustRun("inspect", "last").AssertFields(t, "session.sessionId", newer)
	sandbox.MustRun("destroy", newer)
	sandbox.MustRun("inspect", "last").AssertFields(t, "session.sessionId", older)
	sandbox.MustRun("destroy", older)
	assertErrorCode(sandbox, "SESSION_NOT_FOUND", "no session is live", "inspect", "last")
}

func TestByteFFIsPreserved(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("sh", "-c", `stty raw; printf 'a\377b'; head -c 3 >typed`)
	sandbox.MustRun("wait", id, "--text", "b")
	sandbox.WriteFile("input", "c\xffd")
	sandbox.MustRun("type", id, "--file", "input")
	if printed := readAllEvents(sandbox, id).output; string(printed) != "a\xffbc\xffd" || sandbox.ReadFile("typed") != "c\xffd" {
		t.Errorf("printed %q, typed %q", printed, sandbox.ReadFile("typed"))
	}
	assertContains(t, sandbox.ReadFile(getSessionPath(sandbox, id, "events.jsonl")), `"input_text","payload":{"data":"c�d","base64":"Y/9k"`)
}

func TestSecretsReachNoFile(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.MustRun("create", "--env", "TOKEN=opensesame", "--", "bash").GetField("sessionId")
	sandbox.MustRun("run", id, `read -s -p "Pass"word: p; echo "got ${#p}"`, "--no-wait")
	sandbox.MustRun("wait", id, "--text", "Password:")
	sandbox.MustRun("type", id, "opensesame")
	sandbox.MustRun("send-keys", id, "Enter")
	sandbox.MustRun("wait", id, "--text", "got 10")
	sandbox.Run("type", "opensesame", id)
	sandbox.MustRun("run", id, `read -s -p "Code: " p; echo "got ${#p}"`, "--no-wait")
	sandbox.MustRun("batch", id, `[{"type":"swordfish\n","secret":true},{"wait":"got 9"},
		{"expect":"swordfish","gone":true},{"caption":"swordfish"}]`)
	// Enough output for a final checkpoint, which is compressed.
	sandbox.MustRun("run", id, "seq 20000")
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("expect", id, "--text", "swordfish", "--gone")
	sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "expect", id, "--text", "swordfish")
	visitHomeFiles(sandbox, func(path string, content []byte) {
		if bytes.Contains(content, []byte("opensesame")) || bytes.Contains(content, []byte("swordfish")) {
			t.Errorf("%s holds the secret", path)
		}
	})
}

func TestExceedingLimitKeepsSessionUsable(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.WriteFile("huge", "")
	requireNoError(t, os.Truncate(filepath.Join(sandbox.Dir, "huge"), 64<<20+1))
	sandbox.WriteFile("steps", strings.Repeat(`{"type":"x"}`+"\n", 100_001))
	assertErrorCode(sandbox, "INVALID_DIMENSIONS", "1000", "resize", id, "--cols", "70000", "--rows", "24")
	assertErrorCode(sandbox, "INVALID_DIMENSIONS", "1000", "resize", id, "--cols", "80", "--rows", "1001")
	assertErrorCode(sandbox, "INVALID_DIMENSIONS", "1000", "create", "--cols", "1001")
	for _, verb := range []string{"type", "paste", "write", "run"} {
		assertErrorCode(sandbox, "INVALID_INPUT", "64 MiB", verb, id, "--file", "huge")
	}
	assertErrorCode(sandbox, "INVALID_INPUT", "100", "batch", id, "--file", "steps")
	assertErrorCode(sandbox, "INVALID_INPUT", "65536", "create", "--max-log-bytes", "1000")
	sandbox.MustRun("run", id, "stty size").AssertFields(t, "output", "24 80")

	sandbox.MustRun("resize", id, "--cols", "1000", "--rows", "1000")
	sandbox.MustRun("run", id, "stty size").AssertFields(t, "output", "1000 1000")
	for _, call := range [][]string{{"screenshot", id, "--out", "x.png"}, {"record", "export", id, "--out", "x.webm"}} {
		r := sandbox.Run(append(call, "--scale", "2")...)
		if r.Error.Code != "INVALID_DIMENSIONS" || !strings.Contains(r.Raw, "16383") ||
			pathExists(filepath.Join(sandbox.Dir, call[len(call)-1])) {
			t.Errorf("%q returned %s", call, r.Raw)
		}
	}
	sandbox.MustRun("list", "--all").AssertFields(t, "sessions.1", testutil.Absent)
}

func TestConcurrentCapturesAllReachTheManifest(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("echo", "hello")
	waitForDaemonExit(sandbox, id)
	calls := [][]string{{"screenshot", id}, {"record", "export", id, "--format", "asciicast"}, {"snapshot", id, "--save"}}
	runConcurrently(8, 24, func(i int) {
		runExpectingSuccess(sandbox, calls[i%3]...)
		if health := runExpectingSuccess(sandbox, "inspect", id).GetField("artifacts.health"); health != "healthy" {
			t.Errorf("the artifacts are %s", health)
		}
	})
	sandbox.MustRun("inspect", id).AssertFields(t, "artifacts.byKind", `{"recording":8,"screenshot":8,"snapshot":8}`)
	if files, _ := filepath.Glob(getSessionPath(sandbox, id, "artifacts", "*-*")); len(files) != 24 {
		t.Errorf("the files are %v", files)
	}
}

func TestHomeOfTheTypeScriptTool(t *testing.T) {
	sandbox := newParallelSandbox(t)
	copyHome(sandbox, "../../../testdata/typescript-home")
	sandbox.MustRun("list", "--all").AssertFields(t, "sessions.0.name", "sample", "sessions.0.status", "exited")
	sandbox.MustRun("inspect", "sample").
		AssertFields(t, "eventCount", "15", "terminationCategory", "nonzero-exit", "session.env", `{"PS1":""}`)
	sandbox.MustRun("health").AssertFields(t, "sessions.0.verdict", "ENDED")
	sandbox.MustRun("wait", "sample", "--exit").AssertFields(t, "exitCode", "3")
	sandbox.MustRun("snapshot", "sample", "--at-mark", "middle").AssertFields(t, "cols", "60", "visibleLines.1.text", "green 漢字")
	sandbox.MustRun("snapshot", "sample").AssertFields(t, "cols", "70", "visibleLines.3.text", "typed")
	exportEverything(sandbox, "sample", "green")
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "1")
}

// The first release wrote testdata/home-v1. Never regenerate it: a new format gets its own fixture.
func TestHomeOfVersion1(t *testing.T) {
	sandbox := newParallelSandbox(t)
	copyHome(sandbox, "../../../testdata/home-v1")
	const lastScreen = "69a3ba11a78be699990fd46240ce718b"
	inspected := sandbox.MustRun("inspect", "sample")
	inspected.AssertFields(t, "eventCount", "28", "oldestEventSeq", "0", "session.exitCode", "3", "artifacts.health", "healthy",
		"notice", testutil.Absent)
	sandbox.MustRun("inspect", "01mbb6").AssertFields(t, "session.name", "sample")
	sandbox.MustRun("ledger").AssertFields(t, "entries.0.op", "create")
	sandbox.MustRun("health").AssertFields(t, "sessions.0.verdict", "ENDED")
	sandbox.MustRun("snapshot", "sample").AssertFields(t, "screenHash", lastScreen, "title", "sample", "cols", "70")
	sandbox.MustRun("snapshot", "sample", "--at-mark", "early").
		AssertFields(t, "capturedAtSeq", "7", "cols", "60", "visibleLines.1.text", "green 漢字 \ufffd")
	sandbox.MustRun("history", "sample", "--pattern", `^\d+$`).AssertFields(t, "matchedLines", "3000")
	if s := readAllEvents(sandbox, "sample"); !bytes.Contains(s.output, buildSeqOutput(3000)) ||
		!bytes.Contains(s.output, []byte("漢字 \xff")) || !s.endsInExit() {
		t.Errorf("the events are %v", s.types)
	}
	exportEverything(sandbox, "sample", "green")

	// With the first segment gone, only the checkpoint can give the screen.
	requireNoError(t, os.Remove(getSessionPath(sandbox, inspected.GetField("session.sessionId"), "log", "000000000000.jsonl.zst")))
	sandbox.MustRun("snapshot", "sample").AssertFields(t, "screenHash", lastScreen)
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "1")
}

func exportEverything(sandbox *testutil.Sandbox, id, text string) {
	sandbox.T.Helper()
	sandbox.MustRun("screenshot", id)
	for _, extension := range []string{"webm", "gif", "html", "cast", "txt", "md"} {
		sandbox.MustRun("record", "export", id, "--out", "out."+extension).AssertFields(sandbox.T, "notice", testutil.Absent)
		if extension == "cast" || extension == "txt" {
			assertContains(sandbox.T, sandbox.ReadFile("out."+extension), text)
		}
	}
}

// Release 0.1.0 wrote testdata/home-0.1.0, and reported these hashes and counts for it. Never regenerate it.
func TestHomeOfRelease010(t *testing.T) {
	sandbox := newParallelSandbox(t)
	copyHome(sandbox, "../../../testdata/home-0.1.0")
	sandbox.MustRun("list", "--all").
		AssertFields(t, "sessions.0.name", "shell", "sessions.1.name", "editor", "sessions.1.status", "destroyed")
	sandbox.MustRun("ledger", "--tail", "100").AssertFields(t, "entries.0.op", "create")
	inspected := sandbox.MustRun("inspect", "shell")
	inspected.AssertFields(t, "eventCount", "49", "artifacts.total", "2", "artifacts.health", "healthy", "notice", testutil.Absent)
	sandbox.MustRun("snapshot", "shell", "--at-mark", "early").AssertFields(t, "screenHash", "6200fd996fcb737e6959956a229e9953")
	sandbox.MustRun("snapshot", "editor").AssertFields(t, "screenHash", "5673e47d4f0515c612966a4df2ce3190", "capturedAtSeq", "9")
	if events := readAllEvents(sandbox, "shell"); !bytes.Contains(events.output, buildSeqOutput(12000)) || !events.endsInExit() {
		t.Errorf("the events are %v", events.types)
	}
	for name, text := range map[string]string{"shell": "got 7", "editor": "hello"} {
		exportEverything(sandbox, name, text)
		sandbox.MustRun("record", "export", name, "--out", name+".tty.yaml")
	}
	assertContains(t, sandbox.ReadFile("editor.tty.yaml"), "mouse: {action: click, row: 0, col: 1}")

	// Without the first segment, the screen and the history must come from the checkpoint.
	requireNoError(t, os.Remove(getSessionPath(sandbox, inspected.GetField("session.sessionId"), "log", "000000000000.jsonl.zst")))
	sandbox.MustRun("snapshot", "shell").AssertFields(t, "screenHash", "cb8df7c4591b2afe4d98275096de2058", "capturedAtSeq", "48")
	sandbox.MustRun("history", "shell", "--tail", "1").AssertFields(t, "totalLines", "12012")
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "2")
}
