package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-tty/internal/testutil/browser"
)

const (
	reportStepCount = 1000
	liveChangeCount = 100
	// liveChangeInterval is longer than the dashboard's frame interval, as the pauses of interactive output are.
	liveChangeInterval = 50 * time.Millisecond
)

// afterNextPaint is a JavaScript promise of the page's clock once the next frame has been rendered.
const afterNextPaint = `new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))))`

// measurePages measures the HTML report and the web dashboard in headless Chromium.
func (b *bench) measurePages() {
	if _, err := exec.LookPath("chromium"); err != nil {
		b.printRow("Web pages", "not measured: chromium is not on PATH", "", "", "", false)
		return
	}
	chromium := must(browser.Start())
	defer chromium.Close()
	b.measureReport(chromium)
	b.measureLiveLatency(chromium)
}

// measureReport exports a session in which every step replaces the whole screen with new coloured text.
func (b *bench) measureReport(chromium *browser.Browser) {
	const rowCount = 40
	random := rand.New(rand.NewPCG(7, 8))
	var screens []byte
	var steps []string
	for index := range reportStepCount {
		screens = append(screens, "\x1b[H"...)
		for range rowCount - 1 {
			screens = append(appendColouredLine(screens, random), "\x1b[K\r\x1bD"...)
		}
		screens = fmt.Appendf(screens, "screen %d.\n", index)
		steps = append(steps, `{"sendKeys":["Enter"]}`)
	}
	steps[reportStepCount-1] = fmt.Sprintf(`{"wait":{"text":"screen %d."}}`, reportStepCount-2)
	const program = `stty -echo; while IFS= read -r screen <&3 && read -r key; do printf %s "$screen"; done 3<"$0"`
	screensPath := b.writeFile("screens", screens)
	session := b.createSession("--cols", "120", "--rows", strconv.Itoa(rowCount), "--", "bash", "-c", program, screensPath)
	b.captureOutput("batch", session.id, "["+strings.Join(steps, ",")+"]")

	path := filepath.Join(b.dir, "report.html")
	exportDuration := measureMedians(1, b.newCallJob("record", "export", session.id, "--out", path))[0]
	report := must(os.ReadFile(path))
	videoBytes := len(regexp.MustCompile(`data:video/webm;base64,[^"]*`).Find(report))
	megabytes := float64(len(report)-videoBytes) / 1e6
	job := fmt.Sprintf("HTML report, %d steps that each redraw 120x%d", reportStepCount, rowCount)
	exportResult := fmt.Sprintf("%s, video %.1f MB", formatDuration(exportDuration), float64(videoBytes)/1e6)
	b.printRow(job+": export", exportResult, "", "", "", false)
	b.printRow(job+": size without the video", fmt.Sprintf("%.1f MB", megabytes), "", "", "5 MB", megabytes <= 5)

	var interactiveTimes, loadTimes []time.Duration
	for range 3 {
		page := must(chromium.OpenPage())
		abortOnError(page.Navigate("file://" + path))
		// The page is interactive once it has drawn its trace and the result of a key.
		abortOnError(page.WaitUntil(`document.querySelector(".after .row")`))
		abortOnError(page.PressKey("Home"))
		abortOnError(page.WaitUntil(`document.querySelector(".steps [aria-current]").value === 1`))
		interactiveTimes = append(interactiveTimes, parseMilliseconds(must(page.Evaluate(afterNextPaint))))
		abortOnError(page.WaitUntil(`document.querySelector(".transcript")`))
		loadTimes = append(loadTimes, parseMilliseconds(must(page.Evaluate("performance.now()"))))
		abortOnError(page.Close())
	}
	interactiveTime := computeMedian(interactiveTimes)
	result := fmt.Sprintf("%s, video parsed at %s", formatDuration(interactiveTime), formatDuration(computeMedian(loadTimes)))
	b.printRow(job+": navigation to interactive", result, "", "", "1 s", interactiveTime <= time.Second)
}

// measureLiveLatency times from a write to a session until Chromium has rendered the frame with its echo.
func (b *bench) measureLiveLatency(chromium *browser.Browser) {
	session := b.createSessionWithOutput(generateText(appendColouredLine, 200, 0), "--cols", "120", "--rows", "40")
	dashboard := exec.Command(b.binary, "dashboard", "--web", "--session", session.id)
	stdout := must(dashboard.StdoutPipe())
	abortOnError(dashboard.Start())
	defer func() {
		_ = dashboard.Process.Signal(os.Interrupt)
		_ = dashboard.Wait()
	}()
	page := must(chromium.OpenPage())
	abortOnError(page.Navigate(strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))))
	abortOnError(page.WaitUntil(`document.querySelector(".rows")?.textContent.includes("READY")`))

	connection := session.dialSocket()
	var latencies []time.Duration
	for index := range liveChangeCount {
		time.Sleep(liveChangeInterval)
		text := fmt.Sprintf("change %d.", index)
		startTime := time.Now()
		connection.sendLine(fmt.Sprintf(`{"id":1,"op":"write","params":{"data":"%s\\r"}}`, text))
		abortOnError(page.WaitUntil(fmt.Sprintf(`document.querySelector(".rows").textContent.includes(%q)`, text)))
		must(page.Evaluate(afterNextPaint))
		latencies = append(latencies, time.Since(startTime))
		connection.receiveResult()
	}
	slices.Sort(latencies)
	median, percentile95 := latencies[liveChangeCount/2], latencies[liveChangeCount*95/100]
	result := fmt.Sprintf("%s, p95 %s", formatDuration(median), formatDuration(percentile95))
	b.printRow("Live change to a rendered web page, 120x40", result, "", "", "50 ms", median <= 50*time.Millisecond)
}

func parseMilliseconds(text string) time.Duration {
	return time.Duration(must(strconv.ParseFloat(text, 64)) * float64(time.Millisecond))
}
