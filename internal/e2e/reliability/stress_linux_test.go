//go:build stress

package reliability

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agent-tty/internal/testutil"
)

func TestStressKills(t *testing.T) {
	const workerCount, kills = 4, 500
	seed := rand.Uint64()
	t.Log("seed", seed)
	var events atomic.Int64
	var all sync.WaitGroup
	for worker := range uint64(workerCount) {
		all.Go(func() {
			t.Run(fmt.Sprint(worker), func(t *testing.T) {
				sandbox, random := testutil.NewSandbox(t), rand.New(rand.NewPCG(seed, worker))
				for range kills / workerCount {
					id, seen := killMidFlood(sandbox, random)
					socket := readOwner(sandbox, id).Socket
					sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "1")
					if pathExists(filepath.Dir(socket)) {
						t.Fatal(socket, "is left")
					}
					events.Add(int64(seen))
				}
			})
		})
	}
	all.Wait()
	if !t.Failed() {
		t.Logf("%d kills lost none of the %d events that clients had seen", kills, events.Load())
	}
}

func TestStressSessions(t *testing.T) {
	const sessions, clientCount, rounds = 500, 16, 4
	sandbox := testutil.NewSandbox(t)
	ids := make([]string, sessions)
	runConcurrently(clientCount, sessions, func(i int) { ids[i] = runExpectingSuccess(sandbox, "create", "--", "bash").GetField("sessionId") })
	var all []process
	daemons, descriptorCounts := make([]process, sessions), make([]int, sessions)
	for i, id := range ids {
		job, err := strconv.Atoi(sandbox.MustRun("run", id, "(setsid sleep 6000 & echo $!)").GetField("output"))
		requireNoError(t, err)
		daemons[i] = trackDaemon(sandbox, id)
		waitUntil(t, "the client has left", func() bool { return daemons[i].countSockets() == 1 })
		descriptorCounts[i] = len(daemons[i].listDescriptors())
		all = append(all, daemons[i], trackProcess(t, readOwner(sandbox, id).Child.PID), trackProcess(t, job))
	}
	// Consecutive indices go to different clients, so clients share each session.
	runConcurrently(clientCount, sessions*rounds, func(requestIndex int) {
		id := ids[requestIndex/rounds]
		if actual := runExpectingSuccess(sandbox, "run", id, fmt.Sprintf("echo $((%d+1))", requestIndex)).
			GetField("output"); actual != fmt.Sprint(requestIndex+1) {
			t.Errorf("request %d returned %q", requestIndex, actual)
		}
		if text := runExpectingSuccess(sandbox, "snapshot", id, "--format", "text").
			GetField("text"); !strings.Contains(text, fmt.Sprintf("\n%d\n", requestIndex+1)) {
			t.Errorf("request %d read %q", requestIndex, text)
		}
	})
	if live := strings.Count(sandbox.MustRun("health").Raw, `"LIVE"`); live != sessions {
		t.Errorf("%d sessions are LIVE", live)
	}
	for i, daemon := range daemons {
		waitUntil(t, "the daemon has closed what it opened",
			func() bool { return len(daemon.listDescriptors()) <= descriptorCounts[i] })
	}
	runConcurrently(clientCount, sessions/2, func(i int) { runExpectingSuccess(sandbox, "destroy", ids[i]) })
	sandbox.MustRun("destroy", "--all")
	assertExited(t, all...)
	for _, id := range ids {
		assertNoLeaks(sandbox, id, nil)
	}
	sandbox.MustRun("sockets").AssertFields(t, "sockets", "[]")
	t.Logf("%d sessions took %d runs and snapshots from %d clients, and none of their %d processes is left", sessions,
		sessions*rounds, clientCount, len(all))
}

// buildLog returns a command that prints at least size bytes of coloured lines which, like a real log, differ.
func buildLog(sandbox *testutil.Sandbox, size int64) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < 10_000_000 {
		text = fmt.Appendf(text, "\x1b[3%dm%06d\x1b[m compiling src/module%d/file%x.go in %d ms\n", random.IntN(8),
			random.IntN(1e6), random.IntN(99), random.Uint32(), random.IntN(999))
	}
	sandbox.WriteFile("lines", string(text))
	return fmt.Sprintf("for i in $(seq %d); do cat lines; done", size/10_000_000)
}

func assertFlatMemory(sandbox *testutil.Sandbox, description, command string) (id string) {
	id, peak := runFlood(sandbox, command)
	r := sandbox.MustRun("inspect", id)
	sandbox.T.Logf("%s: at most %.1f MiB of memory; %s events in %d MB on disk", description, peak, r.GetField("eventCount"),
		r.GetInt("eventLogBytes")/1e6)
	if peak > getMemoryLimitMiB(sandbox.T) {
		sandbox.T.Errorf("that is over the limit")
	}
	assertContains(sandbox.T, sandbox.ReadScreen(id), "flood over")
	return id
}

func TestStressFiveGigabytes(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	assertFlatMemory(sandbox, "5 GB", buildLog(sandbox, 5e9))
}

func TestStressYesForAMinute(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	reportWorstSeek(sandbox, assertFlatMemory(sandbox, "yes for a minute", "timeout --foreground 60 yes"))
}

func TestStressReadingAGigabyte(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	id := assertFlatMemory(sandbox, "1 GB", buildLog(sandbox, 1e9))
	wall, cpu := measureMedianTimes(t, 21, func() *exec.Cmd { return sandbox.NewCommand("snapshot", id) })
	t.Logf("the last screen reads in %v (%v of CPU); the target is 20 tmux calls, about 28 ms", wall, cpu)
	reportWorstSeek(sandbox, id)
	r := sandbox.MustRun("record", "export", id, "--out", "all.cast")
	if r.GetInt("bytes") < 1e9 {
		t.Errorf("the export is short: %s", r.Raw)
	}
}

// reportWorstSeek times the last event of some segments, which needs the longest replay.
func reportWorstSeek(sandbox *testutil.Sandbox, id string) {
	checkpoints, _ := filepath.Glob(getSessionPath(sandbox, id, "log", "*.checkpoint"))
	var worst, worstCPU time.Duration
	for i := 0; i < len(checkpoints); i += 1 + len(checkpoints)/8 {
		next, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(checkpoints[i]), ".checkpoint"))
		requireNoError(sandbox.T, err)
		wall, cpu := measureMedianTimes(sandbox.T, 3,
			func() *exec.Cmd { return sandbox.NewCommand("snapshot", id, "--at-seq", fmt.Sprint(next-2)) })
		worst, worstCPU = max(worst, wall), max(worstCPU, cpu)
	}
	sandbox.T.Logf("the worst --at-seq reads in %v (%v of CPU); the target is 0.5 s", worst, worstCPU)
}

func measureMedianTimes(t testing.TB, runs int, command func() *exec.Cmd) (wall, cpu time.Duration) {
	var walls, cpus []time.Duration
	for range runs {
		cmd, startTime := command(), time.Now()
		requireNoError(t, cmd.Run())
		walls, cpus = append(walls, time.Since(startTime)), append(cpus, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	slices.Sort(walls)
	slices.Sort(cpus)
	return walls[runs/2].Round(100 * time.Microsecond), cpus[runs/2].Round(100 * time.Microsecond)
}
