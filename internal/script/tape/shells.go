package tape

import "runtime"

// shellCommand starts a shell without startup files or saved history, and with the prompt "> " that tapes wait for.
type shellCommand struct{ argv, env []string }

func getDefaultShell() string {
	if runtime.GOOS == "windows" {
		return "cmd"
	}
	return "bash"
}

// listShells returns the values of Set Shell.
func listShells() map[string]shellCommand {
	const (
		color, reset     = "\x1b[38;2;90;86;224m", "\x1b[m"
		bashPrompt       = `PS1=\[` + color + `\]> \[` + reset + `\]`
		fishPrompt       = `function fish_prompt; set_color 5a56e0; printf '> '; set_color normal; end; set -g fish_greeting`
		powerShellPrompt = `Set-PSReadLineOption -HistorySaveStyle SaveNothing; function prompt { '> ' }`
		nuPrompt         = `$env.PROMPT_COMMAND = ''; $env.PROMPT_COMMAND_RIGHT = ''; $env.PROMPT_INDICATOR = '> '`
	)
	posixEnv := []string{"PS1=> ", "HISTFILE=/dev/null"}
	return map[string]shellCommand{
		"bash":       {[]string{"bash", "--noprofile", "--norc", "+o", "history"}, []string{bashPrompt, "BASH_SILENCE_DEPRECATION_WARNING=1"}},
		"zsh":        {[]string{"zsh", "--no-rcs"}, []string{"PS1=%{" + color + "%}> %{" + reset + "%}"}},
		"fish":       {[]string{"fish", "--no-config", "--private", "--init-command", fishPrompt}, nil},
		"sh":         {[]string{"sh"}, posixEnv},
		"dash":       {[]string{"dash"}, posixEnv},
		"ksh":        {[]string{"ksh"}, posixEnv},
		"osh":        {[]string{"osh", "--norc"}, []string{bashPrompt}},
		"nu":         {[]string{"nu", "--no-config-file", "--no-history", "--execute", nuPrompt}, nil},
		"xonsh":      {[]string{"xonsh", "--no-rc", "-D", "PROMPT=> "}, nil},
		"pwsh":       {[]string{"pwsh", "-NoLogo", "-NoProfile", "-NoExit", "-Command", powerShellPrompt}, nil},
		"powershell": {[]string{"powershell", "-NoLogo", "-NoProfile", "-NoExit", "-Command", powerShellPrompt}, nil},
		"cmd":        {[]string{"cmd.exe", "/d"}, []string{"PROMPT=$G$S"}},
	}
}
