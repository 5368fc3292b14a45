package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func buildCodexItem(itemType, blockType, text string) string {
	const format = `"type":"item_completed","turn_id":"t","item":{"type":%q,"id":"i","content":[{"type":%q,"text":%q}]}`
	return buildCodexEvent(fmt.Sprintf(format, itemType, blockType, text))
}

func pollAnswers(t *testing.T, watch *Watch) (answers []string) {
	t.Helper()
	matches, err := watch.Poll()
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range matches {
		answers = append(answers, match.Text)
	}
	return answers
}

func startWatch(t *testing.T, cli CLI, cwd, prompt string) (watch *Watch, configDirectory string) {
	t.Helper()
	configDirectory = t.TempDir()
	watch, err := NewWatch(Source{CLI: cli, Cwd: cwd, Getenv: func(string) string { return configDirectory }}, prompt)
	if err != nil {
		t.Fatal(err)
	}
	return watch, configDirectory
}

func TestPaginatedCodexRolloutsInOneDirectory(t *testing.T) {
	cwd := t.TempDir()
	watch, configDirectory := startWatch(t, Codex, cwd, "own prompt")
	writeRollout := func(name string, extraRecords ...string) {
		records := []string{
			fmt.Sprintf(`{"type":"session_meta","payload":{"cwd":%q,"source":"cli"}}`, cwd),
			buildCodexEvent(`"type":"task_started"`),
			buildCodexItem("UserMessage", "text", name+" prompt"),
			buildCodexItem("AgentMessage", "Text", name+" answer"),
			buildCodexEvent(`"type":"item_completed","item":{"type":"Reasoning","content":"another shape"}`),
		}
		path := filepath.Join(configDirectory, "sessions", "2026", "01", "02", "rollout-"+name+".jsonl")
		writeFile(t, path, joinLines(append(records, extraRecords...)...))
	}
	writeRollout("other", buildCodexEvent(`"type":"task_complete","last_agent_message":"other answer"`))
	if answers := pollAnswers(t, watch); answers != nil {
		t.Errorf("another session's turn matched: %q", answers)
	}
	writeRollout("own")
	if answers := pollAnswers(t, watch); len(answers) != 1 || answers[0] != "own answer" {
		t.Errorf("answers are %q, expected only the session's own", answers)
	}
}

func TestClaudePromptMatchesInsidePasteTags(t *testing.T) {
	for _, recorded := range []string{
		"<pasted_content id=\"e085\">\nfirst line\nsecond line\n</pasted_content id=\"e085\">",
		"first <pasted_content id=\"a\">\nline\n</pasted_content>\n<pasted_content id=\"b\">\nsecond line\n</pasted_content>",
	} {
		cwd := t.TempDir()
		watch, configDirectory := startWatch(t, Claude, cwd, "first line\nsecond line")
		content, _ := json.Marshal(recorded)
		directory := getClaudeDirectory(cwd, func(string) string { return configDirectory })
		promptRecord := fmt.Sprintf(`{"type":"user","message":{"content":%s}}`, content)
		writeFile(t, filepath.Join(directory, "a.jsonl"), joinLines(promptRecord, buildAnswerRecord("m", "42", `"end_turn"`)))
		if answers := pollAnswers(t, watch); len(answers) != 1 || answers[0] != "42" {
			t.Errorf("answers for %q are %q, expected 42", recorded, answers)
		}
	}
}

func TestClaudeDirectoryUsesNFC(t *testing.T) {
	actual := getClaudeDirectory("/no/such/cafe\u0301s", os.Getenv)
	if !strings.HasSuffix(actual, "-no-such-caf-s") {
		t.Errorf("directory is %q, expected the suffix -no-such-caf-s", actual)
	}
}

func TestDetectCLI(t *testing.T) {
	for _, test := range []struct {
		argv     []string
		expected CLI
	}{
		{nil, Claude},
		{[]string{"codex", "--yolo"}, Codex},
		{[]string{"/opt/codex-aarch64-apple-darwin"}, Codex},
		{[]string{"node", "/usr/local/bin/codex", "ask claude"}, Codex},
		{[]string{"node", "--no-warnings", "/my tools/node_modules/@openai/codex/bin/codex.js"}, Codex},
		{[]string{`C:\Program Files\nodejs\node.exe`, `C:\npm\node_modules\@openai\codex\bin\codex.js`}, Codex},
		{[]string{"npm exec @openai/codex@latest", "", ""}, Codex},
		{[]string{"claude", "codex"}, Claude},
		{[]string{"node", "/home/codex/node_modules/@anthropic-ai/claude-code/cli.js", "codex"}, Claude},
	} {
		if actual := DetectCLI(test.argv); actual != test.expected {
			t.Errorf("DetectCLI(%q) = %s, expected %s", test.argv, actual, test.expected)
		}
	}
}

func TestUTF16Text(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encode := func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
		for _, test := range []struct {
			name, file string
			offset     int
			expected   string
		}{
			{"whole file", encode("é漢\r\n😀"), 0, "é漢\n😀"},
			{"appended text", encode("old new"), len(encode("old ")), "new"},
			{"partially written code unit", encode("ab") + "c", 0, "ab"},
			{"tail that starts in a surrogate pair", encode(strings.Repeat("😀", maxTextBytes/4) + "!"), 0,
				strings.Repeat("😀", maxTextBytes/4-1) + "!"},
		} {
			if actual := readTestTurn(t, Text, test.file, test.offset).Text; actual != test.expected {
				t.Errorf("%s: text is %.40q, expected %.40q", test.name, actual, test.expected)
			}
		}
		_, err := Read(Claude, writeFile(t, filepath.Join(t.TempDir(), "t"), encode(joinLines(prompt))), 0)
		if err == nil || !strings.Contains(err.Error(), "UTF-16") {
			t.Errorf("a UTF-16 transcript gave %v, expected an error that names the encoding", err)
		}
	}
}
