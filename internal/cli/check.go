package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"agent-tty/internal/script"
	"agent-tty/protocol"
)

// progressLineInterval is the time between progress lines where standard error is not a terminal, as in CI.
const progressLineInterval = 10 * time.Second

// newCheckProgress returns a progress bar on a terminal, and otherwise a function that prints an occasional line.
func (a *app) newCheckProgress() func(fraction float64) {
	if drawBar := a.newProgressBar(); drawBar != nil || a.json {
		return drawBar
	}
	nextLine := time.Now().Add(progressLineInterval)
	return func(fraction float64) {
		if fraction < 1 && time.Now().After(nextLine) {
			nextLine = time.Now().Add(progressLineInterval)
			fmt.Fprintf(a.stderr, "check: %d%% of the test runs have finished\n", int(100*fraction))
		}
	}
}

// reportCheck adds colour on a terminal, and annotations under GitHub Actions, which reads them on either stream.
func (a *app) reportCheck(isColorDisabled bool, result *protocol.CheckResult, failure *protocol.Error) {
	_, _ = io.WriteString(a.stderr, script.FormatAnnotations(result))
	useColor := isTerminal(a.stdout) && !isColorDisabled && os.Getenv("NO_COLOR") == ""
	a.reportResult(result, script.FormatCheck(result, useColor), failure)
}
