package script

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"agent-tty/home"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

const (
	defaultTestTimeoutMs = 60_000
	maxTestFileBytes     = 16 << 20
	maxSlugBytes         = 80
	// homePrefix starts a key of files that is written to the test's HOME.
	homePrefix = "~/"
	testKeys   = "name, command, sizes, cwd, files, env, timeout, steps"
)

type terminalSize struct{ cols, rows int }

func (s terminalSize) String() string { return fmt.Sprintf("%dx%d", s.cols, s.rows) }

// testCase is one YAML document of a test file.
type testCase struct {
	path      string // as it was given or found
	directory string // the absolute directory of path
	line      int
	name      string

	command     []string // empty for the default shell
	commandLine int
	sizes       []terminalSize
	cwd         string // absolute, or empty for the temporary directory
	files       []fixtureFile
	env         []string
	timeoutMs   int64
	steps       []testStep
}

type fixtureFile struct{ path, content string }

// parseTestFile returns the tests of a file. An error names the file and the line.
func parseTestFile(path string, text []byte) ([]*testCase, error) {
	absolutePath, err := filepath.Abs(path)
	if err != nil {
		return nil, protocol.WrapError(protocol.CodeStorageRead, err)
	}
	sourceLines := strings.Split(string(text), "\n")
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	lineBySlug := map[string]int{}
	var tests []*testCase
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, locateError(path, convertSyntaxError(err))
		}
		if len(document.Content) == 0 || isMissing(document.Content[0]) {
			continue
		}
		root := document.Content[0]
		test := &testCase{
			path: path, directory: filepath.Dir(absolutePath), line: root.Line, commandLine: root.Line,
			name: trimTestExtension(filepath.Base(path)), sizes: []terminalSize{{80, 24}}, timeoutMs: defaultTestTimeoutMs,
		}
		if err := test.readDocument(root, sourceLines); err != nil {
			return nil, locateError(path, err)
		}
		// The slug names golden files, which two tests must not share.
		slug := buildSlug(test.name)
		if otherLine, isTaken := lineBySlug[slug]; isTaken {
			return nil, locateError(path, newNodeError(root,
				"name %q must differ, in its letters or digits, from that of the test at line %d", test.name, otherLine))
		}
		lineBySlug[slug] = test.line
		tests = append(tests, test)
	}
	if len(tests) == 0 {
		return nil, locateError(path, &lineError{1, errors.New("the file has no test")})
	}
	return tests, nil
}

// convertSyntaxError extracts the line from the parser's message. The parser omits line 1.
func convertSyntaxError(err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if _, scanErr := fmt.Sscanf(message, "line %d:", &line); scanErr == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return &lineError{line, protocol.NewError(protocol.CodeInvalidInput, "not valid YAML: %s", message).
		WithHint("Indent with spaces, and quote text that contains : # [ ] { } or starts with punctuation.")}
}

// locateError prefixes an error with the path and, for a lineError, the line.
func locateError(path string, err error) *protocol.Error {
	if located, ok := errors.AsType[*lineError](err); ok {
		path, err = fmt.Sprintf("%s:%d", path, located.line), located.err
	}
	if _, hasCode := errors.AsType[*protocol.Error](err); !hasCode {
		err = protocol.NewError(protocol.CodeInvalidInput, "%v", err).WithHint("Run `agent-tty schema` for the format of test files.")
	}
	return protocol.PrefixError(err, "%s", path)
}

func (t *testCase) readDocument(root *yaml.Node, sourceLines []string) error {
	entries, err := readMapping(root, "a test")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := t.readEntry(entry, sourceLines); err != nil {
			return err
		}
	}
	if len(t.steps) == 0 {
		return newNodeError(root, "steps is missing or empty")
	}
	for _, file := range t.files {
		if t.cwd != "" && !strings.HasPrefix(file.path, homePrefix) {
			return newNodeError(root, "with cwd, each key of files must start with %s, got %q", homePrefix, file.path)
		}
	}
	return nil
}

func (t *testCase) readEntry(entry yamlEntry, sourceLines []string) (err error) {
	value := entry.value
	switch key := entry.key.Value; strings.ToLower(key) {
	case "name":
		t.name, err = readString(value, key)
		if err == nil && (t.name == "" || strings.ContainsFunc(t.name, unicode.IsControl)) {
			err = newNodeError(value, "name must be one non-empty line, got %q", t.name)
		}
	case "command":
		t.commandLine = entry.key.Line
		t.command, err = readStrings(value, key)
		if err == nil && (len(t.command) == 0 || t.command[0] == "") {
			err = newNodeError(value, "command is empty")
		}
	case "cwd":
		t.cwd, err = readString(value, key)
		t.cwd = t.resolvePath(t.cwd)
	case "timeout":
		t.timeoutMs, err = strconv.ParseInt(value.Value, 10, 64)
		if err != nil || t.timeoutMs < 1 || t.timeoutMs > 1000*operation.MaxDurationSeconds {
			err = newNodeError(value, "timeout must be a positive whole number of ms, got %s", describeNode(value))
		}
	case "sizes":
		err = t.readSizes(value)
	case "files":
		err = t.readFiles(value)
	case "env":
		err = t.readEnv(value)
	case "steps":
		t.steps, err = t.appendSteps(t.steps, value, sourceLines, 0)
	default:
		err = newNodeError(entry.key, "unknown key %q; the keys of a test are %s", key, testKeys)
	}
	return err
}

func (t *testCase) readSizes(node *yaml.Node) error {
	texts, err := readStrings(node, "sizes")
	if err != nil {
		return err
	} else if len(texts) == 0 {
		return newNodeError(node, "sizes is empty")
	}
	t.sizes = nil
	seenSizes := map[terminalSize]bool{}
	for _, text := range texts {
		cols, rows, _ := strings.Cut(strings.ToLower(text), "x")
		var size terminalSize
		size.cols, _ = strconv.Atoi(cols) // 0 is rejected below
		size.rows, _ = strconv.Atoi(rows)
		if min(size.cols, size.rows) < 1 || max(size.cols, size.rows) > home.MaxDimension {
			return newNodeError(node, "each of sizes must be COLSxROWS, from 1 to %d, got %q", home.MaxDimension, text)
		} else if seenSizes[size] {
			return newNodeError(node, "sizes has %s twice", size)
		}
		seenSizes[size] = true
		t.sizes = append(t.sizes, size)
	}
	return nil
}

func (t *testCase) readFiles(node *yaml.Node) error {
	entries, err := readMapping(node, "files")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := entry.key.Value
		if !filepath.IsLocal(strings.TrimPrefix(path, homePrefix)) {
			return newNodeError(entry.key, "a key of files must be a relative path inside the temporary directory, got %q", path)
		}
		content, err := readString(entry.value, fmt.Sprintf("file %q", path))
		if err != nil {
			return err
		}
		t.files = append(t.files, fixtureFile{path, content})
	}
	return nil
}

func (t *testCase) readEnv(node *yaml.Node) error {
	entries, err := readMapping(node, "env")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.key.Value
		value, err := readString(entry.value, "env "+name)
		if err != nil {
			return err
		} else if name == "" || strings.Contains(name, "=") || strings.Contains(name+value, "\x00") {
			return newNodeError(entry.key, "env %q must have a non-empty name without =, and no NUL byte", name)
		}
		t.env = append(t.env, name+"="+value)
	}
	return nil
}

// resolvePath resolves a relative path against the test file's directory.
func (t *testCase) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.directory, path)
}

// getGoldenPath returns the golden file of a test, a golden name and a size.
func (t *testCase) getGoldenPath(goldenName string, size terminalSize) string {
	fileName := fmt.Sprintf("%s--%s--%s.txt", buildSlug(t.name), goldenName, size)
	return filepath.Join(t.directory, snapshotDirectoryName, filepath.Base(t.path), fileName)
}

// buildSlug reduces text to lower-case letters, digits and single dashes, for a file name on any system.
func buildSlug(text string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), "-")
	for len(slug) > maxSlugBytes {
		_, lastRuneBytes := utf8.DecodeLastRuneInString(slug)
		slug = slug[:len(slug)-lastRuneBytes]
	}
	if slug == "" {
		return "test"
	}
	return strings.TrimSuffix(slug, "-")
}

// trimTestExtension returns the path unchanged if it has no such extension.
func trimTestExtension(path string) string {
	for _, extension := range []string{".tty.yaml", ".tty.yml"} {
		if stem := len(path) - len(extension); stem >= 0 && strings.EqualFold(path[stem:], extension) {
			return path[:stem]
		}
	}
	return path
}
