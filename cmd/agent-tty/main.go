// Command agent-tty drives real terminal programs and proves what happened.
package main

import (
	"os"

	"agent-tty/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
