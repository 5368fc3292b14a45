package reading

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
)

var keyCount = flag.Int("keys", 40, "how many keys TestEachKeyShowsItsOwnEffect presses")

// Bubble Tea repaints on a timer, after it is back at reading input. The clock and the spinner are not masked.
func TestEachKeyShowsItsOwnEffect(t *testing.T) {
	t.Parallel()
	sandbox := testutil.NewSandbox(t)
	program := filepath.Join(sandbox.Dir, "todo")
	if output, err := exec.Command("go", "build", "-o", program, "agent-tty/examples/todo").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	id := sandbox.CreateSession(program)
	sandbox.MustRun("expect", id, "--text", "milk", "--style", "fg=magenta", "--timeout", "60000")
	cycle := []struct{ key, selectedItem string }{{"Down", "eggs"}, {"Down", "bread"}, {"Up*2", "milk"}}
	for index := range *keyCount {
		step := cycle[index%len(cycle)]
		rows := sandbox.MustRun("send-keys", id, step.key, "--snapshot", "diff").GetField("snapshot.changedRows")
		if !strings.Contains(rows, fmt.Sprintf(`"text":"[ ] %s","style":"fg=magenta"`, step.selectedItem)) {
			t.Fatalf("key %d (%s) did not select %s: %s", index, step.key, step.selectedItem, rows)
		}
	}
}
