package shell

import (
	"bytes"
	"strconv"
	"strings"
)

// MarkerKind is the event that a marker reports.
type MarkerKind string

// The marker kinds, as the hook scripts spell them.
const (
	MarkerLoaded       MarkerKind = "L" // the key binding loaded a command; status 1 means inside an eval
	MarkerStarted      MarkerKind = "C"
	MarkerParsed       MarkerKind = "S" // the shell accepted the syntax of a guarded command
	MarkerFinished     MarkerKind = "D"
	MarkerPrompt       MarkerKind = "B"
	MarkerContinuation MarkerKind = "I" // the shell prompts for the rest of a command
	MarkerRejected     MarkerKind = "R" // the key binding rejected an incomplete command
	MarkerProbe        MarkerKind = "P" // the reply to a probe; Text is the dialect
)

// Marker is one report from the hooks. Its encoding is described in hooks/common.sh.
type Marker struct {
	Kind    MarkerKind
	Status  int
	Method  Method
	ShellID int
	Text    string // the working directory, if the hook knows it
	// IsOutputRedirected is set if the shell's standard output is not the terminal.
	IsOutputRedirected bool
}

const maxMarkerLength = 8 << 10

// ParseMarker decodes the fields of a marker. Malformed fields, as of a prompt string
// that was printed instead of expanded, give a Marker that no shell accepts.
func ParseMarker(text string) Marker {
	fields := strings.SplitN(text, ";", 5)
	if len(fields) < 5 {
		return Marker{}
	}
	status, statusErr := strconv.Atoi(fields[1])
	shellID, idErr := strconv.Atoi(fields[3])
	if statusErr != nil || idErr != nil {
		return Marker{}
	}
	kind, isRedirected := strings.CutSuffix(fields[0], ">")
	return Marker{MarkerKind(kind), status, Method(fields[2]), shellID, strings.ReplaceAll(fields[4], "\r\n", "\n"), isRedirected}
}

// CutMarker splits output around its first complete marker. If there is none,
// rest is the start of a marker that the next read may complete.
func (s *State) CutMarker(output []byte) (before []byte, marker Marker, rest []byte, found bool) {
	// Coloured output is full of ESC, so the prefix is first sought without it.
	hasPrefix, afterPrefix := bytes.Contains(output, s.markerPrefix[1:]), []byte(nil)
	if hasPrefix {
		before, afterPrefix, hasPrefix = bytes.Cut(output, s.markerPrefix)
	}
	if !hasPrefix {
		start := max(0, len(output)-len(s.markerPrefix)+1)
		if index := bytes.LastIndexByte(output[start:], '\x1b'); index >= 0 && bytes.HasPrefix(s.markerPrefix, output[start+index:]) {
			return output[:start+index], Marker{}, output[start+index:], false
		}
		return output, Marker{}, nil, false
	}
	fields, rest, isComplete := bytes.Cut(afterPrefix, s.markerSuffix)
	if isComplete {
		return before, ParseMarker(string(fields)), rest, true
	}
	if len(afterPrefix) >= maxMarkerLength {
		return output, Marker{}, nil, false
	}
	return before, Marker{}, output[len(before):], false
}
