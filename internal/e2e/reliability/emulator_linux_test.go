package reliability

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"agent-tty/internal/testutil"
)

func TestRepeatFloodDoesNotStallDaemon(t *testing.T) {
	sandbox := newParallelSandbox(t)
	sandbox.WriteFile("flood", strings.Repeat("a\x1b[65535b", 20_000))
	id := sandbox.CreateSession("sh", "-c", "cat flood; echo; echo finished; read line")
	sandbox.MustRun("snapshot", id)
	sandbox.MustRun("expect", id, "--text", "finished", "--timeout", "60000")
}

func TestImageFloodStaysWithinMemoryLimit(t *testing.T) {
	sandbox := newParallelSandbox(t)
	pixels := base64.StdEncoding.EncodeToString(make([]byte, 512*512*4))
	sandbox.WriteFile("image", "\x1b_Ga=T,s=512,v=512,c=1,r=1;"+pixels+"\x1b\\")
	id := sandbox.CreateSession("sh", "-c", "for i in $(seq 70); do cat image; done; echo; echo finished; read line")
	sandbox.MustRun("expect", id, "--text", "finished", "--timeout", "120000")
	live := sandbox.MustRun("snapshot", id)
	assertContains(t, live.GetField("images.0.notice"), "16 MiB")
	if live.HasField("images.69.notice") {
		t.Errorf("the newest image is a placeholder: %s", live.GetField("images.69"))
	}
	// The daemon holds 16 MiB of images, and the garbage collector allows as much again.
	if peak, limit := trackDaemon(sandbox, id).readPeakMiB(t), getMemoryLimitMiB(t)+32; peak > limit {
		t.Errorf("peak RSS = %.0f MiB, expected at most %.0f", peak, limit)
	}
	sandbox.MustRun("destroy", id)
	sandbox.MustRun("snapshot", id).AssertFields(t, "images", live.GetField("images"))
}

func TestImageProgramsDisplayAndReplay(t *testing.T) {
	testutil.RequirePrograms(t, "chafa", "img2sixel")
	sandbox := newParallelSandbox(t)
	var file bytes.Buffer
	requireNoError(t, png.Encode(&file, image.NewPaletted(image.Rect(0, 0, 160, 80), color.Palette{color.RGBA{R: 0xff, A: 0xff}})))
	sandbox.WriteFile("red.png", file.String())
	id := sandbox.CreateSession("sh", "-c", "read line; img2sixel red.png; "+
		"for format in sixels kitty iterm; do chafa -f $format -s 16x4 red.png </dev/null; done; echo finished; read line")
	// Cells of 10x20 pixels make img2sixel's image 16 columns wide, which a replay must reproduce.
	sandbox.MustRun("resize", id, "--cols", "80", "--rows", "24", "--pixel-width", "800", "--pixel-height", "480")
	sandbox.MustRun("send-keys", id, "Enter")
	sandbox.MustRun("expect", id, "--text", "finished", "--timeout", "60000")
	live := sandbox.MustRun("snapshot", id)
	live.AssertFields(t, "images.0.cols", "16", "images.0.rows", "4")
	for index, protocol := range []string{"sixel", "sixel", "kitty", "iterm2"} {
		path := fmt.Sprint("images.", index)
		live.AssertFields(t, path+".protocol", protocol)
		if live.HasField(path + ".notice") {
			t.Errorf("image %d is a placeholder: %s", index, live.GetField(path))
		}
	}
	sandbox.MustRun("destroy", id)
	replayed := sandbox.MustRun("snapshot", id, "--at-seq", live.GetField("capturedAtSeq"))
	replayed.AssertFields(t, "images", live.GetField("images"))
}
