package platform

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// This file encodes what Windows processes receive. It has no build constraint, so that its tests run on every system.

// EncodeLineEndings returns typed text with the line endings that this system's terminal takes as Enter.
func EncodeLineEndings(text string) string {
	if runtime.GOOS == "windows" {
		return convertLineEndingsToCR(text)
	}
	return text
}

// convertLineEndingsToCR is needed because ConPTY decodes CR as Enter, and LF as Ctrl+Enter.
func convertLineEndingsToCR(text string) string {
	return strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
}

func isBatchFile(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	return extension == ".bat" || extension == ".cmd"
}

// buildBatchCommandLine returns the cmd.exe command line that runs a batch file. cmd /c removes the first
// and last quote of its command, so the command has an extra pair; CreateProcess would add none.
func buildBatchCommandLine(file string, args []string) (string, error) {
	const unquotable = "\"%\r\n"
	if index := strings.IndexAny(file, unquotable); index >= 0 {
		return "", fmt.Errorf("batch file path contains %q, which cmd.exe interprets; rename it", file[index])
	}
	words := []string{`"` + file + `"`}
	for _, arg := range args {
		// Quotes do not protect the operators from a batch file that expands %~1.
		if index := strings.IndexAny(arg, unquotable+"&<>^|"); index >= 0 {
			return "", fmt.Errorf("batch file argument %q contains %q, which cmd.exe interprets; run it from a shell session",
				arg, arg[index])
		}
		words = append(words, quoteBatchArgument(arg))
	}
	// /d skips AutoRun commands, /v:off keeps "!" literal, and /s always removes the outer quotes.
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func quoteBatchArgument(arg string) string {
	isDelimiter := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;=()", r) }
	if arg != "" && !strings.ContainsFunc(arg, isDelimiter) {
		return arg
	}
	// A program that receives %* would parse a single trailing backslash as an escaped quote.
	trailingBackslashes := arg[len(strings.TrimRight(arg, `\`)):]
	return `"` + arg + trailingBackslashes + `"`
}

// buildEnvironmentBlock sorts env by case-insensitive name, as CreateProcess requires.
func buildEnvironmentBlock(env []string) []uint16 {
	getSortKey := func(variable string) string {
		name, _, _ := strings.Cut(variable, "=")
		return strings.ToUpper(name)
	}
	sorted := slices.SortedStableFunc(slices.Values(env), func(a, b string) int {
		return strings.Compare(getSortKey(a), getSortKey(b))
	})
	return utf16.Encode([]rune(strings.Join(sorted, "\x00") + "\x00\x00"))
}
