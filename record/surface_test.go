package record

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"agent-tty/internal/testutil/surface"
)

func TestLogSurface(t *testing.T) {
	lines := surface.DescribeType("payload", reflect.TypeFor[Payload]())
	for _, event := range []Event{
		{Type: Output, Data: []byte("a")}, {Type: Output, Data: []byte("\xff")}, {Type: TeardownOutput, Data: []byte("a")},
		{Type: InputText}, {Type: InputPaste}, {Type: InputKeys}, {Type: InputMouse}, {Type: InputRun}, {Type: RunStart},
		{Type: InputShown}, {Type: Prompt}, {Type: RunComplete}, {Type: Resize}, {Type: Marker}, {Type: Signal}, {Type: Gap}, {Type: Exit},
	} {
		event.Time = time.Unix(0, 0)
		lines = append(lines, "event: "+string(bytes.TrimSpace(AppendLine(nil, &event))))
	}
	surface.AssertGolden(t, "files/log", lines)
}

func TestCheckpointSurface(t *testing.T) {
	surface.AssertGolden(t, "files/checkpoint", surface.DescribeType("header", reflect.TypeFor[checkpointHeader]()))
}
