// Command dist builds the release archives. Run it from the root of a git checkout:
//
//	go run ./tools/dist [-version V] [-out DIR] [OS/ARCH...]
//
// One commit and one Go release always give the same bytes.
package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-tty/internal/commands"
)

const mainPackage = "./cmd/agent-tty"

type target struct{ os, arch string }

func (t target) String() string { return t.os + "/" + t.arch }

var allTargets = []target{
	{"darwin", "amd64"}, {"darwin", "arm64"}, {"linux", "amd64"}, {"linux", "arm64"}, {"windows", "amd64"}, {"windows", "arm64"},
}

func main() {
	version := flag.String("version", commands.GetBuildVersion(), "the version that the archives and the binary report")
	out := flag.String("out", "dist", "the directory to write to")
	flag.Parse()
	if err := buildRelease(strings.TrimPrefix(*version, "v"), *out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func buildRelease(version, out string, targetNames []string) error {
	if !regexp.MustCompile(`^[0-9][0-9A-Za-z.+-]*$`).MatchString(version) {
		return fmt.Errorf("%q is not a version such as 1.2.0", version)
	}
	targets, err := parseTargets(targetNames)
	if err != nil {
		return err
	}
	date, err := getReleaseDate()
	if err != nil {
		return err
	}
	common, err := collectCommonFiles(version, date)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, t := range targets {
		binary, err := buildBinary(t, version)
		if err != nil {
			return err
		}
		licenses, err := readModuleLicenses(t)
		if err != nil {
			return err
		}
		name, buildArchive := fmt.Sprintf("agent-tty-%s-%s-%s", version, t.os, t.arch), buildTarArchive
		path := filepath.Join(out, name+".tar.gz")
		if t.os == "windows" {
			path, buildArchive = filepath.Join(out, name+".zip"), buildZipArchive
		}
		archive, err := buildArchive(name, slices.Concat([]archiveMember{binary}, common, licenses), date)
		if err == nil {
			err = os.WriteFile(path, archive, 0o644)
		}
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

func parseTargets(names []string) ([]target, error) {
	for _, name := range names {
		if !slices.ContainsFunc(allTargets, func(t target) bool { return t.String() == name }) {
			return nil, fmt.Errorf("%q is not one of %v", name, allTargets)
		}
	}
	isExcluded := func(t target) bool { return len(names) > 0 && !slices.Contains(names, t.String()) }
	return slices.DeleteFunc(slices.Clone(allTargets), isExcluded), nil
}

// getReleaseDate returns SOURCE_DATE_EPOCH, or else the time of the commit.
func getReleaseDate() (date time.Time, err error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		text, err = captureOutput(exec.Command("git", "log", "-1", "--format=%ct"))
		if err != nil {
			return date, err
		}
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return date, fmt.Errorf("SOURCE_DATE_EPOCH must be a number of seconds, not %q", text)
	}
	return time.Unix(seconds, 0).UTC(), nil
}

func buildBinary(t target, version string) (archiveMember, error) {
	dir, err := os.MkdirTemp("", "dist")
	if err != nil {
		return archiveMember{}, err
	}
	defer os.RemoveAll(dir)
	name := "agent-tty"
	if t.os == "windows" {
		name += ".exe"
	}
	path := filepath.Join(dir, name)
	ldflags := "-ldflags=-s -w -X agent-tty/internal/commands.version=" + version
	if _, err := t.runGo("build", "-trimpath", ldflags, "-o", path, mainPackage); err != nil {
		return archiveMember{}, err
	}
	data, err := os.ReadFile(path)
	return archiveMember{name, data, true}, err
}

// runGo runs go with fixed values for the variables that affect reproducibility.
func (t target) runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	return captureOutput(cmd)
}

func captureOutput(cmd *exec.Cmd) (string, error) {
	text, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %s", cmd.Args[0], cmd.Args[1], cmp.Or(strings.TrimSpace(string(exit.Stderr)), exit.Error()))
	}
	return strings.TrimSpace(string(text)), err
}
