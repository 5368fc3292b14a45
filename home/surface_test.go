package home

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"agent-tty/internal/testutil/surface"
	"agent-tty/protocol"
)

func TestStoredFileSurface(t *testing.T) {
	surface.AssertGolden(t, "files/home", slices.Concat(
		[]string{fmt.Sprint("manifest version: ", ManifestVersion)},
		surface.DescribeType("session.json", reflect.TypeFor[protocol.Manifest]()),
		surface.DescribeType("owner.json", reflect.TypeFor[Owner]()),
		surface.DescribeType("artifact", reflect.TypeFor[Artifact]()),
		surface.DescribeType("ledger.jsonl", reflect.TypeFor[protocol.LedgerEntry]()),
		surface.DescribeType("config.json", reflect.TypeFor[Config]()),
		surface.DescribeType("registry", reflect.TypeFor[registry]()),
	))
}
