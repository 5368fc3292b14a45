// Package jobs tests typical agent workflows with the real binary and real programs.
package jobs

import (
	"testing"

	"agent-tty/internal/testutil"
)

func TestMain(m *testing.M) { testutil.RunTests(m) }

func TestJobs(t *testing.T) { testutil.RunScripts(t, "testdata/*.txtar") }
