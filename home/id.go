package home

import (
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/oklog/ulid/v2"

	"agent-tty/protocol"
)

// LastSessionReference addresses the newest live session.
const LastSessionReference = "last"

// NewID returns a new ULID.
func NewID() string {
	var id ulid.ULID
	_ = id.SetTime(ulid.Now()) // fails only after the year 10889
	binary.BigEndian.PutUint64(id[6:], rand.Uint64())
	binary.BigEndian.PutUint16(id[14:], uint16(rand.Uint32()))
	return id.String()
}

// FindSession returns the session that ref addresses: an ID, a name, a unique ID prefix, or LastSessionReference.
func (h Home) FindSession(ref string) (SessionDir, error) {
	upper := strings.ToUpper(ref)
	if IsID(upper) {
		if s := (SessionDir{h, upper}); s.exists() {
			return s, nil
		}
		return SessionDir{}, h.newNotFoundError(ref)
	}
	if ref == LastSessionReference {
		return h.findNewestLive()
	} else if s, ok := h.findByName(ref); ok {
		return s, nil
	}
	var matches []SessionDir // the first two
	var count int64
	err := h.queryIndex(func(x *index) {
		from, to := x.findPrefixRange(upper)
		matches, count = x.readSessions(from, min(to, from+2)), to-from
		// A rebuild, in this process or another, adds the names of sessions that other programs created.
		s, ok := h.findByName(ref)
		if !ok && count == 0 {
			s, ok = x.findLast(x.SessionCount+x.UnretiredCount, x.countIDs(), func(s SessionDir) bool {
				m, err := s.ReadManifest()
				return err == nil && m.Name == ref
			})
		}
		if ok {
			matches, count = []SessionDir{s}, 1
		}
	})
	switch {
	case err != nil:
		return SessionDir{}, err
	case ref == "" || count == 0 && (ref == "." || ref == ".." || strings.ContainsAny(ref, "/\\\x00")):
		return SessionDir{}, protocol.NewError(protocol.CodeInvalidSessionID,
			"%q is neither a session ID nor the name of a session", ref)
	case count == 0:
		return SessionDir{}, h.newNotFoundError(ref)
	case count > 1:
		return SessionDir{}, protocol.NewError(protocol.CodeInvalidSessionID,
			"ID prefix %q matches %d sessions, including %s and %s", ref, count, matches[0].ID, matches[1].ID).
			WithHint("Give a longer prefix.")
	}
	return matches[0], nil
}

func (h Home) findNewestLive() (s SessionDir, err error) {
	found := false
	err = h.queryIndex(func(x *index) {
		s, found = x.findLast(x.SessionCount, x.SessionCount+x.UnretiredCount, SessionDir.isActive)
	})
	if err == nil && !found {
		return SessionDir{}, protocol.NewError(protocol.CodeSessionNotFound, "no session is live in %s", h)
	}
	return s, err
}

func (h Home) newNotFoundError(ref string) error {
	return protocol.NewError(protocol.CodeSessionNotFound, "there is no session %q in %s", ref, h).
		WithDetails(protocol.ErrorDetails{SessionID: ref})
}

// isActive is false for a session that has ended, even if its daemon still holds the lock.
func (s SessionDir) isActive() bool {
	if !s.IsLive() {
		return false
	}
	// Building the decoder of a whole manifest would add about 10% to a CLI call.
	var m struct{ Status protocol.SessionStatus }
	data, err := readShared(s.path("session.json"))
	return err == nil && json.Unmarshal(data, &m) == nil && !m.Status.IsEnded()
}

func (s SessionDir) exists() bool {
	_, err := os.Lstat(s.Path())
	return err == nil
}
