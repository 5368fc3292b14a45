package shell

import "strings"

// targetGuard keeps a command from running in a shell other than the one that its caller last addressed.
type targetGuard struct {
	isExitRequested bool // the current shell's latest line asked it to exit
	isInterrupted   bool // its latest command was sent an interrupt
	// hasUnseenFailure is set if the latest command failed and no call has returned its status.
	hasUnseenFailure bool
	lost             *Instance // exited although it was not asked to
	isLossReported   bool
}

func (guard *targetGuard) handleShellExit(exited *Instance) {
	if guard.isExitRequested {
		*guard = targetGuard{isInterrupted: true} // the exit status is no news to the caller
	} else {
		*guard = targetGuard{lost: exited}
	}
}

// isExitCommand reports whether the last command of a line is the builtin that ends a shell.
func isExitCommand(line string) bool {
	line = strings.TrimRight(line, "; \n")
	words := strings.Fields(line[strings.LastIndexAny(line, ";&|\n")+1:])
	return len(words) > 0 && (words[0] == "exit" || words[0] == "logout")
}

// Refusal is the reason why the shell at its prompt must not be given a command.
type Refusal uint8

// The refusals.
const (
	NoRefusal Refusal = iota
	// RefusalShellLost means that the previous command's shell exited, and an outer shell would run this one.
	RefusalShellLost
	// RefusalLocalShell means that a wrapped command would run in the shell that was to start the remote one.
	RefusalLocalShell
	// RefusalFailedHop means that a wrapped command follows a failure that may have been a connection to its shell.
	RefusalFailedHop
	// RefusalUnreachable means that the shell can neither read the hooks nor evaluate the wrapper.
	RefusalUnreachable
)

// CheckTarget decides whether the current shell is the one that a command is meant for.
// A refusal that is returned counts as reported to the caller.
func (s *State) CheckTarget(isWrapped bool) Refusal {
	current, guard := s.Current, &s.guard
	isLocal := current.Method != MethodInline
	switch {
	case current.Method == MethodNone:
		return RefusalUnreachable
	case guard.lost != nil && (isWrapped || !guard.lost.isWrapped && !guard.isLossReported):
		guard.isLossReported = true
		return RefusalShellLost
	case isWrapped && isLocal && (current.parent == nil || current.hasPlainInput):
		return RefusalLocalShell
	case isWrapped && guard.hasUnseenFailure:
		guard.hasUnseenFailure = false
		return RefusalFailedHop
	}
	return NoRefusal
}

// AcknowledgePrompt records that a call has returned the status at the current prompt.
func (s *State) AcknowledgePrompt() {
	s.guard.hasUnseenFailure = false
	if s.guard.isLossReported {
		s.guard.lost, s.guard.isLossReported = nil, false
	}
}
