package record

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"agent-tty/internal/testutil/surface"
)

func TestStepSurface(t *testing.T) {
	surface.AssertGolden(t, "files/steps", surface.DescribeType("step", reflect.TypeFor[Step]()))
}

func TestReadStepsCrossesRotationAndSkipsTornLine(t *testing.T) {
	log := Log(t.TempDir())
	writer := StepWriter{Log: log}
	defer writer.Close()
	for _, verb := range []string{"run", "wait", "expect"} {
		if verb == "wait" {
			writer.Close()
			if err := os.Rename(filepath.Join(string(log), stepsFile), filepath.Join(string(log), rotatedStepsFile)); err != nil {
				t.Fatal(err)
			}
		}
		if err := writer.Append(&Step{Verb: verb}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := writer.file.WriteString(`{"verb":"to`); err != nil {
		t.Fatal(err)
	}
	var actual []string
	for step, err := range log.ReadSteps() {
		if err != nil {
			t.Fatal(err)
		}
		actual = append(actual, step.Verb)
	}
	if expected := []string{"run", "wait", "expect"}; !slices.Equal(actual, expected) {
		t.Errorf("verbs are %q, expected %q", actual, expected)
	}
}
