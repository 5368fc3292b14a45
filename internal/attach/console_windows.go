package attach

import (
	"os"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	conapi "github.com/charmbracelet/x/windows"
	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

// console is the user's terminal, in raw mode.
type console struct {
	input   chan []byte // closed when the terminal hangs up
	resized chan struct{}

	in, out         windows.Handle
	inMode, outMode uint32
	closing         windows.Handle // an event that stops readLoop
}

func openConsole() (_ *console, err error) {
	c := &console{input: make(chan []byte), resized: make(chan struct{}, 1)}
	c.in, c.out = windows.Handle(os.Stdin.Fd()), windows.Handle(os.Stdout.Fd())
	if err := windows.GetConsoleMode(c.in, &c.inMode); err != nil {
		return nil, err
	}
	if err := windows.GetConsoleMode(c.out, &c.outMode); err != nil {
		return nil, err
	}
	c.closing, err = windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return nil, err
	}
	// Extended flags without quick edit leave the mouse to the program.
	err = windows.SetConsoleMode(c.in, windows.ENABLE_VIRTUAL_TERMINAL_INPUT|windows.ENABLE_WINDOW_INPUT|windows.ENABLE_EXTENDED_FLAGS)
	if err == nil {
		err = windows.SetConsoleMode(c.out, c.outMode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
	if err != nil {
		c.restore()
		return nil, err
	}
	go c.readLoop()
	return c, nil
}

// readLoop reads input records, because only they report a resize. Escape sequences arrive as key events.
func (c *console) readLoop() {
	defer close(c.input)
	var records [512]conapi.InputRecord
	var high rune // the first half of a surrogate pair
	for {
		var n uint32
		ready, err := windows.WaitForMultipleObjects([]windows.Handle{c.closing, c.in}, false, windows.INFINITE)
		if err != nil || ready == windows.WAIT_OBJECT_0 || conapi.ReadConsoleInput(c.in, &records[0], uint32(len(records)), &n) != nil {
			return
		}
		var input []byte
		for _, record := range records[:n] {
			key := record.KeyEvent()
			// Ctrl+2 and Ctrl+Space send NUL. Other keys without a character are modifiers.
			isModifier := key.Char == 0 && key.VirtualKeyCode != 0 && key.VirtualKeyCode != '2'
			switch {
			case record.EventType == conapi.WINDOW_BUFFER_SIZE_EVENT:
				notify(c.resized)
			case record.EventType != conapi.KEY_EVENT || !key.KeyDown || isModifier:
			case !utf16.IsSurrogate(key.Char):
				for range max(key.RepeatCount, 1) {
					input = utf8.AppendRune(input, key.Char)
				}
			case high == 0:
				high = key.Char
			default:
				input, high = utf8.AppendRune(input, utf16.DecodeRune(high, key.Char)), 0
			}
		}
		if len(input) > 0 {
			c.input <- input
		}
	}
}

func (c *console) write(p []byte) (err error) {
	if len(p) > 0 {
		_, err = os.Stdout.Write(p)
	}
	return err
}

// setWriteTimeout does nothing: console writes support no deadline.
func (c *console) setWriteTimeout(time.Duration) {}

func (c *console) getSize() (cols, rows int, err error) { return term.GetSize(int(c.out)) }

func (c *console) close() {
	// Cancel the pending read, which would consume input meant for the next program.
	_ = windows.SetEvent(c.closing)
	for range c.input {
	}
	c.restore()
}

func (c *console) restore() {
	_ = windows.SetConsoleMode(c.in, c.inMode)
	_ = windows.SetConsoleMode(c.out, c.outMode)
	_ = windows.CloseHandle(c.closing)
}
