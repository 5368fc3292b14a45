package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
)

// The widths of a key's rows: RFC 7468 section 2, and sshbuf_dtob64 in OpenSSH.
const pemRowWidth, openSSHRowWidth = 64, 70

var base64Chars = newCharSet(base64Std)

// listKeyBlocks returns the series of adjacent rows of base64 that have the width of a key's rows, and
// no BEGIN or END line next to them. A pager shows such a block of a private key, or of a certificate.
func (s *scanner) listKeyBlocks() (blocks [][]span) {
	for offset := pemRowWidth - 1; offset < len(s.text); offset += pemRowWidth {
		start := offset + 1
		for start > 0 && base64Chars.hasChar(s.text[start-1]) {
			start--
		}
		if start > offset {
			continue
		}
		offset = s.skipChars(offset, &base64Chars)
		row, last := span{start, offset}, len(blocks)-1
		switch {
		case !s.isKeyRow(row):
		case last >= 0 && s.findRowEnd(blocks[last][len(blocks[last])-1].end)+1 == s.findRowStart(start):
			blocks[last] = append(blocks[last], row)
		default:
			blocks = append(blocks, []span{row})
		}
	}
	return slices.DeleteFunc(blocks, s.hasMarkerLine)
}

func (s *scanner) isKeyRow(row span) bool {
	width, before := row.end-row.start, s.getByte(row.start-1)
	startsWord := before <= ' ' || before == '|' || before >= 0x80
	return (width == pemRowWidth || width == openSSHRowWidth) && startsWord && looksRandom(s.text[row.start:row.end])
}

// hasMarkerLine reports whether a block is next to a BEGIN or END line, whose label then decides.
func (s *scanner) hasMarkerLine(block []span) bool {
	const maxRowsToEnd = 3 // the last line of base64, PGP's checksum and the END line
	start, end := s.findRowStart(block[0].start), s.findRowEnd(block[len(block)-1].end)
	after := end
	for range maxRowsToEnd {
		after = s.findRowEnd(min(after+1, len(s.text)))
	}
	return bytes.Contains(s.text[s.findRowStart(max(start-1, 0)):start], []byte("-----BEGIN")) ||
		bytes.Contains(s.text[end:after], []byte("-----END"))
}

// matchKeyBlocks reports the blocks if any private key is known, since they cannot be told from more of that key.
// It returns whether it left any unmasked.
func (s *scanner) matchKeyBlocks(matched byteSet) (hasUnmaskedBlock bool) {
	blocks := slices.DeleteFunc(s.listKeyBlocks(), func(block []span) bool {
		return matched.hasOffset(block[0].start) && matched.hasOffset(block[len(block)-1].start)
	})
	if !s.known.hasPrivateKey && !slices.ContainsFunc(blocks, s.hasPrivateIntegers) {
		return len(blocks) > 0
	}
	s.known.hasPrivateKey = true
	for _, block := range blocks {
		last := block[len(block)-1]
		// The key's last row is shorter.
		if rowBreak, found := s.findRowBreak(last.end); found {
			start := s.findRowStart(rowBreak.next)
			below := s.findRunBelow(s.listBase64Runs(start, s.findRowEnd(start)), s.getColumn(last.start))
			if len(below) > 0 && looksRandom(s.text[below[0].start:below[0].end]) {
				block = append(block, below[0])
			}
		}
		s.onMatch(block)
	}
	return false
}

// hasPrivateIntegers reports whether a block decodes to a large integer that directly follows another, or follows
// the exponent 65537. An RSA private key has six in a row (RFC 8017 A.1.2); a public key or a certificate has one.
func (s *scanner) hasPrivateIntegers(block []span) bool {
	encoded := joinSpans(s.text, block[:min(len(block), maxKeyRows)])
	measureInteger, exponent := measureDERInteger, []byte{2, 3, 1, 0, 1}
	skipCounts := []int{0}
	if block[0].end-block[0].start == openSSHRowWidth { // every second row starts inside a group of four characters
		measureInteger, exponent, skipCounts = measureSSHInteger, []byte{0, 0, 0, 3, 1, 0, 1}, []int{0, 2}
	}
	for _, skipCount := range skipCounts {
		data, _ := base64.RawStdEncoding.AppendDecode(nil, encoded[skipCount:]) // it returns the bytes before an error
		for offset := range data {
			size := measureInteger(data[offset:])
			if size == 0 {
				continue
			}
			// An SSH public key has its type, the exponent and then the modulus.
			beforeExponent, followsExponent := bytes.CutSuffix(data[:offset], exponent)
			if followsExponent && !bytes.HasSuffix(beforeExponent, []byte("-rsa")) || measureInteger(data[min(offset+size, len(data)):]) > 0 {
				return true
			}
		}
	}
	return false
}

// The sizes of the integers of RSA keys of 2,048 to 8,192 bits.
const minIntegerBytes, maxIntegerBytes = 127, 1025

// measureDERInteger returns the encoded size of the large INTEGER that starts data, or 0.
func measureDERInteger(data []byte) int {
	switch {
	case len(data) < 4 || data[0] != 2:
	case data[1] == 0x81 && data[2] >= minIntegerBytes:
		return 3 + int(data[2])
	case data[1] == 0x82 && data[2] > 0 && binary.BigEndian.Uint16(data[2:]) <= maxIntegerBytes:
		return 4 + int(binary.BigEndian.Uint16(data[2:]))
	}
	return 0
}

// measureSSHInteger is measureDERInteger for an mpint (RFC 4251 section 5).
func measureSSHInteger(data []byte) int {
	if len(data) < 4 || binary.BigEndian.Uint32(data) < minIntegerBytes || binary.BigEndian.Uint32(data) > maxIntegerBytes {
		return 0
	}
	return 4 + int(binary.BigEndian.Uint32(data))
}
