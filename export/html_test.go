package export

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agent-tty/export/timeline"
	"agent-tty/export/viewer"
	"agent-tty/record"
)

func findScriptText(t *testing.T, report, id string) string {
	t.Helper()
	match := regexp.MustCompile(`<script id="` + id + `"[^>]*>([^<]*)</script>`).FindStringSubmatch(report)
	if match == nil {
		t.Fatalf("the report has no script element %q", id)
	}
	return match[1]
}

// decompressScreens returns the JSON of a report's screens, which a search of the file does not see.
func decompressScreens(t *testing.T, report string) string {
	t.Helper()
	encoded := strings.NewReader(findScriptText(t, report, "report-screens"))
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, encoded))
	if err != nil {
		t.Fatal(err)
	}
	screens, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return string(screens)
}

// listStepScreens returns "text: before > after" for each step of a report, where a screen is its first row.
func listStepScreens(t *testing.T, report string) (descriptions []string) {
	t.Helper()
	var trace viewer.Trace
	decoder := json.NewDecoder(strings.NewReader(decompressScreens(t, report)))
	err := decoder.Decode(&trace)
	for err == nil && decoder.More() {
		var row viewer.Row
		err = decoder.Decode(&row)
		trace.Tables.Rows = append(trace.Tables.Rows, row)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(findScriptText(t, report, "report-steps")), &trace.Steps); err != nil {
		t.Fatal(err)
	}
	getFirstRow := func(index int) string { return strings.Join(trace.Tables.Rows[trace.Screens[index].Rows[0]].Texts, "") }
	for _, step := range trace.Steps {
		descriptions = append(descriptions, step.Text+": "+getFirstRow(step.Before)+" > "+getFirstRow(step.After))
	}
	return descriptions
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	const text = `</pre></script><img src=x>{{video}}&`
	src := newTestSource(40, 4, appendRun([]any{newMark(text)}, text, text, 2)...)
	src.Title = text
	_, report, _ := exportFile(t, "x.html", src, Options{})
	if strings.Contains(report, "<img") || !strings.Contains(report, "exit 2 in 250 ms") {
		t.Errorf("the report has markup from the session, or lacks the status:\n%s", report[strings.Index(report, "</video>"):])
	}
	if actual := listStepScreens(t, report)[0]; !strings.HasPrefix(actual, text+": ") {
		t.Errorf("step 0 is %q, expected the text %q", actual, text)
	}
}

func TestHTMLScreensStayWithinTheRange(t *testing.T) {
	src := newTestSource(20, 2, "earlier", "\r\x1b[Kone", newMark("a"), "\rtwo", newMark("b"), "\rlater")
	_, report, _ := exportFile(t, "x.html", src, Options{From: "a", To: "b"})
	expected := []string{"a: one > one", "b: two > two", "last screen: two > two"}
	if actual := listStepScreens(t, report); !slices.Equal(actual, expected) {
		t.Errorf("steps are %q, expected %q", actual, expected)
	}
}

func TestStepScreensCoverTheReactionToInput(t *testing.T) {
	var converter StepConverter
	for seq := range int64(21) {
		event := record.Event{Seq: seq, Type: record.Output}
		if slices.Contains([]int64{2, 5, 10, 14, 18}, seq) {
			event.Type = record.InputKeys
		}
		converter.AddEvent(&event)
	}
	var actual [][2]int64
	for _, step := range converter.ConvertSteps([]timeline.Step{
		{Verb: "sendKeys", BeforeSeq: 1, AfterSeq: 2},
		{Verb: "sendKeys", BeforeSeq: 2, AfterSeq: 5}, // the reaction to the first key arrives while this step is paced
		{Verb: "wait", BeforeSeq: 5, AfterSeq: 7},
		{Verb: "run", BeforeSeq: 9, AfterSeq: 12, Outcome: timeline.Passed},
		{Verb: "wait", BeforeSeq: 12, AfterSeq: 15}, // another caller sends input
		{Verb: "sendKeys", BeforeSeq: 17, AfterSeq: 18},
	}) {
		actual = append(actual, [2]int64{step.BeforeSeq, step.AfterSeq})
	}
	if expected := [][2]int64{{1, 4}, {4, 7}, {5, 7}, {9, 12}, {12, 15}, {17, 20}}; !slices.Equal(actual, expected) {
		t.Errorf("the seqs before and after each step are %v, expected %v", actual, expected)
	}
}

func TestGoldenMismatchHasADiff(t *testing.T) {
	step := timeline.Step{Parameters: []timeline.Parameter{{Name: "golden"}}, Expected: "milk\neggs\n", Actual: "milk\nbread\n"}
	if diff := convertStep(step).Diff; !strings.HasSuffix(diff, " milk\n-eggs\n+bread\n") {
		t.Errorf("the diff is %q, expected eggs to be replaced by bread", diff)
	}
}
