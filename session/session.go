// Package session runs one program on a terminal: its input, shell hooks, waits
// and teardown. An ended session is the same type, filled by replay, so both
// answer reads with the same code.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

// Session is a live session inside its daemon, or an ended one in any process.
type Session struct {
	Dir home.SessionDir

	// mu guards all fields below. Only waiting and writing to the PTY release it in mid-operation.
	mu       monitor
	manifest protocol.Manifest
	state    *record.State
	hasEnded bool // no event will follow
	searcher textSearcher
	shell    shellDriver
	input    inputQueue
	reader   outputReader
	output   outputPipeline
	secrets  secretTracker
	askQueue semaphore

	// The remaining fields are set only in a live session.
	log         *record.Writer
	pty         platform.Terminal
	lifecycle   lifecycle
	subscribers subscriberList
}

func newSession(sessionDir home.SessionDir, manifest protocol.Manifest, files shell.Files) *Session {
	s := &Session{Dir: sessionDir, manifest: manifest, askQueue: newSemaphore()}
	s.shell = shellDriver{State: shell.NewState(files, generateRandomHex()), session: s, runQueue: newSemaphore()}
	s.input = inputQueue{session: s, semaphore: newSemaphore(), last: readiness.LastInput{Kind: readiness.InputNone, Seq: -1}}
	s.reader.session, s.output.session, s.lifecycle.session, s.secrets.session = s, s, s, s
	return s
}

// Open replays a session that has no daemon, through a seq or to record.End.
func Open(sessionDir home.SessionDir, through int64) (*Session, error) {
	m, _, err := sessionDir.ReadCurrentManifest()
	if err != nil {
		return nil, err
	}
	s := newSession(sessionDir, m, nil)
	s.hasEnded = true
	s.state, err = s.Log().Replay(GetInitialTerminal(&m), through)
	return s, WrapReplayError(err)
}

// GetInitialTerminal returns the terminal that the session began with.
func GetInitialTerminal(m *protocol.Manifest) record.InitialTerminal {
	start := record.InitialTerminal{Cols: cmp.Or(m.CreationCols, m.Cols), Rows: cmp.Or(m.CreationRows, m.Rows), Scrollback: record.DefaultScrollback}
	if m.Scrollback != nil {
		start.Scrollback = *m.Scrollback
	}
	return start
}

// WrapReplayError adds the error code to an error from reading a log.
func WrapReplayError(err error) error {
	if dropped, ok := errors.AsType[*record.DroppedError](err); ok {
		return protocol.NewError(protocol.CodeReplay, "%v", dropped).WithHint("Ask for seq %d or later.", dropped.OldestSeq)
	}
	return protocol.WrapError(protocol.CodeReplay, err)
}

// Log returns the session's log.
func (s *Session) Log() record.Log { return record.Log(s.Dir.Path()) }

// appendEvent is the only entry point for events: it logs and applies one, and notifies the waiters.
func (s *Session) appendEvent(event *record.Event) (seq int64) {
	s.secrets.processEvent(event, s.state.Seq+1)
	hadLoss := s.log.LostCount > 0
	s.subscribers.publish(s.log.Append(event), event.Seq)
	s.manifest.LostEvents = s.log.LostCount
	if s.log.LostCount > 0 && !hadLoss {
		s.saveManifest()
	}
	s.output.sendReplies(s.state.Term.TakeReplies())
	s.mu.notify()
	if event.Type == record.Output {
		for _, shown := range s.log.TakeShownInputs() {
			s.appendEvent(shown)
		}
	}
	return event.Seq
}

// saveManifest ignores errors, because a full disk must not end the session.
func (s *Session) saveManifest() { _ = s.Dir.WriteManifest(&s.manifest) }

// requireRunning returns an error unless the session accepts input.
func (s *Session) requireRunning() error {
	if s.manifest.Status == protocol.StatusRunning {
		return nil
	}
	return NewNotRunningError(&s.manifest)
}

// NewNotRunningError is the error for input to a session that has ended or is ending.
func NewNotRunningError(m *protocol.Manifest) *protocol.Error {
	code, status := protocol.CodeSessionNotRunning, string(m.Status)
	switch {
	case m.Status == protocol.StatusDestroyed:
		code = protocol.CodeSessionDestroyed
	case m.ExitSignal != nil:
		status += " by " + *m.ExitSignal
	case m.ExitCode != nil:
		status += fmt.Sprintf(" with code %d", *m.ExitCode)
	}
	return protocol.NewError(code, "session %s is not running (%s)", m.SessionID, status).WithDetails(protocol.ErrorDetails{SessionID: m.SessionID})
}

// View is a session at one seq. It is valid only during Read's callback.
type View struct {
	*record.State
	Manifest *protocol.Manifest
	// Notice describes a gap in the log, if the view depends on it.
	Notice string
}

// Read passes the session at a position to the callback, which must not block.
func (s *Session) Read(ctx context.Context, at protocol.ReadPosition, read func(View) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	seq := at.AtSeq
	if marked, ok := s.state.Marks[at.AtMark]; ok && at.AtMark != "" {
		seq = &marked
	} else if at.AtMark != "" {
		return protocol.NewError(protocol.CodeInvalidInput, "the session has no mark %q", at.AtMark).WithHint("Give a label that was passed to `mark`.")
	}
	view := View{State: s.state, Manifest: &s.manifest}
	if s.manifest.LostEvents > 0 && (s.log == nil || seq != nil) {
		view.Notice = FormatLossNotice(&s.manifest)
	}
	switch {
	case seq == nil:
		if err := s.awaitSettled(ctx, at.NoSettle); err != nil {
			return err
		}
	case *seq < 0 || *seq > s.state.Seq:
		return protocol.NewError(protocol.CodeInvalidInput, "there is no event %d; the last is %d", *seq, s.state.Seq)
	case *seq < s.state.Seq:
		// The program continues during the replay.
		start := GetInitialTerminal(&s.manifest)
		s.mu.Unlock()
		replayed, err := s.Log().Replay(start, *seq)
		s.mu.Lock()
		if err != nil {
			return WrapReplayError(err)
		}
		view.State = replayed
	}
	return read(view)
}

// FormatLossNotice describes the events that could not be written, or is empty.
func FormatLossNotice(m *protocol.Manifest) string {
	if m.LostEvents == 0 {
		return ""
	}
	return fmt.Sprintf("the log has a gap: at least %d events could not be written", m.LostEvents)
}

func getScreenText(terminal *screen.Terminal) string { return string(terminal.AppendText(nil)) }

// GetDaemonStatus never waits. withForeground costs an inspection of the process table.
func (s *Session) GetDaemonStatus(withForeground bool) protocol.DaemonStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := protocol.DaemonStatus{Manifest: s.manifest, LastSeq: s.state.Seq, Cwd: s.shell.Cwd}
	status.IdleMs = s.getSilence(time.Now()).Milliseconds()
	if !s.hasEnded {
		status.LogBytes = s.log.GetSize()
	}
	if withForeground {
		status.Foreground = s.getForegroundName()
	}
	return status
}
