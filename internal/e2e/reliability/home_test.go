//go:build unix

package reliability

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"agent-tty/home"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// visitHomeFiles visits the home's files, with their content decompressed.
func visitHomeFiles(sandbox *testutil.Sandbox, visit func(path string, content []byte)) {
	z, err := zstd.NewReader(nil)
	requireNoError(sandbox.T, err)
	defer z.Close()
	requireNoError(sandbox.T, filepath.WalkDir(sandbox.Home, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		content := []byte(sandbox.ReadFile(path))
		if extension := filepath.Ext(path); extension == ".zst" || extension == ".checkpoint" {
			content, err = z.DecodeAll(content, nil)
		}
		visit(path, content)
		return err
	}))
}

func TestFilesHavePrivateModes(t *testing.T) {
	sandbox := newParallelSandbox(t)
	create := sandbox.NewCommand("-c", `umask 0; exec "$0" "$@"`, testutil.Binary, "batch", "--new", "--name", "app",
		"--max-log-bytes", "100000",
		`[{"run":"seq 20000"},{"screenshot":{}},{"export":{"format":"markdown"}},{"snapshot":{"save":true}}]`)
	create.Path = "/bin/sh"
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	socket := sandbox.MustRun("inspect", sandbox.CreateSession("bash")).GetField("host.rpcSocketPath")
	for _, root := range []string{sandbox.Home, filepath.Dir(socket), filepath.Join(sandbox.Dir, ".local/state/agent-tty")} {
		requireNoError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			return err
		}))
	}
}

func TestUnusualHomePaths(t *testing.T) {
	sandbox := newParallelSandbox(t)
	long := sandbox.Dir
	for len(long) < map[bool]int{true: 1000, false: 800}[runtime.GOOS == "linux"] {
		long = filepath.Join(long, strings.Repeat("d", 100))
	}
	homes := []string{long, "relative", filepath.Join(sandbox.Dir, "sp ace/漢字/'q\"$(x)*%d\n")}
	if runtime.GOOS == "linux" {
		homes = append(homes, filepath.Join(sandbox.Dir, "not\xffutf8"))
	}
	for _, dir := range homes {
		t.Cleanup(func() { sandbox.MustRun("--home", dir, "destroy", "--all") })
		sandbox.MustRun("--home", dir, "create", "--name", "app")
		sandbox.MustRun("--home", dir, "run", "app", `test -d "$AGENT_TTY_HOME/sessions"`, "--check")
		sandbox.MustRun("--home", dir, "snapshot", "app", "--save")
		sandbox.MustRun("--home", dir, "destroy", "app")
		sandbox.MustRun("--home", dir, "screenshot", "app")
		sandbox.MustRun("--home", dir, "gc").AssertFields(t, "removedSessionCount", "1")
	}
	sandbox.WriteFile("a file", "")
	if r := sandbox.Run("--home", "a file", "create"); r.Status != 8 {
		t.Errorf("a file for a home returned %s", r.Raw)
	}
}

func TestNamesAndIDsStayInsideTheHome(t *testing.T) {
	sandbox := newParallelSandbox(t)
	before, _ := filepath.Glob(filepath.Join(sandbox.Dir, "*"))
	for _, name := range []string{"../../out", "..", "a/b", "漢 字", "$(x)", "CON", strings.Repeat("n", 200)} {
		id := sandbox.MustRun("create", "--name", name, "--", "cat").GetField("sessionId")
		sandbox.MustRun("mark", name, "../../../label")
		path := sandbox.MustRun("screenshot", name, "--at-mark", "../../../label").GetField("artifactPath")
		if filepath.Dir(path) != getSessionPath(sandbox, id, "artifacts") {
			t.Errorf("the screenshot went to %s", path)
		}
		sandbox.MustRun("destroy", strings.ToLower(id)).AssertFields(t, "sessionId", id)
	}
	for _, name := range []string{"last", "a\nb", strings.Repeat("n", 201), home.NewID()} {
		assertErrorCode(sandbox, "INVALID_INPUT", "name", "create", "--name", name)
	}
	for _, ref := range []string{".", "../sessions", "/", `a\b`, "0"} {
		assertErrorCode(sandbox, "INVALID_SESSION_ID", "", "destroy", ref)
	}
	assertErrorCode(sandbox, "SESSION_NOT_FOUND", "", "destroy", home.NewID())
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "7")
	after, _ := filepath.Glob(filepath.Join(sandbox.Dir, "*"))
	left, _ := filepath.Glob(filepath.Join(sandbox.Home, "*", "*"))
	after = slices.DeleteFunc(after, func(path string) bool { return path == sandbox.Home })
	if !slices.Equal(before, after) || len(left) > 0 {
		t.Errorf("the directory went from %v to %v, and the home holds %v", before, after, left)
	}
}

func TestOneOfManyCreatesGetsTheName(t *testing.T) {
	sandbox := newParallelSandbox(t)
	var made atomic.Int32
	runConcurrently(8, 8, func(int) {
		if r := sandbox.Run("create", "--name", "app", "--", "cat"); r.OK {
			made.Add(1)
		} else if !strings.Contains(r.Error.Message, "already named") {
			t.Error(r.Raw)
		}
	})
	if dirs, _ := os.ReadDir(filepath.Join(sandbox.Home, "sessions")); made.Load() != 1 || len(dirs) != 1 {
		t.Errorf("%d creates succeeded, and left %v", made.Load(), dirs)
	}
}

func TestGCRemovesOnlySessionFiles(t *testing.T) {
	sandbox := newParallelSandbox(t)
	ended, running := sandbox.CreateSession("true"), sandbox.CreateSession("cat")
	waitForDaemonExit(sandbox, ended)
	sandbox.MustRun("screenshot", ended, "--out", "kept.png")
	unrelatedID, linked, incompleteID, typeScriptID := home.NewID(), home.NewID(), home.NewID(), home.NewID()
	kept := []string{"elsewhere/file", ".agent-tty/notes", ".agent-tty/sessions/notes/file",
		".agent-tty/sessions/" + unrelatedID + "/thesis"}
	for _, name := range kept {
		sandbox.WriteFile(name, "mine")
	}
	requireNoError(t, os.Symlink(filepath.Join(sandbox.Dir, "elsewhere"), getSessionPath(sandbox, linked)))
	requireNoError(t, os.Symlink(filepath.Join(sandbox.Dir, "elsewhere"), getSessionPath(sandbox, ended, "link")))
	sandbox.WriteFile(".agent-tty/sessions/"+incompleteID+"/daemon.log", "")
	// The TypeScript tool's daemons hold no lock. The test process represents one.
	sandbox.WriteFile(".agent-tty/sessions/"+typeScriptID+"/events.jsonl", "")
	requireNoError(t, getSessionDir(sandbox,
		typeScriptID).WriteManifest(&protocol.Manifest{Version: 1, SessionID: typeScriptID, Status: protocol.StatusRunning,
		Cols: 1, Rows: 1, HostPID: new(os.Getpid())}))
	for _, id := range []string{unrelatedID, incompleteID} {
		requireNoError(t, os.Chtimes(getSessionPath(sandbox, id), time.Time{}, time.Now().Add(-time.Hour)))
	}

	sandbox.MustRun("gc", "--older-than", "2h").AssertFields(t, "removedSessionCount", "0")
	sandbox.MustRun("gc", "--stale-only", "--dry-run").AssertFields(t, "homes.0.removedSessions", `["`+incompleteID+`"]`)
	assertErrorCode(sandbox, "INVALID_DURATION", "soon", "gc", "--older-than", "soon")
	dry := sandbox.MustRun("gc", "--dry-run")
	r := sandbox.MustRun("gc")
	r.AssertFields(t, "dryRun", "false", "homes", dry.GetField("homes"), "homes.0.home", sandbox.Home, "homes.0.existed", "true",
		"homes.0.deregistered", "false",
		"homes.0.removedSessions", fmt.Sprintf(`[%q,%q]`, ended, incompleteID), "homes.0.skippedSessions.0.sessionId", running,
		"removedSessionCount", "2", "totalBytesFreed", r.GetField("homes.0.totalBytesFreed"), "deregisteredHomes", "[]")
	if r.GetInt("totalBytesFreed") == 0 || pathExists(getSessionPath(sandbox, ended)) {
		t.Errorf("nothing was freed: %s", r.Raw)
	}
	for _, name := range append(kept, "kept.png", getSessionPath(sandbox, typeScriptID, "session.json")) {
		sandbox.ReadFile(name)
	}
	sandbox.MustRun("type", running, "x")
	requireNoError(t, os.RemoveAll(getSessionPath(sandbox, typeScriptID)))
}

func TestRegistry(t *testing.T) {
	sandbox := newParallelSandbox(t)
	busy, idle, deleted := sandbox.Home, filepath.Join(sandbox.Dir, "idle"), filepath.Join(sandbox.Dir, "deleted")
	sandbox.CreateSession("cat")
	for _, dir := range []string{idle, deleted} {
		sandbox.MustRun("--home", dir, "destroy", sandbox.MustRun("--home", dir, "create", "--", "cat").GetField("sessionId"))
	}
	requireNoError(t, os.RemoveAll(deleted))
	registry := json.RawMessage(sandbox.ReadFile(".local/state/agent-tty/homes.json"))
	if testutil.LookupField(registry, "version") != "1" || testutil.LookupField(registry, "homes.1.path") != idle {
		t.Errorf("the registry is %s", registry)
	}
	sandbox.MustRun("home", "list").
		AssertFields(t, "homes.0.path", busy, "homes.0.activeSessions", "1", "homes.0.totalSessions", "1", "homes.1", testutil.Absent)
	assertContains(t, sandbox.MustRun("home", "list", "--all").GetField("homes"), idle)

	sandbox.Env = slices.DeleteFunc(slices.Clone(sandbox.Env),
		func(entry string) bool { return strings.HasPrefix(entry, "AGENT_TTY_HOME=") })
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "0", "homes.0.home", busy, "homes.1", testutil.Absent)
	sandbox.MustRun("gc", "--all-homes").AssertFields(t, "removedSessionCount", "1", "homes.2.existed", "false",
		"deregisteredHomes", fmt.Sprintf(`[%q,%q]`, idle, deleted))
	sandbox.MustRun("home", "forget", busy).AssertFields(t, "path", busy, "forgotten", "true")
	sandbox.MustRun("home", "forget", busy).AssertFields(t, "forgotten", "false")
	sandbox.MustRun("list").AssertFields(t, "sessions.0.status", "running")
}

func TestLedgerUnderConcurrentCalls(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("cat")
	runConcurrently(8, 40, func(int) { runExpectingSuccess(sandbox, "mark", id, "private words") })
	sandbox.Run("type", "private words", "x")
	r := sandbox.MustRun("ledger", "--tail", "100")
	r.AssertFields(t, "entries.0.op", "create", "entries.40.sessionId", id, "entries.41.code", "SESSION_NOT_FOUND",
		"entries.42", testutil.Absent)
	if strings.Contains(r.Raw, "private") {
		t.Errorf("the ledger holds text: %s", r.Raw)
	}
}

func TestOneBadManifestHidesNoOtherSession(t *testing.T) {
	sandbox := newParallelSandbox(t)
	later := sandbox.CreateSession("true")
	waitForDaemonExit(sandbox, later)
	sandbox.CreateSession("cat")
	path := getSessionPath(sandbox, later, "session.json")
	requireNoError(t, os.WriteFile(path, []byte(strings.Replace(sandbox.ReadFile(path), `"version": 1`, `"version": 2`, 1)), 0o600))
	assertErrorCode(sandbox, "MANIFEST_VALIDATION_ERROR", "version 2", "snapshot", later)
	sandbox.MustRun("list", "--all").AssertFields(t, "sessions.0.sessionId", later, "sessions.1.status", "running")
	sandbox.MustRun("gc").AssertFields(t, "removedSessionCount", "0")
}
