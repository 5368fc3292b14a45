package conversation

import "testing"

// modeSwitchingEditor is an editor that goes back to canonical mode while it works on each key, as irb does.
const modeSwitchingEditor = `
import os, termios, time, tty
lines, keys = termios.tcgetattr(0), b""
print("ready", flush=True)
while not keys.endswith((b"\r", b"\n")):
    tty.setraw(0, termios.TCSANOW)
    keys += os.read(0, 99)
    termios.tcsetattr(0, termios.TCSANOW, lines)
    done = time.process_time() + 0.005
    while time.process_time() < done:
        pass
print("got", keys.hex())
`

func TestKeysReachAnEditorThatLeavesRawModeBetweenThem(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.WriteFile("modeSwitchingEditor.py", modeSwitchingEditor)
	id := sandbox.CreateSession("python3", "modeSwitchingEditor.py")
	sandbox.MustRun("wait", id, "--text", "ready", "--idle-ms", "50")
	sandbox.MustRun("send-keys", id, "a", "Backspace", "Backspace", "Enter")
	sandbox.MustRun("wait", id, "--regex", `got \w+`).AssertFields(t, "matchedText", "got 617f7f0d")
}

func TestTwoClicksAreNoDoubleClick(t *testing.T) {
	sandbox := newSandbox(t, "vim")
	sandbox.WriteFile("f", "word\n")
	id := sandbox.CreateSession("vim", "--clean", "-n", "-c", "set mouse=a ttymouse=sgr", "f")
	sandbox.MustRun("wait", id, "--text", "word")
	for range 2 {
		sandbox.MustRun("mouse", id, "click", "--text", "ord")
	}
	sandbox.MustRun("send-keys", id, "x", "Z", "Z")
	if sandbox.MustRun("wait", id, "--exit"); sandbox.ReadFile("f") != "wrd\n" {
		t.Errorf("the file contains %q", sandbox.ReadFile("f"))
	}
}

func TestPasteOfCRLFLines(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("sh", "-c", "cat >f")
	sandbox.MustRun("paste", id, "a\r\nb\r\n")
	sandbox.MustRun("send-keys", id, "Ctrl+D")
	if sandbox.MustRun("wait", id, "--exit"); sandbox.ReadFile("f") != "a\nb\n" {
		t.Errorf("the file contains %q", sandbox.ReadFile("f"))
	}
}

// lateSetupProgram draws, and sets up the terminal only after more work, as an Ink program does on a busy machine.
const lateSetupProgram = `
import os, time, tty
time.sleep(1.2)
print("\x1b[?25lmenu", flush=True)
time.sleep(0.5)
tty.setraw(0)
print("got", os.read(0, 1).hex())
`

func TestKeyWaitsForTerminalSetup(t *testing.T) {
	sandbox := newSandbox(t, "python3")
	sandbox.WriteFile("menu.py", lateSetupProgram)
	id := sandbox.CreateSession("bash")
	sandbox.MustRun("run", id, "--no-wait", "python3 menu.py")
	sandbox.MustRun("wait", id, "--regex", "^menu$")
	sandbox.MustRun("send-keys", id, "Enter")
	sandbox.MustRun("wait", id, "--regex", `got \w+`).AssertFields(t, "matchedText", "got 0d")
}
