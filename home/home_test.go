package home

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agent-tty/protocol"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// createLiveSession creates a session that is live until its lock is closed.
func createLiveSession(t *testing.T, h Home, name string) (SessionDir, *Lock) {
	t.Helper()
	s, err := h.CreateSession()
	requireNoError(t, err)
	var lock *Lock
	requireNoError(t, s.ClaimName(name, func() error {
		lock, err = s.AcquireLock()
		return errors.Join(err, s.WriteManifest(&protocol.Manifest{
			Version: ManifestVersion, SessionID: s.ID, Name: name, Status: protocol.StatusRunning, Cols: 80, Rows: 24,
		}))
	}))
	t.Cleanup(func() { lock.Close() })
	return s, lock
}

func TestLivenessFollowsLock(t *testing.T) {
	s, lock := createLiveSession(t, Home(t.TempDir()), "")
	requireNoError(t, lock.Publish(Owner{Daemon: ProcessIdentity{PID: os.Getpid()}, Socket: "somewhere"}))
	if owner, live := s.ReadOwner(); !live || owner.Socket != "somewhere" {
		t.Fatalf("the owner is %+v, %v", owner, live)
	}
	requireNoError(t, lock.Close())
	if m, live, err := s.ReadCurrentManifest(); err != nil || live || m.Status != protocol.StatusFailed ||
		m.FailureOrigin != "host-death" {
		t.Fatalf("without the lock: %+v, %v, %v", m, live, err)
	}
}

func TestNameResolvesToLatestSession(t *testing.T) {
	h := Home(t.TempDir())
	old, lock := createLiveSession(t, h, "app")
	if err := (SessionDir{h, NewID()}).ClaimName("app", nil); !protocol.HasCode(err, protocol.CodeInvalidInput) {
		t.Fatalf("a name in use returned %v", err)
	}
	requireNoError(t, lock.Close())
	latest, lock := createLiveSession(t, h, "app")
	requireNoError(t, old.Remove())
	for _, ref := range []string{"app", LastSessionReference, strings.ToLower(latest.ID), latest.ID[:5]} {
		if found, err := h.FindSession(ref); err != nil || found != latest {
			t.Errorf("%s is %v, %v", ref, found, err)
		}
	}
	requireNoError(t, lock.Close())
	next, err := h.CreateSession()
	requireNoError(t, err)
	_ = next.ClaimName("app", func() error {
		if found, _ := h.FindSession("app"); found != next {
			t.Errorf("a create that is killed now would leave the name with %v", found)
		}
		return os.ErrInvalid
	})
	if found, _ := h.FindSession("app"); found != latest {
		t.Errorf("a failed start left the name with %v", found)
	}
	requireNoError(t, latest.Remove())
	if err := (SessionDir{h, NewID()}).ClaimName("failed", func() error { return os.ErrInvalid }); !errors.Is(err, os.ErrInvalid) {
		t.Errorf("a failed start returned %v", err)
	}
	if left, _ := os.ReadDir(h.path("names")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestRemovingSessionRestoresPreviousNameHolder(t *testing.T) {
	h := Home(t.TempDir())
	var holders []SessionDir
	for range 4 {
		s, lock := createLiveSession(t, h, "app")
		requireNoError(t, lock.Close())
		holders = append(holders, s)
	}
	requireNoError(t, holders[1].Remove())
	for _, step := range []struct{ removed, next int }{{3, 2}, {2, 0}} {
		requireNoError(t, holders[step.removed].Remove())
		if found, err := h.FindSession("app"); found != holders[step.next] {
			t.Errorf("after session %d, the name is with %v, %v", step.removed, found, err)
		}
	}
}

func TestNameSurvivesTheRemovalOfItsFormerSession(t *testing.T) {
	h := Home(t.TempDir())
	old, lock := createLiveSession(t, h, "app")
	for range 100 {
		requireNoError(t, lock.Close())
		var removal sync.WaitGroup
		former := old
		removal.Go(func() { _ = former.Remove() })
		old, lock = createLiveSession(t, h, "app")
		removal.Wait()
		if holder, ok := h.findByName("app"); !ok || holder != old {
			t.Fatalf("the name is held by %v", holder)
		}
	}
}

func TestLedgerKeepsConcurrentEntriesWholeAcrossARotation(t *testing.T) {
	h := Home(t.TempDir())
	requireNoError(t, h.Create())
	const writers, entriesPerWriter = 8, 400
	var all sync.WaitGroup
	for w := range writers {
		all.Go(func() {
			for i := range entriesPerWriter {
				h.AppendLedger(protocol.LedgerEntry{Op: fmt.Sprintf("%0400d", w), DurationMs: int64(i)})
			}
		})
	}
	all.Wait()
	entries, err := h.ReadLedger(2 * writers * entriesPerWriter)
	if _, rotated := os.Stat(h.path("ledger.old.jsonl")); err != nil || rotated != nil || len(entries) != writers*entriesPerWriter {
		t.Fatalf("%d entries, %v, %v", len(entries), err, rotated)
	}
	next := map[string]int64{}
	for _, e := range entries {
		if next[e.Op]++; e.DurationMs != next[e.Op]-1 {
			t.Fatalf("entry %d is out of order", e.DurationMs)
		}
	}
}

func TestArtifactManifestIsValidDuringConcurrentAppends(t *testing.T) {
	s, _ := createLiveSession(t, Home(t.TempDir()), "")
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for i := range 50 {
				added := s.AddArtifact("x.png", Artifact{Kind: "screenshot", Metadata: json.RawMessage(`{}`)})
				if list, err := s.ReadArtifacts(); added != nil || err != nil || len(list) <= i {
					t.Errorf("%d artifacts, %v, %v", len(list), added, err)
				}
			}
		})
	}
	all.Wait()
	// Another tool may have formatted the file differently.
	path := s.path("artifacts", "manifest.json")
	data, err := os.ReadFile(path)
	var indented bytes.Buffer
	requireNoError(t, errors.Join(err, json.Indent(&indented, data, "", "  ")))
	requireNoError(t, os.WriteFile(path, indented.Bytes(), 0o600))
	requireNoError(t, s.AddArtifact("y.png", Artifact{}))
	if list, err := s.ReadArtifacts(); err != nil || len(list) != 201 {
		t.Fatalf("%d artifacts, %v", len(list), err)
	}
}

func TestRegistryKeepsConcurrentHomesAndOnlyAbsoluteOnes(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	requireNoError(t, os.Mkdir(filepath.Join(dir, "agent-tty"), 0o700))
	requireNoError(t, os.WriteFile(filepath.Join(dir, "agent-tty", "homes.json"), []byte(`{"homes":[{},{"path":"here"}]}`), 0o600))
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() { _ = Home(filepath.Join(dir, fmt.Sprint(i/2))).Register() })
	}
	all.Wait()
	if known, err := ListRegisteredHomes(); err != nil || len(known) != 10 {
		t.Fatalf("the homes are %v, %v", known, err)
	}
}

func TestConfigEncodingsAndErrors(t *testing.T) {
	h := Home(t.TempDir())
	const cleanText = "{\n\"defaultCols\": 100\n}\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(cleanText, ""), "\x00") + "\x00"
	for text, expectedError := range map[string]string{
		cleanText: "", "\ufeff" + cleanText: "", strings.ReplaceAll(cleanText, "\n", "\r\n\r\n"): "", utf16: "",
		strings.ToUpper(cleanText):    "",
		"{\n\"defaultCols\": 100,\n}": "not valid JSON", `{"defaultCols": "100"}`: "whole number", `{"defaultCols": 1001}`: "1000",
		`{"cols": 100}`: `"cols"`, cleanText + "x": "line 4", `{"logLevel": "loud"}`: "loud", "{": "end of input",
	} {
		requireNoError(t, os.WriteFile(h.GetConfigPath(), []byte(text), 0o600))
		c, err := h.ReadConfig()
		if expectedError == "" && (err != nil || c.DefaultCols != 100) ||
			expectedError != "" && !strings.Contains(fmt.Sprint(err), expectedError) {
			t.Errorf("%q returned %+v, %v", text, c, err)
		}
	}
}

func TestRemoveRuntimeDirIgnoresOtherDirectories(t *testing.T) {
	dir := t.TempDir()
	RemoveRuntimeDir(NewID(), filepath.Join(dir, socketName))
	_, err := os.Stat(dir)
	requireNoError(t, err)
}
