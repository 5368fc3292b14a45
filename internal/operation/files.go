package operation

import (
	"bytes"
	"io"
	"os"

	"agent-tty/home"
	"agent-tty/protocol"
)

// ReadFile returns the contents of a file parameter, where "-" is standard input.
func (c *Caller) ReadFile(path string, maxBytes int64) ([]byte, error) {
	reader := c.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, protocol.WrapError(protocol.CodeInvalidInput, err)
		}
		defer file.Close()
		if !isStdin(file) {
			reader = file
		}
	}
	if reader == nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "file %q is standard input, which this front end uses itself", path).
			WithHint("Give a path, or the text itself.")
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxBytes+1))
	if int64(len(data)) > maxBytes {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "%s is larger than the limit of %d MiB", path, maxBytes>>20).
			WithHint("Send it in parts.")
	}
	return data, protocol.WrapError(protocol.CodeInvalidInput, err)
}

// isStdin detects a path such as /dev/stdin. It is false for a regular file, which has its own read offset.
func isStdin(file *os.File) bool {
	fileInfo, err := file.Stat()
	stdinInfo, stdinErr := os.Stdin.Stat()
	return err == nil && stdinErr == nil && !fileInfo.Mode().IsRegular() && os.SameFile(fileInfo, stdinInfo)
}

// ReadText is ReadFile with conversion to UTF-8 and LF line endings.
func (c *Caller) ReadText(path string, maxBytes int64) ([]byte, error) {
	data, err := c.ReadFile(path, maxBytes)
	if err == nil {
		data, err = home.DecodeText(data)
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), protocol.WrapError(protocol.CodeInvalidInput, err)
}
