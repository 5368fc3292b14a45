package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

const (
	maxJobs     = 256
	maxRunCount = 1_000_000
)

// Check runs test files.
var Check = &operation.Op[protocol.CheckParams, protocol.CheckResult]{
	Spec: operation.Spec{
		Name: "check", Group: operation.GroupTools, Summary: "Run the terminal tests in *.tty.yaml files",
		Details: "Every file is validated before any test runs. Each run has its own session, working directory and HOME. " +
			"A failed test exits 16, and finding no test exits 2.",
		Example: "agent-tty check tests --junit junit.xml --out failures",
	},
	Validate:    validateCheck,
	RunInCaller: runCheck,
	FormatText:  func(r *protocol.CheckResult) string { return FormatCheck(r, false) },
	GetFailure: func(_ *protocol.CheckParams, r *protocol.CheckResult) *protocol.Error {
		switch {
		case r.FailedCount > 0:
			return protocol.NewError(protocol.CodeAssertionFailed, "%d of %d test runs failed", r.FailedCount, len(r.Runs)).
				WithHint("Run one test with --filter; --out DIR saves a report of each failure.")
		case r.NotRunCount > 0:
			return protocol.NewError(protocol.CodeCancelled, "interrupted with %d of %d test runs left", r.NotRunCount, len(r.Runs)).
				WithHint("Run check again.")
		}
		return nil
	},
}

func validateCheck(p *protocol.CheckParams, _ *operation.Caller) error {
	if _, err := regexp.Compile(p.Filter); err != nil {
		return protocol.NewError(protocol.CodeInvalidInput, "--filter is not a valid RE2 expression: %v", err)
	}
	switch {
	case p.Repeat < 1 || p.Repeat > maxRunCount:
		return protocol.NewError(protocol.CodeInvalidInput, "--repeat must be from 1 to %d, got %d", maxRunCount, p.Repeat)
	case p.Jobs > maxJobs:
		return protocol.NewError(protocol.CodeInvalidInput, "--jobs must be at most %d, got %d", maxJobs, p.Jobs)
	case p.Update && p.Repeat > 1:
		return protocol.NewError(protocol.CodeInvalidInput, "--update and --repeat are mutually exclusive")
	}
	return nil
}

func runCheck(ctx context.Context, c *operation.Caller, p *protocol.CheckParams) (*protocol.CheckResult, error) {
	startTime := time.Now()
	// The tests take nothing from the user's config.json but the colour schemes that a step may name.
	testCaller := &operation.Caller{LogLevel: c.LogLevel, ProfileName: c.ProfileName, HasExplicitHome: true, IsTemporaryHome: true}
	testCaller.Config.Profiles = c.Config.Profiles
	tests, err := loadTests(testCaller, p)
	if err != nil {
		return nil, err
	}
	runs, err := planRuns(tests, p.Repeat)
	if err != nil {
		return nil, err
	}
	if err := createOutputDirectories(p); err != nil {
		return nil, err
	}
	workspace, err := openWorkspace()
	if err != nil {
		return nil, err
	}
	testCaller.Home = workspace.getHome()
	runner := &testRunner{caller: testCaller, workspace: workspace.path, params: p}
	result := &protocol.CheckResult{Runs: make([]protocol.CheckRun, len(runs))}
	var progressMutex sync.Mutex
	finishedCount := 0
	stopSpareDaemons := testCaller.StartSpareDaemons(len(runs) - 1)
	commands.InParallel(len(runs), cmp.Or(p.Jobs, runtime.NumCPU()), func(index int) {
		result.Runs[index] = runner.runTest(ctx, runs[index], index)
		progressMutex.Lock()
		defer progressMutex.Unlock()
		finishedCount++
		if c.Progress != nil {
			c.Progress(float64(finishedCount) / float64(len(runs)))
		}
	})
	stopSpareDaemons()
	result.UpdatedGoldens = slices.Compact(slices.Sorted(slices.Values(runner.updatedGoldens)))
	if err := errors.Join(runner.artifactError, workspace.close()); err != nil {
		result.Notice = err.Error()
	}
	countRuns(result)
	result.DurationMs = time.Since(startTime).Milliseconds()
	if p.Junit != "" {
		return result, writeJUnit(p.Junit, result)
	}
	return result, nil
}

func countRuns(result *protocol.CheckResult) {
	for _, run := range result.Runs {
		switch run.Status {
		case protocol.CheckPassed:
			result.PassedCount++
		case protocol.CheckFailed:
			result.FailedCount++
		case protocol.CheckNotRun:
			result.NotRunCount++
		}
	}
	result.Passed = result.PassedCount == len(result.Runs)
}

// createOutputDirectories reports an unusable --out or --junit before the tests run.
func createOutputDirectories(p *protocol.CheckParams) error {
	var err error
	if p.Out != "" {
		err = os.MkdirAll(p.Out, 0o777)
	}
	if err == nil && p.Junit != "" {
		err = os.MkdirAll(filepath.Dir(p.Junit), 0o777)
	}
	if info, statErr := os.Stat(p.Junit); statErr == nil && info.IsDir() {
		return protocol.NewError(protocol.CodeInvalidInput, "--junit must be a file, got the directory %s", p.Junit)
	}
	return protocol.WrapError(protocol.CodeStorageWrite, err)
}

// loadTests parses every file, and validates the tests that the filter selects. It reports the first error of each file.
func loadTests(c *operation.Caller, p *protocol.CheckParams) (selected []*testCase, _ error) {
	roots := p.Paths
	if len(roots) == 0 {
		roots = []string{"."}
	}
	paths, err := findTestFiles(roots)
	if err != nil {
		return nil, err
	}
	filter := regexp.MustCompile(p.Filter) // validated
	var firstFailure *protocol.Error
	for _, path := range paths {
		tests, err := loadTestFile(c, path, filter)
		if err != nil && firstFailure == nil {
			firstFailure = protocol.ToError(err)
		} else if err != nil {
			firstFailure.Message += "\n" + err.Error()
		}
		selected = append(selected, tests...)
	}
	switch {
	case firstFailure != nil:
		return nil, firstFailure
	case len(selected) == 0:
		return nil, protocol.NewError(protocol.CodeInvalidInput, "no test name or file matches --filter %q", p.Filter)
	}
	return selected, nil
}

func loadTestFile(c *operation.Caller, path string, filter *regexp.Regexp) ([]*testCase, error) {
	text, err := c.ReadText(path, maxTestFileBytes)
	if err != nil {
		return nil, err
	}
	tests, err := parseTestFile(path, text)
	if err != nil {
		return nil, err
	}
	tests = slices.DeleteFunc(tests, func(test *testCase) bool {
		return !filter.MatchString(test.name) && !filter.MatchString(filepath.ToSlash(path))
	})
	for _, test := range tests {
		if _, err := test.buildSteps(c, test.sizes[0], false); err != nil {
			return nil, locateError(path, err)
		} else if err := test.resolveCommand(); err != nil {
			return nil, locateError(path, err)
		}
	}
	return tests, nil
}

// findTestFiles returns each file once, in order of roots and then of path. A root without a test file is an error.
func findTestFiles(roots []string) (paths []string, _ error) {
	seenPaths := map[string]bool{}
	for _, root := range roots {
		found, err := findTestFilesUnder(root)
		if err != nil {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "%v", err).
				WithHint("Give a test file, or a directory that holds some.")
		} else if len(found) == 0 {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "no *.tty.yaml file is under %s", root).
				WithHint("Write one, or export a session with `agent-tty record export ID --out NAME.tty.yaml`.")
		}
		for _, path := range found {
			absolutePath, _ := filepath.Abs(path) // parseTestFile reports the error
			if !seenPaths[absolutePath] {
				seenPaths[absolutePath] = true
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func findTestFilesUnder(root string) (paths []string, _ error) {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() {
		return []string{root}, err
	}
	walkRoot := root + string(filepath.Separator) // follows a root that is a symbolic link
	err = filepath.WalkDir(walkRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == walkRoot {
			return err
		}
		name := entry.Name()
		isHidden := strings.HasPrefix(name, ".")
		switch {
		case entry.IsDir() && (isHidden || name == "node_modules" || name == snapshotDirectoryName):
			return filepath.SkipDir
		case !entry.IsDir() && !isHidden && trimTestExtension(name) != name:
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// testRun is one run of a test.
type testRun struct {
	test       *testCase
	size       terminalSize
	repetition int // from 1, or 0 if tests are not repeated
	// artifactStem starts the file names under --out. It is unique to the test.
	artifactStem string
}

func planRuns(tests []*testCase, repeatCount int) (runs []testRun, _ error) {
	countByStem := map[string]int{}
	for _, test := range tests {
		stem := buildSlug(trimTestExtension(filepath.Base(test.path))) + "--" + buildSlug(test.name)
		countByStem[stem]++
		if countByStem[stem] > 1 {
			stem = fmt.Sprintf("%s--%d", stem, countByStem[stem])
		}
		if len(runs)+len(test.sizes)*repeatCount > maxRunCount {
			return nil, protocol.NewError(protocol.CodeInvalidInput, "one check is limited to %d test runs", maxRunCount).
				WithHint("Lower --repeat, or select tests with --filter.")
		}
		for _, size := range test.sizes {
			for index := range repeatCount {
				run := testRun{test: test, size: size, artifactStem: stem}
				if repeatCount > 1 {
					run.repetition = index + 1
				}
				runs = append(runs, run)
			}
		}
	}
	return runs, nil
}
