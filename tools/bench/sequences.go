package main

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// measureExpensiveSequences times calls while the daemon processes output whose cost is far above its length.
func (b *bench) measureExpensiveSequences() {
	pixels := make([]byte, 512*512*4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
	kittyImage := "\x1b_Ga=T,s=512,v=512,c=1,r=1;" + base64.StdEncoding.EncodeToString(pixels) + "\x1b\\"
	for index, flood := range []struct {
		name, cols, rows, output string
		memoryLimitMiB           int
	}{
		{"180 KB of REP", "80", "24", strings.Repeat("a\x1b[65535b", 20_000), 96}, // long lines fill the history to its byte limit
		{"3,000 DECALN at 1000x1000", "1000", "1000", strings.Repeat("\x1b#8", 3000), 128},
		{"100 MB of kitty images", "80", "24", strings.Repeat(kittyImage, 72), 96},
	} {
		path := b.writeFile("sequences", []byte(flood.output))
		marker := filepath.Join(b.dir, "finished-"+strconv.Itoa(index))
		script := "read x; cat " + path + "; touch " + marker + "; read x"
		s := b.createSession("--cols", flood.cols, "--rows", flood.rows, "--", "sh", "-c", script)
		b.captureOutput("send-keys", s.id, "Enter")
		var slowest time.Duration
		for isFinished := false; !isFinished; {
			_, err := os.Stat(marker)
			isFinished = err == nil
			startTime := time.Now()
			b.captureOutput("inspect", s.id)
			slowest = max(slowest, time.Since(startTime))
		}
		b.printRow(flood.name+": slowest call meanwhile", formatDuration(slowest), "", "", "0.5 s", slowest <= 500*time.Millisecond)
		b.printMemory(flood.name+": peak RSS", sumProcField(s.Daemon.PID, "status", "VmHWM:"), flood.memoryLimitMiB)
		b.captureOutput("destroy", s.id)
	}
}
