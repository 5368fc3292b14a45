package main

import (
	"testing"

	"agent-tty/client"
	"agent-tty/ttytest"
)

func TestGreeting(t *testing.T) {
	term := ttytest.Start(t, ttytest.BuildProgram(t, "."))
	term.ExpectText("Name:")
	term.TypeText("world")
	term.PressKeys("Enter")
	term.ExpectExitCode(0)
	term.ExpectGolden("done", client.ExpectParams{Styles: true, Timeout: new(1000)})
}
