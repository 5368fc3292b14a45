package prompt

import (
	"testing"

	"agent-tty/screen"
)

func TestClassification(t *testing.T) {
	const command, question, output = "command", "question", "output"
	for text, expected := range map[string]string{
		"$ ": command, "me@host:~$": command, ">>> ": command, "(gdb) ": command, "➜  src git:(main) ": command,
		"[~/src] ": command, "[me@host /usr] ": command,
		"Password: ": question, "Passwort:": question, "密码：": question, "Continue? [Y/n] ": question,
		"Overwrite (yes/no) ": question, "package name: (app) ": question,
		"": output, "50 files": output, "Connecting... ": output,
	} {
		actual := output
		if MayBeCommandPrompt(text) {
			actual = command
		} else if IsPrompt(text) {
			actual = question
		}
		if actual != expected {
			t.Errorf("%q is %s, expected %s", text, actual, expected)
		}
	}
}

func TestCanPrecedeEcho(t *testing.T) {
	for prefix, expected := range map[string]bool{
		"> ": true, "In [2]: ": true, "   ...: ": true, "(Pdb) ": true,
		"you said: ": false, "result => ": false, "the price is in $ ": false,
	} {
		if actual := CanPrecedeEcho(prefix); actual != expected {
			t.Errorf("%q: got %v, expected %v", prefix, actual, expected)
		}
	}
}

func TestIsSameIgnoresDigits(t *testing.T) {
	if !IsSame("In [9]:", "In [10]:") || IsSame("1", "2") || IsSame("(gdb)", "(Pdb)") {
		t.Error("prompts must be equal exactly when their non-digit parts are")
	}
}

func TestGetTextBeforeCursor(t *testing.T) {
	for output, expected := range map[string]string{"a\r\n$ ": "$ ", "name:": "name:", "abc\b": "ab", "a\r\n": ""} {
		terminal := screen.New(20, 3, 0)
		_, _ = terminal.Write([]byte(output))
		if actual := GetTextBeforeCursor(terminal); actual != expected {
			t.Errorf("after %q: got %q, expected %q", output, actual, expected)
		}
	}
}
