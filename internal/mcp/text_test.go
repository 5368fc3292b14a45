package mcp

import (
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	operation.Register(commands.Wait, commands.Expect, commands.Run)
}

func TestRewriteCommandReferences(t *testing.T) {
	for message, expected := range map[string]string{
		"Wait with `wait --prompt`, or `send-keys Ctrl+C`.": "Wait with pty_wait with prompt, or pty_keys with Ctrl+C.",
		"use --no-wait or `expect`":                         "use noWait or pty_batch's expect step",
		`text "a --no-wait" and regex /--gone x/, --gone`:   `text "a --no-wait" and regex /--gone x/, gone`,
		"Run `agent-tty doctor` with --unknown":             "Run `agent-tty doctor` with --unknown",
	} {
		if actual := rewriteCommandReferences(message); actual != expected {
			t.Errorf("%q became %q, expected %q", message, actual, expected)
		}
	}
}

func TestJoinStepsFitsTheLimitAndKeepsTheFirstFailure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := make([]stepText, rapid.IntRange(1, 300).Draw(t, "stepCount"))
		for index := range steps {
			unit := rapid.SampledFrom([]string{"a", "\n", "漢", "\x1b"}).Draw(t, "unit")
			steps[index].text = strings.Repeat(unit, rapid.IntRange(0, 5000).Draw(t, "length"))
		}
		failed := &steps[rapid.IntRange(0, len(steps)-1).Draw(t, "failedIndex")]
		failed.text, failed.hasFailed = "FAILED"+failed.text, true
		text := joinSteps(steps, maxErrorBytes)
		if size := measureEncoded(text); size > maxErrorBytes || !strings.Contains(text, "FAILED") || !utf8.ValidString(text) {
			t.Fatalf("the text has %d bytes: %.200q", size, text)
		}
	})
}
