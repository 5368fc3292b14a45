package doctor

import (
	"image/color"
	"io"
	"strings"

	"charm.land/cvt"
	uv "github.com/charmbracelet/ultraviolet"
)

// checkANSIRepaint replays snapshot --format ansi in a third-party emulator.
func checkANSIRepaint(t *checkRun) string {
	t.runPrintProbe(styledOutput)
	snapshot, repaint := t.takeSnapshot("structured"), t.readScreen("ansi")
	if t.err != nil {
		return ""
	}
	emulator := cvt.NewEmulator(snapshot.Cols, snapshot.Rows)
	// The emulator blocks on an unread reply, so close its reply pipe.
	if replies, ok := emulator.InputPipe().(io.Closer); ok {
		_ = replies.Close()
	}
	_, err := emulator.WriteString("stale\r\ntext\x1b[31m" + repaint)
	t.recordError(err)
	for y, line := range strings.Split(emulator.String(), "\n") {
		t.assertEqual("a repainted row", strings.TrimRight(line, " "), snapshot.VisibleLines[y].Text)
	}
	styles := []uv.Style{{Attrs: uv.AttrBold}, {Attrs: uv.AttrFaint}, {Attrs: uv.AttrReverse}, {Fg: color.RGBA{1, 2, 3, 255}}, {}}
	for x, expected := range styles {
		actual := emulator.CellAt(x, 0).Style
		t.assert(actual.Equal(&expected), "the style in column %d is %q, not %q", x, actual.String(), expected.String())
	}
	cursor := emulator.CursorPosition()
	t.assert(cursor.Y == snapshot.CursorRow && cursor.X == snapshot.CursorCol,
		"the repaint leaves the cursor at row %d, column %d", cursor.Y, cursor.X)
	return "another emulator shows the same text, styles and cursor"
}
