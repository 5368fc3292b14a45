// Package reading tests snapshots, locators, waits that end early and assertions through the real binary.
package reading

import (
	"os"
	"testing"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func TestScripts(t *testing.T) { testutil.RunScripts(t, "testdata/*.txtar") }

func TestDocumentedExamples(t *testing.T) {
	testutil.RequirePrograms(t, "fzf", "jq")
	t.Parallel()
	page, err := os.ReadFile("../../../docs/reading.md")
	if err != nil {
		t.Fatal(err)
	}
	testutil.NewSandbox(t).RunExamples(string(page))
}
