package commands

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// FormatTable aligns tab-separated rows under a header, or returns emptyText if there are no items.
func FormatTable[Item any](header, emptyText string, items []Item, formatRow func(Item) string) string {
	if len(items) == 0 {
		return emptyText
	}
	var table strings.Builder
	writer := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(writer, header)
	for _, item := range items {
		// A line feed in a command or a name must not start a row.
		fmt.Fprintln(writer, operation.EscapeControls(strings.ReplaceAll(formatRow(item), "\n", " ")))
	}
	_ = writer.Flush()
	return table.String()
}

// List lists sessions.
var List = &operation.Op[protocol.ListParams, protocol.ListResult]{
	Spec: operation.Spec{
		Name: "list", Aliases: []string{"ls", "sessions"}, Group: operation.GroupSessions, IgnoresConfig: true,
		Summary: "List the running sessions",
	},
	RunInCaller: func(_ context.Context, c *operation.Caller, p *protocol.ListParams) (*protocol.ListResult, error) {
		return listSessions(c.Home, p.All)
	},
	FormatText: func(r *protocol.ListResult) string {
		return FormatTable("ID\tNAME\tSTATUS\tCOMMAND", "no sessions", r.Sessions, func(s protocol.SessionSummary) string {
			return fmt.Sprintf("%s\t%s\t%s\t%s", s.SessionID, cmp.Or(s.Name, "-"), s.Status, strings.Join(s.Command, " "))
		})
	},
}

func listSessions(h home.Home, includeEnded bool) (*protocol.ListResult, error) {
	listCandidates := h.ListUnretiredSessions
	if includeEnded {
		listCandidates = h.ListSessions
	}
	sessionDirs, err := listCandidates()
	r := &protocol.ListResult{Sessions: []protocol.SessionSummary{}}
	for _, sessionDir := range sessionDirs {
		if !includeEnded && !sessionDir.IsLive() {
			continue
		}
		// One invalid manifest must not hide the other sessions; inspect reports its error.
		manifest, _, err := sessionDir.ReadCurrentManifest()
		if err != nil && includeEnded && !protocol.HasCode(err, protocol.CodeSessionNotFound) {
			r.Sessions = append(r.Sessions,
				protocol.SessionSummary{SessionID: sessionDir.ID, Status: protocol.StatusFailed, Command: []string{}})
		} else if err == nil && (includeEnded || !manifest.Status.IsEnded()) {
			r.Sessions = append(r.Sessions, protocol.SessionSummary{
				SessionID: manifest.SessionID, Status: manifest.Status, Command: manifest.Command,
				CreatedAt: manifest.CreatedAt, Name: manifest.Name, PID: manifest.ChildPID,
			})
		}
	}
	return r, err
}
