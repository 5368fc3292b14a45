package script

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"

	"agent-tty/protocol"
)

type junitTotals struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`

	durationMs int64
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Line      int           `xml:"line,attr"`
	Time      string        `xml:"time,attr"`
	Failure   *junitProblem `xml:"failure"`
	Skipped   *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func formatSeconds(durationMs int64) string { return fmt.Sprintf("%.3f", float64(durationMs)/1000) }

func (t *junitTotals) addRun(run protocol.CheckRun) {
	t.Tests++
	t.durationMs += run.DurationMs
	t.Time = formatSeconds(t.durationMs)
	switch run.Status {
	case protocol.CheckFailed:
		t.Failures++
	case protocol.CheckNotRun:
		t.Skipped++
	}
}

// writeJUnit writes one testsuite for each file, and one testcase for each run.
func writeJUnit(path string, result *protocol.CheckResult) error {
	var report junitReport
	var suite *junitSuite
	for _, run := range result.Runs {
		file := filepath.ToSlash(run.File)
		if suite == nil || suite.Name != file {
			suite = &junitSuite{Name: file}
			report.Suites = append(report.Suites, suite)
		}
		testcase := junitCase{Name: formatRunName(run), ClassName: file, File: file, Line: run.Line,
			Time: formatSeconds(run.DurationMs)}
		if failure := run.Failure; failure != nil {
			text := fmt.Sprintf("%s:%d\n%s", file, failure.Line, formatFailure(failure))
			testcase.Failure = &junitProblem{Message: failure.Message, Type: string(failure.Code), Text: text}
		} else if run.Status == protocol.CheckNotRun {
			testcase.Skipped = &junitProblem{Message: "check was interrupted"}
		}
		suite.Cases = append(suite.Cases, testcase)
		suite.addRun(run)
		report.addRun(run)
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		err = os.WriteFile(path, []byte(xml.Header+string(data)+"\n"), 0o666)
	}
	return protocol.WrapError(protocol.CodeStorageWrite, err)
}
