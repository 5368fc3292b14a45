package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

var tuiTestDirectory = flag.String("tui-test", os.Getenv("TUI_TEST_DIR"),
	"a directory in which the npm package @microsoft/tui-test is installed (default $TUI_TEST_DIR)")

// measureTestSuite times the Bubble Tea example's tests at 80x24 on one job, beside the same steps in tui-test.
// It runs from the top of the checkout.
func (b *bench) measureTestSuite() {
	dir := filepath.Join(b.dir, "suite")
	abortOnError(os.CopyFS(dir, os.DirFS("examples/todo")))
	build := newGoCommand("build", "-o", filepath.Join(dir, "todo"), "./examples/todo")
	abortOnError(build.Run())
	var tests []any
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.tty.yaml"))) {
		source := bytes.ReplaceAll(must(os.ReadFile(path)), []byte(", 40x12, 120x40"), nil)
		abortOnError(os.WriteFile(path, source, 0o600))
		tests = append(tests, decodeDocuments(source)...)
	}
	const job, rounds = "check: the Bubble Tea example's tests, one job", 3
	ours := b.newCallJob("check", dir, "--jobs", "1")
	if *tuiTestDirectory == "" {
		b.printRow(job, formatDuration(measureMedians(rounds, ours)[0]), "", "", "", false)
		return
	}
	testsPath := b.writeFile("tests.json", must(json.Marshal(tests)))
	times := measureMedians(rounds, ours, func() {
		captureProgramOutput("node", "tools/bench/testdata/tui-test.mjs", must(filepath.Abs(*tuiTestDirectory)), dir, testsPath)
	})
	b.printRatio(job, times[0], times[1], "tui-test", 0.5)
}

func decodeDocuments(source []byte) (documents []any) {
	for decoder := yaml.NewDecoder(bytes.NewReader(source)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		documents = append(documents, must(document, err))
	}
}

// callerEnvironment is read before the benchmark replaces HOME, which locates Go's caches.
var callerEnvironment = os.Environ()

func newGoCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = callerEnvironment, os.Stderr
	return cmd
}
