package record

import (
	"slices"

	"agent-tty/record/echo"
	"agent-tty/screen"
)

// keystroke is the evidence that one character that a person typed is no part of a password. Any screen may
// gain one character by chance, so it must be echoed at the cursor, drawn with its neighbour, or be a command.
type keystroke struct {
	text string
	// previousPair and nextPair are its text together with that of an adjacent keystroke, or nil.
	previousPair, nextPair *echo.WithheldText
	// frameBefore is the alternate screen on which it may be a command, until the next input.
	frameBefore *screen.Frame
	// hiddenChars are the distinct characters of the series of keystrokes without evidence that ends with this one.
	hiddenChars []string
	isShown     bool
	// modeKey is a lone character before this one. If this one is drawn, that was a command such as vi's "i".
	modeKey *keystroke
}

// newKeystroke takes the previous input, or nil if that was no keystroke.
func newKeystroke(terminal *screen.Terminal, event *Event, previous *keystroke) *keystroke {
	const minPasswordChars = 4
	k := &keystroke{text: string(event.Data)}
	if previous != nil {
		k.previousPair = echo.NewWithheldText(terminal, event.Seq, previous.text+k.text)
		previous.nextPair = k.previousPair
		if !previous.isShown {
			k.hiddenChars = previous.hiddenChars
		}
		if previous.modeKey = nil; len(k.hiddenChars) == 1 {
			k.modeKey = previous
		}
	}
	if len(k.hiddenChars) < minPasswordChars && !slices.Contains(k.hiddenChars, k.text) {
		k.hiddenChars = append(k.hiddenChars, k.text)
	}
	// The last digit of a PIN closes its dialog, as a command would.
	if terminal.GetModes().AltScreen && len(k.hiddenChars) < minPasswordChars {
		k.frameBefore = terminal.GetFrame()
	}
	return k
}

// handleOutput updates and returns isShown. Once isSubmitted, the field has been left.
func (k *keystroke) handleOutput(terminal *screen.Terminal, isEchoed, isSubmitted bool) bool {
	isAltScreen := terminal.GetModes().AltScreen
	hasAppeared := func(pair *echo.WithheldText) bool { return pair != nil && !isSubmitted && pair.HasAppeared(terminal) }
	isDrawn := isEchoed && (!isSubmitted || !isAltScreen) || hasAppeared(k.previousPair) || hasAppeared(k.nextPair)
	if isDrawn && isAltScreen && k.modeKey != nil {
		k.modeKey.isShown = true
	}
	hasEndedProgram := k.frameBefore != nil && !isAltScreen
	k.isShown = k.isShown || isDrawn || hasEndedProgram
	return k.isShown
}

// handleNextInput judges the reaction, which is complete by now. In mid-redraw, a field's cursor can be anywhere.
func (k *keystroke) handleNextInput(terminal *screen.Terminal) {
	k.isShown = k.isShown || k.frameBefore != nil && echo.IsCommandReaction(k.frameBefore, terminal.GetFrame())
	k.frameBefore = nil
}
