package record

import (
	"os"
	"path/filepath"
)

// openShared opens a file for reading that the writer may rename or remove
// meanwhile. A file from os.Open would forbid both.
func openShared(path string) (*os.File, error) {
	return os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
}
