package doctor

import (
	"io/fs"
	"path/filepath"
	"strings"

	"agent-tty/internal/commands"
	"agent-tty/protocol"
	"agent-tty/screen"
)

// Escape sequences that select input modes.
const (
	applicationCursor = "\x1b[?1h"
	kittyKeyboard     = "\x1b[>1u"
	modifyOtherKeys   = "\x1b[>4;2m"
	bracketedPaste    = "\x1b[?2004h"
	focusReports      = "\x1b[?1004h"
	mouseClicks       = "\x1b[?1000h"
	mouseMotion       = "\x1b[?1003h"
	sgrMouse          = "\x1b[?1006h"
)

// newInputCheck returns a check that the probe, after printing setup, reads exactly the expected bytes.
func newInputCheck(name, setup, expected string, send func(*checkRun)) check {
	return check{name, func(t *checkRun) string {
		t.startProbe("raw", setup, endOfInput)
		t.waitForText(probeReady)
		send(t)
		t.writeRaw(endOfInput)
		return t.assertReceived(expected)
	}}
}

func newKeyAction(keys ...string) func(*checkRun) { return func(t *checkRun) { t.sendKeys(keys...) } }

func listKeyChecks() []check {
	return []check{
		newInputCheck("keys-basic", "", "a\r\t\x7f ", newKeyAction("a", "Enter", "Tab", "Backspace", "Space")),
		newInputCheck("keys-control", "", "\x03\x04\x1a\x1bx", newKeyAction("Ctrl+C", "C-d", "Ctrl+Z", "Alt+x")),
		newInputCheck("keys-cursor", "", "\x1b[A\x1b[D\x1b[H", newKeyAction("Up", "Left", "Home")),
		newInputCheck("keys-application-cursor", applicationCursor, "\x1bOA\x1bOD\x1bOH",
			newKeyAction("Up", "Left", "Home")),
		newInputCheck("keys-function", "", "\x1bOP\x1b[15~\x1b[6~", newKeyAction("F1", "F5", "PageDown")),
		newInputCheck("keys-modified", "", "\x1b[1;5C\x1b[Z\x1b[3;2~",
			newKeyAction("Ctrl+Right", "Shift+Tab", "Shift+Delete")),
		newInputCheck("keys-kitty", kittyKeyboard, "\x1b[13;2u\x1b[27u\x1b[99;5u",
			newKeyAction("Shift+Enter", "Escape", "Ctrl+C")),
		newInputCheck("keys-modify-other", modifyOtherKeys, "\x1b[27;5;13~", newKeyAction("Ctrl+Enter")),
		{"keys-lone-escape", func(t *checkRun) string {
			t.startProbe("reads")
			t.waitForText(probeReady)
			t.sendKeys("Escape", "x")
			t.waitForText(formatReceipt("\x1b") + " " + formatReceipt("x"))
			return "Escape and the next key came in separate reads"
		}},
	}
}

// listChecksForKey compares the bytes read from a real PTY with the emulator's encoding, in each keyboard mode.
func listChecksForKey(name string) (checks []check) {
	key, _ := screen.ParseKey(name) // validateKeyParams has checked it
	modes := [][2]string{
		{"normal", ""}, {"application-cursor", applicationCursor}, {"kitty", kittyKeyboard}, {"modify-other", modifyOtherKeys},
	}
	for _, mode := range modes {
		model := screen.New(80, 24, 0)
		_, _ = model.Write([]byte(mode[1]))
		checks = append(checks, newInputCheck("key-"+mode[0], mode[1], string(model.AppendKey(nil, key)), newKeyAction(name)))
	}
	return checks
}

func newMouseAction(action string) func(*checkRun) {
	return func(t *checkRun) {
		callOperation(t, commands.Mouse, func(p *protocol.MouseParams) {
			p.Action, p.Row, p.Col = action, new(2), new(4)
			if action == "drag" {
				p.ToRow, p.ToCol = new(3), new(9)
			}
		})
	}
}

func listMouseChecks() []check {
	return []check{
		newInputCheck("mouse-click", mouseClicks+sgrMouse, "\x1b[<0;5;3M\x1b[<0;5;3m", newMouseAction("click")),
		newInputCheck("mouse-right-click", mouseClicks+sgrMouse, "\x1b[<2;5;3M\x1b[<2;5;3m", newMouseAction("right-click")),
		newInputCheck("mouse-wheel", mouseClicks+sgrMouse, "\x1b[<65;5;3M", newMouseAction("scroll-down")),
		newInputCheck("mouse-drag", mouseMotion+sgrMouse, "\x1b[<0;5;3M\x1b[<32;10;4M\x1b[<0;10;4m", newMouseAction("drag")),
		newInputCheck("mouse-move", mouseMotion+sgrMouse, "\x1b[<35;5;3M", newMouseAction("move")),
		newInputCheck("mouse-legacy", mouseClicks, "\x1b[M %#\x1b[M#%#", newMouseAction("click")),
		newInputCheck("mouse-on-text", mouseClicks+sgrMouse+"\r\n\u4e16\u754c Save\r\n",
			"\x1b[<0;6;2M\x1b[<0;6;2m", func(t *checkRun) {
				callOperation(t, commands.Mouse, func(p *protocol.MouseParams) { p.Action, p.Text = "click", []string{"Save"} })
			}),
		newInputCheck("mouse-not-asked-for", "", "", func(t *checkRun) {
			t.assertErrorCode(protocol.CodeInvalidInput, func() { newMouseAction("click")(t) })
		}),
	}
}

func newPasteAction(text string) func(*checkRun) {
	return func(t *checkRun) {
		callOperation(t, commands.Paste, func(p *protocol.PasteParams) { p.Text = protocol.Bytes(text) })
	}
}

func listInputChecks() []check {
	const unicode = "\u00e9\u4e16\U0001f600"
	large := strings.Repeat("0123456789abcdef", 16<<10)
	return []check{
		newInputCheck("type-unicode", "", unicode, func(t *checkRun) { t.typeText(unicode) }),
		newInputCheck("paste-plain", "", "a\tb", newPasteAction("a\tb")),
		newInputCheck("paste-bracketed", bracketedPaste, "\x1b[200~a\tb\x1b[201~", newPasteAction("a\tb")),
		newInputCheck("paste-large", "", large, newPasteAction(large)),
		newInputCheck("focus", focusReports, "\x1b[O", func(t *checkRun) {
			callOperation(t, commands.Focus, func(p *protocol.FocusParams) { p.State = "out" })
		}),
		{"resize", func(t *checkRun) string {
			t.startProbeAtPrompt()
			callOperation(t, commands.Resize, func(p *protocol.ResizeParams) { p.Cols, p.Rows = 101, 31 })
			t.assertEqual("the program's size", t.submitLine("size", `^\d+x\d+$`), "101x31")
			return "the program read the size 101x31"
		}},
		{"interrupt-key", func(t *checkRun) string {
			t.startProbeAtPrompt()
			t.sendKeys("Ctrl+C")
			t.waitForText("interrupted")
			return "Ctrl+C interrupted the program"
		}},
		{"signal", func(t *checkRun) string {
			t.requireCapability("signals")
			t.startProbeAtPrompt()
			callOperation(t, commands.Signal, func(p *protocol.SignalParams) { p.Signal = "INT" })
			t.waitForText("interrupted")
			return "SIGINT reached the program"
		}},
		{"secret-input", checkSecretInput},
	}
}

func checkSecretInput(t *checkRun) string {
	const secret = "open-sesame"
	t.requireCapability("password-mode")
	t.startProbeAtPrompt()
	t.submitLine("secret", "password:")
	callOperation(t, commands.Type, func(p *protocol.TypeParams) { p.Text, p.Secret, p.AppendNewline = secret, true, true })
	t.waitForText("the secret has 11 bytes")
	t.destroySession()
	if t.err == nil {
		t.recordError(filepath.WalkDir(t.getSessionDir().Path(), func(path string, e fs.DirEntry, err error) error {
			t.assert(err != nil || e.IsDir() || !strings.Contains(t.readFile(path), secret), "%s contains the secret", path)
			return err
		}))
	}
	return "the program read the secret, and no file contains it"
}

// newQueryCheck returns a check of the reply to a query. A status query follows it, whose reply marks the end.
func newQueryCheck(name, query, expected string) check {
	return check{name, func(t *checkRun) string {
		t.startProbe("raw", query+"\x1b[5n", "\x1b[0n")
		return t.assertReceived(expected)
	}}
}

func listQueryChecks() []check {
	return []check{
		newQueryCheck("query-cursor", "\x1b[3;7H\x1b[6n", "\x1b[3;7R"),
		newQueryCheck("query-attributes", "\x1b[c", "\x1b[?62;4;22c"),
		newQueryCheck("query-size", "\x1b[18t", "\x1b[8;24;80t"),
		newQueryCheck("query-background", "\x1b]11;?\x1b\\", "\x1b]11;rgb:1e1e/1e1e/2e2e\x1b\\"),
	}
}
