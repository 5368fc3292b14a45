package agentcli

import (
	"reflect"
	"testing"

	"agent-tty/internal/testutil/surface"
)

func TestAgentFileSurface(t *testing.T) {
	surface.AssertGolden(t, "files/agent", surface.DescribeType("agent.json", reflect.TypeFor[agentNote]()))
}
