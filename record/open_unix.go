//go:build unix

package record

import "os"

// openShared opens a file for reading that the writer may rename or remove meanwhile.
func openShared(path string) (*os.File, error) { return os.Open(path) }
