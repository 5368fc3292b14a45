package testutil

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"agent-tty/protocol"
)

// exitStatusByName maps the names that scripts use to the protocol.Exit* constants.
var exitStatusByName = map[string]int{
	"OK":                protocol.ExitOK,
	"Failure":           protocol.ExitFailure,
	"InvalidInput":      protocol.ExitInvalidInput,
	"SessionNotFound":   protocol.ExitSessionNotFound,
	"SessionNotRunning": protocol.ExitSessionNotRunning,
	"HostTimeout":       protocol.ExitHostTimeout,
	"HostUnreachable":   protocol.ExitHostUnreachable,
	"Export":            protocol.ExitExport,
	"Storage":           protocol.ExitStorage,
	"Protocol":          protocol.ExitProtocol,
	"Replay":            protocol.ExitReplay,
	"WaitTimeout":       protocol.ExitWaitTimeout,
	"CommandFailed":     protocol.ExitCommandFailed,
	"SessionBusy":       protocol.ExitSessionBusy,
	"GuardFailed":       protocol.ExitGuardFailed,
	"TeardownFailed":    protocol.ExitTeardownFailed,
	"AssertionFailed":   protocol.ExitAssertionFailed,
}

// RunScripts runs the testscript files that match pattern. Each has its own home,
// and these commands in addition to testscript's:
//
//	att ARGS...            run agent-tty, which must succeed
//	exits STATUS ARGS...   run agent-tty, which must exit with protocol.Exit<STATUS>, as in "exits WaitTimeout"
//	field PATH VALUE       assert the last envelope's value at PATH; \n in VALUE is a line feed
//	keep NAME PATH         set the variable NAME to the last envelope's value at PATH
func RunScripts(t *testing.T, pattern string) {
	files, _ := filepath.Glob(pattern)
	testscript.Run(t, testscript.Params{
		Files: files,
		Setup: func(env *testscript.Env) error { return setUpScript(t, env) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"att": func(ts *testscript.TestScript, _ bool, args []string) { runExpectingExit(ts, protocol.ExitOK, args) },
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				runExpectingExit(ts, parseExitStatus(ts, args[0]), args[1:])
			},
			"field": assertField,
			"keep":  storeField,
		},
	})
}

func setUpScript(t *testing.T, env *testscript.Env) error {
	env.Vars = append(env.Vars, buildEnvironment(env.WorkDir)...)
	env.Defer(func() {
		if err := destroySessions(env.WorkDir, env.Vars); err != nil {
			t.Error(err)
		}
	})
	var err error
	for name, text := range startupFiles {
		if _, statErr := os.Stat(filepath.Join(env.WorkDir, name)); statErr != nil {
			err = errors.Join(err, writeFile(env.WorkDir, name, text))
		}
	}
	return err
}

func assertField(ts *testscript.TestScript, negated bool, args []string) {
	actual, expected := LookupField([]byte(ts.ReadFile("stdout")), args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if (actual == expected) == negated {
		ts.Fatalf("field %s is %q", args[0], actual)
	}
}

func storeField(ts *testscript.TestScript, _ bool, args []string) {
	value := LookupField([]byte(ts.ReadFile("stdout")), args[1])
	if value == "" || value == Absent {
		ts.Fatalf("field %s is missing or empty", args[1])
	}
	ts.Setenv(args[0], value)
}

// parseExitStatus also accepts a number, for a status that agent-tty passes on from another program.
func parseExitStatus(ts *testscript.TestScript, name string) int {
	if status, found := exitStatusByName[name]; found {
		return status
	}
	status, err := strconv.Atoi(name)
	if err != nil {
		ts.Fatalf("unknown exit status %q: expected a protocol.Exit* constant without its prefix", name)
	}
	return status
}

func runExpectingExit(ts *testscript.TestScript, expected int, args []string) {
	actual := protocol.ExitOK
	err := ts.Exec(Binary, args...)
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		actual = exitErr.ExitCode()
	} else {
		ts.Check(err)
	}
	if actual != expected {
		ts.Fatalf("exit status is %d, expected %d", actual, expected)
	}
}
