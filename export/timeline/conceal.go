package timeline

import (
	"bytes"
	"slices"
	"strings"

	"agent-tty/record"
	"agent-tty/screen"
)

// RemoveConcealedText returns src with spaces instead of the text that is drawn with SGR 8.
// It adds that text to removed.
func RemoveConcealedText(src Source, removed *ConcealedText) Source {
	readEvents := src.Events
	src.Events = func() record.Events {
		return rewriteOutput(readEvents(), func() func([]byte) []byte { return (&concealFilter{removed: removed}).filterOutput })
	}
	return src
}

// ConcealedText holds runs of concealed text, which a step's record of the screen also contains.
type ConcealedText struct{ runs []string }

func (c *ConcealedText) addRun(text []byte) {
	const minRunLength, maxRunCount = 3, 1024
	run := string(bytes.TrimSpace(text))
	if len(run) >= minRunLength && len(c.runs) < maxRunCount && !slices.Contains(c.runs, run) {
		c.runs = append(c.runs, run)
	}
}

// RemoveFrom returns text with spaces instead of each run.
func (c *ConcealedText) RemoveFrom(text string) string {
	for _, run := range c.runs {
		text = strings.ReplaceAll(text, run, strings.Repeat(" ", len([]rune(run))))
	}
	return text
}

// concealFilter tracks the concealed attribute. It tokenizes only output that can involve it.
type concealFilter struct {
	tokenizer        screen.Tokenizer
	isConcealed      bool
	isSavedConcealed bool // in the state that DECSC saved
	output           []byte
	removed          *ConcealedText
}

// filterOutput returns data without its concealed text, valid until the next call.
func (f *concealFilter) filterOutput(data []byte) []byte {
	if f.skipUnconcealed(data) {
		return data
	}
	f.output = f.output[:0]
	for continuesToken := f.tokenizer.HasPendingToken(); len(data) > 0; {
		if continuesToken && !f.tokenizer.HasPendingToken() {
			if continuesToken = false; f.skipUnconcealed(data) {
				f.output = append(f.output, data...)
				break
			}
		}
		token := f.tokenizer.ReadToken(data)
		data = data[len(token.Raw):]
		if token.Kind != screen.TextToken || !f.isConcealed {
			f.output = append(f.output, token.Raw...)
			f.applyToken(token)
			continue
		}
		f.removed.addRun(token.Body)
		for _, r := range string(token.Body) {
			f.output = append(f.output, "  "[:screen.GetRuneWidth(r)]...)
		}
	}
	return f.output
}

// skipUnconcealed consumes data and returns true if it cannot involve the concealed attribute.
func (f *concealFilter) skipUnconcealed(data []byte) bool {
	if f.isConcealed || f.isSavedConcealed || f.tokenizer.HasPendingToken() || hasParameterEight(data) {
		return false
	}
	for range f.tokenizer.Tokenize(data[len(data)-screen.CountIncompleteBytes(data):]) { //nolint:revive // it only buffers the tail
	}
	return true
}

// hasParameterEight reports whether data could contain an SGR parameter of 8.
func hasParameterEight(data []byte) bool {
	for offset := 0; ; {
		index := bytes.IndexByte(data[offset:], '8')
		if index < 0 {
			return false
		}
		offset += index + 1
		if offset < 2 || offset == len(data) || data[offset] != 'm' && data[offset] != ';' {
			continue
		}
		before := bytes.TrimRight(data[:offset-1], "0")
		if bytes.HasSuffix(before, []byte("[")) || bytes.HasSuffix(before, []byte(";")) && !bytes.HasSuffix(before, []byte("8;5;")) {
			const maxColumnBytes = len(";1000H")
			rest := bytes.TrimLeft(data[offset:min(offset+maxColumnBytes, len(data))], "0123456789;")
			if isCursorMove := bytes.HasPrefix(rest, []byte("H")); !isCursorMove {
				return true
			}
		}
	}
}

func (f *concealFilter) applyToken(token screen.Token) {
	if token.Kind != screen.CSIToken && token.Kind != screen.EscapeToken {
		return
	}
	if token.Kind == screen.CSIToken && token.Body[len(token.Body)-1] == 'm' {
		f.applySGR(token.Body)
		return
	}
	switch string(token.AppendTo(make([]byte, 0, 32))[1:]) {
	case "7", "[s", "[?1048h", "[?1049h":
		f.isSavedConcealed = f.isConcealed
	case "8", "[u", "[?1048l", "[?1049l":
		f.isConcealed = f.isSavedConcealed
	case "c", "[!p":
		f.isConcealed, f.isSavedConcealed = false, false
	}
}

func (f *concealFilter) applySGR(body []byte) {
	isPrivate, params, intermediates, _ := splitCSI(body)
	if isPrivate || len(intermediates) > 0 {
		return
	}
	isColorModel, channelCount := false, 0
	for param := range bytes.SplitSeq(params, []byte(";")) {
		switch number := string(bytes.TrimLeft(param, "0")); {
		case isColorModel && number == "2":
			isColorModel, channelCount = false, 3
		case isColorModel:
			isColorModel, channelCount = false, 1
		case channelCount > 0:
			channelCount--
		case number == "38", number == "48", number == "58":
			isColorModel = true
		case number == "", number == "28", number == "8":
			f.isConcealed = number == "8"
		}
	}
}
