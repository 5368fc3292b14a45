package script

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agent-tty/internal/commands"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

// hostVariables change what programs draw or which files they read, and differ between a developer's machine and CI.
var hostVariables = []string{
	"NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI", "CONTINUOUS_INTEGRATION", "GITHUB_ACTIONS",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "LANGUAGE",
	"ZDOTDIR", "BASH_ENV", "ENV", "INPUTRC", "HISTFILE", "PROMPT_COMMAND", "PS1",
}

// BuildIsolatedEnvironment returns the variables to set, as NAME=VALUE, and to unset for a program under test.
func BuildIsolatedEnvironment(homeDirectory string) (env, unset []string) {
	env = []string{"HOME=" + homeDirectory, "TZ=UTC", "LANG=" + platform.Locale}
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+homeDirectory)
	}
	unset = slices.Clone(hostVariables)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "LC_") {
			unset = append(unset, name)
		}
	}
	return env, unset
}

// getDefaultCommand returns a shell that reads no rc file, and the variables that give it the prompt "$ ".
func getDefaultCommand() (command, env []string) {
	if runtime.GOOS == "windows" {
		return []string{"powershell.exe", "-NoLogo", "-NoProfile"}, nil
	}
	if _, err := exec.LookPath("bash"); err != nil {
		return []string{"/bin/sh"}, []string{"PS1=$ "}
	}
	return []string{"bash", "--noprofile", "--norc"}, []string{"PS1=$ ", "BASH_SILENCE_DEPRECATION_WARNING=1"}
}

// resolveCommand fills in the default command, makes a relative program path absolute, and checks that it and cwd exist.
func (t *testCase) resolveCommand() error {
	if len(t.command) == 0 {
		command, env := getDefaultCommand()
		t.command, t.env = command, append(env, t.env...)
	}
	if info, err := os.Stat(t.cwd); t.cwd != "" && (err != nil || !info.IsDir()) {
		return &lineError{t.line, fmt.Errorf("cwd %s is not a directory", t.cwd)}
	}
	searchPath := os.Getenv("PATH")
	for _, entry := range t.env {
		if name, value, _ := strings.Cut(entry, "="); platform.IsSameVariable(name, "PATH") {
			searchPath = value
		}
	}
	program := t.command[0]
	path, err := commands.FindProgram(program, t.directory, searchPath)
	if err != nil {
		if execError, ok := errors.AsType[*exec.Error](err); ok {
			err = execError.Err
		}
		return &lineError{t.commandLine, protocol.NewError(protocol.CodeInvalidInput, "command: cannot start %q: %v", program, err).
			WithHint("Write it as [PROGRAM, ARGUMENT, ...]. A path such as ./app starts from the test file's directory.")}
	}
	if filepath.Base(program) != program {
		t.command[0] = path
	}
	return nil
}

// prepareRun creates a run's directories and files under directory, and returns the parameters of its session.
func (t *testCase) prepareRun(directory string, size terminalSize) (*protocol.CreateParams, error) {
	workDirectory, homeDirectory := filepath.Join(directory, "work"), filepath.Join(directory, "home")
	tempDirectory := filepath.Join(directory, "tmp")
	for _, path := range []string{directory, workDirectory, homeDirectory, tempDirectory} {
		if err := os.Mkdir(path, 0o700); err != nil {
			return nil, err
		}
	}
	for _, file := range t.files {
		path := filepath.Join(workDirectory, file.path)
		if relativePath, isInHome := strings.CutPrefix(file.path, homePrefix); isInHome {
			path = filepath.Join(homeDirectory, relativePath)
		}
		mode := os.FileMode(0o644)
		if strings.HasPrefix(file.content, "#!") {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file.content), mode)); err != nil {
			return nil, err
		}
	}
	env, unset := BuildIsolatedEnvironment(homeDirectory)
	env = append(env, "TMPDIR="+tempDirectory)
	params := &protocol.CreateParams{
		Command: t.command, Cwd: workDirectory, Cols: &size.cols, Rows: &size.rows, Env: append(env, t.env...), Unset: unset,
	}
	if t.cwd != "" {
		params.Cwd = t.cwd
	}
	for _, entry := range t.env {
		if term, isTerm := strings.CutPrefix(entry, "TERM="); isTerm {
			params.Term = term
		}
	}
	return params, nil
}
