package jobs

import (
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
)

// newCheckoutSandbox returns a sandbox with symbolic links to the checkout, so that the examples do not write to the checkout.
func newCheckoutSandbox(t *testing.T) *testutil.Sandbox {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	root, _ := filepath.Abs("../../..")
	for _, name := range []string{"examples", "doctor", "go.mod", "go.sum"} {
		createSymlink(sandbox, filepath.Join(root, name), name)
	}
	return sandbox
}

func createSymlink(sandbox *testutil.Sandbox, target, name string) {
	sandbox.T.Helper()
	path := filepath.Join(sandbox.Dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.Symlink(target, path); err != nil {
		sandbox.T.Fatal(err)
	}
}

func assertPNGSize(sandbox *testutil.Sandbox, name string, width, height int) {
	sandbox.T.Helper()
	c, err := png.DecodeConfig(strings.NewReader(sandbox.ReadFile(name)))
	if err != nil || c.Width != width || c.Height != height {
		sandbox.T.Errorf("%s is %dx%d: %v", name, c.Width, c.Height, err)
	}
}

func TestEditExample(t *testing.T) {
	for _, c := range []struct{ name, sh, vi string }{
		{"vim", "sh", "vim"}, {"nvim", "bash", "nvim"}, {"busybox", "busybox", "busybox"}, {"no vi", "sh", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			sandbox := newCheckoutSandbox(t)
			for name, program := range map[string]string{"sh": c.sh, "vi": c.vi, "go": "go", "mkdir": "mkdir", "grep": "grep"} {
				if program != "" {
					testutil.RequirePrograms(t, program)
					path, _ := exec.LookPath(program)
					createSymlink(sandbox, path, "bin/"+name)
				}
			}
			// With the sandbox's empty HOME, Go would download and compile everything again.
			caches, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
			if err != nil {
				t.Fatal(err)
			}
			modules, builds, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
			sandbox.Env = append(sandbox.Env, "PATH="+filepath.Join(sandbox.Dir, "bin"), "GOMODCACHE="+modules, "GOCACHE="+builds, "GOPROXY=off")
			sandbox.WriteFile(".config/go/telemetry/mode", "off")

			sandbox.MustRun("batch", "--new", "--file", "examples/edit.json", "--", "sh")
			if notes := sandbox.ReadFile("out/notes.txt"); notes != "Release notes\nThis line was typed by a batch.\n" {
				t.Errorf("notes.txt contains %q", notes)
			}
			assertPNGSize(sandbox, "out/edit.png", 672, 448)
			sandbox.MustRun("render", "out/edit.cast", "--out", "out/edit.txt")
			text := sandbox.ReadFile("out/edit.txt")
			if !strings.Contains(text, "grep typed out/notes.txt\nThis line was typed by a batch.\n") {
				t.Errorf("the recording shows:\n%s", text)
			}
			if !strings.Contains(sandbox.ReadFile("out/edit.webm"), "V_VP8") {
				t.Error("out/edit.webm has no VP8 track")
			}
			sandbox.MustRun("list").AssertFields(t, "sessions", "[]")
		})
	}
}

func TestSmokeScenario(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			testutil.RequirePrograms(t, shell)
			sandbox := newCheckoutSandbox(t)
			sandbox.Env = append(sandbox.Env, "SHELL="+shell)
			if r := sandbox.MustRun("scenario", "examples/smoke.jsonl"); r.GetField("steps.5.name") != "the prompt is back" {
				t.Error(r.Raw)
			}
		})
	}
}

func TestReadmeImage(t *testing.T) {
	testutil.RequirePrograms(t, "vim")
	sandbox := newCheckoutSandbox(t)
	r := sandbox.MustRun("batch", "--new", "--cols", "100", "--rows", "28", "--file", "examples/readme-image.json",
		"--", "vim", "--clean", "-n", "examples/edit.json")
	assertPNGSize(sandbox, "docs/images/readme.png", 1792, 1152)
	seq := r.GetField("steps.7.capturedAtSeq")
	text := sandbox.MustRun("snapshot", r.GetField("sessionId"), "--at-seq", seq, "--format", "text").GetField("text")
	if !strings.HasPrefix(text, `  6   {"run": "vi `) || strings.Contains(text, "Press ENTER") {
		t.Errorf("vim showed:\n%s", text)
	}
}
