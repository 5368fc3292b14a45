package testutil

import (
	"os"
	"path/filepath"
	"testing"
)

// RunScreenTests runs the *.tty.yaml files below directory with `agent-tty check`.
// AGENT_TTY_UPDATE_GOLDEN=1 rewrites their golden files.
func RunScreenTests(t *testing.T, directory string) {
	t.Helper()
	// Reading the files here makes them a part of go test's cache key.
	_ = filepath.WalkDir(directory, func(path string, _ os.DirEntry, _ error) error {
		_, _ = os.Stat(path)
		return nil
	})
	absolutePath, err := filepath.Abs(directory)
	if err != nil {
		t.Fatal(err)
	}
	cmd := NewSandbox(t).NewCommand("check", absolutePath)
	cmd.Env = append(cmd.Env, "AGENT_TTY_UPDATE_GOLDEN="+os.Getenv("AGENT_TTY_UPDATE_GOLDEN"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("agent-tty check: %v\n%s", err, output)
	}
}
