package session

import (
	"reflect"
	"testing"

	"agent-tty/internal/testutil/surface"
)

func TestLaunchMessageSurface(t *testing.T) {
	lines := surface.DescribeType("launch", reflect.TypeFor[LaunchSpec]())
	surface.AssertGolden(t, "launch", append(lines, "argument: "+DaemonCommand, "variable: "+IDVariable))
}
