package commands

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
	"agent-tty/session/platform"
)

// Create starts a session.
var Create = &operation.Op[protocol.CreateParams, protocol.CreateResult]{
	Spec: operation.Spec{
		Name: "create", Group: operation.GroupCore, Summary: "Start a program on a new terminal, and print the session's ID",
		Example: "agent-tty create --name app -- bash",
	},
	Validate:    ValidateCreate,
	RunInCaller: createSession,
	FormatText:  func(r *protocol.CreateResult) string { return r.SessionID },
}

const maxScrollback = 10_000_000

// ValidateCreate validates and completes the parameters.
func ValidateCreate(p *protocol.CreateParams, c *operation.Caller) error {
	p.Cols = cmp.Or(p.Cols, new(cmp.Or(c.Config.DefaultCols, 80)))
	p.Rows = cmp.Or(p.Rows, new(cmp.Or(c.Config.DefaultRows, 24)))
	if err := cmp.Or(checkSize(*p.Cols, *p.Rows), home.ValidateName(p.Name)); err != nil {
		return err
	}
	for i, entry := range p.Env {
		if strings.IndexByte(entry, '=') < 1 || strings.Contains(entry, "\x00") {
			// The entry is not quoted, because it may be a secret.
			return protocol.NewError(protocol.CodeInvalidInput, "env entry %d is not NAME=VALUE", i+1)
		}
	}
	if lines := os.Getenv("PTY_MAX_BUFFER_LINES"); p.Scrollback == nil && lines != "" {
		lineCount, err := strconv.Atoi(lines)
		if err != nil || lineCount < 0 {
			return protocol.NewError(protocol.CodeInvalidInput, "PTY_MAX_BUFFER_LINES must be a number of lines, got %q", lines)
		}
		p.Scrollback = &lineCount
	}
	if p.Scrollback != nil && *p.Scrollback > maxScrollback {
		return protocol.NewError(protocol.CodeInvalidInput, "scrollback must be at most %d lines, got %d", maxScrollback, *p.Scrollback)
	}
	if p.MaxLogBytes != 0 && p.MaxLogBytes < record.MinMaxBytes {
		return protocol.NewError(protocol.CodeInvalidInput, "maxLogBytes must be at least %d, got %d", record.MinMaxBytes,
			p.MaxLogBytes)
	}
	var err error
	if p.Cwd, err = filepath.Abs(p.Cwd); err != nil {
		return protocol.WrapError(protocol.CodeStorageRead, err)
	}
	if _, err := os.Stat(p.Cwd + string(filepath.Separator) + "."); err != nil {
		return protocol.NewError(protocol.CodeStorageRead, "cannot use cwd %s: %v", p.Cwd, getRootCause(err)).
			WithHint("Give --cwd a directory that exists.")
	}
	return nil
}

// getRootCause drops the operation and path from a file system error.
func getRootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func checkSize(cols, rows int) error {
	if min(cols, rows) < 1 || max(cols, rows) > home.MaxDimension {
		return protocol.NewError(protocol.CodeInvalidDimensions, "cols and rows must be from 1 to %d, got %dx%d",
			home.MaxDimension, cols, rows)
	}
	return nil
}

func createSession(_ context.Context, c *operation.Caller, p *protocol.CreateParams) (*protocol.CreateResult, error) {
	profile, err := ResolveProfile(c, "", "")
	if err != nil {
		return nil, err
	}
	manifest := protocol.Manifest{
		Version: home.ManifestVersion, CreatedAt: protocol.Now(), Status: protocol.StatusRunning,
		Command: p.Command, Cwd: p.Cwd, Name: p.Name,
		Shell: cmp.Or(p.Shell, c.Config.DefaultShell, platform.GetDefaultShell()),
		Term:  cmp.Or(p.Term, c.Config.DefaultTerm, "xterm-256color"),
		Cols:  *p.Cols, Rows: *p.Rows, CreationCols: *p.Cols, CreationRows: *p.Rows,
		IdleTimeoutMs: *cmp.Or(p.IdleTimeoutMs, &c.Config.IdleTimeoutMs), Scrollback: p.Scrollback, Profile: c.ProfileName,
	}
	if len(manifest.Command) == 0 {
		manifest.Command = []string{manifest.Shell}
	}
	for _, entry := range p.Env {
		if manifest.Env == nil {
			manifest.Env = map[string]string{}
		}
		manifest.Env[entry[:strings.IndexByte(entry, '=')]] = ""
	}
	env := buildEnvironment(c, p, manifest.Term)
	path, err := FindProgram(manifest.Command[0], p.Cwd, getVariable(env, "PATH"))
	if err != nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "cannot start %s: %v", manifest.Command[0], getRootCause(err)).
			WithHint("Give the program and each of its arguments as separate words after --.")
	}
	daemon, err := c.TakePendingDaemon()
	if err != nil {
		return nil, err
	}
	sessionDir := daemon.Dir
	manifest.SessionID = sessionDir.ID
	setVariable(&env, session.IDVariable+"="+sessionDir.ID)
	spec := session.LaunchSpec{
		Home: protocol.Bytes(c.Home), Manifest: manifest, Path: protocol.Bytes(path), Dir: protocol.Bytes(p.Cwd),
		Args: protocol.ConvertStrings[protocol.Bytes](manifest.Command), Env: protocol.ConvertStrings[protocol.Bytes](env),
		Palette: profile.Palette, MaxLogBytes: cmp.Or(p.MaxLogBytes, record.DefaultMaxBytes), Version: GetBuildVersion(),
		Owned: p.Owned,
	}
	registered := make(chan struct{})
	go func() {
		defer close(registered)
		if !c.IsTemporaryHome {
			_ = c.Home.Register() // only `gc --all-homes` and `home list` use the registry
		}
	}()
	isLaunched := false
	err = sessionDir.ClaimName(p.Name, func() error {
		isLaunched = true
		return daemon.Launch(&spec)
	})
	<-registered
	if !isLaunched {
		daemon.Cancel()
		return nil, err
	} else if err != nil {
		_ = session.Sweep(sessionDir, protocol.StatusDestroyed)
		_ = sessionDir.Remove()
		return nil, err
	}
	return &protocol.CreateResult{
		SessionID: sessionDir.ID, CreatedAt: manifest.CreatedAt, Cols: manifest.Cols, Rows: manifest.Rows,
		Shell: manifest.Shell, Name: manifest.Name, Env: manifest.Env, IdleTimeoutMs: manifest.IdleTimeoutMs,
	}, nil
}
