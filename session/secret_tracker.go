package session

import (
	"bytes"
	"time"

	"agent-tty/record"
	"agent-tty/session/readiness"
	"agent-tty/session/secrets"
)

// secretTracker keeps secret input out of the log, and annotates the events that show a sensitive variable's value.
// The values themselves exist only in the daemon's memory.
type secretTracker struct {
	session    *Session
	filter     secrets.Filter
	detector   secrets.Detector
	flushTimer *time.Timer
}

// MaskSecrets masks the secret inputs and sensitive variables of a live session in text.
func (s *Session) MaskSecrets(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secrets.detector.MaskString(s.secrets.filter.MaskString(text))
}

// ListSensitivePrefixes returns the starts of sensitive values that a screen shows. Only the callback of Read may call it.
func (s *Session) ListSensitivePrefixes(view View) (prefixes []string) {
	for line := range view.Term.IterateScreenLines() {
		prefixes = s.secrets.detector.AppendPrefixes(prefixes, line.Text)
	}
	return prefixes
}

// addInput must precede the write, so that the echo is masked.
func (t *secretTracker) addInput(text []byte, isSecret, endsLine bool) {
	t.flushOutput() // it precedes the input in the log
	if isSecret {
		t.filter.AddSecret(string(text), t.session.state.Term.AppendText(nil))
	} else {
		t.filter.AddInput(endsLine)
	}
}

// filterOutput returns the masked output that can be drawn now.
func (t *secretTracker) filterOutput(data []byte) []byte {
	ready := t.filter.Append(data)
	if t.flushTimer != nil {
		t.flushTimer.Stop()
		t.flushTimer = nil
	}
	if t.filter.HasWithheldOutput() {
		var timer *time.Timer
		timer = time.AfterFunc(readiness.SecretPrefixTimeout, func() {
			t.session.mu.Lock()
			defer t.session.mu.Unlock()
			if t.flushTimer == timer {
				t.flushOutput()
			}
		})
		t.flushTimer = timer
	}
	return ready
}

func (t *secretTracker) flushOutput() { t.session.output.drawMasked(t.filter.Flush()) }

// processEvent masks and annotates an event that is about to be logged as seq.
func (t *secretTracker) processEvent(event *record.Event, seq int64) {
	if event.Type == record.Output {
		event.Sensitive = t.detector.ScanOutput(seq, event.Data)
		return
	}
	if t.filter.HasSecrets() && event.Type != record.TeardownOutput {
		event.Command, event.Label = t.filter.MaskString(event.Command), t.filter.MaskString(event.Label)
		if len(event.Data) > 0 {
			event.Data = []byte(t.filter.MaskString(string(event.Data)))
		}
	}
	if len(event.Data) == 0 {
		event.Sensitive = t.detector.ScanText(seq, event.GetText())
	}
}

// getUnbracketedText returns an input event's text. A paste has only its encoded form.
func getUnbracketedText(event *record.Event, encoded []byte) []byte {
	if event.Type != record.InputPaste {
		return event.Data
	}
	return bytes.TrimSuffix(bytes.TrimPrefix(encoded, []byte("\x1b[200~")), []byte("\x1b[201~"))
}
