package screen

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	stringTerminator = "\x1b\\"
)

const (
	maxSequenceBytes      = 1024    // limit for every sequence except OSC and images
	maxOSCBytes           = 1 << 20 // large enough for an OSC 52 clipboard
	maxImageSequenceBytes = MaxImageBytes/3*4 + maxSequenceBytes
)

// TokenKind is the syntactic class of a Token.
type TokenKind uint8

// The token kinds, with the content of Token.Body for each.
const (
	NoToken      TokenKind = iota // empty: the input was ignored, or is buffered as an incomplete sequence
	TextToken                     // valid UTF-8 without controls; an invalid encoding yields U+FFFD
	ControlToken                  // one C0 control other than ESC, CAN and SUB
	EscapeToken                   // the intermediates and final byte after ESC
	CSIToken                      // the parameters, intermediates and final byte after ESC [
	OSCToken                      // the payload after ESC ]
	DCSToken                      // the parameters, final byte and payload after ESC P
	APCToken                      // the payload after ESC _
)

// Token is a run of text, a control or an escape sequence. Its slices are
// valid until the next call on the Tokenizer.
type Token struct {
	Kind TokenKind
	// IsTruncated reports that a string sequence exceeded its size limit. Body then holds only its start.
	IsTruncated      bool
	IsBellTerminated bool // the OSC ended with BEL instead of ST
	// Body is the complete content, even if the token was split across calls.
	Body []byte
	// Raw is the input that this call consumed. It lacks the start of a token that
	// began in an earlier call, and can include ignored bytes before the token.
	Raw []byte
}

// AppendTo appends the token's canonical encoding to dst.
func (token Token) AppendTo(dst []byte) []byte {
	introducers := [...]string{EscapeToken: "\x1b", CSIToken: "\x1b[", OSCToken: "\x1b]", DCSToken: "\x1bP", APCToken: "\x1b_"}
	dst = append(append(dst, introducers[token.Kind]...), token.Body...)
	if token.Kind >= OSCToken {
		dst = append(dst, token.getTerminator()...)
	}
	return dst
}

func (token Token) getTerminator() string {
	if token.IsBellTerminated {
		return "\a"
	}
	return stringTerminator
}

// IsImage reports whether the token is a sixel, kitty or iTerm2 graphics command,
// or the image state that AppendRestore writes.
func (token Token) IsImage() bool {
	switch token.Kind {
	case OSCToken:
		command, isITerm2 := bytes.CutPrefix(token.Body, []byte("1337;"))
		return isITerm2 && (bytes.HasPrefix(command, []byte("File")) || bytes.HasPrefix(command, []byte("MultipartFile=")))
	case DCSToken:
		return bytes.HasPrefix(bytes.TrimLeft(token.Body, "0123456789;"), []byte("q"))
	case APCToken:
		return bytes.HasPrefix(token.Body, []byte("G")) || bytes.HasPrefix(token.Body, []byte(imageStatePrefix))
	}
	return false
}

// Checkpoints store these values.
type tokenizerState uint8

const (
	inText tokenizerState = iota
	inRune
	inEscape
	inCSI
	inOSC
	inDCS
	inIgnoredString // SOS, PM, and the ESC k window name of screen and tmux
	inAPC
)

// Tokenizer splits terminal output into tokens. Input can be split at any byte:
// apart from the boundaries of text runs, the tokens are the same. The zero value is ready to use.
type Tokenizer struct {
	state       tokenizerState
	pending     []byte // the incomplete sequence without its introducer
	isTruncated bool
}

// Tokenize yields the tokens that data completes, and buffers an incomplete one for the next call.
func (z *Tokenizer) Tokenize(data []byte) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for len(data) > 0 {
			token := z.ReadToken(data)
			data = data[len(token.Raw):]
			if token.Kind != NoToken && !yield(token) {
				return
			}
		}
	}
}

// SplitTokens yields each token of self-contained data with the offset of its Raw.
// NoToken is included, so the Raw slices concatenate to data.
func SplitTokens(data []byte) iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		var tokenizer Tokenizer
		for offset := 0; offset < len(data); {
			token := tokenizer.ReadToken(data[offset:])
			if !yield(offset, token) {
				return
			}
			offset += len(token.Raw)
		}
	}
}

// HasPendingToken reports whether the input so far ends inside a character or sequence.
func (z *Tokenizer) HasPendingToken() bool { return z.state != inText }

// ReadToken consumes len(Raw) bytes from the start of data, which must not be empty.
// Raw is empty only if the first byte aborts a pending token; the next call consumes that byte.
func (z *Tokenizer) ReadToken(data []byte) Token {
	var token Token
	size := 0
	for {
		switch rest := data[size:]; z.state {
		case inText:
			size += z.scanText(rest, &token)
		case inRune:
			size += z.scanRuneByte(rest[0], &token)
		case inEscape, inCSI:
			size += z.scanSequence(rest, &token)
		default:
			size += z.scanString(rest, &token)
		}
		if token.Kind != NoToken || z.state == inText || size == len(data) {
			token.Raw = data[:size]
			return token
		}
	}
}

func (z *Tokenizer) enterState(state tokenizerState) {
	if cap(z.pending) > 64<<10 {
		z.pending = nil
	}
	z.state, z.pending, z.isTruncated = state, z.pending[:0], false
}

func (z *Tokenizer) scanText(data []byte, token *Token) (size int) {
	for size < len(data) {
		if b := data[size]; b-' ' < del-' ' {
			size++
			continue
		}
		r, runeSize := utf8.DecodeRune(data[size:])
		if r < 0xa0 || runeSize == 1 {
			break
		}
		size += runeSize
	}
	switch b := data[0]; {
	case size > 0:
		token.Kind, token.Body = TextToken, data[:size]
		return size
	case b < ' ':
		z.scanControl(data, token)
	case b == del:
	case utf8.FullRune(data[:1]): // not a valid leading byte
		token.Kind, token.Body = TextToken, []byte("\ufffd")
	default:
		z.enterState(inRune)
		z.pending = append(z.pending, b)
	}
	return 1
}

func (z *Tokenizer) scanRuneByte(b byte, token *Token) (size int) {
	z.pending = append(z.pending, b)
	if !utf8.FullRune(z.pending) {
		return 1
	}
	r, runeSize := utf8.DecodeRune(z.pending)
	z.enterState(inText)
	if r >= 0xa0 { // C1 controls are ignored
		token.Kind, token.Body = TextToken, utf8.AppendRune(z.pending, r)
	}
	if runeSize == 1 {
		return 0
	}
	return 1
}

// scanControl handles the C0 control data[0]. Most controls do not interrupt a pending sequence.
func (z *Tokenizer) scanControl(data []byte, token *Token) {
	switch data[0] {
	case can, sub:
		z.enterState(inText)
	case esc:
		z.enterState(inEscape)
	default:
		token.Kind, token.Body = ControlToken, data[:1]
	}
}

// scanSequence continues an escape sequence or a CSI.
func (z *Tokenizer) scanSequence(data []byte, token *Token) (size int) {
	firstFinal := byte('0')
	if z.state == inCSI {
		firstFinal = '@'
	}
	for size < len(data) && data[size] >= ' ' && data[size] < firstFinal {
		size++
	}
	z.appendPending(data[:size])
	if size == len(data) {
		return size
	}
	switch b := data[size]; {
	case b < ' ':
		z.scanControl(data[size:], token)
	case b == del:
	case b > del:
		z.enterState(inText)
		return size
	case z.state == inEscape && len(z.pending) == 0 && getIntroducedState(b) != inEscape:
		z.enterState(getIntroducedState(b))
	default:
		z.appendPending(data[size : size+1])
		if !z.isTruncated {
			token.Kind, token.Body = z.getPendingKind(), z.pending
		}
		z.enterState(inText)
	}
	return size + 1
}

// getIntroducedState returns the state after ESC final, or inEscape if those two bytes are a token.
func getIntroducedState(final byte) tokenizerState {
	switch final {
	case '[':
		return inCSI
	case ']':
		return inOSC
	case 'P':
		return inDCS
	case '_':
		return inAPC
	case 'X', '^', 'k':
		return inIgnoredString
	case '\\':
		return inText
	}
	return inEscape
}

func (z *Tokenizer) getPendingKind() TokenKind {
	return [...]TokenKind{inEscape: EscapeToken, inCSI: CSIToken, inOSC: OSCToken, inDCS: DCSToken, inAPC: APCToken}[z.state]
}

func (z *Tokenizer) scanString(data []byte, token *Token) (size int) {
	for size < len(data) && data[size] >= ' ' {
		size++
	}
	if z.state != inIgnoredString {
		z.appendPending(data[:size])
	}
	if size == len(data) {
		return size
	}
	b := data[size]
	size++
	if b == can || b == sub {
		z.enterState(inText)
	}
	if b != esc && (b != bel || z.state != inOSC) {
		return size
	}
	*token = Token{Kind: z.getPendingKind(), Body: z.pending, IsTruncated: z.isTruncated, IsBellTerminated: b == bel}
	switch {
	case b == bel:
		z.enterState(inText)
	case size < len(data) && data[size] == '\\':
		z.enterState(inText)
		size++
	default: // as in xterm, any ESC ends the string and starts a new sequence
		z.enterState(inEscape)
	}
	return size
}

// appendPending buffers data. Past the sequence's limit, it keeps only the first maxSequenceBytes.
func (z *Tokenizer) appendPending(data []byte) {
	headSize := clampInt(maxSequenceBytes-len(z.pending), 0, len(data))
	if z.isTruncated {
		return
	}
	z.pending, data = append(z.pending, data[:headSize]...), data[headSize:]
	if len(data) == 0 {
		return
	}
	head, limit := z.pending[:maxSequenceBytes], maxSequenceBytes
	if (Token{Kind: z.getPendingKind(), Body: head}).IsImage() {
		limit = maxImageSequenceBytes
	} else if z.state == inOSC {
		limit = maxOSCBytes
	}
	if len(z.pending)+len(data) > limit {
		z.pending, z.isTruncated = bytes.Clone(head), true
	} else {
		z.pending = append(z.pending, data...)
	}
}

// MeasureSGR returns the length of the complete SGR sequence that starts data, or 0. It lets
// a scanner skip the most frequent sequence without a Tokenizer.
func MeasureSGR(data []byte) int {
	if len(data) < 3 || data[0] != esc || data[1] != '[' {
		return 0
	}
	for i := 2; i < len(data); i++ {
		if data[i] == 'm' {
			return i + 1
		} else if data[i]-'0' > ';'-'0' {
			break
		}
	}
	return 0
}
