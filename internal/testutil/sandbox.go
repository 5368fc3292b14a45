// Package testutil lets tests drive the real binary, in a home and with an environment of their own.
package testutil

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"agent-tty/protocol"
)

// Binary is the path of the agent-tty under test, once RunTests has built it.
var Binary = os.Getenv("AGENT_TTY_TEST_BINARY")

// RunTests is a package's TestMain. It builds the binary unless AGENT_TTY_TEST_BINARY names one.
func RunTests(m *testing.M) {
	if Binary != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "agent-tty-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "agent-tty")
	if runtime.GOOS == "windows" {
		Binary += ".exe"
	}
	// Tests that switch to another user must be able to start it.
	_ = os.Chmod(dir, 0o755)
	if output, err := exec.Command("go", "build", "-o", Binary, "agent-tty/cmd/agent-tty").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	// Fuzzing workers inherit it, and so do not build the binary again.
	_ = os.Setenv("AGENT_TTY_TEST_BINARY", Binary)
	m.Run()
}

// registerSourceDependencies lists the binary's source directories. go test keys its cache on the files
// that the test process accessed, and would otherwise reuse a result after the product changed.
var registerSourceDependencies = sync.OnceFunc(func() {
	const format = "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}"
	dirs, _ := exec.Command("go", "list", "-deps", "-f", format, "agent-tty/cmd/agent-tty").Output()
	for dir := range strings.Lines(string(dirs)) {
		_ = filepath.WalkDir(strings.TrimSpace(dir), func(string, fs.DirEntry, error) error { return nil })
	}
})

// RequirePrograms skips the test unless the programs are installed.
func RequirePrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
}

// buildEnvironment returns variables that isolate a test in dir from the developer's files and settings.
func buildEnvironment(dir string) []string {
	registerSourceDependencies()
	var system []string
	if runtime.GOOS == "windows" { // Windows programs require many of the system's variables
		system = append(os.Environ(), "USERPROFILE="+dir, "XDG_STATE_HOME=")
	}
	return append(system,
		"HOME="+dir, "AGENT_TTY_HOME="+filepath.Join(dir, ".agent-tty"), "SHELL=bash", "LANG=C.UTF-8",
		"PATH="+filepath.Dir(Binary)+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	)
}

// startupFiles give every shell the prompt "$ ".
var startupFiles = map[string]string{
	".bashrc": "PS1='$ '\n", ".zshrc": "PS1='$ '\n", ".zshenv": "skip_global_compinit=1\n",
	".config/fish/config.fish": "set -g fish_greeting\nfunction fish_prompt; printf '$ '; end\n",
	// Without this directory, fish starts a long job that parses every man page.
	".local/share/fish/generated_completions/none": "",
}

func writeFile(dir, name, text string) error {
	path := filepath.Join(dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
}

// destroySessions destroys the home's sessions, and returns an error if any daemon.log is not empty.
func destroySessions(dir string, env []string) error {
	cmd := exec.Command(Binary, "destroy", "--all", "--force")
	cmd.Env = env
	if output, err := cmd.CombinedOutput(); err != nil && !bytes.Contains(output, []byte("config.json")) {
		return fmt.Errorf("destroy --all: %w\n%s", err, output)
	}
	logs, _ := filepath.Glob(filepath.Join(dir, ".agent-tty", "sessions", "*", "daemon.log"))
	for _, log := range logs {
		if text, _ := os.ReadFile(log); len(text) > 0 {
			return fmt.Errorf("%s:\n%s", log, text)
		}
	}
	return nil
}

// Sandbox is an isolated HOME directory, which is also the working directory of its commands.
type Sandbox struct {
	T    testing.TB
	Dir  string
	Home string // the agent-tty home
	Env  []string
}

// NewSandbox returns a sandbox whose sessions are destroyed when the test ends.
func NewSandbox(t testing.TB) *Sandbox {
	dir := t.TempDir()
	s := &Sandbox{T: t, Dir: dir, Home: filepath.Join(dir, ".agent-tty"), Env: buildEnvironment(dir)}
	for name, text := range startupFiles {
		s.WriteFile(name, text)
	}
	t.Cleanup(func() {
		if err := destroySessions(dir, s.Env); err != nil {
			t.Error(err)
		}
	})
	return s
}

// WriteFile creates an executable file in the sandbox directory.
func (s *Sandbox) WriteFile(name, text string) {
	s.T.Helper()
	if err := writeFile(s.Dir, name, text); err != nil {
		s.T.Fatal(err)
	}
}

// ReadFile returns a file's contents. A relative name starts from the sandbox directory.
func (s *Sandbox) ReadFile(name string) string {
	s.T.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.Dir, name)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		s.T.Fatal(err)
	}
	return string(data)
}

// NewCommand returns an unstarted agent-tty command. It is killed when the test ends, or after two minutes.
func (s *Sandbox) NewCommand(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	s.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Envelope is a command's --json output and its exit status.
type Envelope struct {
	Status int
	OK     bool            `json:"ok"`
	Result json.RawMessage `json:"result"`
	Error  protocol.Error  `json:"error"`
	Raw    string

	t testing.TB
}

// Run calls the binary with --json. It may be used from any goroutine.
func (s *Sandbox) Run(args ...string) Envelope {
	s.T.Helper()
	cmd := s.NewCommand(append([]string{"--json"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	e := Envelope{Status: cmd.ProcessState.ExitCode(), Raw: string(stdout), t: s.T}
	if err := json.Unmarshal(stdout, &e); err != nil || stderr.Len() > 0 {
		s.T.Errorf("agent-tty %.200q printed invalid JSON or wrote to stderr (%v):\n%.2000s%s", args, err, stdout, &stderr)
	}
	return e
}

// RunExpectingExit is Run for a call that must exit with the status.
func (s *Sandbox) RunExpectingExit(status int, args ...string) Envelope {
	s.T.Helper()
	e := s.Run(args...)
	if e.Status != status {
		s.T.Fatalf("agent-tty %.200q exited %d, expected %d:\n%.4000s", args, e.Status, status, e.Raw)
	}
	return e
}

// MustRun is Run for a call that must succeed.
func (s *Sandbox) MustRun(args ...string) Envelope {
	s.T.Helper()
	return s.RunExpectingExit(protocol.ExitOK, args...)
}

// CreateSession creates a session for the program, and returns its ID.
func (s *Sandbox) CreateSession(argv ...string) string {
	s.T.Helper()
	return s.MustRun(append([]string{"create", "--"}, argv...)...).GetField("sessionId")
}

// ReadScreen returns a session's screen text, without the blank rows at its end.
func (s *Sandbox) ReadScreen(id string) string {
	s.T.Helper()
	return strings.TrimRight(s.MustRun("snapshot", id, "--format", "text").GetField("text"), "\n")
}

// Absent is the value of a field that is missing from the JSON.
const Absent = "<absent>"

// GetField returns the result's value at a path such as "steps.0.status": a string
// as it is, and another value as compact JSON. A missing field fails the test.
func (e Envelope) GetField(path string) string {
	value := LookupField(e.Result, path)
	if value == Absent {
		e.t.Helper()
		e.t.Errorf("the result has no field %s:\n%.4000s", path, e.Raw)
	}
	return value
}

// HasField reports whether the result has a value at the path.
func (e Envelope) HasField(path string) bool { return LookupField(e.Result, path) != Absent }

// GetInt is GetField for an integer.
func (e Envelope) GetInt(path string) int {
	e.t.Helper()
	n, err := strconv.Atoi(e.GetField(path))
	if err != nil {
		e.t.Errorf("field %s is not an integer: %v", path, err)
	}
	return n
}

// LookupField returns the value at the path of any JSON, or Absent.
func LookupField(value json.RawMessage, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else if json.Unmarshal(value, &object) == nil && object[key] != nil {
			value = object[key]
		} else {
			return Absent
		}
	}
	var text string
	if len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value)
	return compact.String()
}

// AssertFields fails the test unless the result has these values, given as path, value, path, value.
func (e Envelope) AssertFields(t testing.TB, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if actual := LookupField(e.Result, pairs[i]); actual != pairs[i+1] {
			t.Fatalf("%s is %.500q, expected %.500q, in:\n%.4000s", pairs[i], actual, pairs[i+1], e.Raw)
		}
	}
}
