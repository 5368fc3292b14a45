package commands

import (
	"cmp"
	"context"
	"fmt"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// Ledger lists past operations.
var Ledger = &operation.Op[protocol.LedgerParams, protocol.LedgerResult]{
	Spec: operation.Spec{
		Name: "ledger", Group: operation.GroupSessions, SkipLedger: true, IgnoresConfig: true,
		Summary: "List past operations in this home, without any typed text",
	},
	RunInCaller: func(_ context.Context, c *operation.Caller, p *protocol.LedgerParams) (*protocol.LedgerResult, error) {
		entries, err := c.Home.ReadLedger(p.Tail)
		return &protocol.LedgerResult{Entries: entries}, err
	},
	FormatText: func(r *protocol.LedgerResult) string {
		return FormatTable("TIME\tOPERATION\tSESSION\tRESULT\tMS", "no operations", r.Entries, func(e protocol.LedgerEntry) string {
			return fmt.Sprintf("%s\t%s\t%s\t%s\t%d", e.Time, e.Op, cmp.Or(e.SessionID, "-"), cmp.Or(e.Code, "ok"), e.DurationMs)
		})
	},
}
