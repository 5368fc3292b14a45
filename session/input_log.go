package session

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/record/prompt"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

func newSecretTimeoutError(s *Session, timeout time.Duration) error {
	return protocol.NewError(protocol.CodeWaitTimeout, "no program asked for a secret within %v, so nothing was typed", timeout).
		WithHint("Start the command that asks for it first.").WithDetails(s.buildErrorDetails())
}

// buildWriteEvent returns the event of a raw write.
func buildWriteEvent(data []byte, options InputOptions) *record.Event {
	keys := []string{options.KeyName}
	if _, err := ParseKeys(keys); options.IsRecorded && err == nil {
		return &record.Event{Type: record.InputKeys, Payload: record.Payload{Keys: keys}}
	}
	return &record.Event{Type: record.InputText, Data: data, Payload: record.Payload{IsKeystroke: options.IsRecorded}}
}

// logInput appends an input event and returns its seq. Its text is stored only if it is known to be visible.
func (q *inputQueue) logInput(event *record.Event, options InputOptions, mode platform.TerminalMode, endsInEnter bool) (seq int64) {
	s := q.session
	event.Echo, event.Cbreak = mode.Echo, !mode.Canonical && mode.OutputProcessing
	isUnrecorded := options.IsInteractive && !options.IsRecorded
	if options.IsSecret || isUnrecorded || mode.IsPasswordMode() && q.mayBeSecret(event, mode) {
		*event = record.Event{Type: event.Type, Payload: record.Payload{Secret: true, Submitted: endsInEnter, NoWait: event.NoWait}}
	} else {
		event.Withheld = q.mayBeSecret(event, mode)
	}
	// Keystrokes that draw nothing share one event, or the log would give a password's length and timing.
	continuesEvent := q.wasInteractive && q.last.Seq == s.state.Seq && q.last.Kind != readiness.InputLine
	if options.IsInteractive && event.Secret && !event.Submitted && continuesEvent {
		return s.state.Seq
	}
	return s.appendEvent(event)
}

// mayBeSecret reports whether the event has text that neither the terminal driver nor a shell's line editor will echo.
func (q *inputQueue) mayBeSecret(event *record.Event, mode platform.TerminalMode) bool {
	s, terminal := q.session, q.session.state.Term
	if mode.Echo || event.Type == record.InputMouse {
		return false
	}
	isFirstLine := q.last.Kind != readiness.InputLine || !s.shell.HasUnacknowledgedInput
	isOneLine := !strings.Contains(strings.TrimSuffix(record.GetInputText(terminal, event), "\n"), "\n")
	if s.shell.Phase == shell.PhaseAtPrompt && !mode.Canonical && isFirstLine && isOneLine {
		return false
	}
	if event.Type == record.InputKeys && !mode.Canonical && !spellsText(event.Keys) {
		// Single keys are commands, except at a question, where they may be a password.
		question := strings.TrimRight(prompt.GetTextBeforeCursor(terminal), " *•●")
		if !prompt.IsQuestion(question) || question == ":" { // a pager's prompt
			return false
		}
	}
	return record.HasPrintableText(terminal, event)
}

// spellsText reports whether the keys include a series of different characters, as no sequence of commands does.
func spellsText(keys []string) bool {
	const minLength = 4
	length := 0
	for _, key := range slices.Compact(slices.Clone(keys)) {
		length++
		if utf8.RuneCountInString(key) > 1 {
			length = 0
		}
		if length == minLength {
			return true
		}
	}
	return false
}
