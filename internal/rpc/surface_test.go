package rpc

import (
	"reflect"
	"slices"
	"testing"

	"agent-tty/internal/testutil/surface"
	"agent-tty/protocol"
)

func TestProtocolSurface(t *testing.T) {
	surface.AssertGolden(t, "protocol", slices.Concat(
		[]string{"version: " + protocol.Version},
		surface.DescribeType("request", reflect.TypeFor[request[any]]()),
		surface.DescribeType("response", reflect.TypeFor[response]()),
	))
}
