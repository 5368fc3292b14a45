//go:build unix

package reliability

import (
	"slices"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
	"agent-tty/record"
)

func readSteps(sandbox *testutil.Sandbox, id string) (steps []*record.Step) {
	for step, err := range record.Log(getSessionDir(sandbox, id).Path()).ReadSteps() {
		requireNoError(sandbox.T, err)
		steps = append(steps, step)
	}
	return steps
}

func TestStepsAreRecordedWithTheirSession(t *testing.T) {
	sandbox := newParallelSandbox(t)
	id := sandbox.CreateSession("bash")
	sandbox.WriteFile("steps.jsonl", `{"hide":true}
{"run":"echo hello"}
{"show":true}
{"caption":"Greeting"}
{"sleep":20}
{"expect":{"regex":"^hello"}}
{"expect":"goodbye","timeout":50}
{"run":"true"}`)
	batch := sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "batch", id, "--file", "steps.jsonl")
	sandbox.MustRun("snapshot", id)
	sandbox.MustRun("send-keys", id, "x")
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("wait", id, "--exit")
	sandbox.RunExpectingExit(protocol.ExitSessionNotRunning, "type", id, "late")

	steps := readSteps(sandbox, id)
	var actual []string
	for _, step := range steps {
		actual = append(actual, step.Origin.Script+":"+step.Verb+":"+string(step.Status))
	}
	expected := []string{
		"batch:hide:completed", "batch:run:completed", "batch:show:completed", "batch:caption:completed", "batch:sleep:completed",
		"batch:expect:completed", "batch:expect:failed", ":sendKeys:completed", ":wait:completed", ":type:failed",
	}
	if !slices.Equal(actual, expected) {
		t.Fatalf("the steps are %q, expected %q", actual, expected)
	}
	run, sleep, matched, missed := steps[1], steps[4], steps[5], steps[6]
	if inputSeq := int64(batch.GetInt("steps.1.seq")); run.BeforeSeq >= inputSeq || run.AfterSeq <= inputSeq || run.Params != nil {
		t.Errorf("the run step is %+v, expected no params and a range around seq %d", run, inputSeq)
	}
	if sleep.DurationMs < 20 || matched.Match == nil || *matched.Match != (record.StepMatch{Row: 1, Width: 5}) {
		t.Errorf("the sleep step is %+v, and the match %+v", sleep, matched.Match)
	}
	expectedOrigin := record.StepOrigin{Script: "batch", File: "steps.jsonl", Line: 7, Index: 6, Count: 8}
	if missed.Origin != expectedOrigin || missed.Code != protocol.CodeAssertionFailed || missed.Expected == "" || missed.Actual == "" {
		t.Errorf("the failed step is %+v", missed)
	}
	if encoded := string(protocol.Marshal(missed.Params, "")); encoded != `{"text":"goodbye","timeout":50}`+"\n" {
		t.Errorf("the failed step's params are %s", encoded)
	}
	events := readAllEvents(sandbox, id)
	for _, eventType := range []record.Type{record.Hide, record.Show, record.Caption} {
		if !slices.Contains(events.types, eventType) {
			t.Errorf("the log has no %s event", eventType)
		}
	}
}
