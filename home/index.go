package home

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"strings"
	"time"
	"unsafe"

	"github.com/oklog/ulid/v2"
)

const (
	indexVersion = 1
	idSize       = ulid.EncodedSize
	// The holder of the index lock may be suspended, so every wait for the lock has a timeout.
	indexReadLockTimeout  = 100 * time.Millisecond
	indexWriteLockTimeout = 5 * time.Second
)

// index caches the listing of the sessions directory. The file is a header and three sections of IDs.
//
// It is valid while the directory's stamp equals the header's, so any change
// by another program causes a rebuild.
type index struct {
	home Home
	file *os.File // locked; nil if it cannot be opened or locked
	indexHeader
	isStored     bool   // the file is up to date
	hasFailed    bool   // a read or write failed, or returned invalid data
	lockTimedOut bool   // the lock timed out
	listing      []byte // replaces the file's IDs when they cannot be stored
}

type indexHeader struct {
	Version         int64
	SessionCount    int64 // every session, in order of ID
	UnretiredCount  int64 // sessions that may be live, in order of creation
	UnreadableCount int64 // sessions whose manifest could not be read
	Dir             directoryStamp
}

const headerSize = int64(unsafe.Sizeof(indexHeader{})) // its fields leave no padding

// directoryStamp changes when an entry is added to or removed from a directory.
type directoryStamp struct{ Modified, Changed, Links int64 }

func (h Home) getIndexPath() string { return h.path("sessions.index") }

// openIndex locks the file and reads its header. It does not rebuild a stale index.
func (h Home) openIndex(create bool, timeout time.Duration) *index {
	x, flag := &index{home: h}, 0
	if create && h.Exists() {
		flag = os.O_CREATE
	}
	var err error
	if x.file, err = openLockedWithin(h.getIndexPath(), flag, timeout); err != nil {
		x.lockTimedOut = errors.Is(err, os.ErrDeadlineExceeded)
		return x
	}
	if binary.Read(x.file, binary.LittleEndian, &x.indexHeader) == nil && x.Version == indexVersion {
		now, err := readDirectoryStamp(h.path("sessions"))
		size, _ := x.file.Seek(0, io.SeekEnd)
		isSizeValid := min(x.SessionCount, x.UnretiredCount, x.UnreadableCount) >= 0 &&
			max(x.SessionCount, x.UnretiredCount, x.UnreadableCount) <= size && headerSize+x.countIDs()*idSize <= size
		x.isStored = err == nil && now == x.Dir && isSizeValid
	}
	return x
}

func (x *index) close() {
	if x.file != nil {
		x.file.Close()
	}
}

// queryIndex runs the query on an up-to-date index, and again after a rebuild if the index is corrupt.
func (h Home) queryIndex(query func(*index)) error {
	x := h.openIndex(true, indexReadLockTimeout)
	defer x.close()
	if x.isStored {
		query(x)
		if !x.hasFailed {
			return nil
		}
	}
	err := x.rebuild()
	if err == nil {
		query(x)
	}
	return err
}

// rebuild lists the home. If the result cannot be stored, this call uses the listing in memory.
func (x *index) rebuild() error {
	x.hasFailed = false
	x.markStale()
	// The stamp is taken first, so that a change during the listing invalidates the index.
	storable := x.file != nil && !x.hasFailed && x.updateStamp()
	sessions, err := x.home.ListSessions()
	if err != nil {
		return err
	}
	x.isStored = storable && x.store(sessions)
	if !x.isStored {
		x.listing = x.encodeSections(sessions, sessions, sessions)
	}
	return nil
}

func (x *index) store(sessions []SessionDir) bool {
	var open, unread []SessionDir
	names := map[string]SessionDir{}
	for _, s := range sessions {
		// A daemon takes its lock before it writes a manifest.
		m, err := s.ReadManifest()
		if err != nil || s.IsLive() {
			open = append(open, s)
		}
		if err != nil {
			unread = append(unread, s)
		} else if m.Name != "" {
			names[m.Name] = s
		}
	}
	for name, s := range names {
		if s.registerExternalName(name) != nil {
			return false
		}
	}
	ids := x.encodeSections(sessions, open, unread)
	_, err := x.file.WriteAt(ids, headerSize)
	return err == nil && x.file.Truncate(headerSize+int64(len(ids))) == nil && x.saveHeader()
}

func (x *index) encodeSections(all, open, unread []SessionDir) []byte {
	x.SessionCount, x.UnretiredCount, x.UnreadableCount = int64(len(all)), int64(len(open)), int64(len(unread))
	ids := make([]byte, 0, x.countIDs()*idSize)
	for _, s := range slices.Concat(all, open, unread) {
		ids = append(ids, s.ID...)
	}
	return ids
}

func (x *index) countIDs() int64 { return x.SessionCount + x.UnretiredCount + x.UnreadableCount }

// updateStamp sets the directory's mtime back by 1 µs. The file system's clock is
// coarse, and a change within the same tick would otherwise be undetectable.
func (x *index) updateStamp() bool {
	dir := x.home.path("sessions")
	now, err := readDirectoryStamp(dir)
	if err != nil || os.Chtimes(dir, time.Time{}, time.Unix(0, now.Modified).Add(-time.Microsecond)) != nil {
		return false
	}
	x.Dir, err = readDirectoryStamp(dir)
	return err == nil
}

// markStale marks the file as stale until save, in case the process is killed in between.
func (x *index) markStale() {
	x.isStored = false
	if x.file != nil {
		_, err := x.file.WriteAt(make([]byte, headerSize), 0)
		x.hasFailed = x.hasFailed || err != nil
	}
}

func (x *index) saveHeader() bool {
	x.Version = indexVersion
	return !x.hasFailed && binary.Write(io.NewOffsetWriter(x.file, 0), binary.LittleEndian, &x.indexHeader) == nil
}

func (x *index) readIDs(from, to int64) []byte {
	if x.listing != nil {
		return x.listing[from*idSize : to*idSize]
	}
	data := make([]byte, (to-from)*idSize)
	if n, _ := x.file.ReadAt(data, headerSize+from*idSize); n < len(data) {
		x.hasFailed = true
	}
	return data
}

func (x *index) readSessions(from, to int64) (list []SessionDir) {
	for id := range slices.Chunk(x.readIDs(from, to), idSize) {
		s := SessionDir{x.home, string(id)}
		if !IsID(s.ID) {
			x.hasFailed, s.ID = true, "corrupt" // it must not become a path
		}
		list = append(list, s)
	}
	return list
}

func (x *index) readSession(i int64) SessionDir { return x.readSessions(i, i+1)[0] }

// findLast returns the last session in a range that satisfies the predicate.
func (x *index) findLast(from, to int64, test func(SessionDir) bool) (SessionDir, bool) {
	for i := to - 1; i >= from; i-- {
		if s := x.readSession(i); test(s) {
			return s, true
		}
	}
	return SessionDir{}, false
}

// findPrefixRange returns the range of the IDs that have the prefix.
func (x *index) findPrefixRange(prefix string) (from, to int64) {
	from = int64(sort.Search(int(x.SessionCount), func(i int) bool { return x.readSession(int64(i)).ID >= prefix }))
	count := sort.Search(int(x.SessionCount-from),
		func(i int) bool { return !strings.HasPrefix(x.readSession(from+int64(i)).ID, prefix) })
	return from, from + int64(count)
}

// replaceIDs replaces a range of IDs, and adjusts the count of their section.
func (x *index) replaceIDs(count *int64, from, to int64, with string) {
	_, err := x.file.WriteAt(append([]byte(with), x.readIDs(to, x.countIDs())...), headerSize+from*idSize)
	x.hasFailed = x.hasFailed || err != nil
	*count += int64(len(with)/idSize) - (to - from)
}

func (x *index) removeUnretired(s SessionDir) {
	for i, open := int64(0), x.readIDs(x.SessionCount, x.SessionCount+x.UnretiredCount); i < x.UnretiredCount; i++ {
		if string(open[i*idSize:][:idSize]) == s.ID {
			x.replaceIDs(&x.UnretiredCount, x.SessionCount+i, x.SessionCount+i+1, "")
			return
		}
	}
}

// applyChange runs a change that creates or removes the session's directory, and mirrors it in a stored index.
func (x *index) applyChange(s SessionDir, change func() error) error {
	if !x.isStored {
		if x.lockTimedOut { // the lock's holder would otherwise stamp the index as valid
			defer os.Remove(x.home.getIndexPath())
		}
		return change()
	}
	x.markStale()
	if err := change(); err != nil {
		return err
	}
	before := x.indexHeader
	from, to := x.findPrefixRange(s.ID)
	if s.exists() {
		x.replaceIDs(&x.SessionCount, from, to, s.ID)
		x.replaceIDs(&x.UnretiredCount, x.SessionCount+x.UnretiredCount, x.SessionCount+x.UnretiredCount, s.ID)
	} else {
		x.removeUnretired(s)
		x.replaceIDs(&x.SessionCount, from, to, "")
	}
	// Most file systems count subdirectories, which reveals a concurrent change by another program.
	countsSubdirectories := before.Dir.Links >= before.SessionCount+2
	if x.updateStamp() && (!countsSubdirectories || x.Dir.Links-before.Dir.Links == x.SessionCount-before.SessionCount) {
		x.saveHeader()
	}
	return nil
}

// ListUnretiredSessions lists the live sessions, oldest first, and possibly dead ones that the caller must filter out.
func (h Home) ListUnretiredSessions() (open []SessionDir, err error) {
	err = h.queryIndex(func(x *index) { open = x.readSessions(x.SessionCount, x.SessionCount+x.UnretiredCount) })
	slices.SortFunc(open, func(a, b SessionDir) int { return strings.Compare(a.ID, b.ID) })
	return open, err
}

// Retire records that the session has ended, so that lookups skip its lock.
func (s SessionDir) Retire() {
	x := s.Home.openIndex(false, indexReadLockTimeout) // a timeout only makes lookups slower
	defer x.close()
	if x.isStored {
		x.markStale()
		x.removeUnretired(s)
		x.saveHeader()
	}
}

// RunBulkUpdate runs work that removes many sessions, and indexes the rest once, not after each.
func (h Home) RunBulkUpdate(work func()) {
	x := h.openIndex(false, indexReadLockTimeout)
	x.markStale()
	x.close()
	work()
	h.pruneClaims()
	_ = h.queryIndex(func(*index) {}) // the next call that needs the index reports any failure
}
