package tape

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"agent-tty/protocol"
)

// position is a location in a tape. Lines and columns count from 1, and columns count characters.
type position struct {
	file         string
	line, column int
}

func (p position) String() string { return fmt.Sprintf("%s:%d:%d", p.file, p.line, p.column) }

func (p position) newError(format string, args ...any) *protocol.Error {
	return protocol.NewError(protocol.CodeInvalidInput, "%s: %s", p, fmt.Sprintf(format, args...)).
		WithHint("Nothing was run. Correct the tape, and check it with `agent-tty tape --check FILE`.")
}

type tokenKind int

const (
	endToken          tokenKind = iota
	wordToken                   // a keyword, or text without quotes
	stringToken                 // in double quotes, single quotes or backticks; it has no escapes
	numberToken                 // digits and dots; a unit is a separate word
	regexToken                  // between slashes
	jsonToken                   // between braces, which do not nest
	symbolToken                 // any other character
	unterminatedToken           // a string, regex or JSON object without its closing delimiter
)

type token struct {
	kind tokenKind
	text string // without the delimiters of a string or regex
	position
}

func (t token) isSymbol(symbol string) bool { return t.kind == symbolToken && t.text == symbol }

// describe returns the token as an error message names it.
func (t token) describe() string {
	switch t.kind {
	case endToken:
		return "the end of the file"
	case regexToken:
		return fmt.Sprintf("the regular expression /%.40s/ (a path that starts with / needs quotes)", t.text)
	}
	return fmt.Sprintf("%.40q", t.text)
}

// lexer splits a tape into tokens. As in vhs, a line break is whitespace.
type lexer struct {
	rest string
	position
}

func newLexer(file, text string) *lexer { return &lexer{text, position{file, 1, 1}} }

// consume removes and returns the next length bytes.
func (l *lexer) consume(length int) string {
	text := l.rest[:length]
	l.rest = l.rest[length:]
	for _, r := range text {
		l.column++
		if r == '\n' {
			l.line, l.column = l.line+1, 1
		}
	}
	return text
}

func (l *lexer) consumeWhile(matches func(rune) bool) string {
	return l.consume(len(l.rest) - len(strings.TrimLeftFunc(l.rest, matches)))
}

func (l *lexer) readToken() token {
	for {
		l.consumeWhile(func(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' })
		if !strings.HasPrefix(l.rest, "#") {
			break
		}
		l.consumeWhile(func(r rune) bool { return r != '\n' && r != '\r' })
	}
	result := token{position: l.position}
	first, size := utf8.DecodeRuneInString(l.rest)
	switch {
	case l.rest == "":
	case strings.ContainsRune("\"'`", first):
		result.kind, result.text = l.readDelimited(stringToken, l.rest[0])
	case first == '/':
		result.kind, result.text = l.readDelimited(regexToken, '/')
	case first == '{':
		result.kind, result.text = l.readDelimited(jsonToken, '}')
	case isDigit(first), first == '.' && len(l.rest) > 1 && isDigit(rune(l.rest[1])):
		result.kind, result.text = numberToken, l.consumeWhile(func(r rune) bool { return isDigit(r) || r == '.' })
	case isLetter(first), first == '.':
		result.kind, result.text = wordToken, l.consumeWhile(isWordCharacter)
	default:
		result.kind, result.text = symbolToken, l.consume(size)
	}
	return result
}

// readDelimited reads through the closing delimiter. Only a JSON object can span lines.
func (l *lexer) readDelimited(kind tokenKind, closing byte) (tokenKind, string) {
	index := 1
	for ; index < len(l.rest); index++ {
		c := l.rest[index]
		switch {
		case c == closing && kind == jsonToken:
			return kind, l.consume(index + 1)
		case c == closing:
			return kind, l.consume(index + 1)[1:index]
		case (c == '\n' || c == '\r') && kind != jsonToken:
			return unterminatedToken, l.consume(index)
		case kind == regexToken && (strings.HasPrefix(l.rest[index:], `\\`) || strings.HasPrefix(l.rest[index:], `\/`)):
			index++
		}
	}
	return unterminatedToken, l.consume(index)
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isWordCharacter(r rune) bool {
	return isLetter(r) || isDigit(r) || strings.ContainsRune(".-_/%", r)
}
