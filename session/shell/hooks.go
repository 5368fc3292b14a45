package shell

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed hooks
var hookFiles embed.FS

func readHookFile(name string) string {
	text, _ := hookFiles.ReadFile("hooks/" + name) // embedded, so it cannot fail
	return string(text)
}

// Files is the private directory through which scripts and commands reach a local shell.
type Files interface {
	GetPath(name string) string
	WriteFile(name, text string) error
}

// buildHookScript returns the script that makes a shell emit markers.
func (s *State) buildHookScript(instance *Instance) string {
	dialect := instance.Dialect
	commandFile := dialect.quote(s.files.GetPath(instance.getCommandFileName()))
	var body string
	switch dialect {
	case Fish:
		const header = "set -g __att_nonce %s\nset -g __att_id %d\nset -g __att_file %s\n"
		return fmt.Sprintf(header, s.nonce, instance.ID, commandFile) + readHookFile("fish.fish")
	case PowerShell:
		const header = "$global:__att = @{ Nonce = '%s'; Id = %d; File = %s }\n"
		return fmt.Sprintf(header, s.nonce, instance.ID, commandFile) + readHookFile("powershell.ps1")
	case POSIX:
		body = "PS1=${PS1-'$ '}; __att_arm\n" // ksh sets its default prompt later, and only if there is none
	default:
		body = readHookFile(string(dialect) + ".sh")
	}
	const header = "__att_nonce=%s __att_id=%d __att_method=%s __att_file=%s\n" +
		"__att_esc='\x1b' __att_bel='\a' __att_soh='\x01' __att_stx='\x02'\n"
	return fmt.Sprintf(header, s.nonce, instance.ID, MethodFile, commandFile) + readHookFile("common.sh") + body
}

func (s *State) writeScript(name, text string) (path string, err error) {
	return s.files.GetPath(name), s.files.WriteFile(name, text)
}

// writePowerShellHooks returns the command that loads the hooks. It reads them as text,
// because Windows PowerShell decodes a script file as ANSI, and by default runs none.
func (s *State) writePowerShellHooks(instance *Instance) (command string, err error) {
	path, err := s.writeScript("hooks.ps1", s.buildHookScript(instance))
	return "& ([scriptblock]::Create([IO.File]::ReadAllText(" + PowerShell.quote(path) + ")))", err
}

// Program is the command line and environment of the session's program.
type Program struct{ Args, Env []string }

// overrideVariable sets a variable for the shell's startup, and returns the script that restores the user's value.
func (program *Program) overrideVariable(name, value string) (restoreScript string) {
	restoreScript = "unset " + name + "\n"
	var env []string
	for _, entry := range program.Env {
		if original, ok := strings.CutPrefix(entry, name+"="); ok {
			entry, restoreScript = "__att_original="+original, name+"=$__att_original; unset __att_original\n"
		}
		env = append(env, entry)
	}
	program.Env = append(env, name+"="+value)
	return restoreScript
}

// PrepareProgram makes a shell read the user's startup files and then the hooks. For any
// other program, or options that prevent it, nothing changes and the first run loads the hooks.
func (s *State) PrepareProgram(original Program) Program {
	dialect := DetectDialect(original.Args)
	s.IsShellSession, s.IsScriptSession = dialect != "", IsScriptInterpreter(original.Args)
	if dialect == "" {
		return original
	}
	instance := s.addInstance(dialect)
	program := Program{slices.Clone(original.Args), original.Env}
	if isInjected, err := s.injectHooks(instance, &program); !isInjected || err != nil {
		return original
	}
	s.StartupArgs = program.Args
	return program
}

func (s *State) injectHooks(instance *Instance, program *Program) (isInjected bool, err error) {
	options := slices.DeleteFunc(slices.Clone(program.Args[1:]), func(arg string) bool { return arg == "-i" })
	hasOnlyOption := func(option string) bool { return len(options) == 0 || len(options) == 1 && options[0] == option }
	_, hasCommand := parsePowerShellArgs(program.Args)
	var path, loader string
	switch dialect, hooks := instance.Dialect, s.buildHookScript(instance); {
	case dialect == PowerShell && !hasCommand:
		loader, err = s.writePowerShellHooks(instance)
		program.Args = append(program.Args, "-NoExit", "-Command", loader)
	case dialect == Fish:
		path, err = s.writeScript("hooks.fish", hooks)
		program.Args = append(program.Args, "--init-command", "source "+dialect.quote(path))
	case dialect == Bash && hasOnlyOption("--noprofile"):
		path, err = s.writeScript("bashrc", "if [ -r ~/.bashrc ]; then . ~/.bashrc; fi\n"+hooks+":\n")
		program.Args = slices.Insert(program.Args, 1, "--rcfile", path)
	case dialect == Zsh && hasOnlyOption("-l"):
		const sourceUserFile = `if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then . "${ZDOTDIR:-$HOME}/.zshenv"; fi` + "\n"
		err = s.files.WriteFile(".zshenv", program.overrideVariable("ZDOTDIR", s.files.GetPath(""))+sourceUserFile+hooks)
	case dialect == POSIX:
		const sourceUserFile = `if [ -r "${ENV-}" ]; then . "$ENV"; fi` + "\n"
		err = s.files.WriteFile("env.sh", program.overrideVariable("ENV", s.files.GetPath("env.sh"))+sourceUserFile+hooks)
	default:
		return false, nil
	}
	return true, err
}

// BeginHookLoad returns the line that loads the hooks into a local shell that is already at its prompt.
func (s *State) BeginHookLoad(dialect Dialect, image string) (keystrokes string, err error) {
	instance := s.addInstance(dialect)
	// A shell of another user, or in another root, cannot read the script, and reports that.
	formatFallback := func(method Method) string {
		return fmt.Sprintf(`printf '\033]133;att=%s;D;0;%s;%d;%[1]s\007'`, s.nonce, method, instance.ID)
	}
	var path string
	switch dialect {
	case PowerShell:
		keystrokes, err = s.writePowerShellHooks(instance)
	case Fish:
		path, err = s.writeScript("hooks.fish", s.buildHookScript(instance))
		keystrokes = fmt.Sprintf(" if test -r %s; source %[1]s; else; %s; end", dialect.quote(path), formatFallback(MethodNone))
	default:
		path, err = s.writeScript("hooks."+string(dialect), s.buildHookScript(instance)+"return $__att_saved\n")
		const format = " __att_saved=$?; if [ -r %s ]; then . %[1]s && :; else __att_id=%d; %s; fi"
		keystrokes = fmt.Sprintf(format, dialect.quote(path), instance.ID, formatFallback(MethodInline))
	}
	if err != nil {
		return "", err
	}
	s.RememberImage(image)
	s.Phase, s.HasUnacknowledgedInput = PhaseSubmitted, false
	if dialect != PowerShell { // PSReadLine queries the cursor position, which hidden output would not move
		s.filter = &echoFilter{kind: filterHookLoad}
	}
	return keystrokes + "\r", nil
}

// BeginProbe returns a short line to which a POSIX shell behind a relay replies with its ID and dialect.
// Another program is spared the wrapper, and a shell that already has an ID identifies itself.
func (s *State) BeginProbe() (keystrokes string) {
	s.probed = s.addInstance(POSIX)
	s.filter = &echoFilter{kind: filterProbe}
	s.HasUnacknowledgedInput = true
	const format = ` __att_saved=$?; printf '\033]133;att=%s;P;0;inline;%%s;%%s%[1]s\007' "${__att_id=%d}" ` +
		`"${BASH_VERSION+bash}${ZSH_VERSION+zsh}" >/dev/tty; (exit $__att_saved) && :` + "\r"
	return fmt.Sprintf(format, s.nonce, s.probed.ID)
}
