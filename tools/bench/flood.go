package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
)

const floodBytes = 30_000_000

var words = strings.Fields(`the of build test error warning module package func return value index request response cache
	compile link target source config server client stream buffer parse render export session terminal window 0 42 404 1999`)

func appendPlainLine(dst []byte, random *rand.Rand) []byte {
	for end := len(dst) + 40 + random.IntN(70); len(dst) < end; {
		dst = append(append(dst, words[random.IntN(len(words))]...), ' ')
	}
	return fmt.Appendf(dst, "%x", random.Uint32())
}

func appendColouredLine(dst []byte, random *rand.Rand) []byte {
	for width := 0; width < 100; {
		word := words[random.IntN(len(words))]
		dst = fmt.Appendf(dst, "\x1b[%d;38;5;%dm%s\x1b[0m ", random.IntN(2), 1+random.IntN(230), word)
		width += len(word) + 1
	}
	return dst
}

func appendCJKLine(dst []byte, random *rand.Rand) []byte {
	for range 20 + random.IntN(38) {
		dst = append(dst, string(rune(0x4e00+random.IntN(3000)))...)
	}
	return dst
}

// generateText returns generated text with at least the given counts of lines and bytes.
func generateText(line func([]byte, *rand.Rand) []byte, lines, bytes int) (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for ; lines > 0 || len(text) < bytes; lines-- {
		text = append(line(text, random), '\n')
	}
	return text
}

// floodCost is the wall and CPU time that a terminal used to process a flood of output.
type floodCost struct{ wall, cpu time.Duration }

// measureCost runs the job, and returns its time and the process's CPU time.
func measureCost(pid int, job func()) floodCost {
	cpu, startTime := readCPUTime(pid), time.Now()
	job()
	return floodCost{time.Since(startTime), readCPUTime(pid) - cpu}
}

// measureMedianCosts interleaves the jobs, so that noise affects them equally.
func measureMedianCosts(rounds int, jobs ...func() floodCost) (medians []floodCost) {
	walls, cpus := make([][]time.Duration, len(jobs)), make([][]time.Duration, len(jobs))
	for range rounds {
		for i, job := range jobs {
			cost := job()
			walls[i], cpus[i] = append(walls[i], cost.wall), append(cpus[i], cost.cpu)
		}
	}
	for i := range jobs {
		medians = append(medians, floodCost{computeMedian(walls[i]), computeMedian(cpus[i])})
	}
	return medians
}

// measureFlood sends 30 MB of each kind of text through a real terminal.
func (b *bench) measureFlood() {
	cpuRatio, wallRatio, peak := 1.0, 1.0, 0
	for _, kind := range []struct {
		name string
		line func([]byte, *rand.Rand) []byte
	}{{"plain", appendPlainLine}, {"coloured", appendColouredLine}, {"CJK", appendCJKLine}} {
		text := generateText(kind.line, 0, floodBytes)
		path := b.writeFile("flood", text)
		costs := measureMedianCosts(7,
			func() floodCost { return b.measureSessionFlood(path, &peak) }, func() floodCost { return measureFloodBaseline(path) })
		ours, floor := costs[0], costs[1]
		theirs := floodCost{math.MaxInt64, math.MaxInt64}
		for _, t := range b.peers {
			c := measureMedianCosts(3, func() floodCost { return t.measureFlood(path) })[0]
			theirs = floodCost{min(theirs.wall, c.wall), min(theirs.cpu, c.cpu)}
		}
		job := "Flood, 30 MB " + kind.name
		b.printRatio(job+": CPU", ours.cpu, theirs.cpu, "tmux", 0)
		b.printRatio(job+": wall", ours.wall, theirs.wall, "tmux", 0)
		b.printRatio(job+": wall, beside the floor", ours.wall, floor.wall, "read and discard", 1.2)
		b.printRatio(job+": CPU, beside the floor", ours.cpu, floor.cpu, "read and discard", 0)
		b.printRatio(job+": CPU, beside a bare emulator", ours.cpu, measureVTFlood(text), "cvt, no PTY or log", 0)
		cpuRatio, wallRatio = cpuRatio*float64(ours.cpu)/float64(theirs.cpu), wallRatio*float64(ours.wall)/float64(theirs.wall)
	}
	cpuRatio, wallRatio = math.Cbrt(cpuRatio), math.Cbrt(wallRatio)
	b.printRow("Flood: CPU, geometric mean", "", "tmux", fmt.Sprintf("%.2fx", cpuRatio), "0.2x", cpuRatio <= 0.2)
	b.printRow("Flood: wall, geometric mean", "", "tmux", fmt.Sprintf("%.2fx", wallRatio), "0.5x", wallRatio <= 0.5)
	b.printMemory("Flood: peak RSS", peak, 48)
}

func (b *bench) measureSessionFlood(path string, peak *int) floodCost {
	s := b.createSession("--cols", "120", "--rows", "40", "--", "sh", "-c", "read x; cat "+path+"; echo THE END; read x")
	defer b.captureOutput("destroy", s.id)
	b.captureOutput("wait", s.id, "--input")
	cpu := readCPUTime(s.Daemon.PID)
	c := measureCost(s.Daemon.PID, b.newCallJob("batch", s.id, `[{"sendKeys":["Enter"]},{"wait":{"text":"THE END"}}]`))
	// A segment may still be being compressed, which is part of the cost.
	for last := time.Duration(0); last != c.cpu; time.Sleep(50 * time.Millisecond) {
		last, c.cpu = c.cpu, readCPUTime(s.Daemon.PID)-cpu
	}
	*peak = max(*peak, sumProcField(s.Daemon.PID, "status", "VmHWM:"))
	return c
}

func (t *tmuxServer) measureFlood(path string) floodCost {
	t.runCommand("new-session", "-d", "-s", "flood", "-x", "120", "-y", "40",
		"read x; cat "+path+"; "+t.formatSignalCommand("flooded")+"; read x")
	defer t.runCommand("kill-session", "-t", "flood")
	return measureCost(t.pid, func() { t.runCommand("send-keys", "-t", "flood", "Enter", ";", "wait-for", "flooded") })
}

func measureFloodBaseline(path string) floodCost {
	cmd := exec.Command("cat", path)
	return measureCost(os.Getpid(), func() {
		terminal := must(pty.Start(cmd))
		defer terminal.Close()
		_, _ = io.Copy(io.Discard, terminal) // it ends with an error when cat exits
		abortOnError(cmd.Wait())
	})
}

func measureVTFlood(text []byte) time.Duration {
	text = []byte(strings.ReplaceAll(string(text), "\n", "\r\n"))
	emulator := cvt.NewEmulator(120, 40)
	emulator.SetScrollbackSize(50_000)
	return measureCost(os.Getpid(), func() { must(emulator.Write(text)) }).cpu
}
