package locator

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func assertAgreesWithRegexp(t interface{ Fatalf(string, ...any) }, expr, text string) {
	reference, err := regexp.Compile("(?m)" + expr)
	if err != nil {
		return
	}
	p, _ := CompilePattern(expr, false)
	if p.source != reference.String() { // it has a tab
		reference = regexp.MustCompile(p.source)
	}
	if actual := p.Matches([]byte(text)); actual != reference.MatchString(text) {
		t.Fatalf("/%s/ in %q: Matches returned %v", expr, text, actual)
	}
	var actual [][]int
	for start, end := range p.FindAll([]byte(text)) {
		actual = append(actual, []int{start, end})
	}
	if expected := reference.FindAllStringIndex(text, -1); !slices.EqualFunc(actual, expected, slices.Equal) {
		t.Fatalf("/%s/ in %q: actual %v, expected %v", expr, text, actual, expected)
	}
}

func TestPatternAgreesWithRegexp(t *testing.T) {
	generateConcatenation := func(parts ...string) *rapid.Generator[string] {
		join := func(chosen []string) string { return strings.Join(chosen, "") }
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 10), join)
	}
	expressions := generateConcatenation("a", "b", "k", "漢", ".", "*", "+", "?", "|", "^", "$",
		`\b`, `\B`, `\s`, `\d`, "[^a]", "(?i)", "(?s)", "(a|bk)", "{2}", `\A`, `\z`, `\n`)
	texts := generateConcatenation("a", "b", "K", "\u212a", "漢", " ", "1", "\n", "\xff")
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			assertAgreesWithRegexp(t, expressions.Draw(t, "expr"), texts.Draw(t, "text"))
		}
	})
}

func TestPatternWithTooManyStates(t *testing.T) {
	var text strings.Builder
	for i := range 1 << 13 {
		for bit := range 13 {
			text.WriteByte("ab"[i>>bit&1])
		}
	}
	assertAgreesWithRegexp(t, "a[ab]{12}c", text.String())
	assertAgreesWithRegexp(t, "a[ab]{12}c", text.String()+"abbbbbbbbbbbbc")
}

func FuzzPattern(f *testing.F) {
	f.Add(`^(PASS|FAIL)\b.*$`, "x\nPASS 1")
	f.Fuzz(func(t *testing.T, expr, text string) { assertAgreesWithRegexp(t, expr, text) })
}
