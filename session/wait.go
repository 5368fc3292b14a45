package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-tty/locator"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session/readiness"
)

// pendingWait is the state of one call to Wait.
type pendingWait struct {
	protocol.WaitConditions
	compiled compiledWait
	session  *Session
	state    *record.State
	searcher *textSearcher

	startedAt time.Time
	// baseline is the seq that output must follow, or anySeq.
	baseline int64
	// floor is the seq after which a match must have been drawn, or anySeq.
	floor      int64
	conditions []*waitCondition
	failOn     []*textCondition
	registered []*textMatcher

	// The remaining fields hold the outcome of the latest evaluation.
	evaluatedAt      time.Time
	recheckDelay     time.Duration
	cachedSettled    *bool
	unmet            []*waitCondition
	hasWrongExitCode bool
	// needsShellHooks is set when a shell without hooks shows its prompt.
	needsShellHooks bool
	result          *protocol.WaitResult
}

// Wait returns when the conditions hold or can no longer hold, or at the timeout unless that is zero.
func (s *Session) Wait(ctx context.Context, conditions protocol.WaitConditions, timeout time.Duration) (*protocol.WaitResult, error) {
	compiled, err := compileWait(&conditions)
	if err != nil {
		return nil, err
	}
	if conditions.Changed != "" && !compiled.mask.IsEmpty() {
		if conditions.Changed, err = computeMaskedHash(ctx, s, conditions.Changed, compiled.mask); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	cols, rows := s.state.Term.GetSize()
	if err := cmp.Or(compiled.locator.CheckBounds(cols, rows), compiled.mask.CheckBounds(cols, rows)); err != nil {
		return nil, err
	}
	w := &pendingWait{
		WaitConditions: conditions, compiled: compiled,
		session: s, state: s.state, searcher: &s.searcher, startedAt: time.Now(),
	}
	w.selectBaseline()
	w.updateSearcher()
	w.addConditions()
	defer w.unregisterMatchers()
	deadline := computeDeadline(timeout)
	for {
		isDone, err := s.mu.await(ctx, deadline, w.evaluate)
		switch {
		case err != nil:
			return nil, err
		case w.result != nil:
			return w.result, nil
		case !w.needsShellHooks:
			return w.reportUnmet(isDone)
		}
		if err := s.shell.offerHooks(ctx); err != nil {
			return nil, err
		}
	}
}

func (w *pendingWait) unregisterMatchers() {
	for _, matcher := range w.registered {
		w.searcher.unregister(matcher)
	}
}

// evaluate is the check of the wait. It stores the result at once, as the next event may change the screen.
func (w *pendingWait) evaluate(now time.Time) (isDone bool, recheckDelay time.Duration) {
	w.evaluatedAt, w.recheckDelay, w.cachedSettled, w.needsShellHooks = now, 0, nil, false
	w.pollShellEcho(now)
	w.updateSearcher()
	w.searcher.searchEvictedLines()
	for _, search := range w.failOn {
		if w.hasOutputSinceBaseline() && w.findMatch(search) && (w.Scope != protocol.ScopeCursorLine || w.isSettled()) {
			w.result = w.buildFailure(protocol.CodeAssertionFailed)
			w.result.Unmet = nil
			w.result.Expected, w.result.Actual = "no match of "+search.query.Description, fmt.Sprintf("%.500q", search.matchedText)
			w.result.MatchedText, w.result.Match = search.matchedText, w.selectMatch(search)
			return true, 0
		}
	}
	met := w.evaluateConditions(now)
	switch {
	case met != nil:
		w.result = w.buildSuccess(met)
	case w.hasWrongExitCode && (!w.Any || len(w.conditions) == 1):
		w.result = w.buildFailure(protocol.CodeAssertionFailed)
	case w.hasBaselineCommandFailed(now) && w.hasUnmetLocator():
		w.result = w.buildFailure(protocol.CodeCommandFailed)
	}
	return w.result != nil || w.hasEnded() || w.needsShellHooks, w.recheckDelay
}

// evaluateConditions returns the conditions that end the wait, or nil.
func (w *pendingWait) evaluateConditions(now time.Time) []*waitCondition {
	w.unmet = w.unmet[:0]
	needsSettledScreen := false
	for index, condition := range w.conditions {
		switch {
		case !condition.isMet(now):
			w.unmet = append(w.unmet, condition)
		case w.Any && (!condition.needsSettledScreen || w.isSettled()):
			return w.conditions[index : index+1]
		default:
			needsSettledScreen = needsSettledScreen || condition.needsSettledScreen
		}
	}
	if len(w.unmet) > 0 || needsSettledScreen && !w.isSettled() {
		return nil
	}
	return w.conditions
}

// scheduleRecheck requests an evaluation after the delay, if that is positive and no event comes sooner.
func (w *pendingWait) scheduleRecheck(delay time.Duration) {
	w.recheckDelay = readiness.SelectSooner(w.recheckDelay, delay)
}

func (w *pendingWait) hasOutputSinceBaseline() bool {
	return w.baseline == anySeq || w.state.DrawnSeq > w.baseline
}

// buildResult describes the present screen.
func (w *pendingWait) buildResult() *protocol.WaitResult {
	terminal := w.state.Term
	cursor := terminal.GetCursor()
	result := &protocol.WaitResult{
		CapturedAtSeq: w.state.Seq, CursorRow: cursor.Row, CursorCol: cursor.Col,
		ScreenHash: locator.HashText(terminal.AppendText(nil)), StyleHash: locator.HashFrameStyles(terminal.GetFrame()),
		ExitCode: w.session.manifest.ExitCode, ExitSignal: w.session.manifest.ExitSignal,
	}
	if w.Assertion != nil && w.Assertion.RenderGolden {
		result.Golden = w.renderGolden()
	}
	return result
}

func (w *pendingWait) buildSuccess(met []*waitCondition) *protocol.WaitResult {
	result := w.buildResult()
	result.Matched = true
	if w.Any {
		result.Met = met[0].description
	}
	if w.Prompt || w.ExitCode != nil {
		w.session.shell.AcknowledgePrompt()
		result.ExitCode, _ = w.getExitStatus(w.evaluatedAt)
	}
	for _, condition := range slices.Backward(met) {
		if search := condition.search; search != nil && !w.Gone {
			result.MatchedText, result.Match = search.matchedText, w.selectMatch(search)
			if search.usesCells && result.Match != nil {
				result.MatchedText = result.Match.Text
			}
			break
		}
	}
	return result
}

func (w *pendingWait) buildFailure(code protocol.ErrorCode) *protocol.WaitResult {
	result := w.buildResult()
	result.Failure, result.Unmet = code, w.describeUnmet()
	result.Screen, result.Foreground = string(w.state.Term.AppendText(nil)), w.getForegroundName()
	if code == protocol.CodeCommandFailed || w.hasWrongExitCode {
		result.ExitCode, _ = w.getExitStatus(w.evaluatedAt)
	}
	if code == protocol.CodeAssertionFailed {
		var actuals []string
		for _, condition := range w.unmet {
			actuals = append(actuals, condition.describeActual())
		}
		result.Expected = w.joinDescriptions(result.Unmet)
		result.Actual = cmp.Or(strings.Join(slices.Compact(actuals), "; "), "a program that is still processing input")
	}
	return result
}

func (w *pendingWait) joinDescriptions(descriptions []string) string {
	if w.Any {
		return strings.Join(descriptions, " or ")
	}
	return strings.Join(descriptions, " and ")
}

func (w *pendingWait) describeUnmet() (descriptions []string) {
	for _, condition := range w.unmet {
		descriptions = append(descriptions, condition.description)
	}
	if descriptions == nil {
		return []string{"a settled screen"}
	}
	return descriptions
}

// reportUnmet handles a timeout, or the end of the session.
func (w *pendingWait) reportUnmet(hasSessionEnded bool) (*protocol.WaitResult, error) {
	if w.Assertion != nil {
		result := w.buildFailure(protocol.CodeAssertionFailed)
		result.TimedOut = !hasSessionEnded
		return result, nil
	}
	result := w.buildFailure(protocol.CodeWaitTimeout)
	if !hasSessionEnded {
		result.TimedOut, result.BaselineNote = true, w.explainBaseline()
		return result, nil
	}
	searched := "its last screen"
	if w.floor != anySeq {
		searched = fmt.Sprint("its output after seq ", w.floor)
	}
	cause, unmet := NewNotRunningError(&w.session.manifest), strings.Join(result.Unmet, "; ")
	return nil, protocol.NewError(protocol.CodeReplay, "%v, and %s does not meet: %s", cause, searched, unmet).
		WithHint("Read its output with `history`.").
		WithDetails(protocol.ErrorDetails{SessionID: w.session.Dir.ID, Screen: result.Screen, Unmet: result.Unmet})
}

// explainBaseline returns "" unless the baseline is why a locator is unmet.
func (w *pendingWait) explainBaseline() string {
	for _, condition := range w.unmet {
		switch {
		case condition.search == nil || w.baseline == anySeq:
		case !w.hasOutputSinceBaseline():
			return fmt.Sprintf("no output followed the input at seq %d", w.baseline)
		case !w.Gone && w.Count == nil && w.Nth == nil && len(condition.search.findSpans(anySeq, 1)) > 0:
			return fmt.Sprintf("the match on the screen was drawn before the input at seq %d", w.baseline)
		}
	}
	return ""
}
