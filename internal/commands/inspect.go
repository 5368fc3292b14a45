package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

// Inspect describes a session.
var Inspect = &operation.Op[protocol.Target, protocol.InspectResult]{
	Spec:        operation.Spec{Name: "inspect", Group: operation.GroupSessions, IgnoresConfig: true, Summary: "Describe one session"},
	RunInCaller: inspectSession,
	FormatText: func(r *protocol.InspectResult) string {
		manifest := r.Session
		status := string(manifest.Status)
		if manifest.Status != protocol.StatusRunning {
			status += ", " + r.TerminationCategory
		}
		if manifest.ExitCode != nil {
			status += fmt.Sprint(", code ", *manifest.ExitCode)
		}
		return FormatTable("session\t"+manifest.SessionID, "", []string{
			"name\t" + cmp.Or(manifest.Name, "-"), "status\t" + status,
			"command\t" + strings.Join(manifest.Command, " "), "foreground\t" + cmp.Or(r.Foreground, "-"),
			"cwd\t" + manifest.Cwd, fmt.Sprintf("size\t%dx%d", manifest.Cols, manifest.Rows),
			fmt.Sprint("uptime\t", operation.Milliseconds(r.Uptime)),
			fmt.Sprintf("events\t%d (%d bytes)", r.EventCount, r.EventLogBytes),
			fmt.Sprintf("artifacts\t%d (%s)", r.Artifacts.Total, r.Artifacts.Health),
		}, func(row string) string { return row })
	},
}

func inspectSession(ctx context.Context, c *operation.Caller, p *protocol.Target) (*protocol.InspectResult, error) {
	sessionDir, err := c.FindSession(p)
	if err != nil {
		return nil, err
	}
	log := record.Log(sessionDir.Path())
	r := &protocol.InspectResult{
		Artifacts:       summarizeArtifacts(sessionDir),
		RendererRuntime: protocol.RendererRuntime{Backend: rendererBackend, Mode: "live-host", Status: "healthy"},
	}
	lastSeq, endTime := int64(-1), time.Now()
	var hello protocol.HelloResult
	err = c.CallDaemon(ctx, sessionDir, "hello", protocol.HelloParams{Foreground: true}, &hello)
	switch {
	case errors.Is(err, operation.ErrNoDaemon):
		if r.Session, _, err = sessionDir.ReadCurrentManifest(); err != nil {
			return nil, err
		}
		r.UsedOfflineReplay, r.RendererRuntime.Mode, endTime = true, "offline-replay", r.Session.UpdatedAt.Time
		if event, err := log.ReadLastEvent(); err != nil {
			r.Notice = err.Error()
		} else if event != nil {
			lastSeq, endTime = event.Seq, event.Time
		}
	case err != nil:
		return nil, err
	case hello.DaemonStatus == nil:
		return nil, protocol.NewError(protocol.CodeHostUnreachable, "another server listens on the socket of session %s", sessionDir.ID)
	default:
		owner, _ := sessionDir.ReadOwner()
		r.Session, r.Foreground, r.EventLogBytes, lastSeq = hello.Manifest, hello.Foreground, hello.LogBytes, hello.LastSeq
		r.Host = &protocol.Host{CLIVersion: hello.CLIVersion, RPCSocketPath: owner.Socket}
	}
	for name := range r.Session.Env {
		r.Session.Env[name] = "" // the TypeScript tool stored the values
	}
	r.EventCount = lastSeq + 1
	if lastSeq >= 0 {
		r.LastEventSeq = &lastSeq
	}
	r.Uptime, r.TerminationCategory = endTime.Sub(r.Session.CreatedAt.Time).Milliseconds(), getTerminationCategory(&r.Session)
	r.EventLogBytes = cmp.Or(r.EventLogBytes, r.Session.LogBytes)
	if r.EventLogBytes == 0 {
		r.EventLogBytes = log.GetSize()
	}
	r.OldestEventSeq, r.Notice = log.GetOldestSeq(), cmp.Or(r.Notice, session.FormatLossNotice(&r.Session))
	return r, nil
}

func getTerminationCategory(manifest *protocol.Manifest) string {
	switch {
	case manifest.Status == protocol.StatusRunning || manifest.Status == protocol.StatusExiting:
		return "running"
	case manifest.Status == protocol.StatusFailed:
		return cmp.Or(manifest.FailureOrigin, "unknown")
	case manifest.Status != protocol.StatusExited:
		return "destroyed"
	case manifest.ExitSignal != nil:
		return "signal-exit"
	case manifest.ExitCode != nil && *manifest.ExitCode != 0:
		return "nonzero-exit"
	}
	return "clean-exit"
}

func summarizeArtifacts(sessionDir home.SessionDir) protocol.ArtifactSummary {
	artifacts, err := sessionDir.ReadArtifacts()
	r := protocol.ArtifactSummary{Total: len(artifacts), ByKind: map[string]int{}, Health: "healthy"}
	for _, artifact := range artifacts {
		r.ByKind[artifact.Kind]++
		if _, err := os.Stat(sessionDir.GetArtifactPath(artifact)); err != nil {
			r.Missing = append(r.Missing, protocol.MissingArtifact{ID: artifact.ID, Kind: artifact.Kind, Filename: artifact.Filename})
		}
	}
	r.MissingCount = len(r.Missing)
	switch {
	case err != nil:
		r.Health = "manifest-invalid"
	case r.Total == 0:
		r.Health = "no-artifacts"
	case r.MissingCount > 0:
		r.Health = "missing-artifacts"
	}
	return r
}
