package doctor_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-tty/doctor"
	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

// newSandbox also has a temporary directory of its own, so that leaked files can be detected.
func newSandbox(t *testing.T) *testutil.Sandbox {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("tmp/keep", "")
	sandbox.Env = append(sandbox.Env, "TMPDIR="+filepath.Join(sandbox.Dir, "tmp"))
	return sandbox
}

func assertNoLeakedFiles(sandbox *testutil.Sandbox) {
	sandbox.T.Helper()
	sandbox.MustRun("home", "list", "--all").AssertFields(sandbox.T, "homes", "[]")
	registry, _ := os.ReadFile(filepath.Join(sandbox.Dir, ".local/state/agent-tty/homes.json"))
	if strings.Contains(string(registry), "path") {
		sandbox.T.Errorf("the registry contains %s", registry)
	}
	_ = filepath.WalkDir(sandbox.Dir, func(path string, e fs.DirEntry, _ error) error {
		if strings.Contains(e.Name(), "agent-tty-") || path == sandbox.Home {
			sandbox.T.Errorf("%s was left behind", path)
		}
		return nil
	})
}

func listNamesWithStatus(checks []doctor.Check, status doctor.Status) string {
	var names []string
	for _, c := range checks {
		if c.Status == status {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestDoctorPassesAndLeaksNoFiles(t *testing.T) {
	sandbox := newSandbox(t)
	r := sandbox.MustRun("doctor")
	r.AssertFields(t, "ok", "true", "checks.environment.9.name", "pty-spawn",
		"checks.renderer.3.name", "webm_viable", "capabilities.0.name", "snapshot")
	if n := strings.Count(r.Raw, `"status": "pass"`); n != 14 {
		t.Errorf("%d checks passed:\n%s", n, r.Raw)
	}
	assertNoLeakedFiles(sandbox)
}

func TestDoctorFindsRealFailures(t *testing.T) {
	testutil.RequirePrograms(t, "sh")
	for _, c := range []struct{ name, script, failed, skipped string }{
		{"no temporary directory", "TMPDIR=$PWD/missing agent-tty doctor --json", "temp-dir", ""},
		{"removed directory", "mkdir gone; cd gone; rmdir ../gone; agent-tty doctor --json", "cwd-access", ""},
		{"no shell", "SHELL=/missing/shell agent-tty doctor --json", "default-shell", ""},
		{"unknown profile", "AGENT_TTY_PROFILE=plaid agent-tty doctor --json", "profile_valid", ""},
		{"sessions is a file", "mkdir h; touch h/sessions; agent-tty --home h doctor --json", "home-writable", "home_isolation"},
		{
			"no space", "ulimit -f 0; agent-tty doctor --json", "temp-dir home-writable",
			"home_isolation event-log-writable artifact-atomicity pty-spawn screenshot_viable webm_viable",
		},
		{
			"removed binary", `cp "$(command -v agent-tty)" copy; mkdir h; mkfifo h/config.json
			./copy --home h doctor --json & { rm copy h/config.json; } > h/config.json; wait $!`, "go-runtime pty-spawn", "",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			sandbox := newSandbox(t)
			cmd := exec.CommandContext(t.Context(), "sh", "-c", c.script)
			cmd.Dir, cmd.Env = sandbox.Dir, sandbox.Env
			output, _ := cmd.Output()
			var envelope struct {
				OK     bool
				Result doctor.Diagnosis
			}
			err := json.Unmarshal(output, &envelope)
			checks := slices.Concat(envelope.Result.Checks.Environment, envelope.Result.Checks.Renderer)
			hasFailed := cmd.ProcessState.ExitCode() == protocol.ExitFailure && envelope.OK && !envelope.Result.OK
			failed, skipped := listNamesWithStatus(checks, doctor.Fail), listNamesWithStatus(checks, doctor.Skip)
			if err != nil || !hasFailed || failed != c.failed || skipped != c.skipped {
				t.Fatalf("%v, %v:\n%s", cmd.ProcessState, err, output)
			}
			for _, check := range checks {
				if check.Message == "" || (check.Hint != "") != (check.Status == doctor.Fail) {
					t.Errorf("%+v needs a message, and a hint if it failed", check)
				}
			}
			assertNoLeakedFiles(sandbox)
		})
	}
}
