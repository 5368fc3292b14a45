package session

import (
	"bytes"
	"context"
	"iter"
	"strings"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/record/prompt"
	"agent-tty/screen"
)

// findReplyEnd returns where the reply to the last line stops and the next prompt starts, or the zero
// position for the end of the text. With isReading nil, the result depends on the log alone.
func findReplyEnd(state *record.State, isReading func() bool) screen.TextPosition {
	terminal, promptText := state.Term, state.Echoes.Prompt
	if state.OutputEnd.IsSet {
		return state.OutputEnd
	}
	end, text := terminal.GetCursorPosition(), prompt.GetTextBeforeCursor(terminal)
	reply, endsInPrompt := strings.CutSuffix(strings.TrimRight(text, " "), promptText)
	switch {
	case promptText == "": // the program may have drawn its first prompt since
		end.Offset, end.IsSet = 0, prompt.IsCommandPrompt(text) && strings.HasSuffix(text, " ")
	case endsInPrompt && (len(promptText) > 1 || !terminal.GetModes().BracketedPaste):
		end.Offset = len(reply) // the reply had no final newline
	case endsInPrompt, isReading == nil && prompt.IsPrompt(text), isReading != nil && isReading():
		end.Offset = 0
	default:
		return screen.TextPosition{}
	}
	return end
}

// iterateLinesAfter yields the alternate screen, or the main one from the first line that was drawn after seq.
func iterateLinesAfter(terminal *screen.Terminal, seq int64) iter.Seq[*screen.Line] {
	if terminal.GetModes().AltScreen {
		return terminal.IterateScreenLines()
	}
	for line := range terminal.IterateLinesSince(seq) {
		return terminal.IterateLines(line.Number)
	}
	return terminal.IterateLines(terminal.GetLastLineNumber())
}

// extractReply returns the text that was drawn after seq and before end, without the echo of input.
func extractReply(state *record.State, seq int64, end screen.TextPosition) string {
	isAltScreen := state.Term.GetModes().AltScreen
	var text []byte
	for line := range iterateLinesAfter(state.Term, seq) {
		isLast := end.IsSet && (isAltScreen && line.Row >= end.Row || !isAltScreen && line.Number >= end.Line)
		switch isEcho := state.Echoes.FindOffset(line) >= 0; {
		case isEcho && isAltScreen && !isLast: // a full-screen program has drawn the earlier exchanges again
			text = text[:0]
		case isEcho || line.Seq <= seq && len(line.Text) > 0:
		case isLast:
			text = append(text, line.Text[:min(end.Offset, len(line.Text))]...)
		default:
			text = append(append(text, line.Text...), '\n')
		}
		if isLast {
			break
		}
	}
	return strings.TrimRight(strings.TrimLeft(string(text), "\n"), " \n")
}

func extractLastReply(state *record.State, end screen.TextPosition) string {
	if seq := state.FindLastSubmitted().Seq; seq >= 0 {
		return extractReply(state, seq, end)
	}
	return ""
}

// GetAnswer returns what followed the last match of query, or if that is empty, the last submitted line.
func (s *Session) GetAnswer(ctx context.Context, query string, noSettle bool) (text string, seq int64, err error) {
	err = s.Read(ctx, protocol.ReadPosition{NoSettle: noSettle}, func(view View) error {
		seq = view.Seq
		if query == "" {
			text = extractLastReply(view.State, findReplyEnd(view.State, nil))
			return nil
		}
		match := findTextAfter(view.State, query)
		if !match.isFound {
			return protocol.NewError(protocol.CodeInvalidInput, "the session's output does not contain %q", query).
				WithHint("Search for it with `history --pattern`, or wait for it first.")
		}
		text = match.text
		return nil
	})
	return text, seq, err
}

// queryMatch is the text that follows a query, without the final prompt.
type queryMatch struct {
	text              string
	isFound, isInEcho bool
}

// findTextAfter prefers a match in submitted input to one in a reply that repeats it.
func findTextAfter(state *record.State, query string) (match queryMatch) {
	terminal := state.Term
	if terminal.GetModes().AltScreen {
		return findTextAfterIn(state, terminal.IterateScreenLines(), query)
	}
	for firstLine := range terminal.IterateTailStarts(terminal.GetFirstLineNumber()) {
		match = findTextAfterIn(state, terminal.IterateLines(firstLine), query)
		if match.isInEcho {
			break
		}
	}
	return match
}

func findTextAfterIn(state *record.State, lines iter.Seq[*screen.Line], query string) (match queryMatch) {
	var text, promptText []byte
	for line := range lines {
		index, echoOffset := bytes.LastIndex(line.Text, []byte(query)), -1
		if index >= 0 {
			echoOffset = state.Echoes.FindOffset(line)
		}
		switch isInEcho := echoOffset >= 0 && index+len(query) > echoOffset; {
		case isInEcho:
			match, text, promptText = queryMatch{isFound: true, isInEcho: true}, text[:0], bytes.Clone(bytes.TrimRight(line.Text[:echoOffset], " "))
		case index >= 0 && !match.isInEcho:
			match.isFound, text = true, append(text[:0], bytes.TrimLeft(line.Text[index+len(query):], " ")...)
		case match.isFound:
			text = append(append(text, '\n'), line.Text...)
		}
	}
	match.text = strings.Trim(string(bytes.TrimSuffix(bytes.TrimRight(text, "\n"), promptText)), "\n")
	return match
}
