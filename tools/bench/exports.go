package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// measureVideo times whole exports, then the encoder beside libvpx.
func (b *bench) measureVideo() {
	out, first := filepath.Join(b.dir, "out.webm"), ""
	for i, cast := range b.casts {
		if i == 0 {
			first = cast
		}
		duration := measureMedians(5, b.newCallJob("render", cast, "--out", out))[0]
		size := must(os.Stat(out)).Size()
		b.printRow(filepath.Base(cast)+" to WebM", fmt.Sprintf("%s, %.1f MB", formatDuration(duration), float64(size)/1e6),
			"", "", "1.2 s, 10 MB", duration <= 1200*time.Millisecond && size <= 10e6)
	}
	for _, c := range must(compareVideoEncoders(first)) {
		ratio, target := float64(c.OurCPU)/float64(c.PeerCPU), ""
		if c.Target > 0 {
			target = fmt.Sprintf("%gx, 45 dB", c.Target)
		}
		describe := func(cpu time.Duration, psnr float64, size int64) string {
			return fmt.Sprintf("%s, %.1f dB, %.1f MB", formatDuration(cpu), psnr, float64(size)/1e6)
		}
		b.printRow("WebM CPU: "+c.Name, describe(c.OurCPU, c.OurPSNR, c.OurBytes),
			describe(c.PeerCPU, c.PeerPSNR, c.PeerBytes)+" libvpx",
			fmt.Sprintf("%.2fx", ratio), target, ratio <= c.Target && c.OurPSNR >= max(45, c.PeerPSNR))
	}

	s, text := b.createSessionWithOutput(generateText(appendPlainLine, 0, 10<<20), "--cols", "120", "--rows",
		"40"), filepath.Join(b.dir, "out.txt")
	times := measureMedians(3, b.newCallJob("record", "export", s.id, "--out", text, "--redact", `ghp_\w+`),
		b.newCallJob("record", "export", s.id, "--out", text))
	b.printRatio("10 MB to text, with --redact", times[0], times[1], "without", 0)

	// An hour in which a line appears twice a second.
	random := rand.New(rand.NewPCG(5, 6))
	hour := []byte(`{"version":2,"width":120,"height":40}` + "\n")
	for i := range 7200 {
		hour = fmt.Appendf(hour, "[%g,\"o\",\"%s\\r\\n\"]\n", float64(i)/2, appendPlainLine(nil, random))
	}
	cmd := exec.Command(b.binary, "render", b.writeFile("hour.cast", hour), "--out", out)
	startTime := time.Now()
	abortOnError(cmd.Start())
	exited, peak := make(chan error), 0
	go func() { exited <- cmd.Wait() }()
	// The child's own usage report would count our memory too, which it shared until exec.
	for running := true; running; {
		select {
		case err := <-exited:
			abortOnError(err)
			running = false
		case <-time.After(5 * time.Millisecond):
			peak = max(peak, sumProcField(cmd.Process.Pid, "status", "VmHWM:"))
		}
	}
	b.printMemory(fmt.Sprintf("One hour to WebM (in %s): peak RSS", formatDuration(time.Since(startTime))), peak, 100)
}
