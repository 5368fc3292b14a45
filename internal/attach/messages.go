package attach

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"agent-tty/home"
	"agent-tty/protocol"
)

// SanitizeText replaces control characters with spaces, so that text is safe to print on one terminal row.
func SanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// GetSessionLabel returns the session's name, or its ID if it has no name.
func GetSessionLabel(m *protocol.Manifest) string { return SanitizeText(cmp.Or(m.Name, m.SessionID)) }

// describeSessionEnd returns a message with the reason that the session ended.
func describeSessionEnd(sessionDir home.SessionDir) (string, error) {
	m, _, err := sessionDir.ReadCurrentManifest()
	if err != nil {
		return "", err
	}
	reason := "ended"
	switch {
	case m.Status == protocol.StatusFailed:
		return "", protocol.NewError(protocol.CodeHostUnreachable, "session %s was lost: %s", GetSessionLabel(&m), m.FailureReason).
			WithHint("`agent-tty snapshot %s` shows its last screen, and `destroy` terminates its remaining processes.", sessionDir.ID)
	case m.Status == protocol.StatusDestroyed || m.Status == protocol.StatusDestroying:
		reason = "was destroyed"
	case m.ExitSignal != nil:
		reason = "was terminated by " + *m.ExitSignal
	case m.ExitCode != nil:
		reason = fmt.Sprint("exited with code ", *m.ExitCode)
	}
	return fmt.Sprintf("session %s %s", GetSessionLabel(&m), reason), nil
}
