package session

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session/platform"
	"agent-tty/session/shell"
)

// fakeTerminal implements platform.Terminal. The test plays the program, in synctest's virtual time.
type fakeTerminal struct {
	isReadVisible bool
	output        chan string
	input         chan string
	exitOnce      sync.Once

	mutex     sync.Mutex
	mode      platform.TerminalMode
	process   platform.Process
	isReading bool
	written   string
}

var (
	canonicalMode = platform.TerminalMode{Echo: true, Canonical: true, OutputProcessing: true}
	editorMode    = platform.TerminalMode{OutputProcessing: true}
)

func (f *fakeTerminal) update(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
}

func (f *fakeTerminal) Read(buffer []byte) (int, error) {
	text, isOpen := <-f.output
	if !isOpen {
		return 0, io.EOF
	}
	return copy(buffer, text), nil
}

func (f *fakeTerminal) Write(data []byte, _ time.Duration) (int, error) {
	f.update(func() { f.written, f.isReading = f.written+string(data), false })
	f.input <- string(data)
	return len(data), nil
}

func (f *fakeTerminal) Teardown(platform.ProcessTree, bool) []platform.Process {
	f.exitOnce.Do(func() { close(f.output) })
	return nil
}

func (f *fakeTerminal) DiscardPendingInput() {
	for len(f.input) > 0 {
		<-f.input
	}
}

func (f *fakeTerminal) GetActivity() (activity platform.Activity) {
	activity.WaitStateUnknown = !f.isReadVisible
	f.update(func() { activity.Reading = f.isReadVisible && f.isReading })
	activity.Blocked = activity.Reading
	return activity
}

func (f *fakeTerminal) GetMode() (mode platform.TerminalMode) {
	f.update(func() { mode = f.mode })
	return mode
}

func (f *fakeTerminal) GetForeground() (process platform.Process, ok bool) {
	f.update(func() { process = f.process })
	return process, true
}

func (f *fakeTerminal) getWritten() (written string) {
	f.update(func() { written = f.written })
	return written
}

func (*fakeTerminal) Resize(_, _, _, _ int) error        { return nil }
func (*fakeTerminal) Signal(string) error                { return nil }
func (*fakeTerminal) GetPID() int                        { return 1 }
func (*fakeTerminal) GetExitStatus() platform.ExitStatus { return platform.ExitStatus{} }
func (f *fakeTerminal) HasPendingInput() bool            { return len(f.input) > 0 }
func (*fakeTerminal) HasPendingOutput() bool             { return false }

// fakeProgram is the program's side of a session on a fakeTerminal.
type fakeProgram struct {
	*fakeTerminal
	session *Session
	nonce   string
}

func (p *fakeProgram) setForeground(name string, mode platform.TerminalMode) {
	p.update(func() {
		p.process, p.mode = platform.Process{Name: name, Args: []string{name}, Image: name, Script: name != "zsh"}, mode
	})
}

func (p *fakeProgram) writeOutput(text string) {
	p.output <- text
	time.Sleep(time.Microsecond) // virtual time advances only after the session has processed it
}

func (p *fakeProgram) formatMarker(kind, status string) string {
	return "\x1b]133;att=" + p.nonce + ";" + kind + ";" + status + ";key;1;/" + p.nonce + "\a"
}

// readUntil blocks in a read until the input ends in suffix. It echoes as the mode or a line editor would.
func (p *fakeProgram) readUntil(suffix string, isEchoed bool) (text string) {
	for !strings.HasSuffix(text, suffix) {
		p.update(func() { p.isReading = len(p.input) == 0 })
		part := <-p.input
		text += part
		if isEchoed {
			p.writeOutput(strings.ReplaceAll(part, "\r", "\r\n"))
		}
	}
	return text
}

func (p *fakeProgram) showShellPrompt(status string) {
	p.setForeground("zsh", editorMode)
	p.writeOutput(p.formatMarker("D", status) + "$ " + p.formatMarker("B", status))
}

// startCommand plays the shell's key binding, and puts the job in the foreground.
func (p *fakeProgram) startCommand(job string) {
	p.readUntil(shell.LoadKey, false)
	p.setForeground(job, canonicalMode)
	p.writeOutput(p.formatMarker("L", "0") + job + "\r\n" + p.formatMarker("C", "0"))
}

// testOnFakeTerminal runs the test with and without visibility of reads, as on Linux and on macOS.
func testOnFakeTerminal(t *testing.T, name string, play func(*fakeProgram), test func(*testing.T, *fakeProgram)) {
	for visibility, isReadVisible := range map[string]bool{"visible": true, "unknown": false} {
		t.Run(visibility, func(t *testing.T) {
			sessionDir := home.SessionDir{Home: home.Home(t.TempDir()), ID: "01ARZ3NDEKTSV4RRFFQ69G5FAV"}
			if err := os.MkdirAll(sessionDir.Path(), 0o700); err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				program := startFakeSession(t, sessionDir, name, isReadVisible)
				var playing sync.WaitGroup
				playing.Go(func() { play(program) })
				test(t, program)
				playing.Wait()
				if err := program.session.Destroy(t.Context(), true, true); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func startFakeSession(t *testing.T, sessionDir home.SessionDir, name string, isReadVisible bool) *fakeProgram {
	manifest := protocol.Manifest{SessionID: sessionDir.ID, Status: protocol.StatusRunning, Cols: 40, Rows: 10}
	files := scriptDirectory(sessionDir.Path())
	s := newSession(sessionDir, manifest, files)
	terminal := &fakeTerminal{isReadVisible: isReadVisible, output: make(chan string), input: make(chan string, 64)}
	program := &fakeProgram{fakeTerminal: terminal, session: s, nonce: "0123456789abcdef"}
	program.setForeground(name, canonicalMode)
	s.shell.State = shell.NewState(files, program.nonce)
	s.shell.PrepareProgram(shell.Program{Args: []string{name}})
	s.pty, s.state = terminal, record.NewState(GetInitialTerminal(&manifest))
	var err error
	if s.log, err = record.Create(s.Log(), s.state, 1<<30); err != nil {
		t.Fatal(err)
	}
	s.lifecycle.begin()
	return program
}
