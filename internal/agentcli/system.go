package agentcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/agentcli/transcript"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

// ValidateTranscriptOptions makes the transcript path absolute.
func ValidateTranscriptOptions(r *protocol.TranscriptOptions) (err error) {
	if r.Transcript != "" {
		r.Transcript, err = filepath.Abs(r.Transcript)
	} else if r.CLI == string(transcript.Text) {
		return protocol.NewError(protocol.CodeInvalidInput, "--cli text requires --transcript FILE")
	}
	return protocol.WrapError(protocol.CodeInvalidInput, err)
}

// ProcessEnvironment holds the process attributes that determine where a CLI stores its transcripts.
type ProcessEnvironment struct {
	Program string            `json:"program"` // the detected CLI
	Cwd     string            `json:"cwd"`
	Env     map[string]string `json:"env"`
}

// Locate returns the ProcessEnvironment of a session's foreground process.
var Locate = &operation.Op[protocol.Target, ProcessEnvironment]{
	Spec: operation.Spec{Name: "locate"},
	RunInSession: func(_ context.Context, s *session.Session, _ *protocol.Target) (*ProcessEnvironment, error) {
		argv, cwd, env := s.GetForegroundEnvironment("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
		return &ProcessEnvironment{string(transcript.DetectCLI(argv)), cwd, env}, nil
	},
}

func buildSource(r protocol.TranscriptOptions, process *ProcessEnvironment) transcript.Source {
	source := transcript.Source{CLI: transcript.CLI(r.CLI), Path: r.Transcript, Cwd: process.Cwd, Getenv: os.Getenv}
	if process.Env != nil {
		source.Getenv = func(name string) string { return process.Env[name] }
	}
	source.CLI = cmp.Or(source.CLI, transcript.CLI(process.Program), transcript.Claude)
	return source
}

// agentNote is the state that the claude commands cache in a session's directory.
type agentNote struct {
	CLI string `json:"cli,omitempty"`
	// Only base names are stored, because the directory may contain an --env value.
	Transcript string `json:"transcript,omitempty"` // confirmed to belong to the session
	Latest     string `json:"latest,omitempty"`     // contains the latest prompt
	Answer     string `json:"answer"`
	AnsweredAt int64  `json:"answeredAt"` // a seq
}

func getNotePath(sessionDir home.SessionDir) string {
	return filepath.Join(sessionDir.Path(), "agent.json")
}

// readNote returns an empty note if the file is missing or corrupt, because it is only a cache.
func readNote(sessionDir home.SessionDir) (note agentNote) {
	data, err := os.ReadFile(getNotePath(sessionDir))
	if err != nil || json.Unmarshal(data, &note) != nil {
		return agentNote{AnsweredAt: -1}
	}
	return note
}

func (n agentNote) save(sessionDir home.SessionDir) {
	if os.WriteFile(getNotePath(sessionDir), protocol.Marshal(n, ""), 0o600) == nil && n.Transcript != "" {
		_ = sessionDir.Claim(n.Transcript)
	}
}

// FindPreviousAnswer returns the answer to the last line that was submitted.
func (n agentNote) FindPreviousAnswer(source transcript.Source, state *ComposerState) string {
	if n.Latest != "" {
		if path, err := source.Find(n.Latest); err == nil {
			turn, err := transcript.Read(source.CLI, path, 0)
			if err == nil && turn.Complete && source.CLI != transcript.Text {
				return turn.Text
			}
		}
	}
	if n.AnsweredAt >= 0 && n.AnsweredAt >= state.SubmittedSeq {
		return n.Answer
	}
	return state.Reply
}

// LocateTranscripts returns the transcript source of the session's program, and resolves t to a session ID.
func LocateTranscripts(
	r protocol.TranscriptOptions, ctx context.Context, c *operation.Caller, t *protocol.Target,
) (source transcript.Source, note agentNote, err error) {
	sessionDir, err := c.FindSession(t)
	if err != nil {
		return source, note, err
	}
	process, err := Locate.Call(ctx, c, t)
	if err != nil {
		return source, note, err
	}
	note = readNote(sessionDir)
	r.CLI = cmp.Or(r.CLI, note.CLI)
	return buildSource(r, process), note, nil
}

// WrapTranscriptError adds a protocol error code to an error of package transcript.
func WrapTranscriptError(err error) error {
	if _, ok := errors.AsType[*transcript.FormatError](err); ok {
		return protocol.WrapError(protocol.CodeInvalidInput, err)
	}
	return protocol.WrapError(protocol.CodeStorageRead, err)
}

// validateSystem validates p and fills in the default session and directory.
func validateSystem(p *protocol.SystemParams, c *operation.Caller) (err error) {
	p.Session = cmp.Or(p.Session, c.Selected)
	p.Cwd, err = filepath.Abs(p.Cwd)
	if err != nil {
		return protocol.WrapError(protocol.CodeInvalidInput, err)
	}
	return ValidateTranscriptOptions(&p.TranscriptOptions)
}

// ReadLatestTurn reads the transcript that p selects. missing is true if err is because it does not exist yet.
func ReadLatestTurn(
	p *protocol.SystemParams, ctx context.Context, c *operation.Caller,
) (r *protocol.SystemResult, missing bool, err error) {
	source, note := buildSource(p.TranscriptOptions, &ProcessEnvironment{Cwd: p.Cwd}), agentNote{}
	if p.Session != "" {
		source, note, err = LocateTranscripts(p.TranscriptOptions, ctx, c, &protocol.Target{ID: p.Session})
		if err != nil {
			return nil, false, err
		} else if source.Path+note.Latest+note.Transcript == "" {
			return nil, true, protocol.NewError(protocol.CodeStorageRead, "no transcript is associated with session %s", p.Session).
				WithHint("Run `claude ask` first, or pass --transcript.")
		}
	}
	path, err := source.Find(cmp.Or(note.Latest, note.Transcript))
	if errors.Is(err, transcript.ErrNotFound) {
		return nil, true, protocol.NewError(protocol.CodeStorageRead, "%s has no transcript for %s", source.CLI, source.Cwd).
			WithHint("Pass --transcript, or the --cwd in which the CLI was started.")
	} else if err != nil {
		return nil, false, WrapTranscriptError(err)
	}
	turn, err := transcript.Read(source.CLI, path, 0)
	if err != nil {
		return nil, errors.Is(err, fs.ErrNotExist), WrapTranscriptError(err)
	}
	r = &protocol.SystemResult{Text: turn.Text, Complete: turn.Complete, TurnError: turn.Error, Transcript: path, Notice: turn.Error}
	if !r.Complete {
		r.Notice = "the turn has not ended"
	}
	return r, false, nil
}

// System reads the latest answer from an agent CLI's transcript.
var System = &operation.Op[protocol.SystemParams, protocol.SystemResult]{
	Spec: operation.Spec{
		Name: "system", Group: operation.GroupReading,
		Summary: "Print the latest answer that an agent CLI recorded in its own transcript",
		Example: "agent-tty system --cli codex --transcript rollout.jsonl",
	},
	Validate: validateSystem,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.SystemParams) (*protocol.SystemResult, error) {
		r, _, err := ReadLatestTurn(p, ctx, c)
		return r, err
	},
	FormatText: func(r *protocol.SystemResult) string { return r.Text },
}

// ExpectSystem polls a transcript until an answer contains a text.
var ExpectSystem = &operation.Op[protocol.ExpectSystemParams, protocol.ExpectSystemResult]{
	Spec: operation.Spec{
		Name: "expect-system", Group: operation.GroupShorthands,
		Summary: "wait up to 120 s until system returns a complete answer that contains a text",
	},
	Validate: func(p *protocol.ExpectSystemParams, c *operation.Caller) error {
		return validateSystem(&p.SystemParams, c)
	},
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.ExpectSystemParams) (*protocol.ExpectSystemResult, error) {
		last := new(protocol.SystemResult)
		matched, err := operation.PollUntil(ctx, operation.ComputeDeadline(p.MaxWait), func() (bool, error) {
			latest, missing, err := ReadLatestTurn(&p.SystemParams, ctx, c)
			if missing {
				last.Notice = err.Error()
				return false, nil
			}
			last = latest
			return err == nil && latest.Complete && strings.Contains(latest.Text, p.Text), err
		})
		if err != nil {
			return nil, err
		}
		r := &protocol.ExpectSystemResult{Matched: matched, TimedOut: !matched, Transcript: last.Transcript, Notice: last.Notice}
		if p.Show || !matched {
			r.Content = &last.Text
		}
		return r, nil
	},
	FormatText: func(r *protocol.ExpectSystemResult) string {
		return *cmp.Or(r.Content, new("matched in "+r.Transcript))
	},
	GetFailure: func(p *protocol.ExpectSystemParams, r *protocol.ExpectSystemResult) *protocol.Error {
		if r.Matched {
			return nil
		}
		return protocol.NewError(protocol.CodeWaitTimeout, "no complete answer contained %q within %v s", p.Text, p.MaxWait).
			WithHint("Read the latest one with `system`.")
	},
}
