package redact

import (
	"bytes"
	"slices"
)

const (
	// minKeyRunLength is the shortest run of base64 that identifies a row of a key.
	minKeyRunLength = 16
	// maxKeyHeaderRows allows for Proc-Type, DEK-Info and a blank line, or PGP's comments.
	maxKeyHeaderRows = 6
	maxKeyRows       = 1024
)

// matchPrivateKey matches the base64 body of a PEM or PGP private key. s.match is the end of
// its BEGIN or END line. Either line is enough, since the other may be off the screen.
func (s *scanner) matchPrivateKey(markerEnd int) bool {
	const maxMarkerBytes = 512 // with the borders and padding of a narrow box
	markerStart := s.match[0].start
	label := s.text[max(markerStart-maxMarkerBytes, 0):markerStart]
	label = bytes.Map(keepMarkerChar, label[bytes.LastIndex(label, []byte("--"))+1:])
	if !bytes.HasSuffix(label, []byte("PRIVATE")) {
		return false
	}
	s.match, s.known.hasPrivateKey = s.match[:0], true
	if !bytes.Contains(label, []byte("END")) {
		s.matchKeyAfter(markerEnd)
	} else if markerStart > s.privateKeyEnd {
		s.matchKeyBefore(markerStart)
	}
	return len(s.match) > 0
}

func keepMarkerChar(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r
	}
	return -1
}

// listBase64Runs returns the runs in text[start:end]. Escapes are included, so a key in a JSON string is one run.
func (s *scanner) listBase64Runs(start, end int) (runs []span) {
	chars := newCharSet(base64Std + `\`)
	for start < end {
		runEnd := min(s.skipChars(start, &chars), end)
		if runEnd > start {
			runs = append(runs, span{start, runEnd})
		}
		start = runEnd + 1
	}
	return runs
}

func isLongRun(run span) bool { return run.end-run.start >= minKeyRunLength }

// findRunBelow returns the first run that reaches past the column at which the key's rows start, which skips a gutter.
func (s *scanner) findRunBelow(runs []span, column int) []span {
	index := slices.IndexFunc(runs, func(run span) bool { return s.getColumn(run.end) > column })
	if index < 0 {
		return nil
	}
	return runs[index : index+1]
}

func (s *scanner) matchKeyAfter(start int) {
	var (
		shortRuns    []span // masked only if more of the key or its END line follows
		shortRows    int
		keyColumn    int
		maxShortRows = maxKeyHeaderRows
	)
	for range maxKeyRows {
		end := s.findRowEnd(start)
		footer := bytes.Index(s.text[start:end], []byte("-----"))
		if footer >= 0 {
			end = start + footer
		}
		runs := s.listBase64Runs(start, end)
		first := slices.IndexFunc(runs, isLongRun)
		isHeader := len(s.match) == 0 && first >= 0 && bytes.Contains(s.text[start:end], []byte("DEK-Info:")) && footer < 0
		switch {
		case first >= 0 && !isHeader:
			s.match, keyColumn = append(s.match, shortRuns...), s.getColumn(runs[first].start)
			shortRuns, shortRows, maxShortRows = nil, 0, 3
			if footer < 0 {
				runs = slices.DeleteFunc(runs, func(run span) bool { return !isLongRun(run) })
				first = 0
			}
			s.match = append(s.match, runs[first:]...)
		case len(s.match) > 0 && footer < 0:
			shortRuns = append(shortRuns, s.findRunBelow(runs, keyColumn)...)
			shortRows++
		default:
			shortRows++
		}
		if footer >= 0 {
			s.match, s.privateKeyEnd = append(s.match, shortRuns...), s.findRowEnd(end)
			return
		}
		if shortRows > maxShortRows || end == len(s.text) {
			return
		}
		start = end
		if isRowSeparator(s.text[end]) {
			start++
		}
	}
}

func (s *scanner) matchKeyBefore(markerStart int) {
	const maxShortRows = 2 // the last line of base64, and PGP's checksum
	var shortRows [][]span
	start := s.findRowStart(markerStart)
	for rowCount := 0; start > 0 && rowCount < maxKeyRows && len(shortRows) <= maxShortRows; rowCount++ {
		end := start - 1
		start = s.findRowStart(end)
		if bytes.Contains(s.text[start:end], []byte("KEY")) && bytes.Contains(s.text[start:end], []byte("-----")) {
			break
		}
		runs := s.listBase64Runs(start, end)
		if !slices.ContainsFunc(runs, isLongRun) {
			if len(s.match) > 0 && len(shortRows) > 0 {
				break
			}
			shortRows = append(shortRows, runs)
			continue
		}
		runs = slices.DeleteFunc(runs, func(run span) bool { return !isLongRun(run) })
		for _, shortRow := range shortRows {
			s.match = append(s.match, s.findRunBelow(shortRow, s.getColumn(runs[0].start))...)
		}
		s.match, shortRows = append(s.match, runs...), nil
	}
	slices.SortFunc(s.match, func(a, b span) int { return a.start - b.start })
}
