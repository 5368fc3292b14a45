package mcp

import (
	"fmt"
	"strings"
	"testing"

	"agent-tty/internal/testutil/surface"
)

func TestToolSurface(t *testing.T) {
	var lines []string
	for _, tool := range listTools() {
		schema := tool.buildSchema()
		lines = append(lines, fmt.Sprintf("%s: readOnly=%v required=%v", tool.name, tool.ordering == readsSession, schema.Required))
		for name, property := range schema.Properties {
			jsonType := property.Type + strings.Join(property.Types, "|")
			lines = append(lines, fmt.Sprintf("%s.%s: %s default=%s enum=%v", tool.name, name, jsonType, property.Default, property.Enum))
		}
	}
	surface.AssertGolden(t, "mcp", lines)
}
