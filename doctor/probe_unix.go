//go:build unix

package doctor

// enableEscapeSequences does nothing: a PTY passes escape sequences through.
func enableEscapeSequences() {}
