package home

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"agent-tty/protocol"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// createExternalSession creates an ended session as another program would, without updating the index.
func createExternalSession(h Home, id, name string) (SessionDir, error) {
	s := SessionDir{h, id}
	if err := os.MkdirAll(s.Path(), 0o700); err != nil {
		return s, err
	}
	return s, s.WriteManifest(&protocol.Manifest{
		Version: ManifestVersion, SessionID: id, Name: name, Status: protocol.StatusExited, Cols: 80, Rows: 24,
	})
}

func isIndexStored(h Home) bool {
	x := h.openIndex(false, indexWriteLockTimeout)
	defer x.close()
	return x.isStored
}

// After any sequence of changes, by this package or another program, a lookup agrees with a listing.
func TestIndexAgreesWithTheDirectory(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		h := Home(t.TempDir())
		requireNoError(t, h.Create())
		var live []SessionDir
		locks, names := map[SessionDir]*Lock{}, map[string]SessionDir{}
		drawSession := func(r *rapid.T, alive bool) SessionDir {
			all, _ := h.ListSessions()
			all = slices.DeleteFunc(all, func(s SessionDir) bool { return slices.Contains(live, s) != alive })
			if len(all) == 0 {
				r.Skip()
			}
			return all[rapid.IntRange(0, len(all)-1).Draw(r, "which")]
		}
		stop := func(s SessionDir) {
			requireNoError(t, locks[s].Close())
			live = slices.DeleteFunc(live, func(other SessionDir) bool { return other == s })
		}
		// A change through this package must leave the index valid.
		keepsIndexValid := func(change func(*rapid.T)) func(*rapid.T) {
			return func(r *rapid.T) {
				before := isIndexStored(h)
				change(r)
				if before && !isIndexStored(h) {
					r.Fatal("the index went stale")
				}
			}
		}
		r.Repeat(map[string]func(*rapid.T){
			"create": keepsIndexValid(func(*rapid.T) {
				s, lock := createLiveSession(t, h, "")
				live, locks[s] = append(live, s), lock
			}),
			"end":    keepsIndexValid(func(r *rapid.T) { s := drawSession(r, true); s.Retire(); stop(s) }),
			"kill":   keepsIndexValid(func(r *rapid.T) { stop(drawSession(r, true)) }),
			"remove": keepsIndexValid(func(r *rapid.T) { requireNoError(t, drawSession(r, false).Remove()) }),
			"gc": keepsIndexValid(func(r *rapid.T) {
				s := drawSession(r, false)
				h.RunBulkUpdate(func() { requireNoError(t, s.Remove()) })
			}),
			"delete": func(r *rapid.T) { requireNoError(t, os.RemoveAll(drawSession(r, false).Path())) },
			"copy in": func(r *rapid.T) {
				name := fmt.Sprint("n", len(names))
				s, err := createExternalSession(h, rapid.StringMatching(`0[0-2][AB]{2}`).Draw(r, "start")+NewID()[4:], name)
				requireNoError(t, err)
				names[name] = s
			},
			"lookup": func(r *rapid.T) {
				all, _ := h.ListSessions()
				for _, s := range all {
					prefix := s.ID[:rapid.IntRange(1, idSize-1).Draw(r, "length")]
					shared := slices.ContainsFunc(all, func(o SessionDir) bool { return o != s && strings.HasPrefix(o.ID, prefix) })
					if found, err := h.FindSession(prefix); shared && !protocol.HasCode(err, protocol.CodeInvalidSessionID) ||
						!shared && found != s {
						r.Fatalf("%s is %v, %v among %v", prefix, found, err, all)
					}
				}
				for name, s := range names {
					if found, err := h.FindSession(name); s.exists() && found != s ||
						!s.exists() && !protocol.HasCode(err, protocol.CodeSessionNotFound) {
						r.Fatalf("%s is %v, %v", name, found, err)
					}
				}
				// Within one millisecond, either session may count as the newer.
				found, err := h.FindSession(LastSessionReference)
				if (err == nil) != (len(live) > 0) || err == nil && (!found.IsLive() || found.ID[:10] != live[len(live)-1].ID[:10]) {
					r.Fatalf("last is %v, %v among %v", found, err, live)
				}
				open, err := h.ListUnretiredSessions()
				if err != nil || len(slices.DeleteFunc(open, func(s SessionDir) bool { return !s.IsLive() })) != len(live) {
					r.Fatalf("%v, %v may be live, and %v are", open, err, live)
				}
			},
		})
	})
}

func TestCorruptIndexIsRebuilt(t *testing.T) {
	h := Home(t.TempDir())
	other, err := createExternalSession(h, "00"+NewID()[2:], "")
	requireNoError(t, err)
	s, _ := createLiveSession(t, h, "")
	validIndex, err := os.ReadFile(h.path("sessions.index"))
	requireNoError(t, err)
	for keptBytes := range len(validIndex) {
		for ref, expected := range map[string]SessionDir{LastSessionReference: s, s.ID[:9]: s, "00": other} {
			data, err := os.ReadFile(h.path("sessions.index"))
			clear(data[keptBytes:])
			if keptBytes%2 == 0 {
				data = data[:keptBytes]
			}
			requireNoError(t, errors.Join(err, os.WriteFile(h.path("sessions.index"), data, 0o600)))
			if found, err := h.FindSession(ref); found != expected {
				t.Fatalf("with %d bytes left, %s is %v, %v", keptBytes, ref, found, err)
			}
			h.RunBulkUpdate(func() {})
		}
	}
}

func TestLookupsWorkWhereNothingCanBeStored(t *testing.T) {
	h := Home(t.TempDir())
	s, err := createExternalSession(h, NewID(), "external")
	// These stop even root from writing.
	requireNoError(t, errors.Join(err, os.Mkdir(h.path("sessions.index"), 0o700), os.WriteFile(h.path("names"), nil, 0o600)))
	ownSession, _ := createLiveSession(t, h, "")
	for ref, expected := range map[string]SessionDir{"external": s, s.ID[:25]: s, LastSessionReference: ownSession} {
		if found, err := h.FindSession(ref); found != expected {
			t.Errorf("%s is %v, %v", ref, found, err)
		}
	}
}

func TestSessionIsFoundByNameOnceItsCopyIsComplete(t *testing.T) {
	h := Home(t.TempDir())
	s := SessionDir{h, NewID()}
	requireNoError(t, os.MkdirAll(s.Path(), 0o700))
	if _, err := h.FindSession("external"); !protocol.HasCode(err, protocol.CodeSessionNotFound) {
		t.Fatal(err)
	}
	_, err := createExternalSession(h, s.ID, "external")
	if found, findErr := h.FindSession("external"); err != nil || found != s {
		t.Fatalf("%v, %v, %v", found, err, findErr)
	}
}

func TestKilledCreateCostsOneRebuild(t *testing.T) {
	h := Home(t.TempDir())
	requireNoError(t, os.MkdirAll(SessionDir{h, NewID()}.Path(), 0o700))
	if _, err := h.ListUnretiredSessions(); err != nil || !isIndexStored(h) {
		t.Fatalf("the index was not stored: %v", err)
	}
}

func TestConcurrentExternalChangeIsDetected(t *testing.T) {
	h := Home(t.TempDir())
	ownSession, _ := createLiveSession(t, h, "")
	x := h.openIndex(false, indexWriteLockTimeout)
	if x.Dir.Links < 3 {
		x.close()
		return // this file system does not count subdirectories
	}
	var externalSession SessionDir
	requireNoError(t, x.applyChange(ownSession, func() (err error) {
		externalSession, err = createExternalSession(h, NewID(), "")
		return errors.Join(err, os.RemoveAll(ownSession.Path()))
	}))
	x.close()
	if found, err := h.FindSession(externalSession.ID[:25]); found != externalSession {
		t.Fatalf("%v, %v", found, err)
	}
}

func TestSuspendedLockHolderBlocksNoLookup(t *testing.T) {
	h := Home(t.TempDir())
	first, _ := createLiveSession(t, h, "")
	suspended := h.openIndex(false, indexWriteLockTimeout)
	defer suspended.close()
	if found, err := h.FindSession(LastSessionReference); found != first {
		t.Fatalf("last is %v, %v", found, err)
	}
	second := SessionDir{h, NewID()}
	requireNoError(t, h.openIndex(false, 0).applyChange(second,
		func() error { _, err := createExternalSession(h, second.ID, ""); return err }))
	if !suspended.updateStamp() || !suspended.saveHeader() {
		t.Fatal("the holder could not save the index")
	}
	suspended.close()
	if found, err := h.FindSession(second.ID[:25]); found != second {
		t.Fatalf("%v, %v", found, err)
	}
}

func TestConcurrentSessionsAllReachTheIndex(t *testing.T) {
	h := Home(t.TempDir())
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for i := range 50 {
				s, err := h.CreateSession()
				if err == nil {
					_, err = createExternalSession(h, s.ID, "")
				}
				if found, findErr := h.FindSession(s.ID[:25]); err != nil || found != s {
					t.Errorf("%v is %v: %v, %v", s, found, err, findErr)
				}
				s.Retire()
				if i%2 == 0 {
					_ = s.Remove()
				}
			}
		})
	}
	all.Wait()
	listed, _ := h.ListSessions()
	requireNoError(t, h.queryIndex(func(x *index) {
		if !slices.Equal(x.readSessions(0, x.SessionCount), listed) || len(listed) != 100 {
			t.Errorf("the index has %d sessions, and the home %d", x.SessionCount, len(listed))
		}
	}))
}

func TestClaimLastsWhileItsSessionLives(t *testing.T) {
	h := Home(t.TempDir())
	s, lock := createLiveSession(t, h, "")
	requireNoError(t, errors.Join(s.Claim("../a.jsonl"), os.WriteFile(h.path("claims", "notes"), []byte("the user's"), 0o600)))
	h.RunBulkUpdate(func() {})
	if holder, ok := h.FindClaimOwner("../a.jsonl"); !ok || holder != s {
		t.Fatalf("the claimant is %v", holder)
	}
	requireNoError(t, lock.Close())
	if _, ok := h.FindClaimOwner("../a.jsonl"); ok {
		t.Error("an ended session has a claim")
	}
	h.RunBulkUpdate(func() {})
	if left, _ := os.ReadDir(h.path("claims")); len(left) != 1 || left[0].Name() != "notes" {
		t.Errorf("%v is left", left)
	}
}
