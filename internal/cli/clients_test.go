package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"agent-tty/internal/clientgen"
	"agent-tty/internal/operation"
	"agent-tty/internal/testutil/surface"
)

func TestClientSurfaceIsGenerated(t *testing.T) {
	getTestTree() // registers every operation
	files, err := clientgen.GenerateFiles(operation.List())
	if err != nil {
		t.Fatal(err)
	}
	for name, expected := range files {
		path := filepath.Join("..", "..", name)
		actual, _ := os.ReadFile(path) // a missing file is stale
		if bytes.Equal(bytes.ReplaceAll(actual, []byte("\r\n"), []byte("\n")), expected) {
			continue
		}
		if os.Getenv(surface.UpdateVariable) == "" {
			t.Errorf("%s is stale; run this test with %s=1", name, surface.UpdateVariable)
		} else if err := os.WriteFile(path, expected, 0o644); err != nil {
			t.Error(err)
		}
	}
}
