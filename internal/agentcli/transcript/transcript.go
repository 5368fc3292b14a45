// Package transcript reads the answers that agent CLIs record in their own files.
package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// CLI names a transcript format.
type CLI string

// The formats. Text is any plain file.
const (
	Claude CLI = "claude"
	Codex  CLI = "codex"
	Text   CLI = "text"
)

// ParseCLI parses a case-insensitive format name.
func ParseCLI(name string) (CLI, error) {
	switch cli := CLI(strings.ToLower(name)); cli {
	case Claude, Codex, Text:
		return cli, nil
	}
	return "", fmt.Errorf("unknown CLI %q; use claude, codex or text", name)
}

// DetectCLI returns the format of the CLI that argv runs, by default Claude. An npm launcher
// appears as "node PATH/codex.js" or "npm exec @openai/codex", so the leading arguments count too.
func DetectCLI(argv []string) CLI {
	const maxLauncherWords = 3
	var words []string
	for i, arg := range argv {
		if i == 0 && strings.HasPrefix(arg, "npm ") { // npm overwrites argv with one string
			words = strings.Fields(arg)
		} else if !strings.HasPrefix(arg, "-") {
			words = append(words, arg)
		}
	}
	for _, word := range words[:min(len(words), maxLauncherWords)] {
		word = strings.ToLower(strings.ReplaceAll(word, `\`, "/"))
		switch name := path.Base(word); {
		case strings.HasPrefix(name, string(Claude)), strings.Contains(word, "/claude-code/"):
			return Claude
		case strings.HasPrefix(name, string(Codex)):
			return Codex
		}
	}
	return Claude
}

// Turn is the latest turn of a conversation.
type Turn struct {
	Text     string // the main answer so far
	Complete bool   // the CLI has finished the turn
	Error    string // why the turn ended without an answer
	Size     int64  // the file's size when read: the next turn starts at or after it
}

// FormatError reports a file that is not the named CLI's transcript.
type FormatError struct {
	CLI    CLI
	Path   string
	Reason string
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("%s is not a %s transcript: %s", e.Path, e.CLI, e.Reason)
}

const bom = "\ufeff"

// Read returns the latest turn, using only records that start at or after the byte
// offset from. It reads backwards, so its cost does not depend on the file's size.
func Read(cli CLI, file string, from int64) (Turn, error) {
	cli, err := ParseCLI(string(cli))
	if err != nil {
		return Turn{}, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return Turn{}, err
	}
	if !info.Mode().IsRegular() {
		return Turn{}, &FormatError{cli, file, "it is not a regular file"}
	}
	f, err := os.Open(file)
	if err != nil {
		return Turn{}, err
	}
	defer f.Close()
	size := info.Size()
	if from < 0 || from > size { // a file that shrank was rewritten
		from = 0
	}
	var turn Turn
	switch cli {
	case Claude:
		turn, err = readTurn(cli, f, from, size, new(claudeTurn))
	case Codex:
		turn, err = readTurn(cli, f, from, size, new(codexTurn))
	default:
		turn, err = readText(f, from, size)
	}
	turn.Size = size
	return turn, err
}

// turnReader builds a turn from its records, given newest first.
type turnReader interface {
	// addRecord reports whether the turn is now known, so that older records do not matter.
	addRecord(record []byte) (done bool)
	getTurn() Turn
}

func readTurn(cli CLI, f *os.File, from, size int64, r turnReader) (Turn, error) {
	if err := checkFormat(cli, f, size); err != nil {
		return Turn{}, err
	}
	// Starting a byte early shows whether from is the start of a line.
	start := max(from-1, 0)
	err := scanLinesBackwards(f, start, size, func(line []byte, offset int64) bool {
		line = trimLine(line)
		return offset < from || len(line) > 0 && r.addRecord(line)
	})
	return r.getTurn(), err
}

func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(bom)))
}

// checkFormat searches the file's last records for one that identifies its format.
func checkFormat(cli CLI, f *os.File, size int64) error {
	if readUTF16BOM(f) != nil {
		return &FormatError{cli, f.Name(), "it is encoded as UTF-16; convert it to UTF-8, or use --cli text"}
	}
	const maxRecordCount = 64
	var (
		found        CLI
		unknownCount int
	)
	err := scanLinesBackwards(f, 0, size, func(line []byte, offset int64) bool {
		unterminated := offset+int64(len(line)) == size
		line = trimLine(line)
		if len(line) == 0 {
			return false
		}
		var r struct {
			Type, SessionID, LeafUUID, MessageID string
			Payload, Message                     *struct{}
		}
		switch err := json.Unmarshal(line, &r); {
		case err != nil && unterminated && line[0] == '{' && !json.Valid(line): // still being written
		case r.Type != "" && r.Payload != nil:
			found = Codex
		case r.Type != "" && r.SessionID+r.LeafUUID+r.MessageID != "",
			r.Type == "system", r.Type == "summary",
			(r.Type == "user" || r.Type == "assistant") && r.Message != nil:
			found = Claude
		default:
			unknownCount++
		}
		return found != "" || unknownCount == maxRecordCount
	})
	switch {
	case err != nil || found == cli || found == "" && unknownCount == 0:
		return err
	case found != "":
		return &FormatError{cli, f.Name(), fmt.Sprintf("its records are in the %s format; use --cli %[1]s", found)}
	}
	return &FormatError{cli, f.Name(), "it has none of that CLI's JSON records; use --cli text for a plain file"}
}

// scanLinesBackwards visits the lines between two offsets, last first, until visit returns true.
func scanLinesBackwards(f io.ReaderAt, start, end int64, visit func(line []byte, offset int64) (done bool)) error {
	var rest []byte // the part of a line whose start has not been read yet
	for {
		n := min(end-start, max(16<<10, int64(len(rest)))) // doubling keeps long lines linear
		end -= n
		block := make([]byte, n, int(n)+len(rest))
		if _, err := f.ReadAt(block, end); err != nil {
			return err
		}
		rest = append(block, rest...)
		for i := bytes.LastIndexByte(rest, '\n'); i >= 0; i = bytes.LastIndexByte(rest, '\n') {
			if visit(rest[i+1:], end+int64(i)+1) {
				return nil
			}
			rest = rest[:i]
		}
		if end == start {
			visit(rest, start)
			return nil
		}
	}
}
