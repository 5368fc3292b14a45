// Package locator finds text on a terminal screen by literal, regular expression, style and region.
package locator

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"agent-tty/protocol"
)

// Pattern finds a literal or a regular expression in lines joined by LF. It is not safe for concurrent use.
type Pattern struct {
	literal    []byte // every match contains it; without a source, it is the whole match
	source     string // of the regular expression
	spansLines bool

	// These are built when a text first contains the literal, which keeps a pending wait small.
	expression *regexp.Regexp
	filter     *automaton
}

// CompileLiteral returns the pattern for a text. CRLF in it matches a line break.
func CompileLiteral(text string, ignoreCase bool) (*Pattern, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if ignoreCase || strings.Contains(text, "\t") {
		return CompilePattern(regexp.QuoteMeta(text), ignoreCase)
	}
	return &Pattern{literal: []byte(text), spansLines: strings.Contains(text, "\n")}, nil
}

// CompilePattern compiles an RE2 expression in which ^ and $ match at line boundaries.
// A literal tab matches the blank cells that a terminal shows in its position.
func CompilePattern(source string, ignoreCase bool) (*Pattern, error) {
	flags := "(?m)"
	if ignoreCase {
		flags = "(?mi)"
	}
	tree, err := syntax.Parse(flags+source, syntax.Perl)
	expanded := flags + source
	if err == nil && expandTabs(tree) {
		expanded = tree.String()
		tree, err = syntax.Parse(expanded, syntax.Perl)
	}
	if err != nil {
		reason := strings.NewReplacer(flags, "", "error parsing regexp: ", "").Replace(err.Error())
		return nil, protocol.NewError(protocol.CodeInvalidInput, "invalid regular expression `%s`: %s", source, reason).
			WithHint("Regular expressions are RE2, which has no look-around or back-references.")
	}
	return &Pattern{literal: []byte(findRequiredLiteral(tree)), source: expanded, spansLines: canSpanLines(tree)}, nil
}

// findRequiredLiteral returns the longest text that every match contains, which a vectorized search rules out quickly.
func findRequiredLiteral(node *syntax.Regexp) (longest string) {
	switch node.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches invalid UTF-8.
		if node.Flags&syntax.FoldCase == 0 && !slices.Contains(node.Rune, utf8.RuneError) {
			return string(node.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, child := range node.Sub {
			if literal := findRequiredLiteral(child); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// expandTabs replaces each literal tab with [\t ]+, and reports whether there was one.
func expandTabs(node *syntax.Regexp) (hasTab bool) {
	for _, child := range node.Sub {
		hasTab = expandTabs(child) || hasTab
	}
	if node.Op != syntax.OpLiteral || !slices.Contains(node.Rune, '\t') {
		return hasTab
	}
	blank := &syntax.Regexp{Op: syntax.OpCharClass, Rune: []rune{'\t', '\t', ' ', ' '}}
	sequence := syntax.Regexp{Op: syntax.OpConcat}
	for _, character := range node.Rune {
		part := &syntax.Regexp{Op: syntax.OpLiteral, Flags: node.Flags, Rune: []rune{character}}
		if character == '\t' {
			part = &syntax.Regexp{Op: syntax.OpPlus, Sub: []*syntax.Regexp{blank}}
		}
		sequence.Sub = append(sequence.Sub, part)
	}
	*node = sequence
	return true
}

// canSpanLines reports whether the expression can match LF or depends on the text's boundaries.
func canSpanLines(node *syntax.Regexp) bool {
	switch node.Op {
	case syntax.OpAnyChar, syntax.OpBeginText, syntax.OpEndText:
		return true
	case syntax.OpLiteral:
		return slices.Contains(node.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(node.Rune, 2) {
			if bounds[0] <= '\n' && '\n' <= bounds[1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(node.Sub, canSpanLines)
}

// SpansLines reports whether a match can depend on more than one line.
func (p *Pattern) SpansLines() bool { return p.spansLines }

// mayMatch is a fast prefilter with no false negatives.
func (p *Pattern) mayMatch(text []byte) bool {
	if !bytes.Contains(text, p.literal) {
		return false
	}
	if p.source != "" && p.expression == nil {
		tree, _ := syntax.Parse(p.source, syntax.Perl) // CompilePattern parsed the same source
		p.expression, p.filter = regexp.MustCompile(p.source), newAutomaton(tree)
	}
	return p.source == "" || p.filter.mayMatch(text)
}

// Matches reports whether the text contains a match.
func (p *Pattern) Matches(text []byte) bool {
	return p.mayMatch(text) && (p.source == "" || p.filter.isExact() || p.expression.Match(text))
}

// FindAll yields the start and end offset of each match. Matches of a literal may overlap.
func (p *Pattern) FindAll(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if p.source == "" {
			p.findLiteral(text, yield)
		} else if p.mayMatch(text) {
			p.findExpression(text, yield)
		}
	}
}

func (p *Pattern) findLiteral(text []byte, yield func(int, int) bool) {
	for offset := 0; offset <= len(text); offset++ {
		index := bytes.Index(text[offset:], p.literal)
		offset += index
		if index < 0 || !yield(offset, offset+len(p.literal)) {
			return
		}
	}
}

func (p *Pattern) findExpression(text []byte, yield func(int, int) bool) {
	segments := bytes.SplitSeq(text, []byte("\n"))
	if p.spansLines {
		segments = slices.Values([][]byte{text})
	}
	offset := 0
	for segment := range segments {
		if p.mayMatch(segment) {
			for _, match := range p.expression.FindAllIndex(segment, -1) {
				if !yield(offset+match[0], offset+match[1]) {
					return
				}
			}
		}
		offset += len(segment) + 1
	}
}
