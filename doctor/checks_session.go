package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/protocol"
	"agent-tty/record"
)

func (t *checkRun) getSessionDir() home.SessionDir {
	return home.SessionDir{Home: t.caller.Home, ID: t.caller.Selected}
}

func checkProbeResponds(t *checkRun) string {
	t.startProbeAtPrompt()
	t.assertEqual("the program's size", t.submitLine("size", `^\d+x\d+$`), "80x24")
	return "a program started on a PTY and responded"
}

func listSpawnChecks() []check {
	return append([]check{
		{"spawn", checkProbeResponds},
		{"spawn-environment", func(t *checkRun) string {
			t.createSession(protocol.CreateParams{Command: t.buildProbeCommand(), Env: []string{"PROBE=is set"}})
			t.waitForText(strings.TrimSpace(probePrompt))
			t.submitLine("env PROBE", "^is set$")
			t.submitLine("env TERM", "^xterm-256color$")
			return "the program has --env and TERM"
		}},
		{"spawn-cwd", func(t *checkRun) string {
			t.startProbeAtPrompt()
			dir := callOperation(t, commands.Ask, func(p *protocol.AskParams) { p.Prompt = new(protocol.Bytes("cwd")) }).Answer
			actual, _ := os.Stat(dir)
			expected, _ := os.Stat(t.cwd)
			t.assert(os.SameFile(actual, expected), "the program is in %q, not %q", dir, t.cwd)
			return "the program is in " + dir
		}},
		{"spawn-early-input", func(t *checkRun) string {
			t.startProbe()
			t.submitLine("early", formatReceipt("early"))
			t.assert(strings.Count(t.readScreen("text"), "early") == 2, "the screen shows %q", t.readScreen("text"))
			return "input straight after create was echoed once, and read"
		}},
		{"spawn-missing-program", func(t *checkRun) string {
			t.assertErrorCode(protocol.CodeInvalidInput, func() {
				t.createSession(protocol.CreateParams{Command: []string{filepath.Join(string(t.caller.Home), "missing")}})
			})
			return "create failed"
		}},
	}, listShellChecks()...)
}

func formatExitCode(code *int) string {
	if code == nil {
		return "none"
	}
	return strconv.Itoa(*code)
}

// styledOutput has attributes, colours, wide characters and a moved cursor.
const styledOutput = "\x1b[1mb\x1b[0;2md\x1b[0;7mi\x1b[0;38;2;1;2;3mc\x1b[m \u4e16e\u0301\x1b[5;9H\x1b[4;44mplaced\x1b[m\x1b[3;2H"

func listReadChecks() []check {
	return []check{
		{"screen-text", func(t *checkRun) string {
			t.runPrintProbe("wrong\rright \u4e16\u754c\r\n\x1b[3Cgone\x1b[2K\rsecond")
			t.assertEqual("the screen", t.readScreen("text"), "right \u4e16\u754c\nsecond")
			return "overwritten and erased text is gone"
		}},
		{"screen-attributes", func(t *checkRun) string {
			t.runPrintProbe(styledOutput)
			expected := []protocol.Cell{
				{Char: "b", Bold: true}, {Char: "d", Dim: true}, {Char: "i", Inverse: true}, {Char: "c", Fg: "#010203"},
			}
			rows := t.takeSnapshot("structured").Cells
			isEqual := len(rows) > 0 && len(rows[0].Cells) > 4 && reflect.DeepEqual(rows[0].Cells[:4], expected)
			t.assert(isEqual, "the cells are %.400s", protocol.Marshal(rows, ""))
			return "cells are bold, dim, inverse and coloured"
		}},
		{"screen-alternate", func(t *checkRun) string {
			t.startProbe("raw", "main\x1b[?1049h\x1b[H\x1b]2;a title\a", endOfInput)
			t.waitForText(probeReady)
			s := t.takeSnapshot("text")
			t.assertEqual("the screen", t.readScreen("text"), probeReady)
			t.assert(s.IsAltScreen && s.Title == "a title", "isAltScreen is %v and the title %q", s.IsAltScreen, s.Title)
			return "the alternate screen and the title are reported"
		}},
		{"ansi-repaint", checkANSIRepaint},
		{"wait-scrolled-text", func(t *checkRun) string {
			t.startProbeAtPrompt()
			t.submitLine("count 5000", "^line 7$")
			return "a line that scrolled past was found"
		}},
		{"wait-timeout", func(t *checkRun) string {
			t.startProbeAtPrompt()
			t.assertErrorCode(protocol.CodeWaitTimeout, func() {
				callOperation(t, commands.Wait, func(p *protocol.WaitParams) { p.Text, p.Timeout = []string{"never printed"}, 5 })
			})
			return "a wait for absent text timed out"
		}},
		{"wait-input", func(t *checkRun) string {
			t.requireCapability("wait-input")
			t.startProbe()
			t.waitFor(protocol.WaitConditions{Input: true})
			t.assertEqual("the screen", t.readScreen("text"), strings.TrimSpace(probePrompt))
			return "the wait returned after the program's prompt"
		}},
		{"ask", func(t *checkRun) string {
			t.startProbeAtPrompt()
			result := callOperation(t, commands.Ask, func(p *protocol.AskParams) { p.Prompt = new(protocol.Bytes("count 2")) })
			t.assertEqual("the answer", result.Answer, "line 1\nline 2\ncounted")
			return "the answer has no echo and no prompt"
		}},
		{"history", func(t *checkRun) string {
			t.startProbeAtPrompt()
			t.submitLine("count 5000", "^counted$")
			lines := callOperation(t, commands.History, func(p *protocol.HistoryParams) { p.Pattern = `^line \d+$` }).Lines
			t.assert(len(lines) == 5000, "the history has %d of 5000 lines", len(lines))
			for i, line := range lines {
				t.assertEqual("a line", line.Text, fmt.Sprint("line ", i+1))
			}
			return "history has 5000 lines, in order"
		}},
		{"subscribe", checkSubscribe},
		{"replay-equals-live", func(t *checkRun) string {
			t.startProbe("raw", styledOutput, endOfInput)
			t.waitForText(probeReady)
			live := t.takeSnapshot("structured")
			t.destroySession()
			ended := t.takeSnapshot("structured")
			past := callOperation(t, commands.Snapshot, func(p *protocol.SnapshotParams) {
				p.AtSeq, p.IncludeCells = &live.CapturedAtSeq, true
			})
			t.assertEqual("the ended session's screenHash", ended.ScreenHash, live.ScreenHash)
			t.assert(reflect.DeepEqual(past, live), "the replay at seq %d differs from the live screen", live.CapturedAtSeq)
			return "text, cells and cursor are the same"
		}},
	}
}

func checkSubscribe(t *checkRun) string {
	t.startProbeAtPrompt()
	var output []byte
	var last record.Event
	eventCount := int64(0)
	callOperation(t, commands.Subscribe, func(p *protocol.SubscribeParams) {
		p.Sink = func(line []byte) error {
			// Input that is sent once the stream has begun proves that it is live.
			if eventCount == 0 {
				t.submitLine("count 500", "^counted$")
				t.destroySession()
			}
			t.recordError(record.ParseLine(line, &last))
			t.assert(last.Seq == eventCount, "event %d has seq %d", eventCount, last.Seq)
			eventCount++
			if last.Type == record.Output {
				output = append(output, last.Data...)
			}
			return t.err
		}
	})
	t.assert(strings.Contains(string(output), "line 500"), "the stream is missing the program's output")
	t.assertEqual("the last event", string(last.Type), string(record.Exit))
	return "no gap from the first event to the exit"
}

func listArtifactChecks() []check {
	export := func(t *checkRun, format string, redact ...string) *protocol.ExportResult {
		return callOperation(t, commands.Export, func(p *protocol.ExportParams) { p.Format, p.Redact = format, redact })
	}
	return []check{
		{"screenshot-png", func(t *checkRun) string {
			t.runPrintProbe(testPattern)
			shot := callOperation(t, commands.Screenshot, nil)
			message, err := verifyTestPattern(shot.ArtifactPath, shot.MissingGlyphs, decodePNG)
			t.recordError(err)
			return message
		}},
		{"export-webm", func(t *checkRun) string {
			t.runPrintProbe(testPattern)
			video := export(t, "webm")
			message, err := verifyTestPattern(video.ArtifactPath, video.MissingGlyphs, decodeWebM)
			t.recordError(err)
			return message
		}},
		{"export-asciicast", func(t *checkRun) string {
			t.runPrintProbe(styledOutput)
			shot, cast := callOperation(t, commands.Screenshot, nil), export(t, "asciicast").ArtifactPath
			rendered := callOperation(t, commands.Render, func(p *protocol.RenderParams) { p.Cast, p.Out = cast, cast+".png" })
			t.assertEqual("the digest of the recording's last screen", rendered.SHA256, shot.SHA256)
			return "the cast's final frame equals the session's screenshot"
		}},
		{"export-redacted", func(t *checkRun) string {
			t.runPrintProbe("token=ab\x1b[1mc123\x1b[m.")
			text := t.readFile(export(t, "text", `abc\d+`).ArtifactPath)
			t.assertEqual("the transcript", strings.TrimSpace(text), "token=******.")
			return "a match that changes style in the middle is masked"
		}},
	}
}

func listExitChecks() []check {
	return []check{
		{"exit-status", func(t *checkRun) string {
			t.startProbe("print", "final output", "7")
			t.assertEqual("the status", formatExitCode(t.waitFor(protocol.WaitConditions{Exit: true}).ExitCode), "7")
			t.assertEqual("the screen", t.readScreen("text"), "final output")
			t.assertErrorCode(protocol.CodeSessionNotRunning, func() { t.sendKeys("x") })
			return "the status and the last output are kept, and input is refused"
		}},
		{"teardown-descendant", checkTeardown},
	}
}

// checkTeardown makes the descendant hold a file lock, which is a portable liveness check.
func checkTeardown(t *checkRun) string {
	t.requireCapability("teardown-orphans")
	t.startProbeAtPrompt()
	if t.err != nil {
		return ""
	}
	lockDir, err := home.Home(t.getSessionDir().Path()).CreateSession()
	t.recordError(err)
	t.submitLine("detach "+lockDir.ID+" "+string(lockDir.Home), "^holding$")
	t.assert(lockDir.IsLive(), "the descendant did not take its lock")
	t.destroySession()
	t.assert(!lockDir.IsLive(), "the descendant outlived destroy")
	return "a descendant in a new session was terminated"
}
