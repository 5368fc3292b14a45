// Package browser drives headless Chromium over the DevTools protocol, for tests and benchmarks.
// It uses Chromium's pipe transport, so it opens no debugging port. It runs on Unix.
package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
)

// callTimeout is generous because the tests share their cores with other packages.
const callTimeout = 90 * time.Second

// Browser is a Chromium process with a temporary profile. It is safe for concurrent use.
type Browser struct {
	process          *exec.Cmd
	requests         *os.File
	profileDirectory string
	disconnected     chan struct{}

	mutex   sync.Mutex
	lastID  int
	pending map[int]chan message
	// pageErrors holds uncaught exceptions and console errors, such as policy violations, by DevTools session ID.
	pageErrors map[string][]string
}

type message struct {
	ID        int             `json:"id,omitempty"`
	SessionID string          `json:"sessionId,omitempty"`
	Method    string          `json:"method,omitempty"`
	Params    json.RawMessage `json:"params,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
}

// parameters is the JSON object of a DevTools call.
type parameters map[string]any

// Start launches the chromium on PATH.
func Start() (*Browser, error) {
	profileDirectory, err := os.MkdirTemp("", "chromium")
	if err != nil {
		return nil, err
	}
	requestReader, requestWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer requestReader.Close()
	responseReader, responseWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer responseWriter.Close()
	process := exec.Command("chromium",
		"--headless", "--remote-debugging-pipe", "--user-data-dir="+profileDirectory, "--no-startup-window",
		"--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-extensions", "--no-proxy-server",
		// Only the loopback address resolves, so neither a page nor Chromium's own services reach another host.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	)
	if os.Geteuid() == 0 {
		process.Args = append(process.Args, "--no-sandbox") // Chromium refuses to start as root otherwise
	}
	process.ExtraFiles = []*os.File{requestReader, responseWriter}
	if err := process.Start(); err != nil {
		return nil, errors.Join(err, requestWriter.Close(), responseReader.Close(), os.RemoveAll(profileDirectory))
	}
	browser := &Browser{
		process: process, requests: requestWriter, profileDirectory: profileDirectory,
		disconnected: make(chan struct{}), pending: map[int]chan message{}, pageErrors: map[string][]string{},
	}
	go browser.readMessages(responseReader)
	return browser, nil
}

// Close ends the process and removes its profile.
func (b *Browser) Close() {
	b.requests.Close() // Chromium exits at EOF on its pipe
	watchdog := time.AfterFunc(callTimeout, func() { _ = b.process.Process.Kill() })
	defer watchdog.Stop()
	_ = b.process.Wait()
	_ = os.RemoveAll(b.profileDirectory)
}

func (b *Browser) readMessages(responses *os.File) {
	defer close(b.disconnected)
	defer responses.Close()
	reader := bufio.NewReader(responses)
	for {
		data, err := reader.ReadBytes(0)
		var received message
		if err != nil || json.Unmarshal(data[:len(data)-1], &received) != nil {
			return
		}
		b.mutex.Lock()
		if response, isPending := b.pending[received.ID]; isPending {
			delete(b.pending, received.ID)
			response <- received
		} else if isErrorEvent(received) {
			b.pageErrors[received.SessionID] = append(b.pageErrors[received.SessionID], string(received.Params))
		}
		b.mutex.Unlock()
	}
}

func isErrorEvent(event message) bool {
	var logged struct{ Entry struct{ Level string } }
	isLogEntry := event.Method == "Log.entryAdded" && json.Unmarshal(event.Params, &logged) == nil
	return event.Method == "Runtime.exceptionThrown" || isLogEntry && logged.Entry.Level == "error"
}

// call sends a request, and decodes its result into result unless that is nil.
func (b *Browser) call(sessionID, method string, params parameters, result any) error {
	encodedParams, err := json.Marshal(params)
	if err != nil {
		return err
	}
	response := make(chan message, 1)
	b.mutex.Lock()
	b.lastID++
	request := message{ID: b.lastID, SessionID: sessionID, Method: method, Params: encodedParams}
	b.pending[request.ID] = response
	b.mutex.Unlock()
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := b.requests.Write(append(data, 0)); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	select {
	case received := <-response:
		if received.Error != nil {
			return fmt.Errorf("%s: %s", method, received.Error)
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(received.Result, result)
	case <-b.disconnected:
		return fmt.Errorf("%s: chromium exited", method)
	case <-time.After(callTimeout):
		return fmt.Errorf("%s: no response within %s", method, callTimeout)
	}
}
