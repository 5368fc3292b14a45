package mcp

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// These tests identify the selected item of real programs from the text of results alone.

func TestSelectionInHtopSortMenu(t *testing.T) {
	c := startClient(t, "htop")
	c.assertCall("pty_spawn", `{"command":"htop","args":["--delay=100"],"title":"ui","cols":80,"rows":24}`, "running")
	c.assertCall("pty_wait", `{"id":"ui","text":"SortBy"}`, "matched")
	c.assertCall("pty_keys", `{"id":"ui","keys":["F6"],"snapshot":"text"}`,
		`--- highlights\n(?s:.*)\d+:0\+\d+ fg=black,bg=cyan PERCENT_CPU\n`)
	c.assertCall("pty_keys", `{"id":"ui","keys":["Down"]}`, `\d+:0\+\d+ fg=black,bg=cyan PERCENT_MEM\n`)
}

func TestSelectionInFzf(t *testing.T) {
	c := startClient(t, "fzf")
	c.assertCall("pty_run", `{"id":"dev","command":"printf '%s\\n' apple banana cherry | fzf --reverse"}`, "awaitingInput")
	c.assertCall("pty_wait", `{"id":"dev","text":["3/3","cherry"],"snapshot":"text"}`,
		`--- highlights\n(.*\n)*2:2\+5 \S*bg=\S+ apple\n`)
	c.assertCall("pty_keys", `{"id":"dev","keys":["Down*2"]}`, `\n4:2\+6 \S*bg=\S+ cherry\n`)
}

func TestSelectionInCursesMenu(t *testing.T) {
	c := startClient(t, "python3")
	c.WriteFile("menu.py", `import curses
def main(screen):
    selected = 0
    curses.curs_set(0)
    while True:
        for row, item in enumerate(["open", "save", "quit"]):
            screen.addstr(row, 2, item, curses.A_REVERSE * (row == selected))
        selected += screen.getch() == curses.KEY_DOWN
curses.wrapper(main)
`)
	c.assertCall("pty_spawn", `{"command":"python3","args":["menu.py"],"title":"ui"}`, "running")
	c.assertCall("pty_wait", `{"id":"ui","text":"quit","snapshot":"text"}`, `--- highlights\n0:2\+4 \S*inverse open\n\[`)
	c.assertCall("pty_keys", `{"id":"ui","keys":["Down"]}`, `^0\|  open\n[^|]*1\|  save\n1:2\+4 \S*inverse save\n\[seq \d+\]$`)
}

func TestSelectionInBubbleTeaListWithForegroundOnly(t *testing.T) {
	c := startClient(t)
	program := filepath.Join(c.Dir, "todo")
	if output, err := exec.Command("go", "build", "-o", program, "agent-tty/examples/todo").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	c.assertCall("pty_spawn", `{"command":"./todo","title":"ui"}`, "running")
	c.assertCall("pty_wait", `{"id":"ui","text":"bread","snapshot":"styled"}`, `fg=magenta \[ \] milk\n`)
	// The clock and the spinner are not masked, so other frames surround each key's.
	for range 10 {
		c.assertCall("pty_keys", `{"id":"ui","keys":["Down"]}`, `fg=magenta \[ \] eggs\n`)
		c.assertCall("pty_keys", `{"id":"ui","keys":["Up"]}`, `fg=magenta \[ \] milk\n`)
	}
}

func TestSelectionInNeovimCompletionMenu(t *testing.T) {
	c := startClient(t, "nvim")
	c.WriteFile("words", "apple\napricot\navocado\nalmond\n")
	c.assertCall("pty_spawn", `{"command":"nvim","args":["--clean","words"],"title":"ui"}`, "running")
	c.assertCall("pty_wait", `{"id":"ui","text":"almond"}`, "matched")
	c.assertCall("pty_keys", `{"id":"ui","keys":["G","o","a","Ctrl+N","Ctrl+N"]}`, "apricot")
	c.assertCall("pty_batch", `{"id":"ui","steps":[{"expect":"match 2 of 4"},{"find":{"style":"highlighted","region":"5,0,4,40"}}]}`,
		`step 1 find: 6:0\+\d+ \S+ apricot\n\[`)
}

func TestNodeSuggestionDiffersFromTypedText(t *testing.T) {
	c := startClient(t, "node")
	c.assertCall("pty_spawn", `{"command":"node","title":"ui"}`, "running")
	c.assertCall("pty_wait", `{"id":"ui","text":"> ","scope":"cursor-line"}`, "matched")
	c.assertCall("pty_keys", `{"id":"ui","keys":["M","a","t","h",".","f","l","o"],"snapshot":"text"}`,
		`> Math.floor\n(?s:.*)--- highlights\n2:10\+2 fg=bright-black or\n--- cursor 2:10`)
}
