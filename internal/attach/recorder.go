package attach

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/script"
	"agent-tty/protocol"
	"agent-tty/screen"
	"agent-tty/session/shell"
)

// firstPromptTimeout bounds how long input is queued while a shell starts.
const firstPromptTimeout = 2 * time.Second

// Rec records the user's own terminal.
var Rec = &operation.Op[protocol.RecParams, protocol.RecResult]{
	Spec: operation.Spec{
		Name: "rec", Group: operation.GroupArtifacts, Summary: "Record this terminal until the shell or command exits, then export it",
		Details: "Without --out and --format, it writes an asciicast to the session's artifacts. Keystrokes are stored only with --keys.",
		Example: "agent-tty rec --out demo.gif --idle-limit 1",
	},
	Validate:    validateRec,
	RunInCaller: runRec,
	FormatText:  func(result *protocol.RecResult) string { return result.ArtifactPath },
}

// validateRec rejects invalid export options before the user records anything.
func validateRec(params *protocol.RecParams, c *operation.Caller) error {
	if params.Out == "" {
		params.Format = cmp.Or(params.Format, "asciicast")
	}
	isTest := strings.EqualFold(params.Format, "test") || strings.HasSuffix(strings.ToLower(params.Out), ".tty.yaml")
	if !params.Keys && (params.ShowKeys || isTest) {
		return protocol.NewError(protocol.CodeInvalidInput, "--show-keys and --format test require --keys").
			WithHint("Add --keys, which stores what you type except at password prompts.")
	}
	exportParams := &protocol.ExportParams{Target: protocol.Target{ID: "rec"}, ExportOptions: params.ExportOptions}
	return commands.Export.ValidateParams(c, exportParams)
}

func runRec(ctx context.Context, c *operation.Caller, params *protocol.RecParams) (*protocol.RecResult, error) {
	if c.Stdin == nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "rec requires a terminal").WithHint("Run it from the command line.")
	}
	if err := RequireTerminal("rec"); err != nil {
		return nil, err
	}
	r := &recorder{caller: c, storesKeys: params.Keys}
	r.isShell = len(params.Command) == 0 || shell.DetectDialect(params.Command) != ""
	if err := r.recordSession(ctx, params); err != nil {
		return nil, err
	}
	// A hangup or SIGTERM ends the recording, which is still exported.
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	exported, err := commands.Export.Call(ctx, c, &protocol.ExportParams{Target: r.target, ExportOptions: params.ExportOptions})
	if err != nil {
		return nil, protocol.ToError(err).WithHint("The recording is kept: `agent-tty record export %s --out FILE`.", r.target.ID)
	}
	frame, err := commands.Frame.Call(ctx, c, &protocol.FrameParams{Target: r.target, SeqOnly: true})
	if err != nil {
		return nil, err
	}
	return &protocol.RecResult{ExportResult: *exported, ExitCode: frame.Manifest.ExitCode, ExitSignal: frame.Manifest.ExitSignal}, nil
}

// recorder connects the user's terminal to a new session. Unlike attach, it forwards the program's output, so that
// the terminal's own scrollback works and no key is reserved. Only queries are removed, because the daemon answers them.
type recorder struct {
	caller     *operation.Caller
	storesKeys bool
	isShell    bool
	target     protocol.Target
	console    *console
	mirror     *mirror
	tokenizer  screen.Tokenizer
	buffer     []byte
}

// recordSession returns when the session has ended and the terminal is restored.
func (r *recorder) recordSession(ctx context.Context, params *protocol.RecParams) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	r.console, err = openConsole()
	if err != nil {
		return protocol.NewError(protocol.CodeInvalidInput, "cannot set the terminal to raw mode: %v", err)
	}
	defer r.console.close()
	cols, rows := r.getTerminalSize()
	create := &protocol.CreateParams{Command: params.Command, Name: params.Name, Cols: &cols, Rows: &rows, IdleTimeoutMs: new(0)}
	return script.RunInNewSession(ctx, r.caller, create, func(target protocol.Target) error {
		r.target, r.mirror = target, newMirror(r.caller, target)
		r.mirror.term, r.mirror.seq = screen.New(cols, rows, 0), -1
		r.mirror.onOutput, r.mirror.onFetch = r.forwardOutput, r.repaintScreen
		// The terminal must start blank, as the session does, or the daemon's cursor reports would be wrong for it.
		// Line feeds move its contents to the scrollback.
		_ = r.console.write([]byte(strings.Repeat("\n", rows) + "\x1b[H"))
		return r.runEventLoop(ctx)
	})
}

func (r *recorder) getTerminalSize() (cols, rows int) {
	cols, rows, err := r.console.getSize()
	if err != nil || cols < 1 || rows < 1 {
		return 80, 24
	}
	return min(cols, screen.MaxSize), min(rows, screen.MaxSize)
}

func (r *recorder) runEventLoop(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	sender := newSender(r.caller, r.target)
	sender.storesKeys = r.storesKeys
	mirrorDone, senderDone := make(chan struct{}), make(chan error, 1)
	var mirrorErr error
	go func() {
		defer close(mirrorDone)
		mirrorErr = r.mirror.followEvents(ctx)
	}()
	go func() {
		r.loadShellHooks(ctx)
		senderDone <- sender.sendLoop(ctx)
	}()
	defer func() {
		cancel()
		r.console.setWriteTimeout(detachTimeout)
		<-mirrorDone
		r.resetTerminal()
		if errors.Is(err, context.Canceled) {
			err = nil
		}
	}()
	for {
		select {
		case <-r.console.resized:
			sender.resize(r.getTerminalSize())
		case input, isOpen := <-r.console.input:
			if !isOpen {
				return nil
			}
			sender.write(input)
		case err := <-senderDone:
			return err
		case <-mirrorDone:
			return mirrorErr
		}
	}
}

// loadShellHooks waits for a shell's first prompt, which loads the hooks into one that started without them,
// as "bash --norc" does. The hooks report each typed command's status. Input is queued meanwhile.
func (r *recorder) loadShellHooks(ctx context.Context) {
	if r.isShell {
		params := &protocol.WaitParams{Target: r.target, Timeout: firstPromptTimeout.Milliseconds()}
		params.Prompt = true
		_, _ = commands.Wait.Call(ctx, r.caller, params) // a startup file may be asking a question
	}
}

func (r *recorder) forwardOutput(data []byte) {
	r.buffer = r.buffer[:0]
	for token := range r.tokenizer.Tokenize(data) {
		if !token.IsQuery() && !token.IsTruncated {
			r.buffer = token.AppendTo(r.buffer)
		}
	}
	_ = r.console.write(r.buffer) // after a hangup, the input channel closes
}

// repaintScreen replaces the output that the mirror skipped after a resize or during a flood.
func (r *recorder) repaintScreen(previous *screen.Terminal, repaint []byte) {
	r.tokenizer = screen.Tokenizer{}
	_ = r.console.write(append(buildModeReset(previous), repaint...))
}

func (r *recorder) resetTerminal() {
	reset := buildModeReset(r.mirror.term)
	if r.mirror.term.GetCursor().Col > 0 {
		reset = append(reset, "\r\n"...)
	}
	r.console.setWriteTimeout(time.Second)
	_ = r.console.write(reset) // the terminal may have hung up
}

// buildModeReset returns the output that resets the modes of a terminal in that state, without clearing it.
func buildModeReset(terminal *screen.Terminal) []byte {
	modes := renderer{modes: terminal.GetModes()}
	modes.setModes(screen.Modes{})
	if terminal.GetModes().AltScreen {
		modes.write("\x1b[?1049l")
	}
	// Resetting the scroll region moves the cursor, so the cursor is saved first.
	modes.write(screen.EndUpdate + "\x1b7\x1b[r\x1b8\x1b[m\x1b[?7h\x1b[?25h")
	return modes.out
}
