package ttytest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"agent-tty/client"
)

// findOrBuildBinary returns the installed agent-tty, or else builds the one of the module that this package is from.
var findOrBuildBinary = sync.OnceValues(func() (string, error) {
	path, findErr := client.FindBinary()
	if findErr == nil || os.Getenv(client.BinaryVariable) != "" {
		return path, findErr
	}
	moduleDirectory, err := runGo(nil, "list", "-m", "-f", "{{.Dir}}", "agent-tty")
	if err == nil {
		// The importing module's go.sum lacks the binary's dependencies, so the build runs in our own module.
		// `go tool` keeps the binary in the build cache, which is safe for test packages that run in parallel.
		path, err = runGo([]string{"GOWORK=off"}, "-C", moduleDirectory, "tool", "-n", "agent-tty")
	}
	if err != nil {
		return "", fmt.Errorf("%w\nbuilding it also failed: %w", findErr, err)
	}
	return path, nil
})

func runGo(extraEnv []string, args ...string) (stdout string, err error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), extraEnv...), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

// BuildProgram compiles a main package, such as "." or "./cmd/app", and returns the path of its
// executable, which is removed when the test ends. Subtests can share the result.
func BuildProgram(t testing.TB, packagePath string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if _, err := runGo(nil, "build", "-o", path, packagePath); err != nil {
		t.Fatal(err)
	}
	// This test's binary need not import the program, and its cached result must not outlast a change to the sources.
	const format = "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}"
	directories, err := runGo(nil, "list", "-deps", "-f", format, packagePath)
	if err != nil {
		t.Fatal(err)
	}
	for directory := range strings.Lines(directories) {
		_, _ = os.ReadDir(strings.TrimSpace(directory)) // see registerInputFile
	}
	return path
}

// registerInputFile makes go test's result cache depend on a file that only a child process reads.
// The cache records the files that the test process itself accesses.
func registerInputFile(path string) { _, _ = os.Stat(path) }
