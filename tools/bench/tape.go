package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// measureTape compares the time that a tape takes beyond its own sleeps and typing. vhs is optional, and needs ttyd,
// ffmpeg and Chromium on PATH.
func (b *bench) measureTape() {
	const command, typingInterval, sleepDuration = "seq 30 | paste - - -", 50 * time.Millisecond, time.Second
	const scriptedDuration = time.Duration(len(command)+1)*typingInterval + sleepDuration
	output := filepath.Join(b.dir, "tape.gif")
	path := b.writeFile("bench.tape", fmt.Appendf(nil, "Output %q\nType %q\nEnter\nSleep %v\n", output, command, sleepDuration))
	jobs := []func(){b.newCallJob("tape", path)}
	if vhs, err := exec.LookPath("vhs"); err == nil {
		abortOnError(os.Unsetenv("VHS_PUBLISH"))
		if os.Geteuid() == 0 { // Chromium's sandbox does not run as root
			abortOnError(os.Setenv("VHS_NO_SANDBOX", "1"))
		}
		jobs = append(jobs, func() { runProgram(vhs, "--quiet", path) })
	}
	const job = "Tape to GIF, 1200x600: time beyond its sleeps and typing"
	times := measureMedians(3, jobs...)
	if len(times) == 1 {
		b.printRow(job, formatDuration(times[0]-scriptedDuration), "vhs is not on PATH", "", "", false)
		return
	}
	b.printRatio(job, times[0]-scriptedDuration, times[1]-scriptedDuration, "vhs", 0.1)
}
