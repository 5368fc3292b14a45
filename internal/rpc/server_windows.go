package rpc

import "os"

// isReaderClosed is always false on Windows, where only a non-empty write detects a closed pipe.
func isReaderClosed(*os.File) bool { return false }
