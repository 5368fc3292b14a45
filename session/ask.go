package session

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"time"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/record/echo"
	"agent-tty/record/prompt"
	"agent-tty/screen"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

// Question is a line for any program.
type Question struct {
	Text string
	// IdleTime of silence ends the reply of a program that reads, or of any program if IsIdleStrict.
	IdleTime     time.Duration
	IsIdleStrict bool
	Timeout      time.Duration
	Guard        string // text that the previous answer must contain
	IsGapForced  bool   // leave a gap before Enter, whatever the program's modes
	// SubmitOnly returns once the line has been read, with the baseline for its reply as CapturedAtSeq.
	// Unless IsGapForced marks it as meant for a composer, a shell at its prompt gets it as from Run.
	SubmitOnly bool
}

// askCall is one call to Ask.
type askCall struct {
	Question
	session  *Session
	deadline time.Time
	// wasTypedAhead is set if the line lay unread, so that a line editor may have echoed it again.
	wasTypedAhead bool
}

// Ask submits a line once it has a reader, and returns the reply. It is the one way in which ask, step and the agent verbs submit.
func (s *Session) Ask(ctx context.Context, question Question) (*protocol.AskResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := &askCall{Question: question, session: s, deadline: computeDeadline(question.Timeout)}
	if err := s.requireRunning(); err != nil {
		return nil, err
	}
	if isAcquired, err := s.mu.acquire(ctx, call.deadline, s.askQueue); err != nil {
		return nil, err
	} else if !isAcquired {
		return nil, protocol.NewError(protocol.CodeSessionBusy, "an earlier ask still awaits its reply, so nothing was sent").
			WithHint("Ask again later.").WithDetails(s.buildErrorDetails())
	}
	defer s.askQueue.release()
	// The modes of a program that is still starting are not final.
	if _, err := s.awaitDecision(ctx, call.deadline, readiness.DecideText); err != nil {
		return nil, err
	}
	lines := call.splitLines()
	result, err := call.submit(ctx, lines[0])
	if err != nil || question.SubmitOnly {
		return result, err
	}
	baseline, replies := result.CapturedAtSeq, ""
	for index, line := range lines {
		isLast := index == len(lines)-1
		if err := call.awaitReply(ctx, baseline, line, isLast, result); err != nil {
			return nil, err
		}
		if result.Answer != "" {
			replies += result.Answer + "\n"
		}
		if isLast || result.TimedOut || s.hasEnded {
			break
		}
		sent, err := s.input.send(ctx, buildLineEvent(lines[index+1]), InputOptions{}, call.buildStrokes(lines[index+1])...)
		if err != nil {
			return nil, err
		}
		baseline, call.wasTypedAhead = sent.Seq, false
	}
	result.Answer = strings.TrimSuffix(replies, "\n")
	return result, nil
}

// splitLines returns what is submitted with each Enter. Without bracketed paste, each line waits for
// its own prompt, which would otherwise be part of the answer. So does the blank line that ends a block.
func (call *askCall) splitLines() []string {
	text, endsBlock := strings.CutSuffix(call.Text, "\n")
	terminal := call.session.state.Term
	switch {
	case call.SubmitOnly:
		return []string{text}
	case !call.IsGapForced && !terminal.GetModes().BracketedPaste && prompt.IsPrompt(prompt.GetTextBeforeCursor(terminal)):
		return strings.Split(call.Text, "\n")
	case endsBlock:
		return []string{text, ""}
	}
	return []string{text}
}

func buildLineEvent(line string) *record.Event {
	return &record.Event{Type: record.InputText, Data: []byte(line + "\r"), Payload: record.Payload{Submitted: true}}
}

func (call *askCall) buildStrokes(line string) []stroke {
	return buildLineStrokes(line, call.session.state.Term.GetModes().BracketedPaste, call.IsGapForced)
}

// submit sends the line. The result's CapturedAtSeq is the seq after which output replies to it.
func (call *askCall) submit(ctx context.Context, line string) (*protocol.AskResult, error) {
	s := call.session
	if call.Guard != "" {
		if err := call.checkGuard(ctx); err != nil {
			return nil, err
		}
	}
	startTime := time.Now()
	var isReading bool
	decide := func(o *readiness.Observation) (decision readiness.Decision) {
		// Half the time is kept for a program that draws no prompt.
		mayAwaitPrompt := call.Timeout == 0 || time.Since(startTime) < call.Timeout/2
		decision = call.decideReader(o, mayAwaitPrompt)
		isReading = decision.Verdict == readiness.Proceed && (o.Shell.Phase.IsReading() || o.GetActivity().Reading || !o.GetMode().Canonical)
		if decision.Verdict == readiness.Proceed && !isReading && o.HasPendingInput() { // earlier input must not be discarded with ours
			return readiness.Decision{RetryAfter: o.GetPollInterval()}
		}
		return decision
	}
	command := newRunCall(s, Command{Text: line, Timeout: call.Timeout, NoWait: true})
	command.acceptsLines = true
	run, decision, err := command.submit(ctx, decide)
	switch {
	case err != nil:
		return nil, err
	case run != nil:
		_, err := command.awaitResult(ctx, run)
		return &protocol.AskResult{Seq: run.seq, CapturedAtSeq: run.seq}, err
	case decision.Verdict == readiness.Fail:
		return nil, NewShellAtPromptError(s.buildErrorDetails())
	case decision.Verdict != readiness.Proceed:
		details := s.buildErrorDetails()
		const format = "%s did not prompt for a line within %v, so nothing was sent"
		return nil, protocol.NewError(protocol.CodeSessionBusy, format, cmp.Or(details.Foreground, "the program"), call.Timeout).
			WithHint("Wait for the job to finish, stop it with `send-keys Ctrl+C`, or send it text with `type`.").WithDetails(details)
	}
	sent, err := s.input.deliver(ctx, buildLineEvent(line), InputOptions{}, call.buildStrokes(line))
	s.input.semaphore.release()
	result := &protocol.AskResult{Seq: sent.Seq, CapturedAtSeq: sent.Seq}
	if err == nil && !isReading {
		result.CapturedAtSeq, err = call.awaitRead(ctx, sent.Seq)
	}
	return result, err
}

func (call *askCall) decideReader(o *readiness.Observation, mayAwaitPrompt bool) readiness.Decision {
	decide := readiness.DecideLine
	switch {
	case call.SubmitOnly && call.IsGapForced:
		decide = readiness.DecideComposerLine
	case call.SubmitOnly:
		return readiness.DecideCommandOrLine(o, mayAwaitPrompt)
	}
	decision := decide(o, mayAwaitPrompt)
	if decision.Verdict == readiness.Proceed {
		decision.Evidence = readiness.ReadsInput // the line is typed, even at a shell's prompt
	}
	return decision
}

// NewShellAtPromptError refuses a prompt that was meant for an agent CLI.
func NewShellAtPromptError(details protocol.ErrorDetails) error {
	return protocol.NewError(protocol.CodeGuardFailed, "a shell is at its prompt, and would run the text as a command").
		WithHint("Nothing was sent. Start the agent CLI with `claude start %s`.", details.SessionID).WithDetails(details)
}

// awaitRead waits until a line that may have been typed ahead is read, and returns the last seq before that.
// If the job leaves the line to the shell, the rest of the job's output is no reply to it.
func (call *askCall) awaitRead(ctx context.Context, seq int64) (baseline int64, err error) {
	s := call.session
	baseline = seq
	decision, err := s.awaitDecision(ctx, call.deadline, func(o *readiness.Observation) readiness.Decision {
		decision := readiness.DecideLineRead(o)
		if !o.HasEnded && o.HasPendingInput() {
			baseline, call.wasTypedAhead = s.state.Seq, o.SinceInput >= readiness.AfterLineSleepTimeout
		}
		return decision
	})
	if err == nil && decision.Verdict == readiness.Wait {
		s.pty.DiscardPendingInput() // or whatever reads next would get the line
		return 0, protocol.NewError(protocol.CodeWaitTimeout, "no program read the line within %v, so it was discarded", call.Timeout).
			WithHint("Wait for the job to finish, or stop it with `send-keys Ctrl+C`.").WithDetails(s.buildErrorDetails())
	}
	return max(baseline, s.shell.startSeq), err
}

func (call *askCall) checkGuard(ctx context.Context) error {
	s := call.session
	if err := s.awaitSettled(ctx, false); err != nil {
		return err
	}
	if previous := extractLastReply(s.state, call.findReplyEnd()); !strings.Contains(previous, call.Guard) {
		return NewGuardError(s.Dir.ID, call.Guard, previous)
	}
	return nil
}

// NewGuardError is the error for a previous answer that lacks the expected text.
func NewGuardError(sessionID, expected, previous string) error {
	return protocol.NewError(protocol.CodeGuardFailed, "the previous answer does not contain %q", expected).
		WithDetails(protocol.ErrorDetails{SessionID: sessionID, Output: previous})
}

func (call *askCall) findReplyEnd() (end screen.TextPosition) {
	s := call.session
	s.observe(time.Now(), func(o *readiness.Observation) { end = findReplyEnd(s.state, o.IsReading) })
	return end
}

func (call *askCall) awaitReply(ctx context.Context, baseline int64, line string, isLast bool, result *protocol.AskResult) error {
	s := call.session
	question := readiness.Question{Seq: baseline, IdleTime: call.IdleTime, IsIdleStrict: call.IsIdleStrict}
	if !isLast {
		question.IdleTime, question.IsIdleStrict, question.HasNextLine = readiness.SettleSilence, false, true
	}
	question.HasReply = func() bool { return extractReply(s.state, baseline, findReplyEnd(s.state, nil)) != "" }
	decision, err := s.awaitDecision(ctx, call.deadline, func(o *readiness.Observation) readiness.Decision {
		return readiness.DecideReply(o, question)
	})
	if err != nil {
		return err
	}
	end, promptText := call.findReplyEnd(), s.state.Echoes.Prompt
	result.Answer, result.CapturedAtSeq = extractReply(s.state, baseline, end), s.state.Seq
	firstLine, rest, _ := strings.Cut(result.Answer, "\n")
	if line == "" && firstLine == promptText || call.wasTypedAhead && echo.IsAfterAnyPrompt(firstLine, line) {
		result.Answer = rest // the line was drawn again with its prompt
	}
	cursorLine, _ := s.state.Term.GetCursorLine()
	result.Prompt = ""
	if s.shell.Phase != shell.PhaseAtPrompt && end.IsSet && (promptText == "" || !bytes.HasSuffix(cursorLine.Text, []byte(promptText))) {
		result.Prompt = string(cursorLine.Text)
	}
	result.Complete = decision.Verdict == readiness.Proceed && decision.Evidence != readiness.Silence
	switch decision.Evidence {
	case readiness.SessionEnded:
		result.Evidence = protocol.EvidenceExit
	case readiness.HookedPrompt, readiness.DrawnPrompt:
		result.Evidence = protocol.EvidencePrompt
	case readiness.BlockedOnInput:
		result.Evidence = protocol.EvidenceInput
	case readiness.Silence:
		result.Evidence = protocol.EvidenceIdle
	default:
		result.Evidence, result.TimedOut = protocol.EvidenceTimeout, true
		result.Screen, result.Foreground = getScreenText(s.state.Term), s.getForegroundName()
	}
	return nil
}
