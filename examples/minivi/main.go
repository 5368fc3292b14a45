// Command minivi replaces vi where that is not installed. It implements only what
// edit.json uses: G, o, Escape and :wq.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: vi FILE")
	}
	if err := editFile(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func editFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	terminal := int(os.Stdin.Fd())
	originalState, err := term.MakeRaw(terminal)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(terminal, originalState) }()
	fmt.Print("\x1b[?1049h")
	defer fmt.Print("\x1b[?1049l")

	lines, row := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"), 0
	inserting, command := false, ""
	for keys := bufio.NewReader(os.Stdin); ; {
		const lastRow = 999 // the terminal clamps the row
		fmt.Printf("\x1b[H%s\x1b[J\x1b[%dH%s\x1b[%dH%s", strings.Join(lines, "\x1b[K\r\n"), lastRow, command, row+1, lines[row])
		switch key, _, err := keys.ReadRune(); {
		case err != nil:
			return err
		case key == '\x1b':
			inserting, command = false, ""
		case key == '\r' && command == ":wq":
			return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666)
		case command != "" || key == ':' && !inserting:
			command += string(key)
		case key == '\r' && inserting, key == 'o' && !inserting:
			row++
			lines, inserting = slices.Insert(lines, row, ""), true
		case inserting:
			lines[row] += string(key)
		case key == 'G':
			row = len(lines) - 1
		}
	}
}
