package doctor

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"agent-tty/home"
	"agent-tty/session/platform"
)

// ProbeCommand is the hidden argument that makes this binary run as the probe.
const ProbeCommand = "__probe"

const (
	probePrompt = "probe> "
	probeReady  = "probe is ready"
)

// Probe is the program that the checks drive, so that they need nothing installed.
// With no arguments it takes commands at a prompt. Otherwise:
//
//	print TEXT STATUS   print the text and exit
//	raw SETUP END       print SETUP in raw mode, and report all input up to END
//	reads               in raw mode, report each read by itself
//	hold HOME ID        take a session's lock, and ignore SIGHUP
func Probe(args []string) (status int) {
	enableEscapeSequences()
	var err error
	switch {
	case len(args) == 0:
		err = runProbePrompt()
	case args[0] == "print" && len(args) == 3:
		fmt.Print(args[1])
		status, err = strconv.Atoi(args[2])
	case args[0] == "raw" && len(args) == 3:
		var input []byte
		err = readRaw(args[1], func(read []byte) {
			input = append(input, read...)
			if payload, ended := bytes.CutSuffix(input, []byte(args[2])); ended {
				fmt.Print(formatReceipt(string(payload)), "\r\n")
				input = nil
			}
		})
	case args[0] == "reads":
		err = readRaw("", func(read []byte) { fmt.Print(formatReceipt(string(read)), " ") })
	case args[0] == "hold" && len(args) == 3:
		err = holdSessionLock(home.SessionDir{Home: home.Home(args[1]), ID: args[2]})
	default:
		err = errors.New(ProbeCommand + " is internal to `agent-tty test`")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return status
}

// formatReceipt returns the probe's report of input.
func formatReceipt(input string) string {
	if len(input) > 60 {
		return fmt.Sprintf("got %d bytes with CRC %08x;", len(input), crc32.ChecksumIEEE([]byte(input)))
	}
	return fmt.Sprintf("got %+q;", input)
}

func readRaw(setup string, report func([]byte)) error {
	if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return err
	}
	fmt.Print(setup, probeReady, "\r\n")
	for buf := make([]byte, 4096); ; {
		n, err := os.Stdin.Read(buf)
		if err != nil {
			return err
		}
		report(buf[:n])
	}
}

func runProbePrompt() error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		for range interrupts {
			fmt.Println("interrupted")
		}
	}()
	for in := bufio.NewReader(os.Stdin); ; {
		fmt.Print(probePrompt)
		line, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		command, arg, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		answer, err := executeProbeCommand(command, arg)
		if err != nil {
			return err
		}
		fmt.Println(answer)
	}
}

func executeProbeCommand(command, arg string) (string, error) {
	switch command {
	case "size":
		cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
		return fmt.Sprintf("%dx%d", cols, rows), err
	case "cwd":
		return os.Getwd()
	case "env":
		return os.Getenv(arg), nil
	case "count":
		n, err := strconv.Atoi(arg)
		var lines []byte
		for i := range n {
			lines = fmt.Appendf(lines, "line %d\n", i+1)
		}
		return string(lines) + "counted", err
	case "secret":
		fmt.Print("password: ")
		secret, err := term.ReadPassword(int(os.Stdin.Fd()))
		return fmt.Sprintf("\nthe secret has %d bytes", len(secret)), err
	case "detach":
		id, dir, _ := strings.Cut(arg, " ")
		return startDetachedChild(dir, id)
	}
	return formatReceipt(strings.TrimSpace(command + " " + arg)), nil
}

// startDetachedChild starts a descendant in a new session, and returns its first line of output.
func startDetachedChild(dir, id string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cmd := exec.Command(self, ProbeCommand, "hold", dir, id)
	platform.Detach(cmd)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	return bufio.NewReader(out).ReadString('\n')
}

func holdSessionLock(sessionDir home.SessionDir) error {
	signal.Ignore(syscall.SIGHUP, os.Interrupt)
	lock, err := sessionDir.AcquireLock()
	if err != nil {
		return err
	}
	fmt.Println("holding")
	time.Sleep(2 * checkTimeout) // bounds the process's lifetime if teardown fails
	return lock.Close()
}
