// Command todo is a small Bubble Tea program to write tests against. It has a clock and a
// spinner that never stop, and marks the selected item by its foreground colour alone.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
)

const (
	exitFailure     = 1
	exitInterrupted = 130
)

func main() {
	path := flag.String("file", "", "load the items from this `file`, one per line, and save them on quit")
	flag.Parse()
	switch err := runProgram(*path); {
	case errors.Is(err, tea.ErrInterrupted):
		os.Exit(exitInterrupted)
	case err != nil:
		fmt.Fprintln(os.Stderr, "todo:", err)
		os.Exit(exitFailure)
	}
}

func runProgram(path string) error {
	text := "milk\neggs\nbread\n"
	if path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text = string(data)
	}
	list := &model{items: parseItems(text)}
	if _, err := tea.NewProgram(list).Run(); err != nil || path == "" {
		return err
	}
	if err := os.WriteFile(path, []byte(formatItems(list.items)), 0o644); err != nil {
		return err
	}
	fmt.Printf("saved %d items\n", len(list.items))
	return nil
}

// donePrefix starts the line of a completed item in the file.
const donePrefix = "x "

func parseItems(text string) (items []item) {
	for line := range strings.Lines(text) {
		if title, isDone := strings.CutPrefix(strings.TrimSpace(line), donePrefix); title != "" {
			items = append(items, item{title, isDone})
		}
	}
	return items
}

func formatItems(items []item) string {
	var text strings.Builder
	for _, entry := range items {
		if entry.isDone {
			text.WriteString(donePrefix)
		}
		text.WriteString(entry.title + "\n")
	}
	return text.String()
}
