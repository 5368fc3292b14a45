package transcript

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

const (
	prompt         = `{"type":"user","message":{"content":"question"}}`
	toolResult     = `{"type":"user","message":{"content":[{"type":"tool_result","content":[{"type":"text","text":"x"}]}]}}`
	thinking       = `{"type":"assistant","message":{"id":"m","content":[{"type":"thinking","thinking":"hm"}],"stop_reason":"end_turn"}}`
	turnEnd        = `{"type":"system","subtype":"turn_duration"}`
	snapshotRecord = `{"type":"file-history-snapshot","messageId":"m"}`
	sidechain      = `{"type":"assistant","isSidechain":true,"message":{"id":"s",` +
		`"content":[{"type":"text","text":"aside"}],"stop_reason":"end_turn"}}`
)

func buildAnswerRecord(id, text, stop string) string {
	const format = `{"type":"assistant","message":{"id":%q,"content":[{"type":"text","text":%q}],"stop_reason":%s}}`
	return fmt.Sprintf(format, id, text, stop)
}

func buildCodexEvent(payload string) string {
	return `{"type":"event_msg","payload":{` + payload + `}}`
}

func joinLines(records ...string) string { return strings.Join(records, "\n") + "\n" }

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func readTestTurn(t *testing.T, cli CLI, text string, from int) Turn {
	t.Helper()
	turn, err := Read(cli, writeFile(t, filepath.Join(t.TempDir(), "t.jsonl"), text), int64(from))
	if err != nil || turn.Size != int64(len(text)) {
		t.Fatalf("size %d of %d, error %v", turn.Size, len(text), err)
	}
	turn.Size = 0
	return turn
}

func TestLatestTurn(t *testing.T) {
	old := buildAnswerRecord("old", "stale", `"end_turn"`)
	done := buildCodexEvent(`"type":"task_complete","last_agent_message":"42"`)
	for _, c := range []struct {
		name     string
		cli      CLI
		file     string
		expected Turn
	}{
		{"empty file", Claude, "", Turn{}},
		{
			"blocks are joined", Claude,
			joinLines(old, prompt, thinking,
				buildAnswerRecord("m", "a", "null"),
				buildAnswerRecord("m", "b",
					`"end_turn"`), sidechain, snapshotRecord),
			Turn{Text: "a\nb", Complete: true},
		},
		{
			"only the final message", Claude,
			joinLines(prompt,
				buildAnswerRecord("l", "looking",
					`"tool_use"`), toolResult,
				buildAnswerRecord("m", "found", "null"), turnEnd),
			Turn{Text: "found", Complete: true},
		},
		{"no stop reason yet", Claude, joinLines(turnEnd, prompt, buildAnswerRecord("m", "a", "null")), Turn{Text: "a"}},
		{"thinking is not the answer", Claude, joinLines(old, prompt, thinking), Turn{}},
		{"a prompt follows", Claude, joinLines(old, turnEnd, prompt), Turn{}},
		{"a tool is running", Claude, joinLines(prompt, buildAnswerRecord("m", "looking", `"tool_use"`), toolResult), Turn{}},
		{
			"a note follows", Claude,
			joinLines(old, `{"type":"user","isMeta":true,"message":{"content":"note"}}`),
			Turn{Text: "stale", Complete: true},
		},
		{
			"a record of another shape follows", Claude,
			joinLines(old, `{"type":"notice","message":"words"}`),
			Turn{Text: "stale", Complete: true},
		},
		{
			"interrupted", Claude,
			joinLines(prompt, `{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}`),
			Turn{Complete: true, Error: "the turn was interrupted"},
		},
		{
			"API error", Claude,
			joinLines(prompt,
				`{"type":"assistant","isApiErrorMessage":true,"message":{"content":[{"type":"text","text":"overloaded"}]}}`),
			Turn{Complete: true, Error: "overloaded"},
		},
		{
			"long line", Claude,
			joinLines(prompt, buildAnswerRecord("m", strings.Repeat("é", 1e5), `"end_turn"`)),
			Turn{Text: strings.Repeat("é", 1e5), Complete: true},
		},
		{"codex answer", Codex, joinLines(done, buildCodexEvent(`"type":"token_count"`)), Turn{Text: "42", Complete: true}},
		{
			"codex turn in progress", Codex,
			joinLines(done, buildCodexEvent(`"type":"task_started"`), `{"type":"response_item","payload":{"type":"reasoning"}}`),
			Turn{},
		},
		{
			"codex error", Codex,
			joinLines(done, buildCodexEvent(`"type":"turn_complete","last_agent_message":null,"error":{"message":"quota"}`)),
			Turn{Complete: true, Error: "quota"},
		},
		{
			"codex error before the end", Codex,
			joinLines(buildCodexEvent(`"type":"error","message":"quota"`),
				buildCodexEvent(`"type":"task_complete","last_agent_message":null`)),
			Turn{Complete: true, Error: "quota"},
		},
		{
			"codex aborted", Codex,
			joinLines(done, buildCodexEvent(`"type":"turn_aborted","reason":"interrupted"`)),
			Turn{Complete: true, Error: "the turn was aborted: interrupted"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, file := range []string{c.file, bom + strings.ReplaceAll(c.file, "\n", "\r\n\r\n"), strings.TrimSuffix(c.file, "\n")} {
				if actual := readTestTurn(t, c.cli, file, 0); actual != c.expected {
					t.Errorf("got %+v, expected %+v", actual, c.expected)
				}
			}
		})
	}
}

// For every prefix of the file, a complete turn has the current turn's full answer.
func TestPartiallyWrittenTurnIsNotComplete(t *testing.T) {
	before := joinLines(prompt, buildAnswerRecord("old", "stale", `"end_turn"`))
	file := before + joinLines(turnEnd, prompt, thinking, buildAnswerRecord("m", "one", "null"),
		buildAnswerRecord("m", "two", `"end_turn"`), sidechain, turnEnd)
	var turn Turn
	for n := len(before); n <= len(file); n++ {
		turn = readTestTurn(t, Claude, file[:n], len(before))
		if turn.Complete && turn.Text != "one\ntwo" || !strings.HasPrefix("one\ntwo", turn.Text) {
			t.Fatalf("after %q: %+v", file[len(before):n], turn)
		}
	}
	if !turn.Complete {
		t.Error("the turn never completed")
	}
}

func TestRecordStartingBeforeOffsetIsIgnored(t *testing.T) {
	file := joinLines(prompt, buildAnswerRecord("m", "stale", `"end_turn"`))
	if actual := readTestTurn(t, Claude, file, len(prompt)+2); actual != (Turn{}) {
		t.Errorf("got %+v", actual)
	}
}

func TestText(t *testing.T) {
	if actual := readTestTurn(t, Text, bom+"a\r\nb", 0); actual != (Turn{Text: "a\nb", Complete: true}) {
		t.Errorf("got %+v", actual)
	}
	if actual := readTestTurn(t, Text, "old new", 4).Text; actual != "new" {
		t.Errorf("got %q", actual)
	}
	if actual := readTestTurn(t, Text, strings.Repeat("漢", maxTextBytes), 0).Text; actual != strings.Repeat("漢", maxTextBytes/3) {
		t.Errorf("got %d bytes, starting %q", len(actual), actual[:6])
	}
}

func TestFormatErrorNamesDetectedFormat(t *testing.T) {
	for _, c := range []struct {
		cli            CLI
		file, expected string
	}{
		{Claude, joinLines(buildCodexEvent(`"type":"task_started"`)), "use --cli codex"},
		{Codex, joinLines(prompt), "use --cli claude"},
		{Claude, "plain words", "use --cli text"},
		{Codex, joinLines(`{"seq":0,"ts":"x"}`), "use --cli text"},
	} {
		_, err := Read(c.cli, writeFile(t, filepath.Join(t.TempDir(), "t"), c.file), 0)
		if !errors.As(err, new(*FormatError)) || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s on %q: %v", c.cli, c.file, err)
		}
	}
}

func TestScanLinesBackwardsYieldsEveryLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var expected []string
		for i, n := range rapid.SliceOfN(rapid.IntRange(0, 40000), 1, 8).Draw(t, "lengths") {
			expected = append(expected, strings.Repeat(string(rune('a'+i)), n))
		}
		text := strings.Join(expected, "\n")
		var actual []string
		err := scanLinesBackwards(strings.NewReader(text+" "), 0, int64(len(text)), func(line []byte, offset int64) bool {
			actual = append(actual, text[offset:][:len(line)])
			return false
		})
		slices.Reverse(actual)
		if err != nil || !slices.Equal(actual, expected) {
			t.Fatalf("got %d lines of %d, error %v", len(actual), len(expected), err)
		}
	})
}

func TestFind(t *testing.T) {
	home, cwd := t.TempDir(), t.TempDir()
	getenv := func(name string) string { return map[string]string{"HOME": home, "USERPROFILE": home}[name] }
	now := time.Now()
	writeWithAge := func(path, text string, age time.Duration) string {
		if err := os.Chtimes(writeFile(t, path, text), now, now.Add(-age)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	buildSessionMeta := func(cwd, source string) string {
		return joinLines(fmt.Sprintf(`{"type":"session_meta","payload":{"cwd":%q,"source":%s}}`, cwd, source))
	}
	claude, day := getClaudeDirectory(cwd, getenv), filepath.Join(home, ".codex", "sessions", "2026", "01", "02")
	writeWithAge(filepath.Join(claude, "z.jsonl"), "", 2*time.Minute)
	writeWithAge(filepath.Join(claude, "agent-1.jsonl"), "", 0)
	writeWithAge(filepath.Join(day, "rollout-elsewhere.jsonl"), buildSessionMeta(home, `"cli"`), 0)
	writeWithAge(filepath.Join(day, "rollout-sub.jsonl"), buildSessionMeta(cwd, `{"subagent":"review"}`), 0)
	for cli, expected := range map[CLI]string{
		Claude: writeWithAge(filepath.Join(claude, "a.jsonl"), "", time.Minute),
		Codex:  writeWithAge(filepath.Join(day, "rollout-a.jsonl"), bom+buildSessionMeta(cwd, `"cli"`), time.Minute),
	} {
		if actual, err := (Source{CLI: cli, Cwd: cwd, Getenv: getenv}).Find(""); actual != expected {
			t.Errorf("%s: got %q, %v; expected %q", cli, actual, err, expected)
		}
		if actual, err := (Source{CLI: cli, Cwd: cwd, Getenv: getenv}).Find("other.jsonl"); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: got %q, %v; expected ErrNotFound", cli, actual, err)
		}
	}
}

func TestWatchMatchesOnlyTheTurnWithThePrompt(t *testing.T) {
	config := t.TempDir()
	source := Source{CLI: Claude, Cwd: config, Getenv: func(string) string { return config }}
	directory := getClaudeDirectory(config, source.Getenv)
	ownPath, otherPath := filepath.Join(directory, "a.jsonl"), filepath.Join(directory, "b.jsonl")
	text := joinLines(prompt)
	writeFile(t, ownPath, text)
	w, err := NewWatch(source, " question\n")
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, otherPath, joinLines(`{"type":"user","message":{"content":"another question"}}`,
		buildAnswerRecord("m", "theirs", `"end_turn"`)))
	for _, c := range []struct{ appended, expected string }{
		{joinLines(buildAnswerRecord("old", "to the earlier asking", `"end_turn"`), turnEnd), ""},
		{joinLines(prompt), `a.jsonl "" false`},
		{joinLines(buildAnswerRecord("l", "looking", `"tool_use"`), toolResult), `a.jsonl "" false`},
		{joinLines(buildAnswerRecord("m", "ours", `"end_turn"`), sidechain), `a.jsonl "ours" true`},
	} {
		text += c.appended
		writeFile(t, ownPath, text)
		matches, err := w.Poll()
		actual := ""
		for _, m := range matches {
			actual += fmt.Sprintf("%s %q %v", filepath.Base(m.Path), m.Text, m.Complete)
		}
		if actual != c.expected || err != nil {
			t.Errorf("after %s: got %s, %v; expected %s", c.appended, actual, err, c.expected)
		}
	}
}

// startAppendWatch starts a watch on a file with an earlier prompt, and returns a function that appends and polls.
func startAppendWatch(t *testing.T) func(appended string) []Match {
	path := writeFile(t, filepath.Join(t.TempDir(), "t.jsonl"), joinLines(prompt))
	w, err := NewWatch(Source{CLI: Claude, Path: path}, "question")
	if err != nil {
		t.Fatal(err)
	}
	return func(appended string) []Match {
		f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, writeErr := f.WriteString(appended)
		matches, pollErr := w.Poll()
		if err := errors.Join(writeErr, pollErr, f.Close()); err != nil {
			t.Fatal(err)
		}
		return matches
	}
}

func TestWatchSearchesABusyTranscriptOnce(t *testing.T) {
	const pollCount = 100
	appendAndPoll, appended := startAppendWatch(t), joinLines(buildAnswerRecord("m", strings.Repeat("x", 10_000), "null"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range pollCount {
		if matches := appendAndPoll(appended); matches != nil {
			t.Fatalf("an earlier prompt's turn counted: %.80v", matches)
		}
	}
	runtime.ReadMemStats(&after)
	if used, written := after.TotalAlloc-before.TotalAlloc, uint64(pollCount*len(appended)); used > 10*written {
		t.Errorf("following %d bytes allocated %d", written, used)
	}
}

func TestWatchFindsPromptWrittenByteByByte(t *testing.T) {
	appendAndPoll := startAppendWatch(t)
	var matches []Match
	for _, b := range joinLines(snapshotRecord, prompt, buildAnswerRecord("m", "ours", `"end_turn"`)) {
		matches = appendAndPoll(string(b))
	}
	if len(matches) != 1 || matches[0].Text != "ours" {
		t.Errorf("got %+v", matches)
	}
}

func TestClaudeDir(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": "config"}[name] }
	actual := getClaudeDirectory("/no/such_dir/v1.é😀", getenv)
	if filepath.Dir(actual) != filepath.Join("config", "projects") || !strings.HasSuffix(actual, "-no-such-dir-v1----") {
		t.Errorf("got %q", actual)
	}
}

func TestClaudeDirOfALongPath(t *testing.T) {
	config, cwd := t.TempDir(), strings.Repeat("/deep", 45)
	getenv := func(string) string { return config }
	expected := filepath.Join(config, "projects", filepath.Base(getClaudeDirectory(cwd, getenv))[:200]+"-1x2y")
	writeFile(t, filepath.Join(expected, "a.jsonl"), "")
	if actual := getClaudeDirectory(cwd, getenv); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func BenchmarkReadLargeFile(b *testing.B) {
	turn := joinLines(prompt, buildAnswerRecord("m", strings.Repeat("word ", 400), `"end_turn"`), turnEnd, snapshotRecord)
	path := writeFile(b, filepath.Join(b.TempDir(), "t.jsonl"), strings.Repeat(turn, 300<<20/len(turn)))
	for b.Loop() {
		if turn, err := Read(Claude, path, 0); err != nil || !turn.Complete {
			b.Fatal(turn, err)
		}
	}
}
