package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func TestListedSkillsAreRealFiles(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	listing := sandbox.MustRun("skills", "list")
	listing.AssertFields(t, "skills.0.name", "agent-tty", "skills.1.name", "dogfood-tui",
		"skills.1.source", "bundled", "skills.2", testutil.Absent)
	for i := range 2 {
		name, description := listing.GetField(fmt.Sprintf("skills.%d.name", i)), listing.GetField(fmt.Sprintf("skills.%d.description", i))
		skill := sandbox.MustRun("skills", "get", strings.ToUpper(name))
		// A colon and a space would end a plain YAML value.
		frontMatter := "---\nname: " + name + "\ndescription: " + description + "\n---\n"
		if !strings.HasPrefix(skill.GetField("content"), frontMatter) || strings.Contains(description, ": ") {
			t.Errorf("%s does not start with valid front matter %q", name, frontMatter)
		}
		skill.AssertFields(t, "content", sandbox.ReadFile(skill.GetField("path")))
		if err := os.WriteFile(skill.GetField("path"), []byte("an older release's"), 0o600); err != nil {
			t.Fatal(err)
		}
		skill.AssertFields(t, "content", sandbox.ReadFile(filepath.Join(sandbox.MustRun("skills", "path", name).GetField("path"), "SKILL.md")))
	}
}

func TestInstallReplacesAnEditedFileOnlyWithForce(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	const path = "agent/skills/dogfood-tui/SKILL.md"
	for range 2 {
		sandbox.MustRun("skills", "install", "agent/skills").AssertFields(t, "skills.1.name", "dogfood-tui")
	}
	sandbox.WriteFile(path, "edited")
	sandbox.RunExpectingExit(protocol.ExitInvalidInput, "skills", "install", "agent/skills")
	if actual := sandbox.ReadFile(path); actual != "edited" {
		t.Errorf("the edited file was replaced with %.100q", actual)
	}
	sandbox.MustRun("skills", "install", "agent/skills", "--force")
	sandbox.MustRun("skills", "get", "dogfood-tui").AssertFields(t, "content", sandbox.ReadFile(path))
}

func TestUnknownSkill(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	for _, name := range []string{"nope", ".", "../agent-tty", "agent-tty/"} {
		if code := sandbox.RunExpectingExit(protocol.ExitFailure, "skills", "path", name).Error.Code; code != "SKILL_NOT_FOUND" {
			t.Errorf("%q gives %s", name, code)
		}
	}
}

func TestGetNeedsNoWritableHome(t *testing.T) {
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile(".agent-tty/skills", "a file where the directory would go")
	if r := sandbox.MustRun("skills", "get", "agent-tty"); r.GetField("content") == "" || r.HasField("path") {
		t.Error(r.Raw)
	}
	sandbox.RunExpectingExit(protocol.ExitStorage, "skills", "path", "agent-tty")
}

func TestExamples(t *testing.T) {
	testutil.RequirePrograms(t, "bash", "python3", "vim", "less", "fzf")
	paths, _ := filepath.Glob("*/SKILL.md")
	for _, path := range paths {
		t.Run(filepath.Dir(path), func(t *testing.T) {
			t.Parallel()
			sandbox := testutil.NewSandbox(t)
			sandbox.RunExamples(sandbox.MustRun("skills", "get", filepath.Dir(path)).GetField("content"))
			if report := sandbox.ReadFile("out/report.md"); !strings.Contains(report, "report-mark-1.png") {
				t.Errorf("the report has no picture:\n%s", report)
			}
		})
	}
}
