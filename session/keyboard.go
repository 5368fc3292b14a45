package session

import (
	"bytes"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/screen"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
)

// Type sends text as if typed, with the delay between characters.
func (s *Session) Type(ctx context.Context, text []byte, delay time.Duration, options InputOptions) (total protocol.InputResult, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text = []byte(platform.EncodeLineEndings(string(text)))
	for len(text) > 0 {
		part := text
		if delay > 0 && !options.IsSecret {
			_, size := utf8.DecodeRune(text)
			part = text[:size]
		}
		text = text[len(part):]
		result, err := s.input.send(ctx, &record.Event{Type: record.InputText, Data: part}, options, splitFinalNewline(part)...)
		total = protocol.InputResult{Seq: result.Seq, BytesWritten: total.BytesWritten + result.BytesWritten}
		if err == nil && len(text) > 0 {
			err = s.sleepUntil(ctx, time.Now().Add(delay))
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// Write sends bytes in one write.
func (s *Session) Write(ctx context.Context, data []byte, options InputOptions) (protocol.InputResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := newTextStroke(data)
	st.isEnter = st.isEnter || options.IsInteractive && bytes.HasSuffix(data, []byte("\r")) // fast keystrokes arrive together
	return s.input.send(ctx, buildWriteEvent(data, options), options, st)
}

// Paste sends text as a paste, bracketed if the program enabled that.
func (s *Session) Paste(ctx context.Context, text []byte, options InputOptions) (protocol.InputResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.input.send(ctx, &record.Event{Type: record.InputPaste}, options, newPasteStroke(text))
}

// ParseKeys rejects the whole list if one name is invalid.
func ParseKeys(names []string) ([]screen.Key, error) {
	keys := make([]screen.Key, len(names))
	for index, name := range names {
		key, err := screen.ParseKey(name)
		if err != nil {
			return nil, protocol.WrapError(protocol.CodeInvalidKeys, err)
		}
		keys[index] = key
	}
	return keys, nil
}

// SendKeys presses the keys in order.
func (s *Session) SendKeys(ctx context.Context, names []string) (total protocol.InputResult, err error) {
	keys, err := ParseKeys(names)
	if err != nil {
		return total, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.input.wasKeys {
		if _, err := s.awaitDecision(ctx, time.Time{}, readiness.DecideKeyDrawn); err != nil {
			return total, err
		}
	}
	// Each line is an event of its own, because the keys after an Enter may go to a password prompt.
	for isFirst := true; len(keys) > 0; isFirst = false {
		count := slices.IndexFunc(keys, screen.Key.IsEnter) + 1
		if count == 0 {
			count = len(keys)
		}
		strokes := make([]stroke, count)
		for index, key := range keys[:count] {
			strokes[index] = newKeyStroke(key)
		}
		event := &record.Event{Type: record.InputKeys, Payload: record.Payload{Keys: names[:count]}}
		result, err := s.input.send(ctx, event, InputOptions{}, strokes...)
		if err != nil && !isFirst && s.hasEnded { // the earlier keys ended the program
			break
		} else if err != nil {
			return total, err
		}
		total = protocol.InputResult{Seq: result.Seq, BytesWritten: total.BytesWritten + result.BytesWritten}
		keys, names = keys[count:], names[count:]
	}
	return total, nil
}
