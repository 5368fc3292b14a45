// Package ttytest runs terminal programs under go test.
//
//	func TestDelete(t *testing.T) {
//		term := ttytest.Start(t, ttytest.BuildProgram(t, "."))
//		term.ExpectText("milk")
//		term.PressKeys("Down", "d")
//		term.ExpectGolden("deleted", client.ExpectParams{Styles: true})
//		term.PressKeys("q")
//		term.ExpectExitCode(0)
//	}
//
// A call that fails ends the test, so a [Terminal] must be used from the test's goroutine.
package ttytest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"agent-tty/client"
	"agent-tty/protocol"
)

// Terminal is a program on a PTY of its own. It has a method for each operation on a session.
type Terminal struct {
	// Client and SessionID make calls that return their errors.
	Client    *client.Client
	SessionID string

	t testing.TB
}

// Start runs a program at 80x24, or a shell if argv is empty. The program gets a temporary HOME and a fixed
// locale and time zone. It is destroyed when the test ends. The test fails if the program has ended with a status
// or a signal that was not asserted, and a test that fails saves an HTML report.
func Start(t testing.TB, argv ...string) *Terminal {
	t.Helper()
	return StartWithParams(t, client.CreateParams{Command: argv})
}

// StartWithParams is [Start] with a size, a working directory or environment variables.
func StartWithParams(t testing.TB, params client.CreateParams) *Terminal {
	t.Helper()
	binary, err := findOrBuildBinary()
	if err != nil {
		t.Fatal(err)
	}
	// The result cache also depends on the variables that this process reads.
	_ = os.Getenv("AGENT_TTY_UPDATE_GOLDEN")
	for _, argument := range params.Command {
		if !filepath.IsAbs(argument) {
			argument = filepath.Join(params.Cwd, argument)
		}
		registerInputFile(argument)
	}
	term := &Terminal{t: t}
	if term.Client, err = client.Start(client.Options{Binary: binary, Temporary: true}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(term.cleanUp)
	created, err := term.Client.Create(term.getContext(), params)
	term.handleOutcome("create", created, err)
	term.SessionID = created.SessionID
	return term
}

// getContext is not the test's context, which is cancelled before the cleanup functions that may still make calls.
func (term *Terminal) getContext() context.Context { return context.Background() }

// handleOutcome ends the test if the call failed.
func (term *Terminal) handleOutcome(op string, result any, err error) {
	term.t.Helper()
	if failure, isFailure := errors.AsType[*protocol.Error](err); isFailure {
		term.t.Fatalf("%s: %s", op, formatFailure(failure, result))
	} else if err != nil {
		term.t.Fatalf("%s: %v", op, err)
	}
}

// formatFailure adds the golden file's diff or the screen, from whichever result has such a field.
func formatFailure(failure *protocol.Error, result any) string {
	var fields struct{ Diff, Screen, Output string }
	_ = json.Unmarshal(protocol.Marshal(result, ""), &fields) // other results leave the fields empty
	text := fmt.Sprintf("%s: %s\n", failure.Code, failure.Message)
	if fields.Diff != "" {
		text += fields.Diff
	} else {
		screen := cmp.Or(fields.Screen, fields.Output, failure.Details.Screen, failure.Details.Output)
		for line := range strings.Lines(strings.TrimRight(screen, "\n")) {
			text += "| " + strings.TrimSuffix(line, "\n") + "\n"
		}
	}
	return text + "hint: " + failure.Hint
}

func (term *Terminal) cleanUp() {
	term.t.Helper()
	defer func() {
		if err := term.Client.Close(); err != nil {
			term.t.Error(err)
		}
	}()
	if term.SessionID == "" {
		return
	}
	// In a temporary home, destroy fails if the program crashed.
	if _, err := term.Client.Destroy(term.getContext(), term.SessionID, client.DestroyParams{Force: true}); err != nil {
		term.t.Error(formatFailure(protocol.ToError(err), nil))
	}
	if term.t.Failed() {
		if path, err := term.saveReport(); err != nil {
			term.t.Logf("cannot save the report: %v", err)
		} else {
			term.t.Logf("report: %s", path)
		}
	}
}

func (term *Terminal) saveReport() (path string, err error) {
	var directory string
	// Without -artifacts, the artifact directory is removed when the test ends.
	if keepArtifacts := flag.Lookup("test.artifacts"); keepArtifacts != nil && keepArtifacts.Value.String() == "true" {
		directory = term.t.ArtifactDir()
	} else if directory, err = os.MkdirTemp("", "agent-tty-report-"); err != nil {
		return "", err
	}
	path = filepath.Join(directory, term.SessionID+".html")
	_, err = term.Client.RecordExport(term.getContext(), term.SessionID, client.RecordExportParams{Out: path})
	return path, err
}

// PressKeys sends named keys, such as "Down", "Ctrl+C" or "q".
func (term *Terminal) PressKeys(keys ...string) {
	term.t.Helper()
	term.SendKeys(client.SendKeysParams{Keys: keys})
}

// TypeText types the text, and does not press Enter.
func (term *Terminal) TypeText(text string) {
	term.t.Helper()
	term.Type(client.TypeParams{Text: protocol.Bytes(text)})
}

// ExpectText waits until the text is on the screen.
func (term *Terminal) ExpectText(text string) {
	term.t.Helper()
	term.Expect(client.ExpectParams{Text: []string{text}})
}

// ExpectExitCode waits until the program, or else a shell's latest command, has ended with the status.
func (term *Terminal) ExpectExitCode(exitCode int) {
	term.t.Helper()
	term.Expect(client.ExpectParams{ExitCode: &exitCode})
}

// ExpectGolden waits until the screen equals the file __snapshots__/TEST.NAME.txt in the package's directory.
// With AGENT_TTY_UPDATE_GOLDEN=1, it writes the file.
func (term *Terminal) ExpectGolden(name string, params client.ExpectParams) {
	term.t.Helper()
	fileName := escapeFileName(term.t.Name()) + "." + escapeFileName(name) + ".txt"
	params.Golden = filepath.Join(packageDirectory, "__snapshots__", fileName)
	registerInputFile(params.Golden)
	term.Expect(params)
}

// packageDirectory is read before a test can change the working directory.
var packageDirectory, _ = os.Getwd()

// escapeFileName returns a distinct, portable file name for each test name. A subtest's slash becomes a period.
func escapeFileName(name string) string {
	var escaped strings.Builder
	for _, r := range name {
		switch {
		case r == '/':
			escaped.WriteByte('.')
		case r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r):
			escaped.WriteRune(r)
		default:
			fmt.Fprintf(&escaped, "%%%02X", string(r))
		}
	}
	return escaped.String()
}

// ReadScreen returns the screen's text, after the program has reacted to the latest input.
func (term *Terminal) ReadScreen() string {
	term.t.Helper()
	return *term.Snapshot(client.SnapshotParams{Format: "text"}).Text
}
