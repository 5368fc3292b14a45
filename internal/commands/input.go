package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/session"
	"agent-tty/session/platform"
)

// ResolveText requires exactly one of text and file, reads the file into text, and checks the size limit.
func ResolveText(text *protocol.Bytes, file *string, name string, read func(string, int64) ([]byte, error)) error {
	if *file != "" {
		if *text != "" {
			return protocol.NewError(protocol.CodeInvalidInput, "give either the %s or a file, not both", name)
		}
		data, err := read(*file, session.MaxInput)
		if err != nil {
			return err
		}
		*text, *file = protocol.Bytes(data), ""
	}
	if *text == "" {
		return protocol.NewError(protocol.CodeInvalidInput, "the %s is missing or empty", name)
	} else if len(*text) > session.MaxInput {
		return protocol.NewError(protocol.CodeInvalidInput, "the %s is larger than the limit of %d MiB", name, session.MaxInput>>20).
			WithHint("Send it in parts.")
	}
	return nil
}

func formatInput(r *protocol.InputResult) string {
	return formatAttached(r.Snapshot, fmt.Sprintf("sent %d bytes at seq %d", r.BytesWritten, r.Seq))
}

func toResult[R any](result R, err error) (*R, error) {
	if err != nil {
		return nil, err
	}
	return &result, nil
}

func validatePaste(p *protocol.PasteParams, c *operation.Caller) error {
	return cmp.Or(validateSnapshotOptions(&p.SnapshotOptions), ResolveText(&p.Text, &p.File, "text", c.ReadText))
}

func getInputOptions(p *protocol.PasteParams) session.InputOptions {
	return session.InputOptions{IsSecret: p.Secret, SecretTimeout: operation.Milliseconds(p.Timeout)}
}

// Type types text.
var Type = &operation.Op[protocol.TypeParams, protocol.InputResult]{
	Spec: operation.Spec{
		Name: "type", BatchVerb: "type", Group: operation.GroupInput, Summary: "Type text, exactly as given",
		Example: `printf '%s\n' "$TOKEN" | agent-tty type app --secret --file -`,
	},
	Validate: func(p *protocol.TypeParams, c *operation.Caller) error { return validatePaste(&p.PasteParams, c) },
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.TypeParams) (*protocol.InputResult, error) {
		text := []byte(p.Text)
		if p.AppendNewline {
			text = append(text, '\n')
		}
		return toResult(s.Type(ctx, text, operation.Milliseconds(p.Delay), getInputOptions(&p.PasteParams)))
	}),
	FormatText: formatInput,
}

// Paste pastes text.
var Paste = &operation.Op[protocol.PasteParams, protocol.InputResult]{
	Spec: operation.Spec{
		Name: "paste", BatchVerb: "paste", Group: operation.GroupInput,
		Summary: "Paste text, bracketed if the program asked for that",
	},
	Validate: validatePaste,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.PasteParams) (*protocol.InputResult, error) {
		return toResult(s.Paste(ctx, []byte(p.Text), getInputOptions(p)))
	}),
	FormatText: formatInput,
}

func validateWrite(p *protocol.WriteParams, c *operation.Caller) error {
	if !p.Raw && p.File == "" {
		p.Data = protocol.Bytes(platform.EncodeLineEndings(Unescape(string(p.Data))))
	}
	p.Raw = true
	return cmp.Or(validateSnapshotOptions(&p.SnapshotOptions), ResolveText(&p.Data, &p.File, "data", c.ReadFile))
}

// Unescape decodes \r \n \t \e \xNN \uNNNN and \\. Any other backslash stays as it is.
func Unescape(text string) string {
	var decoded []byte
	for {
		literal, escape, hasEscape := strings.Cut(text, `\`)
		decoded = append(decoded, literal...)
		if !hasEscape {
			return string(decoded)
		}
		decoded, text = appendEscape(decoded, escape)
	}
}

// appendEscape decodes the escape at the start of text, which follows a backslash, and returns the remaining text.
func appendEscape(decoded []byte, text string) ([]byte, string) {
	if index := strings.Index(`rnte\`, text[:min(1, len(text))]); text != "" && index >= 0 {
		return append(decoded, "\r\n\t\x1b\\"[index]), text[1:]
	}
	if value, rest, ok := cutHexEscape(text, "x", 2); ok {
		return append(decoded, byte(value)), rest
	}
	character, rest, ok := cutHexEscape(text, "u", 4)
	if !ok {
		return append(decoded, '\\'), text
	}
	// JSON and JavaScript write a character outside the BMP as a surrogate pair.
	if low, afterPair, ok := cutHexEscape(rest, `\u`, 4); ok && utf16.DecodeRune(character, low) != utf8.RuneError {
		character, rest = utf16.DecodeRune(character, low), afterPair
	}
	return utf8.AppendRune(decoded, character), rest
}

func cutHexEscape(text, prefix string, digitCount int) (value rune, rest string, ok bool) {
	digits, hasPrefix := strings.CutPrefix(text, prefix)
	if !hasPrefix || len(digits) < digitCount {
		return 0, text, false
	}
	parsed, err := strconv.ParseUint(digits[:digitCount], 16, 16)
	return rune(parsed), digits[digitCount:], err == nil
}

// Write sends raw bytes.
var Write = &operation.Op[protocol.WriteParams, protocol.InputResult]{
	Spec: operation.Spec{
		Name: "write", BatchVerb: "write", Group: operation.GroupInput,
		Summary: "Send raw bytes in one piece",
		Example: `agent-tty write app '\e[A\r'`,
	},
	Validate: validateWrite,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.WriteParams) (*protocol.InputResult, error) {
		options := session.InputOptions{IsInteractive: p.Immediate, IsRecorded: p.Recorded, KeyName: p.Key}
		return toResult(s.Write(ctx, []byte(p.Data), options))
	}),
	FormatText: formatInput,
}

func validateKeys(p *protocol.KeysParams, _ *operation.Caller) error {
	keys, err := ExpandKeyCounts(p.Keys)
	if err != nil {
		return err
	}
	p.Keys = keys
	_, err = session.ParseKeys(p.Keys)
	return cmp.Or(err, validateSnapshotOptions(&p.SnapshotOptions))
}

// maxKeyCount bounds the N of KEY*N.
const maxKeyCount = 10_000

// ExpandKeyCounts replaces each KEY*N with N copies of KEY.
func ExpandKeyCounts(names []string) ([]string, error) {
	expanded := make([]string, 0, len(names))
	for _, name := range names {
		// The key itself may be an asterisk, as in "*", "Alt+*" and "**3".
		separator := strings.LastIndexByte(name, '*')
		if separator <= 0 || separator == len(name)-1 {
			expanded = append(expanded, name)
			continue
		}
		count, err := strconv.Atoi(name[separator+1:])
		if err != nil || count < 1 || count > maxKeyCount {
			return nil, protocol.NewError(protocol.CodeInvalidKeys, "the count of key %q must be from 1 to %d", name, maxKeyCount)
		}
		expanded = append(expanded, slices.Repeat([]string{name[:separator]}, count)...)
	}
	return expanded, nil
}

// SendKeys presses keys.
var SendKeys = &operation.Op[protocol.KeysParams, protocol.KeysResult]{
	Spec: operation.Spec{
		Name: "send-keys", BatchVerb: "sendKeys", Group: operation.GroupCore, Summary: "Press keys, encoded as the program expects",
		Example: "agent-tty send-keys app 'Down*3' Enter --snapshot diff",
	},
	Validate: validateKeys,
	RunInSession: attachSnapshot(func(ctx context.Context, s *session.Session, p *protocol.KeysParams) (*protocol.KeysResult, error) {
		sent, err := s.SendKeys(ctx, p.Keys)
		return toResult(protocol.KeysResult{Accepted: p.Keys, InputResult: sent}, err)
	}),
	FormatText: func(r *protocol.KeysResult) string { return formatInput(&r.InputResult) },
}
