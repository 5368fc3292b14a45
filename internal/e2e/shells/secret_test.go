package shells

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

func assertNoFileContains(sandbox *testutil.Sandbox, secrets ...string) {
	sandbox.T.Helper()
	err := filepath.WalkDir(sandbox.Home, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		for _, secret := range secrets {
			if index := strings.Index(string(data), secret); index >= 0 {
				sandbox.T.Errorf("%s contains %q:\n%s", path, secret, data[max(0, index-300):index+len(secret)])
			}
		}
		return err
	})
	if err != nil {
		sandbox.T.Fatal(err)
	}
}

// maskedPrompt draws a password field as @clack/prompts does: raw mode, a hidden cursor, and a mask below the label.
const maskedPrompt = `import os, tty
tty.setcbreak(0)
text = b""
print("\033[?25l◆  Clé du coffre\n│\n└", flush=True)
while (key := os.read(0, 1)) not in b"\r\n":
    text += key
    print("\033[2A│  " + "▪" * len(text) + "\n└", flush=True)
print("\033[?25hlength", len(text))
`

func TestHiddenInputReachesNoFile(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.WriteFile("masked.py", maskedPrompt)
	sandbox.WriteFile("secret", "hunter2\n")
	created := sandbox.MustRun("create", "--env", "TOKEN=hunter0", "--", "bash")
	created.AssertFields(t, "env", `{"TOKEN":""}`)
	sh := shellSession{sandbox, "bash", created.GetField("sessionId")}
	for command, question := range map[string]string{`read -rsp 'Mot: ' p; echo "length ${#p}"`: "Mot:", "python3 masked.py": "coffre"} {
		for _, input := range [][]string{
			{"type", sh.id, "hunter2\r"}, {"type", sh.id, "hunter2\r", "--delay", "1"}, {"paste", sh.id, "hunter2\r"},
			{"write", sh.id, `hunter2\r`}, {"ask", sh.id, "hunter2"}, {"step", sh.id, "--send", "hunter2"},
			{"send-keys", sh.id, "h", "u", "n", "t", "e", "r", "2", "Enter"}, {"type", sh.id, "--secret", "--file", "secret"},
		} {
			sandbox.MustRun("run", sh.id, command, "--no-wait")
			sh.mustWait("--text", question)
			sandbox.MustRun(input...)
			sh.mustWait("--text", "length 7", "--prompt")
		}
	}
	sandbox.RunExpectingExit(protocol.ExitWaitTimeout, "type", sh.id, "--secret", "hunter7", "--timeout", "300")
	for _, format := range []string{"asciicast", "markdown", "html"} {
		sandbox.MustRun("record", "export", sh.id, "--format", format)
	}
	assertNoFileContains(sandbox, "unter", `"h","u"`, `"data":"h"`)
}

func TestInputThatAProgramDrawsIsStored(t *testing.T) {
	testutil.RequirePrograms(t, "python3", "vim")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	for text, command := range map[string][]string{"6*7 # sum": {"python3", "-q"}, "ihello world": {"vim", "--clean", "-n"}} {
		id := sandbox.CreateSession(command...)
		sandbox.MustRun("wait", id, "--regex", ">>>|VIM")
		sandbox.MustRun("type", id, text)
		sandbox.MustRun("wait", id, "--text", text[1:])
		if log := sandbox.ReadFile(filepath.Join(sandbox.Home, "sessions", id, "events.jsonl")); !strings.Contains(log, fmt.Sprintf(`"input_shown","payload":{"data":%q`, text)) {
			t.Errorf("the log lacks the input %q:\n%s", text, log)
		}
	}
}
