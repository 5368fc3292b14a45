package commands

import (
	"cmp"
	"context"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

func validateAsk(p *protocol.AskParams, c *operation.Caller) error {
	if err := validateSnapshotOptions(&p.SnapshotOptions); err != nil {
		return err
	}
	if p.Prompt != nil && *p.Prompt == "" && p.File == "" {
		return nil
	}
	p.Prompt = cmp.Or(p.Prompt, new(protocol.Bytes))
	return ResolveText(p.Prompt, &p.File, "prompt", c.ReadText)
}

// getPromptLine drops a final newline, which Enter stands for. After an indented line it stays, as the blank line that ends a block.
func getPromptLine(p *protocol.AskParams) string {
	text := strings.ReplaceAll(string(*p.Prompt), "\r\n", "\n")
	line := strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	if i := strings.LastIndexByte(line, '\n'); i >= 0 && strings.IndexAny(line[i+1:], " \t") == 0 {
		return text
	}
	return line
}

// Ask submits a line and returns the reply.
var Ask = &operation.Op[protocol.AskParams, protocol.AskResult]{
	Spec: operation.Spec{
		Name: "ask", BatchVerb: "ask", Group: operation.GroupConversation, Summary: "Submit a line to any program, and return its reply",
		Details: "It returns when the program is ready for input again. If only silence shows that, complete is false.",
		Example: "agent-tty ask repl '6*7'",
	},
	Validate: validateAsk,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.AskParams) (*protocol.AskResult, error) {
		return askSession(ctx, s, p, "")
	}),
	FormatText: formatReply,
	GetFailure: getReplyFailure,
}

func askSession(ctx context.Context, s *session.Session, p *protocol.AskParams, guard string) (*protocol.AskResult, error) {
	reply, err := s.Ask(ctx, session.Question{
		Text: getPromptLine(p), IdleTime: operation.Milliseconds(*cmp.Or(p.IdleMs, new(500))), IsIdleStrict: p.IdleMs != nil,
		Timeout: operation.Seconds(p.MaxWait), Guard: guard, IsGapForced: p.AlwaysGap, SubmitOnly: p.SubmitOnly,
	})
	if err == nil {
		reply.Answer = CutAfterQuery(reply.Answer, p.Query)
	}
	return reply, err
}

// CutAfterQuery searches only the reply, so that an earlier exchange cannot answer for this one.
func CutAfterQuery(reply, query string) string {
	if i := strings.LastIndex(reply, query); i >= 0 && query != "" {
		return strings.TrimLeft(reply[i+len(query):], " \n")
	}
	return reply
}

func formatReply(r *protocol.AskResult) string {
	return formatAttached(r.Snapshot, strings.Trim(r.Answer+"\n"+r.Prompt, "\n"))
}

func getReplyFailure(p *protocol.AskParams, r *protocol.AskResult) *protocol.Error {
	if !r.TimedOut {
		return nil
	}
	return protocol.NewError(protocol.CodeWaitTimeout, "%s was still replying after %v s", r.Foreground, p.MaxWait)
}

func validateFollowUp(p *protocol.FollowUpParams, c *operation.Caller) error {
	return cmp.Or(RequireGuard(p.ExpectLast), validateAsk(&p.AskParams, c))
}

// RequireGuard rejects an empty --expect-last.
func RequireGuard(expectLast string) error {
	if expectLast == "" {
		return protocol.NewError(protocol.CodeInvalidInput, "follow-up requires --expect-last").WithHint("To ask without a guard, use `ask`.")
	}
	return nil
}

// FollowUp is Ask with a guard.
var FollowUp = &operation.Op[protocol.FollowUpParams, protocol.AskResult]{
	Spec:     operation.Spec{Name: "follow-up", BatchVerb: "followUp", Group: operation.GroupConversation, Summary: "Ask, but only if the previous answer contains a text"},
	Validate: validateFollowUp,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.FollowUpParams) (*protocol.AskResult, error) {
		return askSession(ctx, s, &p.AskParams, p.ExpectLast)
	}),
	FormatText: formatReply,
	GetFailure: func(p *protocol.FollowUpParams, r *protocol.AskResult) *protocol.Error {
		return getReplyFailure(&p.AskParams, r)
	},
}

// Answer reads what followed a prompt.
var Answer = &operation.Op[protocol.AnswerParams, protocol.AnswerResult]{
	Spec: operation.Spec{Name: "answer", BatchVerb: "answer", Group: operation.GroupReading, Summary: "Print what followed the last match of a prompt"},
	RunInSession: func(ctx context.Context, s *session.Session, p *protocol.AnswerParams) (*protocol.AnswerResult, error) {
		text, seq, err := s.GetAnswer(ctx, p.Query, p.NoSettle)
		return toResult(protocol.AnswerResult{Text: text, CapturedAtSeq: seq}, err)
	},
	FormatText: func(r *protocol.AnswerResult) string { return r.Text },
}
