package web

import (
	"context"

	"agent-tty/internal/attach"
	"agent-tty/internal/commands"
	"agent-tty/protocol"
	"agent-tty/screen"
)

// userInput is one input from the page. It has exactly one field.
type userInput struct {
	Key   string      `json:"key"`
	Text  string      `json:"text"`
	Paste string      `json:"paste"`
	Focus *bool       `json:"focus"`
	Mouse *mouseInput `json:"mouse"`
}

type mouseInput struct {
	Action string `json:"action"`
	Button string `json:"button"`
	Row    int    `json:"row"`
	Col    int    `json:"col"`
	Alt    bool   `json:"alt"`
	Ctrl   bool   `json:"ctrl"`
}

func (c *liveConnection) writeInputs(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case input := <-c.inputs:
			if err := c.writeInput(ctx, input); err != nil {
				if err := c.sendError(ctx, err); err != nil {
					return err
				}
			}
		}
	}
}

func (c *liveConnection) writeInput(ctx context.Context, input *userInput) error {
	if !c.allowWrite {
		return protocol.NewError(protocol.CodeInvalidInput, "the dashboard is read-only").
			WithHint("Start it with --write to send input.")
	}
	// The encoding depends on the modes that the program has set.
	params := &protocol.FrameParams{Target: c.target, ReadPosition: protocol.ReadPosition{NoSettle: true}}
	current, err := commands.Frame.Call(ctx, c.caller, params)
	if err != nil {
		return err
	}
	data, err := encodeInput(commands.RestoreTerminal(current), input)
	for err == nil && len(data) > 0 {
		var writtenCount int
		writtenCount, err = attach.WriteUserInput(ctx, c.caller, c.target, data)
		data = data[writtenCount:]
	}
	return err
}

func encodeInput(terminal *screen.Terminal, input *userInput) ([]byte, error) {
	switch {
	case input.Key != "":
		key, err := screen.ParseKey(input.Key)
		if err != nil {
			return nil, protocol.WrapError(protocol.CodeInvalidInput, err)
		}
		return terminal.AppendKey(nil, key), nil
	case input.Paste != "":
		return terminal.AppendPaste(nil, []byte(input.Paste)), nil
	case input.Focus != nil:
		return terminal.AppendFocus(nil, *input.Focus), nil
	case input.Mouse != nil:
		return encodeMouse(terminal, input.Mouse)
	}
	return []byte(input.Text), nil
}

func encodeMouse(terminal *screen.Terminal, input *mouseInput) ([]byte, error) {
	const altModifier, ctrlModifier = 8, 16
	action, isAction := map[string]screen.MouseAction{
		"press": screen.MousePress, "release": screen.MouseRelease, "move": screen.MouseMove,
	}[input.Action]
	button, isButton := map[string]screen.MouseButton{
		"left": screen.MouseLeft, "middle": screen.MouseMiddle, "right": screen.MouseRight,
		"none": screen.NoButton, "wheelUp": screen.WheelUp, "wheelDown": screen.WheelDown,
	}[input.Button]
	if !isAction || !isButton {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "unknown mouse action %q or button %q", input.Action, input.Button)
	}
	event := screen.MouseEvent{Action: action, Button: button, Row: input.Row, Col: input.Col}
	if input.Alt {
		event.Modifiers |= altModifier
	}
	if input.Ctrl {
		event.Modifiers |= ctrlModifier
	}
	// The page may be one frame behind a program that disabled tracking or a screen that shrank. The event is then dropped.
	data, _ := terminal.AppendMouse(nil, event)
	return data, nil
}
