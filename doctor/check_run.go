package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

// checkTimeout bounds each wait in a check.
const checkTimeout = 20 * time.Second

// checkHome is a temporary home in which checks run.
type checkHome struct {
	caller *operation.Caller
	cwd    string
}

func createCheckHome(ctx context.Context, user *operation.Caller, parent, cwd string) (*checkHome, error) {
	dir, err := os.MkdirTemp(parent, "agent-tty-test-")
	if err != nil {
		return nil, protocol.NewError(protocol.CodeStorageWrite, "%v", err).WithHint("Run `agent-tty doctor`.")
	}
	caller, err := operation.NewCaller(ctx, operation.Settings{Home: dir, Profile: referenceProfile, LogLevel: user.LogLevel})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return &checkHome{caller, cwd}, nil
}

func (b *checkHome) remove() {
	_, _ = b.caller.Home.Unregister()
	_ = os.RemoveAll(string(b.caller.Home))
}

// check is a named test that creates its own sessions. run returns a description of the verified behaviour.
type check struct {
	name string
	run  func(*checkRun) string
}

func (b *checkHome) runCheck(ctx context.Context, c check) (string, error) {
	t := &checkRun{checkHome: b, ctx: ctx}
	message := c.run(t)
	for _, id := range t.started {
		params := &protocol.DestroyParams{ID: id, Force: true, NoSettle: true}
		_, err := commands.Destroy.Call(context.WithoutCancel(ctx), b.caller, params)
		t.recordError(err)
	}
	b.caller.Selected = ""
	return message, t.err
}

// checkRun is one run of a check. After its first error, every step does nothing.
type checkRun struct {
	*checkHome
	ctx     context.Context
	started []string
	err     error
}

func (t *checkRun) recordError(err error) { t.err = cmp.Or(t.err, err) }

func (t *checkRun) assert(condition bool, format string, args ...any) {
	if !condition {
		t.recordError(fmt.Errorf(format, args...))
	}
}

func (t *checkRun) assertEqual(subject, actual, expected string) {
	t.assert(actual == expected, "%s is %.200q, expected %.200q", subject, actual, expected)
}

// requireCapability skips the check on a system that lacks the capability.
func (t *checkRun) requireCapability(capability string) {
	isAvailable := func(c protocol.Capability) bool { return c.Name == capability && c.Status == "available" }
	if !slices.ContainsFunc(commands.ListCapabilities(), isAvailable) {
		t.recordError(skipError("this system lacks " + capability))
	}
}

// callOperation runs an operation, by default on the session that was started last. Its result is never nil.
func callOperation[P, R any](t *checkRun, op *operation.Op[P, R], set func(*P)) *R {
	if t.err != nil {
		return new(R)
	}
	p := op.NewDefaultParams()
	if set != nil {
		set(p)
	}
	r, err := op.Call(t.ctx, t.caller, p)
	if err != nil {
		t.recordError(fmt.Errorf("%s: %w", op.Name, err))
		return new(R)
	}
	if failure := op.CheckResult(p, r); failure != nil {
		t.recordError(fmt.Errorf("%s: %w; result: %.400q", op.Name, failure, op.FormatResult(r)))
	}
	return r
}

func (t *checkRun) createSession(p protocol.CreateParams) {
	p.Cwd = t.cwd
	t.trackSession(callOperation(t, commands.Create, func(l *protocol.CreateParams) { *l = p }).SessionID)
}

func (t *checkRun) trackSession(id string) {
	if id != "" {
		t.started, t.caller.Selected = append(t.started, id), id
	}
}

func (t *checkRun) buildProbeCommand(args ...string) []string {
	self, err := os.Executable()
	t.recordError(err)
	return append([]string{self, ProbeCommand}, args...)
}

func (t *checkRun) startProbe(args ...string) {
	t.createSession(protocol.CreateParams{Command: t.buildProbeCommand(args...)})
}

// startProbeAtPrompt starts the probe and waits for its prompt.
func (t *checkRun) startProbeAtPrompt() {
	t.startProbe()
	t.waitForText(strings.TrimSpace(probePrompt))
}

// runPrintProbe runs a program that prints text, and waits for its exit.
func (t *checkRun) runPrintProbe(text string) {
	t.startProbe("print", text, "0")
	t.waitFor(protocol.WaitConditions{Exit: true})
}

// endOfInput follows a check's input, so that the probe's report shows that nothing else was sent.
const endOfInput = "\u241e"

// assertReceived requires that the probe in raw mode reports exactly this input.
func (t *checkRun) assertReceived(input string) string {
	actual := strings.TrimSuffix(t.waitFor(protocol.WaitConditions{Locator: protocol.Locator{Regex: []string{`got .*;$`}}}).MatchedText, ";")
	expected := strings.TrimSuffix(formatReceipt(input), ";")
	t.assert(actual == expected, "the program %s, expected: %s", actual, expected)
	return "the program " + actual
}

func (t *checkRun) waitFor(c protocol.WaitConditions) *protocol.WaitResult {
	return callOperation(t, commands.Wait, func(p *protocol.WaitParams) {
		p.WaitConditions, p.Timeout = c, checkTimeout.Milliseconds()
	})
}

func (t *checkRun) waitForText(text string) {
	t.waitFor(protocol.WaitConditions{Locator: protocol.Locator{Text: []string{text}}})
}

func (t *checkRun) sendKeys(keys ...string) {
	callOperation(t, commands.SendKeys, func(p *protocol.KeysParams) { p.Keys = keys })
}

func (t *checkRun) typeText(text string) {
	callOperation(t, commands.Type, func(p *protocol.TypeParams) { p.Text = protocol.Bytes(text) })
}

func (t *checkRun) writeRaw(data string) {
	callOperation(t, commands.Write, func(p *protocol.WriteParams) { p.Data, p.Raw = protocol.Bytes(data), true })
}

// submitLine enters a line at the probe's prompt, and waits for a line of its answer.
func (t *checkRun) submitLine(line, answer string) string {
	t.typeText(line)
	sent := callOperation(t, commands.SendKeys, func(p *protocol.KeysParams) { p.Keys = []string{"Enter"} })
	return t.waitFor(protocol.WaitConditions{Locator: protocol.Locator{Regex: []string{answer}}, AfterSeq: &sent.Seq}).MatchedText
}

func (t *checkRun) takeSnapshot(format string) *protocol.SnapshotResult {
	return callOperation(t, commands.Snapshot, func(p *protocol.SnapshotParams) { p.Format, p.IncludeCells = format, true })
}

func (t *checkRun) readScreen(format string) string {
	return strings.TrimRight(*cmp.Or(t.takeSnapshot(format).Text, new("")), "\n")
}

func (t *checkRun) destroySession() { callOperation(t, commands.Destroy, nil) }

func (t *checkRun) readFile(path string) string {
	if t.err != nil {
		return ""
	}
	data, err := os.ReadFile(path)
	t.recordError(err)
	return string(data)
}

// assertErrorCode requires that the steps fail with the code.
func (t *checkRun) assertErrorCode(code protocol.ErrorCode, steps func()) {
	if t.err != nil {
		return
	}
	steps()
	if e, ok := errors.AsType[*protocol.Error](t.err); ok && e.Code == code {
		t.err = nil
	} else {
		t.assert(false, "the call succeeded, expected error %s", code)
	}
}
