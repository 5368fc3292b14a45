// Package agenttty_test checks the shape of the module.
package agenttty_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the bottom up. A package may import only those of lower layers.
var layers = [][]string{
	{"protocol", "internal/forward", "internal/peer", "screen", "fonts", "export/vp8", "internal/testutil/surface", "internal/testutil/browser"},
	{"record/prompt"},
	{"record/echo"},
	{"home", "record", "locator", "render"},
	{"internal/agentcli/transcript", "record/asciicast", "session/shell", "session/secrets", "export/video", "export/viewer"},
	{"session/readiness", "export/timeline"},
	{"session/platform"},
	{"internal/rpc"},
	{"session", "export/redact", "client"},
	{"export", "export/testfile", "internal/operation", "ttytest", "internal/testutil"},
	{"internal/commands", "internal/testutil/window"},
	{"internal/agentcli"},
	{"internal/script"},
	{"internal/script/tape", "doctor", "internal/clientgen", "internal/skills", "internal/mcp", "internal/attach"},
	{"internal/dashboard", "internal/web"},
	{"internal/cli"},
	{"cmd/agent-tty", "tools/bench", "tools/dist", "examples/minivi", "examples/todo"},
}

// forbiddenImports keeps packages deterministic or small. It covers direct imports.
var forbiddenImports = map[string][]string{
	"screen":            {"os", "time", "net"},
	"session/shell":     {"os", "os/exec", "time", "sync", "agent-tty/session/platform"},
	"session/readiness": {"os", "os/exec", "sync", "agent-tty/session/platform"},
	"session":           {"agent-tty/render", "agent-tty/fonts"},
}

func findLayer(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

// Package readiness imports time for its Duration type only.
func TestReadinessUsesNoClock(t *testing.T) {
	paths, _ := filepath.Glob("session/readiness/*.go")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if call := regexp.MustCompile(`\btime\.[A-Z]\w*\(`).Find(source); err != nil || call != nil {
			t.Errorf("%s: calls %s %v", path, call, err)
		}
	}
	if len(paths) == 0 {
		t.Error("session/readiness has no Go files")
	}
}

func TestImportsFollowTheLayers(t *testing.T) {
	const format = "{{if .GoFiles}}{{.ImportPath}} {{.Name}}{{range .Imports}} {{.}}{{end}}{{end}}"
	listing, err := exec.Command("go", "list", "-f", format, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		path, packageName := strings.TrimPrefix(fields[0], "agent-tty/"), fields[1]
		if findLayer(path) < 0 {
			t.Errorf("%s is in no layer; add it here and to docs/architecture.md", path)
		}
		if strings.HasPrefix(path, "cmd/") && packageName != "main" {
			t.Errorf("%s is under cmd/ but is not a main package", path)
		}
		for _, imported := range fields[2:] {
			if name, isLocal := strings.CutPrefix(imported, "agent-tty/"); isLocal && findLayer(name) >= findLayer(path) {
				t.Errorf("%s imports %s, which is not in a lower layer", path, name)
			}
			if slices.Contains(forbiddenImports[path], imported) {
				t.Errorf("%s must not import %s", path, imported)
			}
		}
	}
}
