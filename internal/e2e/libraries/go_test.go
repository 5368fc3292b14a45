//go:build unix

package libraries

import (
	"os"
	"path/filepath"
	"testing"

	"agent-tty/client"
	"agent-tty/internal/testutil"
)

func newGoProject(t *testing.T) *project {
	p := newProject(t, "testdata/gomodule")
	p.runCommand(true, "go", "mod", "init", "example.test/greeter")
	p.runCommand(true, "go", "mod", "edit", "-require=agent-tty@v0.0.0", "-replace=agent-tty="+moduleRoot)
	p.runCommand(true, "cp", filepath.Join(moduleRoot, "go.sum"), ".") // so that no checksum database is needed
	p.runCommand(true, "go", "list", "-mod=mod", "-deps", "-test", "./...")
	return p
}

func TestGoTestPassesAndThenFailsWithADiff(t *testing.T) {
	t.Parallel()
	p := newGoProject(t)
	p.env = append(p.env, client.BinaryVariable+"=") // unless agent-tty is on PATH, ttytest builds it
	p.runCommand(true, "go", "test", "-vet=off", ".")
	p.replaceInFile("main.go", "Hello", "Howdy")
	output := p.runCommand(false, "go", "test", "-vet=off", ".")
	p.assertFailureOutput(output, "main_test.go:16: expect: ASSERTION_FAILED", "-Hello, world\n", "+Howdy, world\n")
}

func TestProgramThatImportsOnlyTheClientIsSmall(t *testing.T) {
	t.Parallel()
	p := newGoProject(t)
	p.env = append(p.env, client.BinaryVariable+"="+testutil.Binary)
	p.runCommand(true, "go", "build", "-o", "program", "./clientonly")
	if output := p.runCommand(true, "./program"); output != "42\n" {
		t.Errorf("the program printed %q, expected 42", output)
	}
	const maxBytes = 8_000_000
	info, err := os.Stat(filepath.Join(p.dir, "program"))
	requireNoError(t, err)
	if t.Logf("the program has %d bytes", info.Size()); info.Size() > maxBytes {
		t.Errorf("expected at most %d bytes", maxBytes)
	}
}
