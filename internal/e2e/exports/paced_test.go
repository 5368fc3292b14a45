package exports_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"agent-tty/internal/testutil"
	"agent-tty/record/asciicast"
	"agent-tty/screen"
)

// timerListProgram draws its selected row at 60 frames a second, as Bubble Tea does.
const timerListProgram = `
import os, select, time, tty
tty.setraw(0)
row, drawn = 1, 0
while True:
    if row != drawn:
        os.write(1, b"\rrow %d" % row)
        drawn = row
    deadline = time.monotonic() + 1 / 60
    while (left := deadline - time.monotonic()) > 0:
        if select.select([0], [], [], left)[0]:
            keys = os.read(0, 64)
            row += keys.count(b"B") - keys.count(b"A")
`

func TestPacedExportShowsTheScreenAfterEachKey(t *testing.T) {
	testutil.RequirePrograms(t, "python3")
	sandbox := testutil.NewSandbox(t)
	const steps = `[{"wait":{"text":"row 1"}},{"sendKeys":["Down"]},{"sendKeys":["Down"]},{"sendKeys":["Up"]},{"sendKeys":["Up"]},
		{"wait":{"text":"row 1"}},{"export":{"out":"x.cast","timing":"paced"}}]`
	sandbox.MustRun("batch", "--new", steps, "--", "python3", "-c", timerListProgram)
	cast, err := asciicast.Open(filepath.Join(sandbox.Dir, "x.cast"))
	if err != nil {
		t.Fatal(err)
	}
	terminal := screen.New(10, 1, 0)
	var screens []string
	for e, err := range cast.ReadEvents() {
		if err != nil {
			t.Fatal(err)
		}
		if len(e.Data) > 0 {
			_, _ = terminal.Write(e.Data)
			screens = append(screens, string(terminal.AppendText(nil)))
		}
	}
	if actual := fmt.Sprint(screens); actual != "[row 1 row 2 row 3 row 2 row 1]" {
		t.Errorf("actual %s", actual)
	}
}
