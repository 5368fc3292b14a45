package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agent-tty/fonts"
	"agent-tty/internal/cli"
)

// collectCommonFiles returns the files that every archive contains.
func collectCommonFiles(version string, date time.Time) ([]archiveMember, error) {
	documents, err := readTrackedFiles("README.md", "LICENSE", "NOTICE", "docs", "examples")
	if err != nil {
		return nil, err
	}
	root := cli.BuildCommandTree()
	scripts, completionErr := generateCompletions(root)
	licenses, err := readFontLicenses()
	manual := archiveMember{name: "man/man1/agent-tty.1", data: generateManPage(root, version, date)}
	return slices.Concat(documents, []archiveMember{manual}, scripts, licenses), errors.Join(completionErr, err)
}

// readTrackedFiles reads the files below paths that git tracks, so that no untracked file is shipped.
func readTrackedFiles(paths ...string) (files []archiveMember, err error) {
	args := append([]string{"ls-files", "-z", "--stage", "--error-unmatch", "--"}, paths...)
	list, err := captureOutput(exec.Command("git", args...))
	if err != nil {
		return nil, err
	}
	for entry := range strings.SplitSeq(strings.TrimSuffix(list, "\x00"), "\x00") {
		_, name, _ := strings.Cut(entry, "\t")
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, archiveMember{name, data, strings.HasPrefix(entry, "100755")})
	}
	return files, nil
}

// generateCompletions returns the completion scripts, under the names that each shell requires.
func generateCompletions(root *cobra.Command) ([]archiveMember, error) {
	var bash, zsh, fish, powershell bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powershell))
	return []archiveMember{
		{name: "completions/agent-tty.bash", data: bash.Bytes()}, {name: "completions/_agent-tty", data: zsh.Bytes()},
		{name: "completions/agent-tty.fish", data: fish.Bytes()}, {name: "completions/agent-tty.ps1", data: powershell.Bytes()},
	}, err
}

func readFontLicenses() (files []archiveMember, err error) {
	err = fs.WalkDir(fonts.GetLicenses(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fonts.GetLicenses(), name)
		files = append(files, archiveMember{name: "licenses/fonts/" + path.Base(name), data: data})
		return err
	})
	return files, err
}

// readModuleLicenses returns the licence files of Go and of each package that is linked for the target.
func readModuleLicenses(t target) (files []archiveMember, err error) {
	const format = "{{if .Standard}}go\t{{context.GOROOT}}\t{{.Dir}}" +
		"{{else if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	list, err := t.runGo("list", "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for line := range strings.SplitSeq(list, "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) != 3 {
			continue // a package of this module
		}
		module, root := fields[0], fields[1]
		dir, err := filepath.Rel(root, fields[2])
		if err != nil || !filepath.IsLocal(dir) {
			return nil, fmt.Errorf("%s is not inside %s", fields[2], root)
		}
		names := findLicenseFiles(root, dir)
		if len(names) == 0 {
			return nil, fmt.Errorf("%s has no licence file, so it cannot be shipped", module)
		}
		for _, name := range names {
			sources[path.Join("licenses", module, filepath.ToSlash(name))] = filepath.Join(root, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		data, err := os.ReadFile(sources[name])
		if err != nil {
			return nil, err
		}
		files = append(files, archiveMember{name: name, data: data})
	}
	return files, nil
}

var licenseName = regexp.MustCompile(`(?i)^(un)?(licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.(txt|md))?$`)

// findLicenseFiles searches from a package's directory up to its module root, because a package can have its own licence.
func findLicenseFiles(root, dir string) (names []string) {
	for rel := dir; ; rel = filepath.Dir(rel) {
		entries, _ := os.ReadDir(filepath.Join(root, rel))
		for _, e := range entries {
			if !e.IsDir() && licenseName.MatchString(e.Name()) {
				names = append(names, filepath.Join(rel, e.Name()))
			}
		}
		if rel == "." {
			// A module with a choice of licences keeps their texts in a directory.
			texts, _ := fs.Glob(os.DirFS(root), "licenses/*.txt")
			return append(names, texts...)
		}
	}
}
