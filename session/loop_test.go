package session

import (
	"strings"
	"testing"
	"time"

	"agent-tty/protocol"
	"agent-tty/session/platform"
	"agent-tty/session/readiness"
	"agent-tty/session/shell"
)

func TestRunReturnsOutputAndStatus(t *testing.T) {
	testOnFakeTerminal(t, "zsh", func(p *fakeProgram) {
		time.Sleep(2 * time.Second)
		p.showShellPrompt("0")
		p.startCommand("make")
		time.Sleep(20 * time.Second)
		p.writeOutput("failed\r\n")
		p.showShellPrompt("2")
	}, func(t *testing.T, p *fakeProgram) {
		result, err := p.session.Run(t.Context(), Command{Text: "make", Timeout: time.Minute})
		if err != nil || result.Output != "failed" || *result.ExitCode != 2 || result.DurationMs/1000 != 22 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestBusyShellIsSentNothing(t *testing.T) {
	testOnFakeTerminal(t, "zsh", func(p *fakeProgram) {
		p.showShellPrompt("0")
		p.startCommand("cat")
		p.update(func() { p.isReading = true })
	}, func(t *testing.T, p *fakeProgram) {
		if _, err := p.session.Run(t.Context(), Command{Text: "cat", NoWait: true, Timeout: time.Minute}); err != nil {
			t.Fatal(err)
		}
		for _, command := range []Command{{}, {NoWait: true}, {Wrap: true}} {
			command.Text, command.Timeout = "make", time.Minute
			if _, err := p.session.Run(t.Context(), command); !protocol.HasCode(err, protocol.CodeSessionBusy) {
				t.Errorf("%+v: got %v", command, err)
			}
		}
		if written := p.getWritten(); written != shell.LoadKey {
			t.Errorf("the terminal received %q", written)
		}
	})
}

func TestAskOutlastsSilence(t *testing.T) {
	testOnFakeTerminal(t, "python", func(p *fakeProgram) {
		p.writeOutput(">>> ")
		p.readUntil("\r", true)
		p.writeOutput("a\r\n")
		time.Sleep(time.Minute)
		p.writeOutput("b\r\n>>> ")
		p.update(func() { p.isReading = true })
	}, func(t *testing.T, p *fakeProgram) {
		result, err := p.session.Ask(t.Context(), Question{Text: "slow()", IdleTime: 500 * time.Millisecond, Timeout: time.Hour})
		if err != nil || result.Answer != "a\nb" || !result.Complete {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestAskWithoutAPromptIsCompleteOnlyIfReadsAreVisible(t *testing.T) {
	testOnFakeTerminal(t, "tr", func(p *fakeProgram) {
		p.writeOutput(strings.ToUpper(p.readUntil("\r", true)) + "\n")
		p.update(func() { p.isReading = true })
	}, func(t *testing.T, p *fakeProgram) {
		result, err := p.session.Ask(t.Context(), Question{Text: "hi", IdleTime: 500 * time.Millisecond, Timeout: time.Hour})
		if err != nil || result.Answer != "HI" || result.Complete != p.isReadVisible {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestSecretWaitsForItsQuestionBehindARelay(t *testing.T) {
	testOnFakeTerminal(t, "ssh", func(p *fakeProgram) {
		p.setForeground("ssh", platform.TerminalMode{})
		p.writeOutput("Welcome\r\n")
		time.Sleep(10 * time.Second)
		p.writeOutput("Passwort: ")
		p.readUntil("hunter2", false)
	}, func(t *testing.T, p *fakeProgram) {
		options := InputOptions{IsSecret: true, SecretTimeout: 6 * time.Second}
		if _, err := p.session.Type(t.Context(), []byte("hunter2"), 0, options); !protocol.HasCode(err, protocol.CodeWaitTimeout) || p.getWritten() != "" {
			t.Errorf("before the question: %v, and %q was written", err, p.getWritten())
		}
		if _, err := p.session.Type(t.Context(), []byte("hunter2"), 0, options); err != nil {
			t.Error(err)
		}
	})
}

func TestFirstInputDoesNotDependOnTheProgramName(t *testing.T) {
	for _, name := range []string{"sleep", "/bin/sleep"} {
		testOnFakeTerminal(t, name, func(*fakeProgram) {}, func(t *testing.T, p *fakeProgram) {
			start, expected := time.Now(), readiness.StartupSleepTimeout
			if p.isReadVisible {
				expected = readiness.SlowStartTimeout
			}
			_, err := p.session.Type(t.Context(), []byte("a"), 0, InputOptions{})
			if elapsed := time.Since(start); err != nil || elapsed < expected || elapsed > expected+readiness.MaxPollInterval {
				t.Errorf("%s: took %v, expected %v; %v", name, elapsed, expected, err)
			}
		})
	}
}

func TestOpenSynchronizedUpdateIsDrawnAtItsTimeout(t *testing.T) {
	testOnFakeTerminal(t, "tui", func(p *fakeProgram) { p.writeOutput("\x1b[?2026hpartial") }, func(t *testing.T, p *fakeProgram) {
		for _, expected := range []string{"", "partial"} {
			time.Sleep(readiness.SynchronizedUpdateTimeout * 3 / 4)
			if screen := strings.TrimSpace(p.session.GetForegroundState(nil).Screen); screen != expected {
				t.Errorf("the screen is %q, expected %q", screen, expected)
			}
		}
	})
}
