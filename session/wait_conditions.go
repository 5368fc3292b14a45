package session

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-tty/locator"
	"agent-tty/protocol"
)

// defaultIdleMs is the condition of a wait that has no other.
const defaultIdleMs = 500

// waitCondition is one condition of a wait.
type waitCondition struct {
	description string
	// isMet may call pendingWait.scheduleRecheck.
	isMet          func(now time.Time) bool
	describeActual func() string
	// needsSettledScreen is set if a screen that predates the latest input could meet the condition.
	needsSettledScreen bool
	// search is set for a locator.
	search *textCondition
}

// textCondition is the state of a locator's condition, or of a failOn pattern.
type textCondition struct {
	textMatcher
	// usesCells is set if matching needs the cells, so that only the visible screen can be searched.
	usesCells bool
	// matchedText and matchFloor describe the latest match.
	matchedText string
	matchFloor  int64
}

// ValidateWaitConditions returns the error that Wait would, whatever the session.
func ValidateWaitConditions(conditions *protocol.WaitConditions) error {
	_, err := compileWait(conditions)
	return err
}

// compiledWait holds the parsed options of a wait.
type compiledWait struct {
	locator *locator.Locator
	mask    *locator.Mask
	failOn  []*locator.Query
	title   *locator.Pattern
}

func compileWait(c *protocol.WaitConditions) (compiled compiledWait, err error) {
	options, cropRegion := c.Locator, ""
	// A region alone limits a comparison of screens, if there is one.
	comparesScreens := c.ScreenStableMs != nil || c.Changed != "" || c.Assertion != nil && c.Assertion.RenderGolden
	if comparesScreens && !options.HasPattern() && options.Style == "" {
		cropRegion, options.Region = options.Region, ""
	}
	if compiled.locator, err = locator.Compile(&options); err != nil {
		return compiled, err
	}
	if compiled.mask, err = locator.CompileMask(&c.MaskOptions, cropRegion); err != nil {
		return compiled, err
	}
	failOn, err := locator.Compile(&protocol.Locator{Regex: c.FailOn, IgnoreCase: c.IgnoreCase})
	if err != nil {
		return compiled, protocol.PrefixError(err, "failOn")
	}
	compiled.failOn = failOn.Queries
	if c.Title != "" {
		if compiled.title, err = locator.CompilePattern(c.Title, c.IgnoreCase); err != nil {
			return compiled, protocol.PrefixError(err, "title")
		}
	}
	return compiled, checkOptionCombinations(c, !options.IsEmpty())
}

func needsCells(c *protocol.WaitConditions) bool {
	return c.Style != "" || c.Region != "" || c.Nth != nil || c.Count != nil
}

func checkOptionCombinations(c *protocol.WaitConditions, hasLocator bool) error {
	const hashLength = 32
	problem := ""
	switch hasScope := c.Scope != "" && c.Scope != protocol.ScopeScreen; {
	case !hasLocator && (c.Gone || c.Count != nil || hasScope && len(c.FailOn) == 0):
		problem = "--gone, --count and --scope require --text, --regex, --style or --region"
	case c.Scope == protocol.ScopeHistory && needsCells(c):
		problem = "--style, --region, --nth and --count apply to the screen, not to --scope history"
	case c.Count != nil && (c.Gone || c.Nth != nil):
		problem = "--count cannot be combined with --gone or --nth"
	case c.AfterSeq != nil && *c.AfterSeq < anySeq:
		problem = fmt.Sprint("--after-seq must be at least -1, got ", *c.AfterSeq)
	case c.Changed != "" && (len(c.Changed) != hashLength || strings.Trim(c.Changed, "0123456789abcdefABCDEF") != ""):
		problem = fmt.Sprintf("--changed must be a snapshot's screenHash or styleHash of %d hex digits, got %q", hashLength, c.Changed)
	default:
		return nil
	}
	return protocol.NewError(protocol.CodeInvalidInput, "%s", problem)
}

// HasWaitCondition reports whether any option is a condition, as opposed to a modifier of conditions.
func HasWaitCondition(c *protocol.WaitConditions) bool {
	return !c.IsEmpty() || c.Changed+c.Title+c.Clipboard != "" || c.Prompt || c.Input || c.Exit || c.Bell ||
		cmp.Or(c.ExitCode, c.IdleMs, c.ScreenStableMs, c.CursorRow, c.CursorCol) != nil ||
		c.Assertion != nil && c.Assertion.Golden != ""
}

// addConditions builds the conditions in the order in which results list them.
func (w *pendingWait) addConditions() {
	for _, query := range w.compiled.locator.Queries {
		w.addLocatorCondition(query)
	}
	for _, query := range w.compiled.failOn {
		w.failOn = append(w.failOn, w.newTextCondition(query, false, w.Scope != protocol.ScopeCursorLine))
	}
	w.addTerminalConditions()
	w.addComparisonConditions()
	w.addProcessConditions()
}

func (w *pendingWait) addCondition(condition waitCondition) {
	w.conditions = append(w.conditions, &condition)
}

// newTextCondition with tracksEvictions also searches the lines that leave, or have left, the screen.
func (w *pendingWait) newTextCondition(query *locator.Query, usesCells, tracksEvictions bool) *textCondition {
	matcher := textMatcher{query: query, searcher: w.searcher, scope: w.Scope, keepsPrompt: w.floor == anySeq}
	condition := &textCondition{textMatcher: matcher, usesCells: usesCells}
	if !tracksEvictions {
		return condition
	}
	evictionFloor := w.state.Seq
	if w.floor != anySeq || w.Scope == protocol.ScopeHistory {
		evictionFloor = w.floor
		condition.searchScrollback(w.floor)
	}
	// A completed run's output counts even if the screen and the scrollback were cleared.
	if output, exists := w.getCompletedRunOutput(); exists && condition.evictedMatch == nil {
		tail := condition.evictedTail
		condition.evictedTail = internedText{}
		condition.searchEvictedText([]byte(output + "\n"))
		condition.evictedTail = tail
	}
	condition.evictionFilter = condition.buildFilter(max(evictionFloor, w.baseline))
	w.searcher.register(&condition.textMatcher)
	w.registered = append(w.registered, &condition.textMatcher)
	return condition
}

func (w *pendingWait) addLocatorCondition(query *locator.Query) {
	usesCells := needsCells(&w.WaitConditions)
	testsPresentScreen := w.Gone || w.Scope == protocol.ScopeCursorLine || w.Count != nil || w.Nth != nil
	search := w.newTextCondition(query, usesCells, !testsPresentScreen && !usesCells)
	condition := waitCondition{description: query.Description, needsSettledScreen: testsPresentScreen, search: search}
	condition.isMet = func(time.Time) bool { return w.hasOutputSinceBaseline() && w.findMatch(search) }
	condition.describeActual = func() string {
		actual := query.DescribeActual(w.state.Term.GetFrame())
		if len(search.findSpans(anySeq, 1)) == 0 && len(query.Find(w.state.Term.GetFrame())) > 0 && w.Scope != protocol.ScopeCursorLine {
			return "a match only in the echo of submitted input"
		}
		return actual
	}
	if w.Nth != nil {
		condition.description = fmt.Sprintf("match %d of %s", *w.Nth, condition.description)
	}
	switch {
	case w.Gone:
		condition.description += " gone"
		condition.isMet = func(time.Time) bool { return w.hasOutputSinceBaseline() && !w.hasPresentMatch(search) }
	case w.Count != nil:
		condition.description = fmt.Sprintf("%d matches of %s", *w.Count, condition.description)
		condition.describeActual = func() string { return fmt.Sprint(len(search.findSpans(w.floor, math.MaxInt)), " matches") }
	}
	w.addCondition(condition)
}

// hasPresentMatch ignores the baseline.
func (w *pendingWait) hasPresentMatch(search *textCondition) bool {
	if search.usesCells {
		return len(locator.SelectNth(search.findSpans(anySeq, math.MaxInt), w.Nth)) > 0
	}
	_, isFound := search.searchScreen(anySeq, true)
	if !isFound && w.Scope == protocol.ScopeHistory {
		search.searchScrollback(anySeq)
		isFound = search.evictedMatch != nil
		search.evictedMatch, search.evictedTail = nil, internedText{}
	}
	return isFound
}

// findMatch tests a locator or a failOn pattern, and stores the match in search.
func (w *pendingWait) findMatch(search *textCondition) (isFound bool) {
	search.matchFloor = w.floor
	selectsAmongMatches := search.usesCells && (w.Count != nil || w.Nth != nil)
	switch {
	case w.Scope == protocol.ScopeCursorLine:
		search.matchFloor = anySeq
	case w.baseline < w.getLatestInputSeq() && !selectsAmongMatches && !w.isSettled():
		// Until the program has processed the latest input, only text drawn after that input is current.
		search.matchFloor = w.getLatestInputSeq()
	}
	switch {
	case search.usesCells && w.Count != nil:
		return len(search.findSpans(search.matchFloor, *w.Count+1)) == *w.Count
	case search.usesCells:
		return w.selectMatch(search) != nil
	case search.evictedMatch != nil:
		search.matchedText = *search.evictedMatch
		return true
	}
	search.matchedText, isFound = search.searchScreen(search.matchFloor, w.Scope == protocol.ScopeCursorLine)
	return isFound
}

// selectMatch returns the span of the latest match, or nil if that is not on the screen.
func (w *pendingWait) selectMatch(search *textCondition) *protocol.Span {
	nth, limit := 0, 1
	if search.usesCells && w.Nth != nil {
		nth, limit = *w.Nth, math.MaxInt
	}
	spans := locator.SelectNth(search.findSpans(search.matchFloor, limit), &nth)
	if len(spans) == 0 || search.evictedMatch != nil && spans[0].Text != *search.evictedMatch {
		return nil
	}
	return &spans[0]
}

func (w *pendingWait) addTerminalConditions() {
	terminal := w.state.Term
	addCursorCondition := func(name string, expected *int, getActual func() int) {
		if expected != nil {
			w.addCondition(waitCondition{
				description: fmt.Sprint(name, *expected), needsSettledScreen: true,
				isMet:          func(time.Time) bool { return getActual() == *expected && w.hasOutputSinceBaseline() },
				describeActual: func() string { return fmt.Sprint(name, getActual()) },
			})
		}
	}
	addCursorCondition("cursor row ", w.CursorRow, func() int { return terminal.GetCursor().Row })
	addCursorCondition("cursor column ", w.CursorCol, func() int { return terminal.GetCursor().Col })
	if w.Title != "" {
		w.addCondition(waitCondition{
			description: "title /" + w.Title + "/", needsSettledScreen: true,
			isMet: func(time.Time) bool {
				return w.compiled.title.Matches([]byte(terminal.GetTitle())) && w.hasOutputSinceBaseline()
			},
			describeActual: func() string { return "title " + strconv.Quote(terminal.GetTitle()) },
		})
	}
	if w.Clipboard != "" {
		w.addCondition(waitCondition{
			description: "clipboard " + strconv.Quote(w.Clipboard), needsSettledScreen: true,
			isMet: func(time.Time) bool {
				return strings.Contains(terminal.GetClipboard(), w.Clipboard) && w.hasOutputSinceBaseline()
			},
			describeActual: func() string { return fmt.Sprintf("clipboard %.500q", terminal.GetClipboard()) },
		})
	}
	if w.Bell {
		sinceSeq := w.baseline
		if sinceSeq == anySeq {
			sinceSeq = w.state.FindInputAt(w.state.Seq).Seq
		}
		w.addCondition(waitCondition{
			description:    "bell",
			isMet:          func(time.Time) bool { return terminal.GetBellSeq() > sinceSeq },
			describeActual: func() string { return fmt.Sprint("no bell after seq ", sinceSeq) },
		})
	}
}

// memoizeByScreen returns a function that calls compute once for each state of the screen.
func memoizeByScreen[T any](w *pendingWait, compute func() T) func() T {
	var value T
	computedAtSeq := int64(math.MinInt64)
	return func() T {
		if computedAtSeq != w.state.DrawnSeq {
			value, computedAtSeq = compute(), w.state.DrawnSeq
		}
		return value
	}
}

// hashMaskedScreen returns the styleHash or the screenHash of the screen without its masked cells.
func (w *pendingWait) hashMaskedScreen(withStyles bool) string {
	terminal, mask := w.state.Term, w.compiled.mask
	switch {
	case withStyles:
		return locator.HashFrameStyles(mask.Apply(terminal.GetFrame()))
	case mask.IsEmpty():
		return locator.HashText(terminal.AppendText(make([]byte, 0, 2048)))
	}
	return locator.HashFrameText(mask.Apply(terminal.GetFrame()))
}

func (w *pendingWait) renderGolden() string {
	return locator.FormatGolden(w.compiled.mask.Apply(w.state.Term.GetFrame()), w.Assertion.WithStyles)
}

func (w *pendingWait) addComparisonConditions() {
	if w.Changed != "" {
		reference := strings.ToLower(w.Changed)
		hasChanged := memoizeByScreen(w, func() bool {
			return w.hashMaskedScreen(false) != reference && w.hashMaskedScreen(true) != reference
		})
		w.addCondition(waitCondition{
			description: "screen changed", needsSettledScreen: true,
			isMet:          func(time.Time) bool { return hasChanged() },
			describeActual: func() string { return "the same screen" },
		})
	}
	if w.Assertion != nil && w.Assertion.Golden != "" {
		isEqual := memoizeByScreen(w, func() bool { return w.renderGolden() == w.Assertion.Golden })
		// A screen that becomes equal during the wait cannot predate the latest input.
		w.addCondition(waitCondition{
			description: GoldenConditionDescription, needsSettledScreen: isEqual(),
			isMet:          func(time.Time) bool { return isEqual() },
			describeActual: func() string { return "a different screen" },
		})
	}
	if w.Assertion != nil && w.Assertion.RequiresContent {
		hasContent := memoizeByScreen(w, func() bool { return len(bytes.TrimSpace(w.state.Term.AppendText(nil))) > 0 })
		w.addCondition(waitCondition{
			description:    "a screen with text",
			isMet:          func(time.Time) bool { return hasContent() || w.hasEnded() },
			describeActual: func() string { return "a blank screen (give another condition to store one)" },
		})
	}
	if w.ScreenStableMs != nil {
		getHash := memoizeByScreen(w, func() string { return w.hashMaskedScreen(w.Assertion != nil && w.Assertion.WithStyles) })
		previousHash, changedAt := getHash(), w.startedAt
		w.addCondition(waitCondition{
			description: fmt.Sprintf("screen stable for %d ms", *w.ScreenStableMs), needsSettledScreen: true,
			isMet: func(now time.Time) bool {
				if hash := getHash(); hash != previousHash {
					previousHash, changedAt = hash, now
				}
				return w.hasBeenQuiet(*w.ScreenStableMs, changedAt, now)
			},
			describeActual: func() string { return "a screen that keeps changing (--mask excludes a clock or a spinner)" },
		})
	}
}

// GoldenConditionDescription is the item of WaitResult.Unmet for a screen that differs from its golden file.
const GoldenConditionDescription = "the golden screen"

func (w *pendingWait) addProcessConditions() {
	idleMs := w.IdleMs
	if !HasWaitCondition(&w.WaitConditions) {
		idleMs = new(defaultIdleMs)
	}
	if idleMs != nil {
		w.addCondition(waitCondition{
			description: fmt.Sprintf("idle for %d ms", *idleMs), needsSettledScreen: true,
			isMet:          func(now time.Time) bool { return w.hasBeenQuiet(*idleMs, w.getLatestOutputTime(), now) },
			describeActual: func() string { return "continuing output" },
		})
	}
	for _, candidate := range []struct {
		isSet       bool
		description string
		isMet       func(time.Time) bool
	}{
		{w.Exit, "exit", func(time.Time) bool { return w.hasEnded() }},
		{w.Prompt, "prompt", w.isAtPrompt},
		{w.Input, "input", w.isReadingInput},
		{w.ExitCode != nil, fmt.Sprint("exit status ", *cmp.Or(w.ExitCode, new(0))), w.hasExpectedExitCode},
	} {
		if candidate.isSet {
			w.addCondition(waitCondition{description: candidate.description, isMet: candidate.isMet, describeActual: w.describeProcess})
		}
	}
}

func (w *pendingWait) hasExpectedExitCode(now time.Time) bool {
	status, isFinal := w.getExitStatus(now)
	isExpected := status != nil && *status == *w.ExitCode
	w.hasWrongExitCode = isFinal && !isExpected
	return isExpected
}

// hasUnmetLocator reports whether no further output can satisfy the wait once the command has ended.
func (w *pendingWait) hasUnmetLocator() bool {
	isLocator := func(condition *waitCondition) bool { return condition.search != nil }
	if w.Any {
		return !slices.ContainsFunc(w.unmet, func(condition *waitCondition) bool { return !isLocator(condition) })
	}
	return slices.ContainsFunc(w.unmet, isLocator)
}
