package mcp

import (
	"strings"
	"testing"
)

func TestDebugWithPdb(t *testing.T) {
	c := startClient(t, "python3")
	c.WriteFile("half.py", "def half(n):\n    return n // 0\n\nprint(half(42))\n")
	c.assertCall("pty_run", `{"id":"dev","command":"python3 half.py"}`, `ZeroDivisionError.*\n\[exitCode 1\]$`)
	c.assertCall("pty_run", `{"id":"dev","command":"python3 -m pdb half.py"}`, `\(Pdb\)\n\[awaitingInput`)
	c.assertCall("pty_batch", `{"id":"dev","steps":[{"ask":"break 2"},{"expect":"Breakpoint 1"}]}`, `\[2 of 2 steps completed`)
	c.assertCall("pty_ask", `{"id":"dev","prompt":"continue"}`, `return n // 0`)
	c.assertCall("pty_ask", `{"id":"dev","prompt":"p n"}`, `^42$`)
	c.assertCall("pty_ask", `{"id":"dev","prompt":"p n + 1","snapshot":"diff"}`, `\n\d+\|43\n`)
}

func TestEditInVimAndExport(t *testing.T) {
	c := startClient(t, "vim")
	c.assertCall("pty_run", `{"id":"dev","command":"vim --clean notes","noWait":true}`, `^\[started`)
	c.assertCall("pty_wait", `{"id":"dev","text":"\"notes\""}`, `^\[matched`)
	c.assertCall("pty_write", `{"id":"dev","data":"ikey=tok_12345\\x1b","snapshot":"diff"}`, `^0\|key=tok_12345\n`)
	c.assertCall("pty_read", `{"id":"dev","limit":1}`, `^00001\| key=tok_12345\n`)
	c.assertCall("pty_write", `{"id":"dev","data":":wq\\r"}`, `^\[sent 4 bytes; seq \d+\]$`)
	c.assertCall("pty_run", `{"id":"dev","command":"cat notes"}`, `^key=tok_12345\n`)
	c.assertCall("pty_kill", `{"id":"dev"}`, `killed`)
	c.assertCall("pty_export", `{"id":"dev","out":"report.md","redact":["tok_\\w+"]}`, `report.md\n`)
	if report := c.ReadFile("report.md"); !strings.Contains(report, "key=***") || strings.Contains(report, "12345") {
		t.Error(report)
	}
}

func TestServerThatCrashesEndsTheWait(t *testing.T) {
	c := startClient(t)
	c.assertCall("pty_run", `{"id":"dev","command":"echo port in use; (exit 2)","noWait":true}`, `^\[started`)
	text, isError := c.callTool("pty_wait", `{"id":"dev","text":"Listening","timeout":0}`)
	const heading = "COMMAND_FAILED: the command exited with status 2"
	if !isError || !strings.HasPrefix(text, heading) || !strings.HasSuffix(text, "\nport in use\n$") {
		t.Error(text)
	}
}
