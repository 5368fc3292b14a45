package readiness

import (
	"strings"
	"testing"
	"time"

	"agent-tty/record/echo"
	"agent-tty/screen"
	"agent-tty/session/shell"
)

type fakeProbe struct {
	activity        Activity
	mode            TerminalMode
	process         Process
	hasPendingInput bool
}

func (probe *fakeProbe) GetActivity() Activity  { return probe.activity }
func (probe *fakeProbe) GetMode() TerminalMode  { return probe.mode }
func (probe *fakeProbe) GetForeground() Process { return probe.process }
func (probe *fakeProbe) HasPendingInput() bool  { return probe.hasPendingInput }

// fact changes the default observation: a job that sleeps in canonical mode, a minute after a line was submitted.
type fact func(*Observation, *fakeProbe)

func buildObservation(facts ...fact) *Observation {
	probe := &fakeProbe{
		mode:    TerminalMode{Echo: true, Canonical: true, OutputProcessing: true},
		process: Process{Args: []string{"job"}, IsScript: true},
	}
	o := &Observation{
		Probe: probe, Terminal: screen.New(40, 5, 0), Echoes: new(echo.Tracker), Shell: shell.NewState(nil, "nonce"),
		Input: LastInput{Kind: InputLine, Seq: 1}, DrawnSeq: -1, SinceInput: time.Minute, SinceOutput: time.Minute, IdleDuration: time.Minute,
	}
	o.Terminal.SetSeq(2)
	o.Shell.RememberImage("hooked")
	for _, apply := range facts {
		apply(o, probe)
	}
	return o
}

func withActivity(activity Activity) fact {
	return func(_ *Observation, p *fakeProbe) { p.activity = activity }
}
func withMode(mode TerminalMode) fact { return func(_ *Observation, p *fakeProbe) { p.mode = mode } }
func withProcess(process Process) fact {
	return func(_ *Observation, p *fakeProbe) { p.process = process }
}
func withInput(kind InputKind) fact {
	return func(o *Observation, _ *fakeProbe) { o.Input.Kind = kind }
}
func withPrompt(text string) fact {
	return func(o *Observation, _ *fakeProbe) { o.Echoes.Prompt = text }
}

func withOutput(text string) fact {
	return func(o *Observation, _ *fakeProbe) { _, _ = o.Terminal.Write([]byte(text)); o.DrawnSeq = 2 }
}

func withElapsed(sinceInput, sinceOutput time.Duration) fact {
	return func(o *Observation, _ *fakeProbe) { o.SinceInput, o.SinceOutput = sinceInput, sinceOutput }
}

func withShell(phase shell.Phase, method shell.Method) fact {
	return func(o *Observation, p *fakeProbe) {
		o.Shell.IsShellSession, o.Shell.Phase, o.Shell.Current.Method = true, phase, method
		if phase != shell.PhaseRunning {
			p.process = Process{Args: []string{"sh"}, Image: "hooked"}
		}
	}
}

const ms = time.Millisecond

var (
	busy     = withActivity(Activity{Busy: true})
	reading  = withActivity(Activity{Reading: true})
	blocked  = withActivity(Activity{Reading: true, Blocked: true})
	unknown  = withActivity(Activity{WaitStateUnknown: true})
	cbreak   = withMode(TerminalMode{OutputProcessing: true})
	raw      = withMode(TerminalMode{})
	password = withMode(TerminalMode{Canonical: true})
	recent   = withElapsed(ms, ms)
	newBash  = withProcess(Process{Args: []string{"bash"}, Image: "new"})
	atPrompt = withShell(shell.PhaseAtPrompt, shell.MethodKey)
	running  = withShell(shell.PhaseRunning, shell.MethodKey)
	altMode  = withOutput("\x1b[?1049h")
	paste    = withOutput("\x1b[?2004h")

	ended          fact = func(o *Observation, _ *fakeProbe) { o.HasEnded = true }
	deferred       fact = func(o *Observation, _ *fakeProbe) { o.IsDeferred = true }
	pendingInput   fact = func(_ *Observation, p *fakeProbe) { p.hasPendingInput = true }
	unacknowledged fact = func(o *Observation, _ *fakeProbe) { o.Shell.HasUnacknowledgedInput = true }
	startupFile    fact = func(o *Observation, _ *fakeProbe) {
		o.Shell.IsShellSession, o.Shell.StartupArgs = true, []string{"bash"}
	}
	leftEditor fact = func(o *Observation, _ *fakeProbe) {
		o.Input.HasLeftEditor, o.Input.EditorPrompt = true, o.Echoes.Prompt
	}
)

var waiting = Decision{}

type decisionCase struct {
	name     string
	facts    []fact
	expected Decision
}

func assertDecisions(t *testing.T, decide func(*Observation) Decision, cases []decisionCase) {
	t.Helper()
	for _, c := range cases {
		actual := decide(buildObservation(c.facts...))
		if actual.Verdict != c.expected.Verdict || actual.Evidence != c.expected.Evidence {
			t.Errorf("%s: got %+v, expected %+v", c.name, actual, c.expected)
		} else if actual.Verdict == Wait && actual.RetryAfter <= 0 {
			t.Errorf("%s: the wait would never be evaluated again", c.name)
		}
	}
}

func TestDecideSettled(t *testing.T) {
	assertDecisions(t, DecideSettled, []decisionCase{
		{"ended", []fact{ended}, proceed(SessionEnded)},
		{"old input", nil, proceed(TimeLimit)},
		{"shell prompt", []fact{recent, atPrompt}, proceed(HookedPrompt)},
		{"blocked", []fact{recent, blocked}, proceed(BlockedOnInput)},
		{"may draw on a timer", []fact{recent, reading}, waiting},
		{"drew, then silent", []fact{withElapsed(60*ms, 40*ms), unknown}, proceed(Silence)},
		{"Escape is unresolved", []fact{withElapsed(60*ms, 40*ms), reading, withInput(InputEscape)}, waiting},
	})
}

func TestDecideText(t *testing.T) {
	justIdle := func(o *Observation, _ *fakeProbe) { o.IdleDuration = 0 }
	flood := func(o *Observation, _ *fakeProbe) { o.DrawnSeq = 1000 }
	assertDecisions(t, DecideText, []decisionCase{
		{"ended", []fact{ended}, proceed(SessionEnded)},
		{"mid-line in canonical mode", []fact{recent, withInput(InputText)}, proceed(ReadsInput)},
		{"key still being processed", []fact{recent, withInput(InputKey), raw, busy}, waiting},
		{"shell prompt", []fact{recent, atPrompt}, proceed(HookedPrompt)},
		{"blocked", []fact{recent, blocked}, proceed(BlockedOnInput)},
		{"checks for type-ahead", []fact{withElapsed(20*ms, 20*ms), reading, justIdle}, waiting},
		{"reads", []fact{withElapsed(20*ms, 20*ms), reading}, proceed(ReadsInput)},
		{"floods", []fact{withElapsed(300*ms, 0), busy, flood}, proceed(TimeLimit)},
		{"sleeps", []fact{withElapsed(150*ms, 150*ms)}, proceed(TimeLimit)},
		{"starts slowly", []fact{withElapsed(time.Second, time.Second), withInput(InputNone)}, waiting},
		{"never reads", []fact{withElapsed(4*time.Second, time.Minute), withInput(InputNone)}, proceed(TimeLimit)},
		{"startup file sleeps", []fact{withElapsed(4*time.Second, time.Minute), withInput(InputNone), startupFile}, waiting},
	})
}

func TestDecideTerminalSetup(t *testing.T) {
	hiddenCursor := withOutput("\x1b[?25l")
	assertDecisions(t, DecideTerminalSetup, []decisionCase{
		{"ended", []fact{ended}, proceed(SessionEnded)},
		{"no interface", []fact{busy}, proceed(ReadsInput)},
		{"drawn before raw mode", []fact{busy, hiddenCursor}, waiting},
		{"raw mode", []fact{busy, hiddenCursor, raw}, proceed(ReadsInput)},
		{"reads lines", []fact{reading, altMode}, proceed(ReadsInput)},
		{"later key", []fact{busy, hiddenCursor, withInput(InputKey)}, proceed(ReadsInput)},
	})
}

func TestDecideInputProcessed(t *testing.T) {
	assertDecisions(t, DecideInputProcessed, []decisionCase{
		{"ended", []fact{ended}, proceed(SessionEnded)},
		{"old input", []fact{busy}, proceed(TimeLimit)},
		{"shell prompt", []fact{recent, atPrompt}, proceed(HookedPrompt)},
		{"computes", []fact{recent, busy}, waiting},
		{"unread", []fact{recent, pendingInput}, waiting},
		{"reads", []fact{recent, reading}, proceed(ReadsInput)},
	})
}

func TestDecideComposerLine(t *testing.T) {
	assertDecisions(t, func(o *Observation) Decision { return DecideComposerLine(o, false) }, []decisionCase{
		{"ended", []fact{ended}, fail(SessionEnded)},
		{"shell prompt", []fact{atPrompt}, fail(HookedPrompt)},
		{"shell without hooks", []fact{newBash, reading, cbreak}, fail(HookedPrompt)},
		{"job that does not read", []fact{running}, waiting},
		{"composer", []fact{running, reading, raw}, proceed(TimeLimit)},
	})
}

func TestReadEvidence(t *testing.T) {
	assertDecisions(t, DecideReading, []decisionCase{
		{"sleeps", nil, waiting},
		{"stale inspection", []fact{reading, deferred}, waiting},
		{"silence is no evidence", []fact{unknown}, waiting},
		{"a prompt is", []fact{unknown, withOutput("Name: ")}, proceed(ReadsInput)},
		{"a line editor is", []fact{unknown, cbreak}, proceed(ReadsInput)},
		{"a relay is not", []fact{unknown, raw}, waiting},
		{"unread input", []fact{unknown, raw, pendingInput}, waiting},
	})
	starting := []fact{recent, withInput(InputNone)}
	assertDecisions(t, DecideFirstOutput, []decisionCase{
		{"ended", []fact{ended}, proceed(SessionEnded)},
		{"blank", starting, waiting},
		{"printed", append(starting, withOutput("a")), proceed(TimeLimit)},
		{"reads", append(starting, reading), proceed(ReadsInput)},
	})
	for _, decide := range []func(*Observation) Decision{DecideInputConsumed, DecideLineRead} {
		assertDecisions(t, decide, []decisionCase{
			{"ended", []fact{ended}, proceed(SessionEnded)},
			{"unread", []fact{pendingInput}, waiting},
			{"read", nil, proceed(ReadsInput)},
			{"the shell has yet to start it", []fact{recent, atPrompt, unacknowledged, busy}, waiting},
		})
	}
	if !buildObservation(unknown, altMode).IsReading() || buildObservation().IsReading() {
		t.Error("a full-screen program counts as reading, and a sleeping one does not")
	}
}

func TestSelectGap(t *testing.T) {
	text := withInput(InputText)
	for name, c := range map[string]struct {
		facts    []fact
		isForced bool
		expected time.Duration
	}{
		"ended":              {[]fact{ended, text}, true, 0},
		"forced":             {[]fact{text}, true, EnterGap},
		"no bracketed paste": {[]fact{text, raw}, false, 0},
		"shell":              {[]fact{text, raw, paste, atPrompt}, false, 0},
		"composer":           {[]fact{text, raw, paste, withPrompt("❯"), leftEditor}, false, EnterGap},
		"line editor":        {[]fact{text, raw, paste, withPrompt("(gdb)"), leftEditor}, false, 0},
		"after Escape":       {[]fact{withInput(InputEscape), raw}, false, EscapeGap},
	} {
		if actual := SelectGap(buildObservation(c.facts...), true, c.isForced); actual != c.expected {
			t.Errorf("%s: got %v, expected %v", name, actual, c.expected)
		}
	}
}

func TestDecideRun(t *testing.T) {
	prompting := withShell(shell.PhasePrompting, shell.MethodKey)
	unmarked := func(o *Observation, _ *fakeProbe) { o.Shell.Current.HasUnmarkedPrompt = true }
	assertDecisions(t, func(o *Observation) Decision { return DecideRun(o, false) }, []decisionCase{
		{"ended", []fact{ended}, fail(SessionEnded)},
		{"prompt", []fact{atPrompt}, proceed(HookedPrompt)},
		{"input in transit", []fact{atPrompt, unacknowledged, busy}, waiting},
		{"input consumed", []fact{atPrompt, unacknowledged, unknown}, proceed(HookedPrompt)},
		{"marker may follow", []fact{prompting, withElapsed(0, 0), reading, raw}, waiting},
		{"editor not set up", []fact{prompting, reading}, waiting},
		{"busy background job", []fact{prompting, raw, withActivity(Activity{Reading: true, Busy: true})}, proceed(HookedPrompt)},
		{"the same, unknown", []fact{prompting, raw, withActivity(Activity{WaitStateUnknown: true, Busy: true})}, proceed(HookedPrompt)},
		{"unmarked prompt", []fact{withShell(shell.PhaseSubmitted, shell.MethodFile), unmarked, reading, withOutput("$ ")}, proceed(HookedPrompt)},
		{"nested shell", []fact{running, newBash, raw, reading}, proceed(UnhookedPrompt)},
		{"typed nested shell", []fact{atPrompt, unacknowledged, newBash, raw, reading}, proceed(UnhookedPrompt)},
		{"piped script", []fact{running, withProcess(Process{Args: []string{"sh"}, IsScript: true}), blocked}, waiting},
		{"job that reads", []fact{running, blocked}, waiting},
		{"job that prints", []fact{running, recent}, waiting},
		{"startup question", []fact{startupFile, newBash, raw, blocked}, waiting},
		{"startup file runs tmux", []fact{startupFile, raw, unknown, altMode}, fail(NotAShell)},
		{"exec", []fact{running, withProcess(Process{Args: []string{"python"}, IsLeader: true}), blocked}, fail(NotAShell)},
		{"other program", []fact{blocked}, fail(NotAShell)},
		{"other program, starting", []fact{recent, busy}, waiting},
	})
	assertDecisions(t, func(o *Observation) Decision { return DecideRun(o, true) }, []decisionCase{
		{"remote prompt", []fact{running, raw, reading, withOutput("~ $ ")}, proceed(RelayedPrompt)},
		{"unsubmitted text", []fact{running, raw, reading, withOutput("$ a"), withPrompt("$"), withInput(InputText)}, proceed(RelayedPrompt)},
		{"banner", []fact{running, raw, reading, withOutput("Welcome\r\n")}, waiting},
		{"question", []fact{running, raw, reading, withOutput("Passwort: ")}, waiting},
		{"full-screen", []fact{running, raw, reading, altMode, withOutput("$ ")}, waiting},
		{"cat", []fact{running, blocked}, waiting},
		{"cat, unknown", []fact{running, unknown}, waiting},
		{"local REPL", []fact{running, cbreak, blocked, withOutput(">>> ")}, fail(NotAShell)},
		{"pipe", []fact{reading}, proceed(RelayedPrompt)},
	})
}

func TestRunProgress(t *testing.T) {
	run := new(shell.Run)
	sent := func(o *Observation, _ *fakeProbe) { *run, o.Shell.Run = shell.Run{}, run }
	started := func(o *Observation, _ *fakeProbe) { *run, o.Shell.Run = shell.Run{HasStarted: true}, run }
	assertDecisions(t, func(o *Observation) Decision { return DecideLoadKey(o, run) }, []decisionCase{
		{"started", []fact{started}, proceed(HookedPrompt)},
		{"ignored", []fact{sent, reading}, fail(ReadsInput)},
		{"unknown", []fact{sent, unknown, raw, withElapsed(50*ms, 50*ms)}, waiting},
	})
	assertDecisions(t, func(o *Observation) Decision { return DecideRunStarted(o, run) }, []decisionCase{
		{"started", []fact{started}, proceed(HookedPrompt)},
		{"sent", []fact{sent, recent}, waiting},
		{"unanswered", []fact{sent}, fail(Silence)},
	})
	assertDecisions(t, func(o *Observation) Decision { return DecideRunFinished(o, run, true) }, []decisionCase{
		{"finished", nil, proceed(HookedPrompt)},
		{"not started", []fact{sent, blocked}, waiting},
		{"prints", []fact{started, recent, blocked}, waiting},
		{"sleeps", []fact{started}, waiting},
		{"blocked", []fact{started, blocked}, proceed(BlockedOnInput)},
		{"remote job", []fact{started, raw, reading}, waiting},
		{"remote question", []fact{started, raw, reading, withOutput("Sure? ")}, proceed(ReadsInput)},
	})
	probed := func(o *Observation, _ *fakeProbe) { o.Shell.BeginProbe() }
	replied := func(o *Observation, _ *fakeProbe) { o.Shell.FilterOutput([]byte("error\r\n")) }
	assertDecisions(t, DecideProbe, []decisionCase{
		{"ended", []fact{ended}, fail(SessionEnded)},
		{"answered", nil, proceed(HookedPrompt)},
		{"in transit", []fact{probed}, waiting},
		{"another program replied", []fact{probed, replied}, fail(NotAShell)},
	})
	assertDecisions(t, DecideHooksLoaded, []decisionCase{{"loaded", nil, proceed(HookedPrompt)}, {"loading", []fact{probed}, waiting}})
	assertDecisions(t, DecideRunReport, []decisionCase{{"next command", []fact{running}, proceed(HookedPrompt)}, {"no directory", nil, waiting}})
}

func TestDecideCommandOrLine(t *testing.T) {
	fromRun := func(o *Observation, _ *fakeProbe) { o.Shell.Run = new(shell.Run) }
	assertDecisions(t, func(o *Observation) Decision { return DecideCommandOrLine(o, true) }, []decisionCase{
		{"ended", []fact{ended}, fail(SessionEnded)},
		{"prompt", []fact{atPrompt}, proceed(HookedPrompt)},
		{"REPL", []fact{running, blocked}, proceed(ReadsInput)},
		{"silent job of a run", []fact{running, fromRun, blocked}, waiting},
		{"startup question", []fact{startupFile, blocked}, waiting},
		{"no reader yet", []fact{running, withElapsed(time.Second, time.Second)}, waiting},
		{"no prompt behind a relay yet", []fact{running, raw, reading, withPrompt("$"), withElapsed(time.Second, time.Second)}, waiting},
	})
}

func TestDecideReply(t *testing.T) {
	question := Question{Seq: 1, IdleTime: 500 * ms, HasReply: func() bool { return true }}
	repl := withPrompt(">>>")
	assertDecisions(t, func(o *Observation) Decision { return DecideReply(o, question) }, []decisionCase{
		{"ended", []fact{ended}, proceed(SessionEnded)},
		{"shell prompt", []fact{atPrompt, blocked}, proceed(HookedPrompt)},
		{"blocked", []fact{blocked}, proceed(BlockedOnInput)},
		{"same prompt", []fact{recent, repl, reading, withOutput("a\r\n>>> ")}, proceed(DrawnPrompt)},
		{"composer at work", []fact{recent, repl, reading, paste, withOutput("a\r\n>>> ")}, waiting},
		{"sleeps", []fact{repl, withOutput("a\r\n")}, waiting},
		{"sleeps, unknown", []fact{repl, unknown, withOutput("a")}, waiting},
		{"sleeps behind a relay", []fact{repl, raw, reading, withOutput("a")}, waiting},
		{"new question behind a relay", []fact{repl, raw, reading, withOutput("Sure? ")}, proceed(Silence)},
		{"same prompt, no reply", []fact{repl, unknown, withOutput("a>>> ")}, proceed(DrawnPrompt)},
		{"read builtin", []fact{repl, unknown, withShell(shell.PhaseSubmitted, shell.MethodFile)}, proceed(Silence)},
		{"never had a prompt", []fact{unknown, withOutput("a\r\n")}, proceed(Silence)},
		{"full-screen", []fact{raw, reading, altMode}, proceed(Silence)},
		{"command in tmux", []fact{repl, raw, unknown, altMode, withOutput("working... ")}, waiting},
	})
	question.IsIdleStrict = true
	assertDecisions(t, func(o *Observation) Decision { return DecideReply(o, question) }, []decisionCase{{"strict", []fact{busy}, proceed(Silence)}})
}

func TestDecideSecret(t *testing.T) {
	relay := func(text string) []fact { return []fact{running, raw, reading, withPrompt("me$"), withOutput(text)} }
	assertDecisions(t, DecideSecret, []decisionCase{
		{"ended", []fact{ended}, fail(SessionEnded)},
		{"echo is on", []fact{blocked}, waiting},
		{"password mode", []fact{password}, proceed(ReadsInput)},
		{"shell prompt", []fact{atPrompt, cbreak, blocked}, waiting},
		{"local raw reader", []fact{running, cbreak, reading}, proceed(ReadsInput)},
		{"relay, nothing drawn", []fact{running, raw, reading}, waiting},
		{"relay, command runs", relay("\r\n"), waiting},
		{"relay, same prompt", relay("me$ "), waiting},
		{"relay, new prompt", relay("tmp$ "), waiting},
		{"relay, question", relay("Passwort: "), proceed(ReadsInput)},
		{"relay, no punctuation", relay("Enter pass phrase "), proceed(ReadsInput)},
		{"relay, masked field", relay("\x1b[?25l" + strings.Repeat("│\r\n", 2)), proceed(ReadsInput)},
	})
}

func TestRepaintDetector(t *testing.T) {
	type step struct {
		elapsed    time.Duration
		state      fact
		hasChanged bool
	}
	for name, steps := range map[string][]step{ // only the last step proceeds
		"ended":              {{0, ended, false}},
		"blocked":            {{0, busy, false}, {ms, blocked, true}},
		"repaint on a timer": {{0, reading, false}, {90 * ms, reading, true}, {120 * ms, reading, false}, {130 * ms, reading, false}},
		"slow machine":       {{0, busy, false}, {2 * time.Second, reading, false}, {2400 * ms, reading, false}},
		"animation":          {{0, reading, true}, {240 * ms, reading, true}, {260 * ms, reading, true}},
		"flood":              {{0, busy, true}, {time.Second, busy, true}},
	} {
		var detector RepaintDetector
		for index, step := range steps {
			decision := detector.Decide(buildObservation(step.state), step.elapsed, step.hasChanged)
			if (decision.Verdict == Proceed) != (index == len(steps)-1) {
				t.Errorf("%s: step %d gave %+v", name, index, decision)
			}
		}
	}
}
