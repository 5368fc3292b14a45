//go:build unix

package libraries

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/client"
	"agent-tty/internal/testutil"
)

// newNodeProject returns the package's tests, with the package installed from its tarball.
func newNodeProject(t *testing.T) *project {
	testutil.RequirePrograms(t, "node", "npm")
	packageDir := filepath.Join(moduleRoot, "clients", "node")
	for _, dir := range []string{packageDir, filepath.Join(packageDir, "lib")} {
		_, _ = os.ReadDir(dir) // makes the test cache depend on the files
	}
	p := newProject(t, filepath.Join(packageDir, "test"))
	p.env = append(p.env, client.BinaryVariable+"="+testutil.Binary, "npm_config_cache="+t.TempDir())
	requireNoError(t, os.WriteFile(filepath.Join(p.dir, "package.json"), []byte(`{"type":"module"}`), 0o644))
	tarball := strings.TrimSpace(p.runCommand(true, "npm", "pack", "--silent", packageDir))
	p.runCommand(true, "npm", "install", "--offline", "--no-audit", "--no-fund", "./"+tarball)
	return p
}

func TestNodePackage(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	vitestDir := filepath.Join(moduleRoot, "tools", "node", "node_modules", "vitest")
	if _, err := os.Stat(vitestDir); err != nil {
		t.Skip("needs `npm install --prefix tools/node`")
	}
	requireNoError(t, os.Symlink(vitestDir, filepath.Join(p.dir, "node_modules", "vitest")))
	nodeTest := []string{"node", "--test", "--test-reporter=spec", "terminal.test.js"}
	vitest := []string{"node", filepath.Join(vitestDir, "vitest.mjs"), "run", "--no-cache", "terminal.spec.js"}
	p.runCommand(true, append(nodeTest, "client.test.js")...)
	p.runCommand(true, vitest...)

	p.replaceInFile("greeter.sh", "Hello", "Howdy")
	diffLines := []string{"ASSERTION_FAILED", "-Hello, world\n", "+Howdy, world\n"}
	p.assertFailureOutput(p.runCommand(false, nodeTest...), append(diffLines, "terminal.test.js:16")...)
	p.assertFailureOutput(p.runCommand(false, vitest...), append(diffLines, "terminal.spec.js:13")...)
}
