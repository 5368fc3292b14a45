//go:build unix

package testrunner

import (
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func TestExportedVimSessionPasses(t *testing.T) {
	testutil.RequirePrograms(t, "vim")
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("vim", "notes.txt")
	sandbox.MustRun("batch", id, `[{"wait":"[New]"},{"sendKeys":["i"]},{"type":"hello world"},{"sendKeys":["Enter"]},
		{"type":"second: line"},{"sendKeys":["Escape"]},{"expect":"INSERT","gone":true},{"sendKeys":["k"]},{"sendKeys":["d","d"]},
		{"expect":"hello","gone":true},{"type":":wq"},{"sendKeys":["Enter"]},{"wait":{"exit":true}}]`)
	assertContains(t, sandbox.MustRun("record", "export", id, "--out", "tests/vim.tty.yaml").GetField("notice"), "notes.txt")
	exported := sandbox.ReadFile("tests/vim.tty.yaml")
	assertContains(t, exported, "- type: hello world\n  - expect: hello world\n", "- expect: {exitCode: 0}\n")
	sandbox.MustRun("check", "--repeat", "3").AssertFields(t, "passedCount", "3")

	sandbox.WriteFile("tests/vim.tty.yaml", strings.Replace(exported, "type: hello world", "type: hello word", 1))
	sandbox.RunExpectingExit(protocol.ExitAssertionFailed, "check")
}

func TestExportedShellSessionHoldsNoSecret(t *testing.T) {
	sandbox := newSandbox(t)
	token := "ghp_" + strings.Repeat("a1B2", 9)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("batch", id, `[{"run":"export TOKEN=`+token+`"},{"hide":true},{"run":"echo hidden words; clear"},{"show":true},
		{"run":"date; echo visible words; false"},
		{"run":"read -sp 'Code: ' code; echo length ${#code}","noWait":true},{"type":"hunter2\n","secret":true},{"wait":"length 7"}]`)
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("record", "export", id, "--format", "test", "--out", "shell.tty.yaml").AssertFields(t, "redactedCount", "1")
	exported := sandbox.ReadFile("shell.tty.yaml")
	assertContains(t, exported, "- expect: {exitCode: 1}\n  - expect: visible words\n",
		"{fromEnv: TTY_INPUT_3, appendNewline: true, secret: true}")
	for _, secret := range []string{token[4:], "hidden words", "hunter2"} {
		if strings.Contains(exported, secret) {
			t.Errorf("%q is in:\n%s", secret, exported)
		}
	}
	assertContains(t, sandbox.RunExpectingExit(protocol.ExitInvalidInput, "check").Error.Message, "TTY_INPUT_1")
	sandbox.Env = append(sandbox.Env, "TTY_INPUT_1=true", "TTY_INPUT_2=clear", "TTY_INPUT_3=hunter2")
	sandbox.MustRun("check")
}
