package tape

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-tty/internal/script"
	"agent-tty/protocol"
	"agent-tty/screen"
)

const (
	// maxTapeBytes limits a tape together with everything that it sources.
	maxTapeBytes = 16 << 20
	maxDuration  = 24 * time.Hour
)

var (
	keyCommandNames = []string{
		"Backspace", "Delete", "Down", "End", "Enter", "Escape", "Home", "Insert",
		"Left", "PageDown", "PageUp", "Right", "Space", "Tab", "Up",
	}
	modifierNames     = []string{"Ctrl", "Alt", "Shift"}
	otherCommandNames = []string{
		"Caption", "Copy", "Env", "Hide", "Output", "Paste", "Require", "Screenshot",
		"ScrollDown", "ScrollUp", "Set", "Show", "Sleep", "Source", "Type", "Wait",
	}
)

func isCommandName(word string) bool {
	return slices.Contains(keyCommandNames, word) || slices.Contains(modifierNames, word) || slices.Contains(otherCommandNames, word)
}

// command is one command of a tape. Which fields are set depends on name.
type command struct {
	position
	name     string
	rootLine int            // the line of the top-level tape, which is that of Source for a sourced command
	key      string         // the name after Set or Env; the scope of Wait
	text     string         // the text, path, pattern or value
	number   float64        // the value of a numeric setting
	duration *time.Duration // the time after @, or that of Sleep or a setting
	count    int            // the repeat count of a key
	keys     []string       // the keys of a chord, in the syntax of send-keys
}

// loader reads a tape and the tapes that it sources.
type loader struct {
	readText  func(path string, maxBytes int64) ([]byte, error)
	commands  []command
	openFiles []string // the chain of Source commands
	byteCount int
}

// parseTape returns the commands of the tape at path, with each Source replaced by the commands of its file.
func parseTape(path string, readText func(string, int64) ([]byte, error)) ([]command, error) {
	l := &loader{readText: readText}
	text, err := readText(path, maxTapeBytes)
	if err != nil {
		return nil, err
	}
	if err := l.parseFile(path, string(text), 0); err != nil {
		return nil, err
	}
	if len(l.commands) == 0 {
		return nil, position{path, 1, 1}.newError("the tape has no commands")
	}
	return l.commands, nil
}

// parseFile appends the commands of text. rootLine is 0 for the top-level tape.
func (l *loader) parseFile(path, text string, rootLine int) error {
	l.openFiles = append(l.openFiles, path)
	defer func() { l.openFiles = l.openFiles[:len(l.openFiles)-1] }()
	p := &parser{lexer: newLexer(path, text)}
	p.advance()
	for p.next.kind != endToken {
		parsed := p.parseCommand()
		if p.err != nil {
			return p.err
		}
		parsed.rootLine = rootLine
		if rootLine == 0 {
			parsed.rootLine = parsed.line
		}
		switch {
		case parsed.name == "Source":
			if err := l.parseSourcedFile(parsed); err != nil {
				return err
			}
		case parsed.name == "Output" && rootLine > 0: // as in vhs, only the top-level tape has outputs
		case len(l.commands) == script.MaxSteps:
			return parsed.newError("the tape has more than %d commands", script.MaxSteps)
		default:
			l.commands = append(l.commands, parsed)
		}
	}
	return nil
}

// parseSourcedFile resolves a relative path in the working directory, as vhs does, or else beside the sourcing tape.
func (l *loader) parseSourcedFile(source command) error {
	const minChargedBytes = 1 << 10 // bounds the number of files read, even if they are empty
	path := source.text
	info, err := os.Stat(path)
	if siblingPath := filepath.Join(filepath.Dir(source.file), path); err != nil && !filepath.IsAbs(path) {
		if siblingInfo, siblingErr := os.Stat(siblingPath); siblingErr == nil {
			path, info, err = siblingPath, siblingInfo, nil
		}
	}
	if err != nil {
		return source.newError("cannot read the sourced tape: %v", err)
	} else if !info.Mode().IsRegular() {
		return source.newError("the sourced tape %s is not a regular file", path)
	}
	for index, openPath := range l.openFiles {
		if openInfo, err := os.Stat(openPath); err == nil && os.SameFile(info, openInfo) {
			return source.newError("Source cycle: %s -> %s", strings.Join(l.openFiles[index:], " -> "), path)
		}
	}
	l.byteCount += max(int(info.Size()), minChargedBytes)
	if l.byteCount > maxTapeBytes {
		return source.newError("the sourced tapes exceed %d MiB in total", maxTapeBytes>>20)
	}
	text, err := l.readText(path, maxTapeBytes)
	if err != nil {
		return source.newError("cannot read the sourced tape: %s", protocol.ToError(err).Message)
	}
	return l.parseFile(path, string(text), source.rootLine)
}

// parser reads the commands of one file. After its first error, its results are meaningless.
type parser struct {
	lexer          *lexer
	previous, next token
	err            *protocol.Error
}

func (p *parser) recordError(at position, format string, args ...any) {
	if p.err == nil {
		p.err = at.newError(format, args...)
	}
}

// advance consumes and returns the next token.
func (p *parser) advance() token {
	p.previous, p.next = p.next, p.lexer.readToken()
	if p.previous.kind == unterminatedToken {
		p.recordError(p.previous.position, "%s has no closing delimiter", p.previous.describe())
	}
	return p.previous
}

// recordExpected reports that the next token is not what subject requires.
func (p *parser) recordExpected(subject, expected string) {
	if p.next.kind == endToken || p.next.line > p.previous.line {
		p.recordError(p.previous.position, "%s requires %s", subject, expected)
		return
	}
	actual := p.advance()
	p.recordError(actual.position, "%s requires %s, got %s", subject, expected, actual.describe())
}

func (p *parser) acceptSymbol(symbol string) bool {
	if !p.next.isSymbol(symbol) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) parseCommand() command {
	keyword := p.advance()
	c := command{position: keyword.position, name: keyword.text}
	switch name := keyword.text; {
	case keyword.kind != wordToken || !isCommandName(name):
		allNames := slices.Concat(keyCommandNames, modifierNames, otherCommandNames)
		p.recordError(keyword.position, "unknown command %s%s", keyword.describe(), suggestName(name, allNames))
	case slices.Contains(modifierNames, name):
		c.keys = p.parseChord(name)
	case slices.Contains(keyCommandNames, name), name == "ScrollUp", name == "ScrollDown":
		c.duration, c.count = p.parseOptionalDuration(name), p.parseCount(name)
	case name == "Type":
		c.duration, c.text = p.parseOptionalDuration(name), p.parseText(name)
	case name == "Copy", name == "Caption":
		c.text = p.parseText(name)
	case name == "Sleep":
		c.duration = new(p.parseDuration(name))
	case name == "Wait":
		p.parseWait(&c)
	case name == "Set":
		p.parseSetting(&c)
	case name == "Env":
		c.key, c.text = p.parseString(name, "a variable name"), p.parseString(name, "a quoted value")
	case name == "Require":
		c.text = p.parseString(name, "a program name")
	case name == "Output", name == "Screenshot", name == "Source":
		c.text = p.parsePath(name)
	}
	return c
}

// suggestName returns a suffix for an error message if word is one of names in another letter case.
func suggestName(word string, names []string) string {
	for _, name := range names {
		if name != word && strings.EqualFold(name, word) {
			return "; names are case-sensitive, so write " + name
		}
	}
	return ""
}

// isNextString reports whether the next token is text. Unlike vhs, it does not take a word on a later
// line as text, because that would type a misspelled command into the terminal.
func (p *parser) isNextString() bool {
	isBareText := p.next.kind == wordToken && !isCommandName(p.next.text) && p.next.line == p.previous.line
	return p.next.kind == stringToken || isBareText
}

func (p *parser) parseString(subject, expected string) string {
	if !p.isNextString() {
		p.recordExpected(subject, expected)
		return ""
	}
	return p.advance().text
}

// parseText joins consecutive strings with spaces.
func (p *parser) parseText(subject string) string {
	parts := []string{p.parseString(subject, "a quoted string")}
	for p.isNextString() {
		parts = append(parts, p.advance().text)
	}
	return strings.Join(parts, " ")
}

func (p *parser) parsePath(subject string) string {
	path := p.parseString(subject, "a path")
	switch extension := filepath.Ext(path); {
	case subject == "Output" && extension == "" && !strings.HasSuffix(path, "/"):
		p.recordError(p.previous.position, "Output requires a file extension, or a trailing / for a directory, got %q", path)
	case subject == "Screenshot" && !strings.EqualFold(extension, ".png") && !strings.EqualFold(extension, ".svg"):
		p.recordError(p.previous.position, "Screenshot requires a .png or .svg path, got %q", path)
	case subject == "Source" && !strings.EqualFold(extension, ".tape"):
		p.recordError(p.previous.position, "Source requires a .tape path, got %q", path)
	}
	return path
}

func (p *parser) parseNumber(subject, expected string) float64 {
	number, err := strconv.ParseFloat(p.next.text, 64)
	if err != nil || p.next.kind != numberToken && p.next.kind != stringToken || !(number >= 0 && number <= 1e9) {
		p.recordExpected(subject, expected)
		return 0
	}
	p.advance()
	return number
}

// parseDuration reads a number and its unit, which is seconds by default.
func (p *parser) parseDuration(subject string) time.Duration {
	number, unit := p.parseNumber(subject, "a time such as 500ms or 2s"), time.Second
	start := p.previous
	if p.next.kind == wordToken {
		if named, isUnit := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute}[p.next.text]; isUnit {
			unit = named
			p.advance()
		} else if p.next.line == start.line && p.next.column == start.column+len(start.text) {
			p.recordExpected(subject, "the unit ms, s or m")
		}
	}
	if number*float64(unit) > float64(maxDuration) {
		p.recordError(start.position, "%s requires a time of at most %v", subject, maxDuration)
		return 0
	}
	return time.Duration(number * float64(unit))
}

func (p *parser) parseOptionalDuration(subject string) *time.Duration {
	if !p.acceptSymbol("@") {
		return nil
	}
	return new(p.parseDuration(subject + "@"))
}

func (p *parser) parseCount(subject string) int {
	if p.next.kind != numberToken {
		return 1
	}
	count, err := strconv.Atoi(p.next.text)
	if err != nil || count > script.MaxSteps {
		p.recordExpected(subject, "an integer repeat count of at most "+strconv.Itoa(script.MaxSteps))
		return 0
	}
	p.advance()
	return count
}

func (p *parser) parseWait(c *command) {
	c.key = lineScope
	if p.acceptSymbol("+") {
		if p.next.text != lineScope && p.next.text != screenScope {
			p.recordExpected("Wait+", "Line or Screen")
			return
		}
		c.key = p.advance().text
	}
	c.duration = p.parseOptionalDuration("Wait")
	if c.duration != nil && *c.duration == 0 {
		p.recordError(p.previous.position, "Wait@ requires a time greater than 0")
	}
	if p.next.kind == regexToken {
		c.text = p.parsePattern("Wait")
	}
}

// parsePattern returns a regular expression that is never empty, so that "" can mean the default pattern.
func (p *parser) parsePattern(subject string) string {
	if p.next.kind != regexToken && !p.isNextString() {
		p.recordExpected(subject, "a /regular expression/")
		return ""
	}
	pattern := p.advance()
	if _, err := regexp.Compile(pattern.text); err != nil {
		p.recordError(pattern.position, "%s: %v", subject, err)
	} else if pattern.text == "" {
		return "(?:)"
	}
	return pattern.text
}

// parseChord reads the rest of a chord such as Ctrl+Alt+Left. After Alt or Shift, a word is one key per character.
func (p *parser) parseChord(firstModifier string) (keys []string) {
	prefix := firstModifier + "+"
	for {
		if !p.acceptSymbol("+") || p.next.kind == endToken || p.next.line > p.previous.line {
			p.recordExpected(strings.TrimSuffix(prefix, "+"), "+ and a key, as in "+firstModifier+"+C")
			return nil
		}
		if !slices.Contains(modifierNames, p.next.text) || strings.Contains(prefix, p.next.text) {
			break
		}
		prefix += p.advance().text + "+"
	}
	base := p.advance()
	names := []string{base.text}
	if _, err := screen.ParseKey(base.text); err != nil && !strings.Contains(prefix, "Ctrl") && base.text != "" {
		names = strings.Split(base.text, "")
	}
	for _, name := range names {
		key := buildKeyName(prefix, name)
		if _, err := screen.ParseKey(key); err != nil {
			p.recordError(base.position, "%v", err)
		}
		keys = append(keys, key)
	}
	return keys
}

// buildKeyName applies Shift to a digit or punctuation by the US keyboard layout, which vhs uses.
func buildKeyName(prefix, name string) string {
	const unshifted, shifted = "`1234567890-=[]\\;',./", `~!@#$%^&*()_+{}|:"<>?`
	if index := strings.Index(unshifted, name); len(name) == 1 && index >= 0 && strings.Contains(prefix, "Shift") {
		return strings.Replace(prefix, "Shift+", "", 1) + shifted[index:index+1]
	}
	return prefix + name
}
