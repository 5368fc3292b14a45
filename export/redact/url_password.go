package redact

import (
	"bytes"
	"strings"
)

// matchURLPassword matches the password of user:password@host at offset.
func (s *scanner) matchURLPassword(offset int) bool {
	const maxUserInfoLength = 1024
	var (
		user, password []byte
		hasColon       bool
		acceptedSpans  []span // of the password up to the last '@'
	)
	s.match = s.match[:0]
	for range maxUserInfoLength {
		b := s.getByte(offset)
		if b <= ' ' || strings.IndexByte("\"<>`|\\\xe2", b) >= 0 {
			rowBreak, found := s.findRowBreak(offset)
			if !found || acceptedSpans != nil || !s.isRowFull(rowBreak) {
				break
			}
			offset = rowBreak.next
			continue
		}
		if b == '/' || b == '?' || b == '#' {
			// Passwords are often not percent-encoded, so these end the authority only after a host or a port.
			isPort := len(bytes.Trim(password, digits)) == 0 || isPlaceholder(password)
			if isPort || acceptedSpans != nil || bytes.ContainsAny(user, "@[") {
				break
			}
		}
		if b == '@' && len(password) > 0 && !isPlaceholder(password) && !bytes.HasPrefix(s.text[offset:], []byte("@sha256:")) {
			acceptedSpans = append(acceptedSpans[:0], s.match...)
		}
		switch {
		case hasColon:
			password = append(password, b)
			s.addSpan(offset, offset+1)
		case b == ':':
			hasColon = true
		default:
			user = append(user, b)
		}
		offset++
	}
	if acceptedSpans == nil && s.acceptsUnfinished && s.getByte(offset) != '/' {
		return len(bytes.Trim(password, digits)) > 0 && !isPlaceholder(password) && !bytes.Contains(user, []byte("["))
	}
	s.match = append(s.match[:0], acceptedSpans...)
	return acceptedSpans != nil
}

// isPlaceholder recognizes $NAME, ${NAME}, {name}, %s and a password that is already masked.
func isPlaceholder(password []byte) bool {
	name, isVariable := bytes.CutPrefix(password, []byte("$"))
	return isVariable && len(bytes.Trim(name, upperCase+"_")) == 0 ||
		bytes.HasPrefix(name, []byte("{")) && bytes.HasSuffix(name, []byte("}")) ||
		string(password) == "%s" || len(bytes.Trim(password, "*")) == 0
}

// canStartUserInfo reports whether the authority at offset has an '@', or may continue on the next row.
func (s *scanner) canStartUserInfo(offset int) bool {
	end := offset
	for end-offset < maxRowBytes && s.getByte(end) > ' ' && s.getBorderSize(end) == 0 {
		end++
	}
	_, isRowEnd := s.findRowBreak(end)
	url := s.text[offset:end]
	isAtEnd := isRowEnd || end+1 >= len(s.text)
	return bytes.Contains(url, []byte("@")) || isAtEnd && (!bytes.Contains(url, []byte("/")) || bytes.Contains(url, []byte(":")))
}
