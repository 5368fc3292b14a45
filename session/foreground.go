package session

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"agent-tty/screen"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
)

// ForegroundState is what the foreground program shows and does at one instant.
type ForegroundState struct {
	Seq          int64 `json:"seq"`
	SubmittedSeq int64 `json:"submitted"` // of the last submitted line
	// Reply is as an ask would return it.
	Reply           string        `json:"reply"`
	Screen          string        `json:"screen"`
	HasEnded        bool          `json:"ended"`
	IsAtPrompt      bool          `json:"atPrompt"` // of a shell
	IsIdle          bool          `json:"listens"`  // it has consumed all input, and is not busy
	IsBlocked       bool          `json:"blocked"`
	HasPendingInput bool          `json:"unread"`
	StartSeq        int64         `json:"started"` // at which the shell last started a command
	IsCanonical     bool          `json:"lineMode"`
	Silence         time.Duration `json:"quiet"`

	Frame *screen.Frame `json:"-"`
	Lines []screen.Line `json:"-"` // those that Reply was taken from, with only their Text, Seq and Row
}

// GetForegroundState never waits. It covers what followed afterSeq, or if that is nil, the last submitted line.
func (s *Session) GetForegroundState(afterSeq *int64) ForegroundState {
	s.mu.Lock()
	defer s.mu.Unlock()
	terminal := s.state.Term
	state := ForegroundState{
		Seq: s.state.Seq, SubmittedSeq: s.state.FindLastSubmitted().Seq,
		Screen: getScreenText(terminal), HasEnded: s.hasEnded, Frame: terminal.GetFrame(),
	}
	seq := *cmp.Or(afterSeq, &state.SubmittedSeq)
	for line := range iterateLinesAfter(terminal, seq) {
		state.Lines = append(state.Lines, screen.Line{Text: bytes.Clone(line.Text), Seq: line.Seq, Row: line.Row})
	}
	s.observe(time.Now(), func(o *readiness.Observation) {
		state.Reply = extractReply(s.state, seq, findReplyEnd(s.state, o.IsReading))
		if s.hasEnded {
			return
		}
		activity := o.GetActivity()
		state.IsIdle, state.IsBlocked, state.IsCanonical = activity.MayBeIdle(), activity.Blocked, o.GetMode().Canonical
		state.HasPendingInput, state.StartSeq, state.Silence = o.HasPendingInput(), s.shell.startSeq, o.GetSilence()
		state.IsAtPrompt = s.shell.Phase.IsBetweenCommands() || state.IsIdle && o.IsUnhookedShellInForeground()
	})
	return state
}

// GetForegroundEnvironment returns the foreground program's argv and directory, and its value of each variable.
// Where the system hides those, the directory is the shell's or the session's, and env is nil.
func (s *Session) GetForegroundEnvironment(variables ...string) (argv []string, cwd string, env map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cwd = cmp.Or(s.shell.Cwd, s.manifest.Cwd)
	if s.hasEnded {
		return nil, cwd, nil
	}
	process, _ := s.pty.GetForeground()
	directory, entries := platform.GetProcessEnvironment(process.PID)
	if len(entries) > 0 {
		env = map[string]string{}
	}
	for _, entry := range entries {
		if variable, value, _ := strings.Cut(entry, "="); slices.Contains(variables, variable) {
			env[variable] = value
		}
	}
	return process.Args, cmp.Or(directory, cwd), env
}
