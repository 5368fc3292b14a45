package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// Dialect is a family of shells that share hook scripts.
type Dialect string

// The dialects. The empty one means that the program is not an interactive shell.
const (
	Bash       Dialect = "bash"
	Zsh        Dialect = "zsh"
	Fish       Dialect = "fish"
	POSIX      Dialect = "sh"
	PowerShell Dialect = "powershell"
)

// DetectDialect returns the dialect of a command line that starts an interactive shell.
func DetectDialect(args []string) Dialect {
	if len(args) > 1 && filepath.Base(args[0]) == "busybox" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	if isInteractive, _ := parsePowerShellArgs(args); isInteractive {
		return PowerShell
	}
	dialect := Dialect(strings.TrimRight(getProgramName(args[0]), "-.0123456789"))
	switch dialect {
	case "dash", "ash", "ksh", "mksh":
		dialect = POSIX
	case Bash, Zsh, Fish, POSIX:
	default:
		return ""
	}
	optionsWithValue := []string{"--rcfile", "--init-file", "--init-command", "-o", "+o", "-O", "+O"}
	for index := 1; index < len(args); index++ {
		switch arg := args[index]; {
		case slices.Contains(optionsWithValue, arg), dialect == Fish && arg == "-C":
			index++
		case strings.HasPrefix(arg, "--command"), arg == "" || arg[0] != '-' && arg[0] != '+':
			return ""
		case !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c"):
			return ""
		}
	}
	return dialect
}

// IsScriptInterpreter reports whether the command line runs a shell script, which may exec an interactive shell.
func IsScriptInterpreter(args []string) bool {
	return len(args) > 0 && DetectDialect(args) == "" && DetectDialect(args[:1]) != ""
}

// getProgramName strips the directory, the dash of a login shell and ".exe".
func getProgramName(arg0 string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(arg0), "-"), ".exe")
}

func (dialect Dialect) isPOSIXCompatible() bool { return dialect != Fish && dialect != PowerShell }

func (dialect Dialect) quote(text string) string {
	switch dialect {
	case Fish:
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
	case PowerShell: // it treats curly quotes as straight ones
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// parsePowerShellArgs reports whether a command line gives a PowerShell prompt, and whether it runs a command first.
func parsePowerShellArgs(args []string) (isInteractive, hasCommand bool) {
	if !slices.Contains([]string{"pwsh", "pwsh-preview", "powershell"}, getProgramName(strings.ToLower(args[0]))) {
		return false, false
	}
	hasNoExit := false
	for index := 1; index < len(args); index++ {
		option := strings.ToLower(strings.TrimLeft(args[index], "-/"))
		// An option may be abbreviated down to minLength.
		matches := func(name string, minLength int) bool {
			return len(option) >= minLength && strings.HasPrefix(name, option)
		}
		switch {
		case len(option) == len(args[index]): // a script
			return hasNoExit, true
		case matches("noninteractive", 4):
			return false, false
		case matches("noexit", 3):
			hasNoExit = true
		case matches("nologo", 3), matches("noprofile", 3), matches("noprofileloadtime", 10), matches("login", 1),
			matches("interactive", 1), option == "sta", option == "mta":
		case matches("executionpolicy", 2), option == "ep", matches("workingdirectory", 2), option == "wd",
			matches("windowstyle", 1), matches("settingsfile", 8), matches("inputformat", 3), option == "if",
			matches("outputformat", 1), option == "of", matches("configurationfile", 14), matches("custompipename", 3):
			index++
		default: // -Command or -File, which takes all remaining arguments
			return hasNoExit, true
		}
	}
	return true, false
}
