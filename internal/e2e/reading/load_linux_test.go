package reading

import (
	"bufio"
	"debug/buildinfo"
	"fmt"
	"net"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"agent-tty/home"
	"agent-tty/internal/testutil"
)

func TestPendingWaitsDuringAFloodStayWithinTheMemoryLimit(t *testing.T) {
	const waitCount, limitKiB = 1000, 64 << 10
	sandbox := testutil.NewSandbox(t)
	id := sandbox.CreateSession("sh", "-c", "read line; seq -f %079.0f 40000; echo END; read line")
	owner, _ := home.SessionDir{Home: home.Home(sandbox.Home), ID: id}.ReadOwner()
	connection, err := net.Dial("unix", owner.Socket)
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	for index := range waitCount {
		condition := fmt.Sprintf(`"regex":"(?:END|absent %d)\\n"`, index)
		if index%4 != 0 {
			condition = fmt.Sprintf(`"text":["END","absent %d"],"any":true`, index)
		}
		fmt.Fprintf(connection, `{"op":"wait","async":true,"params":{%s,"timeout":100000}}`+"\n", condition)
	}
	fmt.Fprintln(connection, `{"op":"send-keys","params":{"keys":["Enter"]}}`)
	responses, matchedCount := bufio.NewScanner(connection), 0
	for count := 0; count <= waitCount && responses.Scan(); count++ {
		if testutil.LookupField(responses.Bytes(), "result.matched") == "true" {
			matchedCount++
		}
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", owner.Daemon.PID))
	if err != nil {
		t.Fatal(err)
	}
	peakKiB, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]))
	t.Logf("the daemon's peak RSS is %d KiB", peakKiB)
	if matchedCount != waitCount || peakKiB > limitKiB && !isRaceBuild(t) {
		t.Errorf("%d of %d waits matched, with a peak RSS of %d KiB", matchedCount, waitCount, peakKiB)
	}
}

// isRaceBuild reports whether the binary has the race detector, which multiplies its memory.
func isRaceBuild(t *testing.T) bool {
	info, err := buildinfo.ReadFile(testutil.Binary)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
