package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// measureEarlyWaits times how long after its cause a wait returns to a CLI caller.
func (b *bench) measureEarlyWaits() {
	const roundCount, stableMs = 11, 300
	printDelay := func(job string, delays []time.Duration) {
		delay := computeMedian(delays)
		b.printRow(job, formatDuration(delay), "", "", "50 ms", delay <= 50*time.Millisecond)
	}
	shell, timestampPath := b.createSession("--", "bash").id, filepath.Join(b.dir, "failed-at")
	var delays []time.Duration
	for range roundCount {
		b.captureOutput("run", shell, "sleep 0.1; date +%s%N >"+timestampPath+"; false", "--no-wait")
		output, _ := exec.Command(b.binary, "wait", shell, "--text", "Listening", "--timeout", "5000").CombinedOutput()
		returnedAt := time.Now()
		if !strings.Contains(string(output), "COMMAND_FAILED") {
			abortOnError(fmt.Errorf("expected COMMAND_FAILED, got %s", output))
		}
		failedAt := must(strconv.ParseInt(strings.TrimSpace(string(must(os.ReadFile(timestampPath)))), 10, 64))
		delays = append(delays, returnedAt.Sub(time.Unix(0, failedAt)))
	}
	printDelay("A wait returns after its command fails", delays)

	spinner := b.createSession("--", "sh", "-c", `while sleep 0.02; do printf '\rtick %s' $((i += 1)); done`).id
	b.captureOutput("wait", spinner, "--text", "tick")
	delays = nil
	for range roundCount {
		startedAt := time.Now()
		b.captureOutput("wait", spinner, "--screen-stable-ms", fmt.Sprint(stableMs), "--mask", `tick \d+`, "--timeout", "5000")
		delays = append(delays, time.Since(startedAt)-stableMs*time.Millisecond)
	}
	printDelay("A stability wait with a masked spinner overruns", delays)
}
