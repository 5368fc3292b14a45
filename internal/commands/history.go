package commands

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/screen"
	"agent-tty/session"
)

const (
	defaultTailLines          = 80
	defaultAroundContextLines = 8
)

// History reads the lines of the scrollback and the main screen.
var History = &operation.Op[protocol.HistoryParams, protocol.HistoryResult]{
	Spec: operation.Spec{
		Name: "history", BatchVerb: "history", Group: operation.GroupReading,
		Summary: "Print lines of the scrollback and the main screen",
		Example: "agent-tty history app --pattern 'error|panic' --ignore-case",
	},
	Validate: validateHistory,
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.HistoryParams) (*protocol.HistoryResult, error) {
		r := new(protocol.HistoryResult)
		return r, s.Read(ctx, protocol.ReadPosition{NoSettle: p.NoSettle}, func(v session.View) error {
			r.CapturedAtSeq, r.Notice = v.Seq, v.Notice
			fillHistory(r, v.Term, p)
			return nil
		})
	},
	FormatText: formatHistory,
}

func validateHistory(p *protocol.HistoryParams, _ *operation.Caller) error {
	switch {
	case p.Around != "" && p.Pattern != "":
		return protocol.NewError(protocol.CodeInvalidInput, "--around and --pattern are mutually exclusive")
	case p.Tail != nil && p.Offset != nil:
		return protocol.NewError(protocol.CodeInvalidInput, "--tail and --offset are mutually exclusive")
	}
	_, err := compileHistoryPattern(p)
	return err
}

// compileHistoryPattern returns nil if neither pattern nor around is set.
func compileHistoryPattern(p *protocol.HistoryParams) (*locator.Pattern, error) {
	switch {
	case p.Pattern != "":
		return locator.CompilePattern(p.Pattern, p.IgnoreCase)
	case p.Around != "":
		return locator.CompilePattern(regexp.QuoteMeta(p.Around), p.IgnoreCase)
	}
	return nil, nil
}

func formatHistory(r *protocol.HistoryResult) string {
	var text strings.Builder
	for _, line := range r.Lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

// lineRange is an inclusive range of line numbers.
type lineRange struct{ first, last int64 }

func (r lineRange) countLines() int64 { return r.last - r.first + 1 }

func fillHistory(r *protocol.HistoryResult, t *screen.Terminal, p *protocol.HistoryParams) {
	retained := lineRange{t.GetFirstLineNumber(), t.GetLastLineNumber()}
	// An empty cursor line is not output.
	for line := range t.IterateLines(retained.last) {
		if len(line.Text) == 0 {
			retained.last--
		}
	}
	r.TotalLines, r.DroppedLines = retained.countLines(), retained.first-1
	selected := selectLines(p, t, retained)
	for _, lines := range selected {
		r.MatchedLines += int(lines.countLines())
	}
	offset, limit := *cmp.Or(p.Offset, new(0)), *cmp.Or(p.Limit, &r.MatchedLines)
	hasNoFilter := *p == protocol.HistoryParams{Target: p.Target, NoSettle: p.NoSettle}
	if p.Tail != nil || hasNoFilter {
		offset = max(0, r.MatchedLines-*cmp.Or(p.Tail, new(defaultTailLines)))
	}
	r.Lines = readLines(t, skipLines(selected, int64(offset)), limit)
}

// skipLines removes the first count lines from the ranges.
func skipLines(ranges []lineRange, count int64) []lineRange {
	for len(ranges) > 0 && count >= ranges[0].countLines() {
		count -= ranges[0].countLines()
		ranges = ranges[1:]
	}
	if len(ranges) > 0 {
		ranges[0].first += count
	}
	return ranges
}

func readLines(t *screen.Terminal, ranges []lineRange, limit int) []protocol.HistoryLine {
	lines := []protocol.HistoryLine{}
	if len(ranges) == 0 {
		return lines
	}
	for line := range t.IterateLines(ranges[0].first) {
		if line.Number > ranges[0].last {
			ranges = ranges[1:]
		}
		if len(ranges) == 0 || len(lines) == limit {
			break
		}
		if line.Number >= ranges[0].first {
			lines = append(lines, protocol.HistoryLine{Line: line.Number, Text: string(line.Text)})
		}
	}
	return lines
}

// selectLines returns the ranges that pass the filters, in ascending order.
func selectLines(p *protocol.HistoryParams, t *screen.Terminal, retained lineRange) []lineRange {
	pattern, _ := compileHistoryPattern(p) // validateHistory compiled the same pattern
	if p.SinceSeq != nil {
		retained.first = retained.last + 1
		for line := range t.IterateLinesSince(*p.SinceSeq) {
			retained.first = line.Number
			break
		}
	}
	switch {
	case retained.first > retained.last:
		return nil
	case pattern == nil && p.SinceSeq == nil:
		return []lineRange{retained}
	case p.Around == "":
		return filterLines(p, t, pattern, retained, retained.first)
	}
	for start := range t.IterateTailStarts(retained.first) {
		if selected := filterLines(p, t, pattern, retained, start); len(selected) > 0 {
			return selected
		}
	}
	return nil
}

// filterLines applies the pattern and sinceSeq to the lines from number start on, and adds the context lines.
func filterLines(
	p *protocol.HistoryParams, t *screen.Terminal, pattern *locator.Pattern, retained lineRange, start int64,
) []lineRange {
	var contextLines int64
	if p.Context != nil || p.Around != "" {
		contextLines = min(int64(*cmp.Or(p.Context, new(defaultAroundContextLines))), retained.last)
	}
	var selected []lineRange
	for line := range t.IterateLines(start) {
		isStale := p.SinceSeq != nil && line.Seq <= *p.SinceSeq && len(line.Text) > 0
		if isStale || line.Number > retained.last || pattern != nil && !pattern.Matches(line.Text) {
			continue
		}
		match := lineRange{max(retained.first, line.Number-contextLines), min(retained.last, line.Number+contextLines)}
		switch last := len(selected) - 1; {
		case p.Around != "":
			selected = append(selected[:0], match)
		case last >= 0 && match.first <= selected[last].last+1:
			selected[last].last = match.last
		default:
			selected = append(selected, match)
		}
	}
	return selected
}
