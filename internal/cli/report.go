package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"time"

	"golang.org/x/term"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

type envelope struct {
	OK        bool            `json:"ok"`
	Command   string          `json:"command"`
	Timestamp protocol.Time   `json:"timestamp"`
	Result    any             `json:"result,omitempty"`
	Error     *protocol.Error `json:"error,omitempty"`
}

// reportResult prints the outcome. With --json, a failure that comes with a result sets only the exit status.
func (a *app) reportResult(result any, text string, failure *protocol.Error) {
	if failure != nil {
		a.exitStatus = failure.Code.ExitStatus()
	}
	if a.json {
		message := envelope{OK: result != nil, Command: a.command, Timestamp: protocol.Now(), Result: result}
		if result == nil {
			message.Error = failure
		}
		a.checkWrite(writeEnvelope(a.stdout, &message))
		return
	}
	if text != "" {
		a.printText(text)
	}
	for _, line := range listDiagnostics(result, failure) {
		fmt.Fprintln(a.stderr, operation.EscapeControls(line))
	}
	hint := getNextStepHint(result)
	if hint != "" && a.settings.LogLevel != "warn" && a.settings.LogLevel != "error" && isTerminal(a.stderr) {
		fmt.Fprintln(a.stderr, "[NEXT]", hint)
	}
}

// writeEnvelope streams the encoding, so that a large result is not held in memory a second time.
func writeEnvelope(output io.Writer, message *envelope) error {
	encoder := jsontext.NewEncoder(c1EscapingWriter{output},
		json.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	return jsonv2.MarshalEncode(encoder, message)
}

// c1EscapingWriter escapes U+0080 to U+009F, which JSON allows in a string and terminals interpret as controls.
// jsontext writes whole tokens, so no character is split between writes.
type c1EscapingWriter struct{ output io.Writer }

func (w c1EscapingWriter) Write(data []byte) (int, error) {
	const leadByte = 0xc2
	if bytes.IndexByte(data, leadByte) < 0 {
		return w.output.Write(data)
	}
	escaped := make([]byte, 0, len(data))
	for i := 0; i < len(data); i++ {
		if data[i] == leadByte && i+1 < len(data) && data[i+1] < 0xa0 {
			i++
			escaped = fmt.Appendf(escaped, `\u%04x`, data[i])
		} else {
			escaped = append(escaped, data[i])
		}
	}
	_, err := w.output.Write(escaped)
	return len(data), err
}

// printText writes text to standard output, with a final line feed.
func (a *app) printText(text string) {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(a.stdout, text)
	a.checkWrite(err)
}

func (a *app) checkWrite(err error) {
	if err != nil && a.exitStatus == protocol.ExitOK {
		fmt.Fprintf(a.stderr, "%s: cannot print the result: %v\n", protocol.CodeStorageWrite, err)
		a.exitStatus = protocol.CodeStorageWrite.ExitStatus()
	}
}

// listDiagnostics returns the lines for standard error: a notice, the failure, or a command's exit status.
func listDiagnostics(result any, failure *protocol.Error) (lines []string) {
	if result != nil {
		if notice := reflect.ValueOf(result).Elem().FieldByName("Notice"); notice.IsValid() && notice.String() != "" {
			lines = append(lines, "agent-tty: "+strings.ReplaceAll(notice.String(), "\n", "\nagent-tty: "))
		}
	}
	if failure != nil {
		if screen := strings.TrimRight(cmp.Or(failure.Details.Screen, failure.Details.Output), "\n"); screen != "" {
			lines = append(lines, "| "+strings.ReplaceAll(screen, "\n", "\n| "))
		}
		return append(lines, fmt.Sprintf("%s: %s", failure.Code, failure.Message), "hint: "+failure.Hint)
	}
	if run, ok := result.(*protocol.RunResult); ok && run.RunCompletion != nil {
		if run.Outcome == protocol.OutcomeSessionExited {
			lines = append(lines, "[the shell exited]")
		}
		if run.Outcome == protocol.OutcomeAwaitingInput {
			lines = append(lines, "[awaiting input]")
		}
		if run.ExitCode != nil && *run.ExitCode != 0 {
			lines = append(lines, fmt.Sprintf("[exit status %d]", *run.ExitCode))
		}
	}
	return lines
}

func getNextStepHint(result any) string {
	switch result := result.(type) {
	case *protocol.CreateResult:
		return fmt.Sprintf("agent-tty run %s COMMAND, or agent-tty attach %[1]s", result.SessionID)
	case *protocol.RunResult:
		if result.RunCompletion == nil {
			return "agent-tty wait ID --text TEXT, or --prompt"
		}
	case *protocol.DestroyResult:
		return "agent-tty record export ID --out FILE.webm; agent-tty gc removes the files"
	}
	return ""
}

func isTerminal(output io.Writer) bool {
	file, isFile := output.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// newProgressBar returns a function that draws a progress bar after a short delay, or nil if stderr is not a terminal.
func (a *app) newProgressBar() func(fraction float64) {
	if !isTerminal(a.stderr) {
		return nil
	}
	const barWidth, initialDelay, redrawInterval = 30, 300 * time.Millisecond, 100 * time.Millisecond
	nextDraw, isDrawn := time.Now().Add(initialDelay), false
	return func(fraction float64) {
		if fraction >= 1 && isDrawn {
			fmt.Fprint(a.stderr, "\r\x1b[K")
		} else if fraction < 1 && time.Now().After(nextDraw) {
			nextDraw, isDrawn = time.Now().Add(redrawInterval), true
			fmt.Fprintf(a.stderr, "\r[%-*s] %3.0f%%", barWidth, strings.Repeat("#", int(fraction*barWidth)), 100*fraction)
		}
	}
}
