package testutil

import (
	"os/exec"
	"regexp"
)

// RunExamples runs the code blocks of markdown as one script, and checks each line against its
// comment: "prints: TEXT" or "exits STATUS".
func (s *Sandbox) RunExamples(markdown string) {
	s.T.Helper()
	outputAssertion := regexp.MustCompile(`(?m)^(.*) # prints: (.*)$`)
	statusAssertion := regexp.MustCompile(`(?m)^(.*) # exits (\d+)$`)
	script := "set -euxo pipefail\n"
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		if block[1] != "sh" {
			s.T.Fatalf("the language of this code block is not sh:\n%s", block[0])
		}
		code := outputAssertion.ReplaceAllString(block[2], `$1 | grep -F -- '$2'`)
		script += statusAssertion.ReplaceAllString(code, `status=0; $1 || status=$$?; test $$status = $2`)
	}
	cmd := exec.CommandContext(s.T.Context(), "bash", "-c", script)
	cmd.Dir, cmd.Env = s.Dir, append(s.Env, "PASSWORD=not-a-real-one")
	if output, err := cmd.CombinedOutput(); err != nil {
		s.T.Fatalf("%v, after:\n%s", err, output[max(0, len(output)-3000):])
	}
	s.MustRun("list").AssertFields(s.T, "sessions", "[]")
}
