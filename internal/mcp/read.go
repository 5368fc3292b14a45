package mcp

import (
	"context"
	"fmt"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
)

type readParams struct {
	protocol.Target
	Offset     int    `json:"offset" default:"0" help:"skip this many lines, or with a pattern this many matches"`
	Limit      int    `json:"limit" default:"500" help:"return at most this many"`
	Pattern    string `json:"pattern,omitempty" help:"only lines that match this RE2 expression"`
	IgnoreCase bool   `json:"ignoreCase,omitempty" help:"match the pattern in any letter case"`
}

// maxLineLength is the most characters returned of a line.
const maxLineLength = 2000

func readLines(ctx context.Context, c *operation.Caller, p *readParams) (any, *protocol.Error) {
	// No more lines than this can fit, so no more are fetched.
	p.Limit = min(p.Limit, maxResultBytes/len("00001| \n"))
	params := protocol.HistoryParams{Target: p.Target, Offset: &p.Offset, Limit: &p.Limit, Pattern: p.Pattern, IgnoreCase: p.IgnoreCase}
	result, failure := c.Perform(ctx, commands.History, &params)
	if failure != nil {
		return nil, failure
	}
	snapshot, err := commands.Screen.Call(ctx, c, &protocol.ScreenParams{Target: p.Target, NoSettle: true})
	if err != nil {
		return nil, protocol.ToError(err)
	}
	lines, unit := result.(*protocol.HistoryResult), "lines"
	if snapshot.IsAltScreen {
		lines, unit = p.selectRows(*snapshot.Text), "rows of a full-screen program's screen"
	}
	if p.Pattern != "" {
		unit = fmt.Sprintf("matches in %d %s", lines.TotalLines, unit)
	}
	var b strings.Builder
	const footerBytes = 500
	count, encodedSize := 0, footerBytes
	for _, line := range lines.Lines {
		text := fmt.Sprintf("%.*s", maxLineLength, line.Text)
		if len(text) < len(line.Text) {
			text += "..."
		}
		text = fmt.Sprintf("%05d| %s\n", line.Line, text)
		encodedSize += measureEncoded(text)
		if encodedSize > maxResultBytes {
			break
		}
		b.WriteString(text)
		count++
	}
	statusParts := []string{fmt.Sprintf("%d of %d %s", count, lines.MatchedLines, unit)}
	if next := p.Offset + count; next < lines.MatchedLines {
		statusParts = append(statusParts, fmt.Sprint("go on with offset ", next))
	}
	if lines.DroppedLines > 0 {
		statusParts = append(statusParts, fmt.Sprint(lines.DroppedLines, " older lines are no longer kept"))
	}
	if lines.Notice != "" {
		statusParts = append(statusParts, lines.Notice)
	}
	s := summarizeSession(home.SessionDir{Home: c.Home, ID: snapshot.SessionID})
	if s.Status == "exited" && s.ExitCode != nil {
		s.Status += fmt.Sprint(" with code ", *s.ExitCode)
	}
	fmt.Fprintf(&b, "[%s; %s]", strings.Join(statusParts, "; "), s.Status)
	return b.String(), nil
}

// selectRows filters a screen's rows as history filters lines.
func (p *readParams) selectRows(screen string) *protocol.HistoryResult {
	pattern, _ := locator.CompilePattern(p.Pattern, p.IgnoreCase) // history has compiled it
	r := new(protocol.HistoryResult)
	for row := range strings.SplitSeq(strings.TrimRight(screen, "\n"), "\n") {
		r.TotalLines++
		if p.Pattern != "" && !pattern.Matches([]byte(row)) {
			continue
		}
		r.MatchedLines++
		if r.MatchedLines > p.Offset && len(r.Lines) < p.Limit {
			r.Lines = append(r.Lines, protocol.HistoryLine{Line: r.TotalLines, Text: row})
		}
	}
	return r
}
