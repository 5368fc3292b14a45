package shells

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/protocol"
)

// TestModel drives random calls against a model of the session. AGENT_TTY_MODEL_STEPS
// sets the number of calls for each shell, and AGENT_TTY_MODEL_SEED the seed.
func TestModel(t *testing.T) {
	stepCount, _ := strconv.Atoi(cmp.Or(os.Getenv("AGENT_TTY_MODEL_STEPS"), "120"))
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("AGENT_TTY_MODEL_SEED"), "1"), 10, 64)
	for index, name := range allShells {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testutil.RequirePrograms(t, allShells...)
			sandbox := testutil.NewSandbox(t)
			sandbox.WriteFile(".shrc", "PS1='$ '\n")
			sandbox.WriteFile("received", "")
			sandbox.Env = append(sandbox.Env, "ENV="+sandbox.Dir+"/.shrc")
			startSSHServer(sandbox)
			m := &model{shellSession: shellSession{sandbox, name, sandbox.CreateSession(name)}, random: rand.New(rand.NewPCG(seed, uint64(index)))}
			m.pushShell(name, false)
			for m.callCount < stepCount {
				m.takeRandomStep()
			}
			m.endJob()
			m.runCommand()
			m.assertFileEquals("ledger", m.expectedLedger)
			m.assertFileEquals("received", m.expectedReceived)
		})
	}
}

type modelShell struct {
	name     string
	pid      string
	isRemote bool
}

type jobKind uint8

const (
	noJob jobKind = iota
	readingJob
	sleepingJob
)

// model predicts the effects of calls. Each command appends its token and its shell's PID to the
// file "ledger", and each reading job appends its input to "received", so both show where input went.
type model struct {
	shellSession
	random    *rand.Rand
	shells    []modelShell
	job       jobKind
	callCount int
	history   []string

	expectedLedger, expectedReceived string
}

func (m *model) getCurrent() modelShell { return m.shells[len(m.shells)-1] }

func (m *model) failf(format string, args ...any) {
	m.T.Helper()
	recent := strings.Join(m.history[max(0, len(m.history)-12):], "\n")
	m.T.Fatalf("call %d in %v: %s\nrecent calls:\n%s\nscreen:\n%s", m.callCount, m.shells, fmt.Sprintf(format, args...), recent, m.ReadScreen(m.id))
}

func (m *model) call(verb string, args ...string) testutil.Envelope {
	if verb == "run" && m.getCurrent().isRemote {
		args = append(args, "--wrap")
	}
	m.callCount++
	m.history = append(m.history, fmt.Sprintf("%s %q", verb, args))
	return m.Run(append([]string{verb, m.id}, args...)...)
}

func (m *model) mustCall(verb string, args ...string) testutil.Envelope {
	m.T.Helper()
	result := m.call(verb, args...)
	if !result.OK {
		m.failf("the call failed: %s", result.Raw)
	}
	return result
}

func (m *model) assertField(result testutil.Envelope, path, expected string) {
	m.T.Helper()
	if result.GetField(path) != expected {
		m.failf("expected %s to be %q: %.3000s", path, expected, result.Raw)
	}
}

func (m *model) assertFileEquals(name, expected string) {
	m.T.Helper()
	if actual := m.ReadFile(name); actual != expected {
		m.failf("%s ends in\n%sexpected\n%s", name, actual[max(0, len(actual)-200):], expected[max(0, len(expected)-200):])
	}
}

func (m *model) getPIDVariable() string {
	if m.getCurrent().name == "fish" {
		return "$fish_pid"
	}
	return "$$"
}

// buildCommand returns a command that must run exactly once, in the current shell.
func (m *model) buildCommand(body string) string {
	m.expectedLedger += fmt.Sprintln(m.callCount, m.getCurrent().pid)
	return fmt.Sprintf("echo %d %s >>ledger; %s", m.callCount, m.getPIDVariable(), body)
}

func (m *model) pushShell(name string, isRemote bool) {
	m.shells = append(m.shells, modelShell{name: name, isRemote: isRemote})
	m.shells[len(m.shells)-1].pid = m.mustCall("run", "echo "+m.getPIDVariable()).GetField("output")
}

func (m *model) takeRandomStep() {
	steps := []func(){m.assertBusy, m.assertBusy, m.sendLineToJob, m.endJob}
	if m.job == noJob {
		steps = []func(){
			m.runCommand, m.runCommand, m.runCommand, m.runWithoutWaiting, m.askShell, m.typeLine,
			m.leaveText, m.interruptPrompt, m.startJob, m.startJob, m.changeShell,
		}
	}
	steps[m.random.IntN(len(steps))]()
}

func (m *model) runCommand() {
	lineCount, status := m.random.IntN(60), m.random.IntN(3)
	separator := []string{"; ", "\n", "; clear; "}[m.random.IntN(3)]
	expected := "first"
	for number := range lineCount {
		expected += fmt.Sprint("\n", number+1)
	}
	maxOutput := []int{0, 64}[m.random.IntN(2)]
	command := m.buildCommand(fmt.Sprintf("echo first%sseq %d; sh -c 'exit %d'", separator, lineCount, status))
	result := m.mustCall("run", command, "--max-output", fmt.Sprint(maxOutput))
	m.assertField(result, "outcome", "completed")
	m.assertField(result, "exitCode", fmt.Sprint(status))
	m.assertField(result, "outputTruncated", fmt.Sprint(maxOutput > 0 && len(expected) > maxOutput))
	if result.GetField("outputTruncated") == "false" {
		m.assertField(result, "output", expected)
	}
	m.assertFileEquals("ledger", m.expectedLedger)
}

func (m *model) runWithoutWaiting() {
	m.assertField(m.mustCall("run", m.buildCommand("sleep 0.01"), "--no-wait"), "outcome", "started")
}

func (m *model) askShell() {
	m.mustCall("wait", "--prompt", "--timeout", "30000")
	m.assertField(m.mustCall("ask", m.buildCommand("echo reply")), "answer", "reply")
}

func (m *model) typeLine() {
	m.mustCall("wait", "--prompt", "--timeout", "30000")
	m.mustCall("type", m.buildCommand("echo typed"), "--append-newline")
	m.mustCall("wait", "--regex", "^typed$", "--timeout", "30000")
}

func (m *model) leaveText() {
	m.mustCall("wait", "--prompt", "--timeout", "30000")
	m.mustCall("type", "echo unsubmitted >>ledger; ")
	m.runCommand()
}

func (m *model) interruptPrompt() {
	m.mustCall("wait", "--prompt", "--timeout", "30000")
	m.mustCall("send-keys", "Ctrl+C")
	m.runCommand()
}

func (m *model) startJob() {
	m.job = readingJob
	program := "cat >>received"
	if m.random.IntN(2) == 0 {
		m.job, program = sleepingJob, "sleep 600"
	}
	m.assertField(m.mustCall("run", m.buildCommand("sh -c 'echo ready; exec "+program+"'"), "--no-wait"), "outcome", "started")
	m.mustCall("wait", "--regex", "^ready$", "--timeout", "30000")
}

func (m *model) sendLineToJob() {
	if m.job != readingJob {
		return
	}
	line := fmt.Sprint("line ", m.callCount)
	m.expectedReceived += line + "\n"
	if m.random.IntN(2) == 0 {
		m.mustCall("type", line, "--append-newline")
	} else {
		m.mustCall("ask", line, "--idle-ms", "20")
	}
}

func (m *model) endJob() {
	switch m.job {
	case readingJob:
		m.mustCall("send-keys", "Ctrl+D")
	case sleepingJob:
		m.mustCall("send-keys", "Ctrl+C")
	}
	m.job = noJob
}

var inputEventPattern = regexp.MustCompile(`"type":"input_(?:run|text|keys|paste)"`)

// assertRefusal requires a run to fail with the code and to log no input. The files show that no byte arrived either.
func (m *model) assertRefusal(code protocol.ErrorCode, flags ...string) {
	logPath := filepath.Join(m.Home, "sessions", m.id, "events.jsonl")
	before := m.ReadFile(logPath)
	result := m.call("run", append([]string{"echo refused >>ledger"}, flags...)...)
	appended, isSameSegment := strings.CutPrefix(m.ReadFile(logPath), before)
	if result.Error.Code != code || isSameSegment && inputEventPattern.MatchString(appended) {
		m.failf("expected %s and no input, got %s\n%s", code, result.Raw, appended)
	}
}

func (m *model) assertBusy() {
	flags := [][]string{nil, {"--no-wait"}, {"--wrap"}}[m.random.IntN(3)]
	if m.getCurrent().isRemote && len(flags) > 0 && flags[0] == "--wrap" {
		flags = nil
	}
	m.assertRefusal(protocol.CodeSessionBusy, append(flags, "--timeout", "30")...)
}

func (m *model) changeShell() {
	const maxDepth = 3
	switch choice := m.random.IntN(5); {
	case len(m.shells) > 1 && (choice < 2 || len(m.shells) == maxDepth):
		m.endShell(m.random.IntN(2) == 0)
	case choice == 2 && !m.getCurrent().isRemote:
		m.mustCall("run", m.buildCommand("./connect refused bash"), "--no-wait")
		m.assertRefusal(protocol.CodeNotAShell, "--wrap")
	case choice == 3 || m.getCurrent().isRemote:
		name := posixShells[m.random.IntN(len(posixShells))]
		m.mustCall("run", m.buildCommand("./connect accepted "+name), "--no-wait")
		m.pushShell(name, true)
	default:
		name := allShells[m.random.IntN(len(allShells))]
		m.assertField(m.mustCall("run", m.buildCommand(name)), "outcome", "shellStarted")
		m.pushShell(name, false)
	}
}

func (m *model) endShell(isKilled bool) {
	if isKilled {
		m.assertField(m.mustCall("run", m.buildCommand("kill -9 "+m.getPIDVariable())), "outcome", "shellExited")
		m.assertRefusal(protocol.CodeNotAShell)
	} else {
		m.assertField(m.mustCall("run", m.buildCommand("exit 0")), "outcome", "completed")
	}
	m.shells = m.shells[:len(m.shells)-1]
	m.mustCall("wait", "--prompt", "--timeout", "30000")
}
