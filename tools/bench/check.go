package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// byteCounter discards what is written to it.
type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// measurePeakMemory runs the binary, and returns its wall time and its own peak resident memory, without that of its daemons.
// The peak is sampled from /proc, because rusage would include the memory of this process at the fork.
func (b *bench) measurePeakMemory(stdout io.Writer, args ...string) (duration time.Duration, peakKiB int) {
	cmd := exec.Command(b.binary, args...)
	cmd.Stdout = stdout
	startTime := time.Now()
	abortOnError(cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	peakPattern := regexp.MustCompile(`VmHWM:\s*(\d+)`)
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // missing after the exit
		if match := peakPattern.FindSubmatch(status); match != nil {
			peakKiB = must(strconv.Atoi(string(match[1])))
		}
		select {
		case err := <-done:
			abortOnError(err)
			return time.Since(startTime), peakKiB
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (b *bench) measureTrivialTests(testCount int) (duration time.Duration, peakKiB int) {
	var tests strings.Builder
	for index := range testCount {
		fmt.Fprintf(&tests, "---\nname: test %d\ncommand: [sh, -c, 'echo ready %[1]d; read line']\nsteps:\n  - expect: ready %[1]d\n", index)
	}
	return b.measurePeakMemory(io.Discard, "check", b.writeFile("trivial.tty.yaml", []byte(tests.String())))
}

// measureCheck runs tests that each start a program and assert one line.
func (b *bench) measureCheck() {
	const maxDuration, maxMemoryRatio = 15 * time.Second, 1.25
	_, smallPeakKiB := b.measureTrivialTests(100)
	duration, peakKiB := b.measureTrivialTests(1000)
	b.printRow("check, 1,000 trivial tests", formatDuration(duration), "", "", formatDuration(maxDuration), duration <= maxDuration)
	ratio := float64(peakKiB) / float64(smallPeakKiB)
	b.printRow("check, peak memory at 1,000 tests", fmt.Sprintf("%.1f MiB", float64(peakKiB)/1024),
		fmt.Sprintf("%.1f MiB at 100 tests", float64(smallPeakKiB)/1024), fmt.Sprintf("%.2fx", ratio),
		fmt.Sprint(maxMemoryRatio, "x"), ratio <= maxMemoryRatio)
}

// measureBatchMemory compares the peak memory of batch --json with the size of its output.
func (b *bench) measureBatchMemory() {
	const maxRatio = 2
	session := b.createSession("--", "bash")
	b.captureOutput("run", session.id, "seq -f '%079g' 600")
	for _, workload := range []struct {
		name, step string
		stepCount  int
	}{
		{"run output", `{"run":"seq -f %079g 550"}`, 1000},
		{"snapshots", `{"snapshot":{}}`, 9000},
	} {
		steps := b.writeFile("steps.jsonl", []byte(strings.Repeat(workload.step+"\n", workload.stepCount)))
		var outputBytes byteCounter
		_, peakKiB := b.measurePeakMemory(&outputBytes, "batch", session.id, "--file", steps, "--json")
		ratio := float64(peakKiB) * 1024 / float64(outputBytes)
		b.printRow("batch --json, peak memory with "+workload.name, fmt.Sprintf("%.0f MB", float64(peakKiB)*1024/1e6),
			fmt.Sprintf("%.0f MB of results", float64(outputBytes)/1e6), fmt.Sprintf("%.2fx", ratio), fmt.Sprint(maxRatio, "x"),
			ratio <= maxRatio)
	}
}
