package operation

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session"
)

// maxStepTextBytes limits each string of a step record. It fits the text of a large screen.
const maxStepTextBytes = 32 << 10

// unrecordedFieldNames lists the parameters that a step record omits, in addition to those of type protocol.Bytes.
// Only the log decides whether input is stored.
var unrecordedFieldNames = []string{"id", "force", "keys", "send", "cleanup"}

// stepCall is an operation call that is recorded in its session's steps.jsonl.
type stepCall struct {
	op        Operation
	params    any
	origin    *record.StepOrigin
	startTime protocol.Time
	beforeSeq int64
	// afterResponse is set in a daemon, for a relayed call.
	afterResponse func(func())
}

// PerformStep runs an operation on validated params, which must embed protocol.Target, and records it as a step.
func (c *Caller) PerformStep(ctx context.Context, op Operation, params any, origin *record.StepOrigin) (any, *protocol.Error) {
	return c.performStep(ctx, stepCall{op: op, params: params, origin: origin})
}

func (c *Caller) performStep(ctx context.Context, call stepCall) (any, *protocol.Error) {
	op, params := call.op, call.params
	call.startTime = protocol.Now()
	target := params.(protocol.Targeted)
	if c.serverSocket != "" { // the server records it
		return call.getOutcome(op.Invoke(ctx, c, params))
	}
	if op.runsInCaller() {
		if position, err := recordStep.run(ctx, c, &recordStepParams{Target: *target.GetTarget()}); err == nil {
			call.beforeSeq = position.LastSeq
		} else if protocol.HasCode(err, protocol.CodeHostTimeout) {
			return call.getOutcome(nil, err)
		}
		result, failure := call.getOutcome(op.Invoke(ctx, c, params))
		c.RecordStep(ctx, *target.GetTarget(), call.buildRecord(result, failure))
		return result, failure
	}

	daemonResult := reflect.New(op.GetResultType()).Interface()
	s, err := c.routeCall(ctx, op.Describe().Name, target, daemonResult, call.origin)
	if s != nil {
		call.beforeSeq = s.GetLastSeq()
		result, failure := call.getOutcome(op.invokeInSession(ctx, s, params))
		step, afterSeq := call.buildRecord(result, failure), s.GetLastSeq()
		store := func() { appendStep(s, step, afterSeq) }
		// Storing overlaps the caller's work if the script's next request will wait for it.
		if call.afterResponse != nil && failure == nil && call.origin.Index+1 < call.origin.Count {
			call.afterResponse(store)
		} else {
			store()
		}
		return result, failure
	}
	result, failure := call.getOutcome(daemonResult, err)
	if _, isUndelivered := errors.AsType[undeliveredError](err); isUndelivered {
		c.appendUndeliveredStep(target.GetTarget().ID, call.buildRecord(nil, failure))
	}
	return result, failure
}

// getOutcome returns the result and the failure of the call. A script cannot continue in a session that has ended,
// so two outcomes that a single call reports in other ways are SESSION_NOT_RUNNING there.
func (call *stepCall) getOutcome(result any, err error) (any, *protocol.Error) {
	result, failure := getOutcome(call.op, call.params, result, err)
	if call.origin.Script == "" {
		return result, failure
	}
	if _, isWait := call.params.(*protocol.WaitParams); isWait && err != nil && len(failure.Details.Unmet) > 0 {
		failure.Code = protocol.CodeSessionNotRunning
	}
	run, isRun := result.(*protocol.RunResult)
	if isRun && run.Outcome == protocol.OutcomeSessionExited && (run.RunCompletion == nil || !run.Completed) {
		failure = protocol.NewError(protocol.CodeSessionNotRunning, "the shell exited before the command completed")
	}
	return result, failure
}

func (call *stepCall) buildRecord(result any, failure *protocol.Error) *record.Step {
	spec := call.op.Describe()
	step := &record.Step{
		Time: call.startTime, DurationMs: time.Since(call.startTime.Time).Milliseconds(), Verb: spec.BatchVerb,
		Params: call.encodeParams(), BeforeSeq: call.beforeSeq, Status: record.StepCompleted, Origin: *call.origin,
	}
	if step.Verb == "" {
		step.Verb = spec.Name
	}
	if failure != nil {
		step.Status, step.Code, step.Message = record.StepFailed, failure.Code, failure.Message
		if failure.Code == protocol.CodeCancelled {
			step.Status = record.StepInterrupted
		}
	}
	copyAssertion(step, result)
	return step
}

// copyAssertion copies the fields of a result that reports show beside the screen.
func copyAssertion(step *record.Step, result any) {
	var wait *protocol.WaitResult
	switch result := result.(type) {
	case *protocol.WaitResult:
		wait = result
	case *protocol.ExpectTextResult:
		wait = &result.WaitResult
	default:
		return
	}
	step.Expected, step.Actual = wait.Expected, wait.Actual
	if wait.Match != nil {
		step.Match = &record.StepMatch{Row: wait.Match.Row, Col: wait.Match.Col, Width: wait.Match.Width}
	}
}

// encodeParams returns the parameters that differ from their defaults, without any input text.
func (call *stepCall) encodeParams() map[string]jsontext.Value {
	var encoded map[string]jsontext.Value
	defaults := call.op.getDefaults()
	for _, field := range call.op.Fields() {
		value := field.GetValue(call.params)
		isDefault := value.IsZero()
		if field.Default != "" {
			isDefault = value.Comparable() && value.Equal(field.GetValue(defaults))
		}
		isInputText := field.Type == reflect.TypeFor[protocol.Bytes]() || field.Type == reflect.TypeFor[*protocol.Bytes]()
		isRunnerBaseline := field.Name == "afterSeq" && call.origin.Script != ""
		if isDefault || isInputText || isRunnerBaseline || field.Hidden || slices.Contains(unrecordedFieldNames, field.Name) {
			continue
		}
		if encoded == nil {
			encoded = map[string]jsontext.Value{}
		}
		encoded[field.Name], _ = json.Marshal(value.Interface(), jsontext.AllowInvalidUTF8(true)) // parameters are plain data
	}
	return encoded
}

// rewriteStepText applies rewrite to every string of the step that a caller or a program supplied.
func rewriteStepText(step *record.Step, rewrite func(string) string) {
	limit := func(text string) string {
		text = rewrite(text)
		if len(text) > maxStepTextBytes {
			text = text[:maxStepTextBytes] + "…"
		}
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	for _, text := range []*string{&step.Message, &step.Expected, &step.Actual} {
		if *text != "" {
			*text = limit(*text)
		}
	}
	for name, value := range step.Params {
		var texts protocol.StringList
		if value.Kind() != '"' && value.Kind() != '[' || json.Unmarshal(value, &texts) != nil {
			continue
		}
		for i := range texts {
			texts[i] = limit(texts[i])
		}
		if value.Kind() == '"' {
			step.Params[name], _ = json.Marshal(texts[0])
		} else {
			step.Params[name], _ = json.Marshal([]string(texts))
		}
	}
}

// daemonStepWriter keeps the file of a daemon's only session open between steps.
var daemonStepWriter atomic.Pointer[record.StepWriter]

// appendStep completes the step and stores it. A storage error is ignored, because the operation has already run.
func appendStep(s *session.Session, step *record.Step, afterSeq int64) {
	step.BeforeSeq, step.AfterSeq = min(step.BeforeSeq, afterSeq), afterSeq
	rewriteStepText(step, s.MaskSecrets)
	writer := daemonStepWriter.Load()
	if writer == nil || writer.Log != s.Log() {
		writer = &record.StepWriter{Log: s.Log()}
		defer writer.Close()
		omitUnmaskableText(s.Log(), step)
	}
	_ = writer.Append(step)
}

// omitUnmaskableText removes the caller's text from a step on an ended session that had --secret input.
// The step may quote the secret, as `expect --gone` does, and only the daemon knew its value.
func omitUnmaskableText(log record.Log, step *record.Step) {
	isText := func(_ string, value jsontext.Value) bool { return value.Kind() == '"' || value.Kind() == '[' }
	otherParams := maps.Clone(step.Params)
	maps.DeleteFunc(otherParams, isText)
	if len(otherParams) == len(step.Params) || !log.HasSecretStep() {
		return
	}
	step.Params, step.Expected = otherParams, ""
	if step.Message != "" {
		step.Message = "the details are not stored, because they may quote secret input"
	}
}

// appendUndeliveredStep stores a step that reached no session. Its parameters are omitted, since nothing can mask them.
func (c *Caller) appendUndeliveredStep(sessionID string, step *record.Step) {
	writer := record.StepWriter{Log: record.Log(home.SessionDir{Home: c.Home, ID: sessionID}.Path())}
	defer writer.Close()
	step.Params, step.BeforeSeq = nil, -1
	if event, err := writer.Log.ReadLastEvent(); err == nil && event != nil {
		step.BeforeSeq = event.Seq
	}
	step.AfterSeq = step.BeforeSeq
	_ = writer.Append(step)
}

// RecordStep stores a step that ran in the caller, even if ctx is cancelled. The session sets its AfterSeq,
// and lowers a BeforeSeq of record.EndSeq to the same value.
func (c *Caller) RecordStep(ctx context.Context, target protocol.Target, step *record.Step) {
	_, _ = recordStep.run(context.WithoutCancel(ctx), c, &recordStepParams{Target: target, Step: step})
}

type recordStepParams struct {
	protocol.Target
	Step *record.Step `json:"step,omitempty"` // nil to read the last seq only
}

type recordStepResult struct {
	LastSeq int64 `json:"lastSeq"`
}

// recordStep runs in the daemon, which alone can mask the session's secrets.
var recordStep = &Op[recordStepParams, recordStepResult]{
	Spec: Spec{Name: "record-step", Group: GroupInternal},
	RunInSession: func(_ context.Context, s *session.Session, p *recordStepParams) (*recordStepResult, error) {
		if p.Step != nil {
			appendStep(s, p.Step, s.GetLastSeq())
		}
		return &recordStepResult{LastSeq: s.GetLastSeq()}, nil
	},
}
