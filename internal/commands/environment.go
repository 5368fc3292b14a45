package commands

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session/platform"
)

// terminalVariables describe the caller's terminal emulator or multiplexer.
// A program that inherited them would use features of that terminal instead of the session's.
var terminalVariables = []string{
	"COLUMNS", "LINES", "COLORFGBG", "TERMCAP", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "TERM_FEATURES",
	"TERMINAL_EMULATOR", "TERMINAL_NAME", "LC_TERMINAL", "LC_TERMINAL_VERSION", "WINDOWID", "VTE_VERSION", "XTERM_VERSION",
	"TMUX", "TMUX_PANE", "STY", "ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME", "WT_SESSION", "WT_PROFILE_ID",
	"TILIX_ID", "MLTERM", "INSIDE_EMACS", "VSCODE_INJECTION", "ZED_TERM",
}

// terminalVariablePrefixes are the families of such variables, in upper case.
var terminalVariablePrefixes = []string{
	"ITERM_", "KITTY_", "WEZTERM_", "GHOSTTY_", "ALACRITTY_", "KONSOLE_", "GNOME_TERMINAL_", "TERMINATOR_", "CONEMU", "WARP_",
}

func isTerminalVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	name = strings.ToUpper(name)
	return slices.Contains(terminalVariables, name) ||
		slices.ContainsFunc(terminalVariablePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func buildEnvironment(c *operation.Caller, p *protocol.CreateParams, term string) protocol.Environment {
	env := protocol.Environment(slices.DeleteFunc(os.Environ(), isTerminalVariable))
	setVariable(&env, "COLORTERM=truecolor")
	for _, name := range p.Unset {
		unsetVariable(&env, name)
	}
	defaults := []string{"PWD=" + p.Cwd, "AGENT_TTY_HOME=" + string(c.Home), "AGENT_TTY_LOG_LEVEL=" + c.LogLevel, "PROMPT_EOL_MARK="}
	for _, entry := range slices.Concat(defaults, p.Env, []string{"TERM=" + term}) {
		setVariable(&env, entry)
	}
	if getVariable(env, "LC_ALL")+getVariable(env, "LC_CTYPE")+getVariable(env, "LANG") == "" {
		setVariable(&env, "LANG="+platform.Locale)
	}
	return env
}

func getVariable(env protocol.Environment, name string) string {
	for _, entry := range env {
		if key, value, _ := strings.Cut(entry, "="); platform.IsSameVariable(key, name) {
			return value
		}
	}
	return ""
}

func unsetVariable(env *protocol.Environment, name string) {
	*env = slices.DeleteFunc(*env, func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return platform.IsSameVariable(key, name)
	})
}

func setVariable(env *protocol.Environment, entry string) {
	name, _, _ := strings.Cut(entry, "=")
	unsetVariable(env, name)
	*env = append(*env, entry)
}

// FindProgram resolves a program name with the session's working directory and PATH, not the caller's.
func FindProgram(name, workingDirectory, searchPath string) (string, error) {
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(workingDirectory, path)
	}
	if filepath.Base(name) != name {
		return exec.LookPath(resolve(name))
	}
	for _, directory := range filepath.SplitList(cmp.Or(searchPath, "/usr/local/bin:/usr/bin:/bin")) {
		if path, err := exec.LookPath(resolve(filepath.Join(directory, name))); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}
