package platform

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/term"
)

const roleVariable = "PLATFORM_TEST_ROLE"

// TestMain lets the test binary stand in for the programs that the tests start.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		m.Run()
	case "flood":
		for i := range 300 {
			fmt.Println("line", i)
		}
		fmt.Print("last-word")
		os.Exit(3)
	case "echo":
		fmt.Println("ready")
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		cols, rows, _ := term.GetSize(int(os.Stdout.Fd()))
		fmt.Printf("got=%s,%dx%d\n", strings.TrimSpace(line), cols, rows)
	case "interruptible":
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		fmt.Println("ready")
		<-interrupts
		os.Exit(9)
	case "spin":
		for fmt.Println("ready"); time.Now().Unix() > 0; {
			continue
		}
	case "parent":
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), roleVariable+"=sleep")
		Detach(child)
		if child.Start() == nil {
			fmt.Println("ready")
		}
		time.Sleep(time.Hour)
	case "owner":
		t, err := Start(buildProgram("sleep"))
		if err == nil {
			fmt.Println(t.GetPID())
			time.Sleep(time.Hour)
		}
	case "sleep":
		time.Sleep(time.Hour)
	}
}

func buildProgram(role string, args ...string) Program {
	self, _ := os.Executable()
	env := append(os.Environ(), roleVariable+"="+role)
	return Program{Path: self, Args: append([]string{self}, args...), Env: env, Dir: os.TempDir(), Cols: 80, Rows: 24}
}

func startProgram(t *testing.T, p Program) *PTY {
	pty, err := Start(p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pty.Teardown(ProcessTree{}, true) })
	return pty
}

func startAndWaitReady(t *testing.T, p Program) *PTY {
	pty := startProgram(t, p)
	for output, buf := "", make([]byte, 4096); !strings.Contains(output, "ready"); {
		n, err := pty.Read(buf)
		output += string(buf[:n])
		if err != nil {
			t.Fatalf("the program ended with %q", output)
		}
	}
	return pty
}

func assertExitStatus(t *testing.T, pty *PTY, expected ExitStatus) string {
	t.Helper()
	output, _ := io.ReadAll(pty)
	if actual := pty.GetExitStatus(); actual != expected {
		t.Errorf("ended with %+v, expected %+v, after %q", actual, expected, output)
	}
	return string(output)
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until", description)
		}
	}
}

func TestFinalOutputPrecedesEOF(t *testing.T) {
	pty := startProgram(t, buildProgram("flood"))
	if output := assertExitStatus(t, pty, ExitStatus{Code: 3}); !strings.Contains(output, "last-word") {
		t.Errorf("the final output is missing from %q", output)
	}
	if _, err := pty.Write([]byte("late"), time.Second); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Write after exit returned %v, expected io.ErrClosedPipe", err)
	}
}

func TestInputAndSizeReachTheProgram(t *testing.T) {
	pty := startAndWaitReady(t, buildProgram("echo"))
	if _, err := pty.Write([]byte("héllo\r"), time.Minute); err != nil {
		t.Fatal(err)
	}
	if output := assertExitStatus(t, pty, ExitStatus{}); !strings.Contains(output, "got=héllo,80x24") {
		t.Errorf("got %q", output)
	}
}

func TestInterrupt(t *testing.T) {
	pty := startAndWaitReady(t, buildProgram("interruptible"))
	if err := pty.Signal("SIGINT"); err != nil {
		t.Fatal(err)
	}
	assertExitStatus(t, pty, ExitStatus{Code: 9})
}

func TestBusyProgramIsDetectedAndKilled(t *testing.T) {
	pty := startAndWaitReady(t, buildProgram("spin"))
	if a := pty.GetActivity(); !a.Busy || a.Reading {
		t.Errorf("a spinning program is %+v", a)
	}
	if err := pty.Signal("SIGKILL"); err != nil {
		t.Fatal(err)
	}
	assertExitStatus(t, pty, ExitStatus{Code: exitCodeKilled, Signal: "SIGKILL"})
}

func TestIdleProgramHasUnknownWaitState(t *testing.T) {
	pty := startAndWaitReady(t, buildProgram("echo"))
	waitUntil(t, "the program is idle", func() bool { return pty.GetActivity() == Activity{WaitStateUnknown: true} })
}

func TestForegroundHasItsIdentityAndArguments(t *testing.T) {
	expected := buildProgram("echo", `two "words"`, `dir\`)
	pty := startAndWaitReady(t, expected)
	p, ok := pty.GetForeground()
	hasName := p.Name+".exe" == filepath.Base(expected.Path)
	if !ok || p.ProcessIdentity != GetIdentity(pty.GetPID()) || !hasName || !slices.Equal(p.Args, expected.Args) {
		t.Errorf("got %+v, expected %+v with %q", p, GetIdentity(pty.GetPID()), expected.Args)
	}
}

func TestTeardownTerminatesDetachedChild(t *testing.T) {
	pty := startAndWaitReady(t, buildProgram("parent"))
	before := pty.listJobProcesses()
	if len(before) < 2 {
		t.Fatalf("the job object has %+v, expected at least 2 processes", before)
	}
	if survivors := pty.Teardown(ProcessTree{}, false); len(survivors) > 0 {
		t.Errorf("%+v survived", survivors)
	}
	for _, p := range before {
		waitUntil(t, p.Name+" has exited", func() bool { return !IsAlive(p.ProcessIdentity) })
	}
}

func TestProgramExitsWithItsDaemon(t *testing.T) {
	p := buildProgram("owner")
	daemon := exec.Command(p.Path)
	daemon.Env = p.Env
	Detach(daemon)
	out, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	pid, _ := strconv.Atoi(strings.TrimSpace(line))
	child := GetIdentity(pid)
	if !IsAlive(child) {
		t.Errorf("%+v does not run", child)
	}
	Kill(GetIdentity(daemon.Process.Pid))
	_ = daemon.Wait()
	waitUntil(t, "the program has exited", func() bool { return !IsAlive(child) })
}

func TestBatchFileInPathWithSpacesReceivesQuotedArgument(t *testing.T) {
	program := buildProgram("")
	program.Path = filepath.Join(t.TempDir(), "print arguments.cmd")
	program.Args = []string{program.Path, "two words"}
	if err := os.WriteFile(program.Path, []byte("@echo [%~1]\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if output := assertExitStatus(t, startProgram(t, program), ExitStatus{}); !strings.Contains(output, "[two words]") {
		t.Errorf("output is %q, expected [two words]", output)
	}
}
