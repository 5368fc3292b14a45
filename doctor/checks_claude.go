package doctor

import (
	"strings"

	"agent-tty/internal/agentcli"
	"agent-tty/protocol"
)

func checkClaudeVersion(t *checkRun) string {
	t.createSession(protocol.CreateParams{Command: []string{"claude", "--version"}})
	code := formatExitCode(t.waitFor(protocol.WaitConditions{Exit: true}).ExitCode)
	text := t.readScreen("text")
	t.assert(code == "0" && strings.ContainsAny(text, "0123456789"), "claude --version printed %q, and its status is %s", text, code)
	return text
}

// checkClaudeInteractive sends nothing: a prompt costs money, and trusting a directory is the user's choice.
func checkClaudeInteractive(t *checkRun) string {
	const name = "claude"
	started := callOperation(t, agentcli.ClaudeStart, func(p *protocol.AgentStartParams) { p.Name, p.Cwd = name, t.cwd })
	// A failed start can also create a session.
	if sessionDir, err := t.caller.Home.FindSession(name); err == nil {
		t.trackSession(sessionDir.ID)
	}
	if !started.Ready {
		return "claude started and shows a dialog"
	}
	return "claude started and accepts a prompt"
}
