package shell

import (
	"fmt"
	"strings"

	"agent-tty/screen"
)

// Method is how commands reach a shell, as its markers name it.
type Method string

// The methods.
const (
	MethodKey      Method = "key"      // a key binding loads the command from a file into the line editor
	MethodReadline Method = "readline" // the same in GNU Readline, which redraws its prompt around a binding
	MethodFile     Method = "file"     // a typed wrapper loads the command from a file
	MethodInline   Method = "inline"   // the wrapper and the command are both typed
	MethodNone     Method = "none"
)

// UsesKey reports whether the shell has a line editor with our key binding. Such a shell reports typed lines too.
func (method Method) UsesKey() bool { return method == MethodKey || method == MethodReadline }

// LoadKey is Ctrl+Alt+Shift+F12, which the hooks bind.
const LoadKey = "\x1b[24;8~"

// delivery turns a command into keystrokes for the current shell.
type delivery interface {
	encode(s *State, command string) (keystrokes string, err error)
}

// Wherever it can, the command travels in a file, which no line editor or terminal driver can alter.
type (
	keyDelivery    struct{}
	fileDelivery   struct{}
	inlineDelivery struct{}
)

func (keyDelivery) encode(s *State, command string) (string, error) {
	if s.Current.Method == MethodReadline { // see __att_load
		prefix := "-"
		if isEvaluatedByKey(command, Bash) {
			prefix = "e"
		}
		command = prefix + command
	}
	return LoadKey, s.files.WriteFile(s.Current.getCommandFileName(), command)
}

// formatWrapper avoids a leading brace, which bash 5.2 misreads after a syntax error in eval.
func formatWrapper(beginArgument string) string {
	const keepArgument = ` "${__att_argument-}" && : "${_-}"; } 2>/dev/null`
	return `__att_begin ` + beginArgument + `2>/dev/null && :; { __att_return` + keepArgument +
		`; $__att_via eval "$__att_run"; { __att_end` + keepArgument
}

func (fileDelivery) encode(s *State, command string) (string, error) {
	err := s.files.WriteFile(s.Current.getCommandFileName(), "__att_run="+POSIX.quote(command)+"\n")
	return " " + formatWrapper("") + "\n", err // a terminal that was left in raw mode would not translate CR
}

const inlineEnd = " ;; esac"

// encode builds one case statement. The shell reads all of it before it runs any, so the command
// finds none of our input, and if the relay has exited, the outer shell runs nothing.
func (inlineDelivery) encode(s *State, command string) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, " __att_saved=$? __att_argument=${_:-${__att_argument-}}; case ${__att_id-} in %d)\r", s.Current.ID)
	if s.Current.Method == MethodInline && !s.Current.hasFunctions {
		fmt.Fprintf(&text, "__att_nonce=%s __att_method=%s\r", s.nonce, MethodInline)
		text.WriteString(`__att_esc=$(printf '\033') __att_bel=$(printf '\007') __att_soh=$(printf '\001') __att_stx=$(printf '\002')` + "\r")
		for line := range strings.Lines(readHookFile("common.sh")) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
				text.WriteString(line + "\r")
			}
		}
	}
	// Separators are escaped too, so that a fragment of this text is never a command with arguments.
	const bytesPerLine = 128
	text.WriteString(`__att_run=$(printf %b '`)
	for index, c := range []byte(command) {
		if index%bytesPerLine == bytesPerLine-1 {
			text.WriteString("' \\\r'")
		}
		if c <= ' ' || c > '~' || strings.IndexByte("'\\!^;&|<>()$`", c) >= 0 {
			fmt.Fprintf(&text, `\0%03o`, c)
		} else {
			text.WriteByte(c)
		}
	}
	text.WriteString("')\r(exit $__att_saved) && :; " + formatWrapper("inline ") + inlineEnd + "\r")
	return text.String(), nil
}

func (instance *Instance) selectDelivery() delivery {
	switch {
	case instance.Method == MethodInline:
		return inlineDelivery{}
	case instance.Method.UsesKey() && !instance.isKeyUnbound:
		return keyDelivery{}
	}
	return fileDelivery{}
}

// NeedsEmptyLine reports whether unsubmitted text must be erased before a command is delivered.
func (s *State) NeedsEmptyLine() bool {
	return s.IsLineDirty && s.Current.selectDelivery() != keyDelivery{}
}

// BeginRun makes run the command in progress, and returns the keystrokes that deliver it.
func (s *State) BeginRun(run *Run, cursor screen.TextPosition) (keystrokes string, err error) {
	current := s.Current
	selected, command := current.selectDelivery(), run.Text
	run.isGuarded = needsSyntaxGuard(command, current.Dialect, selected == keyDelivery{})
	if run.isGuarded {
		command = addSyntaxGuard(command)
	}
	keystrokes, err = selected.encode(s, command)
	if err != nil && current.Dialect.isPOSIXCompatible() && !s.IsLineDirty { // the disk may be full
		selected = inlineDelivery{}
		keystrokes, err = selected.encode(s, command)
	}
	if err != nil {
		return "", err
	}
	run.IsTyped, run.usesReadline = selected != keyDelivery{}, current.Method == MethodReadline
	if !s.IsLineDirty {
		s.LineStart = cursor
	}
	switch {
	case run.IsTyped && s.filter.isKind(filterProbe):
		s.filter.kind, s.filter.command = filterWrapper, run.Text
	case run.IsTyped:
		s.filter = &echoFilter{kind: filterWrapper, keystrokes: keystrokes, command: run.Text}
	case run.usesReadline && !s.IsLineDirty:
		s.filter = &echoFilter{kind: filterRedraw}
	}
	current.isWrapped, current.hasPlainInput = run.IsWrapped, current.hasPlainInput || !run.IsWrapped
	s.guard, s.typedLine = targetGuard{isExitRequested: isExitCommand(run.Text)}, s.typedLine[:0]
	s.Run, s.Phase, s.IsLineDirty, s.HasUnacknowledgedInput = run, PhaseSubmitted, false, false
	return keystrokes, nil
}

// WithdrawRun undoes BeginRun after the line editor ignored the load key.
func (s *State) WithdrawRun() {
	// A late key must find nothing to load.
	_ = s.files.WriteFile(s.Current.getCommandFileName(), "")
	s.Run, s.Phase, s.IsLineDirty = nil, PhaseAtPrompt, true
}

// SwitchToWrapper stops using the load key in the current shell. It reports false if the shell has no wrapper.
func (s *State) SwitchToWrapper() bool {
	s.Current.isKeyUnbound = s.Current.Dialect.isPOSIXCompatible()
	return s.Current.isKeyUnbound
}
