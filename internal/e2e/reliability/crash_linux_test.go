package reliability

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	"agent-tty/internal/testutil"
	"agent-tty/record"
)

// killMidFlood kills a daemon at a random moment, and asserts that its log has every event
// and screen that clients had received. It returns the number of those events.
func killMidFlood(sandbox *testutil.Sandbox, random *rand.Rand) (id string, events int) {
	t := sandbox.T
	t.Helper()
	// Segments of 1 MB put many kills inside a rotation or a compression.
	id = sandbox.MustRun("create", "--max-log-bytes", "4000000", "--scrollback", "200", "--", "sh", "-c",
		`read go; seq 1500000; exec sleep 600`).GetField("sessionId")
	daemon, subscriber, reader := trackDaemon(sandbox, id), dialSession(sandbox, id), dialSession(sandbox, id)
	defer subscriber.in.Close()
	defer reader.in.Close()
	subscriber.send(`{"op":"subscribe"}`)
	streamed := make(chan []byte, 1)
	go func() { all, _ := io.ReadAll(subscriber.lines); streamed <- all }()
	reader.call(`{"op":"send-keys","params":{"keys":["Enter"]}}`).assertFields("ok", "true")
	const snapshot = `{"op":"snapshot","params":{"noSettle":true,"format":"text"}}`
	screen := reader.call(snapshot)
	time.AfterFunc(time.Duration(random.Int64N(int64(150*time.Millisecond))), func() { daemon.signal(syscall.SIGKILL) })
	for {
		_, _ = io.WriteString(reader.in, snapshot+"\n")
		line, err := reader.lines.ReadBytes('\n')
		if err != nil {
			break
		}
		screen.line = line
	}
	daemon.kill(t)

	var seen, stored []byte
	for line := range bytes.Lines(<-streamed) {
		if event, whole := bytes.CutSuffix(line, []byte("}\n")); whole {
			seen, events = append(append(seen, bytes.TrimPrefix(event, []byte(`{"id":null,"event":`))...), '\n'), events+1
		}
	}
	stored, err := sandbox.NewCommand("subscribe", id, "--after-seq", "-1").Output()
	_, parseErr := parseEventStream(stored)
	requireNoError(t, errors.Join(err, parseErr))
	if !bytes.HasPrefix(stored, seen) {
		t.Fatalf("a client saw %d bytes of events, and the log's %d bytes do not start with them", len(seen), len(stored))
	}
	sandbox.MustRun("snapshot", id, "--at-seq", screen.getField("result.capturedAtSeq")).
		AssertFields(t, "screenHash", screen.getField("result.screenHash"))
	sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "failed", "notice", testutil.Absent)
	sandbox.MustRun("record", "export", id, "--out", "crash.cast").
		AssertFields(t, "capturedAtSeq", fmt.Sprint(bytes.Count(stored, []byte("\n"))-1))
	return id, events
}

func TestKilledDaemonKeepsDeliveredEvents(t *testing.T) {
	sandbox, random := newParallelSandbox(t), rand.New(rand.NewPCG(1, 1))
	for range 4 {
		killMidFlood(sandbox, random)
	}
}

func TestLogCutInMidLine(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "echo $((6*7))")
	last := sandbox.MustRun("mark", id, "torn").GetInt("seq")
	trackDaemon(sandbox, id).kill(t)
	log := sandbox.ReadFile(getSessionPath(sandbox, id, "events.jsonl"))
	requireNoError(t, os.Truncate(getSessionPath(sandbox, id, "events.jsonl"), int64(bytes.Index([]byte(log), []byte("torn")))))
	sandbox.MustRun("inspect", id).AssertFields(t, "session.status", "failed", "eventCount", fmt.Sprint(last))
	assertContains(t, sandbox.ReadScreen(id), "42")
	exportEverything(sandbox, id, "42")
}

// runFlood runs the command in a session, and returns the daemon's peak memory once the command is done.
func runFlood(sandbox *testutil.Sandbox, command string, flags ...string) (id string, peakMiB float64) {
	sandbox.T.Helper()
	id = sandbox.MustRun(append(append([]string{"create"}, flags...), "--", "sh", "-c",
		command+"; echo; echo flood over; exec sleep 6000")...).GetField("sessionId")
	dialSession(sandbox, id).call(`{"op":"wait","params":{"text":"flood over","timeout":0}}`).assertFields("result.matched", "true")
	peakMiB = trackDaemon(sandbox, id).readPeakMiB(sandbox.T)
	sandbox.MustRun("destroy", id)
	return id, peakMiB
}

// The full-size floods are in the stress tests.
func TestMemoryStaysFlat(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command string
		bytes   int
	}{
		"tiny writes": {"dd if=/dev/zero bs=1 count=300000 2>/dev/null", 300_000},
		"long lines":  {fmt.Sprintf("yes %079d | head -c 100000000", 0), 100_000_000},
		"short lines": {"yes | head -c 3000000", 3_000_000},
	} {
		t.Run(name, func(t *testing.T) {
			sandbox := newParallelSandbox(t)
			id, peak := runFlood(sandbox, c.command)
			if peak > getMemoryLimitMiB(t) {
				t.Errorf("the daemon took %.0f MiB", peak)
			}
			total := 0
			for e, err := range record.Log(getSessionDir(sandbox, id).Path()).ReadEvents(0, record.EndSeq) {
				requireNoError(t, err)
				total += len(e.Data) - bytes.Count(e.Data, []byte("\r"))
			}
			if expected := c.bytes + len("\nflood over\n"); total != expected {
				t.Errorf("the log holds %d bytes, expected %d", total, expected)
			}
			assertContains(t, sandbox.ReadScreen(id), "flood over")
		})
	}
}
