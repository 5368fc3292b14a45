//go:build unix

// Package libraries tests the Go and Node.js libraries from projects outside the checkout.
package libraries

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

var moduleRoot, _ = filepath.Abs("../../..")

// project is a directory outside the checkout, and the environment of its commands.
type project struct {
	t   *testing.T
	dir string
	// temporaryDir is the commands' TMPDIR.
	temporaryDir string
	env          []string
}

func newProject(t *testing.T, sourceDir string) *project {
	testutil.NewSandbox(t) // makes the test cache depend on the binary's sources
	p := &project{t: t, dir: t.TempDir(), temporaryDir: t.TempDir()}
	p.env = append(os.Environ(), "TMPDIR="+p.temporaryDir, "AGENT_TTY_UPDATE_GOLDEN=", "NO_COLOR=1")
	requireNoError(t, os.CopyFS(p.dir, os.DirFS(sourceDir)))
	return p
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runCommand returns the combined output of a command, which must succeed or fail as expected.
func (p *project) runCommand(expectSuccess bool, argv ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	output, err := cmd.CombinedOutput()
	if (err == nil) != expectSuccess {
		p.t.Fatalf("%s returned %v, expected success to be %v:\n%s", argv, err, expectSuccess, output)
	}
	return string(output)
}

func (p *project) replaceInFile(name, oldText, newText string) {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	data, err := os.ReadFile(path)
	requireNoError(p.t, err)
	if !strings.Contains(string(data), oldText) {
		p.t.Fatalf("%s does not contain %q", name, oldText)
	}
	requireNoError(p.t, os.WriteFile(path, []byte(strings.Replace(string(data), oldText, newText, 1)), 0o644))
}

var reportPattern = regexp.MustCompile(`report: (\S+\.html)`)

// assertFailureOutput checks the output of a failed test run, its report, and that it left no home behind.
func (p *project) assertFailureOutput(output string, expectedTexts ...string) {
	p.t.Helper()
	for _, expected := range expectedTexts {
		if !strings.Contains(output, expected) {
			p.t.Errorf("the output lacks %q:\n%s", expected, output)
		}
	}
	match := reportPattern.FindStringSubmatch(output)
	if match == nil {
		p.t.Fatalf("the output names no report:\n%s", output)
	}
	if report, err := os.ReadFile(match[1]); err != nil || !strings.Contains(string(report), "<html") {
		p.t.Errorf("%s is not an HTML report: %v", match[1], err)
	}
	if homes, _ := filepath.Glob(filepath.Join(p.temporaryDir, "agent-tty-temporary-*")); homes != nil {
		p.t.Errorf("temporary homes remain: %s", homes)
	}
}
