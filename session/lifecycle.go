package session

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agent-tty/home"
	"agent-tty/protocol"
	"agent-tty/record"
	"agent-tty/session/platform"
	"agent-tty/session/secrets"
	"agent-tty/session/shell"
)

// lifecycle starts and ends a live session's program.
type lifecycle struct {
	session       *Session
	lock          *home.Lock
	owner         home.Owner
	exited        chan struct{} // closed once the exit event is logged
	closed        chan struct{} // closed once every process is gone and the files are final
	teardownMutex sync.Mutex
}

func startSession(spec *LaunchSpec, listen ListenFunc) (_ *Session, err error) {
	files := new(scriptDirectory)
	s := newSession(home.SessionDir{Home: home.Home(spec.Home), ID: spec.Manifest.SessionID}, spec.Manifest, files)
	life := &s.lifecycle
	if life.lock, err = s.Dir.AcquireLock(); err != nil {
		return nil, err
	}
	if life.owner.Socket, err = home.MakeRuntimeDir(s.Dir.ID); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			home.RemoveRuntimeDir(s.Dir.ID, life.owner.Socket)
		}
	}()
	if err := listen(s.Dir, life.owner.Socket); err != nil {
		return nil, err
	}
	s.state = record.NewState(GetInitialTerminal(&s.manifest))
	s.state.Term.SetPalette(spec.Palette)
	s.state.Term.SetVersion("agent-tty(" + spec.Version + ")")
	if s.log, err = record.Create(s.Log(), s.state, spec.MaxLogBytes); err != nil {
		return nil, protocol.WrapError(protocol.CodeStorageWrite, err)
	}
	s.secrets.detector = secrets.NewDetector(protocol.ConvertStrings[string](spec.Env))
	s.manifest.Sensitive = s.secrets.detector.ScanText(0, s.manifest.GetSearchText())
	*files = scriptDirectory(filepath.Dir(life.owner.Socket))
	program := s.shell.PrepareProgram(shell.Program{
		Args: protocol.ConvertStrings[string](spec.Args), Env: protocol.ConvertStrings[string](spec.Env),
	})
	s.pty, err = platform.Start(platform.Program{
		Path: string(spec.Path), Args: program.Args, Env: program.Env, Dir: string(spec.Dir), Cols: s.manifest.Cols, Rows: s.manifest.Rows,
	})
	if err != nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "cannot start %v", err).WithHint("Check that the file is a program " +
			"for this machine. A script's #! line must name an interpreter that exists, and must not end in CRLF.")
	}
	life.owner.Daemon, life.owner.Child = platform.GetIdentity(os.Getpid()), platform.GetIdentity(s.pty.GetPID())
	s.manifest.HostPID, s.manifest.ChildPID = &life.owner.Daemon.PID, &life.owner.Child.PID
	if err = life.lock.Publish(life.owner); err == nil {
		err = s.Dir.WriteManifest(&s.manifest)
	}
	if err != nil {
		s.pty.Teardown(getProcessTree(s.Dir, life.owner), true)
		return nil, err
	}
	life.begin()
	return s, nil
}

// begin starts the session's event loop.
func (life *lifecycle) begin() {
	s := life.session
	life.exited, life.closed = make(chan struct{}), make(chan struct{})
	s.input.lastTime = time.Now()
	go life.serveTerminal()
	if s.manifest.IdleTimeoutMs > 0 {
		life.endWhenIdle(time.Duration(s.manifest.IdleTimeoutMs) * time.Millisecond)
	}
}

// GetOwner returns the daemon's identity and address.
func (s *Session) GetOwner() home.Owner { return s.lifecycle.owner }

// Closed is closed when the daemon has no process or file left to manage.
func (s *Session) Closed() <-chan struct{} { return s.lifecycle.closed }

func getProcessTree(sessionDir home.SessionDir, owner home.Owner) platform.ProcessTree {
	return platform.ProcessTree{Child: owner.Child, Tag: IDVariable + "=" + sessionDir.ID}
}

// serveTerminal processes the program's output until it exits, and then tears the session down.
func (life *lifecycle) serveTerminal() {
	s := life.session
	s.reader.readUntilExit()
	s.mu.Lock()
	s.output.flushAll()
	exit := record.Event{Type: record.Exit, Payload: record.Payload{Teardown: s.output.isTearingDown}}
	if status := s.pty.GetExitStatus(); status.Signal != "" {
		exit.ExitSignal = &status.Signal
	} else {
		exit.ExitCode = &status.Code
	}
	if s.manifest.Status == protocol.StatusRunning {
		s.manifest.Status = protocol.StatusExited
	}
	s.manifest.ExitCode, s.manifest.ExitSignal, s.hasEnded = exit.ExitCode, exit.ExitSignal, true
	s.appendEvent(&exit)
	s.saveManifest()
	s.mu.Unlock()
	close(life.exited)
	_ = life.tearDown(false) // the status then shows that a destroy is needed
}

func (life *lifecycle) endWhenIdle(timeout time.Duration) {
	s := life.session
	s.mu.Lock()
	remaining := timeout - s.getSilence(time.Now())
	s.mu.Unlock()
	if remaining > 0 {
		time.AfterFunc(remaining, func() { life.endWhenIdle(timeout) })
		return
	}
	_ = life.tearDown(false)
}

// Destroy ends the program and all that it started. It succeeds only once they are gone.
func (s *Session) Destroy(ctx context.Context, force, noSettle bool) error {
	s.mu.Lock()
	err := s.awaitSettled(ctx, force || noSettle)
	if err == nil && s.manifest.Status != protocol.StatusDestroyed {
		s.manifest.Status = protocol.StatusDestroying
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.lifecycle.tearDown(force)
}

func (life *lifecycle) tearDown(force bool) error {
	s := life.session
	life.teardownMutex.Lock()
	defer life.teardownMutex.Unlock()
	s.mu.Lock()
	s.output.isTearingDown = true
	s.mu.Unlock()
	survivors := s.pty.Teardown(getProcessTree(s.Dir, life.owner), force)
	if len(survivors) == 0 {
		<-life.exited
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	previousStatus := s.manifest.Status
	if len(survivors) > 0 {
		if previousStatus != protocol.StatusDestroying {
			s.manifest.Status = protocol.StatusExiting
		}
		s.saveManifest()
		return newTeardownError(s.Dir, survivors)
	}
	switch previousStatus {
	case protocol.StatusDestroying:
		s.manifest.Status = protocol.StatusDestroyed
		s.saveManifest()
	case protocol.StatusExiting:
		s.manifest.Status = protocol.StatusExited
		s.saveManifest()
	}
	select {
	case <-life.closed:
	default:
		s.manifest.LogBytes = s.log.Close()
		if s.manifest.LogBytes > 0 {
			s.saveManifest()
		}
		s.Dir.Retire()
		home.RemoveRuntimeDir(s.Dir.ID, life.owner.Socket)
		close(life.closed)
	}
	return nil
}

func newTeardownError(sessionDir home.SessionDir, processes []platform.Process) error {
	details := protocol.ErrorDetails{SessionID: sessionDir.ID}
	var names []string
	for _, p := range processes {
		details.Survivors = append(details.Survivors, protocol.SurvivingProcess{PID: p.PID, Name: p.Name})
		names = append(names, p.Name)
	}
	return protocol.NewError(protocol.CodeTeardownFailed, "processes of session %s survived the teardown: %s", sessionDir.ID, strings.Join(names, ", ")).WithDetails(details)
}
