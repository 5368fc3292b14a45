package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// sessionLabel is the title and description that a client gave a session. It is stored in the session's directory.
type sessionLabel struct {
	Title       string `json:"title,omitempty" help:"a short title, which also serves as id unless a running session has it"`
	Description string `json:"description,omitempty" help:"what the session is for"`
}

func getLabelPath(sessionDir home.SessionDir) string {
	return filepath.Join(sessionDir.Path(), "label.json")
}

type spawnParams struct {
	Command string               `json:"command" arg:"COMMAND" help:"the program, without its arguments"`
	Args    []string             `json:"args,omitempty" help:"its arguments"`
	Workdir string               `json:"workdir,omitempty" help:"the directory to start in (default the server's)"`
	Env     protocol.Environment `json:"env,omitempty" help:"variables for the program"`
	Cols    int                  `json:"cols" default:"120" help:"width in cells"`
	Rows    int                  `json:"rows" default:"40" help:"height in cells"`
	sessionLabel
}

// sessionSummary describes a session.
type sessionSummary struct {
	ID string
	sessionLabel
	Status     string
	Command    []string
	PID        *int
	ExitCode   *int
	ExitSignal *string
}

// formatLine returns the summary as one line, followed by the non-empty extra facts.
func (s *sessionSummary) formatLine(extraFacts ...string) string {
	facts := []string{"id " + s.ID, formatIf(s.Title != "", "title %q", s.Title), s.Status, formatExit(s.ExitCode, s.ExitSignal)}
	if s.PID != nil && s.Status == "running" {
		facts = append(facts, fmt.Sprint("pid ", *s.PID))
	}
	return strings.Join(slices.DeleteFunc(append(facts, extraFacts...), func(fact string) bool { return fact == "" }), "; ")
}

// summarizeSession reports a session whose manifest is damaged as killed.
func summarizeSession(sessionDir home.SessionDir) *sessionSummary {
	m, _, _ := sessionDir.ReadCurrentManifest()
	s := &sessionSummary{
		ID: sessionDir.ID, sessionLabel: sessionLabel{Title: m.Name}, Status: "killed",
		Command: m.Command, PID: m.ChildPID, ExitCode: m.ExitCode, ExitSignal: m.ExitSignal,
	}
	if m.Status == protocol.StatusRunning {
		s.Status = "running"
	} else if (m.Status == protocol.StatusExited || m.Status == protocol.StatusExiting) && m.ExitSignal == nil {
		s.Status = "exited"
	}
	if data, err := os.ReadFile(getLabelPath(sessionDir)); err == nil {
		_ = json.Unmarshal(data, &s.sessionLabel)
	}
	return s
}

func spawnSession(ctx context.Context, c *operation.Caller, p *spawnParams) (any, *protocol.Error) {
	launch := protocol.CreateParams{Cwd: p.Workdir, Env: p.Env, Cols: &p.Cols, Rows: &p.Rows}
	launch.Command = append([]string{p.Command}, p.Args...)
	// Titles may repeat, but the names of running sessions are unique.
	if holder, err := c.Home.FindSession(p.Title); home.ValidateName(p.Title) == nil && (err != nil || !holder.IsLive()) {
		launch.Name = p.Title
	}
	result, failure := c.Perform(ctx, commands.Create, &launch)
	if failure != nil {
		if strings.HasPrefix(failure.Message, "cannot start "+p.Command) {
			failure.Hint = "Give the program alone as command, and each of its arguments in args."
		}
		return nil, failure
	}
	sessionDir := home.SessionDir{Home: c.Home, ID: result.(*protocol.CreateResult).SessionID}
	if p.sessionLabel != (sessionLabel{}) {
		_ = os.WriteFile(getLabelPath(sessionDir), protocol.Marshal(p.sessionLabel, ""), 0o600) // the label is optional
	}
	return summarizeSession(sessionDir).formatLine(), nil
}

type killParams struct {
	protocol.Target
	Cleanup bool `json:"cleanup,omitempty" help:"also delete its recording, and the screenshots and exports that are stored with it"`
}

func killSession(ctx context.Context, c *operation.Caller, p *killParams) (any, *protocol.Error) {
	sessionDir, err := c.FindSession(&p.Target)
	if err != nil {
		return nil, protocol.ToError(err)
	}
	if _, failure := c.Perform(ctx, commands.Destroy, &protocol.DestroyParams{ID: sessionDir.ID}); failure != nil {
		return nil, failure
	}
	result := summarizeSession(sessionDir).formatLine(formatIf(p.Cleanup, "recording deleted"))
	if p.Cleanup {
		if err := sessionDir.Remove(); err != nil {
			return nil, protocol.ToError(protocol.WrapError(protocol.CodeStorageWrite, err))
		}
	}
	return result, nil
}

func listSessions(ctx context.Context, c *operation.Caller, _ *struct{}) (any, *protocol.Error) {
	listed, failure := c.Perform(ctx, commands.List, &protocol.ListParams{})
	if failure != nil {
		return nil, failure
	}
	running := map[string]bool{}
	for _, s := range listed.(*protocol.ListResult).Sessions {
		running[s.SessionID] = true
	}
	sessionDirs, err := c.Home.ListSessions()
	if err != nil {
		return nil, protocol.ToError(err)
	}
	const maxEndedSessions = 50
	var summaries []*sessionSummary
	endedCount := 0
	for _, sessionDir := range slices.Backward(sessionDirs) {
		if !running[sessionDir.ID] {
			if endedCount < maxEndedSessions && isBeingCreated(sessionDir) {
				continue
			}
			endedCount++
		}
		if running[sessionDir.ID] || endedCount <= maxEndedSessions {
			summaries = append(summaries, summarizeSession(sessionDir))
		}
	}
	slices.Reverse(summaries)
	lines := make([]string, len(summaries))
	var group errgroup.Group
	group.SetLimit(maxConcurrentReplays)
	for index, summary := range summaries {
		group.Go(func() error {
			command := fmt.Sprintf("command %.200q", strings.Join(summary.Command, " "))
			description := formatIf(summary.Description != "", "description %q", summary.Description)
			lines[index] = summary.formatLine(formatLineCount(ctx, c, summary.ID), command, description)
			return nil
		})
	}
	_ = group.Wait() // no function returns an error
	omitted := formatIf(endedCount > maxEndedSessions, "%d older ended sessions omitted", endedCount-maxEndedSessions)
	return appendFooter(strings.Join(lines, "\n"), omitted, formatIf(len(lines) == 0, "no sessions")), nil
}

const maxConcurrentReplays = 8

func isBeingCreated(sessionDir home.SessionDir) bool {
	_, err := sessionDir.ReadManifest()
	return protocol.HasCode(err, protocol.CodeSessionNotFound)
}

// formatLineCount returns "" for a daemon that does not respond.
func formatLineCount(ctx context.Context, c *operation.Caller, sessionID string) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	params := protocol.HistoryParams{Target: protocol.Target{ID: sessionID}, Limit: new(0), NoSettle: true}
	history, err := commands.History.Call(ctx, c, &params)
	if err != nil {
		return ""
	}
	return fmt.Sprint(history.TotalLines, " lines")
}
