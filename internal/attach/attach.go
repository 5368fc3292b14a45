// Package attach shows a session in the user's terminal, and forwards keyboard and mouse input to it.
//
// The program's output is never written to that terminal. It feeds a local emulator whose cells
// are rendered, so queries, clipboard writes and unknown escape sequences cannot reach the terminal.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/term"

	"agent-tty/internal/operation"
	"agent-tty/protocol"
	"agent-tty/screen"
	"agent-tty/session"
)

// Options select the session and the access mode.
type Options struct {
	ID       string
	ReadOnly bool
	Resize   bool // resize the session to the terminal's size
}

const (
	// An update of more than maxSmallUpdateBytes delays the next by minFrameInterval. An echo is smaller.
	maxSmallUpdateBytes = 256
	minFrameInterval    = 8 * time.Millisecond
	// escapeSequenceTimeout bounds the wait for the rest of an incomplete escape sequence.
	escapeSequenceTimeout = 50 * time.Millisecond
	// detachTimeout bounds the final writes to a program or a terminal that is not reading.
	detachTimeout = time.Second
)

var errDetached = errors.New("detached")

// RequireTerminal fails unless standard input and output are a terminal.
func RequireTerminal(command string) error {
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		return nil
	}
	return protocol.NewError(protocol.CodeInvalidInput, "%s requires a terminal on standard input and output", command).
		WithHint("Over ssh, pass -t. A script can use `list`, `snapshot` and `subscribe`.")
}

// Run shows the session until the user detaches or the session ends, and returns a message with the reason.
func Run(ctx context.Context, c *operation.Caller, o Options) (string, error) {
	if o.ReadOnly && o.Resize {
		return "", protocol.NewError(protocol.CodeInvalidInput, "--resize and --read-only are mutually exclusive")
	}
	target := protocol.Target{ID: o.ID}
	sessionDir, err := c.FindSession(&target)
	if err != nil {
		return "", err
	}
	m, _, err := sessionDir.ReadCurrentManifest()
	switch {
	case err != nil:
		return "", err
	case m.Status != protocol.StatusRunning:
		return "", session.NewNotRunningError(&m).
			WithHint("`agent-tty snapshot %s` shows its last screen, and `record play` replays it.", sessionDir.ID)
	case sessionDir.ID == os.Getenv(session.IDVariable):
		return "", protocol.NewError(protocol.CodeInvalidInput, "cannot attach to session %s from inside itself", sessionDir.ID).
			WithHint("Use another terminal.")
	}
	if err := RequireTerminal("attach"); err != nil {
		return "", err
	}
	a := &attachment{Options: o, name: GetSessionLabel(&m), mirror: newMirror(c, target), sender: newSender(c, target)}
	if err := a.mirror.fetchScreen(ctx); err != nil {
		return "", err
	}
	switch err := a.run(ctx); {
	case errors.Is(err, errDetached) && a.sender.hasPendingInput():
		return fmt.Sprintf("detached from %s, with input still unread", a.name), nil
	case errors.Is(err, errDetached):
		return "detached from " + a.name, nil
	case err != nil:
		return "", err
	}
	return describeSessionEnd(sessionDir)
}

type attachment struct {
	Options
	name         string
	console      *console
	mirror       *mirror
	sender       *sender
	renderer     renderer
	inputDecoder inputDecoder
}

// run returns nil once the session has no more events.
func (a *attachment) run(ctx context.Context) (err error) {
	// A keystroke passes through several goroutines, and a cross-thread wakeup costs more than their work.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	a.console, err = openConsole()
	if err != nil {
		return protocol.NewError(protocol.CodeInvalidInput, "cannot set the terminal to raw mode: %v", err).
			WithHint("Run attach without redirecting its input.")
	}
	defer a.console.close()
	defer context.AfterFunc(ctx, func() { a.console.setWriteTimeout(detachTimeout) })()
	defer func() {
		a.console.setWriteTimeout(detachTimeout)
		_ = a.console.write(a.renderer.renderExit()) // the terminal may have hung up
	}()
	a.renderer.isReadOnly = a.ReadOnly
	a.inputDecoder.detachOnInterrupt = a.ReadOnly
	if err := a.console.write([]byte(enterSequence)); err != nil {
		return errDetached
	}
	return a.runEventLoop(ctx)
}

func (a *attachment) runEventLoop(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	mirrorDone, senderDone := make(chan error, 1), make(chan error, 1)
	go func() { mirrorDone <- a.mirror.followEvents(ctx) }()
	go func() { senderDone <- a.sender.sendLoop(ctx) }()
	a.applyTerminalSize()
	changed := a.mirror.changed
	var frameTimer, escapeTimer <-chan time.Time
	for {
		select {
		case <-changed:
			update := a.render()
			if err := a.console.write(update); err != nil {
				return cmp.Or(ctx.Err(), errDetached)
			} else if len(update) > maxSmallUpdateBytes {
				changed, frameTimer = nil, time.After(minFrameInterval)
			}
		case <-frameTimer:
			changed, frameTimer = a.mirror.changed, nil
		case <-a.console.resized:
			a.applyTerminalSize()
		case input, open := <-a.console.input:
			keys, detach := a.inputDecoder.decodeInput(input, a.encodeMouse)
			a.send(keys)
			if detach || !open {
				a.sender.stop(senderDone)
				return errDetached
			}
			escapeTimer = nil
			if len(a.inputDecoder.pending) > 0 {
				escapeTimer = time.After(escapeSequenceTimeout)
			}
		case <-escapeTimer:
			a.send(a.inputDecoder.flushPending())
		case err := <-senderDone:
			return err
		case err := <-mirrorDone:
			return err
		}
	}
}

func (a *attachment) send(keys []byte) {
	if !a.ReadOnly && len(keys) > 0 {
		a.sender.write(keys)
	}
}

// applyTerminalSize resizes the viewport, and with Resize the session, to the terminal's size.
func (a *attachment) applyTerminalSize() {
	cols, rows, err := a.console.getSize()
	if err != nil || cols < 1 || rows < 1 { // a serial line, or a PTY whose size was never set
		cols, rows = 80, 24
	} else if a.Resize {
		a.sender.resize(min(cols, screen.MaxSize), min(rows, screen.MaxSize))
	}
	a.renderer.resize(cols, rows)
	notify(a.mirror.changed)
}

func (a *attachment) render() []byte {
	a.mirror.mu.Lock()
	frame, modes := a.mirror.term.GetFrame(), a.mirror.term.GetModes()
	a.mirror.mu.Unlock()
	return a.renderer.render(frame, modes, a.name)
}

// encodeMouse appends a mouse event in the program's encoding and coordinates.
func (a *attachment) encodeMouse(dst []byte, e screen.MouseEvent) []byte {
	a.mirror.mu.Lock()
	defer a.mirror.mu.Unlock()
	e.Row, e.Col = e.Row+a.renderer.view.Top, e.Col+a.renderer.view.Left
	// Motion and release are clamped, so that a drag outside the screen still ends.
	if cols, rows := a.mirror.term.GetSize(); e.Action != screen.MousePress {
		e.Row, e.Col = min(e.Row, rows-1), min(e.Col, cols-1)
	}
	dst, _ = a.mirror.term.AppendMouse(dst, e) // a press outside the screen is dropped
	return dst
}

// notify does a non-blocking send on a channel of capacity one.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
