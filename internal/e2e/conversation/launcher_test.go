package conversation

import (
	"os"
	"testing"

	"agent-tty/internal/testutil"
)

// npm installs Codex as a Node.js script that spawns the real program.
func TestCodexIsDetectedUnderItsNodeLauncher(t *testing.T) {
	t.Parallel()
	testutil.RequirePrograms(t, "node", "python3")
	script, err := os.ReadFile("testdata/composer.py")
	if err != nil {
		t.Fatal(err)
	}
	sandbox := testutil.NewSandbox(t)
	sandbox.Env = append(sandbox.Env, "CODEX_HOME="+sandbox.Dir+"/codex-home")
	sandbox.WriteFile("composer.py", string(script))
	sandbox.WriteFile("bin/codex.js",
		`require("node:child_process").spawn("python3", ["composer.py", "--transcript", "codex"], {stdio: "inherit"})`)
	id := sandbox.MustRun("claude", "start", "--command", "node bin/codex.js").GetField("sessionId")
	sandbox.MustRun("claude", "ask", id, "hello").AssertFields(t, "answer", "agent heard 1: HELLO", "evidence", "transcript")
}
