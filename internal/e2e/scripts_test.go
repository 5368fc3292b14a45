package main

import (
	"testing"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func TestScripts(t *testing.T) { testutil.RunScripts(t, "../../testdata/script/*.txtar") }
