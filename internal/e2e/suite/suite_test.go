//go:build unix

// Package suite runs the *.tty.yaml tests of the example programs, and checks that they catch regressions.
package suite

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

var examplesDir, _ = filepath.Abs("../../../examples")

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// buildTodo copies the example's tests into a sandbox, and builds the program there with one edit of model.go.
func buildTodo(t *testing.T, oldText, newText string) *testutil.Sandbox {
	sandbox, sourceDir := testutil.NewSandbox(t), filepath.Join(examplesDir, "todo")
	requireNoError(t, os.CopyFS(sandbox.Dir, os.DirFS(sourceDir)))
	source := sandbox.ReadFile("model.go")
	if !strings.Contains(source, oldText) {
		t.Fatalf("model.go does not contain %q", oldText)
	}
	sandbox.WriteFile("model.go", strings.Replace(source, oldText, newText, 1))
	const overlay = `{"Replace": {%q: %q}}`
	sandbox.WriteFile("overlay.json", fmt.Sprintf(overlay, filepath.Join(sourceDir, "model.go"), filepath.Join(sandbox.Dir, "model.go")))
	overlayPath, programPath := filepath.Join(sandbox.Dir, "overlay.json"), filepath.Join(sandbox.Dir, "todo")
	output, err := exec.Command("go", "build", "-ldflags=-s", "-overlay", overlayPath, "-o", programPath, sourceDir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return sandbox
}

func TestBubbleTeaSuitePasses(t *testing.T) {
	t.Parallel()
	buildTodo(t, "", "").MustRun("check").AssertFields(t, "passedCount", "75")
}

func TestInkSuitePasses(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(examplesDir, "deploy")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.Skip("needs `npm install --prefix examples/deploy`")
	}
	_, _ = os.ReadDir(dir) // makes the test cache depend on the files
	testutil.NewSandbox(t).MustRun("check", dir).AssertFields(t, "passedCount", "15")
}

func TestSuiteCatchesRegressions(t *testing.T) {
	t.Parallel()
	// Each filter selects a test that must catch the regression. The others would only add their timeouts.
	for name, regression := range map[string]struct{ oldText, newText, filter, expectedReport string }{
		"text":        {"d delete", "d remove", "draws the list", "+a add  space done  d remove"},
		"colour":      {"ansi.Magenta", "ansi.Cyan", "selects the first item", "fg=cyan"},
		"position":    {`row := "[ ] "`, `row := " [ ] "`, "draws the list", "+ [ ] milk"},
		"exit status": {"cmd = tea.Interrupt", "cmd = tea.Quit", "exits with 130", "status 130"},
		"crash": {
			"if len(m.items) > 0 {\n\t\t\tm.items = slices", "{\n\t\t\tm.items = slices", "deletes every item", "exited with status",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sandbox := buildTodo(t, regression.oldText, regression.newText)
			checked := sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "check", "--filter", regression.filter, "--jobs", "3")
			checked.AssertFields(t, "passedCount", "0", "failedCount", "3")
			if !strings.Contains(checked.Raw, regression.expectedReport) {
				t.Errorf("the result lacks %q:\n%s", regression.expectedReport, checked.Raw)
			}
		})
	}
}
