package doctor

import "golang.org/x/sys/windows"

// enableEscapeSequences makes the console act on escape sequences, which it may otherwise print.
func enableEscapeSequences() {
	var mode uint32
	if windows.GetConsoleMode(windows.Stdout, &mode) == nil {
		_ = windows.SetConsoleMode(windows.Stdout, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}
