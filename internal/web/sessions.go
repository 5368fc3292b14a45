package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"agent-tty/export/redact"
	"agent-tty/export/viewer"
	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/render"
	"agent-tty/screen"
	"agent-tty/session"
)

// historyChunkRows bounds the rows of history that are held as cells at one time.
const historyChunkRows = 1000

// hiddenScreen replaces the screen from a hide to the next show.
const hiddenScreen = "\x1b[?25l\x1b[2mHidden until show"

type sessionInfo struct {
	ID      string                 `json:"id"`
	Name    string                 `json:"name,omitempty"`
	Command string                 `json:"command"`
	Status  protocol.SessionStatus `json:"status"`
}

func describeSession(manifest *protocol.Manifest) sessionInfo {
	masker := redact.NewMasker(redact.Options{Values: manifest.ListSensitiveValues()})
	return sessionInfo{
		ID: manifest.SessionID, Name: masker.MaskText(manifest.Name),
		Command: masker.MaskText(strings.Join(manifest.Command, " ")), Status: manifest.Status,
	}
}

// listSessions returns the sessions, newest first. The selected one stays in the list after it ends.
func (s *Server) listSessions(request *http.Request) ([]sessionInfo, error) {
	query := request.URL.Query()
	listed, err := commands.List.Call(request.Context(), s.caller, &protocol.ListParams{All: query.Get("all") == "true"})
	if err != nil {
		return nil, err
	}
	sessions := []sessionInfo{}
	for _, summary := range listed.Sessions {
		info, isCached := s.sessionInfos.Load(summary.SessionID)
		if !isCached { // a summary lacks the locations of sensitive values
			manifest, _, err := home.SessionDir{Home: s.caller.Home, ID: summary.SessionID}.ReadCurrentManifest()
			if err != nil {
				sessions = append(sessions, sessionInfo{ID: summary.SessionID, Status: summary.Status})
				continue
			}
			info = describeSession(&manifest)
			s.sessionInfos.Store(summary.SessionID, info)
		}
		current := info.(sessionInfo)
		current.Status = summary.Status
		sessions = append(sessions, current)
	}
	selectedID := query.Get("selected")
	if selectedID != "" && !slices.ContainsFunc(sessions, func(info sessionInfo) bool { return info.ID == selectedID }) {
		// The live connection reports a session that cannot be read.
		if reader, err := s.openSession(selectedID); err == nil && reader.target.ID == selectedID {
			sessions = append(sessions, describeSession(&reader.manifest))
		}
	}
	slices.SortFunc(sessions, func(a, b sessionInfo) int { return strings.Compare(b.ID, a.ID) })
	return sessions, nil
}

// sessionReader reads one session. Everything that it returns is masked.
type sessionReader struct {
	caller   *operation.Caller
	target   protocol.Target
	manifest protocol.Manifest // as it was when the reader was opened
	log      record.Log
	profile  render.Profile
}

func (s *Server) openSession(id string) (*sessionReader, error) {
	sessionDir, err := s.caller.Home.FindSession(id)
	if err != nil {
		return nil, err
	}
	reader := &sessionReader{caller: s.caller, target: protocol.Target{ID: sessionDir.ID}, log: record.Log(sessionDir.Path())}
	if reader.manifest, _, err = sessionDir.ReadCurrentManifest(); err != nil {
		return nil, err
	}
	reader.profile, err = commands.ResolveProfile(s.caller, "", reader.manifest.Profile)
	return reader, err
}

// fetchFrame returns the screen after event atSeq, or the present one if atSeq is nil. known may be nil.
func (r *sessionReader) fetchFrame(ctx context.Context, atSeq *int64, known *redact.KnownSecrets) (commands.MaskedFrame, error) {
	params := protocol.FrameParams{Target: r.target, ReadPosition: protocol.ReadPosition{AtSeq: atSeq, NoSettle: true}}
	frame, err := commands.FetchMaskedFrame(ctx, r.caller, params, &protocol.RedactOptions{}, known)
	if err == nil && frame.Hidden {
		terminal := screen.New(frame.Cols, frame.Rows, 0)
		_, _ = terminal.Write([]byte(hiddenScreen))
		frame.Screen = terminal.GetFrame()
	}
	return frame, err
}

func (r *sessionReader) encodeFrame(frame *screen.Frame, sentImages map[string]string) viewer.Frame {
	encoder := viewer.NewEncoder(r.profile)
	encoder.SentImages = sentImages
	encoded := encoder.EncodeFrame(frame)
	return viewer.Frame{Screen: encoded, Tables: encoder.Tables}
}

// readScreen returns the screen after the event that the seq parameter names. Seq -1 is the blank initial screen.
func (s *Server) readScreen(request *http.Request) (viewer.Frame, error) {
	query := request.URL.Query()
	seq, err := strconv.ParseInt(query.Get("seq"), 10, 64)
	if err != nil {
		return viewer.Frame{}, protocol.NewError(protocol.CodeInvalidInput, "seq must be an integer, got %q", query.Get("seq"))
	}
	reader, err := s.openSession(query.Get("id"))
	if err != nil {
		return viewer.Frame{}, err
	}
	if seq == -1 {
		return reader.encodeFrame(record.NewState(session.GetInitialTerminal(&reader.manifest)).Term.GetFrame(), nil), nil
	}
	frame, err := reader.fetchFrame(request.Context(), &seq, nil)
	if err != nil {
		return viewer.Frame{}, err
	}
	return reader.encodeFrame(frame.Screen, nil), nil
}

// readHistory returns the scrollback and the main screen as one tall screen.
// It replays the log in this process, so that the daemon does not hold its lock for the whole history.
func (s *Server) readHistory(request *http.Request) (viewer.Frame, error) {
	reader, err := s.openSession(request.URL.Query().Get("id"))
	if err != nil {
		return viewer.Frame{}, err
	}
	current, err := reader.fetchFrame(request.Context(), nil, nil)
	if err != nil {
		return viewer.Frame{}, err
	}
	if current.Hidden {
		return reader.encodeFrame(current.Screen, nil), nil
	}
	state, err := reader.log.Replay(session.GetInitialTerminal(&reader.manifest), current.Seq)
	if err != nil {
		return viewer.Frame{}, session.WrapReplayError(err)
	}
	current.Masker.LearnHistory(reader.log, state)
	return encodeScrollback(state, current.Masker, reader.profile), nil
}

// encodeScrollback omits the lines before the latest show, as exports do.
func encodeScrollback(state *record.State, masker *redact.Masker, profile render.Profile) viewer.Frame {
	terminal := state.Term
	encoder, visible := viewer.NewEncoder(profile), terminal.GetFrame()
	chunk := screen.Frame{Cols: visible.Cols, Colors: visible.Colors, Reverse: visible.Reverse}
	var history viewer.Screen
	// Each chunk repeats the last rows of the previous one, in which a secret may start.
	overlapCount := 0
	encodeChunk := func() {
		masked := masker.MaskFrame(&chunk, "")
		masked.Rows = masked.Rows[overlapCount:]
		earlierRows := history.Rows
		history = encoder.EncodeFrame(masked)
		history.Rows = append(earlierRows, history.Rows...)
		overlapCount = min(len(chunk.Rows), historyChunkRows/4)
		chunk.Rows = slices.Clone(chunk.Rows[len(chunk.Rows)-overlapCount:])
	}
	lineNumber := terminal.GetFirstLineNumber()
	for row := range terminal.IterateScrollback() {
		if lineNumber < state.Annotations.FirstShownLine {
			if !row.Wrapped {
				lineNumber++
			}
			continue
		}
		if chunk.Rows = append(chunk.Rows, row); len(chunk.Rows) >= historyChunkRows && !row.Wrapped {
			encodeChunk()
		}
	}
	encodeChunk()
	return viewer.Frame{Screen: history, Tables: encoder.Tables}
}
