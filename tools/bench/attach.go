package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"
)

const (
	keystrokeCount       = 600
	warmUpKeystrokeCount = 40
	// keystrokeInterval lets every process block between keystrokes, as it does with interactive typing.
	keystrokeInterval = 3 * time.Millisecond
	// attachProgram echoes each key itself, as a shell or an editor does.
	attachProgram = "stty raw -echo; printf READY; exec cat"
)

// measureEchoLatency returns the median time from a key going into a terminal to its
// echo coming out, through `agent-tty attach` and through `tmux attach`.
func measureEchoLatency(binary, home, tmux, tmuxSocket string) (ours, peer time.Duration, err error) {
	ourCall := func(args ...string) *exec.Cmd {
		return exec.Command(binary, append([]string{"--home", home}, args...)...)
	}
	peerCall := func(args ...string) *exec.Cmd {
		return exec.Command(tmux, append([]string{"-S", tmuxSocket, "-f", os.DevNull}, args...)...)
	}
	name := fmt.Sprint("echo-", os.Getpid(), "-", time.Now().UnixMilli())
	if output, err := ourCall("create", "--name", name, "--cols", "80", "--rows", "24", "--", "sh", "-c",
		attachProgram).CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("create: %w: %s", err, output)
	}
	defer func() { err = errors.Join(err, ourCall("destroy", name).Run()) }()
	if output, err := peerCall("new-session", "-d", "-s", name, "-x", "80", "-y", "24", attachProgram).CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("tmux new-session: %w: %s", err, output)
	}
	// The server ends with its only session.
	defer func() { err = errors.Join(err, peerCall("kill-session", "-t", name).Run()) }()

	var clients [2]*attachClient
	for i, client := range []*exec.Cmd{ourCall("attach", name), peerCall("attach", "-t", name)} {
		clients[i], err = startAttachClient(client, "READY")
		if err != nil {
			return 0, 0, err
		}
		defer clients[i].close()
	}
	var times [2][]time.Duration
	for n := range warmUpKeystrokeCount + keystrokeCount {
		for turn := range clients {
			i := (n + turn) % len(clients)
			// No escape sequence or status line of either client contains these.
			duration, err := clients[i].measureEcho("_^|+"[n%4:][:1])
			if err != nil {
				return 0, 0, err
			} else if n >= warmUpKeystrokeCount {
				times[i] = append(times[i], duration)
			}
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][keystrokeCount/2], times[1][keystrokeCount/2], nil
}

// attachClient is a client process and its PTY.
type attachClient struct {
	client   *exec.Cmd
	terminal *os.File
	watchdog *time.Timer
	buf      [16 << 10]byte
}

// startAttachClient returns once the client has drawn the text.
func startAttachClient(client *exec.Cmd, text string) (*attachClient, error) {
	client.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TMUX=") }),
		"TERM=xterm-256color")
	terminal, err := pty.StartWithSize(client, &pty.Winsize{Cols: 80, Rows: 25})
	if err != nil {
		return nil, err
	}
	w := &attachClient{client: client, terminal: terminal,
		watchdog: time.AfterFunc(time.Minute, func() { _ = client.Process.Kill() })}
	if err := w.waitForText(text); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *attachClient) waitForText(text string) error {
	for seen := []byte(nil); !bytes.Contains(seen, []byte(text)); {
		n, err := w.terminal.Read(w.buf[:])
		seen = append(seen, w.buf[:n]...)
		if err != nil {
			return fmt.Errorf("%s did not show %q: %w, after %q", w.client.Path, text, err, seen)
		}
	}
	return nil
}

func (w *attachClient) measureEcho(key string) (time.Duration, error) {
	time.Sleep(keystrokeInterval)
	start := time.Now()
	if _, err := w.terminal.WriteString(key); err != nil {
		return 0, err
	}
	err := w.waitForText(key)
	return time.Since(start), err
}

func (w *attachClient) close() {
	w.watchdog.Stop()
	_ = w.client.Process.Kill()
	w.terminal.Close()
	_ = w.client.Wait() // it reports the kill
}
