package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// Source locates a CLI's transcripts: the file at Path, or else the CLI's default directory for Cwd.
type Source struct {
	CLI    CLI
	Path   string
	Cwd    string
	Getenv func(string) string
}

// Watch tracks the turns that begin after its creation.
type Watch struct {
	source Source
	prompt string
	files  map[string]*fileState
}

type fileState struct {
	from            int64 // the offset of the prompt record, or its lower bound until that is found
	size            int64 // at the previous poll
	searchOffset    int64 // the lines before this offset do not contain the prompt
	hasPrompt       bool
	hasOtherPrompts bool // the file records other prompts
	turn            *Turn
}

// Match is a turn that may be the awaited one.
type Match struct {
	Path string
	Turn
}

// NewWatch records the transcripts' current sizes. With a non-empty prompt, only a turn with that prompt matches.
func NewWatch(source Source, prompt string) (*Watch, error) {
	w := &Watch{source: source, prompt: normalizePrompt(prompt), files: map[string]*fileState{}}
	if source.Path != "" {
		if _, err := Read(source.CLI, source.Path, 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	files, err := source.listCandidates()
	for _, f := range files {
		w.files[f.path] = &fileState{from: f.size, size: f.size}
	}
	return w, err
}

// Poll returns the matching turns. There are several if sessions in one directory received the same prompt.
func (w *Watch) Poll() (matches []Match, _ error) {
	files, err := w.source.listCandidates()
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		state := w.files[f.path]
		if state == nil || f.size < state.size { // the file is new or was rewritten
			state = new(fileState)
			w.files[f.path] = state
		}
		if f.size != state.size && w.source.isMainTranscript(f.path) {
			// Ignore an unrelated file in the CLI's directory.
			if err := w.updateFileState(f, state); err != nil && w.source.Path != "" {
				return nil, err
			}
		}
		state.size = f.size
		if state.turn != nil {
			matches = append(matches, Match{f.path, *state.turn})
		}
	}
	return matches, nil
}

func (w *Watch) updateFileState(f candidate, state *fileState) error {
	state.turn = nil
	cli, matchesAnyPrompt := w.source.CLI, w.prompt == "" || w.source.CLI == Text
	if !matchesAnyPrompt && !state.hasPrompt {
		if err := state.findPrompt(cli, f, w.prompt); err != nil || !state.hasPrompt && state.hasOtherPrompts {
			return err
		}
	}
	turn, err := Read(cli, f.path, state.from)
	// In a file that records no prompts, only an answer shows that a turn has begun.
	if err == nil && (state.hasPrompt || turn.Text+turn.Error != "") {
		state.turn = &turn
	}
	return err
}

// findPrompt searches the new lines for the prompt's last record, and starts the turn there.
func (s *fileState) findPrompt(cli CLI, c candidate, prompt string) error {
	f, err := os.Open(c.path)
	if err != nil {
		return err
	}
	defer f.Close()
	var last int64 // the last line may be partially written, so the next search includes it
	err = scanLinesBackwards(f, s.searchOffset, c.size, func(line []byte, offset int64) bool {
		last = max(last, offset)
		texts := extractPrompts(cli, trimLine(line))
		if offset >= s.from && slices.ContainsFunc(texts, func(text string) bool { return normalizePrompt(text) == prompt }) {
			s.from, s.hasPrompt = offset, true
			return true
		}
		s.hasOtherPrompts = s.hasOtherPrompts || texts != nil
		return s.hasOtherPrompts && offset < s.from
	})
	if err == nil {
		s.searchOffset = last
	}
	return err
}

// extractPrompts returns the user's messages in a record.
func extractPrompts(cli CLI, line []byte) (texts []string) {
	// Most of a transcript is tool results, which are not worth decoding.
	isUserRecord := bytes.Contains(line, []byte(`"user`)) || bytes.Contains(line, []byte(`"UserMessage"`))
	if !isUserRecord || bytes.Contains(line, []byte(`"tool_use_id"`)) {
		return nil
	}
	if cli == Codex {
		if event := parseCodexEvent(line); event.Type == "user_message" {
			return []string{event.Message}
		}
		return nil
	}
	var record claudeRecord
	if json.Unmarshal(line, &record) != nil || record.Type != "user" || record.IsSidechain || record.IsMeta {
		return nil
	}
	for _, block := range record.Message.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// getPasteTagPattern matches the tags that Claude Code puts around pasted text. The closing tag can have attributes too.
var getPasteTagPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?pasted_content\b[^<>]*>`) })

// normalizePrompt removes what the CLIs change when they record a prompt: whitespace, paste tags and the Unicode form.
func normalizePrompt(text string) string {
	return norm.NFC.String(strings.Join(strings.Fields(getPasteTagPattern().ReplaceAllString(text, "")), ""))
}
