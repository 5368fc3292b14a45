package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-tty/home"
)

// measureMedians returns each job's median duration. The jobs are interleaved, so that noise affects them equally.
func measureMedians(rounds int, jobs ...func()) []time.Duration {
	times := make([][]time.Duration, len(jobs))
	for round := -rounds / 10; round < rounds; round++ {
		for i, job := range jobs {
			startTime := time.Now()
			job()
			if round >= 0 {
				times[i] = append(times[i], time.Since(startTime))
			}
		}
	}
	result := make([]time.Duration, len(jobs))
	for i := range result {
		result[i] = computeMedian(times[i])
	}
	return result
}

func computeMedian(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func formatDuration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.0f µs", d.Seconds()*1e6)
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// printRatio prints our time beside a peer's. A target of 0 is none.
func (b *bench) printRatio(job string, ours, peer time.Duration, peerName string, target float64) {
	ratio, limit := float64(ours)/float64(peer), ""
	if target > 0 {
		limit = fmt.Sprintf("%gx", target)
	}
	b.printRow(job, formatDuration(ours), formatDuration(peer)+" "+peerName, fmt.Sprintf("%.2fx", ratio), limit, ratio <= target)
}

// compareWithTmux compares our job, which performs count operations, with the fastest tmux's.
func (b *bench) compareWithTmux(job string, rounds int, target float64, count int, ours func(), peerName string,
	theirs func(*tmuxServer)) {
	jobs := []func(){ours}
	for _, peer := range b.peers {
		jobs = append(jobs, func() { theirs(peer) })
	}
	times := measureMedians(rounds, jobs...)
	b.printRatio(job, times[0]/time.Duration(count), slices.Min(times[1:]), peerName, target)
}

// compareWithTmuxCall reports our job's duration as a multiple of one tmux client call.
func (b *bench) compareWithTmuxCall(job string, rounds int, target float64, count int, ours func()) {
	capturePane := func(t *tmuxServer) { t.runCommand("capture-pane", "-p", "-t", "idle") }
	b.compareWithTmux(job, rounds, target, count, ours, "tmux call", capturePane)
}

func (b *bench) printMemory(job string, kib, limitMiB int) {
	b.printRow(job, fmt.Sprintf("%.1f MiB", float64(kib)/1024), "", "", fmt.Sprint(limitMiB, " MiB"), kib <= limitMiB*1024)
}

// runProgram runs a program to its end, with its output discarded.
func runProgram(program string, args ...string) {
	if err := exec.Command(program, args...).Run(); err != nil {
		abortOnError(fmt.Errorf("%s %.200q: %w", filepath.Base(program), args, err))
	}
}

func captureProgramOutput(program string, args ...string) string {
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		abortOnError(fmt.Errorf("%s %.200q: %w: %.500s", filepath.Base(program), args, err, out))
	}
	return string(out)
}

func (b *bench) newCallJob(args ...string) func()    { return func() { runProgram(b.binary, args...) } }
func (b *bench) captureOutput(args ...string) string { return captureProgramOutput(b.binary, args...) }

func (b *bench) writeFile(name string, data []byte) string {
	path := filepath.Join(b.dir, name)
	abortOnError(os.WriteFile(path, data, 0o600))
	return path
}

// liveSession is a session and its daemon.
type liveSession struct {
	id string
	home.Owner
}

func (b *bench) createSession(args ...string) liveSession {
	id := strings.TrimSpace(b.captureOutput(append([]string{"create"}, args...)...))
	owner, _ := home.SessionDir{Home: home.Home(b.getHomeDirectory()), ID: id}.ReadOwner()
	return liveSession{id, owner}
}

// jsonConnection exchanges NDJSON with a socket or a child process.
type jsonConnection struct {
	writer io.WriteCloser
	reader *bufio.Reader
}

func (l liveSession) dialSocket() jsonConnection {
	conn := must(net.Dial("unix", l.Socket))
	return jsonConnection{conn, bufio.NewReaderSize(conn, 1<<20)}
}

func (b *bench) startServer(args ...string) jsonConnection {
	cmd := exec.Command(b.binary, args...)
	p := jsonConnection{must(cmd.StdinPipe()), bufio.NewReaderSize(must(cmd.StdoutPipe()), 1<<20)}
	abortOnError(cmd.Start())
	return p
}

func (p jsonConnection) sendLine(line string) { must(io.WriteString(p.writer, line+"\n")) }

func (p jsonConnection) receiveResult() {
	line := must(p.reader.ReadBytes('\n'))
	isError := bytes.Contains(line, []byte(`"ok":false`)) || bytes.Contains(line, []byte(`"isError":true`))
	if isError || !bytes.Contains(line, []byte(`"result"`)) {
		abortOnError(fmt.Errorf("%.500s", line))
	}
}

// newRoundTripJob returns a job of count round trips.
func (p jsonConnection) newRoundTripJob(count int, line string) func() {
	return func() {
		for range count {
			p.sendLine(line)
			p.receiveResult()
		}
	}
}

func (b *bench) startMCPServer() jsonConnection {
	p := b.startServer("mcp")
	p.newRoundTripJob(1, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"0"}}}`)()
	p.sendLine(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

func formatToolCall(name, arguments string) string {
	const format = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%s,"arguments":%s}}`
	return fmt.Sprintf(format, must(json.Marshal(name)), arguments)
}

// sumProcField returns a number from a file of /proc, summed over the files that match.
func sumProcField(pid int, pattern, name string) (sum int) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, pattern))) {
		text, _ := os.ReadFile(path)
		_, after, _ := strings.Cut("\n"+string(text), "\n"+name)
		if fields := strings.Fields(after); len(fields) > 0 {
			sum += must(strconv.Atoi(fields[0]))
		}
	}
	return sum
}

// readCPUTime returns how long a process's threads have run.
func readCPUTime(pid int) time.Duration {
	return time.Duration(sumProcField(pid, "task/*/schedstat", ""))
}
