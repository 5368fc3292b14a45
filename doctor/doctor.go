package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"agent-tty/export"
	"agent-tty/home"
	"agent-tty/internal/commands"
	"agent-tty/internal/operation"
	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session/platform"
)

// Diagnosis is the outcome of the preflight checks.
type Diagnosis struct {
	OK     bool `json:"ok"`
	Checks struct {
		Environment []Check `json:"environment"`
		Renderer    []Check `json:"renderer"`
	} `json:"checks"`
	Capabilities []protocol.Capability `json:"capabilities"`
}

func (d *Diagnosis) listChecks() []Check {
	return slices.Concat(d.Checks.Environment, d.Checks.Renderer)
}

// Doctor checks that this machine has what sessions and artifacts need.
var Doctor = &operation.Op[struct{}, Diagnosis]{
	Spec: operation.Spec{
		Name: "doctor", Group: operation.GroupTools,
		Summary: "Check the home, a PTY, a socket and the renderer, with a hint for each failure",
		Details: "It exits 1 if a check fails, and removes its temporary files.",
	},
	RunInCaller: runDoctor,
	FormatText:  func(d *Diagnosis) string { return formatChecks(d.listChecks()) },
	GetFailure:  func(_ *struct{}, d *Diagnosis) *protocol.Error { return summarizeFailures(d.listChecks()) },
}

// preflightRun is the state of one run of doctor.
type preflightRun struct {
	ctx    context.Context
	caller *operation.Caller
	// Scratch directories, set by the checks that make them.
	tempDirectory, homeDirectory string
}

type preflightCheck struct {
	name            string
	run             func() (string, error)
	remediationHint string
}

const (
	diskHint      = "Free some space, or pass --home a writable directory on a local disk."
	reinstallHint = "Install agent-tty again; this copy is damaged or has been removed."
)

func runDoctor(ctx context.Context, c *operation.Caller, _ *struct{}) (*Diagnosis, error) {
	e := &preflightRun{ctx: ctx, caller: c}
	defer func() { _, _ = os.RemoveAll(e.tempDirectory), os.RemoveAll(e.homeDirectory) }()
	d := &Diagnosis{Capabilities: commands.ListCapabilities()}
	d.Checks.Environment = runPreflightChecks(
		preflightCheck{"go-runtime", checkExecutable, reinstallHint},
		preflightCheck{"cwd-access", checkWorkingDirectory, "Change to an existing, readable directory, or pass --cwd to create."},
		preflightCheck{"temp-dir", e.checkTempDirectory, "Set TMPDIR to a writable directory with free space."},
		preflightCheck{"home-writable", e.checkHomeWritable, diskHint},
		preflightCheck{"home_isolation", e.checkHomeIsolation, "Pass --home a directory on a file system that supports permissions."},
		preflightCheck{"default-shell", e.checkDefaultShell, "Set SHELL, or defaultShell in config.json, to a shell that is installed."},
		preflightCheck{"socket-viable", e.checkSocket, "Allow binding Unix sockets, and set TMPDIR to a short, writable path."},
		preflightCheck{"event-log-writable", e.checkEventLog, diskHint},
		preflightCheck{"artifact-atomicity", e.checkAtomicWrite, diskHint},
		preflightCheck{"pty-spawn", e.checkSpawn,
			"Fix the failures above first. In a container or sandbox, mount /dev/pts and allow /dev/ptmx."},
	)
	d.Checks.Renderer = runPreflightChecks(
		preflightCheck{"fonts_available", checkEmbeddedFonts, reinstallHint},
		preflightCheck{"profile_valid", e.checkProfile,
			"Correct --profile, AGENT_TTY_PROFILE, or defaultProfile and profiles in config.json."},
		preflightCheck{"screenshot_viable", e.checkScreenshot, diskHint},
		preflightCheck{"webm_viable", e.checkVideo, diskHint},
	)
	d.OK = summarizeFailures(d.listChecks()) == nil
	return d, ctx.Err()
}

func runPreflightChecks(preflights ...preflightCheck) (checks []Check) {
	for _, p := range preflights {
		c := executeCheck(p.name, p.run)
		if c.Status == Fail {
			c.Hint = p.remediationHint
		}
		checks = append(checks, c)
	}
	return checks
}

// getScratchDirectory returns a temporary directory, on the home's file system if that is writable.
func (e *preflightRun) getScratchDirectory() (string, error) {
	switch {
	case e.homeDirectory != "":
		return e.homeDirectory, nil
	case e.tempDirectory != "":
		return e.tempDirectory, nil
	}
	return "", skipError("no writable directory is available")
}

// checkExecutable checks that this executable still exists, because create runs it as the daemon.
func checkExecutable() (string, error) {
	self, err := os.Executable()
	if err == nil {
		_, err = os.Stat(self)
	}
	version := commands.GetBuildVersion()
	return fmt.Sprintf("agent-tty %s, built with %s for %s/%s", version, runtime.Version(), runtime.GOOS, runtime.GOARCH), err
}

func checkWorkingDirectory() (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		_, err = os.Stat(dir + string(filepath.Separator) + ".")
	}
	return dir, err
}

// createWritableDirectory creates a directory in parent and writes one block in it.
func createWritableDirectory(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, ".agent-tty-doctor-")
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "block"), make([]byte, 4096), 0o600); err != nil {
		_ = os.RemoveAll(dir)
		return "", err
	}
	return dir, nil
}

func (e *preflightRun) checkTempDirectory() (_ string, err error) {
	e.tempDirectory, err = createWritableDirectory(os.TempDir())
	return os.TempDir(), err
}

// checkHomeWritable does not create a missing home: it checks the nearest existing ancestor.
func (e *preflightRun) checkHomeWritable() (message string, err error) {
	message = string(e.caller.Home)
	dir := filepath.Join(message, "sessions")
	for dir != filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dir = filepath.Dir(dir)
	}
	if len(dir) < len(message) {
		message += " can be created"
	}
	e.homeDirectory, err = createWritableDirectory(dir)
	return message, err
}

func (e *preflightRun) checkHomeIsolation() (string, error) {
	if e.homeDirectory == "" {
		return "", skipError("the home is not writable")
	}
	message := "a custom home"
	if defaultHome, _ := home.Open(""); defaultHome == e.caller.Home {
		message = "the default home"
	}
	if runtime.GOOS == "windows" { // mode bits do not reflect ACLs
		return message, nil
	}
	info, err := os.Stat(e.homeDirectory)
	if err == nil && info.Mode().Perm()&0o077 != 0 {
		err = fmt.Errorf("a new directory in the home has mode %#o, expected 0700", info.Mode().Perm())
	}
	return message + "; other users cannot read its sessions", err
}

func (e *preflightRun) checkDefaultShell() (string, error) {
	return exec.LookPath(cmp.Or(e.caller.Config.DefaultShell, platform.GetDefaultShell()))
}

func (e *preflightRun) checkSocket() (string, error) {
	id := home.NewID()
	socket, err := home.MakeRuntimeDir(id)
	if err != nil {
		return "", err
	}
	defer home.RemoveRuntimeDir(id, socket)
	listener, err := rpc.Listen(socket)
	if err != nil {
		return "", err
	}
	defer listener.Close(time.Second)
	go listener.Serve(e.ctx, e.caller)
	_, err = operation.NewCaller(e.ctx, operation.Settings{Socket: socket, LogLevel: e.caller.LogLevel})
	return "hello succeeded over a socket in " + filepath.Dir(filepath.Dir(socket)), err
}

func (e *preflightRun) checkEventLog() (string, error) {
	dir, err := e.getScratchDirectory()
	if err != nil {
		return "", err
	}
	log := record.Log(dir)
	w, err := record.Create(log, record.NewState(record.InitialTerminal{Cols: 80, Rows: 24}), record.DefaultMaxBytes)
	if err != nil {
		return "", err
	}
	const text = "caf\xc3\xa9 \xff"
	w.Append(&record.Event{Type: record.Output, Data: []byte(text)})
	w.Close()
	event, err := log.ReadLastEvent()
	if err == nil && (event == nil || string(event.Data) != text) {
		err = errors.New("the last event read differs from the event appended")
	}
	return "appended an event and read it back", err
}

func (e *preflightRun) checkAtomicWrite() (string, error) {
	dir, err := e.getScratchDirectory()
	if err != nil {
		return "", err
	}
	path, interrupted := filepath.Join(dir, "artifact"), errors.New("interrupted")
	for _, write := range []struct {
		text string
		err  error
	}{{"first", nil}, {"second", nil}, {"partial", interrupted}} {
		_, _, err := export.WriteFile(path, func(f *os.File) error {
			_, err := f.WriteString(write.text)
			return errors.Join(err, write.err)
		})
		if !errors.Is(err, write.err) {
			return "", fmt.Errorf("writing the %s artifact: %w", write.text, err)
		}
	}
	text, err := os.ReadFile(path)
	if err == nil && string(text) != "second" {
		err = fmt.Errorf("the artifact contains %q, expected the last complete write", text)
	}
	return "file replacement is atomic", err
}

func (e *preflightRun) checkSpawn() (string, error) {
	dir, err := e.getScratchDirectory()
	if err != nil {
		return "", err
	}
	b, err := createCheckHome(e.ctx, e.caller, dir, dir)
	if err != nil {
		return "", err
	}
	defer b.remove()
	return b.runCheck(e.ctx, check{run: checkProbeResponds})
}
