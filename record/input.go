package record

import (
	"bytes"
	"cmp"
	"strings"

	"agent-tty/record/echo"
	"agent-tty/screen"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

func describeInput(terminal *screen.Terminal, event *Event) echo.Input {
	return echo.Input{
		Seq: event.Seq, Text: GetInputText(terminal, event), IsRun: event.Type == InputRun,
		IsBracketedPaste: bytes.HasPrefix(event.Data, []byte(pasteStart)),
		IsSubmitted:      event.Submitted, IsSecret: event.Secret, HasDriverEcho: event.Echo,
		IsWithheld: event.Withheld, IsCbreak: event.Cbreak,
	}
}

// GetInputText returns an input event as text, with "\n" for Enter and a control character for any other special key.
func GetInputText(terminal *screen.Terminal, event *Event) string {
	text := string(event.Data)
	switch event.Type {
	case InputRun:
		text = cmp.Or(text, event.Command) + "\n"
	case InputPaste:
		text = strings.TrimSuffix(strings.TrimPrefix(text, pasteStart), pasteEnd)
	case InputKeys:
		text = convertKeysToText(terminal, event.Keys)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func convertKeysToText(terminal *screen.Terminal, names []string) string {
	var text strings.Builder
	for _, name := range names {
		key, _ := screen.ParseKey(name)
		switch encoded := terminal.AppendKey(nil, key); {
		case key.IsEnter():
			text.WriteByte('\n')
		case key.GetText() != "":
			text.WriteString(key.GetText())
		case len(encoded) == 1: // such as Ctrl+C
			text.Write(encoded)
		default:
			text.WriteByte(0)
		}
	}
	return text.String()
}
