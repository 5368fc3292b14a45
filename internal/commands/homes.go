package commands

import (
	"context"
	"fmt"
	"slices"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// HomeList lists homes.
var HomeList = &operation.Op[protocol.HomeListParams, protocol.HomeListResult]{
	Spec: operation.Spec{
		Name: "home list", Group: operation.GroupSessions, IgnoresConfig: true, Summary: "List the homes that have running sessions",
	},
	RunInCaller: func(_ context.Context, _ *operation.Caller, p *protocol.HomeListParams) (*protocol.HomeListResult, error) {
		entries, err := home.ListRegisteredHomes()
		r := &protocol.HomeListResult{Homes: []protocol.HomeSummary{}}
		for _, entry := range entries {
			sessionDirs, _ := entry.Path.ListSessions()
			active, _ := listSessions(entry.Path, false)
			if entry.Path.Exists() && (p.All || len(active.Sessions) > 0) {
				r.Homes = append(r.Homes, protocol.HomeSummary{
					Path: string(entry.Path), ActiveSessions: len(active.Sessions), TotalSessions: len(sessionDirs),
					LastSeenAt: entry.GetLastSeenTime(),
				})
			}
		}
		slices.SortFunc(r.Homes, func(a, b protocol.HomeSummary) int { return b.LastSeenAt.Compare(a.LastSeenAt.Time) })
		return r, err
	},
	FormatText: func(r *protocol.HomeListResult) string {
		return FormatTable("HOME\tRUNNING\tSESSIONS", "no homes", r.Homes, func(h protocol.HomeSummary) string {
			return fmt.Sprintf("%s\t%d\t%d", h.Path, h.ActiveSessions, h.TotalSessions)
		})
	},
}

// HomeForget deregisters a home.
var HomeForget = &operation.Op[protocol.HomeForgetParams, protocol.HomeForgetResult]{
	Spec: operation.Spec{
		Name: "home forget", Group: operation.GroupSessions, IgnoresConfig: true,
		Summary: "Remove a home from the registry, and keep its files",
	},
	RunInCaller: func(_ context.Context, _ *operation.Caller, p *protocol.HomeForgetParams) (*protocol.HomeForgetResult, error) {
		h, err := home.Open(p.Path)
		if err != nil {
			return nil, err
		}
		wasRegistered, err := h.Unregister()
		return &protocol.HomeForgetResult{Path: string(h), Forgotten: wasRegistered}, err
	},
	FormatText: func(r *protocol.HomeForgetResult) string {
		if r.Forgotten {
			return "forgot " + r.Path
		}
		return r.Path + " was not registered"
	},
}
