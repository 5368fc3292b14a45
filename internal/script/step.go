package script

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agent-tty/home"
	"agent-tty/internal/agentcli"
	"agent-tty/internal/agentcli/transcript"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

func getTranscriptOptions(p *protocol.StepParams) protocol.TranscriptOptions {
	return protocol.TranscriptOptions{CLI: p.SystemCLI, Transcript: p.SystemTranscript}
}

func validateStep(p *protocol.StepParams, _ *operation.Caller) error {
	p.Mode, p.Read = cmp.Or(p.Mode, "shell"), cmp.Or(p.Read, "answer")
	switch {
	case p.Send+p.Expect == "" && len(p.Guard)+len(p.Cleanup) == 0:
		return protocol.NewError(protocol.CodeInvalidInput, "a step requires send, expect, guard or cleanup")
	case slices.Contains(p.Guard, ""):
		return protocol.NewError(protocol.CodeInvalidInput, "guard contains an empty string")
	case strings.Contains(p.Send, "\x00") || len(p.Send) > session.MaxInput:
		return protocol.NewError(protocol.CodeInvalidInput, "send must contain no NUL byte, and be at most %d MiB", session.MaxInput>>20)
	case p.Mode == "claude" && p.Send != "" && strings.TrimSpace(p.Send) == "":
		return protocol.NewError(protocol.CodeInvalidInput, "send is blank, and Enter alone could send a suggestion")
	case p.SystemCLI == string(transcript.Text) && p.SystemTranscript == "":
		return protocol.NewError(protocol.CodeInvalidInput, "systemCli text requires systemTranscript, which is the file to read")
	}
	for _, input := range p.Cleanup {
		_, err := session.ParseKeys([]string{input})
		modifier, _, hasModifier := strings.Cut(strings.ToLower(input), "+")
		if input == "" {
			return protocol.NewError(protocol.CodeInvalidInput, "cleanup contains an empty string")
		} else if err != nil && hasModifier && slices.Contains([]string{"ctrl", "alt", "shift"}, modifier) {
			return protocol.PrefixError(err, "cleanup")
		}
	}
	options := getTranscriptOptions(p)
	err := agentcli.ValidateTranscriptOptions(&options)
	p.SystemTranscript = options.Transcript
	return err
}

// Step guards, sends, expects and cleans up.
var Step = &operation.Op[protocol.StepParams, protocol.StepResult]{
	Spec: operation.Spec{
		Name: "step", Group: operation.GroupConversation, Summary: "Check guards, submit a line, wait for a text, and clean up",
		Example: "agent-tty step app --send 'npm start' --expect 'Listening on' --cleanup Ctrl+C",
	},
	Validate:    validateStep,
	RunInCaller: executeStep,
	FormatText:  func(r *protocol.StepResult) string { return r.Text },
	GetFailure: func(p *protocol.StepParams, r *protocol.StepResult) *protocol.Error {
		const hint = "The result's text is the content of the source."
		switch {
		case r.Matched:
			return nil
		case p.Expect == "":
			return protocol.NewError(protocol.CodeWaitTimeout, "the turn did not end with an answer (%s)", r.Evidence).WithHint(hint)
		case r.TimedOut:
			return protocol.NewError(protocol.CodeWaitTimeout, "the %s did not show %q within %v s", p.Read, p.Expect, p.MaxWait).WithHint(hint)
		}
		return protocol.NewError(protocol.CodeWaitTimeout, "the turn ended (%s) without %q in the %s", r.Evidence, p.Expect, p.Read).WithHint(hint)
	},
}

// stepRun is a step in progress.
type stepRun struct {
	*protocol.StepParams
	c        *operation.Caller
	result   protocol.StepResult
	baseline *int64 // the seq after which output replies to the line
}

func executeStep(ctx context.Context, c *operation.Caller, p *protocol.StepParams) (*protocol.StepResult, error) {
	began := time.Now()
	if _, err := c.FindSession(&p.Target); err != nil {
		return nil, err
	}
	s := &stepRun{StepParams: p, c: c, result: protocol.StepResult{Name: p.Name, Read: p.Read}}
	if err := s.checkGuards(ctx); err != nil {
		return nil, err
	}
	exchange := s.exchangeLine
	if p.Mode == "claude" && p.Send != "" {
		exchange = s.exchangeTurn
	}
	err := exchange(ctx)
	// A step that was refused has started nothing, and its cleanup would interrupt another caller's job.
	if err == nil || s.result.Seq != nil {
		if cleanupErr := s.cleanUp(context.WithoutCancel(ctx)); err == nil && s.result.Matched {
			err = cleanupErr
		}
	}
	s.result.DurationMs = time.Since(began).Milliseconds()
	return &s.result, err
}

// readSource reads the step's source as it is now.
func (s *stepRun) readSource(ctx context.Context) (string, error) {
	switch s.Read {
	case "answer":
		if s.Mode == "claude" {
			return s.readPreviousAnswer(ctx)
		}
		return callForText(ctx, s.c, commands.Answer, &protocol.AnswerParams{Target: s.Target})
	case "history":
		if s.HistoryContext != nil && s.Expect != "" && s.result.Matched {
			return callForText(ctx, s.c, commands.History, &protocol.HistoryParams{Target: s.Target, Around: s.Expect, Context: s.HistoryContext})
		}
		return callForText(ctx, s.c, commands.History, &protocol.HistoryParams{Target: s.Target, Tail: s.HistoryTail})
	case "system":
		recorded, missing, err := agentcli.ReadLatestTurn(s.getSystemParams(), ctx, s.c)
		if missing {
			return "", nil
		} else if err != nil {
			return "", err
		}
		return recorded.Text, nil
	}
	return callForText(ctx, s.c, commands.Screen, &protocol.ScreenParams{Target: s.Target, Full: s.ScreenFull})
}

func (s *stepRun) readPreviousAnswer(ctx context.Context) (string, error) {
	source, note, err := agentcli.LocateTranscripts(getTranscriptOptions(s.StepParams), ctx, s.c, &s.Target)
	if err != nil {
		return "", err
	}
	state, err := agentcli.Composer.Call(ctx, s.c, &agentcli.ComposerParams{Target: s.Target})
	if err != nil {
		return "", err
	}
	return note.FindPreviousAnswer(source, state), nil
}

func (s *stepRun) getSystemParams() *protocol.SystemParams {
	return &protocol.SystemParams{TranscriptOptions: getTranscriptOptions(s.StepParams), Session: s.ID}
}

func callForText[P, R any](ctx context.Context, c *operation.Caller, op *operation.Op[P, R], p *P) (string, error) {
	r, err := op.Call(ctx, c, p)
	if err != nil {
		return "", err
	}
	return strings.TrimRight(op.FormatText(r), "\n"), nil
}

func (s *stepRun) getScope() protocol.Scope {
	if s.Read == "history" {
		return protocol.ScopeHistory
	}
	return protocol.ScopeScreen
}

func (s *stepRun) checkGuards(ctx context.Context) error {
	if len(s.Guard) == 0 {
		return nil
	}
	shown, err := callForText(ctx, s.c, commands.Screen, &protocol.ScreenParams{Target: s.Target}) // this also lets the program settle
	if err != nil {
		return err
	}
	for _, text := range s.Guard {
		// A wait knows soft wraps, the space that ends a prompt, and our own echo.
		now := protocol.WaitConditions{Locator: protocol.Locator{Text: []string{text}}, Scope: s.getScope(), AfterSeq: new(int64(-1)), NoSettle: true}
		result, err := commands.Wait.Call(ctx, s.c, &protocol.WaitParams{Target: s.Target, WaitConditions: now, Timeout: 1})
		if err != nil && !protocol.HasCode(err, protocol.CodeReplay) {
			return err
		}
		present := err == nil && result.Matched
		if !present && (s.Read == "answer" || s.Read == "system" || s.ScreenFull) {
			content, err := s.readSource(ctx)
			if err != nil {
				return err
			}
			present = strings.Contains(content, text)
		}
		if !present {
			return protocol.NewError(protocol.CodeGuardFailed, "the guard %q is not present", text).WithDetails(protocol.ErrorDetails{SessionID: s.ID, Screen: shown})
		}
	}
	return nil
}

// submit returns once the line has been read. The result's CapturedAtSeq is the baseline for the reply.
func (s *stepRun) submit(ctx context.Context, line string) (*protocol.AskResult, error) {
	return agentcli.SubmitLine(ctx, s.c, s.InputTarget, line, s.MaxWait, s.Mode == "claude")
}

func (s *stepRun) exchangeLine(ctx context.Context) (err error) {
	r, deadline := &s.result, operation.ComputeDeadline(s.MaxWait)
	await := s.awaitShown
	if s.Read == "system" {
		await = s.awaitRecorded
	}
	// Each way of waiting first records the existing text, and then sends.
	r.Matched, err = await(ctx, deadline, func() error {
		if s.Send == "" {
			return nil
		}
		sent, err := s.submit(ctx, s.Send)
		if err == nil {
			r.Seq, s.baseline = &sent.Seq, &sent.CapturedAtSeq
		}
		return err
	})
	r.TimedOut = !r.Matched
	if err == nil && r.Text == "" {
		r.Text, err = s.readSource(ctx)
	}
	return err
}

func (s *stepRun) awaitShown(ctx context.Context, deadline time.Time, send func() error) (bool, error) {
	before, err := s.readComposer(ctx)
	if err == nil {
		err = send()
	}
	if err != nil || s.Expect == "" {
		return err == nil, err
	}
	wait := protocol.WaitParams{Target: s.Target, WaitConditions: protocol.WaitConditions{Locator: protocol.Locator{Text: []string{s.Expect}}, Scope: s.getScope(), AfterSeq: s.baseline}, MaxWait: &s.MaxWait}
	if !deadline.IsZero() {
		wait.MaxWait = new(max(time.Until(deadline).Seconds(), 0.001))
	}
	result, err := commands.Wait.Call(ctx, s.c, &wait)
	// A wait treats old text that a full-screen program redraws as new, and misses an echo that a composer has wrapped.
	needsVerification := before.Alt && s.Send != "" || !before.IsAtPrompt && strings.Contains(s.Send, s.Expect)
	if err != nil || !result.Matched || !needsVerification {
		return err == nil && result.Matched, err
	}
	matched := false
	_, err = operation.PollUntil(ctx, deadline, func() (bool, error) {
		now, err := agentcli.Composer.Call(ctx, s.c, &agentcli.ComposerParams{Target: s.Target, AfterSeq: s.result.Seq, Prompt: s.Send, Lead: before.Lead})
		if err != nil {
			return false, err
		}
		matched = !now.Alt && now.AfterEcho == nil && !now.Unsent || s.hasNewMatch(before, now)
		return matched || now.HasEnded, nil
	})
	return matched, err
}

func (s *stepRun) readComposer(ctx context.Context) (*agentcli.ComposerState, error) {
	return agentcli.Composer.Call(ctx, s.c, &agentcli.ComposerParams{Target: s.Target, AfterSeq: new(int64(1 << 62))})
}

// hasNewMatch reports whether the expected text shows, and is neither our echo nor old text that was drawn again.
func (s *stepRun) hasNewMatch(before, now *agentcli.ComposerState) bool {
	count := func(text string) int { return strings.Count(text, s.Expect) }
	switch {
	case now.AfterEcho != nil:
		return count(*now.AfterEcho) > 0 && !now.Unsent || count(now.Screen) > count(before.Screen)+count(s.Send)
	case now.Alt:
		return !now.Unsent && count(now.Screen) > count(before.Screen)
	}
	return count(now.Reply) > 0
}

func (s *stepRun) awaitRecorded(ctx context.Context, deadline time.Time, send func() error) (bool, error) {
	if s.Send == "" && s.Expect != "" {
		result, err := agentcli.ExpectSystem.Call(ctx, s.c, &protocol.ExpectSystemParams{TextExpectation: protocol.TextExpectation{Text: s.Expect, MaxWait: s.MaxWait}, SystemParams: *s.getSystemParams()})
		return err == nil && result.Matched, err
	}
	source, _, err := agentcli.LocateTranscripts(getTranscriptOptions(s.StepParams), ctx, s.c, &s.Target)
	if err != nil {
		return false, err
	}
	watch, err := transcript.NewWatch(source, "")
	if err == nil {
		err = send()
	}
	if err != nil || s.Expect == "" {
		return err == nil, agentcli.WrapTranscriptError(err)
	}
	return operation.PollUntil(ctx, deadline, func() (bool, error) {
		matches, err := watch.Poll()
		for _, m := range agentcli.DropClaimedMatches(matches, home.SessionDir{Home: s.c.Home, ID: s.ID}) {
			s.result.Text = m.Text
			if m.Complete && strings.Contains(m.Text, s.Expect) {
				return true, nil
			}
		}
		return false, agentcli.WrapTranscriptError(err)
	})
}

func (s *stepRun) exchangeTurn(ctx context.Context) error {
	r, fromTurn := &s.result, s.Read == "answer" || s.Read == "system"
	turn := &agentcli.Turn{Caller: s.c, AgentAskParams: &protocol.AgentAskParams{InputTarget: s.InputTarget, Prompt: protocol.Bytes(s.Send), MaxWait: s.MaxWait, TranscriptOptions: getTranscriptOptions(s.StepParams)}}
	turn.AcceptEnd = func(turn *agentcli.Turn) bool {
		ended := turn.Result.Evidence == protocol.EvidenceTranscript
		switch {
		case s.Read == "system" && !ended:
			r.Matched = false
		case fromTurn || s.Expect == "":
			r.Matched = turn.Result.TurnError == "" && strings.Contains(turn.Result.Answer, s.Expect)
		default:
			r.Matched = s.hasNewMatch(turn.Before, turn.State)
		}
		return r.Matched || ended && fromTurn
	}
	reply, err := turn.Run(ctx)
	r.Seq = turn.Probe.AfterSeq
	if err != nil {
		return err
	}
	r.TimedOut, r.Evidence = reply.TimedOut, reply.Evidence
	if !fromTurn {
		r.Text, err = s.readSource(ctx)
	} else if s.Read == "answer" || reply.Evidence == protocol.EvidenceTranscript {
		r.Text = cmp.Or(reply.TurnError, reply.Answer)
	}
	return err
}

// cleanUp tries every input, and tolerates an earlier one having ended the program.
func (s *stepRun) cleanUp(ctx context.Context) (failures error) {
	for _, input := range s.Cleanup {
		_, err := session.ParseKeys([]string{input})
		switch {
		case err == nil && utf8.RuneCountInString(input) > 1:
			_, err = commands.SendKeys.Call(ctx, s.c, &protocol.KeysParams{InputTarget: s.InputTarget, Keys: []string{input}})
		case commands.Unescape(input) != input:
			_, err = commands.Write.Call(ctx, s.c, &protocol.WriteParams{InputTarget: s.InputTarget, Data: protocol.Bytes(input)})
		default:
			_, err = s.submit(ctx, input)
		}
		if err != nil && !protocol.HasCode(err, protocol.CodeSessionNotRunning) {
			failures = errors.Join(failures, protocol.PrefixError(err, "cleanup %q", input))
		}
	}
	return failures
}
