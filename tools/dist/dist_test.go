package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-tty/internal/cli"
	"agent-tty/internal/operation"
)

var (
	sampleDate  = time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
	sampleFiles = []archiveMember{{"tool", []byte("binary"), true}, {"docs/page.md", []byte("text"), false}}
)

func assertMember(t *testing.T, expected archiveMember, name string, info fs.FileInfo, content io.Reader) {
	t.Helper()
	data, err := io.ReadAll(content)
	hasMetadata := info.Mode() == expected.getMode() && info.ModTime().Equal(sampleDate)
	if err != nil || name != "top/"+expected.name || !bytes.Equal(data, expected.data) || !hasMetadata {
		t.Errorf("%s was extracted as %s, %v, %v, %q (%v)", expected.name, name, info.Mode(), info.ModTime(), data, err)
	}
}

func TestTarballKeepsContentModeAndDate(t *testing.T) {
	data, err := buildTarArchive("top", sampleFiles, sampleDate)
	if err != nil {
		t.Fatal(err)
	}
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	r := tar.NewReader(plain)
	for _, expected := range sampleFiles {
		header, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		assertMember(t, expected, header.Name, header.FileInfo(), r)
	}
}

func TestZipKeepsContentModeAndDate(t *testing.T) {
	data, err := buildZipArchive("top", sampleFiles, sampleDate)
	if err != nil {
		t.Fatal(err)
	}
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for i, expected := range sampleFiles {
		content, err := r.File[i].Open()
		if err != nil {
			t.Fatal(err)
		}
		assertMember(t, expected, r.File[i].Name, r.File[i].FileInfo(), content)
	}
}

func TestEveryLinkedModuleHasItsLicence(t *testing.T) {
	t.Chdir("../..")
	files, err := readModuleLicenses(target{runtime.GOOS, runtime.GOARCH})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if !strings.HasPrefix(f.name, "licenses/") {
			t.Errorf("%s is outside licenses/", f.name)
		}
	}
	for _, expected := range []string{"licenses/go/LICENSE", "licenses/github.com/spf13/cobra@", "/zstd/internal/xxhash/LICENSE"} {
		if !slices.ContainsFunc(files, func(f archiveMember) bool { return strings.Contains(f.name, expected) && len(f.data) > 0 }) {
			t.Errorf("no file matches %s", expected)
		}
	}
}

func TestManPageHasEveryCommand(t *testing.T) {
	text := strings.ReplaceAll(string(generateManPage(cli.BuildCommandTree(), "1.0", sampleDate)), `\-`, "-")
	for _, op := range operation.List() {
		if spec := op.Describe(); spec.Group != operation.GroupInternal && !strings.Contains(text, ".SS\nagent-tty "+spec.Name) {
			t.Errorf("%s is missing", spec.Name)
		}
	}
}

func TestManTextIsEscaped(t *testing.T) {
	var p manPage
	p.writeText(".so file\n'a\\n' --é")
	if expected := "\\&.so file\n\\(aqa\\en\\(aq \\-\\-\\[u00E9]\n"; p.String() != expected {
		t.Errorf("got %q, expected %q", p.String(), expected)
	}
}

func TestInvalidArgumentsAreRejected(t *testing.T) {
	if err := buildRelease("1.0", t.TempDir(), []string{"plan9/amd64"}); err == nil || !strings.Contains(err.Error(), "linux/amd64") {
		t.Errorf("an unknown target gave %v", err)
	}
	if err := buildRelease("1.0 -X other=1", t.TempDir(), nil); err == nil || !strings.Contains(err.Error(), "not a version") {
		t.Errorf("a bad version gave %v", err)
	}
}
