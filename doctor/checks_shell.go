package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"agent-tty/internal/commands"
	"agent-tty/protocol"
)

// shellTest is a shell, and a command line that prints 42 and fails in it.
type shellTest struct{ name, command, expectedStatus string }

func listShellTests() []shellTest {
	const posixCommand = "echo $((6*7)); (exit 3)"
	const powerShellCommand = "6*7; Get-Item missing -ErrorAction SilentlyContinue"
	return []shellTest{
		{"sh", posixCommand, "3"}, {"bash", posixCommand, "3"}, {"zsh", posixCommand, "3"}, {"dash", posixCommand, "3"},
		{"fish", "math 6 x 7; false", "1"}, {"pwsh", powerShellCommand, "1"}, {"powershell", powerShellCommand, "1"},
	}
}

// listShellChecks returns a check for every copy of a supported shell on PATH. On macOS, Homebrew's
// bash 5 usually precedes /bin/bash, which is 3.2.
func listShellChecks() (checks []check) {
	for _, test := range listShellTests() {
		name, paths := "shell-run-"+test.name, findExecutables(test.name)
		if test.name == "sh" {
			name = "shell-run"
			if len(paths) == 0 {
				checks = append(checks, check{name, func(t *checkRun) string {
					t.recordError(skipError("sh is not on PATH"))
					return ""
				}})
			}
		}
		for index, path := range paths {
			uniqueName := name
			if index > 0 {
				uniqueName = fmt.Sprintf("%s-%d", name, index+1)
			}
			checks = append(checks, check{uniqueName, func(t *checkRun) string { return checkShellRun(t, path, test) }})
		}
	}
	return checks
}

// findExecutables returns the distinct files of that name in the directories of PATH.
func findExecutables(name string) (paths []string) {
	var found []os.FileInfo
	for _, directory := range filepath.SplitList(os.Getenv("PATH")) {
		path, lookErr := exec.LookPath(filepath.Join(directory, name))
		info, statErr := os.Stat(path)
		if lookErr != nil || statErr != nil || !filepath.IsAbs(path) {
			continue
		}
		if !slices.ContainsFunc(found, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			found, paths = append(found, info), append(paths, path)
		}
	}
	return paths
}

// checkShellRun gives the shell an empty HOME, so that it runs none of the user's startup files and writes no history there.
func checkShellRun(t *checkRun, path string, test shellTest) string {
	shellHome := filepath.Join(string(t.caller.Home), "shell-home")
	// Without these, zsh opens its first-run menu, and fish parses every man page.
	t.recordError(errors.Join(
		os.MkdirAll(filepath.Join(shellHome, ".local", "share", "fish", "generated_completions"), 0o700),
		os.MkdirAll(filepath.Join(shellHome, ".cache", "fish", "generated_completions"), 0o700),
		os.WriteFile(filepath.Join(shellHome, ".zshrc"), nil, 0o600),
	))
	t.createSession(protocol.CreateParams{
		Command: []string{path},
		Env:     []string{"HOME=" + shellHome, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"},
		Unset:   []string{"ENV", "ZDOTDIR", "HISTFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"},
	})
	result := callOperation(t, commands.Run, func(p *protocol.RunParams) { p.Command = protocol.Bytes(test.command) })
	completion := cmp.Or(result.RunCompletion, new(protocol.RunCompletion))
	t.assertEqual("the output in "+path, completion.Output, "42")
	t.assertEqual("the exit status in "+path, formatExitCode(completion.ExitCode), test.expectedStatus)
	return path + " returned a command's output and exit status"
}
