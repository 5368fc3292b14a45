package record

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/segmentio/asm/utf8"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// AppendLine appends the event as one line of the log, newline included.
func AppendLine(dst []byte, e *Event) []byte {
	dst = strconv.AppendInt(append(dst, `{"seq":`...), e.Seq, 10)
	dst = e.Time.UTC().AppendFormat(append(dst, `,"ts":"`...), timeLayout)
	dst = append(append(append(dst, `","type":"`...), e.Type...), `","payload":{`...)
	if e.Data != nil {
		var valid bool
		dst, valid = appendEscaped(append(dst, `"data":"`...), e.Data)
		dst = append(dst, '"')
		if !valid {
			dst = append(base64.StdEncoding.AppendEncode(append(dst, `,"base64":"`...), e.Data), '"')
		}
	}
	if e.Type != Output || e.Sensitive != nil {
		if fields := encodePayloadFields(e); len(fields) > 0 && e.Data != nil {
			dst = append(append(dst, ','), fields...)
		} else {
			dst = append(dst, fields...)
		}
	}
	return append(dst, "}}\n"...)
}

// encodePayloadFields returns the payload's members, without braces.
func encodePayloadFields(e *Event) []byte {
	var payload any = e.Payload
	if e.Type == Exit {
		payload = struct {
			Code     *int    `json:"exitCode"`
			Signal   *string `json:"exitSignal"`
			Teardown bool    `json:"teardown,omitempty"`
		}{e.ExitCode, e.ExitSignal, e.Teardown}
	}
	object, _ := json.Marshal(payload) // plain data cannot fail
	return object[1 : len(object)-1]
}

// appendEscaped writes p as the contents of a JSON string, with U+FFFD for bytes
// that are not UTF-8. Every byte of output passes through here, so it tests
// eight at a time.
func appendEscaped(dst, p []byte) (_ []byte, valid bool) {
	valid = utf8.Valid(p)
	if !valid {
		p = bytes.ToValidUTF8(p, []byte("\uFFFD"))
	}
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for len(p) > 0 {
		// Reserving the worst case lets the loop store whole words without growing dst.
		block := p[:min(len(p), 512)]
		p = p[len(block):]
		dst = slices.Grow(dst, 6*len(block)+8)
		buffer, size := dst[:cap(dst)], len(dst)
		for i := 0; i < len(block); {
			if i+8 <= len(block) {
				w := binary.LittleEndian.Uint64(block[i:])
				binary.LittleEndian.PutUint64(buffer[size:], w)
				special := ((w - 0x20*ones) | (w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones)) &^ w & highs
				if special == 0 {
					i, size = i+8, size+8
					continue
				}
				plainCount := bits.TrailingZeros64(special) / 8
				i, size = i+plainCount, size+plainCount
			}
			encoded, encodedSize := escapeByte(block[i])
			binary.LittleEndian.PutUint64(buffer[size:], encoded)
			i, size = i+1, size+encodedSize
		}
		dst = buffer[:size]
	}
	return dst, valid
}

// escapeByte returns the JSON encoding of c, with its first byte lowest, and its length.
func escapeByte(c byte) (encoded uint64, size int) {
	const hex, unicodeEscape = "0123456789abcdef", '\\' | 'u'<<8 | '0'<<16 | '0'<<24
	switch {
	case c == '\n':
		return '\\' | 'n'<<8, 2
	case c == '\r':
		return '\\' | 'r'<<8, 2
	case c == '\t':
		return '\\' | 't'<<8, 2
	case c < 0x20:
		return unicodeEscape | uint64(hex[c>>4])<<32 | uint64(hex[c&15])<<40, 6
	case c == '"' || c == '\\':
		return '\\' | uint64(c)<<8, 2
	}
	return uint64(c), 1
}

// ParseLine reads one line of the log into e, reusing the memory of its Data.
func ParseLine(line []byte, e *Event) error {
	buffer := e.Data[:0]
	if parseOutputLine(line, e, buffer) {
		return nil
	}
	var stored struct {
		Seq     *int64    `json:"seq"`
		Time    time.Time `json:"ts"`
		Type    Type      `json:"type"`
		Payload struct {
			Data   *string `json:"data"`
			Base64 []byte  `json:"base64"`
			Payload
		} `json:"payload"`
	}
	if err := json.Unmarshal(line, &stored); err != nil {
		return err
	}
	if stored.Seq == nil || stored.Type == "" {
		return errors.New("log line has no seq or type")
	}
	*e = Event{Seq: *stored.Seq, Time: stored.Time, Type: stored.Type, Data: stored.Payload.Base64, Payload: stored.Payload.Payload}
	if e.Data == nil && stored.Payload.Data != nil {
		e.Data = append(buffer, *stored.Payload.Data...)
	}
	return nil
}

// parseSeqPrefix parses the leading seq field of a line.
func parseSeqPrefix(line []byte) (seq int64, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(line, []byte(`{"seq":`))
	digits := 0
	for ; ok && digits < min(len(rest), 18) && rest[digits]-'0' <= 9; digits++ {
		seq = seq*10 + int64(rest[digits]-'0')
	}
	return seq, rest[digits:], digits > 0 && digits < len(rest) && rest[digits] == ','
}

// parseOutputLine is the fast path for an output event as AppendLine writes it.
// It returns false for any other line.
func parseOutputLine(line []byte, e *Event, data []byte) bool {
	const afterTime = `","type":"output","payload":{"data":"`
	seq, rest, ok := parseSeqPrefix(line)
	rest, _ = bytes.CutPrefix(rest, []byte(`,"ts":"`))
	if !ok || len(rest) < len(timeLayout) {
		return false
	}
	text, isOutput := bytes.CutPrefix(rest[len(timeLayout):], []byte(afterTime))
	text, isComplete := bytes.CutSuffix(text, []byte("\"}}\n"))
	var timestamp time.Time
	if !isOutput || !isComplete || timestamp.UnmarshalText(rest[:len(timeLayout)]) != nil {
		return false
	}
	data, ok = AppendUnescaped(data, text)
	if ok {
		*e = Event{Seq: seq, Time: timestamp, Type: Output, Data: data}
	}
	return ok
}

// AppendUnescaped appends the value of a JSON string, given without its quotes. It returns false for an
// unescaped quote, and for an escape that appendEscaped does not write.
func AppendUnescaped(data, text []byte) (_ []byte, ok bool) {
	quotes := bytes.Count(text, []byte{'"'})
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(data, text...), quotes == 0
		}
		c, size := unescapeByte(text[i:])
		if size == 0 {
			return data, false
		} else if c == '"' && size == 2 {
			quotes--
		}
		data, text = append(append(data, text[:i]...), c), text[i+size:]
	}
}

// unescapeByte decodes the escapes that appendEscaped writes.
func unescapeByte(s []byte) (c byte, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	switch s[1] {
	case '"', '\\':
		return s[1], 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	}
	if len(s) >= 6 && string(s[1:4]) == "u00" && s[4]-'0' < 2 {
		if low := s[5]; low-'0' <= 9 {
			return (s[4]-'0')<<4 | (low - '0'), 6
		} else if low-'a' < 6 {
			return (s[4]-'0')<<4 | (low - 'a' + 10), 6
		}
	}
	return 0, 0
}
