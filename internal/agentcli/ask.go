package agentcli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"agent-tty/home"
	"agent-tty/internal/agentcli/transcript"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
)

const (
	// defaultIdleTime ends a turn that no transcript records. It gives a late transcript time to appear.
	defaultIdleTime = 2 * time.Second
	// enterRetryDelay is how long a prompt must remain in the box of a reading program before Enter is pressed again.
	enterRetryDelay = 600 * time.Millisecond
	maxRetries      = 3

	dialogNotice = "the program waits for a choice: read it with `screen`, and answer it with `send-keys`"
)

func validateAsk(p *protocol.AgentAskParams, c *operation.Caller) error {
	if err := commands.ResolveText(&p.Prompt, &p.File, "prompt", c.ReadText); err != nil {
		return err
	} else if strings.TrimSpace(string(p.Prompt)) == "" {
		return protocol.NewError(protocol.CodeInvalidInput, "the prompt is blank, and Enter alone could send a suggestion")
	}
	return ValidateTranscriptOptions(&p.TranscriptOptions)
}

// ClaudeAsk runs one turn with an agent CLI.
var ClaudeAsk = &operation.Op[protocol.AgentAskParams, protocol.AgentAskResult]{
	Spec: operation.Spec{
		Name: "claude ask", Group: operation.GroupConversation, Summary: "Submit a prompt to an agent CLI exactly once, and return its answer",
		Details: "It finishes on the turn's end in the CLI's transcript when there is one, and otherwise by idleness; evidence says which.",
		Example: "agent-tty claude ask helper 'Why does the build fail?' --max-wait 600",
	},
	Validate: validateAsk,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.AgentAskParams) (*protocol.AgentAskResult, error) {
		return (&Turn{Caller: c, AgentAskParams: p}).Run(ctx)
	},
	FormatText: formatAgentAnswer, GetFailure: getAgentFailure,
}

func formatAgentAnswer(r *protocol.AgentAskResult) string { return r.Answer }

func getAgentFailure(p *protocol.AgentAskParams, r *protocol.AgentAskResult) *protocol.Error {
	switch {
	case r.TimedOut:
		return protocol.NewError(protocol.CodeWaitTimeout, "the turn had not ended after %v s", p.MaxWait).
			WithHint("The prompt was sent, so do not ask again: continue with `expect-system --session %s` or `wait`.", p.ID)
	case r.TurnError != "":
		return protocol.NewError(protocol.CodeCommandFailed, "the turn ended without an answer: %s", r.TurnError).WithHint("Read the screen, then ask again.")
	}
	return nil
}

func validateFollowUp(p *protocol.AgentFollowUpParams, c *operation.Caller) error {
	return cmp.Or(commands.RequireGuard(p.ExpectLast), validateAsk(&p.AgentAskParams, c))
}

// ClaudeFollowUp is ClaudeAsk with a guard.
var ClaudeFollowUp = &operation.Op[protocol.AgentFollowUpParams, protocol.AgentAskResult]{
	Spec:     operation.Spec{Name: "claude follow-up", Group: operation.GroupConversation, Summary: "Ask an agent CLI, but only if its previous answer contains a text"},
	Validate: validateFollowUp,
	RunInCaller: func(ctx context.Context, c *operation.Caller, p *protocol.AgentFollowUpParams) (*protocol.AgentAskResult, error) {
		return (&Turn{Caller: c, AgentAskParams: &p.AgentAskParams, guard: p.ExpectLast}).Run(ctx)
	},
	FormatText: formatAgentAnswer,
	GetFailure: func(p *protocol.AgentFollowUpParams, r *protocol.AgentAskResult) *protocol.Error {
		return getAgentFailure(&p.AgentAskParams, r)
	},
}

// Turn is one prompt and the wait for its answer.
type Turn struct {
	*protocol.AgentAskParams
	Caller *operation.Caller
	guard  string
	// AcceptEnd, if set, can reject an end that the evidence suggests.
	AcceptEnd func(*Turn) bool

	sessionDir    home.SessionDir
	note          agentNote
	watch         *transcript.Watch
	Probe         ComposerParams
	Before, State *ComposerState
	unsentSince   time.Time
	Result        protocol.AgentAskResult
}

// Run submits the prompt and waits for the turn to end.
func (turn *Turn) Run(ctx context.Context) (*protocol.AgentAskResult, error) {
	deadline := operation.ComputeDeadline(turn.MaxWait)
	if err := turn.submit(ctx); err != nil {
		return nil, err
	}
	r := &turn.Result
	done, err := operation.PollUntil(ctx, deadline, func() (bool, error) { return turn.pollTurn(ctx) })
	if err != nil {
		return nil, err
	}
	r.CapturedAtSeq, r.TimedOut = turn.State.Seq, !done
	r.Complete = r.Evidence == protocol.EvidenceTranscript || r.Evidence == protocol.EvidenceExit
	if !done {
		r.Evidence = protocol.EvidenceTimeout
	}
	turn.note.Answer, turn.note.AnsweredAt = r.Answer, turn.State.Seq
	if r.TimedOut || r.Evidence == protocol.EvidenceDialog {
		r.Screen, turn.note.AnsweredAt = turn.State.Screen, -1
	}
	turn.note.save(turn.sessionDir)
	r.Answer = commands.CutAfterQuery(r.Answer, turn.Query)
	return r, nil
}

func (turn *Turn) submit(ctx context.Context) error {
	source, note, err := LocateTranscripts(turn.TranscriptOptions, ctx, turn.Caller, &turn.Target)
	if err != nil {
		return err
	}
	turn.sessionDir, turn.note = home.SessionDir{Home: turn.Caller.Home, ID: turn.ID}, note
	if source.CLI != transcript.Text {
		turn.note.CLI = string(source.CLI)
	}
	// A read lets the program react to earlier input.
	if _, err := commands.Frame.Call(ctx, turn.Caller, &protocol.FrameParams{Target: turn.Target, SeqOnly: true}); err != nil {
		return err
	} else if turn.Before, err = Composer.Call(ctx, turn.Caller, &ComposerParams{Target: turn.Target}); err != nil {
		return err
	}
	details := protocol.ErrorDetails{SessionID: turn.ID, Screen: turn.Before.Screen}
	switch previous := turn.note.FindPreviousAnswer(source, turn.Before); {
	case turn.Before.IsAtPrompt:
		return session.NewShellAtPromptError(details)
	case turn.Before.Dialog != nil:
		return protocol.NewError(protocol.CodeSessionBusy, "a dialog is open, and would treat Enter as its answer").
			WithHint("Nothing was sent: %s.", dialogNotice).WithDetails(details)
	case !strings.Contains(previous, turn.guard):
		return session.NewGuardError(turn.ID, turn.guard, previous)
	}
	turn.Probe = ComposerParams{Target: turn.Target, Prompt: string(turn.Prompt), Lead: turn.Before.Lead}
	if turn.watch, err = transcript.NewWatch(source, turn.Probe.Prompt); err != nil {
		return WrapTranscriptError(err)
	}
	sent, err := SubmitLine(ctx, turn.Caller, turn.InputTarget, turn.Probe.Prompt, turn.MaxWait, true)
	if err == nil {
		turn.Result.Seq, turn.Probe.AfterSeq = sent.Seq, &sent.Seq
	}
	return err
}

// SubmitLine sends a line once it has a reader, and does not await the reply. For a composer, it leaves a gap before Enter.
func SubmitLine(ctx context.Context, c *operation.Caller, target protocol.InputTarget, line string, maxWait float64, isComposer bool) (*protocol.AskResult, error) {
	text := protocol.Bytes(strings.TrimRight(line, "\r\n"))
	return commands.Ask.Call(ctx, c, &protocol.AskParams{InputTarget: target, Prompt: &text, MaxWait: maxWait, AlwaysGap: isComposer, SubmitOnly: true})
}

// pollTurn reads the screen and the transcripts once.
func (turn *Turn) pollTurn(ctx context.Context) (done bool, err error) {
	if turn.State, err = Composer.Call(ctx, turn.Caller, &turn.Probe); err != nil {
		return false, err
	}
	matches, err := turn.watch.Poll()
	if err != nil {
		return false, WrapTranscriptError(err)
	}
	state, r := turn.State, &turn.Result
	hasExited := state.HasEnded || state.IsAtPrompt
	isIdle := hasExited || state.IsIdle && !state.Unsent && state.Silence >= operation.Milliseconds(*cmp.Or(turn.IdleMs, new(int(defaultIdleTime.Milliseconds()))))
	matches, isCertain := turn.selectMatches(matches, isIdle)
	r.Answer, r.Evidence, r.Notice = state.Reply, "", ""
	turn.note.Latest, r.Transcript = "", ""
	if len(matches) == 1 {
		turn.note.Latest, r.Transcript = filepath.Base(matches[0].Path), matches[0].Path
	}
	switch {
	case isCertain && matches[0].Complete:
		r.Answer, r.TurnError, r.Evidence = matches[0].Text, matches[0].Error, protocol.EvidenceTranscript
	case hasExited:
		r.Evidence, r.Notice = protocol.EvidenceExit, "the program has ended"
	case state.Dialog != nil && state.IsIdle && state.Silence >= enterRetryDelay/2:
		r.Evidence, r.Notice = protocol.EvidenceDialog, dialogNotice
	case state.Unsent && !isCertain:
		return false, turn.retryEnter(ctx)
	case isIdle && !slices.ContainsFunc(matches, isIncomplete) && (state.Reply != "" || turn.IdleMs != nil || state.IsBlocked || state.Silence >= 5*defaultIdleTime):
		r.Evidence = protocol.EvidenceIdle
	}
	turn.unsentSince = time.Time{}
	return r.Evidence != "" && (turn.AcceptEnd == nil || turn.AcceptEnd(turn) || hasExited), nil
}

func isIncomplete(m transcript.Match) bool { return !m.Complete }

// retryEnter presses Enter again once the prompt has remained unsent for long enough.
func (turn *Turn) retryEnter(ctx context.Context) error {
	if turn.unsentSince.IsZero() {
		if turn.State.IsIdle {
			turn.unsentSince = time.Now()
		}
		return nil
	} else if time.Since(turn.unsentSince) < enterRetryDelay<<turn.Result.Retries || !turn.State.IsIdle {
		return nil
	} else if turn.Result.Retries == maxRetries {
		return protocol.NewError(protocol.CodeSessionBusy, "the prompt is still in the composer after %d presses of Enter", 1+maxRetries).
			WithHint("Read the screen, and submit or clear the prompt with `send-keys`.").WithDetails(protocol.ErrorDetails{SessionID: turn.ID, Screen: turn.State.Screen})
	}
	turn.unsentSince = time.Time{}
	turn.Result.Retries++
	_, err := commands.SendKeys.Call(ctx, turn.Caller, &protocol.KeysParams{InputTarget: turn.InputTarget, Keys: []string{"Enter"}})
	return err
}

// selectMatches drops the turns that are other sessions', and reports whether the one that is left is certainly ours.
// Sessions that share a directory may have been given the same prompt, and ours may be recorded last.
func (turn *Turn) selectMatches(matches []transcript.Match, isIdle bool) (_ []transcript.Match, isCertain bool) {
	for _, m := range matches {
		if turn.Transcript != "" || filepath.Base(m.Path) == turn.note.Transcript {
			return []transcript.Match{m}, true
		}
	}
	matches = DropClaimedMatches(matches, turn.sessionDir)
	screen, shownIndex := normalizeWords(turn.State.Reply), -1
	for i, m := range matches {
		answer := normalizeWords(m.Text + m.Error)
		if m.Complete && answer != " " && strings.Contains(screen, answer) && (shownIndex < 0 || len(m.Text) > len(matches[shownIndex].Text)) {
			shownIndex = i
		}
	}
	switch {
	case len(matches) == 1 && (shownIndex == 0 || isIdle && matches[0].Complete):
		turn.note.Transcript = filepath.Base(matches[0].Path)
		return matches, true
	case shownIndex >= 0 && (isIdle || !slices.ContainsFunc(matches, isIncomplete)):
		return matches[shownIndex : shownIndex+1], true
	}
	return matches, false
}

// DropClaimedMatches drops the matches in transcripts that are known to be those of other live sessions.
func DropClaimedMatches(matches []transcript.Match, ours home.SessionDir) []transcript.Match {
	return slices.DeleteFunc(matches, func(m transcript.Match) bool {
		name := filepath.Base(m.Path)
		other, ok := ours.Home.FindClaimOwner(name)
		return ok && other != ours && readNote(other).Transcript == name
	})
}

// normalizeWords keeps what survives the rendering of Markdown, with a space on each side of a word.
func normalizeWords(text string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		b.WriteString(" " + word)
	}
	return b.String() + " "
}
