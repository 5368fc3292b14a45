// Package powershell tests `run` in PowerShell, on whichever system it is installed.
package powershell

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func newSandbox(t *testing.T) *testutil.Sandbox {
	testutil.RequirePrograms(t, "pwsh")
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	sandbox.Env = append(sandbox.Env, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	return sandbox
}

// buildExitCommand returns a command line whose external program exits with code.
func buildExitCommand(code string) string {
	if runtime.GOOS == "windows" {
		return "cmd /c exit " + code
	}
	return "sh -c 'exit " + code + "'"
}

func TestRun(t *testing.T) {
	sandbox := newSandbox(t)
	sandbox.WriteFile("déjà ‘vu’/file", "")
	id := sandbox.CreateSession("pwsh", "-NoProfile")
	for _, c := range []struct{ command, code, output string }{
		{`"hello"`, "0", "hello"},
		{buildExitCommand("3"), "3", ""},
		{`"$? $LASTEXITCODE"`, "0", "False 3"},
		{`Get-Item nothing -ErrorAction SilentlyContinue`, "1", ""}, // not the 3 that is still in $LASTEXITCODE
		{buildExitCommand("3"), "3", ""},
		{buildExitCommand("3"), "3", ""},
		{"# only a comment", "0", ""},
		{`$kept = 'é!' + "` + "\t" + `"; function twice($x) { $x * 2 }`, "0", ""},
		{"@'\none\r\n two\n'@.Length\n$kept.Length; twice 21", "0", "9\n3\n42"},
		{`Write-Host -NoNewline unfinished`, "0", "unfinished"},
		{"'" + strings.Repeat("x", 3000) + "'.Length", "0", "3000"},
		{`Set-StrictMode -Version Latest; $ErrorActionPreference = 'Stop'`, "0", ""},
		{`function prompt { Write-Host -NoNewline 'was '; "$global:mark> " }; $mark = 'new'`, "0", ""},
		{buildExitCommand("4"), "4", ""},
		{`function prompt { "$?> " }; ` + buildExitCommand("5"), "5", ""},
	} {
		sandbox.MustRun("run", id, c.command).AssertFields(t, "outcome", "completed", "exitCode", c.code, "output", c.output)
	}
	if screen := sandbox.ReadScreen(id); !strings.HasSuffix(screen, "\nFalse>") || strings.Contains(screen, "att") {
		t.Errorf("expected the user's own prompt, which sees the failure, and no trace of the hooks:\n%s", screen)
	}
	if cwd := sandbox.MustRun("run", id, "Set-Location d*vu*").GetField("cwd"); filepath.Base(cwd) != "déjà ‘vu’" {
		t.Errorf("cwd is %q", cwd)
	}

	sandbox.MustRun("run", id, "1 +* 2 )").AssertFields(t, "outcome", "syntaxError", "exitCode", "1")
	if r := sandbox.Run("run", id, "if ($true) {"); r.Error.Code != "INVALID_INPUT" {
		t.Errorf("an incomplete command gave %s", r.Raw)
	}
	sandbox.MustRun("type", id, "left at the prompt")
	sandbox.MustRun("run", id, "'clean'").AssertFields(t, "output", "clean")

	sandbox.MustRun("run", id, "--no-wait", "'as' + 'leep'; Start-Sleep 100")
	sandbox.MustRun("wait", id, "--text", "asleep")
	sandbox.MustRun("send-keys", id, "Ctrl+C")
	sandbox.MustRun("run", id, "'awake'").AssertFields(t, "exitCode", "0", "output", "awake")
	sandbox.Run("run", id, "exit 7").AssertFields(t, "outcome", "sessionExited", "exitCode", "7")
}

func TestHooksLoadAfterStartupCommand(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("pwsh", "-nop", "-noe", "-c", "$early = 6; function prompt { '> ' }")
	sandbox.MustRun("run", id, "$early * 7").AssertFields(t, "exitCode", "0", "output", "42")
	if screen := sandbox.ReadScreen(id); !strings.Contains(screen, "\n> $early * 7\n42\n>") {
		t.Errorf("the command is not at its prompt:\n%s", screen)
	}
}

func TestRunRejectsNonInteractiveShell(t *testing.T) {
	sandbox := newSandbox(t)
	id := sandbox.CreateSession("pwsh", "-NoProfile", "-Command", "Read-Host name")
	sandbox.MustRun("wait", id, "--text", "name:")
	if r := sandbox.Run("run", id, "1"); r.Error.Code != "NOT_A_SHELL" {
		t.Errorf("got %s", r.Raw)
	}
}
