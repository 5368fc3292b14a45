package screen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTokenize(t *testing.T) {
	for _, c := range []struct{ input, expected string }{
		{"aé\r\x7f\u0085b", `1"aé" 2"\r" 1"b"`},
		{"\xff\xe2\x94a", `1"�" 1"�" 1"a"`},
		{"\x1b(0\x1b7", `3"(0" 3"7"`},
		{"\x1b[1;\n2H", `2"\n" 4"1;2H"`},
		{"\x1b[1\x18a\x1b[1é", `1"a" 1"é"`},
		{"\x1b]2;a\a\x1b]2;b\x1b[m", `5"2;a" 5"2;b" 4"m"`},
		{"\x1bPq~\n~\x1b\\\x1b_Ga\x1b\\", `6"q~~" 7"Ga"`},
		{"\x1bkname\x1b\\\x1b^pm\x1b\\a", `1"a"`},
		{"\x1b[" + strings.Repeat("1", maxSequenceBytes) + "ma", `1"a"`},
	} {
		var actual []string
		for token := range new(Tokenizer).Tokenize([]byte(c.input)) {
			actual = append(actual, fmt.Sprintf("%d%q", token.Kind, token.Body))
		}
		assertEqual(t, strings.Join(actual, " "), c.expected)
	}
}

func TestCanonicalTokensGiveTheSameState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := []byte(drawOutput(t, newFullGenerator) + "\x18")
		var tokenizer Tokenizer
		var canonical, raw []byte
		for chunk := range slices.Chunk(output, rapid.IntRange(1, 40).Draw(t, "chunkSize")) {
			for token := range tokenizer.Tokenize(chunk) {
				canonical = token.AppendTo(canonical)
			}
		}
		requireSameState(t, writeOutput(New(9, 4, 5), string(canonical)), writeOutput(New(9, 4, 5), string(output)))
		for offset, token := range SplitTokens(output) {
			raw = append(raw[:offset], token.Raw...)
		}
		if !bytes.Equal(raw, output) {
			t.Fatalf("the Raw slices concatenate to %q, expected %q", raw, output)
		}
	})
}

func TestIsQueryMatchesReplies(t *testing.T) {
	for _, input := range []string{
		"\x1b[c", "\x1b[>c", "\x1b[6n", "\x1b[?2026$p", "\x1b[>q", "\x1b[?u", "\x1b[14t", "\x1b[?1;1S", "\x1bZ",
		"\x1b]11;?\a", "\x1bP$qm\x1b\\", "\x1b_Gi=1,a=q\x1b\\", "\x1b]1337;ReportCellSize\a",
		"c", "\x1b[m", "\x1b[22t", "\x1b[2 q", "\x1b]2;title\a", "\x1b_Ga=d\x1b\\",
	} {
		hasReply := len(writeOutput(New(9, 2, 0), input).TakeReplies()) > 0
		if isQuery := new(Tokenizer).ReadToken([]byte(input)).IsQuery(); isQuery != hasReply {
			t.Errorf("IsQuery(%q) = %v, expected %v", input, isQuery, hasReply)
		}
	}
}

func TestUpdateBuffer(t *testing.T) {
	// In these strings, "<" begins an update and ">" ends it. "+" in a result stands for isNewUpdate.
	expand := strings.NewReplacer("<", BeginUpdate, ">", EndUpdate).Replace
	for _, c := range []struct{ name, chunks, expected string }{
		{"complete update", "a<b>c", "a<b>c"},
		{"open update", "a<b|c|d>e", "a+||<bcd>e"},
		{"consecutive updates", "<a|><b|>", "+|<a>+|<b>"},
		{"repeated begin", "<a|<b|>", "+||<a<b>"},
		{"mode list", "\x1b[?25;2026ha|\x1b[?2026;25l", "+|\x1b[?25;2026ha\x1b[?2026;25l"},
		{"mode query", "\x1b[?2026$pa?2026h", "\x1b[?2026$pa?2026h"},
		{"query inside an update", "<a|\x1b]11;?\x1b\\|b", "+|<a\x1b]11;?\x1b\\|b"},
		{"cost limit", "<|" + strings.Repeat("\x1b#8", 257), "+|<" + strings.Repeat("\x1b#8", 257)},
		{"size limit", "<|" + strings.Repeat("a", maxUpdateBytes), "+|<" + strings.Repeat("a", maxUpdateBytes)},
	} {
		var buffer UpdateBuffer
		var results []string
		for chunk := range strings.SplitSeq(expand(c.chunks), "|") {
			ready, isNewUpdate := buffer.Append([]byte(chunk))
			if isNewUpdate {
				ready = append(slices.Clone(ready), '+')
			}
			results = append(results, string(ready))
		}
		if actual := strings.Join(results, "|"); actual != expand(c.expected) || buffer.HasOpenUpdate() {
			t.Errorf("%s: got %.99q, expected %.99q", c.name, actual, expand(c.expected))
		}
	}
}

func TestCountIncompleteBytes(t *testing.T) {
	for input, expected := range map[string]int{
		"": 0, "a": 0, "é": 0, "a\xe2\x94": 2, "\xff": 0, "\x80": 0, "a\x1b": 1, "\x1b[": 2, "a\x1b[?20": 5, "\x1b[m": 0, "\x1b7": 0,
	} {
		if actual := CountIncompleteBytes([]byte(input)); actual != expected {
			t.Errorf("CountIncompleteBytes(%q) = %d, expected %d", input, actual, expected)
		}
	}
}
