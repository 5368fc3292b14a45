package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func parseCommand(command string, variant syntax.LangVariant) error {
	_, err := syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(command+"\n"), "")
	return err
}

// IsIncomplete reports whether a command ends inside a quote, block or heredoc, in a shell that
// would evaluate its first lines before it found out. Other line editors check this themselves.
func (instance *Instance) IsIncomplete(command string) bool {
	if !instance.Dialect.isPOSIXCompatible() || instance.selectDelivery() == (keyDelivery{}) && !isEvaluatedByKey(command, instance.Dialect) {
		return false
	}
	return IsIncompleteInEveryDialect(command)
}

// IsIncompleteInEveryDialect is IsIncomplete for a POSIX shell of unknown dialect.
func IsIncompleteInEveryDialect(command string) bool {
	if err := parseCommand(command, syntax.LangBash); err != nil {
		return syntax.IsIncomplete(err) && parseCommand(command, syntax.LangZsh) != nil
	}
	// An unmatched quote is harmless only inside a heredoc or a comment.
	absorbsQuote := func(separator string) bool { return parseCommand(command+separator+`"`, syntax.LangBash) == nil }
	backslashCount := len(command) - len(strings.TrimRight(command, `\`))
	return strings.Contains(command, "<<") && absorbsQuote("\n") || backslashCount%2 == 1 && !absorbsQuote(" ")
}

// isEvaluatedByKey reports whether bash's key binding passes the command to eval. Readline submits several lines
// one by one, and continues after a syntax error or Ctrl+C. And after an eval, the hooks restore themselves.
func isEvaluatedByKey(command string, dialect Dialect) bool {
	if dialect != Bash {
		return false
	}
	for part := range strings.FieldsFuncSeq(command, func(r rune) bool { return r == ';' || r == '&' }) {
		if name, _, _ := strings.Cut(strings.TrimSpace(part), " "); name == "source" || name == "." {
			return true
		}
	}
	return strings.Contains(command, "\n") || strings.Contains(command, "PROMPT_COMMAND")
}

// needsSyntaxGuard reports whether eval may find a syntax error. Only the shell can be
// sure, since aliases and options change its grammar.
func needsSyntaxGuard(command string, dialect Dialect, usesKey bool) bool {
	if usesKey && !isEvaluatedByKey(command, dialect) {
		return false
	}
	variant := syntax.LangPOSIX
	switch dialect {
	case Bash:
		variant = syntax.LangBash
	case Zsh:
		variant = syntax.LangZsh
	}
	return parseCommand(command, variant) != nil
}

// addSyntaxGuard makes the command one compound statement, of which the shell runs nothing
// unless all of it parses. No single stray keyword can close both the case and the braces.
func addSyntaxGuard(command string) string {
	return "__att_parsed 2>/dev/null && :; case x in x) {\n" + command + "\n\n} ;; esac"
}
